//! Admin accounts: a name, a role and an Argon2 hash. If there is any, one of them is an owner.

use std::fmt;
use std::ops::RangeInclusive;

use anyhow::anyhow;
use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use innkeep_store::Database;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::secret::Fingerprint;
use super::sessions::Sessions;
use crate::admin::error::ApiError;
use crate::admin::table::Table;

const NAME_LENGTH: RangeInclusive<usize> = 1..=64;
const PASSWORD_LENGTH: RangeInclusive<usize> = 8..=256;
const MAX_ACCOUNTS: usize = 1000;

/// Each may do all that the one before may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(in crate::admin) enum Role {
    Viewer,
    Operator,
    Owner,
}

impl Role {
    /// Why a file or a script failed may quote any of its text or data, so a viewer learns only where.
    pub fn sees_causes(self) -> bool {
        self >= Self::Operator
    }

    pub fn censor(self, cause: &mut String) {
        if !self.sees_causes() {
            *cause = "Operators and owners can see why.".into();
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(in crate::admin) struct AdminAccount {
    pub name: String,
    pub role: Role,
    #[schema(format = DateTime)]
    created: String,
    #[schema(format = DateTime, required)]
    last_login: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Row {
    account: AdminAccount,
    /// A PHC string, which holds the salt and the cost too.
    password_hash: String,
}

/// Its methods block, and no two that change something may run at once.
pub(in crate::admin) struct Accounts {
    /// By the name in lower case.
    rows: Table<Row>,
    pub(super) sessions: Sessions,
}

impl Accounts {
    pub fn new(database: Database) -> Self {
        Self { rows: Table::new(database.clone(), "admin/account/1/"), sessions: Sessions::new(database) }
    }

    pub fn list(&self) -> anyhow::Result<Vec<AdminAccount>> {
        Ok(self.rows.all()?.into_iter().map(|(_, row)| row.account).collect())
    }

    pub(super) fn find(&self, name: &str) -> anyhow::Result<Option<AdminAccount>> {
        Ok(self.row(name)?.map(|row| row.account))
    }

    pub(super) fn create(&self, name: &str, password: &str, role: Role) -> Result<AdminAccount, ApiError> {
        if !is_name(name) {
            let most = NAME_LENGTH.end();
            let message =
                format!("Use 1 to {most} of a-z A-Z 0-9 . _ - @, and begin with a letter or a digit.");
            return Err(ApiError::invalid("name", message));
        }
        if self.row(name)?.is_some() {
            return Err(ApiError::conflict("There is an account of that name already.").at("name"));
        }
        match self.list()?.len() {
            0 if role != Role::Owner => {
                return Err(ApiError::invalid("role", "The first account is an owner."));
            }
            MAX_ACCOUNTS.. => {
                return Err(ApiError::conflict(format!("There are {MAX_ACCOUNTS} accounts at most.")));
            }
            _ => {}
        }
        let account = AdminAccount { name: name.to_owned(), role, created: now(), last_login: None };
        Ok(self.save(Row { account, password_hash: hash_new(password)? })?)
    }

    /// A new password ends the account's sessions, apart from `keep`.
    pub fn change(
        &self,
        name: &str,
        role: Option<Role>,
        password: Option<&str>,
        keep: Option<&Fingerprint>,
    ) -> Result<AdminAccount, ApiError> {
        let mut row = self.existing(name)?;
        if let Some(role) = role.filter(|&role| role != row.account.role) {
            self.check_other_owner(&row.account).map_err(|error| error.at("role"))?;
            row.account.role = role;
        }
        if let Some(password) = password {
            row.password_hash = hash_new(password)?;
            self.sessions.revoke_all(name, keep)?;
        }
        Ok(self.save(row)?)
    }

    pub fn delete(&self, name: &str) -> Result<(), ApiError> {
        self.check_other_owner(&self.existing(name)?.account)?;
        self.sessions.revoke_all(name, None)?;
        Ok(self.rows.put(&name.to_ascii_lowercase(), None)?)
    }

    pub fn has_password(&self, name: &str, password: &str) -> anyhow::Result<bool> {
        let Some(row) = self.row(name)? else {
            // Spend the same time, so that the delay does not tell which names exist.
            return hash(password).map(|_| false);
        };
        let stored = PasswordHash::new(&row.password_hash)
            .map_err(|error| anyhow!("the stored password of {name} is unreadable: {error}"))?;
        Ok(Argon2::default().verify_password(password.as_bytes(), &stored).is_ok())
    }

    pub(super) fn note_login(&self, name: &str) -> Result<AdminAccount, ApiError> {
        let mut row = self.existing(name)?;
        row.account.last_login = Some(now());
        Ok(self.save(row)?)
    }

    fn check_other_owner(&self, leaving: &AdminAccount) -> Result<(), ApiError> {
        let has_other =
            self.list()?.iter().any(|other| other.role == Role::Owner && other.name != leaving.name);
        let message = format!("{} is the only owner. Make another account an owner first.", leaving.name);
        has_other.then_some(()).ok_or_else(|| ApiError::conflict(message))
    }

    fn row(&self, name: &str) -> anyhow::Result<Option<Row>> {
        if is_name(name) { self.rows.get(&name.to_ascii_lowercase()) } else { Ok(None) }
    }

    fn existing(&self, name: &str) -> Result<Row, ApiError> {
        self.row(name)?.ok_or_else(|| ApiError::not_found("There is no account of that name."))
    }

    fn save(&self, row: Row) -> anyhow::Result<AdminAccount> {
        self.rows.put(&row.account.name.to_ascii_lowercase(), Some(&row))?;
        Ok(row.account)
    }
}

fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

fn is_name(name: &str) -> bool {
    NAME_LENGTH.contains(&name.len())
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-@".contains(c))
}

fn hash_new(password: &str) -> Result<String, ApiError> {
    if !PASSWORD_LENGTH.contains(&password.chars().count()) {
        let (least, most) = PASSWORD_LENGTH.into_inner();
        return Err(ApiError::invalid("password", format!("A password has {least} to {most} characters.")));
    }
    Ok(hash(password)?)
}

fn hash(password: &str) -> anyhow::Result<String> {
    let hash = Argon2::default().hash_password(password.as_bytes());
    Ok(hash.map_err(|error| anyhow!("cannot hash a password: {error}"))?.to_string())
}
