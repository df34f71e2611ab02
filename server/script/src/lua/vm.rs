//! One room's Lua VM.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use foldhash::fast::RandomState;
use innkeep_core::api::Host;
use innkeep_core::extension::{Heap, LeftBehind, SNIPPET, Slot, Vm};
use innkeep_core::fault::Fault;
use innkeep_core::id::Handle;
use innkeep_core::value::{Change, Export, Focus, Glimpse, Key, Peek, Text, Unsendable, Value};
use mlua::{Error, Lua, LuaString, Table, Value as LuaValue};

use super::heap::Roots;
use super::modules::Modules;
use super::peek::Peeked;
use super::stack::{self, Arguments};
use super::values::Bridge;
use super::{Program, errors, export, sandbox, snippet};
use crate::host;

pub struct LuaVm {
    program: Arc<Program>,
    bridge: Arc<Bridge>,
    globals: Table,
    /// Of the functions that the room has called. Not the functions themselves, which a script may replace.
    names: HashMap<Text, LuaString, RandomState>,
    limit_bytes: usize,
    /// What was in use after the last full collection.
    live_bytes: usize,
    lua: Lua,
}

impl LuaVm {
    pub fn start(program: &Arc<Program>, host: &mut dyn Host, memory_bytes: usize) -> Result<Self, Fault> {
        let top = || Fault::new(&program.file(&program.main), 1, "");
        let modules = Arc::new(Modules::new(program));
        let mut vm = Self::empty(program, &modules).map_err(|error| errors::fault(program, &error, top))?;
        vm.set_memory_limit(memory_bytes);
        match host::lend(host, || modules.run_main(&vm.lua)) {
            Ok(()) => {
                vm.collect_garbage();
                Ok(vm)
            }
            Err(error) => Err(vm.fault(host, &error, top)),
        }
    }

    fn empty(program: &Arc<Program>, modules: &Arc<Modules>) -> mlua::Result<Self> {
        let lua = sandbox::new_vm();
        lua.set_app_data(program.clone());
        let bridge = Arc::new(Bridge::new(&lua)?);
        let globals = sandbox::close(&lua, &bridge, modules)?;
        let (program, names) = (program.clone(), HashMap::default());
        Ok(Self { program, bridge, globals, names, limit_bytes: 0, live_bytes: 0, lua })
    }

    fn fault(&self, host: &mut dyn Host, error: &Error, fallback: impl FnOnce() -> Fault) -> Fault {
        if errors::is_out_of_memory(error) {
            host.out_of_memory();
        }
        self.unlimited(|| errors::fault(&self.program, error, fallback))
    }

    /// For the room's own work, which must not fail because a script has filled the VM.
    fn unlimited<R>(&self, work: impl FnOnce() -> R) -> R {
        self.limit(0);
        let result = work();
        self.limit(self.limit_bytes);
        result
    }

    fn limit(&self, bytes: usize) {
        self.lua.set_memory_limit(bytes).expect("the VM uses mlua's allocator");
    }

    fn collect_garbage(&mut self) {
        self.unlimited(|| self.lua.gc_collect()).expect("Luau has no finalisers that could fail");
        self.live_bytes = self.lua.used_memory();
    }

    /// Luau paces its collector by the size of the heap, and refuses an allocation at the limit even
    /// if much is garbage. So collect once half of what was free has gone. A room that is all but
    /// full would do so after every call; it runs out of memory instead, which is throttled.
    fn make_room(&mut self) {
        let gap_bytes = (self.limit_bytes.saturating_sub(self.live_bytes) / 2).max(self.limit_bytes / 32);
        if self.lua.used_memory() > self.live_bytes + gap_bytes {
            self.collect_garbage();
        }
    }

    fn copy_out(&self, roots: Roots) -> (Heap, LeftBehind) {
        let saved = self.unlimited(|| super::heap::save(&self.lua, &self.bridge, roots));
        saved.expect("reading tables fails only for lack of memory, and the limit is lifted")
    }

    fn run(&mut self, function: &str, args: &[Value]) -> mlua::Result<LuaValue> {
        let name = match self.names.get(function) {
            Some(name) => name,
            None => {
                let name = self.lua.create_string(function)?;
                self.names.entry(function.into()).or_insert(name)
            }
        };
        // Within the VM's lock, the steps below take it at next to no cost.
        self.lua.exec_raw_lua(|_| match self.globals.raw_get(name)? {
            LuaValue::Function(callee) => callee.call(Arguments(args)),
            _ => Err(Error::runtime(format!("there is no function `{function}`"))),
        })
    }
}

impl Vm for LuaVm {
    fn functions(&self) -> BTreeSet<Text> {
        self.unlimited(|| {
            let globals = self.globals.pairs::<LuaValue, LuaValue>().flatten();
            let functions = globals.filter(|(_, value)| value.is_function());
            functions.filter_map(|(name, _)| Some(Text::from(&*name.as_string()?.to_str().ok()?))).collect()
        })
    }

