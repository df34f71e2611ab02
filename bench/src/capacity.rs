//! The search for the most arena players that one core holds with no late tick.

use anyhow::Result;
use serde::Serialize;

use crate::contender::Contender;
use crate::figures::{Figure, Figures};
use crate::workload::ROOM_SIZE;

pub const CONTENDERS: [Contender; 3] = [Contender::Lua, Contender::Rhai, Contender::Colyseus];
pub const MOST_PLAYERS: usize = 12_800;
const FIRST_PLAYERS: usize = 1600;
/// The search ends once the most that held and the fewest that did not are this near.
const NEAR_ENOUGH: f64 = 1.13;
/// A server whose timer slips sends no late patch, but too few.
const LEAST_PATCHES_PERCENT: f64 = 98.0;

#[derive(Debug, Serialize)]
pub struct Probe {
    pub players: usize,
    pub figures: Figures,
}

#[derive(Debug, Serialize)]
pub struct Capacity {
    pub contender: Contender,
    /// The most players that had no late tick.
    pub held: Option<Probe>,
    /// The fewest that had one.
    pub failed: Option<Probe>,
}

impl Capacity {
    /// Doubles the players until ticks are late, and then halves the gap. `run` plays an arena of that many.
    pub fn search(contender: Contender, mut run: impl FnMut(usize) -> Result<Figures>) -> Result<Self> {
        let mut capacity = Self { contender, held: None, failed: None };
        while let Some(players) = capacity.next_players() {
            let figures = run(players)?;
            let holds = figures.faults.is_empty()
                && figures.get(Figure::LatePatches) == Some(0.0)
                && figures.get(Figure::DonePercent) >= Some(LEAST_PATCHES_PERCENT);
            *(if holds { &mut capacity.held } else { &mut capacity.failed }) =
                Some(Probe { players, figures });
        }
        Ok(capacity)
    }

    fn next_players(&self) -> Option<usize> {
        let held = self.held.as_ref().map_or(0, |probe| probe.players);
        let Some(failed) = self.failed.as_ref().map(|probe| probe.players) else {
            return Some((held * 2).max(FIRST_PLAYERS)).filter(|&players| players <= MOST_PLAYERS);
        };
        let between = held.midpoint(failed) / ROOM_SIZE * ROOM_SIZE;
        (between > held && failed as f64 > held as f64 * NEAR_ENOUGH).then_some(between)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(limit: usize) -> [Option<usize>; 2] {
        let run = |players| {
            let late = if players > limit { 1.0 } else { 0.0 };
            Ok(Figures::from([(Figure::LatePatches, late), (Figure::DonePercent, 100.0)]))
        };
        let Capacity { held, failed, .. } = Capacity::search(Contender::Lua, run).unwrap();
        [held, failed].map(|probe| probe.map(|probe| probe.players))
    }

    #[test]
    fn the_search_closes_in_on_the_limit_from_either_side() {
        assert_eq!(search(4500), [Some(4400), Some(4800)]);
        assert_eq!(search(1100), [Some(1088), Some(1200)]);
    }

    #[test]
    fn the_search_ends_if_everything_or_nothing_holds() {
        assert_eq!(search(usize::MAX), [Some(MOST_PLAYERS), None]);
        assert_eq!(search(0), [None, Some(ROOM_SIZE)]);
    }
}
