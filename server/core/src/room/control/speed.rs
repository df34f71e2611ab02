//! The speed limit on an owner's writes.
//!
//! A write is measured from where the entity is, so a script's own move costs the owner nothing. But
//! writes that were on their way start from where it was. Those are refused too, or they would undo
//! the move, and are not counted against the owner. Nor are those that go on from a refused one: after
//! a stalled link, an honest client has sent many before it hears of the first.

use std::time::Duration;

use super::Controls;
use crate::id::{EntityId, UserId};
use crate::room::World;
use crate::room::space::{Point, distance};
use crate::snapshot::codec::stored_struct;

/// An entity that stands still saves up the distance of this long.
const BANKED_TIME: Duration = Duration::from_secs(1);
/// How long an owner may take, beyond their ping, to act on a script's move.
const GRACE: Duration = Duration::from_secs(1);
/// A script's move of less than this, at full speed, cannot be told from the owner's own steps.
const NOTABLE_MOVE: Duration = Duration::from_millis(250);
/// So that rounding does not refuse one who goes at exactly the limit.
const SLACK: f64 = 1.0 + 1e-6;

#[derive(Clone, Copy)]
pub(super) struct Stride {
    /// Travel at full speed, in seconds, that is not earned back as of `at`.
    owed: f64,
    at: Duration,
    /// Where the owner last had the entity, for all that the room knows, and when.
    claim: (Point, Duration),
    /// Where it was before the script last moved it, and when that was.
    shove: Option<(Point, Duration)>,
    /// Where the last write would have taken it, if that was too fast.
    astray: Option<Point>,
}

stored_struct!(Stride { owed, at, claim, shove, astray });

pub(super) enum TooFast {
    /// The write asks for more distance than the entity has saved up.
    Speeding { distance: f64, allowed: f64, follows_another: bool },
    /// It starts from where the entity was before the script moved it.
    Overtaken,
}

impl Stride {
    fn new(position: Point, now: Duration) -> Self {
        Self { owed: 0.0, at: now, claim: (position, now), shove: None, astray: None }
    }

    fn owed_at(&self, now: Duration) -> f64 {
        (self.owed - now.saturating_sub(self.at).as_secs_f64()).max(0.0)
    }

    /// After a write that cost `seconds` at full speed.
    pub fn advanced(self, to: Point, seconds: f64, now: Duration) -> Self {
        Self { owed: self.owed_at(now) + seconds, at: now, claim: (to, now), astray: None, ..self }
    }
}

impl Controls {
    pub(super) fn stride(&self, id: EntityId, position: Point, now: Duration) -> Stride {
        self.strides.get(&id).copied().unwrap_or_else(|| Stride::new(position, now))
    }

    pub(super) fn count_violation(&mut self, user: UserId) {
        let count = self.violations.entry(user).or_default();
        *count = count.saturating_add(1);
    }
}

impl World {
    /// Before the script changes a part of an entity's position.
    pub fn note_move(&mut self, id: EntityId) {
        let Ok(entity) = self.entities.get(id) else { return };
        let (Some(owner), Some(_)) = (entity.owner, self.rules.of(&entity.kind).max_speed) else { return };
        let Some(position) = entity.position() else { return };
        let (now, grace) = (self.now.room, self.grace(owner));
        let stride = self.controls.strides.entry(id).or_insert_with(|| Stride::new(position, now));
        if now > stride.claim.1 + grace {
            stride.claim = (position, now);
        }
        // The axes are written one by one, and the owner never saw the places in between.
        if stride.shove.is_none_or(|(_, time)| time < now) {
            stride.shove = Some((position, now));
        }
    }

    fn grace(&self, user: UserId) -> Duration {
        GRACE + Duration::from_millis(self.members.get(&user).map_or(0, |member| member.ping_ms.into()))
    }

    /// Where the owner's write takes an entity that is at `from`, and how many seconds at full speed that is.
    pub(super) fn price_move(
        &mut self,
        user: UserId,
        id: EntityId,
        (from, written): (Point, [Option<f64>; 3]),
        max_speed: f64,
    ) -> Result<(Point, f64), TooFast> {
        let now = self.now.room;
        let stride = self.controls.stride(id, from, now);
        let allowed = (BANKED_TIME.as_secs_f64() * SLACK - stride.owed_at(now)).max(0.0) * max_speed;
        let target = |start: Point| std::array::from_fn(|axis| written[axis].unwrap_or(start[axis]));
        let length = |start| distance(start, target(start));

        if let Some((before, time)) = stride.shove.filter(|&(_, time)| now <= time + self.grace(user)) {
            let start = if length(before) < length(stride.claim.0) { before } else { stride.claim.0 };
            // Saved distance may cover the way back, which one who knew of the move could not have gone yet.
            let goes_back = distance(before, from) > max_speed * NOTABLE_MOVE.as_secs_f64()
                && length(start) < length(from)
                && length(from) > max_speed * now.saturating_sub(time).max(NOTABLE_MOVE).as_secs_f64();
            if length(start) <= allowed && (goes_back || length(from) > allowed) {
                self.controls.strides.insert(id, Stride { claim: (target(start), now), ..stride });
                return Err(TooFast::Overtaken);
            }
        }
        match length(from) {
            distance if distance <= allowed => Ok((target(from), distance / max_speed)),
            distance => {
                let is_near = |last| length(last) <= max_speed * BANKED_TIME.as_secs_f64();
                self.controls.strides.insert(id, Stride { astray: Some(target(from)), ..stride });
                Err(TooFast::Speeding {
                    distance,
                    allowed,
                    follows_another: stride.astray.is_some_and(is_near),
                })
            }
        }
    }
}
