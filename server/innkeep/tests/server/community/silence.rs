//! A muted player's words reach nobody, and a blocked one's do not reach whoever blocked them, by any route.

use super::*;

/// Is in all that the silenced player tries to say.
const JEER: &str = "boo-hiss";

const ZONE: &str = "
extension = 'herald'
accounts.client_profile = true
rooms.hall = { extension = 'hall', client_vars = true, chat_history = 10, chat_radius = 100, max_spectators = 5 }
room_types.table = { ownable = true, public_vars = ['motto'] }
";
const SCRIPTS: [(&str, &str); 2] = [
    (
        "hall",
        "function describe() return { entities = { pawn = { fields = { sign = { writable = true } } } } } end
         function on_join(room, user)
           user.secret.pawn = room:add_entity('pawn', { x = 0, y = 0 }, { owner = user }).id
         end
         function cmd_emote(room, user, args) room:broadcast('emote', args.text, { from = user }) end
         function cmd_nudge(room, user, args) room:user(args.to):send('nudge', args.text, { from = user }) end",
    ),
    ("herald", "function cmd_shout(zone, user, args) zone:broadcast('shout', args.text, { from = user }) end"),
];

/// Words for all who are near, which a block leaves out.
fn speeches(hall: &str, to: &str) -> Vec<Value> {
    vec![
        json!({ "op": "chat", "room": hall, "text": JEER }),
        json!({ "op": "chat", "room": hall, "text": JEER, "nearby": true }),
        json!({ "op": "relay", "room": hall, "name": JEER }),
        json!({ "op": "relay", "room": hall, "name": JEER, "nearby": true }),
        json!({ "op": "call", "room": hall, "cmd": "emote", "args": { "text": JEER } }),
        json!({ "op": "call", "room": hall, "cmd": "nudge", "args": { "to": to, "text": JEER } }),
        json!({ "op": "call", "cmd": "shout", "args": { "text": JEER } }),
    ]
}

/// Words for one player, which a block refuses.
fn approaches(table: &str, to: &str) -> Vec<Value> {
    vec![
        json!({ "op": "chat", "to": to, "text": JEER }),
        json!({ "op": "invite", "to": to, "room": table, "data": JEER }),
        json!({ "op": "invite", "to": to, "room": table }),
        json!({ "op": "invite", "to": to, "party": true, "data": JEER }),
        json!({ "op": "add_friend", "user": to }),
        json!({ "op": "add_friend", "name": "Ann" }),
    ]
}

/// Words in state that all share, which only a mute stops.
fn inscriptions(troll: &Client, hall: &str, table: &str) -> Vec<Value> {
    let pawn = text(&troll.views[hall]["users"][&troll.user_id]["secret"]["pawn"]);
    vec![
        json!({ "op": "set", "room": hall, "vars": { "motto": JEER } }),
        json!({ "op": "set", "room": hall, "room_vars": { JEER: 1 } }),
        json!({ "op": "set", "room": hall, "entities": { pawn: { "sign": JEER } } }),
        json!({ "op": "set", "room": table, "room_vars": { "motto": JEER } }),
        json!({ "op": "create_room", "type": "table", "title": JEER }),
        json!({ "op": "create_room", "type": "table", "vars": { "motto": JEER } }),
        json!({ "op": "edit_room", "room": table, "title": JEER }),
        json!({ "op": "remove_user", "room": table, "user": troll.user_id, "reason": JEER }),
        json!({ "op": "set_presence", "status": JEER }),
        json!({ "op": "set_profile", "profile": { "motto": JEER } }),
    ]
}

/// Seats the troll in the hall and at a table of their own, unless they have those seats.
async fn take_seats(troll: &mut Client) -> (String, String) {
    let mut rooms: Vec<_> =
        troll.views.iter().map(|(id, view)| (view["room"].is_object(), id.clone())).collect();
    rooms.sort();
    match &rooms[..] {
        [(_, hall), (_, table)] => (hall.clone(), table.clone()),
        _ => (join(troll, "hall").await, create(troll, json!({ "type": "table" })).await.0),
    }
}

async fn check_muted(troll: &mut Client, ann: &mut Client) {
    let (hall, table) = take_seats(troll).await;
    let routes =
        [speeches(&hall, &ann.user_id), approaches(&table, &ann.user_id), inscriptions(troll, &hall, &table)];
    for request in routes.concat() {
        assert_eq!(code(&troll.request(request.clone()).await), "muted", "{request}");
    }
    check_nothing_came(ann, &hall).await;
}

