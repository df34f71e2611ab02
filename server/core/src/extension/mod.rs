//! A loaded extension, and what a room needs of a script language.

mod assets;
pub mod behaviours;
mod declarations;
mod heap;
mod misspelt;
mod rules;
mod shape;

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

pub use assets::Assets;
pub use behaviours::Behaviours;
use behaviours::Written;
pub use declarations::{Command, Declarations};
pub use heap::{Heap, Item, LeftBehind, Node};
pub use rules::{AXES, Audience, FieldRules, KindRules, OwnerLeaves, Reckoning, Rules};
pub use shape::{Kind, Rule, Shape};

use crate::api::{Handler, Host, Reach};
use crate::budget::Budget;
use crate::config::{Limits, Name};
use crate::fault::Fault;
use crate::id::{EntityId, Handle, UserId};
use crate::room::{Log, World};
use crate::value::{Change, Export, Glimpse, Key, Peek, Text, Unsendable, Value};

/// A script's top level may build tables, so it gets this many handlers' worth of time.
pub(crate) const LOAD_TIME_FACTOR: u32 = 10;
/// What the budget knows a script's top level as.
pub const TOP_LEVEL: &str = "the top level";
/// What the budget knows an operator's code as, and the file of its faults.
pub const SNIPPET: &str = "snippet";

/// A hash of all of an extension's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version(pub [u8; 6]);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// A table or map that lives in the VM, where scripts change it freely, and belongs to the room.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    State,
    Vars,
    UserVars(UserId),
    Secret(UserId),
    /// As the zone's script has it.
    Profile(UserId),
    /// As a room's script has it.
    SeenProfile(UserId),
    Settings,
    Field(EntityId, Text),
}

impl Slot {
    pub fn is_read_only(&self) -> bool {
        matches!(self, Self::SeenProfile(_) | Self::Settings)
    }

    pub fn is_replicated(&self) -> bool {
        !self.is_read_only() && *self != Self::State
    }
}

/// As a script would write it.
impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::State => f.write_str("room.state"),
            Self::Vars => f.write_str("room.vars"),
            Self::UserVars(_) => f.write_str("user.vars"),
            Self::Secret(_) => f.write_str("user.secret"),
            Self::Profile(_) | Self::SeenProfile(_) => f.write_str("user.profile"),
            Self::Settings => f.write_str("room.settings"),
            Self::Field(_, name) => write!(f, "entity.{name}"),
        }
    }
}

/// Compiled scripts, shared by every room that runs them.
pub trait Code: Send + Sync {
    /// `lua` or `rhai`.
    fn language(&self) -> &'static str;

    /// Makes a VM, and runs the top level in it.
    fn start(&self, host: &mut dyn Host, memory_bytes: usize) -> Result<Box<dyn Vm>, Fault>;
}

/// One room's running script.
pub trait Vm: Send {
    /// The names of the script's own global functions.
    fn functions(&self) -> BTreeSet<Text>;

    /// Where a function is defined, as a fault without a cause.
    fn locate(&self, function: &str) -> Fault;

    /// Calls a function with as many of `args` as it takes. Its result is read only with an `export`.
    fn call(
        &mut self,
        host: &mut dyn Host,
        function: &str,
        args: &[Value],
        export: Option<Export>,
    ) -> Result<Value, Fault>;

    /// Runs an operator's code, which has `this` as `room` or `zone`, can call the script's functions,
    /// and defines nothing for later. A fault comes with the line of the snippet that led to it.
    fn evaluate(
        &mut self,
        host: &mut dyn Host,
        code: &str,
        this: Handle,
    ) -> Result<Glimpse, (Fault, Option<usize>)>;

    /// Visits a slot, unless no script has asked for it yet.
    fn peek(&self, slot: &Slot, visit: &mut dyn FnMut(&dyn Peek));

    /// The replicated slots that may have changed since this was last asked.
    fn touched(&mut self) -> Vec<Slot>;

