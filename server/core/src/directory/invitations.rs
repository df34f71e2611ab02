//! Invitations to a room or a party, from when they are sent until they are answered or run out.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use compact_str::format_compact;

use super::Directory;
use super::seats::{Aim, Asker, Errand, Join};
use crate::community::mention;
use crate::config::Inviters;
use crate::id::{RoomId, UserId};
use crate::protocol::RequestId;
use crate::refusal::{Code, Refusal};
use crate::snapshot::codec::stored_struct;
use crate::value::Value;

/// Out, and as many waiting.
const MAX_PER_USER: usize = 32;
const USUAL_SECONDS: i64 = 60;

#[derive(Clone, Debug)]
pub(super) struct Invitation {
    /// `None` for a script.
    from: Option<UserId>,
    to: UserId,
    /// `None` for the sender's party.
    room: Option<RoomId>,
    ends_at: Duration,
    data: Value,
}

stored_struct!(Invitation { from, to, room, ends_at, data });

#[derive(Default)]
pub(super) struct Invitations {
    by_id: BTreeMap<u64, Invitation>,
    /// Under both sides.
    by_user: BTreeSet<(UserId, u64)>,
    by_end: BTreeSet<(Duration, u64)>,
}

impl Invitation {
    pub fn sides(&self) -> impl Iterator<Item = UserId> + use<> {
        self.from.into_iter().chain([self.to])
    }
}

impl Invitations {
    pub fn insert(&mut self, id: u64, invitation: Invitation) {
        self.by_user.extend(invitation.sides().map(|user| (user, id)));
        self.by_end.insert((invitation.ends_at, id));
        self.by_id.insert(id, invitation);
    }

    pub fn next_end(&self) -> Option<Duration> {
        self.by_end.first().map(|&(time, _)| time)
    }

    pub fn saved(&self) -> Vec<(u64, Invitation)> {
        self.by_id.clone().into_iter().collect()
    }

    fn of(&self, user: UserId) -> impl Iterator<Item = (u64, &Invitation)> {
        self.by_user.range((user, 0)..=(user, u64::MAX)).map(|&(_, id)| (id, &self.by_id[&id]))
    }

    /// The one that a request names, if `is_theirs`.
    fn named(&self, fields: &Value, is_theirs: impl Fn(&Invitation) -> bool) -> Result<u64, Refusal> {
        let id = fields.get("invitation").as_str().and_then(|id| id.strip_prefix("i.")?.parse().ok());
        let id = id.filter(|id| self.by_id.get(id).is_some_and(&is_theirs));
        id.ok_or_else(|| Code::NOT_FOUND.because("that invitation has ended, or is not yours"))
    }
}

fn spelt(id: u64) -> Value {
    format_compact!("i.{id}").into()
}

impl Directory {
    pub(super) fn invite(&mut self, from: Option<UserId>, fields: &Value) -> Result<Value, Refusal> {
        let to =
            fields.get("to").parse().filter(|to| self.logins.get(to).is_some_and(|login| login.is_online()));
        let (to, room) = (to.ok_or_else(Refusal::offline)?, fields.get("room").parse());
        match (from, room, fields.get("party").is_true()) {
            _ if from == Some(to) => return Err(Code::BAD_REQUEST.because("that is yourself")),
            (_, Some(room), false) => self.check_host(from, room, to)?,
            (Some(from), None, true) => self.check_recruit(from, to)?,
            _ => return Err(Code::BAD_REQUEST.because("`invite` takes either `room` or `party`")),
        }
        let same = self
            .invitations
            .of(to)
            .find(|(_, old)| (old.from, old.to, old.room) == (from, to, room))
            .map(|(id, _)| id);
        let out = from.map_or(0, |from| self.invitations.of(from).filter(|(_, it)| it.to != from).count());
        let waiting = self.invitations.of(to).filter(|(_, it)| it.to == to).count();
        if same.is_none() && out.max(waiting) >= MAX_PER_USER {
            return Err(Code::LIST_FULL
                .because(format!("a user may have {MAX_PER_USER} invitations out, and as many waiting")));
        }
        let id = self.next_id()?;
        same.into_iter().for_each(|old| drop(self.end_invitation(old, "cancelled")));
        let seconds = fields.get("seconds").as_i64().unwrap_or(USUAL_SECONDS);
        let ends_at = self.clock + Duration::from_secs(seconds.unsigned_abs());
        let invitation = Invitation { from, to, room, ends_at, data: fields.get("data").clone() };
        self.send_news(to, "invitation", self.invitation_entry(id, &invitation));
        self.invitations.insert(id, invitation);
        Ok(Value::map([("invitation", spelt(id))]))
    }

