//! Reading and assigning the properties of handles, and the fields of entities.
//!
//! After `room.state.x = 1` or `user.name.len()`, Rhai hands what the getter gave back to the
//! setter, in case it was a copy. A setter must tell such a write-back from an assignment.

use std::any::TypeId;
use std::sync::{Arc, RwLock};

use innkeep_core::api::{Read, Stop};
use innkeep_core::extension::Slot;
use innkeep_core::id::Handle;
use innkeep_core::value::{Export, Step, Value};
use rhai::{Dynamic, ImmutableString, Module, NativeCallContext};

use super::convert::{export, import, noun};
use super::handles;
use super::native::{ANY, register};
use super::running::{self, Outcome};

/// Every handle gets every name, so that it is the room that explains a wrong one.
pub(super) fn module<'a>(names: impl Iterator<Item = &'a str>) -> Module {
    let mut module = Module::new();
    for name in names {
        for of in handles::TYPES {
            let key = ImmutableString::from(name);
            register(&mut module, &format!("get${name}"), &[of], move |at, args| {
                get(at, handles::receiver(args), &key).map(shield)
            });
            let key = ImmutableString::from(name);
            register(&mut module, &format!("set${name}"), &[of, ANY], move |at, args| {
                set(at, handles::receiver(args), &key, args[1].take())
            });
        }
    }
    let text = TypeId::of::<ImmutableString>();
    for of in handles::TYPES {
        register(&mut module, "index$get$", &[of, text], |at, args| {
            get(at, handles::receiver(args), &args[1].take().cast::<ImmutableString>())
        });
        register(&mut module, "index$set$", &[of, text, ANY], |at, args| {
            set(at, handles::receiver(args), &args[1].take().cast::<ImmutableString>(), args[2].take())
        });
    }
    module
}

/// Puts a slot's cell inside another. Rhai opens one cell around a getter's result, and searches
/// all that it finds there before the write-back; this way it finds a cell, and not the whole state.
fn shield(value: Dynamic) -> Dynamic {
    if value.is_shared() { Arc::new(RwLock::new(value)).into() } else { value }
}

fn get(at: &NativeCallContext, handle: Handle, key: &str) -> Outcome {
    running::with(|running| {
        running.ask(at, |host| match host.get(handle, key)? {
            Read::Value(value) => Ok(import(&value)),
            Read::Slot(slot) => {
                let mut slots = running.slots.borrow_mut();
                if !slots.contains(&slot) {
                    slots.put(slot.clone(), import(host.slot_value(&slot)));
                }
                Ok(slots.open(&slot, running.purpose(at))?)
            }
        })
    })
}

fn set(at: &NativeCallContext, handle: Handle, key: &str, value: Dynamic) -> Outcome {
    // An assignment always passes a copy. This is a slot's own cell, which has been changed in place.
    if value.is_shared() {
        return Ok(Dynamic::UNIT);
    }
    running::with(|running| {
        running.ask(at, |host| {
            let mut slots = running.slots.borrow_mut();
            let table = match host.table_slot(handle, key) {
                Err(Stop::Error(_)) if is_unchanged(host.get(handle, key), &value) => return Ok(()),
                table => table?,
            };
            if let Some(slot) = table {
                slots.check_replaceable(&slot)?;
                if !value.is_map() {
                    return Err(format!("{slot} must be a map, not {}", noun(&value)).into());
                }
                slots.put(slot, value);
                return Ok(());
            }

            let field = match handle {
                Handle::Entity(id) => Some(Slot::Field(id, key.into())),
                _ => None,
            };
            field.iter().try_for_each(|field| slots.check_replaceable(field))?;
            let mut rules =
                if value.is_map() || value.is_array() { Export::strict() } else { Export::local() };
            let plain = export(&value, &mut rules, &Value::Null)
                .map_err(|fault| fault.describe(&path(handle, key)))?;
            match host.set(handle, key, plain) {
                Ok(Some(slot)) => slots.put(slot, value),
                Ok(None) => field.iter().for_each(|field| slots.forget(field)),
                Err(Stop::Error(_)) if is_unchanged(host.get(handle, key), &value) => {}
                Err(stop) => return Err(stop),
            }
            Ok(())
        })
    })?;
    Ok(Dynamic::UNIT)
}

/// Whether assigning `value` to a property that refuses it is only the write-back of what it holds.
fn is_unchanged(current: Result<Read, Stop>, value: &Dynamic) -> bool {
    let Ok(Read::Value(current)) = current else { return false };
    export(value, &mut Export::local(), &Value::Null).is_ok_and(|value| value == current)
}

fn path(handle: Handle, key: &str) -> String {
    let owner = match handle {
        Handle::Room => "room",
        Handle::Zone => "zone",
        Handle::User(_) => "user",
        Handle::Entity(_) => "entity",
    };
    format!("{owner}{}", Step::Key(key.into()))
}
