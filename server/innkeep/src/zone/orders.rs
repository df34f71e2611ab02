//! Carrying out what a zone's directory orders.

use std::sync::Arc;

use innkeep_core::directory::{Order, ZONE_ROOM};
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::refusal::quoted;
use innkeep_core::room::{Arrival, Input};
use tracing::debug;

use super::room_task::{self, Beginning};
use super::running::State;
use super::{Mail, Zone};
use crate::session::{Parcels, Peer};

impl State {
    pub(super) fn send_in(&self, room: RoomId, arrival: Box<Arrival>, peer: Arc<Peer>) -> Option<()> {
        let mailbox = self.mailboxes.get(&room)?;
        peer.add_room(room, mailbox.clone());
        mailbox.tell(Mail::Join(arrival, peer));
        Some(())
    }

    /// In a room that is being restored.
    pub(super) fn seat(&mut self, room: RoomId, user: UserId, peer: Arc<Peer>) -> Option<()> {
        let mailbox = self.mailboxes.get(&room)?.clone();
        match peer.whereabouts() {
            Some(_) => self.spread.unannounced.push((peer.clone(), room, mailbox)),
            None => peer.add_room(room, mailbox),
        }
        self.seated.entry(room).or_default().insert(user, peer);
        Some(())
    }
}

impl Zone {
    pub(super) fn carry_out_orders(self: &Arc<Self>, state: &mut State) {
        while let Some(order) = state.directory.poll_order() {
            let is_work = matches!(
                order,
                Order::Open { .. } | Order::Restore { .. } | Order::Tell(..) | Order::Update(..)
            );
            state.told += u64::from(is_work);
            self.carry_out(state, order);
        }
        self.finish_orders(state);
        let alarm = state.directory.next_alarm();
        if std::mem::replace(&mut state.alarm, alarm) != alarm {
            self.alarm_changed.notify_one();
        }
    }

    pub(super) fn carry_out(self: &Arc<Self>, state: &mut State, order: Order) {
        if !self.is_halted() {
            self.send_away(state, order).and_then(|order| self.carry_out_here(state, order));
        }
    }

    /// An order for a room or user that is gone by now needs no carrying out.
    pub(super) fn carry_out_here(self: &Arc<Self>, state: &mut State, order: Order) -> Option<()> {
        match order {
            Order::Open { mut opening, again } => {
                opening.epoch = self.clock.now();
                state
                    .mailboxes
                    .insert(opening.id, room_task::spawn(self.clone(), Beginning::Open { opening, again }));
            }
            Order::Restore { room, comeback, header } => {
                let (comeback, token) = (comeback.into(), self.facilities.restoring.token());
                let beginning = Beginning::Restore { header, comeback, token };
                state.mailboxes.insert(room, room_task::spawn(self.clone(), beginning));
            }
            Order::Discard(room) => {
                if let Err(error) = self.facilities.database.delete_room(&self.name, room) {
                    self.warn(format_args!("the snapshot of {room} could not be deleted: {error}"));
                }
            }
            Order::Tell(room, Input::Join(mut arrival)) => {
                let peer = state.peers.get(&arrival.user)?.clone();
                arrival.ping_ms = peer.ping_ms();
                state.send_in(room, arrival, peer)?;
            }
            Order::Tell(room, Input::Post { name, data, from }) => {
                let (shown, bytes) = (quoted(&name), name.len() + data.size());
                if let Err(refusal) =
                    state.mailboxes.get(&room)?.offer(Mail::Input(Input::Post { name, data, from }), bytes)
                {
                    self.warn(format_args!(
                        "the post {shown} to {room} was not delivered: {}",
                        refusal.message
                    ));
                }
            }
            Order::Tell(room, Input::Ask(ticket, question)) => {
                let bytes = question.size();
                let offered =
                    state.mailboxes.get(&room)?.offer(Mail::Input(Input::Ask(ticket, question)), bytes);
                match (offered.err()?, ticket) {
                    (refusal, Some(ticket)) => state.askers.answer(ticket, Err(refusal)),
                    (refusal, None) => self.warn(format_args!(
                        "what a script asked of the zone was not done: {}",
                        refusal.message
                    )),
                }
            }
            Order::Tell(room, input) => state.mailboxes.get(&room)?.tell(Mail::Input(input)),
            Order::Update(room, setup) => state.mailboxes.get(&room)?.tell(Mail::Update(setup.into())),
            Order::Forget(room) => {
                state.mailboxes.remove(&room);
                if room == ZONE_ROOM {
                    state.askers.dismiss();
                }
            }
            Order::Answer(ticket, outcome) => state.askers.answer(ticket, outcome),
            Order::Fetch { room, call, request } => self.fetch(state, room, call, request),
            Order::Rights(user, rights) => {
                self.show_badge(state, user);
                state.peers.get(&user)?.set_rights(rights);
            }
            Order::Share(users, outgoing) => {
                let (peers, mut parcels) =
                    (users.iter().filter_map(|user| state.peers.get(user)), Parcels::default());
                peers.for_each(|peer| _ = peer.send_if_logged_in(&outgoing, &mut parcels));
                parcels.send();
            }
            Order::Seat(user, room) => state.seat(room, user, state.peers.get(&user)?.clone())?,
            Order::Recall(user) => {
                let peer = match self.cluster() {
                    Some(cluster) => self.recall_in(cluster, state, user)?,
                    None => self.recall(state, user)?.into(),
                };
                peer.set_rights(state.directory.rights(user));
                state.peers.insert(user, peer);
                self.show_badge(state, user);
            }
            Order::Unseat(user, room) => state.peers.get(&user)?.remove_room(room),
            Order::Send(user, event) => state.peers.get(&user)?.send(event),
            Order::LoggedIn(user) => {
                let peer = state.peers.get(&user)?;
                peer.set_rights(state.directory.rights(user));
                peer.logged_in(state.directory.plan().config.limits);
                debug!(zone = %self.name, %user, "logged in from {}", peer.address());
            }
            Order::LoggedOut(user, last_word) => {
                self.logouts.notify_waiters();
                state.peers.remove(&user)?.logged_out(last_word);
                debug!(zone = %self.name, %user, "logged out");
            }
            Order::Warn(message) => self.warn(format_args!("{message}")),
        }
        Some(())
    }

    fn recall(&self, state: &mut State, user: UserId) -> Option<Peer> {
        let limits = state.directory.plan().config.limits;
        let restore = |stream| Peer::restored(stream, limits, self.meters.clone());
        let stream = state.streams.remove(&user);
        let peer = restore(stream.as_deref()).or_else(|cause| {
            self.warn(format_args!("{user} can resume only with fresh views: {cause}"));
            restore(None)
        });
        peer.ok()
    }
}
