//! TLS on every address, with certificates that change on disk.

use std::sync::Arc;

use rcgen::{CertifiedKey, KeyPair, generate_simple_self_signed};
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_tungstenite::tungstenite::Message;

use super::*;
use crate::harness::{ADMIN_TOKEN, Game, Process};

type Pair = CertifiedKey<KeyPair>;

const SETTINGS: (&str, &str) = ("innkeep.toml", "tls_certificate = 'chain.pem'\ntls_key = 'key.pem'");

fn pair() -> Pair {
    generate_simple_self_signed(["localhost".into()]).unwrap()
}

fn serve(pair: &Pair) -> Server {
    // As pasted into Notepad.
    let chain = format!("\u{feff}  {}", pair.cert.pem().replace('\n', " \r\n  "));
    start(&[LOBBY, SETTINGS, ("chain.pem", &chain), ("key.pem", &pair.signing_key.serialize_pem())], &[])
}

async fn connect(address: &str, trusted: &Pair) -> std::io::Result<TlsStream<TcpStream>> {
    let mut roots = RootCertStore::empty();
    roots.add(trusted.cert.der().clone()).unwrap();
    let config = ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    TlsConnector::from(Arc::new(config))
        .connect("localhost".try_into().unwrap(), TcpStream::connect(address).await?)
        .await
}

async fn get(mut stream: impl Stream, path: &str) -> String {
    let head = format!(
        "GET {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {ADMIN_TOKEN}\r\nconnection: close\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer).await.ok();
    String::from_utf8_lossy(&answer).into()
}

#[tokio::test]
async fn every_address_speaks_tls_and_nothing_else() {
    let pair = pair();
    let server = serve(&pair);
    server.wait_for_log("Game: https://");
    let offers = get(connect(&server.address, &pair).await.unwrap(), "/transports").await;
    assert!(offers.contains(r#""tls":true"#) && !offers.contains("hashes"), "{offers}");
    assert!(get(connect(&server.admin_address, &pair).await.unwrap(), "/api/zones").await.contains("inn"));
    for address in [&server.address, &server.admin_address, &address(&server, "TCP")] {
        assert!(!get(TcpStream::connect(address).await.unwrap(), "/healthz").await.contains("HTTP"));
    }

    let mut ann = Plain::on(connect(&address(&server, "TCP"), &pair).await.unwrap());
    let room = ann.enter("Ann").await;
    let stream = connect(&server.address, &pair).await.unwrap();
    let (mut bob, _) = tokio_tungstenite::client_async("wss://localhost/ws", stream).await.unwrap();
    // More than TLS and the socket buffer together, while Ann does not read.
    let big = json!({ "op": "relay", "room": room, "name": "big", "data": "x".repeat(60_000) });
    let requests =
        [json!({ "op": "login", "zone": "inn" }), json!({ "op": "join", "id": 1, "room": "lobby" })];
    for request in requests {
        bob.send(Message::text(request.to_string())).await.unwrap();
    }
    while !bob.next().await.unwrap().unwrap().to_string().contains("view") {}
    for _ in 0..100 {
        bob.send(Message::text(big.to_string())).await.unwrap();
    }
    for _ in 0..100 {
        assert_eq!(ann.find(|message| message["name"] == "big").await.unwrap()["data"], big["data"]);
    }

    let backup = server.game.command(&["backup", "inn.backup"]).output().unwrap();
    assert!(backup.status.success(), "a command still reaches the server: {backup:?}");
}

#[tokio::test]
async fn a_new_pair_takes_over_once_both_halves_are_there() {
    let (old, new) = (pair(), pair());
    let server = serve(&old);
    let mut ann = Plain::on(connect(&address(&server, "TCP"), &old).await.unwrap());
    ann.enter("Ann").await;

    server.game.write("chain.pem", new.cert.pem());
    server.wait_for_log("key.pem is not the key of the first certificate in");
    assert!(connect(&server.address, &old).await.is_ok() && connect(&server.address, &new).await.is_err());
    server.game.write("key.pem", new.signing_key.serialize_pem());
    server.wait_for_log("loaded the TLS certificate");
    for address in [&server.address, &server.admin_address, &address(&server, "TCP")] {
        assert!(connect(address, &new).await.is_ok() && connect(address, &old).await.is_err());
    }
    ann.ok(json!({ "op": "ping" })).await;
}

#[test]
fn a_start_without_a_usable_pair_says_why_and_quotes_no_key() {
    let pair = pair();
    let (chain, key) = (pair.cert.pem(), pair.signing_key.serialize_pem());
    let cases = [
        (vec![SETTINGS, ("key.pem", &key)], "cannot read"),
        (vec![SETTINGS, ("chain.pem", &key), ("key.pem", &chain)], "chain.pem holds no whole certificate"),
        (
            vec![SETTINGS, ("chain.pem", &chain), ("key.pem", &key[..100])],
            "key.pem holds no whole private key",
        ),
        (vec![("innkeep.toml", "tls_key = 'key.pem'")], "`tls_key` goes with `tls_certificate`"),
        (vec![("innkeep.toml", "tls_certificate = 'a'\ntls_key = 'public/b'")], "anyone could download it"),
    ];
    for (files, cause) in cases {
        let game = Game::new(&files);
        let mut process = Process::spawn(&mut game.serve_command(&[]));
        process.wait_for_log(cause);
        assert!(!process.wait_for_exit().success() && !process.lines().concat().contains(&key[30..60]));
    }
}
