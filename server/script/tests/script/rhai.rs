//! What only Rhai has: its locks, constants, modules and errors, and a memory limit that is not its own.

use serde_json::{Value as Json, json};

use crate::harness::{Game, HALL, faults, on_script_stack, script_error};

const ONE_MB: &str =
    "limits = { script_memory_mb = 1, handler_ms = 10000 }\n[rooms.hall]\nextension = 'game'";
const WITH_SETTINGS: &str = "[rooms.hall]\nextension = 'game'\nsettings = { speed = 5, tiers = [3, 1, 2] }";

fn game(zone: &str, script: &str) -> Game {
    Game::with_ann(zone, &[("game.rhai", script)])
}

/// A room whose command `run` has `body` on line 3, and whose `state` answers with its state.
fn game_running(zone: &str, body: &str) -> Game {
    let script = format!(
        "fn on_create(room) {{ room.state = #{{ xs: [1, 2, 3], min: 1 }}; }}\n\
         fn cmd_run(room, user) {{\n{body}\n}}\n\
         fn cmd_state(room) {{ room.state }}"
    );
    game(zone, &script)
}

fn check_results(cases: &[(&str, Json)]) {
    on_script_stack(|| {
        for (body, expected) in cases {
            let mut game = game_running(WITH_SETTINGS, body);
            assert_eq!(&game.ask("run"), expected, "{body}\n{:#?}", game.log());
        }
    });
}

/// Each body fails on its own line with that cause, and leaves the room going and its state alone.
fn check_errors(zone: &str, cases: &[(&str, &str)]) {
    on_script_stack(|| {
        for (body, cause) in cases {
            let mut game = game_running(zone, body);
            assert_eq!(game.ask("run"), script_error(), "{body}");
            let log = game.log().join("\n");
            assert!(log.contains("extensions/game.rhai:3:") && log.contains(cause), "{body}\n{log}");
            assert_eq!(game.ask("state"), json!({"xs": [1, 2, 3], "min": 1}), "{body}");
        }
    });
}

#[test]
fn a_closure_may_read_what_its_caller_is_using() {
    check_results(&[
        ("room.vars.it = \"u.0\"; room.users().filter(|u| u.id != room.vars.it).len()", json!(1)),
        ("room.state.xs.filter(|x| x > room.state.min)", json!([2, 3])),
        ("room.state[\"xs\"].map(|x| x + room.state.min).filter(|x| x > room.state.xs[1])", json!([3, 4])),
        ("let above = |x| x > room.state.min; room.state.xs.filter(above)", json!([2, 3])),
        ("room.state.xs.filter(|x| room.state.xs.some(|y| y == x + room.state.min))", json!([1, 2])),
        ("room.state.xs.for_each(|| this += room.state.min); room.state.xs", json!([2, 3, 4])),
        ("room.state.xs.retain(|x| x > room.state.min); room.state.xs", json!([2, 3])),
        ("room.state.xs.map(|x| { room.vars.last = x; }); room.vars", json!({"last": 3})),
        ("room.settings.tiers.filter(|x| x + 3 > room.settings.speed)", json!([3])),
        ("loop { break room.state.xs.filter(|x| x > room.state.min); }", json!([2, 3])),
        ("let e = room.add_entity(\"bag\", #{ xs: [1, 2] }); e.xs.map(|x| x + e.xs.len())", json!([3, 4])),
        (
            "let n = 0; for min in 0..3 { room.state.min = min; n += room.state.xs.filter(|x| x > room.state.min).len(); } n",
            json!(6),
        ),
    ]);
}

#[test]
fn a_captured_handle_is_still_a_variable() {
    check_results(&[
        ("let who = user; let name = || who.name; who = room; name.call()", json!("hall")),
        ("let best = user; [room].for_each(|| best = this); best.name", json!("hall")),
        ("let f = || room.name; room.state.min = 7; room.vars.a = f.call(); room.state.min", json!(7)),
    ]);
}

