//! The load generator: a crowd of clients on one thread.
//!
//! Each client sends by the clock, at a phase of its own, however slow the server is. While they play, the
//! thread never sleeps. So messages leave one by one as they would from separate machines, and the server
//! does not pay for waking the generator, which over a network it would not.

mod adapter;
mod client;
mod socket;
mod tally;
mod witness;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::TAU;
use std::io::ErrorKind;
use std::net::{Shutdown, SocketAddr};
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use mio::{Events, Interest, Poll, Token};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use self::adapter::Seat;
use self::client::{Client, Scratch, Stage};
pub use self::tally::{Delays, Tally};
use crate::contender::Contender;
use crate::workload::{Group, Play, ROOM_SIZE};

/// The most sends, and the most reads, before the other kind has its turn.
const BATCH: usize = 32;
const MOST_JOINING: usize = 128;
const JOIN_TIME: Duration = Duration::from_secs(20);
/// The longest sleep, when no client sends by the clock.
const NAP: Duration = Duration::from_millis(1);

pub struct Crowd {
    contender: Contender,
    server: SocketAddr,
    epoch: Instant,
    poll: Poll,
    ready: Events,
    scratch: Scratch,
    chance: ChaCha8Rng,
    /// Each with the index of its group's tally.
    clients: Vec<(Client, usize)>,
    /// The clients that are joining or leaving.
    in_transit: usize,
    /// When each client next sends.
    agenda: BinaryHeap<Reverse<(Duration, usize)>>,
    /// One for each group, in the order that they were seated.
    pub tallies: Vec<Tally>,
    /// The generator's own time in sending and reading, since it began.
    pub busy: Duration,
    /// How long after their time the measured messages were sent.
    pub lateness: Delays,
}

impl Crowd {
    pub fn new(contender: Contender, server: SocketAddr) -> Result<Self> {
        Ok(Self {
            contender,
            server,
            epoch: Instant::now(),
            poll: Poll::new()?,
            ready: Events::with_capacity(BATCH),
            scratch: Scratch::default(),
            chance: ChaCha8Rng::seed_from_u64(0),
            clients: Vec::new(),
            in_transit: 0,
            agenda: BinaryHeap::new(),
            tallies: Vec::new(),
            busy: Duration::ZERO,
            lateness: Delays::default(),
        })
    }

    pub fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    /// Opens the group's rooms and fills them. Nobody plays yet.
    pub fn seat(&mut self, group: Group) -> Result<()> {
        self.tallies.push(Tally::default());
        let (tally, first, began) = (self.tallies.len() - 1, self.clients.len(), self.now());
        let rooms = group.rooms();
        // Rooms that opened together would tick together, which those of a real game do not.
        let spacing = group.play.period().unwrap_or_default() / rooms as u32;
        for number in 0..rooms {
            self.run_until(began + spacing * number as u32)?;
            self.admit(group, tally, None, number * group.room_size)?;
        }
        self.await_transit(0)?;
        for number in (0..group.clients).filter(|number| number % group.room_size != 0) {
            let room = self.clients[first + number / group.room_size].0.room.clone();
            self.admit(group, tally, room.as_deref(), number)?;
        }
        self.await_transit(0)
    }

    /// Proves that the first room is still open, by taking a seat in it.
    pub fn revisit(&mut self) -> Result<()> {
        let (Client { group, room, .. }, tally) = self.clients.first().context("no room was opened")?;
        self.admit(*group, *tally, room.clone().as_deref(), 0)?;
        self.await_transit(0)
    }

    fn admit(&mut self, group: Group, tally: usize, room: Option<&str>, number: usize) -> Result<()> {
        // The floor's patches are filler.
        let has_positions = matches!(group.play, Play::Walk { .. }) && self.contender != Contender::Floor;
        let is_witness = has_positions && number.is_multiple_of(ROOM_SIZE);
        let seat = Seat { server: self.server, group, room, is_witness };
        let mut client = Client::enter(self.contender, &seat, self.chance.random::<f64>() * TAU)?;
        let index = self.clients.len();
        self.poll.registry().register(&mut client.socket.stream, Token(index), Interest::READABLE)?;
        self.clients.push((client, tally));
        self.in_transit += 1;
        // Its first message may have come with the handshake, and then the socket will not announce it.
        self.listen(index);
        self.turn(Duration::ZERO)?;
        // Visitors that overlapped would leave the memory of their connections in that of the rooms.
        self.await_transit(if group.play == Play::Visit { 0 } else { MOST_JOINING })
    }

    fn await_transit(&mut self, at_most: usize) -> Result<()> {
        let deadline = self.now() + JOIN_TIME;
        while self.in_transit > at_most {
            ensure!(self.now() < deadline, "{} clients got no seat in {JOIN_TIME:?}", self.in_transit);
            self.turn(NAP)?;
        }
        match self.tallies.iter().find_map(|tally| tally.errors.first()) {
            Some(error) => bail!("while clients took their seats, {error}"),
            None => Ok(()),
        }
    }

