//! What saving rooms costs, from the real binary on loopback: `cargo bench --bench restart`.

#[allow(dead_code)]
#[path = "../tests/server/client.rs"]
mod client;
#[allow(dead_code)]
#[path = "../tests/server/harness.rs"]
mod harness;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use harness::{Client, Dialect, Server};
use serde_json::{Value, json};

const ROOMS: usize = 1000;
const SEATS: usize = 8;
const MAX_DOWNTIME: Duration = Duration::from_secs(5);
const TICK: Duration = Duration::from_millis(50);
const WATCHED: Duration = Duration::from_secs(20);
const ZONE: &str = "resume_seconds = 600\n[limits]\nhandler_ms = 5000\n\
    [room_types.match]\nextension = 'game'\nmax_users = 8\n\
    [room_types.world]\nextension = 'game'\npersistent = true\n";
/// These clients answer pings only while they wait for something.
const PATIENT: &[&str] = &["--timeout-seconds", "600", "--log-level", "warn"];

const LUA: &str = r#"
function on_create(room) room.state.items, room.state.ticks, room.state.gap = list(), 0, 0 end
function on_join(room, user) room:add_entity("runner", { x = 0, y = 0 }, { owner = user }) end
function cmd_fill(room, user, args)
  for n = 1, args.items do table.insert(room.state.items, { name = "item " .. n, count = n }) end
  for n = 1, args.entities do room.state.mover = room:add_entity("tree", { x = n, y = n }) end
end
function cmd_watch(room) room.state.last, room.state.ticks, room.state.gap = room:now(), 0, 0 end
function cmd_report(room) return { ticks = room.state.ticks, gap = room.state.gap, items = #room.state.items } end
function on_tick(room)
  local state = room.state
  state.ticks += 1
  if state.last then
    state.gap, state.last = math.max(state.gap, room:now() - state.last), room:now()
    state.mover.x += 1
    state.items[room:random(1, #state.items)].count += 1
    store.increment("ticks", room.id, 1)
  end
end"#;

const RHAI: &str = r#"
fn on_create(room) { room.state.items = []; room.state.ticks = 0; room.state.gap = 0.0; }
fn on_join(room, user) { room.add_entity("runner", #{ x: 0, y: 0 }, #{ owner: user }); }
fn cmd_fill(room, user, args) {
  for n in 0..args.items { room.state.items.push(#{ name: `item ${n}`, count: n }); }
  for n in 0..args.entities { room.state.mover = room.add_entity("tree", #{ x: n, y: n }); }
}
fn cmd_watch(room) { room.state.last = room.now(); room.state.ticks = 0; room.state.gap = 0.0; }
fn cmd_report(room) { #{ ticks: room.state.ticks, gap: room.state.gap, items: room.state.items.len() } }
fn on_tick(room) {
  room.state.ticks += 1;
  if room.state.last != () {
    room.state.gap = max(room.state.gap, room.now() - room.state.last);
    room.state.last = room.now();
    room.state.mover.x += 1;
    let index = room.random(0, room.state.items.len() - 1);
    room.state.items[index].count += 1;
    store::increment("ticks", room.id, 1);
  }
}"#;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let mut all_met = true;
    for (language, source) in [("lua", LUA), ("rhai", RHAI)] {
        let file = format!("extensions/game.{language}");
        let start = || Server::start_with(&[("zones/inn.toml", ZONE), (&file, source)], PATIENT);
        all_met &= restart(language, start()).await;
        all_met &= tick_while_saving(language, start()).await;
    }
    if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// A room of players, each with their resume token.
async fn fill_room(server: &Server, number: usize) -> (String, Vec<(Client, Value)>) {
    let (mut room, mut players) = (String::new(), Vec::new());
    for seat in 0..SEATS {
        let mut client = server.connect(Dialect::Binary).await;
        let token = client.login("inn", &format!("Player {number}.{seat}")).await["resume"].take();
        let target =
            if seat == 0 { json!({ "type": "match", "create": true }) } else { json!({ "room": room }) };
        room = client.join(target).await;
        players.push((client, token));
    }
    players[0].0.call(&room, "fill", json!({ "items": 100, "entities": 12 })).await.unwrap();
    (room, players)
}

async fn restart(language: &str, mut server: Server) -> bool {
    let mut rooms = Vec::new();
    for first in (0..ROOMS).step_by(20) {
        rooms.extend(join_all((first..first + 20).map(|number| fill_room(&server, number))).await);
    }
    let began = Instant::now();
    assert!(server.stop("TERM").success());
    let stopped = began.elapsed();
    server.restart();
    let ready = began.elapsed();

    let come_back = async |(room, players): &(String, Vec<(Client, Value)>)| {
        let mut client = server.connect(Dialect::Binary).await;
        client.ok(json!({ "op": "resume", "token": players[0].1 })).await;
        assert_eq!(client.event("joined").await["view"]["users"].as_object().unwrap().len(), SEATS);
        assert_eq!(client.call(room, "report", json!({})).await.unwrap()["items"], 100);
        client
    };
    let mut resumed = Vec::new();
    for some in rooms.chunks(100) {
        resumed.extend(join_all(some.iter().map(come_back)).await);
    }
    let back = began.elapsed();
    println!(
        "{ROOMS} {language} rooms of {SEATS}, from SIGTERM: stopped at {stopped:.2?}, ready at {ready:.2?}, \
         each has answered a resumed player at {back:.2?} (target {MAX_DOWNTIME:?})"
    );
    back <= MAX_DOWNTIME
}

async fn tick_while_saving(language: &str, server: Server) -> bool {
    let mut client = server.login("inn", "Player").await;
    let room = client.join(json!({ "type": "world" })).await;
    client.call(&room, "fill", json!({ "items": 5000, "entities": 5000 })).await.unwrap();
    client.call(&room, "watch", json!({})).await.unwrap();
    tokio::time::sleep(WATCHED).await;
    let report = client.call(&room, "report", json!({})).await.unwrap();
    let (ticks, gap) = (&report["ticks"], Duration::from_secs_f64(report["gap"].as_f64().unwrap()));
    println!(
        "a persistent {language} room of 5,000 entities and 5,000 items, saved at every tick: \
         {ticks} ticks in {WATCHED:?}, at most {gap:.1?} apart (a tick is missed at {:?})",
        TICK * 2
    );
    gap < TICK * 2
}
