//! Which behaviours hold which. Nothing here recurses, so no chain of files can exhaust the stack.

use std::collections::HashMap;

use super::report::{Report, did_you_mean};
use crate::Definition;
use crate::limits::MAX_NESTING;

#[derive(Clone, Copy)]
struct Link {
    inner: usize,
    line: usize,
}

/// Orders the definitions so that each follows those that it nests, and leaves out any that lead to a circle.
pub(super) fn inner_first(
    definitions: &[Definition],
    numbers: &HashMap<&str, usize>,
    reports: &mut [Report],
) -> Vec<usize> {
    let mut links = vec![Vec::new(); definitions.len()];
    let mut holders = vec![Vec::new(); definitions.len()];
    for (outer, definition) in definitions.iter().enumerate() {
        for name in definition.states.iter().filter_map(|state| state.machine.as_ref()) {
            let Some(&inner) = numbers.get(name.value.as_str()) else {
                reports[outer].error(name.line, || {
                    let others = numbers.keys().copied().filter(|&other| other != definition.name);
                    format!(
                        "there is no behaviour `{}` to nest{}",
                        name.value,
                        did_you_mean(&name.value, others)
                    )
                });
                continue;
            };
            links[outer].push(Link { inner, line: name.line });
            holders[inner].push(outer);
        }
    }

    let mut waiting: Vec<_> = links.iter().map(Vec::len).collect();
    let mut order: Vec<_> = (0..definitions.len()).filter(|&number| waiting[number] == 0).collect();
    let mut done = 0;
    while let Some(&inner) = order.get(done) {
        for &outer in &holders[inner] {
            waiting[outer] -= 1;
            if waiting[outer] == 0 {
                order.push(outer);
            }
        }
        done += 1;
    }

    // Each that still waits nests another that does, so following those links ends in a circle.
    let mut onward: Vec<_> =
        links.iter().map(|links| links.iter().copied().find(|link| waiting[link.inner] > 0)).collect();
    for start in 0..definitions.len() {
        let (mut path, mut at) = (Vec::new(), start);
        while let Some(link) = onward[at].take() {
            path.push((at, link.line));
            at = link.inner;
        }
        if let Some(first) = path.iter().position(|&(number, _)| number == at) {
            report_circle(definitions, &path[first..], reports);
        }
    }
    order
}

/// Tells each of its members, on the line that nests the next.
fn report_circle(definitions: &[Definition], circle: &[(usize, usize)], reports: &mut [Report]) {
    for (place, &(number, line)) in circle.iter().enumerate() {
        reports[number].error(line, || {
            let name =
                |step: usize| format!("`{}`", definitions[circle[(place + step) % circle.len()].0].name);
            let mut names: Vec<_> = (0..circle.len().min(MAX_NESTING)).map(name).collect();
            if circle.len() > MAX_NESTING {
                names.push("…".into());
            }
            format!("machines nest in a circle: {} → {}", names.join(" → "), name(0))
        });
    }
}
