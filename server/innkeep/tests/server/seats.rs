//! Seats under contention, over real sockets.

use std::collections::HashMap;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{Client, Server};

async fn crowd(server: &Server, count: usize) -> Vec<Client> {
    let names: Vec<String> = (0..count).map(|n| format!("Player {n}")).collect();
    join_all(names.iter().map(|name| server.login("inn", name))).await
}

async fn wait_for_rooms(client: &mut Client, count: usize) {
    let deadline = tokio::time::Instant::now() + crate::harness::PATIENCE;
    while client.ok(json!({ "op": "rooms" })).await.as_array().unwrap().len() != count {
        assert!(tokio::time::Instant::now() < deadline, "there never were {count} rooms");
    }
}

const FAST: &str = "[limits]\nmessages_per_second = 100000\n";

#[tokio::test]
async fn a_hundred_joins_at_once_fill_thirteen_rooms_which_close_when_their_clients_vanish() {
    let zone = format!("resume_seconds = 1\n{FAST}[room_types.table]\nmax_users = 8\nextension = \"table\"");
    let server =
        Server::start(&[("zones/inn.toml", &zone), ("extensions/table.lua", "function on_tick() end")]);
    let mut clients = crowd(&server, 100).await;
    let rooms = join_all(clients.iter_mut().map(|client| client.join(json!({ "type": "table" })))).await;

    let mut sizes = HashMap::<String, usize>::new();
    rooms.into_iter().for_each(|room| *sizes.entry(room).or_default() += 1);
    assert_eq!((sizes.len(), sizes.values().max()), (13, Some(&8)));

    for client in &mut clients {
        client.send(json!({ "op": "join", "type": "table", "create": true })).await;
    }
    drop(clients);
    wait_for_rooms(&mut server.login("inn", "Watcher").await, 0).await;
}

#[tokio::test]
async fn three_clients_race_for_the_last_two_seats() {
    let server = Server::start(&[("zones/inn.toml", "[rooms.booth]\nmax_users = 2")]);
    let mut clients = crowd(&server, 3).await;
    let joins = clients.iter_mut().map(|client| client.request(json!({ "op": "join", "room": "booth" })));
    let refusals: Vec<Value> = join_all(joins).await.into_iter().filter_map(Result::err).collect();
    assert_eq!(refusals.iter().map(|error| &error["code"]).collect::<Vec<_>>(), ["room_full"]);
}

#[tokio::test]
async fn joins_that_meet_a_closing_room_land_in_a_live_one() {
    let server = Server::start(&[("zones/inn.toml", &format!("{FAST}[room_types.table]"))]);
    let come_and_go = async |mut client: Client| {
        for _ in 0..200 {
            let room = client.join(json!({ "type": "table" })).await;
            client.ok(json!({ "op": "set", "room": room, "vars": { "here": true } })).await;
            client.ok(json!({ "op": "leave", "room": room })).await;
        }
        client
    };
    let mut clients = join_all(crowd(&server, 3).await.into_iter().map(come_and_go)).await;
    wait_for_rooms(&mut clients[0], 0).await;
}

#[tokio::test]
async fn no_client_grows_logins_rooms_seats_or_vars_past_the_limits() {
    let zone =
        "max_users = 2\n[limits]\nmax_rooms = 3\nrooms_per_user = 2\nvars_bytes = 1000\n[room_types.den]";
    let server = Server::start(&[("zones/inn.toml", zone)]);
    let [mut ann, mut bob] = crowd(&server, 2).await.try_into().ok().unwrap();
    let mut third = server.connect(crate::harness::Dialect::Json).await;
    assert_eq!(third.refused(json!({ "op": "login", "zone": "inn" })).await, "zone_full");

    let create = json!({ "op": "join", "type": "den", "create": true });
    let room = ann.join(create.clone()).await;
    ann.join(create.clone()).await;
    assert_eq!(ann.refused(create.clone()).await, "too_many_rooms");
    bob.join(create.clone()).await;
    assert_eq!(bob.refused(create).await, "zone_full");

    let set = |key: &str, value: Value| json!({ "op": "set", "room": room, "vars": { key: 1 }, "room_vars": { key: value } });
    ann.ok(set("a", "x".repeat(600).into())).await;
    assert_eq!(ann.refused(set("b", "x".repeat(600).into())).await, "too_large");
    ann.ok(set("a", Value::Null)).await;
    assert_eq!(ann.views[&room]["vars"], json!({}));
    assert_eq!(
        ann.views[&room]["users"][&ann.user_id]["vars"],
        json!({ "a": 1 }),
        "a refused set changes nothing"
    );
}

