//! Lines, paths and moves against brute force, on seeded grids of every scale.

mod land;

use rand::RngExt;

use self::land::Land;
use super::cells::Cell;
use super::*;
use crate::extension::Version;
use crate::id::UserId;

const SEEDS: std::ops::Range<u64> = 0..120;

/// Counts the cells that searches visit.
#[derive(Default)]
struct Tally(u32);

impl Budget for Tally {
    fn start(&mut self, _: Version, _: &str, _: Option<UserId>, _: Duration) -> bool {
        true
    }

    fn is_spent(&mut self) -> bool {
        self.0 += 1;
        false
    }

    fn finish(&mut self, _: bool) -> Duration {
        Duration::ZERO
    }
}

fn step(entity: u64, from: Spot, distance: f64, tick: u64) -> Step {
    Step { entity: EntityId(entity), from, distance, now: Duration::from_millis(tick * 50) }
}

fn on_grid(text: &str) -> Navigation {
    let mut navigation = Navigation::default();
    navigation.set_grid(Some(Grid::new(Cells::from_text(text, "#").unwrap(), 1.0, Spot::default()).unwrap()));
    navigation
}

#[test]
fn a_line_is_clear_if_it_touches_no_obstacle() {
    for mut land in SEEDS.map(Land::new) {
        for _ in 0..60 {
            let [a, b] = [(); 2].map(|()| land.eighths(&[1, 2, 4, 4, 4, 6, 7]));
            assert_eq!(land.navigation.is_clear(land.at(a), land.at(b)), land.sees(a, b), "{a:?} {b:?}");
            let [a, b] = [(); 2].map(|()| land.anywhere());
            assert_eq!(land.navigation.is_clear(a, b), land.navigation.is_clear(b, a));
        }
    }
}

#[test]
fn a_path_is_found_if_there_is_one_and_is_clear_short_and_taut() {
    let mut bent = 0;
    for mut land in SEEDS.map(Land::new) {
        for _ in 0..20 {
            land.toggle_a_cell();
            let [a, b] = [(); 2].map(|()| land.eighths(&[4]));
            let (from, to) = (land.at(a), land.at(b));
            if !land.is_open(land.cell(from)) {
                continue;
            }
            let found = land.navigation.find_path(from, to, &mut Tally::default());
            let Some(shortest) = land.shortest(land.cell(from), land.cell(to), |_| true) else {
                assert_eq!(found, Err(NoPath::Unreachable));
                continue;
            };
            let path = [vec![from], found.unwrap()].concat();
            assert_eq!(path.last(), Some(&to));
            let length: f64 = path.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
            assert!(length / land.size <= shortest * 1.001);
            let in_eighths =
                |spot: &Spot| (*spot - land.origin).0.map(|x| (x / land.size * 8.0).round() as i32);
            let path: Vec<_> = path.iter().map(in_eighths).collect();
            assert!(path.windows(2).all(|leg| land.sees(leg[0], leg[1])), "{path:?}");
            assert!(path.windows(3).all(|bend| !land.sees(bend[0], bend[2])), "{path:?}");
            bent += usize::from(path.len() > 3);
        }
    }
    assert!(bent > 50, "{bent}");
}

#[test]
fn a_move_of_any_length_passes_through_no_obstacle() {
    for mut land in SEEDS.map(Land::new) {
        for _ in 0..40 {
            let (from, aim) = (land.anywhere(), land.anywhere());
            let distance = land.size * [0.0, 0.3, 1.0, 5.0, 1000.0][land.rng.random_range(0..5)];
            let end = land.navigation.advance(from, aim, distance);
            assert!(from.distance(end) <= distance + land.size * 1e-9);
            let (first, last) = (land.cell(from), land.cell(end));
            if land.is_open(first) {
                let spans = |x: i32, axis: usize| (x - first[axis]) * (x - last[axis]) <= 0;
                assert!(land.shortest(first, last, |[x, y]| spans(x, 0) && spans(y, 1)).is_some());
            }
            if land.navigation.is_clear(from, aim) && distance > from.distance(aim) {
                assert_eq!(end, aim);
            }
        }
    }
}

#[test]
fn the_way_out_of_an_obstacle_is_the_shortest() {
    for mut land in SEEDS.map(Land::new) {
        for _ in 0..20 {
            let from = land.anywhere();
            let gap = |cell: Cell| {
                let (low, high) = (land.at(cell.map(|x| x * 8)), land.at(cell.map(|x| x * 8 + 8)));
                from.distance(Spot([0, 1].map(|axis| from.0[axis].clamp(low.0[axis], high.0[axis]))))
            };
            let nearest = land.cells().filter(|&cell| land.is_open(cell)).map(gap).reduce(f64::min);
            let end = land.navigation.advance(from, from, nearest.unwrap_or(9.0) + land.size / 32.0);
            assert!(if nearest.is_some() { land.is_open(land.cell(end)) } else { end == from });
        }
    }
}

