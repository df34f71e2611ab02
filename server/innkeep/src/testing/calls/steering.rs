//! A player in a real-time world: inputs, writes to their entities, and what is near them.

use innkeep_core::api::{self, Type};
use innkeep_core::id::EntityId;
use innkeep_core::value::Value;
use innkeep_script::testing::Kind;

use super::player::{PLAYER, ROOM, id_of, seat, to_room, view};
use super::{Entry, MAYBE_ANY, MAYBE_TEXT, NOTHING, TEXT, function, param, property, text};

pub(super) const SEEN: api::Param = api::Param { name: "seen", of: Type::Optional(&Type::Number) };
const SEQ: api::Param = api::Param { name: "seq", of: Type::Optional(&Type::Integer) };

pub(super) const CALLS: &[Entry] = &[
    function(
        (PLAYER, "input"),
        &[
            param("input", MAYBE_ANY),
            param("options", Kind::Plain(Type::Optional(&Type::Record(&[SEEN, SEQ])))),
            ROOM,
        ],
        NOTHING,
        "Queues an input, which a tick within `test.advance` runs. The options are `seen`, the room time that \
         the player was looking at, and the number `seq`.",
        |trial, this, args| {
            let (seen, seq) = (args[1].get("seen").clone(), args[1].get("seq").clone());
            to_room(
                trial,
                id_of(this),
                "input",
                [("input", args[0].clone()), ("seen", seen), ("seq", seq)],
                &args[2],
            )
        },
    ),
    property(
        (PLAYER, "ack"),
        Kind::Plain(Type::Integer),
        "The number of their last input that a patch has acknowledged, or 0.",
        |trial, this, _| {
            let (game, user) = (trial.game()?, id_of(this));
            let room = seat(game, user, &Value::Null)?;
            Ok(Value::Int(game.player(user).acks.get(&room).map_or(0, |&ack| ack as i64)).into())
        },
    ),
    function(
        (PLAYER, "write"),
        &[param("entity", TEXT), param("fields", Kind::Patch), ROOM],
        NOTHING,
        "Merges a patch into the fields of the entity with this id, as its owner's `set` does.",
        |trial, this, args| {
            let entities = Value::Map([(text(&args[0]).into(), args[1].clone())].into());
            to_room(trial, id_of(this), "set", [("entities", entities)], &args[2])
        },
    ),
    function(
        (PLAYER, "chat_nearby"),
        &[param("text", TEXT), ROOM],
        NOTHING,
        "Says something to those within `chat_radius`, or else `view_radius`.",
        |trial, this, args| {
            to_room(
                trial,
                id_of(this),
                "chat",
                [("text", args[0].clone()), ("nearby", true.into())],
                &args[1],
            )
        },
    ),
    function(
        (PLAYER, "relay_nearby"),
        &[param("name", TEXT), param("data", MAYBE_ANY), ROOM],
        NOTHING,
        "As `relay`, to those whom `chat_nearby` would reach.",
        |trial, this, args| {
            let fields = [("name", args[0].clone()), ("data", args[1].clone()), ("nearby", true.into())];
            to_room(trial, id_of(this), "relay", fields, &args[2])
        },
    ),
    function(
        (PLAYER, "entities"),
        &[param("kind", MAYBE_TEXT), ROOM],
        Kind::Plain(Type::List(&Type::Map)),
        "The entities in their view, or those of one kind, oldest first. Each has its `id` beside its fields.",
        |trial, this, args| Ok(list_entities(view(trial.game()?, id_of(this), &args[1])?, &args[0]).into()),
    ),
];

fn list_entities(view: &Value, kind: &Value) -> Value {
    let Value::Map(entities) = view.get("entities") else { return Value::List(Vec::new()) };
    let mut found =
        Vec::from_iter(entities.iter().filter(|(_, entity)| kind.is_null() || entity.get("kind") == kind));
    found.sort_by_key(|(id, _)| id.parse::<EntityId>().ok());
    let with_id = found.into_iter().map(|(id, entity)| {
        let mut entity = entity.clone();
        if let Value::Map(fields) = &mut entity {
            fields.insert("id".into(), id.clone().into());
        }
        entity
    });
    with_id.collect()
}
