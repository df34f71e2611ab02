//! Gathers whatever is wrong just now into one short list. It reads the store, and disturbs no room.

use std::sync::Arc;

use innkeep_core::fault::Fault;
use serde::Serialize;
use utoipa::ToSchema;

use super::rooms::in_rooms;
use super::snapshots;
use crate::admin::Context;
use crate::admin::auth::Role;
use crate::zone::Zone;

/// With the last, which counts those that are left out.
const MAX_PROBLEMS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ProblemSeverity)]
pub(super) enum Severity {
    Error,
    Warning,
    /// Nothing is broken, but someone may have forgotten it.
    Notice,
}

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ProblemKind)]
pub(super) enum Kind {
    StoreFailed,
    BrokenFile,
    BrokenCertificate,
    SnapshotSetAside,
    RoomStranded,
    BackupFailed,
    ReloadFailed,
    Overrun,
    ScriptError,
    CallsSkipped,
    ServerFull,
    TicksBehind,
    ZoneFull,
    Maintenance,
    ReloadWaiting,
    RestartWaiting,
    /// Stands for those that did not fit in the list.
    More,
}

#[derive(Debug, Serialize, ToSchema)]
pub(super) struct Problem {
    pub kind: Kind,
    pub severity: Severity,
    pub title: String,
    /// Of rooms, the most recent one's.
    pub cause: String,
    /// From the game folder.
    pub file: Option<String>,
    pub line: Option<usize>,
    /// Null if it is in several zones, or in none.
    pub zone: Option<String>,
    pub extension: Option<String>,
    pub rooms: Option<Rooms>,
}

/// The rooms that have had one problem in the last 30 seconds, or have it still.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = ProblemRooms)]
pub(super) struct Rooms {
    pub count: usize,
    /// How often it has happened in all of them.
    pub times: u64,
    pub seconds_ago: u64,
    /// At most three, open ones first.
    pub examples: Vec<Example>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = ProblemRoom)]
pub(super) struct Example {
    pub id: String,
    pub name: String,
    pub is_open: bool,
}

impl Problem {
    pub fn new(kind: Kind, title: impl Into<String>, cause: impl Into<String>) -> Self {
        use Kind::*;
        let severity = match kind {
            StoreFailed | BrokenFile | SnapshotSetAside | RoomStranded | BackupFailed => Severity::Error,
            BrokenCertificate | ReloadFailed | Overrun | ScriptError => Severity::Error,
            CallsSkipped | ServerFull | TicksBehind | ZoneFull => Severity::Warning,
            Maintenance | ReloadWaiting | RestartWaiting | More => Severity::Notice,
        };
        let (file, line, zone, extension, rooms) = Default::default();
        Self { kind, severity, title: title.into(), cause: cause.into(), file, line, zone, extension, rooms }
    }
}

/// Worst first, and however many there are.
pub(super) fn gather(context: &Context, role: Role) -> Vec<Problem> {
    let faults = context.settings.faults().into_iter().chain(context.watcher.faults());
    let mut problems: Vec<Problem> = faults.map(in_file).collect();
    problems.extend(in_rooms(&context.zones.troubles()));
    problems.extend(context.zones.all().iter().flat_map(in_zone));
    problems.extend(snapshots::set_aside(context));
    problems.extend(
        context
            .backups
            .failure()
            .map(|cause| Problem::new(Kind::BackupFailed, "A backup or restore has failed", cause)),
    );
    if let Some(cause) = context.zones.cluster().and_then(|cluster| cluster.view().outage) {
        problems.push(Problem::new(Kind::StoreFailed, "Valkey does not answer", cause));
    } else if context.database.durable().borrow().failed {
        let cause = "The disk refused a write, so nothing more is stored. Make room on it or mend it, and \
                     restart the server.";
        problems.push(Problem::new(Kind::StoreFailed, "The store has failed", cause));
    }
    if let Some(fault) = context.gateway.offers().certificate.as_ref().and_then(|it| it.fault()) {
        let cause = format!("The last good one stays in use, but the server would not start again: {fault}");
        problems.push(Problem::new(Kind::BrokenCertificate, "The TLS certificate does not load", cause));
    }
    if let Some(overload) = context.gateway.capacity().overload() {
        problems.push(Problem::new(Kind::ServerFull, "New logins are refused", overload.explain()));
    }
    let waiting = context.settings.pending();
    if !waiting.is_empty() {
        problems.push(Problem::new(
            Kind::RestartWaiting,
            "Saved settings wait for a restart",
            waiting.join(", "),
        ));
    }
    for Problem { kind, cause, .. } in &mut problems {
        use Kind::*;
        if matches!(kind, BrokenFile | BrokenCertificate | ScriptError | ReloadFailed | RoomStranded) {
            role.censor(cause);
        }
    }
    problems.sort_by_key(|problem| (problem.severity, problem.kind));
    problems
}

pub(super) fn shorten(mut problems: Vec<Problem>) -> Vec<Problem> {
    if problems.len() > MAX_PROBLEMS {
        let rest = problems.split_off(MAX_PROBLEMS - 1);
        let more =
            Problem::new(Kind::More, format!("{} more", rest.len()), "They show as those above are mended.");
        problems.push(Problem { severity: rest[0].severity, ..more });
    }
    problems
}

fn in_file(Fault { file, line, cause }: Fault) -> Problem {
    let problem = Problem::new(Kind::BrokenFile, format!("{file} does not load"), cause);
    Problem { file: Some(file), line: Some(line), ..problem }
}

fn in_zone(zone: &Arc<Zone>) -> Vec<Problem> {
    let (summary, name) = (zone.summary(), zone.name());
    let mut problems = snapshots::stranded(zone);
    let mut add = |kind, title: String, cause: String| {
        problems.push(Problem { zone: Some(name.to_string()), ..Problem::new(kind, title, cause) });
    };
    if summary.users >= summary.max_users as usize {
        let cause = format!("New logins are refused, since `max_users` is {}.", summary.max_users);
        add(Kind::ZoneFull, format!("The zone {name} is full"), cause);
    }
    if let Some(message) = zone.config().maintenance.as_deref() {
        let cause = format!("New logins are refused, and told: {message}");
        add(Kind::Maintenance, format!("The zone {name} is in maintenance"), cause);
    }
    if summary.reload_pending {
        let cause = "Its rooms keep their scripts until it is told to reload.".into();
        add(Kind::ReloadWaiting, format!("Saved scripts are waiting in the zone {name}"), cause);
    }
    problems
}
