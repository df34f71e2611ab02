//! A node's lease, and what each renewal tells it of the others.
//!
//! A lease runs out a little sooner here than in Valkey, so its node has stood still by the time that another may end
//! it. Until one does, it can be renewed, which is how nodes outlast an outage.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use innkeep_core::store::StoreError;
use parking_lot::{Condvar, Mutex};
use tokio::sync::watch;

use super::connections::Connections;

const RENEWAL_GAP: Duration = Duration::from_millis(250);
/// Of its time, a lease is relied on for this share. The rest is for a turn that has begun, and for uneven clocks.
const RELIED_SHARE: f64 = 0.9;

/// The cluster as of the latest renewal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roster {
    pub leases: BTreeSet<u64>,
    /// No lease with a higher number had been given.
    pub last_lease: u64,
    /// What the holders of leases say of themselves. A command's has none.
    pub cards: BTreeMap<u64, Vec<u8>>,
    pub lead: Option<u64>,
    /// Why Valkey cannot be used just now.
    pub outage: Option<String>,
    /// This lease has been ended, and nothing more can be written under it.
    pub is_over: bool,
}

pub struct Lease {
    connections: Arc<Connections>,
    number: u64,
    time: Duration,
    began: Instant,
    /// In milliseconds since `began`.
    valid_until: AtomicU64,
    wish: Mutex<Wish>,
    poked: Condvar,
    roster: watch::Sender<Roster>,
}

#[derive(Clone, Default)]
struct Wish {
    card: Vec<u8>,
    would_lead: bool,
    is_poked: bool,
}

type Renewed = (Option<u64>, BTreeSet<u64>, u64, BTreeMap<u64, Vec<u8>>);

impl Lease {
    pub(super) fn keep(connections: Arc<Connections>, number: u64, time: Duration) -> io::Result<Arc<Self>> {
        let (valid_until, wish, poked, roster) = Default::default();
        let began = Instant::now();
        let lease = Arc::new(Self { connections, number, time, began, valid_until, wish, poked, roster });
        lease.renew(&Wish::default());
        let kept = lease.clone();
        thread::Builder::new().name("lease".into()).spawn(move || {
            while !kept.is_over() {
                let wish = kept.next_wish();
                kept.renew(&wish);
            }
        })?;
        Ok(lease)
    }

    /// The fencing number. A later lease has a higher one.
    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn time(&self) -> Duration {
        self.time
    }

    /// Whether no other node can have taken over what this one owns.
    pub fn is_valid(&self) -> bool {
        (self.began.elapsed().as_millis() as u64) < self.valid_until.load(Ordering::Relaxed)
    }

    pub fn is_over(&self) -> bool {
        self.roster.borrow().is_over
    }

    pub fn roster(&self) -> watch::Receiver<Roster> {
        self.roster.subscribe()
    }

    /// A node that `would_lead` becomes the lead if there is none, and stays so until its lease ends.
    pub fn present(&self, card: Vec<u8>, would_lead: bool) {
        *self.wish.lock() = Wish { card, would_lead, is_poked: true };
        self.poked.notify_one();
    }

    /// Renews now, for a fresher roster.
    pub fn poke(&self) {
        self.wish.lock().is_poked = true;
        self.poked.notify_one();
    }

    /// That lease is not renewed again. Blocks.
    pub fn condemn(&self, other: u64) -> Result<(), StoreError> {
        self.connections.ask("condemn", (self.number, other))
    }

    /// Gives up the lease at once, with the lead and all keys. Nothing that it owned may be running. Blocks.
    pub fn resign(&self) {
        self.end();
        self.connections.ask::<()>("resign", self.number).ok();
    }

    pub(super) fn end(&self) {
        self.roster.send_modify(|roster| {
            roster.is_over = true;
            self.valid_until.store(0, Ordering::Relaxed);
        });
        self.poke();
    }

    fn next_wish(&self) -> Wish {
        let mut wish = self.wish.lock();
        self.poked.wait_while_for(&mut wish, |wish| !wish.is_poked, RENEWAL_GAP);
        wish.is_poked = false;
        wish.clone()
    }

    fn renew(&self, Wish { card, would_lead, .. }: &Wish) {
        let valid_until = self.began.elapsed() + self.time.mul_f64(RELIED_SHARE);
        let arguments = (self.number, self.time.as_millis() as u64, card, would_lead);
        let renewed = self.connections.run::<Option<Renewed>>("renew", arguments);
        let outage = renewed.as_ref().err().map(ToString::to_string);
        self.connections.outage.lock().clone_from(&outage);
        self.roster.send_if_modified(|roster| {
            let newer = match renewed {
                _ if roster.is_over => return false,
                Ok(Some((lead, leases, last_lease, cards))) => {
                    self.valid_until.store(valid_until.as_millis() as u64, Ordering::Relaxed);
                    Roster { leases, last_lease, cards, lead, outage, is_over: false }
                }
                Ok(None) => {
                    self.valid_until.store(0, Ordering::Relaxed);
                    Roster { is_over: true, ..roster.clone() }
                }
                Err(_) => Roster { outage, ..roster.clone() },
            };
            std::mem::replace(roster, newer) != *roster
        });
    }
}
