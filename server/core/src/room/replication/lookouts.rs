//! An index of members' eyes, which tells whom a change at some point can concern.

use std::collections::BTreeMap;

use super::{Eyes, LEAVE_FACTOR};
use crate::id::UserId;
use crate::room::space::{Point, distance};

/// A cell's column and row, then a member and the number of their eye.
type Key = (i64, i64, UserId, usize);

/// Each eye is in the grid whose cells are the first power of two at least as wide as it can see.
#[derive(Default)]
pub(super) struct Lookouts {
    /// By that power. Each eye is there with how far it keeps things in view.
    grids: BTreeMap<i32, BTreeMap<Key, (Point, f64)>>,
}

fn power_for(reach: f64) -> i32 {
    reach.log2().floor() as i32 + 1
}

fn cell(point: Point, power: i32) -> (i64, i64) {
    let index = |along: f64| (along / 2_f64.powi(power)).floor() as i64;
    (index(point[0]), index(point[1]))
}

fn places(user: UserId, eyes: &Eyes) -> impl Iterator<Item = (i32, Key, (Point, f64))> {
    eyes.points.iter().enumerate().filter_map(move |(number, &point)| {
        let reach = eyes.radius? * LEAVE_FACTOR;
        let power = power_for(reach);
        let (column, row) = cell(point, power);
        Some((power, (column, row, user, number), (point, reach)))
    })
}

impl Lookouts {
    pub fn of<'a>(members: impl Iterator<Item = (UserId, &'a Eyes)>) -> Self {
        let mut lookouts = Self::default();
        members.for_each(|(user, eyes)| lookouts.replace(user, &Eyes::default(), eyes));
        lookouts
    }

    pub fn replace(&mut self, user: UserId, old: &Eyes, new: &Eyes) {
        let mut next = places(user, new);
        for (power, key, _) in places(user, old) {
            let stays =
                next.next().is_some_and(|(its_power, its_key, _)| (its_power, its_key) == (power, key));
            if !stays
                && self
                    .grids
                    .get_mut(&power)
                    .is_some_and(|grid| grid.remove(&key).is_some() && grid.is_empty())
            {
                self.grids.remove(&power);
            }
        }
        for (power, key, eye) in places(user, new) {
            self.grids.entry(power).or_default().insert(key, eye);
        }
    }

    /// The members who could keep something at this point in view, once for each such eye.
    pub fn around(&self, point: Point, mut visit: impl FnMut(UserId)) {
        for (&power, grid) in &self.grids {
            let (column, row) = cell(point, power);
            for column in column.saturating_sub(1)..=column.saturating_add(1) {
                let first = (column, row.saturating_sub(1), UserId(0), 0);
                let last = (column, row.saturating_add(1), UserId(u64::MAX), usize::MAX);
                let eyes =
                    grid.range(first..=last).filter(|&(_, &(eye, reach))| distance(eye, point) <= reach);
                eyes.for_each(|(&(_, _, user, _), _)| visit(user));
            }
        }
    }
}
