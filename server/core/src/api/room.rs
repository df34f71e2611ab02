//! `room` and `zone`: members, messages, timers, chance and posts.

use std::mem::take;
use std::time::Duration;

use rand::RngExt;

use super::recipients::recipients;
use super::signature::{Access, Function, Owner, Param, Property, Type, param};
use super::{Handler, Recipients, Staged, Stop};
use crate::extension::Slot;
use crate::fault::did_you_mean;
use crate::id::Handle;
use crate::protocol::Event;
use crate::room::{Report, Timer, tick_period};
use crate::value::{Text, Value};

/// Ten years.
const MAX_TIMER_SECONDS: f64 = 315_360_000.0;
/// A timer that sets itself again must leave the room time for anything else.
const MIN_TIMER: Duration = Duration::from_millis(1);

const ROOM: &[Owner] = &[Owner::Room];
const BOTH: &[Owner] = &[Owner::Room, Owner::Zone];
const USERS: Type = Type::Optional(&Type::Either(&Type::User, &Type::List(&Type::User)));
pub(super) const NAME: Param = param("name", Type::Text);
pub(super) const FROM: Param = param("from", Type::Optional(&Type::User));
pub(super) const UNRELIABLE: Param = param("unreliable", Type::Optional(&Type::Boolean));
pub(super) const DATA: Param = param("data", Type::Data);
const TIMER: &[Param] =
    &[param("seconds", Type::Number), param("handler", Type::Text), param("data", Type::Local)];

