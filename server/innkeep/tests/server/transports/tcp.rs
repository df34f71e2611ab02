//! Frames straight on TCP.

use tokio::io::AsyncWriteExt;

use super::*;
use crate::harness::Dialect;

#[test]
fn the_offer_names_only_what_is_on_and_where_players_reach_it() {
    assert_eq!(offers(&Server::start(&[])), json!({ "ws": {}, "http": {} }));
    let server = start(&[], &["--tcp-public", "play.example:7000"]);
    let offers = offers(&server);
    assert_eq!(offers["tcp"], json!({ "host": "play.example", "port": 7000, "tls": false }));
    let udp = &offers["webtransport"];
    assert_eq!(
        format!("{}:{}", udp["host"].as_str().unwrap(), udp["port"]),
        address(&server, "WebTransport")
    );
}

#[tokio::test]
async fn a_login_goes_on_from_tcp_to_a_websocket_with_nothing_lost() {
    let server = start(&[LOBBY], &[]);
    let (mut ann, mut bob) = (Plain::tcp(&server).await, server.login("inn", "Bob").await);
    let room = ann.enter("Ann").await;
    assert!(ann.passed.iter().all(Value::is_object), "a client without a hello gets no side frames");
    let resume = json!({ "token": ann.token, "received": ann.received });
    drop(ann);
    bob.join(json!({ "room": "lobby" })).await;
    bob.ok(json!({ "op": "relay", "room": room, "name": "hello", "unreliable": true })).await;

    let mut ann = server.connect(Dialect::Json).await;
    ann.views.insert(room, json!({}));
    assert_eq!(ann.resume_with(resume).await, Ok(json!({ "received": 1 })));
    assert_eq!(ann.event("message").await["name"], "hello");
}

#[tokio::test]
async fn a_hello_chooses_the_dialect_and_brings_heartbeats() {
    let server = start(&[LOBBY], &["--heartbeat-seconds", "1", "--timeout-seconds", "60"]);
    let mut client = Plain::tcp(&server).await;
    client.send(side(json!([0, "innkeep.v1", "innkeep.v2", "innkeep.v99"]))).await;
    assert_eq!(client.find(|_| true).await, Some(json!([0, "innkeep.v2"])));
    client.send(side(json!([99, "from a later version"]))).await;
    client.send(side(json!([5, 123]))).await;
    assert_eq!(client.find(|frame| frame[0] == 6).await, Some(json!([6, 123])));
    client.find(|frame| *frame == json!([1, 2])).await.unwrap();
}

#[tokio::test]
async fn only_a_close_on_purpose_frees_the_name() {
    let server = start(&[LOBBY], &[]);
    let mut watcher = server.login("inn", "Watcher").await;
    let room = watcher.join(json!({ "room": "lobby" })).await;
    let mut ann = Plain::tcp(&server).await;
    ann.enter("Ann").await;
    let login = json!({ "op": "login", "zone": "inn", "name": "Ann" });
    assert_eq!(Plain::tcp(&server).await.request(login.clone()).await["error"]["code"], "name_taken");
    ann.send(side(json!([3]))).await;
    assert_eq!(ann.end().await, None);
    Plain::tcp(&server).await.ok(login).await;
    watcher.wait_for_view(&room, |view| view["users"].as_object().unwrap().len() == 1).await;
}

#[tokio::test]
async fn garbage_and_half_a_frame_cost_only_their_own_connections() {
    let server = start(&[LOBBY], &["--login-seconds", "2"]);
    let mut ann = Plain::tcp(&server).await;
    ann.enter("Ann").await;
    let cases: [(Vec<u8>, Option<&str>); 6] = [
        (b"GET / HTTP/1.1\r\n\r\n".into(), Some("too_large")),
        (framed([0xff, 0xfe]), Some("bad_request")),
        (framed([0xc1]), Some("bad_request")),
        ([framed("{"), framed("{}")[..5].into()].concat(), Some("not_logged_in")),
        (framed("{}")[..5].into(), None),
        (Vec::new(), None),
    ];
    let tries = cases.into_iter().map(async |(bytes, expected)| {
        let mut client = Plain::tcp(&server).await;
        client.frames.get_mut().write_all(&bytes).await.unwrap();
        assert_eq!(client.end().await.as_deref(), expected, "{bytes:?}");
    });
    futures_util::future::join_all(tries).await;
    ann.ok(json!({ "op": "ping" })).await;
}

#[tokio::test]
async fn frames_may_come_in_any_pieces() {
    let server = start(&[LOBBY], &[]);
    let mut client = Plain::tcp(&server).await;
    let bytes: Vec<u8> =
        (0..20).flat_map(|id| framed(json!({ "op": "ping", "id": id }).to_string())).collect();
    for piece in bytes.chunks(7) {
        client.frames.get_mut().write_all(piece).await.unwrap();
        tokio::task::yield_now().await;
    }
    for id in 0..20 {
        assert_eq!(client.find(|_| true).await.unwrap()["re"], id);
    }
}
