//! What is particular to Lua: its tables, its modules and the places of its faults.

use serde_json::{Value as Json, json};

use crate::harness::{EPOCH, Game, HALL, faults, script_error};

/// A game whose command `run` has this body, which begins on line 1.
pub fn game_running(zone: &str, body: &str) -> Game {
    Game::with_ann(zone, &[("game.lua", &format!("function cmd_run(room, user, args) {body}\nend"))])
}

#[track_caller]
pub fn check_results(cases: &[(&str, Json)]) {
    for (body, expected) in cases {
        let mut game = game_running(HALL, body);
        assert_eq!(game.ask("run"), *expected, "{body}\n{:#?}", game.log());
    }
}

/// Each body is one line, and must end in an error that is logged with this cause.
#[track_caller]
pub fn check_errors(zone: &str, cases: &[(&str, &str)]) {
    for (body, cause) in cases {
        let mut game = game_running(zone, body);
        assert_eq!(game.ask("run"), script_error(), "{body}");
        let log = game.log();
        let is_logged =
            |line: &str| line.starts_with("Error: extensions/game.lua:1: ") && line.contains(cause);
        assert!(log.len() == 1 && is_logged(&log[0]), "{body}\n{log:#?}");
    }
}

#[test]
fn a_table_is_a_list_or_a_map() {
    check_results(&[
        (
            "return { {}, list(), list(1, nil, 3), { [2] = 'b', [1] = 'a', [3] = 'c' } }",
            json!([{}, [], [1, null, 3], ["a", "b", "c"]]),
        ),
        ("local all = room:users() table.clear(all) return { all, table.clone(all) }", json!([[], []])),
        ("return { 4 / 2, 2 ^ 53, 2 ^ 54, -0 }", json!([2, 9007199254740992_i64, 18014398509481984.0, 0])),
        (
            "return setmetatable({ a = 1 }, { __index = { b = 2 }, __iter = error, __len = error })",
            json!({"a": 1}),
        ),
        ("local twice = { 1 } return { twice, twice }", json!([[1], [1]])),
    ]);
}

#[test]
fn any_other_table_is_refused_with_its_path() {
    check_errors(
        HALL,
        &[
            (
                "return { a = { 1, b = 2 } }",
                "result.a is neither a list (keys 1, 2, 3…) nor a map (text keys): it has both",
            ),
            (
                "return { { [5] = 1 } }",
                "result[1] is neither a list (keys 1, 2, 3…) nor a map (text keys): it has the key 5",
            ),
            ("return { [user] = 1 }", "it has a user as a key"),
            ("return { 1, nil, 3 }", "result is a list with a gap at 2"),
            ("user:send('x', { name = '\\255' })", "send: data.name is a string that is not UTF-8"),
            ("store.set('c', 'k', { on = { print } })", "set: value.on[1] is a function"),
            (
                "local t = {} t.up = { t } room:broadcast('x', t)",
                "data.up[1] is a table that contains itself",
            ),
            ("room:add_entity('box').bag = { user }", "entity.bag[1] is a user"),
            ("local t = {} for _ = 1, 60 do t = { t, t } end return t", "goes past the limit"),
        ],
    );
}

#[test]
fn a_flush_passes_over_a_table_that_cannot_be_sent() {
    let mut game = game_running(
        HALL,
        "room.vars.n = args.n room.vars.seats = if args.n == 1 then { 'a' } else { [3] = 'c' }",
    );
    game.call("Ann", "run", json!({"n": 1}));
    game.call("Ann", "run", json!({"n": 2}));
    game.expect_log(&["room.vars.seats is neither a list"]);
    assert_eq!(game.view("Ann")["vars"], json!({"n": 2, "seats": ["a"]}));
}

#[test]
fn a_kept_table_stays_live_through_flushes_and_a_client_s_set() {
    let script = "local at
        function on_join(room, user) user.vars = { at = { x = 1 }, frozen = table.freeze({ a = 1 }), pile = { 1 } } at = user.vars.at end
        function cmd_run() at.y = at.x end";
    let mut game = Game::with_ann(HALL, &[("game.lua", script)]);
    game.request(
        "Ann",
        json!({"op": "set", "vars": {"at": {"x": 2}, "frozen": {"b": 2}, "pile": {"top": 1}}}),
    );
    game.ask("run");
    let vars = json!({"at": {"x": 2, "y": 2}, "frozen": {"a": 1, "b": 2}, "pile": {"top": 1}});
    assert_eq!(game.view("Ann")["users"]["<Ann>"]["vars"], vars);
}

