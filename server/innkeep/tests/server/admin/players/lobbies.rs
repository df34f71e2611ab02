//! Queues and parties, and what the routes of rooms, users and zone files show of lobbies.

use super::*;

#[tokio::test]
async fn a_queue_shows_who_waits_and_counts_its_matches() {
    let zone = "[room_types.match]\nmax_users = 4\n\
                [queues.ranked]\nroom_type = 'match'\nmin_users = 4\nmatch_on = ['region']\nwiden_per_second = 0";
    let server = Server::start(&[("zones/club.toml", zone)]);
    let (mut ann, mut bo) = (server.login("club", "Ann").await, server.login("club", "Bo").await);
    let (mut cy, mut di) = (server.login("club", "Cy").await, server.login("club", "Di").await);
    let invitation =
        ann.ok(json!({ "op": "invite", "to": bo.user_id, "party": true })).await["invitation"].take();
    let party = bo.ok(json!({ "op": "answer_invitation", "invitation": invitation, "accept": true })).await;
    let queue = json!({ "op": "queue", "queue": "ranked", "properties": { "region": "eu" } });
    ann.ok(queue.clone()).await;
    cy.ok(queue.clone()).await;

    let queues = shown(&server, "/queues");
    assert_eq!([&queues[0]["tickets"], &queues[0]["players"], &queues[0]["matches"]], [2, 3, 0]);
    let mut tickets = shown(&server, "/queues/ranked/tickets?limit=1");
    assert!(tickets["items"][0]["waited_seconds"].take().is_u64());
    let ticket = json!({
        "players": party["members"], "skill": 1000.0, "skill_window": 100.0, "properties": { "region": "eu" },
        "waited_seconds": null, "connected": true,
    });
    assert_eq!(tickets, json!({ "items": [ticket], "total": 2 }));
    assert_eq!(shown(&server, "/queues/ranked/tickets?offset=1")["items"][0]["players"][0]["name"], "Cy");
    let listed = json!({ "id": party["id"], "members": party["members"], "queue": "ranked" });
    assert_eq!(shown(&server, "/parties"), json!({ "items": [listed], "total": 1 }));
    assert_eq!(verdict(&server, "GET /queues/casual/tickets", Value::Null), "404 not_found -");
    assert_eq!(verdict(&server, "GET /parties?limit=0", Value::Null), "400 bad_request limit");

    di.ok(queue).await;
    di.event("joined").await;
    let queues = shown(&server, "/queues");
    assert_eq!([&queues[0]["players"], &queues[0]["matches"]], [0, 1]);
    assert_eq!(shown(&server, "/parties")["items"][0]["queue"], Value::Null);
}

#[tokio::test]
async fn a_room_shows_its_door_and_spectators_and_its_code_only_to_operators() {
    let zone = "[rooms.hall]\n[room_types.table]\ngroup = 'cards'\nownable = true\nmax_spectators = 5";
    let server = Server::start(&[("zones/club.toml", zone)]);
    let (mut ann, mut gus) = (member(&server, "Ann").await, server.login("club", "Gus").await);
    let door = json!({ "op": "create_room", "type": "table", "title": "High stakes", "password": "sesame", "hidden": true, "max_users": 2 });
    let made = ann.ok(door).await;
    let (room, code) = (made["room"].as_str().unwrap(), &made["view"]["room"]["code"]);
    gus.join(json!({ "code": code, "password": "sesame", "spectate": true })).await;

    let detail = read(&server, &format!("/api/rooms/{room}"));
    let expected = json!({
        "group": "cards", "title": "High stakes", "owner": ann.user_id, "owner_name": "Ann", "code": code, "hidden": true,
        "has_password": true, "users": 2, "max_users": 2, "spectators": 1, "max_spectators": 5,
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&detail[key], value, "{key}"));
    assert_eq!(column(&detail["members"]["items"], "spectator"), json!([false, true]));
    assert_eq!(column(&detail["members"]["items"], "role"), json!(["player", "guest"]));
    assert_eq!(column(&read(&server, "/api/users")["items"], "account"), json!([true, false]));
    for filter in ["group=cards", "q=STAKES"] {
        assert_eq!(column(&read(&server, &format!("/api/rooms?{filter}"))["items"], "id"), json!([room]));
    }

    let viewer = as_role(&server, "viewer");
    for route in ["GET /api/rooms".into(), format!("GET /api/rooms/{room}")] {
        let seen = from_page(&server, &route, &viewer, Value::Null).into_body();
        assert!(
            seen.contains("High stakes") && !seen.contains(&code.to_string()) && !seen.contains("sesame")
        );
    }
}

#[test]
fn a_viewer_cannot_test_a_guess_at_a_password_against_a_zone_files_revision() {
    let server = Server::start(&[
        ("zones/one.toml", "[rooms.hall]\npassword = 'sesame'"),
        ("zones/two.toml", "[rooms.hall]\npassword = 'swordfish'"),
    ]);
    let differ = |role| {
        let cookie = as_role(&server, role);
        let file =
            |zone| body(&from_page(&server, &format!("GET /api/zone-files/{zone}"), &cookie, Value::Null));
        file("one")["revision"] != file("two")["revision"]
    };
    assert_eq!([differ("viewer"), differ("operator")], [false, true]);
}

#[tokio::test]
async fn a_preview_says_what_new_roles_queues_and_boards_do_to_players() {
    let zone = "[room_types.duel]\n[queues.duel]\n[leaderboards.laps]\n";
    let server = Server::start(&[("zones/club.toml", zone)]);
    let mut ann = server.login("club", "Ann").await;
    ann.ok(json!({ "op": "queue", "queue": "duel" })).await;
    let toml = "roles.guest.deny = ['chat']\nmoderation.words = ['darn']\nleaderboards.laps.reset = 'daily'\n[room_types.duel]";
    let change = json!({ "revision": read(&server, "/api/zone-files/club")["revision"], "toml": toml });
    let impact = body(&ask(&server, "POST /api/zone-files/club/preview", change))["impact"].take();
    assert_eq!(column(&impact, "severity"), json!(["warning", "warning", "warning", "note"]));
    assert_eq!(
        column(&impact, "text"),
        json!([
            "The role `guest` loses `chat` at once (1 player online).",
            "The queue `duel`, with 1 player waiting, ends.",
            "The leaderboard `laps` starts afresh. Changing `reset` back finds its scores again.",
            "The new `moderation` keys apply from the next request on.",
        ])
    );
}
