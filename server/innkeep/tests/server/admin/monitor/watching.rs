//! The lists, the pages of one room and one user, and the catalogue.

use super::*;

#[tokio::test]
async fn rooms_and_users_are_searched_filtered_sorted_and_paged_across_zones() {
    let server = Server::start(&CASINO);
    let ((ada, first), (_emile, second)) = (seat(&server, "ada").await, seat(&server, "Émile").await);
    let mut bo = server.login("casino", "Bo").await;
    bo.join(json!({ "room": second })).await;
    let mut cy = server.login("annex", "Cy").await;
    let third = cy.join(json!({ "type": "cards" })).await;

    let zones = read(&server, "/api/zones");
    assert_eq!(column(&zones, "name"), json!(["annex", "casino"]));
    let casino = fields(&zones[1], ["users", "rooms", "extension", "script_id", "maintenance"]);
    assert_eq!(casino, json!([3, 3, "gate", "z.casino", null]));

    let rooms = read(&server, "/api/rooms")["items"].clone();
    let (lobby, version) = (&rooms[0]["id"], rooms[1]["version"].as_str().unwrap());
    for (query, total, expected) in [
        ("", 4, json!([lobby, first, second, third])),
        ("q=&zone=&type=", 4, json!([lobby, first, second, third])),
        ("limit=2&offset=1", 4, json!([first, second])),
        (&format!("offset={}", usize::MAX), 4, json!([])),
        ("zone=annex", 1, json!([third])),
        ("zone=nowhere", 0, json!([])),
        ("q=lOBB", 1, json!([lobby])),
        (&format!("q={}", third.to_uppercase()), 1, json!([third])),
        ("type=table", 2, json!([first, second])),
        (&format!("extension=cards&version={version}&zone=casino"), 2, json!([first, second])),
        ("version=000000000000", 0, json!([])),
        ("outdated=true", 0, json!([])),
        ("sort=name", 4, json!([third, lobby, first, second])),
        ("sort=users&order=desc&limit=1", 4, json!([second])),
        ("sort=handler_time&limit=1", 4, json!([lobby])),
    ] {
        let page = read(&server, &format!("/api/rooms?{query}"));
        assert_eq!((&page["total"], column(&page["items"], "id")), (&json!(total), expected), "{query}");
    }
    for (query, expected) in [
        ("", json!(["ada", "Émile", "Bo", "Cy"])),
        ("sort=name&limit=3", json!(["ada", "Bo", "Cy"])),
        ("sort=zone&limit=1", json!(["Cy"])),
        ("order=desc&offset=3", json!(["ada"])),
        (&format!("q={}", encoded("éMI")), json!(["Émile"])),
        (&format!("q={}", ada.user_id), json!(["ada"])),
        (&format!("room={second}"), json!(["Émile", "Bo"])),
        (&format!("room={second}&zone=annex"), json!([])),
        ("room=z.annex", json!(["Cy"])),
    ] {
        assert_eq!(
            column(&read(&server, &format!("/api/users?{query}"))["items"], "name"),
            expected,
            "{query}"
        );
    }
    for (path, expected) in [
        ("rooms?limit=0", "400 bad_request limit"),
        ("rooms?sort=luck", "400 bad_request sort"),
        ("users?room=Lobby", "400 bad_request room"),
        (&format!("rooms/{first}?limit=101"), "400 bad_request limit"),
        ("rooms/r.0", "404 not_found -"),
        ("rooms/z.nowhere", "404 not_found -"),
        ("users/u.999999", "404 not_found -"),
        ("zones/nowhere/catalogue", "404 not_found -"),
    ] {
        assert_eq!(refusal(&ask(&server, &format!("GET /api/{path}"), Value::Null)), expected, "{path}");
    }
}

