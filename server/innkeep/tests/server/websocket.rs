//! The WebSocket itself, on raw bytes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::harness::{PATIENCE, Server};

const FINAL: u8 = 0x80;
const MORE: u8 = 0;
const TEXT: u8 = 1;
const CLOSE: u8 = 8;
const PING: u8 = 9;
const PONG: u8 = 10;

/// Masked with zeros, which leaves the payload as it is.
fn frame(head: u8, payload: &[u8]) -> Vec<u8> {
    let length = match payload.len() {
        short @ ..126 => vec![0x80 | short as u8],
        medium @ ..65536 => [&[0x80 | 126], &(medium as u16).to_be_bytes()[..]].concat(),
        long => [&[0x80 | 127], &(long as u64).to_be_bytes()[..]].concat(),
    };
    [&[head], &length[..], &[0; 4], payload].concat()
}

struct Raw(BufReader<TcpStream>);

impl Raw {
    /// Sends `behind` in the same write as the handshake. Also gives the answer's head, in lower case.
    fn open(server: &Server, headers: &str, behind: &[u8]) -> (Self, String) {
        let head = format!(
            "GET /ws HTTP/1.1\r\nHost: inn\r\nConnection: keep-alive\r\nConnection: TE, Upgrade\r\nUpgrade: WebSocket\r\n\
             Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n{headers}\r\n"
        );
        let stream = TcpStream::connect(&server.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        let (mut raw, mut answer) = (Self(BufReader::new(stream)), String::new());
        raw.send(&[head.as_bytes(), behind].concat());
        while raw.0.read_line(&mut answer).unwrap() > 2 {}
        (raw, answer.to_lowercase())
    }

    fn send(&mut self, bytes: &[u8]) {
        self.0.get_mut().write_all(bytes).unwrap();
    }

    fn take(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.0.read_exact(&mut bytes).unwrap();
        bytes
    }

    /// The payload of the next frame but for pings, which must be of this kind.
    fn expect(&mut self, kind: u8) -> Vec<u8> {
        let head = self.take(2);
        let length = match head[1] {
            126 => u16::from_be_bytes(self.take(2).try_into().unwrap()).into(),
            short => short.into(),
        };
        let payload = self.take(length);
        if head[0] == FINAL | PING {
            return self.expect(kind);
        }
        assert_eq!(head[0], FINAL | kind, "{}", String::from_utf8_lossy(&payload));
        payload
    }

    fn json(&mut self) -> Value {
        serde_json::from_slice(&self.expect(TEXT)).unwrap()
    }

    fn expect_end(&mut self) {
        assert_eq!(self.expect(CLOSE), 1000_u16.to_be_bytes());
        assert_eq!(self.0.read(&mut [0]).unwrap(), 0);
    }
}

fn start() -> Server {
    Server::start_with(&[("zones/inn.toml", "")], &["--login-seconds", "600", "--timeout-seconds", "600"])
}

fn ping(id: usize, padding: usize) -> Vec<u8> {
    format!("{}{}", json!({ "op": "ping", "id": id }), " ".repeat(padding)).into_bytes()
}

#[test]
fn frames_are_read_however_they_are_cut_or_joined() {
    let server = start();
    let (mut raw, _) = Raw::open(&server, "", &frame(FINAL | TEXT, &ping(0, 0)));
    assert_eq!(raw.json()["re"], 0);

    let paddings = [0, 100, 230, 240, 0, 0, 1000, 16_350, 0, 60_000, 0];
    raw.send(&paddings.map(|padding| frame(FINAL | TEXT, &ping(padding, padding))).concat());
    paddings.into_iter().for_each(|padding| assert_eq!(raw.json()["re"], padding));

    let request = ping(1, 300);
    let parts =
        [frame(TEXT, &request[..5]), frame(FINAL | PING, b"hello"), frame(FINAL | MORE, &request[5..])];
    parts.concat().chunks(1).for_each(|byte| raw.send(byte));
    assert_eq!(raw.expect(PONG), b"hello");
    assert_eq!(raw.json()["re"], 1);

    raw.send(&frame(FINAL | CLOSE, &1000_u16.to_be_bytes()));
    raw.expect_end();
}

#[test]
fn a_client_that_is_still_sending_gets_its_bye_and_no_reset() {
    let server = start();
    let unmasked = [&[FINAL | TEXT, 2], &b"{}"[..]].concat();
    for (bad, code) in [
        (frame(FINAL | TEXT, &vec![b' '; 16 << 20]), "too_large"),
        (frame(FINAL | TEXT, b"\xff"), "bad_request"),
        (frame(FINAL | MORE, b"{}"), "bad_request"),
        (unmasked, "bad_request"),
    ] {
        let bytes = [bad, frame(FINAL | TEXT, &ping(1, 0))].concat();
        let (mut raw, _) = Raw::open(&server, "", &[]);
        raw.send(&bytes);
        for event in ["error", "bye"] {
            let message = raw.json();
            assert_eq!((message["ev"].as_str(), message["code"].as_str()), (Some(event), Some(code)));
        }
        raw.expect_end();
    }
}

#[test]
fn the_newest_subprotocol_on_offer_is_picked_and_plain_http_is_refused() {
    let server = start();
    for (offers, picked) in [
        (&["innkeep.v1, innkeep.v2"][..], Some("innkeep.v2")),
        (&["chat", "innkeep.v1"], Some("innkeep.v1")),
        (&["innkeep.v3"], None),
    ] {
        let headers: String =
            offers.iter().map(|list| format!("Sec-WebSocket-Protocol: {list}\r\n")).collect();
        let (_, answer) = Raw::open(&server, &headers, &[]);
        assert!(answer.starts_with("http/1.1 101"), "{answer}");
        assert_eq!(answer.lines().find_map(|line| line.strip_prefix("sec-websocket-protocol: ")), picked);
    }
    let answer = server.get("/ws");
    assert_eq!(answer.status(), 400);
    assert_eq!(answer.headers()["sec-websocket-version"], "13");
    assert!(answer.body().contains("only WebSockets"));
}
