//! A node's peers by their logins: those that it is the gate of, and stand-ins for those of other nodes.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use innkeep_core::id::ResumeKey;
use innkeep_core::stored_struct;
use parking_lot::{Mutex, RwLock};

use crate::session::Peer;

const MIN_TO_SWEEP: usize = 1024;

/// Unlike a user's id, it tells an account's logins apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoginId([u8; 12]);

stored_struct!(LoginId { 0 });

impl LoginId {
    pub fn of(key: &ResumeKey) -> Self {
        Self(std::array::from_fn(|index| key.0[index]))
    }
}

#[derive(Default)]
pub struct Logins {
    /// A stand-in lasts while a room or the directory has it. With how many the last sweep left.
    known: RwLock<(HashMap<LoginId, Weak<Peer>>, usize)>,
    residents: Mutex<HashMap<LoginId, Arc<Peer>>>,
}

impl Logins {
    pub fn get(&self, login: LoginId) -> Option<Arc<Peer>> {
        self.known.read().0.get(&login)?.upgrade()
    }

    /// `make` must take no lock.
    pub fn get_or(&self, login: LoginId, make: impl FnOnce() -> Arc<Peer>) -> Arc<Peer> {
        let (known, swept) = &mut *self.known.write();
        known.get(&login).and_then(Weak::upgrade).unwrap_or_else(|| {
            if known.len() >= MIN_TO_SWEEP.max(2 * *swept) {
                known.retain(|_, peer| peer.strong_count() > 0);
                *swept = known.len();
            }
            let peer = make();
            known.insert(login, Arc::downgrade(&peer));
            peer
        })
    }

    pub fn residents(&self) -> Vec<Arc<Peer>> {
        self.residents.lock().values().cloned().collect()
    }

    pub fn resident_count(&self) -> usize {
        self.residents.lock().len()
    }

    pub fn move_in(&self, login: LoginId, peer: Arc<Peer>) {
        self.residents.lock().insert(login, peer);
    }

    pub fn move_out(&self, login: LoginId) {
        self.residents.lock().remove(&login);
    }

    /// The login is over, and its peer may begin another.
    pub fn forget(&self, login: LoginId) {
        self.known.write().0.remove(&login);
        self.move_out(login);
    }

    /// Peers hold the cluster, which could otherwise never be dropped.
    pub fn clear(&self) {
        drop(std::mem::take(&mut *self.residents.lock()));
    }
}
