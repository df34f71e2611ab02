//! HTTP long polling.

use std::io::{Read, Write};

use ureq::Agent;

use super::*;

/// Gives the status and the body.
fn post(server: &Server, path: &str, body: &[u8]) -> (u16, Vec<u8>) {
    let config =
        Agent::config_builder().proxy(None).http_status_as_error(false).timeout_global(Some(PATIENCE));
    let url = format!("http://{}/transports/http{path}", server.address);
    let mut response = config.build().new_agent().post(url).send(body).unwrap();
    (response.status().as_u16(), response.body_mut().read_to_vec().unwrap())
}

fn open(server: &Server, first: &[u8]) -> String {
    let (status, id) = post(server, "", first);
    assert_eq!(status, 200);
    String::from_utf8(id).unwrap()
}

/// Reads on from `at` until the stream has had this text. Gives the new place.
fn read_until(server: &Server, id: &str, mut at: usize, wanted: &str) -> usize {
    let mut read = Vec::new();
    while !String::from_utf8_lossy(&read).contains(wanted) {
        let (status, more) = post(server, &format!("/{id}/receive?at={at}"), &[]);
        assert_eq!(status, 200, "{wanted} never came");
        at += more.len();
        read.extend(more);
    }
    at
}

#[test]
fn bytes_pass_once_each_way_however_they_are_cut() {
    let server = Server::start(&[LOBBY]);
    let login = framed(r#"{"op":"login","id":1,"zone":"inn"}"#);
    let (id, join) = (open(&server, &login), framed(r#"{"op":"join","id":2,"room":"lobby"}"#));
    let send = |at: usize, body: &[u8]| post(&server, &format!("/{id}/send?at={}", login.len() + at), body).0;
    assert_eq!(
        [send(0, &join[..9]), send(0, &join[..9]), send(10, &join[10..]), send(9, &join[9..])],
        [204, 410, 410, 204]
    );
    let at = read_until(&server, &id, 0, r#""re":2,"ok""#);
    assert_eq!(post(&server, &format!("/{id}/receive?at={}", at - 1), &[]).0, 410);
}

#[test]
fn a_connection_that_ends_says_why_and_is_then_gone() {
    let server = Server::start_with(&[LOBBY], &["--login-seconds", "1"]);
    let id = open(&server, &framed(side(json!([0]))));
    let at = read_until(&server, &id, 0, "not_logged_in");
    assert_eq!(post(&server, &format!("/{id}/receive?at={at}"), &[]).0, 410);
}

#[test]
fn a_request_that_makes_no_sense_is_refused() {
    let server = Server::start(&[LOBBY]);
    assert_eq!([post(&server, "", b"").0, post(&server, "", &framed("{}")[..5]).0], [400, 400]);
    assert_eq!(
        [post(&server, "/nobody/receive?at=0", b"").0, post(&server, "/nobody/send", b"").0],
        [410, 400]
    );

    let mut socket = std::net::TcpStream::connect(&server.address).unwrap();
    let length = (2 << 20) + 1;
    write!(socket, "POST /transports/http HTTP/1.1\r\nhost: x\r\ncontent-length: {length}\r\n\r\n").unwrap();
    socket.write_all(&vec![0; length]).unwrap();
    let mut status = [0; 12];
    socket.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}
