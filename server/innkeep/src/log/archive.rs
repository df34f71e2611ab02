//! The log's files as one run of lines, which rotation cannot disturb while it is read.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::lines::{Line, LogFile};
use super::record::Stamp;

pub(super) const CURRENT_FILE: &str = "innkeep.jsonl";

/// Oldest first. A file that was rotated just as it was opened is there twice.
pub(super) struct Archive(Vec<Part>);

struct Part {
    first_seq: u64,
    first_time: String,
    source: Source,
}

enum Source {
    /// Held open, since its name may pass to a new file.
    Current(LogFile),
    /// Keeps its name until it is deleted.
    Rotated(PathBuf),
}

impl Archive {
    pub fn open(folder: &Path) -> io::Result<Self> {
        // The current file first: if it is rotated meanwhile, the listing has it.
        let mut sources = Vec::from_iter(open(&folder.join(CURRENT_FILE))?.map(Source::Current));
        for entry in unless_gone(fs::read_dir(folder))?.into_iter().flatten() {
            let entry = entry?;
            if entry.file_name().to_str().is_some_and(is_rotated) && entry.path().is_file() {
                sources.push(Source::Rotated(entry.path()));
            }
        }
        let mut parts = Vec::new();
        for source in sources {
            let first = source.with(|file| file.first(|stamp| (stamp.seq, stamp.time.to_owned())))?;
            parts.extend(first.flatten().map(|(first_seq, first_time)| Part {
                first_seq,
                first_time,
                source,
            }));
        }
        // Not by name: that holds the local time, which can go back.
        parts.sort_by_key(|part| part.first_seq);
        Ok(Self(parts))
    }

    /// Visits the lines that are `earlier` than some point, last first.
    pub fn backwards<T>(
        &self,
        earlier: impl Fn(Stamp) -> bool,
        mut visit: impl FnMut(Line) -> ControlFlow<T>,
    ) -> io::Result<Option<T>> {
        for part in self.0.iter().rev().filter(|part| earlier(part.first())) {
            let flow = part.source.with(|file| file.backwards(file.partition(&earlier)?, &mut visit))?;
            if let Some(ControlFlow::Break(found)) = flow {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Visits the lines that are not `earlier` than some point, in order.
    pub fn forwards<T>(
        &self,
        earlier: impl Fn(Stamp) -> bool,
        mut visit: impl FnMut(Line) -> ControlFlow<T>,
    ) -> io::Result<Option<T>> {
        let start = self.0.iter().rposition(|part| earlier(part.first())).unwrap_or(0);
        for part in &self.0[start..] {
            let flow =
                part.source.with(|file| file.forwards(file.partition(&earlier)?..file.length, &mut visit))?;
            if let Some(ControlFlow::Break(found)) = flow {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    pub fn newest_seq(&self) -> io::Result<Option<u64>> {
        self.backwards(|_| true, |line| ControlFlow::Break(line.stamp.seq))
    }
}

impl Part {
    fn first(&self) -> Stamp<'_> {
        Stamp { seq: self.first_seq, time: &self.first_time }
    }
}

impl Source {
    /// `None` if the file is gone.
    fn with<T>(&self, read: impl FnOnce(&LogFile) -> io::Result<T>) -> io::Result<Option<T>> {
        match self {
            Self::Current(file) => read(file).map(Some),
            Self::Rotated(path) => open(path)?.as_ref().map(read).transpose(),
        }
    }
}

/// As `innkeep.jsonl.20260131T235959`, with `.1` and so on for more in one second.
fn is_rotated(name: &str) -> bool {
    let suffix = name.strip_prefix(CURRENT_FILE).and_then(|rest| rest.strip_prefix('.'));
    suffix.is_some_and(|suffix| suffix.chars().all(|c| matches!(c, '0'..='9' | 'T' | '.')))
}

fn open(path: &Path) -> io::Result<Option<LogFile>> {
    unless_gone(File::open(path))?.map(LogFile::new).transpose()
}

fn unless_gone<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
