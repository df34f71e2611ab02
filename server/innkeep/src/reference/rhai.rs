//! The API as a definitions file for Rhai's language server.

use innkeep_core::api::{Function, HOOKS, Owner, Param, Type};

use super::{HANDLES, comma_separated, functions_of, is_logger, modules, properties_of};

const OPENING: &str = "\
// Innkeep's script API, for the Rhai language server. The game server does not read this file.

module static;

/// An empty array, as `[]` is.
fn list() -> Array;

/// A field of the entity.
fn index get(entity: Entity, field: String) -> ?;

/// Sets a field of the entity.
fn index set(entity: Entity, field: String, value: ?);";

pub fn rhai_definitions() -> String {
    let mut parts = vec![OPENING.to_owned()];
    let globals = functions_of(Owner::Global).filter(|function| function.name != "print");
    parts.extend(globals.flat_map(|function| overloads(function, None)));
    for (owner, name) in HANDLES {
        let receiver = format!("{}: {name}", name.to_lowercase());
        for property in properties_of(owner) {
            let (doc, key, of) = (property.doc, property.name, type_name(&property.of));
            parts.push(format!("/// {doc}\nfn get {key}({receiver}) -> {of};"));
            if property.is_writable_value() || (property.is_table() && key != "settings") {
                parts.push(format!("/// {doc}\nfn set {key}({receiver}, value: {of});"));
            }
        }
        // `room.post` has a parameter named `room`.
        let receiver = format!("this_{receiver}");
        parts.extend(functions_of(owner).flat_map(|function| overloads(function, Some(&receiver))));
    }
    for module in modules() {
        let functions = functions_of(Owner::Module(module)).flat_map(|function| overloads(function, None));
        let body = functions.collect::<Vec<_>>().join("\n").replace('\n', "\n    ");
        parts.push(format!("module {module} {{\n    {body}\n}}"));
    }
    parts.push("// The handlers that a script may define. Each may declare fewer parameters.".to_owned());
    for hook in HOOKS {
        let params = comma_separated(hook.params.iter().map(|param| param.name.to_owned()));
        parts.push(format!("// fn {}({params})\n//   {}", hook.name, hook.doc));
    }
    parts.join("\n\n") + "\n" + super::test_api::rhai_definitions().as_str()
}

/// Rhai has no optional parameters, so there is one declaration for each number of arguments.
fn overloads(function: &Function, receiver: Option<&str>) -> Vec<String> {
    let required = function.params.iter().rposition(|param| !param.is_optional()).map_or(0, |last| last + 1);
    let param = |param: &Param| match is_logger(function) {
        true => "value: ?".to_owned(),
        false => format!("{}: {}", param.name, type_name(&param.of)),
    };
    let result = match function.returns {
        Type::Nothing => String::new(),
        ref of => format!(" -> {}", type_name(of)),
    };
    let declare = |count| {
        let params =
            receiver.map(str::to_owned).into_iter().chain(function.params[..count].iter().map(param));
        format!("/// {}\nfn {}({}){result};", function.doc, function.name, comma_separated(params))
    };
    (required..=function.params.len()).map(declare).collect()
}

/// `?` is any type: the format has no unions.
pub(super) fn type_name(of: &Type) -> &'static str {
    match of {
        Type::Nothing => "()",
        Type::Boolean => "bool",
        Type::Integer => "int",
        Type::Text => "String",
        Type::Map | Type::Record(_) => "Map",
        Type::List(_) => "Array",
        Type::Room => "Room",
        Type::Zone => "Zone",
        Type::User => "User",
        Type::Entity => "Entity",
        Type::Callback => "FnPtr",
        Type::Optional(inner) => type_name(inner),
        Type::Number | Type::Key | Type::Data | Type::Local | Type::Position | Type::Either(..) => "?",
    }
}
