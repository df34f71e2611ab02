//! One bot: takes a seat, sends on its schedule, and times what comes back.

use std::collections::VecDeque;
use std::future::pending;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, BufMut};
use innkeep_client::{Client, Error, Event, Events, Reason, Reply, Room, Traffic, Value};
use parking_lot::MutexGuard;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::plan::{Action, PATIENCE, Plan, pick};
use super::tally::{Stage, Tallies, Tally};

/// The name of the messages that bots relay.
const MESSAGE_NAME: &str = "load";
/// A send that is later than this is skipped, so that a stall here does not become a flood there.
const MAX_LATENESS: Duration = Duration::from_secs(1);

/// What all bots of a run share.
pub struct Run {
    pub plan: Plan,
    pub tallies: Tallies,
    /// Tells this run's messages from those of another in the same room, whose clock is not ours.
    id: u64,
    epoch: Instant,
}

/// A bot leaves when there can be no more of these.
pub enum Order {
    /// The bot holds the sender until it has sent all and had every answer.
    Start(Instant, mpsc::Sender<()>),
    Stop,
}

pub struct Bot {
    run: Arc<Run>,
    number: u32,
    client: Client,
    room: Room,
    events: Events,
    shift: Option<Shift>,
    /// One room answers in order, so only the oldest is watched. Each has the time of its send.
    replies: VecDeque<(Instant, Answer)>,
    /// With their numbers.
    unacked: VecDeque<(Instant, u64)>,
}

/// The time from the start until a bot is done.
struct Shift {
    start: Instant,
    sends: u64,
    is_stopped: bool,
    traffic_before: Traffic,
    _busy: mpsc::Sender<()>,
}

enum Answer {
    Relay(Reply<()>),
    Command(Reply<Value>),
}

impl Run {
    pub fn new(plan: Plan) -> Self {
        Self { tallies: Tallies::new(plan.threads), plan, id: rand::random(), epoch: Instant::now() }
    }

    fn stamp(&self, now: Instant, bytes: usize) -> Value {
        let mut data = Vec::with_capacity(bytes);
        data.put_u64(self.id);
        data.put_u64((now - self.epoch).as_micros() as u64);
        data.resize(bytes, 0);
        Value::Bytes(data)
    }

    fn age_of(&self, stamp: &Value) -> Option<Duration> {
        let mut data = stamp.as_bytes()?;
        data.try_get_u64().ok().filter(|&id| id == self.id)?;
        self.epoch.elapsed().checked_sub(Duration::from_micros(data.try_get_u64().ok()?))
    }
}

impl Bot {
    /// It does not resume: a lost connection is a finding.
    pub async fn arrive(run: Arc<Run>, number: u32) -> Result<Self, (Stage, Error)> {
        let plan = &run.plan;
        let login =
            Client::builder(&plan.url, &plan.zone).transports([plan.transport]).data(&plan.login_data);
        let login = login.timeout(PATIENCE).reconnect_for(Duration::ZERO).connect();
        let (client, events) = login.await.map_err(|error| (Stage::Login, error))?;
        match client.join_with(plan.target(), &plan.options).await {
            Ok(room) => {
                let (shift, replies, unacked) = Default::default();
                Ok(Self { run, number, client, room, events, shift, replies, unacked })
            }
            Err(error) => {
                client.close().await;
                Err((Stage::Join, error))
            }
        }
    }

    pub fn room(&self) -> &Room {
        &self.room
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    pub async fn play(mut self, mut orders: mpsc::UnboundedReceiver<Order>) {
        let mut timer = pin!(sleep_until(Instant::now()));
        loop {
            if self.is_done() {
                self.end_shift();
            }
            let due = self.next_due();
            if let Some(due) = due.filter(|&due| due != timer.deadline()) {
                timer.as_mut().reset(due);
            }
            // Reading comes first, so that a bot that cannot keep up shows it by sending late.
            tokio::select! {
                biased;
                event = self.events.next() => if !event.is_some_and(|event| self.hear(event)) {
                    break self.replies.clear();
                },
                (sent_at, outcome) = oldest(&mut self.replies) => self.answered(sent_at, outcome),
                order = orders.recv() => match order {
                    Some(order) => self.obey(order),
                    None => break self.give_up_waiting(),
                },
                () = &mut timer, if due.is_some() => self.send(timer.deadline()),
            }
        }
        self.end_shift();
        self.leave().await;
    }

    fn next_due(&self) -> Option<Instant> {
        let shift = self.shift.as_ref().filter(|shift| !shift.is_stopped)?;
        Some(shift.start + self.run.plan.due(self.number, shift.sends)?)
    }

    fn is_done(&self) -> bool {
        self.shift.as_ref().is_some_and(|shift| shift.is_stopped)
            && self.replies.is_empty()
            && self.unacked.is_empty()
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Start(start, _busy) => {
                let traffic_before = self.client.traffic();
                self.shift = Some(Shift { start, sends: 0, is_stopped: false, traffic_before, _busy });
            }
            Order::Stop => {
                // What was due is still sent, or counted as skipped.
                let now = Instant::now();
                while let Some(due) = self.next_due().filter(|&due| due <= now) {
                    self.send(due);
                }
                self.shift.iter_mut().for_each(|shift| shift.is_stopped = true);
            }
        }
    }

