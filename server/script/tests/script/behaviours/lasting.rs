//! Machines through reloads, restarts, crashes and sleep.

use std::time::Duration;

use innkeep_core::room::Input;
use serde_json::{Value as Json, json};

use crate::harness::rig::{ANN, PERSISTENT, Rig};
use crate::harness::{Game, HALL, in_both};

const LUA: &str = r#"
function on_create(room)
    room:set_behaviour(room, "guard", { field = "phase" })
    room:add_entity("npc", { entries = 0 }, { behaviour = "guard" })
    room:add_entity("npc", { entries = 0 }, { behaviour = "guard" })
end
function enter(room, npc) if npc then npc.entries += 1 end end
function cmd_go(room) room:fire(room, "go"); room:fire(room:entity("e.1"), "go") end
function spoil(room) room:set_behaviour(room, nil); room:set_behaviour(room:entity("e.1"), nil); error("no") end
"#;
const RHAI: &str = r#"
fn on_create(room) {
    room.set_behaviour(room, "guard", #{ field: "phase" });
    room.add_entity("npc", #{ entries: 0 }, #{ behaviour: "guard" });
    room.add_entity("npc", #{ entries: 0 }, #{ behaviour: "guard" });
}
fn enter(room, npc) { if npc != () { npc.entries += 1; } }
fn cmd_go(room) { room.fire(room, "go"); room.fire(room.entity("e.1"), "go"); }
fn spoil(room) { room.set_behaviour(room, ()); room.set_behaviour(room.entity("e.1"), ()); throw "no"; }
"#;
const FILE: &str = "game/behaviours/guard.toml";
const GUARD: &str = "field = 'state'
states.watch = { initial = true, on_enter = 'enter' }
states.chase = { on_enter = 'enter' }
transitions = [{ from = 'watch', to = 'chase', events = 'go' }, { from = 'chase', to = 'watch', after_ms = 2000 }]";

/// The room's state, then each entity's with how many it has entered.
fn shown(game: &Game) -> Json {
    let view = game.view("Ann");
    let [first, second] = ["e.1", "e.2"].map(|id| &view["entities"][id]);
    json!([view["vars"]["phase"], first["state"], first["entries"], second["state"], second["entries"]])
}

#[test]
fn a_reload_keeps_the_states_that_still_exist_and_starts_the_other_machines_over() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut game = Game::with_ann(HALL, &[(main, script), (FILE, GUARD)]);
        game.ask("go");
        game.pass(1.0);
        game.edit(FILE, &GUARD.replace("2000", "1500")).unwrap();
        game.pass(0.45);
        assert_eq!((shown(&game), game.log()), (json!(["chase", "chase", 2, "watch", 1]), vec![]));
        game.pass(0.05);
        assert_eq!(shown(&game), json!(["watch", "watch", 3, "watch", 1]));

        game.ask("go");
        game.edit(FILE, &GUARD.replace("chase", "hunt")).unwrap();
        game.pass(0.05);
        game.expect_log(&["Warn: the behaviour `guard` starts over", "`chase` (2 machines)"]);
        assert_eq!(shown(&game), json!(["watch", "watch", 5, "watch", 1]));

        game.edit(FILE, &GUARD.replace("'state'", "'mood'")).unwrap();
        game.pass(0.05);
        assert_eq!(
            game.view("Ann")["entities"]["e.2"],
            json!({"kind": "npc", "entries": 1, "mood": "watch"})
        );
    });
}

#[test]
fn a_failed_on_reload_leaves_the_machines_as_they_were() {
    let spoilers = ["on_reload = spoil", "fn on_reload(room) { spoil(room); }"];
    in_both([LUA, spoilers[0]], [RHAI, spoilers[1]], |main, [script, spoiler]| {
        let mut game = Game::with_ann(HALL, &[(main, script), (FILE, GUARD)]);
        game.ask("go");
        let before = game.room_of("Ann").dump();
        game.edit(main, &format!("{script}{spoiler}")).unwrap();
        game.edit(FILE, &GUARD.replace("chase", "hunt")).unwrap();
        assert!(game.log().iter().all(|line| line.starts_with("Error")));
        assert_eq!(game.room_of("Ann").dump(), before);
        game.pass(2.0);
        assert_eq!(shown(&game), json!(["watch", "watch", 3, "watch", 1]));
    });
}

/// The walker is nested, and `pay` is the action of the one transition, which a crash must not repeat.
const KEPT_LUA: &str = r#"
function describe()
    local legs = { states = { { name = "left", initial = true }, { name = "right" } }, transitions = { { from = "left", to = "right", after_ms = 3000 } } }
    local states = { { name = "idle", initial = true }, { name = "walk", machine = "legs" } }
    local transitions = { { from = "idle", to = "walk", events = "go", action = "pay" } }
    return { behaviours = { legs = legs, walker = { field = "state", states = states, transitions = transitions } } }
