//! What is written from the API's and the settings' own tables: editor definitions, and the manual's
//! reference parts, which tests keep fresh.

#[cfg(test)]
mod key_tables;
mod luau;
mod rhai;
#[cfg(test)]
mod script_page;
mod test_api;
#[cfg(test)]
mod tests;

use innkeep_core::api::{self, Function, Owner, Property};

pub use luau::luau_definitions;
pub use rhai::rhai_definitions;

/// The owners that are values, each with its type's name. In lower case, that is a script's name for one.
const HANDLES: [(Owner, &str); 4] =
    [(Owner::Room, "Room"), (Owner::Zone, "Zone"), (Owner::User, "User"), (Owner::Entity, "Entity")];

fn functions_of(owner: Owner) -> impl Iterator<Item = &'static Function> {
    api::functions().filter(move |function| function.owners.contains(&owner))
}

fn properties_of(owner: Owner) -> impl Iterator<Item = &'static Property> {
    api::properties().filter(move |property| property.owners.contains(&owner))
}

/// In the order in which they are declared.
fn modules() -> Vec<&'static str> {
    let mut names = Vec::new();
    for owner in api::functions().flat_map(|function| function.owners) {
        if let Owner::Module(name) = owner
            && !names.contains(name)
        {
            names.push(*name);
        }
    }
    names
}

/// These are declared as taking one text, which the bindings make of whatever they are given.
fn is_logger(function: &Function) -> bool {
    function.owners.contains(&Owner::Module("log"))
}

fn comma_separated(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}
