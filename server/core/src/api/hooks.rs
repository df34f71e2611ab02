//! The handlers that a script may define, for the reference and the editor definitions.

use super::signature::{Owner, Param, Type, param};

pub struct Hook {
    /// [`Owner::Room`] or [`Owner::Zone`]: which kind of script it belongs to.
    pub owner: Owner,
    pub name: &'static str,
    pub params: &'static [Param],
    pub doc: &'static str,
}

const ROOM: Param = param("room", Type::Room);
const ZONE: Param = param("zone", Type::Zone);
const USER: Param = param("user", Type::User);
const NAME: Param = param("name", Type::Text);
const DATA: Param = param("data", Type::Data);
const FROM: Param = param("from", Type::Text);
const ARGS: Param = param("args", Type::Data);
const CRASHED: Param = param("crashed", Type::Boolean);
const ID: Param = param("id", Type::Text);
const OP: Param = param("op", Type::Text);
const FIELDS: Param = param("fields", Type::Map);
const OPTIONS: Param = param("options", Type::Map);

const fn in_room(name: &'static str, params: &'static [Param], doc: &'static str) -> Hook {
    Hook { owner: Owner::Room, name, params, doc }
}

const fn in_zone(name: &'static str, params: &'static [Param], doc: &'static str) -> Hook {
    Hook { owner: Owner::Zone, name, params, doc }
}

