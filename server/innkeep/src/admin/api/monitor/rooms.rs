//! The list of rooms, across zones.

use std::sync::Arc;

use axum::extract::State;
use innkeep_core::room::TroubleKind;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::search::{self, Search, SortOrder, folded, given, spell_time};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Query};
use crate::admin::api::paging::{Page, page_size};
use crate::admin::auth::{Caller, Role};
use crate::admin::error::ApiError;
use crate::zone::{RoomKey, RoomRow, Zone};

#[derive(Serialize, ToSchema)]
pub(super) struct RoomSummary {
    /// Such as `r.12`. A zone's own script is `z.` and the zone's name.
    id: String,
    name: String,
    zone: String,
    /// In a cluster, the name of the node that it runs on. Null while it is on disk alone.
    node: Option<String>,
    /// Null for a room that is always there.
    room_type: Option<String>,
    group: Option<String>,
    /// What its owner or its script has called it.
    title: Option<String>,
    /// A user's id.
    owner: Option<String>,
    /// Null unless the owner is logged in.
    owner_name: Option<String>,
    /// The join code. It opens a hidden room, so it is null for a viewer.
    code: Option<String>,
    /// Seats that are taken or reserved, spectators' too.
    users: usize,
    /// Seats for players.
    max_users: usize,
    /// How many of `users` only watch.
    spectators: usize,
    max_spectators: u32,
    locked: bool,
    hidden: bool,
    has_password: bool,
    /// False once it is closing, or its type has left the zone file.
    listed: bool,
    /// Whether it outlives being empty, and a crash.
    persistent: bool,
    /// It is empty and on disk, until a join, a post or its next timer.
    asleep: bool,
    /// Whether it is on disk and cannot come back. The problems say why.
    stranded: bool,
    /// Whether its inputs are kept for `innkeep replay`.
    recorded: bool,
    /// Null for a relay room.
    extension: Option<String>,
    /// The version of the extension that this room runs.
    version: Option<String>,
    /// Whether a newer version has loaded.
    outdated: bool,
    /// As if the server had never been down since.
    #[schema(format = DateTime)]
    opened_at: String,
    age_seconds: u64,
    /// Time in handlers since the room opened, or last came back from disk.
    handler_ms: f64,
    /// What has gone wrong in the last 30 seconds.
    troubles: Vec<RoomTroubleKind>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum RoomTroubleKind {
    /// The room goes on with old code.
    ReloadFailed,
    /// A handler ran out of time or memory.
    Overrun,
    /// A handler overruns so often that calls of it are left out.
    Skipped,
    /// Ticks cannot keep up, and the game slows down.
    FallingBehind,
    ScriptError,
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum RoomSort {
    /// Oldest first.
    #[default]
    Opened,
    Name,
    Zone,
    Users,
    Extension,
    HandlerTime,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct RoomQuery {
    /// Part of a name, a title or an id, in any case.
    q: Option<String>,
    zone: Option<String>,
    /// The name of a node.
    node: Option<String>,
    extension: Option<String>,
    /// The version that the room runs.
    version: Option<String>,
    #[serde(rename = "type")]
    room_type: Option<String>,
    group: Option<String>,
    outdated: Option<bool>,
    asleep: Option<bool>,
    #[param(inline)]
    sort: Option<RoomSort>,
    #[param(inline)]
    order: Option<SortOrder>,
    /// How many rooms to skip.
    offset: Option<usize>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

impl From<TroubleKind> for RoomTroubleKind {
    fn from(kind: TroubleKind) -> Self {
        match kind {
            TroubleKind::ReloadFailed => Self::ReloadFailed,
            TroubleKind::Overrun => Self::Overrun,
            TroubleKind::Skipped => Self::Skipped,
            TroubleKind::FallingBehind => Self::FallingBehind,
            TroubleKind::ScriptError => Self::ScriptError,
        }
    }
}

impl RoomSummary {
    pub fn new(zone: &Zone, row: &RoomRow, role: Role) -> Self {
        let sign = &row.sign;
        Self {
            id: RoomKey::new(&row.zone, row.id).to_string(),
            name: row.name.to_string(),
            zone: row.zone.to_string(),
            node: search::node_name(zone, row.node),
            room_type: row.room_type.as_ref().map(ToString::to_string),
            group: row.config.group.as_ref().map(ToString::to_string),
            title: sign.title.as_ref().map(ToString::to_string),
            owner: sign.owner.map(|owner| owner.to_string()),
            owner_name: sign.owner_name.as_ref().map(ToString::to_string),
            code: sign.code.as_ref().filter(|_| role >= Role::Operator).map(ToString::to_string),
            users: row.users,
            max_users: sign.seats,
            spectators: row.spectators,
            max_spectators: row.config.max_spectators.0,
            locked: row.is_locked,
            hidden: sign.is_hidden,
            has_password: sign.has_password,
            listed: row.is_listed,
            persistent: row.config.persistent,
            asleep: row.is_asleep,
            stranded: row.is_stranded,
            recorded: row.config.record,
            extension: row.config.extension.as_ref().map(ToString::to_string),
            version: row.script.version.map(|version| version.to_string()),
            outdated: row.script.is_outdated(),
            opened_at: spell_time(row.script.opened_at),
            age_seconds: row.script.opened_at.elapsed().unwrap_or_default().as_secs(),
            handler_ms: row.script.handler_time.as_secs_f64() * 1000.0,
            troubles: zone.troubles_of(row.id).iter().map(|entry| entry.trouble.kind.into()).collect(),
        }
    }
}

impl RoomQuery {
    fn admits(&self, zone: &Zone, row: &RoomRow) -> bool {
        let passes = |filter, actual: Option<&str>| given(filter).is_none_or(|wanted| Some(wanted) == actual);
        passes(&self.extension, row.config.extension.as_deref())
            && passes(&self.room_type, row.room_type.as_deref())
            && search::is_on(zone, row.node, &self.node)
            && passes(&self.group, row.config.group.as_deref())
            && self.outdated.is_none_or(|wanted| wanted == row.script.is_outdated())
            && self.asleep.is_none_or(|wanted| wanted == row.is_asleep)
            && given(&self.version)
                .is_none_or(|wanted| row.script.version.is_some_and(|version| version.to_string() == wanted))
    }
}

/// List the open rooms
#[utoipa::path(get, path = "/api/rooms", tag = "monitor", params(RoomQuery),
    responses((status = OK, body = Page<RoomSummary>)))]
pub(super) async fn list_rooms(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Query(query): Query<RoomQuery>,
) -> Result<Json<Page<RoomSummary>>, ApiError> {
    let limit = page_size(query.limit)?;
    let page = blocking(move || {
        let (zones, search) = (search::zones(&context, &query.zone), Search::new(query.q.as_deref()));
        let rows = zones.iter().flat_map(|zone| zone.room_rows().into_iter().map(move |row| (zone, row)));
        let is_found = |row: &RoomRow| {
            [&row.name].into_iter().chain(&row.sign.title).any(|name| search.finds(name, row.id))
        };
        let mut rows: Vec<_> = rows.filter(|(zone, row)| query.admits(zone, row) && is_found(row)).collect();
        rows.sort_by_key(|(_, row)| row.id);
        match query.sort.unwrap_or_default() {
            RoomSort::Opened => {}
            RoomSort::Name => rows.sort_by_cached_key(|(_, row)| {
                // Rooms of one type stay in order of age, so `duel.9` goes before `duel.10`.
                folded(row.room_type.as_deref().unwrap_or(&row.name))
            }),
            RoomSort::Zone => rows.sort_by_cached_key(|(_, row)| folded(&row.zone)),
            RoomSort::Users => rows.sort_by_key(|(_, row)| row.users),
            RoomSort::Extension => {
                rows.sort_by_cached_key(|(_, row)| row.config.extension.as_deref().map(folded))
            }
            RoomSort::HandlerTime => rows.sort_by_key(|(_, row)| row.script.handler_time),
        }
        search::page(rows, query.order, query.offset, limit, |(zone, row)| {
            RoomSummary::new(zone, row, caller.role)
        })
    });
    Ok(Json(page.await?))
}
