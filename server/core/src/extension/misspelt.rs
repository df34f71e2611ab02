//! Functions that are handlers in all but spelling, such as `onJoin`, and so would silently never run.

use std::collections::BTreeSet;

use super::Vm;
use crate::api::HOOKS;
use crate::fault::Fault;
use crate::value::Text;

/// Only case and underscores count: `on_kick` is a letter from `on_tick`, and a fine name for a timer's function.
pub(super) fn handlers(functions: &BTreeSet<Text>, vm: &dyn Vm) -> Vec<Fault> {
    let folded = |name: &str| name.replace('_', "").to_ascii_lowercase();
    let undefined = HOOKS.iter().map(|hook| hook.name).filter(|name| !functions.contains(*name));
    let undefined: Vec<_> = undefined.map(|name| (folded(name), name)).collect();
    let warning = |function: &Text| {
        let given = folded(function);
        let (_, meant) = undefined.iter().find(|(name, _)| *name == given)?;
        let cause = format!("`{function}` is not a handler; did you mean `{meant}`?");
        Some(Fault { cause, ..vm.locate(function) })
    };
    functions.iter().filter_map(warning).collect()
}
