//! What voice and video do to a room's game messages, on each transport: `cargo bench --bench media`.

#[allow(dead_code)]
#[path = "../tests/server/client.rs"]
mod client;
#[allow(dead_code)]
#[path = "../tests/server/harness.rs"]
mod harness;
#[allow(dead_code)]
#[path = "linux/process.rs"]
mod process;

use std::ops::Range;
use std::process::ExitCode;
use std::time::Duration;

use futures_util::future::join_all;
use harness::Server;
use innkeep_client::{Client, Event, Events, Room, Transport};
use serde_json::json;
use tokio::time::{Instant, interval_at, sleep_until, timeout_at};

const PLAYERS: u32 = 16;
const WARM_UP: Duration = Duration::from_secs(2);
const MEASURED: Duration = Duration::from_secs(10);
const MAX_P99: Duration = Duration::from_millis(10);
const CALLS_PER_SECOND: u32 = 20;
/// Each with its frames a second, their bytes, and how many frames there are to a key.
const STREAMS: [(&str, u32, usize, u32); 2] = [("voice", 50, 80, 1), ("camera", 30, 2048, 30)];
const TRANSPORTS: [(&str, Transport); 3] =
    [("ws", Transport::Ws), ("tcp", Transport::Tcp), ("webtransport", Transport::WebTransport)];

const FILES: [(&str, &str); 2] = [
    (
        "zones/inn.toml",
        "[rooms.stage]\nextension = 'stage'\nstreams = { voice = { priority = 1 }, camera = {} }",
    ),
    ("extensions/stage.lua", "function cmd_act(room, user, args) room:broadcast('acted', args.at) end"),
];
const ARGS: [&str; 6] = ["--tcp", "127.0.0.1:0", "--webtransport", "127.0.0.1:0", "--max-cpu-percent", "100"];

/// Every time on the wire is in microseconds since `start`.
#[derive(Clone, Copy)]
struct Clock {
    start: Instant,
}

impl Clock {
    fn now(self) -> u64 {
        self.start.elapsed().as_micros() as u64
    }

    fn measured() -> Range<u64> {
        WARM_UP.as_micros() as u64..(WARM_UP + MEASURED).as_micros() as u64
    }

    /// Leaves time for what was sent last to arrive.
    fn end(self) -> Instant {
        self.start + WARM_UP + MEASURED + Duration::from_millis(500)
    }

    /// Each player has a phase of their own.
    async fn repeat(self, per_second: u32, player: u32, mut act: impl FnMut(u32)) {
        let period = Duration::from_secs(1) / per_second;
        let mut beat = interval_at(self.start + period * player / PLAYERS, period);
        for count in 0.. {
            if beat.tick().await >= self.end() {
                return;
            }
            act(count);
        }
    }

    fn delay(self, sent_at: u64) -> Option<Duration> {
        Self::measured().contains(&sent_at).then(|| Duration::from_micros(self.now() - sent_at))
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    let mut is_met = true;
    for (name, transport) in TRANSPORTS {
        if wanted.as_ref().is_none_or(|wanted| wanted == name) {
            println!("{name}");
            run(transport, false).await;
            is_met &= run(transport, true).await < MAX_P99;
        }
    }
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Gives the p99 of the time from a call until each player has the message that it broadcasts.
async fn run(transport: Transport, has_media: bool) -> Duration {
    let server = Server::start_with(&FILES, &ARGS);
    let enter = async |_| {
        let builder = Client::builder(format!("http://{}", server.address), "inn").transports([transport]);
        let (client, events) = builder.connect().await.unwrap();
        let room = client.join("stage").await.unwrap();
        (client, events, room)
    };
    let (players, clock) = (join_all((0..PLAYERS).map(enter)).await, Clock { start: Instant::now() });
    let (mut games, mut streams, mut clients) = (Vec::new(), Vec::new(), Vec::new());
    for (number, (client, events, room)) in (0..).zip(players) {
        let wanted = STREAMS.into_iter().filter(|_| has_media);
        streams.extend(wanted.map(|stream| tokio::spawn(share(room.clone(), stream, number, clock))));
        games.push(tokio::spawn(play(room, events, number, clock)));
        clients.push(client);
    }
    let cpu = || [server.id(), std::process::id()].map(process::cpu_seconds);
    sleep_until(clock.start + WARM_UP).await;
    let before = cpu();
    sleep_until(clock.start + WARM_UP + MEASURED).await;
    let after = cpu();
    let [of_server, of_clients] = [0, 1].map(|at| 100.0 * (after[at] - before[at]) / MEASURED.as_secs_f64());

    let sorted = async |tasks: Vec<tokio::task::JoinHandle<Vec<Duration>>>| {
        let mut delays: Vec<_> = join_all(tasks).await.into_iter().flat_map(Result::unwrap).collect();
        delays.sort();
        delays
    };
    let (game, media) = (sorted(games).await, sorted(streams).await);
    let p99 = |delays: &[Duration]| delays[delays.len() * 99 / 100];
    print!(
        "  {} media: game messages median {:.2?}, p99 {:.2?}; the server uses {of_server:.0}% of a core, the clients {of_clients:.0}%",
        if has_media { "with" } else { "without" },
        game[game.len() / 2],
        p99(&game),
    );
    if has_media {
        let per_second = STREAMS.iter().map(|stream| stream.1).sum::<u32>() * PLAYERS * (PLAYERS - 1);
        let share = 100.0 * media.len() as f64 / (f64::from(per_second) * MEASURED.as_secs_f64());
        print!("; {share:.1}% of the frames arrive, p99 {:.2?}", p99(&media));
    }
    println!();
    p99(&game)
}

async fn play(room: Room, mut events: Events, number: u32, clock: Clock) -> Vec<Duration> {
    let calling =
        clock.repeat(CALLS_PER_SECOND, number, |_| room.send("act", json!({ "at": clock.now() })).unwrap());
    let mut delays = Vec::new();
    let hearing = async {
        while let Ok(Some(event)) = timeout_at(clock.end(), events.next()).await {
            if let Event::Message(message) = event {
                delays.extend(clock.delay(message.data.as_u64().unwrap()));
            }
        }
    };
    tokio::join!(calling, hearing);
    delays
}

async fn share(room: Room, stream: (&str, u32, usize, u32), number: u32, clock: Clock) -> Vec<Duration> {
    let ((name, per_second, bytes, key_gap), mut delays) = (stream, Vec::new());
    let (publication, data) = (room.publish(name, json!({})).await.unwrap(), vec![7; bytes]);
    let mut frames = room.subscribe(name).await.unwrap();
    let sending = clock.repeat(per_second, number, |count| {
        publication.send(clock.now(), (count + number).is_multiple_of(key_gap), &data).unwrap();
    });
    let watching = async {
        while let Ok(Some(frame)) = timeout_at(clock.end(), frames.next()).await {
            delays.extend(clock.delay(frame.time));
        }
    };
    tokio::join!(sending, watching);
    delays
}
