//! The backups that the server keeps, in `backups/` in its data folder. Every method blocks.

use std::fs::{self, DirBuilder};
use std::io;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::draft::Draft;
use super::file::head_of;

const FOLDER: &str = "backups";
const ENDING: &str = ".backup";
const MAX_NAME_BYTES: usize = 200;

/// Why a backup is there. It is a part of the file's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = BackupOrigin)]
pub enum Origin {
    Manual,
    Scheduled,
    Uploaded,
    BeforeRestore,
    /// Somebody put the file there.
    Copied,
}

impl Origin {
    fn word(self) -> &'static str {
        match self {
            Self::Manual => "manual",
            Self::Scheduled => "scheduled",
            Self::Uploaded => "uploaded",
            Self::BeforeRestore => "before-restore",
            Self::Copied => "copied",
        }
    }

    /// Only the very form that [`Shelf::new_name`] gives counts, so a file that was renamed is never pruned.
    pub fn of(name: &str) -> Self {
        let has_form = |origin: &Self| {
            let time = name.strip_suffix(&format!("-{}{ENDING}", origin.word()));
            time.is_some_and(|time| time.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'))
        };
        let made = [Self::Manual, Self::Scheduled, Self::Uploaded, Self::BeforeRestore];
        made.into_iter().find(has_form).unwrap_or(Self::Copied)
    }
}

#[derive(Serialize, ToSchema)]
pub struct Backup {
    /// Of its file.
    pub name: String,
    origin: Origin,
    bytes: u64,
    /// The moment that it holds. Null if it has a `fault`.
    #[schema(format = DateTime, required)]
    created: Option<String>,
    /// The version of the server that wrote it.
    #[schema(required)]
    version: Option<String>,
    /// What is wrong with the file's beginning. The rest is checked by a restore.
    #[schema(required)]
    pub fault: Option<String>,
}

#[derive(Clone)]
pub struct Shelf(PathBuf);

impl Shelf {
    pub fn of(data: &Path) -> Self {
        Self(data.join(FOLDER))
    }

    pub fn sweep(&self) {
        Draft::sweep(&self.0);
    }

    /// Newest first.
    pub fn names(&self) -> io::Result<Vec<String>> {
        let files = match fs::read_dir(&self.0) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(Vec::new()),
            files => files?.flatten(),
        };
        let names = files.filter_map(|file| file.file_name().into_string().ok());
        let mut names: Vec<String> = names.filter(|name| is_name(name)).collect();
        names.sort_by(|a, b| b.cmp(a));
        Ok(names)
    }

    /// `name` may be anything that a request holds.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        is_name(name).then(|| self.0.join(name)).filter(|path| path.is_file())
    }

    pub fn describe(&self, name: &str) -> Option<Backup> {
        let path = self.find(name)?;
        let head = head_of(&path);
        Some(Backup {
            name: name.to_owned(),
            origin: Origin::of(name),
            bytes: fs::metadata(&path).ok()?.len(),
            created: head.as_ref().ok().map(|head| format!("{:.3}", head.created())),
            fault: head.as_ref().err().map(|fault| format!("The file {fault}.")),
            version: head.ok().map(|head| head.innkeep),
        })
    }

    /// Such as `2026-12-25-094651-123-manual.backup`, in UTC, so that names sort by age.
    pub fn new_name(&self, origin: Origin, now: Timestamp) -> String {
        let times = now.series(1.millisecond());
        let mut names =
            times.map(|time| format!("{}-{}{ENDING}", time.strftime("%F-%H%M%S-%3f"), origin.word()));
        names.find(|name| !self.0.join(name).exists()).expect("time goes on")
    }

    pub fn draft(&self) -> io::Result<Draft> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0)?;
        Draft::new(&self.0)
    }

    pub fn keep(&self, draft: Draft, name: &str) -> io::Result<()> {
        draft.keep(&self.0.join(name), false)
    }

    /// Deletes the oldest scheduled backups but `newest`, which a clock that was set back may have named.
    pub fn prune(&self, kept: usize, newest: &str) -> io::Result<()> {
        let names = self.names()?;
        let others = names.iter().filter(|name| Origin::of(name) == Origin::Scheduled && *name != newest);
        others.skip(kept.saturating_sub(1)).try_for_each(|name| fs::remove_file(self.0.join(name)))
    }
}

fn is_name(name: &str) -> bool {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    is_plain && name.len() <= MAX_NAME_BYTES && name.ends_with(ENDING) && !name.starts_with('.')
}
