//! A Lua script reaches nothing outside its room, and cannot catch its way past a budget.

use serde_json::{Value as Json, json};

use crate::harness::{Game, HALL, faults, script_error};
use crate::lua::{check_errors, check_results, game_running};

const SMALL: &str = "[limits]\nscript_memory_mb = 4\nhandler_ms = 1000\n[rooms.hall]\nextension = 'game'";

/// Each runs the function `act`, and would go on if that raised an ordinary error.
const CATCHERS: [&str; 9] = [
    "pcall(act)",
    "pcall(pcall, act)",
    "xpcall(act, function() return 'fine' end)",
    "xpcall(error, act)",
    "coroutine.resume(coroutine.create(act))",
    "pcall(coroutine.wrap(act))",
    "pcall(table.sort, { 1, 2 }, act)",
    "pcall(print, setmetatable({}, { __tostring = act }))",
    "for _ = 1, 3 do pcall(string.gsub, 'a', '.', act) end",
];

#[test]
fn there_is_no_way_to_files_processes_or_other_code() {
    let names = "io, os.execute, os.getenv, os.exit, os.remove, load, loadstring, loadfile, dofile, package, getfenv, \
                 setfenv, debug.info, debug.getregistry, string.dump";
    check_results(&[(&format!("return next({{ {names} }}) == nil"), json!(true))]);
    assert!(faults(&[("game.lua", "\x06\x03\x01")])[0].starts_with("extensions/game.lua:1: "));
}

#[test]
fn the_libraries_cannot_be_changed() {
    let writes = [
        "string.rep = nil",
        "store.get = nil",
        "getmetatable('').__index = {}",
        "getmetatable(list()).x = 1",
    ];
    check_errors(HALL, &writes.map(|write| (write, "readonly")));
    check_results(&[("return getmetatable(room)", json!(false))]);
}

#[test]
fn a_plain_search_that_could_not_be_interrupted_is_refused() {
    let vast = |call: &str| format!("return ('a'):rep(1e6):{call}(('a'):rep(1e5) .. 'b', 1, true)");
    let (find, split, cause) = (vast("find"), vast("split"), "a search for 100001 bytes in 1000000");
    check_errors(
        HALL,
        &[(&find, cause), (&split, cause), ("return string.find(nil, 'a')", "string expected")],
    );
    check_results(&[
        ("return { (('a'):rep(1e6) .. 'b.'):find('b.', 1, true) }", json!([1_000_001, 1_000_002])),
        ("return { string.find('a1', '(%d)') }", json!([2, 2, "1"])),
        ("return ('a,b'):split()", json!(["a", "b"])),
    ]);
}

#[test]
fn rooms_share_no_globals() {
    let mut game = game_running(
        &format!("{HALL}[rooms.yard]\nextension = 'game'"),
        "count = (count or 0) + 1 return count",
    );
    game.join("Bob", "yard");
    assert_eq!([game.ask("run"), game.ask("run"), game.call("Bob", "run", json!({}))], [1, 2, 1]);
}

/// Gives the reply and the log of each catcher, none of which may let the script go on.
fn try_to_catch(zone: &str, act: &str) -> impl Iterator<Item = (Json, String)> {
    CATCHERS.into_iter().map(move |catcher| {
        let body =
            format!("local vars = room.vars local function act() {act} end {catcher} vars.went_on = true");
        let mut game = game_running(zone, &body);
        let reply = game.ask("run");
        assert_eq!(game.view("Ann")["vars"], json!({}), "{catcher}");
        (reply, game.log().concat())
    })
}

#[test]
fn fail_cannot_be_caught() {
    for outcome in try_to_catch(HALL, "fail('over', 'The round is over')") {
        assert_eq!(outcome, (json!({"error": "over: The round is over"}), String::new()));
    }
}

#[test]
fn running_out_of_time_cannot_be_caught() {
    for (reply, log) in try_to_catch(HALL, "while true do end") {
        assert!(reply == script_error() && log.contains("game.lua:1: `cmd_run` ran out of time"), "{log}");
    }
    let loops = [
        "while true do pcall(function() while true do end end) end",
        "string.find(string.rep('a', 60), string.rep('a*', 30) .. 'b')",
        "error(setmetatable({}, { __tostring = function() while true do end end }))",
    ];
    check_errors(HALL, &loops.map(|body| (body, "ran out of time")));
}