#[test]
fn a_walker_catches_up_with_a_target_that_moves_among_doors_and_a_restored_one_does_the_same() {
    let mut arrivals = 0;
    for mut land in SEEDS.map(Land::new) {
        let (mut at, mut target, mut progress) = (land.anywhere(), land.anywhere(), Progress::Walking);
        let distance = land.size * land.rng.random_range(0.4..2.0);
        for tick in 0..250 {
            if tick < 30 && tick % 3 == 0 {
                land.toggle_a_cell();
                let aim = land.anywhere();
                target = land.navigation.advance(target, aim, land.size);
            }
            let (step, budget) = (step(1, at, distance, tick), &mut Tally::default());
            let restored =
                Navigation::unpack(&land.navigation.pack(true)).unwrap().walk(step, target, budget);
            (at, progress) = land.navigation.walk(step, target, budget);
            assert_eq!((at, progress), restored);
            assert!(step.from.distance(at) <= distance * 1.000_001);
            assert!(!land.is_open(land.cell(step.from)) || land.is_joined(step.from, at));
            if tick >= 30 && progress != Progress::Walking {
                break;
            }
        }
        let is_joined = land.is_joined(at, target);
        assert_eq!(
            progress,
            if is_joined { Progress::Arrived } else { Progress::Stuck(NoPath::Unreachable) }
        );
        arrivals += usize::from(is_joined);
    }
    assert!(arrivals > 50, "{arrivals}");
}

#[test]
fn a_wanderer_keeps_to_open_cells_and_to_its_circle() {
    for mut land in SEEDS.map(Land::new) {
        let (home, radius) = (land.anywhere(), land.size * land.rng.random_range(0..4) as f64);
        let (range, distance) = (Range { around: None, radius }, land.size * land.rng.random_range(0.1..3.0));
        let mut at = home;
        for tick in (0..60).filter(|_| !land.navigation.is_blocked(home)).collect::<Vec<_>>() {
            let step = step(1, at, distance, tick);
            at = land.navigation.wander(step, Some(range), &mut land.rng, &mut Tally::default());
            assert!(land.is_open(land.cell(at)) && home.distance(at) <= radius);
            assert!(step.from.distance(at) <= distance * 1.000_001);
        }
        assert!(land.navigation.is_blocked(home) || land.is_joined(home, at));
    }
}

#[test]
fn a_crowd_shares_out_its_searches_and_makes_none_in_vain() {
    // Two halls that meet at the bottom, and a sealed one.
    let mut navigation =
        on_grid(&(format!("{0}#{0}#.\n", ".".repeat(20)).repeat(39) + &".".repeat(41) + "#."));
    let mut crowd: Vec<_> =
        (0..200).map(|n| Spot([f64::from(n % 20) + 0.5, f64::from(n / 20) + 0.5])).collect();
    let mut tick_all = |tick, target: Spot| {
        let mut tally = Tally::default();
        let walk = |(entity, at): (u64, &mut Spot)| {
            let progress;
            (*at, progress) = navigation.walk(step(entity, *at, 0.5, tick), target, &mut tally);
            progress
        };
        ((1..).zip(&mut crowd).map(walk).collect::<Vec<_>>(), tally.0)
    };
    assert_eq!(tick_all(0, Spot([42.5, 0.5])), (vec![Progress::Stuck(NoPath::Unreachable); 200], 0));

    let pacing = |tick: u64| Spot([30.0 + (tick % 20).abs_diff(10) as f64 / 4.0, 0.5]);
    let searched: Vec<_> = (1..60).map(|tick| tick_all(tick, pacing(tick)).1).collect();
    assert!((MAX_SEARCHED..MAX_SEARCHED + 41 * 40).contains(&searched[0]), "{searched:?}");
    assert!(searched[5..].iter().all(|&cells| cells == 0), "{searched:?}");
    assert!((60..200).any(|tick| tick_all(tick, pacing(0)).0 == [Progress::Arrived; 200]));
}

#[test]
fn a_search_that_meets_its_bound_is_not_repeated() {
    let mut navigation = on_grid(&(format!("{}#.\n", ".".repeat(450)).repeat(449) + &".".repeat(452)));
    let (from, to, mut tally) = (Spot([449.5, 0.5]), Spot([451.5, 0.5]), Tally::default());
    for tick in 0..50 {
        let outcome = navigation.walk(step(1, from, 1.0, tick), to, &mut tally);
        assert_eq!(outcome, (from, Progress::Stuck(NoPath::TooFar)));
    }
    assert_eq!(tally.0, MAX_SEARCHED);
    navigation.forget_entity(EntityId(1));
    assert!(navigation.routes.is_empty());
}

#[test]
fn a_damaged_section_is_refused_or_harmless() {
    let mut navigation = on_grid(".#.\n.#.\n...");
    let (step, to) = (step(1, Spot([0.5, 0.5]), 0.5, 0), Spot([2.5, 0.5]));
    navigation.walk(step, to, &mut Tally::default());
    let bytes = navigation.pack(true);
    for index in 0..bytes.len() {
        assert!(Navigation::unpack(&bytes[..index]).is_err());
        for byte in [0, 0x7f, 0xff] {
            let mut damaged = bytes.clone();
            damaged[index] = byte;
            if let Ok(mut navigation) = Navigation::unpack(&damaged) {
                navigation.walk(step, to, &mut Tally::default());
            }
        }
    }
}
