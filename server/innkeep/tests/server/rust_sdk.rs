//! The Rust client against the real binary: its requests, events and views.

mod accounts;
mod community;
mod datagrams;
mod lobbies;
mod lossy;
mod matchmaking;
mod media;
mod resume;
mod stage;
mod transports;
mod tunnel;

use innkeep_client::{
    Builder, Client, Event, Events, Reason, Reply, Room, RoomFilter, State, Target, Text, Transport, Value,
    View,
};
use serde::Deserialize;
use serde_json::json;

use crate::harness::{PATIENCE, Server};

const ZONE: &str = r#"
extension = "inn"
resume_seconds = 600
[limits]
messages_per_second = 10000
message_bytes = 4096
[rooms.lobby]
[rooms.hall]
extension = "hall"
client_vars = true
persistent = true
[room_types.track]
extension = "track"
tick_rate = 50
max_users = 2
chat_radius = 10
client_vars = true
"#;

const INN: &str = r#"
function on_login(zone, user, data)
    if data and data.ticket == "forged" then fail("bad_ticket", "That is no ticket") end
    user.profile.ticket = data and data.ticket
end
function cmd_echo(zone, user, args) user:send("echo", args) return args end
"#;

/// Each step moves entities in every way that `innkeep.v2` has a form for, and replaces one.
const HALL: &str = r#"
function describe() return { entities = { walker = { precision = 0.01 } } } end
function on_create(room)
    room.vars.steps = 0
    for n = 1, 4 do room:add_entity("walker", { x = 10 * n, y = -n }) end
    room:add_entity("mote", { x = 0.5, y = 0, spin = 1 / 3 })
end
function cmd_step(room, user)
    room.vars.steps += 1
    local step = room.vars.steps
    room.vars.odd = if step % 2 == 1 then { at = step, list = { step, "x" } } else buffer.fromstring("even")
    user.secret.last = step
    for n, walker in room:entities("walker") do walker.x += n * 0.37 end
    for _, mote in room:entities("mote") do mote.x, mote.spin = mote.x + 1 / 1024, mote.spin * 1.1 end
    room:remove_entity(room:entities("walker")[1])
    room:add_entity("walker", { x = step, y = 0, bag = { gold = step } }, { owner = user })
    room:broadcast("stepped", step)
    room:save()
    return step
end
function cmd_move(room, user) user:move_to("lobby") end
function cmd_kick(room, user) user:kick("Out you go") end
"#;

const TRACK: &str = r#"
function describe()
    return {
        options = { x = "number?" },
        input = { dx = "number" },
        entities = { cart = { precision = 0.5, fields = { horn = { writable = "text" } } } },
    }
end
function on_join(room, user, options)
    user.secret.cart = room:add_entity("cart", { x = options.x or 0, y = 0 }, { owner = user }).id
end
function on_input(room, user, input) room:entity(user.secret.cart).x += input.dx end
"#;

const FILES: [(&str, &str); 4] = [
    ("zones/inn.toml", ZONE),
    ("extensions/inn.lua", INN),
    ("extensions/hall.lua", HALL),
    ("extensions/track.lua", TRACK),
];

fn start() -> Server {
    Server::start_with(&FILES, &["--timeout-seconds", "600"])
}

/// On a WebSocket, which is one link for a `Tunnel` to lose or cut.
fn guest(url: &str, name: &str) -> Builder {
    Client::builder(url, "inn").name(name).timeout(PATIENCE).transports([Transport::Ws])
}

fn url(server: &Server) -> String {
    format!("http://{}", server.address)
}

async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("waited in vain")
}

/// Sends what may be lost, again and again, until it has had its effect.
async fn insist<T>(mut send: impl FnMut(), effect: impl Future<Output = T>) -> T {
    let sending = async {
        let mut turns = tokio::time::interval(std::time::Duration::from_millis(50));
        turns.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            turns.tick().await;
            send();
        }
    };
    tokio::select! {
        biased;
        effect = soon(effect) => effect,
        never = sending => never,
    }
}

