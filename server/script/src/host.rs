//! Lends a room to the callbacks of a VM, which outlive any one handler and so cannot borrow it.

use innkeep_core::api::Host;
use scoped_tls_hkt::scoped_thread_local;

scoped_thread_local!(static mut HOST: for<'a> &'a mut (dyn Host + 'a));

/// Makes `host` reachable by [`with`] on this thread while `run` runs.
pub(crate) fn lend<R>(host: &mut dyn Host, run: impl FnOnce() -> R) -> R {
    HOST.set(host, run)
}

/// Panics outside [`lend`], and within another `with`: so `f` must not run script code.
pub(crate) fn with<R>(f: impl FnOnce(&mut dyn Host) -> R) -> R {
    HOST.with(f)
}
