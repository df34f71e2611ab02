//! `innkeep admin reset-password`: the way back in for whoever can reach the data folder.

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use innkeep_store::{Database, OpenError};
use serde::Deserialize;
use serde_json::{Value, json};

use super::audit::Audit;
use super::auth::{Accounts, AdminAccount, Caller};
use super::local;
use crate::cluster::{self, COMMAND_LEASE};
use crate::settings::Folders;

const CACHE_BYTES: u64 = 8 << 20;
/// Far more than a password may have, so that the refusal is the usual one.
const MAX_LINE_BYTES: u64 = 4096;

/// `name` may be left out if there is only one account.
pub fn run(folders: &Folders, name: Option<&str>) -> anyhow::Result<()> {
    let (data, url) = (&folders.data()?, folders.cluster()?);
    let open =
        |data| url.as_ref().map_or_else(|| open(data), |url| Ok(Some(cluster::connect(url, COMMAND_LEASE)?)));
    ensure!(
        url.is_some() || data.is_dir(),
        "there is no data folder at {}; name it with --dir or --data",
        data.display()
    );
    // Closed again before the prompt, which must not keep a server from starting.
    let accounts = match open(data)? {
        Some(database) => Accounts::new(database).list()?,
        None => Vec::deserialize(local::ask(data, "GET", "/api/admins", &Value::Null)?)?,
    };
    let name = choose(&accounts, name)?;
    let password = read_password(name)?;
    match open(data)? {
        Some(database) => {
            let changed = Accounts::new(database.clone()).change(name, None, Some(&password), None);
            changed.map_err(|error| anyhow!("{}", error.message()))?;
            let did = format!("set a new password for {name}");
            Audit::open(database)?.record(&Caller::command_line(), "change_admin", &did);
        }
        None => {
            drop(local::ask(data, "PATCH", &format!("/api/admins/{name}"), &json!({ "password": password }))?)
        }
    }
    println!("{name} has a new password, and is logged out everywhere.");
    Ok(())
}

/// `None` if a server is running on it.
fn open(data: &Path) -> anyhow::Result<Option<Database>> {
    match Database::open(data, CACHE_BYTES) {
        Err(OpenError::InUse(_)) => Ok(None),
        database => Ok(Some(database?)),
    }
}

fn choose<'a>(accounts: &'a [AdminAccount], wanted: Option<&str>) -> anyhow::Result<&'a str> {
    let names: Vec<&str> = accounts.iter().map(|account| account.name.as_str()).collect();
    match (wanted, &names[..]) {
        (_, []) => {
            bail!("there is no admin account yet; the server prints a link that makes one when it starts")
        }
        (None, [only]) => Ok(only),
        (None, _) => bail!("name one of the accounts: {}", names.join(", ")),
        (Some(wanted), _) => (names.iter().copied().find(|name| name.eq_ignore_ascii_case(wanted)))
            .with_context(|| {
                format!("there is no account {wanted:?}; the accounts are {}", names.join(", "))
            }),
    }
}

/// Never an argument, which other users of the machine could read.
fn read_password(name: &str) -> anyhow::Result<String> {
    if !io::stdin().is_terminal() {
        let line = io::stdin().lock().take(MAX_LINE_BYTES).lines().next();
        return Ok(line.context("there is no password on standard input")??);
    }
    let password = rpassword::prompt_password(format!("New password for {name}: "))?;
    ensure!(password == rpassword::prompt_password("Once more: ")?, "those two differ; nothing was changed");
    Ok(password)
}
