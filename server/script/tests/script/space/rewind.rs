//! `room:rewind`: what it shows, and that the present comes back however its function ends.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::breaks;
use crate::harness::{Game, HALL, in_both, on_script_stack};

/// The hare runs 10 a tick, so at each tick its `x` is 200 times the room's time. Ann's hound keeps pace.
const LUA: &str = "
    function on_create(room) room:add_entity('hare', { x = 0, y = 0 }) end
    function on_join(room, user) room:add_entity('hound', { x = 0, y = 1 }, { owner = user }) end
    function on_tick(room) for _, entity in room:entities() do entity.x += 10 end end
    local function look(room)
        local hare, kinds = room:entity('e.1'), list()
        for _, entity in room:near(hare, 5) do table.insert(kinds, entity.kind) end
        return { hare.x, room:entity('e.2').x, kinds }
    end
    function cmd_look(room, user) return room:rewind(user, function() return look(room) end) end
    function on_input(room, user) room.vars.saw = cmd_look(room, user) end
    function cmd_jump(room) room:teleport(room:entity('e.1'), { x = 1000, y = 0 }) end
    function cmd_plant(room, user, args) room:add_entity('tree', args) end
    function cmd_shoot(room, user, args)
        local hare = room:entity('e.1')
        room:rewind(user, function()
            for _, entity in room:near(args, 1) do entity.hit_at = entity.x end
        end)
        return { hare.hit_at or false, hare.x }
    end
    function cmd_misuse(room, user, args)
        local hare = room:entity('e.1')
        local function run()
            room:rewind(user, function()
                if args.how == 'throw' then error('thrown') end
                if args.how == 'move' then hare.y = 5 end
                if args.how == 'teleport' then room:teleport(hare, { x = 0, y = 0 }) end
                if args.how == 'nest' then room:rewind(user, function() end) end
                if args.how == 'fail' then fail('missed', 'no luck') end
                while args.how == 'spin' do end
            end)
        end
        if not args.caught then return run() end
        local is_fine = pcall(run)
        return { is_fine, hare.x, hare.y, room:rewind(user, function() return hare.x end) }
    end
    function cmd_present(room) return room:entity('e.1').x end
    function cmd_no_function(room, user) room:rewind(user, 'look') end
    function cmd_nothing(room, user) room:rewind(user) end";
