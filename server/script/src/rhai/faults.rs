//! Rhai's errors as faults: a file, a line, and a cause that says what to do.

use innkeep_core::api;
use innkeep_core::extension::SNIPPET;
use innkeep_core::fault::{Fault, did_you_mean};
use innkeep_core::value::{Export, Value};
use rhai::{AST, ASTFlags, Dynamic, EvalAltResult, ParseError, Position, Stmt};

use super::Program;
use super::convert::{export, noun};
use super::running::TOO_DEEP;

const MAX_CAUSE_BYTES: usize = 2000;

pub(super) fn of_syntax(file: &str, text: &str, error: &ParseError) -> Fault {
    let last_line = text.lines().count();
    let line = error.position().line().unwrap_or(last_line).min(last_line);
    Fault::new(file, line, error.err_type().to_string())
}

/// Finds the innermost place that `error` names. `place` stands in if it names none.
pub(super) fn of_error(program: &Program, mut error: EvalAltResult, mut place: Fault) -> Fault {
    let mut file = if place.file == SNIPPET { SNIPPET.to_owned() } else { program.main.clone() };
    loop {
        if let Some(line) = error.take_position().line() {
            place = Fault::new(&file, line, "");
        }
        error = match error {
            EvalAltResult::ErrorInFunctionCall(function, source, inner, _) => {
                if let Some(home) = closure_home(program, &function) {
                    file = home.to_owned();
                } else if program.files.contains_key(&source) || source == SNIPPET {
                    file = source;
                }
                *inner
            }
            EvalAltResult::ErrorInModule(module, inner, _) => {
                file = module;
                *inner
            }
            error => {
                let mut cause = cause(program, &file, &error);
                cause.truncate(cause.floor_char_boundary(MAX_CAUSE_BYTES));
                return Fault { cause, ..place };
            }
        };
    }
}

/// Rhai says that a closure belongs to whichever file called it.
fn closure_home<'a>(program: &'a Program, function: &str) -> Option<&'a str> {
    let mut files = program.files.iter().filter(|_| is_closure(function));
    let (file, _) = files.find(|(_, tree)| tree.iter_fn_def().any(|defined| defined.name == function))?;
    Some(file)
}

pub(super) fn is_closure(function: &str) -> bool {
    function.starts_with("anon$")
}

pub(super) fn at(file: &str, position: Position) -> Fault {
    Fault::new(file, position.line().unwrap_or(1), "")
}

fn cause(program: &Program, file: &str, error: &EvalAltResult) -> String {
    match error {
        EvalAltResult::ErrorRuntime(thrown, _) | EvalAltResult::ErrorTerminated(thrown, _) => {
            thrown_text(thrown)
        }
        EvalAltResult::ErrorStackOverflow(_) => TOO_DEEP.to_owned(),
        EvalAltResult::ErrorVariableNotFound(name, _) => {
            format!("{error}{}", variable_hint(program, file, name))
        }
        EvalAltResult::ErrorFunctionNotFound(signature, _) => {
            format!("{error}{}", function_hint(program, file, signature))
        }
        EvalAltResult::ErrorNonPureMethodCallOnConstant(..)
        | EvalAltResult::ErrorAssignmentToConstant(..) => format!(
            "{error}; constants, settings and a room's view of a profile are read-only, \
             and so is data that a closure reads while its caller is using it"
        ),
        EvalAltResult::ErrorDataRace(..) => format!(
            "{error}; a closure cannot use the variable whose method calls it, so give it a copy made with `let`"
        ),
        _ => error.to_string(),
    }
}

fn thrown_text(thrown: &Dynamic) -> String {
    // The export bounds the size and depth of what is printed.
    match export(thrown, &mut Export::strict(), &Value::Null) {
        Ok(Value::Null) => "`throw` without a value".to_owned(),
        Ok(_) => thrown.to_string(),
        Err(_) => format!("the script threw {}", noun(thrown)),
    }
}

fn variable_hint(program: &Program, file: &str, name: &str) -> String {
    let definition =
        program.files.get(file).into_iter().flat_map(AST::statements).find_map(|statement| match statement {
            Stmt::Var(definition, flags, _) if definition.0.name == name => Some(flags),
            _ => None,
        });
    match definition {
        Some(flags) if flags.contains(ASTFlags::CONSTANT) => {
            format!("; inside a function, a top-level constant is `global::{name}`")
        }
        Some(_) => "; functions do not see top-level variables, so keep it in `room.state`".to_owned(),
        None if api::functions()
            .any(|function| function.owners.iter().any(|owner| is_module(*owner, name))) =>
        {
            format!("; in Rhai its functions are called as `{name}::…`")
        }
        None => String::new(),
    }
}

fn is_module(owner: api::Owner, name: &str) -> bool {
    matches!(owner, api::Owner::Module(module) if module == name)
}

/// `signature` is like `store::gte (string, string)`.
fn function_hint(program: &Program, file: &str, signature: &str) -> String {
    let path = signature.split(' ').next().unwrap_or(signature);
    let name = path.rsplit("::").next().unwrap_or(path);
    let own = program
        .files
        .get(file)
        .unwrap_or(&program.files[&program.main])
        .iter_fn_def()
        .map(|function| function.name.as_str());
    let known: Vec<&str> =
        own.filter(|name| !is_closure(name)).chain(api::functions().map(|f| f.name)).collect();
    if known.contains(&name) { String::new() } else { did_you_mean(name, known) }
}
