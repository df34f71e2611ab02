//! The parts of a sound definition that can never have an effect. Each warning is certain, whatever the
//! script does.

use std::collections::HashMap;

use super::Graph;
use super::compile::{initial_credits, whole_ms};
use super::report::Report;
use crate::Definition;

pub(super) fn check(definition: &Definition, graph: &Graph, report: &mut Report) {
    unreachable_states(definition, graph, report);
    dead_transitions(definition, graph, report);
    unused_credits(definition, report);
}

fn unreachable_states(definition: &Definition, graph: &Graph, report: &mut Report) {
    let mut onward = vec![Vec::new(); definition.states.len()];
    for &(from, to) in &graph.ends {
        onward[from].push(to);
    }
    let mut reached: Vec<_> = definition.states.iter().map(|state| state.initial).collect();
    let mut open: Vec<_> = (0..reached.len()).filter(|&state| reached[state]).collect();
    while let Some(from) = open.pop() {
        open.extend(onward[from].iter().filter(|&&to| !std::mem::replace(&mut reached[to], true)));
    }
    for (state, _) in definition.states.iter().zip(reached).filter(|(_, reached)| !reached) {
        report.warn(state.name.line, || format!("the state `{}` cannot be reached", state.name.value));
    }
}

/// Transitions that compete: the first of them that is open is taken.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Contest<'a> {
    from: usize,
    event: Option<&'a str>,
    /// Where a transition may find no room, it is only sure to beat one that makes the same move: to this
    /// state, by interrupting or not.
    only: Option<(usize, bool)>,
}

fn dead_transitions(definition: &Definition, graph: &Graph, report: &mut Report) {
    let crowded = may_lack_room(definition);
    // For each contest, the time after entry from which a transition is sure to be open, and its line.
    let mut winners: HashMap<Contest, (u64, usize)> = HashMap::new();

    for (transition, &(from, to)) in definition.transitions.iter().zip(&graph.ends) {
        let ordinary = transition.events.iter().map(|event| (Some(event.as_str()), false));
        let stackable = transition.stackable.iter().map(|event| (Some(event.as_str()), true));
        let mut triggers: Vec<_> = ordinary.chain(stackable).collect();
        if triggers.is_empty() {
            triggers.push((None, false));
        }
        let opens_ms = whole_ms(&transition.after_ms).max(whole_ms(&definition.states[from].latency_ms));
        let chance = transition.chance.as_ref().map_or(100.0, |chance| chance.value);

        let beaten_by = triggers.iter().map(|&(event, stackable)| {
            let rivals =
                [None, Some((to, stackable))].map(|only| winners.get(&Contest { from, event, only }));
            rivals.into_iter().flatten().find(|(sure_ms, _)| *sure_ms <= opens_ms).map(|&(_, line)| line)
        });
        let describe =
            || format!("the transition from `{}` to `{}`", transition.from.value, transition.to.value);
        if let Some(mut lines) = beaten_by.collect::<Option<Vec<_>>>() {
            lines.sort_unstable();
            lines.dedup();
            report.warn(transition.line, || {
                let lines: Vec<_> = lines.iter().map(usize::to_string).collect();
                let lines = lines.join(" or ");
                format!("{} is never taken: the earlier one on line {lines} always shadows it", describe())
            });
        } else if chance == 0.0 {
            report.warn(transition.line, || format!("{} is never taken: its chance is 0", describe()));
        }

        if transition.guard.is_none() && chance == 100.0 {
            for (event, stackable) in triggers {
                let only = (crowded && to != from).then_some((to, stackable));
                let winner = winners.entry(Contest { from, event, only }).or_insert((u64::MAX, 0));
                if opens_ms < winner.0 {
                    *winner = (opens_ms, transition.line);
                }
            }
        }
    }
}

/// Whether a transition could be closed by what the machine's other credits are doing.
fn may_lack_room(definition: &Definition) -> bool {
    let Some(max_active) = &definition.max_active else { return false };
    let credits: i64 =
        definition.states.iter().map(|state| i64::from(initial_credits(definition, state))).sum();
    max_active.value < credits.min(definition.states.len() as i64) || (credits > 1 && definition.has_stack())
}

/// XML often gives every state the default, so that alone brings no warning.
fn unused_credits(definition: &Definition, report: &mut Report) {
    for state in &definition.states {
        let Some(credits) = state.credits.as_ref().filter(|credits| credits.value > 1) else { continue };
        let why = match (&definition.max_active, state.initial) {
            (None, _) => "the behaviour is not concurrent",
            (Some(_), false) => "only an initial state starts with any",
            (Some(_), true) => continue,
        };
        report.warn(credits.line, || format!("the credits of `{}` have no effect: {why}", state.name.value));
    }
}