#[tokio::test]
async fn a_room_shows_all_that_it_holds_and_each_cut_leads_further() {
    let server = Server::start(&CASINO);
    let (mut ada, room) = seat(&server, "Ada").await;
    let mut bo = server.login("casino", "Bo").await;
    bo.join(json!({ "room": room })).await;
    ada.call(&room, "trip", json!({})).await.unwrap_err();

    let detail = read(&server, &format!("/api/rooms/{room}?offset=1&limit=1"));
    let names =
        ["zone", "room_type", "language", "users", "outdated", "tick_rate", "entity_kinds", "troubles"];
    let kinds = json!([{ "kind": "chip", "count": 1 }]);
    assert_eq!(
        fields(&detail, names),
        json!(["casino", "table", "lua", 2, false, 0, kinds, ["script_error"]])
    );
    assert_eq!(detail["vars"], json!({ "value": { "pot": 0 }, "cuts": [] }));
    assert!(detail["memory_bytes"].as_u64() < detail["memory_limit_bytes"].as_u64());
    let member = &detail["members"]["items"][0];
    assert_eq!(fields(member, ["name", "team", "test"]), json!(["Bo", "red", false]));
    let values = column(&fields(member, ["vars", "secret", "profile"]), "value");
    assert_eq!(values, json!([{ "chips": 10 }, { "card": "hush-secret" }, { "level": 3 }]));
    assert_eq!(fields(&detail["timers"][0], ["function", "period_ms"]), json!(["on_create", 3_600_000.0]));
    assert_eq!(column(&detail["handlers"], "name"), json!(["cmd_trip", "on_create", "on_join"]));
    assert_eq!(fields(&detail["handlers"][0], ["calls", "errors", "overruns"]), json!([1, 1, 0]));
    assert!(detail["handlers"][2]["longest_ms"].as_f64() >= detail["handlers"][2]["mean_ms"].as_f64());
    let trouble = fields(&detail["trouble_details"][0], ["handler", "file", "line", "cause"]);
    assert_eq!(trouble, json!(["cmd_trip", "extensions/cards.lua", 18, "tripped"]));

    let look = |query: &str| read(&server, &format!("/api/rooms/{room}/look?{query}"));
    let (state, hand) = (&detail["state"], format!("[user {}]", ada.user_id));
    assert_eq!(state["value"]["shuffle"], "‹a function›");
    let cut_at = |at: Value| {
        let cut = state["cuts"].as_array().unwrap().iter().find(|cut| cut["at"] == at).unwrap();
        (fields(cut, ["shown", "length"]), encoded(cut["path"].as_str().unwrap()))
    };
    let ((of_deck, deck), (of_card, card)) = (cut_at(json!(["deck"])), cut_at(json!(["hands", hand, 0])));
    assert_eq!((of_deck, of_card), (json!([100, 500]), json!([200, 300])));
    assert_eq!(look(&format!("of=state&path={card}")), json!({ "value": "A".repeat(300), "cuts": [] }));
    assert_eq!(
        look(&format!("of=state&path={deck}&offset=499")),
        json!({ "value": ["hush-state"], "cuts": [] })
    );
    for (query, expected) in [
        ("of=vars".to_owned(), json!({ "pot": 0 })),
        (format!("of=member_vars&id={}", bo.user_id), json!({ "chips": 10 })),
        (format!("of=secret&id={}", bo.user_id), json!({ "card": "hush-secret" })),
        (format!("of=profile&id={}", bo.user_id), json!({ "level": 3 })),
        ("of=entity&id=e.1".into(), json!({ "x": 1, "y": 2 })),
        (format!("of=timer&id={}", detail["timers"][0]["id"]), json!("hush-timer")),
    ] {
        assert_eq!(look(&query)["value"], expected);
    }
    for (query, expected) in [
        ("of=state&path=deck", "400 bad_request path"),
        ("of=secret", "400 bad_request id"),
        ("of=entity&id=e.9", "404 not_found path"),
    ] {
        assert_eq!(
            refusal(&ask(&server, &format!("GET /api/rooms/{room}/look?{query}"), Value::Null)),
            expected
        );
    }

    let script = read(&server, "/api/rooms/z.casino");
    assert_eq!(fields(&script, ["is_zone_script", "language", "users"]), json!([true, "rhai", 2]));
    assert_eq!(script["state"]["value"], json!({ "password": "hush-zone" }));
}

