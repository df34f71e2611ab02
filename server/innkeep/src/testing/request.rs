//! A fake player's request, on its way to the directory or a room, and its reply.

use innkeep_core::community::speech;
use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::id::UserId;
use innkeep_core::protocol::{Event, Incoming, LeaveReason, Request};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::room::Input;
use innkeep_core::value::Value;

use super::game::Game;
use super::player::{Link, Player};
use super::trial::Raised;

pub fn check_connected(game: &mut Game, user: UserId) -> Result<(), Raised> {
    let Player { name, link, .. } = game.player(user);
    match link {
        Link::Up => Ok(()),
        Link::LoggedOut => Err(Code::NOT_LOGGED_IN.because("log in first").into()),
        Link::Dropped(_) | Link::Crashed => Err(format!("{name} is dropped, and must `resume` first").into()),
    }
}

/// By way of JSON, so that it is checked as a client's is.
pub fn request<'a>(
    game: &mut Game,
    user: UserId,
    op: &str,
    fields: impl IntoIterator<Item = (&'a str, Value)>,
) -> Result<Value, Raised> {
    check_connected(game, user)?;
    let frame = Value::map(fields.into_iter().chain([("op", op.into()), ("id", Value::Int(0))]));
    let frame = serde_json::to_string(&frame).map_err(|error| error.to_string())?;
    let limit = game.directory.plan().config.limits.message_bytes.as_usize();
    if frame.len() > limit {
        let cause = format!("that frame has {} bytes, and the limit is {limit}", frame.len());
        return Err(Code::TOO_LARGE.because(cause).into());
    }
    let Incoming { id, request, .. } = Incoming::from_json(&frame);
    let mut request = request?;
    if let Some(op) = request.op() {
        let heard = speech::filter(&game.directory.plan().config.moderation, &mut request);
        game.directory.screen(user, op, heard)?;
    }
    match request {
        Request::Join { target, options, pass } => {
            game.player(user).is_joining = true;
            game.directory.join_with(user, id, target, options, pass);
        }
        Request::Leave { room } => game.directory.leave(user, id, room),
        Request::ToRoom { room, request } => {
            let room = room.unwrap_or(ZONE_ROOM);
            if game.visit(room, |room, _| room.has_member(user)) != Some(true) {
                return Err(Refusal::not_a_member().into());
            }
            game.tell(room, Input::Request { user, id, request });
        }
        _ => game.directory.logout(user, LeaveReason::Left, Event::answer(id, Ok(Value::Null))),
    }
    reply(game, user)
}

pub fn reply(game: &mut Game, user: UserId) -> Result<Value, Raised> {
    game.settle();
    let player = game.player(user);
    player.is_joining = false;
    Ok(player.reply.take().ok_or("no reply came")??)
}
