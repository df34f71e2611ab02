//! A room's owner: what they may ask of it, and who follows them.

use super::Room;
use super::script::{Deferred, Returned};
use crate::config::OwnerRule;
use crate::id::{Handle, UserId};
use crate::protocol::Op;
use crate::refusal::{Code, Refusal};
use crate::value::Value;

impl Room {
    /// `edit_room`, `remove_user` or `close_room`.
    pub(super) fn edit(&mut self, user: UserId, op: Op, fields: Value) -> Result<Returned, Refusal> {
        let role_of = |user| self.world.persona(user).map(|persona| persona.role).unwrap_or_default();
        if self.world.front.door().owner != Some(user) && !role_of(user).moderates() {
            return Err(Code::DENIED.because("only the room's owner or a moderator may do that"));
        }
        let other = fields.get(if op == Op::EditRoom { "owner" } else { "user" }).parse::<UserId>();
        if other.is_some_and(|other| !self.has_member(other)) {
            return Err(Code::NOT_FOUND.because("that user is not in this room"));
        }
        let outranks = |other| role_of(other).moderates() && role_of(other) >= role_of(user);
        if op == Op::RemoveUser && other.is_some_and(|other| other == user || outranks(other)) {
            return Err(Code::DENIED.because("you cannot remove yourself, or a moderator"));
        }
        if fields.get("max_users").as_i64().is_some_and(|seats| seats > self.config.max_users.0.into()) {
            return Err(
                Code::BAD_REQUEST.because(format!("`max_users` is {} at most here", self.config.max_users.0))
            );
        }
        let password = fields.get("password");
        let has_password = (!password.is_null()).then_some(matches!(password, Value::Bytes(_)));
        let shown = fields.clone().with([("password", has_password.into())]);
        let returned =
            self.run("on_edit", &[self.this(), Handle::User(user).into(), op.name().into(), shown], None)?;
        match (op, other) {
            (Op::RemoveUser, Some(other)) => {
                self.world.front.door_mut().bar(other);
                let is_heard = !self.world.persona(other).is_some_and(|persona| persona.has_blocked(user));
                let reason = fields.get("reason").as_text().filter(|_| is_heard);
                self.deferred.push_back(Deferred::Kick(other, reason));
            }
            (Op::CloseRoom, _) => self.deferred.push_back(Deferred::Close),
            _ => {
                self.change_door(&fields);
                other.into_iter().for_each(|owner| self.hand_to(owner));
            }
        }
        Ok(returned)
    }

    fn change_door(&mut self, fields: &Value) {
        let door = self.world.front.door_mut();
        if let Some(title) = fields.get("title").as_str().map(str::trim) {
            door.title = (!title.is_empty()).then(|| title.into());
        }
        match fields.get("password") {
            Value::Bytes(digest) => door.password = Some(digest.as_slice().try_into().ok()),
            Value::Text(password) => door.set_password(password),
            _ => {}
        }
        if let Value::Bool(hidden) = *fields.get("hidden") {
            door.hidden = Some(hidden);
        }
        door.max_users = fields.get("max_users").as_i64().map(|seats| seats as u32).or(door.max_users);
        if let Value::Bool(locked) = *fields.get("locked") {
            self.world.is_locked = locked;
        }
    }

    fn hand_to(&mut self, user: UserId) {
        let door = self.world.front.door_mut();
        door.is_deserted = false;
        if door.owner.replace(user) != Some(user) {
            self.notify("on_owner", &[self.this(), Handle::User(user).into()]);
        }
    }

    pub(super) fn replace_owner(&mut self, leaver: UserId) {
        if self.world.front.door().owner != Some(leaver) {
            return;
        }
        let heir = self.world.heir_of(leaver);
        match (self.config.owner_leaves, heir) {
            (OwnerRule::Replace, Some(heir)) => self.hand_to(heir),
            (OwnerRule::Replace, None) => self.world.front.door_mut().is_deserted = true,
            (OwnerRule::Close, _) => self.deferred.push_back(Deferred::Close),
            (OwnerRule::Stay, _) => {}
        }
    }

    /// The first player to come takes over a room that its owner has left empty.
    pub(super) fn fill_vacancy(&mut self, user: UserId) {
        if self.world.front.door().is_deserted
            && self.world.member(user).is_ok_and(|member| !member.is_spectator)
        {
            self.hand_to(user);
        }
    }
}
