//! Players who keep to the rules, and panic if the server loses, repeats or refuses anything of theirs.

use std::ops::Range;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};

use crate::harness::{Client, Dialect};

const MOVE_GAP: Duration = Duration::from_millis(100);
const EARNING_GAP: Duration = Duration::from_millis(50);

/// One of many with the same role, which differ in their language and dialect.
#[derive(Clone)]
pub struct Player {
    pub address: String,
    pub role: &'static str,
    pub number: usize,
    pub until: Instant,
}

pub async fn pause(milliseconds: Range<u64>) {
    sleep(Duration::from_millis(rand::random_range(milliseconds))).await;
}

async fn acknowledge(client: &mut Client) {
    client.ok(json!({ "op": "ping", "received": client.received })).await;
}

impl Player {
    pub fn is_playing(&self) -> bool {
        Instant::now() < self.until
    }

    pub fn name(&self) -> String {
        format!("{} {}", self.role, self.number)
    }

    /// The name of a room or a type, in this player's language.
    pub fn place(&self, kind: &str) -> String {
        format!("{}_{kind}", ["lua", "rhai"][self.number % 2])
    }

    pub async fn log_in(&self, name: &str) -> Client {
        let mut client = Client::connect(&self.address, Dialect::ALL[self.number % 3]).await;
        client.login("inn", name).await;
        client
    }

    /// Under a new name, since the last may still have its seat.
    pub async fn sit(&self, kind: &str) -> (Client, String) {
        let mut client = self.log_in(&format!("{} {}", self.name(), rand::random::<u64>())).await;
        let room = client.join(json!({ "type": self.place(kind) })).await;
        (client, room)
    }

    /// Stays at one table, and tells how long each move took.
    pub async fn stay(self, times: UnboundedSender<Duration>) {
        let (mut client, room) = self.sit("table").await;
        let mut beat = interval_at(Instant::now() + MOVE_GAP.mul_f64(rand::random()), MOVE_GAP);
        beat.set_missed_tick_behavior(MissedTickBehavior::Skip);
        for moves in (1..).take_while(|_| self.is_playing()) {
            beat.tick().await;
            let sent = Instant::now();
            assert_eq!(client.call(&room, "move", json!({})).await, Ok(json!(moves)));
            times.send(sent.elapsed()).ok();
            assert_eq!(client.views[&room]["users"][&client.user_id]["vars"]["moves"], moves);
            if moves % 20 == 0 {
                acknowledge(&mut client).await;
            }
            client.passed.clear();
        }
    }

    /// Comes and goes in every way. Gives how often.
    pub async fn visit(self) -> u64 {
        let mut visits = 0;
        while self.is_playing() {
            let (mut client, room) = self.sit("match").await;
            assert_eq!(client.call(&room, "move", json!({})).await, Ok(json!(1)));
            pause(0..600).await;
            visits += 1;
            match visits % 4 {
                0 => drop(client.ok(json!({ "op": "logout" })).await),
                1 => drop(client.ok(json!({ "op": "leave", "room": room })).await),
                2 => client.close().await,
                _ => {}
            }
        }
        visits
    }

    /// Loses its link again and again, in a room that numbers its messages. Gives how often.
    pub async fn drop_out(self) -> u64 {
        let ((mut client, room), mut last_beat, mut drops) = (self.sit("match").await, None, 0);
        while self.is_playing() {
            drops += 1;
            pause(0..1000).await;
            let old_link = client.redial(&self.address).await;
            // Half of the time, the server still takes it to be alive.
            let _old_link = (drops % 2 == 0).then_some(old_link);
            pause(0..1000).await;
            client.resume_with(json!({ "token": client.token, "received": client.received })).await.unwrap();
            assert_eq!(client.call(&room, "move", json!({})).await, Ok(json!(drops)));
            for beat in client.passed.drain(..).filter_map(|message| message["data"]["n"].as_u64()) {
                assert_eq!(last_beat.replace(beat).map_or(beat, |last| last + 1), beat);
            }
        }
        drops
    }

    /// Writes to the store until the server is killed. Gives how many writes it was told of.
    pub async fn earn(self) -> u64 {
        let (mut client, mut coins) = (self.log_in(&self.name()).await, 0);
        let room = client.join(json!({ "room": self.place("bank") })).await;
        while let Some(reply) = client.try_request(json!({ "op": "call", "room": room, "cmd": "earn" })).await
        {
            coins += 1;
            assert_eq!(reply, Ok(json!(coins)));
            client.passed.clear();
            client.send(json!({ "op": "ping", "received": client.received })).await;
            sleep(EARNING_GAP).await;
        }
        assert!(!self.is_playing(), "{} lost its connection, after {:?}", self.name(), client.passed);
        coins
    }

    /// What the store and the room have of its coins.
    pub async fn audit(&self) -> Value {
        let mut client = self.log_in(&format!("auditor {}", self.number)).await;
        let room = client.join(json!({ "room": self.place("bank") })).await;
        client.call(&room, "audit", json!({ "name": self.name() })).await.unwrap()
    }
}
