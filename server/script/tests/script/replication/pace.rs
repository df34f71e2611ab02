//! How much is sent, and how often: precision, dead reckoning and the byte budget.

use std::time::Duration;

use innkeep_core::id::UserId;
use innkeep_core::protocol::Piece;
use innkeep_core::room::Input;
use serde_json::{Value as Json, json};

use super::model::distance;
use super::stage::{CY, Stage, add, on_stage, set};
use crate::harness::in_both;
use crate::harness::rig::{ANN, BOB, Rig};

const TICK: Duration = Duration::from_millis(50);

fn shots() -> Json {
    json!({"shot": {"velocity": {"x": "vx", "y": "vy"}, "tolerance": 0.5, "precision": 0.1}})
}

/// Takes the user's patches, and gives the number and the bytes of each entity's piece in them.
fn pieces(stage: &mut Stage, user: UserId) -> Vec<(u64, usize)> {
    let patches = stage.patches(user);
    let entities = patches.as_array().unwrap().iter().filter_map(|patch| patch["entities"].as_object());
    let piece = |(id, patch): (&String, &Json)| {
        let piece = Piece::new(id.parse().unwrap(), serde_json::from_value(patch.clone()).unwrap());
        (piece.id().0, piece.size())
    };
    entities.flatten().map(piece).collect()
}

/// Changes a field of each of these entities at every tick, and gives Bob's pieces.
fn churn(stage: &mut Stage, changing: &[(u64, &str)], ticks: u32) -> Vec<(u64, usize)> {
    stage.pass(20.0);
    stage.events(BOB);
    for tick in 1..=ticks {
        stage.rig.time += TICK;
        stage.order(changing.iter().map(|&(id, field)| set(id, field, tick)));
    }
    pieces(stage, BOB)
}

fn turns(pieces: &[(u64, usize)], id: u64) -> usize {
    pieces.iter().filter(|(sent, _)| *sent == id).count()
}

#[test]
fn precision_rounds_what_is_sent_and_keeps_quiet_about_less() {
    on_stage("", json!({"pawn": {"precision": 0.01, "fields": {"aim": {"precision": 5}}}}), |stage| {
        stage.order([add(
            "pawn",
            Some(BOB),
            json!({"x": 12.3412, "y": -0.001, "aim": [13, "up"], "hp": 0.123}),
        )]);
        stage.order([set(1, "x", 12.3449), set(1, "aim", json!([17, "up"]))]);
        stage.order([set(1, "x", 12.3451)]);
        let whole =
            json!({"kind": "pawn", "owner": "u.2", "x": 12.34, "y": 0, "aim": [15, "up"], "hp": 0.123});
        assert_eq!(
            stage.patches(BOB),
            json!([{"entities": {"e.1": whole}}, {"entities": {"e.1": {"x": 12.35}}}])
        );
        assert_eq!(stage.rig.room.state()["entities"]["e.1"]["x"], 12.3451);
    });
}

#[test]
fn a_straight_flight_is_sent_once_to_all_but_its_owner() {
    on_stage("", shots(), |stage| {
        stage.order([add("shot", Some(CY), json!({"x": 0, "y": 0, "vx": 20, "vy": 0}))]);
        for tick in 1..=40 {
            stage.rig.time += TICK;
            stage.order([set(1, "x", tick)]);
        }
        assert_eq!([pieces(stage, BOB).len(), pieces(stage, CY).len()], [1, 41]);
        stage.join(UserId(4));
        assert_eq!([BOB, UserId(4)].map(|user| stage.view(user)["entities"]["e.1"]["x"].clone()), [0, 40]);

        stage.events(BOB);
        stage.order([set(1, "hp", 1), set(1, "vy", 1)]);
        stage.order([json!({"op": "teleport", "id": "e.1", "to": {"x": 40.2, "y": 0}})]);
        let expected = [json!({"hp": 1}), json!({"x": 40.2, "y": 0, "vy": 1, "teleports": 1})];
        assert_eq!(stage.patches(BOB), json!(expected.map(|fields| json!({"entities": {"e.1": fields}}))));
    });
}