#[test]
fn a_write_that_could_not_take_effect_is_an_error() {
    check_errors(
        WITH_SETTINGS,
        &[
            ("room.state.xs.map(|x| { room.state.min = x; });", "room.state cannot be changed here"),
            ("room.state.xs.map(|x| { room.state.fresh = x; });", "room.state cannot be changed here"),
            ("room.state.xs.map(|x| { room.state = #{}; });", "room.state cannot be changed here"),
            ("room.state.xs.map(|x| room.state.xs.push(x));", "while its caller is using it"),
            ("let other = room; room.state.xs.map(|x| other.state.min);", "room.state is in use"),
            ("room.settings.speed = 6;", "room.settings is read-only"),
            ("room.settings.fresh = 6;", "room.settings is read-only"),
            ("room.settings.tiers.sort();", "read-only"),
            ("room.settings += #{ a: 1 };", "read-only"),
            ("user.profile.rank = 1;", "user.profile is read-only"),
            ("user.name = \"Bob\";", "cannot be changed"),
            ("user.name.make_upper();", "cannot be changed"),
            ("room.state = [];", "room.state must be a map, not a list"),
            ("room.stat.x = 1;", "did you mean `state`?"),
        ],
    );
}

#[test]
fn room_data_changes_in_place_and_a_variable_is_a_copy() {
    check_results(&[
        ("let xs = room.state.xs; xs.push(4); room.state.xs", json!([1, 2, 3])),
        ("let state = room.state; state.min = 9; room.state.min", json!(1)),
        ("room.state += #{ max: 3 }; room.state.remove(\"xs\"); room.state", json!({"min": 1, "max": 3})),
        ("room.state.xs[room.state.min] += room.state.xs.len(); room.state.xs", json!([1, 5, 3])),
        ("room.state.take(); room.state.a = 1; room.state", json!({"a": 1})),
        ("room.state.who = user; room.state.who.vars.n = 2; user.vars", json!({"n": 2})),
        ("const ME = user; ME.vars.n = 1; ME.team = 2; [user.vars.n, user.team]", json!([1, 2])),
        ("let tiers = room.settings.tiers; tiers.sort(); tiers", json!([1, 2, 3])),
        (
            "[user.name.len(), user.id.starts_with(\"u.\"), room.settings.keys()]",
            json!([3, true, ["speed", "tiers"]]),
        ),
        ("[\"min\" in room.state, room.state.contains(\"max\"), room.state?.min]", json!([true, false, 1])),
    ]);
}

#[test]
fn an_entity_s_fields_work_by_name_and_by_index() {
    on_script_stack(|| {
        let mut game = game_running(
            HALL,
            r#"let e = room.add_entity("crate", #{ items: [1], label: "a", tag: "red", n: 1 });
               e.items.push(2); e["items"].push(3); e["items"][0] = 0; e["items"] += [4];
               e.label.make_upper(); e["n"] += 1; e.tag += "der";
               e.gone_again = [1]; e.gone_again = ();
               [e.id.len() > 0, e["kind"].len(), e.missing]"#,
        );
        assert_eq!(game.ask("run"), json!([true, 5, null]), "{:#?}", game.log());
        let crate_ = json!({"kind": "crate", "items": [0, 2, 3, 4], "label": "A", "tag": "redder", "n": 2});
        assert_eq!(game.view("Ann")["entities"], json!({"e.1": crate_}));
    });
}

#[test]
fn handles_compare_and_print() {
    check_results(&[
        (
            "[user == room.users()[0], user != room.users()[0], user == (), user != room]",
            json!([true, false, false, true]),
        ),
        ("[user in room.users(), room.users().index_of(user)]", json!([true, 0])),
        ("[type_of(room), type_of(user), `${room}`, `${[room]}`]", json!(["Room", "User", "room", "[room]"])),
    ]);
}

