//! Writes the whole of `docs/script-reference.md`.

use innkeep_core::api::{Function, HOOKS, Owner, Param, Type};

use super::{HANDLES, comma_separated, functions_of, is_logger, modules, properties_of};

const OPENING: &str = "\
<!-- Written from server/core/src/api. To refresh it: INNKEEP_BLESS=1 cargo test -p innkeep reference -->

# Script reference

Every handler, property and function of the script API. [Scripts](scripts.md) explains how they fit together.

Both languages use the same names. This page spells them as Lua does:

| | Lua | Rhai |
|---|---|---|
| A method | `room:after(3, \"deal\")` | `room.after(3, \"deal\")` |
| A module's function | `store.get(\"wins\", key)` | `store::get(\"wins\", key)` |
| A map | `{ except = user }` | `#{ except: user }` |
| A function | `function() return shot.x end` | `\\|\\| shot.x` |
| An empty list | `list()` | `[]` or `list()` |
| Nothing | `nil`, or `null` inside a list | `()` |
| Bytes | a `buffer` | a `Blob` |

A `?` marks what may be left out or be nothing. `any` is a value that can be sent or stored: nothing, a boolean,
a number, text, bytes, or a list or text-keyed map of those. A `number` may be whole or fractional.
";

const CLOSING: &str = r#"
## Rhai's particulars

[Rhai](https://rhai.rs/book/) has its standard library, without `eval`, `sleep` and `timestamp`. `parse_json` and `to_json` take strict JSON, also with nulls and any 64-bit integer,
`sort` takes a closure that gives any number, and `floor`, `sqrt` and their like take whole numbers too. Calls nest 1,000 deep at most.

| If a script has | Then |
|---|---|
| `if user.vars.gold < 10`, with no `gold` | It is `()`, and every such comparison is false. Write `(user.vars.gold ?? 0) < 10`. |
| `room.user(id).vars.gold = 5` | A syntax error: put what a call gives in a variable first. |
| A key or a function named `go`, `spawn`, `match`, `new`, `default` or `public` | These are among Rhai's reserved words. Put the key in quotes. |
| `const COST` in a module | Others see it only as `export const COST`. Handlers, and the functions of timers and behaviours, go in the main file. |
| A closure that is kept in a variable which it uses | It is never freed, and no limit counts it. Use `this` in a map's method, and `fn` for recursion. |
| `room.state.players[id].score += 1` | Nothing is copied, however large the state is. |
| `id in room.state.players` | `players` is copied first, as an argument is. `room.state.players.contains(id)` copies nothing. |
| `room.state.xs.filter(\|x\| x > room.state.min)` | The closure reads a copy of `room.state`, made as the expression begins, and a write to it is an error. With a large state, put `min` in a variable first. |
| `xs.filter(\|x\| x < xs.len())` | An error: a closure cannot use the list or map whose method calls it. |
| Its own `fn kick(reason)` | `user.kick("bye")` calls that, with the user as `this`. Give your functions names that the API's methods do not have. |
"#;

pub(super) fn script_reference() -> String {
    let mut page = OPENING.to_owned();
    page += "\n## Handlers\n\nAll are optional, and each may declare fewer parameters than it is offered.\n";
    for (owner, title) in [(Owner::Room, "In a room's script"), (Owner::Zone, "In the zone's script")] {
        page += &format!("\n### {title}\n\n| Handler | When it runs |\n|---|---|\n");
        for hook in HOOKS.iter().filter(|hook| hook.owner == owner) {
            let params = comma_separated(hook.params.iter().map(|param| param.name.to_owned()));
            page += &format!("| `{}({params})` | {} |\n", hook.name, hook.doc);
        }
    }
    for (owner, name) in HANDLES {
        let variable = name.to_lowercase();
        page += &format!("\n## {name}\n\n| Property | Type | Meaning |\n|---|---|---|\n");
        for property in properties_of(owner) {
            let (key, of) = (property.name, type_name(&property.of));
            page += &format!("| `{variable}.{key}` | {of} | {} |\n", property.doc);
        }
        if owner == Owner::Entity {
            page += "| Any other name | any | A field, which members see as the kind's rules say. Assigning nothing deletes it. |\n";
        }
        page += &function_table(owner, &format!("{variable}:"));
    }
    for module in modules() {
        page += &format!("\n## `{module}`\n{}", function_table(Owner::Module(module), &format!("{module}.")));
    }
    page + "\n## Global functions\n" + function_table(Owner::Global, "").as_str() + CLOSING
}

fn function_table(owner: Owner, prefix: &str) -> String {
    let rows: String = functions_of(owner).map(|function| function_row(function, prefix)).collect();
    if rows.is_empty() { rows } else { format!("\n| Call | Returns | What it does |\n|---|---|---|\n{rows}") }
}

fn function_row(function: &Function, prefix: &str) -> String {
    let takes_anything = is_logger(function) || function.name == "print";
    let params =
        if takes_anything { "value".to_owned() } else { comma_separated(function.params.iter().map(param)) };
    format!(
        "| `{prefix}{}({params})` | {} | {} |\n",
        function.name,
        type_name(&function.returns),
        function.doc
    )
}

fn param(param: &Param) -> String {
    match param.of {
        Type::Optional(inner) => format!("{}?: {}", param.name, type_name(inner)),
        Type::Data | Type::Local => format!("{}?: any", param.name),
        ref of => format!("{}: {}", param.name, type_name(of)),
    }
}

fn type_name(of: &Type) -> String {
    match of {
        Type::Nothing => String::new(),
        Type::Boolean => "boolean".into(),
        Type::Integer => "integer".into(),
        Type::Number => "number".into(),
        Type::Text => "text".into(),
        Type::Key => "text or integer".into(),
        Type::Data | Type::Local => "any".into(),
        Type::Map => "map".into(),
        Type::Room => "room".into(),
        Type::Zone => "zone".into(),
        Type::User => "user".into(),
        Type::Entity => "entity".into(),
        Type::Position => "entity or {x, y, z?}".into(),
        Type::Callback => "function".into(),
        Type::List(item) => format!("list of {}", type_name(item)),
        Type::Record(keys) => format!("{{{}}}", comma_separated(keys.iter().map(param))),
        Type::Either(first, second) => format!("{} or {}", type_name(first), type_name(second)),
        Type::Optional(inner @ (Type::Key | Type::Either(..))) => format!("({})?", type_name(inner)),
        Type::Optional(inner) => format!("{}?", type_name(inner)),
    }
}