#[test]
fn late_ticks_do_not_make_a_straight_flight_stray() {
    let lua = r#"
        function describe() return { entities = { shot = { velocity = { x = "vx" }, tolerance = 0.5 } } } end
        function cmd_fire(room) room.state.shot = room:add_entity("shot", { x = 0, y = 0, vx = 100 }) end
        function on_tick(room, dt) if room.state.shot then room.state.shot.x += 100 * dt end end"#;
    let rhai = r#"
        fn describe() { #{ entities: #{ shot: #{ velocity: #{ x: "vx" }, tolerance: 0.5 } } } }
        fn cmd_fire(room) { room.state.shot = room.add_entity("shot", #{ x: 0, y: 0, vx: 100 }); }
        fn on_tick(room, dt) { if room.state.shot != () { room.state.shot.x += 100.0 * dt; } }"#;
    in_both([lua], [rhai], |path, [script]| {
        let mut rig = Rig::with_ann("[rooms.hall]\nextension = \"game\"", path, script);
        rig.ask("fire");
        rig.events(ANN);
        for tick in 1..=40 {
            rig.time = TICK * tick + Duration::from_millis(u64::from(tick * 7 % 40));
            rig.tell(Input::Ping { user: ANN, ms: 0 });
        }
        assert_eq!(rig.room.state()["entities"]["e.1"]["x"].as_f64(), Some(200.0));
        assert_eq!(rig.events(ANN), [""; 0]);
    });
}

#[test]
fn a_curve_is_reckoned_within_the_tolerance_also_by_those_who_come_late() {
    on_stage("", shots(), |stage| {
        stage.order([add("shot", None, json!({"x": 30, "y": 0, "vx": 0, "vy": 15}))]);
        for tick in 1..=200 {
            stage.rig.time += TICK;
            let (sin, cos) = (stage.time() / 2.0).sin_cos();
            let truth = [30.0 * cos, 30.0 * sin, 0.0];
            stage.order([
                set(1, "x", truth[0]),
                set(1, "y", truth[1]),
                set(1, "vx", -15.0 * sin),
                set(1, "vy", 15.0 * cos),
            ]);
            match tick % 20 {
                3 => stage.tell(Input::Lagging(CY)),
                14 => stage.tell(Input::CaughtUp(CY)),
                17 => stage.join(UserId(tick + 10)),
                _ => {}
            }
            for (&user, client) in stage.clients.iter().filter(|(user, _)| **user != CY || tick % 20 >= 14) {
                let error = distance(client.reckons("e.1", stage.time()), truth);
                assert!(error <= 0.5, "{user} is out by {error} at tick {tick}");
                stage.view(user);
            }
        }
        assert!((20..50).contains(&pieces(stage, BOB).len()));
    });
}

#[test]
fn an_entity_that_has_a_velocity_and_stays_put_is_put_back_even_in_a_room_without_ticks() {
    on_stage("", shots(), |stage| {
        stage.order([add("shot", None, json!({"x": 0, "y": 0, "vx": 1}))]);
        stage.events(BOB);
        stage.pass(0.55);
        assert_eq!(stage.patches(BOB), json!([{"entities": {"e.1": {"x": 0, "y": 0}}}]));
        stage.order([set(1, "vx", 0)]);
        stage.pass(10.0);
        assert_eq!(stage.view(BOB)["entities"]["e.1"]["vx"], 0);
        assert_eq!(stage.rig.room.next_wake(), None, "a still room has nothing to do");
    });
}

#[test]
fn a_budget_is_kept_and_goes_first_to_what_is_near_or_important() {
    let rules = json!({"boss": {"priority": 4}, "rock": {"fields": {"hp": {"priority": 4}}}});
    on_stage("view_radius = 100\nentity_bytes_per_second = 600", rules, |stage| {
        let things = [("rock", 1), ("boss", 99), ("rock", 99)].into_iter().chain([("rock", 99); 17]);
        stage.order(things.map(|(kind, x)| add(kind, None, json!({"x": x, "y": 0}))));
        stage.order([json!({"op": "look", "user": BOB, "from": {"x": 0, "y": 0}})]);
        let changing: Vec<_> = (1..=20).map(|id| (id, if id == 3 { "hp" } else { "n" })).collect();
        let sent = churn(stage, &changing, 200);
        let bytes: usize = sent.iter().map(|(_, bytes)| bytes).sum();
        assert!((5900..=6000 + 150 + 10).contains(&bytes), "{bytes} bytes in 10 s");
        for ordinary in 4..=20 {
            let usual = turns(&sent, ordinary);
            assert!(usual >= 15 && (1..=3).all(|favoured| turns(&sent, favoured) > 2 * usual), "{sent:?}");
        }
        stage.pass(10.0);
        assert!(
            stage.view(BOB)["entities"]
                .as_object()
                .unwrap()
                .values()
                .all(|it| it["n"] == 200 || it["hp"] == 200)
        );
        assert_eq!(stage.rig.room.next_wake(), None);
    });
}

#[test]
fn nothing_starves_however_minor_or_large_even_if_ones_own_entities_take_the_whole_budget() {
    let rules = json!({"boss": {"priority": 100}, "dust": {"priority": 0.01}});
    on_stage("entity_bytes_per_second = 200", rules, |stage| {
        let things =
            [("pawn", Some(BOB)), ("pawn", Some(BOB)), ("boss", None), ("dust", None), ("rock", None)];
        stage.order(things.map(|(kind, owner)| add(kind, owner, json!({}))));
        stage.pass(1.0);
        stage.order([set(5, "story", "a".repeat(400))]);
        let sent = churn(stage, &[1, 2, 3, 4, 5].map(|id| (id, "n")), 600);
        assert_eq!([turns(&sent, 1), turns(&sent, 2)], [600, 600]);
        assert!(turns(&sent, 3) > 100 && turns(&sent, 4) >= 1 && turns(&sent, 5) >= 2, "{sent:?}");
        assert!(stage.view(BOB)["entities"]["e.5"]["story"].is_string());
    });
}

#[test]
fn removals_and_what_one_may_no_longer_see_do_not_wait_for_the_budget() {
    on_stage("entity_bytes_per_second = 100", json!({"pawn": {"fields": {"ammo": "owner"}}}), |stage| {
        stage.order([Some(BOB), None, None, None, None].map(|owner| add("pawn", owner, json!({"ammo": 1}))));
        stage.pass(5.0);
        stage.order([set(4, "story", "a".repeat(2000))]);
        stage.events(BOB);
        stage.order([
            json!({"op": "own", "id": "e.1", "user": ANN}),
            json!({"op": "remove", "id": "e.2"}),
            json!({"op": "hide", "id": "e.3", "user": BOB}),
            set(5, "n", 1),
        ]);
        let at_once = json!({"e.1": {"owner": "u.1", "ammo": null}, "e.2": null, "e.3": null});
        assert_eq!(stage.patches(BOB), json!([{"entities": at_once}]));
        stage.pass(30.0);
        assert_eq!(stage.patches(BOB), json!([{"entities": {"e.5": {"n": 1}}}]));
    });
}
