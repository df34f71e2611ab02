//! A zone that is closed for maintenance, or turned off.

use super::*;

async fn turned_away(server: &Server) -> Value {
    let login = json!({ "op": "login", "zone": "casino", "name": "Bo" });
    let error = server.connect(Dialect::Json).await.request(login).await.unwrap_err();
    fields(&error, ["code", "message"])
}

#[tokio::test]
async fn maintenance_refuses_new_logins_while_those_online_play_on() {
    let server = Server::start(&CASINO);
    let (mut ada, room) = seat(&server, "Ada").await;
    let default = "this game is closed for maintenance; try again later";
    for (message, told) in [("Back at noon", "Back at noon"), ("", default)] {
        server.game.write("zones/casino.toml", format!("maintenance = '{message}'\n{ZONE}"));
        read_until(&server, "/api/zones", |zones| zones[1]["maintenance"] == message);
        assert_eq!(turned_away(&server).await, json!(["maintenance", told]));
    }
    assert_eq!(ada.call(&room, "pot", json!({})).await, Ok(json!(0)));
    ada.join(json!({ "room": "Lobby" })).await;

    server.game.write("zones/casino.toml", ZONE);
    read_until(&server, "/api/zones", |zones| zones[1]["maintenance"].is_null());
    server.login("casino", "Bo").await;
}

#[tokio::test]
async fn a_zone_that_is_turned_off_ends_its_logins_and_keeps_its_store() {
    let server = Server::start(&CASINO);
    let (mut ada, room) = seat(&server, "Ada").await;
    ada.call(&room, "go", json!({})).await.unwrap();
    server.game.write("zones/casino.toml", format!("enabled = false\n{ZONE}"));
    let bye = fields(&ada.event("bye").await, ["code", "message"]);
    assert_eq!(bye, json!(["zone_closed", "the zone has been turned off"]));
    server.wait_for_log("Ada left: closed");
    assert_eq!(column(&read(&server, "/api/zones"), "name"), json!(["annex"]));
    assert_eq!(turned_away(&server).await[0], "not_found");

    server.game.write("zones/casino.toml", ZONE);
    read_until(&server, "/api/zones", |zones| zones[1]["name"] == "casino");
    let stored =
        ask(&server, "POST /api/rooms/z.casino/snippets", json!({ "code": r#"store::get("go", "now")"# }));
    assert_eq!(body(&stored)["value"]["value"], true);
}
