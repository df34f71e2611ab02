//! The grid, routes and headings through reloads, restarts and crashes.

use serde_json::json;

use crate::harness::in_both;
use crate::harness::rig::{PERSISTENT, Rig, setup};

/// A fox hunts a hen, which wanders beyond a wall with a door.
pub const LUA: &str = "
    function on_create(room)
        room:set_grid({ '....#.....', '.##.#.....', '.#..#.#...', '.#.##.#...', '.#....#...' })
        room:add_entity('fox', { x = 0.5, y = 4.5 })
        room:add_entity('hen', { x = 8.5, y = 2.5 })
    end
    function on_tick(room)
        room:wander(room:entity('e.2'), 0.2, { radius = 3 })
        room.vars.fox = room:walk_to(room:entity('e.1'), room:entity('e.2'), 0.25)
    end
    function cmd_door(room)
        local door = { x = 4, y = 4 }
        room:set_blocked(door, not room:is_blocked(door))
    end";
pub const RHAI: &str = r#"
    fn on_create(room) {
        room.set_grid(["....#.....", ".##.#.....", ".#..#.#...", ".#.##.#...", ".#....#..."]);
        room.add_entity("fox", #{ x: 0.5, y: 4.5 });
        room.add_entity("hen", #{ x: 8.5, y: 2.5 });
    }
    fn on_tick(room) {
        room.wander(room.entity("e.2"), 0.2, #{ radius: 3 });
        room.vars.fox = room.walk_to(room.entity("e.1"), room.entity("e.2"), 0.25);
    }
    fn cmd_door(room) {
        let door = #{ x: 4, y: 4 };
        room.set_blocked(door, !room.is_blocked(door));
    }"#;

#[test]
fn a_hunt_goes_the_same_way_through_reloads_and_restarts() {
    let lua = "function on_reload(room) room:set_grid('#') room:wander(room:entity('e.1'), 0, { radius = 1 }) error('spoilt') end";
    let rhai = r##"fn on_reload(room) { room.set_grid("#"); room.wander(room.entity("e.1"), 0, #{ radius: 1 }); throw "spoilt"; }"##;
    in_both([LUA, lua], [RHAI, rhai], |main, [script, failing]| {
        let [mut calm, mut troubled] = [(); 2].map(|()| Rig::with_ann(PERSISTENT, main, script));
        for round in 1..=8 {
            troubled = troubled.restarted();
            troubled.update(setup(PERSISTENT, main, &format!("{script}{}", "\n".repeat(round))));
            for rig in [&mut calm, &mut troubled] {
                rig.pass(0.5);
            }
            assert_eq!(troubled.room.state()["entities"], calm.room.state()["entities"], "{round}");
        }
        let before = troubled.room.state();
        troubled.update(setup(PERSISTENT, main, &format!("{script}\n{failing}")));
        assert!(troubled.log().iter().any(|line| line.contains("spoilt")));
        assert_eq!(troubled.room.state(), before);
        assert!(before["entities"]["e.1"]["x"].as_f64().unwrap() > 5.0, "{before}");
    });
}

#[test]
fn the_grid_its_doors_and_homes_outlast_a_crash() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut rig = Rig::with_ann(PERSISTENT, main, script);
        rig.ask("door");
        rig.pass(10.0);
        let mut rig = rig.after_crash();
        rig.pass(0.1);
        let state = rig.room.state();
        assert_eq!(state["navigation"]["grid"]["rows"][4], ".#..#.#...");
        assert_eq!(state["navigation"]["homes"], json!({"e.2": {"x": 8.5, "y": 2.5}}));
        assert_eq!(state["vars"]["fox"], "unreachable");
    });
}
