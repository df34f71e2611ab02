//! The transport `http`: requests fill and drain a pipe, whose other end is a stream like any other.

use std::future::pending;
use std::io;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures_util::{FutureExt, StreamExt};
use http_body_util::BodyExt;
use hyper::Method;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::time::sleep;
use tokio_util::codec::Encoder;
use tokio_util::task::AbortOnDropHandle;

use super::http::Caller;
use super::link::{BUFFER_BYTES, hear_hello, prefixed, prefixes};
use super::socket::Route;
use super::{Link, Transport};
use crate::wire::side;

/// Each way. It is also about the most that one `send` carries.
const PIPE_BYTES: usize = 256 << 10;
const MAX_ID_BYTES: usize = 256;
/// A `send` fails once the server has closed, while its `bye` may still be on the way.
const LAST_WORDS_TIME: Duration = Duration::from_millis(500);

pub async fn open(route: &Route) -> io::Result<Link> {
    let (mut caller, mut hello) = (Caller::new(route.clone()), BytesMut::new());
    prefixes().encode(side::hello(), &mut hello)?;
    let sent = hello.len();
    let id = caller.fetch(Method::POST, "/transports/http", hello.freeze()).await?;
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.~".contains(byte);
    if !(1..=MAX_ID_BYTES).contains(&id.len()) || !id.iter().all(is_plain) {
        return Err(io::Error::other("it answered, but not with a connection's id"));
    }
    let path = format!("/transports/http/{}", id.escape_ascii());
    let (ours, theirs) = tokio::io::duplex(PIPE_BYTES);
    let pumping = pump(theirs, path, [caller, Caller::new(route.clone())], sent as u64);
    let task = AbortOnDropHandle::new(tokio::spawn(pumping));
    // The frames own the task, so that its requests end with the link.
    let frames = prefixed(ours).inspect(move |_| _ = &task);
    Ok(Link::new(Transport::Http, hear_hello(Box::pin(frames)).await?))
}

/// Its end closes the pipe.
async fn pump(pipe: DuplexStream, path: String, [sender, receiver]: [Caller; 2], sent: u64) {
    let (mut outgoing, mut incoming) = tokio::io::split(pipe);
    let sending = async {
        match send(&mut outgoing, sender, &path, sent).await {
            Ok(()) => pending().await,
            Err(_) => sleep(LAST_WORDS_TIME).await,
        }
    };
    tokio::select! {
        () = sending => {}
        _ = receive(&mut incoming, receiver, &path) => {}
    }
}

async fn send(
    pipe: &mut (impl AsyncRead + Unpin),
    mut caller: Caller,
    path: &str,
    mut at: u64,
) -> io::Result<()> {
    loop {
        let mut body = Vec::with_capacity(BUFFER_BYTES);
        if pipe.read_buf(&mut body).await? == 0 {
            return Ok(());
        }
        // All that has gathered goes at once, as each request costs a round trip.
        while body.len() < PIPE_BYTES && matches!(pipe.read_buf(&mut body).now_or_never(), Some(Ok(1..))) {}
        let bytes = body.len() as u64;
        caller.fetch(Method::POST, &format!("{path}/send?at={at}"), body.into()).await?;
        at += bytes;
    }
}

async fn receive(pipe: &mut (impl AsyncWrite + Unpin), mut caller: Caller, path: &str) -> io::Result<()> {
    let mut at = 0;
    loop {
        let mut body = caller.ask(Method::POST, &format!("{path}/receive?at={at}"), Bytes::new()).await?;
        while let Some(part) = body.frame().await {
            let bytes = part.map_err(io::Error::other)?.into_data().unwrap_or_default();
            pipe.write_all(&bytes).await?;
            at += bytes.len() as u64;
        }
    }
}
