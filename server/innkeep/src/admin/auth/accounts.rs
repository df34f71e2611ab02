//! Admin accounts: a name and an Argon2 hash. Whatever takes a password here blocks while it hashes.

use std::ops::RangeInclusive;

use anyhow::anyhow;
use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use innkeep_store::Database;
use serde::{Deserialize, Serialize};

use super::table::Table;
use crate::admin::error::ApiError;

const NAME_LENGTH: RangeInclusive<usize> = 1..=64;
const PASSWORD_LENGTH: RangeInclusive<usize> = 8..=256;

#[derive(Deserialize, Serialize)]
pub(super) struct Account {
    pub name: String,
    /// A PHC string, which holds the salt and the cost too.
    password_hash: String,
}

impl Account {
    pub fn new(name: &str, password: &str) -> Result<Self, ApiError> {
        if !is_name(name) {
            let message = format!("Use 1 to {} of these: a-z A-Z 0-9 . _ - @", NAME_LENGTH.end());
            return Err(ApiError::invalid("name", message));
        }
        if !PASSWORD_LENGTH.contains(&password.chars().count()) {
            let (least, most) = PASSWORD_LENGTH.into_inner();
            return Err(ApiError::invalid("password", format!("Use {least} to {most} characters.")));
        }
        Ok(Self { name: name.to_owned(), password_hash: hash(password)? })
    }
}

/// Keyed by the name in lower case.
pub(super) struct Accounts(Table<Account>);

impl Accounts {
    pub fn new(database: Database) -> Self {
        Self(Table::new(database, "admin/account/1/"))
    }

    pub fn is_empty(&self) -> anyhow::Result<bool> {
        Ok(self.0.all()?.is_empty())
    }

    pub fn save(&self, account: &Account) -> anyhow::Result<()> {
        self.0.put(&account.name.to_ascii_lowercase(), Some(account))
    }

    /// The account, if `password` is its password.
    pub fn verify(&self, name: &str, password: &str) -> anyhow::Result<Option<Account>> {
        let account = if is_name(name) { self.0.get(&name.to_ascii_lowercase())? } else { None };
        let Some(account) = account else {
            // Spend the same time, so that the delay does not tell which names exist.
            hash(password)?;
            return Ok(None);
        };
        let stored = PasswordHash::new(&account.password_hash)
            .map_err(|error| anyhow!("the stored password of {name} is unreadable: {error}"))?;
        Ok(Argon2::default().verify_password(password.as_bytes(), &stored).is_ok().then_some(account))
    }
}

fn is_name(name: &str) -> bool {
    NAME_LENGTH.contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-@".contains(c))
}

fn hash(password: &str) -> anyhow::Result<String> {
    let hash = Argon2::default().hash_password(password.as_bytes());
    Ok(hash.map_err(|error| anyhow!("cannot hash a password: {error}"))?.to_string())
}
