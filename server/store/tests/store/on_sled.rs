//! The suite in a data folder, and what only a folder has.

#[path = "suite/browse.rs"]
mod browse;
#[path = "suite/saved.rs"]
mod saved;
#[path = "suite/transactions.rs"]
mod transactions;

use std::fs;

use innkeep_store::{Database, Filling, OpenError};
use tempfile::{TempDir, tempdir};

const CACHE_BYTES: u64 = 8 << 20;

struct Site(TempDir);

impl Site {
    fn new() -> Self {
        Self(tempdir().unwrap())
    }

    fn open(&self) -> Result<Database, OpenError> {
        Database::open(self.0.path(), CACHE_BYTES)
    }

    fn fill(&self) -> Result<Filling, OpenError> {
        Filling::begin(self.0.path(), CACHE_BYTES)
    }
}

fn fresh() -> (Site, Database) {
    let site = Site::new();
    let database = site.open().unwrap();
    (site, database)
}

#[test]
fn a_folder_that_is_open_is_refused() {
    let (Site(dir), _database) = fresh();
    assert!(matches!(Database::open(dir.path(), CACHE_BYTES), Err(OpenError::InUse(_))));
}

#[test]
fn a_folder_in_a_newer_format_is_refused_untouched() {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("format"), "99\n").unwrap();
    assert!(matches!(Database::open(dir.path(), CACHE_BYTES), Err(OpenError::Newer { format: 99, .. })));
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
}

#[test]
fn a_folder_with_a_strangers_file_is_not_filled() {
    let dir = tempdir().unwrap();
    fs::create_dir(dir.path().join("sled")).unwrap();
    assert!(matches!(Filling::begin(dir.path(), CACHE_BYTES), Err(OpenError::NotEmpty(_))));
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
}
