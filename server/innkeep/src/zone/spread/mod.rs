//! A zone that is spread over a cluster. Every node has the zone, and only the lead's has a directory that works.
//!
//! This file is the lead's record of where each room runs, and turns orders for other nodes into their duties.

mod hosting;
mod moving;
mod office;
mod plans;
mod vitals;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use hosting::Duty;
use hosting::Member;
use innkeep_core::config::Name;
use innkeep_core::directory::Order;
use innkeep_core::extension::Version;
use innkeep_core::id::{RoomId, UserId};
use innkeep_core::room::{Comeback, Input, Opening, Setup};
pub use plans::SharedPlan;
pub use vitals::{Complaint, ZoneVitals};

use super::Zone;
use super::mailbox::{self, Inbox, Mailbox};
use super::running::State;
use crate::cluster::{Cluster, LoginId, Message, NodeId};
use crate::session::Peer;

/// Past so many orders for a room that is moving, posts are dropped.
const MAX_WAITING_ORDERS: usize = 16_384;

#[derive(Default)]
pub(super) struct Spread {
    /// Of every room that is running, apart from the zone's own.
    pub hosts: HashMap<RoomId, Host>,
    /// They go in one message, so that a restored room has its seats before it begins.
    duties: BTreeMap<NodeId, Vec<Duty>>,
    /// Seats in restored rooms. A gate hears of one last, so that no request overtakes what the room is to be told first.
    pub unannounced: Vec<(Arc<Peer>, RoomId, Mailbox)>,
    /// The extensions that the nodes have been sent.
    shared: BTreeMap<Name, Version>,
    /// The logins that the nodes have, while the zone is taken over.
    gates: HashMap<UserId, (LoginId, NodeId)>,
}

pub(super) struct Host {
    pub node: NodeId,
    /// Orders, while the room moves.
    pub waiting: Option<Vec<Order>>,
    /// For a room on another node. Its mailbox here gets no mail, but shows its figures and closes with it.
    inbox: Option<Inbox>,
}

/// When a room opened, and the version of its script.
type Birth = (SystemTime, Option<Version>);

fn version_in(setup: &Setup) -> Option<Version> {
    setup.extension.as_ref().map(|extension| extension.version)
}

fn room_of(order: &Order) -> Option<RoomId> {
    match order {
        Order::Open { opening, .. } => Some(opening.id),
        Order::Restore { room, .. } | Order::Tell(room, _) | Order::Update(room, _) | Order::Forget(room) => {
            Some(*room)
        }
        Order::Seat(_, room) | Order::Unseat(_, room) => Some(*room),
        _ => None,
    }
}

impl State {
    fn member(&self, user: UserId) -> Option<Member> {
        self.peers.get(&user)?.whereabouts().map(|(login, gate)| Member { user, login, gate })
    }

    fn duty(&self, order: Order) -> Option<Duty> {
        Some(match order {
            Order::Open { opening, again } => {
                let Opening { id, name, room_type, setup, options, data, founding, .. } = *opening;
                let founding = founding.into();
                Duty::Open { id, name, room_type, config: setup.config, options, data, founding, again }
            }
            Order::Restore { header, comeback: Comeback { setup, crashed, is_moved, .. }, .. } => {
                Duty::Restore { header, config: setup.config, crashed, is_moved }
            }
            Order::Tell(room, Input::Join(mut arrival)) => {
                arrival.ping_ms = self.peers.get(&arrival.user)?.ping_ms();
                Duty::Join { room, member: self.member(arrival.user)?, key: arrival.key, arrival }
            }
            Order::Tell(room, input) => Duty::Tell(room, input),
            Order::Update(room, setup) => Duty::Update(room, setup.config),
            Order::Seat(user, room) => Duty::Seat(room, self.member(user)?),
            Order::Unseat(user, room) => Duty::Unseat(room, self.member(user)?),
            Order::Forget(room) => Duty::Forget(room),
            _ => return None,
        })
    }

    fn set_host(&mut self, cluster: &Cluster, room: RoomId, node: NodeId, (opened_at, version): Birth) {
        self.take_host(cluster, room);
        cluster.members.change(node, |member| member.rooms += 1);
        let inbox = (node != cluster.id).then(|| {
            let (mailbox, inbox) = mailbox::new(opened_at);
            inbox.show_version(version);
            self.mailboxes.insert(room, mailbox);
            inbox
        });
        self.spread.hosts.insert(room, Host { node, waiting: None, inbox });
    }

    fn take_host(&mut self, cluster: &Cluster, room: RoomId) -> Option<Host> {
        self.spread
            .hosts
            .remove(&room)
            .inspect(|host| cluster.members.change(host.node, |member| member.rooms -= 1))
    }
}

impl Zone {
    /// Gives the order back if this node is to carry it out.
    pub(super) fn send_away(self: &Arc<Self>, state: &mut State, order: Order) -> Option<Order> {
        let Some((room, cluster)) = room_of(&order).and_then(|room| Some((room, self.cluster_of(room)?)))
        else {
            return Some(order);
        };
        match &order {
            Order::Open { opening, .. } => state.set_host(
                cluster,
                room,
                cluster.next_host(),
                (SystemTime::now(), version_in(&opening.setup)),
            ),
            Order::Restore { header, comeback, .. } => {
                let birth = (self.time_of(header.epoch), version_in(&comeback.setup));
                state.set_host(cluster, room, cluster.next_host(), birth)
            }
            Order::Forget(_) => {
                if let Some(host) = state.take_host(cluster, room) {
                    self.troubles.room_closed(room);
                    self.unseat_all(state, host.waiting.iter().flatten());
                    if host.node != cluster.id {
                        state.spread.duties.entry(host.node).or_default().push(Duty::Forget(room));
                    }
                }
                return Some(order);
            }
            _ => {}
        }
        match state.spread.hosts.get_mut(&room) {
            Some(Host { waiting: Some(waiting), .. }) => match order {
                Order::Tell(_, Input::Post { .. }) if waiting.len() >= MAX_WAITING_ORDERS => self
                    .warn(format_args!("a post to {room} was not delivered: the room has too much waiting")),
                order => waiting.push(order),
            },
            Some(&mut Host { node, .. }) if node != cluster.id => {
                let duty = state.duty(order)?;
                state.spread.duties.entry(node).or_default().push(duty);
            }
            _ => return Some(order),
        }
        None
    }

    /// Of the orders for a room that will get none, these still concern the gates.
    fn unseat_all<'a>(&self, state: &State, orders: impl Iterator<Item = &'a Order>) {
        for order in orders {
            if let Order::Unseat(user, room) = order {
                state.peers.get(user).inspect(|peer| peer.remove_room(*room));
            }
        }
    }

    /// For before the zone's lock is let go.
    pub(super) fn finish_orders(&self, state: &mut State) {
        let Some(cluster) = self.cluster() else { return };
        for (peer, room, mailbox) in std::mem::take(&mut state.spread.unannounced) {
            peer.add_room(room, mailbox);
        }
        for (node, duties) in std::mem::take(&mut state.spread.duties) {
            cluster.send(node, Message::Duties { zone: self.name.clone(), clock: self.clock.now(), duties });
        }
    }

    /// Tells the login's gate who it is.
    pub(super) fn show_badge(&self, state: &State, user: UserId) {
        if let Some((peer, badge)) =
            self.cluster().and_then(|_| state.peers.get(&user).zip(state.directory.badge(user)))
        {
            peer.set_badge(badge);
        }
    }

    pub fn time(&self) -> Duration {
        self.clock.now()
    }
}
