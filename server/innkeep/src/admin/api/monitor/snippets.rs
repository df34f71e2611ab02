//! Running an owner's code in a live room.

use std::sync::Arc;

use axum::extract::State;
use innkeep_core::extension::SNIPPET;
use innkeep_core::room::{Intervention, Level, SnippetCause, SnippetError};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::excerpt::Excerpt;
use super::reach;
use super::visit::{Seen, Visit};
use crate::admin::Context;
use crate::admin::api::extract::{Json, Path};
use crate::admin::api::routes::Did;
use crate::admin::error::ApiError;
use crate::zone::Door;

pub(super) const MAX_CODE_BYTES: usize = 64 << 10;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SnippetRequest {
    /// Up to 64 KiB, in the language of the room's script: statements, or an expression alone.
    code: String,
}

/// Exactly one of `value` and `error` is set.
#[derive(Serialize, ToSchema)]
pub(super) struct SnippetResult {
    /// What it returned. To see past a cut, run a snippet that returns that part.
    value: Option<Excerpt>,
    error: Option<SnippetFault>,
    /// The first 200 lines from `print` and `log`, which do not reach the server's log.
    printed: Vec<PrintedLine>,
    /// How many more there were.
    lines_dropped: usize,
}

#[derive(Serialize, ToSchema)]
pub(super) struct SnippetFault {
    cause: String,
    /// The line of the snippet, where that is known.
    line: Option<usize>,
    /// The code given to `fail`, or the store's.
    code: Option<String>,
    /// Set if it went wrong inside one of the script's own functions. From the game folder.
    script_file: Option<String>,
    script_line: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct PrintedLine {
    level: PrintedLevel,
    text: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum PrintedLevel {
    Info,
    Warn,
    Error,
}

impl From<SnippetError> for SnippetFault {
    fn from(SnippetError { line, cause }: SnippetError) -> Self {
        let (cause, code, place) = match cause {
            SnippetCause::Refused(refusal) => (refusal.message, Some(refusal.code.0.into()), None),
            SnippetCause::Broke(fault) => {
                (fault.cause, None, (fault.file != SNIPPET).then_some((fault.file, fault.line)))
            }
        };
        let (script_file, script_line) = place.unzip();
        Self { cause, line, code, script_file, script_line }
    }
}

impl From<(Level, String)> for PrintedLine {
    fn from((level, text): (Level, String)) -> Self {
        let level = match level {
            Level::Info => PrintedLevel::Info,
            Level::Warn => PrintedLevel::Warn,
            Level::Error => PrintedLevel::Error,
        };
        Self { level, text }
    }
}

/// Run a snippet in a room, or in a zone's own script
///
/// It runs as a handler does, with `room` or `zone` in scope and the script's functions at hand: on the
/// same budget, as one store transaction, and answered once that is on disk. An error in it is still
/// a 200, since what it changed in the room before then stays changed. Where no script runs, the answer
/// is 409 with the code `no_script`.
#[utoipa::path(post, path = "/api/rooms/{room}/snippets", tag = "monitor", params(("room" = String, Path)),
    request_body = SnippetRequest,
    responses((status = OK, body = SnippetResult), (status = SERVICE_UNAVAILABLE, body = ApiError)))]
pub(super) async fn run_snippet(
    State(context): State<Arc<Context>>,
    Path(room): Path<String>,
    Json(SnippetRequest { code }): Json<SnippetRequest>,
) -> Result<(Did, Seen), ApiError> {
    if code.len() > MAX_CODE_BYTES {
        return Err(
            ApiError::too_large(format!("A snippet has {} KiB at most.", MAX_CODE_BYTES >> 10)).at("code")
        );
    }
    let code = innkeep_core::fault::text_of(SNIPPET, code.as_bytes()).map_err(anyhow::Error::from)?;
    if code.trim().is_empty() {
        return Err(ApiError::invalid("code", "Write some code to run."));
    }
    let door = reach::room(&context, &room)?;
    // The code itself may hold secrets, and the audit log is no place for those.
    let did = format!("ran a snippet of {} bytes in {}", code.len(), reach::name_of(&door));
    Ok((Did(did), Visit::Snippet(code).pay(&door).await?))
}

pub(super) async fn run(door: &Door, code: String) -> Result<SnippetResult, ApiError> {
    let run = reach::intervene(door, Intervention::Snippet(code)).await?;
    let run = run.ok_or_else(|| anyhow::anyhow!("the room answered a snippet with nothing"))?;
    let (value, error) = match run.outcome {
        Ok(value) => (Some(value.into()), None),
        Err(error) => (None, Some(error.into())),
    };
    let printed = run.printed.lines.into_iter().map(Into::into).collect();
    Ok(SnippetResult { value, error, printed, lines_dropped: run.printed.dropped })
}
