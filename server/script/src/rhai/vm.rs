//! One room's running Rhai script.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use innkeep_core::api::Host;
use innkeep_core::extension::{Heap, LeftBehind, SNIPPET, Slot, Vm};
use innkeep_core::fault::Fault;
use innkeep_core::id::Handle;
use innkeep_core::value::{Change, Export, Focus, Glimpse, Key, Peek, Text, Unsendable, Value};
use rhai::{Dynamic, Engine, Module, Position, Scope};

use super::peek::Peeked;
use super::running::{Outcome, Running};
use super::snippet::Snippet;
use super::{Program, convert, engine, faults, handles, heap};

const LAST_VALUE_HINT: &str =
    " (a function returns its last value even after `;`; end with `return;` for none)";

pub(super) struct RhaiVm {
    engine: Engine,
    /// The functions of the main script, once its top level has run.
    main: Option<Arc<Module>>,
    running: Running,
}

impl RhaiVm {
    pub fn start(program: &Arc<Program>, host: &mut dyn Host, memory_bytes: usize) -> Result<Self, Fault> {
        engine::prepare();
        let running = Running::new(Arc::clone(program), memory_bytes);
        running.account.borrow_mut().open();
        let mut vm = Self { engine: engine::for_vm(program), main: None, running };
        let tree = &program.files[&program.main];
        let top = || faults::at(&program.main, Position::START);
        let main = vm.run(host, top, || Module::eval_ast_as_new(Scope::new(), tree, &vm.engine))?;
        vm.engine.register_global_module(Arc::clone(vm.main.insert(Arc::new(main))));
        vm.running.account.get_mut().fix();
        Ok(vm)
    }

    /// `place` is blamed for an error that has no position.
    fn run<T>(
        &self,
        host: &mut dyn Host,
        place: impl FnOnce() -> Fault,
        script: impl FnOnce() -> Outcome<T>,
    ) -> Result<T, Fault> {
        let Running { program, slots, ended_at, .. } = &self.running;
        // Rhai panics on some locks that are taken twice, and when `sort` is given no consistent order.
        let outcome = catch_unwind(AssertUnwindSafe(|| self.running.enter(host, script)));
        slots.borrow_mut().end_call();
        match (outcome, ended_at.take()) {
            (Ok(Ok(result)), _) => Ok(result),
            (Ok(Err(error)), Some((file, position))) => {
                let place = faults::at(file.as_ref().unwrap_or(&program.main), position);
                Err(Fault { cause: faults::of_error(program, *error, place.clone()).cause, ..place })
            }
            (Ok(Err(error)), None) => Err(faults::of_error(program, *error, place())),
            (Err(panic), _) => {
                slots.borrow().recover_from_panic();
                let message =
                    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                let cause = format!(
                    "Rhai gave up ({}); look for a closure that uses the value whose method calls it, \
                     or a `sort` whose order is not consistent",
                    message.unwrap_or("no reason given")
                );
                Err(Fault { cause, ..place() })
            }
        }
    }

    fn close_account<T>(
        &mut self,
        host: &mut dyn Host,
        function: &str,
        result: Result<T, Fault>,
    ) -> Result<T, Fault> {
        let Running { account, slots, .. } = &mut self.running;
        if !account.get_mut().close(|| slots.get_mut().bytes()) && result.is_ok() {
            host.out_of_memory();
            let place = if function == SNIPPET {
                faults::at(SNIPPET, Position::START)
            } else {
                self.locate(function)
            };
            return Err(Fault { cause: "the script is out of memory".to_owned(), ..place });
        }
        result
    }

    fn invoke(&self, host: &mut dyn Host, function: &str, args: &[Value]) -> Result<Dynamic, Fault> {
        self.run(host, || self.locate(function), || self.running.program.call(&self.engine, function, args))
    }
}

impl Vm for RhaiVm {
    fn functions(&self) -> BTreeSet<Text> {
        self.running.program.definitions().map(|function| function.name.as_str().into()).collect()
    }

    fn locate(&self, function: &str) -> Fault {
        self.running.program.locate(function)
    }

    fn call(
        &mut self,
        host: &mut dyn Host,
        function: &str,
        args: &[Value],
        export: Option<Export>,
    ) -> Result<Value, Fault> {
        self.running.account.get_mut().open();
        let result = self.invoke(host, function, args).and_then(|result| match export {
            // A function that ends in `room.add_entity(…);` returns the entity, and never means to.
            Some(_) if handles::unwrap(&result).is_some() => Ok(Value::Null),
            Some(mut rules) => convert::export(&result, &mut rules, &Value::Null).map_err(|fault| Fault {
                cause: fault.describe("the result") + LAST_VALUE_HINT,
                ..self.locate(function)
            }),
            None => Ok(Value::Null),
        });
        self.close_account(host, function, result)
    }

