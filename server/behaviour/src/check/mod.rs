//! Turns definitions into machines, and says what is wrong with those that it cannot.

mod compile;
mod errors;
mod nesting;
mod report;
mod warnings;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

pub use report::{Diagnostic, Severity};

use crate::machine::Names;
use crate::{Definition, Machines, limits};
use report::{Report, did_you_mean};

#[derive(Clone, Debug, Default)]
pub struct Checked {
    /// Those that have no error, and nest none that has.
    pub machines: Machines,
    /// By file and line.
    pub diagnostics: Vec<Diagnostic>,
}

impl Checked {
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Warning)
    }
}

/// Checks an extension's behaviours together. `functions` are the names of its script's functions; without
/// them, any name passes.
pub fn check(definitions: &[Definition], functions: Option<&[&str]>) -> Checked {
    let mut reports: Vec<_> = definitions.iter().map(Report::new).collect();
    let known: Option<HashSet<_>> = functions.map(|names| names.iter().copied().collect());
    let mut numbers = HashMap::new();
    let mut events = Names::default();
    let mut graphs = Vec::new();

    for (number, (definition, report)) in definitions.iter().zip(&mut reports).enumerate() {
        let first = *numbers.entry(definition.name.as_str()).or_insert(number);
        if first != number {
            let Definition { name, file, .. } = &definitions[first];
            report.error(definition.line, || format!("there is already a behaviour `{name}`, in {file}"));
        }
        let graph = errors::check(definition, report);
        if let Some(graph) = &graph {
            warnings::check(definition, graph, report);
        }
        graphs.push(graph);
        if let (Some(functions), Some(known)) = (functions, &known) {
            for name in errors::functions(definition).filter(|name| !known.contains(name.value.as_str())) {
                report.error(name.line, || {
                    let hint = Some(did_you_mean(&name.value, functions.iter().copied()))
                        .filter(|hint| !hint.is_empty())
                        .unwrap_or_else(|| {
                            "; it must be global in Lua, and in Rhai a public one of the main file".into()
                        });
                    format!("the script has no function `{}`{hint}", name.value)
                });
            }
        }
        for event in definition.transitions.iter().flat_map(|it| it.events.iter().chain(&it.stackable)) {
            events.add(event);
        }
    }

    let (events, mut functions) = (Arc::new(events), Names::default());
    let mut by_name = BTreeMap::new();
    for number in nesting::inner_first(definitions, &numbers, &mut reports) {
        let (definition, report) = (&definitions[number], &mut reports[number]);
        let Some(graph) = graphs[number].as_ref().filter(|_| !report.has_errors()) else { continue };
        let Some(machine) = compile::machine(definition, graph, &by_name, &events, &mut functions) else {
            continue;
        };
        if machine.depth > limits::MAX_NESTING {
            let states = machine.states.iter().zip(&definition.states);
            let deepest = states.max_by_key(|(node, _)| node.nested.as_ref().map(|inner| inner.depth));
            let line =
                deepest.and_then(|(_, state)| state.machine.as_ref()).map_or(definition.line, |it| it.line);
            let (depth, most) = (machine.depth, limits::MAX_NESTING);
            report.error(line, || format!("machines nest {depth} deep here; the most is {most}"));
        } else if machine.size > limits::MAX_INSTANCE_STATES {
            let (size, most) = (machine.size, limits::MAX_INSTANCE_STATES);
            report.error(definition.line, || {
                format!(
                    "with its nested machines it needs room for {size} states at once; the most is {most}"
                )
            });
        } else {
            by_name.insert(definition.name.clone(), Arc::new(machine));
        }
    }

    let mut diagnostics: Vec<_> = reports.into_iter().flat_map(Report::finish).collect();
    diagnostics.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    Checked { machines: Machines { by_name: Arc::new(by_name), events }, diagnostics }
}

/// The states of a definition's transitions, by their places in its list.
struct Graph {
    /// From and to.
    ends: Vec<(usize, usize)>,
}
