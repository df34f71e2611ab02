//! The script API, as one table: each case has a script in both languages and one expected result.

use serde_json::{Value as Json, json};

use crate::api::Case;
use crate::harness::{EPOCH, Game, HALL, script_error};

macro_rules! cases {
    ($($name:ident { lua: $lua:expr, rhai: $rhai:expr, play: $play:expr, gives: $gives:tt, })*) => {
        pub const ALL: &[Case] = &[$($name::CASE),*];

        $(mod $name {
            use super::*;

            pub const CASE: Case = Case { lua: $lua, rhai: $rhai, play: $play, gives: || json!($gives) };

            #[test]
            fn lua() {
                CASE.check_lua();
            }

            #[test]
            fn rhai() {
                CASE.check_rhai();
            }
        })*
    };
}
pub(crate) use cases;

fn run(game: &mut Game) -> Json {
    game.ask("run")
}

/// The log without files and lines, which differ by language.
fn log(game: &mut Game) -> Json {
    let without_place = |line: String| {
        let parts: Vec<_> =
            line.split(": ").filter(|part| !part.starts_with("extensions/game/main.")).collect();
        parts.join(": ")
    };
    game.log().into_iter().map(without_place).collect()
}

/// Has Ann call a command that breaks, and gives whether the log says why.
fn breaks_with(game: &mut Game, cmd: &str, cause: &str) -> Json {
    assert_eq!(game.ask(cmd), script_error());
    game.expect_log(&["Error: extensions/game/main.", cause]);
    json!(true)
}

