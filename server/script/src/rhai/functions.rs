//! The API's functions and methods, bound as the core declares them.

use std::collections::BTreeMap;
use std::sync::Arc;

use innkeep_core::api::{self, Function, Owner, Type};
use innkeep_core::id::Handle;
use innkeep_core::value::Value;
use rhai::{Array, Dynamic, FnPtr, Module, NativeCallContext};

use super::convert::{export, import, noun};
use super::native::{ANY, register};
use super::running::{self, Outcome};
use super::{errands, handles};
use crate::host;

const LOG: Owner = Owner::Module("log");
/// `log::info(a, b)` takes up to this many values, and joins them with spaces.
const MAX_LOGGED_VALUES: usize = 8;

pub(super) struct Functions {
    /// Methods, and functions without a prefix.
    pub global: Arc<Module>,
    /// `store`, say.
    pub modules: BTreeMap<&'static str, Arc<Module>>,
}

pub(super) fn bind() -> Functions {
    let (mut global, mut modules) = (Module::new(), BTreeMap::<_, Module>::new());
    for function in api::functions() {
        for &owner in function.owners {
            let module = match owner {
                Owner::Module(name) => modules.entry(name).or_default(),
                _ => &mut global,
            };
            match (owner, function.name) {
                // `print` is part of the language, and reaches `print` below.
                (Owner::Global, "print" | "list") => {}
                // Rhai's library has these, for more values than can be sent: see `json`.
                (Owner::Global, "parse_json" | "to_json") => {}
                (LOG, _) => bind_log(module, function),
                _ => bind_function(module, owner, function),
            }
        }
    }
    register(&mut global, "list", &[], |_, _| Ok(Dynamic::from_array(Array::new())));
    let indexed = |(name, mut module): (&'static str, Module)| {
        // An engine takes its own copy of a module that lacks an id or an index.
        module.set_id(name).build_index();
        (name, Arc::new(module))
    };
    Functions { global: Arc::new(global), modules: modules.into_iter().map(indexed).collect() }
}

/// Too few arguments, or one too many, still reach the function, to be refused in its own words.
fn bind_function(module: &mut Module, owner: Owner, function: &'static Function) {
    let receiver = handles::type_of(owner);
    for count in 0..=function.params.len() + 1 {
        let params: Vec<_> = receiver.into_iter().chain(std::iter::repeat_n(ANY, count)).collect();
        register(module, function.name, &params, move |at, args| match receiver {
            Some(_) => call(at, function, Some(handles::receiver(args)), &args[1..]),
            // Rhai gives no position to the error of a call such as `store::get()`.
            None => call(at, function, None, args).map_err(|mut error| {
                error.set_position(at.call_position());
                error
            }),
        });
    }
}

fn call(at: &NativeCallContext, function: &Function, this: Option<Handle>, args: &[&mut Dynamic]) -> Outcome {
    let mut values = vec![Value::Null; args.len()];
    let given = function.params.iter().zip(args).zip(&mut values);
    for ((param, arg), value) in given.filter(|((param, _), _)| !matches!(param.of, Type::Callback)) {
        *value = export(arg, &mut param.export(), &Value::Null)
            .map_err(|fault| format!("{}: {}", function.name, fault.describe(param.name)))?;
    }
    let callback = function.callback().map(|index| callback(function, index, args)).transpose()?;
    let result = running::with(|running| running.ask(at, |host| host.call(function, this, values)))?;
    if host::with(|host| host.begin_errands()) {
        errands::run(at)?;
    }
    let Some(callback) = callback else { return Ok(import(&result)) };
    let outcome = callback.call_raw(at, None, []);
    host::with(|host| host.end_callback());
    outcome
}

fn callback(function: &Function, index: usize, args: &[&mut Dynamic]) -> Outcome<FnPtr> {
    let arg = args.get(index).map_or(&Dynamic::UNIT, |arg| &**arg);
    let callback = arg.read_lock::<FnPtr>().map(|callback| callback.clone());
    callback.ok_or_else(|| function.not_a_callback(index, noun(arg)).into())
}

fn bind_log(module: &mut Module, function: &'static Function) {
    for count in 0..=MAX_LOGGED_VALUES {
        register(module, function.name, &vec![ANY; count], move |at, args| {
            let texts = args.iter_mut().map(|arg| at.call_native_fn_raw("to_string", true, &mut [arg]));
            let texts: Vec<_> = texts.map(|text| Ok(text?.to_string())).collect::<Outcome<_>>()?;
            let line = vec![texts.join(" ").as_str().into()];
            running::with(|running| running.ask(at, |host| host.call(function, None, line)))?;
            Ok(Dynamic::UNIT)
        });
    }
}

/// Where Rhai's `print` and `debug` go. They cannot raise; if the handler is over, the next operation does.
pub(super) fn print(text: &str) {
    let is_info = |function: &&Function| function.name == "info" && function.owners.contains(&LOG);
    if let Some(info) = api::functions().find(is_info) {
        host::with(|host| host.call(info, None, vec![text.into()]).ok());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_engine_shares_each_module_and_copies_none() {
        let (mut engine, modules) = (rhai::Engine::new_raw(), bind().modules);
        assert!(modules.contains_key("store"));
        for (name, module) in &modules {
            engine.register_static_module(name, Arc::clone(module));
            assert_eq!(Arc::strong_count(module), 2, "{name}");
        }
    }
}
