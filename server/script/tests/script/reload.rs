//! New code takes over a live room, in either language.

use serde_json::json;

use crate::harness::{Game, HALL, in_both, on_script_stack, script_error};

const MATCH_LUA: &str = r#"
    function cmd_start(room, user)
        room.vars.round, user.vars.score, user.secret.card, user.team = 1, 2, 3, "red"
        local ball = room:add_entity("ball", { x = 1, y = 1, trail = { 1 } })
        table.insert(ball.trail, 2)
        room.state = { who = user, ball = ball, empty = list(), bytes = buffer.create(1), part = 0.5 }
        room:after(5, "ring", "ding")
    end
    function ring(room) room:broadcast("old") end"#;
const MATCH_RHAI: &str = r#"
    fn cmd_start(room, user) {
        room.vars.round = 1; user.vars.score = 2; user.secret.card = 3; user.team = "red";
        let ball = room.add_entity("ball", #{ x: 1, y: 1, trail: [1] });
        ball.trail.push(2);
        room.state = #{ who: user, ball: ball, empty: [], bytes: blob(1), part: 0.5 };
        room.after(5, "ring", "ding");
    }
    fn ring(room) { room.broadcast("old"); }"#;
const NEXT_LUA: &str = r#"
    function on_create() error("a reload is no new room") end
    function on_reload(room) room.vars.round += 1 end
    function ring(room, data) room:broadcast("new", data) end
    function cmd_look(room, user)
        local state = room.state
        table.insert(state.ball.trail, 3)
        return { state.who == user, user.team, state.empty, state.bytes, state.part }
    end"#;
const NEXT_RHAI: &str = r#"
    fn on_create() { throw "a reload is no new room"; }
    fn on_reload(room) { room.vars.round += 1; }
    fn ring(room, data) { room.broadcast("new", data); }
    fn cmd_look(room, user) {
        let state = room.state;
        state.ball.trail.push(3);
        [state.who == user, user.team, state.empty, state.bytes, state.part]
    }"#;

#[test]
fn a_match_goes_on_under_new_code_in_the_same_language_or_the_other() {
    in_both([MATCH_LUA], [MATCH_RHAI], |path, [script]| {
        for (next_path, next) in [("game/main.lua", NEXT_LUA), ("game/main.rhai", NEXT_RHAI)] {
            let mut game = Game::with_ann(HALL, &[(path, script)]);
            game.ask("start");
            game.pass(4.0);
            game.edit(next_path, next).unwrap();
            game.pass(1.0);

            assert_eq!(game.log(), [""; 0]);
            assert!(game.is_up_to_date("Ann"));
            assert_eq!(game.heard("Ann"), json!([["new", "ding"]]));
            assert_eq!(game.ask("look"), json!([true, "red", [], {"$bytes": "AA=="}, 0.5]));
            let ann = json!({"name": "Ann", "vars": {"score": 2}, "secret": {"card": 3}, "profile": {}});
            let ball = json!({"kind": "ball", "x": 1, "y": 1, "trail": [1, 2, 3]});
            let view = json!({"vars": {"round": 2}, "users": {"<Ann>": ann}, "entities": {"e.1": ball}});
            assert_eq!(game.view("Ann"), view);
        }
    });
}

#[test]
fn a_failed_on_reload_leaves_no_trace() {
    let lua = r#"
        function on_reload(room)
            local user = room.state.who
            room.state.ball.x, room.state.part, room.vars.round, user.vars.score, user.team = 9, 9, 9, 9, 9
            table.insert(room.state.ball.trail, 9)
            room:add_entity("ghost")
            room:cancel(1)
            room:broadcast("leak")
            store.set("c", "k", 9)
            error("half way")
        end"#;
    let rhai = r#"
        fn on_reload(room) {
            let user = room.state.who;
            room.state.ball.x = 9; room.state.part = 9; room.vars.round = 9; user.vars.score = 9; user.team = 9;
            room.state.ball.trail.push(9);
            room.add_entity("ghost");
            room.cancel(1);
            room.broadcast("leak");
            store::set("c", "k", 9);
            throw "half way";
        }"#;
    let look_lua =
        r#"function cmd_look(room, user) return { room.state.part, user.team, store.list("c") } end"#;
    let look_rhai = r#"fn cmd_look(room, user) { [room.state.part, user.team, store::list("c")] }"#;
    in_both([MATCH_LUA, look_lua, lua], [MATCH_RHAI, look_rhai, rhai], |path, [script, look, broken]| {
        let mut game = Game::with_ann(HALL, &[(path, &format!("{script}\n{look}"))]);
        game.ask("start");
        let before = game.view("Ann");
        game.edit(path, broken).unwrap();

        let log = game.log();
        assert!(log[0].contains(&format!("{path}:10: ")) && log[0].contains("half way"), "{log:#?}");
        assert!(log[1].contains("the room goes on with"), "{log:#?}");
        assert!(!game.is_up_to_date("Ann"));
        assert_eq!(game.ask("look"), json!([0.5, "red", []]));
        assert_eq!(game.view("Ann"), before);
        game.pass(5.0);
        assert_eq!(game.heard("Ann"), json!([["old", null]]));

        game.edit(path, look).unwrap();
        assert!(game.is_up_to_date("Ann"));
    });
}

#[test]
fn code_that_does_not_load_has_a_file_and_a_line() {
    let lua = ["\nfunction cmd_x(", "\nerror('boom')", "\nwhile true do end", "\nstore.get('a', 'b')"];
    let rhai = ["\nfn cmd_x(", "\nthrow \"boom\";", "\nloop {}", "\nstore::get(\"a\", \"b\");"];
    in_both(lua, rhai, |path, scripts| {
        let mut game = Game::with_ann(HALL, &[(path, "")]);
        for (script, cause) in
            scripts.into_iter().zip(["", "boom", "loading ran for more", "only inside a handler"])
        {
            let faults = game.edit(path, script).unwrap_err();
            assert!(
                faults[0].starts_with(&format!("extensions/{path}:2: ")) && faults[0].contains(cause),
                "{faults:?}"
            );
        }
    });
}

#[test]
fn an_edit_to_a_module_or_a_data_file_reaches_every_room() {
    let lua = [
        r#"local rules = require("./rules") function cmd_run() return { rules.speed(), asset("n.json") } end"#,
        "return { speed = function() return SPEED end }",
    ];
    let rhai = [
        r#"import "rules" as rules; fn cmd_run() { [rules::speed(), asset("n.json")] }"#,
        "fn speed() { SPEED }",
    ];
    in_both(lua, rhai, |path, [main, rules]| {
        let (zone, module) =
            (format!("{HALL}[room_types.table]\nextension = 'game'"), path.replace("main", "rules"));
        let mut game = Game::with_ann(
            &zone,
            &[(path, main), (&module, &rules.replace("SPEED", "1")), ("game/n.json", "1")],
        );
        game.join("Bob", "table");
        let results = |game: &mut Game| json!([game.ask("run"), game.call("Bob", "run", json!({}))]);

        game.edit(&module, &rules.replace("SPEED", "2")).unwrap();
        assert_eq!(results(&mut game), json!([[2, 1], [2, 1]]));
        game.edit("game/n.json", "3").unwrap();
        assert_eq!(results(&mut game), json!([[2, 3], [2, 3]]));
        assert!(game.edit("game/n.json", "\n[").unwrap_err()[0].starts_with("extensions/game/n.json:2: "));
    });
}

#[test]
fn a_timer_whose_function_is_gone_is_dropped_with_a_warning() {
    in_both([MATCH_LUA], [MATCH_RHAI], |path, [script]| {
        let mut game = Game::with_ann(HALL, &[(path, script)]);
        game.ask("start");
        game.edit(path, "").unwrap();
        game.pass(10.0);
        game.expect_log(&["Warn: a timer was dropped", "`ring`"]);
    });
}

#[test]
fn new_settings_reach_a_running_script() {
    in_both(
        ["function cmd_run(room) return room.settings end"],
        ["fn cmd_run(room) { room.settings }"],
        |path, [script]| {
            let mut game = Game::with_ann(HALL, &[(path, script)]);
            assert_eq!(game.ask("run"), json!({}));
            game.configure(&format!("{HALL}settings = {{ speed = 2 }}")).unwrap();
            assert_eq!(game.ask("run"), json!({"speed": 2}));
        },
    );
}

#[test]
fn a_fix_gets_to_make_a_room_whose_on_create_broke() {
    on_script_stack(|| {
        let rest = "function on_reload(room) room.state.made += 10 end function cmd_made(room) return room.state.made end";
        let mut game =
            Game::with_ann(HALL, &[("game.lua", &format!("function on_create() error('oops') end {rest}"))]);
        game.expect_log(&["oops"]);
        game.edit("game.lua", &format!("function on_create(room) room.state.made = 1 end {rest}")).unwrap();
        assert_eq!(game.ask("made"), json!(1));
        game.touch();
        assert_eq!(game.ask("made"), json!(11));
    });
}

#[test]
fn a_fix_brings_a_broken_handler_back() {
    let lua = ["function cmd_run(room) return room.state.a.b end", "function cmd_run() return 1 end"];
    let rhai = ["fn cmd_run(room) { room.state.a.b }", "fn cmd_run() { 1 }"];
    in_both(lua, rhai, |path, [broken, fixed]| {
        let mut game = Game::with_ann(HALL, &[(path, broken)]);
        assert_eq!(game.ask("run"), script_error());
        game.edit(path, fixed).unwrap();
        assert_eq!(game.ask("run"), 1);
    });
}

fn lua_game(script: &str) -> Game {
    Game::with_ann(&format!("[limits]\nhandler_ms = 1000\n{HALL}"), &[("game.lua", script)])
}

#[test]
fn lua_keeps_shared_references_cycles_and_keys_of_any_kind() {
    let mut game = lua_game(
        r#"local runs = 0
        function cmd_fill(room, user)
            runs += 1
            local shared, key, bytes = { 1 }, {}, buffer.create(1)
            room.vars.pile = shared
            room.state = {
                a = shared, b = shared, key = key, bytes = bytes, same_bytes = bytes, mine = user.vars,
                [7] = "seven", [0.5] = "half", [true] = "yes", [user] = "ann", [key] = "table", ["\255"] = "raw",
                far = -math.huge, nan = 0 / 0, big = 2 ^ 60, at = vector.create(1, 2, 3), long = string.rep("\255", 99),
                marked = list(1), plain = { 1 }, nothing = null,
            }
            room.state.me = room.state
        end
        function cmd_check(room, user)
            local s = room.state
            assert(runs == 0 and s.me == s and s.a == s.b and s.bytes == s.same_bytes and s.nothing == null)
            assert(s.far == -math.huge and s.nan ~= s.nan and s.big == 2 ^ 60 and s.at.z == 3)
            assert(s.long == string.rep("\255", 99))
            table.insert(s.a, 2)
            s.mine.score = 1
            table.clear(s.marked)
            table.clear(s.plain)
            return { s[7], s[0.5], s[true], s[user], s[s.key], s["\255"], s.marked, s.plain }
        end"#,
    );
    game.ask("fill");
    game.touch();
    assert_eq!(game.ask("check"), json!(["seven", "half", "yes", "ann", "table", "raw", [], {}]));
    assert_eq!(game.view("Ann")["vars"], json!({"pile": [1, 2]}));
    assert_eq!(game.view("Ann")["users"]["<Ann>"]["vars"], json!({"score": 1}));
    assert_eq!(game.log(), [""; 0]);
}

#[test]
fn lua_carries_a_linked_list_of_any_length() {
    let mut game = lua_game(
        "function on_create(room)
            room.state.head = { last = print }
            for _ = 2, 100000 do room.state.head = { next = room.state.head } end
        end
        function cmd_count(room)
            local count, node = 0, room.state.head
            while node do count, node = count + 1, node.next end
            return count
        end",
    );
    game.touch();
    game.expect_log(&["room.state.head.next.next", "… is a function"]);
    assert_eq!(game.ask("count"), 100_000);
}

#[test]
fn lua_names_what_it_leaves_behind_and_keeps_the_rest() {
    let mut game = lua_game(
        "function on_create(room)
            local hero = setmetatable({ hp = 3 }, { __index = { level = 1 } })
            room.state.party = { hero, { ['on hit'] = function() end, name = 'imp' } }
            room.state.tasks = { [print] = true, walk = coroutine.create(print) }
        end
        function cmd_state(room) return room.state end",
    );
    game.touch();
    let mut log = game.log();
    log.sort();
    let left_behind = [
        "room.state.party[1] has a metatable",
        "room.state.party[2][\"on hit\"] is a function",
        "room.state.tasks has a function as a key",
        "room.state.tasks.walk is a coroutine",
    ];
    assert_eq!(log, left_behind.map(|what| format!("Warn: left behind by the reload: {what}")));
    assert_eq!(game.ask("state"), json!({"party": [{"hp": 3}, {"name": "imp"}], "tasks": {}}));
}

#[test]
fn nothing_from_rhai_is_nil_in_a_map_and_null_in_a_list() {
    on_script_stack(|| {
        let rhai = "fn on_create(room) { room.state = #{ winner: (), seats: [(), 1] }; }";
        let mut game = Game::with_ann(HALL, &[("game.rhai", rhai)]);
        let lua =
            "function cmd_look(room) return { room.state.winner == nil, room.state.seats[1] == null } end";
        game.edit("game.lua", lua).unwrap();
        assert_eq!(game.ask("look"), json!([true, true]));
    });
}

#[test]
fn lua_does_not_round_an_integer_from_rhai() {
    on_script_stack(|| {
        let rhai = "fn on_create(room) { room.state = #{ seed: (1 << 60) + 1, letter: 'é' }; }";
        let mut game = Game::with_ann(HALL, &[("game.rhai", rhai)]);
        game.edit("game.lua", "function cmd_state(room) return room.state end").unwrap();
        game.expect_log(&["room.state.seed is 1152921504606846977"]);
        assert_eq!(game.ask("state"), json!({"letter": "é"}));
    });
}

#[test]
fn lua_refuses_a_reload_whose_data_no_longer_fits() {
    let mut game = lua_game("function on_create(room) room.state.b = buffer.create(3e6) end");
    game.configure(&format!("[limits]\nscript_memory_mb = 2\n{HALL}")).unwrap();
    game.touch();
    assert!(game.log()[0].contains("does not fit in 2 MB"));
    assert!(!game.is_up_to_date("Ann"));
}

#[test]
fn a_thousand_reloads_leave_a_lua_room_no_larger() {
    let mut game = lua_game(
        "function on_reload(room) room.state.count = (room.state.count or 0) + 1 room.state.who = room:users() end
        function cmd_run(room) return { room.state.count, gcinfo() } end",
    );
    game.touch();
    let kilobytes = game.ask("run")[1].as_i64().unwrap();
    (1..1000).for_each(|_| game.touch());
    let after = game.ask("run");
    assert_eq!(after[0], 1000);
    assert!(after[1].as_i64().unwrap() < kilobytes + 64, "{kilobytes} KiB, then {after}");
}
