//! Keeps `zones/` and `extensions/` the same on every node, so that any of them can lead.
//!
//! Valkey has a copy. Of a file that differs from it, the side that has changed since they last agreed wins, and if
//! both have, this node's. A node that starts has agreed on nothing. If the cluster has ever had just its files, they
//! are old and make way; otherwise they are a deploy.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::Duration;

use anyhow::Context;
use innkeep_core::config::Name;
use innkeep_core::value::{Text, Value};
use innkeep_store::Database;
use parking_lot::Mutex;
use tracing::{error, info};

use super::Cluster;
use crate::folder::bundle::Bundle;
use crate::folder::edit::{EditError, GameFiles, Revision};
use crate::folder::{EXTENSIONS, Scan, Watcher, ZONES};

/// A random number, which changes with any file.
const EDITION: &str = "cluster/1/edition";
/// Each is followed by a path from the game folder.
const REVISIONS: &str = "cluster/1/revision/";
const CONTENTS: &str = "cluster/1/content/";
/// Followed by the revision of a whole folder that some node has had.
const SEEN: &str = "cluster/1/seen/";
const POLL_TIME: Duration = Duration::from_millis(250);
const BEHIND: &str = "this node will lead only if no other can, since its game folder is behind";

type Revisions = BTreeMap<String, Revision>;

#[derive(Clone)]
pub struct Mirror(Arc<Mutex<State>>);

struct State {
    cluster: Arc<Cluster>,
    database: Database,
    watcher: Watcher,
    files: GameFiles,
    /// Nodes may share a folder, and only the one that has locked it looks after it. Windows cannot open one.
    folder: Option<File>,
    has_lock: bool,
    agreed: Option<Revisions>,
    /// What the last round saw.
    last: Option<(Value, Arc<Scan>)>,
}

fn files_in(scan: &Scan) -> BTreeMap<String, Vec<u8>> {
    let zones = scan.zone_files.values().flatten().map(|zone| (zone.file.clone(), zone.bytes.clone()));
    zones.chain(scan.found.values().flatten().flat_map(|found| Bundle::of(&found.source).files)).collect()
}

/// Whether the scan would lack this file even if it is there, since its zone or extension cannot be read.
fn is_unreadable(scan: &Scan, path: &str) -> bool {
    let (folder, rest) = path.split_once('/').unwrap_or_default();
    let name = rest.split_once('/').or_else(|| rest.rsplit_once('.')).map(|(stem, _)| Name::new(stem));
    let is_unread = |name| match folder {
        ZONES => matches!(scan.zone_files.get(&name), Some(None)),
        _ => matches!(scan.found.get(&name), Some(None)),
    };
    scan.faults.iter().any(|fault| fault.file == folder) || name.and_then(Result::ok).is_some_and(is_unread)
}

impl Mirror {
    /// Agrees with the cluster once before it returns, and blocks meanwhile. `scans` tells of each new scan.
    pub fn start(
        cluster: Arc<Cluster>,
        database: Database,
        (dir, watcher): (&Path, Watcher),
        scans: Receiver<()>,
    ) -> anyhow::Result<Self> {
        let files = GameFiles::new(dir).context("cannot open the game folder")?;
        let mut state = State {
            cluster: cluster.clone(),
            database,
            watcher,
            files,
            folder: File::open(dir).ok(),
            has_lock: false,
            agreed: None,
            last: None,
        };
        state.compare().context("cannot compare the game folder with the cluster's")?;
        let mirror = Self(Arc::new(state.into()));
        let state = mirror.0.clone();
        let keep_up = move || {
            while !cluster.lease.is_over() {
                scans.recv_timeout(POLL_TIME).ok();
                // It fails only while Valkey is away, which is reported as such.
                state.lock().compare().ok();
            }
        };
        thread::Builder::new().name("mirror".into()).spawn(keep_up).context("cannot start a thread")?;
        Ok(mirror)
    }

    /// Blocks until the cluster has this node's edits, and this node has loaded the cluster's. Both sides of a
    /// change of lead do it, or rooms could go back to an older script until the next round.
    pub fn catch_up(&self) -> anyhow::Result<()> {
        let mut state = self.0.lock();
        if !state.has_lock {
            state.watcher.rescan();
        }
        state.compare()
    }
}

