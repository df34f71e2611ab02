//! A room as a test holds it: for looking behind the scenes, and for setting them.

use innkeep_core::api::Type;
use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::extension::Slot;
use innkeep_core::fault::did_you_mean;
use innkeep_core::id::{EntityId, RoomId};
use innkeep_core::refusal::quoted;
use innkeep_core::room::{Input, Intervention, Now, Room, SnippetCause, Ticket};
use innkeep_core::value::{Map, Value};
use innkeep_script::testing::{Kind, Owner, Thing};

use super::{
    BOOLEAN, DONE, Entry, MAP, MAYBE_TEXT, NOTHING, NUMBER, Outcome, TEXT, function, param, property, text,
};
use crate::testing::game::Game;
use crate::testing::state;
use crate::testing::trial::{Raised, Trial};

const ROOM: Owner = Owner::Room;

pub(super) const CALLS: &[Entry] = &[
    property((ROOM, "id"), TEXT, "As scripts and clients have it.", |_, this, _| Ok(id_of(this).into())),
    property((ROOM, "open"), BOOLEAN, "Whether it still exists, awake or asleep.", |trial, this, _| {
        Ok(exists(trial.game()?, id_of(this)).into())
    }),
    property((ROOM, "time"), NUMBER, "Room time in seconds, as `room:now()` gives it.", |trial, this, _| {
        visit(trial, this, |_, now| Ok(Value::Float(now.room.as_secs_f64())))
    }),
    property((ROOM, "vars"), MAP, "A copy of its `vars`.", |trial, this, _| {
        visit(trial, this, |room, _| Ok(room.var(None, &[]).unwrap_or_default()))
    }),
    property(
        (ROOM, "state"),
        MAP,
        "A copy of its `state`. A user or an entity in it is its id, and every key of a map is text.",
        |trial, this, _| {
            visit(trial, this, |room, _| {
                let mut copy = Ok(Value::Null);
                room.peek_state(&mut |state| copy = state::copy(state));
                copy
            })
        },
    ),
    function(
        (ROOM, "arrange"),
        &[param("patch", Kind::Patch)],
        NOTHING,
        "Sets the scene, and runs no handler. It takes a merge patch with any of `state`, `vars`, `users` (by id, \
         each with `vars` and `secret`) and `entities` (by id, each with fields).",
        |trial, this, args| {
            visit(trial, this, |room, now| arrange(room, now, &args[0]).map(|()| Value::Null))
        },
    ),
    function(
        (ROOM, "states"),
        &[param("entity", MAYBE_TEXT)],
        Kind::Plain(Type::List(&Type::Text)),
        "The active states of the entity with this id, or else of the room's own behaviour, outer before nested.",
        |trial, this, args| visit(trial, this, |room, _| room.active_states(entity(&args[0])?)),
    ),
    function(
        (ROOM, "fire"),
        &[param("event", TEXT), param("entity", MAYBE_TEXT)],
        NOTHING,
        "Fires an event at the entity with this id, or else at the room, which must have a behaviour. Its next \
         step, within `test.advance`, gets it.",
        |trial, this, args| {
            visit(trial, this, |room, now| {
                let is_heard = room.fire(now, entity(&args[1])?, text(&args[0]))?;
                let target = args[1].as_str().unwrap_or("this room");
                is_heard.then_some(Value::Null).ok_or_else(|| format!("{target} has no behaviour"))
            })
        },
    ),
    function(
        (ROOM, "run"),
        &[param("code", TEXT)],
        NOTHING,
        "Runs code inside the room as a handler, in the language of the room's script. It has `room` or `zone`, \
         and can call the script's functions.",
        run,
    ),
];

fn id_of(this: Option<Thing>) -> RoomId {
    let Some(Thing::Room(room)) = this else { unreachable!("only rooms have these calls") };
    room
}

fn entity_id(id: &str) -> Result<EntityId, String> {
    id.parse().map_err(|()| format!("{} is no entity's id", quoted(id)))
}

