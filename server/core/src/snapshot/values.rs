//! How values, ids and names are stored. Unlike on the wire, a number keeps its kind.

use super::Unreadable;
use super::codec::{Reader, Stored, stored_enum, stored_struct, unknown_tag, write_bytes};
use crate::config::Name;
use crate::extension::{Slot, Version};
use crate::id::{EntityId, Handle, ResumeKey, RoomId, UserId};
use crate::value::{MAX_DEPTH, Value};

/// A view holds values a few levels down.
const MAX_STORED_DEPTH: usize = MAX_DEPTH + 16;

stored_struct!(UserId { 0 });
stored_struct!(RoomId { 0 });
stored_struct!(EntityId { 0 });
stored_struct!(ResumeKey { 0 });
stored_struct!(Version { 0 });
stored_enum!(Handle { 0 => Room, 1 => Zone, 2 => User(id), 3 => Entity(id) });
stored_enum!(Slot {
    0 => State,
    1 => Vars,
    2 => UserVars(user),
    3 => Secret(user),
    4 => Profile(user),
    5 => SeenProfile(user),
    6 => Settings,
    7 => Field(entity, name),
});

impl Stored for Name {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(self.as_bytes(), out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        Self::new(&from.take::<String>()?).map_err(Unreadable::Damaged)
    }
}

/// Reading refuses a handle, since the value may be sent to a client.
impl Stored for Value {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null => out.push(0),
            Self::Bool(flag) => out.push(1 + u8::from(*flag)),
            Self::Int(number) => tagged(3, number, out),
            Self::Float(number) => tagged(4, number, out),
            Self::Text(text) => tagged(5, text, out),
            Self::Bytes(bytes) => {
                out.push(6);
                write_bytes(bytes, out);
            }
            Self::List(items) => tagged(7, items, out),
            Self::Map(map) => tagged(8, map, out),
            Self::Handle(handle) => tagged(9, handle, out),
        }
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        read_value(from, false, 0)
    }
}

pub(super) fn tagged(tag: u8, value: &impl Stored, out: &mut Vec<u8>) {
    out.push(tag);
    value.write(out);
}

/// A value that stays in its room, and so may hold handles.
pub(crate) fn read_local(from: &mut Reader) -> Result<Value, Unreadable> {
    read_value(from, true, 0)
}

fn read_value(from: &mut Reader, is_local: bool, depth: usize) -> Result<Value, Unreadable> {
    if depth > MAX_STORED_DEPTH {
        return Err(Unreadable::because("a value is nested too deep"));
    }
    let inner = |from: &mut Reader| read_value(from, is_local, depth + 1);
    Ok(match from.take::<u8>()? {
        0 => Value::Null,
        1 => Value::Bool(false),
        2 => Value::Bool(true),
        3 => Value::Int(from.take()?),
        4 => Value::Float(from.take()?),
        5 => Value::Text(from.take()?),
        6 => Value::Bytes(from.bytes()?.to_vec()),
        7 => Value::List((0..from.take::<usize>()?).map(|_| inner(from)).collect::<Result<_, _>>()?),
        8 => {
            let entries = (0..from.take::<usize>()?).map(|_| Ok((from.take()?, inner(from)?)));
            Value::Map(entries.collect::<Result<_, Unreadable>>()?)
        }
        9 if is_local => Value::Handle(from.take()?),
        tag => return Err(unknown_tag(tag, "value")),
    })
}
