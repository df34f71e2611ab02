//! Looking deeper into a room's data, and changing its vars.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::extension::Slot;
use innkeep_core::id::UserId;
use innkeep_core::room::{Intervention, Subject, VarEdit};
use innkeep_core::value::{Change, Focus, Key, Step, Value};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::excerpt::{Excerpt, VarStep, parse_path};
use super::reach;
use super::search::given;
use super::visit::{Seen, Visit};
use crate::admin::Context;
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::routes::Did;
use crate::admin::auth::{Caller, Role};
use crate::admin::error::ApiError;
use crate::zone::Door;

const MAX_AUDITED_STEPS: usize = 8;

#[derive(Clone, Copy, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum LookSubject {
    State,
    Vars,
    MemberVars,
    Secret,
    Profile,
    Entity,
    Timer,
}

#[derive(Deserialize, Serialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct LookQuery {
    /// `state`, `secret` and `timer` take the role operator.
    #[param(inline)]
    of: LookSubject,
    /// Of the member, entity or timer.
    id: Option<String>,
    /// The `path` of a cut, or a JSON list of keys and indexes such as `["board",2]`. In a Lua script's
    /// `state`, lists count from 1.
    path: Option<String>,
    /// How many entries to skip of the list or map at that path. In a map, 50,000 at most.
    offset: Option<usize>,
}

#[derive(Deserialize, Serialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct VarQuery {
    /// A member's id, for their vars instead of the room's.
    user: Option<String>,
    /// A JSON list of keys and indexes from 0, such as `["board",2]`.
    path: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct WholeVar {
    /// Null if there is nothing at the path.
    #[schema(value_type = serde_json::Value)]
    value: Value,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct VarSetting {
    /// A member's id, for their vars instead of the room's.
    user: Option<String>,
    /// Its last step may be a new key, or a list's length to add an item. Empty for all the vars.
    path: Vec<VarStep>,
    /// Replaces what is there; maps are not merged. In a map, null removes the key.
    #[serde(deserialize_with = "Value::deserialize")]
    #[schema(value_type = serde_json::Value)]
    value: Value,
    /// If given, what must be there now, or the answer is a conflict. Null stands for nothing.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<serde_json::Value>)]
    expected: Option<Value>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct VarDeletion {
    /// A member's id, for their vars instead of the room's.
    user: Option<String>,
    /// To a map's key, or to a list's item, whose followers move up.
    path: Vec<VarStep>,
    /// If given, what must be there now, or the answer is a conflict.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<serde_json::Value>)]
    expected: Option<Value>,
}

/// Tells a null from a field that is left out.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

fn member(user: &Option<String>) -> Result<Option<UserId>, ApiError> {
    let user = user.as_deref().map(str::parse).transpose();
    user.map_err(|()| ApiError::invalid("user", "Name the member by their id, such as u.7."))
}

impl LookQuery {
    fn subject(&self) -> Option<Subject> {
        let id = given(&self.id);
        let of_member = |slot: fn(UserId) -> Slot| id?.parse().ok().map(slot).map(Subject::Slot);
        match self.of {
            LookSubject::State => Some(Subject::Slot(Slot::State)),
            LookSubject::Vars => Some(Subject::Slot(Slot::Vars)),
            LookSubject::MemberVars => of_member(Slot::UserVars),
            LookSubject::Secret => of_member(Slot::Secret),
            LookSubject::Profile => of_member(Slot::Profile),
            LookSubject::Entity => id?.parse().ok().map(Subject::Entity),
            LookSubject::Timer => id?.parse().ok().map(Subject::Timer),
        }
    }
}

/// Look into one part of a room's data
///
/// Shows up to 100 entries of the list or map at the path, and 1,000 at all depths together. Text at
/// the path itself is cut at 16,000 bytes, and text further in at 200.
#[utoipa::path(get, path = "/api/rooms/{room}/look", tag = "monitor", params(("room" = String, Path), LookQuery),
    responses((status = OK, body = Excerpt), (status = SERVICE_UNAVAILABLE, body = ApiError)))]
pub(super) async fn look_into_room(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path(room): Path<String>,
    Query(query): Query<LookQuery>,
) -> Result<Seen, ApiError> {
    if matches!(query.of, LookSubject::State | LookSubject::Secret | LookSubject::Timer)
        && caller.role < Role::Operator
    {
        let message = "State, secrets and the data of timers take the role operator.";
        return Err(ApiError::new(StatusCode::FORBIDDEN, "denied", message));
    }
    Visit::Look(query).pay(&reach::room(&context, &room)?).await
}