fn entity(id: &Value) -> Result<Option<EntityId>, String> {
    id.as_str().map(entity_id).transpose()
}

fn exists(game: &Game, room: RoomId) -> bool {
    room == ZONE_ROOM || game.directory.rooms().contains_key(&room)
}

pub(super) fn find(game: &Game, name_or_id: &str) -> Result<RoomId, String> {
    let rooms = game.directory.rooms();
    let named = rooms.iter().find(|(_, listing)| listing.name == name_or_id).map(|(&room, _)| room);
    let is_zone = name_or_id == "zone" || name_or_id == ZONE_ROOM.to_string();
    named.or(is_zone.then_some(ZONE_ROOM)).or(name_or_id.parse().ok()).ok_or_else(|| {
        let hint = did_you_mean(name_or_id, rooms.values().map(|listing| listing.name.as_str()));
        format!("there is no room {}{hint}", quoted(name_or_id))
    })
}

/// Wakes a room that sleeps.
fn visit(
    trial: &mut Trial,
    this: Option<Thing>,
    work: impl FnOnce(&mut Room, Now) -> Result<Value, String>,
) -> Outcome {
    let (game, room) = (trial.game()?, id_of(this));
    game.wake(room);
    let outcome = game.visit(room, work);
    game.settle();
    Ok(outcome.ok_or_else(|| format!("the room {room} is not open"))??.into())
}

fn arrange(room: &mut Room, now: Now, patch: &Value) -> Result<(), String> {
    for (key, part) in entries("patch", patch, &["state", "vars", "users", "entities"])? {
        let parts = entries(key, part, &[])?;
        match key.as_str() {
            "state" => room.arrange(now, &Slot::State, part)?,
            "vars" => room.arrange(now, &Slot::Vars, part)?,
            "users" => {
                for (id, member) in parts {
                    let user = id.parse().map_err(|()| format!("{} is no user's id", quoted(id)))?;
                    for (key, patch) in entries(id, member, &["vars", "secret"])? {
                        let slot = if key == "vars" { Slot::UserVars(user) } else { Slot::Secret(user) };
                        entries(key, patch, &[]).and_then(|_| room.arrange(now, &slot, patch))?;
                    }
                }
            }
            _ => {
                for (id, fields) in parts {
                    let entity = entity_id(id)?;
                    for (name, patch) in entries(id, fields, &[])? {
                        room.arrange_field(now, entity, name, patch)?;
                    }
                }
            }
        }
    }
    Ok(())
}

/// Of a map with only `known` keys, or with any if none are given.
fn entries<'a>(name: &str, value: &'a Value, known: &[&str]) -> Result<&'a Map, String> {
    let Value::Map(map) = value else { return Err(format!("`{name}` must be a map, not {}", value.noun())) };
    match map.keys().find(|key| !known.is_empty() && !known.contains(&key.as_str())) {
        Some(key) => Err(format!("`{name}` has no key `{key}`; it takes {}", known.join(", "))),
        None => Ok(map),
    }
}

fn run(trial: &mut Trial, this: Option<Thing>, args: &[Value]) -> Outcome {
    let snippet = Input::Intervene(Ticket(0), Intervention::Snippet(text(&args[0]).to_owned()).into());
    visit(trial, this, |room, now| {
        room.handle(now, snippet);
        Ok(Value::Null)
    })?;
    let game = trial.game()?;
    let Some(Ok(Some(run))) = game.answer.take() else { return Err("this room has no script".into()) };
    for (level, line) in run.printed.lines {
        game.journal.write(game.clock, id_of(this).to_string(), level, line);
    }
    match run.outcome.map_err(|error| error.cause) {
        Ok(_) => DONE,
        Err(SnippetCause::Refused(refusal)) => Err(refusal.into()),
        Err(SnippetCause::Broke(fault)) => {
            game.journal.fail(game.clock, fault.to_string());
            Err(Raised::Foreign)
        }
    }
}