async fn check_blocked(troll: &mut Client, ann: &mut Client) {
    let (hall, table) = take_seats(troll).await;
    for request in speeches(&hall, &ann.user_id) {
        troll.ok(request).await;
    }
    let is_guest = code(&troll.request(request("account", json!({}))).await) == "needs_account";
    for request in approaches(&table, &ann.user_id) {
        let wanted = if is_guest && request["op"] == "add_friend" { "needs_account" } else { "blocked" };
        assert_eq!(code(&troll.request(request.clone()).await), wanted, "{request}");
    }
    check_nothing_came(ann, &hall).await;
}

/// Also in the history that a new seat and a fresh view come with.
async fn check_nothing_came(ann: &mut Client, hall: &str) {
    settle(ann, &[hall]).await;
    ok!(ann, "leave", { "room": hall });
    let seen =
        [ok!(ann, "join", { "room": hall }), ok!(ann, "rooms"), ok!(ann, "find_users"), ok!(ann, "status")];
    assert!(!json!(seen).to_string().contains(JEER), "{seen:?}");
    for words in [JEER, "\"invitation\"", "\"incoming\""] {
        never_heard(ann, words);
    }
}

async fn resume_afresh(client: &mut Client, server: &Server) -> Value {
    let reply = client.resume_fresh(&server.address).await.unwrap();
    for room in reply["rooms"].as_array().unwrap() {
        client.wait_for_view(&text(room), |_| true).await;
    }
    reply
}

#[tokio::test]
async fn a_muted_account_reaches_nobody_however_it_comes_back() {
    let mut server = open(ZONE, &SCRIPTS);
    let (mut ann, mut troll) = (account(&server, "Ann", "moderator").await, player(&server, "Troll").await);
    join(&mut ann, "hall").await;
    take_seats(&mut troll).await;
    ok!(ann, "mute", { "user": troll.user_id });
    hears(&mut troll, "account", json!({ "muted": true, "mute_expires": null })).await;
    check_muted(&mut troll, &mut ann).await;

    troll.resume(&server.address).await.unwrap();
    check_muted(&mut troll, &mut ann).await;
    has(&resume_afresh(&mut troll, &server).await, json!({ "muted": true }));
    check_muted(&mut troll, &mut ann).await;

    let mut troll = connect(&server).await;
    has(&enter(&mut troll, "login", proof("Troll", "player")).await.unwrap(), json!({ "muted": true }));
    check_muted(&mut troll, &mut ann).await;

    server.restart();
    let (mut ann, mut troll) = (account(&server, "Ann", "moderator").await, player(&server, "Troll").await);
    let hall = join(&mut ann, "hall").await;
    check_muted(&mut troll, &mut ann).await;

    ok!(ann, "unmute", { "user": troll.user_id });
    hears(&mut troll, "account", json!({ "muted": false })).await;
    let (_, table) = take_seats(&mut troll).await;
    for request in [speeches(&hall, &ann.user_id), approaches(&table, &ann.user_id)].concat() {
        troll.ok(request).await;
    }
    hears(&mut ann, "message", json!({ "name": "shout", "data": JEER })).await;
}

#[tokio::test]
async fn a_muted_account_cannot_shed_its_mute_by_deleting_itself() {
    let server = open(ZONE, &SCRIPTS);
    let (mut ann, mut troll) = (account(&server, "Ann", "moderator").await, player(&server, "Troll").await);
    ok!(ann, "mute", { "user": troll.user_id });
    refused!(troll, "delete_account", {}, "muted");
    ok!(ann, "unmute", { "user": troll.user_id });
    ok!(troll, "delete_account");
}

#[tokio::test]
async fn a_muted_guest_stays_muted_under_a_new_name_and_as_a_new_account() {
    let server = open(ZONE, &SCRIPTS);
    let (mut ann, mut troll) =
        (account(&server, "Ann", "moderator").await, guest_from(&server, HOME, "Troll").await);
    join(&mut ann, "hall").await;
    ok!(ann, "mute", { "user": troll.user_id });
    hears(&mut troll, "account", json!({ "muted": true })).await;
    check_muted(&mut troll, &mut ann).await;

    let mut troll = guest_from(&server, HOME, "Angel").await;
    check_muted(&mut troll, &mut ann).await;
    ok!(troll, "register", { "device": "the first device key" });
    check_muted(&mut troll, &mut ann).await;
    log_in(connect_from(&server, HOME).await, json!({ "device": "the second device key" })).await;
    for device in ["the first device key", "the second device key"] {
        let mut troll = log_in(connect_from(&server, AWAY).await, json!({ "device": device })).await;
        check_muted(&mut troll, &mut ann).await;
    }
    ok!(guest_from(&server, AWAY, "Other").await, "chat", { "to": ann.user_id, "text": "Hello" });
}

