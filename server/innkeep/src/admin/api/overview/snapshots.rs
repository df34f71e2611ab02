//! The problems of rooms that are on disk and have not come back.

use std::collections::BTreeMap;
use std::sync::Arc;

use innkeep_core::directory::Stranding;

use super::problems::{Example, Kind, Problem, Rooms, Severity};
use super::rooms::MAX_EXAMPLES;
use crate::admin::Context;
use crate::zone::{RoomKey, SetAside, Zone};

/// One for each extension.
pub(super) fn stranded(zone: &Arc<Zone>) -> Vec<Problem> {
    zone.direct(|directory| {
        let mut groups = BTreeMap::<_, Vec<&Stranding>>::new();
        for stranding in directory.strandings() {
            let extension = stranding.header.script.as_ref().map(|(name, _)| name.to_string());
            groups.entry(extension).or_default().push(stranding);
        }
        groups.into_iter().map(|(extension, group)| problem_of(zone, extension, &group)).collect()
    })
}

fn problem_of(zone: &Zone, extension: Option<String>, group: &[&Stranding]) -> Problem {
    let examples = group.iter().take(MAX_EXAMPLES).map(|Stranding { header, .. }| Example {
        id: RoomKey::new(zone.name(), header.id).to_string(),
        name: header.name.to_string(),
        is_open: true,
    });
    let count = group.len();
    let rooms = Rooms { count, times: count as u64, seconds_ago: 0, examples: examples.collect() };
    let title = format!("Saved rooms of {} cannot come back", extension.as_deref().unwrap_or(zone.name()));
    let cause = format!("They stay on disk, and are tried again with the next version: {}", group[0].cause);
    let problem = Problem::new(Kind::RoomStranded, title, cause);
    Problem { zone: Some(zone.name().to_string()), extension, rooms: Some(rooms), ..problem }
}

/// Each one of this run, and a count of those that earlier runs left in the data folder.
pub(super) fn set_aside(context: &Context) -> Vec<Problem> {
    let recent = context.zones.set_aside();
    let in_all = context.database.rooms_aside().map_or(0, |asides| asides.len());
    let earlier = in_all.checked_sub(recent.len()).filter(|&count| count > 0).map(|count| {
        let cause = format!("Earlier runs set aside {count} that could not be read. Their logs say why.");
        let problem = Problem::new(Kind::SnapshotSetAside, "The data folder keeps damaged snapshots", cause);
        Problem { severity: Severity::Notice, ..problem }
    });
    let recent = recent.into_iter().map(|SetAside { zone, room, cause }| {
        let title = format!("The snapshot of {room} in {zone} is set aside");
        let cause = format!("It is kept in the data folder, but cannot be read: {cause}");
        Problem { zone: Some(zone.to_string()), ..Problem::new(Kind::SnapshotSetAside, title, cause) }
    });
    recent.chain(earlier).collect()
}
