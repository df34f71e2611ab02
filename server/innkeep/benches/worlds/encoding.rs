//! What it takes to put members' messages together from shared pieces, with no server around it.

use std::hint::black_box;
use std::time::{Duration, Instant};

use innkeep_core::id::{EntityId, RoomId};
use innkeep_core::protocol::{Compactor, Dialect, Event, Outgoing, Patch, Piece};
use innkeep_core::value::Value;

pub const MEMBERS: usize = 1000;
pub const SEEN: usize = 30;
const TICKS: usize = 200;

/// The median for one tick, in which every entity moves and each member sees a different few.
pub fn tick_time(dialect: Dialect) -> Duration {
    let mut compactors: Vec<Compactor> = (0..MEMBERS).map(|_| Compactor::default()).collect();
    let mut times = Vec::new();
    for tick in 0..TICKS {
        let axis = |entity: usize, step: usize| Value::number((307 * entity + step * tick) as f64 / 100.0);
        let position = |entity| Value::map([("x", axis(entity, 411)), ("y", axis(entity, 283))]);
        let pieces: Vec<_> =
            (1..=MEMBERS).map(|entity| Piece::new(EntityId(entity as u64), position(entity))).collect();
        let began = Instant::now();
        for (member, compactor) in compactors.iter_mut().enumerate() {
            let gap = MEMBERS / SEEN;
            let seen = pieces[member % gap..].iter().step_by(gap).take(SEEN).cloned().collect();
            let (patch, ack) = (Patch::new(RoomId(2), tick as f64 / 20.0, None, seen), Some(tick as u64));
            black_box(match dialect {
                Dialect::Compact => compactor.encode(&patch, ack),
                _ => Outgoing::new(Event::patch(patch, ack)).encoded(dialect).clone(),
            });
        }
        times.push(began.elapsed());
    }
    times.sort();
    times[TICKS / 2]
}
