//! What a script asks of the world outside its room, and the replies that wait for the answers.

use std::collections::BTreeMap;

use super::script::Returned;
use super::{Level, Report, Room, Ticket};
use crate::id::UserId;
use crate::protocol::{Event, Outgoing, RequestId};
use crate::refusal::{Code, Refusal};
use crate::snapshot::codec::{Reader, Stored, stored_enum};
use crate::snapshot::{Unreadable, read_local};
use crate::value::{Export, Text, Value};

/// So that an answer to a call which the room has forgotten in a crash is not taken for that to a later one.
const IDS_SKIPPED_BY_A_CRASH: u64 = 1 << 20;

/// Each holds the script's options, checked.
#[derive(Debug)]
pub enum Call {
    Http(Value),
    CreateRoom(Value),
    FindRooms(Value),
    FindUsers(Value),
    /// The handler's writes never reached the disk, so it must not go out.
    Disowned,
}

#[derive(Default)]
pub(crate) struct Calls {
    pub pending: BTreeMap<u64, Pending>,
    pub last_id: u64,
    /// Who waits for the running handler, until that defers, and how often it has been deferred so far.
    pub waiter: Option<(Waiter, u8)>,
}

#[derive(Clone)]
pub(crate) struct Pending {
    pub function: Text,
    pub data: Value,
    pub waiter: Option<(Waiter, u8)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Waiter {
    Command(UserId, RequestId),
    Login(UserId),
    Question(Ticket),
}

stored_enum!(Waiter { 0 => Command(user, request), 1 => Login(user), 2 => Question(ticket) });

impl Call {
    /// The answer to one that has none of its own.
    pub fn failure(code: &str, message: &str) -> Value {
        Value::map([("ok", false.into()), ("error", code.into()), ("message", message.into())])
    }

    pub fn interrupted() -> Value {
        Self::failure("interrupted", "the server stopped before there was an answer")
    }
}

impl Calls {
    pub(super) fn pack(&self) -> Vec<u8> {
        let mut out = Vec::new();
        if self.last_id > 0 {
            self.last_id.write(&mut out);
        }
        for (&id, Pending { function, data, waiter }) in &self.pending {
            (id, function.clone(), *waiter).write(&mut out);
            data.write(&mut out);
        }
        out
    }

    pub(super) fn unpack(bytes: &[u8]) -> Result<Self, Unreadable> {
        let mut from = Reader::new(bytes);
        let mut calls = Self { last_id: super::unpack::counter(from.take()?)?, ..Self::default() };
        while !from.is_empty() {
            let (id, function, waiter) = from.take()?;
            calls.pending.insert(id, Pending { function, waiter, data: read_local(&mut from)? });
        }
        Ok(calls)
    }

    /// The user's requests that will now get no reply from their handlers.
    pub(super) fn abandon_commands(&mut self, user: UserId) -> Vec<RequestId> {
        let is_theirs =
            |(waiter, _): &mut (Waiter, u8)| matches!(*waiter, Waiter::Command(caller, _) if caller == user);
        let waiters = self.pending.values_mut().filter_map(|pending| pending.waiter.take_if(is_theirs));
        waiters
            .map(|(waiter, _)| if let Waiter::Command(_, request) = waiter { request } else { None })
            .collect()
    }
}

pub(super) fn outcome_unknown(request: RequestId) -> Event {
    Event::refusal(request, Code::OUTCOME_UNKNOWN.because("you left before the game had its answer"))
}

impl Room {
    /// The ids of the calls that have had no answer.
    pub fn pending_calls(&self) -> Vec<u64> {
        self.world.calls.pending.keys().copied().collect()
    }

    /// Runs a handler whose result is the waiter's answer, unless it defers.
    pub(super) fn run_for(&mut self, waiter: Waiter, deferrals: u8, function: &str, args: &[Value]) {
        if let Waiter::Login(user) = waiter {
            return self.go_on_with_login(user, deferrals, function, args);
        }
        self.world.calls.waiter = Some((waiter, deferrals));
        let outcome = self.run(function, args, Some(Export::strict()));
        if self.world.calls.waiter.take().is_some() || outcome.is_err() {
            self.tell_waiter(waiter, outcome);
        }
    }

    pub(super) fn tell_waiter(&mut self, waiter: Waiter, outcome: Result<Returned, Refusal>) {
        let used_store = outcome.as_ref().is_ok_and(|returned| returned.used_store);
        let outcome = outcome.map(|returned| returned.value);
        match waiter {
            Waiter::Command(user, request) => {
                if let Some(event) = Event::answer(request, outcome) {
                    self.send_to(user, &Outgoing::from_handler(event, used_store));
                }
            }
            Waiter::Login(user) => self.end_login(user, outcome.map(drop)),
            Waiter::Question(ticket) => self.unsent.reports.push(Report::Answer(ticket, outcome)),
        }
    }

    pub(super) fn receive_answer(&mut self, call: u64, answer: Value) {
        let Some(Pending { function, data, waiter }) = self.world.calls.pending.remove(&call) else { return };
        let args = [self.this(), answer, data];
        match waiter {
            _ if !self.defines(&function) => {
                self.log.trouble(
                    Level::Warn,
                    format!("an answer was dropped: the script no longer has `{function}`"),
                );
                waiter
                    .into_iter()
                    .for_each(|(waiter, _)| self.tell_waiter(waiter, Err(Refusal::script_error())));
            }
            Some((waiter, deferrals)) => self.run_for(waiter, deferrals, &function, &args),
            None => self.notify(&function, &args),
        }
        self.note_if_empty();
    }

    /// For a room that is back from disk. Whoever waited has been told, or has had to start afresh.
    pub(super) fn interrupt_calls(&mut self, crashed: bool) {
        let calls = &mut self.world.calls;
        calls.last_id += if crashed && calls.last_id > 0 { IDS_SKIPPED_BY_A_CRASH } else { 0 };
        calls.pending.values_mut().for_each(|pending| pending.waiter = None);
        for call in Vec::from_iter(calls.pending.keys().copied()) {
            self.receive_answer(call, Call::interrupted());
        }
    }
}
