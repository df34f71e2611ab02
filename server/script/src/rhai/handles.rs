//! Rooms, the zone, users and entities as Rhai types: one for each, so that each has its own methods.

use std::any::TypeId;

use innkeep_core::api::Owner;
use innkeep_core::id::{EntityId, Handle, UserId};
use rhai::{Dynamic, Module};

use super::native::register;

#[derive(Clone)]
struct Room;
#[derive(Clone)]
struct Zone;
#[derive(Clone)]
struct User(UserId);
#[derive(Clone)]
struct Entity(EntityId);

pub(super) const TYPES: [TypeId; 4] =
    [TypeId::of::<Room>(), TypeId::of::<Zone>(), TypeId::of::<User>(), TypeId::of::<Entity>()];

/// `None` for an owner that is not a handle.
pub(super) fn type_of(owner: Owner) -> Option<TypeId> {
    match owner {
        Owner::Room => Some(TypeId::of::<Room>()),
        Owner::Zone => Some(TypeId::of::<Zone>()),
        Owner::User => Some(TypeId::of::<User>()),
        Owner::Entity => Some(TypeId::of::<Entity>()),
        Owner::Global | Owner::Module(_) => None,
    }
}

pub(super) fn wrap(handle: Handle) -> Dynamic {
    match handle {
        Handle::Room => Dynamic::from(Room),
        Handle::Zone => Dynamic::from(Zone),
        Handle::User(id) => Dynamic::from(User(id)),
        Handle::Entity(id) => Dynamic::from(Entity(id)),
    }
}

pub(super) fn unwrap(value: &Dynamic) -> Option<Handle> {
    if let Some(entity) = value.read_lock::<Entity>() {
        Some(Handle::Entity(entity.0))
    } else if let Some(user) = value.read_lock::<User>() {
        Some(Handle::User(user.0))
    } else if value.is::<Room>() {
        Some(Handle::Room)
    } else {
        value.is::<Zone>().then_some(Handle::Zone)
    }
}

/// The first argument of a function that was registered for one of [`TYPES`].
pub(super) fn receiver(args: &[&mut Dynamic]) -> Handle {
    unwrap(args[0]).expect("Rhai picks a function by the types of its arguments")
}

/// Their names, equality and text.
pub(super) fn module() -> Module {
    let mut module = Module::new();
    module.set_custom_type::<Room>("Room").set_custom_type::<Zone>("Zone");
    module.set_custom_type::<User>("User").set_custom_type::<Entity>("Entity");
    for of in TYPES {
        register(&mut module, "==", &[of, of], |_, args| Ok((unwrap(args[0]) == unwrap(args[1])).into()));
        register(&mut module, "!=", &[of, of], |_, args| Ok((unwrap(args[0]) != unwrap(args[1])).into()));
        for name in ["to_string", "to_debug"] {
            register(&mut module, name, &[of], |_, args| Ok(receiver(args).to_string().into()));
        }
    }
    module
}