    fn check_host(&self, from: Option<UserId>, room: RoomId, to: UserId) -> Result<(), Refusal> {
        let listing = self.rooms.get(&room).filter(|_| from.is_none_or(|from| self.has_seat(from, room)));
        let listing = listing.ok_or_else(Refusal::not_a_member)?;
        match listing.config.invitations {
            _ if self.has_seat(to, room) => {
                Err(Code::ALREADY_JOINED.because("they are in that room already"))
            }
            _ if from.is_none() => Ok(()),
            Inviters::Members => Ok(()),
            Inviters::Owner if listing.door.owner == from => Ok(()),
            Inviters::Owner | Inviters::Nobody => {
                Err(Code::DENIED.because("you may not invite others to that room"))
            }
        }
    }

    fn invitation_entry(&self, id: u64, invitation: &Invitation) -> Value {
        let Invitation { from, room, ends_at, data, .. } = invitation;
        let from = from.map(|from| mention(from, self.logins.get(&from).map(|login| login.name.clone())));
        Value::map([
            ("invitation", spelt(id)),
            ("from", from.into()),
            ("room", room.and_then(|room| Some(self.rooms.get(&room)?.entry(room))).into()),
            ("party", Value::flag(room.is_none())),
            ("seconds", Value::number(ends_at.saturating_sub(self.clock).as_secs_f64().ceil())),
            ("data", data.clone()),
        ])
    }

    pub(super) fn invitations_to(&self, user: UserId) -> Value {
        let is_open = |it: &Invitation| it.to == user && it.room.is_none_or(|room| self.is_listed(room));
        self.invitations
            .of(user)
            .filter(|(_, it)| is_open(it))
            .map(|(id, it)| self.invitation_entry(id, it))
            .collect()
    }

    fn end_invitation(&mut self, id: u64, outcome: &str) -> Option<Invitation> {
        let invitation = self.invitations.by_id.remove(&id)?;
        self.invitations.by_end.remove(&(invitation.ends_at, id));
        let fields = Value::map([
            ("invitation", spelt(id)),
            ("to", invitation.to.into()),
            ("outcome", outcome.into()),
        ]);
        for user in invitation.sides() {
            self.invitations.by_user.remove(&(user, id));
            self.send_news(user, "invitation_ended", fields.clone());
        }
        Some(invitation)
    }

    pub(super) fn answer_invitation(
        &mut self,
        user: UserId,
        request: RequestId,
        fields: &Value,
    ) -> Result<Option<Value>, Refusal> {
        let (id, accepts) =
            (self.invitations.named(fields, |it| it.to == user)?, fields.get("accept").is_true());
        let Invitation { from, room, .. } = self.invitations.by_id[&id];
        // A party may have filled up, or have another leader.
        let checked =
            from.filter(|_| accepts && room.is_none()).map_or(Ok(()), |from| self.check_recruit(from, user));
        self.end_invitation(
            id,
            if checked.is_err() {
                "cancelled"
            } else if accepts {
                "accepted"
            } else {
                "declined"
            },
        );
        match (from, room, checked?) {
            (_, Some(room), ()) if accepts => {
                let mut join = Join::new(Aim::at(room), Asker::Client(request));
                join.invited_by = Some(from);
                self.enqueue(user, Errand::Join(join));
                Ok(None)
            }
            (Some(from), None, ()) if accepts => Ok(Some(self.recruit(from, user, id))),
            _ => Ok(Some(Value::Null)),
        }
    }

    pub(super) fn cancel_invitation(&mut self, user: UserId, fields: &Value) -> Result<(), Refusal> {
        let id = self.invitations.named(fields, |it| it.from == Some(user))?;
        self.end_invitation(id, "cancelled");
        Ok(())
    }

    /// Those from and to the user whose other side `is_meant`. A script's other side is the user too.
    pub(super) fn cancel_invitations(&mut self, user: UserId, is_meant: impl Fn(UserId) -> bool) {
        let other = |it: &Invitation| it.sides().find(|&side| side != user).unwrap_or(user);
        let ids: Vec<_> =
            self.invitations.of(user).filter(|(_, it)| is_meant(other(it))).map(|(id, _)| id).collect();
        ids.into_iter().for_each(|id| drop(self.end_invitation(id, "cancelled")));
    }

    pub(super) fn expire_invitations(&mut self) {
        while let Some(&(_, id)) = self.invitations.by_end.first().filter(|&&(time, _)| time <= self.clock) {
            self.end_invitation(id, "expired");
        }
    }
}
