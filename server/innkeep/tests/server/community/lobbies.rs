//! Lists of rooms, ways into them, spectators, and rooms that players own.

use super::*;

const ZONE: &str = "
room_list_ms = 10
limits.owned_rooms_per_user = 2
rooms.lobby = { chat_history = 2 }
[room_types.table]
group = 'cards'
ownable = true
max_users = 2
max_spectators = 1
public_vars = ['stakes']
";

async fn three(server: &Server) -> (Client, Client, Client) {
    (guest(server, "Ann").await, guest(server, "Bob").await, guest(server, "Cat").await)
}

/// Waits until the list of rooms, which hears of a change just after the room's members, has it so.
async fn listed_as(client: &mut Client, room: &str, wanted: Value) {
    let is_it = |entry: &Value| entry["id"] == room && fits(entry, &wanted);
    let has_it = |reply: &Reply| reply.as_ref().unwrap().as_array().unwrap().iter().any(is_it);
    ask_until(client, json!({ "op": "rooms" }), has_it).await.unwrap();
}

#[tokio::test]
async fn a_watched_list_follows_its_group_and_shows_only_public_vars() {
    let server = open(ZONE, &[]);
    let (mut ann, mut bob, mut cat) = three(&server).await;
    assert_eq!(ok!(bob, "watch_rooms", { "group": "cards" }), json!([]));
    assert_eq!(each(&ok!(cat, "watch_rooms"), "name"), json!(["lobby"]));
    let lobby = join(&mut ann, "lobby").await;
    hears(&mut cat, "rooms", json!({ "group": null, "changed": [{ "id": lobby, "users": 1 }] })).await;

    let (room, _) = create(
        &mut ann,
        json!({ "type": "table", "title": "High", "vars": { "stakes": 5, "deck": "rigged" } }),
    )
    .await;
    let entry =
        json!({ "id": room, "title": "High", "owner": ann.user_id, "users": 1, "vars": { "stakes": 5 } });
    hears(&mut bob, "rooms", json!({ "group": "cards", "changed": [entry], "removed": [] })).await;
    ok!(cat, "unwatch_rooms");
    cat.passed.clear();
    ok!(ann, "set", { "room": room, "room_vars": { "stakes": 9 } });
    hears(&mut bob, "rooms", json!({ "changed": [{ "vars": { "stakes": 9 } }] })).await;
    ok!(ann, "edit_room", { "room": room, "hidden": true });
    hears(&mut bob, "rooms", json!({ "changed": [], "removed": [room] })).await;
    ok!(ann, "edit_room", { "room": room, "hidden": false, "title": "" });
    hears(&mut bob, "rooms", json!({ "changed": [{ "id": room, "title": null, "vars": { "deck": null } }] }))
        .await;
    ok!(ann, "leave", { "room": room });
    hears(&mut bob, "rooms", json!({ "removed": [room] })).await;

    settle(&mut cat, &[]).await;
    never_heard(&cat, "\"rooms\"");
    never_heard(&bob, "lobby");
}

#[tokio::test]
async fn changes_to_a_list_come_no_oftener_than_the_zone_says() {
    let server = open("room_list_ms = 100\nrooms.lobby.public_vars = ['count']", &[]);
    let mut ann = guest(&server, "Ann").await;
    let lobby = join(&mut ann, "lobby").await;
    let began = Instant::now();
    ok!(ann, "watch_rooms");
    for count in 1..=50 {
        ok!(ann, "set", { "room": lobby, "room_vars": { "count": count } });
    }
    hears(&mut ann, "rooms", json!({ "changed": [{ "vars": { "count": 50 } }] })).await;
    let earlier = ann.passed.iter().filter(|message| message["ev"] == "rooms").count();
    assert!((earlier as u128) <= began.elapsed().as_millis() / 100, "{earlier} in {:?}", began.elapsed());
}

#[tokio::test]
async fn a_password_or_a_lock_keeps_players_out() {
    let server = open(ZONE, &[]);
    let (mut ann, mut bob, mut cat) = three(&server).await;
    let (room, code) = create(&mut ann, json!({ "type": "table", "password": "sésame" })).await;
    assert!(code.len() == 6 && !code.contains(['0', 'O', '1', 'I', 'L']), "{code}");
    has(&ok!(bob, "rooms", { "type": "table" }), json!([{ "has_password": true, "code": null }]));
    for target in
        [json!({ "room": room }), json!({ "code": code }), json!({ "room": room, "spectate": true })]
    {
        refused!(bob, "join", target, "wrong_password");
    }
    refused!(bob, "join", { "room": room, "password": "Sésame" }, "wrong_password");
    refused!(bob, "quick_join", { "type": "table" }, "not_found");
    assert_eq!(bob.join(json!({ "type": "table", "password": "se\u{301}same" })).await, room);
    refused!(cat, "join", { "room": room, "password": "sésame" }, "room_full");
    ok!(bob, "leave", { "room": room });

    ok!(ann, "edit_room", { "room": room, "password": "", "locked": true });
    has(&ann.views[&room]["room"], json!({ "locked": true, "has_password": null, "code": code }));
    listed_as(&mut bob, &room, json!({ "locked": true, "has_password": null })).await;
    refused!(bob, "join", { "room": room }, "room_locked");
    ok!(cat, "join", { "room": room, "spectate": true });
    refused!(cat, "switch_seat", { "room": room, "spectate": false }, "room_locked");
    for (host, wanted) in [(&mut cat, "room_locked"), (&mut ann, "ok")] {
        let sent = ok!(host, "invite", { "to": bob.user_id, "room": room });
        let answer = json!({ "op": "answer_invitation", "invitation": sent["invitation"], "accept": true });
        assert_eq!(super::code(&bob.request(answer).await), wanted);
    }
}