async fn guests<const N: usize>(server: &Server, names: [&str; N]) -> [(Client, Events); N] {
    let mut all = Vec::new();
    for name in names {
        all.push(guest(&url(server), name).connect().await.unwrap());
    }
    all.try_into().unwrap()
}

async fn seat(url: &str, name: &str, room: &str) -> (Client, Events, Room) {
    let (client, events) = guest(url, name).connect().await.unwrap();
    let room = client.join(room).await.unwrap();
    (client, events, room)
}

/// Passes over events until one gives something.
macro_rules! next {
    ($events:expr, $pattern:pat $(if $guard:expr)? $(=> $result:expr)?) => {
        loop {
            if let $pattern = soon($events.next()).await.expect("the events ended") $(&& $guard)? {
                break $($result)?;
            }
        }
    };
}
use next;

/// Holds a view that was patched together against the whole one that the server gives a newcomer.
async fn assert_is_current(server: &Server, room: &Room) {
    let mut witness = server.login("inn", "Witness").await;
    let id = witness.join(json!({ "room": room.id() })).await;
    let mut whole: innkeep_core::value::Value = serde_json::from_value(witness.views[&id].clone()).unwrap();
    whole.drop_nulls();
    let whole = Value::from_serde(whole).unwrap();
    let view = soon(room.wait_for(|view| view.users.contains_key(&*witness.user_id))).await.unwrap();
    assert_eq!((&view.vars, &view.to_value()["entities"]), (&whole["vars"], &whole["entities"]));
    assert!(view.users.keys().eq(whole["users"].as_map().unwrap().keys()));
    witness.ok(json!({ "op": "logout" })).await;
}

#[tokio::test]
async fn a_login_gives_its_user_or_the_reason_why_not() {
    let server = start();
    let url = url(&server);
    let (ann, mut events) = guest(&url, "Ann").data(json!({ "ticket": "gold" })).connect().await.unwrap();
    assert_eq!((&*ann.user().name, ann.limits().message_bytes, ann.state()), ("Ann", 4096, State::Connected));
    let lobby = ann.join("lobby").await.unwrap();
    assert_eq!(lobby.view().users[&ann.user().id].profile()["ticket"], "gold");
    ann.ping().await.unwrap();

    for (login, code) in [
        (guest(&url, "ann"), "name_taken"),
        (guest(&url, "Bob").data(json!({ "ticket": "forged" })), "bad_ticket"),
        (guest(&url, "Bob").data(f64::NAN), "bad_request"),
        (guest(&url, "Bob").timeout(Default::default()), "bad_request"),
        (Client::builder(&url, "nowhere").timeout(PATIENCE), "not_found"),
        (guest(&format!("http://{}", server.admin_address), "Bob"), "connection_failed"),
    ] {
        assert_eq!(login.connect().await.unwrap_err().code(), code);
    }

    ann.close().await;
    assert_eq!(next!(events, Event::Left(left) => left.reason), Reason::Left);
    assert_eq!([events.next().await, events.next().await], [Some(Event::Closed(None)), None]);
    assert_eq!(
        (ann.state(), lobby.chat("Hello?").await.unwrap_err().code()),
        (State::Closed, "disconnected")
    );
    guest(&url, "Ann").connect().await.expect("a logout frees the name");
}