#[test]
fn a_kept_profile_is_noticed_however_many_users_there_are() {
    let script = "local kept = {}
        function on_login(zone, user) kept[user] = user.profile end
        function cmd_promote() for _, profile in kept do profile.rank = 1 end end
        function cmd_idle() end";
    let mut game = Game::new("extension = 'game'\n[rooms.hall]\nmax_users = 300", &[("game.lua", script)]);
    (0..299).for_each(|number| drop(game.login(&format!("User {number}"), Json::Null)));
    let seated = ["User 0", "User 100", "User 200", "User 298"];
    seated.iter().for_each(|name| assert_eq!(game.join(name, "hall"), "hall"));
    game.call_zone("User 0", "promote", json!({}));
    game.call_zone("User 0", "idle", json!({}));
    let users = game.view("User 0")["users"].clone();
    assert!(seated.iter().all(|name| users[format!("<{name}>")]["profile"] == json!({"rank": 1})), "{users}");
}

#[test]
fn handles_are_keys_and_have_names() {
    check_results(&[
        (
            "local seen = { [user] = 1 } for _ = 1, 5e4 do local _ = {} end return seen[room:users()[1]]",
            json!(1),
        ),
        (
            "return { tostring(room), `{user}`, tostring(room:add_entity('a')), tostring(null) }",
            json!(["room", "user u.2", "entity e.1", "null"]),
        ),
        (
            "return { os.time(), os.time({ year = 1970, month = 1, day = 2, hour = 0 }), os.date('!%Y', 0) }",
            json!([EPOCH.as_secs(), 86400, "1970"]),
        ),
    ]);
}

#[test]
fn handles_and_names_stay_themselves_while_thousands_come_and_go() {
    let body = "local first = room:add_entity('a')
        for n = 1, 3000 do
            local passing = room:add_entity(`kind{n}`)
            passing[`field{n}`] = n
            assert(passing[`field{n}`] == n and passing[`field{n - 1}`] == nil and passing.kind == `kind{n}`)
            assert(room:entity(passing.id) == passing and room:entity(first.id) == first)
            room:remove_entity(passing)
            local _ = table.create(100)
        end
        return room:users()[1] == user";
    check_results(&[(body, json!(true))]);
}

#[test]
fn a_call_in_the_wrong_form_says_how_to_write_it() {
    check_errors(
        HALL,
        &[
            ("room.after(1, 'cmd_run')", "call it with a colon: room:after(…)"),
            ("user.send('hi')", "call it with a colon: user:send(…)"),
            ("store:get('c', 'k')", "call it with a dot: store.get(…)"),
            ("room:after(1, cmd_run)", "give the function's name in quotes"),
            ("room:now(1)", "takes at most 0 arguments"),
            ("return room[1]", "the keys of a room are names, not a number"),
        ],
    );
}

