//! The query string that says which part of the log is wanted.

use jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::admin::api::paging::limit_within;
use crate::admin::auth::Role;
use crate::admin::error::ApiError;
use crate::log::{Filter, Level, Search};

const MAX_TEXT_CHARACTERS: usize = 200;
const DEFAULT_RECORDS: usize = 100;
/// More than other lists allow, so that one request a second keeps up with a busy log.
pub(super) const MAX_RECORDS: usize = 2000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct LogQuery {
    /// The least severe level to include.
    #[param(inline)]
    level: Option<Level>,
    zone: Option<String>,
    /// A room's id.
    room: Option<String>,
    /// A user's id.
    user: Option<String>,
    extension: Option<String>,
    /// Sought in the message and in every field, whatever its case.
    #[param(max_length = 200)]
    text: Option<String>,
    /// From this time on.
    #[param(format = DateTime)]
    since: Option<String>,
    /// Before this time.
    #[param(format = DateTime)]
    until: Option<String>,
    /// Only records with a greater `seq`. To follow the log, pass the `cursor` of the last answer.
    after: Option<u64>,
    /// Only records with a smaller `seq`.
    before: Option<u64>,
    /// Gives the oldest matches rather than the newest. A download always starts with the oldest.
    oldest_first: Option<bool>,
    /// A download has no limit.
    #[param(minimum = 1, maximum = 2000, default = 100)]
    limit: Option<usize>,
}

impl LogQuery {
    pub fn into_search(self, role: Role) -> Result<Search, ApiError> {
        let filter = Filter {
            level: self.level.unwrap_or_default(),
            zone: text("zone", self.zone)?,
            room: text("room", self.room)?,
            user: text("user", self.user)?,
            extension: text("extension", self.extension)?,
            text: text("text", self.text)?.unwrap_or_default(),
            withholds_causes: !role.sees_causes(),
        };
        let (since, until) = (time("since", self.since)?, time("until", self.until)?);
        if since.zip(until).is_some_and(|(since, until)| until < since) {
            return Err(ApiError::invalid("until", "The time range ends before it begins."));
        }
        let limit = limit_within(self.limit.unwrap_or(DEFAULT_RECORDS), MAX_RECORDS)?;
        let (after, before, oldest_first) = (self.after, self.before, self.oldest_first.unwrap_or(false));
        Ok(Search { filter, after, before, since, until, oldest_first, limit })
    }
}

fn text(field: &str, text: Option<String>) -> Result<Option<String>, ApiError> {
    if text.as_ref().is_some_and(|text| text.chars().count() > MAX_TEXT_CHARACTERS) {
        return Err(ApiError::invalid(
            field,
            format!("Search for at most {MAX_TEXT_CHARACTERS} characters."),
        ));
    }
    Ok(text.filter(|text| !text.is_empty()))
}

fn time(field: &str, text: Option<String>) -> Result<Option<Timestamp>, ApiError> {
    let time = text.filter(|text| !text.is_empty()).map(|text| text.parse()).transpose();
    time.map_err(|_| {
        ApiError::invalid(field, "Write a time as 2026-01-31T23:59:00Z, or with another offset.")
    })
}
