//! Who hears a member's chat or relay that is for those nearby.

use crate::id::UserId;
use crate::refusal::{Code, Refusal};
use crate::room::Room;

impl Room {
    pub(in crate::room) fn chat_radius(&self) -> Result<f64, Refusal> {
        let cause = "`nearby` needs a chat_radius or a view_radius, and this room has neither";
        let radius = self.config.chat_radius.or(self.config.view_radius);
        radius.map(|radius| radius.0).ok_or_else(|| Code::BAD_REQUEST.because(cause))
    }

    /// The others who have an eye within `radius` of one of the speaker's.
    pub(in crate::room) fn in_earshot(&self, speaker: UserId, radius: f64) -> Vec<UserId> {
        let mut members = self.world.members_near(&self.world.eyes(speaker).points, radius);
        members.retain(|&user| user != speaker);
        members
    }
}
