//! What the zone's room is asked from outside any login, and what scripts ask of other servers.

use std::collections::HashMap;
use std::sync::Arc;

use innkeep_core::id::RoomId;
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::room::{Question, Ticket};
use innkeep_core::store::StoreError;
use innkeep_core::value::Value;
use tokio::sync::oneshot;

use super::Zone;
use super::running::State;
use crate::cluster::{Ask, no_lead};

const MAX_WAITING: usize = 1024;

#[derive(Default)]
pub(super) struct Askers {
    waiting: HashMap<u64, oneshot::Sender<Result<Value, Refusal>>>,
    last_ticket: u64,
}

impl Askers {
    pub fn answer(&mut self, Ticket(ticket): Ticket, outcome: Result<Value, Refusal>) {
        self.waiting.remove(&ticket).map(|asker| asker.send(outcome));
    }

    /// The zone's room will answer no more.
    pub fn dismiss(&mut self) {
        self.waiting.clear();
    }
}

impl Zone {
    /// Answers once all that it did is on disk.
    pub async fn ask(self: &Arc<Self>, question: Question) -> Result<Value, Refusal> {
        let Some(cluster) = self.cluster() else { return self.ask_here(question).await };
        let answer = cluster.ask(cluster.lead().await?, Ask::Question(self.name.clone(), question));
        answer.await.unwrap_or_else(|| Err(no_lead()))
    }

    /// Where the directory is.
    pub async fn ask_here(self: &Arc<Self>, question: Question) -> Result<Value, Refusal> {
        let (reply, answer) = oneshot::channel();
        {
            let state = &mut *self.lock();
            if state.askers.waiting.len() >= MAX_WAITING {
                return Err(Code::RATE_LIMITED.because("the zone has too much waiting"));
            }
            state.askers.last_ticket += 1;
            state.directory.ask(Ticket(state.askers.last_ticket), question)?;
            state.askers.waiting.insert(state.askers.last_ticket, reply);
            self.carry_out_orders(state);
        }
        answer
            .await
            .unwrap_or_else(|_| Err(Code::SHUTTING_DOWN.because("the zone stopped before it had an answer")))
    }

    /// The newest committed value, without holding its key.
    pub fn peek(&self, collection: &str, key: &str) -> Result<Value, StoreError> {
        self.facilities.database.peek(&self.name, collection, key)
    }

    pub(super) fn fetch(self: &Arc<Self>, state: &State, room: RoomId, call: u64, request: Value) {
        let (zone, answer) =
            (self.clone(), self.fetcher.fetch(state.directory.plan().config.clone(), request));
        self.facilities.network.spawn(async move {
            if let Some(answer) = zone.ending.run_until_cancelled(answer).await {
                zone.direct(|directory| directory.answer_call(room, call, answer));
            }
        });
    }
}
