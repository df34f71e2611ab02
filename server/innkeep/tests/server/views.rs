//! After any changes, joins and leaves, each client's view is what the script holds.
//!
//! The oracle is the script itself: `cmd_truth` builds a view from its own tables, so it shares no code
//! with patches. The clients merge patches with their own RFC 7386.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::harness::{Client, Dialect, Server};

const PLAYERS: usize = 4;

const LUA: &str = r#"
local function target(room, user, place)
    if place == "room" then return room.vars end
    if place == "secret" then return user.secret end
    if place == "user" then return user.vars end
    return room:entities()[1] or room:add_entity("crate", {})
end
local function nested(holder, key)
    local value = holder[key]
    if type(value) == "table" then return value end
end
function on_join(room, user) room:add_entity("pawn", { a = { user.name } }, { owner = user }) end
function cmd_put(room, user, args) target(room, user, args.place)[args.key] = args.value end
function cmd_put_inside(room, user, args)
    local inner = nested(target(room, user, args.place), args.key)
    if inner and #inner == 0 and getmetatable(inner) == nil then inner.b = args.value end
end
function cmd_share(room, user, args) target(room, user, args.place)[args.key] = room.vars.a end
function cmd_rotate(room, user, args)
    local inner = nested(target(room, user, args.place), args.key)
    if inner and #inner > 0 then table.insert(inner, 1, table.remove(inner)) end
end
function cmd_spawn(room, user, args) room:add_entity("crate", { [args.key] = args.value }) end
function cmd_remove(room) for _, entity in room:entities() do return room:remove_entity(entity) end end
function cmd_truth(room, user)
    local view = { vars = room.vars, users = {}, entities = {} }
    for _, member in room:users() do
        view.users[member.id] = { name = member.name, vars = member.vars, profile = member.profile }
    end
    view.users[user.id].secret = user.secret
    for _, entity in room:entities() do
        view.entities[entity.id] = { kind = entity.kind, owner = entity.owner, a = entity.a, b = entity.b }
    end
    return view
end
"#;