    /// Sets everyone playing. What happens in `window` is tallied.
    pub fn start(&mut self, window: &Range<Duration>) {
        self.tallies.iter_mut().for_each(|tally| tally.window = window.clone());
        let now = self.now();
        for (index, (client, _)) in self.clients.iter().enumerate() {
            if client.stage == Stage::Seated {
                let phase = client.group.play.period().unwrap_or_default().mul_f64(self.chance.random());
                self.agenda.push(Reverse((now + phase, index)));
            }
        }
    }

    pub fn run_until(&mut self, end: Duration) -> Result<()> {
        while let Some(left) = end.checked_sub(self.now()) {
            self.turn(if self.agenda.is_empty() && left > NAP { NAP } else { Duration::ZERO })?;
        }
        Ok(())
    }

    /// Plays on until all that was sent in the window is answered, or until `end`.
    pub fn settle(&mut self, end: Duration) -> Result<()> {
        while self.now() < end && self.tallies.iter().any(|tally| tally.settled < tally.owed) {
            self.turn(Duration::ZERO)?;
        }
        Ok(())
    }

    /// The bytes that the first group has read and written so far.
    pub fn traffic(&self) -> (u64, u64) {
        let sockets = self.clients.iter().filter(|(_, tally)| *tally == 0).map(|(client, _)| &client.socket);
        sockets.fold((0, 0), |(read, written), each| (read + each.bytes_read, written + each.bytes_written))
    }

    fn turn(&mut self, patience: Duration) -> Result<()> {
        let polled = self.now();
        match self.poll.poll(&mut self.ready, Some(patience)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            outcome => outcome?,
        }
        let began = if patience.is_zero() { polled } else { self.now() };
        let ready: Vec<usize> = self.ready.iter().map(|event| event.token().0).collect();
        ready.iter().for_each(|&index| self.listen(index));
        let sent = (0..BATCH).take_while(|_| self.send_next()).count();
        if sent + ready.len() > 0 {
            self.busy += self.now() - began;
        }
        Ok(())
    }

    /// Returns whether a message was due.
    fn send_next(&mut self) -> bool {
        let now = self.now();
        let Some(&Reverse((due, index))) = self.agenda.peek().filter(|next| next.0.0 <= now) else {
            return false;
        };
        self.agenda.pop();
        let (client, tally) = &self.clients[index];
        if let Some(period) = client.group.play.period() {
            self.agenda.push(Reverse((due + period, index)));
        }
        if self.tallies[*tally].window.contains(&now) {
            self.lateness.record(now - due);
        }
        self.with_client(index, |client, tally, _| client.act(now, tally));
        true
    }

    fn listen(&mut self, index: usize) {
        let epoch = self.epoch;
        self.with_client(index, |client, tally, scratch| client.listen(epoch, tally, scratch));
    }

    /// Runs a step of a client that is still there, and ends one whose step fails.
    fn with_client(
        &mut self,
        index: usize,
        step: impl FnOnce(&mut Client, &mut Tally, &mut Scratch) -> Result<()>,
    ) {
        let (client, tally) = &mut self.clients[index];
        if client.stage == Stage::Gone {
            return;
        }
        let is_in_transit = |client: &Client| matches!(client.stage, Stage::Joining | Stage::Leaving);
        self.in_transit -= usize::from(is_in_transit(client));
        if let Err(error) = step(client, &mut self.tallies[*tally], &mut self.scratch) {
            self.tallies[*tally].note_error(format!("{error:#}"));
            client.stage = Stage::Gone;
        }
        self.in_transit += usize::from(is_in_transit(client));
        if client.stage == Stage::Gone {
            client.socket.stream.shutdown(Shutdown::Both).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn all_that_is_said_on_the_floor_reaches_each_of_the_others_once() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = listener.local_addr().unwrap();
        std::thread::spawn(|| crate::floor::serve_on(listener));
        for flush_ms in [0, 10] {
            let mut crowd = Crowd::new(Contender::Floor, server).unwrap();
            crowd.seat(Group { room_size: 3, play: Play::Relay { flush_ms }, ..Group::arena(6) }).unwrap();
            crowd.start(&(Duration::ZERO..Duration::MAX));
            while crowd.tallies[0].owed < 12 && crowd.tallies[0].errors.is_empty() {
                crowd.turn(NAP).unwrap();
            }
            crowd.tallies[0].window.end = crowd.now() + Duration::from_nanos(1);
            crowd.settle(crowd.now() + Duration::from_secs(60)).unwrap();
            let Tally { owed, settled, errors, .. } = &crowd.tallies[0];
            assert_eq!((settled, errors.first()), (owed, None));
        }
    }
}
