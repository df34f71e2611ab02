//! Lua, in its Luau dialect: files are compiled once, and each room runs them in a VM of its own.

mod api;
mod claims;
mod errands;
mod errors;
mod export;
mod handles;
mod heap;
mod modules;
mod peek;
mod print;
mod sandbox;
mod slots;
mod snippet;
mod stack;
pub(crate) mod testing;
mod values;
mod vm;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use innkeep_core::api::Host;
use innkeep_core::extension::{Code, Vm};
use innkeep_core::fault::Fault;
use mlua::chunk::Compiler;

use crate::Scripts;

/// An extension's bytecode.
struct Program {
    folder: String,
    main: String,
    /// By path under `folder`.
    chunks: BTreeMap<String, Vec<u8>>,
    /// The API's modules that it does without, since it has globals of those names.
    claimed: BTreeSet<&'static str>,
}

impl Program {
    /// A chunk's name in faults.
    fn file(&self, path: &str) -> String {
        format!("{}{path}", self.folder)
    }
}

struct Compiled(Arc<Program>);

impl Code for Compiled {
    fn language(&self) -> &'static str {
        "lua"
    }

    fn start(&self, host: &mut dyn Host, memory_bytes: usize) -> Result<Box<dyn Vm>, Fault> {
        Ok(Box::new(vm::LuaVm::start(&self.0, host, memory_bytes)?))
    }
}

pub(crate) fn compile(scripts: Scripts) -> Result<Box<dyn Code>, Vec<Fault>> {
    let Scripts { folder, main, texts } = scripts;
    let mut program = Program { folder, main, chunks: BTreeMap::new(), claimed: BTreeSet::new() };
    let mut faults = Vec::new();
    for (path, text) in texts {
        program.claimed.extend(claims::claimed_by(&text));
        match compile_file(&program.file(&path), &text) {
            Ok(bytecode) => drop(program.chunks.insert(path, bytecode)),
            Err(fault) => faults.push(fault),
        }
    }
    if faults.is_empty() { Ok(Box::new(Compiled(Arc::new(program)))) } else { Err(faults) }
}

fn compile_file(file: &str, text: &str) -> Result<Vec<u8>, Fault> {
    if let Some(offset) = text.find('\0') {
        return Err(Fault::at_byte(
            file,
            text,
            offset,
            "Luau would take the NUL on this line for the file's end",
        ));
    }
    Compiler::new().compile(text).map_err(|error| errors::syntax_fault(file, text, &error))
}
