//! A room's machines as they run: the list of them, and one in full.

use std::sync::Arc;

use axum::extract::State;
use cpu_time::ThreadTime;
use innkeep_core::room::{
    BehaviourCount, CauseSight, LevelSight, MachineInterest, MachineLine, NoMachine, TransitionSight,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::reach;
use super::room::ms;
use super::search::given;
use super::visit::{Seen, Visit};
use crate::admin::Context;
use crate::admin::api::behaviours::BehaviourDefinition;
use crate::admin::api::extract::{Path, Query};
use crate::admin::api::paging::page_size;
use crate::admin::error::ApiError;
use crate::zone::Door;

/// Stands for the room where an entity's id could.
const ROOM: &str = "room";

#[derive(Serialize, ToSchema)]
pub(super) struct RoomMachines {
    /// In the whole room.
    machine_count: usize,
    /// The first 100 that run here, by name, counted over the whole room.
    behaviours: Vec<BehaviourTally>,
    /// One page: the room's own machine, then those of entities, oldest first.
    items: Vec<MachineRow>,
    /// How many pass the filters.
    total: usize,
    /// The processor time that the room spent on this answer.
    cpu_ms: f64,
}

#[derive(Serialize, ToSchema)]
pub(super) struct BehaviourTally {
    name: String,
    count: usize,
    /// Its states in file order, then those of nested behaviours, up to 256 in all.
    states: Vec<StateTally>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct StateTally {
    name: String,
    /// The machines in which it is active.
    count: usize,
}

#[derive(Serialize, ToSchema)]
pub(super) struct MachineRow {
    /// An entity's id, or `room`.
    holder: String,
    /// The entity's. Null for the room.
    #[schema(required)]
    kind: Option<String>,
    behaviour: String,
    /// The active states as a machine's field has them, such as `fight/swing` or `walk+blink`.
    state: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct LiveMachine {
    #[serde(flatten)]
    row: MachineRow,
    /// Whether the entity has a position.
    placed: bool,
    /// Steps a second. Null for one at each tick.
    #[schema(required)]
    rate: Option<f64>,
    /// The field that it keeps at `state`.
    #[schema(required)]
    field: Option<String>,
    /// Its behaviour and then all that it can nest, in the version that this room runs.
    definitions: Vec<RunningDefinition>,
    /// The machine itself and then those that run inside it, outer before nested.
    levels: Vec<MachineLevel>,
    /// The last 8, newest first. A restart forgets them, as does an edit of their behaviour.
    transitions: Vec<TakenTransition>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct RunningDefinition {
    name: String,
    definition: BehaviourDefinition,
}

#[derive(Serialize, ToSchema)]
pub(super) struct MachineLevel {
    behaviour: String,
    /// The states that it is nested in, outermost first.
    within: Vec<String>,
    active: Vec<ActiveState>,
    /// The stack, with the next to go on first.
    suspended: Vec<SuspendedState>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ActiveState {
    name: String,
    /// Room time since it was entered.
    for_ms: u64,
    /// Until a transition may leave it.
    latency_left_ms: u64,
    /// Null unless the machine is concurrent.
    #[schema(required)]
    credits: Option<u16>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct SuspendedState {
    name: String,
    /// The one that interrupted it.
    event: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct TakenTransition {
    ago_ms: u64,
    behaviour: String,
    /// In that behaviour's `transitions`, from 0. Null for a resumption.
    #[schema(required)]
    index: Option<usize>,
    from: String,
    to: String,
    cause: TransitionCause,
    /// Null unless `cause` is `event` or `interruption`.
    #[schema(required)]
    event: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum TransitionCause {
    Event,
    /// A stackable event.
    Interruption,
    /// An interruption ended, and the suspended state went on.
    Resumption,
    TimeOut,
    Guard,
    /// The transition has no condition.
    Always,
}

#[derive(Deserialize, Serialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct MachineQuery {
    /// Only the machines of this behaviour.
    behaviour: Option<String>,
    /// Only those in which this state is active, at any depth.
    state: Option<String>,
    /// How many machines to skip.
    offset: Option<usize>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

impl From<BehaviourCount> for BehaviourTally {
    fn from(BehaviourCount { name, count, states }: BehaviourCount) -> Self {
        let states = states.into_iter().map(|(name, count)| StateTally { name, count });
        Self { name, count, states: states.collect() }
    }
}

impl From<MachineLine> for MachineRow {
    fn from(MachineLine { entity, behaviour, state }: MachineLine) -> Self {
        let (id, kind) = entity.unzip();
        let holder = id.map_or_else(|| ROOM.to_owned(), |id| id.to_string());
        Self { holder, kind: kind.map(Into::into), behaviour, state }
    }
}

impl From<LevelSight> for MachineLevel {
    fn from(LevelSight { behaviour, within, active, suspended }: LevelSight) -> Self {
        let active = active.into_iter().map(|state| ActiveState {
            name: state.name,
            for_ms: state.for_ms,
            latency_left_ms: state.latency_left_ms,
            credits: state.credits,
        });
        let suspended = suspended.into_iter().map(|(name, event)| SuspendedState { name, event });
        Self { behaviour, within, active: active.collect(), suspended: suspended.collect() }
    }
}

impl From<TransitionSight> for TakenTransition {
    fn from(TransitionSight { ago_ms, behaviour, index, from, to, cause }: TransitionSight) -> Self {
        let (cause, event) = match cause {
            CauseSight::Event(event) => (TransitionCause::Event, Some(event)),
            CauseSight::Interruption(event) => (TransitionCause::Interruption, Some(event)),
            CauseSight::Resumption => (TransitionCause::Resumption, None),
            CauseSight::TimeOut => (TransitionCause::TimeOut, None),
            CauseSight::Guard => (TransitionCause::Guard, None),
            CauseSight::Always => (TransitionCause::Always, None),
        };
        Self { ago_ms, behaviour, index, from, to, cause, event }
    }
}

/// List a room's machines
///
/// It costs the room one pass over them. A room that is busy, asleep or stranded answers as it does to
/// `GET /api/rooms/{room}`.
#[utoipa::path(get, path = "/api/rooms/{room}/machines", tag = "monitor",
    params(("room" = String, Path), MachineQuery),
    responses((status = OK, body = RoomMachines), (status = CONFLICT, body = ApiError),
        (status = SERVICE_UNAVAILABLE, body = ApiError)))]
pub(super) async fn list_room_machines(
    State(context): State<Arc<Context>>,
    Path(room): Path<String>,
    Query(query): Query<MachineQuery>,
) -> Result<Seen, ApiError> {
    Visit::Machines(query).pay(&reach::room(&context, &room)?).await
}

pub(super) async fn list(door: &Door, query: MachineQuery) -> Result<RoomMachines, ApiError> {
    let offset = query.offset.unwrap_or(0);
    let interest = MachineInterest {
        behaviour: given(&query.behaviour).map(Into::into),
        state: given(&query.state).map(Into::into),
        page: offset..offset.saturating_add(page_size(query.limit)?),
    };
    let look = door.look(move |room, _| {
        let start = ThreadTime::now();
        (room.census(&interest), start.elapsed())
    });
    let (census, took) = look.await?;
    Ok(RoomMachines {
        machine_count: census.machine_count,
        behaviours: census.behaviours.into_iter().map(Into::into).collect(),
        items: census.lines.into_iter().map(Into::into).collect(),
        total: census.match_count,
        cpu_ms: ms(took),
    })
}

/// Read the machine of one entity, or of the room
#[utoipa::path(get, path = "/api/rooms/{room}/machines/{holder}", tag = "monitor",
    params(("room" = String, Path), ("holder" = String, Path, description = "An entity's id, or `room`")),
    responses((status = OK, body = LiveMachine), (status = CONFLICT, body = ApiError),
        (status = SERVICE_UNAVAILABLE, body = ApiError)))]
pub(super) async fn read_room_machine(
    State(context): State<Arc<Context>>,
    Path((room, holder)): Path<(String, String)>,
) -> Result<Seen, ApiError> {
    Visit::Machine { holder }.pay(&reach::room(&context, &room)?).await
}

pub(super) async fn watch(door: &Door, holder: String) -> Result<LiveMachine, ApiError> {
    let entity = (holder != ROOM).then(|| holder.parse()).transpose().map_err(|()| {
        ApiError::invalid("holder", "Name an entity by its id, such as e.7, or the room itself as room.")
    })?;
    let seen = door.look(move |room, now| room.watch(now, entity)).await?.map_err(|why| {
        ApiError::not_found(match (why, entity) {
            (NoMachine::NoEntity, _) => format!("The entity {holder} is not in the room."),
            (NoMachine::NoBehaviour, Some(_)) => format!("The entity {holder} has no behaviour."),
            (NoMachine::NoBehaviour, None) => "The room has no behaviour of its own.".to_owned(),
        })
    })?;
    let definitions = seen.machines.iter().map(|machine| RunningDefinition {
        name: machine.name().to_owned(),
        definition: machine.definition().into(),
    });
    Ok(LiveMachine {
        definitions: definitions.collect(),
        row: seen.line.into(),
        placed: seen.is_placed,
        rate: seen.rate,
        field: seen.field,
        levels: seen.levels.into_iter().map(Into::into).collect(),
        transitions: seen.transitions.into_iter().map(Into::into).collect(),
    })
}
