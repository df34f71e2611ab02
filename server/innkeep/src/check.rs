//! `innkeep check`: loads a game folder as the server would, compiles its tests, and prints every fault
//! and warning.

use std::path::Path;
use std::process::ExitCode;

use innkeep_core::fault::Fault;

use crate::folder::{self, EXTENSIONS, GameFolder, Scan, ZONES};
use crate::settings::{self, Flags, Settings};
use crate::{public, testing};

/// Faults and warnings go to stdout, one a line, for editors to read. All else that is amiss goes to stderr.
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
    faults.iter().for_each(|fault| println!("{fault}"));
    warnings(&scan)
        .iter()
        .for_each(|Fault { file, line, cause }| println!("{file}:{line}: warning: {cause}"));
    if !faults.is_empty() {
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

/// Also those of extensions that do not load, so that one run shows all there is to mend.
fn warnings(scan: &Scan) -> Vec<Fault> {
    let of_each = scan.found.iter().filter_map(|(name, found)| match scan.extensions.get(name) {
        Some(loaded) => Some(Vec::from_iter(loaded.warnings().cloned())),
        None => Some(
            folder::survey(&found.as_ref()?.source, scan.limits)
                .ok()?
                .behaviours
                .warnings()
                .cloned()
                .collect(),
        ),
    });
    of_each.flatten().collect()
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
