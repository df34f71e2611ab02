//! The spatial index, messages to those nearby, and teleports.

mod rewind;

use serde_json::{Value as Json, json};

use crate::api::Case;
use crate::cases::cases;
use crate::harness::{Game, HALL, in_both, script_error};

/// Has Ann call a command that breaks, and checks that the log says why.
#[track_caller]
fn breaks(game: &mut Game, cmd: &str, args: Json, cause: &str) {
    assert_eq!(game.call("Ann", cmd, args), script_error());
    game.expect_log(&["Error: extensions/game/main.", cause]);
}

cases! {
    near_follows_moves_and_keeps_the_oldest_of_a_tie_first {
        lua: "
            local function add(kind, name, x, y, z) return room:add_entity(kind, { name = name, x = x, y = y, z = z }) end
            local function names(radius, kind)
                local found = ''
                for _, entity in room:near({ x = 0, y = 0 }, radius, kind) do found ..= entity.name end
                return found
            end
            local a, b, c = add('ant', 'a', 5, 0), add('bee', 'b', -3, 0, 4), add('ant', 'c', 1e9, -1e9)
            local before = { names(5), names(4.999), names(2e9), names(2e9, 'bee') }
            c.x, c.y, a.x = 0, 0.0001, nil
            room:remove_entity(b)
            return { before, { names(0.001), names(2e9) } }",
        rhai: r#"
            fn add(room, kind, name, x, y, z) { room.add_entity(kind, #{ name: name, x: x, y: y, z: z }) }
            fn names(room, radius, kind) { room.near(#{ x: 0, y: 0 }, radius, kind).reduce(|all, e| all + e.name, "") }
            fn cmd_run(room) {
                let a = add(room, "ant", "a", 5, 0, ());
                let b = add(room, "bee", "b", -3, 0, 4);
                let c = add(room, "ant", "c", 1e9, -1e9, ());
                let before = [names(room, 5, ()), names(room, 4.999, ()), names(room, 2e9, ()), names(room, 2e9, "bee")];
                c.x = 0; c.y = 0.0001; a.x = ();
                room.remove_entity(b);
                [before, [names(room, 0.001, ()), names(room, 2e9, ())]]
            }"#,
        play: |game| game.ask("run"),
        gives: [["ab", "", "abc", "b"], ["c", "c"]],
    }
    a_teleport_moves_and_is_counted {
        lua: "
            local bird, nest = room:add_entity('bird', { x = 0, y = 0, z = 9 }), room:add_entity('nest')
            room:teleport(nest, { x = 7, y = 8 })
            room:teleport(bird, { x = 1, y = 2, z = 3 })
            room:teleport(bird, nest)
            return #room:near(nest, 0)",
        rhai: r#"
            let bird = room.add_entity("bird", #{ x: 0, y: 0, z: 9 });
            let nest = room.add_entity("nest");
            room.teleport(nest, #{ x: 7, y: 8 });
            room.teleport(bird, #{ x: 1, y: 2, z: 3 });
            room.teleport(bird, nest);
            room.near(nest, 0).len()"#,
        play: |game| json!([game.ask("run"), game.view("Ann")["entities"]]),
        gives: [2, {
            "e.1": {"kind": "bird", "x": 7, "y": 8, "z": 0, "teleports": 2},
            "e.2": {"kind": "nest", "x": 7, "y": 8, "teleports": 1},
        }],
    }
    nobody_is_nearby_in_the_zone {
        lua: "room:broadcast('cry', nil, { near = { x = 0, y = 0 }, radius = 5 })",
        rhai: r#"room.broadcast("cry", (), #{ near: #{ x: 0, y: 0 }, radius: 5 })"#,
        play: |game| {
            assert_eq!(game.call_zone("Ann", "run", json!({})), script_error());
            game.expect_log(&["`near` is for rooms"]);
            game.heard("Ann")
        },
        gives: [],
    }
    rewind_gives_what_its_function_does {
        lua: "
            local calls = 0
            local first, second = room:rewind(user, function() calls += 1 return user.name, room.name end)
            return { first, second, calls }",
        rhai: "
            let calls = 0;
            let names = room.rewind(user, || { calls += 1; [user.name, room.name] });
            names + [calls]",
        play: |game| game.ask("run"),
        gives: ["Ann", "hall", 1],
    }
}

#[test]
fn a_teleport_that_is_refused_changes_nothing() {
    let lua = "
        function cmd_add(room, user, args) return room:add_entity('pawn', args).id end
        function cmd_jump(room, user, args) room:teleport(room:entity(args.id), args.to) end
        function cmd_nan(room) room:teleport(room:entity('e.1'), { x = 5, y = 0 / 0 }) end";
    let rhai = r#"
        fn cmd_add(room, user, args) { room.add_entity("pawn", args).id }
        fn cmd_jump(room, user, args) { room.teleport(room.entity(args.id), args.to); }
        fn cmd_nan(room) { room.teleport(room.entity("e.1"), #{ x: 5, y: 0.0 / 0.0 }); }"#;
    in_both([lua], [rhai], |main, [script]| {
        let mut game = Game::with_ann(HALL, &[(main, script)]);
        let full: Json = (0..254).map(|number| (format!("f{number}"), 1)).collect();
        for fields in [json!({"x": 1, "y": 2}), json!({"teleports": "many"}), full] {
            game.call("Ann", "add", fields);
        }
        let before = game.view("Ann");
        for (id, to, cause) in [
            ("e.1", json!({"x": 5, "y": 2e9}), "`position.y` must be a number within"),
            ("e.1", json!({"x": 5, "y": 5, "z": "up"}), "`position.z` must be a number within"),
            ("e.1", json!({"x": 5}), "`position` needs the numbers `x` and `y`"),
            ("e.2", json!({"x": 5, "y": 5}), "`teleports` must be an integer"),
            ("e.3", json!({"x": 5, "y": 5}), "256 fields at most"),
        ] {
            breaks(&mut game, "jump", json!({"id": id, "to": to}), cause);
        }
        breaks(&mut game, "nan", json!({}), "position.y is NaN");
        assert_eq!(game.view("Ann"), before);
    });
}

const CRIER_LUA: &str = "
    function describe() return { entities = { mine = { gives_sight = false } } } end
    function cmd_arrive(room, user, options)
        user.team = options.team
        for _, x in options.at do room:add_entity(options.kind or 'pawn', { x = x, y = 0 }, { owner = user }) end
        if options.watches then user:set_viewpoint({ x = options.watches, y = 0 }) end
    end
    function cmd_cry(room, user, args)
        if args.near == 'me' then args.near = room:entity('e.1') end
        if args.except then args.except = user end
        if args.to then args.to = { room:users()[2], room:users()[3] } end
        room:broadcast('cry', nil, args)
    end";
const CRIER_RHAI: &str = r#"
    fn describe() { #{ entities: #{ mine: #{ gives_sight: false } } } }
    fn cmd_arrive(room, user, options) {
        user.team = options.team;
        for x in options.at { room.add_entity(options.kind ?? "pawn", #{ x: x, y: 0 }, #{ owner: user }); }
        if options.watches != () { user.set_viewpoint(#{ x: options.watches, y: 0 }); }
    }
    fn cmd_cry(room, user, args) {
        if args.near == "me" { args.near = room.entity("e.1"); }
        if args.except != () { args.except = user; }
        if args.to != () { args.to = [room.users()[1], room.users()[2]]; }
        room.broadcast("cry", (), args);
    }"#;

#[test]
fn a_broadcast_reaches_those_with_an_eye_nearby_once() {
    let cast = [
        ("Ann", json!({"at": [0], "team": "red"})),
        ("Bob", json!({"at": [500, 10, -10], "team": "blue"})),
        ("Cat", json!({"at": [10.5], "team": "red"})),
        ("Miner", json!({"at": [0], "kind": "mine"})),
        ("Away", json!({"at": [0], "watches": 500})),
        ("Watcher", json!({"at": [], "watches": 3})),
    ];
    in_both([CRIER_LUA], [CRIER_RHAI], |main, [script]| {
        let mut game = Game::new(&format!("{HALL}view_radius = 10"), &[(main, script)]);
        for (name, options) in &cast {
            game.join(name, "hall");
            assert_eq!(game.call(name, "arrive", options.clone()), Json::Null, "{:?}", game.log());
        }
        for (options, expected) in [
            (json!({"near": "me"}), "Ann Bob Watcher"),
            (json!({"near": "me", "radius": 0}), "Ann"),
            (json!({"near": "me", "radius": 11, "team": "red"}), "Ann Cat"),
            (json!({"near": "me", "except": true}), "Bob Watcher"),
            (json!({"near": "me", "to": true}), "Bob"),
            (json!({"near": {"x": 500, "y": 6, "z": 8}}), "Bob Away"),
            (json!({"near": {"x": 500, "y": 6, "z": 9}}), ""),
        ] {
            game.call("Ann", "cry", options.clone());
            let names = cast.iter().map(|(name, _)| *name);
            let heard = names.flat_map(|name| vec![name; game.heard(name).as_array().unwrap().len()]);
            assert_eq!(heard.collect::<Vec<_>>().join(" "), expected, "{options}");
        }
    });
}

#[test]
fn a_broadcast_that_cannot_tell_who_is_nearby_reaches_nobody() {
    in_both([CRIER_LUA], [CRIER_RHAI], |main, [script]| {
        let mut game = Game::with_ann(HALL, &[(main, script)]);
        game.call("Ann", "arrive", json!({"at": [0]}));
        for (options, cause) in [
            (json!({"near": "me"}), "`near` needs a `radius`, since the room has no view_radius"),
            (json!({"radius": 5}), "`radius` needs `near`"),
            (json!({"near": "me", "radius": -1}), "`radius` must be 0 or more"),
            (json!({"near": {"x": "left", "y": 0}, "radius": 5}), "`near.x` must be a number"),
        ] {
            breaks(&mut game, "cry", options, cause);
        }
        assert_eq!(game.heard("Ann"), json!([]));
        game.call("Ann", "cry", json!({"near": "me", "radius": 5}));
        assert_eq!(game.heard("Ann"), json!([["cry", null]]));
    });
}
