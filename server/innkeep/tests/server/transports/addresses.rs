//! Proxies, pages, and limits for each address.

use tokio_tungstenite::tungstenite::ClientRequestBuilder;
use ureq::http::Request;

use super::*;
use crate::harness::{Client, Dialect, http};

async fn connect_as(server: &Server, forwarded_for: &str) -> Client {
    let request = ClientRequestBuilder::new(format!("ws://{}/ws", server.address).parse().unwrap());
    Client::connect_with(
        &server.address,
        request.with_header("x-forwarded-for", forwarded_for),
        Dialect::Json,
    )
    .await
}

#[tokio::test]
async fn a_forwarded_address_counts_only_from_a_trusted_proxy() {
    for (proxies, expected) in [("127.0.0.1", "192.0.2.7:"), ("10.0.0.0/8", "127.0.0.1:")] {
        let server = Server::start_with(&[LOBBY], &["--trusted-proxies", proxies]);
        let mut client = connect_as(&server, "203.0.113.1, 192.0.2.7").await;
        client.login("inn", "Ann").await;
        let users = server.admin("GET", "/api/users", Value::Null).into_body();
        assert!(users.contains(expected), "{users}");
    }
}

#[tokio::test]
async fn behind_a_proxy_each_address_has_its_own_limit() {
    let server =
        Server::start_with(&[LOBBY], &["--trusted-proxies", "127.0.0.1", "--connections-per-address", "1"]);
    let mut ann = connect_as(&server, "192.0.2.7").await;
    ann.login("inn", "Ann").await;
    assert_eq!(connect_as(&server, "192.0.2.7").await.bye().await, "server_full");
    connect_as(&server, "192.0.2.8").await.login("inn", "Bob").await;
}

#[tokio::test]
async fn the_limit_holds_across_transports_and_for_sockets_that_say_nothing() {
    let settings =
        ("innkeep.toml", "connections_per_address = 2\nexempt_addresses = []\nlogin_seconds = 600");
    let server = start(&[LOBBY, settings], &[]);
    let (_ann, mut bob, mut cy) =
        (server.login("inn", "Ann").await, Plain::tcp(&server).await, Plain::tcp(&server).await);
    bob.enter("Bob").await;
    cy.send("{}").await;
    assert_eq!(cy.end().await.as_deref(), Some("server_full"));

    let mut silent = Vec::new();
    for _ in 0..4 {
        silent.push(Plain::tcp(&server).await);
    }
    assert_eq!(Plain::tcp(&server).await.end().await, None);
    bob.ok(json!({ "op": "ping" })).await;
}

#[tokio::test]
async fn only_the_allowed_pages_may_connect() {
    let server = Server::start_with(&[LOBBY], &["--allowed-origins", "https://play.example"]);
    let own = format!("http://{}", server.address);
    for (origin, is_allowed) in
        [("https://play.example", true), (&own, true), ("https://other.example", false)]
    {
        for (method, path) in [("GET", "/transports"), ("POST", "/transports/http"), ("GET", "/ws")] {
            let request =
                Request::builder().method(method).uri(format!("{own}{path}")).header("origin", origin);
            assert_eq!(
                http(request.body(String::new()).unwrap()).status() != 403,
                is_allowed,
                "{origin} {path}"
            );
        }
    }
    server.login("inn", "No browser").await;
}
