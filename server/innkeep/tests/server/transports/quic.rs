//! WebTransport, where the SDKs would do nothing wrong.

use wtransport::endpoint::ConnectOptions;
use wtransport::stream::BiStream;
use wtransport::tls::{Sha256Digest, Sha256DigestFmt};
use wtransport::{ClientConfig, Connection, Endpoint};

use super::*;

async fn dial(server: &Server, origin: &str) -> Option<Connection> {
    let hex = offers(server)["webtransport"]["certificate_hashes"][0].as_str().unwrap().to_owned();
    let pairs: Vec<_> = (0..64).step_by(2).map(|at| &hex[at..at + 2]).collect();
    let hash = Sha256Digest::from_str_fmt(pairs.join(":"), Sha256DigestFmt::DottedHex).unwrap();
    let config = ClientConfig::builder()
        .with_bind_address(([127, 0, 0, 1], 0).into())
        .with_server_certificate_hashes([hash]);
    let options = ConnectOptions::builder(format!("https://{}/", address(server, "WebTransport")))
        .add_header("origin", origin);
    Endpoint::client(config.build()).unwrap().connect(options).await.ok()
}

#[tokio::test]
async fn only_the_allowed_pages_get_in() {
    let server = start(&[LOBBY], &["--allowed-origins", "https://play.example"]);
    assert!(dial(&server, "https://other.example").await.is_none());
    assert!(dial(&server, "https://play.example").await.is_some());
    assert!(dial(&server, &format!("http://{}", server.address)).await.is_some());
}

#[tokio::test]
async fn a_session_that_never_speaks_is_closed() {
    let server = start(&[LOBBY], &["--login-seconds", "2"]);
    let connection = dial(&server, "null").await.unwrap();
    timeout(PATIENCE, connection.closed()).await.expect("it was never closed");
}

#[tokio::test]
async fn a_datagram_takes_only_what_may_be_lost_and_counts_for_no_resume() {
    let server = start(&[LOBBY], &[]);
    let mut bob = server.login("inn", "Bob").await;
    let (room, connection) =
        (bob.join(json!({ "room": "lobby" })).await, dial(&server, "null").await.unwrap());
    let mut ann = Plain::on(BiStream::join(connection.open_bi().await.unwrap().await.unwrap()));
    let requests =
        [json!({ "op": "login", "id": 1, "zone": "inn" }), json!({ "op": "join", "id": 2, "room": "lobby" })];
    ann.send(side(json!([0, "innkeep.v1"]))).await;
    ann.send(requests.map(|request| to_msgpack(&request)).concat()).await;
    bob.wait_for_view(&room, |view| view["users"].as_object().unwrap().len() == 2).await;

    let chat = to_msgpack(&json!({ "op": "chat", "room": room, "text": "Hello" }));
    let relay = to_msgpack(&json!({ "op": "relay", "room": room, "name": "wave" }));
    for datagram in [&[0xc1, 0xff][..], &relay[..9], &chat, &relay] {
        connection.send_datagram(datagram).unwrap();
    }
    assert_eq!(bob.find(|event| event["ev"] != "patch").await.unwrap()["name"], "wave");

    ann.send(to_msgpack(&json!({ "op": "ping", "id": 3 }))).await;
    let mut messages = Vec::new();
    while !messages.iter().any(|message: &Value| message[1] == 3) {
        let frame = timeout(PATIENCE, ann.frames.next()).await.unwrap().unwrap().unwrap();
        let mut rest = if frame[0] == 0xc1 { &[][..] } else { &frame[..] };
        messages.extend(std::iter::from_fn(|| {
            Some(json!(crate::client::plain(&rmpv::decode::read_value(&mut rest).ok()?)))
        }));
    }
    assert_eq!(messages.iter().filter(|message| message["code"] == "bad_request").count(), 3);
    assert_eq!(messages.iter().find(|message| message[1] == 3).unwrap()[2]["received"], 2);
}
