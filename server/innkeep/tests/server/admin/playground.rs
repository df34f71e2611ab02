//! The socket of the playground's test players.

use tokio_tungstenite::tungstenite::ClientRequestBuilder;

use super::*;
use crate::client::{Client, Dialect};

#[tokio::test]
async fn a_test_player_passes_maintenance_and_lasts_as_long_as_its_admins_right() {
    let server = Server::start(&[("zones/arcade.toml", "maintenance = 'Back at noon'\n[rooms.hall]\n")]);
    let address = &server.admin_address;
    let request = ClientRequestBuilder::new(format!("ws://{address}/api/playground").parse().unwrap())
        .with_header("origin", format!("http://{address}"))
        .with_header("cookie", as_role(&server, "operator"));
    let mut tester = Client::connect_with(address, request, Dialect::Json).await;
    tester.login("arcade", "Tester").await;
    tester.join(json!({ "room": "hall" })).await;
    let mut player = server.connect(Dialect::Json).await;
    assert_eq!(player.refused(json!({ "op": "login", "zone": "arcade" })).await, "maintenance");
    assert_eq!(read(&server, "/api/audit")["entries"][0]["what"], "connected a test player");

    ask(&server, "PATCH /api/admins/operator", json!({ "role": "viewer" }));
    assert_eq!(tester.bye().await, "denied");
}