#[test]
fn any_value_can_be_logged() {
    on_script_stack(|| {
        let mut game =
            game_running(HALL, r#"print(room.state); debug("a"); print(room); log::warn(1, [2.5], "x");"#);
        game.ask("run");
        let expected =
            [r#"Info: #{"min": 1, "xs": [1, 2, 3]}"#, r#"Info: "a""#, "Info: room", "Warn: 1 [2.5] x"];
        assert_eq!(game.log(), expected);
    });
}

#[test]
fn a_handler_takes_as_many_arguments_as_it_declares() {
    on_script_stack(|| {
        let mut game = game(
            HALL,
            "fn cmd_none() { 0 }
             fn cmd_many(room, user, args, more) { [more] }
             fn cmd_both(room) { 1 }
             fn cmd_both(room, user) { 2 }
             fn cmd_early() { exit(3); 4 }
             private fn cmd_hidden() { 5 }",
        );
        let results = ["none", "many", "both", "early"].map(|cmd| game.ask(cmd));
        assert_eq!(results, [json!(0), json!([null]), json!(2), json!(3)]);
        assert!(game.ask("hidden")["error"].as_str().unwrap().starts_with("unknown_command"));
    });
}

#[test]
fn modules_are_found_from_the_importing_file_and_run_once() {
    on_script_stack(|| {
        let mut game = Game::with_ann(
            HALL,
            &[
                (
                    "game/main.rhai",
                    r#"import "lib/rules" as rules;
                       const BONUS = 100;
                       fn cmd_run(room) {
                           import "./base.rhai" as base;
                           [rules::score(2) + global::BONUS, base::UNIT, rules::apply(|x| x + 1), rules::above(room)]
                       }"#,
                ),
                (
                    "game/lib/rules.rhai",
                    r#"import "../base" as base;
                       const FACTOR = 3;
                       fn score(n) { n * global::FACTOR * base::UNIT }
                       fn apply(f) { f.call(1) }
                       fn above(room) { room.state.xs = [1, 2]; room.state.xs.filter(|x| x == room.state.xs.len()) }"#,
                ),
                ("game/base.rhai", r#"print("base"); export const UNIT = 10;"#),
            ],
        );
        assert_eq!(game.ask("run"), json!([160, 10, 2, [2]]), "{:#?}", game.log());
        assert_eq!(game.log(), ["Info: base"]);
    });
}

#[test]
fn a_fault_in_loading_has_its_file_and_line() {
    let cases = [
        ("\nlet = 1;", "", "main.rhai:2: "),
        ("fn f() {\n", "", "main.rhai:1: "),
        ("", "\n\nfn (", "rules.rhai:3: "),
        (
            "\nimport \"rule\" as r;",
            "",
            "main.rhai:2: there is no module \"rule\" in this extension's folder; did you mean `rules`?",
        ),
        ("import \"../other\" as o;", "", "main.rhai:1: the module \"../other\" is outside"),
        ("import \"/rules\" as o;", "", "main.rhai:1: the module \"/rules\" is outside"),
        ("import \"rules\" as r;", "\nthrow \"no\";", "rules.rhai:2: no"),
        (
            "import \"rules\" as r;",
            "\nimport \"main\" as m;",
            "rules.rhai:2: these modules import each other in a cycle: main.rhai -> rules.rhai -> main.rhai",
        ),
        ("import \"rules\" as r;", "let n = 0;\nloop { n += 1; }", "rules.rhai:2: loading ran for more than"),
        ("\neval(\"1\");", "", "main.rhai:2: "),
        (&format!("{}1{}", "(".repeat(10_000), ")".repeat(10_000)), "", "main.rhai:1: Expression exceeds"),
    ];
    on_script_stack(|| {
        for (main, rules, expected) in cases {
            let faults = faults(&[("game/main.rhai", main), ("game/rules.rhai", rules)]);
            let expected = format!("extensions/game/{expected}");
            assert!(faults.len() == 1 && faults[0].starts_with(&expected), "{expected}\n{faults:#?}");
        }
    });
}

#[test]
fn an_error_names_the_innermost_file_and_line() {
    let main = "import \"rules\" as rules;
        const LIMIT = 3; let count = 0;
        fn cmd_deep() { rules::outer() }
        fn cmd_closure() { rules::apply(|x|
            x / 0) }
        fn cmd_constant() { LIMIT }
        fn cmd_variable() { count }
        fn cmd_dot() { store.get(\"a\", \"b\") }
        fn cmd_typo(room) { room.brodcast(\"a\") }
        fn cmd_function() { #{ f: || 1 } }
        fn cmd_race() { let xs = [1]; xs.map(|x| xs.len()) }";
    let rules = "fn outer() { [1].map(|x| inner()) }\nfn inner() {\n[][1] }\nfn apply(f) { f.call(1) }";
    on_script_stack(|| {
        let mut game = Game::with_ann(HALL, &[("game/main.rhai", main), ("game/rules.rhai", rules)]);
        for (cmd, place, cause) in [
            ("deep", "rules.rhai:3:", "out of bounds"),
            ("closure", "main.rhai:5:", "Division by zero"),
            ("constant", "main.rhai:6:", "`global::LIMIT`"),
            ("variable", "main.rhai:7:", "keep it in `room.state`"),
            ("dot", "main.rhai:8:", "`store::"),
            ("typo", "main.rhai:9:", "did you mean `broadcast`?"),
            ("function", "main.rhai:10:", "the result.f is a function"),
            ("race", "main.rhai:11:", "give it a copy"),
        ] {
            assert_eq!(game.ask(cmd), script_error());
            game.expect_log(&[&format!("extensions/game/{place}"), cause]);
        }
    });
}

#[test]
fn no_script_catches_its_way_out_of_its_time() {
    on_script_stack(|| {
        for body in [
            "loop {}",
            "let n = 0; loop { try { loop { n += 1; } } catch {} }",
            "let n = 0; try { [1].map(|x| { loop { n += 1; } }); } catch {} room.state.min = 2;",
        ] {
            let mut game = game_running(HALL, body);
            assert_eq!(game.ask("run"), script_error());
            game.expect_log(&["`cmd_run` ran out of time"]);
            assert_eq!(game.ask("state")["min"], 1);
        }
    });
}

#[test]
fn a_handler_that_would_hold_up_its_room_is_told_where() {
    check_errors(
        HALL,
        &[
            ("let n = 0; loop { n += 1; }", "ran out of time"),
            ("sleep(60);", "a handler cannot sleep"),
            ("sleep(0.5);", "a handler cannot sleep"),
        ],
    );
}

#[test]
fn fail_cannot_be_caught_even_through_a_standard_function() {
    on_script_stack(|| {
        for call in ["[1].map(|x| fail(\"no\"))", "[2, 1].sort(|a, b| fail(\"no\"))", "fail(\"no\")"] {
            let mut game = game_running(HALL, &format!("try {{ {call}; }} catch {{}} room.state.min = 2;"));
            assert_eq!(game.ask("run"), json!({"error": "no: no"}));
            assert_eq!(game.ask("state")["min"], 1);
        }
    });
}

#[test]
fn recursion_has_one_limit_in_every_build() {
    let nested = format!("{}wide(){}", "[".repeat(50), "]".repeat(50));
    let script = format!(
        "fn down(n) {{ if n == 0 {{ 0 }} else {{ 1 + down(n - 1) }} }}
         fn cmd_down(room, user, args) {{ down(args.n) }}
         fn wide() {{ {nested} }}
         fn cmd_wide() {{ wide() }}"
    );
    on_script_stack(|| {
        let mut game = game(HALL, &script);
        assert_eq!(game.call("Ann", "down", json!({"n": 990})), 990);
        for (cmd, args) in [("down", json!({"n": 1000})), ("wide", json!({}))] {
            assert_eq!(game.call("Ann", cmd, args), script_error());
            game.expect_log(&["stack overflow"]);
        }
    });
}

#[test]
fn memory_is_limited_even_within_one_step() {
    let text = "let s = \"\"; s.pad(100000, 'x');";
    let cases = [
        "let xs = []; loop { try { xs.push(blob(1000)); } catch {} }".to_owned(),
        "blob(1 << 50);".to_owned(),
        "blob(1 << 50, 1);".to_owned(),
        "blob().pad(1 << 50, 1);".to_owned(),
        "[].pad(1 << 50, 0);".to_owned(),
        "[].pad(10000, blob(100000));".to_owned(),
        "let s = \"\"; s.pad(1 << 50, 'x');".to_owned(),
        "let s = \"\"; s.pad(1 << 50, \"xy\");".to_owned(),
        "let s = \"\"; s.pad(5, \"\");".to_owned(),
        format!("{text} s.replace(\"x\", s);"),
        format!("{text} s.replace('x', s);"),
        format!("{text} s.split(\"\");"),
        format!("{text} s.to_chars();"),
        format!("{text} let xs = []; xs.pad(10000, s); print(xs);"),
        format!("{text} let xs = []; xs.pad(10000, s); #{{ xs: xs }}.to_json();"),
    ];
    let cases: Vec<_> = cases.iter().map(|body| (body.as_str(), "ran out of memory")).collect();
    check_errors(ONE_MB, &cases);
}

#[test]
fn the_guarded_functions_still_do_their_work() {
    check_results(&[
        ("room.state.xs.pad(4, 0); room.state.xs", json!([1, 2, 3, 0])),
        ("let s = \"a-b\"; s.replace('-', \", \"); s.pad(6, '.'); s.pad(8, \"!\"); s", json!("a, b..!!")),
        (
            "[\"a b\".split(), \"a,b,c\".split(',', 2), \"a,b\".split_rev(\",\")]",
            json!([["a", "b"], ["a", "b,c"], ["b", "a"]]),
        ),
        ("[\"ab\".to_chars(), blob(2, 7).to_array(), blob(3).len()]", json!([["a", "b"], [7, 7], 3])),
        ("[room.state.to_json(), \"\" + [1]]", json!([r#"{"min":1,"xs":[1,2,3]}"#, "[1]"])),
        ("parse_json(`{\"a\": [1, null]}`)", json!({"a": [1, null]})),
    ]);
}

#[test]
fn a_room_fills_up_across_calls_and_can_empty_itself() {
    on_script_stack(|| {
        let mut game = game(
            ONE_MB,
            "fn on_create(room) { room.state.kept = []; }
             fn cmd_keep(room) { room.state.kept.push(blob(100000)); }
             fn cmd_count(room) { let scratch = blob(100000); room.state.kept.len() }
             fn cmd_clear(room) { room.state.kept.clear(); }",
        );
        for _ in 0..2 {
            let kept = (0..20).take_while(|_| game.ask("keep").is_null()).count();
            assert!((8..=10).contains(&kept), "{kept}");
            assert_eq!(game.ask("count"), kept + 1);
            for _ in 0..40 {
                assert_eq!(game.ask("keep"), script_error());
            }
            assert!(game.log().iter().all(|line| line.contains("out of memory")));
            assert_eq!(game.ask("clear"), Json::Null);
        }
    });
}

#[test]
fn what_the_room_frees_is_not_held_against_the_script() {
    on_script_stack(|| {
        let mut game = game_running(ONE_MB, "room.broadcast(\"noise\", blob(50000)); blob(50000)");
        for _ in 0..100 {
            assert!(game.ask("run")["$bytes"].is_string());
        }
    });
}

#[test]
fn a_very_deep_value_is_refused_wherever_it_goes_and_crashes_nothing() {
    let script =
        "fn cmd_deepen(room) { for i in 0..200 { room.state.a = [[[[[[[[[[room.state.a.take()]]]]]]]]]]; } }
        fn cmd_print(room) { print(room.state.a); }
        fn cmd_send(room) { room.state.a }
        fn cmd_throw(room) { throw room.state.a; }";
    let mut dropped_on_a_small_stack = None;
    on_script_stack(|| {
        let mut game = game(HALL, script);
        game.ask("deepen");
        game.touch();
        game.expect_log(&["room.state.a[0][0]", "is nested more than 1000 deep"]);
        for _ in 0..8 {
            assert_eq!(game.ask("deepen"), Json::Null);
        }
        for cmd in ["print", "send", "throw"] {
            assert_eq!(game.ask(cmd), script_error());
        }
        dropped_on_a_small_stack = Some(game);
    });
}

#[test]
fn a_panic_inside_rhai_costs_one_call() {
    on_script_stack(|| {
        let mut game = game(
            HALL,
            "fn cmd_shuffle(room) {
                 room.state.xs = [];
                 for n in 0..500 { room.state.xs.push(n); }
                 for round in 0..20 { room.state.xs.sort(|a, b| room.random(-1, 1)); }
             }
             fn cmd_count(room) { room.state.xs.push(0); room.state.xs.len() }",
        );
        assert_eq!(game.ask("shuffle"), script_error());
        game.expect_log(&["extensions/game.rhai:", "sort"]);
        assert_eq!(game.ask("count"), 501);
    });
}

#[test]
fn a_reload_keeps_each_value_s_kind_and_names_the_closure_that_it_leaves() {
    on_script_stack(|| {
        let mut game = game(
            HALL,
            "fn cmd_fill(room, user) { room.state.all = ['c', 1.0, 1 << 60, 1.0 / 0.0, blob(1), user, [], #{}, || 1]; }
             fn cmd_kinds(room) { room.state.all.map(|value| type_of(value)) }",
        );
        game.ask("fill");
        game.touch();
        game.expect_log(&["room.state.all[8] is a function"]);
        assert_eq!(
            game.ask("kinds"),
            json!(["char", "f64", "i64", "f64", "blob", "User", "array", "map", "()"])
        );
    });
}

#[test]
fn from_lua_what_rhai_cannot_hold_is_left_behind() {
    on_script_stack(|| {
        let lua = "function on_create(room)
            local shared = { 1 }
            room.state = { a = shared, b = shared, sparse = { [7] = 1, ok = true } }
            room.state.me = room.state
        end";
        let mut game = Game::with_ann(HALL, &[("game.lua", lua)]);
        game.edit("game.rhai", "fn cmd_state(room) { room.state.a.push(2); room.state }").unwrap();
        let log = game.log().join("\n");
        assert!(
            log.contains("room.state.me is a cycle") && log.contains("room.state.sparse[7] has a key"),
            "{log}"
        );
        assert_eq!(game.ask("state"), json!({"a": [1, 2], "b": [1], "sparse": {"ok": true}}));
    });
}

#[test]
fn from_lua_sharing_that_would_explode_refuses_the_reload() {
    on_script_stack(|| {
        let lua = "function on_create(room) for _ = 1, 60 do room.state.t = { room.state.t or 1, room.state.t } end end
            function cmd_language() return 'lua' end";
        let mut game = Game::with_ann(ONE_MB, &[("game.lua", lua)]);
        game.edit("game.rhai", "fn cmd_language() { \"rhai\" }").unwrap();
        assert!(game.log()[0].contains("room.state does not fit"));
        assert_eq!(game.ask("language"), "lua");
    });
}

#[test]
fn json_is_only_data_and_survives_any_text() {
    check_results(&[
        (r#"parse_json(`["\/", "\ud83d\ude00", 1.5, {"a": true}]`)"#, json!(["/", "😀", 1.5, {"a": true}])),
        (
            r#"#{ a: "\x01\u200d", b: [(), 'c', 1.0, blob(1, 7)] }.to_json()"#,
            json!("{\"a\":\"\\u0001\u{200d}\",\"b\":[null,\"c\",1.0,[7]]}"),
        ),
        ("let o = #{ hp: 3 }; o.hurt = || o.hp -= 1; parse_json(#{ npc: o }.to_json()).npc.hp", json!(3)),
    ]);
    check_errors(
        HALL,
        &[(r#"parse_json(`{"a": store::set("gold", "ann", 9)}`)"#, "parse_json: expected value")],
    );
}

#[test]
fn sorting_and_mathematics_take_both_kinds_of_number() {
    check_results(&[
        ("let xs = [2.5, 1.5, 9, 0.5]; xs.sort(|a, b| a - b); xs", json!([0.5, 1.5, 2.5, 9])),
        ("room.state.xs.sort(|a, b| b - a); room.state.xs", json!([3, 2, 1])),
        ("let xs = [2, 3, 1]; xs.sort(|a, b| a < b); xs", json!([1, 2, 3])),
        ("[2.floor(), sqrt(4), 2.5.floor()].map(|x| x.to_int())", json!([2, 2, 2])),
    ]);
    check_errors(HALL, &[("let xs = [2, 1]; xs.sort(|a, b| a / 0);", "Division by zero")]);
}

#[test]
fn a_newcomer_s_mistake_is_told_the_way_out() {
    check_errors(
        HALL,
        &[
            ("room.vars.gold += 1;", "`x ?? 0`"),
            ("room.vars.list.push(1);", "`x ?? 0`"),
            ("room.vars.a.b = 1;", "`x ?? 0`"),
            ("room.vars.a.b", "`x ?? 0`"),
            ("room.vars.a[0]", "`x ?? 0`"),
            ("if room.vars.winner { 1 }", "`x != ()`"),
            ("if !room.vars.winner { 1 }", "`x == ()`"),
            ("for u in room.users {}", "call it as `users(…)`"),
            ("for key in room.state {}", "`keys()`"),
            ("user.gold", "`vars` or `secret`"),
            ("cmd_state(room, 1)", "`cmd_state` takes (room)"),
            ("print(\"a\", 1)", "print (string, i64); `log::info`"),
            ("rand()", "`room.random()`"),
            ("room.state.xs[1.5]", "`to_int()`"),
            ("room.state[user]", ": User (expecting string); a map's keys are text"),
            ("rules::price(1)", "`import \"rules\" as rules;`"),
            ("zone.name", "pass it in"),
        ],
    );
    on_script_stack(|| {
        for (script, hint) in [
            ("fn f(room) { room:after(1, \"x\"); }", "with a dot"),
            ("fn f(room) { room.add_entity(\"a\", { x: 1 }); }", "`#{ x: 1 }`"),
            ("local x = 5;", "`let`"),
            ("function f() {}", "`fn`"),
            ("let x = nil;", "`()`"),
            ("let x = #{ go: 1 };", "in quotes"),
            ("fn f(room) { room.user(1).vars.gold = 4; }", "in a variable first"),
            ("fn f() {\nfn g() {}", "`}` missing"),
        ] {
            let faults = faults(&[("game.rhai", script)]);
            assert!(faults[0].contains(hint), "{script}: {faults:?}");
        }
        let main = "import \"rules\" as rules;
            fn cmd_typo() { rules::prize(2) } fn cmd_dot() { rules.price(2) } fn cmd_hidden() { rules::COST }
            fn wander(room, e) { room.wander(e, 1) } fn cmd_wrap(room) { wander(room, 1) }";
        let rules = "const COST = 1; fn price(n) { n }";
        let mut game = Game::with_ann(HALL, &[("game/main.rhai", main), ("game/rules.rhai", rules)]);
        for (cmd, hint) in [
            ("typo", "did you mean `price`?"),
            ("dot", "`rules::…`"),
            ("hidden", "`export const COST`"),
            ("wrap", "your own `wander`"),
        ] {
            assert_eq!(game.ask(cmd), script_error());
            game.expect_log(&[hint]);
        }
    });
}
