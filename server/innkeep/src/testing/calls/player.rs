//! A player as a test holds one: each request goes the way that a client's does.

use innkeep_core::api::Type;
use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::value::Value;
use innkeep_script::testing::{Given, Kind, Owner, Param, Thing};

use super::room::find;
use super::steering::SEEN;
use super::{ANY, BOOLEAN, DONE, Entry, MAP, MAYBE_ANY, MAYBE_TEXT, NOTHING, Outcome, TEXT};
use super::{fields, function, option, param, property, text};
use crate::testing::game::Game;
use crate::testing::player::{Link, Player};
use crate::testing::request::{check_connected, request};
use crate::testing::trial::{Raised, Trial};

pub(super) const PLAYER: Owner = Owner::Player;
pub(super) const ROOM: Param = param("room", Kind::Target);
const OPTIONS: Param = param("options", Kind::Plain(Type::Optional(&Type::Map)));
const PASS: Type = Type::Record(&[
    option("password", &Type::Text),
    option("spectate", &Type::Boolean),
    option("code", &Type::Text),
]);
const EVENT_NAMES: [&str; 16] = [
    "message",
    "chat",
    "joined",
    "left",
    "rules",
    "error",
    "bye",
    "account",
    "rooms",
    "invitation",
    "invitation_ended",
    "party",
    "queue",
    "friend",
    "presence",
    "warning",
];
const EVENTS: Kind = Kind::Plain(Type::List(&Type::Map));

