//! The index and the history against brute force, in seeded worlds of every scale.

use std::collections::BTreeMap;

use rand::rngs::ChaCha12Rng;
use rand::{RngExt, SeedableRng};

use super::*;

const KINDS: [&str; 3] = ["common", "common", "rare"];
const TICK: Duration = Duration::from_millis(50);
const REWIND: Duration = Duration::from_millis(200);

/// Makes up places on one scale, around one middle.
struct Land {
    rng: ChaCha12Rng,
    middle: f64,
    scale: f64,
    is_flat: bool,
}

impl Land {
    fn new(seed: u64) -> Self {
        let mut rng = ChaCha12Rng::seed_from_u64(seed);
        let scale = [0.0, 1e-5, 1e-3, 1.0, 64.0, 1e5, 1e9][seed as usize % 7];
        let middle =
            [0.0, 0.0, -1024.0, 123_456.789, MAX_COORDINATE, -MAX_COORDINATE][rng.random_range(0..6)];
        Self { is_flat: rng.random(), rng, middle, scale }
    }

    /// Often a whole number, so that there are ties, and points exactly on a radius or a cell's edge.
    fn number(&mut self) -> f64 {
        let number: f64 = self.rng.random_range(-4.0..4.0);
        self.scale * if self.rng.random() { number.round() } else { number }
    }

    fn point(&mut self) -> Point {
        let [x, y] = [(); 2].map(|()| self.middle + self.number());
        [x, y, if self.is_flat { 0.0 } else { self.number() }]
            .map(|c| c.clamp(-MAX_COORDINATE, MAX_COORDINATE))
    }

    fn question(&mut self) -> (Point, f64, Option<&'static str>) {
        let mut centre = self.point();
        let radius = match self.rng.random_range(0..12) {
            0 => [0.0, -1.0, 0.001, 1e9, 1e300, f64::INFINITY][self.rng.random_range(0..6)],
            1 => {
                centre[self.rng.random_range(0..3)] += 3e9;
                3e9
            }
            2..6 => distance(centre, self.point()),
            _ => self.number().abs(),
        };
        (
            centre,
            radius,
            [None, None, Some("common"), Some("rare"), Some("unknown")][self.rng.random_range(0..5)],
        )
    }
}

fn kind_of(id: EntityId) -> Text {
    KINDS[id.0 as usize % KINDS.len()].into()
}

fn brute_force(
    points: impl Iterator<Item = (EntityId, Point)>,
    (centre, radius, kind): (Point, f64, Option<&str>),
) -> Vec<EntityId> {
    let of_kind = points.filter(|&(id, _)| kind.is_none_or(|kind| kind_of(id) == kind));
    let mut found: Vec<_> = of_kind.map(|(id, point)| (distance(point, centre), id)).collect();
    found.retain(|&(distance, _)| distance <= radius);
    found.sort_by(|a, b| a.partial_cmp(b).unwrap());
    found.into_iter().map(|(_, id)| id).collect()
}

#[test]
fn a_search_finds_what_brute_force_does() {
    let (mut found, mut tiled) = (0, 0);
    for seed in 0..35 {
        let (mut land, mut space, mut points) = (Land::new(seed), Space::default(), BTreeMap::new());
        for round in 0..200 {
            if round % 40 == 20 {
                space.favour(land.rng.random_bool(0.8).then(|| land.number().abs().max(1e-6)));
            }
            for _ in 0..[1, 1, 12][round % 3] {
                let id = EntityId(land.rng.random_range(0..60));
                let point = land.rng.random_bool(0.85).then(|| land.point());
                space.place(id, &kind_of(id), point);
                match point {
                    Some(point) => points.insert(id, point),
                    None => points.remove(&id),
                };
            }
            let question @ (centre, radius, kind) = land.question();
            let expected = brute_force(points.clone().into_iter(), question);
            assert_eq!(space.near(centre, radius, kind), expected, "seed {seed}: {question:?}");
            found += expected.len();
            tiled +=
                usize::from(kind.is_none() && space.tiles.as_ref().is_some_and(|tiles| tiles.suit(radius)));
        }
        points.keys().for_each(|&id| _ = space.remove(id));
        assert!(space.grids.borrow().are_empty() && space.places.is_empty());
    }
    assert!(found > 20_000 && tiled > 400, "{found}, {tiled}");
}

#[test]
fn a_ring_in_crowded_tiles_holds_what_brute_force_finds() {
    let (mut land, mut space) = (Land::new(3), Space::default());
    space.favour(Some(4.0));
    (0..2000).for_each(|id| space.place(EntityId(id % 1500), &kind_of(EntityId(0)), Some(land.point())));
    for _ in 0..20 {
        let (centre, least) = (land.point(), land.number());
        let (ring, mut found) = (least..=least.abs() + 1.0, Vec::new());
        space.at(centre, ring.clone(), |id, _| found.push(id));
        found.sort_unstable();
        let expected = space.points().filter(|&(_, point)| ring.contains(&distance(point, centre)));
        let mut expected: Vec<_> = expected.map(|(id, _)| id).collect();
        expected.sort_unstable();
        assert_eq!(found, expected, "{ring:?} around {centre:?}");
        assert!(!found.is_empty());
    }
}

