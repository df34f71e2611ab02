//! Questions to other nodes. They keep their place among the link's messages, and so do their answers.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::join_all;
use innkeep_core::snapshot::codec::{Stored, decode, encode};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{Ask, Cluster, Message, NodeId};

#[derive(Default)]
pub(super) struct Asks(Mutex<Waiting>);

#[derive(Default)]
struct Waiting {
    askers: HashMap<u64, (NodeId, oneshot::Sender<Bytes>)>,
    last_number: u64,
}

/// The way back to one who has asked. Without an answer, they get `None`.
pub(super) struct Reply {
    pub cluster: Arc<Cluster>,
    pub to: NodeId,
    pub number: u64,
    pub answer: Option<Bytes>,
}

impl Reply {
    pub fn send(mut self, answer: &impl Stored) {
        self.answer = Some(encode(answer).into());
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        self.cluster.send(self.to, Message::Answer(self.number, self.answer.take()));
    }
}

impl Cluster {
    /// The question is sent at once. The answer is `None` if the node gives none, or is gone.
    pub fn ask<T: Stored>(
        self: &Arc<Self>,
        node: NodeId,
        ask: Ask,
    ) -> impl Future<Output = Option<T>> + use<T> {
        let (asker, answer) = oneshot::channel();
        let mut waiting = self.asks.0.lock();
        waiting.last_number += 1;
        let number = waiting.last_number;
        if !self.is_gone(node) {
            waiting.askers.insert(number, (node, asker));
        }
        drop(waiting);
        self.send(node, Message::Ask(number, ask.into()));
        async { decode(&answer.await.ok()?).ok() }
    }

    /// For questions whose answer says only that it has been done.
    pub async fn ask_each(self: &Arc<Self>, nodes: impl IntoIterator<Item = NodeId>, ask: impl Fn() -> Ask) {
        join_all(Vec::from_iter(nodes.into_iter().map(|node| self.ask::<()>(node, ask())))).await;
    }

    /// Waits until each has dealt with all that was sent to it, and this node with all that it had sent by then.
    pub async fn catch_up_with(self: &Arc<Self>, nodes: impl IntoIterator<Item = NodeId>) {
        self.ask_each(nodes, || Ask::Ping).await;
    }

    pub(super) fn take_answer(&self, number: u64, answer: Option<Bytes>) {
        let asker = self.asks.0.lock().askers.remove(&number);
        asker.zip(answer).map(|((_, asker), answer)| asker.send(answer));
    }

    pub(super) fn stop_waiting_for_the_gone(&self) {
        self.asks.0.lock().askers.retain(|_, (node, _)| !self.is_gone(*node));
    }
}
