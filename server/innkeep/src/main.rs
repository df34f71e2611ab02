//! The `innkeep` command: the shell of sockets, threads and files around the game logic.

mod accounts;
mod admin;
mod backup;
mod bearer;
mod budget;
mod check;
mod cluster;
mod folder;
mod history;
mod import;
mod load;
mod log;
mod metrics;
mod new;
mod public;
mod reference;
mod replay;
mod serve;
mod session;
mod settings;
mod testing;
mod transport;
mod wall_clock;
mod web;
mod zone;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::settings::{Flags, Folders, Settings};

/// A multiplayer game server with hot-reloaded Lua and Rhai scripts.
///
/// Without a command, it serves the game folder.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Run a game folder
    Serve(Flags),
    /// Write a small playable game into a new folder
    New {
        /// The folder to make
        dir: PathBuf,
        /// The language of its script
        #[arg(long, default_value = "lua")]
        lang: new::Language,
    },
    /// Load every zone and script without serving, and print each fault
    Check {
        /// The game folder
        #[arg(long, env = "INNKEEP_DIR", default_value = ".")]
        dir: PathBuf,
    },
    /// Run the game's own tests
    Test(testing::Arguments),
    /// Run a room's recording again
    Replay(replay::Arguments),
    /// Play against a running server with many bots, and report how it fares
    Load(load::Arguments),
    /// Write the contents of the data folder, or of a cluster's Valkey, to one file, whether or not the server is running
    Backup(backup::BackupArguments),
    /// Fill an empty data folder, or an empty Valkey database, from a backup
    Restore(backup::RestoreArguments),
    /// Turn a SmartFoxServer 2X .zone.xml into a zone file, and list what has no counterpart
    ImportZone(import::Arguments),
    /// Look after the dashboard's accounts
    #[command(subcommand)]
    Admin(AdminCommand),
}

#[derive(Subcommand)]
enum AdminCommand {
    /// Give an admin account a new password, typed or piped in, whether or not the server is running
    ResetPassword {
        /// The account; not needed if there is only one
        name: Option<String>,
        #[command(flatten)]
        folders: Folders,
    },
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    run(arguments.command.unwrap_or(Command::Serve(arguments.serve))).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Check { dir } => return Ok(check::run(&dir)),
        Command::Test(arguments) => return testing::run(arguments),
        Command::Replay(arguments) => return replay::run(arguments),
        Command::Load(arguments) => return load::run(arguments),
        Command::Backup(arguments) => return backup::run_backup(arguments),
        Command::Restore(arguments) => return backup::run_restore(arguments),
        Command::ImportZone(arguments) => return import::run(arguments),
        Command::New { dir, lang } => new::run(&dir, lang)?,
        Command::Serve(flags) => serve::run(flags.clone(), Settings::load_for_command(&flags)?)?,
        Command::Admin(AdminCommand::ResetPassword { name, folders }) => {
            admin::reset_password::run(&folders, name.as_deref())?
        }
    }
    Ok(ExitCode::SUCCESS)
}
