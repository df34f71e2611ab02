//! The Rhai binding: an extension's files are parsed once, and each room runs them in a VM of its own.

mod convert;
mod engine;
mod entry_points;
mod errands;
mod faults;
mod functions;
mod guards;
mod handles;
mod heap;
mod hints;
mod json;
mod memory;
mod mended;
mod modules;
mod native;
mod peek;
mod properties;
mod running;
mod sites;
mod slots;
mod snippet;
pub(crate) mod testing;
mod vm;

use std::collections::BTreeMap;
use std::sync::Arc;

use innkeep_core::api::Host;
use innkeep_core::extension::{Code, Vm};
use innkeep_core::fault::Fault;
use rhai::{AST, Module};

use crate::Scripts;
use sites::Sites;

/// What every VM of one version of an extension shares. Nothing in it has a lock.
struct Program {
    folder: String,
    /// As in `files`.
    main: String,
    /// By path from the game folder, which is also each tree's source.
    files: BTreeMap<String, AST>,
    sites: Sites,
    /// A getter and a setter for each property that the scripts name.
    properties: Arc<Module>,
}

pub(crate) fn compile(scripts: Scripts) -> Result<Box<dyn Code>, Vec<Fault>> {
    let parser = engine::parser();
    let (mut files, mut faults) = (BTreeMap::new(), Vec::new());
    for (path, text) in &scripts.texts {
        let file = format!("{}{path}", scripts.folder);
        match parser.compile(text) {
            Ok(mut tree) => {
                tree.set_source(file.as_str());
                files.insert(file, tree);
            }
            Err(error) => faults.push(faults::of_syntax(&file, text, &error)),
        }
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    let sites = Sites::find(&files);
    let properties = Arc::new(properties::module(sites.property_names()));
    let main = format!("{}{}", scripts.folder, scripts.main);
    Ok(Box::new(Compiled(Arc::new(Program { folder: scripts.folder, main, files, sites, properties }))))
}

struct Compiled(Arc<Program>);

impl Code for Compiled {
    fn language(&self) -> &'static str {
        "rhai"
    }

    fn start(&self, host: &mut dyn Host, memory_bytes: usize) -> Result<Box<dyn Vm>, Fault> {
        Ok(Box::new(vm::RhaiVm::start(&self.0, host, memory_bytes)?))
    }
}
