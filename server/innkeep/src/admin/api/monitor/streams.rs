//! Who publishes a room's media streams, and how many get each.

use innkeep_core::config::StreamReach;
use innkeep_core::room::Route;
use serde::Serialize;
use utoipa::ToSchema;

use crate::admin::Context;

const MAX_PUBLISHERS: usize = 100;

#[derive(Serialize, ToSchema)]
pub(super) struct RoomStream {
    name: String,
    /// `room`, `nearby` or `team`.
    #[schema(value_type = String)]
    reach: StreamReach,
    max_publishers: usize,
    publisher_count: usize,
    /// The first 100, by id.
    publishers: Vec<StreamPublisher>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct StreamPublisher {
    id: String,
    name: String,
    /// The subscribers to whom their frames go now, after reach, audiences and blocks.
    receivers: usize,
}

/// Each stream's routes are together.
pub(super) fn streams_of(context: &Context, routes: &[Route]) -> Vec<RoomStream> {
    let publisher = |route: &Route| StreamPublisher {
        id: route.from.to_string(),
        name: context.zones.user_row(route.from).map(|row| row.name.to_string()).unwrap_or_default(),
        receivers: route.to.len(),
    };
    let stream = |routes: &[Route]| RoomStream {
        name: routes[0].stream.to_string(),
        reach: routes[0].config.reach,
        max_publishers: routes[0].config.max_publishers.as_usize(),
        publisher_count: routes.len(),
        publishers: routes.iter().take(MAX_PUBLISHERS).map(publisher).collect(),
    };
    routes.chunk_by(|a, b| a.stream == b.stream).map(stream).collect()
}
