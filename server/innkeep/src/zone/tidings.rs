//! What a room's task tells the directory: at once where that is, and otherwise by a message to the lead.

use std::sync::Arc;
use std::time::Duration;

use innkeep_core::directory::{Directory, ZONE_ROOM};
use innkeep_core::id::RoomId;
use innkeep_core::room::Report;
use innkeep_core::snapshot::Header;
use innkeep_core::stored_enum;

use super::Zone;
use crate::cluster::{Cluster, Message, NodeId};

pub enum Tiding {
    Report(Report),
    /// It stays on disk, for this reason.
    Stranded(Box<Header>, String),
    /// Its snapshot is gone.
    Lost,
    /// It is on disk, and worth another try.
    Wake,
}

stored_enum!(Tiding { 0 => Report(report), 1 => Stranded(header, cause), 2 => Lost, 3 => Wake });

impl Tiding {
    pub fn is_post(&self) -> bool {
        matches!(self, Self::Report(Report::Post { .. }))
    }

    /// Whether it still holds when its room no longer runs where it came from.
    pub(super) fn outlives_its_room(&self) -> bool {
        matches!(self, Self::Wake | Self::Report(Report::Post { .. } | Report::Move { .. } | Report::Act(_)))
    }

    pub(super) fn tell(self, directory: &mut Directory, room: RoomId) {
        match self {
            Self::Report(report) => directory.report(room, report),
            Self::Stranded(header, cause) => directory.strand(*header, cause),
            Self::Lost => directory.lose(room),
            Self::Wake => directory.wake(room),
        }
    }
}

impl Zone {
    /// The cluster, if this room's tidings go through it. The zone's own room is always with the directory.
    pub(super) fn cluster_of(&self, room: RoomId) -> Option<&Arc<Cluster>> {
        self.cluster().filter(|_| room != ZONE_ROOM)
    }

    pub(super) fn tell_directory(self: &Arc<Self>, room: RoomId, tiding: Tiding) {
        match self.cluster_of(room) {
            Some(cluster) => cluster.send_tidings(self.tidings(room, vec![tiding]), Vec::new()),
            None => self.direct(|directory| tiding.tell(directory, room)),
        }
    }

    pub(super) fn tidings(&self, room: RoomId, tidings: Vec<Tiding>) -> Message {
        Message::Tidings { zone: self.name.clone(), clock: self.clock.now(), room, tidings }
    }

    /// On the lead.
    pub fn hear(self: &Arc<Self>, from: NodeId, clock: Duration, room: RoomId, tidings: Vec<Tiding>) {
        self.clock.catch_up(clock);
        let state = &mut *self.lock();
        let host = state.spread.hosts.get(&room).filter(|host| host.node == from);
        let (is_host, is_moving) = (host.is_some(), host.is_some_and(|host| host.waiting.is_some()));
        for tiding in tidings {
            let is_part_of_move = is_moving && matches!(tiding, Tiding::Report(Report::Stopped { .. }));
            if is_host && !is_part_of_move || tiding.outlives_its_room() {
                tiding.tell(&mut state.directory, room);
            }
        }
        self.carry_out_orders(state);
    }

    /// Waits until the directory has all that this node's sessions and rooms have sent it.
    pub(super) async fn settle_tidings(&self) {
        if let Some(cluster) = self.cluster() {
            cluster.settle_tidings().await;
        }
    }
}
