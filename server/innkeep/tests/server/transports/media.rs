//! Media frames, from publisher to subscribers.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::*;

const ZONE: &str = "
[rooms.lobby]
extension = 'lobby'
[rooms.lobby.streams]
voice = { late_ms = 5000, bytes_per_second = 10000000 }
whisper = { late_ms = 5000, reach = 'nearby', radius = 10 }
thin = { bytes_per_second = 1000 }
";
const SCRIPT: &str = r#"
function on_join(room, user) room.state[user.id] = room:add_entity("pawn", { x = 0, y = 0 }, { owner = user }) end
function cmd_go(room, user, args) room.state[user.id].x = args.x end
function cmd_mute(room, user) moderation.mute(user) end
"#;

/// Ann, Bob and Cy. Each subscribes to every stream, and publishes it.
async fn party() -> (Server, String, [Plain; 3]) {
    let server =
        start(&[("zones/inn.toml", ZONE), ("extensions/lobby.lua", SCRIPT)], &["--timeout-seconds", "600"]);
    let (mut people, mut room) =
        ([Plain::tcp(&server).await, Plain::tcp(&server).await, Plain::tcp(&server).await], String::new());
    for (person, name) in people.iter_mut().zip(["Ann", "Bob", "Cy"]) {
        room = person.enter(name).await;
        for stream in ["voice", "whisper", "thin"] {
            person.ok(json!({ "op": "subscribe", "room": room, "stream": stream })).await;
            person.ok(json!({ "op": "publish", "room": room, "stream": stream })).await;
        }
    }
    (server, room, people)
}

fn number(id: &str) -> u64 {
    id[2..].parse().unwrap()
}

impl Plain {
    async fn say(&mut self, room: &str, stream: &str, is_key: bool, data: &str) {
        self.send(side(
            json!([4, number(room), stream, 7, is_key, { "$bytes": BASE64_STANDARD.encode(data) }]),
        ))
        .await;
    }

    /// The data of the next frame.
    async fn hear(&mut self) -> Value {
        self.find(|frame| frame[0] == 4).await.unwrap()[5].clone()
    }

    /// Once this returns, the server has passed on all that was said.
    async fn finish(&mut self) {
        self.ok(json!({ "op": "ping" })).await;
    }
}

#[tokio::test]
async fn a_frame_reaches_the_other_subscribers_from_a_key_on_and_is_in_no_count() {
    let (_server, room, [mut ann, mut bob, mut cy]) = party().await;
    cy.ok(json!({ "op": "unsubscribe", "room": room, "stream": "voice" })).await;
    ann.say(&room, "voice", false, "no key yet").await;
    ann.say(&room, "voice", true, "key").await;
    ann.say(&room, "voice", false, "delta").await;
    assert_eq!(
        bob.find(|frame| frame[0] == 4).await,
        Some(json!([4, number(&room), "voice", 7, true, "key", number(&ann.user)]))
    );
    assert_eq!(bob.hear().await, "delta");
    assert_eq!(ann.ok(json!({ "op": "ping" })).await["received"], 8);

    bob.say(&room, "whisper", true, "only this").await;
    assert_eq!([ann.hear().await, cy.hear().await], ["only this"; 2]);
}

#[tokio::test]
async fn nearby_follows_moves() {
    let (_server, room, [mut ann, mut bob, mut cy]) = party().await;
    bob.ok(json!({ "op": "call", "room": room, "cmd": "go", "args": { "x": 11 } })).await;
    // Each of these works the routes out at once.
    ann.ok(json!({ "op": "publish", "room": room, "stream": "whisper" })).await;
    ann.say(&room, "whisper", true, "near").await;
    ann.say(&room, "voice", true, "far").await;
    assert_eq!([bob.hear().await, cy.hear().await], ["far", "near"]);

    bob.ok(json!({ "op": "call", "room": room, "cmd": "go", "args": { "x": 9 } })).await;
    let murmur = async {
        let mut beat = tokio::time::interval(std::time::Duration::from_millis(20));
        loop {
            beat.tick().await;
            ann.say(&room, "whisper", true, "back").await;
        }
    };
    tokio::select! {
        heard = bob.hear() => assert_eq!(heard, "back"),
        () = murmur => {}
    }
}

