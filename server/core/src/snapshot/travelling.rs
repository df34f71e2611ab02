//! How what is never stored is written all the same, to go from one node of a cluster to another.

use std::net::{IpAddr, SocketAddr};

use bytes::Bytes;

use super::codec::{Reader, Stored, stored_enum, stored_struct, write_bytes};
use super::{Header, Identity, Seat, Unreadable};
use crate::community::accounts::{Claim, Method};
use crate::config::{Limits, RoomConfig, StreamConfig, ZoneConfig};
use crate::directory::Applicant;
use crate::protocol::{Dialect, JoinTarget, Pass, RoomFilter};
use crate::refusal::Refusal;
use crate::room::{Call, Report, Symptom, Trouble, TroubleKind};

stored_struct!(Refusal { code, message });
stored_enum!(Dialect { 0 => Json, 1 => Binary, 2 => Compact });
stored_enum!(JoinTarget { 0 => Room(name), 1 => Type { name, create }, 2 => Code(code) });
stored_struct!(Pass { password, spectates });
stored_struct!(RoomFilter { group, room_type, after, limit, search });
stored_struct!(Applicant { id, name, data, key, claim, address, is_test });
stored_struct!(Claim { method, account, secret, new_token, wish, role });
stored_enum!(Method {
    0 => Guest,
    1 => Register,
    2 => Password,
    3 => Token,
    4 => Device,
    5 => Jwt,
    6 => Platform,
    7 => Recall,
});
stored_enum!(Call { 0 => Http(it), 1 => CreateRoom(it), 2 => FindRooms(it), 3 => FindUsers(it), 4 => Disowned });
stored_enum!(Report {
    0 => Seated(user),
    1 => Refused(user, refusal),
    2 => Left(user),
    3 => Kick(user, reason),
    4 => Move { user, to, data },
    5 => Post { to, name, data },
    6 => Profile(user, profile),
    7 => Locked(is_locked),
    8 => Door(door),
    9 => Switched(user, is_spectator),
    10 => Persona(user, name, persona),
    11 => End(user, why),
    12 => Lobby { user, request, op, fields },
    13 => Call(id, call),
    14 => Act(act),
    15 => Answer(ticket, outcome),
    16 => Idle,
    17 => Expired(user),
    18 => Asleep(header),
    19 => StaysAwake,
    20 => Stopped { saved },
    21 => Closed,
});
stored_enum!(Symptom { 0 => Trouble(trouble), 1 => ReloadWithdrawn, 2 => FreshStart });
stored_struct!(Trouble { kind, handler, place, cause });
stored_enum!(TroubleKind { 0 => ReloadFailed, 1 => Overrun, 2 => Skipped, 3 => FallingBehind, 4 => ScriptError });

/// Writes each type as text.
macro_rules! stored_as_text {
    ($($type:ty),*: $to:expr, $back:expr) => {$(
        impl Stored for $type {
            fn write(&self, out: &mut Vec<u8>) {
                let to: fn(&Self) -> String = $to;
                to(self).write(out);
            }

            fn read(from: &mut Reader) -> Result<Self, Unreadable> {
                let back: fn(&str) -> Result<Self, String> = $back;
                back(&from.take::<String>()?).map_err(Unreadable::Damaged)
            }
        }
    )*};
}

stored_as_text!(IpAddr, SocketAddr: Self::to_string, |text| text.parse().map_err(|_| "a bad address".into()));
// As JSON, so that a key which a later version adds has its default.
stored_as_text!(
    ZoneConfig, RoomConfig, StreamConfig, Limits:
    |keys| serde_json::to_string(keys).expect("a zone file's keys are JSON"),
    |json| serde_json::from_str(json).map_err(|error| error.to_string())
);

impl Stored for Bytes {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(self, out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        from.bytes().map(Self::copy_from_slice)
    }
}

impl Stored for Header {
    fn write(&self, out: &mut Vec<u8>) {
        let Self {
            id, name, room_type, is_zone, script, is_persistent, is_locked, epoch, next_timer, ..
        } = self;
        let (id, name, room_type, script) = (*id, name.clone(), room_type.clone(), script.clone());
        let (is_zone, is_persistent, is_locked) = (*is_zone, *is_persistent, *is_locked);
        let (epoch, next_timer) = (*epoch, *next_timer);
        Identity { id, name, room_type, is_zone, script, is_persistent, is_locked, epoch, next_timer }
            .write(out);
        (self.occasion, self.saved_at, self.door.clone()).write(out);
        let whole = |seat: &Seat| (seat.clone(), seat.persona.clone(), seat.is_spectator);
        Vec::from_iter(self.members.iter().map(whole)).write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let (identity, (occasion, saved_at, door), members): (_, _, Vec<_>) = from.take()?;
        let members =
            members.into_iter().map(|(seat, persona, is_spectator)| Seat { persona, is_spectator, ..seat });
        Ok(Self::new(identity, occasion, saved_at, members.collect(), door))
    }
}
