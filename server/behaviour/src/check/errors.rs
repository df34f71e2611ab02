//! The errors that a definition has by itself.

use std::collections::{BTreeSet, HashMap};

use super::Graph;
use super::report::{Report, did_you_mean};
use crate::limits::*;
use crate::{Definition, Placed, State, Transition};

/// Gives the graph if it is sound, so that a misspelt state does not also bring warnings.
pub(super) fn check(definition: &Definition, report: &mut Report) -> Option<Graph> {
    if !within_limits(definition, report) {
        return None;
    }
    if let Some(rate) = definition.rate.as_ref().filter(|rate| !(MIN_RATE..=MAX_RATE).contains(&rate.value)) {
        report.error(rate.line, || {
            format!("the rate must be from {MIN_RATE} to {MAX_RATE} steps a second, not {}", rate.value)
        });
    }
    if let Some(field) = &definition.field {
        check_name("the field", &field.value, field.line, report);
    }

    let mut numbers = HashMap::new();
    for (number, state) in definition.states.iter().enumerate() {
        let first = *numbers.entry(state.name.value.as_str()).or_insert(number);
        if first != number {
            let Placed { value: name, line } = &definition.states[first].name;
            report.error(state.name.line, || format!("there is already a state `{name}`, on line {line}"));
        }
        check_state(definition, state, report);
    }
    check_start(definition, report);
    check_stack_depth(definition, report);

    let mut ends = Vec::new();
    for transition in &definition.transitions {
        check_transition(transition, report);
        let [from, to] = [&transition.from, &transition.to].map(|name| {
            let number = numbers.get(name.value.as_str()).copied();
            if number.is_none() {
                report.error(name.line, || {
                    let hint = did_you_mean(&name.value, numbers.keys().copied());
                    format!("there is no state `{}`{hint}", name.value)
                });
            }
            number
        });
        if let (Some(from), Some(to)) = (from, to) {
            check_rise(transition, &definition.states[from], &definition.states[to], report);
            ends.push((from, to));
        }
    }
    (!report.has_errors()).then_some(Graph { ends })
}

/// Each place that names a function.
pub(super) fn functions(definition: &Definition) -> impl Iterator<Item = &Placed<String>> {
    let of_states = definition.states.iter().flat_map(|it| [&it.action, &it.on_enter, &it.on_exit]);
    let of_transitions = definition.transitions.iter().flat_map(|it| [&it.guard, &it.action]);
    [&definition.callback].into_iter().chain(of_states).chain(of_transitions).flatten()
}

fn within_limits(definition: &Definition, report: &mut Report) -> bool {
    let (kind, most) = match definition.max_active {
        Some(_) => ("a concurrent behaviour", MAX_CONCURRENT_STATES),
        None => ("a behaviour", MAX_STATES),
    };
    if definition.states.is_empty() {
        report.error(definition.line, || "there are no states; a behaviour needs an initial one".into());
    } else if let Some(state) = definition.states.get(most) {
        report.error(state.name.line, || format!("{kind} may have at most {most} states"));
    } else if let Some(transition) = definition.transitions.get(MAX_TRANSITIONS) {
        report
            .error(transition.line, || format!("a behaviour may have at most {MAX_TRANSITIONS} transitions"));
    } else {
        return true;
    }
    false
}

fn check_state(definition: &Definition, state: &State, report: &mut Report) {
    let Placed { value: name, line } = &state.name;
    check_name("a state", name, *line, report);
    check_wait("a latency", &state.latency_ms, report);
    if let Some(mark) = name.chars().find(|mark| matches!(mark, '/' | '+')) {
        let message =
            || format!("`{name}` would read as two states in a `field`, which joins them with `{mark}`");
        // Without a field of its own it may never be shown in one, and XML from elsewhere must still load.
        if definition.field.is_some() { report.error(*line, message) } else { report.warn(*line, message) }
    }
    let least = i64::from(state.initial && definition.max_active.is_some());
    if let Some(credits) =
        state.credits.as_ref().filter(|it| !(least..=MAX_CREDITS.into()).contains(&it.value))
    {
        report.error(credits.line, || {
            format!("the credits of `{name}` must be from {least} to {MAX_CREDITS}, not {}", credits.value)
        });
    }
}