#[tokio::test]
async fn one_who_is_blocked_or_muted_is_not_heard() {
    let (_server, room, [mut ann, mut bob, mut cy]) = party().await;
    bob.ok(json!({ "op": "block", "user": ann.user })).await;
    // The first has let the zone tell the room, and the second has let the room act on it.
    bob.ok(json!({ "op": "status" })).await;
    bob.ok(json!({ "op": "call", "room": room, "cmd": "go", "args": { "x": 0 } })).await;
    ann.say(&room, "voice", true, "blocked").await;
    assert_eq!(cy.hear().await, "blocked");

    ann.ok(json!({ "op": "call", "room": room, "cmd": "mute" })).await;
    let id = ann.user.clone();
    ann.find(|event| event["patch"]["streams"]["voice"].get(&id) == Some(&Value::Null)).await.unwrap();
    assert_eq!(
        ann.request(json!({ "op": "publish", "room": room, "stream": "voice" })).await["error"]["code"],
        "muted"
    );
    ann.say(&room, "voice", true, "muted").await;
    ann.finish().await;
    bob.say(&room, "voice", true, "Bob").await;
    cy.say(&room, "voice", true, "Cy").await;
    assert_eq!([bob.hear().await, cy.hear().await], ["Cy", "Bob"]);
}

#[tokio::test]
async fn a_publisher_is_told_of_frames_that_are_too_large_or_too_many() {
    let (_server, room, [mut ann, mut bob, _]) = party().await;
    ann.say(&room, "voice", true, &"x".repeat(65_537)).await;
    assert_eq!(ann.find(|event| event["ev"] == "error").await.unwrap()["code"], "too_large");
    ann.say(&room, "voice", false, "it rests on that one").await;
    ann.say(&room, "voice", true, "key").await;
    assert_eq!(bob.hear().await, "key");
    for _ in 0..100 {
        ann.say(&room, "thin", true, "x").await;
    }
    assert_eq!(ann.find(|event| event["ev"] == "error").await.unwrap()["code"], "rate_limited");
}

#[tokio::test]
async fn a_subscriber_who_falls_behind_gets_little_media_and_all_of_the_game() {
    let (_server, room, [mut ann, mut bob, _]) = party().await;
    bob.answers_marks = false;
    for _ in 0..500 {
        ann.say(&room, "voice", true, &"x".repeat(4000)).await;
    }
    ann.ok(json!({ "op": "chat", "room": room, "text": "Still here" })).await;
    bob.find(|event| event["ev"] == "chat").await.unwrap();
    assert!(bob.passed.iter().filter(|frame| frame[0] == 4).count() <= 5);
}

#[cfg(unix)]
#[tokio::test]
async fn streams_last_through_a_clean_stop_and_end_at_a_fresh_resume() {
    let (mut server, room, mut people) = party().await;
    assert!(server.stop("TERM").success());
    server.restart();
    for person in &mut people[..2] {
        person.end().await;
        let resume = json!({ "op": "resume", "token": person.token, "received": person.received - 1 });
        person.frames = Plain::tcp(&server).await.frames;
        person.ok(resume).await;
        person.ok(json!({ "op": "call", "room": room, "cmd": "go", "args": { "x": 0 } })).await;
    }
    let [mut ann, mut bob, cy] = people;
    ann.say(&room, "voice", true, "again").await;
    assert_eq!(bob.hear().await, "again");

    let mut fresh = Plain::tcp(&server).await;
    fresh.ok(json!({ "op": "resume", "token": cy.token })).await;
    let view = fresh.find(|event| event["ev"] == "joined").await.unwrap()["view"].clone();
    assert_eq!(view["streams"]["voice"], json!({ &ann.user: {}, &bob.user: {} }));
}
