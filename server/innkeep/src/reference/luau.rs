//! The API as a definitions file for Luau's language server.

use innkeep_core::api::{Function, HOOKS, Owner, Param, Type};

use super::{HANDLES, comma_separated, functions_of, is_logger, modules, properties_of};

const OPENING: &str = "\
-- Innkeep's script API, for the Luau language server. The game server does not read this file.

--- Null inside a list.
declare null: any
--- A table that is sent as a list even when it is empty.
declare function list(...: any): { any }
";

pub fn luau_definitions() -> String {
    let mut lines = vec![OPENING.to_owned()];
    // Luau has `print` and `os` already, and declaring them again would hide the rest of `os`.
    for function in functions_of(Owner::Global).filter(|function| function.name != "print") {
        lines.push(format!("--- {}", function.doc));
        let (name, params) = (function.name, comma_separated(function.params.iter().map(param)));
        lines.push(format!("declare function {name}({params}): {}", result(function)));
    }
    for module in modules().into_iter().filter(|&module| module != "os") {
        lines.push(format!("\ndeclare {module}: {{"));
        for function in functions_of(Owner::Module(module)) {
            let params = comma_separated(function.params.iter().map(param));
            let params = if is_logger(function) { "...any" } else { &params };
            lines.push(format!("\t--- {}", function.doc));
            lines.push(format!("\t{}: ({params}) -> {},", function.name, result(function)));
        }
        lines.push("}".to_owned());
    }
    for (owner, name) in HANDLES {
        lines.push(format!("\ndeclare extern type {name} with"));
        lines.extend(members(owner));
        lines.push("end".to_owned());
    }
    lines.push(
        "\n-- The handlers that a script may define. Copy one with its types, and the editor can check it."
            .into(),
    );
    for hook in HOOKS {
        let params = comma_separated(hook.params.iter().map(param));
        lines.push(format!("--\n-- function {}({params})\n--   {}", hook.name, hook.doc));
    }
    lines.join("\n") + "\n" + super::test_api::luau_definitions().as_str()
}

fn members(owner: Owner) -> Vec<String> {
    let mut lines = Vec::new();
    for property in properties_of(owner) {
        lines.push(format!("\t--- {}\n\t{}: {}", property.doc, property.name, type_name(&property.of)));
    }
    if owner == Owner::Entity {
        lines.push("\t[string]: any".to_owned());
    }
    for function in functions_of(owner) {
        let params =
            comma_separated(["self".to_owned()].into_iter().chain(function.params.iter().map(param)));
        lines.push(format!(
            "\t--- {}\n\tfunction {}({params}): {}",
            function.doc,
            function.name,
            result(function)
        ));
    }
    lines
}

fn result(function: &Function) -> String {
    match function.name {
        "fail" => "never".to_owned(),
        _ if function.callback().is_some() => "...any".to_owned(),
        _ => type_name(&function.returns),
    }
}

fn param(param: &Param) -> String {
    let may_be_left_out = if matches!(param.of, Type::Data | Type::Local) { "?" } else { "" };
    format!("{}: {}{may_be_left_out}", param.name, type_name(&param.of))
}

pub(super) fn type_name(of: &Type) -> String {
    match of {
        Type::Nothing => "()".into(),
        Type::Boolean => "boolean".into(),
        Type::Integer | Type::Number => "number".into(),
        Type::Text => "string".into(),
        Type::Key => "string | number".into(),
        Type::Data | Type::Local => "any".into(),
        Type::Map => "{ [any]: any }".into(),
        Type::Room => "Room".into(),
        Type::Zone => "Zone".into(),
        Type::User => "User".into(),
        Type::Entity => "Entity".into(),
        Type::Position => "Entity | { x: number, y: number, z: number? }".into(),
        Type::Callback => "() -> ...any".into(),
        Type::List(item) => format!("{{ {} }}", type_name(item)),
        Type::Record(keys) => {
            format!(
                "{{ {} }}",
                comma_separated(keys.iter().map(|key| format!("{}: {}", key.name, type_name(&key.of))))
            )
        }
        Type::Either(first, second) => format!("{} | {}", type_name(first), type_name(second)),
        Type::Optional(inner @ (Type::Key | Type::Position | Type::Either(..))) => {
            format!("({})?", type_name(inner))
        }
        Type::Optional(inner) => format!("{}?", type_name(inner)),
    }
}
