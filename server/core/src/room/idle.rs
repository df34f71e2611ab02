//! Players who ask nothing of a room for its `idle_seconds`.

use std::time::Duration;

use super::Room;
use crate::id::UserId;
use crate::protocol::LeaveReason;

/// A sweep looks at every member, so a large room makes no more than a few a second.
const MIN_GAP: Duration = Duration::from_millis(250);

impl Room {
    /// After anything that may have brought the next sweep nearer.
    pub(super) fn plan_sweep(&mut self) {
        let limit = self.config.idle_seconds.filter(|_| !self.world.members.is_empty());
        let due = limit.map(|limit| self.world.now.room + limit.as_seconds());
        self.clock.sweep_at = due.map(|due| self.clock.sweep_at.map_or(due, |planned| planned.min(due)));
    }

    pub(super) fn sweep(&mut self) {
        let (now, limit) = (self.world.now.room, self.config.idle_seconds.map(|limit| limit.as_seconds()));
        let players =
            self.world.members.iter().filter(|(_, member)| member.connected && !member.is_spectator);
        let deadlines = players.filter_map(|(&user, member)| Some((member.active_at + limit?, user)));
        let (idle, active): (Vec<_>, Vec<_>) = deadlines.partition(|&(deadline, _)| deadline <= now);
        self.clock.sweep_at = active.iter().map(|&(deadline, _)| deadline.max(now + MIN_GAP)).min();
        idle.into_iter().for_each(|(_, user)| self.leave(user, LeaveReason::Idle, None));
    }

    /// They have come, come back or begun to play.
    pub(super) fn note_active(&mut self, user: UserId) {
        let now = self.world.now.room;
        self.world.members.get_mut(&user).into_iter().for_each(|member| member.active_at = now);
        self.plan_sweep();
    }
}
