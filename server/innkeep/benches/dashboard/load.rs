//! A busy server: five players to a scripted room, and a line in the log from each room each second.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use crate::harness::{Client, Server};

pub const PLAYERS_PER_ROOM: usize = 5;
const ZONE: &str = "[room_types.table]\nextension = 'busy'\nmax_users = 5\ntick_rate = 5\n";
const TURN: Duration = Duration::from_secs(PLAYERS_PER_ROOM as u64);
/// With 1,000 rooms, these fill all the log files that the default settings keep.
const OLD_LINES_PER_ROOM: usize = 800;
/// In one room's state, and again in the store.
const ITEMS_PER_ROOM: usize = 50;
const ITEMS_PER_CALL: usize = 250;

pub struct Load {
    pub server: Server,
    pub room: String,
    pub large_room: String,
    pub user: String,
    calls: Arc<AtomicU64>,
}

impl Load {
    /// The players go on until the runtime ends.
    pub async fn start(rooms: usize) -> Self {
        let files = [("zones/inn.toml", ZONE), ("extensions/busy.lua", include_str!("busy.lua"))];
        // While the others are being seated, a player answers no pings.
        let server = Server::start_with(&files, &["--timeout-seconds", "600"]);
        let mut players = Vec::new();
        for table in 0..rooms {
            players.extend(seat_table(&server, table).await);
        }
        let (hoarder, large_room) = &mut players[0];
        for first in (0..rooms * ITEMS_PER_ROOM).step_by(ITEMS_PER_CALL) {
            let items = json!({ "first": first, "last": first + ITEMS_PER_CALL - 1 });
            hoarder.call(large_room, "hoard", items).await.unwrap();
        }

        let (large_room, (last, room)) = (large_room.clone(), &players[players.len() - 1]);
        let load = Self {
            server,
            room: room.clone(),
            large_room,
            user: last.user_id.clone(),
            calls: Arc::default(),
        };
        let (now, gap) = (Instant::now(), TURN / players.len() as u32);
        for (number, (client, room)) in (0..).zip(players) {
            tokio::spawn(play(client, room, now + gap * number, load.calls.clone()));
        }
        load
    }

    /// That have been answered.
    pub fn calls(&self) -> u64 {
        self.calls.load(Relaxed)
    }
}

async fn seat_table(server: &Server, table: usize) -> Vec<(Client, String)> {
    let seat = async |seat: usize| {
        let mut client = server.login("inn", &format!("Player {}", table * PLAYERS_PER_ROOM + seat)).await;
        let room = client.join(json!({ "type": "table" })).await;
        (client, room)
    };
    let mut players = join_all((0..PLAYERS_PER_ROOM).map(seat)).await;
    let (client, room) = &mut players[0];
    client.call(room, "reminisce", json!({ "lines": OLD_LINES_PER_ROOM })).await.unwrap();
    players
}

async fn play(mut client: Client, room: String, mut turn: Instant, calls: Arc<AtomicU64>) {
    let act = json!({ "op": "call", "room": room, "cmd": "act" });
    while timeout_at(turn, client.find(|_| false)).await.is_err()
        && client.try_request(act.clone()).await.is_some()
    {
        calls.fetch_add(1, Relaxed);
        client.passed.clear();
        turn += TURN;
    }
}
