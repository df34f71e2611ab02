//! Opens the data folder: one process at a time, and only in a format that this build knows.

use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

/// Raised whenever an older build would misread what a newer one stores.
const FORMAT: u32 = 1;
const FORMAT_FILE: &str = "format";
const LOCK_FILE: &str = "lock";
const SLED_FOLDER: &str = "sled";
/// How long sled's own lock may outlive a database that this process has just closed.
const SLED_LOCK_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(
        "the data folder {0} is in use by another process; stop that one, or give this one another --data"
    )]
    InUse(PathBuf),
    #[error(
        "the data folder {folder} was written by a newer Innkeep (format {format}; this one reads {FORMAT}); \
         upgrade, or give this one another --data"
    )]
    Newer { folder: PathBuf, format: u32 },
    #[error("cannot use the data folder {folder}: {cause}")]
    Unusable { folder: PathBuf, cause: String },
}

impl OpenError {
    pub(crate) fn unusable(folder: &Path, cause: impl Display) -> Self {
        Self::Unusable { folder: folder.to_owned(), cause: cause.to_string() }
    }
}

/// Keeps other processes out until it is dropped, or this one ends in any way.
pub struct Claim {
    _locked: File,
}

pub fn open(folder: &Path, cache_bytes: u64) -> Result<(Claim, sled::Db), OpenError> {
    let is_marked = check_format(folder)?;
    let claim = claim(folder)?;
    if !is_marked {
        mark_format(folder).map_err(|error| OpenError::unusable(folder, error))?;
    }
    let sled = open_sled(folder, cache_bytes).map_err(|error| OpenError::unusable(folder, error))?;
    Ok((claim, sled))
}

/// False if the folder has no format yet.
fn check_format(folder: &Path) -> Result<bool, OpenError> {
    let text = match fs::read_to_string(folder.join(FORMAT_FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        text => text.map_err(|error| OpenError::unusable(folder, error))?,
    };
    match text.trim().parse() {
        Ok(FORMAT) => Ok(true),
        Ok(format) if format > FORMAT => Err(OpenError::Newer { folder: folder.to_owned(), format }),
        _ => Err(OpenError::unusable(folder, format!("its file `{FORMAT_FILE}` holds no format number"))),
    }
}

/// By rename, so that a kill never leaves half a file.
fn mark_format(folder: &Path) -> std::io::Result<()> {
    let draft = folder.join(FORMAT_FILE).with_extension("new");
    let mut file = File::create(&draft)?;
    writeln!(file, "{FORMAT}")?;
    file.sync_all()?;
    fs::rename(draft, folder.join(FORMAT_FILE))
}

fn claim(folder: &Path) -> Result<Claim, OpenError> {
    let file = fs::create_dir_all(folder).and_then(|()| File::create(folder.join(LOCK_FILE)));
    let file = file.map_err(|error| OpenError::unusable(folder, error))?;
    match file.try_lock() {
        Ok(()) => Ok(Claim { _locked: file }),
        Err(TryLockError::WouldBlock) => Err(OpenError::InUse(folder.to_owned())),
        Err(TryLockError::Error(error)) => Err(OpenError::unusable(folder, error)),
    }
}

fn open_sled(folder: &Path, cache_bytes: u64) -> sled::Result<sled::Db> {
    let config = sled::Config::new().path(folder.join(SLED_FOLDER)).cache_capacity(cache_bytes);
    let deadline = Instant::now() + SLED_LOCK_PATIENCE;
    loop {
        match config.open() {
            // Sled tells a held lock from other errors only by its words.
            Err(error) if error.to_string().contains("acquire lock") && Instant::now() < deadline => {
                thread::sleep(Duration::from_millis(10));
            }
            outcome => return outcome,
        }
    }
}
