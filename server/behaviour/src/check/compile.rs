//! Turns a sound definition's names into numbers, and lays out its instances' seats.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Graph;
use crate::machine::{Edge, Names, Node, Trigger};
use crate::{Definition, Function, Machine, Placed, State};

/// Nothing if a machine that it nests is not among those `compiled`, for errors of its own.
pub(super) fn machine(
    definition: &Definition,
    graph: &Graph,
    compiled: &BTreeMap<String, Arc<Machine>>,
    events: &Arc<Names>,
    functions: &mut Names,
) -> Option<Machine> {
    let mut function = |name: &Option<Placed<String>>| {
        let Placed { value, line } = name.as_ref()?;
        let (name, index) = functions.add(value);
        Some(Function { name, index, line: *line })
    };

    let mut states = Vec::new();
    for state in &definition.states {
        let nested = match &state.machine {
            Some(name) => Some(compiled.get(&name.value)?.clone()),
            None => None,
        };
        states.push(Node {
            seat: 0,
            credits: initial_credits(definition, state),
            priority: state.rank(),
            latency_ms: whole_ms(&state.latency_ms),
            action: function(&state.action),
            on_enter: function(&state.on_enter),
            on_exit: function(&state.on_exit),
            nested,
            triggers: Vec::new(),
            eventless: Vec::new(),
        });
    }

    let mut transitions = Vec::new();
    for (number, (transition, &(from, to))) in definition.transitions.iter().zip(&graph.ends).enumerate() {
        for (names, stackable) in [(&transition.events, false), (&transition.stackable, true)] {
            let events = names.iter().filter_map(|name| events.event(name));
            states[from].triggers.extend(events.map(|event| Trigger {
                event,
                transition: number,
                stackable,
            }));
        }
        if transition.events.is_empty() && transition.stackable.is_empty() {
            states[from].eventless.push(number);
        }
        transitions.push(Edge {
            to,
            after_ms: transition.after_ms.as_ref().map(|_| whole_ms(&transition.after_ms)),
            guard: function(&transition.guard),
            chance: transition.chance.as_ref().map_or(1.0, |chance| chance.value / 100.0),
            action: function(&transition.action),
        });
    }
    for node in &mut states {
        node.triggers.sort_by_key(|trigger| (trigger.event, trigger.transition));
        // An event that a transition lists twice must not get two rolls.
        node.triggers.dedup_by_key(|trigger| (trigger.event, trigger.transition));
    }

    let (seats, size) = lay_out(definition, &mut states);
    let exits: BTreeSet<_> = states.iter().map(|node| (Reverse(node.priority), node.seat)).collect();
    let mut exit_order: Vec<_> = exits.into_iter().map(|(_, seat)| seat).collect();
    exit_order.dedup();
    Some(Machine {
        definition: definition.clone(),
        events: events.clone(),
        callback: function(&definition.callback),
        max_active: definition.max_active.as_ref().map(|most| most.value.try_into().unwrap_or(u32::MAX)),
        depth: 1 + states.iter().filter_map(|node| Some(node.nested.as_ref()?.depth)).max().unwrap_or(0),
        states,
        transitions,
        seats,
        exit_order,
        size,
    })
}

/// Gives each state its seat. Returns the seats, and the length of the row.
fn lay_out(definition: &Definition, states: &mut [Node]) -> (Vec<usize>, usize) {
    let (concurrent, stack) = (definition.max_active.is_some(), definition.has_stack());
    let mut sharers: BTreeMap<i64, Vec<&mut Node>> = BTreeMap::new();
    for (number, node) in (0..).zip(states) {
        let key = match (concurrent, stack) {
            (true, _) => number,
            (false, true) => node.priority,
            (false, false) => 0,
        };
        sharers.entry(key).or_default().push(node);
    }
    let (mut seats, mut size) = (Vec::new(), 0);
    for nodes in sharers.into_values() {
        let seat = size;
        for node in nodes {
            node.seat = seat;
            size = size.max(seat + 1 + node.nested.as_ref().map_or(0, |inner| inner.size));
        }
        seats.push(seat);
    }
    (seats, size)
}

pub(super) fn initial_credits(definition: &Definition, state: &State) -> u16 {
    match (&state.credits, &definition.max_active) {
        (Some(credits), Some(_)) if state.initial => credits.value as u16,
        _ => state.initial.into(),
    }
}

/// Rounded up, since room time comes in whole milliseconds and no wait may end early.
pub(super) fn whole_ms(wait_ms: &Option<Placed<f64>>) -> u64 {
    wait_ms.as_ref().map_or(0, |wait| wait.value.ceil() as u64)
}
