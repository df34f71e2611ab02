//! Faults and warnings, each with the state or transition that it is about.

use std::collections::BTreeMap;

use innkeep_behaviour::{Definition, Placed};
use innkeep_core::extension::behaviours::{Format, Written};
use innkeep_core::fault::Fault;
use serde::Serialize;
use utoipa::ToSchema;

/// A fault or a warning.
#[derive(Serialize, ToSchema)]
pub(super) struct BehaviourFault {
    /// From the game folder.
    file: String,
    line: usize,
    cause: String,
    /// The name of the state that it is in.
    #[schema(required)]
    state: Option<String>,
    /// The index of the transition that it is in.
    #[schema(required)]
    transition: Option<usize>,
}

impl From<Fault> for BehaviourFault {
    fn from(Fault { file, line, cause }: Fault) -> Self {
        Self { file, line, cause, state: None, transition: None }
    }
}

#[derive(Default, Serialize, ToSchema)]
pub(super) struct BehaviourCheck {
    pub faults: Vec<BehaviourFault>,
    /// These do not keep it from loading.
    pub warnings: Vec<BehaviourFault>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part<'a> {
    State(&'a String),
    Transition(usize),
    /// The machine as a whole, or several parts on one line.
    Whole,
}

impl BehaviourCheck {
    pub fn of(written: &Written) -> Self {
        let definition = written.definition.as_ref().filter(|_| written.format != Format::Script);
        let parts = definition.map(parts_by_line).unwrap_or_default();
        let placed = |fault: &Fault| match parts.get(&fault.line) {
            Some(Part::State(name)) => {
                BehaviourFault { state: Some((*name).clone()), ..fault.clone().into() }
            }
            Some(Part::Transition(index)) => {
                BehaviourFault { transition: Some(*index), ..fault.clone().into() }
            }
            _ => fault.clone().into(),
        };
        Self {
            faults: written.faults.iter().map(placed).collect(),
            warnings: written.warnings.iter().map(placed).collect(),
        }
    }
}

fn parts_by_line(definition: &Definition) -> BTreeMap<usize, Part<'_>> {
    let mut parts = BTreeMap::new();
    let mut add = |lines: &[Option<usize>], part| {
        for &line in lines.iter().flatten() {
            let known = parts.entry(line).or_insert(part);
            *known = if *known == part { part } else { Part::Whole };
        }
    };
    for state in &definition.states {
        let names = [&state.action, &state.on_enter, &state.on_exit, &state.machine].map(line);
        let rest =
            [Some(state.name.line), line(&state.latency_ms), line(&state.priority), line(&state.credits)];
        add(&[names, rest].concat(), Part::State(&state.name.value));
    }
    for (index, it) in definition.transitions.iter().enumerate() {
        let ends = [it.line, it.from.line, it.to.line].map(Some);
        let rest = [line(&it.guard), line(&it.action), line(&it.after_ms), line(&it.chance)];
        add(&[&ends[..], &rest].concat(), Part::Transition(index));
    }
    parts
}

fn line<T>(placed: &Option<Placed<T>>) -> Option<usize> {
    placed.as_ref().map(|placed| placed.line)
}
