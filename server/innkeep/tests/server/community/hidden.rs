//! To a stranger, a hidden room is as one that does not exist.

use super::*;

const ZONE: &str = "
room_list_ms = 10
rooms.cellar = { hidden = true, password = 'sesame', group = 'cards' }
rooms.attic = { hidden = true, client_join = false }
room_types.table = { ownable = true, group = 'cards', max_users = 2, max_spectators = 1, public_vars = ['stakes'] }
";

/// Every request that names a room.
fn probes(room: &str, user: &str) -> Vec<Value> {
    let probes = [
        json!({ "op": "join" }),
        json!({ "op": "join", "spectate": true }),
        json!({ "op": "join", "options": { "any": 1 } }),
        json!({ "op": "join", "password": "a guess" }),
        json!({ "op": "leave" }),
        json!({ "op": "call", "cmd": "any" }),
        json!({ "op": "input" }),
        json!({ "op": "set", "vars": { "any": 1 } }),
        json!({ "op": "relay", "name": "any" }),
        json!({ "op": "chat", "text": "Hello" }),
        json!({ "op": "switch_seat", "spectate": true }),
        json!({ "op": "edit_room", "hidden": false }),
        json!({ "op": "remove_user", "user": user }),
        json!({ "op": "close_room" }),
        json!({ "op": "invite", "to": user }),
    ];
    let named = probes.into_iter().map(|mut probe| {
        probe["room"] = room.into();
        probe
    });
    let is_it = json!(["or", ["id", "==", room], ["name", "==", room]]);
    named.chain(["rooms", "quick_join"].map(|op| json!({ "op": op, "where": is_it }))).collect()
}

/// With the room's name taken out, from a login of their own so that no limit is reached.
async fn answers(server: &Server, room: &str, member: &str) -> Vec<String> {
    let mut stranger = log_in(connect(server).await, json!({})).await;
    let mut answers = Vec::new();
    for probe in probes(room, member) {
        let answer = format!("{probe}: {:?}", stranger.request(probe.clone()).await);
        answers.push(answer.replace(room, "ROOM"));
    }
    answers
}

#[tokio::test]
async fn every_request_that_names_it_gets_the_answer_of_a_missing_room() {
    let server = open(ZONE, &[]);
    let mut ann = account(&server, "Ann", "moderator").await;
    create(&mut ann, json!({ "type": "table", "hidden": true })).await;
    create(&mut ann, json!({ "type": "table", "hidden": true, "password": "sesame", "max_users": 1 })).await;
    let (locked, _) = create(&mut ann, json!({ "type": "table" })).await;
    ok!(ann, "edit_room", { "room": locked, "hidden": true, "locked": true });
    let is_all_hidden = |reply: &Reply| each(reply.as_ref().unwrap(), "hidden") == json!(vec![true; 5]);
    let rooms = ask_until(&mut ann, request("rooms", json!({})), is_all_hidden).await.unwrap();

    for (key, missing) in [("id", "r.999999"), ("name", "table.999999")] {
        let wanted = answers(&server, missing, &ann.user_id).await;
        for room in rooms.as_array().unwrap() {
            assert_eq!(answers(&server, &text(&room[key]), &ann.user_id).await, wanted, "{room}");
        }
    }
}

#[tokio::test]
async fn it_is_in_no_list_search_or_news() {
    let server = open(ZONE, &[]);
    let (mut ann, mut bob) = (guest(&server, "Ann").await, guest(&server, "Bob").await);
    assert_eq!(
        [ok!(bob, "watch_rooms"), ok!(bob, "watch_rooms", { "group": "cards" })],
        [json!([]), json!([])]
    );
    let (hidden, _) = create(&mut ann, json!({ "type": "table", "hidden": true })).await;
    ok!(ann, "set", { "room": hidden, "room_vars": { "stakes": 5 } });

    for filter in [json!({}), json!({ "type": "table" }), json!({ "group": "cards" })] {
        assert_eq!(ok!(bob, "rooms", filter), json!([]));
        refused!(bob, "quick_join", filter, "not_found");
    }
    refused!(bob, "quick_join", { "spectate": true }, "not_found");
    refused!(bob, "join", { "type": "table", "spectate": true }, "not_found");
    has(&ok!(bob, "find_users"), json!([{ "name": "Ann", "rooms": [] }, { "name": "Bob" }]));
    assert_ne!(bob.join(json!({ "type": "table" })).await, hidden);

    ok!(ann, "close_room", { "room": hidden });
    ann.event("left").await;
    let (last, _) = create(&mut ann, json!({ "type": "table" })).await;
    for group in [json!(null), json!("cards")] {
        let has_last =
            |news: &Value| news["group"] == group && news.to_string().contains(&format!("{last:?}"));
        let news = bob.find(has_last).await.unwrap();
        bob.passed.push_back(news);
    }
    never_heard(&bob, &format!("{hidden:?}"));
}

#[tokio::test]
async fn its_code_an_invitation_or_its_name_and_password_open_it() {
    let server = open(ZONE, &[]);
    let (mut ann, mut bob) = (guest(&server, "Ann").await, guest(&server, "Bob").await);
    let (room, code) = create(&mut ann, json!({ "type": "table", "hidden": true })).await;
    let typed = format!("{} - {}", &code[..3], &code[3..]).to_lowercase();
    assert_eq!(bob.join(json!({ "code": typed })).await, room);
    ok!(bob, "leave", { "room": room });
    refused!(bob, "join", { "room": room }, "not_found");

    let sent = ok!(ann, "invite", { "to": bob.user_id, "room": room });
    let answer = json!({ "invitation": sent["invitation"], "accept": true });
    refused!(guest(&server, "Cat").await, "answer_invitation", answer, "not_found");
    has(&ok!(bob, "answer_invitation", answer), json!({ "room": room }));
    ok!(bob, "join", { "room": "cellar", "password": "sesame" });
    ok!(account(&server, "Mod", "moderator").await, "join", { "room": "cellar" });
}

#[tokio::test]
async fn guessing_is_limited_alike_whether_or_not_there_is_a_room() {
    let server = open(ZONE, &[]);
    let (_, real) =
        create(&mut guest(&server, "Ann").await, json!({ "type": "table", "password": "sesame" })).await;
    for guess in [
        json!({ "code": "AAAAAA" }),
        json!({ "code": real, "password": "a guess" }),
        json!({ "room": "cellar", "password": "a guess" }),
        json!({ "room": "nowhere", "password": "a guess" }),
        // It tries every room of the type, and then gets a new one.
        json!({ "type": "table", "password": "a guess" }),
    ] {
        let (mut guesser, began) = (log_in(connect(&server).await, json!({})).await, Instant::now());
        let mut tries = 0;
        while code(&guesser.request(request("join", guess.clone())).await) != "rate_limited" {
            tries += 1;
            assert!(tries <= 10 + began.elapsed().as_secs() / 6, "{guess} is not limited");
        }
        assert!(tries >= 10, "{guess} was limited after {tries} tries");
    }
}
