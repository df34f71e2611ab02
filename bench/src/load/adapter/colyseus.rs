//! A client of Colyseus: it reserves a seat over HTTP, and takes it over a WebSocket.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rmp_serde::encode::write_named;
use serde::Deserialize;
use ureq::Agent;

use super::schema::Positions;
use super::{Action, Adapter, Event, Seat};
use crate::load::socket::Socket;

// The first byte of a message.
const JOIN_ROOM: u8 = 10;
const ERROR: u8 = 11;
const LEAVE_ROOM: u8 = 12;
const ROOM_DATA: u8 = 13;
const ROOM_STATE: u8 = 14;
const ROOM_STATE_PATCH: u8 = 15;
const ROOM_DATA_BYTES: u8 = 17;

static HTTP: LazyLock<Agent> = LazyLock::new(|| {
    Agent::config_builder().proxy(None).timeout_global(Some(Duration::from_secs(10))).build().into()
});

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reservation {
    process_id: String,
    room_id: String,
    session_id: String,
}

pub fn enter(seat: &Seat) -> Result<(Socket, Box<dyn Adapter>)> {
    let url = match seat.room {
        Some(room) => format!("http://{}/matchmake/joinById/{room}", seat.server),
        None => format!("http://{}/matchmake/create/{}", seat.server, seat.group.room_type),
    };
    let mut answer = HTTP.post(url).content_type("application/json").send("{}").context("no seat")?;
    let Reservation { process_id, room_id, session_id } =
        serde_json::from_slice(&answer.body_mut().read_to_vec()?)?;
    let socket =
        Socket::connect(seat.server, &format!("/{process_id}/{room_id}?sessionId={session_id}"), None)?;
    Ok((socket, Box::new(Colyseus { room: room_id, positions: seat.is_witness.then(Positions::default) })))
}

struct Colyseus {
    room: String,
    positions: Option<Positions>,
}

impl Adapter for Colyseus {
    fn encode(&mut self, action: Action, out: &mut Vec<u8>) -> Result<()> {
        match action {
            Action::Steer(direction) => {
                out.push(ROOM_DATA);
                write_named(out, "steer")?;
                write_named(out, &direction)?;
            }
            Action::Say(said) => {
                out.push(ROOM_DATA_BYTES);
                write_named(out, "say")?;
                out.extend(said.0);
            }
            Action::Leave => out.push(LEAVE_ROOM),
            Action::Earn { .. } => bail!("Colyseus has no store"),
        }
        Ok(())
    }

    fn decode(&mut self, payload: &[u8], events: &mut Vec<Event>) -> Result<()> {
        match payload {
            [JOIN_ROOM, ..] => {
                events.extend([Event::Answer(&[JOIN_ROOM]), Event::Seated { room: self.room.clone() }]);
            }
            [ROOM_DATA_BYTES, 0xa3, b's', b'a', b'y', said @ ..] => events.push(Event::delivery(said)?),
            [code @ (ROOM_STATE | ROOM_STATE_PATCH), changes @ ..] => {
                events.extend((*code == ROOM_STATE_PATCH).then_some(Event::Patch));
                if self.positions.as_mut().is_some_and(|positions| positions.read(changes, events).is_none())
                {
                    events.push(Event::Unreadable);
                }
            }
            [ERROR, text @ ..] => bail!("the server said {}", text.escape_ascii()),
            _ => bail!("Colyseus sent a message that the generator does not know"),
        }
        Ok(())
    }
}
