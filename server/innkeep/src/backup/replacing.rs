//! Puts a backup's stores and rooms in place of today's, such that a kill leaves no mixture.
//!
//! A record names the two files first, and goes last. Whoever opens the store and finds it does the whole
//! replacement again, or, if that backup is no longer whole, goes back to the one taken just before.

use std::path::Path;

use anyhow::{Context, anyhow, bail};
use innkeep_core::value::Value;
use innkeep_store::{Database, Place};
use tracing::{error, warn};

use super::contents;
use super::progress::Meter;
use super::shelf::Shelf;

/// A list of the names of the backup that is wanted, and of the one to fall back on.
const UNDER_WAY: &str = "backup/1/restoring";
/// These belong with the games' data. All other records are the server's, and stay as they are today.
const GAME_RECORDS: &str = "zones/";

#[derive(Debug)]
pub enum Replaced {
    AsWanted,
    /// The data is as it was before, for this reason.
    Undone(anyhow::Error),
}

/// No room may be running. After an error the data is a mixture, and none may be started.
pub fn replace(
    database: &Database,
    shelf: &Shelf,
    [wanted, fallback]: [&str; 2],
    meter: &Meter,
) -> anyhow::Result<Replaced> {
    note(database, [wanted, fallback])?;
    let replaced = match load(database, shelf, wanted, meter) {
        Ok(()) => Replaced::AsWanted,
        Err(cause) => {
            let undone = load(database, shelf, fallback, meter);
            undone.with_context(|| format!("{cause:#}; and going back to {fallback} failed too"))?;
            Replaced::Undone(cause)
        }
    };
    database.put_record(UNDER_WAY, &Value::Null)?;
    Ok(replaced)
}

pub fn note(database: &Database, names: [&str; 2]) -> anyhow::Result<()> {
    let names: Value = serde_json::from_value(serde_json::json!(names))?;
    Ok(database.put_record(UNDER_WAY, &names)?)
}

pub fn is_restoring(database: &Database) -> anyhow::Result<bool> {
    Ok(!database.record(UNDER_WAY)?.is_null())
}

/// Finishes or undoes a restore that a kill has cut short. It comes before any other use of the games' data.
pub fn finish_restore(database: &Database, data: &Path) -> anyhow::Result<()> {
    let names = serde_json::to_value(database.record(UNDER_WAY)?)?;
    let Some([wanted, fallback]) = serde_json::from_value::<Option<[String; 2]>>(names)? else {
        return Ok(());
    };
    match replace(database, &Shelf::of(data), [&wanted, &fallback], &Meter::default()) {
        Ok(Replaced::AsWanted) => warn!("finished the interrupted restore of {wanted}"),
        Ok(Replaced::Undone(cause)) => error!("undid the interrupted restore of {wanted}: {cause:#}"),
        Err(cause) => bail!(
            "cannot finish the interrupted restore of {wanted}: {cause:#}; put either file back into \
             `backups` in {}, or use `innkeep restore` on an empty data folder",
            data.display()
        ),
    }
    Ok(())
}

fn load(database: &Database, shelf: &Shelf, name: &str, meter: &Meter) -> anyhow::Result<()> {
    let path = shelf.find(name).with_context(|| format!("{name} is gone"))?;
    // What a damaged file did to the ids and to the rooms set aside could not be undone.
    contents::check(&path, meter).map_err(|fault| anyhow!("{name} {fault}"))?;
    database.clear_games()?;
    let records = database.records(GAME_RECORDS)?;
    database.put_records(&records.iter().map(|(key, _)| (key.as_str(), &Value::Null)).collect::<Vec<_>>())?;
    let is_wanted = |place: &Place| !matches!(place, Place::Record { key } if !key.starts_with(GAME_RECORDS));
    Ok(contents::load(&path, &mut database.loading(), is_wanted, meter)?)
}
