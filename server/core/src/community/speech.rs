//! Which parts of a request are words for other players, and what the filter makes of them.

use crate::config::{ModerationConfig, WordAction};
use crate::protocol::{Op, Request, RoomRequest};
use crate::room::seal;
use crate::value::{Text, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Heard {
    /// It says nothing to anyone, so one who is muted may ask it.
    #[default]
    Nothing,
    Clean,
    Masked,
    Refused,
}

impl Op {
    /// Whether it may have anything for [`filter`] to look at. That includes the password of an `edit_room`, which it seals.
    pub fn may_speak(self) -> bool {
        let names_a_room = matches!(self, Self::CreateRoom | Self::EditRoom | Self::RemoveUser);
        let is_about_oneself = matches!(self, Self::SetPresence | Self::SetProfile | Self::Publish);
        self.counts_as_chat() || names_a_room || is_about_oneself || self.punishes()
    }

    /// Its reason reaches the player. That is not filtered, since it may have to quote them.
    fn punishes(self) -> bool {
        matches!(self, Self::Kick | Self::Mute | Self::Ban)
    }

    pub(crate) fn counts_as_chat(self) -> bool {
        matches!(self, Self::Chat | Self::Invite | Self::AddFriend)
    }
}

/// Masks the request's words in place. It may take a while, and needs no lock.
pub fn filter(config: &ModerationConfig, request: &mut Request) -> Heard {
    let Request::ToRoom { request, .. } = request else { return Heard::Nothing };
    let (op, fields) = match request {
        RoomRequest::Chat { text, .. } | RoomRequest::ChatNearby { text } => {
            return verdict(config, mask_text(config, text));
        }
        RoomRequest::Service { op, fields: Value::Map(fields) } => (*op, fields),
        _ => return Heard::Nothing,
    };
    // A room may be recorded, so it is given no password as it was typed.
    if let Some(password) = fields.get_mut("password").filter(|_| op == Op::EditRoom)
        && let Some(typed) = password.as_str().filter(|typed| !typed.is_empty())
    {
        *password = Value::Bytes(seal(typed).into());
    }
    let keys: &[&str] = match op {
        Op::CreateRoom | Op::EditRoom => &["title"],
        Op::RemoveUser => &["reason"],
        Op::SetPresence => &["status"],
        Op::SetProfile => &["profile"],
        Op::Invite => &["data"],
        Op::Publish => &["info"],
        _ => &[],
    };
    let has_vars = op == Op::CreateRoom && fields.get("vars").is_some_and(|vars| *vars != Value::empty_map());
    let is_given = |key: &str| fields.get(key).is_some_and(|value| value.as_str() != Some(""));
    let (said, has_reason) = (keys.iter().find(|key| is_given(key)), op.punishes() && is_given("reason"));
    match said.and_then(|&key| Some((key, mask_value(config, fields.get_mut(key)?)))) {
        Some(("title", true)) => Heard::Refused,
        Some((_, is_caught)) => verdict(config, is_caught),
        None if op.counts_as_chat() || has_vars || has_reason => Heard::Clean,
        None => Heard::Nothing,
    }
}

fn verdict(config: &ModerationConfig, is_caught: bool) -> Heard {
    match config.word_action {
        _ if !is_caught => Heard::Clean,
        WordAction::Refuse => Heard::Refused,
        WordAction::Mask | WordAction::Warn => Heard::Masked,
    }
}

fn mask_text(config: &ModerationConfig, text: &mut Text) -> bool {
    config.mask(text).map(|masked| *text = masked).is_some()
}

fn mask_value(config: &ModerationConfig, value: &mut Value) -> bool {
    let mask = |is_caught, inner| mask_value(config, inner) | is_caught;
    match value {
        Value::Text(text) => mask_text(config, text),
        Value::List(items) => items.iter_mut().fold(false, mask),
        Value::Map(map) => map.values_mut().fold(false, mask),
        _ => false,
    }
}
