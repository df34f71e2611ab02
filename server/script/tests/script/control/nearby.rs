//! Chat and relays for those nearby.

use innkeep_core::id::UserId;
use serde_json::{Value as Json, json};

use super::stage::Stage;
use crate::harness::in_both;
use crate::harness::rig::{ANN, BOB};

const LUA: &str = r#"
    function cmd_stand(room, user, args) room:add_entity("pawn", args, { owner = user }) end
    function on_chat(room, user, text, nearby) return if nearby then `({text})` else text end"#;
const RHAI: &str = r#"
    fn cmd_stand(room, user, args) { room.add_entity("pawn", args, #{ owner: user }); }
    fn on_chat(room, user, text, nearby) { if nearby { `(${text})` } else { text } }"#;
/// Ann stands at 0, Bob at 10 and the third at 30. The fourth is nowhere.
const ALL: [UserId; 4] = [ANN, BOB, UserId(3), UserId(4)];

fn play(keys: &str, test: impl Fn(Stage) + Sync) {
    in_both([LUA], [RHAI], |path, [script]| {
        let mut stage = Stage::open(keys, path, script);
        ALL[2..].iter().for_each(|&user| stage.rig.join(user));
        for (user, x) in ALL.into_iter().zip([0, 10, 30]) {
            stage.call(user, "stand", json!({"x": x, "y": 0}));
        }
        test(stage);
    });
}

/// What each of [`ALL`] hears of it.
fn hear(stage: &mut Stage, speaker: UserId, frame: Json) -> [String; 4] {
    assert_eq!(stage.request(speaker, frame), "ok");
    ALL.map(|user| {
        let heard = stage.take(user, |event| event["ev"] == "chat" || event["ev"] == "message");
        heard.iter().filter_map(|event| event["text"].as_str().or(event["name"].as_str())).collect()
    })
}

fn chat(nearby: bool) -> Json {
    json!({"op": "chat", "text": "hi", "nearby": nearby})
}

fn relay() -> Json {
    json!({"op": "relay", "name": "wave", "nearby": true})
}

#[test]
fn they_carry_as_far_as_chat_radius_or_else_view_radius() {
    for keys in ["view_radius = 10", "chat_radius = 10", "chat_radius = 10\nview_radius = 100"] {
        play(keys, |mut stage| {
            assert_eq!(hear(&mut stage, ANN, chat(true)), ["(hi)", "(hi)", "", ""]);
            assert_eq!(hear(&mut stage, ANN, chat(false)), ["hi"; 4]);
            assert_eq!(hear(&mut stage, ANN, relay()), ["", "wave", "", ""]);
            assert_eq!(hear(&mut stage, ALL[3], chat(true)), ["", "", "", "(hi)"]);
            stage.call(ANN, "stand", json!({"x": 20, "y": 0}));
            assert_eq!(hear(&mut stage, ANN, relay()), ["", "wave", "wave", ""]);
        });
    }
}

#[test]
fn they_need_a_radius() {
    play("", |mut stage| {
        for frame in [chat(true), relay()] {
            assert!(stage.request(ANN, frame).starts_with("bad_request: `nearby` needs a chat_radius"));
        }
    });
}
