//! Calls to Valkey, each on a connection of its own, and what is known of whether it answers.

use std::fmt::Display;
use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use innkeep_core::store::StoreError;
use parking_lot::Mutex;
use redis::{Client, Connection, FromRedisValue, RedisError, RedisResult, Script, ToRedisArgs};

use crate::OpenError;

/// To connect, and for each part of a call to be sent or answered.
const PATIENCE: Duration = Duration::from_millis(1500);
const MAX_IDLE: usize = 32;

static OPERATIONS: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("operations.lua")));

pub struct Connections {
    client: Client,
    shown: String,
    idle: Mutex<Vec<Connection>>,
    /// Counts the calls that failed, and so may still take effect.
    epoch: AtomicU64,
    /// Why the lease could not be renewed, for as long as that is so.
    pub outage: Mutex<Option<String>>,
}

/// The URL as it may be shown. Whatever could be a password is left out, even of one that is misspelt.
pub fn without_password(url: &str) -> String {
    let (scheme, rest) =
        url.split_once("://").map_or((String::new(), url), |(it, rest)| (format!("{it}://"), rest));
    let place = rest.rsplit('@').next().unwrap_or_default();
    format!("{scheme}{}", place.split('?').next().unwrap_or_default())
}

impl Connections {
    pub fn new(url: &str) -> Result<Self, OpenError> {
        let shown = without_password(url);
        let client = Client::open(url).map_err(|_| OpenError::Valkey {
            url: shown.clone(),
            cause: "that is no address such as redis://HOST:PORT".into(),
        })?;
        Ok(Self { client, shown, idle: Mutex::default(), epoch: 0.into(), outage: Mutex::default() })
    }

    pub fn unusable(&self, cause: impl Display) -> OpenError {
        OpenError::Valkey { url: self.shown.clone(), cause: cause.to_string() }
    }

    pub fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::SeqCst)
    }

    /// During an outage this fails at once, so that no handler waits for a timeout.
    pub fn check(&self) -> Result<(), StoreError> {
        self.outage.lock().as_ref().map_or(Ok(()), |cause| Err(away(cause)))
    }

    pub fn ask<T: FromRedisValue>(
        &self,
        operation: &str,
        arguments: impl ToRedisArgs,
    ) -> Result<T, StoreError> {
        self.check()?;
        self.run(operation, arguments).map_err(away)
    }

    /// Tries even during an outage.
    pub fn run<T: FromRedisValue>(&self, operation: &str, arguments: impl ToRedisArgs) -> RedisResult<T> {
        self.run_within(PATIENCE, operation, arguments)
    }

    pub fn run_within<T: FromRedisValue>(
        &self,
        patience: Duration,
        operation: &str,
        arguments: impl ToRedisArgs,
    ) -> RedisResult<T> {
        let mut invocation = OPERATIONS.arg(operation);
        invocation.arg(arguments);
        self.with(|connection| match patience > PATIENCE {
            false => invocation.invoke(connection),
            true => {
                connection.set_read_timeout(Some(patience))?;
                let outcome = invocation.invoke(connection);
                connection.set_read_timeout(Some(PATIENCE)).and(outcome)
            }
        })
    }

    /// `call` must do no harm if it is made twice: a connection that was idle may prove to have been closed.
    pub fn with<T>(&self, call: impl Fn(&mut Connection) -> RedisResult<T>) -> RedisResult<T> {
        let idle = self.idle.lock().pop();
        match idle.map(|connection| self.call_on(connection, &call)) {
            Some(Err(error)) if is_broken(&error) && !error.is_timeout() => {}
            Some(outcome) => return outcome,
            None => {}
        }
        let connection = self.client.get_connection_with_timeout(PATIENCE).map_err(explain_timeout)?;
        connection.set_read_timeout(Some(PATIENCE)).and(connection.set_write_timeout(Some(PATIENCE)))?;
        self.call_on(connection, &call)
    }

    fn call_on<T>(
        &self,
        mut connection: Connection,
        call: impl Fn(&mut Connection) -> RedisResult<T>,
    ) -> RedisResult<T> {
        let outcome = call(&mut connection);
        let mut idle = self.idle.lock();
        if outcome.as_ref().is_err_and(is_broken) {
            self.epoch.fetch_add(1, Ordering::SeqCst);
            idle.clear();
        } else if idle.len() < MAX_IDLE {
            idle.push(connection);
        }
        outcome.map_err(explain_timeout)
    }
}

/// Unix words it as "resource temporarily unavailable".
fn explain_timeout(error: RedisError) -> RedisError {
    if error.is_timeout() { io::Error::from(io::ErrorKind::TimedOut).into() } else { error }
}

/// A server that has become a replica counts too, since its address may lead to another by now.
fn is_broken(error: &RedisError) -> bool {
    error.is_io_error() || error.is_unrecoverable_error() || error.code() == Some("READONLY")
}

pub fn away(cause: impl Display) -> StoreError {
    StoreError::Failed(format!("Valkey does not answer: {cause}"))
}