    fn evaluate(
        &mut self,
        host: &mut dyn Host,
        code: &str,
        this: Handle,
    ) -> Result<Glimpse, (Fault, Option<usize>)> {
        let main = self.main.clone().unwrap_or_default();
        self.running.account.get_mut().open();
        let mut outermost_line = None;
        let result = Snippet::compile(&self.running.program, &main, code).and_then(|(snippet, sites)| {
            self.running.snippet_sites = Some(sites.into());
            let run = || snippet.run(this).inspect_err(|error| outermost_line = error.position().line());
            let result = self.run(host, || faults::at(SNIPPET, Position::START), run);
            self.running.snippet_sites = None;
            result.map(|result| Glimpse::of(&Peeked(&result), Focus::WIDE))
        });
        self.close_account(host, SNIPPET, result).map_err(|fault| {
            let line = if fault.file == SNIPPET { Some(fault.line) } else { outermost_line };
            (fault, line)
        })
    }

    fn peek(&self, slot: &Slot, visit: &mut dyn FnMut(&dyn Peek)) {
        self.running.slots.borrow().read(slot, |value| visit(&Peeked(value)));
    }

    fn touched(&mut self) -> Vec<Slot> {
        self.running.slots.get_mut().take_touched()
    }

    fn read(&self, slot: &Slot, export: &mut Export, old: &Value) -> Option<Result<Value, Unsendable>> {
        self.running.slots.borrow().read(slot, |value| {
            // A script's own method can assign anything to `this`.
            if !value.is_map() && !matches!(slot, Slot::Field(..)) {
                return Err(Unsendable::new(format!("is {}, not a map", convert::noun(value))));
            }
            convert::export(value, export, old)
        })
    }

    fn merge(&mut self, slot: &Slot, patch: &Value) {
        self.running.slots.get_mut().change(slot, |value| convert::merge(value, patch));
    }

    fn change(&mut self, slot: &Slot, path: &[Key], change: &Change) {
        let (slots, mut changed) = (self.running.slots.get_mut(), None);
        slots.change(slot, |value| changed = convert::change(value, path, change));
        if changed.is_none() {
            slots.forget(slot);
        }
    }

    fn forget(&mut self, slot: &Slot) {
        self.running.slots.get_mut().forget(slot);
    }

    fn save(&self) -> (Heap, LeftBehind) {
        let slots = self.running.slots.borrow();
        heap::save(&slots, slots.all().filter(|slot| !slot.is_read_only()))
    }

    fn save_state(&self) -> (Heap, LeftBehind) {
        heap::save(&self.running.slots.borrow(), [&Slot::State].into_iter())
    }

    fn restore(&mut self, heap: &Heap) -> Result<LeftBehind, String> {
        let (slots, account) = (self.running.slots.get_mut(), self.running.account.get_mut());
        let (roots, left) = heap::restore(heap, account.most_held())?;
        roots.into_iter().for_each(|(slot, value)| slots.put(slot, value));
        account.set_measured(slots.bytes());
        Ok(left)
    }

    fn set_memory_limit(&mut self, bytes: usize) {
        self.running.account.get_mut().limit = bytes;
    }

    fn memory_bytes(&self) -> usize {
        self.running.account.borrow().held()
    }
}

#[cfg(test)]
mod tests {
    use innkeep_core::api::{Function, Read, Stop};

    use super::*;
    use crate::Scripts;
    use crate::allocator::ALLOCATIONS;

    /// A room in which every property is its state.
    struct OnlyState(Value);

    impl Host for OnlyState {
        fn call(&mut self, _: &Function, _: Option<Handle>, _: Vec<Value>) -> Result<Value, Stop> {
            Err(Stop::Ended)
        }

        fn get(&mut self, _: Handle, _: &str) -> Result<Read, Stop> {
            Ok(Read::Slot(Slot::State))
        }

        fn table_slot(&mut self, _: Handle, _: &str) -> Result<Option<Slot>, Stop> {
            Err(Stop::Ended)
        }

        fn set(&mut self, _: Handle, _: &str, _: Value) -> Result<Option<Slot>, Stop> {
            Err(Stop::Ended)
        }

        fn slot_value(&self, _: &Slot) -> &Value {
            &self.0
        }

        fn must_stop(&mut self) -> bool {
            false
        }

        fn out_of_memory(&mut self) {}
    }

    fn allocations_of_a_call(state_items: usize) -> usize {
        let script = "fn touch(room) {
            room.state.n += 1;
            room.state.items[0].n = room.state.items.len();
            room.state.items.pop();
            room.state.contains(\"n\")
        }";
        let texts = [("main.rhai".to_owned(), script.to_owned())].into();
        let code =
            crate::rhai::compile(Scripts { folder: String::new(), main: "main.rhai".into(), texts }).unwrap();
        let item = || Value::map([("n", Value::Int(0))]);
        let items = std::iter::repeat_with(item).take(state_items).collect();
        let mut host = OnlyState(Value::map([("n", Value::Int(0)), ("items", items)]));
        let mut vm = code.start(&mut host, 64 << 20).unwrap();
        let mut touch = || vm.call(&mut host, "touch", &[Handle::Room.into()], None).unwrap();
        touch();
        let before = ALLOCATIONS.get();
        touch();
        ALLOCATIONS.get() - before
    }

    #[test]
    fn touching_one_field_copies_nothing_however_large_the_state_is() {
        assert_eq!(allocations_of_a_call(10_000), allocations_of_a_call(10));
    }
}
