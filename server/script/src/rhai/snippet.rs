//! An operator's code, run by an engine of its own so that nothing of it stays in the room's.

use std::collections::BTreeMap;
use std::sync::Arc;

use innkeep_core::extension::SNIPPET;
use innkeep_core::fault::Fault;
use innkeep_core::id::Handle;
use rhai::{AST, Engine, EvalAltResult, Module, Scope};

use super::running::Outcome;
use super::sites::Sites;
use super::{Program, engine, faults, handles, properties};

pub(super) struct Snippet {
    engine: Engine,
    tree: AST,
}

impl Snippet {
    /// `main` holds the script's functions.
    pub fn compile(program: &Arc<Program>, main: &Arc<Module>, code: &str) -> Result<(Self, Sites), Fault> {
        let mut tree =
            engine::parser().compile(code).map_err(|error| faults::of_syntax(SNIPPET, code, &error))?;
        tree.set_source(SNIPPET);
        let sites = Sites::find(&BTreeMap::from([(SNIPPET.to_owned(), tree.clone())]));
        let mut engine = engine::for_vm(program);
        engine.register_global_module(Arc::new(properties::module(sites.property_names())));
        engine.register_global_module(Arc::clone(main));
        Ok((Self { engine, tree }, sites))
    }

    pub fn run(self, this: Handle) -> Outcome {
        let mut scope = Scope::new();
        scope.push_dynamic(this.to_string(), handles::wrap(this));
        self.engine.eval_ast_with_scope(&mut scope, &self.tree).or_else(|error| match *error {
            EvalAltResult::Exit(result, _) => Ok(result),
            _ => Err(error),
        })
    }
}
