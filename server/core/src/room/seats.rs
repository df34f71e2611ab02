//! Members coming and going, and the room's own end.

use super::{Arrival, Member, Report, Room, Stage};
use crate::extension::Declarations;
use crate::id::{Handle, UserId};
use crate::protocol::{Event, LeaveReason, Outgoing};
use crate::refusal::{Code, Refusal};
use crate::value::Text;

impl Room {
    pub(super) fn join(&mut self, arrival: Arrival) {
        let user = arrival.user;
        let report = match self.admit(arrival) {
            Ok(()) => {
                self.clock.idle_at = None;
                self.unsent.reports.retain(|report| !matches!(report, Report::Idle));
                self.world.changed_members.insert(user);
                self.unsent.addressed.insert(user);
                Report::Seated(user)
            }
            Err(refusal) => {
                self.world.remove_member(user);
                self.note_if_empty();
                Report::Refused(user, refusal)
            }
        };
        self.unsent.seatings.push(report);
        if matches!(self.stage, Stage::Stillborn(_)) {
            self.close();
        }
    }

    fn admit(&mut self, mut arrival: Arrival) -> Result<(), Refusal> {
        if let Stage::Stillborn(refusal) = &self.stage {
            return Err(refusal.clone());
        }
        if self.world.is_locked && !arrival.has_key {
            return Err(Refusal::room_locked());
        }
        let user = Handle::User(arrival.user).into();
        if !self.world.is_zone && arrival.request.is_some() {
            // The directory went by the newest version of the script, which this room may not run.
            Declarations::check_options(
                self.extension().map(|extension| &extension.declarations),
                &mut arrival.options,
            )?;
        }
        self.world.members.insert(arrival.user, Member::new(&arrival));
        match self.world.is_zone {
            true => self.run("on_login", &[self.this(), user, arrival.data], None),
            false => self.run("on_join", &[self.this(), user, arrival.options, arrival.data], None),
        }
        .map(drop)
    }

    /// `message` is a kick's reason.
    pub(super) fn leave(&mut self, user: UserId, reason: LeaveReason, message: Option<Text>) {
        let Some(member) = self.world.members.get(&user).filter(|member| !member.is_leaving) else { return };
        // They see how things stood when they went, and what they were told comes after its patch.
        if member.is_new()
            || !member.queue.is_empty()
            || matches!(reason, LeaveReason::Kicked | LeaveReason::Moved)
        {
            self.unsent.addressed.insert(user);
            self.flush();
        }
        self.see_out(user, reason, message);
        self.note_if_empty();
    }

    fn see_out(&mut self, user: UserId, reason: LeaveReason, message: Option<Text>) {
        if let Ok(member) = self.world.member_mut(user) {
            (member.is_leaving, member.connected) = (true, reason != LeaveReason::Timeout);
        }
        match self.world.is_zone {
            true => self.notify("on_logout", &[self.this(), Handle::User(user).into()]),
            false => {
                self.notify("on_leave", &[self.this(), Handle::User(user).into(), reason.as_str().into()])
            }
        }
        let mut last_words = self.world.remove_member(user).map(|member| member.queue).unwrap_or_default();
        let is_news = !matches!(reason, LeaveReason::Left | LeaveReason::Timeout);
        if let Some(room) = self.world.id_for_clients().filter(|_| is_news) {
            last_words.push(Outgoing::new(Event::Left { room, reason: reason.as_str(), message }));
        }
        self.world.changed_members.insert(user);
        self.unsent.farewells.extend(last_words.into_iter().map(|outgoing| (user, outgoing)));
        self.unsent.reports.push(Report::Left(user));
    }

    pub(super) fn move_failed(&mut self, user: UserId, code: Code) {
        if self.has_member(user) {
            self.notify("on_move_failed", &[self.this(), Handle::User(user).into(), (*code.0).into()]);
        }
    }

    pub(super) fn note_if_empty(&mut self) {
        if self.world.room_type.is_some() && self.world.members.is_empty() {
            self.clock.idle_at.get_or_insert(self.world.now.room + self.config.empty_seconds.as_seconds());
        }
    }

    pub(super) fn close(&mut self) {
        if matches!(self.stage, Stage::Closing | Stage::Closed) {
            return;
        }
        self.stage = Stage::Closing;
        self.flush();
        while let Some(&user) = self.world.members.keys().next() {
            self.see_out(user, LeaveReason::Closed, None);
        }
        if !self.world.is_zone {
            self.notify("on_close", &[self.this()]);
        }
        self.script = None;
        self.unsent.reports.push(Report::Closed);
        self.flush();
        self.stage = Stage::Closed;
    }
}
