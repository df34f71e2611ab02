//! What the calls share whose answer comes later, to a handler that the script names.

use std::mem::take;

use super::room::named_function;
use super::signature::{Param, Type, param};
use super::{Handler, Staged, Stop};
use crate::id::Handle;
use crate::refusal::Code;
use crate::room::{Call, Pending, Report};
use crate::value::Value;

const MAX_PENDING: usize = 256;
/// Every login may be waiting for one there.
const MAX_PENDING_IN_ZONE: usize = 1024;
const MAX_DEFERRALS: u8 = 8;

pub(super) const DEFER: Param = param("defer", Type::Optional(&Type::Boolean));
pub(super) const HANDLER: Param = param("handler", Type::Optional(&Type::Text));
pub(super) const KEPT: Param = param("data", Type::Local);

/// Options as they leave the room: a user becomes their id, and an entity cannot go.
pub(super) fn sendable(value: &mut Value) -> Result<(), String> {
    match value {
        Value::Handle(Handle::User(user)) => *value = (*user).into(),
        Value::Handle(handle) => return Err(format!("{} cannot leave the room", handle.noun())),
        Value::List(items) => items.iter_mut().try_for_each(sendable)?,
        Value::Map(map) => map.values_mut().try_for_each(sendable)?,
        _ => {}
    }
    Ok(())
}

/// A map, which is empty if the script gave none.
pub(super) fn options(arg: &mut Value) -> Result<Value, String> {
    sendable(arg).map(|()| if arg.is_null() { Value::empty_map() } else { take(arg) })
}

/// `args` are a [`HANDLER`] and its [`KEPT`] data.
pub(super) fn start(
    handler: &mut Handler,
    call: fn(Value) -> Call,
    options: Value,
    args: &mut [Value],
) -> Result<Value, Stop> {
    if handler.reach.store.is_none() {
        return Err("this can be called only inside a handler".to_owned().into());
    }
    let function = (!args[0].is_null()).then(|| named_function(handler, &mut args[0])).transpose()?;
    let (defers, world) = (options.get("defer").is_true(), &handler.reach.world);
    let waiter = match world.calls.waiter.filter(|_| function.is_some()) {
        _ if !defers => None,
        Some((_, MAX_DEFERRALS)) => {
            return Err(format!("a reply can be deferred {MAX_DEFERRALS} times at most").into());
        }
        Some((waiter, deferrals)) => Some((waiter, deferrals + 1)),
        None => {
            let rule = "`defer` needs a handler's name, and works once in a command, `on_login`, `on_identify` or a `web_` handler";
            return Err(rule.to_owned().into());
        }
    };
    let pending = world.calls.pending.len() + handler.effects.awaited.len() + handler.effects.unawaited;
    let limit = if world.is_zone { MAX_PENDING_IN_ZONE } else { MAX_PENDING };
    if pending >= limit {
        return Err(
            handler.refuse(Code::RATE_LIMITED.because(format!("the game is waiting for {limit} answers")))
        );
    }
    if args[1].size() > world.limits.script_memory_bytes() / limit {
        let most = world.limits.script_memory_bytes() / limit;
        return Err(format!("`data` has {most} bytes at most; keep more in `state`").into());
    }
    let id = world.calls.last_id + 1;
    handler.stage(options.size(), Staged::Report(Report::Call(id, call(options))))?;
    let calls = &mut handler.reach.world.calls;
    calls.last_id = id;
    calls.waiter.take_if(|_| defers);
    handler.effects.unawaited += usize::from(function.is_none());
    handler
        .effects
        .awaited
        .extend(function.map(|function| (id, Pending { function, data: take(&mut args[1]), waiter })));
    Ok(Value::Null)
}
