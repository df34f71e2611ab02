//! Match expressions, for finding rooms and users and for quick join.

use super::*;

const ZONE: &str = "
accounts.client_profile = true
limits.owned_rooms_per_user = 9
room_types.table = { ownable = true, max_users = 3, public_vars = ['mode', 'stakes', 'tags'] }
";

async fn lay_tables(server: &Server) -> (Client, Vec<String>) {
    let (mut host, mut rooms) = (guest(server, "Host").await, Vec::new());
    for (title, seats, vars) in [
        ("Alpha", 1, json!({ "mode": "ctf", "stakes": 1, "tags": ["new"], "deck": "rigged" })),
        ("Beta Club", 3, json!({ "mode": "ctf", "stakes": 5.5 })),
        ("Gamma", 2, json!({ "mode": "duel" })),
    ] {
        let table = json!({ "type": "table", "title": title, "max_users": seats, "vars": vars });
        rooms.push(create(&mut host, table).await.0);
    }
    (host, rooms)
}

#[tokio::test]
async fn an_expression_picks_rooms_by_their_entry_and_public_vars_alone() {
    let server = open(ZONE, &[]);
    let (mut host, rooms) = lay_tables(&server).await;
    for (expression, titles) in [
        (json!(["vars.stakes", "==", 1.0]), json!(["Alpha"])),
        (json!(["vars.mode", "!=", "ctf"]), json!(["Gamma"])),
        (json!(["vars.stakes", ">", 1]), json!(["Beta Club"])),
        (json!(["title", "<", "B"]), json!(["Alpha"])),
        (json!(["max_users", "in", [1, 2]]), json!(["Alpha", "Gamma"])),
        (json!(["title", "contains", "CLUB"]), json!(["Beta Club"])),
        (json!(["vars.tags", "contains", "new"]), json!(["Alpha"])),
        (
            json!(["or", ["title", "starts_with", "al"], ["title", "ends_with", "MA"]]),
            json!(["Alpha", "Gamma"]),
        ),
        (json!(["not", ["vars.stakes", "exists"]]), json!(["Gamma"])),
        (json!(["and", ["vars.mode", "==", "ctf"], ["free_seats", ">=", 2]]), json!(["Beta Club"])),
        (json!(["vars.deck", "exists"]), json!([])),
    ] {
        assert_eq!(each(&ok!(host, "rooms", { "where": expression }), "title"), titles, "{expression}");
    }
    let page = ok!(host, "rooms", { "where": ["owner", "==", host.user_id], "after": rooms[0], "limit": 1 });
    assert_eq!(each(&page, "title"), json!(["Beta Club"]));
}

#[tokio::test]
async fn quick_join_takes_the_oldest_open_room_that_fits_or_makes_one() {
    let server = open(ZONE, &[]);
    let ((_host, rooms), mut ann) = (lay_tables(&server).await, guest(&server, "Ann").await);
    has(&ok!(ann, "quick_join", { "where": ["vars.mode", "==", "ctf"] }), json!({ "room": rooms[1] }));
    has(&ok!(ann, "quick_join", { "type": "table" }), json!({ "room": rooms[2] }));
    refused!(ann, "quick_join", { "type": "table" }, "not_found");
    let made = ok!(ann, "quick_join", { "type": "table", "or_create": true });
    assert!(!rooms.contains(&text(&made["room"])));
}

#[tokio::test]
async fn users_are_found_by_their_profile_unless_they_are_invisible() {
    let server = open(ZONE, &[]);
    let (mut ann, mut bob, mut cat) =
        (player(&server, "Ann").await, guest(&server, "Bob").await, guest(&server, "Cat").await);
    let (room, _) = create(&mut ann, json!({ "type": "table" })).await;
    for (user, level) in [(&mut ann, 9), (&mut bob, 2), (&mut cat, 7)] {
        ok!(user, "set_profile", { "profile": { "stats": { "level": level } } });
    }
    settle(&mut cat, &[]).await;
    let strong = json!({ "where": ["profile.stats.level", ">", 5] });
    let entry = json!({ "id": ann.user_id, "name": "Ann", "role": "player", "rooms": [room] });
    has(&ok!(bob, "find_users", strong), json!([entry, { "name": "Cat", "role": "guest" }]));
    has(&ok!(bob, "find_users", { "after": ann.user_id, "limit": 1 }), json!([{ "name": "Bob" }]));
    ok!(ann, "set_presence", { "invisible": true });
    has(&ok!(bob, "find_users", strong), json!([{ "name": "Cat" }]));
}

#[tokio::test]
async fn an_expression_has_limits_wherever_it_is_taken() {
    let server = open(ZONE, &[]);
    let test = || json!(["name", "exists"]);
    let deep = |depth: usize| (1..depth).fold(test(), |inner, _| json!(["and", inner]));
    let wide = |parts: usize| Value::from_iter([json!("or")].into_iter().chain(vec![test(); parts - 1]));
    for (op, if_sound) in [("rooms", "ok"), ("find_users", "ok"), ("quick_join", "not_found")] {
        let mut seeker = guest(&server, op).await;
        for (expression, wanted) in [
            (deep(16), if_sound),
            (wide(64), if_sound),
            (deep(17), "too_large"),
            (deep(100), "too_large"),
            (wide(65), "too_large"),
            (json!(["name", "==", "x".repeat(4096)]), "too_large"),
            (json!(["password", "exists"]), "bad_request"),
            (json!(["name", "~", "x"]), "bad_request"),
            (json!({ "name": "x" }), "bad_request"),
        ] {
            let reply = seeker.request(json!({ "op": op, "where": expression })).await;
            assert_eq!(code(&reply), wanted, "{op} {expression}");
        }
        for id in 1000..1200 {
            seeker.send(json!({ "op": op, "id": id, "where": test() })).await;
        }
        assert!(seeker.find(|reply| reply["error"]["code"] == "rate_limited").await.is_some());
    }
}