#[tokio::test]
async fn one_who_joins_gets_the_last_lines_of_chat() {
    let server = open(ZONE, &[]);
    let (mut ann, mut bob, _) = three(&server).await;
    let lobby = join(&mut ann, "lobby").await;
    for line in ["One", "Two", "Three"] {
        ok!(ann, "chat", { "room": lobby, "text": line });
    }
    ok!(ann, "chat", { "to": bob.user_id, "text": "Private" });
    let history = ok!(bob, "join", { "room": lobby })["history"].take();
    has(
        &history,
        json!([{ "from": { "id": ann.user_id, "name": "Ann" }, "text": "Two" }, { "text": "Three" }]),
    );
    assert!(history[0]["at"].as_i64().unwrap().abs_diff(now()) < 600);
}

#[tokio::test]
async fn a_spectator_watches_from_a_seat_of_their_own_and_may_change_it() {
    let script = "function describe() return { commands = { count = { spectators = true } } } end
                  function cmd_count(room) return { #room:users(), #room:spectators() } end
                  function cmd_play() end
                  function on_input() end
                  function on_switch(room, user) if user.name == 'Ann' then fail('needed') end end";
    let server = open(&format!("{ZONE}extension = 'table'\nclient_vars = true"), &[("table", script)]);
    let (mut ann, mut bob, mut cat) = three(&server).await;
    refused!(cat, "join", { "room": "lobby", "spectate": true }, "denied");
    let (room, _) = create(&mut ann, json!({ "type": "table" })).await;
    join(&mut bob, &room).await;
    has(
        &ok!(cat, "quick_join", { "spectate": true })["view"]["users"][&cat.user_id],
        json!({ "spectator": true }),
    );
    refused!(guest(&server, "Dan").await, "join", { "room": room, "spectate": true }, "room_full");
    has(
        &ok!(cat, "rooms", { "group": "cards" }),
        json!([{ "users": 2, "spectators": 1, "max_spectators": 1 }]),
    );

    assert_eq!(ok!(cat, "call", { "room": room, "cmd": "count" }), json!([2, 1]));
    ok!(cat, "chat", { "room": room, "text": "Go on" });
    refused!(cat, "call", { "room": room, "cmd": "play" }, "denied");
    refused!(cat, "input", { "room": room }, "denied");
    refused!(cat, "set", { "room": room, "vars": { "a": 1 } }, "denied");
    refused!(cat, "relay", { "room": room, "name": "a" }, "denied");
    refused!(cat, "switch_seat", { "room": room, "spectate": false }, "room_full");
    refused!(bob, "switch_seat", { "room": room, "spectate": true }, "room_full");

    ok!(bob, "leave", { "room": room });
    ok!(cat, "switch_seat", { "room": room, "spectate": false });
    ok!(cat, "call", { "room": room, "cmd": "play" });
    sees(&mut ann, &room, json!({ "users": { &cat.user_id: { "name": "Cat", "spectator": null } } })).await;
    listed_as(&mut ann, &room, json!({ "users": 2, "spectators": 0 })).await;
    refused!(ann, "switch_seat", { "room": room, "spectate": true }, "needed");
    listed_as(&mut ann, &room, json!({ "users": 2, "spectators": 0 })).await;
}

#[tokio::test]
async fn an_owner_has_limits_and_can_put_out_hand_over_and_close() {
    let server = open(&format!("{ZONE}[room_types.plain]"), &[]);
    let (mut ann, mut bob, mut cat) = three(&server).await;
    refused!(ann, "create_room", { "type": "plain" }, "denied");
    let (small, _) = create(&mut ann, json!({ "type": "table", "max_users": 1 })).await;
    let (room, code) = create(&mut ann, json!({ "type": "table" })).await;
    refused!(ann, "create_room", { "type": "table" }, "too_many_rooms");
    refused!(bob, "join", { "room": small }, "room_full");

    join(&mut bob, &room).await;
    ok!(cat, "join", { "room": room, "spectate": true });
    ok!(ann, "remove_user", { "room": room, "user": bob.user_id, "reason": "Too slow" });
    has(&bob.event("left").await, json!({ "room": room, "reason": "kicked", "message": "Too slow" }));
    listed_as(&mut bob, &room, json!({ "users": 1 })).await;
    refused!(bob, "join", { "code": code }, "denied");
    refused!(bob, "quick_join", { "type": "table" }, "not_found");
    let sent = ok!(cat, "invite", { "to": bob.user_id, "room": room });
    refused!(bob, "answer_invitation", { "invitation": sent["invitation"], "accept": true }, "denied");
    let sent = ok!(ann, "invite", { "to": bob.user_id, "room": room });
    ok!(bob, "answer_invitation", { "invitation": sent["invitation"], "accept": true });

    ok!(ann, "edit_room", { "room": room, "owner": bob.user_id });
    refused!(ann, "close_room", { "room": room }, "denied");
    ok!(bob, "close_room", { "room": room });
    for member in [&mut ann, &mut cat] {
        has(&member.event("left").await, json!({ "room": room, "reason": "closed" }));
    }
    ask_until(&mut ann, json!({ "op": "create_room", "type": "table" }), Result::is_ok).await.unwrap();
}

#[tokio::test]
async fn the_zone_file_says_what_follows_when_an_owner_leaves() {
    let zone = "room_types.replace = { ownable = true, max_spectators = 1, extension = 'heir' }
                room_types.stay = { ownable = true, owner_leaves = 'stay', remove = 'when_owner_gone' }
                room_types.close = { ownable = true, owner_leaves = 'close' }
                room_types.never = { ownable = true, remove = 'never' }";
    let server = open(zone, &[("heir", "function on_owner(room, user) room.vars.heir = user.name end")]);
    let (mut ann, mut bob, mut cat) = three(&server).await;

    let (room, _) = create(&mut ann, json!({ "type": "replace" })).await;
    ok!(cat, "join", { "room": room, "spectate": true });
    join(&mut bob, &room).await;
    ok!(ann, "leave", { "room": room });
    sees(&mut cat, &room, json!({ "room": { "owner": bob.user_id }, "vars": { "heir": "Bob" } })).await;
    ok!(bob, "close_room", { "room": room });
    bob.event("left").await;

    let (room, _) = create(&mut ann, json!({ "type": "close" })).await;
    join(&mut bob, &room).await;
    ok!(ann, "leave", { "room": room });
    has(&bob.event("left").await, json!({ "room": room, "reason": "closed" }));

    let (stay, _) = create(&mut ann, json!({ "type": "stay" })).await;
    let (never, _) = create(&mut ann, json!({ "type": "never" })).await;
    for room in [&stay, &never] {
        ok!(ann, "leave", { "room": room });
    }
    has(&ok!(bob, "join", { "room": stay })["view"]["room"], json!({ "owner": ann.user_id }));
    ok!(bob, "leave", { "room": stay });
    ok!(ann, "logout");
    let is_alone = |reply: &Reply| each(reply.as_ref().unwrap(), "id") == json!([never]);
    ask_until(&mut bob, json!({ "op": "rooms" }), is_alone).await.unwrap();
    join(&mut bob, &never).await;
    let owner = json!({ "room": { "owner": bob.user_id } });
    sees(&mut bob, &never, owner).await;
}

#[tokio::test]
async fn a_script_makes_a_room_for_its_players_and_finds_it_though_it_is_hidden() {
    let script = "function cmd_start(room)
                    local race = { users = room:users(), data = { laps = 3 }, hidden = true }
                    room:create_room('race', race)
                  end
                  function cmd_find(room) room:find_rooms({ type = 'race', defer = true }, 'told') end
                  function told(room, answer) return answer end
                  function on_create(room, options, data) room.vars.laps = data and data.laps end";
    let zone = "extension = 'race'\nrooms.lobby.extension = 'race'\n\
                room_types.race = { extension = 'race', client_join = false }";
    let server = open(zone, &[("race", script)]);
    let (mut ann, mut bob, mut cat) = three(&server).await;
    let lobby = join(&mut ann, "lobby").await;
    join(&mut bob, "lobby").await;
    ann.send(json!({ "op": "call", "room": lobby, "cmd": "start" })).await;
    let race = ann.event("joined").await;
    hears(&mut bob, "joined", json!({ "room": race["room"], "view": { "vars": { "laps": 3 } } })).await;
    hears(&mut bob, "left", json!({ "room": lobby, "reason": "moved" })).await;
    let entry =
        json!({ "id": race["room"], "users": 2, "hidden": true, "code": race["view"]["room"]["code"] });
    has(&ok!(cat, "call", { "cmd": "find" }), json!({ "ok": true, "rooms": [entry] }));
    refused!(cat, "join", { "code": race["view"]["room"]["code"] }, "denied");
}
