//! `innkeep test`, through the real binary. One table of cases runs in both languages.

mod community;

use crate::harness::Game;

const ZONE: &str = "
extension = 'porter'
resume_seconds = 10
[rooms.vault]
extension = 'game'
persistent = true
[rooms.hall]
[room_types.match]
extension = 'game'
max_users = 2
[room_types.clock]
extension = 'clock'
tick_rate = 10
[room_types.post]
extension = 'post'
[room_types.field]
extension = 'field'
view_radius = 10
client_vars = true
";

const PORTER: &str = r#"
function on_start(zone) zone.state.motto = store.get("texts", "motto") end
function on_login(zone, user, data) if data.banned then fail("banned", "Go away") end end
function cmd_motto(zone) return zone.state.motto end
"#;
const CLOCK: &str = "function on_tick(room) room.state.ticks = (room.state.ticks or 0) + 1 end";
const POST: &str = r#"
function describe()
    local states = { { name = "calm", initial = true }, { name = "alert" } }
    return { behaviours = { guard = { states = states, transitions = { { from = "calm", to = "alert", events = "noise" } } } } }
end
function on_create(room)
    room:set_behaviour(room, "guard")
    room.vars.guard = room:add_entity("guard", {}, { behaviour = "guard" }).id
end
"#;
const FIELD: &str = r#"
function describe()
    local fields = { x = { writable = true }, note = { writable = true }, ammo = "owner" }
    return { input = { dx = "number" }, entities = { pawn = { max_speed = 5, fields = fields } } }
end
function on_join(room, user)
    room.state[user.id] = room:add_entity("pawn", { x = 0, y = 0, ammo = 6 }, { owner = user })
end
function cmd_spot(room, user) return room:rewind(user, function() return room:entities()[1].x end) end
function on_input(room, user, input)
    room.state[user.id].x += input.dx
    user.vars.spotted = cmd_spot(room, user)
end
function cmd_pawn(room, user) return room.state[user.id].id end
"#;

const GAME_LUA: &str = r#"local STEP = 1
function on_create(room) room.vars.n = 0 end
function on_reload(room) room.vars.reloaded = true end
function on_restore(room, crashed) room.vars.crashed = crashed end
function cmd_add(room) room.vars.n += STEP; room:broadcast("added", room.vars.n); return room.vars.n end
function cmd_bank(room) store.set("bank", "n", room.vars.n) end
function cmd_no() fail("nope", "Not now") end
function cmd_later(room, user, args) print("soon"); room:after(5, args.run) end
function boom() error("kaboom") end
function ring(room) store.set("bank", "rang", room:now()) end
function cmd_roll(room) return room:random(1, 1000000) end
function cmd_state(room) return room.state.deep.x end
function cmd_move(room, user) user:move_to("hall") end
"#;
const GAME_RHAI: &str = r#"const STEP = 1;
fn on_create(room) { room.vars.n = 0; }
fn on_reload(room) { room.vars.reloaded = true; }
fn on_restore(room, crashed) { room.vars.crashed = crashed; }
fn cmd_add(room) { room.vars.n += global::STEP; room.broadcast("added", room.vars.n); room.vars.n }
fn cmd_bank(room) { store::set("bank", "n", room.vars.n); }
fn cmd_no() { fail("nope", "Not now"); }
fn cmd_later(room, user, args) { print("soon"); room.after(5, args.run); }
fn boom() { throw "kaboom"; }
fn ring(room) { store::set("bank", "rang", room.now()); }
fn cmd_roll(room) { room.random(1, 1000000) }
fn cmd_state(room) { room.state.deep.x }
fn cmd_move(room, user) { user.move_to("hall"); }
"#;

