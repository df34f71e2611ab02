//! Places in the plane of `x` and `y`. Only exactly rounded arithmetic is used, and no sine or `hypot`,
//! so that a recording replays alike on any machine.

use std::ops::{Add, Mul, Sub};

use rand::RngExt;
use rand::rngs::ChaCha12Rng;

use crate::room::space::MAX_COORDINATE;

/// A place, or the way from one to another.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Spot(pub [f64; 2]);

impl Spot {
    pub fn any_direction(rng: &mut ChaCha12Rng) -> Self {
        loop {
            let spot = Self([(); 2].map(|()| rng.random_range(-1.0..1.0)));
            if let Some(direction) = spot.direction().filter(|_| spot.length() <= 1.0) {
                return direction;
            }
        }
    }

    pub fn dot(self, other: Self) -> f64 {
        self.0[0] * other.0[0] + self.0[1] * other.0[1]
    }

    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub fn distance(self, other: Self) -> f64 {
        (other - self).length()
    }

    /// Of length 1.
    pub fn direction(self) -> Option<Self> {
        let length = self.length();
        (length > 0.0).then(|| Self(self.0.map(|axis| axis / length)))
    }

    pub fn quarter_turn(self) -> Self {
        Self([-self.0[1], self.0[0]])
    }

    /// Exactly `goal`, if that is within `distance`.
    pub fn towards(self, goal: Self, distance: f64) -> Self {
        let whole = self.distance(goal);
        if whole <= distance {
            goal
        } else {
            self + Self((goal - self).0.map(|axis| axis / whole)) * distance
        }
    }

    /// The nearest place where an entity can be.
    pub fn in_world(self) -> Self {
        Self(self.0.map(|axis| axis.clamp(-MAX_COORDINATE, MAX_COORDINATE)))
    }
}

impl Add for Spot {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1]])
    }
}

impl Sub for Spot {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self([self.0[0] - other.0[0], self.0[1] - other.0[1]])
    }
}

impl Mul<f64> for Spot {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor])
    }
}
