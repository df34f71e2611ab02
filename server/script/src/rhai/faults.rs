//! Rhai's errors as faults: a file, a line, and a cause that says what to do.

use innkeep_core::extension::SNIPPET;
use innkeep_core::fault::Fault;
use innkeep_core::value::{Export, Value};
use rhai::{Dynamic, EvalAltResult, ParseError, Position};

use super::convert::{export, noun};
use super::running::TOO_DEEP;
use super::{Program, hints};

const MAX_CAUSE_BYTES: usize = 2000;
/// What Rhai's messages have of Rust, and what stands in its place.
const RUST_NAMES: [(&str, &str); 2] =
    [("&str | ImmutableString | String", "string"), ("innkeep_script::rhai::handles::", "")];

pub(super) fn of_syntax(file: &str, text: &str, error: &ParseError) -> Fault {
    let last_line = text.lines().count();
    let line = error.position().line().unwrap_or(last_line).min(last_line);
    let (error, source) = (error.err_type(), text.lines().nth(line.saturating_sub(1)).unwrap_or_default());
    Fault::new(file, line, format!("{error}{}", hints::for_syntax(error, source)))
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
    let said = match error {
        EvalAltResult::ErrorRuntime(thrown, _) | EvalAltResult::ErrorTerminated(thrown, _) => {
            thrown_text(thrown)
        }
        EvalAltResult::ErrorStackOverflow(_) => TOO_DEEP.to_owned(),
        _ => RUST_NAMES.iter().fold(error.to_string(), |text, (rust, rhai)| text.replace(rust, rhai)),
    };
    let hint =
        if said == TOO_DEEP { hints::for_overflow(program) } else { hints::for_error(program, file, error) };
    said + hint.as_str()
}

fn thrown_text(thrown: &Dynamic) -> String {
    // The export bounds the size and depth of what is printed.
    match export(thrown, &mut Export::strict(), &Value::Null) {
        Ok(Value::Null) => "`throw` without a value".to_owned(),
        Ok(_) => thrown.to_string(),
        Err(_) => format!("the script threw {}", noun(thrown)),
    }
}