pub(super) async fn look(door: &Door, query: LookQuery) -> Result<Excerpt, ApiError> {
    let subject = query.subject();
    let subject =
        subject.ok_or_else(|| ApiError::invalid("id", "Give the id of the member, entity or timer."))?;
    let (path, offset) = (parse_path(query.path.as_deref())?, query.offset.unwrap_or(0));
    let look =
        door.look(move |room, _| (room.look(&subject, Focus { path: &path, offset, ..Focus::WIDE }), path));
    let (glimpse, path) = look.await?;
    let glimpse =
        glimpse.ok_or_else(|| ApiError::not_found("There is nothing at that place now.").at("path"))?;
    Ok(Excerpt::at(path, glimpse))
}

/// Read one var whole, as for editing it
#[utoipa::path(get, path = "/api/rooms/{room}/vars", tag = "monitor", params(("room" = String, Path), VarQuery),
    responses((status = OK, body = WholeVar), (status = SERVICE_UNAVAILABLE, body = ApiError)))]
pub(super) async fn read_var(
    State(context): State<Arc<Context>>,
    Path(room): Path<String>,
    Query(query): Query<VarQuery>,
) -> Result<Seen, ApiError> {
    Visit::Var(query).pay(&reach::room(&context, &room)?).await
}

pub(super) async fn whole_var(door: &Door, query: VarQuery) -> Result<WholeVar, ApiError> {
    let (user, path) = (member(&query.user)?, parse_path(query.path.as_deref())?);
    let value = door.look(move |room, _| room.var(user, &path)).await?;
    Ok(WholeVar { value: value.ok_or_else(reach::not_a_member)? })
}

/// Set one of a room's or a member's vars
///
/// The script and the clients both see it. No handler runs.
#[utoipa::path(put, path = "/api/rooms/{room}/vars", tag = "monitor", params(("room" = String, Path)),
    request_body = VarSetting, responses((status = NO_CONTENT), (status = SERVICE_UNAVAILABLE, body = ApiError)))]
pub(super) async fn set_var(
    State(context): State<Arc<Context>>,
    Path(room): Path<String>,
    Json(VarSetting { user, path, value, expected }): Json<VarSetting>,
) -> Result<(Did, StatusCode), ApiError> {
    let path = path.into_iter().map(Key::from).collect();
    edit(&context, &room, VarEdit { user: member(&user)?, path, change: Change::Set(value), expected }).await
}

/// Delete one of a room's or a member's vars
#[utoipa::path(post, path = "/api/rooms/{room}/vars/delete", tag = "monitor", params(("room" = String, Path)),
    request_body = VarDeletion, responses((status = NO_CONTENT), (status = SERVICE_UNAVAILABLE, body = ApiError)))]
pub(super) async fn delete_var(
    State(context): State<Arc<Context>>,
    Path(room): Path<String>,
    Json(VarDeletion { user, path, expected }): Json<VarDeletion>,
) -> Result<(Did, StatusCode), ApiError> {
    if path.is_empty() {
        return Err(ApiError::invalid("path", "Name the var to delete. To delete all, set the vars to {}."));
    }
    let path = path.into_iter().map(Key::from).collect();
    edit(&context, &room, VarEdit { user: member(&user)?, path, change: Change::Remove, expected }).await
}

async fn edit(context: &Context, room: &str, edit: VarEdit) -> Result<(Did, StatusCode), ApiError> {
    let door = reach::room(context, room)?;
    if door.room == ZONE_ROOM {
        return Err(ApiError::bad_request("A zone's own script has no vars."));
    }
    let steps = edit.path.iter().take(MAX_AUDITED_STEPS).map(|key| match key {
        Key::Int(index) => Step::Index(*index).to_string(),
        Key::Text(key) | Key::Shown(key) => Step::Key(key.clone()).to_string(),
    });
    let verb = if edit.change == Change::Remove { "deleted" } else { "set" };
    let whose = edit.user.map(|user| format!(" of {user}")).unwrap_or_default();
    let did = format!("{verb} vars{}{whose} in {}", steps.collect::<String>(), reach::name_of(&door));
    Visit::intervention(&Intervention::EditVar(edit)).pay(&door).await?;
    Ok((Did(did), StatusCode::NO_CONTENT))
}
