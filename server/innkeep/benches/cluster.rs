//! What a cluster costs, and how soon it recovers: `cargo bench --bench cluster`. It needs Valkey or Redis, and Linux.

#[allow(dead_code)]
#[path = "../tests/server/client.rs"]
mod client;
#[allow(dead_code)]
#[path = "../tests/server/harness.rs"]
mod harness;
#[allow(dead_code)]
#[path = "linux/process.rs"]
mod process;

use std::process::ExitCode;
use std::time::Duration;

use futures_util::future::join_all;
use harness::{Client, Dialect, Game, Server, ValkeyServer};
use serde_json::{Value, json};
use tokio::time::{Instant, interval_at, sleep};

const MAX_RECOVERY: Duration = Duration::from_secs(15);
const PLAYERS: usize = 400;
const SEATS: usize = 8;
const CALLS_PER_SECOND: u32 = 10;
const MEASURED_SECONDS: u32 = 10;
/// Of each kind of request whose cost is counted.
const REQUESTS: usize = 2000;
const AT_ONCE: usize = 50;

const ZONE: &str = r#"
max_users = 100000
limits.max_rooms = 100000
rooms.vault = { extension = "game", persistent = true }
room_types.match = { extension = "game", max_users = 8 }
room_types.home = { extension = "game", max_users = 1, persistent = true }
"#;
const GAME: &str = r#"
function cmd_echo(room, user, args) return args end
function cmd_tell(room, user, args) room:broadcast("told", args) end
function cmd_earn(room, user) return store.increment("coins", user.id, 1) end
"#;

/// The first node leads.
struct Cluster {
    nodes: Vec<Server>,
    valkey: ValkeyServer,
}

impl Cluster {
    fn start(count: usize) -> Self {
        let mut cluster = Self { nodes: Vec::new(), valkey: ValkeyServer::start() };
        cluster.valkey.command(&["CONFIG", "SET", "appendfsync", "always"]);
        for name in (0..count).map(|name| name.to_string()) {
            let game = Game::new(&[("zones/game.toml", ZONE), ("extensions/game.lua", GAME)]);
            let args = [
                "--cluster",
                &cluster.valkey.url,
                "--node-name",
                &name,
                "--timeout-seconds",
                "600",
                "--login-seconds",
                "600",
            ];
            cluster.nodes.push(Server::run_one(&game, game.serve_command(&args)));
        }
        cluster.nodes[0].wait_for_nth_log(count - 1, "has joined");
        cluster
    }

    fn host_of(&self, room: &str) -> usize {
        let inside = self.nodes[0].admin("GET", &format!("/api/rooms/{room}"), Value::Null);
        serde_json::from_str::<Value>(inside.body()).unwrap()["node"].as_str().unwrap().parse().unwrap()
    }

    fn cpu_seconds(&self) -> Vec<f64> {
        self.nodes.iter().map(|node| process::cpu_seconds(node.id())).collect()
    }

    /// Calls from the nodes, the commands that those run, and Valkey's processor time.
    fn valkey_usage(&self) -> [f64; 3] {
        let info: String = redis::from_redis_value(self.valkey.command(&["INFO", "all"])).unwrap();
        let calls = figure(&info, "cmdstat_evalsha:calls=") + figure(&info, "cmdstat_blpop:calls=");
        [
            calls,
            figure(&info, "total_commands_processed:"),
            figure(&info, "used_cpu_sys:") + figure(&info, "used_cpu_user:"),
        ]
    }

    /// Prints what each of [`REQUESTS`] has cost, less what idle nodes ask of Valkey in that time.
    async fn count<T>(&self, what: &str, work: impl Future<Output = T>) -> T {
        let idle = self.valkey_usage();
        sleep(Duration::from_secs(2)).await;
        let (valkey, cpu, began) = (self.valkey_usage(), self.cpu_seconds(), Instant::now());
        let outcome = work.await;
        let (seconds, valkey_now, cpu_now) =
            (began.elapsed().as_secs_f64(), self.valkey_usage(), self.cpu_seconds());
        let [calls, commands, valkey_cpu] = [0, 1, 2].map(|n| {
            (valkey_now[n] - valkey[n] - (valkey[n] - idle[n]) / 2.0 * seconds).max(0.0) / REQUESTS as f64
        });
        let [lead, other] = [0, 1].map(|n| 1e6 * (cpu_now[n] - cpu[n]) / REQUESTS as f64);
        println!(
            "{what}: {calls:.2} calls to Valkey, of {commands:.1} commands and {:.0} µs; {lead:.0} µs on the lead, \
             {other:.0} µs on the other node; {:.0} a second",
            1e6 * valkey_cpu,
            REQUESTS as f64 / seconds,
        );
        outcome
    }
}

/// The number that follows `label`, or 0.
fn figure(text: &str, label: &str) -> f64 {
    let rest = text.split_once(label).map_or("0", |(_, rest)| rest.trim_start());
    rest.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap().parse().unwrap()
}

/// Has each make its request, [`AT_ONCE`] of them at a time.
async fn each(clients: &mut [Client], request: impl Fn(&Client) -> Value) {
    let share = clients.len() / AT_ONCE;
    let work = async |clients: &mut [Client]| {
        for client in clients {
            client.ok(request(client)).await;
        }
    };
    join_all(clients.chunks_mut(share).map(work)).await;
}