pub(super) const CALLS: &[Entry] = &[
    property((PLAYER, "id"), TEXT, "As scripts have it.", |_, this, _| Ok(id_of(this).into())),
    property((PLAYER, "name"), TEXT, "As the server took it.", |trial, this, _| {
        Ok(trial.game()?.player(id_of(this)).name.clone().into())
    }),
    property(
        (PLAYER, "connected"),
        BOOLEAN,
        "False once dropped, kicked or logged out.",
        |trial, this, _| Ok(matches!(trial.game()?.player(id_of(this)).link, Link::Up).into()),
    ),
    property(
        (PLAYER, "room"),
        Kind::Room,
        "The room that they entered last and are still in, or nothing. Every `room` below is this unless given.",
        |trial, this, _| Ok(room_or_nothing(trial.game()?.player(id_of(this)).room())),
    ),
    property(
        (PLAYER, "vars"),
        MAP,
        "Their own `vars` in that room, as their view has them.",
        |trial, this, _| own_part(trial, id_of(this), "vars"),
    ),
    property((PLAYER, "secret"), MAP, "Likewise their `secret`.", |trial, this, _| {
        own_part(trial, id_of(this), "secret")
    }),
    function(
        (PLAYER, "join"),
        &[ROOM, OPTIONS, param("pass", Kind::Plain(Type::Optional(&PASS)))],
        Kind::Room,
        "Joins a room, or else a room of the type of that name. Without one: the zone's only room or type. `pass` \
         has any of `password`, `spectate` and, in place of the room, `code`.",
        |trial, this, args| {
            let game = trial.game()?;
            let rest = fields(&args[2]).chain([("options", args[1].clone())]);
            if !args[2].get("code").is_null() {
                return join(game, id_of(this), rest.chain([("room", args[0].clone())]));
            }
            let target = args[0].as_str().map_or_else(|| only_target(game), |name| Ok(name.to_owned()))?;
            let is_type = find(game, &target).is_err() && game.directory.plan().room_type(&target).is_some();
            let target = (if is_type { "type" } else { "room" }, target.as_str().into());
            join(game, id_of(this), rest.chain([target]))
        },
    ),
    function(
        (PLAYER, "create"),
        &[param("room_type", TEXT), OPTIONS],
        Kind::Room,
        "Opens a new room of this type, and joins it.",
        |trial, this, args| {
            let fields = [("type", args[0].clone()), ("create", true.into()), ("options", args[1].clone())];
            join(trial.game()?, id_of(this), fields)
        },
    ),
    function((PLAYER, "leave"), &[ROOM], NOTHING, "Leaves a room.", |trial, this, args| {
        let (game, user) = (trial.game()?, id_of(this));
        let room = seat(game, user, &args[0])?;
        request(game, user, "leave", [("room", room.into())]).map(Into::into)
    }),
    function(
        (PLAYER, "cmd"),
        &[
            param("name", TEXT),
            param("args", MAYBE_ANY),
            ROOM,
            param("options", Kind::Plain(Type::Optional(&Type::Record(&[SEEN])))),
        ],
        ANY,
        "Calls `cmd_NAME`, as a client's `call` does, and gives its result. For one who is in no room, the zone's. \
         The one option is `seen`, as for `input`.",
        |trial, this, args| {
            let (game, user) = (trial.game()?, id_of(this));
            let room = target(game, user, &args[2])?.filter(|&room| room != ZONE_ROOM);
            let fields = [
                ("cmd", args[0].clone()),
                ("args", args[1].clone()),
                ("room", room.into()),
                ("seen", args[3].get("seen").clone()),
            ];
            request(game, user, "call", fields).map(Into::into)
        },
    ),
    function(
        (PLAYER, "set"),
        &[param("vars", Kind::Patch), param("room_vars", Kind::Patch), ROOM],
        NOTHING,
        "Merges patches into their own `vars` and the room's, where `client_vars` allows it.",
        |trial, this, args| {
            to_room(
                trial,
                id_of(this),
                "set",
                [("vars", args[0].clone()), ("room_vars", args[1].clone())],
                &args[2],
            )
        },
    ),
    function(
        (PLAYER, "relay"),
        &[param("name", TEXT), param("data", MAYBE_ANY), ROOM],
        NOTHING,
        "Sends a message to the other members, where `client_vars` allows it.",
        |trial, this, args| {
            to_room(
                trial,
                id_of(this),
                "relay",
                [("name", args[0].clone()), ("data", args[1].clone())],
                &args[2],
            )
        },
    ),
    function(
        (PLAYER, "chat"),
        &[param("text", TEXT), param("to", Kind::Target)],
        NOTHING,
        "Says something in a room, or to one player.",
        |trial, this, args| {
            let (game, user) = (trial.game()?, id_of(this));
            let to = match text(&args[1]).parse::<UserId>() {
                Ok(other) => ("to", other.into()),
                Err(()) => ("room", seat(game, user, &args[1])?.into()),
            };
            request(game, user, "chat", [("text", args[0].clone()), to]).map(Into::into)
        },
    ),
    function(
        (PLAYER, "request"),
        &[param("op", TEXT), param("fields", Kind::Patch)],
        ANY,
        "Makes any request of the protocol, such as `queue` or `add_friend`, and gives its reply.",
        |trial, this, args| {
            request(trial.game()?, id_of(this), text(&args[0]), fields(&args[1])).map(Into::into)
        },
    ),
    function(
        (PLAYER, "view"),
        &[ROOM],
        MAP,
        "Their `vars`, `users` and `entities`, built from the patches that have reached them, and so only what they may see.",
        |trial, this, args| view(trial.game()?, id_of(this), &args[0]).map(|view| view.clone().into()),
    ),
    function(
        (PLAYER, "messages"),
        &[param("name", TEXT)],
        Kind::Plain(Type::List(&Type::Data)),
        "Takes their unread messages of this name, and gives the `data` of each.",
        |trial, this, args| {
            let is_wanted =
                |event: &Value| text(event.get("ev")) == "message" && *event.get("name") == args[0];
            let taken = trial.game()?.player(id_of(this)).take_events(is_wanted);
            Ok(Value::from_iter(taken.iter().map(|message| message.get("data").clone())).into())
        },
    ),
    function(
        (PLAYER, "events"),
        &[param("ev", MAYBE_TEXT)],
        EVENTS,
        "Takes their unread events, as the protocol has them: all, or only those with this `ev`, such as `chat` or \
         `invitation`. The last 100,000 are kept.",
        |trial, this, args| {
            if args[0].as_str().is_some_and(|name| !EVENT_NAMES.contains(&name)) {
                return Err(format!("`ev` must be one of {}", EVENT_NAMES.join(", ")).into());
            }
            let is_wanted = |event: &Value| args[0].is_null() || *event.get("ev") == args[0];
            Ok(Value::List(trial.game()?.player(id_of(this)).take_events(is_wanted)).into())
        },
    ),
    function(
        (PLAYER, "drop"),
        &[],
        NOTHING,
        "Loses the connection. Nothing reaches them until they resume.",
        |trial, this, _| {
            let (game, user) = (trial.game()?, id_of(this));
            check_connected(game, user)?;
            game.player(user).lose_link();
            game.directory.drop_link(user, false);
            game.settle();
            DONE
        },
    ),
    function(
        (PLAYER, "resume"),
        &[],
        NOTHING,
        "Comes back, and gets what they missed. Too late, it is refused with `resume_expired`.",
        |trial, this, _| {
            let (game, user) = (trial.game()?, id_of(this));
            let is_fresh = matches!(game.player(user).link, Link::Crashed);
            game.directory.resume(user, is_fresh)?;
            if is_fresh {
                let seats =
                    game.directory.login_of(user).map(|login| login.seats.clone()).unwrap_or_default();
                game.player(user).views.retain(|(room, _)| seats.contains(room));
            }
            game.player(user).reconnect();
            game.settle();
            DONE
        },
    ),
    function((PLAYER, "logout"), &[], NOTHING, "Leaves every room, and ends the login.", |trial, this, _| {
        request(trial.game()?, id_of(this), "logout", []).map(Into::into)
    }),
];

