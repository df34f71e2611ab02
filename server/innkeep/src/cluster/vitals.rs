//! What each node tells the lead of itself, so that the dashboard shows the whole cluster.

use std::sync::Arc;
use std::time::Duration;

use innkeep_core::stored_struct;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use super::{Message, Node, NodeId};
use crate::log::{self, Filter, Search};
use crate::zone::ZoneVitals;

const GAP: Duration = Duration::from_millis(500);
/// In one report. A node that logs more is left behind, and its own files have the rest.
const MAX_RECORDS: usize = 2000;

#[derive(Clone, Copy, Default)]
pub struct Load {
    pub logins: usize,
    pub connections: usize,
    /// Of all its processors.
    pub cpu_percent: u32,
    pub memory_bytes: usize,
}

pub struct Vitals {
    load: Load,
    zones: Vec<ZoneVitals>,
    /// Log records, as a JSON list.
    records: String,
}

stored_struct!(Load { logins, connections, cpu_percent, memory_bytes });
stored_struct!(Vitals { load, zones, records });

impl Node {
    /// `cursor` is the last log record that is not to be sent.
    pub(super) async fn report_vitals(self: Arc<Self>, mut cursor: u64) {
        loop {
            let lead = self.cluster.upstream.opened().await;
            let load = Load {
                logins: self.cluster.logins.resident_count(),
                connections: self.gateway.connection_count(),
                cpu_percent: self.gateway.capacity().cpu_percent(),
                memory_bytes: memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem),
            };
            if lead == self.cluster.id {
                self.cluster.members.change(lead, |member| member.load = load);
            } else {
                let (logs, filter, after) = (self.logs.clone(), Filter::default(), Some(cursor));
                let (before, since, until) = (None, None, None);
                let search =
                    Search { filter, after, before, since, until, oldest_first: false, limit: MAX_RECORDS };
                let stretch = spawn_blocking(move || logs.read(&search)).await.ok().and_then(Result::ok);
                cursor = stretch.as_ref().map_or(cursor, |stretch| stretch.cursor);
                let records = serde_json::json!(stretch.map(|it| it.records).unwrap_or_default()).to_string();
                let zones = self.zones.all().iter().map(|zone| zone.take_vitals()).collect();
                self.cluster.send(lead, Message::Vitals(Vitals { load, zones, records }.into()));
            }
            sleep(GAP).await;
        }
    }

    pub(super) fn take_vitals(&self, from: NodeId, Vitals { load, zones, records }: Vitals) {
        self.cluster.members.change(from, |member| member.load = load);
        for vitals in zones {
            self.zones.get(&vitals.zone).inspect(|zone| zone.add_vitals(from, &vitals));
        }
        let name = self.cluster.name_of(from).unwrap_or_else(|| from.to_string());
        log::repeat(&name, &serde_json::from_str::<Vec<_>>(&records).unwrap_or_default());
    }
}
