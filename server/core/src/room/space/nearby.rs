//! Who is close enough to hear what is said at a place.

use super::{Point, distance};
use crate::id::UserId;
use crate::room::World;

impl World {
    /// Those present who have an eye within `radius` of any of the points: sorted, and each once.
    pub fn members_near(&self, points: &[Point], radius: f64) -> Vec<UserId> {
        let mut near = Vec::new();
        for &point in points {
            self.entities.space.within(point, radius, |id, _| {
                let entity = self.entities.get(id).ok().filter(|entity| entity.owner.is_some());
                let eye = entity.filter(|entity| self.rules.of(&entity.kind).gives_sight);
                near.extend(eye.and_then(|entity| entity.owner));
            });
            near.sort_unstable();
            near.dedup();
        }
        // A viewpoint takes the place of one's entities.
        let mut viewers: Vec<UserId> = self.viewers().collect();
        viewers.sort_unstable();
        near.retain(|user| viewers.binary_search(user).is_err());
        let is_near = |eye: &Point| points.iter().any(|&point| distance(*eye, point) <= radius);
        near.extend(viewers.into_iter().filter(|&user| self.eyes(user).points.iter().any(is_near)));
        near.retain(|&user| self.is_present(user));
        near.sort_unstable();
        near
    }
}
