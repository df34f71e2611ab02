//! `require`, which knows only the extension's own files.

use std::collections::BTreeMap;
use std::sync::Arc;

use innkeep_core::fault::did_you_mean;
use mlua::{Function, Lua, Result, Value as LuaValue};
use parking_lot::Mutex;

use super::{Program, errors, sandbox};

const ENDINGS: [&str; 5] = [".lua", ".luau", "/init.lua", "/init.luau", ""];

#[derive(Clone)]
enum Module {
    Loaded(Function),
    Returned(LuaValue),
}

/// One VM's modules.
pub struct Modules {
    pub(super) program: Arc<Program>,
    by_path: Mutex<BTreeMap<String, Module>>,
    /// The modules whose top level is running, outermost first.
    running: Mutex<Vec<String>>,
}

impl Modules {
    pub fn new(program: &Arc<Program>) -> Self {
        Self { program: program.clone(), by_path: Mutex::default(), running: Mutex::default() }
    }

    pub fn run_main(&self, lua: &Lua) -> Result<()> {
        // Luau looks up the globals that a chunk only reads once, as it loads the chunk. Any that
        // a script had set by then would keep that value for good, so all load before any runs.
        for (path, bytecode) in &self.program.chunks {
            let chunk = sandbox::load(lua, &self.program.file(path), bytecode)?;
            self.by_path.lock().insert(path.clone(), Module::Loaded(chunk));
        }
        self.run(lua, &self.program.main).map(drop)
    }

    pub fn require_function(self: &Arc<Self>, lua: &Lua) -> Result<Function> {
        let modules = self.clone();
        lua.create_function(move |lua, name: LuaValue| {
            let Some(name) = name.as_string().map(|name| name.to_string_lossy()) else {
                return Err(errors::raise(lua, "require takes a path, such as \"./rules\""));
            };
            let file = errors::caller(lua).map(|(file, _)| file).unwrap_or_default();
            let from = file.strip_prefix(&modules.program.folder).unwrap_or_default();
            let path = modules.resolve(from, &name).map_err(|cause| errors::raise(lua, cause))?;
            modules.run(lua, &path)
        })
    }

    fn resolve(&self, from: &str, name: &str) -> std::result::Result<String, String> {
        let Program { folder, main, chunks, .. } = &*self.program;
        let (stem, ending) = main.rsplit_once('.').unwrap_or((main, "lua"));
        if stem != "main" && !main.contains('/') {
            return Err(format!(
                "an extension of one file has no modules; move it to {folder}{stem}/main.{ending} and put them beside it"
            ));
        }
        if !name.starts_with("./") && !name.starts_with("../") {
            return Err("a module's path starts with ./ or ../, as in require(\"./rules\")".into());
        }
        let mut parts: Vec<_> = from.split('/').collect();
        parts.pop();
        for part in name.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop().ok_or_else(|| format!("`{name}` leads out of {folder}"))?),
                _ => parts.push(part),
            }
        }
        let base = parts.join("/");
        let mut candidates = ENDINGS.iter().map(|ending| format!("{base}{ending}"));
        candidates.find(|path| chunks.contains_key(path)).ok_or_else(|| {
            let hint = did_you_mean(&format!("{base}.{ending}"), chunks.keys().map(String::as_str));
            format!("there is no module `{name}` ({folder}{base}.{ending}){hint}")
        })
    }

    fn run(&self, lua: &Lua, path: &str) -> Result<LuaValue> {
        let chunk = match self.by_path.lock()[path].clone() {
            Module::Loaded(chunk) => chunk,
            Module::Returned(value) => return Ok(value),
        };
        let mut running = self.running.lock();
        if let Some(start) = running.iter().position(|other| other == path) {
            let circle = running[start..].join(" -> ");
            return Err(errors::raise(lua, format!("modules require each other: {circle} -> {path}")));
        }
        running.push(path.to_owned());
        drop(running);

        let returned = chunk.call::<LuaValue>(());
        self.running.lock().pop();
        let value = returned?;
        self.by_path.lock().insert(path.to_owned(), Module::Returned(value.clone()));
        Ok(value)
    }
}