#[tokio::test]
async fn members_relay_chat_and_set_vars() {
    let server = start();
    let (ann, mut ann_events, room) = seat(&url(&server), "Ann", "lobby").await;
    let (bob, mut bob_events, bobs_room) = seat(&url(&server), "Bob", "lobby").await;
    let bob_id = bob.user().id;
    next!(ann_events, Event::Changed(change) if change.users_joined == [bob_id.clone()]);

    room.relay("wave", Value::Bytes(vec![1, 2])).await.unwrap();
    let message = next!(bob_events, Event::Message(message) => message);
    assert_eq!((&*message.name, message.data.as_bytes()), ("wave", Some(&[1, 2][..])));
    assert_eq!((message.room.as_deref(), message.from), (Some(room.id()), Some(ann.user().id)));

    room.chat("Hello all").await.unwrap();
    ann.chat(&bob_id, "Hello you").await.unwrap();
    let [open, private] =
        [next!(bob_events, Event::Chat(chat) => chat), next!(bob_events, Event::Chat(chat) => chat)];
    assert_eq!((&*open.text, open.room.as_deref(), open.from), ("Hello all", Some(room.id()), ann.user()));
    assert_eq!((&*private.text, private.room, private.to), ("Hello you", None, Some(bob_id.clone())));

    let before = bobs_room.view();
    bobs_room.set(json!({ "ready": true, "hat": "red" }), json!({ "map": { "size": 3 } }), ()).await.unwrap();
    bobs_room.set_vars(json!({ "hat": null })).await.unwrap();
    bobs_room.set_room_vars(json!({ "map": { "name": "moor" } })).await.unwrap();
    assert_eq!(bobs_room.view().vars.parse(), Ok(json!({ "map": { "name": "moor", "size": 3 } })));
    assert_eq!(before.vars.parse(), Ok(json!({})), "a view that is held stays as it was");

    bobs_room.leave().await.unwrap();
    let (id, member) = next!(ann_events, Event::Changed(mut change) if !change.users_left.is_empty() => change.users_left.remove(0));
    assert_eq!((id, member.name(), member.vars().parse()), (bob_id, "Bob", Ok(json!({ "ready": true }))));
}

#[tokio::test]
async fn a_view_shows_what_a_call_did_and_matches_the_servers() {
    let server = start();
    let (ann, mut events, room) = seat(&url(&server), "Ann", "hall").await;
    for step in 1..=20 {
        assert_eq!(room.call("step", ()).await.unwrap(), step);
        assert_eq!(room.view().vars["steps"], step);
        assert_eq!(room.view().users[&ann.user().id].secret()["last"], step);
        let change = next!(events, Event::Changed(change) if change.patch["vars"]["steps"] == step => change);
        assert_eq!((change.entities_added.len(), change.entities_removed[0].1.kind()), (1, "walker"));
        assert_eq!(room.view().entities[&change.entities_added[0]]["bag"]["gold"], step);
        if step >= 19 {
            assert_is_current(&server, &room).await;
        }
    }

    let echo = ann.call("echo", json!({ "n": 0.1 })).await.unwrap();
    let message = next!(events, Event::Message(message) if message.name == "echo" => message);
    assert_eq!((echo["n"].as_f64(), message.room, message.data), (Some(0.1), None, echo));
}

#[tokio::test]
async fn no_failure_goes_unheard() {
    let server = start();
    let (ann, mut events, room) = seat(&url(&server), "Ann", "hall").await;
    assert_eq!(room.call("dance", ()).await.unwrap_err().code(), "unknown_command");
    assert_eq!(ann.join("hall").await.unwrap_err().code(), "already_joined");

    room.send("dance", ()).unwrap();
    assert_eq!(next!(events, Event::Error(error) => error).code(), "unknown_command");
    drop(room.chat(" "));
    assert_eq!(next!(events, Event::Error(error) => error).code(), "bad_request");
    drop(room.relay("big", "x".repeat(5000)));
    assert_eq!(next!(events, Event::Error(error) => error).code(), "too_large");

    let mut first = room.call("step", ());
    assert!(first.try_take().is_none());
    room.call("step", ()).await.unwrap();
    assert_eq!([first.try_take(), first.try_take()], [Some(Ok(Value::Int(1))), None]);
}

