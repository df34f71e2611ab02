//! Moving entities, lines of sight and paths.

mod input;
pub mod lasting;

use serde_json::json;

use crate::api::Case;
use crate::cases::cases;

cases! {
    moves_are_straight_and_stop_at_the_target {
        lua: "
            local ant, crumb = room:add_entity('ant', { x = 0, y = 0 }), room:add_entity('crumb', { x = 0, y = 8 })
            local seen = { room:distance(ant, { x = 3, y = 4, z = 12 }) }
            for _ = 1, 3 do table.insert(seen, { room:move_towards(ant, crumb, 5), ant.y }) end
            table.insert(seen, { room:move_away(ant, { x = -4, y = 8 }, 2.5), ant.x })
            room:move_away(crumb, crumb, 2)
            table.insert(seen, math.round(room:distance(crumb, { x = 0, y = 8 }) * 1000))
            return seen",
        rhai: r#"
            let ant = room.add_entity("ant", #{ x: 0, y: 0 });
            let crumb = room.add_entity("crumb", #{ x: 0, y: 8 });
            let seen = [room.distance(ant, #{ x: 3, y: 4, z: 12 }).to_int()];
            for n in 0..3 { seen.push([room.move_towards(ant, crumb, 5), ant.y.to_int()]); }
            seen.push([room.move_away(ant, #{ x: -4, y: 8 }, 2.5), ant.x]);
            room.move_away(crumb, crumb, 2);
            seen + [(room.distance(crumb, #{ x: 0, y: 8 }) * 1000).round().to_int()]"#,
        play: |game| game.ask("run"),
        gives: [13, [false, 5], [true, 8], [true, 8], [true, 2.5], 2000],
    }
    height_changes_only_if_both_have_one {
        lua: "
            local bat = room:add_entity('bat', { x = 0, y = 0, z = 0.5 })
            local level = { room:move_towards(bat, { x = 0.5, y = 0 }, 9), bat.z }
            local rising = { room:move_towards(bat, { x = 0.5, y = 0, z = 8.5 }, 2), bat.z }
            room:move_away(bat, { x = 0.5, y = 0, z = 8.5 }, 1)
            return { level, rising, bat.z }",
        rhai: r#"
            let bat = room.add_entity("bat", #{ x: 0, y: 0, z: 0.5 });
            let level = [room.move_towards(bat, #{ x: 0.5, y: 0 }, 9), bat.z];
            let rising = [room.move_towards(bat, #{ x: 0.5, y: 0, z: 8.5 }, 2), bat.z];
            room.move_away(bat, #{ x: 0.5, y: 0, z: 8.5 }, 1);
            [level, rising, bat.z]"#,
        play: |game| game.ask("run"),
        gives: [[true, 0.5], [false, 2.5], 1.5],
    }
    a_move_slides_along_a_wall_and_ends_in_a_corner {
        lua: "
            room:set_grid({ '.#.', '.#.', '.#.' })
            local rat = room:add_entity('rat', { x = 0.5, y = 0.5 })
            local slid = { room:move_towards(rat, { x = 2.5, y = 1.5 }, 1e6), rat.x, rat.y }
            local cat = { x = 0, y = 0 }
            return { slid, room:move_away(rat, cat, 50), room:move_away(rat, cat, 50), rat.x, rat.y }",
        rhai: r#"
            room.set_grid([".#.", ".#.", ".#."]);
            let rat = room.add_entity("rat", #{ x: 0.5, y: 0.5 });
            let slid = [room.move_towards(rat, #{ x: 2.5, y: 1.5 }, 1e6), rat.x, rat.y];
            let cat = #{ x: 0, y: 0 };
            [slid, room.move_away(rat, cat, 50), room.move_away(rat, cat, 50), rat.x, rat.y]"#,
        play: |game| game.ask("run"),
        gives: [[false, 0.984375, 1.5], true, false, 0.984375, 2.984375],
    }
    a_door_opens_a_line_and_a_path {
        lua: "
            local west, door, east = { x = 0.5, y = 0.5 }, { x = 1.5, y = 0.5 }, { x = 2.5, y = 0.5 }
            local function look()
                return { room:is_blocked(door), room:line_of_sight(west, east), room:find_path(west, east) or 'none' }
            end
            room:set_grid('.#.\\n.#.')
            local shut = look()
            room:set_blocked({ x = 1, y = 1 }, false)
            local around = look()
            room:set_grid(nil)
            return { shut, around, look() }",
        rhai: r#"
            fn look(room) {
                let west = #{ x: 0.5, y: 0.5 };
                let east = #{ x: 2.5, y: 0.5 };
                [room.is_blocked(#{ x: 1.5, y: 0.5 }), room.line_of_sight(west, east), room.find_path(west, east) ?? "none"]
            }
            fn cmd_run(room) {
                room.set_grid(".#.\n.#.");
                let shut = look(room);
                room.set_blocked(#{ x: 1, y: 1 }, false);
                let around = look(room);
                room.set_grid(());
                [shut, around, look(room)]
            }"#,
        play: |game| game.ask("run"),
        gives: [
            [true, false, "none"],
            [true, false, [{"x": 0.5, "y": 1.5}, {"x": 2.5, "y": 1.5}, {"x": 2.5, "y": 0.5}]],
            [false, true, [{"x": 2.5, "y": 0.5}]],
        ],
    }
    a_walker_steps_out_of_a_door_that_closes_on_it_and_goes_on {
        lua: "
            room:set_grid({ '.#.', '.#.', '...' })
            local guard, post, seen = room:add_entity('guard', { x = 0.5, y = 0.5 }), { x = 2.5, y = 0.5 }, {}
            local function walk(distance) table.insert(seen, { room:walk_to(guard, post, distance), guard.x, guard.y }) end
            walk(1) walk(2)
            room:set_blocked(guard, true)
            walk(0.25) walk(9)
            post = { x = 0.5, y = 0.5 }
            walk(9)
            return seen",
        rhai: r#"
            fn walk(room, guard, x, distance) { [room.walk_to(guard, #{ x: x, y: 0.5 }, distance), guard.x, guard.y] }
            fn cmd_run(room) {
                room.set_grid([".#.", ".#.", "..."]);
                let guard = room.add_entity("guard", #{ x: 0.5, y: 0.5 });
                let seen = [walk(room, guard, 2.5, 1), walk(room, guard, 2.5, 2)];
                room.set_blocked(guard, true);
                seen + [walk(room, guard, 2.5, 0.25), walk(room, guard, 2.5, 9), walk(room, guard, 0.5, 9)]
            }"#,
        play: |game| game.ask("run"),
        gives: [
            ["walking", 0.5, 1.5], ["walking", 1.5, 2.5], ["walking", 1.75, 2.5], ["arrived", 2.5, 0.5],
            ["unreachable", 2.5, 0.5],
        ],
    }
    a_wanderer_turns_gently_roams_its_circle_and_comes_home_around_a_wall {
        lua: "
            local hen, coop = room:add_entity('hen', { x = 0, y = 0 }), { x = 0, y = 0 }
            local last, older, shortest, farthest = nil, nil, 2, 0
            for _ = 1, 500 do
                older, last = last, { x = hen.x, y = hen.y }
                room:wander(hen, 1, { radius = 30 })
                if older then shortest = math.min(shortest, room:distance(older, hen)) end
                farthest = math.max(farthest, room:distance(hen, coop))
            end
            room:set_grid({ '.#.', '.#.', '...' })
            room:teleport(hen, { x = 2.5, y = 0.5 })
            coop = { x = 0.5, y = 0.5 }
            for _ = 1, 40 do room:wander(hen, 0.25, { around = coop, radius = 0.5 }) end
            return { shortest > 1.9, farthest > 20 and farthest <= 30, room:distance(hen, coop) <= 0.5 }",
        rhai: r#"
            let hen = room.add_entity("hen", #{ x: 0, y: 0 });
            let last = (); let shortest = 2.0; let farthest = 0.0;
            for n in 0..500 {
                let older = last;
                last = #{ x: hen.x, y: hen.y };
                room.wander(hen, 1, #{ radius: 30 });
                if older != () { shortest = min(shortest, room.distance(older, hen)); }
                farthest = max(farthest, room.distance(hen, #{ x: 0, y: 0 }));
            }
            room.set_grid([".#.", ".#.", "..."]);
            room.teleport(hen, #{ x: 2.5, y: 0.5 });
            let coop = #{ x: 0.5, y: 0.5 };
            for n in 0..40 { room.wander(hen, 0.25, #{ around: coop, radius: 0.5 }); }
            [shortest > 1.9, farthest > 20.0 && farthest <= 30.0, room.distance(hen, coop) <= 0.5]"#,
        play: |game| game.ask("run"),
        gives: [true, true, true],
    }
}
