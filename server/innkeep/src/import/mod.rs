//! `innkeep import-zone`: turns a SmartFoxServer 2X zone file into one of ours, and says what is left behind.

// `xml` parses the file, and an `element` reads one setting. `zone` fills a `ZoneConfig` from them, with the help
// of `rooms`, `vars`, `roles`, `filters` and `words`. `report` names whatever none of those read, and `spelling`
// writes the result.

mod element;
mod filters;
mod report;
mod roles;
mod rooms;
mod spelling;
mod vars;
mod words;
mod xml;
mod zone;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use innkeep_core::config::{ZoneConfig, ZoneFile};
use innkeep_core::fault::text_of;

use self::element::Element;
use self::report::Report;
use self::words::WordList;
use crate::check::count;
use crate::folder::{MAX_ZONE_BYTES, ZONES};

const MAX_FILE_BYTES: usize = 16 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The SmartFoxServer 2X file, such as zones/Game.zone.xml
    file: PathBuf,
    /// The list that its word filter names, such as config/wordsFile.txt
    #[arg(long, value_name = "FILE")]
    words: Option<PathBuf>,
}

/// Stdout gets a whole zone file or nothing.
pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let (file, text) = read(&arguments.file)?;
    let words = arguments.words.as_deref().map(read).transpose()?;
    let words = words.map(|(file, text)| WordList::new(&file, &text)).transpose()?;
    let text = xml::without_declaration(text);
    let document = xml::parse(&file, &text)?;

    let report = Report::new(&file, &document);
    let root = Element::root(&document, &report);
    let name = root.child("name").name("main");
    let config = zone::convert(root, words.as_ref());
    let remarks = match report.finish() {
        Ok(remarks) => remarks,
        Err(faults) => {
            faults.iter().for_each(|fault| eprintln!("{fault}"));
            eprintln!("Found {}, and wrote nothing.", count(faults.len(), "fault"));
            return Ok(ExitCode::FAILURE);
        }
    };

    let path = format!("{ZONES}/{name}.toml");
    let zone_file = checked_text(&path, &config)?;
    io::stdout().write_all(zone_file.as_bytes()).context("cannot write the zone file")?;
    let of_words = words.iter().flat_map(|words| &words.remarks);
    remarks.iter().chain(of_words).for_each(|remark| eprintln!("{remark}"));
    eprintln!("Imported {}. Save the output as {path}.", count(config.rooms.len(), "room"));
    Ok(ExitCode::SUCCESS)
}

/// The file's name, for messages, and its text.
fn read(path: &Path) -> anyhow::Result<(String, String)> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {name}"))?;
    ensure!(bytes.len() <= MAX_FILE_BYTES, "{name} is larger than {} MiB", MAX_FILE_BYTES >> 20);
    let text = text_of(&name, &bytes)?;
    Ok((name, text))
}

/// Holds the text to what `innkeep check` will ask of it.
fn checked_text(path: &str, config: &ZoneConfig) -> anyhow::Result<String> {
    let text = spelling::zone_file(config)?;
    ensure!(
        text.len() <= MAX_ZONE_BYTES,
        "the zone file would be larger than {} MiB; take out rooms that are alike, and make one room type for them",
        MAX_ZONE_BYTES >> 20
    );
    let faults = ZoneFile::parse(path, text.as_bytes()).err().unwrap_or_default();
    ensure!(faults.is_empty(), "the zone file would not load: {}", faults[0].cause);
    Ok(text)
}
