//! What a game's tests may do to a room, and the server never does.

use super::behaviours::OF_ROOM;
use super::{Now, Room};
use crate::api::{self, Owner};
use crate::extension::{Heap, Item, Node, Slot};
use crate::id::EntityId;
use crate::value::{Peek, Value, merge};

impl Room {
    /// Visits the whole of the script's `state`.
    pub fn peek_state(&self, visit: &mut dyn FnMut(&dyn Peek)) {
        match self.script.as_ref().filter(|_| self.holds_state()) {
            Some(script) => script.vm.peek(&Slot::State, visit),
            None => visit(&Value::empty_map()),
        }
    }

    /// A VM has no `state` until its script first asks for it.
    fn holds_state(&self) -> bool {
        let mut is_held = false;
        self.script.iter().for_each(|script| script.vm.peek(&Slot::State, &mut |_| is_held = true));
        is_held
    }

    /// Applies a merge patch to `state`, to `vars`, or to a member's `vars` or `secret`. No handler runs.
    pub fn arrange(&mut self, now: Now, slot: &Slot, patch: &Value) -> Result<(), String> {
        self.set_time(now);
        if *slot == Slot::State && !self.holds_state() {
            let nodes = vec![Node::Table { entries: Vec::new(), is_list: false }];
            let empty = Heap { roots: vec![(Slot::State, Item::Node(0))], nodes };
            self.script.as_mut().ok_or("a room without a script has no `state`")?.vm.restore(&empty)?;
        }
        let mut value = self.world.slot(slot).ok_or("that user is not in this room")?.clone();
        merge(&mut value, patch);
        self.world.set_slot(slot, value);
        if let Some(script) = &mut self.script {
            script.vm.merge(slot, patch);
        }
        self.note_arranged();
        Ok(())
    }

    /// Applies a merge patch to one field of an entity.
    pub fn arrange_field(&mut self, now: Now, id: EntityId, name: &str, patch: &Value) -> Result<(), String> {
        if api::properties().any(|property| property.name == name && property.owners.contains(&Owner::Entity))
        {
            return Err(format!("an entity's `{name}` is not one of its fields"));
        }
        self.set_time(now);
        let mut value = self.world.entities.get(id)?.field(name).clone();
        merge(&mut value, patch);
        self.world.set_field(id, name, value)?;
        if let Some(script) = &mut self.script {
            script.vm.merge(&Slot::Field(id, name.into()), patch);
        }
        self.note_arranged();
        Ok(())
    }

    /// The active states of an entity's machine, or else of the room's own.
    pub fn active_states(&self, entity: Option<EntityId>) -> Result<Value, String> {
        self.world.active_states(entity.unwrap_or(OF_ROOM))
    }

    /// As a script's `room:fire`.
    pub fn fire(&mut self, now: Now, entity: Option<EntityId>, event: &str) -> Result<bool, String> {
        self.set_time(now);
        self.plan_save();
        self.world.fire(entity.unwrap_or(OF_ROOM), event)
    }

    fn note_arranged(&mut self) {
        self.unsent.script_ran = true;
        self.plan_save();
        self.settle();
    }
}
