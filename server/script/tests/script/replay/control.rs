//! Inputs, `seen`, the writes of owners and nearby chat come out the same in a replay.

use innkeep_core::id::UserId;
use innkeep_core::protocol::RoomRequest;
use innkeep_core::room::Input;
use innkeep_core::value::Value;
use serde_json::json;

use super::live::{ANN, BOB, Live, files};
use super::replays_alike;
use crate::harness::in_both;

const KEYS: &str = "chat_radius = 5\n";
const LUA: &str = "
    function describe() return { entities = { cart = { max_speed = 2, fields = { y = { writable = true } } } } } end
    function on_join(room, user) room.state[user.id] = room:add_entity('cart', { x = 0, y = 0 }, { owner = user }) end
    function cmd_look(room, user) user.vars.saw = room:rewind(user, function() return room:entities()[1].x end) end
    function on_input(room, user, input) room.state[user.id].x += input; cmd_look(room, user) end";
const RHAI: &str = r#"
    fn describe() { #{ entities: #{ cart: #{ max_speed: 2, fields: #{ y: #{ writable: true } } } } } }
    fn on_join(room, user) { room.state[user.id] = room.add_entity("cart", #{ x: 0, y: 0 }, #{ owner: user }); }
    fn cmd_look(room, user) { let saw = room.rewind(user, || room.entities()[0].x); user.vars.saw = saw; }
    fn on_input(room, user, input) { let cart = room.state[user.id]; cart.x += input; cmd_look(room, user); }"#;

fn ask(live: &mut Live, user: UserId, request: RoomRequest) {
    live.tell(Input::Request { user, id: None, request });
}

/// It leaves inputs in both queues.
fn play(live: &mut Live) {
    let seen = live.time.as_secs_f64();
    for user in [BOB, ANN].repeat(8) {
        ask(live, user, RoomRequest::Input { input: Value::Float(0.01), seq: None, seen: Some(seen) });
    }
    live.pass(0.2);
    ask(live, BOB, RoomRequest::TimedCall { cmd: "look".into(), args: Value::Null, seen: seen + 0.11 });
    for y in [1, 50] {
        let entities = [("e.1".into(), Value::map([("y", Value::Int(y))]))].into();
        ask(live, ANN, RoomRequest::SetEntities { vars: Value::Null, room_vars: Value::Null, entities });
    }
    ask(live, ANN, RoomRequest::ChatNearby { text: "hi".into() });
    ask(live, BOB, RoomRequest::RelayNearby { name: "wave".into(), data: Value::Null });
}

#[test]
fn from_the_start_or_from_a_snapshot_with_inputs_waiting() {
    for first_keys in ["record = true\n", ""] {
        in_both([LUA], [RHAI], |main, [script]| {
            let mut live = Live::open(&format!("{first_keys}{KEYS}"), &files(main, script));
            live.tell(Input::Flush);
            play(&mut live);
            live.update(&format!("record = true\n{KEYS}"), &files(main, script));
            play(&mut live);
            live.pass(3.0);
            let controls = json!({"ack": 16, "queued": 0, "speed_violations": 2});
            assert_eq!(
                (&live.room.state()["controls"][ANN.to_string()], &live.log[..]),
                (&controls, &[][..])
            );
            replays_alike(&live);
        });
    }
}
