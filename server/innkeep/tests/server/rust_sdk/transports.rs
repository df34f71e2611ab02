//! The Rust client on each transport: choosing one, falling back, resuming on another, and TLS.

use futures_util::future::join_all;
use rcgen::generate_simple_self_signed;

use super::stage::{Stage, TRANSPORTS, settle_on};
use super::*;
use crate::harness::Game;

#[tokio::test]
async fn every_transport_carries_a_game_and_a_goodbye() {
    let stage = Stage::new(&FILES, 0.0).await;
    for transport in TRANSPORTS {
        let (ann, mut events) = stage.guest().name("Ann").transports([transport]).connect().await.unwrap();
        assert_eq!(ann.transport(), transport);
        let room = ann.join("hall").await.unwrap();
        // More than any buffer on the way holds.
        let words = Vec::from_iter((0..100).map(|n| format!("{n:4000}")));
        let echoes = Vec::from_iter(words.iter().map(|word| ann.call("echo", json!({ "word": word }))));
        for (echo, word) in echoes.into_iter().zip(&words) {
            assert_eq!(soon(echo).await.unwrap()["word"], word.as_str());
        }
        room.call("step", ()).await.unwrap();
        assert_is_current(&stage.server, &room).await;

        let heir = guest(&url(&stage.server), "Ann").resume_token(ann.resume_token());
        let (heir, _) = heir.connect().await.unwrap();
        assert_eq!(next!(events, Event::Closed(Some(cause)) => cause).code(), "replaced", "{transport}");
        heir.close().await;
    }
}

#[tokio::test]
async fn it_falls_back_from_each_transport_that_is_blocked() {
    let stage = Stage::new(&FILES, 0.0).await;
    for open in [&TRANSPORTS[..1], &TRANSPORTS[1..2], &TRANSPORTS[2..3], &TRANSPORTS[3..]] {
        stage.allow(open);
        let (client, _) = stage.guest().connect().await.unwrap();
        assert_eq!([client.transport()], open);
        client.close().await;
    }
}

#[tokio::test]
async fn it_connects_without_an_answer_from_the_list_of_transports() {
    let stage = Stage::new(&FILES, 0.0).await;
    stage.game.stall("GET /transports");
    let (client, _) = stage.guest().connect().await.unwrap();
    assert!(TRANSPORTS[2..].contains(&client.transport()));
    stage.allow(&[Transport::Http]);
    stage.game.refuse("GET /transports");
    settle_on(&client, Transport::Http).await;
}

#[tokio::test]
async fn a_list_of_transports_is_kept_to() {
    let server = start();
    let only =
        |transports: &[Transport]| guest(&url(&server), "Ann").transports(transports.to_vec()).connect();
    let refusal = only(&TRANSPORTS[..2]).await.unwrap_err();
    assert_eq!(refusal.code(), "connection_failed");
    assert!(refusal.message().contains("does not offer tcp"), "{refusal}");
    assert_eq!(only(&[]).await.unwrap_err().code(), "bad_request");
    assert_eq!(only(&[Transport::Tcp, Transport::Http]).await.unwrap().0.transport(), Transport::Http);
}

#[tokio::test]
async fn a_login_goes_from_transport_to_transport_and_loses_nothing() {
    let stage = Stage::new(&FILES, 0.0).await;
    stage.allow(&[Transport::Http]);
    let (ann, mut events) =
        stage.hasty_guest(&[Transport::Http, Transport::Tcp, Transport::WebTransport, Transport::Ws]).await;
    let room = ann.join("hall").await.unwrap();
    let tour = [Transport::Ws, Transport::Tcp, Transport::Http, Transport::WebTransport];
    for (transport, before) in tour.into_iter().zip((0..).step_by(2)) {
        let in_flight = room.call("step", ());
        stage.allow(&[transport]);
        let waiting = room.call("step", ());
        settle_on(&ann, transport).await;
        for (reply, step) in [(in_flight, before + 1), (waiting, before + 2)] {
            assert_eq!(soon(reply).await.unwrap(), step);
            assert_eq!(next!(events, Event::Message(message) => message.data), step);
        }
    }
    assert_is_current(&stage.server, &room).await;
}

#[tokio::test]
async fn every_transport_has_tls_and_checks_the_certificate() {
    let [own, other] = [(); 2].map(|()| generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap());
    let game = Game::new(&FILES);
    game.write("cert.pem", own.cert.pem());
    game.write("key.pem", own.signing_key.serialize_pem());
    game.write("innkeep.toml", "tls_certificate = 'cert.pem'\ntls_key = 'key.pem'");
    let server =
        Server::run(&game, game.serve_command(&["--tcp", "127.0.0.1:0", "--webtransport", "127.0.0.1:0"]));
    let guest = Client::builder(format!("https://{}", server.address), "inn").timeout(PATIENCE);
    join_all(TRANSPORTS.map(async |transport| {
        let guest = guest.clone().transports([transport]).root_certificate(other.cert.pem());
        let refusal = guest.clone().connect().await.unwrap_err();
        assert!(refusal.message().contains("certificate"), "{refusal}");
        let (client, _) = guest.root_certificate(own.cert.pem()).connect().await.unwrap();
        assert_eq!(
            (client.call("echo", [7]).await.unwrap()[0].as_i64(), client.transport()),
            (Some(7), transport)
        );
    }))
    .await;
    assert_eq!(guest.root_certificate("no PEM").connect().await.unwrap_err().code(), "bad_request");
}
