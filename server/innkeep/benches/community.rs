//! Leaderboards, matchmaking and passwords, from the real binary on loopback: `cargo bench --bench community`.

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
use tokio::task::JoinSet;
use tokio::time::timeout;

const SCORES: usize = 1_000_000;
const SCORES_PER_CALL: usize = 1000;
const SAMPLES: usize = 2000;
const MAX_RANK_TIME: Duration = Duration::from_millis(5);
const QUEUED: usize = 10_000;
const MAX_MATCH_TIME: Duration = Duration::from_secs(1);
/// Those who are left with fewer than three others of about their skill. A window of 100 in 3,000 allows about so many.
const MAX_LEFT_OVER: usize = 100;
const QUEUE_WATCH: Duration = Duration::from_secs(5);
const LOGINS: usize = 200;
const ROOMS: usize = 100;
const TICK: Duration = Duration::from_millis(50);

const ZONE: &str = "extension = 'hall'\nmax_users = 20000\n\
    [limits]\nhandler_ms = 10000\nmessages_per_second = 100000\n[leaderboards.points]\nkeep = 'latest'\n\
    [room_types.match]\nmax_users = 4\n[queues.match]\nmin_users = 4\nteams = 2\n\
    [room_types.arena]\nextension = 'arena'\n";
/// These clients answer pings only while they wait for something, and use up the cores themselves.
const PATIENT: &[&str] = &["--timeout-seconds", "600", "--max-cpu-percent", "100", "--log-level", "warn"];

const HALL: &str = r#"
local function player(n) return { id = "u." .. n, name = "Player " .. n } end
function cmd_fill(zone, user, args)
  for n = args.first, args.last do leaderboard.submit("points", player(n), n) end
end
function cmd_rank(zone, user, args) return leaderboard.get("points", "u." .. args.n).rank end
function cmd_around(zone, user, args) return #leaderboard.read("points", { view = "around", user = "u." .. args.n }).entries end
function cmd_submit(zone, user, args) return leaderboard.submit("points", player(args.n), zone:random(1, 1000000)).rank end
function cmd_queue_all(zone)
  for _, user in zone:users() do user:queue("match", { skill = zone:random(0, 3000) }) end
end"#;

const ARENA: &str = r#"
function cmd_watch(room) room.state.last, room.state.gap = room:now(), 0 end
function cmd_gap(room) return room.state.gap end
function on_tick(room)
  local state = room.state
  room.vars.time = room:now()
  if state.last then state.gap, state.last = math.max(state.gap, room:now() - state.last), room:now() end
end"#;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let files = [("zones/inn.toml", ZONE), ("extensions/hall.lua", HALL), ("extensions/arena.lua", ARENA)];
    let start = || Server::start_with(&files, PATIENT);
    let is_wanted =
        |name| std::env::args().skip(1).find(|word| !word.starts_with('-')).is_none_or(|word| word == name);
    let met = [
        !is_wanted("logins") || logins(start()).await,
        !is_wanted("queue") || queue(start()).await,
        !is_wanted("ranks") || ranks(start()).await,
    ];
    if met == [true; 3] { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn call(client: &mut Client, cmd: &str, args: Value) -> Value {
    client.ok(json!({ "op": "call", "cmd": cmd, "args": args })).await
}

async fn ranks(mut server: Server) -> bool {
    let mut client = server.login("inn", "Filler").await;
    for first in (1..=SCORES).step_by(SCORES_PER_CALL) {
        call(&mut client, "fill", json!({ "first": first, "last": first + SCORES_PER_CALL - 1 })).await;
    }
    drop(client);
    // So that nothing is in the store's cache for having just been written.
    assert!(server.stop("TERM").success());
    server.restart();
    let (mut client, mut is_met) = (server.login("inn", "Reader").await, true);
    for (cmd, what) in
        [("rank", "a rank"), ("around", "the ten around a player"), ("submit", "a new score, on disk")]
    {
        let mut times = Vec::new();
        for _ in 0..SAMPLES {
            let (n, began) = (rand::random_range(1..=SCORES), Instant::now());
            let answer = call(&mut client, cmd, json!({ "n": n })).await;
            times.push(began.elapsed());
            assert!(cmd != "rank" || answer == SCORES + 1 - n, "{n} is not at {answer}");
        }
        times.sort();
        let (median, p99) = (times[SAMPLES / 2], times[SAMPLES * 99 / 100]);
        println!(
            "among {SCORES} scores, {what}: median {median:.2?}, p99 {p99:.2?}, worst {:.2?}",
            times[SAMPLES - 1]
        );
        is_met &= cmd != "rank" || p99 < MAX_RANK_TIME;
    }
    is_met
}

async fn queue(server: Server) -> bool {
    let mut clients = Vec::new();
    for first in (0..QUEUED).step_by(100) {
        clients.extend(
            join_all((first..first + 100).map(async |n| server.login("inn", &format!("P{n}")).await)).await,
        );
    }
    let began = Instant::now();
    clients[0].send(json!({ "op": "call", "cmd": "queue_all" })).await;
    let wait = async |mut client: Client| {
        timeout(QUEUE_WATCH, client.find(|event| event["state"] == "matched")).await.ok()?;
        let matched = Instant::now();
        client.event("joined").await;
        Some((matched, Instant::now(), client))
    };
    let done = clients.into_iter().map(wait).collect::<JoinSet<_>>().join_all().await;
    let (mut matched, mut seated): (Vec<_>, Vec<_>) =
        done.iter().flatten().map(|(matched, seated, _)| (*matched - began, *seated - began)).unzip();
    matched.sort();
    seated.sort();
    let most = QUEUED - MAX_LEFT_OVER;
    println!(
        "{QUEUED} players, queued at once for two teams of two: {most} have heard of a match at {:.2?} (target \
         {MAX_MATCH_TIME:?}), and have a seat at {:.2?}. After {QUEUE_WATCH:?}, {} wait for their windows to widen.",
        matched[most - 1],
        seated[most - 1],
        QUEUED - matched.len()
    );
    matched[most - 1] < MAX_MATCH_TIME
}

async fn logins(server: Server) -> bool {
    let all_at_once = async |op: &str| {
        let enter = async |n| {
            let mut client = server.connect(Dialect::Binary).await;
            client
                .ok(json!({ "op": op, "zone": "inn", "name": format!("P{n}"), "password": "correct horse" }))
                .await;
        };
        join_all((0..LOGINS).map(enter)).await
    };
    all_at_once("register").await;
    let mut rooms = Vec::new();
    for n in 0..ROOMS {
        let mut client = server.login("inn", &format!("Guest{n}")).await;
        let room = client.join(json!({ "type": "arena", "create": true })).await;
        client.call(&room, "watch", json!({})).await.unwrap();
        rooms.push((client, room));
    }
    let began = Instant::now();
    all_at_once("login").await;
    let (took, mut gap) = (began.elapsed(), Duration::ZERO);
    for (client, room) in &mut rooms {
        gap = gap.max(Duration::from_secs_f64(
            client.call(room, "gap", json!({})).await.unwrap().as_f64().unwrap(),
        ));
    }
    println!(
        "{LOGINS} password logins at once take {took:.2?}, in which the ticks of {ROOMS} rooms are at most {gap:.1?} apart \
         (a tick is missed at {:?})",
        TICK * 2
    );
    gap < TICK * 2
}
