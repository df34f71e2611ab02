//! What holds for any machine and any events, over seeded random ones that mix every feature.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use innkeep_behaviour::{Instance, Machine, Saved, check};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::notation::parse;
use crate::npc::{Npc, Script, machine};

const EVENTS: [&str; 4] = ["w", "x", "y", "z"];
const LEVELS: usize = 3;

/// The behaviours `m0`, `m1` and so on, each of which may nest the next.
fn random_text(random: &mut ChaCha8Rng) -> String {
    let mut text = String::new();
    for level in 0..LEVELS {
        let priorities: Vec<_> = (0..random.random_range(2..6)).map(|_| random.random_range(0..4)).collect();
        let concurrent = random.random_bool(0.5);
        let initial = if concurrent { random.random_range(1..=2) } else { 1 };
        write!(text, "\nbehaviour m{level}").unwrap();
        if concurrent {
            write!(text, " max_active={}", initial + random.random_range(0..3)).unwrap();
        }
        for (state, priority) in priorities.iter().enumerate() {
            write!(text, "\ns{level}{state} priority={priority}").unwrap();
            let start =
                format!(" initial credits={}", if concurrent { random.random_range(1..4) } else { 1 });
            text += if state < initial { &start } else { "" };
            text += if random.random_bool(0.15) { " latency_ms=25" } else { "" };
            if level + 1 < LEVELS && random.random_bool(0.3) {
                write!(text, " machine=m{}", level + 1).unwrap();
            }
        }
        for _ in 0..random.random_range(3..16) {
            let [from, to] = [(); 2].map(|_| random.random_range(0..priorities.len()));
            let key = if priorities[to] > priorities[from] && random.random_bool(0.7) {
                "stackable"
            } else {
                "events"
            };
            write!(text, "\ns{level}{from} -> s{level}{to}").unwrap();
            if random.random_bool(0.9) {
                write!(text, " {key}={}", EVENTS.choose(random).unwrap()).unwrap();
            }
            text +=
                ["", "", "", " chance=50", " guard=yes", " guard=no", " after_ms=30"].choose(random).unwrap();
        }
    }
    text
}

fn random_events(random: &mut ChaCha8Rng) -> String {
    (0..random.random_range(0..4)).map(|_| *EVENTS.choose(random).unwrap()).collect::<Vec<_>>().join(" ")
}

fn npc(text: &str, seed: u64) -> Npc {
    let script = Script { truths: vec!["yes"], ..Script::new(seed) };
    Npc { instance: Instance::new(&machine(text)), script, now_ms: 0 }
}

/// How many entry actions of each state have not yet been matched by an exit action.
#[derive(Default, Debug, PartialEq)]
struct Entered(HashMap<String, usize>);

impl Entered {
    fn follow(&mut self, calls: &str) {
        for call in calls.split(' ') {
            if let Some(state) = call.strip_prefix('+') {
                *self.0.entry(state.into()).or_default() += 1;
            } else if let Some(state) = call.strip_prefix('-') {
                *self.0.get_mut(state).expect("an exit follows an entry") -= 1;
            } else if call.starts_with('s') && !call.contains('>') {
                assert!(self.0.contains_key(call), "{call} acts, though not entered");
            }
            self.0.retain(|_, count| *count > 0);
        }
    }

    fn add(&mut self, saved: &Saved) {
        for state in &saved.states {
            *self.0.entry(state.name.clone()).or_default() += 1;
            state.nested.iter().for_each(|nested| self.add(nested));
        }
    }
}

fn assert_credits(machine: &Machine, saved: &Saved) {
    let definition = machine.definition();
    let due =
        definition.states.iter().filter_map(|state| state.credits.as_ref()).map(|credits| credits.value);
    assert_eq!(saved.states.iter().map(|state| i64::from(state.credits)).sum::<i64>(), due.sum::<i64>());
    let active = saved.states.iter().filter(|state| state.credits > 0).count() as i64;
    assert!(active <= definition.max_active.as_ref().map_or(1, |most| most.value));
}

#[test]
fn entries_match_exits_credits_are_conserved_and_a_restored_instance_behaves_alike() {
    let (mut deepest, mut shared) = (0, 0);
    for seed in 0..300 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let text = random_text(random);
        let (mut original, mut twin, mut entered) = (npc(&text, seed), npc(&text, seed), Entered::default());
        for now_ms in (0..600).step_by(10) {
            let fired = random_events(random);
            original.at(now_ms).try_step(&fired).unwrap();
            let calls = original.calls();
            twin.at(now_ms).step(&fired, &calls);

            let saved = original.instance.view().save();
            assert_credits(original.instance.machine(), &saved);
            let mut held = Entered::default();
            held.add(&saved);
            entered.follow(&calls);
            assert_eq!(entered, held, "{text}");

            let restored = Instance::restore(twin.instance.machine(), &saved).expect(&text);
            assert_eq!((&restored.instance, restored.restarted), (&twin.instance, vec![]), "{text}");
            twin.instance = restored.instance;

            deepest = deepest.max(saved.states.iter().filter(|state| state.interrupts.is_some()).count());
            shared +=
                saved.states.iter().filter(|state| state.interrupts.is_some() && state.credits > 1).count();
        }

        original.script.stop_at = Some(random.random_range(1..6));
        while original.try_step(&random_events(random)).is_ok() && original.script.calls.len() < 6 {}
        original.script.stop_at = None;
        original.instance.stop(&mut original.script).unwrap();
        entered.follow(&original.calls());
        assert_eq!(entered, Entered::default(), "{text}");
    }
    assert!(deepest >= 3 && shared > 0, "the machines must reach the hard cases: {deepest}, {shared}");
}

#[test]
fn states_that_fit_some_other_machine_run_soundly_in_it() {
    let mut fitted = 0;
    for seed in 0..400 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let [mut old, mut new] = [(); 2].map(|_| npc(&random_text(random), seed));
        for _ in 0..10 {
            old.try_step(&random_events(random)).unwrap();
        }
        let Ok(restored) = Instance::restore(new.instance.machine(), &old.instance.view().save()) else {
            continue;
        };
        new.instance = restored.instance;
        fitted += 1;
        for now_ms in (0..200).step_by(10) {
            new.at(now_ms).try_step(&random_events(random)).unwrap();
            assert_credits(new.instance.machine(), &new.instance.view().save());
        }
    }
    assert!(fitted > 20, "{fitted}");
}

#[test]
fn nothing_that_the_checker_calls_dead_ever_runs() {
    let mut warned = 0;
    for seed in 0..300 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let text = random_text(random);
        let definitions = parse(&text);
        let dead: BTreeSet<_> = check(&definitions, None).warnings().map(|warning| warning.line).collect();
        let mut npc = npc(&text, seed);
        for now_ms in (0..1000).step_by(10) {
            npc.at(now_ms).try_step(&random_events(random)).unwrap();
        }
        for definition in &definitions {
            for state in definition.states.iter().filter(|state| dead.contains(&state.name.line)) {
                assert!(!npc.script.calls.contains(&format!("+{}", state.name.value)), "{text}");
            }
            for (number, it) in
                definition.transitions.iter().enumerate().filter(|(_, it)| dead.contains(&it.line))
            {
                let taken = format!("{}: {}>{} Some({number})", definition.name, it.from.value, it.to.value);
                assert!(!npc.script.taken.iter().any(|line| line.starts_with(&taken)), "{taken} of {text}");
                warned += 1;
            }
        }
    }
    assert!(warned > 100, "{warned}");
}
