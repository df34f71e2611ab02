//! Takes the store's contents to a file and reads them back. Every function blocks.

use std::fmt;
use std::io::Write;
use std::path::Path;

use innkeep_core::id::RoomId;
use innkeep_core::store::StoreError;
use innkeep_core::value::Text;
use innkeep_store::{Database, Item, Loading, Place};
use jiff::Timestamp;

use super::file::{Head, Reader, Unusable, Writer};
use super::progress::{Meter, Stage};

/// A dashboard session that was ended must not come back, and notes on this folder's own backups mean
/// nothing in another. A cluster's copy of the game folder is no more data than the folder is.
const LEFT_OUT_RECORDS: [&str; 3] = ["admin/session/", "backup/", "cluster/"];

/// What a backup holds, for people.
#[derive(Default)]
pub struct Tally {
    entries: u64,
    rooms: u64,
    records: u64,
    last_room: Option<(Text, RoomId)>,
}

impl Tally {
    fn count(&mut self, item: &Item, meter: &Meter) {
        meter.add_item();
        match &item.place {
            Place::Entry { .. } => self.entries += 1,
            Place::Record { .. } => self.records += 1,
            Place::RoomPart { zone, room, .. } => {
                let before = self.last_room.replace((zone.clone(), *room));
                self.rooms += u64::from(before != self.last_room);
            }
            Place::NextId | Place::PartAside { .. } => {}
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { entries, rooms, records, .. } = self;
        write!(f, "store entries: {entries}, saved rooms: {rooms}, server records: {records}")
    }
}

/// One cut of the store, while commits go on.
pub fn write(database: &Database, out: impl Write, now: Timestamp, meter: &Meter) -> anyhow::Result<Tally> {
    meter.enter(Stage::Writing);
    let head = Head { created_ms: now.as_millisecond(), innkeep: env!("CARGO_PKG_VERSION").into() };
    let (mut writer, mut tally) = (Writer::new(out, &head, meter)?, Tally::default());
    for item in database.cut()? {
        let item = item?;
        let is_left_out = |key: &Text| LEFT_OUT_RECORDS.iter().any(|prefix| key.starts_with(prefix));
        if !matches!(&item.place, Place::Record { key } if is_left_out(key)) {
            tally.count(&item, meter);
            writer.put(&item)?;
        }
    }
    writer.finish()?;
    Ok(tally)
}

/// Reads all of the file.
pub fn check(path: &Path, meter: &Meter) -> Result<(Head, Tally), Unusable> {
    meter.enter(Stage::Checking);
    let (reader, mut tally) = (Reader::open(path, meter)?, Tally::default());
    let head = reader.head.clone();
    reader.each(|item| {
        tally.count(&item, meter);
        Ok::<_, Unusable>(())
    })?;
    Ok((head, tally))
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("the backup {0}")]
    File(Unusable),
    #[error(transparent)]
    Store(#[from] StoreError),
}

// Not `#[from]`, which would make the cause a source too, and have it printed twice.
impl From<Unusable> for LoadError {
    fn from(error: Unusable) -> Self {
        Self::File(error)
    }
}

/// Finds damage only after it has stored some items, so [`check`] comes first.
pub fn load(
    path: &Path,
    loading: &mut Loading,
    is_wanted: impl Fn(&Place) -> bool,
    meter: &Meter,
) -> Result<(), LoadError> {
    meter.enter(Stage::Loading);
    Reader::open(path, meter)?.each(|item| {
        meter.add_item();
        if is_wanted(&item.place) { loading.put(item).map_err(LoadError::Store) } else { Ok(()) }
    })?;
    Ok(loading.flush()?)
}
