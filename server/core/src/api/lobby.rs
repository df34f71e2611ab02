//! A room as those outside it see it, other rooms, and bringing users together.

use super::calls::{DEFER, HANDLER, KEPT, options, sendable, start};
use super::room::text;
use super::signature::{Access, Function, Owner, Param, Property, Type, param};
use super::user::still_here;
use super::{Handler, Staged, Stop};
use crate::community::expression::{Expression, Subject};
use crate::id::{Handle, RoomId, UserId};
use crate::protocol::Op;
use crate::refusal::quoted;
use crate::room::{Call, Door, Report};
use crate::value::Value;

const ROOM: &[Owner] = &[Owner::Room];
const BOTH: &[Owner] = &[Owner::Room, Owner::Zone];
const USER: &[Owner] = &[Owner::User];

pub(super) const SOMEONE: Type = Type::Either(&Type::User, &Type::Text);
pub(super) const TEXT: Type = Type::Optional(&Type::Text);
pub(super) const FLAG: Type = Type::Optional(&Type::Boolean);
pub(super) const COUNT: Type = Type::Optional(&Type::Integer);
pub(super) const MAP: Type = Type::Optional(&Type::Map);
const WHERE: Param = param("where", Type::Data);
const PAGE: [Param; 2] = [param("after", TEXT), param("limit", COUNT)];

pub(super) const PROPERTIES: &[Property] = &[
    Property {
        owners: ROOM,
        name: "title",
        of: TEXT,
        doc: "What lists of rooms call it. It has up to 64 characters.",
        access: Access::ReadWrite(
            |handler, _| Ok(door(handler).title.clone().into()),
            |handler, _, title| {
                check_door(&Value::map([("title", title.clone())]))?;
                handler.reach.world.front.door_mut().title =
                    title.as_text().filter(|title| !title.is_empty());
                Ok(())
            },
        ),
    },
    Property {
        owners: ROOM,
        name: "owner",
        of: Type::Optional(&SOMEONE),
        doc: "The id of the user who owns the room, and may not be in it. Assign a user or an id.",
        access: Access::ReadWrite(
            |handler, _| Ok(door(handler).owner.into()),
            |handler, _, owner| {
                let owner = (!owner.is_null()).then(|| someone(&owner)).transpose()?;
                let door = handler.reach.world.front.door_mut();
                (door.owner, door.is_deserted) = (owner, false);
                Ok(())
            },
        ),
    },
    Property {
        owners: ROOM,
        name: "hidden",
        of: Type::Boolean,
        doc: "Whether the room is kept out of lists and searches, and from those who have no code or invitation.",
        access: Access::ReadWrite(
            |handler, _| Ok(door(handler).is_hidden(&handler.reach.world.config).into()),
            |handler, _, hidden| {
                handler.reach.world.front.door_mut().hidden = Some(hidden.is_true());
                Ok(())
            },
        ),
    },
    Property {
        owners: ROOM,
        name: "max_users",
        of: Type::Integer,
        doc: "How many players fit. It can be made lower than the zone file has it, and no higher.",
        access: Access::ReadWrite(
            |handler, _| Ok(Value::count(door(handler).seats(&handler.reach.world.config))),
            |handler, _, seats| {
                let most = handler.reach.world.config.max_users.0;
                let seats = seats
                    .as_i64()
                    .and_then(|seats| seats.try_into().ok())
                    .filter(|it| (1..=most).contains(it));
                let seats = seats.ok_or_else(|| format!("`max_users` is from 1 to {most} here"))?;
                handler.reach.world.front.door_mut().max_users = Some(seats);
                Ok(())
            },
        ),
    },
    Property {
        owners: ROOM,
        name: "code",
        of: TEXT,
        doc: "The room's join code, if it has one.",
        access: Access::Read(|handler, _| Ok(door(handler).code.clone().into())),
    },
];

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: ROOM,
        name: "spectators",
        params: &[],
        returns: Type::List(&Type::User),
        doc: "Those who watch, in the order they came.",
        run: |handler, _, _| Ok(handler.reach.world.seated(true).map(Handle::User).collect()),
    },
    Function {
        owners: ROOM,
        name: "set_password",
        params: &[param("password", TEXT)],
        returns: Type::Nothing,
        doc: "What a client must give to join from now on. Nothing, or empty text, opens the room.",
        run: |handler, _, args| {
            handler.reach.world.front.door_mut().set_password(&text(&mut args[0]));
            Ok(Value::Null)
        },
    },
    Function {
        owners: BOTH,
        name: "create_room",
        params: &[
            param("type", Type::Text),
            param(
                "options",
                Type::Optional(&Type::Record(&[
                    param("users", Type::Optional(&Type::List(&SOMEONE))),
                    param("data", Type::Data),
                    param("title", TEXT),
                    param("password", TEXT),
                    param("hidden", FLAG),
                    param("locked", FLAG),
                    param("owner", Type::Optional(&SOMEONE)),
                    param("max_users", COUNT),
                    param("vars", MAP),
                    DEFER,
                ])),
            ),
            HANDLER,
            KEPT,
        ],
        returns: Type::Nothing,
        doc: "Opens a room of that type, whose `on_create` and `on_join` get `options.data`, and moves `users` there. \
              Without any, it waits a minute for its first member. The handler's answer has the room's entry as `room`.",
        run: |handler, _, args| {
            let options = options(&mut args[1])?.with([("type", args[0].clone())]);
            check_door(&options)?;
            options
                .get("users")
                .items()
                .iter()
                .chain(Some(options.get("owner")).filter(|it| !it.is_null()))
                .try_for_each(|it| someone(it).map(drop))?;
            start(handler, Call::CreateRoom, options, &mut args[2..])
        },
    },
    Function {
        owners: BOTH,
        name: "find_rooms",
        params: &[
            param(
                "options",
                Type::Optional(&Type::Record(&[
                    param("type", TEXT),
                    param("group", TEXT),
                    WHERE,
                    PAGE[0],
                    PAGE[1],
                    DEFER,
                ])),
            ),
            HANDLER,
            KEPT,
        ],
        returns: Type::Nothing,
        doc: "As a client's `rooms`, but with hidden rooms and join codes. The handler's answer has them as `rooms`.",
        run: |handler, _, args| {
            start(handler, Call::FindRooms, search(&mut args[0], Subject::Room)?, &mut args[1..])
        },
    },
    Function {
        owners: BOTH,
        name: "find_users",
        params: &[
            param("options", Type::Optional(&Type::Record(&[WHERE, PAGE[0], PAGE[1], DEFER]))),
            HANDLER,
            KEPT,
        ],
        returns: Type::Nothing,
        doc: "As a client's `find_users`, but with the invisible. The handler's answer has them as `users`.",
        run: |handler, _, args| {
            start(handler, Call::FindUsers, search(&mut args[0], Subject::User)?, &mut args[1..])
        },
    },
    Function {
        owners: USER,
        name: "switch_seat",
        params: &[param("spectate", Type::Boolean)],
        returns: Type::Nothing,
        doc: "Once the handler has returned, makes the user a spectator or a player, even in a locked room. \
              If there is no such seat, `on_move_failed` runs.",
        run: |handler, this, args| {
            let room = handler.reach.world.id_for_clients().ok_or("the zone has no spectators".to_owned())?;
            for_user(
                handler,
                this,
                Op::SwitchSeat,
                Value::map([("room", room.into()), ("spectate", args[0].clone())]),
            )
        },
    },
    Function {
        owners: USER,
        name: "invite",
        params: &[param(
            "options",
            Type::Record(&[param("room", Type::Text), param("seconds", COUNT), param("data", Type::Data)]),
        )],
        returns: Type::Nothing,
        doc: "Invites the user to the room with this id. It opens a locked room too.",
        run: |handler, this, args| {
            let fields = options(&mut args[0])?.with([("to", still_here(handler, this)?.into())]);
            if fields.get("room").parse::<RoomId>().is_none() {
                return Err("`room` must be a room's id".to_owned().into());
            }
            for_user(handler, this, Op::Invite, fields)
        },
    },
    Function {
        owners: USER,
        name: "queue",
        params: &[
            param("queue", Type::Text),
            param(
                "options",
                Type::Optional(&Type::Record(&[
                    param("skill", Type::Optional(&Type::Number)),
                    param("properties", MAP),
                ])),
            ),
        ],
        returns: Type::Nothing,
        doc: "Puts the user, with their party, in a matchmaking queue. If that fails, they are told and it is logged.",
        run: |handler, this, args| {
            let queue = args[0].as_str().unwrap_or_default();
            if !handler.reach.world.zone.queues.contains_key(queue) {
                return Err(format!("there is no queue {}", quoted(queue)).into());
            }
            let fields = options(&mut args[1])?.with([("queue", args[0].clone())]);
            for_user(handler, this, Op::Queue, fields)
        },
    },
    Function {
        owners: USER,
        name: "unqueue",
        params: &[],
        returns: Type::Nothing,
        doc: "Takes the user, with their party, out of their queue.",
        run: |handler, this, _| for_user(handler, this, Op::Unqueue, Value::empty_map()),
    },
];

