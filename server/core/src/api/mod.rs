//! The script API, written once. Both bindings, the editor definitions and the reference derive from it.

mod behaviours;
mod calls;
mod community;
mod entities;
mod errands;
mod globals;
mod handler;
mod hooks;
mod host;
mod http;
mod lobby;
mod media;
mod navigation;
mod recipients;
mod room;
mod sight;
mod signature;
mod space;
mod store;
mod user;

pub(crate) use handler::{Effects, Failure, Handler, Ran, Reach, Recipients, Staged};
pub use hooks::{HOOKS, Hook};
pub use http::{MAX_BODY_BYTES, RESPONSE_KEY};
pub use signature::{Function, Owner, Param, Property, Type};
pub use store::{MAX_COLLECTION_BYTES, MAX_KEY_BYTES};

use crate::extension::Slot;
use crate::fault::Fault;
use crate::id::Handle;
use crate::value::{Text, Value};

pub fn functions() -> impl Iterator<Item = &'static Function> {
    [
        room::FUNCTIONS,
        entities::FUNCTIONS,
        behaviours::FUNCTIONS,
        sight::FUNCTIONS,
        space::FUNCTIONS,
        navigation::FUNCTIONS,
        user::FUNCTIONS,
        lobby::FUNCTIONS,
        media::FUNCTIONS,
        store::FUNCTIONS,
        community::FUNCTIONS,
        http::FUNCTIONS,
        globals::FUNCTIONS,
    ]
    .into_iter()
    .flatten()
}

/// Besides these, an entity has whatever fields the script gives it.
pub fn properties() -> impl Iterator<Item = &'static Property> {
    [room::PROPERTIES, lobby::PROPERTIES, user::PROPERTIES, community::PROPERTIES, entities::PROPERTIES]
        .into_iter()
        .flatten()
}

/// Why a call into the host did not return.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// An ordinary error, which the script may catch. The binding adds file and line.
    Error(String),
    /// The handler is over, by `fail`, the store or a budget. The script must not be able to catch it.
    Ended,
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        Self::Error(message)
    }
}

/// What reading a property gives.
#[derive(Debug)]
pub enum Read {
    Value(Value),
    /// The VM's live table for this slot, which it makes from [`Host::slot_value`] on first use.
    Slot(Slot),
}

/// What a call into the host leaves for the VM to do before that call returns to the script.
#[derive(Debug)]
pub enum Errand {
    /// Calls a global function with as many of `args` as it takes.
    Call { function: Text, args: Vec<Value> },
    /// Merges a patch into [`Slot::Vars`], if the VM has that.
    PatchVars(Value),
}

/// The room, as a binding sees it while a script runs.
pub trait Host {
    /// `this` is the handle of a method. The number and types of `args` are checked here.
    fn call(&mut self, function: &Function, this: Option<Handle>, args: Vec<Value>) -> Result<Value, Stop>;

    /// Undoes what [`Self::call`] set up for a [`Function::callback`].
    fn end_callback(&mut self) {}

    /// Asked after each [`Self::call`] that succeeds. If it is true, the binding runs every
    /// [`Self::next_errand`], even once the handler is over. Errands may make calls that have their own.
    fn begin_errands(&mut self) -> bool {
        false
    }

    fn next_errand(&mut self) -> Option<Errand> {
        None
    }

    /// The last errand raised an error, which the script that made the call does not get.
    fn errand_failed(&mut self, _: Fault) {}

    fn get(&mut self, handle: Handle, key: &str) -> Result<Read, Stop>;

    /// The first step of an assignment. `Some` for a whole table such as `room.state`: the binding
    /// checks that it was given a table or map, and keeps it under that slot unconverted.
    fn table_slot(&mut self, handle: Handle, key: &str) -> Result<Option<Slot>, Stop>;

    /// The second step, for everything else. `Some` for a list or map in an entity's field: the
    /// binding keeps the script's own value under that slot.
    fn set(&mut self, handle: Handle, key: &str, value: Value) -> Result<Option<Slot>, Stop>;

    fn slot_value(&self, slot: &Slot) -> &Value;

    /// Cheap. Once true it stays true, and the binding keeps raising until the handler has unwound.
    fn must_stop(&mut self) -> bool;

    /// Ends the handler because the VM has reached its memory limit.
    fn out_of_memory(&mut self);
}
