//! Carries machines over to the definitions of the script that now runs, by the names of their states.

use std::collections::{BTreeMap, VecDeque};
use std::mem::take;

use innkeep_behaviour::Instance;

use super::stored::Dormant;
use super::{Passage, Running};
use crate::extension::{Extension, Slot};
use crate::id::EntityId;
use crate::room::unsaved::page_of;
use crate::room::{Level, Room};
use crate::value::{Text, Value};

/// What the log is to hear once the new code is known to stay, each with how many machines it is true of.
#[derive(Default)]
#[must_use]
pub(in crate::room) struct Remarks(BTreeMap<String, usize>);

impl Remarks {
    fn add(&mut self, remark: String) {
        *self.0.entry(remark).or_default() += 1;
    }
}

impl Room {
    /// No script runs: a machine that starts over is in no state until [`Self::resume_machines`].
    pub(in crate::room) fn rebind_machines(&mut self) -> Remarks {
        let mut remarks = Remarks::default();
        let Some(extension) = self.extension().cloned() else { return remarks };
        let behaviours = &mut self.world.behaviours;
        let loaded = take(&mut behaviours.dormant).into_iter().map(|(of, it)| (of, it, VecDeque::new()));
        let live =
            take(&mut behaviours.running).into_iter().map(|(of, it)| (of, Dormant::of(&it), it.history));
        for (of, dormant, mut history) in loaded.chain(live) {
            let old_field = dormant.field.clone();
            if let Some(running) = wake(dormant, &extension, &mut remarks) {
                history.retain(|passage| is_still_drawn(passage, &extension));
                self.world.behaviours.insert(of, Running { history, ..running });
            } else {
                self.world.behaviours.unsaved.note(page_of(of.0));
            }
            self.follow_field(of, old_field);
        }
        remarks
    }

    /// Once `on_reload` has migrated the data that entry actions will find.
    pub(in crate::room) fn resume_machines(&mut self, remarks: Remarks) {
        self.log_remarks(remarks);
        self.start_machines();
    }

    pub(in crate::room) fn log_remarks(&mut self, remarks: Remarks) {
        for (remark, count) in remarks.0 {
            let machines = if count == 1 { "machine" } else { "machines" };
            self.log.trouble(Level::Warn, format!("{remark} ({count} {machines})"));
        }
    }

    fn follow_field(&mut self, of: EntityId, old: Option<Text>) {
        let new = self.world.behaviours.get(of).and_then(Running::field);
        let stale = old.filter(|old| Some(old.as_str()) != new);
        let cleared = stale.and_then(|name| self.world.show(of, name, Value::Null, &mut self.log));
        for patch in cleared.into_iter().chain(self.world.show_states(of, &mut self.log)) {
            self.script.iter_mut().for_each(|script| script.vm.merge(&Slot::Vars, &patch));
        }
    }
}

fn wake(dormant: Dormant, extension: &Extension, remarks: &mut Remarks) -> Option<Running> {
    let Dormant { saved, overrides, fired, benched_at, .. } = dormant;
    let name = &saved.machine;
    let Some(machine) = extension.behaviours.get(&saved.machine) else {
        remarks.add(format!("the behaviour `{name}` is gone, and has been detached"));
        return None;
    };
    let instance = match Instance::restore(machine, &saved) {
        Ok(restored) => {
            for misfit in restored.restarted {
                remarks.add(format!("a machine inside the behaviour `{name}` starts over: {misfit}"));
            }
            restored.instance
        }
        Err(misfit) => {
            remarks.add(format!("the behaviour `{name}` starts over: {misfit}"));
            Instance::new(machine)
        }
    };
    Some(Running { fired, benched_at, ..Running::new(instance, overrides) })
}

/// Whether its numbers mean the same in the new definition.
fn is_still_drawn(passage: &Passage, extension: &Extension) -> bool {
    let Some(machine) = extension.behaviours.get(passage.machine.name()) else { return false };
    let (old, new) = (passage.machine.definition(), machine.definition());
    let has_state =
        |index: usize| new.states.get(index).is_some_and(|it| it.name.value == old.states[index].name.value);
    let has_transition = |index: usize| {
        let (was, is) = (&old.transitions[index], new.transitions.get(index));
        is.is_some_and(|is| (&is.from.value, &is.to.value) == (&was.from.value, &was.to.value))
    };
    has_state(passage.from) && has_state(passage.to) && passage.transition.is_none_or(has_transition)
}
