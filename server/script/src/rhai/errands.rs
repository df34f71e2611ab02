//! Does what a call into the room has left for the VM, before that call returns to the script.

use innkeep_core::api::{Errand, Stop};
use innkeep_core::extension::Slot;
use innkeep_core::value::Value;
use rhai::NativeCallContext;

use super::running::{self, Outcome};
use super::{convert, faults};
use crate::host;

pub(super) fn run(at: &NativeCallContext) -> Outcome<()> {
    let (program, mut fatal) = (running::with(|running| running.program.clone()), None);
    while let Some(errand) = host::with(|host| host.next_errand()) {
        let (outcome, function) = match &errand {
            Errand::Call { function, args } => {
                (program.call(at.engine(), function, args).map(drop), function.as_str())
            }
            Errand::PatchVars(patch) => (patch_vars(patch), ""),
        };
        let Err(error) = outcome else { continue };
        if host::with(|host| host.must_stop()) {
            fatal.get_or_insert(error);
            continue;
        }
        let fault = faults::of_error(&program, *error, program.locate(function));
        host::with(|host| host.errand_failed(fault));
    }
    fatal.map_or(Ok(()), Err)?;
    running::with(|running| running.ask(at, |host| if host.must_stop() { Err(Stop::Ended) } else { Ok(()) }))
}

fn patch_vars(patch: &Value) -> Outcome<()> {
    running::with(|running| {
        let mut slots = running.slots.borrow_mut();
        slots.check_replaceable(&Slot::Vars)?;
        slots.change(&Slot::Vars, |vars| convert::merge(vars, patch));
        Ok(())
    })
}
