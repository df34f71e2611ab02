//! What a room shows to those outside it, and whom it lets in. The room keeps it, and the directory a copy.

use super::World;
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::config::RoomConfig;
use crate::id::UserId;
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{decode, encode, stored_struct};
use crate::value::{Map, Text, Tracked, Value};

const MAX_PUBLIC_BYTES: usize = 4096;
const MAX_BARRED: usize = 256;

/// Where an option is `None`, the room's keys in the zone file hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Door {
    pub title: Option<Text>,
    pub owner: Option<UserId>,
    /// The owner has left, and there was nobody to take over.
    pub is_deserted: bool,
    pub code: Option<Text>,
    pub hidden: Option<bool>,
    /// Its digest, or `Some(None)` for none.
    pub password: Option<Option<[u8; 32]>>,
    pub max_users: Option<u32>,
    /// Whom the owner has put out, the latest last.
    pub barred: Vec<UserId>,
    /// Null if there are none.
    pub public_vars: Value,
}

/// How a room begins, if not as the zone file has it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Founding {
    pub door: Door,
    pub is_locked: bool,
    /// A merge patch, or null.
    pub vars: Value,
    /// A script has made it, with nobody to go in yet.
    pub awaits_players: bool,
}

stored_struct!(Door { title, owner, is_deserted, code, hidden, password, max_users, barred, public_vars });
stored_struct!(Founding { door, is_locked, vars, awaits_players });

/// The door, as its own room has it.
#[derive(Clone)]
pub(crate) struct Front {
    door: Door,
    /// The directory has not been told.
    is_unreported: bool,
    /// The zone file may have changed what is shown, or the room has yet to look.
    pub(super) is_unreviewed: bool,
    /// What members have as `room` in their view.
    pub(super) sign: Tracked,
}

impl Door {
    pub fn is_hidden(&self, config: &RoomConfig) -> bool {
        self.hidden.unwrap_or(config.hidden)
    }

    pub fn has_password(&self, config: &RoomConfig) -> bool {
        self.password.map_or(config.password.as_deref().is_some_and(|it| !it.is_empty()), |own| own.is_some())
    }

    /// True also if it has no password. Digests are compared, so the time that it takes tells nothing.
    pub fn opens_to(&self, config: &RoomConfig, password: Option<&str>) -> bool {
        let wanted = || self.password.flatten().or_else(|| config.password.as_deref().map(seal));
        !self.has_password(config) || password.map(seal) == wanted()
    }

    /// Empty text is none.
    pub fn set_password(&mut self, password: &str) {
        self.password = Some((!password.is_empty()).then(|| seal(password)));
    }

    pub fn seats(&self, config: &RoomConfig) -> usize {
        self.max_users.map_or(config.max_users.0, |own| own.min(config.max_users.0)) as usize
    }

    pub(super) fn bar(&mut self, user: UserId) {
        self.barred.retain(|&other| other != user);
        self.barred.push(user);
        self.barred.drain(..self.barred.len().saturating_sub(MAX_BARRED));
    }

    /// Those of a room's vars that are public, as far as they fit.
    pub fn public_part(config: &RoomConfig, vars: &Value) -> Value {
        let (mut public, mut bytes) = (Map::new(), 0);
        for (name, value) in config.public_vars.iter().map(|name| (name, vars.get(name))) {
            if !value.is_null() && bytes + name.len() + value.size() <= MAX_PUBLIC_BYTES {
                bytes += name.len() + value.size();
                public.insert(name.into(), value.clone());
            }
        }
        if public.is_empty() { Value::Null } else { Value::Map(public) }
    }

    fn sign(&self, config: &RoomConfig, is_locked: bool) -> Value {
        if self.title.is_none() && self.owner.is_none() && self.code.is_none() {
            return Value::Null;
        }
        Value::map([
            ("title", self.title.clone().into()),
            ("owner", self.owner.into()),
            ("code", self.code.clone().into()),
            ("hidden", Value::flag(self.is_hidden(config))),
            ("locked", Value::flag(is_locked)),
            ("has_password", Value::flag(self.has_password(config))),
            ("max_users", Value::count(self.seats(config))),
        ])
    }
}

impl Front {
    pub(super) fn new(door: Door) -> Self {
        Self { door, is_unreported: false, is_unreviewed: true, sign: Tracked::new(Value::Null) }
    }

    pub fn door(&self) -> &Door {
        &self.door
    }

    pub fn door_mut(&mut self) -> &mut Door {
        self.is_unreported = true;
        &mut self.door
    }

    pub(super) fn is_changed(&self) -> bool {
        self.is_unreported || self.sign.is_changed()
    }

    /// It begins with the door, which is all that a header needs.
    pub(super) fn pack(&self) -> Vec<u8> {
        let is_plain = self.door == Door::default() && self.sign.get().is_null();
        if is_plain { Vec::new() } else { encode(&(self.door.clone(), self.sign.last_sent().clone())) }
    }

    pub(super) fn unpack(bytes: &[u8]) -> Result<Self, Unreadable> {
        decode(bytes).map(|(door, sign)| Self { sign: Tracked::new(sign), ..Self::new(door) })
    }
}

impl World {
    pub(super) fn review_public_vars(&mut self) {
        if self.front.is_unreviewed || self.vars.is_changed() {
            let public = Door::public_part(&self.config, self.vars.get());
            if public != self.front.door.public_vars {
                self.front.door_mut().public_vars = public;
            }
        }
    }

    /// Brings the public vars and the sign up to date. Gives the door if the directory needs it.
    pub(super) fn review_front(&mut self) -> Option<Box<Door>> {
        self.review_public_vars();
        let (front, config) = (&mut self.front, &self.config);
        let is_unreviewed = std::mem::take(&mut front.is_unreviewed);
        if is_unreviewed || front.is_unreported || front.sign.get().get("locked").is_true() != self.is_locked
        {
            front.sign.set(front.door.sign(config, self.is_locked));
        }
        std::mem::take(&mut front.is_unreported).then(|| front.door.clone().into())
    }
}

/// All that is kept of a room's password.
pub(crate) fn seal(password: &str) -> [u8; 32] {
    Sha256::digest(password.nfkc().collect::<String>()).into()
}
