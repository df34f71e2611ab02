//! Makes one problem of a trouble that many rooms share.

use std::collections::BTreeMap;

use innkeep_core::room::TroubleKind;

use super::problems::{Example, Kind, Problem, Rooms};
use crate::zone::RoomTrouble;

pub(super) const MAX_EXAMPLES: usize = 3;

/// Troubles are the same if they are of one kind and at one place. Their words may differ, since
/// those can hold a room's own values. The order does not depend on time, so that the list keeps still.
pub(super) fn in_rooms(troubles: &[RoomTrouble]) -> Vec<Problem> {
    let mut groups = BTreeMap::<_, Vec<&RoomTrouble>>::new();
    for entry in troubles {
        let trouble = &entry.trouble;
        // An endless loop is stopped at whichever of its lines it has reached.
        let place = trouble.place.as_ref().filter(|_| trouble.kind != TroubleKind::Overrun);
        groups.entry((trouble.kind, &entry.extension, &trouble.handler, place)).or_default().push(entry);
    }
    groups.values().filter_map(|group| problem_of(group)).collect()
}

fn problem_of(group: &[&RoomTrouble]) -> Option<Problem> {
    let latest = group.iter().max_by_key(|entry| entry.last_at)?;
    let extension = latest.extension.as_ref().map(ToString::to_string);
    let script = extension.as_deref().unwrap_or("a script");
    let handler = latest.trouble.handler.as_ref().map_or(script.into(), |name| format!("{name} in {script}"));
    let (kind, title) = match latest.trouble.kind {
        TroubleKind::ReloadFailed => (Kind::ReloadFailed, format!("Rooms are left on old code of {script}")),
        TroubleKind::Overrun => (Kind::Overrun, format!("{handler} overruns its budget")),
        TroubleKind::ScriptError => (Kind::ScriptError, format!("{handler} raises an error")),
        TroubleKind::Skipped => (Kind::CallsSkipped, format!("Calls of {handler} are skipped")),
        TroubleKind::FallingBehind => (Kind::TicksBehind, format!("Ticks of {script} are falling behind")),
    };
    let rooms_that = |are_open: bool| group.iter().filter(move |entry| entry.room_is_open == are_open);
    let examples = rooms_that(true).chain(rooms_that(false)).take(MAX_EXAMPLES).map(|entry| Example {
        id: entry.room.to_string(),
        name: entry.room_name.to_string(),
        is_open: entry.room_is_open,
    });
    let rooms = Rooms {
        count: group.len(),
        times: group.iter().map(|entry| entry.count).sum(),
        seconds_ago: latest.last_at.elapsed().as_secs(),
        examples: examples.collect(),
    };
    let zone = group.iter().all(|entry| entry.zone == latest.zone).then(|| latest.zone.to_string());
    let (file, line) = latest.trouble.place.clone().unzip();
    let problem = Problem::new(kind, title, &latest.trouble.cause);
    Some(Problem { file, line, zone, extension, rooms: Some(rooms), ..problem })
}
