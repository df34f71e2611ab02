//! Opens the data folder: one process at a time, and only in a format that this build knows.

use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

/// Raised whenever an older build would misread what a newer one stores.
const FORMAT: u32 = 1;
const FORMAT_FILE: &str = "format";
/// By rename from this, so that a kill never leaves half a file.
const FORMAT_DRAFT: &str = "format.new";
/// Stands in place of the number while a restore fills the folder, so that every build refuses it.
const UNFINISHED: &str = "restoring";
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
    #[error(
        "a restore into the data folder {0} has not finished; if it was interrupted, run `innkeep restore` again"
    )]
    Unfinished(PathBuf),
    #[error("the data folder {0} is not empty; move it away, or name an empty one with --data")]
    NotEmpty(PathBuf),
    #[error("cannot use the data folder {folder}: {cause}")]
    Unusable { folder: PathBuf, cause: String },
    #[error("cannot use Valkey at {url}: {cause}")]
    Valkey { url: String, cause: String },
    #[error("cannot start the store's thread: {0}")]
    NoThread(io::Error),
    #[error(transparent)]
    Store(#[from] innkeep_core::store::StoreError),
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
    check_format(folder)?;
    let claim = claim(folder)?;
    // Only now can it no longer change.
    if !check_format(folder)? {
        mark_format(folder, FORMAT).map_err(|error| OpenError::unusable(folder, error))?;
    }
    let sled = open_sled(folder, cache_bytes).map_err(|error| OpenError::unusable(folder, error))?;
    Ok((claim, sled))
}

pub fn is_marked(folder: &Path) -> bool {
    folder.join(FORMAT_FILE).is_file()
}

/// Writes nothing.
pub fn check_vacant(folder: &Path) -> Result<(), OpenError> {
    if let Ok(file) = File::open(folder.join(LOCK_FILE)) {
        lock(folder, file)?;
    }
    check_empty(folder)
}

/// Starts afresh where an earlier one was not finished.
pub fn open_unfinished(folder: &Path, cache_bytes: u64) -> Result<(Claim, sled::Db), OpenError> {
    check_vacant(folder)?;
    let claim = claim(folder)?;
    check_empty(folder)?;
    let open = || {
        mark_format(folder, UNFINISHED)?;
        if folder.join(SLED_FOLDER).exists() {
            fs::remove_dir_all(folder.join(SLED_FOLDER))?;
        }
        open_sled(folder, cache_bytes)
    };
    Ok((claim, open().map_err(|error| OpenError::unusable(folder, error))?))
}

/// Sled's own flush syncs nothing for certain, and a power cut must not find the mark without the data.
pub fn finish(folder: &Path) -> io::Result<()> {
    sync_all_in(&folder.join(SLED_FOLDER))?;
    mark_format(folder, FORMAT)
}

fn sync_all_in(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let synced = match path.is_dir() {
            true => sync_all_in(&path),
            false => File::options().write(true).open(path).and_then(|file| file.sync_all()),
        };
        // Sled may delete a file that it no longer needs.
        synced.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
    }
    Ok(())
}

fn check_empty(folder: &Path) -> Result<(), OpenError> {
    let mut entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries.map_err(|error| OpenError::unusable(folder, error))?,
    };
    let is_unfinished = matches!(check_format(folder), Err(OpenError::Unfinished(_)));
    let is_no_data = |name: &str| match name {
        // A volume that was just formatted has the last.
        LOCK_FILE | FORMAT_DRAFT | "lost+found" => true,
        FORMAT_FILE | SLED_FOLDER => is_unfinished,
        _ => false,
    };
    match entries.all(|entry| entry.is_ok_and(|entry| is_no_data(&entry.file_name().to_string_lossy()))) {
        true => Ok(()),
        false => Err(OpenError::NotEmpty(folder.to_owned())),
    }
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
        _ if text.trim() == UNFINISHED => Err(OpenError::Unfinished(folder.to_owned())),
        _ => Err(OpenError::unusable(folder, format!("its file `{FORMAT_FILE}` holds no format number"))),
    }
}

fn mark_format(folder: &Path, mark: impl Display) -> io::Result<()> {
    let draft = folder.join(FORMAT_DRAFT);
    let mut file = File::create(&draft)?;
    writeln!(file, "{mark}")?;
    file.sync_all()?;
    fs::rename(draft, folder.join(FORMAT_FILE))
}

/// Makes the folder if there is none.
pub fn claim(folder: &Path) -> Result<Claim, OpenError> {
    let file = fs::create_dir_all(folder).and_then(|()| File::create(folder.join(LOCK_FILE)));
    lock(folder, file.map_err(|error| OpenError::unusable(folder, error))?)
}

fn lock(folder: &Path, file: File) -> Result<Claim, OpenError> {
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
