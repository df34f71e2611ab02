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

            /// Every code that the server itself uses.
            pub const BUILT_IN: &[&str] = &[$($text),*];
        }
    };
}

codes! {
    ALREADY_JOINED = "already_joined",
    BAD_ARGUMENTS = "bad_arguments",
    BAD_REQUEST = "bad_request",
    DENIED = "denied",
    KICKED = "kicked",
    MAINTENANCE = "maintenance",
    NAME_TAKEN = "name_taken",
    NOT_FOUND = "not_found",
    NOT_LOGGED_IN = "not_logged_in",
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
        Code::STORE_FAILED.because("the server could not store this; its log says why")
    }

    pub fn room_locked() -> Self {
        Code::ROOM_LOCKED.because("that room takes nobody new just now")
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
