//! What `recordings/` holds, kept in memory so that listing and trimming read no folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::SystemTime;

use innkeep_core::replay::{Blocks, Chain, Label};
use tracing::warn;

pub(super) const ENDING: &str = ".rec";
/// A file counts as this much at least, which bounds how many there are.
const MIN_COUNTED_BYTES: u64 = 16 << 10;

#[derive(Clone)]
pub struct Shelved {
    /// `None` if the file cannot be read. It takes up space all the same.
    pub label: Option<Label>,
    pub bytes: u64,
    pub written_at: SystemTime,
    /// There while a room is still adding to the file.
    pub chain: Option<Chain>,
}

impl Shelved {
    fn counted_bytes(&self) -> u64 {
        self.bytes.max(MIN_COUNTED_BYTES)
    }
}

#[derive(Default)]
pub(super) struct Shelf {
    /// By file name, and so oldest first.
    files: BTreeMap<String, Shelved>,
    counted_bytes: u64,
}

impl Shelf {
    pub fn read(folder: &Path) -> io::Result<Self> {
        let mut shelf = Self::default();
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(shelf),
            entries => entries?,
        };
        for entry in entries {
            let entry = entry?;
            let name = entry.file_name().into_string().ok().filter(|name| name.ends_with(ENDING));
            let Some((name, metadata)) = name.zip(entry.metadata().ok().filter(fs::Metadata::is_file)) else {
                continue;
            };
            let opened = File::open(entry.path()).map_err(Into::into).and_then(Blocks::open);
            let label =
                opened.map_err(|error| warn!("recordings/{name}: {error}")).ok().map(|(label, _)| label);
            let written_at = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
            shelf.put(name, Shelved { label, bytes: metadata.len(), written_at, chain: None });
        }
        Ok(shelf)
    }

    pub fn files(&self) -> &BTreeMap<String, Shelved> {
        &self.files
    }

    pub fn put(&mut self, name: String, file: Shelved) {
        self.remove(&name);
        self.counted_bytes += file.counted_bytes();
        self.files.insert(name, file);
    }

    pub fn remove(&mut self, name: &str) {
        self.counted_bytes -= self.files.remove(name).map_or(0, |file| file.counted_bytes());
    }

    pub fn note_finished(&mut self, name: &str) {
        self.files.get_mut(name).into_iter().for_each(|file| file.chain = None);
    }

    /// Takes out the oldest files until the rest fit, and gives their names. Those that are still being
    /// written go last.
    pub fn trim(&mut self, max_bytes: u64) -> Vec<String> {
        let those =
            |is_running| self.files.iter().filter(move |(_, file)| file.chain.is_some() == is_running);
        let (mut names, mut left) = (Vec::new(), self.counted_bytes);
        if left > max_bytes {
            for (name, file) in those(false).chain(those(true)) {
                names.push(name.clone());
                left -= file.counted_bytes();
                if left <= max_bytes {
                    break;
                }
            }
        }
        names.iter().for_each(|name| self.remove(name));
        names
    }
}
