//! A client that resumes as the protocol's manual says, under a [`Player`].

use std::collections::VecDeque;

use innkeep_core::protocol::Dialect;
use serde_json::{Value, json};

use super::Tally;
use super::player::Player;
use crate::session::wire::Wire;
use crate::zone::Zones;

/// No request of a player's has it.
const RESUME_ID: i64 = -1;

pub struct Client {
    pub player: Player,
    pub wire: Option<Wire>,
    dialect: Dialect,
    token: Value,
    /// `None` while the next resume has to be fresh.
    stream: Option<Value>,
    is_resuming: bool,
    received: u64,
    /// Requests that the server is known to have taken, and those after them.
    confirmed: u64,
    unconfirmed: VecDeque<Value>,
}

impl Client {
    pub fn new(wire: Wire, welcome: &Value, reloads: bool) -> Self {
        Self {
            player: Player::new(welcome["user"]["id"].as_str().unwrap().into(), reloads),
            dialect: wire.session.dialect(),
            wire: Some(wire),
            token: welcome["resume"].clone(),
            stream: Some(0.into()),
            is_resuming: false,
            received: 0,
            confirmed: 0,
            unconfirmed: VecDeque::new(),
        }
    }

    pub fn is_online(&self) -> bool {
        self.wire.is_some() && !self.is_resuming
    }

    /// While it is offline, the request waits for the next resume.
    pub fn send(&mut self, request: Value) {
        if let Some(wire) = self.wire.as_mut().filter(|_| !self.is_resuming) {
            wire.up.push_back(request.clone());
        }
        self.unconfirmed.push_back(request);
    }

    pub fn acknowledge(&mut self) {
        let ping = self.player.ping(self.received);
        self.send(ping);
    }

    pub fn forget_counts(&mut self) {
        self.stream = None;
    }

    pub fn reconnect(&mut self, zones: &Zones) {
        self.wire = Some(Wire::new(zones, self.dialect));
        self.ask_to_resume();
    }

    fn ask_to_resume(&mut self) {
        let received = self.stream.as_ref().map(|_| self.received);
        let resume = json!({
            "op": "resume", "id": RESUME_ID, "token": self.token, "received": received, "stream": self.stream,
        });
        self.wire.as_mut().unwrap().up.push_back(resume);
        self.is_resuming = true;
    }

    /// Reads up to `limit` messages.
    pub fn read(&mut self, limit: usize, tally: &mut Tally) {
        for _ in 0..limit {
            let Some(message) = self.wire.as_mut().and_then(Wire::read) else { return };
            if message["ev"] == "bye" {
                assert!(
                    ["shutting_down", "replaced"].contains(&message["code"].as_str().unwrap()),
                    "{message}"
                );
                self.wire = None;
            } else if self.is_resuming {
                self.resumed(&message, tally);
            } else {
                self.received += 1;
                if let Some(taken) = message["ok"]["received"].as_u64() {
                    tally.note("acknowledgement");
                    self.confirm(taken.max(self.confirmed));
                }
                self.player.hear(&message, tally);
            }
        }
    }

    fn resumed(&mut self, answer: &Value, tally: &mut Tally) {
        assert_eq!(answer["re"], RESUME_ID, "{answer} came before the answer to `resume`");
        match (answer["error"]["code"].as_str(), &self.stream) {
            (Some("shutting_down"), _) => return self.wire = None,
            // A fresh resume that it had given up on has reached the server after all.
            (Some("resume_expired"), Some(_)) if self.player.reloads => {
                self.forget_counts();
                return self.ask_to_resume();
            }
            (Some(_), _) => panic!("{answer} refuses a good resume"),
            (None, Some(_)) => {
                tally.note("exact resume");
                self.confirm(answer["ok"]["received"].as_u64().unwrap());
            }
            (None, None) => {
                tally.note("fresh resume");
                (self.stream, self.received, self.confirmed) = (Some(answer["ok"]["stream"].clone()), 0, 0);
                self.unconfirmed.clear();
                self.player.start_afresh(serde_json::from_value(answer["ok"]["rooms"].clone()).unwrap());
            }
        }
        if !self.unconfirmed.is_empty() {
            tally.note("requests sent again");
        }
        self.wire.as_mut().unwrap().up.extend(self.unconfirmed.iter().cloned());
        self.is_resuming = false;
    }

    fn confirm(&mut self, taken: u64) {
        let possible = self.confirmed..=self.confirmed + self.unconfirmed.len() as u64;
        assert!(possible.contains(&taken), "the server counts {taken} requests, and not {possible:?}");
        self.unconfirmed.drain(..(taken - self.confirmed) as usize);
        self.confirmed = taken;
    }
}
