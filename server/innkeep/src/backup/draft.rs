//! A file that gets its name only once it is whole and on disk, and that its owner alone may read.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

const PREFIX: &str = ".innkeep-draft-";
/// A backup must not be what fills the disk, since the store would fail with it.
const SPARE_BYTES: u64 = 128 << 20;
const BYTES_BETWEEN_LOOKS: usize = 8 << 20;

/// Dropping it deletes it.
pub struct Draft {
    file: NamedTempFile,
    folder: PathBuf,
    bytes_until_look: usize,
}

impl Draft {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let file = tempfile::Builder::new().prefix(PREFIX).tempfile_in(folder)?;
        Ok(Self { file, folder: folder.to_owned(), bytes_until_look: 0 })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// `path` is in the draft's folder. A file that has that name already stays, unless `replaces`.
    pub fn keep(self, path: &Path, replaces: bool) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        if replaces { self.file.persist(path) } else { self.file.persist_noclobber(path) }?;
        // Not every system can open or sync a folder.
        File::open(self.folder).and_then(|folder| folder.sync_all()).ok();
        Ok(())
    }

    /// Deletes those that a kill has left behind.
    pub fn sweep(folder: &Path) {
        let files = fs::read_dir(folder).into_iter().flatten().flatten();
        for draft in files.filter(|file| file.file_name().to_string_lossy().starts_with(PREFIX)) {
            fs::remove_file(draft.path()).ok();
        }
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.bytes_until_look == 0 {
            if fs4::available_space(&self.folder).is_ok_and(|free| free < SPARE_BYTES) {
                let cause = format!("the disk has less than {} MiB free", SPARE_BYTES >> 20);
                return Err(io::Error::new(ErrorKind::StorageFull, cause));
            }
            self.bytes_until_look = BYTES_BETWEEN_LOOKS;
        }
        let count = self.file.as_file().write(bytes)?;
        self.bytes_until_look = self.bytes_until_look.saturating_sub(count);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
