//! Takes groups of writes to sled, around two of its weaknesses.

use innkeep_core::store::StoreError;
use sled::Db;

use crate::disk::failed;
use crate::gate::{Stored, bytes_of};
use crate::key::Key;

/// A batch that sled cannot finish is not undone, so none begins without this much room, and twice its own size.
/// One write can make sled copy a whole page: 16 values, of 4 MiB each at most.
const SPARE_BYTES: u64 = 64 << 20;

/// Sled keeps a page of over 128 KiB in a file of its own, and deletes the old files only when its log has moved
/// on by a segment of 512 KiB. Such a page adds next to nothing to the log, so filler moves it on.
const BYTES_BETWEEN_FILLINGS: u64 = 32 << 20;
const FILLER_TREE: &str = "filler";
const FILLER_BYTES: usize = 100_000;
const FILLER_WRITES: u8 = 12;

pub struct SledWriter {
    spare_bytes: u64,
    bytes_since_filling: u64,
}

impl Default for SledWriter {
    fn default() -> Self {
        Self { spare_bytes: SPARE_BYTES, bytes_since_filling: 0 }
    }
}

impl SledWriter {
    /// Readers see the writes when this returns. They outlive the process after [`Self::flush`].
    pub fn apply(&mut self, sled: &Db, writes: Vec<(Key, Stored)>) -> Result<(), StoreError> {
        let bytes = writes.iter().map(|(key, stored)| bytes_of(key, stored) as u64).sum::<u64>();
        let needed = self.spare_bytes + 2 * bytes;
        if fs4::available_space(sled.context.get_path()).is_ok_and(|free| free < needed) {
            return Err(StoreError::Failed(format!(
                "the data folder's disk has under {} MiB free",
                needed >> 20
            )));
        }
        self.bytes_since_filling += bytes;
        let mut batch = sled::Batch::default();
        for (Key(key), stored) in writes {
            match stored {
                Some(bytes) => batch.insert(key, bytes),
                None => batch.remove(key),
            }
        }
        sled.apply_batch(batch).map_err(failed)
    }

    pub fn flush(&mut self, sled: &Db) -> Result<(), StoreError> {
        if self.bytes_since_filling >= BYTES_BETWEEN_FILLINGS {
            self.bytes_since_filling = 0;
            let filler = sled.open_tree(FILLER_TREE).map_err(failed)?;
            for byte in 0..FILLER_WRITES {
                filler.insert([], vec![byte; FILLER_BYTES]).map_err(failed)?;
            }
        }
        sled.flush().map(drop).map_err(failed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sled() -> (tempfile::TempDir, Db) {
        let folder = tempfile::tempdir().unwrap();
        let sled = sled::open(folder.path()).unwrap();
        (folder, sled)
    }

    fn write(bytes: Vec<u8>) -> Vec<(Key, Stored)> {
        vec![(Key::record("world"), Some(bytes.into()))]
    }

    #[test]
    fn a_batch_that_may_not_fit_is_not_begun() {
        let ((_folder, sled), mut writer) =
            (sled(), SledWriter { spare_bytes: 1 << 60, ..SledWriter::default() });
        assert!(writer.apply(&sled, write(vec![1])).unwrap_err().to_string().contains("MiB free"));
        assert!(sled.is_empty());
    }

    #[test]
    fn old_versions_of_a_large_value_do_not_pile_up() {
        const VERSIONS: u8 = 200;
        let ((folder, sled), mut writer) = (sled(), SledWriter::default());
        for version in 0..VERSIONS {
            writer.apply(&sled, write(vec![version; 1 << 20])).and_then(|()| writer.flush(&sled)).unwrap();
        }
        let kept = std::fs::read_dir(folder.path().join("blobs")).unwrap().count();
        assert!(kept < usize::from(VERSIONS) / 2, "{kept}");
    }
}