pub const HOOKS: &[Hook] = &[
    in_room(
        "on_create",
        &[ROOM, OPTIONS, DATA],
        "Once, when the room opens. `options` come from the client that asked for it, `data` from `move_to`, `create_room` or a queue. \
         If it fails, a room of a type closes and that client gets the error. Any other room stays open, and \
         the next version of the script runs this in place of `on_reload`.",
    ),
    in_room("on_close", &[ROOM], "Once, when the room closes, after the last `on_leave`."),
    in_room(
        "on_join",
        &[ROOM, USER, OPTIONS, DATA],
        "A user takes a seat, and is already in `users()`. If it fails, the seat is refused and nobody sees \
         that user or their entities.",
    ),
    in_room(
        "on_leave",
        &[ROOM, USER, param("reason", Type::Text)],
        "A user has gone from `users()`, but their data can still be read. The reason is `left`, `moved`, \
         `timeout` (they dropped and did not resume in time), `replaced`, `kicked`, `idle` or `closed`.",
    ),
    in_room(
        "on_drop",
        &[ROOM, USER],
        "The user's connection is lost. They keep their seat for `resume_seconds`; `on_resume` or `on_leave` follows.",
    ),
    in_room("on_resume", &[ROOM, USER], "A dropped user is back."),
    in_room("on_switch", &[ROOM, USER], "`user.spectator` has changed. If this fails, it changes back."),
    in_room(
        "on_owner",
        &[ROOM, USER],
        "The room has passed to this user. Assigning `room.owner` does not run it.",
    ),
    in_room(
        "on_edit",
        &[ROOM, USER, OP, FIELDS],
        "Before an `edit_room`, `remove_user` or `close_room`, which `fail` refuses. `fields.password` is only true or false.",
    ),
    in_room(
        "on_publish",
        &[ROOM, USER, param("stream", Type::Text), param("info", Type::Map)],
        "Before a user publishes a media stream, which `fail` refuses.",
    ),
    in_room(
        "on_subscribe",
        &[ROOM, USER, param("stream", Type::Text)],
        "Likewise before they subscribe to one.",
    ),
    in_room(
        "on_move_failed",
        &[ROOM, USER, param("code", Type::Text)],
        "`move_to`, `create_room` or `switch_seat` found no seat, and the user is still here.",
    ),
    in_room(
        "on_input",
        &[ROOM, USER, param("input", Type::Data), param("dt", Type::Number)],
        "One of a user's inputs, worth one tick of `dt` seconds. Each tick runs one for each user, before \
         `on_tick`, and more only to make up for recent ticks that found none. It is acknowledged even if this fails.",
    ),
    in_room("on_tick", &[ROOM, param("dt", Type::Number)], "A fixed step of `dt` seconds."),
    in_room(
        "cmd_NAME",
        &[ROOM, USER, ARGS],
        "A client calls `NAME`, and gets what this returns. No other function can be called by a client.",
    ),
    in_room(
        "on_chat",
        &[ROOM, USER, param("text", Type::Text), param("nearby", Type::Boolean)],
        "Before a chat line goes out. `fail` refuses it, and returned text replaces it. Mind that a Rhai \
         function returns its last value even after `;`.",
    ),
    in_room(
        "on_set",
        &[ROOM, USER, param("change", Type::Map)],
        "Before a client's `set` takes effect. `change` has the merge patches `vars`, `room_vars` and \
         `entities` (by id), in which null deletes a key. `fail` refuses it.",
    ),
    in_room(
        "on_post",
        &[ROOM, NAME, DATA, FROM],
        "A post has arrived. `from` is the sending room's id, or `zone`.",
    ),
    in_room(
        "on_reload",
        &[ROOM],
        "New code has taken over the old data: the place to migrate it. If it fails, the old code goes on \
         with the data as it was.",
    ),
    in_room(
        "on_restore",
        &[ROOM, CRASHED],
        "The room is back from disk, after sleep, a restart or a crash. It runs after `on_reload`, if the script \
         has changed, and before `on_drop` for the members who were connected.",
    ),
    in_room(
        "describe",
        &[],
        "Returns the shapes of `commands`, `options` and `input`, the rules for `entities`, any `behaviours`, and who may call `web`. Runs once, when the \
         script loads.",
    ),
    in_zone("on_start", &[ZONE], "Once, when the zone first starts with this script: not after a restart."),
    in_zone(
        "on_login",
        &[ZONE, USER, DATA],
        "A user logs in, with the `data` of their request. If it fails, the login is refused.",
    ),
    in_zone(
        "on_logout",
        &[ZONE, USER],
        "A user has logged out or has dropped and not resumed in time, and has left every room.",
    ),
    in_zone(
        "on_identify",
        &[ZONE, param("platform", Type::Text), DATA],
        "Says whose a login with `platform` is, by returning `{id, name?}`. `on_login` follows.",
    ),
    in_zone(
        "on_register",
        &[ZONE, USER],
        "The user has a new account. If it fails, they have none. It does not run for one that an operator makes.",
    ),
    in_zone(
        "on_export",
        &[ZONE, ID],
        "Returns the game's own data about this account, for `export_account`.",
    ),
    in_zone(
        "on_delete",
        &[ZONE, ID],
        "This account is being deleted, in the same transaction. If it fails, it stays.",
    ),
    in_zone(
        "on_request",
        &[ZONE, USER, OP, FIELDS],
        "Before a private `chat`, and a request about accounts, lobbies, matchmaking, friends, leaderboards or moderation. `fail` refuses it, and a \
         returned map replaces those of its fields.",
    ),
    in_zone(
        "on_report",
        &[ZONE, ID, param("reporters", Type::Integer)],
        "A player has reported the user with this id, as so many have by now.",
    ),
    in_zone(
        "web_NAME",
        &[ZONE, param("request", Type::Map)],
        "Answers an HTTP request for `/web/ZONE/NAME`. What it returns goes out as JSON.",
    ),
    in_zone("on_drop", &[ZONE, USER], "As in a room."),
    in_zone("on_resume", &[ZONE, USER], "As in a room."),
    in_zone("cmd_NAME", &[ZONE, USER, ARGS], "A client calls `NAME` without naming a room."),
    in_zone("on_post", &[ZONE, NAME, DATA, FROM], "A room has called `post_zone`. `from` is its id."),
    in_zone("on_reload", &[ZONE], "As in a room."),
    in_zone("on_restore", &[ZONE, CRASHED], "As in a room."),
];
