//! `expect`: what must be so for a test to pass.

use innkeep_core::api::Type;
use innkeep_core::refusal::{Code, quoted};
use innkeep_core::value::Value;
use innkeep_script::testing::{Kind, Owner, Param};

use super::{ANY, DONE, Entry, MAYBE_TEXT, NOTHING, NUMBER, Outcome, TEXT, function, param, text};
use crate::testing::compare::mismatch;
use crate::testing::trial::{Raised, Trial};

const EXPECT: Owner = Owner::Module("expect");
const NOTE: Param = param("note", MAYBE_TEXT);
const ACTION: Param = param("action", Kind::Action);
const DEFAULT_TOLERANCE: f64 = 1e-6;

pub(super) const CALLS: &[Entry] = &[
    function(
        (EXPECT, "that"),
        &[param("condition", Kind::Condition), NOTE],
        NOTHING,
        "Fails if the condition is false or nothing. A failure shows `note`.",
        |_, _, args| match args[0] {
            Value::Bool(true) => DONE,
            _ => Err(args[1].as_str().unwrap_or("the condition does not hold").into()),
        },
    ),
    function(
        (EXPECT, "equal"),
        &[param("actual", ANY), param("expected", ANY), NOTE],
        NOTHING,
        "Fails unless the two are equal at every depth. 2 equals 2.0, and a player or a room equals its id.",
        |trial, _, args| match mismatch(&args[0], &args[1], trial.lists) {
            Some(both) => Err(format!("{}{both}", args[2].as_str().unwrap_or("the values differ")).into()),
            None => DONE,
        },
    ),
    function(
        (EXPECT, "near"),
        &[
            param("actual", NUMBER),
            param("expected", NUMBER),
            param("tolerance", Kind::Plain(Type::Optional(&Type::Number))),
        ],
        NOTHING,
        "Fails if the numbers differ by more than `tolerance`, which is 0.000001 unless given.",
        |_, _, args| {
            let [actual, expected] = [0, 1].map(|at| args[at].as_f64().unwrap_or_default());
            let tolerance = args[2].as_f64().unwrap_or(DEFAULT_TOLERANCE);
            if (actual - expected).abs() <= tolerance {
                return DONE;
            }
            let both = format!("\n  actual:   {actual}\n  expected: {expected}");
            Err(format!("the numbers differ by more than {tolerance}{both}").into())
        },
    ),
    function(
        (EXPECT, "refused"),
        &[param("code", TEXT), ACTION],
        TEXT,
        "Runs `action`, and fails unless a player is refused there with this code. Gives the refusal's message.",
        |trial, _, args| {
            let code = text(&args[0]);
            let actual = match raised_in(trial, &args[1])? {
                Some(Raised::Refused(refusal)) if refusal.code.0 == code => {
                    return Ok(refusal.message.as_str().into());
                }
                Some(Raised::Broke(errors)) if code == Code::SCRIPT_ERROR.0 => {
                    return excuse(trial, &errors, "");
                }
                Some(refused @ Raised::Refused(_)) => refused.words(),
                Some(_) => return Err(Raised::Foreign),
                None => "no refusal".to_owned(),
            };
            Err(format!("the outcomes differ\n  actual:   {actual}\n  expected: refused with `{code}`")
                .into())
        },
    ),
    function(
        (EXPECT, "error"),
        &[param("text", TEXT), ACTION],
        TEXT,
        "Runs `action`, and fails unless the game has an error there whose message holds `text`. Gives the message.",
        |trial, _, args| match raised_in(trial, &args[1])? {
            Some(Raised::Broke(errors)) => excuse(trial, &errors, text(&args[0])),
            Some(_) => Err(Raised::Foreign),
            None => Err(other_errors("no error", text(&args[0]))),
        },
    ),
];

/// What ended an action, given the text of its error. `None` if it returned.
fn raised_in(trial: &mut Trial, error: &Value) -> Result<Option<Raised>, Raised> {
    let Some(error) = error.as_str() else { return Ok(None) };
    // The action may have caught what the last call raised, and then failed in a way of its own.
    trial.raised.take().filter(|raised| error.contains(&raised.words())).map(Some).ok_or(Raised::Foreign)
}

fn excuse(trial: &mut Trial, errors: &[String], wanted: &str) -> Outcome {
    let found = errors.iter().find(|error| error.contains(wanted));
    let found = found.ok_or_else(|| other_errors(&errors[0], wanted))?;
    trial.unexpected.truncate(trial.unexpected.len().saturating_sub(errors.len()));
    Ok(found.as_str().into())
}

fn other_errors(actual: &str, wanted: &str) -> Raised {
    format!("the outcomes differ\n  actual:   {actual}\n  expected: an error with {}", quoted(wanted)).into()
}
