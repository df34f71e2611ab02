//! The links between nodes: who may use them, and what a broken connection costs.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};

use rustls::crypto::aws_lc_rs::default_provider;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value;

use super::relay::Relay;
use super::talker::{FILES, Talker};
use super::{Cluster, get, host_of};
use crate::harness::{Dialect, Game, PATIENCE, Process};

/// Adds a node that the others reach through a relay.
fn add_behind_relay(cluster: &mut Cluster) -> Relay {
    // No other test has this address, so the port stays free.
    let listen = TcpListener::bind("127.0.10.1:0").or_else(|_| TcpListener::bind("127.0.0.1:0"));
    let listen = listen.unwrap().local_addr().unwrap().to_string();
    let relay = Relay::to(&listen);
    cluster.add_with(&Game::new(&FILES), &["--cluster-listen", &listen, "--cluster-public", &relay.address]);
    relay
}

#[tokio::test]
async fn a_link_that_is_cut_again_and_again_loses_and_doubles_nothing() {
    let mut cluster = Cluster::start(0, &FILES, &[]);
    let relays = [(); 2].map(|()| add_behind_relay(&mut cluster));
    let mut talker = Talker::join(&cluster.nodes[1].address, "ann", Dialect::Compact).await;
    assert_eq!(host_of(&cluster.nodes[0], &talker.room), "0");
    for turn in 0..12 {
        talker.begin_turn().await;
        relays[turn % 2].cut();
        assert!(talker.end_turn().await);
    }
}

#[test]
fn a_node_that_the_others_cannot_reach_is_told_why_it_has_to_leave() {
    let cluster = Cluster::start(1, &FILES, &["--lease-seconds", "4"]);
    let (deaf, game) = (TcpListener::bind("127.0.0.1:0").unwrap(), Game::new(&FILES));
    let public = deaf.local_addr().unwrap().to_string();
    let args = ["--cluster", &cluster.valkey.url, "--node-name", "deaf", "--cluster-public", &public];
    let node = Process::spawn(&mut game.serve_command(&args));
    cluster.nodes[0].wait_for_log("the link to the node deaf has failed, so deaf has to leave");
    node.wait_for_log("--cluster-public");
}

#[test]
fn only_a_certificate_that_is_on_a_card_opens_a_link() {
    let cluster = Cluster::start(1, &FILES, &[]);
    let address = get(&cluster.nodes[0], "/api/cluster")["nodes"][0]["address"].as_str().unwrap().to_owned();
    let cards: Vec<String> =
        redis::from_redis_value(cluster.valkey.command(&["HVALS", "innkeep:cards"])).unwrap();
    let card: Value = serde_json::from_str(&cards[0]).unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(serde_json::from_value::<Vec<u8>>(card["certificate"].clone()).unwrap().into()).unwrap();
    let builder = || {
        let builder = ClientConfig::builder_with_provider(default_provider().into());
        builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots.clone())
    };
    let stranger = rcgen::generate_simple_self_signed(["node.innkeep.invalid".into()]).unwrap();
    let with_own =
        builder().with_client_auth_cert(vec![stranger.cert.der().clone()], stranger.signing_key.into());
    for config in [builder().with_no_client_auth(), with_own.unwrap()] {
        let session =
            ClientConnection::new(config.into(), "node.innkeep.invalid".try_into().unwrap()).unwrap();
        let socket = TcpStream::connect(&address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut stream = StreamOwned::new(session, socket);
        // A node would be sent a receipt.
        let refusal = stream.write_all(&[0]).and_then(|()| stream.read(&mut [0; 8])).unwrap_err();
        assert_ne!(refusal.kind(), io::ErrorKind::WouldBlock, "{refusal}");
        assert!(
            !refusal.to_string().contains("invalid peer certificate"),
            "it was not the node that refused"
        );
    }
}
