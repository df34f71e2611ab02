//! What the scripts of one test have logged, and which of their errors the test has yet to hear of.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::id::RoomId;
use innkeep_core::room::{Level, Room, Symptom, Trouble};

/// Past this many, the oldest lines go.
const MAX_LINES: usize = 1000;

pub struct Line {
    at: Duration,
    from: String,
    level: Level,
    pub message: String,
}

#[derive(Default)]
pub struct Journal {
    pub lines: VecDeque<Line>,
    errors: Vec<String>,
}

impl Journal {
    /// The log holds back an error that repeats, so a handler's are taken from the room's symptoms.
    pub fn take_from(&mut self, id: RoomId, room: &mut Room, at: Duration) {
        while let Some(symptom) = room.poll_symptom() {
            if let Symptom::Trouble(Trouble { place, cause, .. }) = symptom {
                let place = place.map(|(file, line)| format!("{file}:{line}: "));
                self.note_error(place.unwrap_or_default() + cause.as_str());
            }
        }
        while let Some(line) = room.poll_log() {
            if line.level == Level::Error && line.place.is_none() {
                self.note_error(line.message.clone());
            }
            let from = if id == ZONE_ROOM { "zone".to_owned() } else { id.to_string() };
            self.write(at, from, line.level, line.message);
        }
    }

    pub fn write(&mut self, at: Duration, from: String, level: Level, message: String) {
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(Line { at, from, level, message });
    }

    pub fn warn(&mut self, at: Duration, message: String) {
        self.write(at, "zone".into(), Level::Warn, message);
    }

    pub fn fail(&mut self, at: Duration, message: String) {
        self.note_error(message.clone());
        self.write(at, "zone".into(), Level::Error, message);
    }

    fn note_error(&mut self, error: String) {
        if self.errors.len() < MAX_LINES && !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn take_errors(&mut self) -> Vec<String> {
        std::mem::take(&mut self.errors)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let level = match self.level {
            Level::Info => "",
            Level::Warn => "warning: ",
            Level::Error => "error: ",
        };
        write!(f, "{:.3} s  {}  {level}{}", self.at.as_secs_f64(), self.from, self.message)
    }
}
