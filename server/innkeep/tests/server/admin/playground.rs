//! The socket of the playground's test players.

use tokio_tungstenite::tungstenite::ClientRequestBuilder;

use super::*;
use crate::client::{Client, Dialect};

async fn connect(server: &Server, cookie: &str) -> Client {
    let address = &server.admin_address;
    let request = ClientRequestBuilder::new(format!("ws://{address}/api/playground").parse().unwrap())
        .with_header("origin", format!("http://{address}"))
        .with_header("cookie", cookie);
    Client::connect_with(address, request, Dialect::Json).await
}

#[tokio::test]
async fn a_test_player_passes_maintenance_and_lasts_as_long_as_its_admins_right() {
    let server = Server::start(&[("zones/arcade.toml", "maintenance = 'Back at noon'\n[rooms.hall]\n")]);
    let mut tester = connect(&server, &as_role(&server, "operator")).await;
    tester.login("arcade", "Tester").await;
    tester.join(json!({ "room": "hall" })).await;
    let mut player = server.connect(Dialect::Json).await;
    assert_eq!(player.refused(json!({ "op": "login", "zone": "arcade" })).await, "maintenance");
    assert_eq!(read(&server, "/api/audit")["entries"][0]["what"], "connected a test player");

    ask(&server, "PATCH /api/admins/operator", json!({ "role": "viewer" }));
    assert_eq!(tester.bye().await, "denied");
    let mut owner = connect(&server, &as_role(&server, "owner")).await;
    let refusal = owner.resume_with(json!({ "token": tester.token })).await.unwrap_err();
    assert_eq!(refusal["code"], "resume_expired");
}

#[tokio::test]
async fn a_test_player_resumes_only_in_the_playground_and_its_right_can_lapse_while_it_is_dropped() {
    let server = Server::start(&[("zones/arcade.toml", "resume_seconds = 600\n[rooms.hall]\n")]);
    let cookie = as_role(&server, "operator");
    let (mut tester, mut player) = (connect(&server, &cookie).await, server.login("arcade", "Player").await);
    tester.login("arcade", "Tester").await;
    tester.join(json!({ "room": "hall" })).await;
    let room = player.join(json!({ "room": "hall" })).await;

    assert_eq!(tester.resume(&server.address).await.unwrap_err()["code"], "resume_expired");
    let mut again = connect(&server, &cookie).await;
    let refusal = again.resume_with(json!({ "token": player.token })).await.unwrap_err();
    assert_eq!(refusal["code"], "resume_expired");
    assert_eq!(again.resume_with(json!({ "token": tester.token })).await.unwrap()["rooms"], json!([room]));

    again.close().await;
    ask(&server, "PATCH /api/admins/operator", json!({ "role": "viewer" }));
    player.wait_for_view(&room, |view| view["users"].get(&tester.user_id).is_none()).await;
}
