//! A zone's queues, who waits in them, and its parties.

use innkeep_core::directory::Directory;
use innkeep_core::id::UserId;
use innkeep_core::refusal::quoted;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::desk::{Desk, PlayerMention, page_size};
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::paging::Page;
use crate::admin::error::ApiError;

#[derive(Serialize, ToSchema)]
pub(super) struct MatchQueue {
    name: String,
    /// Where its matches are played.
    room_type: String,
    /// Each is one player, or a party.
    tickets: usize,
    players: usize,
    longest_wait_seconds: u64,
    /// Since the zone started.
    matches: u64,
    /// Of the players of those matches.
    mean_wait_ms: f64,
}

#[derive(Serialize, ToSchema)]
pub(super) struct QueueTicket {
    /// One, or a party with its leader first.
    players: Vec<PlayerMention>,
    /// Their mean.
    skill: f64,
    /// How far skills in their match may differ by now.
    skill_window: f64,
    /// A value for each of the queue's `match_on`.
    properties: serde_json::Value,
    waited_seconds: u64,
    /// False while one of them has dropped, and the ticket is passed over.
    connected: bool,
}

#[derive(Serialize, ToSchema)]
pub(super) struct PlayerParty {
    /// Such as `p.9`.
    id: String,
    /// The leader comes first.
    members: Vec<PlayerMention>,
    /// The one that it waits in.
    queue: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct OffsetQuery {
    /// How many to skip.
    offset: Option<usize>,
    #[param(minimum = 1, maximum = 100, default = 100)]
    limit: Option<u32>,
}

impl OffsetQuery {
    fn cut<T>(&self, all: impl Iterator<Item = T>) -> Result<impl Iterator<Item = T>, ApiError> {
        Ok(all.skip(self.offset.unwrap_or(0)).take(page_size(self.limit)? as usize))
    }
}

fn mentions(directory: &Directory, users: &[UserId]) -> Vec<PlayerMention> {
    let name = |user| directory.login_of(user).map(|login| login.name.to_string());
    users.iter().map(|&user| PlayerMention { id: user.to_string(), name: name(user) }).collect()
}

/// List a zone's matchmaking queues, by name
#[utoipa::path(get, path = "/api/zones/{zone}/queues", tag = "matchmaking", params(("zone" = String, Path)),
    responses((status = OK, body = Vec<MatchQueue>)))]
pub(super) async fn list_queues(desk: Desk) -> Json<Vec<MatchQueue>> {
    let config = desk.zone.config();
    let queues = config.queues.iter().map(|(name, queue)| {
        let summary = desk.zone.direct(|directory| directory.queue_summary(name));
        MatchQueue {
            name: name.to_string(),
            room_type: queue.room_type.as_ref().unwrap_or(name).to_string(),
            tickets: summary.tickets,
            players: summary.players,
            longest_wait_seconds: summary.longest_wait.as_secs(),
            matches: summary.matches,
            mean_wait_ms: summary.mean_wait.as_millis() as f64,
        }
    });
    Json(queues.collect())
}

/// List who waits in a queue, the longest first
#[utoipa::path(get, path = "/api/zones/{zone}/queues/{queue}/tickets", tag = "matchmaking",
    params(("zone" = String, Path), ("queue" = String, Path), OffsetQuery),
    responses((status = OK, body = Page<QueueTicket>)))]
pub(super) async fn list_tickets(
    desk: Desk,
    Path((_, queue)): Path<(String, String)>,
    Query(query): Query<OffsetQuery>,
) -> Result<Json<Page<QueueTicket>>, ApiError> {
    let config = desk.zone.config();
    let unknown = || ApiError::not_found(format!("There is no queue {}.", quoted(&queue)));
    let (name, queue) = config.queues.get_key_value(queue.as_str()).ok_or_else(unknown)?;
    desk.zone.direct(|directory| {
        let is_connected =
            |&user: &UserId| directory.login_of(user).is_some_and(|login| login.is_connected());
        let items = query.cut(directory.tickets(name))?.map(|ticket| {
            let ticket = directory.ticket_summary(ticket, queue);
            QueueTicket {
                players: mentions(directory, &ticket.users),
                skill: ticket.skill,
                skill_window: ticket.window,
                properties: serde_json::json!(ticket.properties),
                waited_seconds: ticket.waited.as_secs(),
                connected: ticket.users.iter().all(is_connected),
            }
        });
        Ok(Json(Page { items: items.collect(), total: directory.tickets(name).count() }))
    })
}

/// List a zone's parties, the oldest first
#[utoipa::path(get, path = "/api/zones/{zone}/parties", tag = "matchmaking",
    params(("zone" = String, Path), OffsetQuery), responses((status = OK, body = Page<PlayerParty>)))]
pub(super) async fn list_parties(
    desk: Desk,
    Query(query): Query<OffsetQuery>,
) -> Result<Json<Page<PlayerParty>>, ApiError> {
    desk.zone.direct(|directory| {
        let items = query.cut(directory.parties())?.map(|(id, members)| PlayerParty {
            id: id.into(),
            members: mentions(directory, members),
            queue: members.first().and_then(|&leader| directory.queue_of(leader)).map(ToString::to_string),
        });
        Ok(Json(Page { items: items.collect(), total: directory.party_count() }))
    })
}
