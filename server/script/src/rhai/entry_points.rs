//! The functions of the main script that the room may call.

use std::sync::Arc;

use innkeep_core::fault::Fault;
use innkeep_core::value::Value;
use rhai::{Dynamic, Engine, EvalAltResult, FnAccess, Position, ScriptFuncDef};

use super::running::Outcome;
use super::{Program, convert, faults};

impl Program {
    pub(super) fn definitions(&self) -> impl Iterator<Item = &Arc<ScriptFuncDef>> {
        self.files[&self.main].iter_fn_def().filter(|function| {
            function.access == FnAccess::Public
                && function.this_type.is_none()
                && !faults::is_closure(&function.name)
        })
    }

    pub(super) fn locate(&self, function: &str) -> Fault {
        let definition = self.definitions().find(|defined| defined.name == function);
        faults::at(&self.main, definition.map_or(Position::START, |defined| defined.body.start_position()))
    }

    /// Of several functions with one name, the one that takes the most of `offered` arguments.
    fn arity(&self, function: &str, offered: usize) -> usize {
        let arities =
            self.definitions().filter(|defined| defined.name == function).map(|defined| defined.params.len());
        arities.min_by_key(|&arity| (arity > offered, arity.abs_diff(offered))).unwrap_or(offered)
    }

    pub(super) fn call(&self, engine: &Engine, function: &str, args: &[Value]) -> Outcome {
        let args = (0..self.arity(function, args.len())).map(|index| args.get(index).unwrap_or(&Value::Null));
        let args: Vec<Dynamic> = args.map(convert::import).collect();
        engine.eval_fn_call(function, None, args).or_else(|error| match *error {
            EvalAltResult::Exit(result, _) => Ok(result),
            _ => Err(error),
        })
    }
}
