//! HTTP requests to the game address, one at a time, on a connection that is kept for the next.

use std::io;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::header::{CONTENT_LENGTH, HOST};
use hyper::{Method, Request};
use hyper_util::rt::TokioIo;
use tokio_util::task::AbortOnDropHandle;

use super::socket::Route;

/// Of an answer that is read whole.
const MAX_ANSWER_BYTES: usize = 64 << 10;

pub struct Caller {
    route: Route,
    line: Option<Line>,
}

struct Line {
    sender: SendRequest<Full<Bytes>>,
    _task: AbortOnDropHandle<hyper::Result<()>>,
}

impl Caller {
    pub fn new(route: Route) -> Self {
        Self { route, line: None }
    }

    /// Gives the body of a success. Read it to its end before the next request.
    pub async fn ask(&mut self, method: Method, path: &str, body: Bytes) -> io::Result<Incoming> {
        let address = &self.route.address;
        let request = Request::builder().method(method).uri(address.target(path));
        let request = request.header(HOST, &address.authority).header(CONTENT_LENGTH, body.len());
        let mut request = request.body(Full::new(body)).map_err(io::Error::other)?;
        let response = loop {
            let is_kept = self.line.is_some();
            let line = match &mut self.line {
                Some(line) => line,
                None => self.line.insert(Line::open(&self.route).await?),
            };
            // If the line has closed, the next step says so.
            line.sender.ready().await.ok();
            match line.sender.try_send_request(request).await {
                Ok(response) => break response,
                // A server or a proxy may close a kept connection. Only a request that never went out goes again.
                Err(mut failure) => match failure.take_message().filter(|_| is_kept) {
                    Some(unsent) => (request, self.line) = (unsent, None),
                    None => return Err(io::Error::other(failure.into_error())),
                },
            }
        };
        match response.status() {
            status if status.is_success() => Ok(response.into_body()),
            status => Err(io::Error::other(format!("it answered {status}"))),
        }
    }

    /// The same, with the body read.
    pub async fn fetch(&mut self, method: Method, path: &str, body: Bytes) -> io::Result<Bytes> {
        let answer = Limited::new(self.ask(method, path, body).await?, MAX_ANSWER_BYTES);
        Ok(answer.collect().await.map_err(io::Error::other)?.to_bytes())
    }
}

impl Line {
    async fn open(route: &Route) -> io::Result<Self> {
        let socket = TokioIo::new(route.connect().await?);
        let (sender, connection) = handshake(socket).await.map_err(io::Error::other)?;
        Ok(Self { sender, _task: AbortOnDropHandle::new(tokio::spawn(connection)) })
    }
}
