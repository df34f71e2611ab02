//! Editing vars, closing, kicking and announcing, and a room that is too busy for any of it.

use super::*;

#[tokio::test]
async fn an_edited_var_reaches_the_script_and_the_clients() {
    let server = Server::start(&CASINO);
    let (mut ada, room) = seat(&server, "Ada").await;
    let (user, vars) = (ada.user_id.clone(), format!("/api/rooms/{room}/vars"));
    let set = |edit| ask(&server, &format!("PUT {vars}"), edit);
    let delete = |edit| ask(&server, &format!("POST {vars}/delete"), edit);

    let pot = json!({ "gold": [1, 2], "note": "x".repeat(50_000) });
    assert_eq!(outcome(&set(json!({ "path": ["pot"], "value": pot, "expected": 0 }))), "204");
    ada.wait_for_view(&room, |view| view["vars"]["pot"] == pot).await;
    assert_eq!(read(&server, &format!("{vars}?path={}", encoded(r#"["pot"]"#)))["value"], pot);
    assert_eq!(outcome(&delete(json!({ "path": ["pot", "gold", 0], "expected": 1 }))), "204");
    assert_eq!(outcome(&delete(json!({ "path": ["pot", "note"] }))), "204");
    assert_eq!(
        outcome(&set(json!({ "user": user, "path": ["hat"], "value": "hush", "expected": null }))),
        "204"
    );
    ada.wait_for_view(&room, |view| view["users"][&user]["vars"] == json!({ "chips": 10, "hat": "hush" }))
        .await;

    for (edit, expected) in [
        (json!({ "path": ["pot"], "value": 1, "expected": 0 }), "409 conflict expected"),
        (json!({ "path": ["pot"], "value": 1, "expected": null }), "409 conflict expected"),
        (json!({ "path": ["no", "place"], "value": 1 }), "409 conflict path"),
        (json!({ "path": ["pot"], "value": "x".repeat(100_000) }), "413 too_large value"),
        (json!({ "path": ["pot"], "value": u64::MAX }), "400 bad_request value"),
        (json!({ "path": [], "value": 1 }), "400 bad_request value"),
        (json!({ "path": [-1], "value": 1 }), "400 bad_request path[0]"),
        (json!({ "path": ["pot"] }), "400 bad_request -"),
        (json!({ "user": "Ada", "path": ["a"], "value": 1 }), "400 bad_request user"),
        (json!({ "user": "u.999999", "path": ["a"], "value": 1 }), "404 not_found -"),
    ] {
        assert_eq!(refusal(&set(edit)), expected);
    }
    assert_eq!(refusal(&delete(json!({ "path": [] }))), "400 bad_request path");
    assert_eq!(
        outcome(&ask(&server, "PUT /api/rooms/z.casino/vars", json!({ "path": ["a"], "value": 1 }))),
        "400 bad_request"
    );
    assert_eq!(ada.call(&room, "pot", json!({})).await, Ok(json!({ "gold": [2] })));
    let audit = read(&server, "/api/audit").to_string();
    assert!(audit.contains(&format!("set vars.hat of {user} in the room table.")) && !audit.contains("hush"));

    let lobby = ada.join(json!({ "room": "Lobby" })).await;
    ask(&server, &format!("PUT /api/rooms/{lobby}/vars"), json!({ "path": ["topic"], "value": "cards" }));
    ada.wait_for_view(&lobby, |view| view["vars"]["topic"] == "cards").await;
}

#[tokio::test]
async fn a_closed_room_sees_its_members_out_and_reopens_if_it_is_always_there() {
    let server = Server::start(&CASINO);
    let (mut ada, table) = seat(&server, "Ada").await;
    let lobby = ada.join(json!({ "room": "Lobby" })).await;
    let close = |room: &str| ask(&server, &format!("POST /api/rooms/{room}/close"), Value::Null);
    for (room, reopens) in [(&table, false), (&lobby, true)] {
        assert_eq!(body(&close(room))["reopens"], reopens);
        assert_eq!(fields(&ada.event("left").await, ["room", "reason"]), json!([room, "closed"]));
        assert_eq!(outcome(&close(room)), "404 not_found");
    }
    server.wait_for_log("Ada left: closed");
    assert_ne!(ada.join(json!({ "room": "Lobby" })).await, lobby);
    assert_eq!(outcome(&close("z.casino")), "400 bad_request");
}

#[tokio::test]
async fn a_kick_takes_one_seat_or_the_whole_login() {
    let server = Server::start(&CASINO);
    let (mut ada, table) = seat(&server, "Ada").await;
    let (lobby, user) = (ada.join(json!({ "room": "Lobby" })).await, ada.user_id.clone());
    let kick = |request| ask(&server, &format!("POST /api/users/{user}/kick"), request);

    assert_eq!(outcome(&kick(json!({ "room": lobby, "reason": "Too loud" }))), "204");
    assert_eq!(column(&read(&server, &format!("/api/users/{user}"))["rooms"], "id"), json!([table]));
    let left = fields(&ada.event("left").await, ["room", "reason", "message"]);
    assert_eq!(left, json!([lobby, "kicked", "Too loud"]));
    assert_eq!(refusal(&kick(json!({ "room": lobby }))), "404 not_found -");
    assert_eq!(refusal(&kick(json!({ "room": "r.999999" }))), "404 not_found room");
    assert_eq!(refusal(&kick(json!({ "reason": "x".repeat(501) }))), "400 bad_request reason");

    assert_eq!(outcome(&kick(json!({ "reason": "Cheating" }))), "204");
    assert_eq!(fields(&ada.event("bye").await, ["code", "message"]), json!(["kicked", "Cheating"]));
    server.wait_for_log("Ada left: kicked");
    assert_eq!(outcome(&kick(json!({}))), "404 not_found");
}

#[tokio::test]
async fn an_announcement_reaches_its_audience_and_nobody_else() {
    let server = Server::start(&CASINO);
    let ((ada, room), (bo, _)) = (seat(&server, "Ada").await, seat(&server, "Bo").await);
    let mut cy = server.connect(Dialect::Binary).await;
    cy.login("annex", "Cy").await;
    let announce = |request| ask(&server, "POST /api/announcements", request);
    for (request, expected) in [
        (json!({ "text": " " }), "400 bad_request text"),
        (json!({ "text": "é".repeat(1001) }), "400 bad_request text"),
        (json!({ "text": "x", "zone": "nowhere" }), "404 not_found zone"),
        (json!({ "text": "x", "user": "" }), "404 not_found user"),
        (json!({ "text": "x", "zone": "casino", "room": room }), "400 bad_request zone"),
    ] {
        assert_eq!(refusal(&announce(request)), expected);
    }
    for (request, recipients) in [
        (json!({ "text": "room", "room": room }), 1),
        (json!({ "text": "user", "user": bo.user_id }), 1),
        (json!({ "text": "zone", "zone": "casino" }), 2),
        (json!({ "text": "all" }), 3),
    ] {
        assert_eq!(body(&announce(request))["recipients"], recipients);
    }
    for (mut client, texts) in
        [(ada, &["room", "zone", "all"][..]), (bo, &["user", "zone", "all"]), (cy, &["all"])]
    {
        for text in texts {
            let expected = json!({ "ev": "message", "name": "announcement", "data": { "text": text } });
            assert_eq!(client.event("message").await, expected);
        }
    }
}

#[tokio::test]
async fn a_busy_room_says_so_and_never_does_what_it_was_too_busy_for() {
    let server = Server::start(&CASINO);
    let ((mut ada, busy), (mut bo, calm)) = (seat(&server, "Ada").await, seat(&server, "Bo").await);
    ada.send(json!({ "op": "call", "room": busy, "cmd": "hold" })).await;
    ada.ok(json!({ "op": "ping" })).await;

    // More at once than a room's mailbox takes.
    let asks = [("GET", "", Value::Null), ("PUT", "/vars", json!({ "path": ["pot"], "value": 99 }))];
    std::thread::scope(|scope| {
        for (method, rest, request) in asks.iter().cycle().take(40) {
            let (server, route) = (&server, format!("{method} /api/rooms/{busy}{rest}"));
            scope.spawn(move || assert_eq!(outcome(&ask(server, &route, request.clone())), "503 room_busy"));
        }
    });
    assert_eq!(read(&server, "/api/rooms")["total"], 3);
    bo.call(&calm, "go", json!({})).await.unwrap();
    assert_eq!(ada.call(&busy, "pot", json!({})).await, Ok(json!(0)));
    assert_eq!(read(&server, &format!("/api/rooms/{busy}"))["vars"]["value"]["pot"], 0);
}