#[tokio::test]
async fn a_muted_moderator_can_act_but_give_no_reason() {
    let server = open(ZONE, &SCRIPTS);
    let (mut ada, mut troll) =
        (account(&server, "Ada", "admin").await, account(&server, "Troll", "moderator").await);
    let mut ann = player(&server, "Ann").await;
    ok!(ada, "mute", { "user": troll.user_id });
    hears(&mut troll, "account", json!({ "muted": true })).await;
    refused!(troll, "unmute", { "user": troll.user_id }, "denied");
    for op in ["kick", "mute", "ban"] {
        refused!(troll, op, { "user": ann.user_id, "reason": JEER }, "muted");
    }
    ok!(troll, "kick", { "user": ann.user_id });
    assert_eq!(ann.bye().await, "kicked");
}

#[tokio::test]
async fn a_blocked_account_does_not_reach_the_blocker_however_either_comes_back() {
    let mut server = open(ZONE, &SCRIPTS);
    let (mut ann, mut troll) = (player(&server, "Ann").await, player(&server, "Troll").await);
    let mut cat = guest(&server, "Cat").await;
    let hall = join(&mut ann, "hall").await;
    join(&mut cat, "hall").await;
    ok!(ann, "block", { "user": troll.user_id });
    settle(&mut ann, &[&hall]).await;
    check_blocked(&mut troll, &mut ann).await;
    hears(&mut cat, "chat", json!({ "text": JEER })).await;
    assert_eq!(each(&ok!(troll, "find_users"), "name"), json!(["Troll", "Cat"]));

    resume_afresh(&mut ann, &server).await;
    let mut troll = player(&server, "Troll").await;
    check_blocked(&mut troll, &mut ann).await;

    ok!(ann, "logout");
    refused!(troll, "add_friend", { "name": "Ann" }, "blocked");
    refused!(troll, "chat", { "to": ann.user_id, "text": JEER }, "not_found");

    server.restart();
    let (mut ann, mut troll) = (player(&server, "Ann").await, player(&server, "Troll").await);
    let hall = join(&mut ann, "hall").await;
    check_blocked(&mut troll, &mut ann).await;

    ok!(ann, "unblock", { "user": troll.user_id });
    settle(&mut ann, &[&hall]).await;
    ok!(troll, "chat", { "room": hall, "text": "Sorry" });
    hears(&mut ann, "chat", json!({ "text": "Sorry" })).await;
}

#[tokio::test]
async fn a_block_between_guests_holds_when_they_become_accounts() {
    let server = open(ZONE, &SCRIPTS);
    let (mut ann, mut troll) = (guest(&server, "Ann").await, guest(&server, "Troll").await);
    let hall = join(&mut ann, "hall").await;
    ok!(ann, "block", { "user": troll.user_id });
    settle(&mut ann, &[&hall]).await;
    check_blocked(&mut troll, &mut ann).await;

    ok!(ann, "register", { "device": "the device key of Ann" });
    ok!(troll, "register", { "device": "the device key of Troll" });
    let mut ann = log_in(connect(&server).await, json!({ "device": "the device key of Ann" })).await;
    join(&mut ann, "hall").await;
    check_blocked(&mut troll, &mut ann).await;
}

#[tokio::test]
async fn a_block_takes_back_what_was_under_way() {
    let server = open(ZONE, &SCRIPTS);
    let (mut ann, mut troll) = (player(&server, "Ann").await, player(&server, "Troll").await);
    let (hall, table) = take_seats(&mut troll).await;
    befriend(&mut ann, &mut troll).await;
    ok!(troll, "chat", { "room": hall, "text": JEER });
    let sent = ok!(troll, "invite", { "to": ann.user_id, "party": true });
    join(&mut ann, &table).await;

    ok!(ann, "block", { "user": troll.user_id });
    settle(&mut ann, &[&table]).await;
    has(&ok!(ann, "friends"), json!({ "friends": [], "blocked": [{ "name": "Troll" }] }));
    refused!(ann, "answer_invitation", { "invitation": sent["invitation"], "accept": true }, "not_found");
    has(&ok!(ann, "join", { "room": hall }), json!({ "history": [] }));
    ok!(troll, "set_presence", { "status": JEER });
    ok!(troll, "remove_user", { "room": table, "user": ann.user_id, "reason": JEER });
    has(&ann.event("left").await, json!({ "reason": "kicked", "message": null }));
    settle(&mut ann, &[&hall]).await;
    never_heard(&ann, JEER);
}
