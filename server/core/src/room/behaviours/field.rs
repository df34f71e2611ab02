//! The field of an entity, or the key of `room.vars`, that shows a machine's active states.

use super::OF_ROOM;
use crate::api::{self, Owner};
use crate::extension::AXES;
use crate::id::EntityId;
use crate::refusal::quoted;
use crate::room::space::TELEPORTS;
use crate::room::{Level, Log, World};
use crate::value::{BYTES_KEY, Text, Value, merge};

const MAX_FIELD_BYTES: usize = innkeep_behaviour::limits::MAX_NAME_BYTES;

pub(crate) fn check_field(name: &str, is_of_room: bool) -> Result<(), String> {
    if !(1..=MAX_FIELD_BYTES).contains(&name.len()) {
        return Err(format!("a behaviour's `field` has 1 to {MAX_FIELD_BYTES} bytes"));
    }
    let is_property = || api::properties().any(|it| it.name == name && it.owners.contains(&Owner::Entity));
    if name == BYTES_KEY || !is_of_room && (AXES.contains(&name) || name == TELEPORTS || is_property()) {
        return Err(format!(
            "{} has a meaning of its own, so it cannot be a behaviour's `field`",
            quoted(name)
        ));
    }
    Ok(())
}

impl World {
    /// As [`Self::show`], for the states that are active. Between two states it keeps the old one.
    #[must_use]
    pub fn show_states(&mut self, of: EntityId, log: &mut Log) -> Option<Value> {
        let running = self.behaviours.get(of)?;
        let (name, states) = (Text::from(running.field()?), running.instance.view().field());
        if states.is_empty() { None } else { self.show(of, name, states.as_str().into(), log) }
    }

    /// For the room's own machine, gives a patch that the VM's copy of `room.vars` needs too.
    #[must_use]
    pub fn show(&mut self, of: EntityId, name: Text, value: Value, log: &mut Log) -> Option<Value> {
        let shown = check_field(&name, of == OF_ROOM).and_then(|()| {
            if of != OF_ROOM {
                return self.set_field(of, &name, value).map(|()| None);
            }
            let (mut vars, patch) = (self.vars.get().clone(), Value::Map([(name, value)].into()));
            merge(&mut vars, &patch);
            self.vars.set(vars);
            Ok(Some(patch))
        });
        shown.unwrap_or_else(|cause| {
            log.once(Level::Error, format!("a machine's state cannot be shown: {cause}"));
            None
        })
    }
}
