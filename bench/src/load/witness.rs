//! Checks that players really move in what a client receives.

use std::collections::HashMap;
use std::time::Duration;

use crate::workload::SPEED;

/// A step may make up for a few ticks. One that is longer is a player who has come back into view.
const MOST_TICKS_IN_A_STEP: f64 = 6.0;

pub struct Witness {
    longest_step: f64,
    players: HashMap<u64, [f64; 2]>,
}

impl Witness {
    pub fn new(tick: Duration) -> Self {
        Self { longest_step: SPEED * tick.as_secs_f64() * MOST_TICKS_IN_A_STEP, players: HashMap::new() }
    }

    /// Whether this puts the player a step away from where they were.
    pub fn sees_step(&mut self, player: u64, [x, y]: [Option<f64>; 2]) -> bool {
        let place = self.players.entry(player).or_insert([f64::NAN; 2]);
        let before = *place;
        *place = [x.unwrap_or(before[0]), y.unwrap_or(before[1])];
        let step = (place[0] - before[0]).hypot(place[1] - before[1]);
        step > 0.0 && step <= self.longest_step
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appearing_standing_and_jumping_are_not_steps() {
        let mut witness = Witness::new(Duration::from_millis(50));
        assert!(!witness.sees_step(1, [Some(10.0), Some(10.0)]));
        assert!(!witness.sees_step(1, [Some(10.0), Some(10.0)]));
        assert!(witness.sees_step(1, [None, Some(12.5)]));
        assert!(!witness.sees_step(1, [Some(500.0), None]));
        assert!(!witness.sees_step(2, [Some(500.0), Some(11.0)]));
    }
}
