//! Members whose connection is lost: they keep their seat until they resume or their time is up.

use std::time::Duration;

use super::member::Feed;
use super::{Report, Room};
use crate::id::{Handle, UserId};
use crate::protocol::LeaveReason;

impl Room {
    pub fn is_connected(&self, user: UserId) -> bool {
        self.world.member(user).is_ok_and(|member| member.connected)
    }

    pub(super) fn lose_link(&mut self, user: UserId) {
        if !self.is_connected(user) {
            return;
        }
        self.note_drop(user);
        match self.resume_time.is_zero() {
            true => self.time_out(user),
            false => self.notify("on_drop", &[self.this(), Handle::User(user).into()]),
        }
    }

    fn note_drop(&mut self, user: UserId) {
        let now = self.world.now.room;
        let Ok(member) = self.world.member_mut(user) else { return };
        (member.connected, member.dropped_at) = (false, Some(now));
        self.world.drops.insert((now, user));
        self.fall_behind(user);
    }

    pub(super) fn resume(&mut self, user: UserId, fresh: bool) {
        self.world.end_wait_for(user);
        let Ok(member) = self.world.member_mut(user) else { return };
        let was_dropped = !std::mem::replace(&mut member.connected, true);
        if fresh || matches!(member.feed, Feed::Lost) {
            member.queue.clear();
            member.feed = if member.is_new() { Feed::New(None) } else { Feed::Afresh };
            self.flushes.iter_mut().for_each(|flush| flush.discard_for(user));
            self.unsent.addressed.push(user);
            self.world.controls.restart(user);
            self.world.calls.abandon_commands(user);
        } else {
            self.catch_up(user);
            self.await_tick(user);
        }
        if was_dropped {
            self.note_active(user);
            self.notify("on_resume", &[self.this(), Handle::User(user).into()]);
        }
    }

    /// Follows `resume_seconds` as it is now, not as it was at the drop.
    pub(super) fn next_deadline(&self) -> Option<Duration> {
        self.world.drops.first().map(|&(dropped_at, _)| dropped_at + self.resume_time)
    }

    pub(super) fn meet_deadline(&mut self) {
        if let Some((_, user)) = self.world.drops.pop_first() {
            self.time_out(user);
        }
    }

    fn time_out(&mut self, user: UserId) {
        self.world.end_wait_for(user);
        match self.world.is_zone {
            // A login lasts while it has a seat, and only the directory knows of those.
            true => self.unsent.reports.push(Report::Expired(user)),
            false => self.leave(user, LeaveReason::Timeout, None),
        }
    }
}