fn check_start(definition: &Definition, report: &mut Report) {
    let initial: Vec<_> = definition.states.iter().filter(|state| state.initial).collect();
    match (&definition.max_active, &initial[..]) {
        (_, []) => report.error(definition.line, || "no state is initial".into()),
        (None, [first, second, ..]) => report.error(second.name.line, || {
            let (first, second) = (&first.name.value, &second.name.value);
            format!("both `{first}` and `{second}` are initial; only a concurrent behaviour may have several")
        }),
        _ => {}
    }
    let Some(Placed { value: max_active, line }) = definition.max_active else { return };
    if max_active < 1 {
        report.error(line, || format!("the most states active at once must be 1 or more, not {max_active}"));
    } else if initial.len() as i64 > max_active {
        let count = initial.len();
        report.error(line, || {
            format!("{count} states are initial, but only {max_active} may be active at once")
        });
    }
    let each = initial.iter().map(|state| state.credits.as_ref().map_or(1, |credits| credits.value));
    let total: i64 = each.filter(|credits| (0..=MAX_CREDITS.into()).contains(credits)).sum();
    if total > MAX_CREDITS.into() {
        report.error(line, || {
            format!("the initial states have {total} credits in all; the most is {MAX_CREDITS}")
        });
    }
}

fn check_stack_depth(definition: &Definition, report: &mut Report) {
    if !definition.has_stack() {
        return;
    }
    let mut priorities = BTreeSet::new();
    for state in &definition.states {
        if priorities.insert(state.rank()) && priorities.len() == MAX_STACK + 1 {
            report.error(state.priority.as_ref().map_or(state.name.line, |priority| priority.line), || {
                format!(
                    "a stack may be {MAX_STACK} deep, so its states may have at most {MAX_STACK} priorities"
                )
            });
        }
    }
}

fn check_transition(transition: &Transition, report: &mut Report) {
    let line = transition.line;
    if let Some(name) = transition.name.as_ref().filter(|name| !name.is_empty()) {
        check_name("a transition", name, line, report);
    }
    check_wait("a time-out", &transition.after_ms, report);
    if let Some(chance) = transition.chance.as_ref().filter(|chance| !(0.0..=100.0).contains(&chance.value)) {
        report.error(chance.line, || format!("a chance must be from 0 to 100, not {}", chance.value));
    }
    if transition.events.len() + transition.stackable.len() > MAX_EVENTS {
        return report.error(line, || format!("a transition may have at most {MAX_EVENTS} events"));
    }
    for event in transition.events.iter().chain(&transition.stackable) {
        check_name("an event", event, line, report);
    }
    for event in transition.events.iter().filter(|event| transition.stackable.contains(event)) {
        report.error(line, || {
            format!("the event `{event}` cannot be both ordinary and stackable in one transition")
        });
    }
}

fn check_rise(transition: &Transition, from: &State, to: &State, report: &mut Report) {
    if !transition.stackable.is_empty() && to.rank() <= from.rank() {
        report.error(transition.line, || {
            let [from, to] = [from, to].map(|state| format!("`{}` ({})", state.name.value, state.rank()));
            format!("a stackable transition must rise in priority, but this goes from {from} to {to}")
        });
    }
}

fn check_name(of: &str, name: &str, line: usize, report: &mut Report) {
    if name.trim().is_empty() {
        report.error(line, || format!("{of} needs a name"));
    } else if name.len() > MAX_NAME_BYTES {
        report.error(line, || format!("the name of {of} may be at most {MAX_NAME_BYTES} bytes"));
    } else if name.contains(char::is_control) {
        report.error(line, || format!("the name of {of} may hold no control characters, as {name:?} does"));
    }
}

fn check_wait(what: &str, wait_ms: &Option<Placed<f64>>, report: &mut Report) {
    if let Some(wait) = wait_ms.as_ref().filter(|wait| !(0.0..=MAX_WAIT_MS).contains(&wait.value)) {
        report.error(wait.line, || format!("{what} must be from 0 ms to a year, not {} ms", wait.value));
    }
}