impl State {
    fn compare(&mut self) -> anyhow::Result<()> {
        let is_taken = |folder: &File| matches!(folder.try_lock(), Err(TryLockError::WouldBlock));
        self.has_lock = self.has_lock || !self.folder.as_ref().is_some_and(is_taken);
        if !self.has_lock {
            return Ok(());
        }
        let edition = self.database.record(EDITION)?;
        if self
            .last
            .as_ref()
            .is_some_and(|(last, scan)| *last == edition && Arc::ptr_eq(scan, &self.watcher.scan()))
        {
            return Ok(());
        }
        self.watcher.rescan();
        let scan = self.watcher.scan();
        let files = files_in(&scan);
        let ours: Revisions = files.iter().map(|(path, bytes)| (path.clone(), Revision::of(bytes))).collect();
        let read = |(key, revision): (Text, Value)| {
            anyhow::Ok((
                key[REVISIONS.len()..].to_owned(),
                serde_json::from_value(serde_json::json!(revision))?,
            ))
        };
        let theirs: Revisions =
            self.database.records(REVISIONS)?.into_iter().map(read).collect::<Result<_, _>>()?;
        let seen = format!("{SEEN}{}", Revision::of(serde_json::json!(ours).to_string().as_bytes()));
        let is_old = ours.is_empty() || !self.database.record(&seen)?.is_null();
        let mut agreed =
            self.agreed.clone().unwrap_or_else(|| if is_old { ours.clone() } else { theirs.clone() });

        let paths: BTreeSet<_> = ours.keys().chain(theirs.keys()).chain(agreed.keys()).cloned().collect();
        let differing = paths.iter().filter(|path| ours.get(*path) != theirs.get(*path));
        let (mut missed, differing): (Vec<_>, Vec<_>) =
            differing.partition(|path| is_unreadable(&scan, path));
        missed.retain(|path| theirs.get(*path) != agreed.get(*path));
        let (given, taken): (Vec<_>, Vec<_>) =
            differing.into_iter().partition(|path| ours.get(*path) != agreed.get(*path));
        let mut records = Vec::from_iter((!is_old).then_some((seen, Value::Bool(true))));
        for &path in &given {
            records.push((
                format!("{REVISIONS}{path}"),
                ours.get(path).map(|it| it.to_string().as_str().into()).unwrap_or_default(),
            ));
            records.push((
                format!("{CONTENTS}{path}"),
                files.get(path).cloned().map(Value::Bytes).unwrap_or_default(),
            ));
        }
        records.extend((!given.is_empty()).then(|| (EDITION.into(), rand::random::<u32>().into())));
        if !records.is_empty() {
            self.database
                .put_records(&Vec::from_iter(records.iter().map(|(key, value)| (key.as_str(), value))))?;
        }
        if !given.is_empty() {
            info!("gave the cluster this node's {}", list(&given));
        }
        agreed.retain(|path, _| is_unreadable(&scan, path));
        agreed.extend(ours.clone());
        let outcome = self.take(&taken, &mut agreed);
        self.agreed = Some(agreed);
        let has_taken_all = outcome?;
        if !missed.is_empty() {
            error!("{BEHIND}: `innkeep check` says what stands in the way of {}", list(&missed));
        }
        self.cluster.present(|card| card.has_stale_files = !has_taken_all || !missed.is_empty());
        self.last = Some((edition, scan));
        Ok(())
    }

    /// Writes the cluster's version of each file, over the one that `agreed` has. Says whether it could.
    fn take(&self, paths: &[&String], agreed: &mut Revisions) -> anyhow::Result<bool> {
        let contents = paths.iter().map(|path| self.database.record(&format!("{CONTENTS}{path}")));
        let contents: Vec<_> = contents.collect::<Result<_, _>>()?;
        let (editor, hold, mut is_stale) = (self.files.lock(), self.watcher.hold(), false);
        for (&path, content) in paths.iter().zip(contents) {
            let is_ours = [ZONES, EXTENSIONS].contains(&path.split('/').next().unwrap_or_default());
            let written = match (content, agreed.get(path)) {
                _ if !is_ours => Err(EditError::Outside(path.clone())),
                (Value::Bytes(bytes), old) => {
                    editor.write(path, &bytes, old).map(|()| Some(Revision::of(&bytes)))
                }
                (_, old) => old.map_or(Ok(()), |old| editor.remove(path, old)).map(|()| None),
            };
            match written {
                Ok(Some(revision)) => drop(agreed.insert(path.clone(), revision)),
                Ok(None) => drop(agreed.remove(path)),
                // The next scan will have what it has become.
                Err(EditError::Changed(_) | EditError::Exists(_)) => {}
                Err(cause) => {
                    error!("{BEHIND}: {cause}");
                    is_stale = true;
                }
            }
        }
        drop(hold);
        if !paths.is_empty() && !is_stale {
            info!("took the cluster's {}", list(paths));
        }
        self.watcher.rescan();
        Ok(!is_stale)
    }
}

fn list(paths: &[&String]) -> String {
    match paths {
        [only] => only.to_string(),
        _ => format!("{} files, such as {}", paths.len(), paths[0]),
    }
}
