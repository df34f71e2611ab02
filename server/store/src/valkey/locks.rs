//! Key locks for all nodes, with the rules of one node's. A key is freed by the batch that holds its holder's writes.

use std::time::Instant;

use innkeep_core::store::StoreError;

use super::Valkey;
use super::connections::away;
use super::entries::fenced;
use crate::gate::Stored;
use crate::key::Key;
use crate::locks::{Holder, MAX_WAIT};

/// A waiter looks again this often, since a holder whose lease has been ended wakes nobody.
const LOOK_SECONDS: f64 = 0.25;

impl Valkey {
    pub(super) fn spell(&self, holder: Holder) -> String {
        format!("{}.{}", self.lease.number(), holder.0)
    }

    /// Gives the key's value. After an error other than `Busy`, the key must be freed as if it were held.
    pub fn acquire(&self, asker: Holder, key: &Key, insists: bool) -> Result<Stored, StoreError> {
        let (holder, deadline, mut is_first_try) = (self.spell(asker), Instant::now() + MAX_WAIT, true);
        loop {
            let (lease, epoch) = (self.lease.number(), self.connections.epoch());
            let arguments = (lease, epoch, &holder, key.as_ref(), insists, is_first_try);
            let (outcome, value): (String, Option<Vec<u8>>) = self.connections.ask("acquire", arguments)?;
            match outcome.as_str() {
                "granted" => return Ok(value.map(Into::into)),
                "busy" => return Err(StoreError::Busy),
                "late" => {}
                "wait" if Instant::now() >= deadline => {
                    self.connections.ask::<()>("give_up", (&holder, key.as_ref()))?;
                    return Err(StoreError::Busy);
                }
                "wait" => {
                    let mut wait = redis::cmd("BLPOP");
                    wait.arg(format!("innkeep:wake:{holder}")).arg(LOOK_SECONDS);
                    self.connections.with(|connection| wait.exec(connection)).map_err(away)?;
                    is_first_try = false;
                }
                _ => return Err(fenced()),
            }
        }
    }
}
