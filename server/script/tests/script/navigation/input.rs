//! Maps as people save them, bad arguments, and limits.

use serde_json::{Value as Json, json};

use crate::harness::{Game, HALL, in_both, script_error};

/// `try` makes a call with the arguments `a`, `b` and `c`, of which `a` may name an entity.
const LUA: &str = "
    function on_create(room) room:add_entity('rat', { x = 0.5, y = 0.5 }) room:add_entity('ghost') end
    function cmd_load(room) room:set_grid(asset('map.txt')) end
    function cmd_try(room, user, args)
        local a = if args.entity then room:entity(args.entity) else args.a
        if args.f == 'set_grid' or args.f == 'set_blocked' or args.f == 'find_path' then return room[args.f](room, a, args.b) end
        return room[args.f](room, a, args.b, args.c)
    end
    function cmd_back(room, user, args) room:rewind(user, function() cmd_try(room, user, args) end) end";
const RHAI: &str = r#"
    fn on_create(room) { room.add_entity("rat", #{ x: 0.5, y: 0.5 }); room.add_entity("ghost"); }
    fn cmd_load(room) { room.set_grid(asset("map.txt")); }
    fn cmd_try(room, user, args) {
        let a = if args.entity != () { room.entity(args.entity) } else { args.a };
        switch args.f {
            "set_grid" => room.set_grid(a, args.b),
            "set_blocked" => room.set_blocked(a, args.b),
            "find_path" => room.find_path(a, args.b),
            "move_towards" => room.move_towards(a, args.b, args.c),
            "move_away" => room.move_away(a, args.b, args.c),
            "walk_to" => room.walk_to(a, args.b, args.c),
            "wander" => room.wander(a, args.b, args.c),
        }
    }
    fn cmd_back(room, user, args) { room.rewind(user, || cmd_try(room, user, args)); }"#;

fn in_a_game(zone: &str, map: &str, test: impl Fn(&mut Game) + Sync) {
    in_both([LUA], [RHAI], |main, [script]| {
        test(&mut Game::with_ann(zone, &[(main, script), ("game/map.txt", map)]));
    });
}

fn rows(game: &mut Game) -> Json {
    game.room_of("Ann").state()["navigation"]["grid"]["rows"].clone()
}

#[track_caller]
fn breaks(game: &mut Game, cmd: &str, args: Json, cause: &str) {
    assert_eq!(game.call("Ann", cmd, args), script_error(), "{cause}");
    game.expect_log(&["Error: extensions/game/main.", cause]);
}

#[test]
fn a_map_is_read_as_people_save_it() {
    in_a_game(HALL, "\u{feff}#é#\r\n#\r\n\r\n木.#\r\n", |game| {
        let expected = json!(["#.#", "#..", "...", "..#"]);
        game.ask("load");
        assert_eq!(rows(game), expected);
        for (map, obstacles) in [
            (json!("# #\n#\n\n  #"), "#"),
            (json!("\u{feff}#.#\r#\r\r..#\r\r"), "#"),
            (json!(["\u{feff}#.#\r", "#\r", "\r", "..#\r", ""]), "#"),
            (json!("█e\u{301}~\n█\n\n👩‍🌾#~\n\n"), "~█"),
            (json!("e\u{301}eé\n⛰\u{fe0f}\n\n..⛰"), "é⛰"),
        ] {
            game.call("Ann", "try", json!({"f": "set_grid"}));
            assert_eq!(rows(game), Json::Null);
            game.call("Ann", "try", json!({"f": "set_grid", "a": map, "b": {"obstacles": obstacles}}));
            assert_eq!(rows(game), expected, "{map}");
        }
    });
}

#[test]
fn cells_have_the_given_size_and_origin() {
    in_a_game(HALL, "", |game| {
        let options = json!({"cell_size": 3, "origin": {"x": -6, "y": 30}});
        game.call("Ann", "try", json!({"f": "set_grid", "a": ".#\n..", "b": options}));
        let search = json!({"f": "find_path", "a": {"x": -3.5, "y": 30}, "b": {"x": -0.5, "y": 33.5}});
        assert_eq!(game.call("Ann", "try", search), json!([{"x": -4.5, "y": 34.5}, {"x": -0.5, "y": 33.5}]));
    });
}

#[test]
fn a_bad_argument_is_named_and_changes_nothing() {
    let here = json!({"x": 1, "y": 0});
    let grid = |rows: Json, options: Json| json!({"f": "set_grid", "a": rows, "b": options});
    let of_rat = |f: &str, b: &Json, c: Json| json!({"f": f, "entity": "e.1", "b": b, "c": c});
    let large = [vec![".".repeat(1025)], vec![".".to_owned(); 1023]].concat();
    let mistakes = [
        (grid(json!("\r\n"), json!({})), "set_grid: `rows` has no cells"),
        (grid(json!([]), json!({})), "`rows` has no cells"),
        (grid(json!(7), json!({})), "`rows` must be text or a list"),
        (grid(json!([[0, 1]]), json!({})), "each of `rows` must be text"),
        (grid(json!([".", ".\n."]), json!({})), "row 2 of `rows` has a line break"),
        (grid(json!(".".repeat(4097)), json!({})), "4096 rows and 4096 columns at most"),
        (grid(json!(".\n".repeat(4097)), json!({})), "4096 rows and 4096 columns at most"),
        (grid(json!(format!(".{}.", "\n".repeat(5000))), json!({})), "4096 rows"),
        (grid(json!(large), json!({})), "1048576 cells at most, not 1025 by 1024"),
        (grid(json!("."), json!({"cell_size": 0})), "`cell_size` must be 0.001 or more"),
        (grid(json!(".."), json!({"cell_size": 1e9})), "must keep the grid within"),
        (grid(json!("."), json!({"cellsize": 2})), "`cell_size`"),
        (grid(json!("."), json!({"origin": {"x": 1}})), "`origin` needs the numbers `x` and `y`"),
        (grid(json!("."), json!({"origin": {"x": 2e8, "y": 0}})), "`origin` must be within"),
        (grid(json!("."), json!({"obstacles": "#".repeat(65)})), "`obstacles` may have 64 letters"),
        (json!({"f": "set_blocked", "a": {"x": 2, "y": 0}, "b": true}), "`position` is outside the grid"),
        (json!({"f": "find_path", "a": here, "b": {"x": "far", "y": 0}}), "`to.x` must be a number"),
        (json!({"f": "walk_to", "entity": "e.2", "b": here, "c": 1}), "`entity` needs the numbers"),
        (of_rat("move_towards", &here, json!(-1)), "move_towards: `distance` must be 0 or more"),
        (of_rat("move_away", &json!({"y": 1}), json!(1)), "`from` needs the numbers `x` and `y`"),
        (of_rat("walk_to", &Json::Null, json!(1)), "`target` must be an entity or a map"),
        (of_rat("wander", &json!(1), json!({"around": here})), "`around` needs a `radius`"),
        (of_rat("wander", &json!(1), json!({"radius": -1})), "`radius` must be 0 or more"),
    ];
    in_a_game(HALL, "..", |game| {
        breaks(game, "try", json!({"f": "set_blocked", "a": here, "b": true}), "call `set_grid` first");
        game.ask("load");
        let before = game.room_of("Ann").state();
        for (args, cause) in &mistakes {
            // The log says the same thing only once in a while.
            game.pass(120.0);
            breaks(game, "try", args.clone(), cause);
        }
        for f in ["move_towards", "move_away", "walk_to"] {
            breaks(game, "back", of_rat(f, &here, json!(1)), "cannot be changed inside `rewind`");
        }
        breaks(game, "back", of_rat("wander", &json!(1), json!({"radius": 1})), "inside `rewind`");
        assert_eq!(game.room_of("Ann").state(), before);
    });
}

/// A hall of this size, and a passage beside it that is entered at the far end.
fn detour(side: usize) -> (String, Json) {
    let map = format!("{}#.\n", ".".repeat(side)).repeat(side - 1) + ".".repeat(side + 2).as_str();
    (map, json!({"f": "find_path", "a": {"x": side - 1, "y": 0}, "b": {"x": side + 1, "y": 0}}))
}

#[test]
fn a_search_past_its_bound_gives_nothing_and_a_warning() {
    let (map, search) = detour(450);
    in_a_game(HALL, &map, |game| {
        game.ask("load");
        assert_eq!(game.call("Ann", "try", search.clone()), Json::Null);
        game.expect_log(&["Warn: a search for a path gave up after 65536 cells"]);
    });
}

#[test]
fn a_search_counts_against_the_time_of_its_handler() {
    let (map, search) = detour(80);
    in_a_game(&format!("{HALL}[limits]\nhandler_ms = 1"), &map, |game| {
        game.ask("load");
        breaks(game, "try", search.clone(), "`cmd_try` ran out of time");
        let walk = json!({"f": "walk_to", "entity": "e.1", "b": search["b"], "c": 1});
        game.pass(120.0);
        breaks(game, "try", walk, "`cmd_try` ran out of time");
    });
}
