//! Closing or waking a room, kicking a user and making an announcement.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::protocol::{Event, Outgoing};
use innkeep_core::refusal::quoted;
use innkeep_core::room::Intervention;
use innkeep_core::value::Value;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::reach;
use super::visit::Visit;
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path};
use crate::admin::api::routes::Did;
use crate::admin::error::ApiError;
use crate::session::Parcels;
use crate::zone::UserRow;

const MAX_REASON_CHARS: usize = 500;
const MAX_ANNOUNCEMENT_CHARS: usize = 1000;
const DEFAULT_REASON: &str = "an operator has removed you";

#[derive(Serialize, ToSchema)]
pub(super) struct RoomClosing {
    /// False if the room is busy. It takes nobody new, and closes when it has worked through its mail.
    closed: bool,
    /// A room that is always there opens afresh, with a new id.
    reopens: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct KickRequest {
    /// A room's id, to take only that seat. Without it the login ends.
    room: Option<String>,
    /// The player sees it.
    #[schema(max_length = 500)]
    reason: Option<String>,
}

/// It goes to everyone on the server, unless one of `zone`, `room` and `user` is given.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Announcement {
    #[schema(min_length = 1, max_length = 1000)]
    text: String,
    zone: Option<String>,
    /// A room's id.
    room: Option<String>,
    /// A user's id.
    user: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Announced {
    /// How many users it was sent to.
    recipients: usize,
}

fn check_length(field: &str, text: &str, max_chars: usize) -> Result<(), ApiError> {
    if text.chars().count() > max_chars {
        return Err(ApiError::invalid(
            field,
            format!("The {field} may have {max_chars} characters at most."),
        ));
    }
    Ok(())
}

/// Close a room
///
/// Its members get `left` with the reason `closed`, and its `on_leave` and `on_close` run. A persistent
/// room is deleted from disk, and a stranded one without any handler.
#[utoipa::path(post, path = "/api/rooms/{room}/close", tag = "monitor", params(("room" = String, Path)),
    responses((status = OK, body = RoomClosing)))]
pub(super) async fn close_room(
    State(context): State<Arc<Context>>,
    Path(room): Path<String>,
) -> Result<(Did, Json<RoomClosing>), ApiError> {
    let door = reach::room(&context, &room)?;
    if door.room == ZONE_ROOM {
        return Err(ApiError::bad_request(
            "A zone's own script runs for as long as the zone does; turn the zone off.",
        ));
    }
    let did = Did(format!("closed {}", reach::name_of(&door)));
    let reopens = door.zone.room_row(door.room).is_some_and(|row| row.room_type.is_none());
    Ok((did, Json(RoomClosing { closed: door.close().await, reopens })))
}

/// Wake a sleeping room, or try a stranded one again
///
/// It stays awake for as long as it is read at least every 10 seconds.
#[utoipa::path(post, path = "/api/rooms/{room}/wake", tag = "monitor", params(("room" = String, Path)),
    responses((status = NO_CONTENT), (status = CONFLICT, body = ApiError), (status = SERVICE_UNAVAILABLE, body = ApiError)))]
pub(super) async fn wake_room(
    State(context): State<Arc<Context>>,
    Path(room): Path<String>,
) -> Result<(Did, StatusCode), ApiError> {
    let door = reach::room(&context, &room)?;
    door.wake().await?;
    Ok((Did(format!("woke {}", reach::name_of(&door))), StatusCode::NO_CONTENT))
}

/// Kick a user from the zone, or from one room
#[utoipa::path(post, path = "/api/users/{user}/kick", tag = "monitor", params(("user" = String, Path)),
    request_body = KickRequest, responses((status = NO_CONTENT), (status = SERVICE_UNAVAILABLE, body = ApiError)))]
pub(super) async fn kick_user(
    State(context): State<Arc<Context>>,
    Path(user): Path<String>,
    Json(KickRequest { room, reason }): Json<KickRequest>,
) -> Result<(Did, StatusCode), ApiError> {
    let reason = reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty());
    check_length("reason", reason.unwrap_or_default(), MAX_REASON_CHARS)?;
    let (user, told) = (reach::user(&context, &user)?, reason.unwrap_or(DEFAULT_REASON));
    let place = match room {
        Some(room) => {
            let door = reach::room(&context, &room).map_err(|error| error.at("room"))?;
            let place = reach::name_of(&door);
            Visit::intervention(&Intervention::Kick { user: user.id, reason: Some(told.into()) })
                .pay(&door)
                .await?;
            place
        }
        None => {
            user.zone.direct(|directory| directory.kick(user.id, Some(told)));
            user.zone.name().to_string()
        }
    };
    let why = reason.map(|reason| format!(": {}", quoted(reason))).unwrap_or_default();
    Ok((
        Did(format!("kicked {} ({}) from {place}{why}", quoted(&user.name), user.id)),
        StatusCode::NO_CONTENT,
    ))
}

/// Send an announcement
///
/// Clients get a `message` with the name `announcement` and the data `{"text": …}`. No script sees it.
#[utoipa::path(post, path = "/api/announcements", tag = "monitor", request_body = Announcement,
    responses((status = OK, body = Announced)))]
pub(super) async fn announce(
    State(context): State<Arc<Context>>,
    Json(announcement): Json<Announcement>,
) -> Result<(Did, Json<Announced>), ApiError> {
    let text = announcement.text.trim().to_owned();
    check_length("text", &text, MAX_ANNOUNCEMENT_CHARS)?;
    if text.is_empty() {
        return Err(ApiError::invalid("text", "Write something to announce."));
    }
    let sending = blocking(move || {
        let (audience, users) = audience(&context, &announcement)?;
        let data = Value::map([("text", text.as_str().into())]);
        let message =
            Outgoing::new(Event::Message { room: None, name: "announcement".into(), data, from: None });
        let mut parcels = Parcels::default();
        let recipients =
            users.iter().filter(|user| user.peer.send_if_logged_in(&message, &mut parcels)).count();
        parcels.send();
        Ok((Did(format!("announced to {audience}: {}", quoted(&text))), Json(Announced { recipients })))
    });
    sending.await?
}

/// In words, and in person.
fn audience(context: &Context, announcement: &Announcement) -> Result<(String, Vec<UserRow>), ApiError> {
    Ok(match (&announcement.zone, &announcement.room, &announcement.user) {
        (None, None, None) => {
            ("everyone".into(), context.zones.all().iter().flat_map(|zone| zone.user_rows(None)).collect())
        }
        (Some(name), None, None) => {
            (name.clone(), reach::zone(context, name).map_err(|error| error.at("zone"))?.user_rows(None))
        }
        (None, Some(room), None) => {
            let door = reach::room(context, room).map_err(|error| error.at("room"))?;
            (reach::name_of(&door), door.zone.user_rows(Some(door.room).filter(|&room| room != ZONE_ROOM)))
        }
        (None, None, Some(user)) => {
            let user = reach::user(context, user).map_err(|error| error.at("user"))?;
            (format!("{} ({})", quoted(&user.name), user.id), vec![user])
        }
        (zone, ..) => {
            let field = if zone.is_some() { "zone" } else { "room" };
            return Err(ApiError::invalid(field, "Give only one of zone, room and user."));
        }
    })
}
