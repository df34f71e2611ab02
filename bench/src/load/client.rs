//! One simulated player.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::adapter::{self, Action, Adapter, Direction, Event, Said, Seat};
use super::socket::{BINARY, Socket};
use super::tally::Tally;
use super::witness::Witness;
use crate::contender::Contender;
use crate::workload::{Group, Play};

const TURN_RADIANS_PER_SECOND: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Joining,
    Seated,
    Leaving,
    Gone,
}

/// Space that all clients use in turn.
pub struct Scratch {
    read: Vec<u8>,
    events: Vec<Event>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { read: vec![0; 64 * 1024], events: Vec::new() }
    }
}

pub struct Client {
    pub socket: Socket,
    pub stage: Stage,
    /// The id of its room, once it has been seated.
    pub room: Option<String>,
    pub group: Group,
    adapter: Box<dyn Adapter>,
    first_heading: f64,
    last_patch: Option<Duration>,
    witness: Option<Witness>,
    writes: u64,
    /// When each write that is not yet acknowledged was sent.
    unacknowledged: VecDeque<Duration>,
}

impl Client {
    pub fn enter(contender: Contender, seat: &Seat, first_heading: f64) -> Result<Self> {
        let (socket, adapter) = adapter::enter(contender, seat)?;
        Ok(Self {
            socket,
            stage: Stage::Joining,
            room: None,
            group: seat.group,
            adapter,
            first_heading,
            last_patch: None,
            witness: seat.group.play.period().filter(|_| seat.is_witness).map(Witness::new),
            writes: 0,
            unacknowledged: VecDeque::new(),
        })
    }

    /// Sends the next message of its play.
    pub fn act(&mut self, now: Duration, tally: &mut Tally) -> Result<()> {
        let action = match self.group.play {
            Play::Walk { .. } => {
                let (dy, dx) = (self.first_heading + now.as_secs_f64() * TURN_RADIANS_PER_SECOND).sin_cos();
                Action::Steer(Direction { dx, dy })
            }
            Play::Relay { .. } => {
                tally.sent(now, self.group.room_size as u64 - 1);
                Action::Say(Said::at(now))
            }
            Play::Store | Play::StoreFlatOut => {
                tally.sent(now, 1);
                self.unacknowledged.push_back(now);
                self.writes += 1;
                Action::Earn { count: self.writes }
            }
            Play::Visit => {
                self.stage = Stage::Leaving;
                Action::Leave
            }
            Play::Idle => return Ok(()),
        };
        let mut payload = Vec::with_capacity(128);
        self.adapter.encode(action, &mut payload)?;
        self.socket.send(BINARY, &payload)
    }

    /// Reads what has arrived. Times count from `epoch`.
    pub fn listen(&mut self, epoch: Instant, tally: &mut Tally, scratch: &mut Scratch) -> Result<()> {
        let Scratch { read, events } = scratch;
        events.clear();
        let is_open = self.socket.receive(read, |message| self.adapter.decode(message, events))?;
        let now = epoch.elapsed();
        for event in events.drain(..) {
            self.hear(event, now, tally)?;
        }
        if !is_open {
            ensure!(matches!(self.stage, Stage::Leaving | Stage::Gone), "the server closed a connection");
            self.stage = Stage::Gone;
        }
        Ok(())
    }

    fn hear(&mut self, event: Event, now: Duration, tally: &mut Tally) -> Result<()> {
        let is_measured = tally.window.contains(&now);
        match event {
            Event::Seated { room } => {
                (self.stage, self.room) = (Stage::Seated, Some(room));
                if self.group.play == Play::Visit {
                    self.act(now, tally)?;
                }
            }
            Event::Answer(answer) => self.socket.send(BINARY, answer)?,
            Event::Patch => {
                if let Play::Walk { tick, .. } = self.group.play {
                    tally.patched(self.last_patch.replace(now), now, tick);
                    tally.witnessed_patches += u64::from(is_measured && self.witness.is_some());
                }
            }
            Event::Position { player, at } => {
                let is_step = self.witness.as_mut().is_some_and(|witness| witness.sees_step(player, at));
                tally.witnessed_steps += u64::from(is_measured && is_step);
            }
            Event::Unreadable => tally.note_error("a patch could not be decoded".to_owned()),
            Event::Delivery { sent } => tally.answered(sent, now),
            Event::Stored { count } => {
                let sent = self.unacknowledged.pop_front().context("a write was acknowledged twice")?;
                let acknowledged = self.writes - self.unacknowledged.len() as u64;
                ensure!(count == acknowledged, "a stored number is not the count of its writes");
                tally.answered(sent, now);
                if self.group.play == Play::StoreFlatOut {
                    self.act(now, tally)?;
                }
            }
            Event::Left => self.stage = Stage::Gone,
        }
        Ok(())
    }
}