async fn requests() {
    let (cluster, mut clients) = (Cluster::start(2), Vec::new());
    for _ in 0..REQUESTS {
        let mut client = cluster.nodes[1].connect(Dialect::Compact).await;
        client.ok(json!({ "op": "ping" })).await;
        clients.push(client);
    }
    let memory = process::memory_bytes(cluster.nodes[0].id());
    cluster.count("A guest's login", each(&mut clients, |_| json!({ "op": "login", "zone": "game" }))).await;
    println!(
        "  The lead holds {:.1} KiB for each",
        (process::memory_bytes(cluster.nodes[0].id()) - memory) / REQUESTS as f64 / 1024.0
    );
    cluster
        .count(
            "A join, with a new room for every 8",
            each(&mut clients, |_| json!({ "op": "join", "type": "match" })),
        )
        .await;
    let room = |client: &Client| client.views.keys().next().cloned();
    let earn = |client: &Client| json!({ "op": "call", "room": room(client), "cmd": "earn" });
    cluster.count("A call that changes one key", each(&mut clients, earn)).await;
    let home = |_: &Client| json!({ "op": "join", "type": "home" });
    cluster.count("A join that opens a persistent room", each(&mut clients, home)).await;
}

/// Gives the median and the 99th percentile of a call, and the nodes' processor time for each.
async fn traffic(cmd: &str, is_forwarded: bool) -> [f64; 3] {
    let (cluster, mut players) = (Cluster::start(2), Vec::new());
    for n in 0..PLAYERS {
        let mut client = cluster.nodes[0].connect(Dialect::Compact).await;
        client.login("game", &format!("player {n}")).await;
        let room = client.join(json!({ "type": "match" })).await;
        let gate = (cluster.host_of(&room) + usize::from(is_forwarded)) % 2;
        client.resume(&cluster.nodes[gate].address).await.unwrap();
        players.push((client, room));
    }
    let (start, period) =
        (Instant::now() + Duration::from_secs(2), Duration::from_secs(1) / CALLS_PER_SECOND);
    let play = async |(n, (mut client, room)): (usize, (Client, String))| {
        // A room's players are spread over the whole period.
        let phase = (n % SEATS * PLAYERS / SEATS + n / SEATS) as f64 / PLAYERS as f64;
        let (mut beat, mut times) = (interval_at(start + period.mul_f64(phase), period), Vec::new());
        for _ in 0..CALLS_PER_SECOND * MEASURED_SECONDS {
            beat.tick().await;
            let sent = Instant::now();
            client.call(&room, cmd, json!({ "x": 1.5, "y": 2.5 })).await.unwrap();
            times.push(sent.elapsed());
            client.passed.clear();
        }
        (client, times)
    };
    tokio::time::sleep_until(start).await;
    let before: f64 = cluster.cpu_seconds().iter().sum();
    let played = join_all(players.into_iter().enumerate().map(play)).await;
    let cpu = cluster.cpu_seconds().iter().sum::<f64>() - before;
    let mut times =
        Vec::from_iter(played.iter().flat_map(|(_, times)| times.iter().map(Duration::as_secs_f64)));
    times.sort_by(f64::total_cmp);
    [times[times.len() / 2], times[times.len() * 99 / 100], cpu / times.len() as f64]
        .map(|seconds| 1e6 * seconds)
}

/// How long the calls of a player on the last node go unanswered when their persistent room's node is sent `signal`.
async fn gap(host: usize, signal: &str) -> Duration {
    let cluster = Cluster::start(3);
    let mut client = cluster.nodes[2].login("game", "ann").await;
    let room = loop {
        let room = client.join(json!({ "type": "home" })).await;
        if cluster.host_of(&room) == host {
            break room;
        }
    };
    client.call(&room, "earn", json!({})).await.unwrap();
    sleep(Duration::from_secs(4)).await;
    cluster.nodes[host].signal(signal);
    let (began, mut answered_at, mut longest) = (Instant::now(), Instant::now(), Duration::ZERO);
    while answered_at < began + Duration::from_secs(3) {
        if client.call(&room, "echo", json!({})).await.is_ok() {
            longest = longest.max(std::mem::replace(&mut answered_at, Instant::now()).elapsed());
        }
        sleep(Duration::from_millis(10)).await;
    }
    longest
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    rlimit::increase_nofile_limit(1 << 16).unwrap();
    requests().await;
    for (cmd, what) in [("echo", "A call and its reply"), ("tell", "A call that is broadcast to 8")] {
        for (is_forwarded, place) in [(false, "the room's node"), (true, "another node")] {
            let [median, p99, cpu] = traffic(cmd, is_forwarded).await;
            println!(
                "{what}, on {place}: median {median:.0} µs, p99 {p99:.0} µs; {cpu:.1} µs of the nodes' processors"
            );
        }
    }
    let mut longest = Duration::ZERO;
    for (signal, fate) in [("TERM", "drained"), ("KILL", "killed")] {
        for (host, role) in [(1, "another node"), (0, "the lead")] {
            let gap = gap(host, signal).await;
            println!("A persistent room on {role}, which is {fate}, is silent for {gap:.2?}");
            longest = longest.max(gap);
        }
    }
    if longest > MAX_RECOVERY {
        eprintln!("A room took over {MAX_RECOVERY:?} to come back.");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
