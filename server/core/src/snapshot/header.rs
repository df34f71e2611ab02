//! What the directory can learn of a stored room without waking it.

use std::sync::Arc;
use std::time::Duration;

use super::codec::{Reader, Stored, decode, encode, stored_enum, stored_struct};
use super::{Parts, Sections, Unreadable};
use crate::community::Persona;
use crate::config::Name;
use crate::extension::Version;
use crate::id::{ResumeKey, RoomId, UserId};
use crate::room::{Door, Now};
use crate::value::{Text, Value};

/// [`Header::read`] needs only the parts whose names start with this.
pub const HEADER_PREFIX: &str = "h";
/// The section that starts with an [`Identity`].
pub(crate) const IDENTITY: &str = "hr";
/// Of the sections that start with a member's place in the order of joining, and their [`Seat`].
pub(crate) const MEMBER_PREFIX: &str = "hu.";
/// Of those with a member's [`Persona`] and whether they watch. A guest who plays may have none.
pub(crate) const PERSONA_PREFIX: &str = "hp.";
/// The section that starts with the [`Door`], unless that is plain.
pub(crate) const DOOR: &str = "hd";

/// Why a room was last saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// It went on running, so whoever finds this finds it after a crash.
    Running,
    Asleep,
    /// For a clean stop.
    Stopped,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Seat {
    pub user: UserId,
    pub name: Text,
    pub profile: Value,
    pub key: ResumeKey,
    pub connected: bool,
    pub persona: Arc<Persona>,
    pub is_spectator: bool,
}

#[derive(Clone, Debug)]
pub struct Header {
    pub id: RoomId,
    pub name: Text,
    pub room_type: Option<Name>,
    pub is_zone: bool,
    pub script: Option<(Name, Version)>,
    pub is_persistent: bool,
    pub is_locked: bool,
    pub occasion: Occasion,
    pub saved_at: Now,
    /// As the room was given it when it opened or came back.
    pub epoch: Duration,
    /// In room time.
    pub next_timer: Option<Duration>,
    /// In the order they came.
    pub members: Vec<Seat>,
    pub door: Door,
}

/// The fields of a [`Header`] whose change is worth a commit, apart from the members.
pub(crate) struct Identity {
    pub id: RoomId,
    pub name: Text,
    pub room_type: Option<Name>,
    pub is_zone: bool,
    pub script: Option<(Name, Version)>,
    pub is_persistent: bool,
    pub is_locked: bool,
    pub epoch: Duration,
    pub next_timer: Option<Duration>,
}

stored_enum!(Occasion { 0 => Running, 1 => Asleep, 2 => Stopped });
stored_struct!(Identity {
    id,
    name,
    room_type,
    is_zone,
    script,
    is_persistent,
    is_locked,
    epoch,
    next_timer
});

/// Without what [`Seat::completed`] adds.
impl Stored for Seat {
    fn write(&self, out: &mut Vec<u8>) {
        self.user.write(out);
        self.name.write(out);
        self.profile.write(out);
        (self.key, self.connected).write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let ((user, name, profile), (key, connected)) = from.take()?;
        Ok(Self { user, name, profile, key, connected, persona: Persona::plain(), is_spectator: false })
    }
}

impl Seat {
    pub(crate) fn completed(mut self, sections: &Sections) -> Result<Self, Unreadable> {
        if let Ok(bytes) = sections.get(&format!("{PERSONA_PREFIX}{}", self.user.0)) {
            (self.persona, self.is_spectator) = decode(bytes)?;
        }
        Ok(self)
    }
}

impl Header {
    pub fn read(parts: &Parts) -> Result<Self, Unreadable> {
        let sections = Sections::of_header(parts)?;
        let (occasion, saved_at) = sections.head().take()?;
        let seats = sections.starting_with(MEMBER_PREFIX).map(|(_, bytes)| Reader::new(bytes).take());
        let mut seats: Vec<(u64, Seat)> = seats.collect::<Result<_, _>>()?;
        seats.sort_by_key(|(rank, _)| *rank);
        let members =
            seats.into_iter().map(|(_, seat)| seat.completed(&sections)).collect::<Result<_, _>>()?;
        let door = sections.get(DOOR).map_or(Ok(Door::default()), |bytes| Reader::new(bytes).take())?;
        Ok(Self::new(Reader::new(sections.get(IDENTITY)?).take()?, occasion, saved_at, members, door))
    }

    pub(crate) fn new(
        identity: Identity,
        occasion: Occasion,
        saved_at: Now,
        members: Vec<Seat>,
        door: Door,
    ) -> Self {
        let Identity { id, name, room_type, is_zone, script, is_persistent, is_locked, epoch, next_timer } =
            identity;
        Self {
            id,
            name,
            room_type,
            is_zone,
            script,
            is_persistent,
            is_locked,
            occasion,
            saved_at,
            epoch,
            next_timer,
            members,
            door,
        }
    }
}

/// Zeroes every member's resume key, for a snapshot that leaves the data folder.
pub fn forget_keys(parts: &mut Parts) -> Result<(), Unreadable> {
    let mut sections = Sections::of_room(parts)?;
    let mut ledger = std::mem::take(&mut sections.ledger);
    let mut draft = ledger.draft();
    for (name, bytes) in sections.starting_with(MEMBER_PREFIX) {
        let mut from = Reader::new(bytes);
        let (rank, seat): (u64, Seat) = from.take()?;
        draft.put(name, [&encode(&(rank, Seat { key: ResumeKey::default(), ..seat })), from.rest()].concat());
    }
    draft.finish(sections.head().rest()).apply_to(parts);
    Ok(())
}
