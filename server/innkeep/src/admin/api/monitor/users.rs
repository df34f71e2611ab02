//! The users who are logged in, across zones.

use std::sync::Arc;
use std::time::SystemTime;

use axum::extract::State;
use innkeep_core::protocol::Dialect;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use utoipa::{IntoParams, ToSchema};

use super::excerpt::Excerpt;
use super::reach;
use super::search::{self, Search, SortOrder, folded, given, spell_time};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::paging::{Page, page_size};
use crate::admin::api::players::PlayerRole;
use crate::admin::error::ApiError;
use crate::session::Transport;
use crate::wall_clock;
use crate::zone::{RoomKey, UserRow};

/// Messages and bytes are those of all the login's connections, without the transport's framing.
#[derive(Serialize, ToSchema)]
pub(super) struct UserSummary {
    /// Such as `u.7`. A guest's names one login, and an account's never changes.
    id: String,
    name: String,
    zone: String,
    /// In a cluster, the name of the node that has the login.
    node: Option<String>,
    /// For this login.
    role: PlayerRole,
    /// False for a guest.
    account: bool,
    muted: bool,
    /// Whether this is a player of the playground.
    test: bool,
    /// False while the login waits for its client to resume.
    connected: bool,
    rooms: Vec<UserSeat>,
    /// The round trip, to within 3 ms.
    ping_ms: u32,
    /// Of the latest connection. It is `0.0.0.0:0` if there has been none since a restart.
    address: String,
    /// Likewise. It is `ws` if there has been none.
    transport: Transport,
    dialect: UserDialect,
    #[schema(format = DateTime)]
    logged_in_at: String,
    online_seconds: u64,
    /// From the client.
    messages_in: u64,
    bytes_in: u64,
    /// To the client.
    messages_out: u64,
    bytes_out: u64,
}

#[derive(Serialize, ToSchema)]
pub(super) struct UserSeat {
    /// The room's.
    id: String,
    name: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum UserDialect {
    Json,
    Binary,
}

#[derive(Serialize, ToSchema)]
pub(super) struct UserDetail {
    #[serde(flatten)]
    summary: UserSummary,
    /// To look deeper, use the `profile` of this member in the room `z.` and the zone's name.
    profile: Excerpt,
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum UserSort {
    /// Earliest first.
    #[default]
    LoggedIn,
    Name,
    Zone,
    Ping,
    Address,
    BytesIn,
    BytesOut,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct UserQuery {
    /// Part of a name or an id, in any case.
    q: Option<String>,
    zone: Option<String>,
    /// The name of a node.
    node: Option<String>,
    /// A room's id.
    room: Option<String>,
    #[param(inline)]
    sort: Option<UserSort>,
    #[param(inline)]
    order: Option<SortOrder>,
    /// How many users to skip.
    offset: Option<usize>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

impl UserSummary {
    fn new(row: &UserRow) -> Self {
        let (traffic, since) = (row.peer.traffic(), row.peer.logged_in_at().unwrap_or_else(SystemTime::now));
        let seats =
            row.rooms().into_iter().map(|(id, name)| UserSeat { id: id.to_string(), name: name.into() });
        Self {
            id: row.id.to_string(),
            name: row.name.to_string(),
            zone: row.zone.name().to_string(),
            node: search::node_name(&row.zone, row.node()),
            role: row.persona.role.into(),
            account: row.persona.is_account(),
            muted: row.persona.is_muted(wall_clock::utc()),
            test: row.is_test,
            connected: row.is_connected,
            rooms: seats.collect(),
            ping_ms: row.peer.ping_ms(),
            address: row.peer.address().to_string(),
            transport: row.peer.origin().transport,
            dialect: match row.peer.origin().dialect {
                Dialect::Json => UserDialect::Json,
                Dialect::Binary | Dialect::Compact => UserDialect::Binary,
            },
            logged_in_at: spell_time(since),
            online_seconds: since.elapsed().unwrap_or_default().as_secs(),
            messages_in: traffic.messages_in,
            bytes_in: traffic.bytes_in,
            messages_out: traffic.messages_out,
            bytes_out: traffic.bytes_out,
        }
    }
}

/// List the users who are logged in
#[utoipa::path(get, path = "/api/users", tag = "monitor", params(UserQuery),
    responses((status = OK, body = Page<UserSummary>)))]
pub(super) async fn list_users(
    State(context): State<Arc<Context>>,
    Query(query): Query<UserQuery>,
) -> Result<Json<Page<UserSummary>>, ApiError> {
    let limit = page_size(query.limit)?;
    let room = given(&query.room).map(str::parse::<RoomKey>).transpose();
    let room = room.map_err(|()| ApiError::invalid("room", "Name the room by its id, such as r.12."))?;
    let page = blocking(move || {
        let (zones, search) = (search::zones(&context, &query.zone), Search::new(query.q.as_deref()));
        let rows = zones.iter().flat_map(|zone| match &room {
            Some(RoomKey::Room(room)) => zone.user_rows(Some(*room)),
            Some(RoomKey::ZoneScript(name)) if name != zone.name() => Vec::new(),
            _ => zone.user_rows(None),
        });
        let rows =
            rows.filter(|row| query.node.is_none() || search::is_on(&row.zone, row.node(), &query.node));
        let mut rows: Vec<_> = rows.filter(|row| search.finds(&row.name, row.id)).collect();
        let update = |peers: Vec<_>| Handle::current().block_on(context.zones.update_traffic(peers));
        if let Some(UserSort::BytesIn | UserSort::BytesOut) = query.sort {
            update(rows.iter().map(|row| row.peer.clone()).collect());
        }
        rows.sort_by_key(|row| row.id);
        // Cached, since what a live connection says can change in the middle of a sort.
        match query.sort.unwrap_or_default() {
            UserSort::LoggedIn => {}
            UserSort::Name => rows.sort_by_cached_key(|row| folded(&row.name)),
            UserSort::Zone => rows.sort_by_cached_key(|row| folded(row.zone.name())),
            UserSort::Ping => rows.sort_by_cached_key(|row| row.peer.ping_ms()),
            UserSort::Address => rows.sort_by_cached_key(|row| row.peer.address()),
            UserSort::BytesIn => rows.sort_by_cached_key(|row| row.peer.traffic().bytes_in),
            UserSort::BytesOut => rows.sort_by_cached_key(|row| row.peer.traffic().bytes_out),
        }
        let Page { items, total } =
            search::page(rows.iter().collect(), query.order, query.offset, limit, |row| *row);
        update(items.iter().map(|row| row.peer.clone()).collect());
        Page { items: items.into_iter().map(UserSummary::new).collect(), total }
    });
    Ok(Json(page.await?))
}

/// Read one user
#[utoipa::path(get, path = "/api/users/{user}", tag = "monitor", params(("user" = String, Path)),
    responses((status = OK, body = UserDetail)))]
pub(super) async fn read_user(
    State(context): State<Arc<Context>>,
    Path(user): Path<String>,
) -> Result<Json<UserDetail>, ApiError> {
    let row = reach::user(&context, &user)?;
    context.zones.update_traffic(vec![row.peer.clone()]).await;
    let profile = row.profile().ok_or_else(|| ApiError::not_found("That user has logged out."))?;
    Ok(Json(UserDetail { summary: UserSummary::new(&row), profile: profile.into() }))
}
