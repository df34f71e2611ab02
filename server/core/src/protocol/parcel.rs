//! Events on their way to another node. What their recipients share is written once, and is shared again there.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Event, LeaveReason, Outgoing, Patch, Piece, Precise, SharedPart};
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{Reader, Stored, unknown_tag};
use crate::value::{Text, Value};

/// Each recipient, with their events.
#[derive(Debug)]
pub struct Parcel<To>(pub Vec<(To, Vec<Arc<Outgoing>>)>);

/// A shared thing is 0 and then itself the first time, and later its number among those of its kind, from 1.
struct Written<T>(HashMap<*const T, usize>);
struct Read<T>(Vec<Arc<T>>);

struct Packer {
    events: Written<Outgoing>,
    patches: Written<Patch>,
    pieces: Written<Piece>,
    parts: Written<SharedPart>,
}

struct Unpacker {
    events: Read<Outgoing>,
    patches: Read<Patch>,
    pieces: Read<Piece>,
    parts: Read<SharedPart>,
}

impl<T> Written<T> {
    fn new() -> Self {
        Self(HashMap::new())
    }

    /// Whether the thing itself has to follow.
    fn is_new(&mut self, thing: &Arc<T>, out: &mut Vec<u8>) -> bool {
        let next = self.0.len() + 1;
        let number = *self.0.entry(Arc::as_ptr(thing)).or_insert(next);
        (if number == next { 0 } else { number }).write(out);
        number == next
    }
}

impl<T> Read<T> {
    fn take(
        &mut self,
        from: &mut Reader,
        read: impl FnOnce(&mut Reader) -> Result<Arc<T>, Unreadable>,
    ) -> Result<Arc<T>, Unreadable> {
        match from.take::<usize>()? {
            0 => read(from).inspect(|thing| self.0.push(thing.clone())),
            number => self.0.get(number - 1).cloned().ok_or_else(|| Unreadable::because("a part is missing")),
        }
    }
}

impl Packer {
    fn new() -> Self {
        Self {
            events: Written::new(),
            patches: Written::new(),
            pieces: Written::new(),
            parts: Written::new(),
        }
    }

    fn event(&mut self, event: &Event, out: &mut Vec<u8>) {
        let mut write = |tag: u8, fields: &[&dyn Field]| {
            out.push(tag);
            fields.iter().for_each(|field| field.put(out));
        };
        match event {
            Event::Patch { patch, ack } => {
                write(0, &[ack]);
                self.patch(patch, out);
            }
            Event::Rules { room, rules } => write(1, &[room, rules]),
            Event::Message { room, name, data, from } => write(2, &[room, name, data, from]),
            Event::Chat { room, to, from, text } => write(3, &[room, to, from, text]),
            Event::Joined(welcome) => write(4, &[welcome]),
            Event::Left { room, reason, message } => write(5, &[room, &Text::from(*reason), message]),
            Event::Error(refusal) => write(6, &[refusal]),
            Event::Bye(refusal) => write(7, &[refusal]),
            Event::News(fields) => write(8, &[fields]),
            Event::Reply { re, ok } => write(9, &[re, ok]),
            Event::Refused { re, error } => write(10, &[re, error]),
        }
    }

    fn patch(&mut self, patch: &Arc<Patch>, out: &mut Vec<u8>) {
        if !self.patches.is_new(patch, out) {
            return;
        }
        (patch.room, patch.time, patch.shared.is_some()).write(out);
        if let Some(part) = patch.shared.as_ref().filter(|part| self.parts.is_new(part, out)) {
            part.patch().write(out);
        }
        patch.pieces().len().write(out);
        for piece in patch.pieces() {
            if self.pieces.is_new(piece, out) {
                (piece.id(), piece.precise.0.to_le_bytes(), piece.plain_change).write(out);
                piece.fields.as_ref().map(|fields| fields.len()).write(out);
                piece.fields.iter().flatten().for_each(|field| field.write(out));
            }
        }
    }
}

trait Field {
    fn put(&self, out: &mut Vec<u8>);
}

impl<T: Stored> Field for T {
    fn put(&self, out: &mut Vec<u8>) {
        self.write(out);
    }
}

impl Unpacker {
    fn new() -> Self {
        Self {
            events: Read(Vec::new()),
            patches: Read(Vec::new()),
            pieces: Read(Vec::new()),
            parts: Read(Vec::new()),
        }
    }

    fn outgoing(&mut self, from: &mut Reader) -> Result<Arc<Outgoing>, Unreadable> {
        let mut events = Read(std::mem::take(&mut self.events.0));
        let outgoing =
            events.take(from, |from| Ok(Outgoing::message(self.event(from)?, false, from.take()?)));
        self.events = events;
        outgoing
    }

