//! Sets up Rhai: the language's limits, what scripts can reach, and the callbacks that watch them.

use std::sync::{Arc, LazyLock};

use rhai::packages::{Package, StandardPackage};
use rhai::{Dynamic, Engine, EvalAltResult, EvalContext, Module, Position};

use super::functions::{self, Functions};
use super::modules::Modules;
use super::running::{self, Outcome, Running};
use super::{Program, guards, handles, mended};

// Rhai's own defaults differ between debug and release builds.
const MAX_CALL_DEPTH: usize = 1000;
const MAX_EXPRESSION_DEPTH: usize = 256;

/// What all VMs of all extensions share.
struct Library {
    /// Later ones take precedence.
    language: [Arc<Module>; 4],
    api: Functions,
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let (standard, handles) = (StandardPackage::new().as_shared_module(), Arc::new(handles::module()));
    let mut plain = parser();
    plain.register_global_module(Arc::clone(&standard)).register_global_module(Arc::clone(&handles));
    Library {
        language: [standard, handles, guards::module(plain).into(), mended::module().into()],
        api: functions::bind(),
    }
});

/// An engine with no functions, no files and no string interner, whose lock sleeps when contended.
pub(super) fn parser() -> Engine {
    let mut engine = Engine::new_raw();
    engine
        .set_max_call_levels(MAX_CALL_DEPTH)
        .set_max_expr_depths(MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_DEPTH);
    engine.disable_symbol("eval");
    engine
}

/// Builds what is shared, so that the first VM is not charged for it.
pub(super) fn prepare() {
    LazyLock::force(&LIBRARY);
}

/// An engine for one VM: constants and modules have locks too, and so cannot be shared by rooms.
pub(super) fn for_vm(program: &Arc<Program>) -> Engine {
    let mut engine = parser();
    for module in LIBRARY.language.iter().chain([&LIBRARY.api.global, &program.properties]) {
        engine.register_global_module(Arc::clone(module));
    }
    for (name, module) in &LIBRARY.api.modules {
        engine.register_static_module(name, Arc::clone(module));
    }
    engine.set_module_resolver(Modules::new(Arc::clone(program)));
    engine.on_print(functions::print).on_debug(|text, _, _| functions::print(text));
    engine.on_progress(|_| running::with(Running::before_operation));
    #[expect(deprecated, reason = "Rhai marks its volatile API so")]
    engine.on_var(|name, _, context| variable(name, &context));
    engine
}

/// Rhai locks a captured variable for the whole of an expression that starts with it, so the
/// closure in `room.users().filter(|u| u.id != room.vars.it)` could not use `room`. It does not
/// lock what this callback gives it, and a handle needs no lock.
fn variable(name: &str, context: &EvalContext) -> Outcome<Option<Dynamic>> {
    running::with(Running::before_variable)?;
    let Some(captured) = context.scope().get(name).filter(|value| value.is_shared()) else { return Ok(None) };
    match captured.read_lock::<Dynamic>() {
        Some(value) => {
            Ok((value.is_variant() && handles::unwrap(&value).is_some()).then(|| captured.clone()))
        }
        None => Err(EvalAltResult::ErrorDataRace(name.to_owned(), Position::NONE).into()),
    }
}
