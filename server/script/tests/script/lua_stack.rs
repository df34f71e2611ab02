//! Values as they cross Luau's stack: in coroutines, near limits, and where a flush skips what is unchanged.

use serde_json::{Value as Json, json};

use crate::harness::{Game, HALL, script_error};
use crate::lua::{check_errors, check_results, game_running};

#[test]
fn a_flush_notices_the_smallest_change() {
    let changes = [
        ("v.a = 1", json!({"a": 1})),
        ("v.a = 1.5", json!({"a": 1.5})),
        ("v.a = '1.5'", json!({"a": "1.5"})),
        ("v.a = '1.6'", json!({"a": "1.6"})),
        ("v.a, v.b = nil, '1.6'", json!({"b": "1.6"})),
        ("v.b = true", json!({"b": true})),
        ("v.b = false", json!({"b": false})),
        ("v.b = null", json!({})),
        ("v.b = {}", json!({"b": {}})),
        ("v.b = list()", json!({"b": []})),
        ("v.b.k = 1", json!({"b": {"k": 1}})),
        ("v.b.k = nil", json!({"b": []})),
        ("v.b = {}", json!({"b": {}})),
        ("v.b = { 1, 2 }", json!({"b": [1, 2]})),
        ("v.b = { [2] = 1, [1] = 2 }", json!({"b": [2, 1]})),
        ("v.b[3] = null", json!({"b": [2, 1, null]})),
        ("v.b[3] = nil", json!({"b": [2, 1]})),
        ("v.b = { { { x = 1 } } }", json!({"b": [[{"x": 1}]]})),
        ("v.b[1][1].x = 2", json!({"b": [[{"x": 2}]]})),
        ("v.b = buffer.create(1)", json!({"b": {"$bytes": "AA=="}})),
        ("buffer.writeu8(v.b, 0, 1)", json!({"b": {"$bytes": "AQ=="}})),
    ];
    let steps: String = changes.iter().map(|(change, _)| format!("function(v) {change} end, ")).collect();
    let mut game = game_running(HALL, &format!("if args.n then ({{ {steps} }})[args.n](room.vars) end"));
    for (index, (change, vars)) in changes.iter().enumerate() {
        for args in [json!({"n": index + 1}), json!({})] {
            game.call("Ann", "run", args);
            assert_eq!(game.view("Ann")["vars"], *vars, "{change}");
        }
    }
    assert_eq!(game.log(), [""; 0]);
}

#[test]
fn what_cannot_be_sent_is_not_taken_for_unchanged() {
    let spoilers = [
        ("v.list.k = 1", "room.vars.list is neither a list"),
        ("v.list = { [2] = 1 }", "room.vars.list is neither a list"),
        ("v.map[1.5] = 1", "room.vars.map is neither a list"),
        ("v.map.k = 0 / 0", "room.vars.map.k is NaN"),
        ("v.map.k = v", "room.vars.map.k is a table that contains itself"),
    ];
    for (spoiler, cause) in spoilers {
        let body = format!(
            "local v = room.vars if v.map then {spoiler} else v.map, v.list = {{ k = 1 }}, {{ 1 }} end"
        );
        let mut game = game_running(HALL, &body);
        game.ask("run");
        game.ask("run");
        game.expect_log(&[cause]);
        assert_eq!(game.view("Ann")["vars"], json!({"map": {"k": 1}, "list": [1]}));
    }
}

#[test]
fn a_handler_that_the_script_replaces_is_found_anew() {
    let mut game = game_running(HALL, "cmd_run = function() cmd_run = nil return 2 end return 1");
    assert_eq!([game.ask("run"), game.ask("run"), game.ask("run")], [json!(1), json!(2), script_error()]);
    game.expect_log(&["there is no function `cmd_run`"]);
}

#[test]
fn a_coroutine_reads_and_writes_on_its_own_stack() {
    let body = "local step = coroutine.wrap(function(box)
            while true do
                box.x += 1
                box.bag = { box.x, room:entities()[1].kind }
                coroutine.yield(box.bag, user.name, room:entity(box.id) == box)
            end
        end)
        local box = room:add_entity('box', { x = 0, y = 0 })
        step(box)
        box.x *= 10
        return { step() }";
    check_results(&[(body, json!([[11, "box"], "Ann", true]))]);
}

#[test]
fn values_cross_at_every_depth_of_the_call_stack() {
    let body = "local deep = 'end'
        for _ = 1, 60 do deep = { deep } end
        local function down(levels)
            store.set('c', 'k', deep)
            local back = store.get('c', 'k')
            for _ = 1, 60 do back = back[1] end
            return if levels == 0 then back else down(levels - 1) .. ''
        end
        return coroutine.wrap(down)(40)";
    let mut game = game_running(&format!("[limits]\nhandler_ms = 10000\n{HALL}"), body);
    assert_eq!(game.ask("run"), "end", "{:#?}", game.log());
}

#[test]
fn arguments_come_back_as_they_went() {
    let args =
        json!({"": "", "nul\0": "a\0b", "none": {"$bytes": ""}, "mixed": [null, [], {}, -1, 0.5, true, "é"]});
    assert_eq!(game_running(HALL, "return args").call("Ann", "run", args.clone()), args);
}

#[test]
fn only_a_handle_passes_for_one() {
    let forged = "local fake = newproxy(true) getmetatable(fake).__type = typeof(user)";
    check_results(&[(
        "return { type(user), typeof(user), pcall(function() return room == user end) }",
        json!(["userdata", "Handle", true, false]),
    )]);
    check_errors(
        HALL,
        &[
            (&format!("{forged} user.send(fake, 'hi')"), "call it with a colon"),
            (&format!("{forged} room:remove_entity(fake)"), "remove_entity: entity is a userdata"),
            ("user.send(room, 'hi')", "call it with a colon"),
            ("user.send()", "call it with a colon"),
            ("return room['\\255']", "the keys of a room are names, not text"),
            ("room[nil] = 1", "the keys of a room are names, not nil"),
        ],
    );
}

#[test]
fn a_read_that_does_not_fit_ends_the_handler_and_no_more() {
    let script = "function on_create(room) room.state.box = room:add_entity('box', { text = string.rep('x', 5e4) }) end
        function cmd_fill(room)
            local kept, box = table.create(1000), room.state.box
            for n = 1, 1000 do box.text = n .. box.text kept[n] = box.text end
        end
        function cmd_look(room) return room.state.box.kind end";
    let zone = format!("[limits]\nscript_memory_mb = 4\nhandler_ms = 10000\n{HALL}");
    let mut game = Game::with_ann(&zone, &[("game.lua", script)]);
    assert_eq!(game.ask("fill"), script_error());
    game.expect_log(&["`cmd_fill` ran out of memory"]);
    assert_eq!(game.ask("look"), Json::from("box"));
}
