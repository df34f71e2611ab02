//! Runs a game's test files, in the same sandboxes as its scripts. What a test can call is declared, and
//! carried out, by a [`Bench`].

mod signature;

use std::collections::BTreeMap;

use innkeep_core::api::{Function, Host, Read, Stop};
use innkeep_core::extension::Slot;
use innkeep_core::fault::{Fault, text_of};
use innkeep_core::id::Handle;
use innkeep_core::value::Value;
use scoped_tls_hkt::scoped_thread_local;
pub use signature::{Call, Given, Kind, Owner, Param, Thing};

use crate::{Language, lua, rhai};

/// What the name of a function that is a test begins with.
pub const PREFIX: &str = "test_";
/// A Rhai test is charged for the rooms that it opens, too.
pub(crate) const MEMORY_BYTES: usize = 1 << 30;

/// The game, as one test has it.
pub trait Bench {
    fn calls(&self) -> Vec<&'static Call>;

    /// Checks `args`, in which a player or a room is its id. An action has been run by now: it is null if it
    /// returned, and else its error's text. [`Stop::Ended`] lets that error go on.
    fn call(&mut self, call: &Call, this: Option<Thing>, args: Vec<Value>) -> Result<Given, Stop>;

    /// A function of the script API that belongs to no handle, such as `store.get`.
    fn script_call(&mut self, function: &Function, args: Vec<Value>) -> Result<Value, Stop>;

    /// Cheap. Once true it stays true.
    fn must_stop(&mut self) -> bool;

    fn out_of_memory(&mut self);
}

scoped_thread_local!(static mut BENCH: for<'a> &'a mut (dyn Bench + 'a));

/// `f` must not run the test's own code.
pub(crate) fn with<R>(f: impl FnOnce(&mut dyn Bench) -> R) -> R {
    BENCH.with(f)
}

#[derive(Debug)]
pub struct Failure {
    pub fault: Fault,
    /// The line of the test itself that led there.
    pub test_line: Option<usize>,
}

/// A test's name, and the line on which it begins.
pub type Test = (String, usize);

/// The scripts of one folder that compile, in either language. Each may load any other of its own language.
pub struct Suite {
    lua: lua::testing::Files,
    rhai: rhai::testing::Files,
}

impl Suite {
    /// `files` are by path under `folder`. Those that are no scripts are passed over.
    pub fn compile<'a>(
        folder: &str,
        files: impl IntoIterator<Item = (&'a String, &'a Vec<u8>)>,
    ) -> (Self, BTreeMap<String, Fault>) {
        let (lua, rhai) = (lua::testing::Files::new(folder), rhai::testing::Files::new(folder));
        let (mut suite, mut faults) = (Self { lua, rhai }, BTreeMap::new());
        for (path, bytes) in files {
            let Some(language) = Language::of(path) else { continue };
            let added = text_of(&format!("{folder}{path}"), bytes).and_then(|text| match language {
                Language::Lua => suite.lua.add(path, &text),
                Language::Rhai => suite.rhai.add(path, &text),
            });
            faults.extend(added.err().map(|fault| (path.clone(), fault)));
        }
        (suite, faults)
    }

    /// Runs the top level of a file that compiled, in a fresh VM, and then `test`, if any. Gives the file's tests
    /// in order. Call it on a stack of [`crate::STACK_BYTES`].
    pub fn run(&self, path: &str, test: Option<&str>, bench: &mut dyn Bench) -> Result<Vec<Test>, Failure> {
        let mut tests = BENCH.set(bench, || match Language::of(path) {
            Some(Language::Lua) => self.lua.run(path, test),
            _ => self.rhai.run(path, test),
        })?;
        tests.sort_by(|a, b| (a.1, &a.0).cmp(&(b.1, &b.0)));
        Ok(tests)
    }
}

/// What the sandboxes take for their room. A test never holds a script's handle.
pub(crate) struct Roomless;

fn no_handles<T>() -> Result<T, Stop> {
    Err(Stop::Error("a test cannot use a script's handles".into()))
}

impl Host for Roomless {
    fn call(&mut self, function: &Function, _: Option<Handle>, args: Vec<Value>) -> Result<Value, Stop> {
        with(|bench| bench.script_call(function, args))
    }

    fn get(&mut self, _: Handle, _: &str) -> Result<Read, Stop> {
        no_handles()
    }

    fn table_slot(&mut self, _: Handle, _: &str) -> Result<Option<Slot>, Stop> {
        no_handles()
    }

    fn set(&mut self, _: Handle, _: &str, _: Value) -> Result<Option<Slot>, Stop> {
        no_handles()
    }

    fn slot_value(&self, _: &Slot) -> &Value {
        &Value::Null
    }

    fn must_stop(&mut self) -> bool {
        with(|bench| bench.must_stop())
    }

    fn out_of_memory(&mut self) {
        with(|bench| bench.out_of_memory());
    }
}
