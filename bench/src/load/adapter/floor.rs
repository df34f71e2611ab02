//! A client of the floor.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, bail};

use super::{Action, Adapter, Event, Seat};
use crate::floor::{SAID, STEP, WELCOME};
use crate::load::socket::Socket;
use crate::workload::{Play, SAID_BYTES};

/// What a patch spends on a player, were it an id and two 32-bit floats.
const BYTES_PER_PLAYER: usize = 10;

pub fn enter(seat: &Seat) -> Result<(Socket, Box<dyn Adapter>)> {
    static ROOMS: AtomicU64 = AtomicU64::new(0);
    let room = seat.room.map_or_else(|| ROOMS.fetch_add(1, Ordering::Relaxed).to_string(), str::to_owned);
    let behaviour = match seat.group.play {
        Play::Walk { tick, in_view } => {
            format!("&tick_ms={}&patch_bytes={}", tick.as_millis(), in_view * BYTES_PER_PLAYER)
        }
        Play::Relay { flush_ms } => format!("&flush_ms={flush_ms}"),
        _ => String::new(),
    };
    let socket = Socket::connect(seat.server, &format!("/?room={room}{behaviour}"), None)?;
    Ok((socket, Box::new(Floor { room })))
}

struct Floor {
    room: String,
}

impl Adapter for Floor {
    fn encode(&mut self, action: Action, out: &mut Vec<u8>) -> Result<()> {
        match action {
            Action::Steer(direction) => {
                out.push(STEP);
                rmp_serde::encode::write_named(out, &direction)?;
            }
            Action::Say(said) => {
                out.push(SAID);
                out.extend(said.0);
            }
            Action::Earn { .. } | Action::Leave => bail!("a client of the floor cannot {action:?}"),
        }
        Ok(())
    }

    fn decode(&mut self, payload: &[u8], events: &mut Vec<Event>) -> Result<()> {
        match payload {
            [WELCOME] => events.push(Event::Seated { room: self.room.clone() }),
            [STEP, ..] => events.push(Event::Patch),
            [SAID, messages @ ..] => {
                for said in messages.chunks(SAID_BYTES) {
                    events.push(Event::delivery(said)?);
                }
            }
            _ => bail!("the floor sent a frame that the generator does not know"),
        }
        Ok(())
    }
}
