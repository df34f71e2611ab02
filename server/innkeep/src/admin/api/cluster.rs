//! The nodes of a cluster, and draining one.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use innkeep_core::refusal::quoted;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::blocking;
use super::extract::{Json, Path};
use super::routes::{Did, Routes};
use crate::admin::Context;
use crate::admin::auth::Role;
use crate::admin::error::ApiError;
use crate::cluster::{Ask, Card, Cluster, NodeId};

pub(super) fn routes() -> Routes {
    Routes::default().read(Role::Viewer, routes!(read_cluster)).write(Role::Owner, routes!(drain_node))
}

#[derive(Default, Serialize, ToSchema)]
struct ClusterSummary {
    /// False for a server by itself, which has no nodes.
    enabled: bool,
    /// Oldest first.
    nodes: Vec<NodeSummary>,
    /// Why Valkey does not answer, if it does not.
    #[schema(required)]
    outage: Option<String>,
    /// Those of Valkey's settings with which it may lose acknowledged writes, in words.
    risky_settings: Vec<String>,
}

/// Its figures are up to half a second old.
#[derive(Serialize, ToSchema)]
struct NodeSummary {
    /// `n.` and the number of its lease. A node that starts again, or loses its lease, gets another.
    id: String,
    name: String,
    /// Where the other nodes reach it.
    address: String,
    version: String,
    #[schema(format = DateTime)]
    started_at: String,
    /// Whether it has the zones' directories and scripts, and the dashboard.
    lead: bool,
    state: NodeState,
    /// It cannot write the cluster's zone files and scripts to its game folder, and so leads only as a last resort.
    stale_files: bool,
    /// Those that run on it, without the zones' own scripts.
    rooms: usize,
    /// The logins that it has, connected or not.
    users: usize,
    connections: usize,
    /// Of all its processors.
    cpu_percent: u32,
    memory_bytes: usize,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum NodeState {
    Joining,
    Serving,
    Draining,
    /// It has not answered the lead for a second, and gets no new rooms. It is dropped when its lease ends.
    Silent,
}

impl NodeSummary {
    fn new(cluster: &Cluster, node: NodeId, card: &Card) -> Self {
        let member = cluster.members.get(node).unwrap_or_default();
        Self {
            id: node.to_string(),
            name: card.name.clone(),
            address: card.address.clone(),
            version: card.version.clone(),
            started_at: format!("{:.3}", Timestamp::from_millisecond(card.started_ms).unwrap_or_default()),
            lead: node == cluster.id,
            state: match (member.is_ready, cluster.is_in_touch(node), card.is_draining) {
                (false, ..) => NodeState::Joining,
                (_, false, _) => NodeState::Silent,
                (.., true) => NodeState::Draining,
                _ => NodeState::Serving,
            },
            stale_files: card.has_stale_files,
            rooms: member.rooms,
            users: member.load.logins,
            connections: member.load.connections,
            cpu_percent: member.load.cpu_percent,
            memory_bytes: member.load.memory_bytes,
        }
    }
}

/// Read the cluster's nodes
#[utoipa::path(get, path = "/api/cluster", tag = "cluster", responses((status = OK, body = ClusterSummary)))]
async fn read_cluster(State(context): State<Arc<Context>>) -> Result<Json<ClusterSummary>, ApiError> {
    let Some(cluster) = context.zones.cluster().cloned() else { return Ok(Json(ClusterSummary::default())) };
    let view = cluster.view();
    let nodes = view.nodes.iter().map(|(&node, card)| NodeSummary::new(&cluster, node, card)).collect();
    let risky_settings = match view.outage {
        Some(_) => Vec::new(),
        None => blocking(move || context.database.risky_settings()).await?,
    };
    Ok(Json(ClusterSummary { enabled: true, nodes, outage: view.outage, risky_settings }))
}

/// Drain a node
///
/// As SIGTERM does, this has the node move its rooms and logins to the others, and then stop. It answers at once.
/// The last node that serves cannot be drained from here.
#[utoipa::path(post, path = "/api/cluster/nodes/{node}/drain", tag = "cluster",
    params(("node" = String, Path, description = "Its id, or its name if no other node has that")),
    responses((status = ACCEPTED), (status = CONFLICT, body = ApiError)))]
async fn drain_node(
    State(context): State<Arc<Context>>,
    Path(id): Path<String>,
) -> Result<(Did, StatusCode), ApiError> {
    let unknown = || ApiError::not_found(format!("There is no node with the id or name {}.", quoted(&id)));
    let cluster = context.zones.cluster().ok_or_else(unknown)?;
    let nodes = cluster.view().nodes;
    let mut meant = nodes.iter().filter(|(node, card)| node.to_string() == id || card.name == id);
    let (&node, card) = meant.next().ok_or_else(unknown)?;
    if meant.next().is_some() {
        return Err(ApiError::conflict(format!("Several nodes are called {}. Give an id.", quoted(&id))));
    }
    let serves = |(&other, card): (_, &Arc<Card>)| {
        matches!(NodeSummary::new(cluster, other, card).state, NodeState::Serving)
    };
    if !nodes.iter().filter(|(other, _)| **other != node).any(serves) {
        return Err(ApiError::conflict(
            "No other node is serving, so there is nowhere to move its rooms and players.",
        ));
    }
    drop(cluster.ask::<()>(node, Ask::Dismiss));
    Ok((Did(format!("drained the node {}", card.name)), StatusCode::ACCEPTED))
}
