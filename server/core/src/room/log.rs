//! What a room has for the server's log, limited so that no script can flood it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::mem::take;
use std::time::Duration;

use crate::bucket::Bucket;
use crate::fault::Fault;
use crate::id::UserId;
use crate::refusal::{Code, Refusal};
use crate::store::StoreError;

const LINES_PER_SECOND: f64 = 100.0;
const BURST_LINES: f64 = 1000.0;
const MAX_LINE_BYTES: usize = 8192;
/// The same trouble is logged once in this time, however often it comes.
const QUIET_TIME: Duration = Duration::from_secs(10);
const MAX_REMEMBERED: usize = 256;
const MAX_CAPTURED_LINES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Info,
    Warn,
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LogLine {
    pub level: Level,
    pub message: String,
    /// Whose input the room was handling.
    pub user: Option<UserId>,
    /// The file and line of a script's error.
    pub place: Option<(String, usize)>,
}

/// What a snippet wrote, which goes to its author instead of the log.
#[derive(Debug, Default)]
pub struct Printed {
    pub lines: Vec<(Level, String)>,
    pub dropped: usize,
}

#[derive(Default)]
pub(crate) struct Log {
    pub user: Option<UserId>,
    lines: VecDeque<LogLine>,
    now: Duration,
    allowance: Bucket,
    is_dropping: bool,
    /// When each trouble was last logged, and how often it has come since.
    troubles: HashMap<String, (Duration, u64)>,
    said_once: HashSet<String>,
    captured: Option<Box<Printed>>,
}

impl Log {
    pub(super) fn set_time(&mut self, now: Duration) {
        self.now = now;
    }

    pub(super) fn poll(&mut self) -> Option<LogLine> {
        self.lines.pop_front()
    }

    /// New code gets to report its troubles afresh.
    pub(super) fn forget_troubles(&mut self) {
        self.troubles.clear();
        self.said_once.clear();
    }

    pub(super) fn capture(&mut self) {
        self.captured = Some(Box::default());
    }

    pub(super) fn end_capture(&mut self) -> Printed {
        *self.captured.take().unwrap_or_default()
    }

    /// A script's own line.
    pub fn write(&mut self, level: Level, message: &str) {
        if let Some(printed) = &mut self.captured {
            match printed.lines.len() {
                MAX_CAPTURED_LINES => printed.dropped += 1,
                _ => printed.lines.push((level, cut(message))),
            }
        } else if self.allowance.take(self.now, LINES_PER_SECOND, BURST_LINES) {
            self.push(level, cut(message), None);
        } else {
            self.trouble(
                Level::Warn,
                format!("the script logs more than {LINES_PER_SECOND} lines a second; some are dropped"),
            );
        }
    }

    /// Logs the cause, and gives what a client may know of it.
    pub(crate) fn store_trouble(&mut self, error: &StoreError) -> Refusal {
        let (level, refusal) = match error {
            StoreError::Busy => (Level::Warn, Refusal::store_busy()),
            StoreError::TooLarge(cause) => (Level::Warn, Code::TOO_LARGE.because(cause)),
            StoreError::Failed(_) => (Level::Error, Refusal::store_failed()),
        };
        self.trouble(level, error.to_string());
        refusal
    }

    pub fn trouble(&mut self, level: Level, message: String) {
        self.unless_recent(level, &message, None);
    }

    pub(super) fn fault(&mut self, fault: &Fault) {
        self.unless_recent(Level::Error, &fault.to_string(), Some((fault.file.clone(), fault.line)));
    }

    pub(crate) fn once(&mut self, level: Level, message: String) {
        if self.said_once.len() < MAX_REMEMBERED && self.said_once.insert(message.clone()) {
            self.push(level, cut(&message), None);
        }
    }

    /// For a machine's function, which may fail at every step of every instance, in other words each time.
    pub(crate) fn fault_once(&mut self, fault: &Fault) {
        let place = Some((fault.file.clone(), fault.line));
        self.unless_said(format!("{}:{}", fault.file, fault.line), Level::Error, &fault.to_string(), place);
    }

    /// As [`Self::fault_once`], and even if that line has had an error before.
    pub(crate) fn overrun_once(&mut self, fault: &Fault) {
        let (key, place) =
            (format!("{}:{} overran", fault.file, fault.line), (fault.file.clone(), fault.line));
        self.unless_said(key, Level::Error, &fault.to_string(), Some(place));
    }

    /// As [`Self::fault_once`], for a `fail`.
    pub(crate) fn refusal_once(&mut self, function: &str, code: &str, message: String) {
        self.unless_said(format!("{function} {code}"), Level::Warn, &message, None);
    }

    fn unless_said(&mut self, key: String, level: Level, message: &str, place: Option<(String, usize)>) {
        if self.said_once.contains(&key) {
            return;
        }
        if self.said_once.len() == MAX_REMEMBERED {
            return self.unless_recent(level, message, place);
        }
        self.said_once.insert(key);
        self.push(level, cut(message), place);
    }

    fn unless_recent(&mut self, level: Level, message: &str, place: Option<(String, usize)>) {
        let (now, mut message) = (self.now, cut(message));
        if let Some((logged_at, repeats)) = self.troubles.get_mut(&message) {
            if now < *logged_at + QUIET_TIME {
                *repeats += 1;
                return;
            }
            *logged_at = now;
            if *repeats > 0 {
                message = format!("{message} (and {} more times)", take(repeats));
            }
        } else {
            self.troubles.retain(|_, (logged_at, _)| now < *logged_at + QUIET_TIME);
            let is_full = self.troubles.len() == MAX_REMEMBERED;
            let was_full = std::mem::replace(&mut self.is_dropping, is_full);
            match (is_full, was_full) {
                (true, true) => return,
                (true, false) => message = "too many different errors at once; some are dropped".into(),
                (false, _) => drop(self.troubles.insert(message.clone(), (now, 0))),
            }
        }
        self.push(level, message, place);
    }

    fn push(&mut self, level: Level, message: String, place: Option<(String, usize)>) {
        self.lines.push_back(LogLine { level, message, user: self.user, place });
    }
}

pub(super) fn cut(message: &str) -> String {
    match message.floor_char_boundary(MAX_LINE_BYTES) {
        end if end < message.len() => format!("{}…", &message[..end]),
        _ => message.to_owned(),
    }
}