const RHAI: &str = r#"
fn first(room) { let all = room.entities(); if all.is_empty() { room.add_entity("crate", #{}) } else { all[0] } }
fn fetch(room, user, args) {
    switch args.place {
        "room" => room.vars[args.key],
        "secret" => user.secret[args.key],
        "user" => user.vars[args.key],
        _ => first(room)[args.key],
    }
}
fn put(room, user, args, value) {
    switch args.place {
        "room" => { room.vars[args.key] = value; }
        "secret" => { user.secret[args.key] = value; }
        "user" => { user.vars[args.key] = value; }
        _ => { let entity = first(room); entity[args.key] = value; }
    }
}
fn on_join(room, user) { room.add_entity("pawn", #{ a: [user.name] }, #{ owner: user }); }
fn cmd_put(room, user, args) { put(room, user, args, args.value); }
fn cmd_put_inside(room, user, args) {
    if type_of(fetch(room, user, args)) != "map" { return; }
    switch args.place {
        "room" => { room.vars[args.key].b = args.value; }
        "secret" => { user.secret[args.key].b = args.value; }
        "user" => { user.vars[args.key].b = args.value; }
        _ => { let entity = first(room); entity[args.key].b = args.value; }
    }
}
fn cmd_share(room, user, args) { put(room, user, args, room.vars.a); }
fn cmd_rotate(room, user, args) {
    let items = fetch(room, user, args);
    if type_of(items) == "array" && !items.is_empty() { let last = items.pop(); items.insert(0, last); put(room, user, args, items); }
}
fn cmd_spawn(room, user, args) { let fields = #{}; fields[args.key] = args.value; room.add_entity("crate", fields); }
fn cmd_remove(room) { for entity in room.entities() { return room.remove_entity(entity); } }
fn cmd_truth(room, user) {
    let view = #{ vars: room.vars, users: #{}, entities: #{} };
    for member in room.users() {
        view.users[member.id] = #{ name: member.name, vars: member.vars, profile: member.profile };
    }
    view.users[user.id].secret = user.secret;
    for entity in room.entities() {
        view.entities[entity.id] = #{ kind: entity.kind, owner: entity.owner, a: entity.a, b: entity.b };
    }
    view
}
"#;

#[derive(Clone, Debug)]
enum Step {
    Call { cmd: &'static str, args: Value },
    Set { field: &'static str, patch: Value },
    JoinOrLeave,
    Compare,
}

fn key() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["a", "b"][..])
}

fn value() -> impl Strategy<Value = Value> {
    let leaves = [
        json!(null),
        json!(false),
        json!(0),
        json!(7),
        json!(0.1),
        json!(""),
        json!("é"),
        json!({ "$bytes": "AAE=" }),
    ];
    prop::sample::select(leaves.to_vec()).prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn step() -> impl Strategy<Value = Step> {
    let cmd =
        prop::sample::select(&["put", "put", "put", "put_inside", "share", "rotate", "spawn", "remove"][..]);
    let place = prop::sample::select(&["room", "room", "user", "secret", "entity"][..]);
    let field = prop::sample::select(&["vars", "room_vars"][..]);
    prop_oneof![
        10 => (cmd, place, key(), value())
            .prop_map(|(cmd, place, key, value)| Step::Call { cmd, args: json!({ "place": place, "key": key, "value": value }) }),
        2 => (field, key(), value()).prop_map(|(field, key, value)| Step::Set { field, patch: json!({ key: value }) }),
        2 => Just(Step::JoinOrLeave),
        2 => Just(Step::Compare),
    ]
}

/// Lets every request so far take effect, and then holds each member's view against the script's word.
async fn compare(players: &mut [(Client, bool)], room: &str) {
    for is_settled in [false, true] {
        for (client, _) in players.iter_mut().filter(|(_, is_in)| *is_in) {
            let truth = client.call(room, "truth", json!({})).await.unwrap();
            assert!(client.passed.iter().all(|event| event["ev"] == "patch"), "{:?}", client.passed);
            if is_settled {
                assert_eq!(client.views[room], truth);
            }
        }
    }
}

async fn play(server: &Server, room_type: &str, steps: Vec<(usize, Step)>) {
    let mut players = Vec::new();
    for dialect in Dialect::ALL.into_iter().cycle().take(PLAYERS + 1) {
        let mut client = server.connect(dialect).await;
        client.ok(json!({ "op": "login", "zone": "inn" })).await;
        players.push((client, false));
    }
    // The last player only watches, and so keeps the room open.
    let room = players[PLAYERS].0.join(json!({ "type": room_type, "create": true })).await;
    players[PLAYERS].1 = true;

    for (player, step) in steps {
        let (client, is_in) = &mut players[player];
        match step {
            Step::Compare => compare(&mut players, &room).await,
            _ if !*is_in => *is_in = !client.join(json!({ "room": room })).await.is_empty(),
            Step::JoinOrLeave => *is_in = !client.ok(json!({ "op": "leave", "room": room })).await.is_null(),
            Step::Call { cmd, args } => {
                client.send(json!({ "op": "call", "room": room, "cmd": cmd, "args": args })).await
            }
            Step::Set { field, patch } => {
                client.send(json!({ "op": "set", "room": room, field: patch })).await
            }
        }
    }
    compare(&mut players, &room).await;
}

#[test]
fn every_view_equals_the_scripts_data_in_every_dialect_and_language() {
    let types = ["lua", "rhai"].map(|name| {
        format!("[room_types.{name}]\nextension = \"{name}\"\nclient_vars = true\nflush_ms = 2\n")
    });
    let zone = format!("[limits]\nmessages_per_second = 100000\n{}", types.concat());
    let server = Server::start(&[
        ("zones/inn.toml", &zone),
        ("extensions/lua.lua", LUA),
        ("extensions/rhai.rhai", RHAI),
    ]);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let config = Config {
        cases: 40,
        rng_seed: RngSeed::Fixed(7386),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..Config::default()
    };
    let outcome =
        TestRunner::new(config).run(&prop::collection::vec((0..PLAYERS, step()), 20..80), |steps| {
            for room_type in ["lua", "rhai"] {
                runtime.block_on(play(&server, room_type, steps.clone()));
            }
            Ok(())
        });
    outcome.unwrap();
}

#[tokio::test]
async fn a_map_and_bytes_replace_each_other_in_every_dialect() {
    let server = Server::start(&[
        ("zones/inn.toml", "[room_types.lua]\nextension = \"lua\""),
        ("extensions/lua.lua", LUA),
    ]);
    let values = [json!({ "b": false }), json!({ "$bytes": "AAE=" }), json!({ "a": 1 })];
    let steps = ["room", "entity"].into_iter().flat_map(|place| {
        values.iter().flat_map(move |value| {
            let args = json!({ "place": place, "key": "a", "value": value });
            [(0, Step::Call { cmd: "put", args }), (0, Step::Compare)]
        })
    });
    let joins = (0..PLAYERS).map(|player| (player, Step::JoinOrLeave));
    play(&server, "lua", joins.chain(steps).collect()).await;
}
