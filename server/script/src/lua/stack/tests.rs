//! What a room cannot be made to do: panic beneath Luau's frames.

use std::panic::{AssertUnwindSafe, catch_unwind};

use innkeep_core::api::{Function, Host, Read, Stop};
use innkeep_core::extension::{Slot, Vm};
use innkeep_core::id::Handle;
use innkeep_core::value::{Export, Value};
use mlua::{Lua, Value as LuaValue, ffi};

use super::{Seen, with_local};
use crate::Scripts;

const PANIC: &str = "the room gave way";

/// A room whose `name` can be read, whose `id` is an error, and which panics at everything else.
struct Brittle;

impl Host for Brittle {
    fn call(&mut self, _: &Function, _: Option<Handle>, _: Vec<Value>) -> Result<Value, Stop> {
        std::panic::panic_any(PANIC)
    }

    fn get(&mut self, _: Handle, key: &str) -> Result<Read, Stop> {
        match key {
            "name" => Ok(Read::Value("hall".into())),
            "id" => Err(Stop::Error("no id".into())),
            _ => std::panic::panic_any(PANIC),
        }
    }

    fn table_slot(&mut self, _: Handle, _: &str) -> Result<Option<Slot>, Stop> {
        Ok(None)
    }

    fn set(&mut self, _: Handle, _: &str, _: Value) -> Result<Option<Slot>, Stop> {
        std::panic::panic_any(PANIC)
    }

    fn slot_value(&self, _: &Slot) -> &Value {
        &Value::Null
    }

    fn must_stop(&mut self) -> bool {
        false
    }

    fn out_of_memory(&mut self) {}
}

/// Ways to reach `act` through further frames, of which all but the last would pass an error on.
const WAYS: [&str; 5] = [
    "act()",
    "coroutine.wrap(act)()",
    "table.sort({ 1, 2 }, act)",
    "local _ = setmetatable({}, { __index = act }).x",
    "pcall(act)",
];

fn start(act: &str, way: &str) -> Box<dyn Vm> {
    let script = format!(
        "function run(room) local function act() {act} end {way} end
        function look(room, list) return {{ room.name, list }} end"
    );
    let texts = [("main.lua".to_owned(), script)].into();
    let code = crate::lua::compile(Scripts { folder: String::new(), main: "main.lua".into(), texts });
    code.unwrap().start(&mut Brittle, 4 << 20).unwrap()
}

fn assert_usable(vm: &mut dyn Vm) {
    let list: Value = ["a", "b"].into_iter().collect();
    let result = vm.call(&mut Brittle, "look", &[Handle::Room.into(), list.clone()], Some(Export::strict()));
    assert_eq!(result.unwrap(), Value::List(vec!["hall".into(), list]));
}

#[test]
fn a_panic_passes_every_frame_and_no_script_catches_it() {
    for act in ["return room.locked", "room.locked = { 1 }", "room:broadcast('a', { b = {} })"] {
        for way in WAYS {
            let mut vm = start(act, way);
            let run = AssertUnwindSafe(|| vm.call(&mut Brittle, "run", &[Handle::Room.into()], None));
            assert_eq!(catch_unwind(run).unwrap_err().downcast_ref(), Some(&PANIC), "{act} by {way}");
            assert_usable(&mut *vm);
        }
    }
}

#[test]
fn an_error_passes_every_frame_with_its_place() {
    for way in &WAYS[..WAYS.len() - 1] {
        let mut vm = start("return room.id", way);
        let fault = vm.call(&mut Brittle, "run", &[Handle::Room.into()], None).unwrap_err();
        assert_eq!(
            (fault.file.as_str(), fault.line, fault.cause.as_str()),
            ("main.lua", 1, "no id"),
            "{way}"
        );
        assert_usable(&mut *vm);
    }
}

#[test]
fn a_walk_that_panics_leaves_the_stack_as_it_was() {
    let lua = Lua::new();
    // SAFETY: the VM is locked, and this only counts.
    let height = || lua.exec_raw_lua(|lua| unsafe { ffi::lua_gettop(lua.state()) });
    let (table, before) = (LuaValue::Table(lua.create_sequence_from([1, 2]).unwrap()), height());
    let walk = AssertUnwindSafe(|| {
        with_local(&lua, &table, |table| {
            let Seen::Table(table) = table.see() else { return };
            table.each::<()>(|_, _| std::panic::panic_any(PANIC)).ok();
        })
    });
    assert_eq!(catch_unwind(walk).unwrap_err().downcast_ref(), Some(&PANIC));
    assert_eq!(height(), before);
}