#[tokio::test]
async fn a_viewer_gets_no_state_secret_or_timer_data() {
    let server = Server::start(&CASINO);
    let ((ada, room), cookie) = (seat(&server, "Ada").await, as_role(&server, "viewer"));
    let user = &ada.user_id;
    let get = |path: &str| from_page(&server, &format!("GET /api/{path}"), &cookie, Value::Null);
    for path in ["rooms", &format!("rooms/{room}"), "rooms/z.casino", "users", &format!("users/{user}")] {
        let response = get(path);
        assert!(outcome(&response) == "200" && !response.body().contains("hush"), "{}", response.body());
    }
    assert_eq!(body(&get(&format!("rooms/{room}")))["members"]["items"][0]["vars"]["value"]["chips"], 10);
    // The same whether or not anything is there.
    for query in ["of=state", "of=state&path=%5B1%5D", &format!("of=secret&id={user}"), "of=timer&id=1"] {
        assert_eq!(outcome(&get(&format!("rooms/{room}/look?{query}"))), "403 denied");
    }
    assert_eq!(outcome(&get(&format!("rooms/{room}/look?of=vars"))), "200");
}

#[tokio::test]
async fn a_user_shows_their_seats_connection_and_traffic() {
    let server = Server::start(&CASINO);
    let mut ada = server.connect(Dialect::Binary).await;
    ada.login("casino", "Ada").await;
    let lobby = ada.join(json!({ "room": "Lobby" })).await;
    let path = format!("/api/users/{}", ada.user_id);
    let before = read(&server, &path);
    let seats = json!([{ "id": lobby, "name": "Lobby" }]);
    assert_eq!(
        fields(&before, ["zone", "dialect", "test", "rooms"]),
        json!(["casino", "binary", false, seats])
    );
    assert_eq!(before["profile"]["value"], json!({ "level": 3 }));
    assert!(before["address"].as_str().unwrap().starts_with("127.0.0.1:"));

    ada.ok(json!({ "op": "chat", "room": lobby, "text": "x".repeat(400) })).await;
    let after = read_until(&server, &path, |user| user["messages_in"] == 3);
    let grew = |field: &str| after[field].as_u64().unwrap() - before[field].as_u64().unwrap();
    assert_eq!(grew("messages_out"), 2);
    assert!([grew("bytes_in"), grew("bytes_out")].iter().all(|bytes| (400..500).contains(bytes)), "{after}");
}

#[tokio::test]
async fn a_room_that_fails_to_reload_is_outdated_until_it_is_mended() {
    let server = Server::start(&CASINO);
    let (_ada, room) = seat(&server, "Ada").await;
    let path = format!("/api/rooms/{room}");
    server.game.write("extensions/cards.lua", format!("{CARDS}function on_reload() error('not yet') end"));
    let stuck = read_until(&server, &path, |room| room["troubles"] == json!(["reload_failed"]));
    assert!(stuck["outdated"] == true && stuck["version"] != stuck["newest_version"]);
    assert_eq!(fields(&stuck["trouble_details"][0], ["line", "cause"]), json!([21, "not yet"]));
    assert_eq!(read(&server, "/api/rooms?outdated=true")["total"], 1);

    server.game.write("extensions/cards.lua", format!("{CARDS}\n"));
    read_until(&server, &path, |room| room["troubles"] == json!([]) && room["outdated"] == false);
}

#[test]
fn the_catalogue_has_all_that_can_be_joined_and_called() {
    let server = Server::start(&CASINO);
    let casino = read(&server, "/api/zones/casino/catalogue");
    assert_eq!(casino["commands"], json!([{ "name": "motd", "args": null, "rate": null }]));
    let lobby = fields(&casino["rooms"][0], ["name", "client_join", "client_vars", "options", "commands"]);
    assert_eq!(lobby, json!(["Lobby", true, true, null, []]));
    let table = &casino["room_types"][0];
    assert_eq!(column(&table["commands"], "name"), json!(["bet", "go", "hold", "pot", "trip"]));
    assert_eq!(fields(&table["options"]["stake"], ["type", "optional"]), json!(["integer", true]));
    let (bet, chips) = (&table["commands"][0], &table["commands"][0]["args"]["chips"]);
    assert_eq!(json!([bet["rate"], chips["max"], chips["items"]["one_of"]]), json!([2.0, 3.0, [1, 5]]));

    let annex = read(&server, "/api/zones/annex/catalogue");
    assert_eq!(
        (&annex["rooms"], column(&annex["room_types"], "name")),
        (&json!([]), json!(["cards", "gate"]))
    );
}
