//! The session's side of a room: its view, and the numbers of its inputs.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::event::Teller;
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
        Self { ticket, view, seq, seen: None, is_stale: false }
    }

    pub fn ticket(&self) -> Ticket {
        self.ticket.clone()
    }

    /// A ticket of an earlier seat in the same room does not speak for this one.
    pub fn honours(&self, ticket: &Ticket) -> bool {
        self.ticket.view.same_channel(&ticket.view)
    }

    /// The view is copied only if the game still holds the last one.
    pub fn apply(&self, Patch { room, time, patch, ack }: Patch, teller: &Teller) {
        self.view.send_modify(|view| {
            teller.tell(Event::Changed(Arc::make_mut(view).apply(room, time, patch, ack)))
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
        self.is_stale = false;
        self.ticket.set_history(history);
        self.set_rules(rules, teller);
        let patch = self.view.borrow().to_value().diff(&view).unwrap_or(Value::Map(Map::new()));
        // The server has dropped the inputs that had not run.
        self.apply(Patch { room, time, patch, ack: Some(self.seq) }, teller);
    }
}
