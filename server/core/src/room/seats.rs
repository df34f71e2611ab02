//! Members coming and going, and the room's own end.

use std::time::Duration;

use super::calls::outcome_unknown;
use super::script::Returned;
use super::{Arrival, Report, Room, Stage, Waiter};
use crate::extension::Declarations;
use crate::id::{EntityId, Handle, UserId};
use crate::protocol::{Event, LeaveReason, Outgoing, RequestId};
use crate::refusal::{Code, Refusal};
use crate::snapshot::Occasion;
use crate::value::Text;

/// How long a room that a script has made stays open for its first member.
const FIRST_WAIT: Duration = Duration::from_secs(60);

impl Room {
    pub(super) fn join(&mut self, arrival: Arrival) {
        if self.world.is_zone {
            return self.begin_login(arrival);
        }
        let (user, newest) = (arrival.user, EntityId(self.world.entities.last_id));
        let outcome = self.admit(arrival);
        self.end_join(user, newest, outcome);
    }

    /// `newest` is the last entity from before the join.
    pub(super) fn end_join(&mut self, user: UserId, newest: EntityId, outcome: Result<(), Refusal>) {
        let report = match outcome {
            Ok(()) => {
                self.clock.idle_at = None;
                self.unsent.reports.retain(|report| !matches!(report, Report::Idle));
                self.world.changed_members.insert(user);
                self.unsent.addressed.push(user);
                self.open_queue(user);
                self.note_active(user);
                self.fill_vacancy(user);
                Report::Seated(user)
            }
            Err(refusal) => {
                self.world.turn_away(user, newest);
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
        if self.world.is_locked && !arrival.has_key && !arrival.is_spectator {
            return Err(Refusal::room_locked());
        }
        let user = Handle::User(arrival.user).into();
        if arrival.request.is_some() && !arrival.is_invited {
            // The directory went by the newest version of the script, which this room may not run.
            Declarations::check_options(
                self.extension().map(|extension| &extension.declarations),
                &mut arrival.options,
            )?;
        }
        self.world.add_member(&arrival);
        self.run("on_join", &[self.this(), user, arrival.options, arrival.data], None).map(drop)
    }

    pub(super) fn switch_seat(&mut self, user: UserId, request: Option<RequestId>, spectates: bool) {
        // The directory answers for one who has gone.
        let Some(spectated) = self.world.members.get(&user).map(|member| member.is_spectator) else { return };
        let set = |room: &mut Self, spectates| {
            room.world.member_mut(user).into_iter().for_each(|member| member.is_spectator = spectates);
        };
        let outcome = if spectated == spectates {
            Ok(Returned::default())
        } else if self.world.is_locked && !spectates && request.is_some() {
            Err(Refusal::room_locked())
        } else {
            set(self, spectates);
            self.run("on_switch", &[self.this(), Handle::User(user).into()], None)
        };
        let is_spectator = if outcome.is_ok() { spectates } else { spectated };
        set(self, is_spectator);
        if is_spectator != spectated {
            self.world.relabel(user);
            self.note_active(user);
            self.fill_vacancy(user);
        }
        self.unsent.seatings.push(Report::Switched(user, is_spectator));
        match (request, outcome) {
            (Some(request), outcome) => self.tell_waiter(Waiter::Command(user, request), outcome),
            (None, Err(refusal)) => self.move_failed(user, refusal.code),
            (None, Ok(_)) => {}
        }
    }

    /// `message` is a kick's reason.
    pub(super) fn leave(&mut self, user: UserId, reason: LeaveReason, message: Option<Text>) {
        let Some(member) = self.world.members.get(&user).filter(|member| !member.is_leaving) else { return };
        // They see how things stood when they went, and what they were told comes after its patch.
        if member.is_new()
            || !member.queue.is_empty()
            || matches!(reason, LeaveReason::Kicked | LeaveReason::Moved)
        {
            self.unsent.addressed.push(user);
            self.flush();
        }
        self.see_out(user, reason, message);
        self.replace_owner(user);
        match reason {
            _ if !self.is_persistent() => {}
            // Or a crash would give the seat back, and with it the use of their resume token.
            LeaveReason::Left | LeaveReason::Kicked | LeaveReason::Replaced => {
                self.save_now(Occasion::Running);
            }
            // Or it could find them both here and in the seat that they take next.
            _ if self.config.exclusive.is_some() => self.save_if_changed(),
            _ => {}
        }
        self.note_if_empty();
    }

    fn see_out(&mut self, user: UserId, reason: LeaveReason, message: Option<Text>) {
        if let Ok(member) = self.world.member_mut(user) {
            member.is_leaving = true;
            member.connected &= reason != LeaveReason::Timeout;
        }
        let args = [self.this(), Handle::User(user).into(), reason.as_str().into()];
        let (handler, args) =
            if self.world.is_zone { ("on_logout", &args[..2]) } else { ("on_leave", &args[..]) };
        let leaver =
            self.world.member(user).ok().filter(|_| self.world.is_zone).map(|member| member.persona.clone());
        self.notify_then(handler, args, |room| {
            room.unsent.leaver = room.world.dismiss(user).map(|member| (user, member.queue.into_vec()));
        });
        let mut last_words = self.unsent.leaver.take().map(|(_, queue)| queue).unwrap_or_default();
        let unanswered = self.world.calls.abandon_commands(user).into_iter().filter(Option::is_some);
        last_words.extend(unanswered.map(|request| Outgoing::new(outcome_unknown(request))));
        leaver.into_iter().for_each(|persona| self.note_logout(user, &persona));
        if let Some(room) = self.world.id_for_clients().filter(|_| reason != LeaveReason::Left) {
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

    /// An idle room is closed or, if it is persistent, put to sleep.
    pub(super) fn can_be_idle(&self) -> bool {
        self.world.members.is_empty()
            && self.world.calls.pending.is_empty()
            && (self.world.room_type.is_some() || self.config.persistent)
    }

    pub(super) fn note_if_empty(&mut self) {
        if self.can_be_idle() && !self.world.is_zone {
            self.clock.idle_at.get_or_insert(self.world.now.room + self.config.empty_seconds.as_seconds());
        }
    }

    pub(super) fn await_players(&mut self) {
        self.clock.idle_at = self.clock.idle_at.map(|time| time.max(self.world.now.room + FIRST_WAIT));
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
            self.notify_then("on_close", &[self.this()], |room| room.stage = Stage::Closed);
        }
        // That deletes a room, but the zone's is kept for when the zone is there again.
        if self.concerns_disk() && !self.saving.is_spoiled {
            self.save_now(Occasion::Asleep);
        }
        self.end_with(Report::Closed);
    }
}
