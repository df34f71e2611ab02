//! The way out of the mistakes that newcomers to Rhai make. Each hint is empty, or begins with a semicolon.

use innkeep_core::api::{self, Owner};
use innkeep_core::fault::did_you_mean;
use rhai::{AST, ASTFlags, EvalAltResult, ParseErrorType, ScriptFuncDef, Stmt};

use super::Program;
use super::faults::is_closure;

const NOTHING: &str =
    "; `()` is nothing, as a key that was never set is: set it first, or use `x ?? 0` or `x?.y`";
const HANDLE_TYPES: [&str; 4] = ["Room", "Zone", "User", "Entity"];

/// `line` is the one that the error names.
pub(super) fn for_syntax(error: &ParseErrorType, line: &str) -> &'static str {
    let first_word = line.split_whitespace().next().unwrap_or_default();
    match error {
        ParseErrorType::Reserved(word) => match word.as_str() {
            "nil" | "null" => "; nothing is written `()`",
            "var" => "; a variable begins with `let`",
            _ => "; choose another name, or as a map's key put it in quotes",
        },
        ParseErrorType::WrongFnDefinition => "; is a `}` missing above?",
        ParseErrorType::AssignmentToInvalidLHS(_) => {
            "; put what a call gives in a variable first, and assign through that"
        }
        ParseErrorType::MissingToken(..) if first_word == "local" => "; a variable begins with `let`",
        ParseErrorType::MissingToken(..) if first_word == "function" => "; a function begins with `fn`",
        ParseErrorType::MissingToken(..) if has_lua_method(line) => {
            "; a method is called with a dot, as in `room.after(…)`"
        }
        ParseErrorType::MissingToken(..) if has_bare_map(line) => "; a map is written `#{ x: 1 }`",
        ParseErrorType::MissingToken(token, _) if token == ";" => "; look at the end of the line before, too",
        _ => "",
    }
}

fn is_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn has_lua_method(line: &str) -> bool {
    line.match_indices(':').any(|(at, _)| {
        let after = &line[at + 1..];
        line[..at].ends_with(is_name)
            && after.starts_with(is_name)
            && after.trim_start_matches(is_name).starts_with('(')
    })
}

fn has_bare_map(line: &str) -> bool {
    line.match_indices('{').any(|(at, _)| {
        let after_key = line[at + 1..].trim_start().trim_start_matches(is_name);
        !line[..at].ends_with('#') && after_key.starts_with(':') && !after_key.starts_with("::")
    })
}

pub(super) fn for_error(program: &Program, file: &str, error: &EvalAltResult) -> String {
    let hint = match error {
        EvalAltResult::ErrorVariableNotFound(name, _) => return for_variable(program, file, name),
        EvalAltResult::ErrorFunctionNotFound(signature, _) => return for_function(program, file, signature),
        EvalAltResult::ErrorModuleNotFound(name, _) => {
            return format!("; begin the file with `import \"{name}\" as {name};`");
        }
        EvalAltResult::ErrorNonPureMethodCallOnConstant(..)
        | EvalAltResult::ErrorAssignmentToConstant(..) => {
            "; constants, settings and a room's view of a profile are read-only, \
             and so is data that a closure reads while its caller is using it"
        }
        EvalAltResult::ErrorDataRace(..) => {
            "; a closure cannot use the variable whose method calls it, so give it a copy made with `let`"
        }
        EvalAltResult::ErrorMismatchDataType(expected, actual, _) => {
            match (expected.as_str(), actual.as_str()) {
                ("bool", _) => {
                    "; a condition must be true or false, so ask `x != ()` to learn whether x is set"
                }
                (_, "()") => NOTHING,
                ("i64", "f64") => "; `to_int()` makes it whole",
                ("string", _) => "; a map's keys are text, such as `user.id` or `n.to_string()`",
                _ => "",
            }
        }
        EvalAltResult::ErrorDotExpr(cause, _) if cause.contains("type '()'") => NOTHING,
        EvalAltResult::ErrorIndexingType(of, _) if of.starts_with("()") => NOTHING,
        EvalAltResult::ErrorFor(_) => "; go through a map by its `keys()` or `values()`",
        _ => "",
    };
    hint.into()
}

