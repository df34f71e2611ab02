//! Other servers for scripts to call, on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::harness::PATIENCE;

/// For 127.0.0.1, valid from 2020 for good, and signed by itself.
const CERTIFICATE: &str = "\
MIIBITCByKADAgECAgEBMAoGCCqGSM49BAMCMA8xDTALBgNVBAMMBG1vY2swIBcNMjAwMTAxMDAwMDAwWhgPOTk5OTEyMzEyMzU5NTlaMA8x\
DTALBgNVBAMMBG1vY2swWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAASSJpgIFpcsNWSjqbu9AD8A6g1MSePc9VRf7kqYpuhKb/Liia3M4L7t\
URdsZZSQOUzUHqfl5syDrEQILWfLXi2doxMwETAPBgNVHREECDAGhwR/AAABMAoGCCqGSM49BAMCA0gAMEUCIQDNXerD/JySHfavx9JKccuT\
EZexULT91Iph/EyI+KPq5QIgPbbg/czRbkNiJuKLBYLuNFDPu6YCsVexmDrgvuN7+ho=";

/// What it answers depends on the path:
///
/// | Path | Answer |
/// |---|---|
/// | `/status/N`, `/bytes/N` | That status; so many bytes that are not UTF-8 |
/// | `/redirect/N/LOCATION`, `/loop` | That status and location; a redirect to itself |
/// | `/hold` | None, until the test gives one through [`Mock::next`] |
/// | `/trickle`, `/hang-up` | Half a body, and then nothing; no answer at all |
/// | Any other | `{"fine": true}` |
pub struct Mock {
    pub url: String,
    visits: Receiver<Visit>,
    is_over: Arc<AtomicBool>,
}

/// It keeps its connection open.
pub struct Visit {
    /// `{method, target, headers, body}`
    pub request: Value,
    stream: TcpStream,
}

impl Mock {
    pub fn start() -> Self {
        Self::listen("http", attend)
    }

    /// It goes as far in a TLS 1.2 handshake as showing its certificate, which needs no private key. A visit has
    /// what the client sent next, as `sent`.
    pub fn self_signed() -> Self {
        Self::listen("https", show_certificate)
    }

    fn listen(scheme: &str, attend: fn(TcpStream, &Sender<Visit>)) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let ((sender, visits), is_over) = (channel(), Arc::<AtomicBool>::default());
        let ends = is_over.clone();
        thread::spawn(move || {
            let streams = listener.incoming().flatten().take_while(|_| !ends.load(Ordering::Relaxed));
            streams.for_each(|stream| attend(stream, &sender));
        });
        Self { url, visits, is_over }
    }

    /// The oldest request that no test has taken. It is there before its answer is sent.
    pub fn next(&self) -> Visit {
        self.visits.recv_timeout(PATIENCE).expect("no request came")
    }

    /// Takes the requests so far.
    pub fn requests(&self) -> Value {
        self.visits.try_iter().map(|visit| visit.request).collect()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
        TcpStream::connect(self.url.split_once("//").unwrap().1).ok();
    }
}

impl Visit {
    pub fn answer(self, status: u16, body: Value) {
        respond(&self.stream, &status.to_string(), "", body.to_string().as_bytes());
    }
}

/// The client may have gone.
fn respond(mut stream: &TcpStream, status: &str, headers: &str, body: &[u8]) {
    let head = format!("HTTP/1.1 {status} Any\r\nconnection: close\r\ncontent-length: {}\r\n", body.len());
    stream.write_all(&[head.as_bytes(), headers.as_bytes(), b"\r\n", body].concat()).ok();
}

fn attend(mut stream: TcpStream, visits: &Sender<Visit>) {
    let mut reader = BufReader::new(&stream);
    let lines: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let start: Vec<_> = lines.iter().take(1).flat_map(|line| line.split(' ')).collect();
    let [method, target, _] = start[..] else { return };
    let headers = lines.iter().filter_map(|line| line.split_once(": "));
    let headers: Value = headers.map(|(name, value)| (name.to_lowercase(), value)).collect();
    let mut body = String::new();
    let length = headers["content-length"].as_str().map_or(0, |length| length.parse().unwrap());
    reader.take(length).read_to_string(&mut body).ok();
    let request = json!({ "method": method, "target": target, "headers": headers, "body": body });
    visits.send(Visit { request, stream: stream.try_clone().unwrap() }).ok();

    let path = target.split('?').next().unwrap();
    match path.splitn(4, '/').collect::<Vec<_>>()[1..] {
        ["status", status] => respond(&stream, status, "", b"no"),
        ["bytes", count] => respond(&stream, "200", "", &vec![0xff; count.parse().unwrap()]),
        ["redirect", status, location] => respond(&stream, status, &format!("location: {location}\r\n"), b""),
        ["loop"] => respond(&stream, "302", "location: /loop\r\n", b""),
        ["hold"] => {}
        ["trickle"] => drop(stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 8\r\n\r\nhalf")),
        ["hang-up"] => drop(stream.shutdown(std::net::Shutdown::Both)),
        _ => respond(&stream, "200", "X-Mock: yes\r\n", br#"{"fine": true}"#),
    }
}

fn show_certificate(mut stream: TcpStream, visits: &Sender<Visit>) {
    let sized =
        |width: usize, bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes()[4 - width..], bytes].concat();
    let message = |kind: u8, body: &[u8]| [vec![kind], sized(3, body)].concat();
    // The version, a random, no session, ECDHE-ECDSA-AES128-GCM, no compression, and an extended master secret.
    let hello = [&[3, 3][..], &[1; 32], &[0, 0xc0, 0x2b, 0], &sized(2, &[0, 23, 0, 0])].concat();
    let chain = sized(3, &sized(3, &BASE64_STANDARD.decode(CERTIFICATE).unwrap()));
    // An X25519 key and its signature, at which a client looks only once it trusts the certificate.
    let exchange = [&[3, 0, 29][..], &sized(1, &[9; 32]), &[4, 3], &sized(2, &[0; 8])].concat();
    let flight = [message(2, &hello), message(11, &chain), message(12, &exchange), message(14, &[])].concat();

    let mut head = [0; 5];
    stream.read_exact(&mut head).unwrap();
    stream.read_exact(&mut vec![0; u16::from_be_bytes([head[3], head[4]]).into()]).unwrap();
    stream.write_all(&[vec![22, 3, 3], sized(2, &flight)].concat()).unwrap();
    let mut sent = Vec::new();
    stream.read_to_end(&mut sent).ok();
    visits.send(Visit { request: json!({ "sent": sent }), stream }).ok();
}
