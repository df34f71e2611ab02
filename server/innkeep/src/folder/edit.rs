//! Changing the game folder's files: whole or not at all, and never over someone else's change.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

/// More than any file that the game folder's reader takes.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// Stands for the content that was read. A change names it, and is refused if the content is another by then.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
pub struct Revision(String);

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Revision {
    pub fn of(bytes: &[u8]) -> Self {
        Self(URL_SAFE_NO_PAD.encode(&Sha256::digest(bytes)[..15]))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("{0} has been changed by someone else since it was opened.")]
    Changed(String),
    #[error("{0} exists already.")]
    Exists(String),
    #[error("{0} is not inside the game folder.")]
    Outside(String),
    #[error("The server cannot use {0}: {1}.")]
    Io(String, io::Error),
}

pub struct GameFiles(Mutex<Editor>);

/// Paths are from the game folder, with forward slashes. Every method blocks.
pub struct Editor {
    dir: PathBuf,
}

impl GameFiles {
    pub fn new(dir: &Path) -> io::Result<Self> {
        Ok(Self(Mutex::new(Editor { dir: dir.canonicalize()? })))
    }

    /// While it is held, no other request reads or changes a file.
    pub fn lock(&self) -> MutexGuard<'_, Editor> {
        self.0.lock()
    }
}

impl Editor {
    /// `None` if there is no such file.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>, EditError> {
        let mut bytes = Vec::new();
        let file = self.locate(path)?;
        // Opening a pipe would wait for a writer.
        if file.exists() && !file.is_file() {
            return Err(failed(path, io::Error::new(ErrorKind::InvalidFilename, "it is not a plain file")));
        }
        let read = File::open(file).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        match read {
            Ok(length) if length as u64 > MAX_FILE_BYTES => Err(failed(path, ErrorKind::FileTooLarge.into())),
            Ok(_) => Ok(Some(bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(failed(path, error)),
        }
    }

    /// Makes the folders on the way. Without `expected`, the file must be new.
    pub fn write(&self, path: &str, bytes: &[u8], expected: Option<&Revision>) -> Result<(), EditError> {
        let file = self.locate(path)?;
        let draft = draft_of(&file, bytes).map_err(|error| failed(path, error))?;
        // After the slow part, which leaves an editor outside the server the least time to slip in.
        self.expect(path, expected)?;
        draft.persist(file).map(drop).map_err(|error| failed(path, error.error))
    }

    /// A link is removed, and not what it leads to. So are folders that are left empty, below the topmost.
    pub fn remove(&self, path: &str, expected: &Revision) -> Result<(), EditError> {
        self.expect(path, Some(expected))?;
        fs::remove_file(self.dir.join(path)).map_err(|error| failed(path, error))?;
        let folders = Path::new(path).ancestors().skip(1).filter(|folder| folder.components().count() > 1);
        folders.for_each(|folder| drop(fs::remove_dir(self.dir.join(folder))));
        Ok(())
    }

    pub fn expect(&self, path: &str, expected: Option<&Revision>) -> Result<(), EditError> {
        match self.read(path)?.map(|bytes| Revision::of(&bytes)) {
            found if found.as_ref() == expected => Ok(()),
            _ if expected.is_none() => Err(EditError::Exists(path.to_owned())),
            _ => Err(EditError::Changed(path.to_owned())),
        }
    }

    /// Where `path` really is, links followed, provided that is in the game folder.
    pub fn locate(&self, path: &str) -> Result<PathBuf, EditError> {
        let is_plain = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        Some(real_path(&self.dir.join(path)))
            .filter(|real| is_plain && !path.contains(['\\', '\0']) && real.starts_with(&self.dir))
            .ok_or_else(|| EditError::Outside(path.to_owned()))
    }
}

/// Follows links and `..` as far as the path exists.
pub fn real_path(path: &Path) -> PathBuf {
    let resolve = |start: &Path| {
        let rest = path.strip_prefix(start).ok()?;
        Some(start.canonicalize().ok()?.components().chain(rest.components()).collect())
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}

/// A hidden file beside `file`, which the folder's reader passes over, with the permissions that `file` has.
fn draft_of(file: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let folder = file.parent().ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    // Opened as any file is, since a temporary one would be for its owner's eyes alone.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(file) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

fn failed(path: &str, error: io::Error) -> EditError {
    EditError::Io(path.to_owned(), error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_needs_the_revision_that_is_there_and_leaves_no_draft() {
        let dir = tempfile::tempdir().unwrap();
        let files = GameFiles::new(dir.path()).unwrap();
        let (editor, path, first) = (files.lock(), "extensions/tag/main.lua", Revision::of(b"1"));
        editor.write(path, b"1", None).unwrap();
        assert!(matches!(editor.write(path, b"2", None), Err(EditError::Exists(_))));
        editor.write(path, b"2", Some(&first)).unwrap();
        assert!(matches!(editor.write(path, b"3", Some(&first)), Err(EditError::Changed(_))));
        assert!(matches!(editor.remove(path, &first), Err(EditError::Changed(_))));
        assert_eq!(editor.read(path).unwrap().unwrap(), b"2");

        editor.remove(path, &Revision::of(b"2")).unwrap();
        assert_eq!(fs::read_dir(dir.path().join("extensions")).unwrap().count(), 0);
    }

    #[cfg(unix)]
    #[test]
    fn no_path_or_link_leads_out_of_the_game_folder() {
        let outer = tempfile::tempdir().unwrap();
        let dir = outer.path().join("game");
        fs::create_dir(&dir).unwrap();
        fs::write(outer.path().join("other"), "kept").unwrap();
        std::os::unix::fs::symlink(outer.path(), dir.join("link")).unwrap();
        let files = GameFiles::new(&dir).unwrap();
        let absolute = outer.path().join("other");
        for path in ["../other", "new/../../other", "link/other", "link/new", absolute.to_str().unwrap()] {
            assert!(matches!(files.lock().read(path), Err(EditError::Outside(_))), "{path}");
            assert!(matches!(files.lock().write(path, b"", None), Err(EditError::Outside(_))), "{path}");
        }
    }
}
