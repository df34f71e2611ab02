//! Who publishes a room's media streams, and how many get each.

use innkeep_core::config::StreamReach;
use innkeep_core::room::Route;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::reach;
use crate::admin::Context;

const MAX_PUBLISHERS: usize = 100;

#[derive(Deserialize, Serialize, ToSchema)]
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

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct StreamPublisher {
    id: String,
    name: String,
    /// The subscribers to whom their frames go now, after reach, audiences and blocks.
    receivers: usize,
}

impl RoomStream {
    pub fn name_publishers(&mut self, context: &Context) {
        for StreamPublisher { id, name, .. } in &mut self.publishers {
            *name = reach::user(context, id).map(|row| row.name.to_string()).unwrap_or_default();
        }
    }
}

/// Each stream's routes are together. The publishers have no names yet.
pub(super) fn streams_of(routes: &[Route]) -> Vec<RoomStream> {
    let publisher = |route: &Route| StreamPublisher {
        id: route.from.to_string(),
        name: String::new(),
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
