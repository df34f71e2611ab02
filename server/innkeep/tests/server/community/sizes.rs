//! The limits on what a request may hold, each at its bound and just past it.

use super::*;

const ZONE: &str = "
accounts.client_profile = true
limits.message_bytes = 200000
queues.table = { min_users = 4, match_on = ['region'] }
leaderboards.points.client_submit = true
room_types.table = { ownable = true, max_users = 4 }
limits.owned_rooms_per_user = 100
";

/// A map of this size, in which the map, its key and its value count 8 bytes each, besides their text.
fn map_of(key: &str, bytes: usize) -> Value {
    json!({ key: "x".repeat(bytes - 3 * 8 - key.len()) })
}

#[tokio::test]
async fn a_field_may_reach_its_limit_and_is_too_large_past_it() {
    let server = open(ZONE, &[]);
    let (mut ann, bob) = (account(&server, "Ann", "moderator").await, player(&server, "Bob").await);
    let (room, _) = create(&mut ann, json!({ "type": "table" })).await;
    let (bob, nobody) = (&bob.user_id, "u.999999");
    type Filler = fn(usize) -> Value;
    let (chars, bytes): (Filler, Filler) = (|n| "é".repeat(n).into(), |n| "x".repeat(n).into());
    let (map, data): (Filler, Filler) = (|n| map_of("region", n), |n| "x".repeat(n - 8).into());
    let table = || json!({ "type": "table" });
    for (op, mut fields, key, filler, limit, at_limit) in [
        ("chat", json!({ "room": room }), "text", chars, 4000, "ok"),
        ("chat", json!({ "to": bob }), "text", chars, 4000, "ok"),
        ("create_room", table(), "title", chars, 64, "ok"),
        ("create_room", table(), "password", bytes, 1024, "ok"),
        ("create_room", table(), "vars", map, 64 << 10, "ok"),
        ("create_room", json!({}), "type", bytes, 256, "not_found"),
        ("edit_room", json!({ "room": room }), "title", chars, 64, "ok"),
        ("edit_room", json!({ "room": room }), "password", bytes, 1024, "ok"),
        ("remove_user", json!({ "room": room, "user": bob }), "reason", chars, 500, "not_found"),
        ("join", json!({ "room": "nowhere" }), "password", bytes, 1024, "not_found"),
        ("join", json!({}), "code", bytes, 256, "not_found"),
        ("watch_rooms", json!({}), "group", bytes, 256, "ok"),
        ("invite", json!({ "to": bob, "room": room }), "data", data, 1024, "ok"),
        ("queue", json!({ "queue": "table" }), "properties", map, 1024, "ok"),
        ("set_profile", json!({}), "profile", map, 16 << 10, "ok"),
        ("set_presence", json!({}), "status", chars, 140, "ok"),
        ("add_friend", json!({}), "name", bytes, 256, "not_found"),
        ("leaderboard", json!({}), "board", bytes, 256, "not_found"),
        ("revoke_token", json!({}), "token", bytes, 256, "ok"),
        ("change_password", json!({ "new_password": "short" }), "password", bytes, 1024, "weak_password"),
        ("report", json!({ "user": bob }), "reason", chars, 500, "ok"),
        ("kick", json!({ "user": nobody }), "reason", chars, 500, "not_found"),
        ("mute", json!({ "user": nobody }), "reason", chars, 500, "not_found"),
        ("ban", json!({ "user": nobody }), "reason", chars, 500, "not_found"),
    ] {
        for (size, wanted) in [(limit, at_limit), (limit + 1, "too_large")] {
            fields[key] = filler(size);
            let reply = ann.request(request(op, fields.clone())).await;
            assert_eq!(code(&reply), wanted, "`{key}` of {op} at {size}");
        }
    }
    let long = json!({ "name": "Cat", "password": "x".repeat(1025) });
    for op in ["login", "register"] {
        assert_eq!(code(&enter(&mut connect(&server).await, op, long.clone()).await), "too_large");
    }
}

#[tokio::test]
async fn a_count_out_of_range_or_a_field_of_the_wrong_kind_is_a_bad_request() {
    let server = open(ZONE, &[]);
    let (mut ann, bob) = (account(&server, "Ann", "admin").await, player(&server, "Bob").await);
    let (room, _) = create(&mut ann, json!({ "type": "table" })).await;
    let bob = &bob.user_id;
    for (op, fields) in [
        ("rooms", json!({ "limit": 1001 })),
        ("find_users", json!({ "limit": 1001 })),
        ("find_users", json!({ "limit": 0 })),
        ("leaderboard", json!({ "board": "points", "limit": 101 })),
        ("leaderboard", json!({ "board": "points", "offset": -1 })),
        ("leaderboard", json!({ "board": "points", "view": "bottom" })),
        ("submit_score", json!({ "board": "points", "score": 1e300 })),
        ("submit_score", json!({ "board": "points", "score": "1" })),
        ("sanctions", json!({ "limit": 1001 })),
        ("invite", json!({ "to": bob, "room": room, "seconds": 3601 })),
        ("invite", json!({ "to": bob, "room": room, "party": true })),
        ("invite", json!({ "to": bob })),
        ("create_room", json!({ "type": "table", "max_users": 5 })),
        ("edit_room", json!({ "room": room, "max_users": 5 })),
        ("edit_room", json!({ "room": room, "colour": "red" })),
        ("register", json!({ "device": "x".repeat(15) })),
        ("register", json!({ "device": "x".repeat(257) })),
        ("register", json!({})),
        ("set_role", json!({ "user": bob, "role": "king" })),
        ("set_profile", json!({ "profile": [1] })),
        ("add_friend", json!({ "user": bob, "name": "Bob" })),
        ("mute", json!({})),
        ("mute", json!({ "user": bob, "seconds": 0 })),
        ("ban", json!({ "address": "nowhere" })),
        ("queue", json!({ "queue": "table" })),
        ("quick_join", json!({ "or_create": true })),
    ] {
        refused!(ann, op, fields, "bad_request");
    }
}

#[tokio::test]
async fn what_grows_by_request_has_a_bound() {
    let server = open(ZONE, &[]);
    let mut ann = player(&server, "Ann").await;
    for key in ["a", "b", "c", "d"] {
        ok!(ann, "set_profile", { "profile": map_of(key, 16 << 10) });
    }
    refused!(ann, "set_profile", { "profile": map_of("e", 100) }, "too_large");
    ok!(ann, "set_profile", { "profile": { "a": null } });
    ok!(ann, "set_profile", { "profile": map_of("e", 100) });

    for group in 0..16 {
        ok!(ann, "watch_rooms", { "group": group.to_string() });
    }
    refused!(ann, "watch_rooms", {}, "list_full");
    ok!(ann, "unwatch_rooms", { "group": "0" });
    ok!(ann, "watch_rooms");

    let mut guests = Vec::new();
    for number in 0..=32 {
        guests.push(guest(&server, &format!("Friend {number}")).await);
    }
    for guest in &guests[..32] {
        ok!(ann, "invite", { "to": guest.user_id, "party": true });
    }
    refused!(ann, "invite", { "to": guests[32].user_id, "party": true }, "list_full");
    for guest in &mut guests[..32] {
        ok!(guest, "invite", { "to": ann.user_id, "party": true });
    }
    refused!(guests[32], "invite", { "to": ann.user_id, "party": true }, "list_full");
}