pub(super) const PROPERTIES: &[Property] = &[
    Property {
        owners: ROOM,
        name: "id",
        of: Type::Text,
        doc: "Never used for another room.",
        access: Access::Read(|handler, _| Ok(handler.reach.world.id.into())),
    },
    Property {
        owners: BOTH,
        name: "name",
        of: Type::Text,
        doc: "A zone's is that of its file, and a room's is from that file. A room of a type is named after the type, with a number.",
        access: Access::Read(|handler, _| Ok(handler.reach.world.name.clone().into())),
    },
    Property {
        owners: ROOM,
        name: "type",
        of: Type::Optional(&Type::Text),
        doc: "The room's type. A room that is always there has none.",
        access: Access::Read(|handler, _| Ok(handler.reach.world.room_type.as_deref().into())),
    },
    Property {
        owners: ROOM,
        name: "locked",
        of: Type::Boolean,
        doc: "Set it once a match is under way: a join by type then looks elsewhere, and a client who names the \
              room gets `room_locked`. `move_to` with its name or id still gives a seat.",
        access: Access::ReadWrite(
            |handler, _| Ok(handler.reach.world.is_locked.into()),
            |handler, _, locked| {
                handler.reach.world.is_locked = locked == Value::Bool(true);
                Ok(())
            },
        ),
    },
    Property {
        owners: ROOM,
        name: "dt",
        of: Type::Number,
        doc: "The seconds that the present step of a behaviour stands for, and elsewhere those of a tick. \
              In a room without ticks, 0.",
        access: Access::Read(|handler, _| {
            let dt = handler.dt.or_else(|| tick_period(handler.reach.world, Some(handler.reach.extension)));
            Ok(Value::Float(dt.unwrap_or_default().as_secs_f64()))
        }),
    },
    Property {
        owners: BOTH,
        name: "settings",
        of: Type::Map,
        doc: "The `settings` table of the zone file. Read-only, and follows edits to the file.",
        access: Access::Table(|_, _| Ok(Slot::Settings)),
    },
    Property {
        owners: BOTH,
        name: "state",
        of: Type::Map,
        doc: "The script's own data. It survives a reload, and never leaves the server.",
        access: Access::Table(|_, _| Ok(Slot::State)),
    },
    Property {
        owners: ROOM,
        name: "vars",
        of: Type::Map,
        doc: "Data that every member sees. A write at any depth is sent.",
        access: Access::Table(|_, _| Ok(Slot::Vars)),
    },
];

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: BOTH,
        name: "users",
        params: &[],
        returns: Type::List(&Type::User),
        doc: "The users who are here, in the order they came, without spectators.",
        run: |handler, _, _| Ok(handler.reach.world.seated(false).map(Handle::User).collect()),
    },
    Function {
        owners: BOTH,
        name: "user",
        params: &[param("id", Type::Optional(&Type::Text))],
        returns: Type::Optional(&Type::User),
        doc: "The user with this id, if they are here.",
        run: |handler, _, args| {
            let user = args[0].as_str().and_then(|id| id.parse().ok());
            Ok(user.filter(|&user| handler.reach.world.is_present(user)).map(Handle::User).into())
        },
    },
    Function {
        owners: BOTH,
        name: "broadcast",
        params: &[
            NAME,
            DATA,
            param(
                "options",
                Type::Optional(&Type::Record(&[
                    param("except", USERS),
                    param("to", USERS),
                    param("team", Type::Optional(&Type::Key)),
                    param("near", Type::Optional(&Type::Position)),
                    param("radius", Type::Optional(&Type::Number)),
                    FROM,
                    UNRELIABLE,
                ])),
            ),
        ],
        returns: Type::Nothing,
        doc: "Sends a message to everyone here, or to those who pass each of the options. `near` picks those \
              with a viewpoint, or else an entity that gives sight, within `radius` of it: by default, the \
              room's `view_radius`. An option that is null is no option, so use `user:send` for \
              what one user alone may know. `from` names whose words these are: those who have blocked that user \
              get nothing, and if the user is muted the handler fails with `muted`. With `unreliable`, it goes by datagram \
              where it can, and may be lost or overtaken.",
        run: |handler, _, args| {
            let recipients = recipients(handler, &args[2])?;
            send(handler, recipients, args)
        },
    },
    Function {
        owners: BOTH,
        name: "after",
        params: TIMER,
        returns: Type::Integer,
        doc: "Calls the global function of that name once, with the room or zone and a copy of `data`. Returns the timer's id.",
        run: |handler, _, args| start_timer(handler, args, false),
    },
    Function {
        owners: BOTH,
        name: "every",
        params: TIMER,
        returns: Type::Integer,
        doc: "As `after`, but again and again until it is cancelled.",
        run: |handler, _, args| start_timer(handler, args, true),
    },
    Function {
        owners: BOTH,
        name: "cancel",
        params: &[param("id", Type::Optional(&Type::Integer))],
        returns: Type::Boolean,
        doc: "Stops a timer. Returns whether it was still to come.",
        run: |handler, _, args| {
            Ok(args[0].as_i64().is_some_and(|id| handler.reach.world.timers.cancel(id)).into())
        },
    },
    Function {
        owners: BOTH,
        name: "now",
        params: &[],
        returns: Type::Number,
        doc: "Room time: the seconds since it opened. It stands still during a handler, and while the server is down.",
        run: |handler, _, _| Ok(Value::Float(handler.reach.world.now.room.as_secs_f64())),
    },
    Function {
        owners: BOTH,
        name: "random",
        params: &[
            param("low", Type::Optional(&Type::Integer)),
            param("high", Type::Optional(&Type::Integer)),
        ],
        returns: Type::Number,
        doc: "A number from 0 up to 1 or, given both bounds, an integer from `low` to `high` inclusive. \
              Players cannot predict it.",
        run: |handler, _, args| match (args[0].as_i64(), args[1].as_i64()) {
            (None, None) => Ok(Value::Float(handler.reach.world.rng.random())),
            (Some(low), Some(high)) if low <= high => {
                Ok(Value::Int(handler.reach.world.rng.random_range(low..=high)))
            }
            (Some(low), Some(high)) => Err(format!("`low` ({low}) is above `high` ({high})").into()),
            _ => Err("give both `low` and `high`, or neither".to_owned().into()),
        },
    },
    Function {
        owners: BOTH,
        name: "post",
        params: &[param("room", Type::Text), NAME, DATA],
        returns: Type::Nothing,
        doc: "Sends to `on_post` of the room with this name or id: in order, and at most once. \
              A post that cannot be delivered is logged.",
        run: |handler, _, args| post(handler, Some(text(&mut args[0])), &mut args[1..]),
    },
    Function {
        owners: ROOM,
        name: "post_zone",
        params: &[NAME, DATA],
        returns: Type::Nothing,
        doc: "Sends to `on_post` of the zone's script.",
        run: |handler, _, args| post(handler, None, args),
    },
    Function {
        owners: BOTH,
        name: "save",
        params: &[],
        returns: Type::Nothing,
        doc: "Saves a persistent room, or the zone's script, once the handler has returned. Its reply and messages wait until that is \
              on disk. In any other room it does nothing.",
        run: |handler, _, _| {
            handler.effects.wants_save = true;
            Ok(Value::Null)
        },
    },
    Function {
        owners: ROOM,
        name: "close",
        params: &[],
        returns: Type::Nothing,
        doc: "Closes the room once the handler has returned. A room that is always there opens again, afresh.",
        run: |handler, _, _| handler.stage(0, Staged::Close),
    },
];

