//! `innkeep backup` and `innkeep restore`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use innkeep_store::{Database, Filling, OpenError, without_password};
use jiff::Timestamp;
use serde_json::Value;

use super::contents::{self, Tally};
use super::draft::Draft;
use super::jobs::Job;
use super::progress::{Meter, Stage};
use super::replacing::{finish_restore, is_restoring};
use super::terminal::{showing_progress, size};
use crate::admin::local;
use crate::cluster::{self, COMMAND_LEASE};
use crate::settings::Folders;

const CACHE_BYTES: u64 = 32 << 20;
const POLL_TIME: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct BackupArguments {
    /// The file to write
    file: PathBuf,
    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    folders: Folders,
}

#[derive(clap::Args)]
pub struct RestoreArguments {
    /// The backup
    file: PathBuf,
    /// Only check that the file is whole, and say what it holds
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    folders: Folders,
}

pub fn run_backup(BackupArguments { file, force, folders }: BackupArguments) -> anyhow::Result<ExitCode> {
    let (data, shown) = (folders.data()?, file.display());
    let shared = folders.cluster()?.map(|url| cluster::connect(&url, COMMAND_LEASE)).transpose()?;
    ensure!(
        shared.is_some() || Database::exists(&data),
        "there is no data folder at {}; name it with --dir or --data",
        data.display()
    );
    ensure!(!file.is_dir(), "{shown} is a folder; name the file to write");
    ensure!(force || !file.exists(), "{shown} exists; name another file, or replace it with --force");
    let folder = file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let mut draft = Draft::new(folder).with_context(|| format!("cannot write {shown}"))?;

    let tally =
        showing_progress(|meter| match shared.map_or_else(|| Database::open(&data, CACHE_BYTES), Ok) {
            Err(OpenError::InUse(_)) => from_server(&data, &mut draft, meter),
            database => {
                let database = database?;
                match database.lease() {
                    Some(_) => {
                        ensure!(!is_restoring(&database)?, "the cluster is being restored from a backup")
                    }
                    None => finish_restore(&database, &data)?,
                }
                contents::write(&database, &mut draft, Timestamp::now(), meter)
            }
        })?;
    draft.keep(&file, force).with_context(|| format!("cannot write {shown}"))?;
    println!("Wrote {shown}, {} ({tally}).", size(fs::metadata(&file)?.len()));
    Ok(ExitCode::SUCCESS)
}

/// Has the server take a backup, and moves that into `draft`.
fn from_server(data: &Path, draft: &mut Draft, meter: &Meter) -> anyhow::Result<Tally> {
    let ask = |method, path: &str| local::ask(data, method, path, &Value::Null);
    let wait_while = |is_awaited: &dyn Fn(&Job) -> bool| loop {
        match serde_json::from_value::<Option<Job>>(ask("GET", "/api/backups/job")?["job"].take())? {
            Some(job) if job.is_running && is_awaited(&job) => meter.set(job.progress),
            job => return anyhow::Ok(job),
        }
        thread::sleep(POLL_TIME);
    };
    wait_while(&|_| true)?;
    let ours: Job = serde_json::from_value(ask("POST", "/api/backups")?)?;
    let is_ours = |job: &Job| job.name == ours.name;
    if let Some(error) = wait_while(&is_ours)?.filter(is_ours).and_then(|job| job.error) {
        bail!("{error}");
    }

    meter.enter(Stage::Copying);
    let route = format!("/api/backups/{}", ours.name);
    let copied = local::download(data, &route).and_then(|(length, mut body)| {
        length.into_iter().for_each(|length| meter.expect_bytes(length));
        Ok(io::copy(&mut body, &mut Metered(draft, meter))?)
    });
    let checked =
        copied.and_then(|_| contents::check(draft.path(), meter).map_err(|e| anyhow!("the copy {e}")));
    let (_, tally) =
        checked.with_context(|| format!("the server keeps {}, but cannot hand it over", ours.name))?;
    if let Err(error) = ask("DELETE", &route) {
        eprintln!("warning: the server keeps its own copy, {}: {error:#}", ours.name);
    }
    Ok(tally)
}

struct Metered<'a>(&'a mut Draft, &'a Meter);

impl Write for Metered<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|count| self.1.add_bytes(*count))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub fn run_restore(RestoreArguments { file, check, folders }: RestoreArguments) -> anyhow::Result<ExitCode> {
    let url = if check { None } else { folders.cluster()? };
    let data = if check || url.is_some() { None } else { Some(folders.data()?) };
    data.as_deref().map(Filling::check).transpose()?;
    let (head, tally) = showing_progress(|meter| {
        let checked = contents::check(&file, meter).map_err(|fault| anyhow!("{} {fault}", file.display()))?;
        cluster::prepare_tls();
        let in_valkey = url.as_ref().map(|url| Filling::begin_in_valkey(url, COMMAND_LEASE));
        let in_folder = data.as_ref().map(|data| Filling::begin(data, CACHE_BYTES));
        if let Some(mut filling) = in_valkey.or(in_folder).transpose()? {
            contents::load(&file, &mut filling.loading, |_| true, meter)?;
            filling.finish()?;
        }
        anyhow::Ok(checked)
    })?;
    let backup =
        format!("backup of {:.0}, by Innkeep {} ({tally})", head.created(), head.innkeep.escape_debug());
    match url.as_deref().map(without_password).or(data.map(|data| data.display().to_string())) {
        Some(place) => println!("{place} now holds the {backup}."),
        None => println!("{} is a whole {backup}.", file.display()),
    }
    Ok(ExitCode::SUCCESS)
}
