//! How a room's inputs, and the store's answers, are stored in a recording.

use super::Unreadable;
use super::codec::{Reader, Stored, stored_enum, stored_struct, write_bytes};
use crate::id::ResumeKey;
use crate::protocol::{LeaveReason, RoomRequest};
use crate::refusal::Code;
use crate::room::{Arrival, Input, Intervention, Now, Ticket, VarEdit};
use crate::store::{Commit, StoreError};
use crate::value::{Change, Key};

/// In a byte that is otherwise a flag: more fields follow those that every recording has.
pub(crate) const HAS_MORE: u8 = 2;

stored_struct!(Now { room, utc });
stored_struct!(Commit { 0 });
stored_enum!(StoreError { 0 => Busy, 1 => TooLarge(rule), 2 => Failed(cause) });

stored_enum!(Input {
    0 => Join(arrival),
    1 => Leave { user, reason },
    2 => Request { user, id, request },
    3 => Post { name, data, from },
    4 => MoveFailed { user, code },
    5 => Profile { user, profile },
    6 => Ping { user, ms },
    7 => Lagging(user),
    8 => CaughtUp(user),
    9 => Intervene(ticket, intervention),
    10 => Close,
    11 => Drop(user),
    12 => Resume { user, fresh },
    13 => Flush,
    14 => Sleep,
    15 => Stop,
    16 => Persona { user, name, persona },
    17 => Switch { user, request, spectates },
    18 => Answer { call, answer },
    19 => Ask(ticket, question),
});
stored_enum!(LeaveReason { 0 => Left, 1 => Moved, 2 => Timeout, 3 => Kicked, 4 => Closed, 5 => Replaced, 6 => Idle });
stored_enum!(RoomRequest {
    0 => Call { cmd, args },
    1 => Set { vars, room_vars },
    2 => Relay { name, data },
    3 => Chat { to, text },
    4 => Input { input, seq, seen },
    5 => TimedCall { cmd, args, seen },
    6 => SetEntities { vars, room_vars, entities },
    7 => RelayNearby { name, data },
    8 => ChatNearby { text },
    9 => Service { op, fields },
    10 => RelayUnreliably { name, data, nearby },
});
stored_struct!(Ticket { 0 });
stored_enum!(Intervention { 0 => EditVar(edit), 1 => Kick { user, reason }, 2 => Snippet(code) });
stored_struct!(VarEdit { user, path, change, expected });
stored_enum!(Key { 0 => Int(index), 1 => Text(text), 2 => Shown(text) });
stored_enum!(Change { 0 => Set(value), 1 => Remove });

/// Without the resume key and the claim, which steer nothing in a room that can be recorded.
impl Stored for Arrival {
    fn write(&self, out: &mut Vec<u8>) {
        self.user.write(out);
        self.name.write(out);
        self.profile.write(out);
        self.ping_ms.write(out);
        self.request.write(out);
        (u8::from(self.has_key) | HAS_MORE).write(out);
        self.options.write(out);
        self.data.write(out);
        (self.is_spectator, self.is_invited).write(out);
        self.persona.write(out);
        self.team.write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let ((user, name, profile), (ping_ms, request)) = from.take()?;
        let (flags, options, data): (u8, _, _) = from.take()?;
        let ((is_spectator, is_invited), persona, team) =
            if flags & HAS_MORE == 0 { Default::default() } else { from.take()? };
        let (has_key, key, claim) = (flags & 1 == 1, ResumeKey::default(), Default::default());
        Ok(Self {
            user,
            name,
            key,
            profile,
            ping_ms,
            request,
            has_key,
            options,
            data,
            persona,
            is_spectator,
            is_invited,
            team,
            claim,
        })
    }
}

impl Stored for Code {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(self.0.as_bytes(), out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        Ok(Self(from.take::<String>()?.into()))
    }
}
