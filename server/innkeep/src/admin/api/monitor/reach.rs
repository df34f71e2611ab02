//! Finding the zone, room or user that a request names, and wording why it could not be reached.

use std::sync::Arc;

use axum::http::StatusCode;
use innkeep_core::refusal::quoted;
use innkeep_core::room::{Declined, Intervention, SnippetRun};
use innkeep_core::value::BadPlace;

use crate::admin::Context;
use crate::admin::error::ApiError;
use crate::zone::{Door, Unreached, UserRow, Zone};

pub(in crate::admin::api) fn zone(context: &Context, name: &str) -> Result<Arc<Zone>, ApiError> {
    context
        .zones
        .get(name)
        .ok_or_else(|| ApiError::not_found(format!("No zone {} is running.", quoted(name))))
}

pub(super) fn room(context: &Context, id: &str) -> Result<Door, ApiError> {
    let door = id.parse().ok().and_then(|key| context.zones.door(&key));
    door.ok_or_else(|| ApiError::not_found(format!("No room with the id {} is open.", quoted(id))))
}

pub(super) fn user(context: &Context, id: &str) -> Result<UserRow, ApiError> {
    let row = id.parse().ok().and_then(|user| context.zones.user_row(user));
    row.ok_or_else(|| ApiError::not_found(format!("No user with the id {} is logged in.", quoted(id))))
}

/// For the audit log.
pub(super) fn name_of(door: &Door) -> String {
    let zone = door.zone.name();
    let row = door.zone.room_row(door.room);
    row.map_or_else(|| format!("the script of {zone}"), |row| format!("the room {} of {zone}", row.name))
}

pub(super) fn not_a_member() -> ApiError {
    ApiError::not_found("That user is not in this room.")
}

pub(super) async fn intervene(
    door: &Door,
    intervention: Intervention,
) -> Result<Option<SnippetRun>, ApiError> {
    door.intervene(intervention).await?.map_err(|declined| match declined {
        Declined::NotAMember => not_a_member(),
        Declined::NoScript => ApiError::new(
            StatusCode::CONFLICT,
            "no_script",
            "No script runs here, so there is nothing to run a snippet in.",
        ),
        Declined::Changed => {
            ApiError::conflict("That var has changed meanwhile, and was left as it is.").at("expected")
        }
        Declined::BadPlace(BadPlace::Missing) => {
            ApiError::conflict("The vars have no such place; they may have changed meanwhile.").at("path")
        }
        Declined::BadPlace(bad @ BadPlace::ReservedKey) => {
            ApiError::invalid("path", format!("That cannot be: {bad}."))
        }
        Declined::BadPlace(bad) => ApiError::invalid("value", format!("That cannot be: {bad}.")),
        Declined::TooLarge { limit_bytes } => {
            ApiError::too_large(format!("That would make the vars larger than vars_bytes, {limit_bytes}."))
                .at("value")
        }
        Declined::StoreFailed => ApiError::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "store_failed",
            "The snippet ran, but its writes could not be stored; the log says why.",
        ),
    })
}

impl From<Unreached> for ApiError {
    fn from(unreached: Unreached) -> Self {
        match unreached {
            Unreached::Gone => Self::not_found("The room has closed."),
            Unreached::Asleep => Self::new(
                StatusCode::CONFLICT,
                "room_asleep",
                "The room is empty, and sleeps on disk. Wake it to look inside.",
            ),
            Unreached::Stranded => Self::new(
                StatusCode::CONFLICT,
                "room_stranded",
                "The room cannot come back from disk; the overview says why.",
            ),
            Unreached::Busy => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "room_busy",
                "The room is too busy to answer just now. Nothing was changed.",
            ),
        }
    }
}
