//! Wandering: each entity keeps a heading, which turns a little at every step.

use rand::RngExt;
use rand::rngs::ChaCha12Rng;

use super::{Navigation, Progress, Spot, Step};
use crate::budget::Budget;

/// The tangent of the widest turn by chance in one step, which is about 17°.
const MAX_TURN: f64 = 0.3;
/// From this share of its radius on, an entity that is heading out turns back.
const TURNING_ZONE: f64 = 0.7;

/// The circle that an entity stays in.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    /// `None` for where the entity first wandered like this.
    pub around: Option<Spot>,
    pub radius: f64,
}

impl Navigation {
    /// Gives where the step ends.
    pub fn wander(
        &mut self,
        step: Step,
        range: Option<Range>,
        rng: &mut ChaCha12Rng,
        budget: &mut dyn Budget,
    ) -> Spot {
        let Step { entity, from, distance, .. } = step;
        let circle = range.map(|Range { around, radius }| {
            (around.unwrap_or_else(|| *self.homes.entry(entity).or_insert(from)), radius)
        });
        let heading = self.headings.get(&entity).copied().unwrap_or_else(|| Spot::any_direction(rng));
        let mut turn = rng.random_range(-MAX_TURN..MAX_TURN);
        if let Some((centre, radius)) = circle {
            let home = centre - from;
            if home.length() > radius
                && let (end, Progress::Walking | Progress::Arrived) = self.walk(step, centre, budget)
            {
                self.headings.insert(entity, (end - from).direction().unwrap_or(heading));
                return end;
            }
            if home.length() > radius * TURNING_ZONE && heading.dot(home) < 0.0 {
                turn = (MAX_TURN + turn.abs()).copysign(heading.quarter_turn().dot(home));
            }
        }

        let mut heading = (heading + heading.quarter_turn() * turn).direction().unwrap_or(heading);
        let mut aim = from + heading * distance;
        let leaves = |to: Spot| {
            circle.filter(|&(centre, radius)| centre.distance(to) > radius.max(centre.distance(from)))
        };
        if let Some((centre, radius)) = leaves(aim) {
            heading = (centre - from).direction().unwrap_or(heading);
            aim = from + heading * distance.min(centre.distance(from) + radius / 2.0);
        }
        let end = self.advance(from, aim.in_world(), distance);
        // It bounces off whatever stopped it.
        for axis in 0..2 {
            if (aim.0[axis] - end.0[axis]).abs() > distance * 1e-3 {
                heading.0[axis] = -heading.0[axis];
            }
        }
        self.headings.insert(entity, heading);
        // Sliding may lead out of the circle. Only the way out of an obstacle is allowed to.
        if leaves(end).is_some() && !self.is_blocked(from) { from } else { end }
    }
}
