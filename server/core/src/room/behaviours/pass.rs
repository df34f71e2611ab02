//! Which machines a tick steps, and on what budget.
//!
//! Together they get the time of one handler. The one at which that runs out is benched: it steps last and
//! on a budget of its own, until it gets through a step. Benched machines take turns, one in each tick.
//! Others of their behaviours may be about to loop too, so meanwhile those share a third budget. Thus an
//! endless loop costs every other behaviour one tick, however many entities are in it.

use std::collections::BTreeSet;
use std::time::Duration;

use super::step::{self, Scratch, Stepped, Work};
use super::{OF_ROOM, Running};
use crate::api::{Failure, Handler, Ran, Reach};
use crate::id::EntityId;
use crate::room::{Level, Room, Script};

/// What the budget and the dashboard know the steps of a tick as.
pub(crate) const ALL_MACHINES: &str = "behaviours";
const SUSPECTS: &str = "overrunning behaviours";
/// Followed by the name of a benched machine's behaviour.
const BENCHED: &str = "behaviour ";
/// 2^64 over the golden ratio, whose multiples are spread evenly.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

struct Turn {
    of: EntityId,
    serial: u64,
    work: Work,
}

pub(crate) fn is_machine_account(name: &str) -> bool {
    [ALL_MACHINES, SUSPECTS].contains(&name) || name.starts_with(BENCHED)
}

/// The time that its step stands for, if it has one in the tick that is `due`. Each machine has a beat
/// of its own, which follows from its id: so there is no clock to save, and no tick has them all.
fn step_time(of: EntityId, running: &Running, due: Duration, period: Duration) -> Option<Duration> {
    let (interval_ns, period_ns) =
        (running.rate().map_or(0, |rate| (1e9 / rate) as u64), period.as_nanos() as u64);
    if interval_ns <= period_ns {
        return Some(period);
    }
    let offset_ns = ((u128::from(of.0.wrapping_mul(GOLDEN)) * u128::from(interval_ns)) >> 64) as u64;
    let since_beat_ns = (due.as_nanos() as u64).wrapping_add(offset_ns) % interval_ns;
    (since_beat_ns < period_ns).then(|| Duration::from_nanos(interval_ns))
}

/// The room's own machine stays first.
fn start_after(cut_at: EntityId, turns: &mut [Turn]) {
    let first = turns.partition_point(|turn| turn.of == OF_ROOM);
    let served = turns[first..].partition_point(|turn| turn.of <= cut_at);
    turns[first..].rotate_left(served);
}

impl Room {
    pub(in crate::room) fn step_machines(&mut self, due: Duration, period: Duration) {
        let behaviours = &self.world.behaviours;
        let on_bench = behaviours.running.values().filter(|running| running.benched_at.is_some());
        let suspected: BTreeSet<_> = on_bench.map(|running| running.instance.machine().name()).collect();
        let (mut sound, mut suspects, mut benched) = (Vec::new(), Vec::new(), Vec::new());
        for (&of, running) in &behaviours.running {
            let Some(dt) = step_time(of, running, due, period) else { continue };
            let turn = Turn { of, serial: running.serial, work: Work::Step(dt) };
            match running.benched_at {
                Some(since) => benched.push((since, turn)),
                None if suspected.contains(running.instance.machine().name()) => suspects.push(turn),
                None => sound.push(turn),
            }
        }
        let last_cut = behaviours.cut_at;
        let cuts = [(ALL_MACHINES, sound), (SUSPECTS, suspects)].map(|(account, mut turns)| {
            if let Some(cut_at) = last_cut {
                start_after(cut_at, &mut turns);
            }
            self.run_turns(account, &turns)
        });
        if cuts.iter().any(Option::is_some) {
            self.world.behaviours.cut_at = cuts.into_iter().flatten().flatten().last();
        }
        if let Some((_, turn)) = benched.into_iter().min_by_key(|(since, _)| *since) {
            self.run_benched(turn);
        }
        if !self.deferred.is_empty() {
            self.settle();
        }
    }

    /// Runs the entry actions of the machines that new code has started over.
    pub(super) fn start_machines(&mut self) {
        let all = self.world.behaviours.running.iter();
        let turns = all.map(|(&of, running)| Turn { of, serial: running.serial, work: Work::Start });
        self.run_turns(ALL_MACHINES, &turns.collect::<Vec<_>>());
    }

    fn run_benched(&mut self, turn: Turn) {
        let Some(running) = self.world.behaviours.get(turn.of) else { return };
        let account = format!("{BENCHED}{}", running.instance.machine().name());
        let got_through = self.run_turns(&account, std::slice::from_ref(&turn)) == Some(None);
        self.bench(&turn, !got_through);
    }

    fn bench(&mut self, turn: &Turn, is_benched: bool) {
        if let Some(running) = self.world.behaviours.change(turn.of).filter(|it| it.serial == turn.serial) {
            running.benched_at = is_benched.then_some(self.world.now.room);
        }
    }

    /// Takes the turns on the budget of one handler. Gives `None` if none was taken, and otherwise the
    /// one at which the budget ran out, if it did.
    fn run_turns(&mut self, account: &str, turns: &[Turn]) -> Option<Option<EntityId>> {
        let version = self.extension().filter(|_| !turns.is_empty())?.version;
        self.log.user = None;
        if !self.budget.start(version, account, None, self.world.limits.handler_ms.as_millis()) {
            self.health.note_call(account, Ran::default(), Some(&Failure::Throttled));
            self.log.trouble(
                Level::Warn,
                format!("most steps of `{account}` are skipped, since they keep overrunning"),
            );
            return None;
        }
        let (mut scratch, mut first_fault, mut cut_at) = (Scratch::default(), None, None);
        let mut lost_commit = false;
        for turn in turns {
            let Some((Stepped { fault, overran, .. }, is_committed)) = self.take_turn(turn, &mut scratch)
            else {
                continue;
            };
            lost_commit |= !is_committed;
            if overran {
                (first_fault, cut_at) = (fault, Some(turn.of));
                self.bench(turn, true);
                break;
            }
            first_fault = first_fault.or(fault);
        }
        // A recording cannot say which commit of one run failed, so it goes on from a snapshot then too.
        let ran =
            Ran { time: self.budget.finish(cut_at.is_some() || lost_commit), overran: cut_at.is_some() };
        self.note_run();
        self.health.note_call(account, ran, first_fault.map(Failure::Broke).as_ref());
        Some(cut_at)
    }

    /// `None` if an earlier turn has removed the machine. Also gives whether the store took its writes.
    fn take_turn(&mut self, turn: &Turn, scratch: &mut Scratch) -> Option<(Stepped, bool)> {
        let Script { extension, vm } =
            self.script.as_mut().filter(|_| self.world.behaviours.runs(turn.of, turn.serial))?;
        let store = Some(&mut *self.store as &mut dyn crate::store::Store);
        let reach =
            Reach { world: &mut self.world, extension, store, budget: &mut *self.budget, log: &mut self.log };
        let mut handler = Handler::new(reach);
        let mut stepped = step::run(&mut handler, &mut **vm, turn.of, turn.work, scratch);
        let Handler { effects, action_fault, .. } = handler;
        stepped.fault = stepped.fault.or(action_fault);
        self.unsent.waits_for = self.unsent.waits_for.max(stepped.read);
        // A commit with the room in it must find what the step wrote in the VM.
        self.unsent.script_ran = true;
        let is_committed = self.conclude(Ok(()), effects).is_ok();
        Some((stepped, is_committed))
    }
}
