//! A step in words, for whoever looks for the cause of a difference.

use super::difference::cut;
use super::entry::Action;
use crate::protocol::RoomRequest;
use crate::refusal::quoted;
use crate::room::behaviours::is_machine_account;
use crate::room::{Input, Intervention};
use crate::value::{Text, Value};

/// `handlers` are those that the recorded script ran in it, and `earlier` in the last step that ran any.
pub(super) fn step(action: &Action, handlers: &[Text], earlier: &[Text]) -> String {
    let what = cut(match action {
        Action::Open { .. } => "the room opens".into(),
        Action::Restore { .. } => "the room comes back from disk".into(),
        Action::Snapshot { .. } | Action::Reloaded => "the room goes on from a snapshot".into(),
        Action::Input(input) => describe(input),
        Action::Advance if handlers.is_empty() => match earlier.last() {
            Some(handler) => format!("the room flushes after {handler}"),
            None => "the room flushes".into(),
        },
        Action::Advance
            if matches!(&*handlers[0], "on_tick" | "on_input") || is_machine_account(&handlers[0]) =>
        {
            "the room ticks".into()
        }
        Action::Advance => "a timer is due".into(),
        Action::Update(_) => "the script or the zone file changes".into(),
    });
    // A tick can run `on_input` a thousand times.
    let mut handlers = handlers.to_vec();
    handlers.dedup_by(|next, last| next == last && last == "on_input");
    if handlers.is_empty() { what } else { format!("{what} ({})", handlers.join(", ")) }
}

fn describe(input: &Input) -> String {
    let json = |value: &Value| serde_json::to_string(value).unwrap_or_default();
    match input {
        Input::Join(arrival) => format!("{} joins as {}", quoted(&arrival.name), arrival.user),
        Input::Leave { user, reason } => format!("{user} leaves, as {:?}", reason.as_str()),
        Input::Request { user, request, .. } => match request {
            RoomRequest::Call { cmd, args } | RoomRequest::TimedCall { cmd, args, .. } => {
                format!("{user} calls {} with {}", quoted(cmd), json(args))
            }
            RoomRequest::Input { input, .. } => format!("{user} sends the input {}", json(input)),
            RoomRequest::SetEntities { entities, .. } => {
                format!("{user} writes {} to their entities", json(&Value::Map(entities.clone())))
            }
            RoomRequest::Set { .. } => format!("{user} sets vars"),
            RoomRequest::Relay { name, .. } | RoomRequest::RelayUnreliably { name, .. } => {
                format!("{user} relays {}", quoted(name))
            }
            RoomRequest::Chat { text, .. } => format!("{user} says {}", quoted(text)),
            RoomRequest::RelayNearby { name, .. } => format!("{user} relays {} nearby", quoted(name)),
            RoomRequest::Service { op, .. } => format!("{user} asks for {}", op.name()),
            RoomRequest::ChatNearby { text } => format!("{user} says {} nearby", quoted(text)),
        },
        Input::Post { name, data, .. } => format!("the post {} comes with {}", quoted(name), json(data)),
        Input::MoveFailed { user, .. } => format!("a move of {user} fails"),
        Input::Profile { user, .. } => format!("the profile of {user} changes"),
        Input::Ping { user, ms } => format!("{user} has a ping of {ms} ms"),
        Input::Lagging(user) => format!("{user} falls behind"),
        Input::CaughtUp(user) => format!("{user} catches up"),
        Input::Drop(user) => format!("{user} drops"),
        Input::Resume { user, .. } => format!("{user} resumes"),
        Input::Intervene(_, intervention) => match &**intervention {
            Intervention::EditVar(_) => "an operator edits a var".into(),
            Intervention::Kick { user, .. } => format!("an operator kicks {user}"),
            Intervention::Snippet(code) => format!("an operator runs {}", quoted(code)),
        },
        Input::Persona { user, .. } => format!("the name, role, mute or blocks of {user} change"),
        Input::Switch { user, .. } => format!("{user} switches seats"),
        Input::Answer { answer, .. } => format!("a call is answered with {}", json(answer)),
        Input::Ask(..) => "the zone is asked something".into(),
        Input::Flush => "the room flushes".into(),
        Input::Sleep => "the room goes to sleep".into(),
        Input::Stop => "the server stops".into(),
        Input::Close => "the room closes".into(),
    }
}
