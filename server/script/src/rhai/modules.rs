//! `import`, which finds only the extension's own scripts and runs each once per VM.

use std::collections::HashMap;
use std::sync::Arc;

use innkeep_core::fault::did_you_mean;
use innkeep_core::refusal::quoted;
use parking_lot::Mutex;
use rhai::{Engine, EvalAltResult, Module, ModuleResolver, Position, Scope};

use super::Program;
use super::running::Outcome;

const ENDING: &str = ".rhai";

pub(super) struct Modules {
    program: Arc<Program>,
    loaded: Mutex<HashMap<String, Arc<Module>>>,
    /// The files whose top level is running, outermost first.
    loading: Mutex<Vec<String>>,
}

impl Modules {
    pub fn new(program: Arc<Program>) -> Self {
        Self { loading: Mutex::new(vec![program.main.clone()]), loaded: Mutex::default(), program }
    }

    /// The file that `path` means in the file `importer`.
    fn find(&self, importer: &str, path: &str) -> Result<String, String> {
        let mut parts: Vec<&str> = self.within_extension(importer).split('/').collect();
        parts.pop();
        for part in path.strip_suffix(ENDING).unwrap_or(path).split('/') {
            match part {
                "." => {}
                ".." if parts.pop().is_some() => {}
                ".." | "" => {
                    return Err(format!("the module {} is outside this extension's folder", quoted(path)));
                }
                _ => parts.push(part),
            }
        }
        let wanted = parts.join("/");
        let file = format!("{}{wanted}{ENDING}", self.program.folder);
        if self.program.files.contains_key(&file) {
            return Ok(file);
        }
        if let Some(file) =
            self.program.files.keys().find(|file| self.within_extension(file) == format!("{path}{ENDING}"))
        {
            let found = self.within_extension(file);
            return Err(format!(
                "a module's path begins at the importing file, so go up to {found} with `../`"
            ));
        }
        let others = self.program.files.keys().filter(|file| *file != importer);
        let hint =
            did_you_mean(&wanted, others.filter_map(|file| self.within_extension(file).strip_suffix(ENDING)));
        Err(format!("there is no module {} in this extension's folder{hint}", quoted(path)))
    }

    fn within_extension<'a>(&self, file: &'a str) -> &'a str {
        file.strip_prefix(&self.program.folder).unwrap_or(file)
    }

    fn begin(&self, file: &str) -> Result<(), String> {
        let mut loading = self.loading.lock();
        if let Some(first) = loading.iter().position(|other| other == file) {
            let cycle = loading[first..].iter().map(String::as_str).chain([file]);
            let cycle: Vec<_> = cycle.map(|file| self.within_extension(file)).collect();
            return Err(format!("these modules import each other in a cycle: {}", cycle.join(" -> ")));
        }
        loading.push(file.to_owned());
        Ok(())
    }
}

impl ModuleResolver for Modules {
    fn resolve(
        &self,
        engine: &Engine,
        importer: Option<&str>,
        path: &str,
        at: Position,
    ) -> Outcome<Arc<Module>> {
        let refuse = |cause: String| EvalAltResult::ErrorRuntime(cause.into(), at);
        let file = self.find(importer.unwrap_or(&self.program.main), path).map_err(refuse)?;
        if let Some(module) = self.loaded.lock().get(&file) {
            return Ok(Arc::clone(module));
        }
        self.begin(&file).map_err(refuse)?;
        let module = Module::eval_ast_as_new(Scope::new(), &self.program.files[&file], engine);
        self.loading.lock().pop();
        let module = Arc::new(module.map_err(|error| EvalAltResult::ErrorInModule(file.clone(), error, at))?);
        self.loaded.lock().insert(file, Arc::clone(&module));
        Ok(module)
    }
}
