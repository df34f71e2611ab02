//! The entities that are near enough for a member to see, whether or not they are meant for them.

use super::{Eyes, LEAVE_FACTOR};
use crate::id::EntityId;
use crate::room::space::{Point, Space, distance};

/// More than a distance between two points of a world can be off by.
const ROUNDING: f64 = 1e-5;
/// Eyes that move by more than this share of their radius look at everything again.
const LONGEST_STRIDE: f64 = 0.25;
/// So do more eyes than this, if any of them moves.
const MOST_STRIDING_EYES: usize = 8;
/// Few looks find more entities than this that have come or gone.
const USUAL_CROSSINGS: usize = 16;

#[derive(Default)]
pub(super) struct Range {
    pub eyes: Eyes,
    /// Rising.
    pub ids: Vec<EntityId>,
}

impl Eyes {
    pub(super) fn distance_to(&self, point: Point) -> f64 {
        self.points.iter().map(|&eye| distance(eye, point)).fold(f64::INFINITY, f64::min)
    }

    pub(super) fn reach(&self, point: Option<Point>, was_in_range: bool) -> bool {
        let factor = if was_in_range { LEAVE_FACTOR } else { 1.0 };
        point.zip(self.radius).is_some_and(|(point, radius)| self.distance_to(point) <= radius * factor)
    }
}

impl Range {
    pub fn has(&self, id: EntityId) -> bool {
        self.ids.binary_search(&id).is_ok()
    }

    /// Gives the entities that came or went, by rising id. `moved` has all that are not where they were at the
    /// last look, if that could matter to these eyes.
    pub fn look(&mut self, eyes: Eyes, space: &Space, moved: &[(EntityId, Option<Point>)]) -> Vec<EntityId> {
        let mut crossed = match self.is_little_changed(&eyes, moved.len()) {
            true => self.look_at_edges(&eyes, space, moved),
            false => self.look_at_all(&eyes, space),
        };
        crossed.sort_unstable();
        crossed.dedup();
        if !crossed.is_empty() {
            self.ids = toggled(&self.ids, &crossed);
        }
        self.eyes = eyes;
        crossed
    }

    fn is_little_changed(&self, eyes: &Eyes, moved: usize) -> bool {
        let (old, new) = (&self.eyes.points, &eyes.points);
        let longest = eyes.radius.unwrap_or(0.0) * LONGEST_STRIDE;
        let is_stride = || {
            new.len() <= MOST_STRIDING_EYES && old.iter().zip(new).all(|(&a, &b)| distance(a, b) <= longest)
        };
        (self.eyes.radius, old.len()) == (eyes.radius, new.len())
            && moved <= self.ids.len()
            && (old == new || is_stride())
            && eyes.radius.is_some()
    }

    /// Something that stands still can only have come or gone if it is within a stride of an edge.
    fn look_at_edges(
        &self,
        eyes: &Eyes,
        space: &Space,
        moved: &[(EntityId, Option<Point>)],
    ) -> Vec<EntityId> {
        let inner = eyes.radius.unwrap_or(0.0);
        let outer = inner * LEAVE_FACTOR;
        let crosses = |id, point| {
            let was_in_range = self.has(id);
            was_in_range != eyes.reach(point, was_in_range)
        };
        let mut crossed: Vec<_> =
            moved.iter().filter(|&&(id, point)| crosses(id, point)).map(|&(id, _)| id).collect();
        for (&from, &to) in self.eyes.points.iter().zip(&eyes.points).filter(|(from, to)| from != to) {
            let stride = distance(from, to) + ROUNDING;
            space.at(to, inner - stride..=outer + stride, |id, distance| {
                let is_open =
                    if distance > outer { self.has(id) } else { distance <= inner && !self.has(id) };
                // Another eye may keep it in range.
                if is_open && (eyes.points.len() == 1 || crosses(id, space.position(id))) {
                    crossed.push(id);
                }
            });
        }
        crossed
    }

    fn look_at_all(&self, eyes: &Eyes, space: &Space) -> Vec<EntityId> {
        let (mut crossed, mut stays) = (Vec::with_capacity(USUAL_CROSSINGS), vec![false; self.ids.len()]);
        for (&eye, radius) in eyes.points.iter().filter_map(|eye| Some((eye, eyes.radius?))) {
            space.within(eye, radius * LEAVE_FACTOR, |id, distance| match self.ids.binary_search(&id) {
                Ok(index) => stays[index] = true,
                Err(_) if distance <= radius => crossed.push(id),
                Err(_) => {}
            });
        }
        crossed.extend(self.ids.iter().zip(stays).filter(|&(_, stays)| !stays).map(|(&id, _)| id));
        crossed
    }
}

/// The ids that are in just one of the two. Both are rising, and so is the result.
fn toggled(mut many: &[EntityId], few: &[EntityId]) -> Vec<EntityId> {
    let mut ids = Vec::with_capacity(many.len() + few.len());
    for id in few {
        let (before, rest) = many.split_at(many.partition_point(|other| other < id));
        ids.extend_from_slice(before);
        many = rest.strip_prefix(&[*id]).unwrap_or_else(|| {
            ids.push(*id);
            rest
        });
    }
    ids.extend_from_slice(many);
    ids
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha12Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn eyes_that_wander_through_a_still_crowd_keep_what_a_full_search_would() {
        wander(vec![[0.0; 3]], Some(10.0 * LEAVE_FACTOR));
        wander(vec![[0.0; 3]], None);
        wander(vec![[0.0; 3], [5.0; 3]], Some(10.0 * LEAVE_FACTOR));
    }

    fn wander(points: Vec<Point>, favoured: Option<f64>) {
        let mut rng = ChaCha12Rng::seed_from_u64(1);
        let mut near = |[x, y, _]: Point, spread: f64| {
            let mut offset = || rng.random_range(-spread..=spread);
            [x + offset(), y + offset(), offset() / 4.0]
        };
        let (mut space, mut range, mut expected) = (Space::default(), Range::default(), Vec::new());
        let ids = || (1..=300).map(EntityId);
        ids().for_each(|id| _ = space.load(id, &"rock".into(), Some(near([0.0; 3], 25.0))));
        space.favour(favoured);
        let (mut eyes, mut shortcuts) = (Eyes { points: points.into(), radius: Some(10.0) }, 0);
        for step in 1..=300 {
            let eye = step % eyes.points.len();
            eyes.points[eye] = near(eyes.points[eye], if step % 20 == 0 { 8.0 } else { 1.0 });
            let moved = (EntityId(step as u64), (step % 9 != 0).then(|| near(eyes.points[0], 12.0)));
            space.load(moved.0, &"rock".into(), moved.1);
            shortcuts += usize::from(range.is_little_changed(&eyes, 1));

            let crossed = range.look(eyes.clone(), &space, &[moved]);
            let before = std::mem::take(&mut expected);
            expected.extend(ids().filter(|id| eyes.reach(space.position(*id), before.contains(id))));
            assert_eq!(range.ids, expected, "step {step}");
            assert!(
                ids().filter(|id| before.contains(id) != expected.contains(id)).eq(crossed),
                "step {step}"
            );
        }
        assert!(shortcuts > 100, "{shortcuts}");
    }
}