#[test]
fn anything_can_be_logged() {
    let body = "print('hand', { 4, 'a', { z = null, ['a b'] = user } }, nil, 1.5, buffer.create(2))
        log.info(setmetatable({}, { __tostring = function() return user.name end }), '\\255')
        local t = {} t.t = t print(t)
        local wide = {} for _ = 1, 9 do wide = table.create(200, wide) end print(wide, string.rep('é', 1e6))";
    let mut game = game_running(HALL, body);
    game.ask("run");
    let log = game.log();
    assert_eq!(log[0], r#"Info: hand {4, "a", {["a b"] = user u.2, z = null}} nil 1.5 buffer of 2 bytes"#);
    assert_eq!(log[1], "Info: Ann \u{fffd}");
    assert_eq!(log[2], "Info: {t = {t = {t = {t = {t = {t = {…}}}}}}}");
    assert!(log[3].len() < 8300 && log[3].ends_with('…'));
}

#[test]
fn modules_are_found_from_the_requiring_file_run_once_and_share_globals() {
    let mut game = Game::with_ann(
        HALL,
        &[
            (
                "game/main.lua",
                "count, config = 0, { speed = 1 }
                local cards = require('./cards')
                _G['cmd_' .. 'run'] = function()
                    count, config.speed = count + 10, 2
                    return { cards.look(), cards.rules() == require('./rules.lua') }
                end",
            ),
            (
                "game/cards/init.lua",
                "return { look = require('./look'), rules = function() return require('../rules') end }",
            ),
            (
                "game/cards/look.luau",
                "require('../rules') return function() return { count, config.speed } end",
            ),
            ("game/rules.lua", "count += 1 return {}"),
        ],
    );
    assert_eq!(game.ask("run"), json!([[11, 2], true]));
}

#[test]
fn a_require_that_fails_says_why() {
    let cases = [
        (
            "require('./rulez')",
            "main.lua:1: there is no module `./rulez` (extensions/game/rulez.lua); did you mean `rules.lua`?",
        ),
        ("require('rules')", "main.lua:1: a module's path starts with ./ or ../, as in require(\"./rules\")"),
        ("require('../other')", "main.lua:1: `../other` leads out of extensions/game/"),
        ("require('./rules')", "rules.lua:2: modules require each other: main.lua -> rules.lua -> main.lua"),
    ];
    for (main, fault) in cases {
        let files = [("game/main.lua", main), ("game/rules.lua", "\nrequire('./main')")];
        assert_eq!(faults(&files), [format!("extensions/game/{fault}")]);
    }
    assert!(faults(&[("tag.lua", "require('./rules')")])[0].contains("move it to extensions/tag/main.lua"));
}

#[test]
fn every_file_s_syntax_fault_is_found_and_lua_5_4_gets_a_hint() {
    let files = [
        ("game/a.lua", "for i = 1, 2 do\n  goto next\nend"),
        ("game/b.lua", "\u{feff}-- a comment\r\nlocal speed <const> = 5"),
        ("game/c.lua", "local flags = 1\n\nreturn flags & 4"),
        ("game/d.lua", "local a = 1\n-- cut\0\nreturn a"),
        ("game/main.lua", "if a ~= 'x & y' else end"),
    ];
    let expected = [
        ("a.lua:2: ", "`continue`"),
        ("b.lua:2: ", "plain `local`"),
        ("c.lua:3: ", "`bit32.band`"),
        ("d.lua:2: ", ""),
        ("main.lua:1: ", ""),
    ];
    let faults = faults(&files);
    assert_eq!(faults.len(), expected.len(), "{faults:#?}");
    for (fault, (place, hint)) in faults.iter().zip(expected) {
        assert!(fault.starts_with(&format!("extensions/game/{place}")) && fault.contains(hint), "{fault}");
        assert_eq!(fault.contains("Luau has no"), !hint.is_empty(), "{fault}");
    }
}

#[test]
fn an_error_names_the_innermost_file_and_line() {
    let cases = [
        ("return room.state.a.b", "attempt to index nil with 'b'"),
        ("error('plain')", "plain"),
        ("error('bare', 0)", "bare"),
        ("error(setmetatable({}, { __tostring = function() return 'object' end }))", "object"),
        ("string.rep()", "missing argument #1 to 'rep' (string expected)"),
        ("coroutine.resume(5)", "invalid argument #1 to 'resume' (thread expected, got number)"),
        ("room:random(1)", "random: give both `low` and `high`, or neither"),
        ("coroutine.wrap(function() room:random(1) end)()", "random: give both `low` and `high`, or neither"),
        ("local function down() return 1 + down() end down()", "stack overflow"),
        ("while true do end", "`cmd_run` ran out of time (handler_ms is 100)"),
    ];
    for (line, cause) in cases {
        let module = format!("return function(room)\n\n{line}\nend");
        let main = "local act = require('./lib/act')\nfunction cmd_run(room) act(room) end";
        let mut game = Game::with_ann(HALL, &[("game/main.lua", main), ("game/lib/act.lua", &module)]);
        assert_eq!(game.ask("run"), script_error());
        assert_eq!(game.log(), [format!("Error: extensions/game/lib/act.lua:3: {cause}")]);
    }
    let files = [("game/main.lua", "require('./rules')"), ("game/rules.lua", "\nlocal _ = {} + 1")];
    assert!(faults(&files)[0].starts_with("extensions/game/rules.lua:2: attempt to perform arithmetic"));
    let declared = faults(&[("game.lua", "\n\nfunction describe() return { commands = { jump = {} } } end")]);
    assert!(declared[0].starts_with("extensions/game.lua:3: describe(): commands.jump"), "{declared:?}");
}

#[test]
fn a_table_that_meets_the_memory_limit_as_it_grows_keeps_its_entries() {
    let zone = "limits = { script_memory_mb = 16, handler_ms = 10000 }\n[rooms.hall]\nextension = 'game'";
    // The numbers fill the table's hash part, and the next key moves them to its array.
    let script = "function cmd_fill(room)
          room.state.t = {}
          for n = 1, 40000 do room.state.t[`k{n}`] = n end
          for n = 2, 25537 do room.state.t[n] = n end
        end
        function cmd_squeeze() ballast = buffer.create(16 * 2 ^ 20 - gcinfo() * 1024 - 2000000) end
        function cmd_grow(room) room.state.t.more = 1 end
        function cmd_look(room) return room.state.t[25537] end";
    let mut game = Game::with_ann(zone, &[("game.lua", script)]);
    let answers = ["fill", "squeeze", "grow", "look"].map(|cmd| game.ask(cmd));
    assert_eq!(answers, [Json::Null, Json::Null, script_error(), json!(25537)]);
}
