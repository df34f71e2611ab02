//! The `innkeep` command: the shell of sockets, threads and files around the game logic.

mod admin;
mod budget;
mod check;
mod folder;
mod history;
mod log;
mod metrics;
mod new;
mod public;
mod reference;
mod serve;
mod session;
mod settings;
mod transport;
mod zone;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::settings::{Flags, Settings};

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
        /// The game folder
        #[arg(long, env = "INNKEEP_DIR", default_value = ".")]
        dir: PathBuf,
        /// The data folder, if the server is given one by a flag
        #[arg(long, env = "INNKEEP_DATA")]
        data: Option<PathBuf>,
    },
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match arguments.command.unwrap_or(Command::Serve(arguments.serve)) {
        Command::Check { dir } => return check::run(&dir),
        Command::New { dir, lang } => new::run(&dir, lang),
        Command::Serve(flags) => load(&flags).and_then(|settings| serve::run(flags, settings)),
        Command::Admin(AdminCommand::ResetPassword { name, dir, data }) => data
            .map_or_else(|| load(&Flags::only_dir(&dir)).map(|settings| settings.data), Ok)
            .and_then(|data| admin::reset_password::run(&data, name.as_deref())),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn load(flags: &Flags) -> anyhow::Result<Settings> {
    Settings::load(flags).map_err(|faults| {
        anyhow::Error::msg(faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("\nerror: "))
    })
}