pub(super) fn id_of(this: Option<Thing>) -> UserId {
    let Some(Thing::Player(user)) = this else { unreachable!("only players have these calls") };
    user
}

fn room_or_nothing(room: Option<RoomId>) -> Given {
    room.map_or(Value::Null.into(), |room| Given::Thing(Thing::Room(room)))
}

fn target(game: &mut Game, user: UserId, given: &Value) -> Result<Option<RoomId>, String> {
    match given.as_str() {
        Some(name) => find(game, name).map(Some),
        None => Ok(game.player(user).room()),
    }
}

pub(super) fn seat(game: &mut Game, user: UserId, given: &Value) -> Result<RoomId, String> {
    target(game, user, given)?.ok_or_else(|| format!("{} is in no room", game.player(user).name))
}

fn only_target(game: &Game) -> Result<String, String> {
    let plan = game.directory.plan();
    let automatic = plan.extensions.keys().filter(|name| plan.room_type(name).is_some());
    let names = plan.config.rooms.keys().chain(plan.config.room_types.keys()).chain(automatic);
    let names = Vec::from_iter(std::collections::BTreeSet::from_iter(names.map(ToString::to_string)));
    match &names[..] {
        [only] => Ok(only.clone()),
        [] => Err("this zone has no rooms and no room types".into()),
        _ => Err(format!("name one of {}", names.join(", "))),
    }
}

pub(super) fn view<'a>(game: &'a mut Game, user: UserId, given: &Value) -> Result<&'a Value, Raised> {
    let room = seat(game, user, given)?;
    let Player { name, views, .. } = game.player(user);
    let found = views.iter().find(|(seat, _)| *seat == room);
    Ok(&found.ok_or_else(|| format!("{name} is not in the room {room}"))?.1)
}

fn own_part(trial: &mut Trial, user: UserId, key: &str) -> Outcome {
    Ok(view(trial.game()?, user, &Value::Null)?.get("users").get(&user.to_string()).get(key).clone().into())
}

fn join<'a>(game: &mut Game, user: UserId, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Outcome {
    let welcome = request(game, user, "join", fields)?;
    Ok(room_or_nothing(text(welcome.get("room")).parse().ok()))
}

pub(super) fn to_room<const N: usize>(
    trial: &mut Trial,
    user: UserId,
    op: &str,
    fields: [(&str, Value); N],
    room: &Value,
) -> Outcome {
    let game = trial.game()?;
    let room = seat(game, user, room)?;
    request(game, user, op, fields.into_iter().chain([("room", room.into())])).map(Into::into)
}
