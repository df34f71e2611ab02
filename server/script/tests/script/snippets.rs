//! An operator's code, run in a live room in either language.

use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::room::{Answer, Declined, Intervention, Level, SnippetCause, SnippetError};
use serde_json::json;

use crate::harness::{Game, HALL, in_both, on_script_stack, spelt};

const LUA: &str = "function double(n) return n * 2 end
    function trip() error('tripped') end
    function cmd_double() return double(4) end
    function cmd_stored() return store.get('bank', 'gold') end
    function on_create(room) room.state.xs = { 1, 2, 3 }; room.state.min = 1 end";
const RHAI: &str = "fn double(n) { n * global::TWO }
    fn trip() { throw \"tripped\"; }
    fn cmd_double() { double(4) }
    fn cmd_stored() { store::get(\"bank\", \"gold\") }
    fn on_create(room) { room.state.xs = [1, 2, 3]; room.state.min = 1; }
    const TWO = 2;";

/// The value, or the error after its line in the snippet.
fn told(answer: Answer) -> String {
    match answer.unwrap().unwrap().outcome {
        Ok(value) => spelt(&value),
        Err(SnippetError { line, cause }) => match (line.unwrap_or(0), cause) {
            (line, SnippetCause::Broke(fault)) => format!("{line}! {fault}"),
            (line, SnippetCause::Refused(refusal)) => {
                format!("{line}! {}: {}", refusal.code.0, refusal.message)
            }
        },
    }
}

fn run(game: &mut Game, code: &str) -> String {
    told(game.intervene(Intervention::Snippet(code.into())))
}

/// Each case is Lua, Rhai, and how what they give begins. `MAIN` stands for the script's file.
fn check(cases: &[(&str, &str, &str)]) {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut game = Game::with_ann(HALL, &[(main, script)]);
        for (lua, rhai, expected) in cases {
            let code = if main.ends_with("lua") { lua } else { rhai };
            let outcome = run(&mut game, code).replace(&format!("extensions/{main}"), "MAIN");
            assert!(outcome.starts_with(expected), "{code} gave {outcome}");
        }
        assert_eq!(game.ask("double"), 8);
        assert_eq!((game.log(), game.room_of("Ann").poll_symptom()), (vec![], None));
    });
}

#[test]
fn a_snippet_gives_its_value() {
    check(&[
        ("1 + 1", "1 + 1", "2"),
        ("room.name -- this one", "room.name // this one", "'hall'"),
        ("local n = 20\nreturn double(n) + 2", "let n = 20;\ndouble(n) + 2", "42"),
        ("room.state", "room.state", "{min: 1, xs: [1, 2, 3]}"),
        ("room:users()[1].name", "room.users()[0].name", "'Ann'"),
        ("1, nil, room, double", "[1, (), room, Fn(\"double\")]", "[1, null, <a room>, <a function>]"),
        ("local unused = 1", "let unused = 1;", "null"),
        ("room.state.min = 2 return room.state.min", "room.state.min = 2; return room.state.min;", "2"),
        ("{ room.state.xs[3] }", "room.state.xs.filter(|x| x > room.state.min)", "[3]"),
    ]);
}

#[test]
fn an_error_has_its_line_in_the_snippet_and_stays_out_of_the_log() {
    check(&[
        ("local a = 1\nlocal b = = 2", "let a = 1;\nlet b = = 2;", "2! snippet:2: "),
        ("local a = 1\n\nerror('no')", "let a = 1;\n\nthrow \"no\";", "3! snippet:3: no"),
        ("local a = 1\nmissing()", "let a = 1;\nmissing()", "2! snippet:2: "),
        ("local a = 1\nreturn nobody.x", "let a = 1;\nnobody.x", "2! snippet:2: "),
        ("local a = 1\nreturn room.stat", "let a = 1;\nroom.stat", "2! snippet:2: a room has no `stat`"),
        ("local a = 1\n\ntrip()", "let a = 1;\n\ntrip()", "3! MAIN:2: tripped"),
        (
            "local function own()\n  error('mine')\nend\nown()",
            "fn own() {\n  throw \"mine\";\n}\nown()",
            "2! snippet:2: mine",
        ),
        (
            "local a = 1\nfail('poor', 'No gold')",
            "let a = 1;\nfail(\"poor\", \"No gold\")",
            "2! poor: No gold",
        ),
        ("local a = 1\nroom.settings.x = 1", "let a = 1;\nroom.settings.x = 1;", "2! snippet:2: "),
        (
            "local n = 0\nwhile true do n += 1 end",
            "let n = 0;\nloop { n += 1; }",
            "2! snippet:2: `snippet` ran out of time",
        ),
    ]);
}

#[test]
fn a_snippet_that_fills_the_memory_leaves_the_room_working() {
    let (lua, rhai) = ("string.rep('x', 1e9)", "blob(1000000000)");
    in_both([LUA, lua], [RHAI, rhai], |main, [script, code]| {
        let mut game = Game::with_ann(HALL, &[(main, script)]);
        assert!(run(&mut game, code).contains("ran out of memory"));
        assert_eq!(game.ask("double"), 8);
    });
}

#[test]
fn a_snippet_defines_nothing_for_later() {
    check(&[
        (
            "function double() return 0 end; _G.cmd_double = double; kept = 1; return double(1)",
            "fn double(n) { 0 } fn cmd_double() { 0 } let kept = 1; const TWO = 0; double(1)",
            "0",
        ),
        ("double(1)", "double(1)", "2"),
        ("kept + 1", "kept + 1", "1! snippet:1: "),
    ]);
}

#[test]
fn a_snippet_can_use_the_extensions_modules() {
    let lua = ["require('./rules')", "game/rules.lua", "return { lives = 3 }", "require('./rules').lives"];
    let rhai =
        ["", "game/rules.rhai", "export const LIVES = 3;", "import \"./rules\" as rules; rules::LIVES"];
    in_both(lua, rhai, |main, [script, module, text, code]| {
        assert_eq!(run(&mut Game::with_ann(HALL, &[(main, script), (module, text)]), code), "3");
    });
}

#[test]
fn what_a_snippet_prints_goes_to_its_author_alone() {
    let lua = "log.warn('careful') for i = 1, 250 do print(i) end error('late')";
    let rhai = "log::warn(\"careful\"); for i in 1..=250 { print(i); } throw \"late\";";
    in_both([LUA, lua], [RHAI, rhai], |main, [script, code]| {
        let mut game = Game::with_ann(HALL, &[(main, script)]);
        let printed = game.intervene(Intervention::Snippet(code.into())).unwrap().unwrap().printed;
        assert_eq!(printed.lines[..2], [(Level::Warn, "careful".into()), (Level::Info, "1".into())]);
        assert_eq!((printed.lines.len(), printed.dropped, game.log()), (200, 51, vec![]));
    });
}

#[test]
fn a_snippet_is_a_transaction_like_any_handler() {
    let lua = "store.set('bank', 'gold', 5) room:broadcast('gift', 5) room.vars.rich = true\n";
    let rhai = "store::set(\"bank\", \"gold\", 5); room.broadcast(\"gift\", 5); room.vars.rich = true;\n";
    in_both([LUA, lua], [RHAI, rhai], |main, [script, code]| {
        let mut game = Game::with_ann(HALL, &[(main, script)]);
        run(&mut game, &format!("{code}trip()"));
        assert_eq!((game.ask("stored"), game.heard("Ann")), (json!(null), json!([])));
        run(&mut game, code);
        assert_eq!((game.heard("Ann"), game.ask("stored")), (json!([["gift", 5]]), json!(5)));
        assert_eq!(game.view("Ann")["vars"], json!({"rich": true}));
    });
}

#[test]
fn a_snippet_that_closes_its_room_is_still_answered() {
    in_both([LUA, "room:close() return 1"], [RHAI, "room.close(); 1"], |main, [script, code]| {
        let mut game = Game::with_ann(HALL, &[(main, script)]);
        assert_eq!((run(&mut game, code), game.heard("Ann")), ("1".into(), json!(["left closed"])));
    });
}

#[test]
fn in_a_zones_script_a_snippet_has_the_zone() {
    in_both([LUA, "{ zone.name, double(2) }"], [RHAI, "[zone.name, double(2)]"], |main, [script, code]| {
        let mut game = Game::new("extension = 'game'", &[(main, script)]);
        assert_eq!(told(game.intervene_in(ZONE_ROOM, Intervention::Snippet(code.into()))), "['test', 4]");
    });
}

#[test]
fn a_room_without_a_script_says_so() {
    on_script_stack(|| {
        let answer = Game::with_ann("[rooms.hall]", &[]).intervene(Intervention::Snippet("1".into()));
        assert_eq!(answer.unwrap_err(), Declined::NoScript);
    });
}