fn door<'a>(handler: &'a Handler) -> &'a Door {
    handler.reach.world.front.door()
}

/// For a value of the type [`SOMEONE`].
pub(super) fn someone(value: &Value) -> Result<UserId, String> {
    let mut id = value.clone();
    sendable(&mut id)?;
    id.parse().ok_or_else(|| format!("{} is no user's id", quoted(id.as_str().unwrap_or_default())))
}

/// Those of the options that a client has too are held to the same limits.
fn check_door(options: &Value) -> Result<(), String> {
    let shared = ["title", "password", "max_users"].map(|key| (key, options.get(key).clone()));
    Op::CreateRoom.check(&Value::map(shared).with([("type", "".into())])).map_err(|refusal| refusal.message)
}

fn search(arg: &mut Value, subject: Subject) -> Result<Value, String> {
    let options = options(arg)?;
    Expression::optional(options.get("where"), subject).map_err(|refusal| refusal.message)?;
    Op::FindUsers
        .check(&Value::map([("limit", options.get("limit").clone())]))
        .map_err(|refusal| refusal.message)?;
    Ok(options)
}

fn for_user(handler: &mut Handler, this: Option<Handle>, op: Op, fields: Value) -> Result<Value, Stop> {
    let user = still_here(handler, this)?;
    op.check(&fields).map_err(|refusal| refusal.message)?;
    handler.stage(fields.size(), Staged::Report(Report::Lobby { user, request: None, op, fields }))
}
