//! Friend requests, presence and private messages.

use super::*;

async fn three(server: &Server) -> (Client, Client, Client) {
    (player(server, "Ann").await, player(server, "Bob").await, player(server, "Cat").await)
}

#[tokio::test]
async fn a_request_is_accepted_declined_or_withdrawn_and_both_sides_are_told() {
    let server = open("friends.max_friends = 1\nfriends.max_blocks = 1", &[]);
    let (mut ann, mut bob, mut cat) = three(&server).await;
    refused!(ann, "add_friend", { "user": ann.user_id }, "bad_request");
    refused!(ann, "add_friend", { "user": guest(&server, "Dan").await.user_id }, "not_found");

    has(
        &ok!(ann, "add_friend", { "name": "BOB" }),
        json!({ "id": bob.user_id, "name": "Bob", "state": "outgoing" }),
    );
    has(&ok!(ann, "add_friend", { "name": "Bob" }), json!({ "state": "outgoing" }));
    has(
        &bob.event("friend").await,
        json!({ "id": ann.user_id, "name": "Ann", "state": "incoming", "online": null }),
    );
    has(&ok!(bob, "friends"), json!({ "friends": [], "incoming": [{ "name": "Ann" }], "outgoing": [] }));
    ok!(bob, "remove_friend", { "user": ann.user_id });
    hears(&mut ann, "friend", json!({ "state": "none" })).await;

    ok!(ann, "add_friend", { "name": "Bob" });
    has(&ok!(bob, "add_friend", { "name": "Ann" }), json!({ "state": "friend" }));
    hears(&mut ann, "friend", json!({ "name": "Bob", "state": "friend", "online": true })).await;
    has(&ok!(ann, "friends"), json!({ "friends": [{ "name": "Bob" }], "incoming": [], "outgoing": [] }));

    ok!(ann, "add_friend", { "name": "Cat" });
    refused!(cat, "add_friend", { "name": "Ann" }, "list_full");
    has(&ok!(cat, "friends"), json!({ "friends": [], "incoming": [{ "name": "Ann" }] }));
    ok!(ann, "block", { "user": cat.user_id });
    has(&ok!(cat, "friends"), json!({ "incoming": [] }));
    refused!(ann, "block", { "user": bob.user_id }, "list_full");
}

#[tokio::test]
async fn friends_and_no_others_hear_of_presence() {
    let server = open("", &[]);
    let (mut ann, mut bob, mut cat) = three(&server).await;
    befriend(&mut ann, &mut bob).await;
    ok!(cat, "add_friend", { "name": "Ann" });

    ok!(ann, "set_presence", { "status": "In a race" });
    has(&bob.event("presence").await, json!({ "id": ann.user_id, "online": true, "status": "In a race" }));
    ok!(ann, "set_presence", { "invisible": true });
    has(&bob.event("presence").await, json!({ "online": false, "status": null }));
    ok!(ann, "set_presence", { "status": "Lurking" });
    has(&ok!(bob, "friends"), json!({ "friends": [{ "online": false, "status": null }] }));
    ok!(ann, "logout");

    let mut ann = player(&server, "Ann").await;
    has(&bob.event("presence").await, json!({ "online": true, "status": null }));
    ann.resume(&server.address).await.unwrap();
    ok!(ann, "logout");
    let gone = bob.event("presence").await;
    assert!(gone["online"] == false && gone["last_seen"].as_i64().unwrap().abs_diff(now()) < 600, "{gone}");

    for other in [&mut bob, &mut cat] {
        settle(other, &[]).await;
        never_heard(other, "presence");
    }
}

#[tokio::test]
async fn a_private_message_reaches_one_user_and_waits_for_a_friend_who_is_away() {
    let mut server = open("friends.kept_messages = 2", &[]);
    let (mut ann, mut bob, mut cat) = three(&server).await;
    befriend(&mut ann, &mut bob).await;
    ok!(ann, "chat", { "to": bob.user_id, "text": "Psst" });
    let line = json!({ "to": bob.user_id, "from": { "name": "Ann" }, "text": "Psst", "room": null });
    for side in [&mut ann, &mut bob] {
        has(&side.event("chat").await, line.clone());
    }
    ok!(bob, "logout");
    refused!(cat, "chat", { "to": bob.user_id, "text": "Hello" }, "not_found");
    never_heard(&cat, "Psst");
    for line in ["One", "Two"] {
        ok!(ann, "chat", { "to": bob.user_id, "text": line });
    }
    refused!(ann, "chat", { "to": bob.user_id, "text": "Three" }, "list_full");

    server.restart();
    let mut bob = player(&server, "Bob").await;
    assert!(bob.passed.is_empty(), "{:?} came before the login's reply", bob.passed);
    for line in ["One", "Two"] {
        let kept = bob.event("chat").await;
        assert!(kept["text"] == line && kept["from"]["name"] == "Ann" && kept["at"].is_i64(), "{kept}");
    }
    let mut bob = player(&server, "Bob").await;
    settle(&mut bob, &[]).await;
    never_heard(&bob, "chat");
}

#[tokio::test]
async fn a_zone_can_keep_messages_and_invitations_among_friends() {
    let server = open("friends = { private_messages = 'friends', invitations = 'nobody' }", &[]);
    let (mut ann, mut bob, mut cat) = three(&server).await;
    befriend(&mut ann, &mut bob).await;
    ok!(cat, "add_friend", { "name": "Ann" });
    ok!(bob, "chat", { "to": ann.user_id, "text": "Hello" });
    refused!(cat, "chat", { "to": ann.user_id, "text": "Hello" }, "denied");
    refused!(bob, "invite", { "to": ann.user_id, "party": true }, "denied");
    ok!(account(&server, "Mod", "moderator").await, "chat", { "to": ann.user_id, "text": "Hello" });
}
