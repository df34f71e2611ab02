//! What differs between the servers, as a client sees them: how to get a seat, and the bytes of messages.

mod colyseus;
mod compact;
mod floor;
mod innkeep;
mod schema;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;

use super::socket::Socket;
use crate::contender::Contender;
use crate::workload::{Group, SAID_BYTES};

/// The seat that a client asks for.
pub struct Seat<'a> {
    pub server: SocketAddr,
    pub group: Group,
    /// The room's id, or nothing to open a new room.
    pub room: Option<&'a str>,
    /// Whether patches are decoded, and not just counted.
    pub is_witness: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Steer(Direction),
    Say(Said),
    /// The client's `count`th write to the store.
    Earn {
        count: u64,
    },
    Leave,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Direction {
    pub dx: f64,
    pub dy: f64,
}

/// A relayed message, which holds the time at which it was sent.
#[derive(Clone, Copy, Debug)]
pub struct Said([u8; SAID_BYTES]);

impl Said {
    pub fn at(time: Duration) -> Self {
        let mut bytes = [b'.'; SAID_BYTES];
        bytes[..8].copy_from_slice(&(time.as_nanos() as u64).to_le_bytes());
        Self(bytes)
    }
}

impl Serialize for Said {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

#[derive(Debug, PartialEq)]
pub enum Event {
    Seated {
        room: String,
    },
    /// The protocol wants this sent back.
    Answer(&'static [u8]),
    Patch,
    /// What a witness's patch says of one player's `x` and `y`.
    Position {
        player: u64,
        at: [Option<f64>; 2],
    },
    /// A witness could not decode a patch.
    Unreadable,
    Delivery {
        sent: Duration,
    },
    /// A write is acknowledged, and the stored number is now `count`.
    Stored {
        count: u64,
    },
    Left,
}

impl Event {
    fn delivery(said: &[u8]) -> Result<Self> {
        let time = said.first_chunk().filter(|_| said.len() == SAID_BYTES);
        let time = time.context("a relayed message has changed its length")?;
        Ok(Self::Delivery { sent: Duration::from_nanos(u64::from_le_bytes(*time)) })
    }
}

/// One client's side of a protocol.
pub trait Adapter {
    /// Writes the payload of one binary message.
    fn encode(&mut self, action: Action, out: &mut Vec<u8>) -> Result<()>;

    /// Reads the payload of one message. A refusal by the server is an error.
    fn decode(&mut self, payload: &[u8], events: &mut Vec<Event>) -> Result<()>;
}

/// Connects and asks for the seat. [`Event::Seated`] follows.
pub fn enter(contender: Contender, seat: &Seat) -> Result<(Socket, Box<dyn Adapter>)> {
    match (contender.zone(), contender) {
        (Some(zone), _) => innkeep::enter(zone, seat),
        (None, Contender::Colyseus) => colyseus::enter(seat),
        (None, _) => floor::enter(seat),
    }
}
