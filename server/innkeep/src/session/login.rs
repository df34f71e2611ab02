//! Beginning a login. A guest's begins at once, and any other when its proof has been checked. In a cluster, each
//! waits for the lead.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use innkeep_core::directory::Applicant;
use innkeep_core::id::UserId;
use innkeep_core::protocol::{Event, Proof, RequestId};
use innkeep_core::refusal::Refusal;
use innkeep_core::value::{Text, Value};

use super::peer::Standing;
use super::resume::new_token;
use super::{Receipts, Session};
use crate::accounts::Prover;
use crate::zone::{Zone, unknown_zone};

/// It goes with its connection, so nobody's password is hashed for nothing.
pub(super) struct Proving {
    id: RequestId,
    zone: Arc<Zone>,
    login: Pin<Box<dyn Future<Output = Result<UserId, Refusal>> + Send>>,
}

impl Session {
    pub(super) fn log_in(
        &mut self,
        id: RequestId,
        zone: &str,
        name: Option<Text>,
        mut data: Value,
        proof: Proof,
    ) -> Result<(), Refusal> {
        let (zone, is_test) = (self.zones.get(zone).ok_or_else(|| unknown_zone(zone))?, self.peer.is_test);
        zone.check_open(proof == Proof::Guest, is_test)?;
        if zone.config().accounts.jwt_key_env.is_some() {
            data = data.with([("claims", Value::Null)]);
        }
        let ((token, key), address) = (new_token(is_test), self.link.origin.address.ip());
        let applicant =
            Applicant { id, name, data, key, address: Some(address), is_test, ..Applicant::default() };
        self.peer.state.lock().outflow.token = Some(token);
        if proof == Proof::Guest && zone.cluster().is_none() {
            let user = zone
                .login(&self.peer, applicant)
                .inspect_err(|_| self.peer.state.lock().outflow.token = None)?;
            (self.login, self.receipts) = (user.map(|user| (zone, user)), Receipts::default());
        } else {
            self.peer.state.lock().standing = Standing::Changing;
            let login =
                Box::pin(Prover::new(zone.clone(), address).log_in(self.peer.clone(), applicant, proof));
            self.proving = Some(Proving { id, zone, login }.into());
        }
        Ok(())
    }

    pub(super) fn poll_proof(&mut self, cx: &mut Context) {
        let Some(Poll::Ready(outcome)) = self.proving.as_mut().map(|proving| proving.login.as_mut().poll(cx))
        else {
            return;
        };
        let Some(Proving { id, zone, .. }) = self.proving.take().map(|proving| *proving) else { return };
        match outcome {
            Ok(user) => (self.login, self.receipts) = (Some((zone, user)), Receipts::default()),
            Err(refusal) => self.peer.logged_out(Some(Event::refusal(id, refusal))),
        }
    }
}
