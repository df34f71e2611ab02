//! For tests: a session on an in-memory link, which carries nothing either way until it is told to.

use std::collections::VecDeque;
use std::task::{Context, Waker};

use bytes::Bytes;
use innkeep_core::protocol::Dialect;
use serde_json::{Value, json};

use super::{Origin, Session, Transport};
use crate::zone::Zones;

pub struct Wire {
    pub session: Session,
    /// Sent by the client, and not read by the server yet.
    pub up: VecDeque<Value>,
    /// The reverse.
    pub down: VecDeque<Bytes>,
}

impl Wire {
    pub fn new(zones: &Zones, dialect: Dialect) -> Self {
        let session = Session::new(
            zones.clone(),
            Origin { address: ([127, 0, 0, 1], 1).into(), dialect, transport: Transport::Ws },
        );
        Self { session, up: VecDeque::new(), down: VecDeque::new() }
    }

    /// Lets the session work through what it has read. True if it would take more.
    pub fn poll(&mut self) -> bool {
        self.session.poll_ready(&mut Context::from_waker(Waker::noop())).is_ready()
    }

    /// Hands over up to `limit` requests. A binary frame of them is only read, and taken at the next poll.
    pub fn carry_up(&mut self, limit: usize) {
        for _ in 0..limit {
            if !self.poll() || self.up.is_empty() {
                return;
            }
            if self.session.dialect() != Dialect::Json {
                let batch = self.up.drain(..limit.min(self.up.len()));
                let frame: Vec<u8> = batch.flat_map(|request| rmp_serde::to_vec(&request).unwrap()).collect();
                return self.session.receive_binary(frame.into());
            }
            self.session.receive_text(&self.up.pop_front().unwrap().to_string());
        }
    }

    pub fn carry_down(&mut self) {
        self.poll();
        self.down.extend(self.session.take_unsent());
    }

    /// The next message that has been carried down, as the JSON dialect has it.
    pub fn read(&mut self) -> Option<Value> {
        let bytes = self.down.pop_front()?;
        let message: Value = match self.session.dialect() {
            Dialect::Json => serde_json::from_slice(&bytes).unwrap(),
            Dialect::Binary | Dialect::Compact => rmp_serde::from_slice(&bytes).unwrap(),
        };
        Some(match message.as_array().map(Vec::as_slice) {
            Some([_, re, ok]) => json!({ "re": re, "ok": ok }),
            Some([_, room, _, patch]) => json!({ "ev": "patch", "room": room, "patch": patch }),
            Some([_, room, name, data, from]) => {
                json!({ "ev": "message", "room": room, "name": name, "data": data, "from": from })
            }
            _ => message,
        })
    }
}
