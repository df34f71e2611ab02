//! What a replay did and found, in words.

use std::time::Duration;

use innkeep_core::id::RoomId;
use innkeep_core::replay::{Difference, Ending, Finding, Label, Point, Replayed, Stop};
use jiff::Timestamp;

const CAUSES: [&str; 4] = [
    "  - iterating a Lua table that is keyed by tables, functions, users or entities, whose order follows",
    "    their addresses; key it by ids instead",
    "  - using an address, as `tostring` of a table or function does, or a weak table",
    "  - another kind of machine, whose functions such as `sin` and `exp` may round another way",
];

pub(super) fn lines(replayed: &Replayed, ran_today: bool) -> Vec<String> {
    let Replayed { label, span: [from, to], counts, stop, .. } = replayed;
    let began = Timestamp::from_millisecond(label.started_ms as i64).unwrap_or_default();
    let mut lines = vec![
        format!(
            "Room {} {:?} of the zone {:?}, recorded at {began:.0}.",
            RoomId(label.room),
            label.name,
            label.zone
        ),
        format!(
            "Ran {} to {} of room time: {}, {} and {}.",
            time(*from),
            time(*to),
            count(counts.inputs, "input", "inputs"),
            count(counts.ticks_and_timers, "tick or timer", "ticks and timers"),
            count(counts.versions, "version of the script", "versions of the script"),
        ),
    ];
    if counts.cut_short > 0 {
        let steps = count(counts.cut_short, "step", "steps");
        lines.push(format!(
            "Passed over {steps} in which a handler was cut short, for the snapshot after it."
        ));
    }
    let why = match stop {
        Stop::Parted(point, finding) => return [lines, parting(point, finding, label)].concat(),
        Stop::Until => "Stopped at the time that was asked for.",
        Stop::CutOff => "The file was cut off, by a crash or a slow or full disk, and ran as far as it goes.",
        Stop::Ended(Ending::Closed) => "The recording ends where the room closed.",
        Stop::Ended(Ending::Asleep) => "The recording ends where the room went to sleep.",
        Stop::Ended(Ending::ServerStopped) => "The recording ends where the server stopped.",
        Stop::Ended(Ending::TurnedOff) => "The recording ends where `record` was turned off.",
        Stop::Ended(Ending::Full) => "The file is full here, and the room's next one goes on.",
        Stop::Ended(Ending::Copied) => "The room was still running when this was downloaded.",
        Stop::Ended(Ending::Broken) => "The recording ends early, and the server's log says why.",
    };
    lines.push(why.into());
    lines.push(format!("Verified {}.", count(counts.checksums, "checksum", "checksums")));
    lines.extend(ran_today.then(|| "Today's script does the same at every step.".into()));
    lines
}

fn parting(point: &Point, finding: &Finding, label: &Label) -> Vec<String> {
    let at = format!("at {}, when {}", time(point.now), point.step);
    let mut lines = match finding {
        Finding::Today(Difference { place, recorded, today }) => {
            let [recorded, today] = [recorded, today].map(|value| value.as_deref().unwrap_or("nothing"));
            vec![
                format!("Today's script first differs {at}:"),
                format!("  {place}"),
                format!("    recorded: {recorded}"),
                format!("    today:    {today}"),
            ]
        }
        Finding::Overrun { is_today } => {
            let script = if *is_today { "Today's script" } else { "The recorded script" };
            vec![format!("{script} runs out of time or memory {at}. In the live room it did not.")]
        }
        Finding::OtherState => mismatch(&format!("The state fails its checksum {at}."), point, label),
        Finding::OtherEffects => {
            mismatch(&format!("What the room sends and stores fails its checksum {at}."), point, label)
        }
    };
    lines.extend(point.errors.iter().map(|error| format!("It logged: {error}")));
    lines
}

fn mismatch(what: &str, point: &Point, label: &Label) -> Vec<String> {
    let mut lines = vec![what.to_owned()];
    lines.extend(point.last_match.map(|last| format!("The state last matched at {}.", time(last))));
    lines.push("The recorded script has done something else than in the live room. That can come of:".into());
    lines.extend(CAUSES.map(Into::into));
    if label.server != env!("CARGO_PKG_VERSION") {
        lines.push(format!("  - another version of Innkeep: this was recorded by {:?}", label.server));
    }
    lines
}

/// Rounded up, so that `--until` with this number includes the step.
fn time(time: Duration) -> String {
    let ms = time.as_nanos().div_ceil(1_000_000);
    format!("{}.{:03} s", ms / 1000, ms % 1000)
}

fn count(number: u64, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
