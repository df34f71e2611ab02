//! A node as the host of rooms: what the lead has it do, and what it tells a new lead.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use innkeep_core::config::{Name, RoomConfig};
use innkeep_core::directory::{Order, Survivors};
use innkeep_core::id::{ResumeKey, RoomId, UserId};
use innkeep_core::room::{Arrival, Comeback, Founding, Input, Opening, Report};
use innkeep_core::snapshot::Header;
use innkeep_core::value::{Text, Value};
use innkeep_core::{stored_enum, stored_struct};
use tokio::sync::oneshot;
use tokio::time::sleep;

use crate::cluster::{LoginId, NodeId};
use crate::session::{Peer, Word};
use crate::zone::mailbox::Muster;
use crate::zone::running::State;
use crate::zone::{Mail, Tiding, Zone};

const OUTAGE_LOOK: Duration = Duration::from_millis(100);

/// An order, without what the host has in its own copy of the plan.
pub enum Duty {
    Open {
        id: RoomId,
        name: Text,
        room_type: Option<Name>,
        config: Arc<RoomConfig>,
        options: Value,
        data: Value,
        founding: Box<Founding>,
        again: bool,
    },
    Restore {
        header: Box<Header>,
        config: Arc<RoomConfig>,
        crashed: bool,
        is_moved: bool,
    },
    /// An arrival is written without its key.
    Join {
        room: RoomId,
        member: Member,
        key: ResumeKey,
        arrival: Box<Arrival>,
    },
    Tell(RoomId, Input),
    Update(RoomId, Arc<RoomConfig>),
    Seat(RoomId, Member),
    /// It goes by the host, so that it keeps its place among the seats that the host announces.
    Unseat(RoomId, Member),
    Forget(RoomId),
}

pub struct Member {
    pub user: UserId,
    pub login: LoginId,
    pub gate: NodeId,
}

stored_enum!(Duty {
    0 => Open { id, name, room_type, config, options, data, founding, again },
    1 => Restore { header, config, crashed, is_moved },
    2 => Join { room, member, key, arrival },
    3 => Tell(room, input),
    4 => Update(room, config),
    5 => Seat(room, member),
    6 => Unseat(room, member),
    7 => Forget(room),
});
stored_struct!(Member { user, login, gate });

impl Zone {
    pub fn do_duties(self: &Arc<Self>, clock: Duration, duties: Vec<Duty>) {
        self.clock.catch_up(clock);
        let state = &mut *self.state.lock();
        for duty in duties.into_iter().filter(|_| !self.is_halted()) {
            self.do_duty(state, duty);
        }
        self.finish_orders(state);
    }

    fn do_duty(self: &Arc<Self>, state: &mut State, duty: Duty) -> Option<()> {
        let peer = |Member { login, gate, .. }| {
            let peer = Peer::of_login(self, login, gate);
            peer.reroute(gate);
            peer
        };
        let order = match duty {
            Duty::Open { id, name, room_type, config, options, data, founding, again } => {
                let (setup, founding) = (state.directory.setup(config), *founding);
                let opening =
                    Opening { id, name, room_type, setup, options, data, founding, ..Opening::default() };
                Order::Open { opening: opening.into(), again }
            }
            Duty::Restore { header, config, crashed, is_moved } => {
                let comeback =
                    Comeback { setup: state.directory.setup(config), crashed, is_moved, epoch: header.epoch };
                Order::Restore { room: header.id, comeback, header }
            }
            Duty::Join { room, member, key, mut arrival } => {
                arrival.key = key;
                return state.send_in(room, arrival, peer(member));
            }
            Duty::Tell(room, input) => Order::Tell(room, input),
            Duty::Update(room, config) => Order::Update(room, state.directory.setup(config)),
            Duty::Seat(room, member) => return state.seat(room, member.user, peer(member)),
            Duty::Unseat(room, member) => {
                peer(member).remove_room(room);
                return Some(());
            }
            Duty::Forget(room) => Order::Forget(room),
        };
        self.carry_out_here(state, order)
    }

    /// Stops and saves the rooms, once they have every request that was sent to them. Later ones wait at the gates.
    pub async fn evacuate(self: Arc<Self>, rooms: Vec<(RoomId, Vec<LoginId>)>) {
        let Some(cluster) = self.cluster() else { return };
        // A room that is stopped stands still until it is saved.
        while cluster.view().outage.is_some() {
            sleep(OUTAGE_LOOK).await;
        }
        let mut gates = BTreeSet::new();
        for (room, logins) in &rooms {
            for peer in logins.iter().filter_map(|&login| cluster.logins.get(login)) {
                peer.hear(Word::Hold(*room));
                gates.extend(peer.far_gate());
            }
        }
        cluster.catch_up_with(gates.clone()).await;
        let mailboxes = Vec::from_iter(
            rooms.iter().filter_map(|(room, _)| self.state.lock().mailboxes.get(room).cloned()),
        );
        mailboxes.iter().for_each(|mailbox| mailbox.tell(Mail::Input(Input::Stop)));
        join_all(mailboxes.iter().map(|mailbox| mailbox.closed())).await;
        cluster.catch_up_with(gates).await;
        cluster.settle_tidings().await;
        let is_stopped = |room: &RoomId| rooms.iter().any(|(stopped, _)| stopped == room);
        self.state.lock().mailboxes.retain(|room, mailbox| !(mailbox.is_closed() && is_stopped(room)));
    }

    /// All of the zone that runs on this node. The last lead can be heard no more.
    pub async fn muster(self: &Arc<Self>) -> Survivors {
        let Some(cluster) = self.cluster() else { return Survivors::default() };
        let mut waiting_calls = HashMap::<RoomId, Vec<u64>>::new();
        cluster.upstream.revise_tidings(&self.name, |room, tidings| {
            let call = |tiding: &Tiding| {
                if let Tiding::Report(Report::Call(id, _)) = tiding { Some(*id) } else { None }
            };
            waiting_calls.entry(room).or_default().extend(tidings.iter().filter_map(call));
        });
        let mailboxes = self.state.lock().mailboxes.clone();
        let answers = mailboxes.iter().map(|(room, mailbox)| {
            let (reply, answer) = oneshot::channel();
            let waiting_calls = waiting_calls.remove(room).unwrap_or_default();
            mailbox.tell(Mail::Muster(Muster { waiting_calls, reply }.into()));
            answer
        });
        let rooms = Vec::from_iter(join_all(Vec::from_iter(answers)).await.into_iter().flatten());
        // The new lead finds the others on disk, or not at all, and may soon have them run again.
        let live = HashSet::<_>::from_iter(rooms.iter().map(|room| room.header.id));
        self.state.lock().mailboxes.retain(|room, _| live.contains(room));
        cluster.upstream.revise_tidings(&self.name, |room, tidings| {
            tidings.retain(|tiding| live.contains(&room) || tiding.outlives_its_room())
        });
        let residents = cluster.logins.residents().into_iter().filter(|peer| peer.is_of(self));
        Survivors { rooms, logins: residents.filter_map(|peer| peer.muster()).collect() }
    }
}
