//! HTTP long polling: requests fill and drain a pipe, whose other end is a stream like any other.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{ConnectInfo, FromRequest, Path, Query, Request, State};
use axum::http::StatusCode;
use axum::routing::post;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use futures_util::FutureExt;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, ReadHalf, WriteHalf};
use tokio::time::timeout;

use super::Gateway;
use super::capacity::Place;
use super::connection::Carrier;
use super::socket::{Socket, Stream};
use crate::session::{Origin, Transport};

/// Each way. It is also the most that one `receive` gives.
const PIPE_BYTES: usize = 256 << 10;
const MAX_BODY_BYTES: usize = 2 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// Less than the 30 s after which some proxies give up.
const POLL_TIME: Duration = Duration::from_secs(20);

const GONE: Refused =
    (StatusCode::GONE, "that connection has ended, or has missed some bytes; resume on a new one");

type Refused = (StatusCode, &'static str);

#[derive(Clone)]
struct Polling {
    gateway: Gateway,
    pipes: Pipes,
}

type Pipes = Arc<Mutex<HashMap<String, Arc<Pipe>>>>;

/// The client's end, each half with the count of bytes that have passed it.
struct Pipe {
    up: tokio::sync::Mutex<(WriteHalf<DuplexStream>, u64)>,
    down: tokio::sync::Mutex<(ReadHalf<DuplexStream>, u64)>,
}

/// Takes the pipe out of the table when its connection ends.
struct Listed(Pipes, String);

#[derive(Deserialize)]
struct Position {
    at: u64,
}

/// A body that has come whole, in time.
struct Sent(Bytes);

pub(super) fn routes(gateway: Gateway) -> Router {
    Router::new()
        .route("/transports/http", post(open))
        .route("/transports/http/{id}/send", post(send))
        .route("/transports/http/{id}/receive", post(receive))
        .with_state(Polling { gateway, pipes: Pipes::default() })
}

async fn open(
    State(Polling { gateway, pipes }): State<Polling>,
    ConnectInfo(address): ConnectInfo<SocketAddr>,
    Sent(first): Sent,
) -> Result<String, Refused> {
    let ticket = gateway.count_socket(address.ip());
    let ticket =
        ticket.map_err(|_| (StatusCode::TOO_MANY_REQUESTS, "this address has too many connections"))?;
    let (id, (ours, theirs)) =
        (BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 24]>()), tokio::io::duplex(PIPE_BYTES));
    let place = Place::of((ticket, Listed(pipes.clone(), id.clone())));
    let greeted =
        Carrier::greet(gateway.prefixed(Socket::new(Stream::Right(Box::new(ours)), Some(place), &first)));
    let (carrier, dialect) =
        greeted.now_or_never().ok_or((StatusCode::BAD_REQUEST, "the body must hold a whole frame"))?;
    let (down, up) = tokio::io::split(theirs);
    let pipe = Pipe { up: (up, first.len() as u64).into(), down: (down, 0).into() };
    pipes.lock().insert(id.clone(), pipe.into());
    gateway.attend(carrier, Origin { address, dialect, transport: Transport::Http });
    Ok(id)
}

async fn send(
    State(polling): State<Polling>,
    Path(id): Path<String>,
    Query(Position { at }): Query<Position>,
    request: Request,
) -> Result<StatusCode, Refused> {
    let pipe = polling.pipes.lock().get(&id).cloned().ok_or(GONE)?;
    let mut up = pipe.up.try_lock().ok().filter(|up| up.1 == at).ok_or(GONE)?;
    let Sent(body) = Sent::of(request.into_body()).await?;
    // First, so that a request that is given up halfway cannot be made again.
    up.1 = u64::MAX;
    up.0.write_all(&body).await.map_err(|_| GONE)?;
    up.1 = at + body.len() as u64;
    Ok(StatusCode::NO_CONTENT)
}

async fn receive(
    State(polling): State<Polling>,
    Path(id): Path<String>,
    Query(Position { at }): Query<Position>,
) -> Result<Vec<u8>, Refused> {
    let pipe = polling.pipes.lock().get(&id).cloned().ok_or(GONE)?;
    let mut down = pipe.down.try_lock().ok().filter(|down| down.1 == at).ok_or(GONE)?;
    // No buffer is held while it waits.
    let Ok(first) = timeout(POLL_TIME, down.0.read_u8()).await else { return Ok(Vec::new()) };
    let mut body = vec![first.map_err(|_| GONE)?];
    while body.len() < PIPE_BYTES && matches!(down.0.read_buf(&mut body).now_or_never(), Some(Ok(1..))) {}
    down.1 += body.len() as u64;
    Ok(body)
}

impl Sent {
    async fn of(body: Body) -> Result<Self, Refused> {
        let body = timeout(BODY_TIMEOUT, to_bytes(body, MAX_BODY_BYTES)).await;
        let body = body.map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the body did not come within 10 s"))?;
        body.map(Self).map_err(|_| (StatusCode::PAYLOAD_TOO_LARGE, "a body has 2 MiB at most"))
    }
}

impl<S: Sync> FromRequest<S> for Sent {
    type Rejection = Refused;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refused> {
        Self::of(request.into_body()).await
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        self.0.lock().remove(&self.1);
    }
}
