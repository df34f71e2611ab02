//! Functions that throw, fail or never end, and what becomes of the store and the other machines.

use serde_json::{Value as Json, json};

use crate::harness::{Game, HALL, in_both};

const LUA: &str = r#"
function work(room, npc)
    npc.steps += 1
    if npc.trouble == "throw" then store.increment("work", npc.id, 1); room:broadcast("lost", 0); error(`bad {npc.id}`) end
    if npc.trouble == "fail" then store.increment("work", npc.id, 1); fail("no", "Not now") end
    if npc.trouble == "bank" then store.increment("work", npc.id, 1) end
    if npc.trouble == "slow" then for _ = 1, 600 do end end
    while npc.trouble == "loop" do end
end
function enter(room, npc)
    if npc.trouble == "entry" then error("no way in") end
    while npc.trouble == "endless entry" do end
end
function cmd_add(room, user, args)
    for _, trouble in args.troubles do room:add_entity("npc", { steps = 0, trouble = trouble }, { behaviour = if trouble == "other" then "other" else "npc" }) end
    return "added"
end
function cmd_cure(room) for _, npc in room:entities() do npc.trouble = "none" end end
function cmd_banked(room) return store.list("work") end
"#;
const RHAI: &str = r#"
fn work(room, npc) {
    npc.steps += 1;
    if npc.trouble == "throw" { store::increment("work", npc.id, 1); room.broadcast("lost", 0); throw `bad ${npc.id}`; }
    if npc.trouble == "fail" { store::increment("work", npc.id, 1); fail("no", "Not now"); }
    if npc.trouble == "bank" { store::increment("work", npc.id, 1); }
    if npc.trouble == "slow" { let n = 0; for i in 0..200 { n += i; } }
    while npc.trouble == "loop" {}
}
fn enter(room, npc) {
    if npc.trouble == "entry" { throw "no way in"; }
    while npc.trouble == "endless entry" {}
}
fn cmd_add(room, user, args) {
    for trouble in args.troubles { room.add_entity("npc", #{ steps: 0, trouble: trouble }, #{ behaviour: if trouble == "other" { "other" } else { "npc" } }); }
    "added"
}
fn cmd_cure(room) { for npc in room.entities() { npc.trouble = "none"; } }
fn cmd_banked(room) { store::list("work") }
"#;
const NPC: &str = "states.busy = { initial = true, on_enter = 'enter', action = 'work' }";

/// Starts with one tick gone.
fn play(troubles: &[&str], test: impl Fn(&mut Game, Json) + Sync) {
    in_both([LUA], [RHAI], |main, [script]| {
        let zone = format!("{HALL}[limits]\nhandler_ms = 3\n");
        let mut game = Game::with_ann(
            &zone,
            &[(main, script), ("game/behaviours/npc.toml", NPC), ("game/behaviours/other.toml", NPC)],
        );
        let added = game.call("Ann", "add", json!({"troubles": troubles}));
        test(&mut game, added);
    });
}

fn steps(game: &Game) -> Vec<u64> {
    let entities = &game.view("Ann")["entities"];
    (1..).map_while(|number| entities[format!("e.{number}")]["steps"].as_u64()).collect()
}

#[test]
fn an_error_is_logged_once_and_costs_only_its_own_steps_writes_and_messages() {
    play(&["throw", "bank", "throw"], |game, _| {
        game.pass(11.0);
        game.expect_log(&["Error: extensions/game/main.", ":4: bad e.1"]);
        assert_eq!(steps(game), [221; 3]);
        assert_eq!(game.ask("banked"), json!([{"key": "e.2", "value": 221}]));
        assert_eq!(game.heard("Ann"), json!([]));
        game.touch();
        game.pass(0.1);
        game.expect_log(&[":4: bad e.1"]);
    });
}

#[test]
fn a_fail_is_a_warning_and_discards_the_writes() {
    play(&["fail", "fail"], |game, _| {
        game.pass(0.1);
        game.expect_log(&["Warn: `work` failed with no: Not now"]);
        assert_eq!((steps(game), game.ask("banked")), (vec![3, 3], json!([])));
    });
}

#[test]
fn an_entry_action_that_throws_does_not_end_the_handler_that_attached_it() {
    play(&["entry", "entry"], |game, added| {
        game.expect_log(&["Error: extensions/game/main.", ":11: no way in"]);
        assert_eq!((added, steps(game)), (json!("added"), vec![1, 1]));
    });
}

#[test]
fn an_entry_action_that_never_ends_does() {
    play(&["endless entry", "none"], |game, added| {
        game.expect_log(&[":12: `cmd_add` ran out of time"]);
        assert_eq!((added, steps(game)), (crate::harness::script_error(), vec![1]));
    });
}

#[test]
fn an_endless_loop_costs_the_later_machines_one_step() {
    play(&["none", "loop", "none"], |game, _| {
        game.pass(0.25);
        game.expect_log(&[":8: `work` ran out of time (the steps of a tick share handler_ms"]);
        assert_eq!(steps(game), [6, 6, 5]);
        game.ask("cure");
        game.pass(0.1);
        assert_eq!(steps(game), [9, 9, 8]);
    });
}

#[test]
fn many_endless_loops_cost_another_behaviour_no_more() {
    play(&["loop", "loop", "loop", "loop", "other"], |game, _| {
        game.pass(0.25);
        game.expect_log(&["`work` ran out of time"]);
        assert_eq!(steps(game)[4], 5);
    });
}

#[test]
fn machines_that_are_too_slow_together_share_the_budget_in_turns() {
    play(&["slow"; 30], |game, _| {
        assert!((1..15).contains(&steps(game).iter().sum::<u64>()), "{:?}", steps(game));
        game.pass(1.0);
        let steps = steps(game);
        assert!(steps.iter().all(|&steps| steps >= 3), "{steps:?}");
    });
}

#[test]
fn a_loop_is_logged_even_where_an_error_was() {
    let lua = r#"function on_create(room) room:set_behaviour(room, "npc") end function enter() end
        function work(room) if room:now() < 0.07 then error("early") end while true do end end"#;
    let rhai = r#"fn on_create(room) { room.set_behaviour(room, "npc"); } fn enter() {}
        fn work(room) { if room.now() < 0.07 { throw "early"; } loop {} }"#;
    in_both([lua], [rhai], |main, [script]| {
        let zone = format!("{HALL}[limits]\nhandler_ms = 3\n");
        let mut game = Game::with_ann(&zone, &[(main, script), ("game/behaviours/npc.toml", NPC)]);
        game.pass(0.2);
        let log = game.log().join("\n");
        assert!(log.contains(":2: early") && log.contains("ran out of time"), "{log}");
    });
}

#[test]
fn an_entry_action_that_clears_the_vars_does_not_lose_the_state() {
    let phases = "field = 'phase'\nstates = { waiting = { initial = true }, playing = { on_enter = 'reset' } }\n\
                  transitions = [{ from = 'waiting', to = 'playing' }]";
    let lua = r#"function on_create(room) room:set_behaviour(room, "phases") end
        function reset(room) room.vars = { score = 0 } end"#;
    let rhai = r#"fn on_create(room) { room.set_behaviour(room, "phases"); }
        fn reset(room) { room.vars = #{ score: 0 }; }"#;
    in_both([lua], [rhai], |main, [script]| {
        let mut game = Game::with_ann(HALL, &[(main, script), ("game/behaviours/phases.toml", phases)]);
        game.pass(0.2);
        assert_eq!(game.view("Ann")["vars"], json!({"score": 0, "phase": "playing"}));
    });
}

#[test]
fn a_folder_in_the_other_spelling_is_pointed_out() {
    let lua = r#"function cmd_add(room) room:set_behaviour(room, "npc") end"#;
    let rhai = r#"fn cmd_add(room) { room.set_behaviour(room, "npc"); }"#;
    in_both([lua], [rhai], |main, [script]| {
        let mut game = Game::with_ann(HALL, &[(main, script), ("game/behaviors/npc.toml", NPC)]);
        game.ask("add");
        game.expect_log(&["there is no behaviour", "spelt with a u"]);
    });
}
