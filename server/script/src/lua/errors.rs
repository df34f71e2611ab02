//! Errors on their way into a script, and out of it as faults with a file and a line.

use innkeep_core::api::Stop;
use innkeep_core::extension::SNIPPET;
use innkeep_core::fault::Fault;
use mlua::{Error, Function, Lua, Table};

use super::Program;

/// The chunk name of `prelude.luau`, whose frames are never to blame.
pub const PRELUDE: &str = "prelude";
/// All that Luau says when an allocation is refused.
pub const NO_MEMORY: &str = "not enough memory";
/// The room knows why it ended a handler, and takes only the place from the fault.
const ENDED: &str = "the handler was ended";
const TRACEBACK: &str = "stack traceback:\n";

/// The file and line of the innermost script function that is running.
pub fn caller(lua: &Lua) -> Option<(String, usize)> {
    let frames = (0..).map_while(|level| {
        lua.inspect_stack(level, |frame| {
            let source = frame.source().source?;
            let file = source.strip_prefix('=').filter(|&file| file != PRELUDE && file != "[C]")?;
            Some((file.to_owned(), frame.current_line()?))
        })
    });
    frames.flatten().next()
}

/// An error at the line that called the host.
pub fn raise(lua: &Lua, cause: impl Into<String>) -> Error {
    match caller(lua) {
        Some((file, line)) => Error::external(Fault::new(&file, line, cause)),
        None => Error::runtime(cause.into()),
    }
}

pub fn raise_stop(lua: &Lua, stop: Stop) -> Error {
    match stop {
        Stop::Error(cause) => raise(lua, cause),
        Stop::Ended => raise(lua, ENDED),
    }
}

/// What was first raised, before it passed through any callback.
fn root(mut error: &Error) -> &Error {
    while let Error::CallbackError { cause, .. } = error {
        error = cause;
    }
    error
}

/// The stack on which mlua holds values for Rust is in the VM's memory too.
pub fn is_out_of_memory(error: &Error) -> bool {
    matches!(root(error), Error::MemoryError(_) | Error::StackError)
}

/// What `pcall` gives a script for an error that came from Rust.
pub fn message(error: &Error) -> String {
    match root(error) {
        Error::RuntimeError(text) => split_traceback(text).0.to_owned(),
        other => other.to_string(),
    }
}

/// `fallback` gives the place of an error that names none.
pub fn fault(program: &Program, error: &Error, fallback: impl FnOnce() -> Fault) -> Fault {
    if let Some(fault) = root(error).downcast_ref::<Fault>() {
        return fault.clone();
    }
    let Error::RuntimeError(text) = root(error) else {
        return Fault { cause: message(error), ..fallback() };
    };
    let (cause, traceback) = split_traceback(text);
    if let Some((place, rest)) = place(program, cause) {
        return Fault { cause: rest.trim_start_matches(':').trim_start().to_owned(), ..place };
    }
    let innermost = traceback.lines().find_map(|frame| place(program, frame.trim_start()));
    let cause = cause.trim_start_matches(&format!("{PRELUDE}:0: ")).to_owned();
    Fault { cause, ..innermost.map_or_else(fallback, |(place, _)| place) }
}

/// Where a global function is defined, as a fault without a cause.
pub fn locate(program: &Program, globals: &Table, function: &str) -> Fault {
    let defined = globals.raw_get::<Function>(function).ok().and_then(|function| {
        let info = function.info();
        let source = info.source?;
        let file = source.strip_prefix('=').filter(|file| file.starts_with(&program.folder))?;
        Some(Fault::new(file, info.line_defined?, ""))
    });
    defined.unwrap_or_else(|| Fault::new(&program.file(&program.main), 1, ""))
}

/// The line of the snippet that was running, or had called what was, when `error` was raised.
pub fn snippet_line(error: &Error) -> Option<usize> {
    let traceback = match error {
        Error::CallbackError { traceback, .. } => traceback,
        Error::RuntimeError(text) => split_traceback(text).1,
        _ => return None,
    };
    traceback.lines().find_map(|frame| place_in(SNIPPET, frame.trim_start())).map(|(place, _)| place.line)
}

fn split_traceback(text: &str) -> (&str, &str) {
    text.rsplit_once(TRACEBACK).map_or((text, ""), |(cause, frames)| (cause.trim_end(), frames))
}

/// Reads a leading `FILE:LINE`, and gives it with the rest of the text.
fn place<'a>(program: &Program, text: &'a str) -> Option<(Fault, &'a str)> {
    place_in(SNIPPET, text)
        .or_else(|| program.chunks.keys().find_map(|path| place_in(&program.file(path), text)))
}

fn place_in<'a>(file: &str, text: &'a str) -> Option<(Fault, &'a str)> {
    let rest = text.strip_prefix(file)?.strip_prefix(':')?;
    let (line, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    Some((Fault::new(file, line.parse().ok()?, ""), rest))
}

pub fn syntax_fault(file: &str, text: &str, error: &Error) -> Fault {
    let Error::SyntaxError { message, .. } = error else { return Fault::new(file, 1, error.to_string()) };
    let placed = message.split_once(": ").and_then(|(line, cause)| Some((line.parse().ok()?, cause)));
    let (line, cause): (usize, _) = placed.unwrap_or((1, message));
    let hint = text.lines().nth(line.saturating_sub(1)).and_then(luau_way);
    Fault::new(file, line, hint.map_or_else(|| cause.to_owned(), |hint| format!("{cause}; {hint}")))
}

/// For a line that would be right in Lua 5.4.
fn luau_way(line: &str) -> Option<&'static str> {
    // What lies between quotes or in a comment is not syntax.
    let outside_quotes: String = line.split(['"', '\'', '`']).step_by(2).collect();
    let code = outside_quotes.split("--").next()?.trim().replace("~=", "");
    let has_any = |marks: &[&str]| marks.iter().any(|mark| code.contains(mark));
    if code.split_whitespace().any(|word| word == "goto") || code.starts_with("::") {
        Some("Luau has no `goto` or labels: use `continue`, `break` or `return`")
    } else if has_any(&["<const>", "<close>"]) {
        Some("Luau has no `<const>` or `<close>`: write a plain `local`")
    } else if has_any(&["&", "|", "~", "<<", ">>"]) && !has_any(&["&&", "||"]) {
        Some("Luau has no bit operators: use `bit32.band`, `bor`, `bxor`, `bnot`, `lshift` or `rshift`")
    } else {
        None
    }
}
