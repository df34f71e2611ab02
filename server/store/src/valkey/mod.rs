//! Valkey or Redis as the disk that the nodes of a cluster share.
//!
//! Each open database holds a numbered `lease`, and Valkey refuses every lock and write of one whose lease has been
//! ended. Everything that is done there is in `operations.lua`.

mod connections;
mod cut;
mod entries;
mod lease;
mod locks;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use connections::Connections;
pub use connections::without_password;
pub use cut::ValkeyCut;
pub use lease::{Lease, Roster};

use crate::OpenError;

/// Raised whenever an older build would misread what a newer one stores.
const FORMAT: &str = "1";
/// Stands in place of the number while a restore fills the database, so that every build refuses it.
const UNFINISHED: &str = "restoring";

/// What an acknowledged write needs if it is to outlive Valkey's own process, and its machine.
const NEEDED_SETTINGS: [(&str, &str); 3] =
    [("appendonly", "yes"), ("appendfsync", "always"), ("maxmemory-policy", "noeviction")];

pub struct Valkey {
    connections: Arc<Connections>,
    pub lease: Arc<Lease>,
    last_batch: AtomicU64,
}

impl Valkey {
    pub fn connect(url: &str, lease_time: Duration) -> Result<Self, OpenError> {
        Self::join(Connections::new(url)?, FORMAT, lease_time)
    }

    /// Starts afresh where an earlier one was not finished.
    pub fn connect_unfinished(url: &str, lease_time: Duration) -> Result<Self, OpenError> {
        let connections = Connections::new(url)?;
        let outcome: String =
            connections.run("begin_filling", UNFINISHED).map_err(|it| connections.unusable(it))?;
        match outcome.as_str() {
            "begun" => Self::join(connections, UNFINISHED, lease_time),
            "in use" => Err(connections.unusable("a cluster is running on it; stop every node first")),
            _ => Err(connections.unusable("it holds a game already; empty it, or name another database")),
        }
    }

    pub fn finish_filling(&self) -> Result<(), OpenError> {
        match self.connections.run("finish_filling", (self.lease.number(), FORMAT)) {
            Ok(true) => Ok(()),
            Ok(false) => Err(self.connections.unusable("it was out of reach for too long; restore again")),
            Err(error) => Err(self.connections.unusable(error)),
        }
    }

    fn join(connections: Connections, format: &str, lease_time: Duration) -> Result<Self, OpenError> {
        let joined = connections.run("join", (format, lease_time.as_millis() as u64));
        let number = match joined.map_err(|error| connections.unusable(error))? {
            (_, Some(number)) => number,
            (stored, None) => return Err(connections.unusable(explain_format(stored))),
        };
        let connections = Arc::new(connections);
        let lease =
            Lease::keep(connections.clone(), number, lease_time).map_err(|it| connections.unusable(it))?;
        Ok(Self { connections, lease, last_batch: 0.into() })
    }

    /// Each setting that endangers acknowledged writes. A hosted service may not show its settings, and gets none.
    pub fn risky_settings(&self) -> Vec<String> {
        let risk = |(name, needed): (&str, &str)| {
            let read = |connection: &mut redis::Connection| {
                redis::cmd("CONFIG").arg("GET").arg(name).query(connection)
            };
            let (_, actual): (String, String) = self.connections.with(read).ok()?;
            Some((actual != needed).then(|| format!("`{name}` is `{actual}` and not `{needed}`")))
        };
        NEEDED_SETTINGS.into_iter().map_while(risk).flatten().collect()
    }
}

impl Drop for Valkey {
    fn drop(&mut self) {
        self.lease.resign();
    }
}

fn explain_format(stored: String) -> String {
    match stored.as_str() {
        UNFINISHED => {
            "a restore into it has not finished; if it was interrupted, run `innkeep restore` again".into()
        }
        _ => format!("it was written by a newer Innkeep (format {stored}; this one reads {FORMAT})"),
    }
}
