//! Behaviours at work in a room: the script API here, and their lives and troubles in the modules.

mod lasting;
mod troubles;

use serde_json::{Value as Json, json};

use crate::api::Case;
use crate::cases::cases;
use crate::harness::{Game, HALL, in_both, script_error};

cases! {
    a_behaviour_starts_at_once_and_follows_events {
        lua: r#"
            function describe()
                local states = { { name = "shut", initial = true, on_enter = "greet" }, { name = "open" } }
                local transitions = { { from = "shut", to = "open", events = "push" } }
                return { behaviours = { door = { field = "state", states = states, transitions = transitions } } }
            end
            function greet(room, entity) if entity then entity.saw = entity.state else room.vars.saw = room.vars.phase end end
            function cmd_run(room)
                room.vars.saw = "nothing"
                room:set_behaviour(room, "door", { field = "phase" })
                local door, rock = room:add_entity("door", {}, { behaviour = "door" }), room:add_entity("rock", {})
                return { door.saw, room.vars.saw, room:fire(door, "push"), room:fire(rock, "push"), room:states(rock), room.dt }
            end
            function cmd_look(room) return { room:states(room:entity("e.1")), room:states(room) } end"#,
        rhai: r#"
            fn describe() {
                let states = [#{ name: "shut", initial: true, on_enter: "greet" }, #{ name: "open" }];
                let transitions = [#{ from: "shut", to: "open", events: "push" }];
                #{ behaviours: #{ door: #{ field: "state", states: states, transitions: transitions } } }
            }
            fn greet(room, entity) { if entity != () { entity.saw = entity.state; } else { room.vars.saw = room.vars.phase; } }
            fn cmd_run(room) {
                room.vars.saw = "nothing";
                room.set_behaviour(room, "door", #{ field: "phase" });
                let door = room.add_entity("door", #{}, #{ behaviour: "door" });
                let rock = room.add_entity("rock", #{});
                [door.saw, room.vars.saw, room.fire(door, "push"), room.fire(rock, "push"), room.states(rock), room.dt]
            }
            fn cmd_look(room) { [room.states(room.entity("e.1")), room.states(room)] }"#,
        play: |game| {
            game.join("Ann", "table");
            json!([game.ask("run"), game.ask("look"), game.view("Ann")["entities"]["e.1"]["state"], game.view("Ann")["vars"]])
        },
        gives: [["shut", "shut", true, false, [], 0.1], [["open"], ["shut"]], "open", {"phase": "shut", "saw": "shut"}],
    }
}

/// The actions add to `room.state.trail`, which `cmd_trail` takes.
const LUA: &str = r#"
local function note(room, entity, what)
    table.insert(room.state.trail, `{if entity then entity.id else "room"} {what}`)
end
function on_create(room) room.state.trail = list() end
function enter(room, entity) note(room, entity, `enter {room:states(entity or room)[1]}`) end
function leave(room, entity) note(room, entity, "leave") end
function work(room, entity) note(room, entity, `work {room.dt}`) end
function on_tick(room) if room.vars.is_ticking then note(room, nil, "tick") end end
function senses(room, entity) return entity and entity.events end
function is_brave(room, entity) return entity.is_brave end
function swap(room, entity) room:set_behaviour(entity, "worker"); note(room, entity, "swapped") end
function vanish(room, entity) room:remove_entity(room:entity("e.2")); room:remove_entity(entity) end
function breed(room, entity) room:add_entity("npc", {}, { behaviour = "worker" }); room:fire(entity, "go") end
function again(room, entity) room:set_behaviour(entity, "echo") end
function cmd_add(room, user, args) room:add_entity("npc", args.fields or {}, { behaviour = args.name }) end
function cmd_set(room, user, args) room:set_behaviour(room:entity(args.id) or room, args.name, args.options) end
function cmd_fire(room, user, args) for _, event in args.events do room:fire(room:entity(args.id) or room, event) end end
function cmd_tick(room) room.vars.is_ticking = true end
function cmd_trail(room) local trail = room.state.trail; room.state.trail = list(); return trail end
"#;
const RHAI: &str = r#"
fn note(room, entity, what) { let who = if entity == () { "room" } else { entity.id }; room.state.trail.push(`${who} ${what}`); }
fn on_create(room) { room.state.trail = []; }
fn enter(room, entity) { note(room, entity, `enter ${room.states(entity ?? room)[0]}`); }
fn leave(room, entity) { note(room, entity, "leave"); }
fn work(room, entity) { note(room, entity, `work ${room.dt}`); }
fn on_tick(room) { if room.vars.is_ticking == true { note(room, (), "tick"); } }
fn senses(room, entity) { entity?.events }
fn is_brave(room, entity) { entity.is_brave }
fn swap(room, entity) { room.set_behaviour(entity, "worker"); note(room, entity, "swapped"); }
fn vanish(room, entity) { room.remove_entity(room.entity("e.2")); room.remove_entity(entity); }
fn breed(room, entity) { room.add_entity("npc", #{}, #{ behaviour: "worker" }); room.fire(entity, "go"); }
fn again(room, entity) { room.set_behaviour(entity, "echo"); }
fn cmd_add(room, user, args) { room.add_entity("npc", args.fields ?? #{}, #{ behaviour: args.name }); return; }
fn cmd_set(room, user, args) { room.set_behaviour(room.entity(args.id) ?? room, args.name, args.options); }
fn cmd_fire(room, user, args) { for event in args.events { room.fire(room.entity(args.id) ?? room, event); } }
fn cmd_tick(room) { room.vars.is_ticking = true; }
fn cmd_trail(room) { let trail = room.state.trail; room.state.trail = []; trail }
"#;

const GUARD: &str = "
callback = 'senses'
field = 'state'
states.watch = { initial = true, on_enter = 'enter', on_exit = 'leave' }
states.chase = { on_enter = 'enter', on_exit = 'leave' }
states.flee = { on_enter = 'enter' }
transitions = [
    { from = 'watch', to = 'chase', events = 'seen', guard = 'is_brave' },
    { from = 'watch', to = 'flee', events = 'hurt' },
    { from = 'chase', to = 'watch', after_ms = 1000 },
]";
const FILES: [(&str, &str); 6] = [
    ("game/behaviours/guard.toml", GUARD),
    ("game/behaviours/worker.toml", "states.busy = { initial = true, on_enter = 'enter', action = 'work' }"),
    (
        "game/behaviours/turncoat.toml",
        "field = 'state'\nstates.a = { initial = true, on_exit = 'leave' }\n\
         states.b = { on_enter = 'swap', action = 'vanish', on_exit = 'leave' }\n\
         transitions = [{ from = 'a', to = 'b' }]",
    ),
    ("game/behaviours/ghost.toml", "states.a = { initial = true, action = 'vanish', on_exit = 'leave' }"),
    (
        "game/behaviours/parent.toml",
        "states.a = { initial = true, action = 'breed' }\nstates.b = { on_enter = 'enter' }\n\
         transitions = [{ from = 'a', to = 'b', events = 'go' }]",
    ),
    ("game/behaviours/echo.toml", "states.a = { initial = true, on_enter = 'again' }"),
];

/// A call is answered at the end of the next tick, so each lets one pass.
fn play(test: impl Fn(&mut Game) + Sync) {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut game = Game::with_ann(HALL, &[&FILES[..], &[(main, script)]].concat());
        test(&mut game);
        assert_eq!(game.log(), [""; 0]);
    });
}

fn add(game: &mut Game, name: &str, fields: Json) -> Json {
    game.call("Ann", "add", json!({"name": name, "fields": fields}))
}

fn state_of(game: &Game, id: &str) -> Json {
    game.view("Ann")["entities"][id]["state"].clone()
}

#[test]
fn a_tick_steps_the_rooms_machine_then_the_oldest_entitys_and_then_calls_on_tick() {
    play(|game| {
        add(game, "worker", json!({}));
        add(game, "worker", json!({}));
        game.call("Ann", "set", json!({"name": "worker"}));
        game.call("Ann", "set", json!({"id": "e.1", "name": "worker"}));
        game.ask("tick");
        game.ask("trail");
        assert_eq!(
            game.ask("trail"),
            json!(["room work 0.05", "e.1 work 0.05", "e.2 work 0.05", "room tick"])
        );
    });
}

#[test]
fn fired_events_come_before_the_callbacks_and_guards_and_time_outs_hold() {
    play(|game| {
        add(game, "guard", json!({"is_brave": true, "events": ["noise", "seen"]}));
        add(game, "guard", json!({"events": "seen"}));
        assert_eq!([state_of(game, "e.1"), state_of(game, "e.2")], ["chase", "watch"]);
        game.call("Ann", "fire", json!({"id": "e.2", "events": ["hurt"]}));
        assert_eq!(state_of(game, "e.2"), "flee");
        game.pass(0.85);
        assert_eq!(state_of(game, "e.1"), "chase");
        game.pass(0.05);
        assert_eq!(state_of(game, "e.1"), "watch");
        game.call("Ann", "fire", json!({"id": "e.1", "events": ["hurt"]}));
        assert_eq!(state_of(game, "e.1"), "flee");
    });
}

#[test]
fn machines_with_a_rate_step_that_often_and_not_all_in_one_tick() {
    play(|game| {
        for number in 1..=20 {
            add(game, "guard", json!({}));
            game.call(
                "Ann",
                "set",
                json!({"id": format!("e.{number}"), "name": "worker", "options": {"rate": 5}}),
            );
        }
        game.ask("trail");
        let ticks: Vec<Vec<String>> =
            (0..8).map(|_| serde_json::from_value(game.ask("trail")).unwrap()).collect();
        assert!(ticks.iter().all(|steps| (4..=6).contains(&steps.len())), "{ticks:?}");
        for number in 1..=20 {
            let step = format!("e.{number} work 0.2");
            assert_eq!(ticks.iter().flatten().filter(|it| **it == step).count(), 2);
        }
    });
}

#[test]
fn replacing_or_removing_a_behaviour_runs_its_exit_actions_and_clears_its_field() {
    play(|game| {
        add(game, "guard", json!({}));
        game.call("Ann", "set", json!({"name": "guard"}));
        game.call("Ann", "set", json!({"id": "e.1", "name": "guard", "options": {"field": "mood"}}));
        assert_eq!(game.view("Ann")["entities"]["e.1"], json!({"kind": "npc", "mood": "watch"}));
        game.call("Ann", "fire", json!({"events": ["hurt"]}));
        assert_eq!(game.view("Ann")["vars"], json!({"state": "flee"}));
        game.call("Ann", "set", json!({}));
        assert_eq!(game.view("Ann")["vars"], json!({}));
        let trail = [
            "e.1 enter watch",
            "room enter watch",
            "e.1 leave",
            "e.1 enter watch",
            "room leave",
            "room enter flee",
        ];
        assert_eq!(game.ask("trail"), json!(trail));
    });
}

#[test]
fn an_action_may_replace_its_own_machine() {
    play(|game| {
        add(game, "turncoat", json!({}));
        assert_eq!(game.ask("trail"), json!(["e.1 leave", "e.1 leave", "e.1 enter busy", "e.1 swapped"]));
        assert_eq!((game.ask("trail"), state_of(game, "e.1")), (json!(["e.1 work 0.05"]), Json::Null));
    });
}

#[test]
fn an_action_may_remove_its_own_entity_and_one_whose_turn_is_to_come() {
    play(|game| {
        add(game, "guard", json!({}));
        add(game, "worker", json!({}));
        game.ask("trail");
        game.call("Ann", "set", json!({"id": "e.1", "name": "ghost"}));
        assert_eq!(game.ask("trail"), json!(["e.2 work 0.05", "e.1 leave"]));
        assert_eq!(game.view("Ann")["entities"], json!({}));
    });
}

#[test]
fn what_an_action_attaches_or_fires_waits_for_the_next_tick() {
    play(|game| {
        add(game, "parent", json!({}));
        assert_eq!(game.ask("trail"), json!(["e.2 enter busy"]));
        assert_eq!(game.ask("trail"), json!(["e.1 enter b", "e.2 work 0.05"]));
    });
}

#[test]
fn bad_calls_are_refused_and_change_nothing() {
    play(|game| {
        add(game, "guard", json!({}));
        let many: Vec<_> = (0..65).map(|n| format!("event {n}")).collect();
        let set = |options| json!({"id": "e.1", "name": "worker", "options": options});
        for (cmd, args, cause) in [
            ("add", json!({"name": "gaurd"}), "did you mean `guard`?"),
            ("set", set(json!({"rate": 0})), "`rate` must be from"),
            ("set", set(json!({"field": "x"})), "has a meaning of its own"),
            ("set", set(json!({"field": "owner"})), "has a meaning of its own"),
            ("fire", json!({"id": "e.1", "events": many}), "64 different events at most"),
            ("fire", json!({"id": "e.1", "events": ["e".repeat(65)]}), "64 bytes at most"),
        ] {
            assert_eq!(game.call("Ann", cmd, args), script_error());
            game.expect_log(&[cause]);
        }
        assert_eq!(game.call("Ann", "fire", json!({"id": "e.1", "events": vec!["same"; 100]})), Json::Null);
        assert_eq!(game.view("Ann")["entities"], json!({"e.1": {"kind": "npc", "state": "watch"}}));

        assert_eq!(add(game, "echo", json!({})), Json::Null);
        game.expect_log(&["Error: extensions/game/main.", "16 deep at most"]);
        add(game, "guard", json!({"events": 7}));
        game.expect_log(&["`senses` must return nothing, an event's name or a list of them, not"]);
    });
}
