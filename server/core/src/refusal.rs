//! The errors that clients see: a code for programs and a message for people.

use std::borrow::Cow;

use serde::Serialize;

/// One of the server's codes, or whatever a script gave to `fail`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Code(pub Cow<'static, str>);

macro_rules! codes {
    ($($name:ident = $text:literal,)*) => {
        impl Code {
            $(pub const $name: Self = Self(Cow::Borrowed($text));)*
        }
    };
}

codes! {
    ACCOUNT_DELETED = "account_deleted",
    ALREADY_JOINED = "already_joined",
    BAD_ARGUMENTS = "bad_arguments",
    BAD_REQUEST = "bad_request",
    BAD_TOKEN = "bad_token",
    BAD_WORDS = "bad_words",
    BANNED = "banned",
    BLOCKED = "blocked",
    DENIED = "denied",
    IDLE = "idle",
    KICKED = "kicked",
    LIST_FULL = "list_full",
    MAINTENANCE = "maintenance",
    MUTED = "muted",
    NAME_TAKEN = "name_taken",
    NEEDS_ACCOUNT = "needs_account",
    NOT_FOUND = "not_found",
    NOT_LOGGED_IN = "not_logged_in",
    OUTCOME_UNKNOWN = "outcome_unknown",
    RATE_LIMITED = "rate_limited",
    REPLACED = "replaced",
    RESUME_EXPIRED = "resume_expired",
    ROOM_FULL = "room_full",
    ROOM_LOCKED = "room_locked",
    SCRIPT_ERROR = "script_error",
    SERVER_FULL = "server_full",
    SHUTTING_DOWN = "shutting_down",
    STORE_BUSY = "store_busy",
    STORE_FAILED = "store_failed",
    TIMEOUT = "timeout",
    TOO_FAST = "too_fast",
    TOO_LARGE = "too_large",
    TOO_MANY_ROOMS = "too_many_rooms",
    TOO_SLOW = "too_slow",
    UNKNOWN_COMMAND = "unknown_command",
    WEAK_PASSWORD = "weak_password",
    WRONG_PASSWORD = "wrong_password",
    ZONE_CLOSED = "zone_closed",
    ZONE_FULL = "zone_full",
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { code: self, message: message.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Refusal {
    pub code: Code,
    pub message: String,
}

impl Refusal {
    /// Carries no detail: that is for the operator's log.
    pub fn script_error() -> Self {
        Code::SCRIPT_ERROR.because("the game's script failed; the server's log says why")
    }

    pub fn store_failed() -> Self {
        Code::STORE_FAILED.because("the server's store has failed; its log says why")
    }

    pub fn room_locked() -> Self {
        Code::ROOM_LOCKED.because("that room takes nobody new just now")
    }

    pub fn store_busy() -> Self {
        Code::STORE_BUSY.because("the stored data was in use; try again")
    }

    pub fn muted() -> Self {
        Code::MUTED.because("you are muted")
    }

    pub fn blocked() -> Self {
        Code::BLOCKED.because("that user has blocked you")
    }

    pub fn offline() -> Self {
        Code::NOT_FOUND.because("that user is not logged in")
    }

    pub fn name_taken(name: &str) -> Self {
        Code::NAME_TAKEN.because(format!("someone here is already called {}", quoted(name)))
    }

    /// The same whether or not the name is an account's.
    pub fn wrong_password() -> Self {
        Code::WRONG_PASSWORD.because("that name and password do not go together")
    }

    pub fn bad_token() -> Self {
        Code::BAD_TOKEN.because("that token is unknown, revoked or expired; log in another way")
    }

    /// The same whether or not the room exists.
    pub fn not_a_member() -> Self {
        Code::DENIED.because("you are not in that room; name a room by the id in its join reply")
    }
}

/// Quotes someone else's text in a message, cut to a length that cannot flood a log or a reply.
pub fn quoted(text: &str) -> String {
    const MAX_BYTES: usize = 80;
    match text.floor_char_boundary(MAX_BYTES) {
        end if end < text.len() => format!("{:?}…", &text[..end]),
        _ => format!("{text:?}"),
    }
}
