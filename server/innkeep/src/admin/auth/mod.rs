//! Who may use the admin API: an account through its session cookie, or the bearer of the admin token.

mod accounts;
mod cookie;
mod origin;
mod secret;
mod sessions;
mod table;
mod throttle;

use std::env;
use std::net::IpAddr;

use anyhow::Context;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum_extra::extract::cookie::Cookie;
use innkeep_store::Database;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::error::ApiError;
use accounts::{Account, Accounts};
use origin::KnownHosts;
use secret::Fingerprint;
use sessions::Sessions;
use throttle::{Throttle, Turn};

const TOKEN_VARIABLE: &str = "INNKEEP_ADMIN_TOKEN";

/// Who made a request that was let in.
#[derive(Clone)]
pub(super) enum Caller {
    Account { name: String, session: Fingerprint },
    Token,
}

impl Caller {
    /// How the log names them. No account has this name, since it holds spaces.
    pub fn name(&self) -> &str {
        match self {
            Self::Account { name, .. } => name,
            Self::Token => "the admin token",
        }
    }
}

/// A session that has just begun.
pub(super) struct Login {
    pub name: String,
    token: String,
}

pub(super) struct Auth {
    accounts: Accounts,
    sessions: Sessions,
    hosts: KnownHosts,
    throttle: Throttle,
    admin_token: Option<Fingerprint>,
    /// Present until the first account is made.
    setup_token: Mutex<Option<Fingerprint>>,
    port: u16,
}

impl Auth {
    /// Also gives a fresh setup token, if there is no account yet.
    pub fn open(database: Database, hosts: Vec<String>, port: u16) -> anyhow::Result<(Self, Option<String>)> {
        let accounts = Accounts::new(database.clone());
        let setup_token =
            accounts.is_empty().context("cannot read the admin accounts")?.then(secret::new_token);
        let auth = Self {
            accounts,
            sessions: Sessions::new(database),
            hosts: KnownHosts::new(hosts),
            throttle: Throttle::new(),
            admin_token: admin_token(),
            setup_token: Mutex::new(setup_token.as_deref().map(Fingerprint::of)),
            port,
        };
        Ok((auth, setup_token))
    }

    pub fn identify(&self, method: &Method, headers: &HeaderMap) -> Result<Caller, ApiError> {
        if let Some(token) = bearer_token(headers) {
            return match self.admin_token == Some(Fingerprint::of(token)) {
                true => Ok(Caller::Token),
                false => {
                    Err(unauthorized("wrong_token", format!("That is not the server's {TOKEN_VARIABLE}.")))
                }
            };
        }
        for session in cookie::tokens(headers).iter().map(|token| Fingerprint::of(token)) {
            if let Some(name) = self.sessions.account(&session, Timestamp::now())? {
                self.hosts.check(method, headers)?;
                return Ok(Caller::Account { name, session });
            }
        }
        Err(match *self.setup_token.lock() {
            Some(_) => setup_required(),
            None => unauthorized("not_logged_in", "Log in, or send the admin token as a bearer token."),
        })
    }

    /// Lets a request from the dashboard's own page wait for its turn to try a password or a setup token.
    pub async fn take_turn(&self, from: IpAddr, headers: &HeaderMap) -> Result<Turn, ApiError> {
        self.hosts.check(&Method::POST, headers)?;
        self.throttle.take_turn(from).await
    }

    /// Makes the first account and spends the setup token; the turn keeps two from doing so. Blocks.
    pub fn set_up(&self, _turn: Turn, token: &str, name: &str, password: &str) -> Result<Login, ApiError> {
        if *self.setup_token.lock() != Some(Fingerprint::of(token)) {
            let message = "This link has been used, or is from an earlier start of the server.";
            return Err(unauthorized("bad_setup_link", message));
        }
        let account = Account::new(name, password)?;
        self.accounts.save(&account)?;
        *self.setup_token.lock() = None;
        self.begin_session(account.name)
    }

    /// Blocks.
    pub fn log_in(&self, _turn: Turn, name: &str, password: &str) -> Result<Login, ApiError> {
        if self.setup_token.lock().is_some() {
            return Err(setup_required());
        }
        let account = self.accounts.verify(name, password)?;
        let account =
            account.ok_or_else(|| unauthorized("wrong_password", "The name or the password is wrong."))?;
        self.begin_session(account.name)
    }

    /// Blocks.
    pub fn log_out(&self, caller: &Caller) -> anyhow::Result<()> {
        match caller {
            Caller::Account { session, .. } => self.sessions.revoke(session),
            Caller::Token => Ok(()),
        }
    }

    /// The cookie that carries `login`, or that clears the browser's if there is none.
    pub fn cookie(&self, login: Option<&Login>, request: &HeaderMap) -> Cookie<'static> {
        cookie::build(login.map(|login| &*login.token), self.port, origin::is_https(request))
    }

    fn begin_session(&self, name: String) -> Result<Login, ApiError> {
        Ok(Login { token: self.sessions.begin(&name, Timestamp::now())?, name })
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

/// Other schemes are left alone: a proxy in front may be asking for a password of its own.
fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let value = str::from_utf8(headers.get(header::AUTHORIZATION)?.as_bytes()).ok()?;
    let (scheme, token) = value.split_once(' ').unwrap_or((value, ""));
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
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
