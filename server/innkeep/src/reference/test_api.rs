//! The API of `innkeep test`, for both editor definitions and for the manual.

use innkeep_script::testing::{Call, Kind, Owner, Param};

use super::{comma_separated, luau, rhai};
use crate::testing::calls;

/// Each with the name of its type, if it is no module.
const OWNERS: [(Owner, Option<&str>); 4] = [
    (Owner::Room, Some("TestRoom")),
    (Owner::Player, Some("TestPlayer")),
    (Owner::Module("test"), None),
    (Owner::Module("expect"), None),
];
const HEADING: &str = "What follows is only for the files under tests/, which `innkeep test` runs.";

fn calls_of(owner: Owner) -> impl Iterator<Item = &'static Call> {
    calls::all().map(|entry| &entry.call).filter(move |call| call.owner == owner)
}

pub(super) fn luau_definitions() -> String {
    let mut lines = vec![format!("\n-- {HEADING}")];
    for (owner, type_name) in OWNERS {
        lines.push(match type_name {
            Some(name) => format!("\ndeclare extern type {name} with"),
            None => format!("\ndeclare {}: {{", owner.variable()),
        });
        for Call { name, params, returns, doc, .. } in calls_of(owner) {
            let (result, receiver) = (luau_type(returns), type_name.map(|_| "self".to_owned()));
            let each = |param: &Param| format!("{}: {}", param.name, luau_type(&param.of));
            let params =
                params.map(|params| comma_separated(receiver.into_iter().chain(params.iter().map(each))));
            lines.push(format!("\t--- {doc}"));
            lines.push(match (params, type_name) {
                (None, _) => format!("\t{name}: {result}"),
                (Some(params), Some(_)) => format!("\tfunction {name}({params}): {result}"),
                (Some(params), None) => format!("\t{name}: ({params}) -> {result},"),
            });
        }
        lines.push(if type_name.is_some() { "end" } else { "}" }.to_owned());
    }
    lines.join("\n") + "\n"
}

fn luau_type(kind: &Kind) -> String {
    match kind {
        Kind::Plain(of) => return luau::type_name(of),
        Kind::Patch => "{ [any]: any }?",
        Kind::Condition => "any",
        Kind::Action => "() -> ...any",
        Kind::Player => "TestPlayer",
        Kind::Room => "TestRoom",
        Kind::Target => "any?",
    }
    .to_owned()
}

pub(super) fn rhai_definitions() -> String {
    let mut parts = vec![format!("\n// {HEADING}")];
    for (owner, type_name) in OWNERS {
        let receiver = type_name.map(|name| format!("this_{}: {name}", owner.variable()));
        let members: Vec<_> = calls_of(owner).flat_map(|call| overloads(call, receiver.as_deref())).collect();
        parts.push(match type_name {
            Some(_) => members.join("\n\n"),
            None => format!(
                "module {} {{\n    {}\n}}",
                owner.variable(),
                members.join("\n").replace('\n', "\n    ")
            ),
        });
    }
    parts.join("\n\n") + "\n"
}

fn overloads(Call { name, params, returns, doc, .. }: &Call, receiver: Option<&str>) -> Vec<String> {
    let (getter, params) = (if params.is_none() { "get " } else { "" }, params.unwrap_or_default());
    let required = params.iter().rposition(|param| !param.is_optional()).map_or(0, |last| last + 1);
    let declare = |count| {
        let given = params[..count].iter().map(|param| format!("{}: {}", param.name, rhai_type(&param.of)));
        let all = comma_separated(receiver.map(str::to_owned).into_iter().chain(given));
        format!("/// {doc}\nfn {getter}{name}({all}) -> {};", rhai_type(returns))
    };
    (required..=params.len()).map(declare).collect()
}

fn rhai_type(kind: &Kind) -> &'static str {
    match kind {
        Kind::Plain(of) => rhai::type_name(of),
        Kind::Patch => "Map",
        Kind::Action => "FnPtr",
        Kind::Player => "TestPlayer",
        Kind::Room => "TestRoom",
        Kind::Condition | Kind::Target => "?",
    }
}

/// The part of `docs/testing.md` that lists every call.
#[cfg(test)]
pub(super) fn tables() -> String {
    let mut page = String::new();
    for owner in [Owner::Module("test"), Owner::Player, Owner::Room, Owner::Module("expect")] {
        let (variable, is_module) = (owner.variable(), matches!(owner, Owner::Module(_)));
        page += &format!("\n### `{variable}`\n\n| Name | Meaning |\n|---|---|\n");
        for Call { name, params, doc, .. } in calls_of(owner) {
            let each =
                |param: &Param| format!("{}{}", param.name, if param.is_optional() { "?" } else { "" });
            let joint = if is_module || params.is_none() { '.' } else { ':' };
            let params = params.map(|params| format!("({})", comma_separated(params.iter().map(each))));
            page += &format!("| `{variable}{joint}{name}{}` | {doc} |\n", params.unwrap_or_default());
        }
    }
    page
}
