//! Registers a Rust function whose parameter types are known only at run time.

use std::any::TypeId;
use std::sync::Arc;

use rhai::{Dynamic, FuncRegistration, Module, NativeCallContext, RhaiFunc};

use super::running::Outcome;

pub(super) const ANY: TypeId = TypeId::of::<Dynamic>();

/// `run` gets its first argument by reference, and possibly as a shared cell. It counts as pure, so
/// that it works on a handle that is held by a constant.
pub(super) fn register(
    module: &mut Module,
    name: &str,
    params: &[TypeId],
    run: impl Fn(&NativeCallContext, &mut [&mut Dynamic]) -> Outcome + Send + Sync + 'static,
) {
    let function = RhaiFunc::Method {
        func: Arc::new(move |context, args| run(&context.expect("`has_context` is set"), args)),
        has_context: true,
        is_pure: true,
        is_volatile: true,
    };
    FuncRegistration::new(name).set_into_module_raw(module, params, function);
}
