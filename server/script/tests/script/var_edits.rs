//! An operator changes one var, and the script and the clients both see exactly that.

use innkeep_core::id::UserId;
use innkeep_core::room::{Declined, Intervention, VarEdit};
use innkeep_core::value::{BadPlace, Change, Value};
use serde_json::{Value as Json, json};

use crate::harness::{Game, HALL, in_both, on_script_stack, path};

const LUA: &str = "
    function on_join(room, user)
        room.vars = { rules = { a = 1, b = 2 }, board = { 'x', 'o' }, speed = 1.5 }
        room.state.board, user.vars.score = room.vars.board, 1
    end
    function cmd_look(room, user) return { room.vars, user.vars } end
    function cmd_kept(room) return room.state.board end
    function cmd_freeze(room) table.freeze(room.vars.rules) end";
const RHAI: &str = "
    fn on_join(room, user) {
        room.vars = #{ rules: #{ a: 1, b: 2 }, board: [\"x\", \"o\"], speed: 1.5 };
        user.vars.score = 1;
    }
    fn cmd_look(room, user) { [room.vars, user.vars] }
    fn cmd_half(room) { room.vars.speed / 2 }";

fn value(json: Json) -> Value {
    serde_json::from_value(json).unwrap()
}

fn set(steps: Json, to: Json) -> VarEdit {
    VarEdit { user: None, path: path(steps), change: Change::Set(value(to)), expected: None }
}

fn remove(steps: Json) -> VarEdit {
    VarEdit { change: Change::Remove, ..set(steps, Json::Null) }
}

fn edit(game: &mut Game, edit: VarEdit) -> Result<(), Declined> {
    game.intervene(Intervention::EditVar(edit)).map(drop)
}

/// The room's vars, on which the client and the script must agree.
fn vars(game: &mut Game) -> Json {
    let seen = game.view("Ann")["vars"].clone();
    assert_eq!((&game.ask("look")[0], &game.view("Ann")["vars"]), (&seen, &seen));
    seen
}

#[test]
fn an_edit_replaces_exactly_one_place() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut game = Game::with_ann(HALL, &[(main, script)]);
        let bytes = json!({"$bytes": "AQI="});
        for (change, key, expected) in [
            (set(json!(["rules", "a"]), json!(5)), "rules", json!({"a": 5, "b": 2})),
            (set(json!(["rules"]), json!({"c": [3]})), "rules", json!({"c": [3]})),
            (set(json!(["rules"]), bytes.clone()), "rules", bytes),
            (set(json!(["rules"]), json!({"d": 4})), "rules", json!({"d": 4})),
            (set(json!(["rules", "d"]), json!(null)), "rules", json!({})),
            (remove(json!(["rules"])), "rules", json!(null)),
            (set(json!(["board", 0]), json!(null)), "board", json!([null, "o"])),
            (set(json!(["board", 2]), json!("z")), "board", json!([null, "o", "z"])),
            (remove(json!(["board", 0])), "board", json!(["o", "z"])),
            (remove(json!(["board", 1])), "board", json!(["o"])),
            (remove(json!(["board", 0])), "board", json!([])),
        ] {
            edit(&mut game, change).unwrap();
            assert_eq!(vars(&mut game)[key], expected, "{main}");
        }
        edit(&mut game, set(json!([]), json!({"only": true}))).unwrap();
        assert_eq!(vars(&mut game), json!({"only": true}));

        let user = Some(game.user("Ann"));
        edit(&mut game, VarEdit { user, ..set(json!(["score"]), json!(9)) }).unwrap();
        assert_eq!(game.view("Ann")["users"]["<Ann>"]["vars"], json!({"score": 9}));
        assert_eq!((game.ask("look")[1].clone(), game.log()), (json!({"score": 9}), vec![]));
    });
}

#[test]
fn a_bad_edit_changes_nothing() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut game = Game::with_ann(&format!("{HALL}[limits]\nvars_bytes = 1000"), &[(main, script)]);
        let (before, bad) = (vars(&mut game), Declined::BadPlace);
        let deep = (0..64).fold(json!(1), |inner, _| json!([inner]));
        let expecting = |old| VarEdit { expected: Some(value(old)), ..set(json!(["rules", "a"]), json!(7)) };
        for (change, why) in [
            (set(json!(["none", "a"]), json!(1)), bad(BadPlace::Missing)),
            (set(json!(["board", 3]), json!(1)), bad(BadPlace::Missing)),
            (remove(json!(["board", 2])), bad(BadPlace::Missing)),
            (set(json!(["rules", 0]), json!(1)), bad(BadPlace::Missing)),
            (set(json!(["$bytes"]), json!("AA==")), bad(BadPlace::ReservedKey)),
            (set(json!(["deep"]), deep), bad(BadPlace::TooDeep)),
            (set(json!([]), json!([1])), bad(BadPlace::NotAMap)),
            (set(json!(["long"]), json!("x".repeat(1000))), Declined::TooLarge { limit_bytes: 1000 }),
            (VarEdit { user: Some(UserId(99)), ..set(json!(["a"]), json!(1)) }, Declined::NotAMember),
            (expecting(json!(2)), Declined::Changed),
            (expecting(json!(null)), Declined::Changed),
        ] {
            assert_eq!(edit(&mut game, change), Err(why));
        }
        assert_eq!(vars(&mut game), before);
        edit(&mut game, expecting(json!(1.0))).unwrap();
    });
}

#[test]
fn lua_keeps_its_references_and_a_frozen_table_is_no_obstacle() {
    on_script_stack(|| {
        let mut game = Game::with_ann(HALL, &[("game.lua", LUA)]);
        edit(&mut game, set(json!(["board", 1]), json!("x"))).unwrap();
        assert_eq!(game.ask("kept"), json!(["x", "x"]));
        game.ask("freeze");
        edit(&mut game, set(json!(["rules", "a"]), json!(3))).unwrap();
        assert_eq!(vars(&mut game)["rules"], json!({"a": 3, "b": 2}));
    });
}

#[test]
fn a_float_stays_a_float_in_rhai() {
    on_script_stack(|| {
        let mut game = Game::with_ann(HALL, &[("game.rhai", RHAI)]);
        edit(&mut game, set(json!(["speed"]), json!(3))).unwrap();
        assert_eq!(game.ask("half"), 1.5);
    });
}