/// A script's function is found before a method of that name, so one that wraps the method calls itself.
pub(super) fn for_overflow(program: &Program) -> String {
    let is_method =
        |name: &str| api::functions().any(|it| it.name == name && it.owners.iter().any(is_handle));
    let hiding = program.files.values().flat_map(functions_of).find(|defined| is_method(&defined.name));
    let hint = |name| format!("; `x.{name}(…)` calls your own `{name}` and not the API's, so rename that");
    hiding.map(|defined| hint(&defined.name)).unwrap_or_default()
}

fn is_handle(owner: &Owner) -> bool {
    !matches!(owner, Owner::Global | Owner::Module(_))
}

fn functions_of(tree: &AST) -> impl Iterator<Item = &ScriptFuncDef> {
    tree.iter_fn_def().map(|defined| &**defined).filter(|defined| !is_closure(&defined.name))
}

fn is_api_module(name: &str) -> bool {
    api::functions()
        .flat_map(|it| it.owners)
        .any(|owner| matches!(owner, Owner::Module(module) if *module == name))
}

fn for_variable(program: &Program, file: &str, path: &str) -> String {
    let (module, name) = path.rsplit_once("::").unwrap_or(("", path));
    let statements = || program.files.get(file).into_iter().flat_map(AST::statements);
    let is_constant = statements().find_map(|statement| match statement {
        Stmt::Var(definition, flags, _) if definition.0.name == name => {
            Some(flags.contains(ASTFlags::CONSTANT))
        }
        _ => None,
    });
    let is_imported = statements().any(|it| matches!(it, Stmt::Import(import, _) if import.1.name == name));
    match (module, is_constant) {
        ("", Some(true)) => format!("; inside a function, a top-level constant is `global::{name}`"),
        ("" | "global", Some(false)) => {
            "; functions do not see top-level variables, so make it a `const`, or keep it in `room.state`"
                .into()
        }
        ("", _) if is_imported || is_api_module(name) || ["test", "expect"].contains(&name) => {
            format!("; in Rhai its functions are called as `{name}::…`")
        }
        ("", _) if ["room", "zone", "user"].contains(&name) => {
            "; a function sees only its parameters, so pass it in".into()
        }
        ("" | "global", _) => String::new(),
        _ => format!("; a module shares a constant only as `export const {name}`"),
    }
}

/// `signature` is like `store::gte (string, string)`.
fn for_function(program: &Program, file: &str, signature: &str) -> String {
    let (path, types) = signature.split_once(" (").unwrap_or((signature, ""));
    let (module, name) = path.rsplit_once("::").unwrap_or(("", path));
    let types = Vec::from_iter(types.strip_suffix(')').unwrap_or(types).split(", "));
    let trees = program.files.iter().filter(|(other, _)| match module {
        "" if program.files.contains_key(file) => *other == file,
        "" => **other == program.main,
        _ => *other != file && !is_api_module(module),
    });
    let own = Vec::from_iter(trees.flat_map(|(_, tree)| functions_of(tree)));
    let fits = |owner: &Owner| match owner {
        Owner::Global => module.is_empty(),
        Owner::Module(of) => *of == module,
        _ => module.is_empty() && HANDLE_TYPES.contains(&types[0]),
    };
    let api = Vec::from_iter(api::functions().filter(|it| it.owners.iter().any(fits)).map(|it| it.name));
    match name {
        _ if let Some(defined) = own.iter().find(|defined| defined.name == name) => {
            format!(
                "; `{name}` takes ({})",
                Vec::from_iter(defined.params.iter().map(|it| it.as_str())).join(", ")
            )
        }
        "!" => "; a condition must be true or false, so ask `x == ()` to learn whether x is not set".into(),
        _ if types[0] == "()" || (types.contains(&"()") && !name.starts_with(is_name)) => NOTHING.into(),
        "print" => "; `log::info` takes several values".into(),
        "rand" | "random" => "; chance comes from `room.random()`".into(),
        "assert" => "; a test says `expect::that(…)`, and a handler `fail(…)`".into(),
        _ if api.contains(&name) => String::new(),
        _ => did_you_mean(name, own.iter().map(|defined| defined.name.as_str()).chain(api)),
    }
}