/// A name, statements in Rhai's spelling, and what the failure says: nothing, if the test passes. `@` stands for
/// the file and line of the last statement. Each begins with the player `ann` in the `room` of a match.
const CASES: &[(&str, &str, &[&str])] = &[
    (
        "calls_views_and_messages",
        r#"let bob = test::login("Bob"); expect::that(bob.join("match") == room); expect::equal(ann.cmd("add"), 1);
        expect::equal(bob.view().vars, #{ n: 1.0 }); expect::equal(bob.messages("added"), [1]);
        expect::equal(bob.messages("added"), []); expect::refused("room_full", || test::login().join(room));
        bob.leave(); expect::equal(bob.room, ()); expect::equal(ann.view().users[bob.id], ());
        ann.logout(); expect::equal(room.open, false); expect::refused("not_logged_in", || ann.cmd("add"))"#,
        &[],
    ),
    (
        "refusals",
        r#"expect::equal(expect::refused("nope", || ann.cmd("no")), "Not now");
        expect::refused("banned", || test::login("Eve", #{ banned: true }));
        expect::refused("name_taken", || test::login("ANN")); expect::refused("bad_request", || ann.chat(" "));
        expect::refused("denied", || ann.set(#{ x: 1 })); expect::refused("not_found", || ann.join("attic"))"#,
        &[],
    ),
    (
        "several_rooms_and_moves",
        r#"let other = ann.create("match"); ann.cmd("add"); ann.cmd("add", (), room); ann.cmd("add", (), room);
        expect::equal([room.vars.n, other.vars.n], [2, 1]); ann.cmd("move"); expect::equal(ann.room, test::room("hall"));
        expect::equal(ann.events("left"), [#{ ev: "left", room: other.id, reason: "moved" }])"#,
        &[],
    ),
    (
        "arranging",
        r#"room.arrange(#{ state: #{ deep: #{ x: 7 } }, vars: #{ n: 4 } }); expect::equal(ann.cmd("state"), 7);
        expect::equal(ann.cmd("add"), 5); room.run("room.state.me = room.vars.n");
        expect::equal(room.state, #{ deep: #{ x: 7 }, me: 5 });
        room.arrange(#{ vars: #{ n: ann, all: [ann] } }); expect::equal(room.vars, #{ n: ann.id, all: [ann.id] })"#,
        &[],
    ),
    (
        "behaviours",
        r#"let post = ann.join("post"); let guard = post.vars.guard; post.fire("noise", guard);
        expect::equal(post.states(guard), ["calm"]); test::advance(0.05);
        expect::equal([post.states(guard), post.states()], [["alert"], ["calm"]]);
        post.fire("noise"); test::advance(0.05); expect::equal(post.states(), ["alert"])"#,
        &[],
    ),
    ("an_event_without_a_behaviour", r#"room.fire("noise")"#, &["@", "this room has no behaviour"]),
    (
        "the_store",
        r#"expect::equal(store::list("bank"), []); store::set("bank", "a", 1); ann.cmd("bank");
        expect::equal(store::increment("bank", "a", 2), 3);
        expect::equal(store::list("bank", #{ after: "a" }), [#{ key: "n", value: 0 }])"#,
        &[],
    ),
    (
        "an_hour_of_ticks",
        r#"let clock = ann.join("clock"); let start = os::time(); test::advance(3600);
        expect::equal([clock.state.ticks, clock.time, os::time() - start], [36000, 3600, 3600])"#,
        &[],
    ),
    (
        "drops",
        r#"let bob = test::login("Bob"); bob.join(room); bob.drop(); ann.cmd("add"); expect::equal(bob.view().vars.n, 0);
        test::advance(9); bob.resume(); expect::equal([bob.view().vars.n, bob.messages("added")], [1, [1]]);
        bob.drop(); test::advance(10); expect::refused("resume_expired", || bob.resume())"#,
        &[],
    ),
    (
        "reloads_and_restarts",
        r#"test::reload(); expect::that(room.vars.reloaded); test::reload("STEP = 1", "STEP = 10"); ann.cmd("add");
        test::restart("STEP = 10", "STEP = 100"); expect::equal(ann.connected, false); ann.resume(); ann.cmd("add");
        expect::equal(ann.view().vars, #{ n: 110, reloaded: true, crashed: false })"#,
        &[],
    ),
    (
        "a_crash",
        r#"let vault = ann.join("vault"); ann.cmd("add"); ann.cmd("bank"); ann.cmd("add"); test::crash(); ann.resume();
        expect::equal([room.open, vault.open, store::get("bank", "n")], [false, true, 1]);
        expect::equal(ann.view().vars, #{ n: 1, crashed: true })"#,
        &[],
    ),
    (
        "a_sleeping_room",
        r#"let vault = ann.join("vault"); ann.cmd("add"); ann.cmd("later", #{ run: "ring" }); ann.leave();
        test::advance(60); expect::near(store::get("bank", "rang"), 5); expect::equal(vault.vars.n, 1)"#,
        &[],
    ),
    (
        "inputs",
        r#"let field = ann.join("field"); let bob = test::login("Bob"); bob.join(field);
        ann.input(#{ dx: 2 }); ann.input(#{ dx: 2 }, #{ seq: 7 }); expect::equal(ann.ack, 0); test::advance(0.1);
        expect::equal([ann.ack, bob.cmd("spot")], [7, 4]); expect::near(bob.cmd("spot", (), field, #{ seen: 0.05 }), 2);
        bob.input(#{ dx: 0 }, #{ seen: 0.075 }, field); test::advance(0.05); expect::near(bob.vars.spotted, 3);
        expect::refused("bad_arguments", || ann.input())"#,
        &[],
    ),
    (
        "writes_and_what_is_near",
        r#"let field = ann.join("field"); let bob = test::login("Bob"); bob.join(field); let pawn = ann.cmd("pawn");
        ann.write(pawn, #{ x: 4 }); expect::refused("denied", || bob.write(pawn, #{ x: 4 }));
        expect::refused("too_fast", || ann.write(pawn, #{ x: 9 })); ann.relay_nearby("wave", 1);
        expect::equal(bob.view().entities[pawn], #{ kind: "pawn", owner: ann, x: 4, y: 0 });
        ann.input(#{ dx: 50 }); test::advance(0.05); ann.relay_nearby("wave", 2); ann.chat_nearby("Hello?");
        expect::equal(ann.entities("pawn"), [#{ id: pawn, kind: "pawn", owner: ann, x: 54, y: 0, ammo: 6 }]);
        expect::equal([bob.messages("wave"), bob.events("chat"), bob.entities("rock")], [[1], [], []])"#,
        &[],
    ),
    (
        "an_expected_error",
        r#"ann.cmd("later", #{ run: "boom" }); expect::error("kaboom", || test::advance(9)); expect::equal(room.time, 5);
        ann.cmd("later", #{ run: "boom" }); expect::error("kaboom", || test::advance(9));
        expect::refused("script_error", || ann.cmd("state"))"#,
        &[],
    ),
    (
        "unequal",
        r#"expect::equal(#{ a: #{ b: 1, c: "x" } }, #{ a: #{ b: 2, c: "x" } })"#,
        &[
            "@: expect.equal",
            r#"actual:   {"a":{"b":1,"c":"x"}}"#,
            r#"expected: {"a":{"b":2,"#,
            "at a.b: 1, expected 2",
        ],
    ),
    ("untrue", r#"expect::that(room.vars.absent, "it is there")"#, &["@: expect.that: it is there"]),
    ("far", "expect::near(1.5, 2, 0.1)", &["@: expect.near", "actual:   1.5", "expected: 2"]),
    ("refused", r#"ann.cmd("no")"#, &["@: refused with `nope`: Not now"]),
    (
        "unrefused",
        r#"expect::refused("nope", || ann.cmd("add"))"#,
        &["@: expect.refused", "actual:   no refusal"],
    ),
    ("otherwise_refused", r#"expect::refused("full", || ann.cmd("no"))"#, &["@: ", "`nope`", "with `full`"]),
    (
        "a_slip_is_no_refusal",
        r#"expect::refused("nope", || ann.cmd(5))"#,
        &["@: player.cmd: `name` must be text"],
    ),
    (
        "an_unseen_error",
        r#"ann.cmd("later", #{ run: "boom" }); test::advance(9)"#,
        &["@: the game had an error", "extensions/game.EXT:9: kaboom", "0.000 s", "soon"],
    ),
    ("a_misspelling", "print(ann.veiw)", &["@: a test's player has no `veiw`; did you mean `view`?"]),
    ("a_lost_write", "room.vars.n = 5", &["@: "]),
    ("a_missing_argument", "expect::equal(())", &["@: expect.equal: `expected` is missing"]),
    ("while_dropped", r#"ann.drop(); ann.cmd("add")"#, &["@: player.cmd: Ann is dropped"]),
    ("a_stale_edit", r#"test::reload("STEP = 9", "")"#, &["@: test.reload", "has it in 0"]),
    ("a_broken_edit", r#"test::reload("STEP = 1", "= =")"#, &["@: test.reload", "extensions/game.EXT:1: "]),
    ("backwards", "test::advance(-1)", &["@: test.advance: `seconds` must be from 0"]),
];

/// Enough of a translation for the cases above.
fn in_lua(statement: &str) -> String {
    let (mut lua, mut brackets) = (String::new(), Vec::new());
    for c in statement.chars() {
        match c {
            '[' => brackets.push(lua.ends_with(char::is_alphanumeric)),
            ']' if brackets.pop() == Some(false) => {
                lua.push('}');
                continue;
            }
            _ => {}
        }
        lua.push(if c == '[' && brackets.last() == Some(&false) { '{' } else { c });
    }
    for method in
        ["join", "create", "leave", "cmd", "set", "chat", "view", "messages", "events", "drop", "resume"]
            .into_iter()
            .chain(["logout", "arrange", "run", "input", "write", "entities", "chat_nearby", "relay_nearby"])
            .chain(["fire", "states"])
    {
        lua = lua.replace(&format!(".{method}("), &format!(":{method}("));
    }
    let words =
        [("let ", "local "), ("::", "."), ("#{", "{"), (": ", " = "), (" ()", " nil"), ("(())", "(nil)")];
    lua = words.iter().fold(lua, |lua, (rhai, word)| lua.replace(rhai, word));
    let Some((before, action)) = lua.split_once("|| ") else { return lua };
    let call_end = action.rfind(if before.starts_with("expect.equal") { "), " } else { ")" }).unwrap();
    format!("{before}function() {} end{}", &action[..call_end], &action[call_end..])
}

/// Whether it succeeded, and all that it printed.
fn run(game: &Game, args: &[&str]) -> (bool, String) {
    let output = game.command(args).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn check(game: &Game, args: &[&str], succeeds: bool, parts: &[&str]) {
    let (success, printed) = run(game, args);
    assert!(success == succeeds && parts.iter().all(|part| printed.contains(part)), "{printed}");
}

fn run_cases(ending: &str, script: &str) {
    let (is_lua, file) = (ending == "lua", format!("extensions/game/tests/cases.{ending}"));
    let (mut lines, mut last_lines) = (Vec::new(), Vec::new());
    for (name, body, _) in CASES {
        lines.push(if is_lua { format!("function test_{name}()") } else { format!("fn test_{name}() {{") });
        let body = format!(r#"let ann = test::login("Ann"); let room = ann.join("match"); {body}"#);
        lines.extend(
            body.split(';').map(str::trim).map(|line| if is_lua { in_lua(line) } else { format!("{line};") }),
        );
        last_lines.push(lines.len());
        lines.push(if is_lua { "end" } else { "}" }.to_owned());
    }
    let game = Game::new(&[
        ("zones/inn.toml", ZONE),
        ("extensions/porter.lua", PORTER),
        ("extensions/clock.lua", CLOCK),
        ("extensions/field.lua", FIELD),
        ("extensions/post.lua", POST),
        (&format!("extensions/game.{ending}"), script),
        // As Notepad saves it.
        (&file, &format!("\u{feff}{}", lines.join("\r\n"))),
    ]);
    let (success, printed) = run(&game, &["test"]);
    for ((name, _, failure), line) in CASES.iter().zip(last_lines) {
        let verdict = format!("{}test_{name}\n", if failure.is_empty() { "ok      " } else { "FAILED  " });
        let (_, rest) = printed.split_once(&verdict).unwrap_or_else(|| panic!("no {verdict}in {printed}"));
        let report: String = rest.lines().take_while(|line| line.starts_with("    ")).collect();
        for part in *failure {
            let part = part.replace('@', &format!("{file}:{line}")).replace("EXT", ending);
            assert!(report.contains(&part), "{name}: no {part:?} in {report}");
        }
    }
    assert!(!success && !game.path("data").exists());
}

#[test]
fn every_case_in_lua() {
    run_cases("lua", GAME_LUA);
}

#[test]
fn every_case_in_rhai() {
    run_cases("rhai", GAME_RHAI);
}

#[test]
fn broken_and_endless_files_hide_no_others() {
    let game = Game::new(&[
        ("extensions/game.lua", GAME_LUA),
        ("extensions/game/tests/a.lua", "\nfunction ("),
        ("extensions/game/tests/b.rhai", "\n\nthrow \"early\";"),
        ("extensions/game/tests/c.lua", "function test_loop()\nwhile true do pcall(function() end) end\nend"),
        ("extensions/game/tests/d.rhai", "\nfn test_loop() { loop { try { test::advance(1); } catch {} } }"),
        (
            "extensions/game/tests/deep/e.lua",
            "function test_fine() test.login():join() end
             function test_caught() local ann = test.login(); ann:join(); pcall(ann.cmd, ann, 'state') end",
        ),
        ("extensions/game/tests/f.lua", "local function test_hidden() end"),
        ("extensions/game/tests/g.lua", "function test_twice() end\nfunction test_twice() end"),
        ("extensions/gone/tests/a.lua", ""),
    ]);
    let faults = [
        "tests/a.lua:2: ",
        "f.lua:1: `test_hidden` is local",
        "g.lua:2: `test_twice` is the name",
        "extensions/gone/tests:1: there is no extension `gone`",
    ];
    let failures = ["b.rhai:3: early", "c.lua:2: the test was stopped", "d.rhai:2: the test was stopped"];
    let rest = ["ok      test_fine", "e.lua:2: the game had an error", "1 passed, 4 failed"];
    check(&game, &["test", "--timeout", "2"], false, &[&faults[..], &failures, &rest].concat());
    check(&game, &["check"], false, &faults);
}

#[test]
fn a_failure_in_a_shared_module_names_the_test_s_line_too() {
    let game = Game::new(&[
        ("zones/plain.toml", ""),
        ("zones/plain/tests/a.lua", "local b = require('./b')\nfunction test_a()\nb()\nend"),
        ("zones/plain/tests/b.lua", "return function() expect.equal({ 1, 2 }, { 1, 3 }) end"),
        ("zones/plain/tests/a.rhai", "import \"b\" as b;\nfn test_a() {\nb::b();\n}"),
        ("zones/plain/tests/b.rhai", "fn b() { expect::equal([1, 2], [1, 3]); }"),
    ]);
    let lua = ["tests/b.lua:1: ", "at [2]: 2, expected 3", "called from zones/plain/tests/a.lua:3"];
    let rhai = ["tests/b.rhai:1: ", "at [1]: 2, expected 3", "called from zones/plain/tests/a.rhai:3"];
    check(&game, &["test"], false, &[lua, rhai].concat());
}

#[test]
fn the_seed_alone_decides_what_is_drawn() {
    let roll = "() local ann = test.login(); ann:join(); error(`rolled {ann:cmd('roll')}`, 0) end\n";
    let tests = format!("function test_one{roll}function test_two{roll}");
    let game = Game::new(&[("extensions/game.rhai", GAME_RHAI), ("extensions/game/tests/a.lua", &tests)]);
    let rolls = |args: &[&str]| -> Vec<String> {
        run(&game, args).1.lines().filter_map(|line| Some(line.split_once("rolled ")?.1.to_owned())).collect()
    };
    let both = rolls(&["test"]);
    assert_eq!(both, [both[0].clone(), both[0].clone()]);
    assert_eq!(rolls(&["test", "test_two", "--seed", "1"]), both[..1]);
    assert_ne!(rolls(&["test", "--seed", "2"]), both);
    check(&game, &["test", "three"], false, &["No test matches \"three\", of 2 tests."]);
}

#[test]
fn a_zone_s_script_is_tested_with_or_without_a_zone_file() {
    let test = "function test_motto()
        store.set('texts', 'motto', 'Welcome')
        expect.equal(test.login():cmd('motto'), 'Welcome')
        expect.equal(test.room('zone').state, { motto = 'Welcome' })
    end";
    let game = Game::new(&[("extensions/porter.lua", PORTER)]);
    check(&game, &["test"], true, &["There are no tests."]);
    game.write("extensions/porter/tests/a.lua", test);
    check(&game, &["test"], true, &["1 passed, 0 failed"]);

    game.write("zones/a.toml", "");
    game.write("zones/b.toml", "extension = 'porter'");
    game.write(
        "extensions/porter/tests/b.lua",
        "function test_a() test.zone('a'); test.login(nil, { banned = true }) end",
    );
    check(&game, &["test"], true, &["2 passed, 0 failed"]);
    check(&game, &["test", "--dir", "zones"], false, &["is not a game folder"]);
}

#[test]
fn a_new_game_passes_its_own_tests() {
    for language in ["lua", "rhai"] {
        let game = Game::new(&[]);
        check(&game, &["new", ".", "--lang", language], true, &[]);
        check(&game, &["check"], true, &["1 zone and 1 extension"]);
        check(&game, &["test"], true, &["3 passed, 0 failed"]);
    }
}