    fn send(&mut self, due: Instant) {
        let Some(shift) = &mut self.shift else { return };
        shift.sends += 1;
        let (now, since_start) = (Instant::now(), due - shift.start);
        self.tally().lateness.note(now - due);
        if now - due > MAX_LATENESS {
            self.tally().skipped += 1;
            return;
        }
        self.tally().sent += 1;
        match &self.run.plan.action {
            Action::Relay { bytes } => {
                let reply = self.room.relay(MESSAGE_NAME, self.run.stamp(now, *bytes));
                self.replies.push_back((now, Answer::Relay(reply)));
            }
            Action::Command { name, args } => {
                let reply = self.room.call(name, pick(args, self.number, since_start));
                self.replies.push_back((now, Answer::Command(reply)));
            }
            Action::Input(inputs) => match self.room.input(pick(inputs, self.number, since_start)) {
                Ok(seq) => self.unacked.extend(seq.map(|seq| (now, seq))),
                Err(error) => self.fail(Stage::Send, &error),
            },
        }
    }

    fn answered(&mut self, sent_at: Instant, outcome: Result<(), Error>) {
        if let Err(error) = outcome {
            return self.fail(Stage::Send, &error);
        }
        let mut tally = self.tally();
        tally.answers.note(sent_at.elapsed());
        tally.replies += u64::from(matches!(self.run.plan.action, Action::Command { .. }));
    }

    /// Returns whether the bot plays on.
    fn hear(&mut self, event: Event) -> bool {
        match event {
            Event::Message(message) => self.count_message(&message.data),
            Event::Changed(change) if self.shift.is_some() => {
                let mut tally = self.run.tallies.of(self.number);
                tally.patches += 1;
                while let Some((sent_at, _)) = self.unacked.pop_front_if(|(_, seq)| Some(*seq) <= change.ack)
                {
                    tally.answers.note(sent_at.elapsed());
                }
            }
            Event::Error(error) => {
                // A refused input is never acked. It does not say which it was, and the newest is the likeliest.
                self.unacked.pop_back();
                self.fail(Stage::Send, &error);
            }
            // A script has moved it. The new room will never ack the old one's inputs.
            Event::Joined { room } if let Some(room) = self.client.room(&room) => {
                self.room = room;
                self.unacked.clear();
            }
            Event::Left(left) if left.room == self.room.id() => {
                let code = match left.reason {
                    Reason::Moved | Reason::Disconnected => return true,
                    Reason::Kicked => "kicked",
                    _ => "room_closed",
                };
                self.tally().fail(
                    Stage::Play,
                    code,
                    left.message.as_deref().unwrap_or("a bot lost its seat"),
                    1,
                );
                return false;
            }
            Event::Closed(Some(cause)) => self.fail(Stage::Play, &cause),
            _ => {}
        }
        true
    }

    /// Those of other bots count whenever they come, and the rest only during the shift.
    fn count_message(&self, data: &Value) {
        let (age, mut tally) = (self.run.age_of(data), self.tally());
        tally.messages += u64::from(age.is_some() || self.shift.is_some());
        age.into_iter().for_each(|age| tally.deliveries.note(age));
    }

    fn give_up_waiting(&mut self) {
        let unanswered = self.replies.drain(..).len() + self.unacked.drain(..).len();
        self.tally().fail(
            Stage::Send,
            "no_answer",
            "no answer had come when the run ended",
            unanswered as u64,
        );
    }

    fn end_shift(&mut self) {
        if let Some(Shift { traffic_before: before, .. }) = &self.shift {
            let (after, mut tally) = (self.client.traffic(), self.tally());
            tally.sent_bytes += after.sent_bytes - before.sent_bytes;
            tally.received_bytes += after.received_bytes - before.received_bytes;
        }
        self.shift = None;
    }

    /// The reply to a logout comes behind all that the room had for this bot, so no delivery goes uncounted.
    async fn leave(mut self) {
        self.client.close().await;
        while let Some(event) = self.events.try_next() {
            if let Event::Message(message) = event {
                self.count_message(&message.data);
            }
        }
    }

    fn fail(&self, during: Stage, error: &Error) {
        self.tally().fail(during, error.code(), error.message(), 1);
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.run.tallies.of(self.number)
    }
}

async fn oldest(replies: &mut VecDeque<(Instant, Answer)>) -> (Instant, Result<(), Error>) {
    let answered = match replies.front_mut() {
        Some((sent_at, Answer::Relay(reply))) => (*sent_at, reply.await),
        Some((sent_at, Answer::Command(reply))) => (*sent_at, reply.await.map(drop)),
        None => pending().await,
    };
    replies.pop_front();
    answered
}
