//! One room, or a zone's own script, as it is right now.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::room::{EntitySight, Interest, MemberSight, Tally, TimerSight};
use innkeep_core::value::Text;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::excerpt::Excerpt;
use super::reach;
use super::rooms::{RoomSummary, RoomTroubleKind};
use super::search::given;
use super::streams::{RoomStream, streams_of};
use super::visit::{Seen, Visit};
use crate::admin::Context;
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::paging::limit_within;
use crate::admin::api::players::PlayerRole;
use crate::admin::auth::{Caller, Role};
use crate::admin::error::ApiError;
use crate::zone::{Door, RoomTrouble, Unreached};

const DEFAULT_MEMBERS: usize = 25;
const MAX_MEMBERS: usize = 100;

/// Vars, secrets, profiles and entities are as clients last saw them.
#[derive(Serialize, ToSchema)]
pub(super) struct RoomDetail {
    #[serde(flatten)]
    summary: RoomSummary,
    /// Whether this is a zone's own script. Its members are the zone's users, and it has no vars or entities.
    is_zone_script: bool,
    /// The latest version of the extension that has loaded.
    newest_version: Option<String>,
    /// The latest of each kind in `troubles`.
    trouble_details: Vec<RoomTroubleDetail>,
    #[serde(flatten)]
    #[schema(inline)]
    inside: RoomInside,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct RoomInside {
    /// `lua` or `rhai`. Null if no script runs here.
    language: Option<String>,
    /// For Rhai it is an estimate.
    memory_bytes: Option<usize>,
    memory_limit_bytes: usize,
    /// 0 if it does not tick.
    tick_rate: u32,
    vars: Excerpt,
    /// Null for a viewer, and where no script runs.
    state: Option<Excerpt>,
    members: RoomMembers,
    entity_count: usize,
    /// The first 100, by name.
    entity_kinds: Vec<EntityKind>,
    /// Up to 20: the oldest of each kind.
    entities: Vec<RoomEntity>,
    /// Running behaviours: those of entities, and the room's own.
    machine_count: usize,
    /// The media streams that anyone publishes, by name.
    streams: Vec<RoomStream>,
    timer_count: usize,
    /// The next 50 that are due.
    timers: Vec<RoomTimer>,
    /// Those called since the room took up its version of the script, by name.
    handlers: Vec<HandlerFigures>,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct RoomMembers {
    /// One page, in the order they joined.
    items: Vec<RoomMember>,
    total: usize,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct RoomMember {
    id: String,
    name: String,
    role: PlayerRole,
    spectator: bool,
    /// Whether this is a player of the playground.
    test: bool,
    /// False while their seat waits for them to resume.
    connected: bool,
    ping_ms: u32,
    /// Inputs that wait for a tick. Null unless the script has `on_input`.
    queued_inputs: Option<usize>,
    /// Writes that were refused as `too_fast`. Null if there are none, and no kind has a `max_speed`.
    speed_violations: Option<u32>,
    /// Text, an integer or null.
    team: serde_json::Value,
    vars: Excerpt,
    profile: Excerpt,
    /// Null for a viewer.
    secret: Option<Excerpt>,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct EntityKind {
    kind: String,
    count: usize,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct RoomEntity {
    id: String,
    kind: String,
    /// A user's id.
    owner: Option<String>,
    fields: Excerpt,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct RoomTimer {
    id: i64,
    function: String,
    due_in_ms: f64,
    /// Null unless it repeats.
    period_ms: Option<f64>,
    /// Null for a viewer.
    data: Option<Excerpt>,
}

/// Times are by the wall clock, and so include waits for the store's keys.
#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct HandlerFigures {
    name: String,
    calls: u64,
    total_ms: f64,
    mean_ms: f64,
    longest_ms: f64,
    /// Neither a `fail` nor an overrun is one.
    errors: u64,
    /// Calls that ran out of time or memory.
    overruns: u64,
    /// Calls that were left out, because the handler keeps overrunning.
    skipped: u64,
}

#[derive(Serialize, ToSchema)]
pub(super) struct RoomTroubleDetail {
    kind: RoomTroubleKind,
    handler: Option<String>,
    /// From the game folder.
    file: Option<String>,
    line: Option<usize>,
    cause: String,
    /// How often this kind has come without a pause of 30 seconds.
    count: u64,
    seconds_ago: u64,
}

#[derive(Deserialize, Serialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct RoomInterest {
    /// How many members to skip.
    offset: Option<usize>,
    /// How many members to show.
    #[param(minimum = 1, maximum = 100, default = 25)]
    limit: Option<usize>,
    /// Sample only the entities of this kind.
    kind: Option<String>,
}

pub(super) fn ms(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

impl From<(Text, usize)> for EntityKind {
    fn from((kind, count): (Text, usize)) -> Self {
        Self { kind: kind.into(), count }
    }
}

impl From<EntitySight> for RoomEntity {
    fn from(EntitySight { id, kind, owner, fields }: EntitySight) -> Self {
        Self {
            id: id.to_string(),
            kind: kind.into(),
            owner: owner.map(|user| user.to_string()),
            fields: fields.into(),
        }
    }
}

impl From<TimerSight> for RoomTimer {
    fn from(TimerSight { id, function, due_in, period, data }: TimerSight) -> Self {
        Self {
            id,
            function: function.into(),
            due_in_ms: ms(due_in),
            period_ms: period.map(ms),
            data: data.map(Into::into),
        }
    }
}

impl From<(Text, Tally)> for HandlerFigures {
    fn from((name, Tally { calls, time, longest, errors, overruns, skipped }): (Text, Tally)) -> Self {
        let (total_ms, longest_ms) = (ms(time), ms(longest));
        let mean_ms = total_ms / calls.max(1) as f64;
        Self { name: name.into(), calls, total_ms, mean_ms, longest_ms, errors, overruns, skipped }
    }
}

impl From<RoomTrouble> for RoomTroubleDetail {
    fn from(RoomTrouble { trouble, count, last_at, .. }: RoomTrouble) -> Self {
        let (file, line) = trouble.place.clone().unzip();
        Self {
            kind: trouble.kind.into(),
            handler: trouble.handler.as_ref().map(ToString::to_string),
            file,
            line,
            cause: trouble.cause.clone(),
            count,
            seconds_ago: last_at.elapsed().as_secs(),
        }
    }
}

/// Without what only the directory knows.
impl From<MemberSight> for RoomMember {
    fn from(member: MemberSight) -> Self {
        let MemberSight {
            user,
            name,
            is_spectator,
            ping_ms,
            queued_inputs,
            speed_violations,
            team,
            vars,
            profile,
            secret,
        } = member;
        Self {
            id: user.to_string(),
            name: name.into(),
            role: PlayerRole::Guest,
            spectator: is_spectator,
            test: false,
            connected: false,
            ping_ms,
            queued_inputs,
            speed_violations,
            team: serde_json::json!(team),
            vars: vars.into(),
            profile: profile.into(),
            secret: secret.map(Into::into),
        }
    }
}

/// Read one room, or a zone's own script
///
/// A room that cannot get to this within 1.5 seconds gives 503 with the code `room_busy`. One that is on
/// disk alone is not woken, and gives 409 with `room_asleep` or `room_stranded`.
#[utoipa::path(get, path = "/api/rooms/{room}", tag = "monitor",
    params(("room" = String, Path, description = "Such as `r.12`, or `z.` and a zone's name"), RoomInterest),
    responses((status = OK, body = RoomDetail), (status = CONFLICT, body = ApiError),
        (status = SERVICE_UNAVAILABLE, body = ApiError)))]
pub(super) async fn read_room(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path(room): Path<String>,
    Query(query): Query<RoomInterest>,
) -> Result<Json<RoomDetail>, ApiError> {
    let door = reach::room(&context, &room)?;
    let Seen(json) =
        Visit::Read { interest: query, with_secrets: caller.role >= Role::Operator }.pay(&door).await?;
    let mut inside: RoomInside = serde_json::from_str(&json).map_err(anyhow::Error::from)?;
    for member in &mut inside.members.items {
        if let Ok(login) = reach::user(&context, &member.id) {
            (member.role, member.test, member.connected) =
                (login.persona.role.into(), login.is_test, login.is_connected);
        }
    }
    inside.streams.iter_mut().for_each(|stream| stream.name_publishers(&context));
    let is_zone_script = door.room == ZONE_ROOM;
    let row = if is_zone_script { door.zone.script_row() } else { door.zone.room_row(door.room) };
    let row = row.ok_or(Unreached::Gone)?;
    let mut trouble_details =
        Vec::from_iter(door.zone.troubles_of(door.room).into_iter().map(RoomTroubleDetail::from));
    trouble_details.iter_mut().for_each(|detail| caller.role.censor(&mut detail.cause));
    Ok(Json(RoomDetail {
        summary: RoomSummary::new(&door.zone, &row, caller.role),
        is_zone_script,
        newest_version: row.script.newest.map(|version| version.to_string()),
        trouble_details,
        inside,
    }))
}

pub(super) async fn look_inside(
    door: &Door,
    query: RoomInterest,
    secrets: bool,
) -> Result<RoomInside, ApiError> {
    let (offset, limit) =
        (query.offset.unwrap_or(0), limit_within(query.limit.unwrap_or(DEFAULT_MEMBERS), MAX_MEMBERS)?);
    let (members, kind) = (offset..offset.saturating_add(limit), given(&query.kind).map(Into::into));
    let interest = Interest { secrets, members, kind };
    let look =
        door.look(move |room, now| (room.inspect(now, &interest), room.machine_count(), room.routes()));
    let (mut seen, machine_count, routes) = look.await?;
    seen.handlers.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(RoomInside {
        language: seen.language.map(Into::into),
        memory_bytes: seen.memory_bytes,
        memory_limit_bytes: seen.memory_limit_bytes,
        tick_rate: seen.tick_rate,
        vars: seen.vars.into(),
        state: seen.state.map(Into::into),
        members: RoomMembers {
            items: seen.members.into_iter().map(Into::into).collect(),
            total: seen.member_count,
        },
        entity_count: seen.entity_count,
        entity_kinds: seen.entity_kinds.into_iter().map(Into::into).collect(),
        entities: seen.entities.into_iter().map(Into::into).collect(),
        machine_count,
        streams: streams_of(&routes),
        timer_count: seen.timer_count,
        timers: seen.timers.into_iter().map(Into::into).collect(),
        handlers: seen.handlers.into_iter().map(Into::into).collect(),
    })
}
