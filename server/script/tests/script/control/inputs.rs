//! Inputs: their order, their pace and their acks, whatever happens to the player or the room.

use std::time::Duration;

use innkeep_core::id::UserId;
use innkeep_core::room::Input;
use serde_json::{Value as Json, json};

use super::stage::Stage;
use crate::harness::in_both;
use crate::harness::rig::{ANN, BOB, PERSISTENT, Rig, setup};

const LUA: &str = r#"
    function describe() return { input = { n = { type = "integer", max = 9999 }, act = "text?" } } end
    function on_create(room) room.state.ran = list() end
    function on_input(room, user, input, dt)
        if input.act == "break" then error("kaboom") end
        if input.act == "fail" then fail("nope", "Not now") end
        if input.act == "kick" then user:kick() end
        if input.act == "close" then room:close() end
        if input.act == "show" then user.vars.n = input.n end
        table.insert(room.state.ran, input.n)
    end"#;
const RHAI: &str = r#"
    fn describe() { #{ input: #{ n: #{ type: "integer", max: 9999 }, act: "text?" } } }
    fn on_create(room) { room.state.ran = []; }
    fn on_input(room, user, input, dt) {
        if input.act == "break" { throw "kaboom"; }
        if input.act == "fail" { fail("nope", "Not now"); }
        if input.act == "kick" { user.kick(); }
        if input.act == "close" { room.close(); }
        if input.act == "show" { user.vars.n = input.n; }
        room.state.ran.push(input.n);
    }"#;
const TICK_MS: u64 = 50;
const NONE: [u64; 0] = [];

fn play(test: impl Fn(Stage, &str, &str) + Sync) {
    in_both([LUA], [RHAI], |path, [script]| test(Stage::open("", path, script), path, script));
}

fn input(input: Json) -> Json {
    json!({"op": "input", "input": input})
}

fn send(stage: &mut Stage, user: UserId, numbers: impl IntoIterator<Item = u64>) {
    numbers.into_iter().for_each(|n| stage.send(user, input(json!({"n": n}))));
}

fn ran(stage: &Stage) -> Vec<u64> {
    serde_json::from_value(stage.at("/state/ran")).unwrap()
}

#[test]
fn a_tick_runs_one_input_of_each_player_in_the_order_that_they_came() {
    play(|mut stage, _, _| {
        send(&mut stage, BOB, [21, 22]);
        send(&mut stage, ANN, [11, 12, 13]);
        send(&mut stage, BOB, [23]);
        assert_eq!(ran(&stage), NONE);
        stage.pass_ms(2 * TICK_MS);
        assert_eq!(ran(&stage), [21, 11, 22, 12]);
        stage.pass_ms(10 * TICK_MS);
        assert_eq!(stage.acks(ANN), [1, 2, 3]);
    });
}

#[test]
fn an_ack_comes_with_what_the_input_did_and_only_to_its_sender() {
    play(|mut stage, _, _| {
        stage.send(ANN, json!({"op": "input", "seq": 7, "input": {"n": 5, "act": "show"}}));
        send(&mut stage, ANN, [6]);
        stage.pass_ms(5 * TICK_MS);
        let patches = stage.take(ANN, |_| true);
        let patches: Vec<_> = patches.iter().map(|patch| json!([patch["ack"], patch["patch"]])).collect();
        assert_eq!(patches, [json!([7, {"users": {ANN.to_string(): {"vars": {"n": 5}}}}]), json!([8, {}])]);
        assert_eq!(stage.acks(BOB), NONE);
    });
}

#[test]
fn a_number_that_is_not_above_the_last_is_ignored() {
    play(|mut stage, _, _| {
        for (seq, n) in [(0, 1), (5, 2), (5, 3), (4, 4), (1_i64 << 53, 5)] {
            assert_eq!(stage.request(ANN, json!({"op": "input", "seq": seq, "input": {"n": n}})), "ok");
        }
        send(&mut stage, ANN, [6]);
        stage.pass_ms(10 * TICK_MS);
        assert_eq!((ran(&stage), stage.acks(ANN)), (vec![2, 5], vec![5, 1 << 53]));
    });
}

#[test]
fn a_bad_input_names_its_field_and_uses_up_no_number() {
    play(|mut stage, _, _| {
        for (frame, refusal) in [
            (input(json!({"n": 10000})), "bad_arguments: input.n must be at most 9999"),
            (input(json!({})), "bad_arguments: input.n is missing"),
            (input(json!(5)), "bad_arguments: input must be a map"),
            (input(json!({"n": 1, "act": "x".repeat(200_000)})), "too_large: `input`"),
            (json!({"op": "input", "seq": -1}), "bad_request: `seq` must be a whole number"),
            (json!({"op": "input", "seq": 1.5}), "bad_request: `seq` must be a whole number"),
            (json!({"op": "input", "seen": "now"}), "bad_request: `seen` must be a room time"),
        ] {
            let given = stage.request(ANN, frame);
            assert!(given.starts_with(refusal), "{given}");
        }
        send(&mut stage, ANN, [1]);
        stage.pass_ms(TICK_MS);
        assert_eq!(stage.acks(ANN), [1]);
    });
}

#[test]
fn a_queue_is_bounded_in_inputs_and_in_bytes() {
    play(|mut stage, _, _| {
        let mut taken = |user, act: String| {
            let mut replies = (0..100).map(|n| stage.request(user, input(json!({"n": n, "act": act}))));
            replies.position(|reply| reply.starts_with("rate_limited"))
        };
        assert_eq!((taken(ANN, String::new()), taken(BOB, "x".repeat(40_000))), (Some(40), Some(3)));
        stage.pass_ms(TICK_MS);
        assert_eq!(stage.request(ANN, input(json!({"n": 1}))), "ok");
        assert_eq!(stage.request(BOB, input(json!({"n": 1, "act": "x".repeat(40_000)}))), "ok");
    });
}

#[test]
fn a_quarter_second_of_missed_ticks_is_made_up() {
    play(|mut stage, _, _| {
        stage.pass_ms(2 * TICK_MS);
        send(&mut stage, ANN, 1..=4);
        stage.pass_ms(2 * TICK_MS);
        assert_eq!(stage.acks(ANN), [3, 4]);
        stage.pass_ms(100 * TICK_MS);
        send(&mut stage, ANN, 5..=20);
        stage.pass_ms(2 * TICK_MS);
        assert_eq!(stage.acks(ANN), [10, 11]);
    });
}

#[test]
fn no_way_of_sending_runs_more_inputs_than_there_were_ticks() {
    play(|mut stage, _, _| {
        let mut chance = 1_u64;
        for ticks in 1..=300 {
            chance = chance.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            match chance >> 60 {
                0 | 1 => stage.tell(Input::Resume { user: ANN, fresh: true }),
                2 => {
                    stage.tell(Input::Drop(ANN));
                    stage.tell(Input::Resume { user: ANN, fresh: false });
                }
                3 => drop(stage.rig.room.restart(stage.rig.now()).unwrap()),
                _ => {}
            }
            stage.tell(Input::Flush);
            send(&mut stage, ANN, 0..(chance >> 32) % 12);
            stage.pass_ms(TICK_MS);
            assert!(ran(&stage).len() <= ticks);
        }
        assert!(ran(&stage).len() >= 295, "a flood is as fast as the ticks");
    });
}

#[test]
fn a_handler_that_fails_is_logged_and_still_acknowledged() {
    play(|mut stage, _, _| {
        for act in ["break", "fail", "go"] {
            stage.send(ANN, input(json!({"n": 1, "act": act})));
        }
        stage.pass_ms(3 * TICK_MS);
        assert_eq!((ran(&stage), stage.acks(ANN)), (vec![1], vec![1, 2, 3]));
        let log = stage.rig.log();
        assert!(log[0].contains("kaboom") && log[1].contains("`on_input` failed with nope"), "{log:?}");
    });
}

#[test]
fn a_kick_or_a_close_ends_the_inputs_that_would_follow() {
    play(|mut stage, _, _| {
        stage.pass_ms(5 * TICK_MS);
        stage.send(ANN, input(json!({"n": 1, "act": "kick"})));
        send(&mut stage, ANN, [2]);
        send(&mut stage, BOB, [3]);
        stage.pass_ms(TICK_MS);
        assert_eq!(ran(&stage), [1, 3]);
        stage.send(BOB, input(json!({"n": 4, "act": "close"})));
        stage.send(BOB, input(json!({"n": 5, "act": "break"})));
        stage.pass_ms(TICK_MS);
        assert!(stage.rig.room.is_closed() && stage.rig.log().is_empty());
    });
}

#[test]
fn inputs_wait_out_a_drop_and_a_clean_restart() {
    play(|mut stage, _, _| {
        send(&mut stage, ANN, 1..=3);
        stage.pass_ms(TICK_MS);
        stage.tell(Input::Drop(ANN));
        stage.pass_ms(10 * TICK_MS);
        let mut stage = Stage::around(stage.rig.restarted());
        stage.pass_ms(TICK_MS);
        assert_eq!(ran(&stage), [1]);
        stage.tell(Input::Resume { user: ANN, fresh: false });
        stage.send(ANN, json!({"op": "input", "seq": 3, "input": {"n": 99}}));
        stage.pass_ms(3 * TICK_MS);
        assert_eq!((ran(&stage), stage.acks(ANN)), (vec![1, 2, 3], vec![3]));
    });
}

#[test]
fn a_player_who_is_behind_gets_the_last_ack_on_catching_up() {
    play(|mut stage, _, _| {
        stage.tell(Input::Lagging(ANN));
        send(&mut stage, ANN, 1..=4);
        stage.pass_ms(5 * TICK_MS);
        assert_eq!(stage.acks(ANN), [1]);
        stage.tell(Input::CaughtUp(ANN));
        stage.pass_ms(TICK_MS);
        assert_eq!(stage.acks(ANN), [4]);
    });
}

#[test]
fn a_fresh_resume_or_a_crash_starts_the_numbers_again() {
    for crashes in [false, true] {
        play(|mut stage, _, _| {
            // Long enough for the seats to be saved.
            stage.pass_ms(5000);
            send(&mut stage, ANN, 1..=30);
            stage.pass_ms(TICK_MS);
            if crashes {
                stage = Stage::around(stage.rig.after_crash());
            }
            let before = ran(&stage);
            stage.acks(ANN);
            stage.tell(Input::Resume { user: ANN, fresh: true });
            stage.pass_ms(TICK_MS);
            stage.send(ANN, json!({"op": "input", "seq": 1, "input": {"n": 99}}));
            stage.pass_ms(5 * TICK_MS);
            assert_eq!((ran(&stage), stage.acks(ANN)), ([before, vec![99]].concat(), vec![1]));
        });
    }
}

#[test]
fn new_code_gets_the_waiting_inputs_that_it_would_have_taken() {
    play(|mut stage, path, script| {
        send(&mut stage, ANN, [1, 500, 2]);
        stage.rig.update(setup(PERSISTENT, path, &script.replace("9999", "9")));
        stage.pass_ms(3 * TICK_MS);
        assert_eq!((ran(&stage), stage.acks(ANN)), (vec![1, 2], vec![1, 2, 3]));

        send(&mut stage, ANN, [3, 4]);
        stage.rig.room.update(stage.rig.now(), setup(PERSISTENT, path, ""));
        stage.pass_ms(TICK_MS);
        assert_eq!((ran(&stage), stage.acks(ANN)), (vec![1, 2], vec![5]));
        assert!(stage.request(ANN, input(json!({}))).starts_with("unknown_command"));
    });
}

#[test]
fn queueing_an_input_plans_no_flush_and_no_save() {
    in_both([LUA], [RHAI], |path, [script]| {
        let mut stage = Stage::open("tick_rate = 1", path, script);
        stage.pass_ms(4500);
        let planned = stage.rig.room.next_wake();
        send(&mut stage, ANN, 1..=20);
        assert_eq!((planned, stage.rig.room.next_wake()), (Some(Duration::from_secs(5)), planned));
    });
}

#[test]
fn an_empty_room_that_ticks_only_for_inputs_rests_and_keeps_its_beat() {
    let zone = "[rooms.hall]\nextension = 'game'\n";
    in_both([LUA], [RHAI], |path, [script]| {
        let mut stage = Stage::around(Rig::with_ann(zone, path, script));
        stage.rig.leave(ANN);
        stage.pass_ms(TICK_MS);
        assert_eq!(stage.rig.room.next_wake(), None);

        stage.rig.time = Duration::from_millis(60_020);
        stage.rig.join(BOB);
        send(&mut stage, BOB, [1, 2, 3]);
        assert_eq!(stage.rig.room.next_wake(), Some(Duration::from_millis(60_050)));
        stage.pass_ms(TICK_MS);
        assert_eq!(ran(&stage), [1]);
        assert!(stage.rig.room.poll_symptom().is_none(), "a rest is no lost time");
    });
    in_both(["function on_tick() end"], ["fn on_tick(room, dt) {}"], |path, [script]| {
        assert_eq!(Rig::open(zone, path, script).room.next_wake(), Some(Duration::from_millis(TICK_MS)));
    });
}

#[test]
fn rewind_goes_by_seen_or_else_by_the_last_lag_or_the_ping() {
    let lua = r#"
        function on_create(room) room.state.ball = room:add_entity("ball", { x = 0, y = 0 }) end
        function on_tick(room) room.state.ball.x = math.round(room:now() * 1000) end
        function cmd_look(room, user) room.state.x = room:rewind(user, function() return room.state.ball.x end) end
        function on_input(room, user) cmd_look(room, user) end"#;
    let rhai = r#"
        fn on_create(room) { room.state.ball = room.add_entity("ball", #{ x: 0, y: 0 }); }
        fn on_tick(room) { let ball = room.state.ball; ball.x = (room.now() * 1000.0).round(); }
        fn cmd_look(room, user) { let ball = room.state.ball; let x = room.rewind(user, || ball.x); room.state.x = x; }
        fn on_input(room, user) { cmd_look(room, user); }"#;
    in_both([lua], [rhai], |path, [script]| {
        let mut stage = Stage::open("", path, script);
        let x = |stage: &Stage| stage.at("/state/x").as_f64().unwrap().round();
        stage.pass_ms(1000);
        stage.tell(Input::Ping { user: ANN, ms: 60 });
        stage.call(ANN, "look", json!({}));
        assert_eq!(x(&stage), 940.0);

        stage.send(ANN, json!({"op": "input", "seen": 0.92}));
        stage.pass_ms(TICK_MS);
        assert_eq!(x(&stage), 920.0);
        stage.pass_ms(950);
        stage.call(ANN, "look", json!({}));
        assert_eq!(x(&stage), 1870.0);

        for (seen, expected) in [(1.975, 1975.0), (-5.0, 1800.0), (1e300, 2000.0)] {
            assert_eq!(stage.request(ANN, json!({"op": "call", "cmd": "look", "seen": seen})), "ok");
            assert_eq!(x(&stage), expected);
        }
    });
}