cases! {
    // Values

    every_kind_of_value_comes_back_as_it_went {
        lua: "return args",
        rhai: "args",
        play: |game| game.call("Ann", "run", json!({
            "flag": false, "whole": -9007199254740992_i64, "part": 0.5, "text": "ålé\u{0}", "bytes": {"$bytes": "AP8="},
            "list": [1, null, [], {}], "__proto__": {"1": 1},
        })),
        gives: {
            "flag": false, "whole": -9007199254740992_i64, "part": 0.5, "text": "ålé\u{0}", "bytes": {"$bytes": "AP8="},
            "list": [1, null, [], {}], "__proto__": {"1": 1},
        },
    }
    null_is_absent_in_a_map_and_present_in_a_list {
        lua: "return { gone = null, kept = { null, 1 }, empty = list(), bytes = buffer.create(2) }",
        rhai: "#{ gone: (), kept: [(), 1], empty: [], bytes: blob(2) }",
        play: run,
        gives: {"kept": [null, 1], "empty": [], "bytes": {"$bytes": "AAA="}},
    }
    a_reply_that_cannot_be_sent_is_a_script_error {
        lua: r#"
            function cmd_nan() return { at = { x = 0 / 0 } } end
            function cmd_user(room, user) return { who = user } end
            function cmd_reserved() return { ["$bytes"] = 1 } end
            function cmd_large() return string.rep("x", 5e6) end
            function cmd_deep() local t = {} for _ = 1, 70 do t = { t } end return t end"#,
        rhai: r#"
            fn cmd_nan() { #{ at: #{ x: 0.0 / 0.0 } } }
            fn cmd_user(room, user) { #{ who: user } }
            fn cmd_reserved() { #{ "$bytes": 1 } }
            fn cmd_large() { let s = "x"; for i in 0..23 { s += s; } s }
            fn cmd_deep() { let t = []; for i in 0..70 { t = [t]; } t }"#,
        play: |game| json!([
            breaks_with(game, "nan", ".at.x is NaN"),
            breaks_with(game, "user", ".who is a user, which stays on the server"),
            breaks_with(game, "reserved", "is a reserved key"),
            breaks_with(game, "large", "goes past the limit of 4194304 bytes"),
            breaks_with(game, "deep", "is nested more than 64 deep"),
        ]),
        gives: [true, true, true, true, true],
    }

    // The room and its data

    the_room_knows_what_it_is {
        lua: "return { room.id, room.name, room.type or null, room.settings }",
        rhai: "[room.id, room.name, room.type, room.settings]",
        play: |game| json!([run(game), game.join("Ann", "arena"), run(game)[2]]),
        gives: [["<hall>", "hall", null, {"speed": 5, "map": {"walls": [1, 2]}}], "arena.4", "arena"],
    }
    settings_and_a_profile_cannot_be_changed_from_a_room {
        lua: r#"
            function cmd_deep(room) room.settings.map.walls[1] = 9 end
            function cmd_whole(room) room.settings = {} end
            function cmd_profile(room, user) user.profile.rank = 1 end
            function cmd_run(room, user) return { room.settings.map, user.profile } end"#,
        rhai: r#"
            fn cmd_deep(room) { room.settings.map.walls[0] = 9; }
            fn cmd_whole(room) { room.settings = #{}; }
            fn cmd_profile(room, user) { user.profile.rank = 1; }
            fn cmd_run(room, user) { [room.settings.map, user.profile] }"#,
        play: |game| {
            for cmd in ["deep", "whole", "profile"] {
                breaks_with(game, cmd, "");
            }
            run(game)
        },
        gives: [{"walls": [1, 2]}, {}],
    }
    a_write_at_any_depth_reaches_members_and_late_joiners {
        lua: r#"
            function on_create(room) room.vars = { board = { {}, {} }, round = 1 } room.state.answer = 7 end
            function cmd_run(room, user)
                room.vars.board[2].owner = user.id
                room.vars.round = nil
                user.vars.score = room.state.answer
            end"#,
        rhai: r#"
            fn on_create(room) { room.vars = #{ board: [#{}, #{}], round: 1 }; room.state.answer = 7; }
            fn cmd_run(room, user) {
                room.vars.board[1].owner = user.id;
                room.vars.round = ();
                user.vars.score = room.state.answer;
            }"#,
        play: |game| {
            run(game);
            game.join("Bob", "hall");
            json!([game.view("Ann")["vars"], game.view("Bob")["vars"], game.view("Bob")["users"]["<Ann>"]["vars"]])
        },
        gives: [{"board": [{}, {"owner": "<Ann>"}]}, {"board": [{}, {"owner": "<Ann>"}]}, {"score": 7}],
    }
    one_list_under_two_keys_is_popped_and_prepended_to {
        lua: r#"
            function on_create(room) local pile = { 1, 2, 3 } room.vars.a, room.vars.b = pile, pile end
            function cmd_run(room) table.insert(room.vars.a, 1, table.remove(room.vars.a)) room.vars.b = room.vars.a end"#,
        rhai: r#"
            fn on_create(room) { let pile = [1, 2, 3]; room.vars.a = pile; room.vars.b = pile; }
            fn cmd_run(room) { let top = room.vars.a.pop(); room.vars.a.insert(0, top); room.vars.b = room.vars.a; }"#,
        play: |game| json!([run(game), game.view("Ann")["vars"]]),
        gives: [null, {"a": [3, 1, 2], "b": [3, 1, 2]}],
    }
    only_its_owner_sees_a_secret {
        lua: "user.secret.hand = { 4 }",
        rhai: "user.secret.hand = [4];",
        play: |game| {
            game.join("Bob", "hall");
            run(game);
            json!([game.view("Ann")["users"]["<Ann>"]["secret"], game.view("Bob")["users"]["<Ann>"]])
        },
        gives: [{"hand": [4]}, {"name": "Ann", "vars": {}, "profile": {}}],
    }
    a_flush_keeps_the_last_good_value_and_logs_its_path_once {
        lua: r#"
            function on_create(room) room.vars = { ball = { x = 1 }, n = 0 } end
            function cmd_run(room, user) room.vars.ball.x = 0 / 0 room.vars.it = user room.vars.n += 1 end"#,
        rhai: r#"
            fn on_create(room) { room.vars = #{ ball: #{ x: 1 }, n: 0 }; }
            fn cmd_run(room, user) { room.vars.ball.x = 0.0 / 0.0; room.vars.it = user; room.vars.n += 1; }"#,
        play: |game| {
            run(game);
            run(game);
            let mut log = game.log();
            log.sort();
            json!([game.view("Ann")["vars"], log])
        },
        gives: [{"ball": {"x": 1}, "n": 2}, [
            "Error: room.vars.ball.x is NaN; clients keep the last value that could be sent",
            "Error: room.vars.it is a user, which stays on the server; use its id; clients keep the last value that could be sent",
        ]],
    }
    a_locked_room_is_passed_over_by_type_and_refused_by_name {
        lua: r#"
            function cmd_lock(room, user, args) room.locked = args.on; return room.locked end
        "#,
        rhai: r#"
            fn cmd_lock(room, user, args) { room.locked = args.on; room.locked }
        "#,
        play: |game| {
            game.configure("[room_types.duel]\nextension = 'game'").unwrap();
            let by_type = json!({"op": "join", "type": "duel"});
            let first = game.request("Ann", by_type.clone())["name"].clone();
            let locked = game.call("Ann", "lock", json!({"on": true}));
            game.login("Bob", json!({}));
            let by_name = json!({"op": "join", "room": first});
            let refusal = game.request("Bob", by_name.clone());
            let is_elsewhere = game.request("Bob", by_type)["name"] != first;
            game.call("Ann", "lock", json!({"on": false}));
            json!([locked, refusal.to_string().contains("room_locked"), is_elsewhere, game.request("Bob", by_name)["name"] == first])
        },
        gives: [true, true, true, true],
    }
    a_slip_is_explained {
        lua: r#"
            function cmd_misspelt(room) return room.varz end
            function cmd_own_field(room, user) user.score = 1 end
            function cmd_fixed(room, user) user.name = "Eve" end
            function cmd_no_table(room) room.vars = 5 end
            function cmd_wrong_type(room) room:after("soon", "cmd_fixed") end
            function cmd_no_function(room) room:after(1, "cmd_fixd") end
            function cmd_wrong_option(room) room:broadcast("x", 1, { exept = 1 }) end"#,
        rhai: r#"
            fn cmd_misspelt(room) { room.varz }
            fn cmd_own_field(room, user) { user.score = 1; }
            fn cmd_fixed(room, user) { user.name = "Eve"; }
            fn cmd_no_table(room) { room.vars = 5; }
            fn cmd_wrong_type(room) { room.after("soon", "cmd_fixed"); }
            fn cmd_no_function(room) { room.after(1, "cmd_fixd"); }
            fn cmd_wrong_option(room) { room.broadcast("x", 1, #{ exept: 1 }); }"#,
        play: |game| json!([
            breaks_with(game, "misspelt", "a room has no `varz`; did you mean `vars`?"),
            breaks_with(game, "own_field", "a user has no `score`"),
            breaks_with(game, "fixed", "the `name` of a user cannot be changed"),
            breaks_with(game, "no_table", "room.vars must be a"),
            breaks_with(game, "wrong_type", "after: `seconds` must be a number, not text"),
            breaks_with(game, "no_function", "did you mean `cmd_fixed`?"),
            breaks_with(game, "wrong_option", "did you mean `except`?"),
        ]),
        gives: [true, true, true, true, true, true, true],
    }
    chance_keeps_to_its_bounds {
        lua: r#"
            local seen, is_in_range = {}, true
            for _ = 1, 200 do
                local part = room:random()
                is_in_range = is_in_range and part >= 0 and part < 1
                seen[tostring(room:random(-1, 1.0))] = true
            end
            return { seen, is_in_range }"#,
        rhai: r#"
            let seen = #{};
            let is_in_range = true;
            for i in 0..200 {
                let part = room.random();
                is_in_range = is_in_range && part >= 0 && part < 1;
                seen[`${room.random(-1, 1.0)}`] = true;
            }
            [seen, is_in_range]"#,
        play: run,
        gives: [{"-1": true, "0": true, "1": true}, true],
    }
    data_files_are_read_as_copies {
        lua: r#"
            asset("items.json").sword.price = 0
            return { asset("items.json"), asset("data/rules.toml"), asset("words.txt") }"#,
        rhai: r#"
            let items = asset("items.json");
            items.sword.price = 0;
            [asset("items.json"), asset("data/rules.toml"), asset("words.txt")]"#,
        play: run,
        gives: [{"sword": {"price": 3, "tags": []}}, {"rounds": 2}, "ale\nbread"],
    }
    json_is_read_and_written {
        lua: r#"
            local receipt = parse_json('{"item": "\\u00e9p\\u00e9e", "count": 2, "price": 0.5, "tags": []}')
            return { receipt, to_json(receipt), to_json('a"b'), (pcall(parse_json, "{item: 1}")) }"#,
        rhai: r##"
            let receipt = parse_json(#"{"item": "\u00e9p\u00e9e", "count": 2, "price": 0.5, "tags": []}"#);
            let is_read = true;
            try { parse_json("{item: 1}"); } catch { is_read = false; }
            [receipt, to_json(receipt), to_json("a\"b"), is_read]"##,
        play: run,
        gives: [
            {"item": "épée", "count": 2, "price": 0.5, "tags": []},
            r#"{"count":2,"item":"épée","price":0.5,"tags":[]}"#,
            r#""a\"b""#,
            false,
        ],
    }
    each_level_reaches_the_log {
        lua: r#"print("a") log.info(1) log.warn(true) log.error(user)"#,
        rhai: r#"print("a"); log::info(1); log::warn(true); log::error(user);"#,
        play: |game| json!([run(game), log(game)]),
        gives: [null, ["Info: a", "Info: 1", "Warn: true", "Error: user u.3"]],
    }

    // Users

    a_user_has_properties {
        lua: r#"
            user.team = "red"
            return { user.id, user.name, user.team, user.connected, user.ping, user.gone, user.profile }"#,
        rhai: r#"
            user.team = "red";
            [user.id, user.name, user.team, user.connected, user.ping, user.gone, user.profile]"#,
        play: |game| {
            game.report_ping("Ann", 42);
            run(game)
        },
        gives: ["<Ann>", "Ann", "red", true, 42, false, {}],
    }
    users_come_in_join_order_and_equal_themselves {
        lua: r#"
            local all = room:users()
            return { all[1].name, all[2].name, all[1] == user, all[2] == user, room:user(user.id) == user, room:user("u.99") == nil }"#,
        rhai: r#"
            let all = room.users();
            [all[0].name, all[1].name, all[0] == user, all[1] == user, room.user(user.id) == user, room.user("u.99") == ()]"#,
        play: |game| {
            game.join("Abe", "hall");
            run(game)
        },
        gives: ["Ann", "Abe", true, false, true, true],
    }
    a_kept_user_stays_live_and_then_says_that_it_is_gone {
        lua: r#"
            function on_join(room, user) room.state.last = user end
            function cmd_run(room) room.state.last.vars.poked = true end
            function cmd_look(room) local user = room.state.last return { user.id, user.gone, user.connected } end"#,
        rhai: r#"
            fn on_join(room, user) { room.state.last = user; }
            fn cmd_run(room) { room.state.last.vars.poked = true; }
            fn cmd_look(room) { let user = room.state.last; [user.id, user.gone, user.connected] }"#,
        play: |game| {
            game.join("Bob", "hall");
            run(game);
            let vars = game.view("Ann")["users"]["<Bob>"]["vars"].clone();
            game.leave("Bob");
            json!([vars, game.ask("look"), breaks_with(game, "run", "is gone")])
        },
        gives: [{"poked": true}, ["<Bob>", true, false], true],
    }
    messages_go_to_those_they_are_for {
        lua: r#"
            local all = room:users()
            all[2].team, all[3].team = 1, 1
            room:broadcast("all")
            room:broadcast("others", 1, { except = user })
            room:broadcast("chosen", 2, { to = { all[1], all[3] } })
            room:broadcast("team", 3, { team = 1, except = { all[3] } })
            room:broadcast("nobody", 4, { to = {} })
            user:send("own", { n = 5 })"#,
        rhai: r#"
            let all = room.users();
            all[1].team = 1;
            all[2].team = 1;
            room.broadcast("all");
            room.broadcast("others", 1, #{ except: user });
            room.broadcast("chosen", 2, #{ to: [all[0], all[2]] });
            room.broadcast("team", 3, #{ team: 1, except: [all[2]] });
            room.broadcast("nobody", 4, #{ to: [] });
            user.send("own", #{ n: 5 });"#,
        play: |game| {
            game.join("Bob", "hall");
            game.join("Cat", "hall");
            run(game);
            json!([game.heard("Ann"), game.heard("Bob"), game.heard("Cat")])
        },
        gives: [
            [["all", null], ["chosen", 2], ["own", {"n": 5}]],
            [["all", null], ["others", 1], ["team", 3]],
            [["all", null], ["others", 1], ["chosen", 2]],
        ],
    }
    a_refused_joiner_is_never_seen {
        lua: r#"
            function on_join(room, user)
                if user.name == "Ann" then return end
                room:add_entity("pawn", {}, { owner = user })
                room:broadcast("welcome")
                fail("closed", `{#room:users()} would be too many`)
            end"#,
        rhai: r#"
            fn on_join(room, user) {
                if user.name == "Ann" { return; }
                room.add_entity("pawn", #{}, #{ owner: user });
                room.broadcast("welcome");
                fail("closed", `${room.users().len()} would be too many`);
            }"#,
        play: |game| json!([game.join("Bob", "hall"), game.heard("Ann"), game.view("Ann")]),
        gives: [{"error": "closed: 2 would be too many"}, [], {
            "vars": {}, "entities": {}, "users": {"<Ann>": {"name": "Ann", "vars": {}, "profile": {}, "secret": {}}},
        }],
    }
    on_leave_is_told_why {
        lua: r#"
            function on_join(room, user) user.vars.seat = #room:users() end
            function on_leave(room, user, reason) room:broadcast(reason, { user.vars.seat, #room:users() }) end
            function cmd_run(room, user) user:kick("rude") return "still here" end"#,
        rhai: r#"
            fn on_join(room, user) { user.vars.seat = room.users().len(); }
            fn on_leave(room, user, reason) { room.broadcast(reason, [user.vars.seat, room.users().len()]); }
            fn cmd_run(room, user) { user.kick("rude"); "still here" }"#,
        play: |game| {
            for name in ["Bob", "Cat", "Dan"] {
                game.join(name, "hall");
            }
            game.leave("Bob");
            game.vanish("Cat");
            game.events("Dan");
            json!([game.call("Dan", "run", json!({})), game.heard("Dan"), game.heard("Ann")])
        },
        gives: ["still here", ["left kicked rude"], [["left", [2, 3]], ["timeout", [3, 2]], ["kicked", [4, 1]]]],
    }
    closing_sees_everyone_out_first {
        lua: r#"
            function on_leave(room, user, reason) print(reason) end
            function on_close(room) print("on_close") end
            function cmd_run(room) room:close() return "bye" end"#,
        rhai: r#"
            fn on_leave(room, user, reason) { print(reason); }
            fn on_close(room) { print("on_close"); }
            fn cmd_run(room) { room.close(); "bye" }"#,
        play: |game| json!([run(game), game.heard("Ann"), log(game), game.join("Ann", "hall")]),
        gives: ["bye", ["left closed"], ["Info: closed", "Info: on_close"], "hall"],
    }
    on_chat_refuses_or_rewords {
        lua: r#"
            function on_chat(room, user, text)
                if text == "spam" then fail("muted") end
                if text == "darn" then return "****" end
            end"#,
        rhai: r#"
            fn on_chat(room, user, text) {
                if text == "spam" { fail("muted"); }
                if text == "darn" { return "****"; }
            }"#,
        play: |game| {
            let replies = ["hi", "spam", "darn"].map(|text| game.request("Ann", json!({"op": "chat", "text": text})));
            json!([replies, game.heard("Ann")])
        },
        gives: [[null, {"error": "muted: muted"}, null], ["Ann: hi", "Ann: ****"]],
    }
    on_set_sees_a_change_before_it_is_made {
        lua: r#"
            function on_join(room, user) user.vars = { hat = "red", at = { x = 1, y = 1 } } end
            function on_set(room, user, change)
                if change.room_vars then fail("denied", "not yours") end
                user.vars.saw = { user.vars.at.x, change.vars.at.x, change.vars.hat == null }
            end
            function cmd_run(room, user) return user.vars end"#,
        rhai: r#"
            fn on_join(room, user) { user.vars = #{ hat: "red", at: #{ x: 1, y: 1 } }; }
            fn on_set(room, user, change) {
                if "room_vars" in change { fail("denied", "not yours"); }
                user.vars.saw = [user.vars.at.x, change.vars.at.x, "hat" in change.vars && change.vars.hat == ()];
            }
            fn cmd_run(room, user) { user.vars }"#,
        play: |game| json!([
            game.request("Ann", json!({"op": "set", "room_vars": {"x": 1}})),
            game.request("Ann", json!({"op": "set", "vars": {"hat": null, "at": {"x": 2}}})),
            game.view("Ann")["users"]["<Ann>"]["vars"],
            run(game),
        ]),
        gives: [
            {"error": "denied: not yours"}, null,
            {"at": {"x": 2, "y": 1}, "saw": [1, 2, true]}, {"at": {"x": 2, "y": 1}, "saw": [1, 2, true]},
        ],
    }

    // Time

    timers_run_in_order_until_they_are_cancelled {
        lua: r#"
            function cmd_run(room, user)
                room:after(2.5, "ring", { who = user })
                room.state.beat = room:every(1, "beat")
                local never = room:after(1, "ring")
                return { room:cancel(never), room:cancel(never) }
            end
            function beat(room) room:broadcast("beat", room:now() > 1.5) end
            function ring(room, data) room:cancel(room.state.beat) data.who:send("ring", { room:now(), os.time() }) end"#,
        rhai: r#"
            fn cmd_run(room, user) {
                room.after(2.5, "ring", #{ who: user });
                room.state.beat = room.every(1, "beat");
                let never = room.after(1, "ring");
                [room.cancel(never), room.cancel(never)]
            }
            fn beat(room) { room.broadcast("beat", room.now() > 1.5); }
            fn ring(room, data) { room.cancel(room.state.beat); data.who.send("ring", [room.now(), os::time()]); }"#,
        play: |game| {
            let cancelled = run(game);
            game.pass(10.0);
            json!([cancelled, game.heard("Ann")])
        },
        gives: [[true, false], [["beat", false], ["beat", true], ["ring", [2.5, EPOCH.as_secs() + 2]]]],
    }
    ticks_are_fixed_steps {
        lua: r#"
            function on_create(room) room.vars.ticks = 0 end
            function on_tick(room, dt) room.vars.ticks += 1 room.vars.dt = dt end"#,
        rhai: r#"
            fn on_create(room) { room.vars.ticks = 0; }
            fn on_tick(room, dt) { room.vars.ticks += 1; room.vars.dt = dt; }"#,
        play: |game| {
            game.join("Ann", "table");
            game.pass(1.0);
            game.view("Ann")["vars"].clone()
        },
        gives: {"ticks": 10, "dt": 0.1},
    }

    // Entities

    an_entity_is_made_changed_and_removed {
        lua: r#"
            function cmd_make(room, user)
                local entity = room:add_entity("ship", { x = 1, y = 2, hold = { "tea" }, flag = "red" }, { owner = user })
                room.state.ship = entity
                return { entity.id, entity.kind, entity.owner, entity.gone, entity.sails == nil, room:entity(entity.id) == entity }
            end
            function cmd_change(room)
                local ship = room.state.ship
                ship.x += 1
                table.insert(ship.hold, "rum")
                ship.flag, ship.owner, ship.crew = nil, nil, { cook = 1 }
                ship.crew.cook += 1
            end
            function cmd_remove(room)
                local ship = room.state.ship
                return { room:remove_entity(ship), room:remove_entity(ship.id), ship.gone, room:entity(ship.id) == nil }
            end"#,
        rhai: r#"
            fn cmd_make(room, user) {
                let entity = room.add_entity("ship", #{ x: 1, y: 2, hold: ["tea"], flag: "red" }, #{ owner: user });
                room.state.ship = entity;
                [entity.id, entity.kind, entity.owner, entity.gone, entity.sails == (), room.entity(entity.id) == entity]
            }
            fn cmd_change(room) {
                let ship = room.state.ship;
                ship.x += 1;
                ship.hold.push("rum");
                ship.flag = (); ship.owner = (); ship.crew = #{ cook: 1 };
                ship.crew.cook += 1;
            }
            fn cmd_remove(room) {
                let ship = room.state.ship;
                [room.remove_entity(ship), room.remove_entity(ship.id), ship.gone, room.entity(ship.id) == ()]
            }"#,
        play: |game| json!([
            game.ask("make"), game.view("Ann")["entities"],
            game.ask("change"), game.view("Ann")["entities"],
            game.ask("remove"), game.view("Ann")["entities"],
            breaks_with(game, "change", "gone"),
        ]),
        gives: [
            ["e.1", "ship", "<Ann>", false, true, true],
            {"e.1": {"kind": "ship", "owner": "<Ann>", "x": 1, "y": 2, "hold": ["tea"], "flag": "red"}},
            null, {"e.1": {"kind": "ship", "x": 2, "y": 2, "hold": ["tea", "rum"], "crew": {"cook": 2}}},
            [true, false, true, true], {},
            true,
        ],
    }
    a_field_goes_from_a_table_to_a_number_and_back {
        lua: r#"
            local entity = room:add_entity("box", { a = { 1 }, b = { 1 } })
            entity.a[1], entity.b[1] = 2, 2
            entity.a, entity.b = 3, 3
            entity.b = { 4 }
            return { entity.a, entity.b }"#,
        rhai: r#"
            let entity = room.add_entity("box", #{ a: [1], b: [1] });
            entity.a[0] = 2; entity.b[0] = 2;
            entity.a = 3; entity.b = 3;
            entity.b = [4];
            [entity.a, entity.b]"#,
        play: |game| json!([run(game), game.view("Ann")["entities"]]),
        gives: [[3, [4]], {"e.1": {"kind": "box", "a": 3, "b": [4]}}],
    }
    a_bad_field_is_refused_where_it_is_written {
        lua: r#"
            function cmd_text(room) room:add_entity("box").x = "far" end
            function cmd_nan(room) room:add_entity("box").hp = 0 / 0 end
            function cmd_user(room, user) room:add_entity("box").target = user end
            function cmd_kind(room) room:add_entity("box").kind = "crate" end"#,
        rhai: r#"
            fn cmd_text(room) { let e = room.add_entity("box"); e.x = "far"; }
            fn cmd_nan(room) { let e = room.add_entity("box"); e.hp = 0.0 / 0.0; }
            fn cmd_user(room, user) { let e = room.add_entity("box"); e.target = user; }
            fn cmd_kind(room) { let e = room.add_entity("box"); e.kind = "crate"; }"#,
        play: |game| json!([
            breaks_with(game, "text", "number"),
            breaks_with(game, "nan", "hp is NaN"),
            breaks_with(game, "user", "use its id"),
            breaks_with(game, "kind", "cannot be changed"),
        ]),
        gives: [true, true, true, true],
    }
    entities_are_found_by_kind_and_by_distance {
        lua: r#"
            local function ids(entities) local all = list() for _, e in entities do table.insert(all, e.id) end return all end
            local far = room:add_entity("coin", { x = 500, y = 0 })
            room:add_entity("coin", { x = 3, y = 4 })
            local hero = room:add_entity("hero", { x = 0, y = 0 })
            local before = ids(room:near(hero, 5))
            far.x = 1
            return { before, ids(room:near({ x = 0, y = 0 }, 5, "coin")), ids(room:entities()), ids(room:entities("elf")) }"#,
        rhai: r#"
            let far = room.add_entity("coin", #{ x: 500, y: 0 });
            room.add_entity("coin", #{ x: 3, y: 4 });
            let hero = room.add_entity("hero", #{ x: 0, y: 0 });
            let before = room.near(hero, 5).map(|e| e.id);
            far.x = 1;
            [before, room.near(#{ x: 0, y: 0 }, 5, "coin").map(|e| e.id), room.entities().map(|e| e.id), room.entities("elf")]"#,
        play: run,
        gives: [["e.3", "e.2"], ["e.1", "e.2"], ["e.1", "e.2", "e.3"], []],
    }
    a_leaver_takes_what_they_still_own {
        lua: r#"
            function cmd_run(room, user)
                room:add_entity("pawn", {}, { owner = user })
                room:add_entity("flag", {}, { owner = user.id })
            end
            function on_leave(room) room:entities("flag")[1].owner = nil end"#,
        rhai: r#"
            fn cmd_run(room, user) {
                room.add_entity("pawn", #{}, #{ owner: user });
                room.add_entity("flag", #{}, #{ owner: user.id });
                return;
            }
            fn on_leave(room) { let flag = room.entities("flag")[0]; flag.owner = (); }"#,
        play: |game| {
            game.join("Bob", "hall");
            run(game);
            game.leave("Ann");
            game.view("Bob")["entities"].clone()
        },
        gives: {"e.2": {"kind": "flag"}},
    }

    // The store

    the_store_gets_sets_counts_and_deletes {
        lua: r#"
            store.set("bags", 7, { gold = 1 })
            store.set("bags", "old", 1)
            store.delete("bags", "old")
            store.get("bags", 7).gold = 99
            return { store.get("bags", "7"), store.get("bags", "old") == nil, store.increment("n", "k"), store.increment("n", "k", 0.25) }"#,
        rhai: r#"
            store::set("bags", 7, #{ gold: 1 });
            store::set("bags", "old", 1);
            store::delete("bags", "old");
            let bag = store::get("bags", 7);
            bag.gold = 99;
            [store::get("bags", "7"), store::get("bags", "old") == (), store::increment("n", "k"), store::increment("n", "k", 0.25)]"#,
        play: |game| json!([run(game), run(game)]),
        gives: [[{"gold": 1}, true, 1, 1.25], [{"gold": 1}, true, 2.25, 2.5]],
    }
    the_store_lists_pages {
        lua: r#"
            for index, key in { "b2", "a1", "b1", "b3" } do store.set("c", key, index) end
            return { store.list("c", { prefix = "b", after = "b1", limit = 1 }), #store.list("c"), store.list("none") }"#,
        rhai: r#"
            for (key, index) in ["b2", "a1", "b1", "b3"] { store::set("c", key, index + 1); }
            [store::list("c", #{ prefix: "b", after: "b1", limit: 1 }), store::list("c").len(), store::list("none")]"#,
        play: run,
        gives: [[{"key": "b2", "value": 1}], 4, []],
    }
    an_empty_list_and_an_empty_map_pass_through_the_store {
        lua: r#"
            function cmd_put(room, user, args) store.set("c", "k", { sent = args, list = list(), map = {} }) end
            function cmd_run() return store.get("c", "k") end"#,
        rhai: r#"
            fn cmd_put(room, user, args) { store::set("c", "k", #{ sent: args, list: [], map: #{} }); }
            fn cmd_run() { store::get("c", "k") }"#,
        play: |game| json!([game.call("Ann", "put", json!({"list": [], "map": {}})), run(game)]),
        gives: [null, {"sent": {"list": [], "map": {}}, "list": [], "map": {}}],
    }
    a_handler_that_ends_badly_keeps_only_its_changes_to_the_room {
        lua: r#"
            function spend(room, user)
                store.increment("gold", "ann", -1)
                room:broadcast("spent")
                user:kick()
                room:post_zone("spent")
                room.vars.tries = (room.vars.tries or 0) + 1
            end
            function cmd_fail(room, user) spend(room, user) fail("poor", "Not enough gold") end
            function cmd_error(room, user) spend(room, user) error("oops") end
            function cmd_loop(room, user) spend(room, user) while true do end end
            function cmd_run(room) return { store.get("gold", "ann") == nil, room.vars.tries } end"#,
        rhai: r#"
            fn spend(room, user) {
                store::increment("gold", "ann", -1);
                room.broadcast("spent");
                user.kick();
                room.post_zone("spent");
                room.vars.tries = (room.vars.tries ?? 0) + 1;
            }
            fn cmd_fail(room, user) { spend(room, user); fail("poor", "Not enough gold"); }
            fn cmd_error(room, user) { spend(room, user); throw "oops"; }
            fn cmd_loop(room, user) { spend(room, user); loop {} }
            fn cmd_run(room) { [store::get("gold", "ann") == (), room.vars.tries] }"#,
        play: |game| json!([
            game.ask("fail"),
            breaks_with(game, "error", "oops"),
            breaks_with(game, "loop", "`cmd_loop` ran out of time"),
            run(game),
            game.heard("Ann"),
        ]),
        gives: [{"error": "poor: Not enough gold"}, true, true, [true, 3], []],
    }
    an_error_can_be_caught_and_fail_cannot {
        lua: r#"
            function cmd_error(room) local ok = pcall(function() room:random(2, 1) end) return ok end
            function cmd_fail(room) pcall(fail, "no") room.vars.went_on = true end"#,
        rhai: r#"
            fn cmd_error(room) { try { room.random(2, 1); } catch { return false; } true }
            fn cmd_fail(room) { try { fail("no"); } catch {} room.vars.went_on = true; }"#,
        play: |game| json!([game.ask("error"), game.ask("fail"), game.view("Ann")["vars"]]),
        gives: [false, {"error": "no: no"}, {}],
    }

    // What clients may ask

    only_commands_can_be_called {
        lua: "function cmd_run(room, user, args) return args end function helper() end",
        rhai: "fn cmd_run(room, user, args) { args } fn helper() {}",
        play: |game| json!([game.request("Ann", json!({"op": "call", "cmd": "run"})), game.ask("helper")]),
        gives: [{}, {"error": "unknown_command: there is no command \"helper\" here"}],
    }
    arguments_are_held_to_their_shape {
        lua: r#"
            function describe()
                return { commands = { run = { args = {
                    bet = { type = "integer", min = 1, max = 10 },
                    note = "text?",
                    suit = { one_of = { "hearts", "clubs" }, optional = true },
                    path = { type = "list", optional = true, items = { type = "map", keys = { x = "number" } } },
                } } } }
            end
            function cmd_run(room, user, args) return args.bet end"#,
        rhai: r#"
            fn describe() {
                #{ commands: #{ run: #{ args: #{
                    bet: #{ type: "integer", min: 1, max: 10 },
                    note: "text?",
                    suit: #{ one_of: ["hearts", "clubs"], optional: true },
                    path: #{ type: "list", optional: true, items: #{ type: "map", keys: #{ x: "number" } } },
                } } } }
            }
            fn cmd_run(room, user, args) { args.bet }"#,
        play: |game| {
            let tries = [
                json!({"bet": 3, "suit": "clubs", "path": [{"x": 1}]}), json!({}), json!({"bet": 11}), json!({"bet": 1.5}),
                json!({"bet": 1, "nose": "x"}), json!({"bet": 1, "suit": "cups"}), json!({"bet": 1, "path": [{"x": "1"}]}),
            ];
            json!(tries.map(|args| game.call("Ann", "run", args)))
        },
        gives: [
            3,
            {"error": "bad_arguments: args.bet is missing"},
            {"error": "bad_arguments: args.bet must be at most 10"},
            {"error": "bad_arguments: args.bet must be of the type integer, not a fractional number"},
            {"error": "bad_arguments: args has the unknown key \"nose\"; did you mean `note`?"},
            {"error": "bad_arguments: args.suit must be one of [\"hearts\",\"clubs\"]"},
            {"error": "bad_arguments: args.path[0].x must be of the type number, not text"},
        ],
    }
    a_declared_number_divides_as_one {
        lua: r#"
            function describe() return { commands = { run = { args = { n = "number" } } } } end
            function cmd_run(room, user, args) return args.n / 2 end"#,
        rhai: r#"
            fn describe() { #{ commands: #{ run: #{ args: #{ n: "number" } } } } }
            fn cmd_run(room, user, args) { args.n / 2 }"#,
        play: |game| game.call("Ann", "run", json!({"n": 3})),
        gives: 1.5,
    }
    a_command_has_a_rate {
        lua: "function describe() return { commands = { run = { rate = 1 } } } end function cmd_run() return 1 end",
        rhai: "fn describe() { #{ commands: #{ run: #{ rate: 1 } } } } fn cmd_run() { 1 }",
        play: |game| {
            let at_once = [run(game), run(game)];
            game.pass(1.0);
            json!([at_once, run(game)])
        },
        gives: [[1, {"error": "rate_limited: `run` may be called 1 times a second"}], 1],
    }
    options_reach_on_create_and_on_join {
        lua: r#"
            function describe() return { options = { size = "integer?" } } end
            function on_create(room, options) if options.size == 0 then fail("tiny") end room.vars.size = options.size end
            function on_join(room, user, options) user.vars.asked = options.size end"#,
        rhai: r#"
            fn describe() { #{ options: #{ size: "integer?" } } }
            fn on_create(room, options) { if options.size == 0 { fail("tiny"); } room.vars.size = options.size; }
            fn on_join(room, user, options) { user.vars.asked = options.size; }"#,
        play: |game| {
            let refused = [json!({"size": "big"}), json!({"size": 0})].map(|options| game.join_with("Ann", "arena", options));
            game.join_with("Ann", "arena", json!({"size": 3}));
            game.join_with("Bob", "arena", json!({"size": 4}));
            json!([refused, game.view("Ann")["vars"], game.view("Ann")["users"]["<Bob>"]["vars"]])
        },
        gives: [
            [{"error": "bad_arguments: options.size must be of the type integer, not text"}, {"error": "tiny: tiny"}],
            {"size": 3}, {"asked": 4},
        ],
    }
    undeclared_options_are_refused {
        lua: "function on_join() end",
        rhai: "fn on_join() {}",
        play: |game| game.join_with("Bob", "hall", json!({"admin": true})),
        gives: {"error": "bad_arguments: this room takes no options: its script declares none"},
    }

    // Between rooms

    a_move_carries_data_and_joins_before_it_leaves {
        lua: r#"
            function cmd_run(room, user) user:move_to("arena", { stake = 5 }) end
            function on_create(room, options, data) room.vars.made_with = data end
            function on_join(room, user, options, data) room.vars.joined_with = data end
            function on_leave(room, user, reason) print(reason) end"#,
        rhai: r#"
            fn cmd_run(room, user) { user.move_to("arena", #{ stake: 5 }); }
            fn on_create(room, options, data) { room.vars.made_with = data; }
            fn on_join(room, user, options, data) { room.vars.joined_with = data; }
            fn on_leave(room, user, reason) { print(reason); }"#,
        play: |game| json!([run(game), game.heard("Ann"), game.view("Ann")["vars"], log(game)]),
        gives: [null, ["joined arena.4", "left moved"], {"made_with": {"stake": 5}, "joined_with": {"stake": 5}}, ["Info: moved"]],
    }
    a_failed_move_keeps_the_old_seat {
        lua: r#"
            function cmd_run(room, user) user:move_to("booth") user:move_to("nowhere") user:move_to("arena") end
            function on_join(room) if room.type == "arena" then fail("shut") end end
            function on_move_failed(room, user, code) user:send(code, room.name) end"#,
        rhai: r#"
            fn cmd_run(room, user) { user.move_to("booth"); user.move_to("nowhere"); user.move_to("arena"); }
            fn on_join(room) { if room.type == "arena" { fail("shut"); } }
            fn on_move_failed(room, user, code) { user.send(code, room.name); }"#,
        play: |game| json!([game.join("Bob", "booth"), run(game), game.heard("Ann")]),
        gives: ["booth", null, [["room_full", "hall"], ["not_found", "hall"], ["shut", "hall"]]],
    }
    within_an_exclusive_label_the_old_seat_commits_first {
        lua: r#"
            function on_join(room, user) user.vars.chips = (store.get("chips", user.name) or 0) + 1 store.delete("chips", user.name) end
            function on_leave(room, user) store.set("chips", user.name, user.vars.chips) end
            function cmd_run(room, user) user:move_to("arena") end"#,
        rhai: r#"
            fn on_join(room, user) { user.vars.chips = (store::get("chips", user.name) ?? 0) + 1; store::delete("chips", user.name); }
            fn on_leave(room, user) { store::set("chips", user.name, user.vars.chips); }
            fn cmd_run(room, user) { user.move_to("arena"); }"#,
        play: |game| {
            game.join("Ann", "arena");
            game.join("Ann", "table");
            run(game);
            game.pass(0.2);
            json!([game.heard("Ann"), game.view("Ann")["users"]["<Ann>"]["vars"]])
        },
        gives: [["left moved", "left moved", "joined arena.6"], {"chips": 3}],
    }
    posts_arrive_in_order_and_can_be_answered {
        lua: r#"
            function cmd_run(room) room:post("booth", "ping", 1) room:post("booth", "ping", 2) room:post("attic", "ping") end
            function on_post(room, name, data, from)
                if name == "ping" then room:post(from, "pong", data) else room:broadcast(name, { data, from }) end
            end"#,
        rhai: r#"
            fn cmd_run(room) { room.post("booth", "ping", 1); room.post("booth", "ping", 2); room.post("attic", "ping"); }
            fn on_post(room, name, data, from) {
                if name == "ping" { room.post(from, "pong", data); } else { room.broadcast(name, [data, from]); }
            }"#,
        play: |game| json!([run(game), game.heard("Ann"), log(game)]),
        gives: [
            null, [["pong", [1, "<booth>"]], ["pong", [2, "<booth>"]]],
            ["Warn: the post \"ping\" was not delivered: there is no room \"attic\""],
        ],
    }

    // The zone's script

    the_zone_guards_logins_and_sees_them_end {
        lua: r#"
            function on_start(zone) zone.state.visits = 0 end
            function on_login(zone, user, data)
                if data and data.banned then fail("banned", "Not you") end
                zone.state.visits += 1
                user.profile.number = zone.state.visits
            end
            function on_logout(zone, user) zone:broadcast("gone", user.profile.number) end"#,
        rhai: r#"
            fn on_start(zone) { zone.state.visits = 0; }
            fn on_login(zone, user, data) {
                if data?.banned == true { fail("banned", "Not you"); }
                zone.state.visits += 1;
                user.profile.number = zone.state.visits;
            }
            fn on_logout(zone, user) { zone.broadcast("gone", user.profile.number); }"#,
        play: |game| {
            let refused = game.login("Eve", json!({"banned": true}));
            game.join("Bob", "hall");
            let profile = game.view("Ann")["users"]["<Bob>"]["profile"].clone();
            game.request("Bob", json!({"op": "logout"}));
            json!([refused, profile, game.events("Ann")])
        },
        gives: [{"error": "banned: Not you"}, {"number": 2}, [{"ev": "message", "name": "gone", "data": 2}]],
    }
    the_zone_takes_calls_and_keeps_time {
        lua: r#"
            function cmd_run(zone, user)
                zone:cancel(zone:every(0.1, "ring"))
                zone:after(0.5, "ring")
                return { zone.name, zone.settings.motd, #zone:users(), zone:user(user.id).name, zone:random(4, 4) }
            end
            function ring(zone) zone:broadcast("ring", zone:now()) end"#,
        rhai: r#"
            fn cmd_run(zone, user) {
                zone.cancel(zone.every(0.1, "ring"));
                zone.after(0.5, "ring");
                [zone.name, zone.settings.motd, zone.users().len(), zone.user(user.id).name, zone.random(4, 4)]
            }
            fn ring(zone) { zone.broadcast("ring", zone.now()); }"#,
        play: |game| {
            let reply = game.call_zone("Ann", "run", json!({}));
            game.pass(1.0);
            json!([reply, game.heard("Ann")])
        },
        gives: [["test", "hello", 1, "Ann", 4], [["ring", 0.5]]],
    }
    a_profile_changes_in_every_room {
        lua: r#"
            function cmd_run(room, user) room:post_zone("promote", user.id) return user.profile.rank end
            function on_post(zone, name, data) local user = zone:user(data) user.profile.rank = (user.profile.rank or 0) + 1 end"#,
        rhai: r#"
            fn cmd_run(room, user) { room.post_zone("promote", user.id); user.profile.rank }
            fn on_post(zone, name, data) { let user = zone.user(data); user.profile.rank = (user.profile.rank ?? 0) + 1; }"#,
        play: |game| json!([run(game), run(game), game.view("Ann")["users"]["<Ann>"]["profile"]]),
        gives: [null, 1, {"rank": 2}],
    }
    the_zone_posts_moves_and_kicks {
        lua: r#"
            function cmd_run(zone, user) zone:post("hall", "news") user:move_to("booth") end
            function on_post(room, name, data, from) room:broadcast(name, from) end
            function cmd_kick(zone, user) user:kick("closing time") end"#,
        rhai: r#"
            fn cmd_run(zone, user) { zone.post("hall", "news"); user.move_to("booth"); }
            fn on_post(room, name, data, from) { room.broadcast(name, from); }
            fn cmd_kick(zone, user) { user.kick("closing time"); }"#,
        play: |game| {
            game.call_zone("Ann", "run", json!({}));
            game.call_zone("Ann", "kick", json!({}));
            game.heard("Ann")
        },
        gives: ["joined booth", ["news", "zone"], "left kicked", "left kicked", "bye kicked closing time"],
    }

    // Drops and crashes, of which `drops.rs` and `snapshots.rs` have the rest

    a_room_hears_of_a_drop_and_a_resume {
        lua: r#"
            function on_drop(room, user) room:broadcast(room.name, { "drop", user.connected }) end
            function on_resume(room, user) room:broadcast(room.name, { "resume", user.connected }) end"#,
        rhai: r#"
            fn on_drop(room, user) { room.broadcast(room.name, ["drop", user.connected]); }
            fn on_resume(room, user) { room.broadcast(room.name, ["resume", user.connected]); }"#,
        play: |game| {
            game.drop_link("Ann");
            game.resume("Ann", false);
            let heard = game.heard("Ann");
            heard.as_array().unwrap().iter().filter(|message| message[0] == "hall").cloned().collect()
        },
        gives: [["hall", ["drop", false]], ["hall", ["resume", true]]],
    }
    the_zone_hears_of_drops_and_comes_back_from_a_crash {
        lua: r#"
            function on_start(zone) zone.state.log = { "start" } end
            function note(zone, word) if zone.name == "test" then table.insert(zone.state.log, word) end end
            function on_drop(zone, user) note(zone, "drop") end
            function on_resume(zone, user) note(zone, "resume") end
            function on_restore(zone, crashed) note(zone, crashed) end
            function cmd_run(zone) zone:save() return zone.state.log end"#,
        rhai: r#"
            fn on_start(zone) { zone.state.log = ["start"]; }
            fn note(zone, word) { if zone.name == "test" { zone.state.log.push(word); } }
            fn on_drop(zone, user) { note(zone, "drop"); }
            fn on_resume(zone, user) { note(zone, "resume"); }
            fn on_restore(zone, crashed) { note(zone, crashed); }
            fn cmd_run(zone) { zone.save(); zone.state.log }"#,
        play: |game| {
            game.call_zone("Ann", "run", json!({}));
            game.crash();
            game.resume("Ann", true);
            game.call_zone("Ann", "run", json!({}))
        },
        gives: ["start", true, "drop", "resume"],
    }
    a_persistent_room_comes_back_as_it_was_saved {
        lua: r#"
            function cmd_save(room) room.vars.gold = 1 room:save() end
            function cmd_run(room) room.vars.gold += 1 end
            function on_restore(room, crashed) if room.name == "hall" then room.vars.crashed = crashed end end"#,
        rhai: r#"
            fn cmd_save(room) { room.vars.gold = 1; room.save(); }
            fn cmd_run(room) { room.vars.gold += 1; }
            fn on_restore(room, crashed) { if room.name == "hall" { room.vars.crashed = crashed; } }"#,
        play: |game| {
            game.configure(&format!("extension = 'game'\n{HALL}persistent = true")).unwrap();
            game.ask("save");
            run(game);
            game.crash();
            game.resume("Ann", true);
            game.view("Ann")["vars"].clone()
        },
        gives: {"gold": 1, "crashed": true},
    }

    // Reloading, of which `reload.rs` has the rest

    a_room_hears_of_a_reload {
        lua: "function on_reload(room) room:broadcast(room.name) end",
        rhai: "fn on_reload(room) { room.broadcast(room.name); }",
        play: |game| {
            game.touch();
            game.heard("Ann")
        },
        gives: [["test", null], ["hall", null]],
    }
    the_zone_keeps_its_state_and_profiles_through_a_reload {
        lua: r#"
            function on_login(zone, user) zone.state.first = user user.profile.level = 1 end
            function on_reload(zone) if zone.state.first then zone.state.first.profile.level += 1 end end"#,
        rhai: r#"
            fn on_login(zone, user) { zone.state.first = user; user.profile.level = 1; }
            fn on_reload(zone) { if "first" in zone.state { zone.state.first.profile.level += 1; } }"#,
        play: |game| {
            game.touch();
            game.view("Ann")["users"]["<Ann>"]["profile"].clone()
        },
        gives: {"level": 2},
    }
}