#[tokio::test]
async fn a_move_that_is_asked_for_three_times_gives_one_seat() {
    let zone = "[rooms.lobby]\nextension = \"lobby\"\n[room_types.duel]";
    let lobby = "function cmd_play(room, user) for _ = 1, 3 do user:move_to('duel') end end";
    let server = Server::start(&[("zones/inn.toml", zone), ("extensions/lobby.lua", lobby)]);
    let mut client = server.login("inn", "Ann").await;
    let room = client.join(json!({ "room": "lobby" })).await;
    client.call(&room, "play", json!({})).await.unwrap();
    client.event("left").await;
    // A join waits its turn behind every move.
    client.join(json!({ "room": "lobby" })).await;
    assert_eq!(client.passed.iter().filter(|event| event["ev"] == "joined").count(), 1);
}

#[tokio::test]
async fn a_crowd_is_paired_off_by_rooms_that_lock_themselves_at_two() {
    let script = "function on_join(room) room.locked = #room:users() == 2 end";
    let server = Server::start(&[("zones/inn.toml", "auto_types = true"), ("extensions/duel.lua", script)]);
    let mut clients = crowd(&server, 30).await;
    let rooms = join_all(clients.iter_mut().map(|client| client.join(json!({ "type": "duel" })))).await;
    assert!(rooms.iter().all(|room| rooms.iter().filter(|other| *other == room).count() <= 2), "{rooms:?}");
}

#[tokio::test]
async fn a_cash_out_wins_every_deadlock_against_a_buy_in() {
    let script = r#"
        local function transfer(from, to)
            store.increment("chips", from, -1)
            for _ = 1, 2000 do end
            store.increment("chips", to, 1)
        end
        function on_join() transfer("bank", "table") end
        function on_leave() transfer("table", "bank") end
        function cmd_chips() return store.get("chips", "table") end
    "#;
    let zone = format!("auto_types = true\n{FAST}");
    let server = Server::start(&[("zones/inn.toml", &zone), ("extensions/poker.lua", script)]);
    let join = json!({ "op": "join", "type": "poker", "create": true });
    let come_and_go = async |mut client: Client| {
        for _ in 0..100 {
            match client.request(join.clone()).await {
                Ok(joined) => drop(client.ok(json!({ "op": "leave", "room": joined["room"] })).await),
                Err(error) => assert_eq!(error["code"], "store_busy"),
            }
        }
        client
    };
    let mut clients = join_all(crowd(&server, 4).await.into_iter().map(come_and_go)).await;
    let room = clients[0].join(join).await;
    assert_eq!(clients[0].call(&room, "chips", json!({})).await, Ok(json!(1)));
}

/// Now and then the directory waits for the store to reserve more ids, while rooms wait for the directory.
#[tokio::test]
async fn a_stream_of_logins_and_new_rooms_uses_up_many_blocks_of_ids() {
    let server = Server::start(&[("zones/inn.toml", &format!("{FAST}[room_types.den]"))]);
    let come_and_go = async |mut client: Client| {
        let mut rooms = Vec::new();
        for _ in 0..100 {
            rooms.push(client.join(json!({ "type": "den", "create": true })).await);
            client.ok(json!({ "op": "logout" })).await;
            client.ok(json!({ "op": "login", "zone": "inn" })).await;
        }
        rooms
    };
    let rooms = join_all(crowd(&server, 40).await.into_iter().map(come_and_go)).await;
    assert_eq!(rooms.concat().into_iter().collect::<std::collections::HashSet<_>>().len(), 4000);
}