const RHAI: &str = r#"
    fn on_create(room) { room.add_entity("hare", #{ x: 0, y: 0 }); }
    fn on_join(room, user) { room.add_entity("hound", #{ x: 0, y: 1 }, #{ owner: user }); }
    fn on_tick(room) { for entity in room.entities() { entity.x += 10; } }
    fn look(room) {
        let hare = room.entity("e.1");
        [hare.x.abs(), room.entity("e.2").x, room.near(hare, 5).map(|entity| entity.kind)]
    }
    fn cmd_look(room, user) { room.rewind(user, || look(room)) }
    fn on_input(room, user) { room.vars.saw = room.rewind(user, || look(room)); }
    fn cmd_jump(room) { room.teleport(room.entity("e.1"), #{ x: 1000, y: 0 }); }
    fn cmd_plant(room, user, args) { room.add_entity("tree", args); }
    fn cmd_shoot(room, user, args) {
        let hare = room.entity("e.1");
        room.rewind(user, || {
            for entity in room.near(args, 1) { entity.hit_at = entity.x; }
        });
        [hare.hit_at ?? false, hare.x]
    }
    fn cmd_misuse(room, user, args) {
        let hare = room.entity("e.1");
        let inside = || {
            if args.how == "throw" { throw "thrown"; }
            if args.how == "move" { hare.y = 5; }
            if args.how == "teleport" { room.teleport(hare, #{ x: 0, y: 0 }); }
            if args.how == "nest" { room.rewind(user, || ()); }
            if args.how == "fail" { fail("missed", "no luck"); }
            while args.how == "spin" {}
        };
        if args.caught == () { return room.rewind(user, inside); }
        let is_fine = true;
        try { room.rewind(user, inside); } catch { is_fine = false; }
        [is_fine, hare.x, hare.y, room.rewind(user, || hare.x)]
    }
    fn cmd_present(room) { room.entity("e.1").x }
    fn cmd_no_function(room, user) { room.rewind(user, "look"); }
    fn cmd_nothing(room, user) { room.rewind(user); }"#;

fn room_time(game: &mut Game) -> Duration {
    game.room_of("Ann").header().saved_at.room
}

/// One second into the chase.
fn chase(keys: &str, main: &str, script: &str) -> Game {
    let mut game = Game::with_ann(&format!("{HALL}{keys}"), &[(main, script)]);
    let left = Duration::from_secs(1) - room_time(&mut game);
    game.pass(left.as_secs_f64());
    assert_eq!(game.view("Ann")["entities"]["e.1"]["x"], 200, "{:#?}", game.log());
    game
}

/// Calls as one who is looking at what was `ago` seconds before the last tick. The reply comes with the next.
fn call_late(game: &mut Game, ago: f64, cmd: &str, args: Json) -> Json {
    let seen = (room_time(game).as_secs_f64() - ago) * 1000.0;
    game.request("Ann", json!({"op": "call", "cmd": cmd, "args": args, "seen": seen.round() / 1000.0}))
}

/// With numbers to three places, since times in seconds are not exact.
fn rounded(json: &Json) -> Json {
    match json {
        Json::Number(number) => json!((number.as_f64().unwrap() * 1000.0).round() / 1000.0),
        Json::Array(items) => items.iter().map(rounded).collect(),
        other => other.clone(),
    }
}

#[track_caller]
fn assert_about(given: Json, expected: Json) {
    assert_eq!(rounded(&given), rounded(&expected));
}

#[test]
fn others_are_where_the_player_saw_them_up_to_the_limit_and_their_own_stay() {
    in_both([LUA], [RHAI], |main, [script]| {
        for (keys, ago, expected) in [
            ("", 0.1, json!([180, 200, ["hare"]])),
            ("", 0.135, json!([173, 200, ["hare"]])),
            ("", 0.01, json!([198, 200, ["hare", "hound"]])),
            ("", 0.9, json!([160, 200, ["hare"]])),
            ("", -5.0, json!([200, 200, ["hare", "hound"]])),
            ("rewind_ms = 1000", 0.9, json!([20, 200, ["hare"]])),
            ("rewind_ms = 0", 0.1, json!([200, 200, ["hare", "hound"]])),
        ] {
            assert_about(call_late(&mut chase(keys, main, script), ago, "look", json!({})), expected);
        }
    });
}

#[test]
fn the_time_is_an_inputs_own_or_else_goes_by_the_last_lag_or_the_ping() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut game = chase("", main, script);
        game.report_ping("Ann", 75);
        assert_about(game.ask("look")[0].take(), json!(185));

        let mut game = chase("", main, script);
        game.request("Ann", json!({"op": "input", "input": {}, "seen": 0.9}));
        assert_about(game.view("Ann")["vars"]["saw"][0].take(), json!(180));

        let mut game = chase("", main, script);
        call_late(&mut game, 0.15, "look", json!({}));
        assert_about(game.ask("look")[0].take(), json!(210 - 30));
    });
}

#[test]
fn a_shot_hits_where_the_target_was_and_its_other_fields_are_written_in_the_present() {
    in_both([LUA], [RHAI], |main, [script]| {
        let shoot = |ago| call_late(&mut chase("", main, script), ago, "shoot", json!({"x": 170, "y": 0}));
        assert_about(shoot(0.15), json!([170, 200]));
        assert_about(shoot(0.0), json!([false, 200]));
    });
}

#[test]
fn nothing_is_seen_on_the_way_of_a_teleport_or_before_it_was_made() {
    in_both([LUA], [RHAI], |main, [script]| {
        for (ago, x) in [(0.001, 200), (0.0, 1010)] {
            let mut game = chase("", main, script);
            game.ask("jump");
            assert_about(call_late(&mut game, ago, "look", json!({}))[0].take(), json!(x));
        }
        for (ago, kinds) in [(0.02, json!(["hare", "hound"])), (0.0, json!(["hare", "tree", "hound"]))] {
            let mut game = chase("", main, script);
            game.call("Ann", "plant", json!({"x": 200, "y": 0}));
            assert_eq!(call_late(&mut game, ago, "look", json!({}))[2], kinds);
        }
    });
}

#[test]
fn the_past_outlasts_a_reload_and_one_that_fails() {
    let lua =
        "\nfunction on_reload(room) room:teleport(room:entity('e.1'), { x = 0, y = 0 }) error('no') end";
    let rhai = "\nfn on_reload(room) { room.teleport(room.entity(\"e.1\"), #{ x: 0, y: 0 }); throw \"no\"; }";
    in_both([LUA, lua], [RHAI, rhai], |main, [script, bad_reload]| {
        let mut game = chase("", main, script);
        game.touch();
        game.edit(main, &format!("{script}{bad_reload}")).unwrap();
        assert!(!game.is_up_to_date("Ann"));
        game.pass(0.05);
        assert_about(call_late(&mut game, 0.125, "look", json!({})), json!([185, 210, ["hare"]]));
        assert_about(call_late(&mut game, 0.075, "look", json!({})), json!([205, 220, ["hare"]]));
    });
}

#[test]
fn the_present_is_back_after_an_error_that_is_caught() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut game = chase("", main, script);
        for how in ["throw", "move", "teleport", "nest"] {
            let x = game.view("Ann")["entities"]["e.1"]["x"].as_i64().unwrap();
            let outcome = call_late(&mut game, 0.1, "misuse", json!({"how": how, "caught": true}));
            assert_about(outcome, json!([false, x, 0, x - 20]));
        }
    });
}

#[test]
fn the_present_is_back_after_a_handler_that_ends_inside() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut game = chase("", main, script);
        game.report_ping("Ann", 100);
        let line_of = |text| script.lines().position(|line| line.contains(text)).unwrap() + 1;
        for (how, cause) in [
            ("throw", format!(":{}: thrown", line_of("thrown"))),
            ("move", format!(":{}: `y` cannot be changed inside `rewind`", line_of("hare.y = 5"))),
            ("teleport", "teleport: `x` cannot be changed inside `rewind`".into()),
            ("nest", format!(":{}: rewind: one `rewind` cannot be inside another", line_of("nest"))),
            ("spin", format!(":{}: `cmd_misuse` ran out of time", line_of("spin"))),
        ] {
            breaks(&mut game, "misuse", json!({"how": how}), &cause);
        }
        assert_eq!(game.call("Ann", "misuse", json!({"how": "fail"})), json!({"error": "missed: no luck"}));
        let x = game.view("Ann")["entities"]["e.1"]["x"].take();
        assert_eq!(game.ask("present"), x);
        breaks(&mut game, "no_function", json!({}), "rewind: `look` must be a function, not ");
        breaks(&mut game, "nothing", json!({}), "rewind: `look` must be a function, not n");
    });
}

