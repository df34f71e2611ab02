//! Shows a command's progress on one line, if someone is watching.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::progress::{Meter, Progress, Stage};

const REDRAW_TIME: Duration = Duration::from_millis(100);
const WIDTH: usize = 60;

/// Leaves nothing on the screen.
pub fn showing_progress<T>(work: impl FnOnce(&Meter) -> T) -> T {
    let meter = &Meter::default();
    if !io::stderr().is_terminal() {
        return work(meter);
    }
    thread::scope(|scope| {
        let (_until_dropped, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(REDRAW_TIME) == Err(RecvTimeoutError::Timeout) {
                eprint!("\r{:WIDTH$}", line(meter.read()));
            }
            eprint!("\r{:WIDTH$}\r", "");
        });
        work(meter)
    })
}

fn line(Progress { stage, items, bytes, total_bytes }: Progress) -> String {
    let doing = match stage {
        Stage::Writing => "Writing",
        Stage::Copying => "Copying",
        Stage::Checking => "Checking",
        Stage::Loading => "Loading",
        Stage::Preparing | Stage::StoppingZones | Stage::StartingZones => return "Waiting".into(),
    };
    match total_bytes {
        Some(total) => format!("{doing}: {}% of {}", 100 * bytes / total.max(1), size(total)),
        None => format!("{doing}: {items} items, {}", size(bytes)),
    }
}

pub fn size(bytes: u64) -> String {
    match bytes {
        ..0x10_0000 => format!("{} KiB", bytes.div_ceil(1024)),
        _ => format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
    }
}