#[test]
fn a_vast_table_move_visits_only_what_is_there() {
    check_results(&[(
        "for _ = 1, 100 do table.move({}, 1, 2e9, 2, {}) end return table.move({ 7 }, 1, 2e9, 2, {})[2]",
        json!(7),
    )]);
}

#[test]
fn running_out_of_memory_cannot_be_caught() {
    let acts = [
        "local _ = string.rep('x', 1e8)",
        "local t = {} while true do t = { t } end",
        "local t = {} while true do t = { t, room:users() } end",
    ];
    for (reply, log) in acts.into_iter().flat_map(|act| try_to_catch(SMALL, act)) {
        assert!(reply == script_error() && log.contains("game.lua:1: `cmd_run` ran out of memory"), "{log}");
    }
}

#[test]
fn ordinary_errors_are_caught_as_in_any_lua() {
    let bounds = "extensions/game.lua:1: random: give both `low` and `high`, or neither";
    check_results(&[
        ("return { pcall(room.random, room, 1) }", json!([false, bounds])),
        ("return { xpcall(room.random, string.len, room, 1) }", json!([false, bounds.len()])),
        (
            "return { coroutine.resume(coroutine.create(function() room:random(1) end)) }",
            json!([false, bounds]),
        ),
        ("return { pcall(error, { code = 1 }) }", json!([false, {"code": 1}])),
        (
            "return { pcall(error, 'there is not enough memory') }",
            json!([false, "there is not enough memory"]),
        ),
        ("return { pcall(math.modf, 1.5) }", json!([true, 1, 0.5])),
        (
            "local go = coroutine.wrap(function(a) return pcall(coroutine.yield, a) end) return { go(1), go(2) }",
            json!([1, true, 2]),
        ),
    ]);
}

#[test]
fn a_room_that_has_filled_its_memory_still_sends_and_can_empty_itself() {
    let script = "function cmd_fill(room)
            local state = room.state
            room.vars.full = true
            while true do state.chain = { state.chain } end
        end
        function cmd_empty(room) room.state.chain = nil end
        function cmd_work() return #string.rep('x', 1e6) end";
    let mut game = Game::with_ann(SMALL, &[("game.lua", script)]);
    for _ in 0..2 {
        assert_eq!(game.ask("fill"), script_error());
        assert_eq!(game.view("Ann")["vars"], json!({"full": true}));
        assert_eq!(game.ask("work"), script_error());
        assert_eq!(game.ask("empty"), Json::Null, "{:#?}", game.log());
        // Running out is one of the things that make the VM collect what was let go of.
        assert!((0..2).any(|_| game.ask("work") == 1_000_000), "{:#?}", game.log());
    }
}

#[test]
fn garbage_does_not_use_up_a_room_that_is_mostly_full() {
    let script = "function on_create(room) room.state.kept = buffer.create(3e6) end
        function cmd_run() for _ = 1, 1000 do local _ = table.create(10) end return true end";
    let mut game = Game::with_ann(SMALL, &[("game.lua", script)]);
    assert!((0..100).all(|_| game.ask("run") == true), "{:#?}", game.log());
}

#[test]
fn arguments_count_against_the_memory_limit() {
    let script = "function on_create(room) room.state.kept = buffer.create(3e6) end
        function cmd_run(room, user, args) return #args.items end";
    let mut game = Game::with_ann(SMALL, &[("game.lua", script)]);
    assert_eq!(game.call("Ann", "run", json!({"items": vec![[0]; 10]})), 10);
    assert_eq!(game.call("Ann", "run", json!({"items": vec![[0]; 30_000]})), script_error());
    game.expect_log(&["`cmd_run` ran out of memory"]);
}

#[test]
fn the_top_level_has_a_memory_limit_too() {
    let faults = faults(&[("game.lua", "pcall(buffer.create, 1e8)")]);
    assert_eq!(faults, ["extensions/game.lua:1: loading ran out of memory (script_memory_mb is 64)"]);
}
