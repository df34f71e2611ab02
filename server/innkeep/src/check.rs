//! `innkeep check`: loads a game folder as the server would, compiles its tests, and prints every fault.

use std::path::Path;
use std::process::ExitCode;

use crate::folder::{EXTENSIONS, GameFolder, ZONES};
use crate::settings::{self, Flags, Settings};
use crate::{public, testing};

/// Faults go to stdout, one a line, for editors to read. All else that is amiss goes to stderr.
pub fn run(dir: &Path) -> ExitCode {
    if let Err(cause) = expect_game_folder(dir) {
        eprintln!("{cause}");
        return ExitCode::FAILURE;
    }

    let scan = GameFolder::new(dir).scan();
    let settings = Settings::load(&Flags::only_dir(dir));
    if let Some(remark) = settings.as_ref().ok().and_then(|settings| public::remark_on(&settings.public)) {
        eprintln!("Note: {remark}.");
    }
    let mut faults = settings.err().unwrap_or_default();
    faults.extend(scan.faults.iter().cloned().chain(testing::faults(dir, &scan)));
    if !faults.is_empty() {
        faults.iter().for_each(|fault| println!("{fault}"));
        eprintln!("Found {}.", count(faults.len(), "fault"));
        return ExitCode::FAILURE;
    }
    println!(
        "No faults in {} and {}.",
        count(scan.zones.len(), "zone"),
        count(scan.extensions.len(), "extension")
    );
    if scan.zones.is_empty() {
        eprintln!("Nobody can log in without a zone. An empty file, such as {ZONES}/main.toml, is one.");
    }
    ExitCode::SUCCESS
}

pub fn expect_game_folder(dir: &Path) -> Result<(), String> {
    if [ZONES, EXTENSIONS, settings::FILE].iter().any(|part| dir.join(part).exists()) {
        return Ok(());
    }
    Err(format!(
        "{} is not a game folder: it has no {ZONES}/, {EXTENSIONS}/ or {}. \
         Name one with --dir, or make one with `innkeep new DIR`.",
        dir.display(),
        settings::FILE
    ))
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
