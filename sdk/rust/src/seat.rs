//! The session's side of a room: its view, the numbers of its inputs, and its media.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::event::Teller;
use crate::media::roster::Roster;
use crate::moves::Moves;
use crate::wire::{Patch, Seating};
use crate::{Chat, Event, Map, Rules, Text, Value, View};

pub struct Seat {
    ticket: Ticket,
    view: watch::Sender<Arc<View>>,
    /// Of the last input.
    pub seq: u64,
    /// The room time that the game draws others at.
    pub seen: Option<f64>,
    /// From a fresh resume until the room's `joined`, while it takes no input.
    pub is_stale: bool,
    pub media: Roster,
    moves: Moves,
}

/// What a handle on a room holds.
#[derive(Clone)]
pub struct Ticket {
    pub room: Text,
    pub name: Text,
    pub view: watch::Receiver<Arc<View>>,
    pub history: Arc<Mutex<Vec<Chat>>>,
}

impl Ticket {
    fn set_history(&self, lines: Vec<Chat>) {
        *self.history.lock() =
            lines.into_iter().map(|line| Chat { room: Some(self.room.clone()), ..line }).collect();
    }
}

impl Seat {
    pub fn new(Seating { room, name, view, time, rules, history }: Seating, seq: u64) -> Self {
        let (view, receiver) = watch::channel(Arc::new(View::new(view, time, rules)));
        let ticket = Ticket { room, name, view: receiver, history: Arc::default() };
        ticket.set_history(history);
        Self {
            ticket,
            view,
            seq,
            seen: None,
            is_stale: false,
            media: Roster::default(),
            moves: Moves::default(),
        }
    }

    pub fn ticket(&self) -> Ticket {
        self.ticket.clone()
    }

    /// A ticket of an earlier seat in the same room does not speak for this one.
    pub fn honours(&self, ticket: &Ticket) -> bool {
        self.ticket.view.same_channel(&ticket.view)
    }

    pub fn wants_datagrams(&self) -> bool {
        self.view.borrow().rules.datagrams
    }

    /// The stream's message of this number.
    pub fn take_patch(&mut self, mut patch: Patch, number: u64, own_id: &str, teller: &Teller) {
        let has_streams = patch.patch.as_map().is_some_and(|parts| parts.contains_key("streams"));
        self.moves.mend(&mut patch.patch, number);
        self.apply(patch, teller);
        if has_streams {
            self.media.note_streams(&self.view.borrow().streams, own_id);
        }
    }

    pub fn take_moves(&mut self, moves: Patch, after: u64, read: u64, teller: &Teller) {
        let moves = self.moves.admit(moves, after, read, &self.view.borrow());
        if let Some(moves) = moves {
            self.apply(moves, teller);
        }
    }

    pub fn note_drop(&mut self) {
        self.moves = Moves::default();
        self.media.note_drop();
    }

    pub fn note_fresh_resume(&mut self) {
        self.is_stale = true;
        self.media.note_fresh_resume();
    }

    /// The view is copied only if the game still holds the last one.
    fn apply(&self, Patch { room, time, patch, ack }: Patch, teller: &Teller) {
        self.view.send_modify(|view| {
            let view = Arc::make_mut(view);
            let change = view.apply(room, time, patch, ack);
            view.time = self.moves.latest(time);
            teller.tell(Event::Changed(change));
        });
    }

    pub fn set_rules(&self, rules: Rules, teller: &Teller) {
        if self.view.borrow().rules != rules {
            self.view.send_modify(|view| Arc::make_mut(view).rules = rules);
            teller.tell(Event::RulesChanged { room: self.ticket.room.clone() });
        }
    }

    /// Takes a whole new view as one patch, so that a game that follows the changes carries on.
    pub fn renew(&mut self, Seating { room, view, time, rules, history, .. }: Seating, teller: &Teller) {
        (self.is_stale, self.moves) = (false, Moves::default());
        self.ticket.set_history(history);
        self.set_rules(rules, teller);
        let patch = self.view.borrow().to_value().diff(&view).unwrap_or(Value::Map(Map::new()));
        // The server has dropped the inputs that had not run.
        self.apply(Patch { room, time, patch, ack: Some(self.seq) }, teller);
    }
}