#[test]
fn lua_cannot_yield_out_of_the_past_and_catches_the_very_value_that_was_raised() {
    let more = "
        function cmd_yield(room, user)
            local hare = room:entity('e.1')
            local is_fine, problem = coroutine.resume(coroutine.create(function() room:rewind(user, coroutine.yield) end))
            local inner = room:rewind(user, coroutine.wrap(function() coroutine.yield(hare.x) end))
            local raised = {}
            local _, caught = pcall(room.rewind, room, user, function() error(raised) end)
            return { is_fine, problem:find('yield') ~= nil, hare.x, inner, caught == raised }
        end";
    on_script_stack(|| {
        let mut game = chase("", "game/main.lua", &format!("{LUA}{more}"));
        assert_about(call_late(&mut game, 0.1, "yield", json!({})), json!([false, true, 200, 180, true]));
    });
}

#[test]
fn a_rhai_closure_uses_the_rooms_tables_and_its_callers_variables() {
    let more = r#"
        fn hare_x() { 7 }
        fn cmd_busy(room, user, args) {
            room.state.xs = [];
            room.state.xs.push(room.rewind(user, || { room.state.n = args.n; user.vars.n = 1; room.entity("e.1").x }));
            let each = room.users().map(|u| room.rewind(u, || room.entities().filter(|e| e.owner == u.id).len()));
            [room.state.xs, room.state.n, each, room.rewind(user, hare_x)]
        }"#;
    on_script_stack(|| {
        let mut game = chase("", "game/main.rhai", &format!("{RHAI}{more}"));
        let given = call_late(&mut game, 0.1, "busy", json!({"n": 3}));
        assert_eq!(game.log(), [""; 0]);
        assert_about(given, json!([[180], 3, [1], 7]));
    });
}
