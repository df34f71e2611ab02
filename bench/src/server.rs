//! Starts a contender's server on its core, and ends it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::contender::Contender;
use crate::machine::{self, Cores};
use crate::workload::Play;

const START_TIME: Duration = Duration::from_secs(30);
const LOG_LINES: usize = 5;

/// Where the contenders are.
#[derive(clap::Args)]
pub struct Programs {
    /// The Innkeep server to measure
    #[arg(long, value_name = "PATH", default_value = "target/release/innkeep")]
    innkeep: PathBuf,
    /// Innkeep's game folder
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/game"))]
    game: PathBuf,
    /// The Node.js that runs Colyseus
    #[arg(long, value_name = "PATH", env = "INNKEEP_BENCH_NODE", default_value = "node")]
    node: PathBuf,
    /// The Colyseus project, with its packages installed
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/colyseus"))]
    colyseus: PathBuf,
}

impl Programs {
    /// The versions of what a contender runs on. It is an error if one is missing or too old.
    pub fn version(&self, contender: Contender) -> Result<String> {
        match contender {
            Contender::Floor => Ok("the floor on axum 0.8".to_owned()),
            Contender::Colyseus => {
                let node = version_of(&self.node).context("Colyseus needs Node.js: name it with --node")?;
                let major = node.trim_start_matches('v').split('.').next().and_then(|n| n.parse().ok());
                ensure!(
                    major >= Some(22),
                    "Colyseus needs Node.js 22 or newer, not {node}: name one with --node"
                );
                let [core, schema, ws] =
                    ["@colyseus/core", "@colyseus/schema", "ws"].map(|p| self.package(p));
                Ok(format!("Colyseus {} (schema {}, ws {}) on Node.js {node}", core?, schema?, ws?))
            }
            _ => version_of(&self.innkeep).context("no Innkeep server: name one with --innkeep"),
        }
    }

    fn package(&self, name: &str) -> Result<String> {
        let manifest = fs::read(self.colyseus.join("node_modules").join(name).join("package.json"))
            .with_context(|| format!("{name} is missing: run `npm ci` in {}", self.colyseus.display()))?;
        let manifest: serde_json::Value = serde_json::from_slice(&manifest)?;
        Ok(manifest["version"].as_str().context("a package has no version")?.to_owned())
    }

    fn command(&self, contender: Contender, play: Play, folder: &Path) -> Result<Command> {
        let mut command;
        match contender {
            Contender::Floor => {
                command = Command::new(env::current_exe()?);
                command.arg("--serve-floor");
            }
            Contender::Colyseus => {
                command = Command::new(&self.node);
                // A small young generation halves its memory, and costs CPU only where there is garbage.
                command.args(matches!(play, Play::Idle | Play::Visit).then_some("--max-semi-space-size=2"));
                command.arg(self.colyseus.join("server.js")).env("NODE_ENV", "production");
            }
            _ => {
                command = Command::new(&self.innkeep);
                command.args(["serve", "--listen", "127.0.0.1:0", "--dir"]).arg(&self.game);
                command.arg("--data").arg(folder.join("data"));
                // The search for its capacity goes past the load at which it would turn players away.
                command.env("INNKEEP_MAX_CPU_PERCENT", "100");
            }
        }
        Ok(command)
    }
}

fn version_of(program: &Path) -> Result<String> {
    let output = Command::new(program).arg("--version").output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// A server's process, which is killed when this is dropped.
pub struct Server {
    process: Child,
    /// Holds its data and its log.
    folder: TempDir,
}

impl Server {
    /// Returns once it listens, with its address.
    pub fn start(
        programs: &Programs,
        contender: Contender,
        play: Play,
        cores: Cores,
    ) -> Result<(Self, SocketAddr)> {
        let folder = tempfile::Builder::new().prefix("innkeep-bench-").tempdir()?;
        let mut command = programs.command(contender, play, folder.path())?;
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(File::create(folder.path().join("log"))?);
        machine::pin(cores.server)?;
        let started = command.spawn().map(|process| Self { process, folder });
        machine::pin(cores.load)?;
        let mut server =
            started.with_context(|| format!("cannot run {}", command.get_program().display()))?;

        let output = BufReader::new(server.process.stdout.take().context("the server has no output")?);
        let (found, address) = mpsc::channel();
        thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                if let Some(address) = line.strip_prefix("Game: http://") {
                    found.send(address.parse()).ok();
                }
            }
        });
        let address = address.recv_timeout(START_TIME).ok();
        let address =
            address.with_context(|| format!("the server did not start. {}", server.last_words()))?;
        Ok((server, address?))
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// The end of its log, for an error's message.
    pub fn last_words(&self) -> String {
        let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        format!("Its log ends:\n{}", lines[lines.len().saturating_sub(LOG_LINES)..].join("\n"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