    fn event(&mut self, from: &mut Reader) -> Result<Event, Unreadable> {
        Ok(match from.take::<u8>()? {
            0 => Event::Patch { ack: from.take()?, patch: self.patch(from)? },
            1 => Event::Rules { room: from.take()?, rules: from.take()? },
            2 => Event::Message {
                room: from.take()?,
                name: from.take()?,
                data: from.take()?,
                from: from.take()?,
            },
            3 => Event::Chat { room: from.take()?, to: from.take()?, from: from.take()?, text: from.take()? },
            4 => Event::Joined(from.take()?),
            5 => Event::Left {
                room: from.take()?,
                reason: leave_reason(&from.take()?)?,
                message: from.take()?,
            },
            6 => Event::Error(from.take()?),
            7 => Event::Bye(from.take()?),
            8 => Event::News(from.take()?),
            9 => Event::Reply { re: from.take()?, ok: from.take()? },
            10 => Event::Refused { re: from.take()?, error: from.take()? },
            tag => return Err(unknown_tag(tag, "event")),
        })
    }

    fn patch(&mut self, from: &mut Reader) -> Result<Arc<Patch>, Unreadable> {
        self.patches.take(from, |from| {
            let (room, time, has_part): (_, _, bool) = from.take()?;
            let part = has_part.then(|| self.parts.take(from, read_part)).transpose()?;
            let pieces = (0..from.take::<usize>()?).map(|_| self.pieces.take(from, read_piece));
            Ok(Patch::new(room, time, part, pieces.collect::<Result<_, _>>()?))
        })
    }
}

fn read_part(from: &mut Reader) -> Result<Arc<SharedPart>, Unreadable> {
    SharedPart::new(Value::Map(from.take()?)).ok_or_else(|| Unreadable::because("a part of a patch is empty"))
}

fn read_piece(from: &mut Reader) -> Result<Arc<Piece>, Unreadable> {
    let (id, precise, plain_change) = from.take()?;
    let fields = from.take::<Option<usize>>()?.map(|count| (0..count).map(|_| from.take()).collect());
    Ok(Piece::build(id, fields.transpose()?, Precise(u16::from_le_bytes(precise)), plain_change))
}

fn leave_reason(name: &Text) -> Result<&'static str, Unreadable> {
    use LeaveReason::*;
    let mut known =
        [Left, Moved, Timeout, Kicked, Replaced, Closed, Idle].into_iter().map(LeaveReason::as_str);
    known.find(|known| known == name).ok_or_else(|| Unreadable::because("there is no such reason to leave"))
}

impl<To: Stored> Stored for Parcel<To> {
    fn write(&self, out: &mut Vec<u8>) {
        let mut packer = Packer::new();
        self.0.len().write(out);
        for (to, events) in &self.0 {
            to.write(out);
            events.len().write(out);
            for outgoing in events {
                if packer.events.is_new(outgoing, out) {
                    packer.event(&outgoing.event, out);
                    outgoing.is_unreliable.write(out);
                }
            }
        }
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let mut unpacker = Unpacker::new();
        let entries = (0..from.take::<usize>()?).map(|_| {
            let (to, count): (To, usize) = from.take()?;
            Ok((to, (0..count).map(|_| unpacker.outgoing(from)).collect::<Result<_, _>>()?))
        });
        entries.collect::<Result<_, _>>().map(Self)
    }
}

impl Stored for Event {
    fn write(&self, out: &mut Vec<u8>) {
        Packer::new().event(self, out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        Unpacker::new().event(from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::{EntityId, RoomId, UserId};
    use crate::snapshot::codec::{decode, encode};

    #[test]
    fn what_members_share_travels_once_and_is_shared_again() {
        let walk = |id| {
            let fields = [("x".into(), Value::Float(1.5))].into_iter().collect();
            Piece::of_change(EntityId(id), fields, Precise(1), Some(UserId(9)))
        };
        let (seen_by_all, part) =
            (walk(1), SharedPart::new(Value::map([("vars", "long ".repeat(200).as_str().into())])));
        let chat = Outgoing::new(Event::Chat { room: None, to: None, from: Value::Null, text: "hi".into() });
        let events_of = |member: u64| {
            let pieces = vec![seen_by_all.clone(), walk(member + 2), Piece::removal(EntityId(99))];
            let patch = Patch::new(RoomId(3), 0.25, part.clone(), pieces);
            (member, vec![Outgoing::new(Event::patch(patch, Some(member))), chat.clone()])
        };
        let sent = Parcel((0..10).map(events_of).collect());
        let bytes = encode(&sent);
        assert!(bytes.len() < 2000, "{}", bytes.len());

        let Parcel::<u64>(got) = decode(&bytes).unwrap();
        let plain = |all: &[(u64, Vec<Arc<Outgoing>>)]| -> Vec<_> {
            all.iter().flat_map(|(to, events)| events.iter().map(|it| (*to, it.event.clone()))).collect()
        };
        assert_eq!(plain(&got), plain(&sent.0));
        assert!(Arc::ptr_eq(&got[0].1[1], &got[9].1[1]));
        let first_piece = |member: usize| match &got[member].1[0].event {
            Event::Patch { patch, .. } => patch.pieces()[0].clone(),
            other => panic!("{other:?}"),
        };
        assert!(Arc::ptr_eq(&first_piece(0), &first_piece(9)));
        assert_eq!([9, 8].map(|user| first_piece(0).is_move_for(UserId(user))), [false, true]);
    }
}
