//! The running zones. Each drives a directory under one lock, and a task for each of its rooms.

mod census;
mod mailbox;
mod meters;
mod room_key;
mod room_task;
mod running;
mod summary;
#[cfg(test)]
mod tests;
mod troubles;
mod versions;
mod visit;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use census::{RoomRow, UserRow};
use innkeep_core::config::Name;
use innkeep_core::refusal::{Code, Refusal};
use innkeep_store::Database;
pub use mailbox::{Mail, Mailbox};
pub use meters::{Meters, Totals};
use parking_lot::RwLock;
pub use room_key::RoomKey;
pub use running::Zone;
pub use summary::ZoneSummary;
use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;
pub use troubles::RoomTrouble;
pub use versions::VersionUse;
pub use visit::{Door, Unreached};

use crate::budget::Throttle;
use crate::folder::Scan;

/// What the rooms of every zone run on.
struct Facilities {
    database: Database,
    throttle: Throttle,
    network: Handle,
    /// Threads apart from the sockets', where a slow script cannot hold them up.
    scripts: Handle,
    room_tasks: TaskTracker,
}

#[derive(Clone)]
pub struct Zones {
    facilities: Arc<Facilities>,
    running: Arc<RwLock<BTreeMap<Name, Arc<Zone>>>>,
}

impl Zones {
    pub fn new(database: Database, network: Handle, scripts: Handle) -> Self {
        let facilities = Facilities {
            database,
            throttle: Throttle::default(),
            network,
            scripts,
            room_tasks: TaskTracker::new(),
        };
        Self { facilities: facilities.into(), running: Arc::default() }
    }

    pub fn get(&self, name: &str) -> Option<Arc<Zone>> {
        self.running.read().get(name).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Zone>> {
        self.running.read().values().cloned().collect()
    }

    pub fn largest_message_bytes(&self) -> usize {
        self.running.read().values().map(|zone| zone.limits().message_bytes.as_usize()).max().unwrap_or(0)
    }

    /// Makes the running zones match the game folder.
    pub fn apply(&self, scan: &Scan) {
        let mut running = self.running.write();
        if self.facilities.room_tasks.is_closed() {
            return;
        }
        let is_wanted = |name: &Name| scan.zones.get(name).is_some_and(|config| config.enabled);
        for (name, zone) in running.extract_if(.., |name, _| !is_wanted(name)) {
            let why = match scan.zones.contains_key(&name) {
                true => "the zone has been turned off",
                false => "the zone has been removed",
            };
            zone.direct(|directory| directory.shut(Code::ZONE_CLOSED.because(why)));
        }
        for (name, config) in scan.zones.iter().filter(|(_, config)| config.enabled) {
            match running.get(name) {
                Some(zone) => zone.apply(config, &scan.extensions),
                None => {
                    running.insert(
                        name.clone(),
                        Zone::start(name, config, &scan.extensions, self.facilities.clone()),
                    );
                }
            }
        }
    }

    /// Ends every room and login, and waits until their handlers have run.
    pub async fn shut(&self, why: &Refusal) {
        self.facilities.room_tasks.close();
        for zone in self.all() {
            zone.direct(|directory| directory.shut(why.clone()));
        }
        self.facilities.room_tasks.wait().await;
    }
}
