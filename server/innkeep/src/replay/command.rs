//! `innkeep replay`: runs a recording with no store and no network.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use innkeep_core::budget::Budget;
use innkeep_core::config::{Limits, Name, Ranged};
use innkeep_core::extension::Extension;
use innkeep_core::fault::Fault;
use innkeep_core::replay::{Files, Loader, Replayed, Stop, Today, Wishes, replay};
use innkeep_script::STACK_BYTES;

use super::{files_of, report};
use crate::budget::{CpuBudget, Throttle};
use crate::folder::{EXTENSIONS, GameFolder, Scan};

/// As `diff` has it: 1 is a difference, and this is trouble.
const CANNOT_REPLAY: u8 = 2;
/// The server loads a script within the roomiest limits of any zone, which a recording does not have.
const MIN_LOAD_HANDLER_MS: u32 = 500;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file from the dashboard's Recordings page, or from recordings/ in the data folder
    file: PathBuf,
    /// Stop at this room time, and print the state
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    until: Option<Duration>,
    /// Print the room's state as JSON
    #[arg(long)]
    state: bool,
    /// Run the script that this game folder has today, and name the first point at which it differs
    #[arg(long)]
    dir: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("give a number of seconds, such as 12.5")
}

/// The state alone goes to stdout, so that it can be piped.
pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let outcome = thread::scope(|scope| {
        let thread = thread::Builder::new().name("replay".into()).stack_size(STACK_BYTES);
        let outcome = thread.spawn_scoped(scope, || run_file(&arguments))?.join();
        outcome.unwrap_or_else(|_| Err(anyhow!("this hit a bug in Innkeep; please report it")))
    });
    let replayed = match outcome {
        Ok(replayed) => replayed,
        Err(error) => {
            eprintln!("error: cannot replay {}: {error:#}", arguments.file.display());
            return Ok(CANNOT_REPLAY.into());
        }
    };
    eprintln!("{}", report::lines(&replayed, arguments.dir.is_some()).join("\n"));
    if arguments.state || arguments.until.is_some() {
        let state = serde_json::to_string_pretty(&replayed.state)?;
        // Whoever reads it may have read enough.
        writeln!(io::stdout(), "{state}").ok();
    }
    Ok(if matches!(replayed.stop, Stop::Parted(..)) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn run_file(Arguments { file, until, dir, .. }: &Arguments) -> anyhow::Result<Replayed> {
    let source = BufReader::new(File::open(file)?);
    let scan = dir.as_deref().map(read_game).transpose()?;
    let today = scan.as_ref().map(|scan| |name: &Name| files_in(scan, name));
    let wishes = Wishes { until: *until, today: today.as_ref().map(|today| today as Today) };
    Ok(replay(source, &Languages, wishes)?)
}

fn read_game(dir: &Path) -> anyhow::Result<Scan> {
    let metadata = dir.metadata().with_context(|| format!("cannot read {}", dir.display()))?;
    ensure!(metadata.is_dir(), "{} is not a game folder", dir.display());
    Ok(GameFolder::new(dir).scan())
}

fn files_in(scan: &Scan, name: &Name) -> Result<Files, String> {
    match scan.found.get(name) {
        Some(Some(found)) => Ok(files_of(&found.source)),
        Some(None) => Err(lines_of(scan.faults.iter().filter(|fault| fault.file.starts_with(EXTENSIONS)))),
        None => Err(format!("the game folder has no extension `{name}`")),
    }
}

fn lines_of<'a>(faults: impl Iterator<Item = &'a Fault>) -> String {
    faults.map(Fault::to_string).collect::<Vec<_>>().join("\n")
}

struct Languages;

impl Loader for Languages {
    fn load(&self, files: &Files, limits: Limits, utc: Duration) -> Result<Extension, String> {
        let limits = Limits { handler_ms: Ranged(limits.handler_ms.0.max(MIN_LOAD_HANDLER_MS)), ..limits };
        innkeep_script::load(&super::source_of(files.clone()), limits, &mut *self.meter(), utc)
            .map_err(|faults| lines_of(faults.iter()))
    }

    fn meter(&self) -> Box<dyn Budget> {
        Box::new(CpuBudget::new(Throttle::default()))
    }
}
