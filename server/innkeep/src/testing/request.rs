//! A fake player's request, on its way to the directory or a room, and its reply.

use innkeep_core::community::speech;
use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::{Event, Incoming, LeaveReason, Op, Request, RequestId, RoomRequest};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::room::Input;
use innkeep_core::value::Value;

use super::game::{Game, START};
use super::player::{Link, Player};
use super::proof;
use super::trial::Raised;
use crate::accounts::has_secrets;

/// A player has one request under way at a time.
pub const ID: RequestId = Some(0);

pub fn check_connected(game: &mut Game, user: UserId) -> Result<(), Raised> {
    let Player { name, link, .. } = game.player(user);
    match link {
        Link::Up => Ok(()),
        Link::LoggedOut => Err(Code::NOT_LOGGED_IN.because("log in first").into()),
        Link::Dropped(_) | Link::Crashed => Err(format!("{name} is dropped, and must `resume` first").into()),
    }
}

/// By way of JSON, so that it is checked as a client's is.
pub fn parse<'a>(
    game: &Game,
    op: &str,
    fields: impl IntoIterator<Item = (&'a str, Value)>,
) -> Result<Request, Raised> {
    let frame = Value::map(fields.into_iter().chain([("op", op.into()), ("id", Value::Int(0))]));
    let frame = serde_json::to_string(&frame).map_err(|error| error.to_string())?;
    let limit = game.directory.plan().config.limits.message_bytes.as_usize();
    if frame.len() > limit {
        let cause = format!("that frame has {} bytes, and the limit is {limit}", frame.len());
        return Err(Code::TOO_LARGE.because(cause).into());
    }
    Ok(Incoming::from_json(&frame).request?)
}

pub fn request<'a>(
    game: &mut Game,
    user: UserId,
    op: &str,
    fields: impl IntoIterator<Item = (&'a str, Value)>,
) -> Result<Value, Raised> {
    check_connected(game, user)?;
    let mut request = parse(game, op, fields)?;
    let op = request.op();
    if let Some(op) = op {
        let heard = speech::filter(&game.directory.plan().config.moderation, &mut request);
        game.directory.screen(user, op, heard).inspect_err(|_| game.settle())?;
    }
    game.player(user).is_joining =
        matches!(op, Some(Op::Join | Op::CreateRoom | Op::QuickJoin | Op::AnswerInvitation));
    match request {
        Request::Join { target, options, pass } => game.directory.join_with(user, ID, target, options, pass),
        Request::Leave { room } => {
            game.directory.leave(user, ID, room);
            return reply(game, user).inspect(|_| game.player(user).exit(room));
        }
        Request::ToRoom { request: RoomRequest::Service { op, fields }, .. } if has_secrets(op) => {
            let fields = proof::seal(game, user, op, &fields)?;
            offer(game, ZONE_ROOM, user, RoomRequest::Service { op, fields })?;
            return reply(game, user).inspect(|reply| game.player(user).keep_token(reply));
        }
        Request::ToRoom { room, request } => offer(game, room.unwrap_or(ZONE_ROOM), user, request)?,
        Request::Rooms(filter) => return Ok(game.directory.list_for(user, &filter)?),
        Request::Logout => game.directory.logout(user, LeaveReason::Left, Event::answer(ID, Ok(Value::Null))),
        Request::Login { .. } | Request::Resume(_) => {
            return Err(Code::BAD_REQUEST.because("you are logged in already").into());
        }
        Request::Ping { .. } => {
            return Ok(Value::map([("time", Value::Int((START + game.clock).as_millis() as i64))]));
        }
    }
    reply(game, user)
}

fn offer(game: &mut Game, room: RoomId, user: UserId, request: RoomRequest) -> Result<(), Refusal> {
    if game.visit(room, |room, _| room.has_member(user)) != Some(true) {
        return Err(Refusal::not_a_member());
    }
    game.tell(room, Input::Request { user, id: ID, request });
    Ok(())
}

pub fn reply(game: &mut Game, user: UserId) -> Result<Value, Raised> {
    game.wait_for(|game| game.player(user).reply.is_some());
    let player = game.player(user);
    player.is_joining = false;
    Ok(player.reply.take().ok_or("no reply came")??)
}