#[tokio::test]
async fn seats_end_by_a_move_a_kick_or_a_leave() {
    let server = start();
    let (ann, mut events, hall) = seat(&url(&server), "Ann", "hall").await;
    hall.send("move", ()).unwrap();
    let lobby = ann.room(&next!(events, Event::Joined { room } => room)).unwrap();
    assert_eq!((lobby.name(), next!(events, Event::Left(left) => left.reason)), ("lobby", Reason::Moved));

    let again = ann.join("hall").await.unwrap();
    assert_eq!((hall.is_seated(), hall.call("step", ()).await.unwrap_err().code()), (false, "denied"));
    hall.leave().await.unwrap();
    assert!(again.is_seated(), "the old seat does not speak for the new");

    again.send("kick", ()).unwrap();
    assert_eq!(soon(again.wait_for(|_| false)).await.unwrap_err().code(), "denied");
    let left = next!(events, Event::Left(left) => left);
    assert_eq!((left.reason, left.message.as_deref()), (Reason::Kicked, Some("Out you go")));

    lobby.leave().await.unwrap();
    assert_eq!((next!(events, Event::Left(left) => left.reason), ann.rooms().len()), (Reason::Left, 0));
}

#[tokio::test]
async fn a_real_time_room_takes_inputs_and_writes_to_ones_own_entities() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Cart {
        x: f32,
        horn: Option<String>,
    }

    let server = start();
    let (ann, mut events) = guest(&url(&server), "Ann").connect().await.unwrap();
    let room = ann.join_with(Target::Type("track"), json!({ "x": 100 })).await.unwrap();
    let rules = room.view().rules.clone();
    assert_eq!((rules.tick, rules.kinds["cart"].precision["x"]), (Some(0.02), 0.5));

    room.set_seen(Some(room.view().time)).unwrap();
    assert_eq!([1.5, 2.0].map(|dx| room.input(json!({ "dx": dx }))), [Ok(Some(1)), Ok(Some(2))]);
    let view = soon(room.wait_for(|view| view.ack == 2)).await.unwrap();
    let (id, cart) =
        view.entities_of(&ann.user().id).next().map(|(id, cart)| (id.clone(), cart.parse())).unwrap();
    assert_eq!(cart, Ok(Cart { x: 103.5, horn: None }));
    room.input(json!({ "dx": "far" })).unwrap();
    assert_eq!(next!(events, Event::Error(error) => error).code(), "bad_arguments");
    room.set_entity(&id, json!({ "horn": "toot" })).await.unwrap();
    assert_eq!(room.view().entities[&id]["horn"], "toot");

    let (bob, mut bob_events) = guest(&url(&server), "Bob").connect().await.unwrap();
    assert_eq!(bob.join_type("track").await.unwrap().id(), room.id());
    let (_, _, _) = (room.chat_nearby("Psst"), room.relay_nearby("psst", ()), room.relay("all", ()));
    let heard = next!(bob_events, event @ (Event::Chat(_) | Event::Message(_)) => event);
    assert!(matches!(&heard, Event::Message(message) if message.name == "all"), "{heard:?}");

    let own = bob.create("track").await.unwrap();
    let filter = RoomFilter { room_type: Some("track"), after: Some(room.id()), limit: Some(5), group: None };
    let listed = bob.list_rooms(filter).await.unwrap();
    assert_eq!(Vec::from_iter(listed.iter().map(|room| (&*room.id, room.max_users))), [(own.id(), 2)]);

    server.game.write("extensions/track.lua", TRACK.replace("0.5", "0.25"));
    next!(events, Event::RulesChanged { .. });
    assert_eq!(room.view().rules.kinds["cart"].precision["x"], 0.25);
}

#[tokio::test]
async fn events_that_nobody_reads_close_the_client_unless_they_are_dropped() {
    let server = start();
    for is_kept in [true, false] {
        let (client, events) = guest(&url(&server), &is_kept.to_string()).connect().await.unwrap();
        let events = is_kept.then_some(events);
        (0..65_536).for_each(|_| drop(client.call("echo", f64::NAN)));
        assert_eq!(client.ping().await.is_err(), is_kept);
        if let Some(mut events) = events {
            let last = std::iter::from_fn(|| events.try_next()).last();
            assert!(matches!(last, Some(Event::Closed(Some(cause))) if cause.code() == "too_slow"));
        }
    }
}