end
function on_create(room) for _ = 1, 200 do room:add_entity("npc", {}, { behaviour = "walker" }) end end
function pay(room, npc) room.vars.paid = store.increment("bank", "paid", 1) end
function cmd_go(room) room:fire(room:entity("e.100"), "go") end
"#;
const KEPT_RHAI: &str = r#"
fn describe() {
    let legs = #{ states: [#{ name: "left", initial: true }, #{ name: "right" }], transitions: [#{ from: "left", to: "right", after_ms: 3000 }] };
    let states = [#{ name: "idle", initial: true }, #{ name: "walk", machine: "legs" }];
    let transitions = [#{ from: "idle", to: "walk", events: "go", action: "pay" }];
    #{ behaviours: #{ legs: legs, walker: #{ field: "state", states: states, transitions: transitions } } }
}
fn on_create(room) { for i in 0..200 { room.add_entity("npc", #{}, #{ behaviour: "walker" }); } }
fn pay(room, npc) { room.vars.paid = store::increment("bank", "paid", 1); }
fn cmd_go(room) { room.fire(room.entity("e.100"), "go"); }
"#;

fn walker(rig: &Rig) -> Json {
    let state = rig.room.state();
    json!([state["entities"]["e.100"]["state"], state["vars"]["paid"]])
}

#[test]
fn a_clean_restart_keeps_waiting_events_nested_states_and_their_clocks() {
    in_both([KEPT_LUA], [KEPT_RHAI], |main, [script]| {
        let mut rig = Rig::with_ann(HALL, main, script);
        rig.ask("go");
        let mut rig = rig.restarted();
        rig.pass(2.0);
        let machines = rig.room.state()["behaviours"].clone();
        let mut rig = rig.restarted();
        assert_eq!(rig.room.state()["behaviours"], machines);
        rig.pass(1.0);
        assert_eq!(walker(&rig), json!(["walk/left", 1]));
        rig.pass(0.05);
        assert_eq!((walker(&rig), rig.log()), (json!(["walk/right", 1]), vec![]));
    });
}

#[test]
fn a_step_commits_with_its_transition_and_only_the_pages_that_changed() {
    in_both([KEPT_LUA], [KEPT_RHAI], |main, [script]| {
        let mut rig = Rig::with_ann(PERSISTENT, main, script);
        rig.pass(5.0);
        let commits = rig.commits();
        rig.pass(9.0);
        assert_eq!(rig.commits(), commits, "idle machines are not saved again");

        rig.ask("go");
        rig.pass(0.05);
        let written: Vec<_> = rig.disk.lock().last_save.parts.keys().cloned().collect();
        assert_eq!(written, ["e.1", "h", "heap", "m.1", "vars"]);
        let mut crashed = rig.after_crash();
        crashed.pass(3.1);
        assert_eq!(walker(&crashed), json!(["walk/right", 1]));
    });
}

#[test]
fn time_outs_run_on_while_a_room_sleeps() {
    in_both([KEPT_LUA], [KEPT_RHAI], |main, [script]| {
        let mut rig = Rig::with_ann(PERSISTENT, main, script);
        rig.ask("go");
        rig.pass(0.05);
        rig.leave(ANN);
        rig.tell(Input::Sleep);
        assert!(rig.room.is_closed());
        let mut woken = Rig::restore(rig.image(), rig.setup.clone(), Duration::from_secs(60)).unwrap();
        assert_eq!(walker(&woken), json!(["walk/left", 1]));
        woken.pass(0.05);
        assert_eq!(walker(&woken), json!(["walk/right", 1]));
    });
}

#[test]
fn a_behaviour_that_is_gone_is_detached_with_a_warning_at_a_reload_or_a_restart() {
    in_both([KEPT_LUA], [KEPT_RHAI], |main, [script]| {
        let renamed = crate::harness::rig::setup(HALL, main, &script.replace("walker", "runner"));
        let [mut reloaded, stopped] = [(); 2].map(|()| Rig::with_ann(HALL, main, script));
        reloaded.update(renamed.clone());
        for mut rig in [reloaded, stopped.restarted_with(renamed)] {
            assert_eq!(rig.log(), ["the behaviour `walker` is gone, and has been detached (200 machines)"]);
            assert_eq!((walker(&rig), &rig.room.state()["behaviours"]), (json!([null, null]), &Json::Null));
        }
    });
}
