//! The one error type.

use serde::Deserialize;

use crate::Text;

/// What everything here that can fail returns.
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal by the server or a script, or a failure on this side.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, thiserror::Error)]
#[error("{message} ({code})")]
pub struct Error {
    code: Text,
    #[serde(default)]
    message: String,
}

impl Error {
    /// The server could not be reached: at first, or for as long as the client tries to reconnect.
    pub const CONNECTION_FAILED: &str = "connection_failed";
    /// The link is lost, or the client is closed. A request that fails with this never took effect.
    pub const DISCONNECTED: &str = "disconnected";
    /// The reply is lost for good. The request may or may not have taken effect, and is not sent again.
    pub const OUTCOME_UNKNOWN: &str = "outcome_unknown";
    /// Too many requests are waiting for the server. This one was not sent.
    pub const QUEUE_FULL: &str = "queue_full";
    /// A value does not fit the type that it was parsed into.
    pub const WRONG_TYPE: &str = "wrong_type";

    pub(crate) fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }

    /// For programs: a code of the protocol such as `room_full`, a script's own, or a constant of this type.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// For people. It may change between versions.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl serde::de::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::new(Self::WRONG_TYPE, message.to_string())
    }
}
