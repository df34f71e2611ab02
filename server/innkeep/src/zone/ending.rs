//! The two ends of a zone: it is turned off, or the server stops and everything is saved.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use innkeep_core::directory::Directory;
use innkeep_core::protocol::Event;
use innkeep_core::refusal::Refusal;
use innkeep_core::store::StoreError;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tracing::{error, info, warn};

use super::loading::HANDOVER;
use super::{Mail, RoomKey, Zone};
use crate::cluster::Ask;

/// For rooms to work through their mail, and as long again for them to be saved.
const GRACE: Duration = Duration::from_secs(10);

impl Zone {
    /// For a zone whose directory is shut. When this returns, nothing of it writes to the store.
    pub(super) async fn wind_up(self: &Arc<Self>, why: Refusal) {
        if !self.rooms_ended().await {
            warn!(zone = %self.name, "some rooms had not closed after {GRACE:?}");
        }
        self.halt().await;
        self.room_tasks.wait().await;
        let peers = std::mem::take(&mut self.state.lock().peers);
        peers.values().for_each(|peer| peer.logged_out(Some(Event::Bye(why.clone()))));
        if let Some(cluster) = self.cluster() {
            let hosts = std::mem::take(&mut self.state.lock().spread.hosts);
            hosts.values().for_each(|host| cluster.members.change(host.node, |member| member.rooms -= 1));
            cluster.ask_each(cluster.members.nodes(), || Ask::CloseZone(self.name.clone())).await;
        }
    }

    /// Saves every room and login as they stand, running no handler for it. The handover goes last:
    /// until it is on disk, the next start sees a crash.
    pub(super) async fn stop(self: Arc<Self>, why: Refusal) -> Result<(), StoreError> {
        self.clock.stop();
        self.direct(Directory::stop);
        let peers: Vec<_> = self.state.lock().peers.values().cloned().collect();
        peers.iter().for_each(|peer| peer.freeze());

        if timeout(GRACE, self.come_to_rest()).await.is_err() {
            warn!(zone = %self.name, "some rooms were still busy after {GRACE:?}");
        }
        self.direct(Directory::save_rooms);
        self.rooms_ended().await;
        self.settle_tidings().await;
        self.halt().await;
        let saving = tokio::task::spawn_blocking(move || self.save_logins(&why));
        saving.await.unwrap_or_else(|panic| Err(StoreError::Failed(panic.to_string())))
    }

    /// Has every room flush, round after round, until none has given another anything to do.
    async fn come_to_rest(&self) {
        let mut told = None;
        while told != Some(self.state.lock().told) {
            let (receipt, mut receipts) = mpsc::channel(1);
            {
                let state = self.state.lock();
                told = Some(state.told);
                state.mailboxes.values().for_each(|mailbox| mailbox.tell(Mail::Settle(receipt.clone())));
            }
            drop(receipt);
            receipts.recv().await;
            self.settle_tidings().await;
        }
    }

    pub(super) async fn rooms_ended(&self) -> bool {
        self.room_tasks.close();
        timeout(GRACE, self.room_tasks.wait()).await.is_ok()
    }

    /// No order is carried out from now on, and each room that is left ends with its present turn.
    pub(super) async fn halt(&self) {
        {
            let mut state = self.state.lock();
            self.is_halted.store(true, Ordering::Relaxed);
            state.askers.dismiss();
            self.logouts.notify_waiters();
            state.mailboxes.drain().for_each(|(_, mailbox)| mailbox.tell(Mail::Halt));
        }
        self.ending.cancel();
        self.timekeeper.wait().await;
    }

    fn save_logins(&self, why: &Refusal) -> Result<(), StoreError> {
        let (database, zone) = (&self.facilities.database, &self.name);
        let state = self.state.lock();
        // Everyone is told, whatever becomes of the writes.
        let streams: Vec<_> =
            state.peers.iter().map(|(&user, peer)| (user, peer.save(why.clone()))).collect();
        for (user, stream) in streams.iter().filter(|(user, _)| state.directory.is_at_rest(*user)) {
            database.save_login(zone, *user, stream)?;
        }
        database.save_login(zone, HANDOVER, &state.directory.handover().to_bytes())?;
        database.flush()?;
        let unsaved = state.directory.unsaved_rooms();
        for &room in &unsaved {
            let room = RoomKey::new(zone, room);
            error!(%zone, %room, "the room could not be saved, and fares as in a crash");
        }
        if unsaved.is_empty() {
            info!(%zone, rooms = state.directory.rooms().len(), logins = streams.len(), "zone saved");
        }
        Ok(())
    }
}