/// All that a client was ever told of one entity: when, where, and whether it jumped there.
type Track = Vec<(f64, Point, bool)>;

fn drawn_at(track: &Track, time: f64) -> Option<Point> {
    let next = track.iter().position(|&(at, ..)| at > time).unwrap_or(track.len());
    let (left, from, _) = track[next.checked_sub(1)?];
    let Some(&(end, to, false)) = track.get(next) else { return Some(from) };
    let step = TICK.as_secs_f64();
    let start = if end - left <= 1.5 * step { left } else { end - step };
    let share = ((time - start) / (end - start)).max(0.0);
    Some([0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * share))
}

#[test]
fn the_past_is_what_a_client_with_every_patch_drew() {
    let mut differed = 0;
    for seed in 0..14 {
        let (mut land, mut space) = (Land::new(seed), Space::default());
        let (mut tracks, mut last_id, mut ms) = (BTreeMap::<EntityId, Track>::new(), 0, 0);
        space.note_rewind();
        space.flushed(0.0, Some(TICK), REWIND);
        for _ in 0..30 {
            ms += [50, 50, 50, 47, 56, 7, 170][land.rng.random_range(0..7)];
            let now = f64::from(ms) / 1000.0;
            for _ in 0..land.rng.random_range(0..3) {
                last_id += 1;
                tracks.insert(EntityId(last_id), Track::new());
            }
            tracks.retain(|&id, track| {
                let (dice, point) = (land.rng.random_range(0..40), land.point());
                let is_jump = dice == 1;
                if dice == 0 {
                    space.remove(id);
                } else if track.is_empty() || is_jump || (dice < 25 && space.position(id) != Some(point)) {
                    if is_jump {
                        space.jumped(id);
                    }
                    // A script writes `x` and `y` one after the other.
                    space.place(id, &kind_of(id), Some(land.point()));
                    space.place(id, &kind_of(id), Some(point));
                    track.push((now, point, is_jump));
                    // A search in mid-tick must not hide the moves after it.
                    space.near_at(point, 0.0, None, Moment { then: now - 0.001, now }, |_| false);
                }
                dice != 0
            });
            for round in 0..6 {
                if round == 3 {
                    space.flushed(now, Some(TICK), REWIND);
                    space = if land.rng.random_bool(0.2) { through_a_snapshot(&space) } else { space };
                }
                let moment = Moment { then: f64::from(ms - land.rng.random_range(0..=200)) / 1000.0, now };
                let stays = |id: EntityId| id.0.is_multiple_of(7);
                for (&id, track) in &tracks {
                    assert_eq!(space.position_at(id, moment), drawn_at(track, moment.then), "seed {seed}");
                }
                let drawn = tracks.iter().filter_map(|(&id, track)| {
                    Some((id, drawn_at(track, if stays(id) { now } else { moment.then })?))
                });
                let question @ (centre, radius, kind) = land.question();
                let found = space.near_at(centre, radius, kind, moment, stays);
                assert_eq!(found, brute_force(drawn, question), "seed {seed}: {question:?} at {moment:?}");
                differed += usize::from(found != space.near(centre, radius, kind));
            }
        }
    }
    assert!(differed > 400, "{differed}");
}

fn through_a_snapshot(space: &Space) -> Space {
    let mut restored = Space::default();
    space.points().for_each(|(id, point)| _ = restored.load(id, &kind_of(id), Some(point)));
    restored.unpack_history(&space.pack_history()).unwrap();
    restored
}

fn moves_kept(space: &Space) -> usize {
    space.history.frames.iter().map(|(_, frame)| frame.moves.len()).sum()
}

#[test]
fn the_history_holds_only_recent_moves() {
    let (mut space, kind) = (Space::default(), Text::from("common"));
    (0..1000).for_each(|id| space.place(EntityId(id), &kind, Some([0.0; 3])));
    let mut walk = |ticks: std::ops::Range<u32>, rewind| {
        for tick in ticks {
            space.place(EntityId(0), &kind, Some([tick.into(), 0.0, 0.0]));
            space.flushed(f64::from(tick) * 0.05, Some(TICK), rewind);
        }
        moves_kept(&space)
    };
    assert_eq!(walk(0..100, REWIND), 6, "the 200 ms, and the start of a move that was under way then");
    assert_eq!(walk(100..101, Duration::ZERO), 0);
    assert_eq!(space.pack_history(), [0; 0], "no script has rewound");
}

#[test]
fn too_many_moves_push_the_oldest_out_early() {
    let (mut space, mut crowd) = (Space::default(), history::Frame::default());
    (0..10_000).for_each(|id| crowd.note(EntityId(id), Move { from: None, to: None, is_jump: false }));
    for ms in 0..30 {
        space.history.unsent = crowd.clone();
        space.flushed(f64::from(ms) / 1000.0, Some(TICK), REWIND);
    }
    assert_eq!((moves_kept(&space), space.history.frames[0].0), (250_000, 0.005));
}