    fn locate(&self, function: &str) -> Fault {
        self.unlimited(|| errors::locate(&self.program, &self.globals, function))
    }

    fn call(
        &mut self,
        host: &mut dyn Host,
        function: &str,
        args: &[Value],
        export: Option<Export>,
    ) -> Result<Value, Fault> {
        let outcome = match (host::lend(host, || self.run(function, args)), export) {
            (Err(error), _) => {
                if errors::is_out_of_memory(&error) {
                    self.collect_garbage();
                }
                Err(self.fault(host, &error, || self.locate(function)))
            }
            (Ok(_), None) | (Ok(LuaValue::Nil), _) => Ok(Value::Null),
            (Ok(result), Some(mut export)) => {
                let exported =
                    self.unlimited(|| self.bridge.export(&self.lua, &result, &mut export, &Value::Null));
                exported.map_err(|unsendable| Fault {
                    cause: unsendable.describe("result"),
                    ..self.locate(function)
                })
            }
        };
        self.make_room();
        outcome
    }

    fn evaluate(
        &mut self,
        host: &mut dyn Host,
        code: &str,
        this: Handle,
    ) -> Result<Glimpse, (Fault, Option<usize>)> {
        let bytecode = snippet::compile(code).map_err(|fault| (fault.clone(), Some(fault.line)))?;
        let run = || snippet::run(&self.lua, &self.globals, &bytecode, this);
        let outcome = match host::lend(host, run) {
            Ok(result) => Ok(self.unlimited(|| Glimpse::of(&Peeked(&self.bridge, result), Focus::WIDE))),
            Err(error) => {
                if errors::is_out_of_memory(&error) {
                    self.collect_garbage();
                }
                let mut is_placed = true;
                let fault = self.fault(host, &error, || {
                    is_placed = false;
                    Fault::new(SNIPPET, 1, "")
                });
                let line = (is_placed && fault.file == SNIPPET).then_some(fault.line);
                Err((fault, line.or_else(|| errors::snippet_line(&error))))
            }
        };
        self.make_room();
        outcome
    }

    fn peek(&self, slot: &Slot, visit: &mut dyn FnMut(&dyn Peek)) {
        let Some(value) = self.bridge.slots.lock().get(slot).cloned() else { return };
        self.unlimited(|| visit(&Peeked(&self.bridge, value)));
    }

    fn touched(&mut self) -> Vec<Slot> {
        self.bridge.slots.lock().touched()
    }

    fn read(&self, slot: &Slot, export: &mut Export, old: &Value) -> Option<Result<Value, Unsendable>> {
        let slots = self.bridge.slots.lock();
        let value = slots.get(slot)?;
        let is_same = stack::with_local(&self.lua, value, |value| export::is_same(&self.bridge, value, old));
        (!is_same.unwrap_or(false))
            .then(|| self.unlimited(|| self.bridge.export(&self.lua, value, export, old)))
    }

    fn merge(&mut self, slot: &Slot, patch: &Value) {
        self.unlimited(|| {
            let mut slots = self.bridge.slots.lock();
            let Some(target) = slots.fetch(slot) else { return };
            match self.bridge.merge(&self.lua, target, patch) {
                Ok(merged) if !slot.is_read_only() => slots.keep(slot.clone(), merged),
                // The room has the patched value too, and the slot is made anew from that.
                _ => slots.forget(slot),
            }
        });
        self.make_room();
    }

    fn change(&mut self, slot: &Slot, path: &[Key], change: &Change) {
        let Some(root) = self.bridge.slots.lock().fetch(slot) else { return };
        if self.unlimited(|| self.bridge.change(&self.lua, &root, path, change)).is_err() {
            self.forget(slot);
        }
        self.make_room();
    }

    fn forget(&mut self, slot: &Slot) {
        self.bridge.slots.lock().forget(slot);
    }

    fn save(&self) -> (Heap, LeftBehind) {
        self.copy_out(Roots::All)
    }

    fn save_state(&self) -> (Heap, LeftBehind) {
        self.copy_out(Roots::State)
    }

    fn restore(&mut self, heap: &Heap) -> Result<LeftBehind, String> {
        let restored = self.unlimited(|| super::heap::restore(&self.lua, &self.bridge, heap));
        let left_behind = restored.map_err(|error| errors::message(&error))?;
        self.make_room();
        if self.lua.used_memory() > self.limit_bytes {
            return Err(format!(
                "the room's data does not fit in {} MB of script memory",
                self.limit_bytes >> 20
            ));
        }
        Ok(left_behind)
    }

    fn set_memory_limit(&mut self, bytes: usize) {
        self.limit_bytes = bytes;
        self.limit(bytes);
    }

    fn memory_bytes(&self) -> usize {
        self.lua.used_memory()
    }
}
