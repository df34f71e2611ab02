//! Where a room's entities are, for an operator's map. As with `inspect`, looking changes nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::Room;
use super::replication::{Eyes, LEAVE_FACTOR};
use super::space::Point;
use crate::id::{EntityId, UserId};
use crate::value::Text;

const MAX_MARKS: usize = 3_000;
const MAX_KINDS: usize = 100;
const MAX_MEMBERS: usize = 200;
const MAX_EYES: usize = 100;

/// A box with its sides along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub min: Point,
    pub max: Point,
}

/// What to put in an [`EntityMap`].
#[derive(Clone, Debug)]
pub struct MapInterest {
    pub area: Extent,
    /// Whose range to work out.
    pub member: Option<UserId>,
    /// Marked wherever it is.
    pub entity: Option<EntityId>,
}

#[derive(Debug)]
pub struct EntityMap {
    pub entity_count: usize,
    /// Those with a position.
    pub placed_count: usize,
    pub area_count: usize,
    /// Around all that have a position.
    pub extent: Option<Extent>,
    pub kinds: Vec<(Text, usize)>,
    /// Oldest first.
    pub marks: Vec<Mark>,
    /// The first to join, the owners of the marks, and the one asked about.
    pub members: BTreeMap<UserId, Text>,
    /// `None` if the one asked about is not a member.
    pub range: Option<MemberRange>,
}

#[derive(Debug)]
pub struct Mark {
    pub id: EntityId,
    pub kind: Text,
    pub owner: Option<UserId>,
    pub at: Point,
    /// Whether it is in the view of the member asked about.
    pub is_sent: Option<bool>,
}

#[derive(Debug)]
pub struct MemberRange {
    pub eyes: Vec<Point>,
    /// Where entities enter the view, and where they leave it. `None` if distance hides nothing.
    pub radii: Option<(f64, f64)>,
}

impl Extent {
    pub const EVERYWHERE: Self = Self { min: [f64::NEG_INFINITY; 3], max: [f64::INFINITY; 3] };

    fn holds(&self, point: Point) -> bool {
        (0..3).all(|axis| (self.min[axis]..=self.max[axis]).contains(&point[axis]))
    }

    fn take_in(&mut self, point: Point) {
        for (axis, coordinate) in point.into_iter().enumerate() {
            self.min[axis] = self.min[axis].min(coordinate);
            self.max[axis] = self.max[axis].max(coordinate);
        }
    }
}

/// An even sample of ids, whatever order they come in. An id's chance is fixed, so a map does not flicker
/// from one look to the next, and zooming in only adds to it.
struct Sample {
    ranked: Vec<(u64, EntityId)>,
    worst_rank: u64,
}

impl Sample {
    fn offer(&mut self, id: EntityId) {
        // The finish of SplitMix64, so that entities that were laid out in rows show no pattern.
        let mixed = (id.0 ^ (id.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let rank = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        if rank > self.worst_rank {
            return;
        }
        self.ranked.push((rank, id));
        if self.ranked.len() == 2 * MAX_MARKS {
            self.worst_rank = self.ranked.select_nth_unstable(MAX_MARKS - 1).1.0;
            self.ranked.truncate(MAX_MARKS);
        }
    }

    fn best_first(mut self) -> impl Iterator<Item = EntityId> {
        self.ranked.sort_unstable();
        self.ranked.into_iter().map(|(_, id)| id)
    }
}

impl Room {
    /// Passes once over the bare positions, and looks up a bounded number of entities.
    pub fn map(&self, interest: &MapInterest) -> EntityMap {
        let (world, entities) = (&self.world, &self.world.entities);
        let mut sample = Sample { ranked: Vec::new(), worst_rank: u64::MAX };
        let (mut placed_count, mut area_count, mut extent) = (0, 0, None);
        for (id, point) in entities.space.points() {
            placed_count += 1;
            extent.get_or_insert(Extent { min: point, max: point }).take_in(point);
            if interest.area.holds(point) {
                area_count += 1;
                sample.offer(id);
            }
        }

        let kinds: Vec<_> = entities.kinds().take(MAX_KINDS).map(|(kind, n)| (kind.clone(), n)).collect();
        let position = |id| entities.space.position(id);
        let scarce = self.of_scarce_kinds(&kinds);
        let scarce = scarce.filter(|&id| position(id).is_some_and(|point| interest.area.holds(point)));
        let mut chosen = BTreeSet::new();
        for id in interest.entity.into_iter().chain(scarce).chain(sample.best_first()) {
            if chosen.len() < MAX_MARKS {
                chosen.insert(id);
            }
        }

        let member = interest.member.filter(|&user| world.is_present(user));
        let sight = member.map(|user| world.sight_of(user));
        let marks = chosen.into_iter().filter_map(|id| {
            let entity = entities.get(id).ok()?;
            let is_sent = sight.as_ref().map(|sees| sees(id));
            Some(Mark { id, kind: entity.kind.clone(), owner: entity.owner, at: position(id)?, is_sent })
        });
        let marks: Vec<_> = marks.collect();
        let named = world.present().take(MAX_MEMBERS).chain(marks.iter().filter_map(|mark| mark.owner));
        let members =
            named.chain(member).filter_map(|user| Some((user, world.members.get(&user)?.name.clone())));
        EntityMap {
            entity_count: entities.count(),
            placed_count,
            area_count,
            extent,
            kinds,
            members: members.collect(),
            marks,
            range: member.map(|user| self.range_of(user)),
        }
    }

    /// Whole kinds, the rarest first, up to half of the marks: a forest must not crowd out the players.
    fn of_scarce_kinds(&self, kinds: &[(Text, usize)]) -> impl Iterator<Item = EntityId> {
        let mut rarest_first: Vec<_> = kinds.iter().collect();
        rarest_first.sort_by_key(|(_, count)| *count);
        let mut total = 0;
        let scarce = rarest_first.into_iter().take_while(move |(_, count)| {
            total += count;
            total <= MAX_MARKS / 2
        });
        scarce.flat_map(|(kind, _)| self.world.entities.ids(Some(kind)))
    }

    fn range_of(&self, user: UserId) -> MemberRange {
        let Eyes { points: mut eyes, radius } = self.world.eyes(user);
        eyes.truncate(MAX_EYES);
        MemberRange { eyes: eyes.into_vec(), radii: radius.map(|radius| (radius, radius * LEAVE_FACTOR)) }
    }
}
