//! What becomes of entities whose owner leaves.

use innkeep_core::id::UserId;
use innkeep_core::room::Input;
use serde_json::{Value as Json, json};

use super::stage::Stage;
use crate::harness::in_both;
use crate::harness::rig::{ANN, BOB};

const LUA: &str = r#"
    function describe() return { entities = { house = { owner_leaves = "keep" }, ball = { owner_leaves = "pass" } } } end
    function cmd_make(room, user)
        for _, kind in { "pawn", "house", "ball" } do room:add_entity(kind, {}, { owner = user }) end
    end
    function on_join(room, user)
        if user.name ~= "player 9" then return end
        for _, entity in room:entities() do entity.owner = user end
        cmd_make(room, user)
        fail("banned", "Go away")
    end"#;
const RHAI: &str = r#"
    fn describe() { #{ entities: #{ house: #{ owner_leaves: "keep" }, ball: #{ owner_leaves: "pass" } } } }
    fn cmd_make(room, user) {
        for kind in ["pawn", "house", "ball"] { room.add_entity(kind, #{}, #{ owner: user }); }
    }
    fn on_join(room, user) {
        if user.name != "player 9" { return; }
        for entity in room.entities() { entity.owner = user; }
        cmd_make(room, user);
        fail("banned", "Go away");
    }"#;
const CAT: UserId = UserId(3);

fn play(test: impl Fn(Stage) + Sync) {
    in_both([LUA], [RHAI], |path, [script]| {
        let mut stage = Stage::open("", path, script);
        stage.rig.join(CAT);
        stage.rig.ask("make");
        test(stage);
    });
}

fn owners(stage: &Stage) -> Json {
    let entities = stage.at("/entities");
    entities.as_object().unwrap().values().map(|entity| json!([entity["kind"], entity["owner"]])).collect()
}

#[test]
fn an_entity_is_removed_kept_or_passed_to_whoever_has_been_there_longest() {
    play(|mut stage| {
        for (leaver, heir) in [(ANN, Some(BOB)), (BOB, Some(CAT)), (CAT, None)] {
            stage.rig.leave(leaver);
            stage.rig.tell(Input::Flush);
            assert_eq!(owners(&stage), json!([["house", null], ["ball", heir]]));
            heir.into_iter().for_each(|heir| stage.rig.check_view(heir));
        }
    });
}

#[test]
fn one_who_is_dropped_inherits_only_if_nobody_else_can() {
    play(|mut stage| {
        stage.tell(Input::Drop(BOB));
        for (leaver, heir) in [(ANN, CAT), (CAT, BOB)] {
            stage.rig.leave(leaver);
            assert_eq!(owners(&stage)[1], json!(["ball", heir]));
        }
    });
}

#[test]
fn a_refused_join_leaves_nothing_that_was_made_for_it() {
    play(|mut stage| {
        stage.rig.join(UserId(9));
        assert_eq!(owners(&stage), json!([["house", null], ["ball", ANN]]));
    });
}