    /// `old` is the room's copy. `None` if no script has asked for the slot yet, or it is known to equal that.
    fn read(&self, slot: &Slot, export: &mut Export, old: &Value) -> Option<Result<Value, Unsendable>>;

    /// Applies a merge patch in place, so that the script's references into the slot stay live.
    fn merge(&mut self, slot: &Slot, patch: &Value);

    /// Makes, in place, a change that the room has made to its own copy. Lists count from 0.
    fn change(&mut self, slot: &Slot, path: &[Key], change: &Change);

    /// Lets go of a slot. If a script asks for it again, it is made anew from the room's value.
    fn forget(&mut self, slot: &Slot);

    /// Copies out every writable slot.
    fn save(&self) -> (Heap, LeftBehind);

    /// Copies out the state, and the profiles that it holds. Its cost does not grow with a zone's logins.
    fn save_state(&self) -> (Heap, LeftBehind);

    /// Takes over what `save` gave, in this language or the other.
    fn restore(&mut self, heap: &Heap) -> Result<LeftBehind, String>;

    fn set_memory_limit(&mut self, bytes: usize);

    /// What counts against the limit, as far as that is known without a walk.
    fn memory_bytes(&self) -> usize;
}

/// One version of an extension that is known to load.
pub struct Extension {
    pub name: Name,
    pub version: Version,
    pub declarations: Declarations,
    pub behaviours: Behaviours,
    misspelt: Vec<Fault>,
    pub(crate) functions: BTreeSet<Text>,
    pub(crate) assets: Assets,
    pub(crate) code: Box<dyn Code>,
}

impl Extension {
    /// Runs the top level and `describe()` once, away from any room. Faults of its behaviours are left
    /// in [`Self::behaviours`], for an editor to show: with any, it must not be run.
    pub fn try_out(
        name: Name,
        version: Version,
        code: Box<dyn Code>,
        mut assets: Assets,
        limits: Limits,
        budget: &mut dyn Budget,
        utc: Duration,
    ) -> Result<Self, Fault> {
        let mut written = std::mem::take(&mut assets.behaviours);
        let mut extension = Self {
            name,
            version,
            declarations: Declarations::default(),
            behaviours: Behaviours::default(),
            misspelt: Vec::new(),
            functions: BTreeSet::new(),
            assets,
            code,
        };
        let (mut world, mut log) = (World::blank(limits, utc), Log::default());
        let reach = Reach { world: &mut world, extension: &extension, store: None, budget, log: &mut log };
        let mut handler = Handler::new(reach);
        let mut vm = handler.start_vm()?;
        let functions = vm.functions();
        if functions.contains("describe") {
            let declared = handler.describe(&mut *vm)?;
            let place = vm.locate("describe");
            let fault = |cause| Fault { cause: format!("describe(): {cause}"), ..place.clone() };
            extension.declarations = Declarations::parse(&declared, &functions).map_err(fault)?;
            written.extend(Written::in_script(declared.get("behaviours"), &place).map_err(fault)?);
        }
        extension.behaviours = Behaviours::check(written, Some(&functions));
        extension.misspelt = misspelt::handlers(&functions, &*vm);
        extension.functions = functions;
        Ok(extension)
    }

    /// What loads, but is unlikely to do what its author meant.
    pub fn warnings(&self) -> impl Iterator<Item = &Fault> {
        self.misspelt.iter().chain(self.behaviours.warnings())
    }

    pub fn language(&self) -> &'static str {
        self.code.language()
    }

    /// Every command, in order, with what is declared about it.
    pub fn commands(&self) -> impl Iterator<Item = (&str, Option<&Command>)> {
        let names = self.functions.iter().filter_map(|function| function.strip_prefix("cmd_"));
        names.map(|name| (name, self.declarations.commands.get(name)))
    }

    /// The names of the script's global functions.
    pub fn functions(&self) -> &BTreeSet<Text> {
        &self.functions
    }

    pub fn defines(&self, function: &str) -> bool {
        self.functions.contains(function)
    }
}

impl fmt::Debug for Extension {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}
