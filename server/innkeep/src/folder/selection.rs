//! Which of the files in a game folder the reader takes, and which it passes over.

use std::path::Path;
use std::{fs, io};

use innkeep_core::extension::behaviours::{FOLDER as BEHAVIOURS, Format};

use super::files::TESTS;

/// What the folder beside an extension of one script may hold. Unity adds a `.meta` for each.
const BESIDE_A_SCRIPT: [&str; 2] = [TESTS, BEHAVIOURS];
const IGNORED_STARTS: [&str; 3] = [".", "#", "~"];
/// What editors, merge tools and file managers leave about, and editors' definition files.
const IGNORED_ENDS: [&str; 16] = [
    "~",
    ".bak",
    ".orig",
    ".rej",
    ".tmp",
    ".swp",
    ".swo",
    ".crswap",
    "___jb_tmp___",
    "___jb_old___",
    "thumbs.db",
    "desktop.ini",
    "__macosx",
    ".d.lua",
    ".d.luau",
    ".d.rhai",
];

pub fn is_ignored(file_name: &str) -> bool {
    let file_name = file_name.to_lowercase();
    IGNORED_STARTS.iter().any(|start| file_name.starts_with(start))
        || IGNORED_ENDS.iter().any(|end| file_name.ends_with(end))
}

/// Such a folder is no extension: it has the tests and behaviours of one that is a single script.
pub fn stands_beside_a_script(folder: &Path) -> bool {
    let is_no_code = |entry: io::Result<fs::DirEntry>| {
        let Ok(file_name) = entry.map(|entry| entry.file_name()) else { return false };
        let file_name = file_name.to_string_lossy();
        BESIDE_A_SCRIPT.contains(&file_name.trim_end_matches(".meta")) || is_ignored(&file_name)
    };
    BESIDE_A_SCRIPT.iter().any(|part| folder.join(part).is_dir())
        && fs::read_dir(folder).is_ok_and(|mut entries| entries.all(is_no_code))
}

/// Whether the reader takes the file at this path within an extension's folder, given that it is no litter.
pub fn is_read(within: &str) -> bool {
    match within.split_once('/').unwrap_or((within, "")) {
        (TESTS, _) => false,
        (BEHAVIOURS, rest) => Format::is_meant(rest),
        _ => true,
    }
}
