//! What each member is sent of the entities.

mod chance;
mod histories;
mod model;
mod pace;
mod puppet;
mod seeing;
mod stage;

use serde_json::{Value as Json, json};

use crate::api::Case;
use crate::cases::cases;
use crate::harness::{Game, script_error};

const WIDE_HALL: &str = "[rooms.hall]\nextension = 'game'\nview_radius = 10\n";

fn kinds_seen(game: &Game, name: &str) -> Json {
    let view = game.view(name);
    view["entities"].as_object().unwrap().values().map(|entity| entity["kind"].clone()).collect()
}

/// Has Ann call `run` with each number, which must break with that cause.
fn breaks_with(game: &mut Game, causes: &[&str]) -> Json {
    for (number, cause) in causes.iter().enumerate() {
        assert_eq!(game.call("Ann", "run", json!({"n": number})), script_error());
        game.expect_log(&["Error: extensions/game/main.", cause]);
    }
    kinds_seen(game, "Ann")
}

cases! {
    an_entity_hidden_by_the_handler_that_makes_it_is_never_seen {
        lua: r#"
            function cmd_run(room, user)
                local trap, mine = room:add_entity("trap", {}), room:add_entity("mine", {})
                user.team = "red"
                room:hide(trap, user)
                room:hide(mine, { team = "red" })
                return { room:sees(user, trap), room:sees(room:users()[2], trap) }
            end
            function cmd_show(room, user)
                for _, entity in room:entities() do room:show(entity, user) end
            end"#,
        rhai: r#"
            fn cmd_run(room, user) {
                let trap = room.add_entity("trap", #{});
                let mine = room.add_entity("mine", #{});
                user.team = "red";
                room.hide(trap, user);
                room.hide(mine, #{ team: "red" });
                [room.sees(user, trap), room.sees(room.users()[1], trap)]
            }
            fn cmd_show(room, user) { for entity in room.entities() { room.show(entity, user); } }"#,
        play: |game| {
            game.join("Bob", "hall");
            let (sees, hidden) = (game.ask("run"), kinds_seen(game, "Ann"));
            game.ask("show");
            json!([sees, hidden, kinds_seen(game, "Ann"), kinds_seen(game, "Bob")])
        },
        gives: [[false, true], [], ["trap"], ["trap", "mine"]],
    }
    a_viewpoint_gives_sight_to_one_who_owns_nothing {
        lua: r#"
            local far = room:add_entity("far", { x = 100, y = 0 })
            room:add_entity("home", { x = 0, y = 0 })
            local before = room:sees(user, far)
            user:set_viewpoint({ x = 80, y = 0 }, 20)
            return { before, room:sees(user, far) }"#,
        rhai: r#"
            let far = room.add_entity("far", #{ x: 100, y: 0 });
            room.add_entity("home", #{ x: 0, y: 0 });
            let before = room.sees(user, far);
            user.set_viewpoint(#{ x: 80, y: 0 }, 20);
            [before, room.sees(user, far)]"#,
        play: |game| {
            game.configure(WIDE_HALL).unwrap();
            json!([game.ask("run"), kinds_seen(game, "Ann")])
        },
        gives: [[false, true], ["far"]],
    }
    bad_viewpoints_and_parties_are_errors {
        lua: r#"
            local entity = room:entities()[1] or room:add_entity("rock", {})
            if args.n == 0 then user:set_viewpoint({ x = 1 }) end
            if args.n == 1 then user:set_viewpoint({ x = 1, y = 1e12 }) end
            if args.n == 2 then user:set_viewpoint({ x = 1, y = 1, z = "up" }) end
            if args.n == 3 then user:set_viewpoint(entity, 0) end
            if args.n == 4 then room:hide(entity, "red") end
            room:remove_entity(entity)
            room:hide(entity, user)"#,
        rhai: r#"
            let entity = room.entities().get(0) ?? room.add_entity("rock", #{});
            if args.n == 0 { user.set_viewpoint(#{ x: 1 }); }
            if args.n == 1 { user.set_viewpoint(#{ x: 1, y: 1e12 }); }
            if args.n == 2 { user.set_viewpoint(#{ x: 1, y: 1, z: "up" }); }
            if args.n == 3 { user.set_viewpoint(entity, 0); }
            if args.n == 4 { room.hide(entity, "red"); }
            room.remove_entity(entity);
            room.hide(entity, user);"#,
        play: |game| breaks_with(game, &[
            "`position` needs", "`position.y` must", "`position.z` must", "`radius` must be from", "`from` must be", "is gone",
        ]),
        gives: [],
    }
}

#[test]
fn a_failed_reload_leaves_the_rules_the_hiding_and_the_viewpoints_as_they_were() {
    let lua = [
        r#"function describe() return { entities = { rock = { fields = { gold = "nobody" } } } } end
        function on_join(room, user)
            room:add_entity("rock", { x = 0, y = 0, gold = 5 })
            user:set_viewpoint({ x = 0, y = 0 })
        end
        function cmd_run(room) room:entities()[1].gold += 1 end"#,
        r#"function on_reload(room)
            room:hide(room:entities()[1], room:users()[1])
            room:users()[1]:set_viewpoint({ x = 99, y = 0 })
            error("no")
        end"#,
    ];
    let rhai = [
        r#"fn describe() { #{ entities: #{ rock: #{ fields: #{ gold: "nobody" } } } } }
        fn on_join(room, user) {
            room.add_entity("rock", #{ x: 0, y: 0, gold: 5 });
            user.set_viewpoint(#{ x: 0, y: 0 });
        }
        fn cmd_run(room) { let rock = room.entities()[0]; rock.gold += 1; }"#,
        r#"fn on_reload(room) {
            let user = room.users()[0];
            room.hide(room.entities()[0], user);
            user.set_viewpoint(#{ x: 99, y: 0 });
            throw "no";
        }"#,
    ];
    crate::harness::in_both(lua, rhai, |path, [good, bad]| {
        let mut game = Game::with_ann(WIDE_HALL, &[(path, good)]);
        game.edit(path, bad).unwrap();
        game.ask("run");
        assert!(!game.is_up_to_date("Ann"));
        assert_eq!(game.view("Ann")["entities"], json!({"e.1": {"kind": "rock", "x": 0, "y": 0}}));
        assert_eq!(game.events("Ann"), json!([]));
    });
}
