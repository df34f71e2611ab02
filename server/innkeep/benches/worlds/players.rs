//! Players who send an input every tick. A few read and count what they get; the rest only drain it,
//! so that the load leaves the server a core.

use std::f64::consts::TAU;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use tokio_tungstenite::tungstenite::Message;

use crate::harness::{Client, Dialect};

pub const TICK: Duration = Duration::from_millis(50);
/// A patch that comes this long after the one before it, by the room's clock, is of a late tick.
const LATE_SECONDS: f64 = 1.5 * TICK.as_secs_f64();

/// What one viewer has had since this was last taken.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// Of the messages, without WebSocket's headers.
    pub bytes: usize,
    pub patches: usize,
    pub late_patches: usize,
    pub inputs: usize,
    pub refused_inputs: usize,
    /// The most inputs that were sent and not yet acked.
    pub backlog: u64,
    /// The entities in view, added up at each input.
    pub seen: usize,
}

/// Walks straight, and turns every half second to a second and a half.
pub struct Walker {
    room: String,
    random: ChaCha8Rng,
    heading: f64,
    steps_left: u32,
    seq: u64,
    due: Instant,
}

impl Walker {
    /// Each sends at a moment of the tick that is its own, as real players do.
    pub fn new(room: String, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let due = Instant::now() + TICK.mul_f64(random.random());
        Self { room, random, heading: 0.0, steps_left: 0, seq: 0, due }
    }

    /// Until the connection ends.
    pub async fn play_blind(mut self, client: Client) {
        let mut socket = client.into_socket();
        loop {
            match timeout_at(self.due, socket.next()).await {
                Ok(Some(Ok(_))) => {}
                Ok(_) => return,
                Err(_) => {
                    let input = rmp_serde::to_vec(&self.input(Dialect::Compact)).unwrap();
                    socket.send(Message::binary(input)).await.ok();
                }
            }
        }
    }

    /// Until the connection ends.
    pub async fn play(mut self, mut client: Client, tally: Arc<Mutex<Tally>>) {
        let (mut ack, mut last_time) = (0, f64::INFINITY);
        while timeout_at(self.due, client.find(|_| false)).await.is_err() {
            client.send(self.input(client.dialect)).await;
            let mut tally = tally.lock();
            for event in client.passed.drain(..) {
                tally.refused_inputs += usize::from(event["ev"] == "error");
                let Some(time) = event["time"].as_f64() else { continue };
                tally.patches += 1;
                tally.late_patches += usize::from(time - last_time > LATE_SECONDS);
                (ack, last_time) = (event["ack"].as_u64().unwrap_or(ack), time);
            }
            tally.bytes += std::mem::take(&mut client.received_bytes);
            tally.inputs += 1;
            tally.backlog = tally.backlog.max(self.seq - ack);
            tally.seen += client.views[&self.room]["entities"].as_object().map_or(0, |seen| seen.len());
        }
    }

    /// As the SDK sends it.
    fn input(&mut self, dialect: Dialect) -> Value {
        if self.steps_left == 0 {
            (self.heading, self.steps_left) =
                (self.random.random_range(0.0..TAU), self.random.random_range(10..=30));
        }
        self.steps_left -= 1;
        self.seq += 1;
        self.due += TICK;
        let input = json!({ "dx": self.heading.cos(), "dy": self.heading.sin() });
        match dialect {
            Dialect::Compact => json!([0, self.room["r.".len()..].parse::<u64>().unwrap(), self.seq, input]),
            _ => json!({ "op": "input", "room": self.room, "seq": self.seq, "input": input }),
        }
    }
}
