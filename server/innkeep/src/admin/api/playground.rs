//! The socket of the playground's test players. It is on the admin address, since that may be all
//! that an admin's browser can reach.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{ConnectInfo, State};
use axum::response::Response;
use innkeep_core::refusal::{Code, Refusal};
use utoipa_axum::routes;

use super::blocking;
use super::routes::{Did, Routes};
use crate::admin::Context;
use crate::admin::auth::{Caller, Role};
use crate::admin::error::ApiError;
use crate::session::Session;
use crate::transport::{Handshake, NoHandshake};

const ROLE: Role = Role::Operator;
const RECHECK_TIME: Duration = Duration::from_secs(2);

pub(super) fn routes() -> Routes {
    Routes::default().write(ROLE, routes!(connect_test_player))
}

/// Connect a test player
///
/// A WebSocket like the game's `/ws`, whose logins also pass `maintenance` and `guests = false`. It closes
/// when the session that opened it ends.
#[utoipa::path(get, path = "/api/playground", tag = "playground", responses((status = SWITCHING_PROTOCOLS)))]
async fn connect_test_player(
    State(context): State<Arc<Context>>,
    ConnectInfo(address): ConnectInfo<SocketAddr>,
    caller: Caller,
    handshake: Result<Handshake, NoHandshake>,
) -> Result<(Did, Response), ApiError> {
    let handshake = handshake.map_err(|(.., cause)| ApiError::bad_request(cause))?;
    let ending = lapse(context.clone(), caller);
    let response = context.gateway.accept(handshake, address, Session::for_testing, ending);
    Ok((Did("connected a test player".into()), response))
}

async fn lapse(context: Arc<Context>, caller: Caller) -> Refusal {
    let Some(session) = caller.session else { return std::future::pending().await };
    loop {
        tokio::time::sleep(RECHECK_TIME).await;
        let (context, session) = (context.clone(), session.clone());
        let account = blocking(move || context.auth.account_of(&session)).await;
        if !matches!(account, Ok(Ok(Some(account))) if account.role >= ROLE) {
            return Code::DENIED
                .because("the dashboard login that opened this test player no longer allows it");
        }
    }
}
