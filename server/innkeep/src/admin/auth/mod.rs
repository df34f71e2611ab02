//! Who may use the admin API: an account through its session cookie, or the bearer of a token.

mod accounts;
mod cookie;
mod origin;
mod secret;
mod sessions;
mod throttle;

use std::env;
use std::net::IpAddr;

use anyhow::Context;
use axum::http::{HeaderMap, Method, StatusCode};
use axum_extra::extract::cookie::Cookie;
use innkeep_store::Database;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::error::ApiError;
use super::local;
use crate::bearer;
use crate::settings::LiveSettings;
pub(super) use accounts::{Accounts, AdminAccount, Role};
pub(super) use origin::is_known_host;
pub(super) use secret::{Fingerprint, new_token};
use throttle::{Throttle, Turn};

const TOKEN_VARIABLE: &str = "INNKEEP_ADMIN_TOKEN";

/// Who made a request that was let in.
#[derive(Clone)]
pub(super) struct Caller {
    name: String,
    pub role: Role,
    pub address: Option<IpAddr>,
    /// Present for an account.
    pub session: Option<Fingerprint>,
}

impl Caller {
    pub fn command_line() -> Self {
        Self::bearer("the command line", None)
    }

    /// No account can have such a name, since it holds spaces.
    fn bearer(name: &str, address: Option<IpAddr>) -> Self {
        Self { name: name.to_owned(), role: Role::Owner, address, session: None }
    }

    fn of(account: AdminAccount, session: Fingerprint, from: IpAddr) -> Self {
        Self { name: account.name, role: account.role, address: Some(from), session: Some(session) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

/// A session that has just begun.
pub(super) struct Login {
    pub caller: Caller,
    token: String,
}

pub(super) struct Auth {
    /// Changed only with a [`Turn`].
    pub accounts: Accounts,
    settings: LiveSettings,
    throttle: Throttle,
    admin_token: Option<Fingerprint>,
    /// Present until the first account is made.
    setup_token: Mutex<Option<Fingerprint>>,
    port: u16,
}

impl Auth {
    /// Also gives a fresh setup token, if there is no account yet.
    pub fn open(
        database: Database,
        settings: LiveSettings,
        port: u16,
    ) -> anyhow::Result<(Self, Option<String>)> {
        let accounts = Accounts::new(database);
        let setup_token =
            accounts.list().context("cannot read the admin accounts")?.is_empty().then(new_token);
        let auth = Self {
            accounts,
            settings,
            throttle: Throttle::new(),
            admin_token: admin_token(),
            setup_token: Mutex::new(setup_token.as_deref().map(Fingerprint::of)),
            port,
        };
        Ok((auth, setup_token))
    }

    /// The role is looked up each time, so a change of it counts from the next request.
    pub fn identify(&self, from: IpAddr, method: &Method, headers: &HeaderMap) -> Result<Caller, ApiError> {
        if let Some(token) = bearer::token(headers).map(Fingerprint::of) {
            return if self.admin_token.as_ref() == Some(&token) {
                Ok(Caller::bearer("the admin token", Some(from)))
            } else if local::has_ticket(&self.settings.current().data, &token) {
                Ok(Caller::command_line())
            } else {
                Err(unauthorized("wrong_token", format!("That is not the server's {TOKEN_VARIABLE}.")))
            };
        }
        for session in cookie::tokens(headers).iter().map(|token| Fingerprint::of(token)) {
            if let Some(account) = self.account_of(&session)? {
                origin::check(&self.settings.current().admin_hosts, method, headers)?;
                return Ok(Caller::of(account, session, from));
            }
        }
        Err(match *self.setup_token.lock() {
            Some(_) => setup_required(),
            None => unauthorized("not_logged_in", "Log in, or send the admin token as a bearer token."),
        })
    }

    /// Whose session this is, if it is live.
    pub fn account_of(&self, session: &Fingerprint) -> anyhow::Result<Option<AdminAccount>> {
        let name = self.accounts.sessions.account(session, Timestamp::now())?;
        name.map_or(Ok(None), |name| self.accounts.find(&name))
    }

    /// Lets a request from the dashboard's own page wait for its turn to try a password or a setup token.
    pub async fn attempt(&self, from: IpAddr, headers: &HeaderMap) -> Result<Turn, ApiError> {
        origin::check(&self.settings.current().admin_hosts, &Method::POST, headers)?;
        self.throttle.attempt(from).await
    }

    pub async fn take_turn(&self) -> Result<Turn, ApiError> {
        self.throttle.take_turn().await
    }

    /// Blocks.
    pub fn set_up(
        &self,
        turn: &Turn,
        from: IpAddr,
        token: &str,
        name: &str,
        password: &str,
    ) -> Result<Login, ApiError> {
        if *self.setup_token.lock() != Some(Fingerprint::of(token)) {
            let message = "This link has been used, or is from an earlier start of the server.";
            return Err(unauthorized("bad_setup_link", message));
        }
        self.create(turn, name, password, Role::Owner)?;
        self.begin_session(from, name)
    }

    /// Spends the setup token, if there still is one. Blocks.
    pub fn create(
        &self,
        _turn: &Turn,
        name: &str,
        password: &str,
        role: Role,
    ) -> Result<AdminAccount, ApiError> {
        let account = self.accounts.create(name, password, role)?;
        *self.setup_token.lock() = None;
        Ok(account)
    }

    /// Blocks.
    pub fn log_in(&self, _turn: &Turn, from: IpAddr, name: &str, password: &str) -> Result<Login, ApiError> {
        if self.setup_token.lock().is_some() {
            return Err(setup_required());
        }
        if !self.accounts.has_password(name, password)? {
            return Err(unauthorized("wrong_password", "The name or the password is wrong."));
        }
        self.begin_session(from, name)
    }

    /// Blocks.
    pub fn log_out(&self, caller: &Caller) -> anyhow::Result<()> {
        caller.session.iter().try_for_each(|session| self.accounts.sessions.revoke(session))
    }

    /// The cookie that carries `login`, or that clears the browser's if there is none.
    pub fn cookie(&self, login: Option<&Login>, request: &HeaderMap) -> Cookie<'static> {
        cookie::build(login.map(|login| &*login.token), self.port, origin::is_https(request))
    }

    fn begin_session(&self, from: IpAddr, name: &str) -> Result<Login, ApiError> {
        let account = self.accounts.note_login(name)?;
        let token = self.accounts.sessions.begin(&account.name, Timestamp::now())?;
        Ok(Login { caller: Caller::of(account, Fingerprint::of(&token), from), token })
    }
}

fn admin_token() -> Option<Fingerprint> {
    let token = env::var(TOKEN_VARIABLE).ok()?;
    if token.trim().is_empty() {
        tracing::warn!("{TOKEN_VARIABLE} is empty, so the admin API accepts no bearer token");
        return None;
    }
    Some(Fingerprint::of(token.trim()))
}

fn unauthorized(code: &'static str, message: impl Into<String>) -> ApiError {
    ApiError::new(StatusCode::UNAUTHORIZED, code, message)
}

fn setup_required() -> ApiError {
    unauthorized(
        "setup_required",
        "There is no account yet. Open the link that the server printed at its start.",
    )
}