/// Takes an argument that is declared as text.
pub(super) fn text(arg: &mut Value) -> Text {
    match take(arg) {
        Value::Text(text) => text,
        _ => Text::default(),
    }
}

pub(super) fn size(args: &[Value]) -> usize {
    args.iter().map(Value::size).sum()
}

/// `args` are a name, data and options.
pub(super) fn send(
    handler: &mut Handler,
    mut recipients: Recipients,
    args: &mut [Value],
) -> Result<Value, Stop> {
    if let Value::Handle(Handle::User(speaker)) = *args[2].get("from") {
        handler.reach.world.check_not_muted(speaker).map_err(|refusal| handler.refuse(refusal))?;
        recipients = handler.reach.world.hearers(speaker, recipients);
    }
    let (Recipients::AllBut(users) | Recipients::Only(users)) = &recipients;
    let bytes = size(&args[..2]) + size_of_val(users.as_slice());
    let room = handler.reach.world.id_for_clients();
    let message = Event::Message { room, name: text(&mut args[0]), data: take(&mut args[1]), from: None };
    let is_unreliable = args[2].get(UNRELIABLE.name).is_true();
    handler.stage(bytes, Staged::Send { recipients, event: message, is_unreliable })
}

pub(super) fn named_function(handler: &Handler, name: &mut Value) -> Result<Text, String> {
    let (function, extension) = (text(name), handler.reach.extension);
    if !extension.defines(&function) {
        let hint = did_you_mean(&function, extension.functions.iter().map(Text::as_str));
        return Err(format!("the script has no global function `{function}`{hint}"));
    }
    Ok(function)
}

fn start_timer(handler: &mut Handler, args: &mut [Value], repeats: bool) -> Result<Value, Stop> {
    let seconds = args[0].as_f64().unwrap_or_default();
    if seconds > MAX_TIMER_SECONDS || (repeats && seconds <= 0.0) {
        return Err(format!(
            "`seconds` must be at most {MAX_TIMER_SECONDS}, and for `every` above 0, not {seconds}"
        )
        .into());
    }
    let function = named_function(handler, &mut args[1])?;
    let delay = Duration::from_secs_f64(seconds.max(0.0)).max(MIN_TIMER);
    let timer = Timer { function, data: take(&mut args[2]), period: repeats.then_some(delay) };
    Ok(Value::Int(handler.reach.world.start_timer(delay, timer)?))
}

/// `args` are a name and data.
fn post(handler: &mut Handler, to: Option<Text>, args: &mut [Value]) -> Result<Value, Stop> {
    let bytes = size(args) + to.as_ref().map_or(0, Text::len);
    handler
        .stage(bytes, Staged::Report(Report::Post { to, name: text(&mut args[0]), data: take(&mut args[1]) }))
}
