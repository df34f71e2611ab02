//! Inputs, ownership and the writes of owners.

mod inputs;
mod nearby;
mod owners;
mod stage;
mod writes;

use serde_json::json;

use crate::api::Case;
use crate::cases::cases;

cases! {
    an_input_runs_at_the_next_tick_before_on_tick {
        lua: r#"
            function on_input(room, user, input, dt) room.vars.last = { user.name, input.dx, dt } end
            function on_tick(room) room.vars.first = room.vars.first or room.vars.last end"#,
        rhai: r#"
            fn on_input(room, user, input, dt) { room.vars.last = [user.name, input.dx, dt]; }
            fn on_tick(room) { room.vars.first = room.vars.first ?? room.vars.last; }"#,
        play: |game| {
            let input = json!({"op": "input", "input": {"dx": 3}});
            let without_ticks = game.request("Ann", input.clone());
            game.join("Ann", "table");
            json!([without_ticks, game.request("Ann", input), game.view("Ann")["vars"]["first"]])
        },
        gives: [{"error": "unknown_command: this room takes no inputs: its tick_rate is 0"}, null, ["Ann", 3, 0.1]],
    }
    a_script_can_throw_out_one_who_goes_too_fast {
        lua: r#"
            function describe()
                local axis = { writable = true }
                return { entities = { cart = { max_speed = 1, fields = { x = axis, y = axis } } } }
            end
            function cmd_cart(room, user) return room:add_entity("cart", { x = 0, y = 0 }, { owner = user }).id end
            function cmd_run(room, user) if user.speed_violations > 1 then user:kick("cheat") end end"#,
        rhai: r#"
            fn describe() {
                let axis = #{ writable: true };
                #{ entities: #{ cart: #{ max_speed: 1, fields: #{ x: axis, y: axis } } } }
            }
            fn cmd_cart(room, user) { room.add_entity("cart", #{ x: 0, y: 0 }, #{ owner: user }).id }
            fn cmd_run(room, user) { if user.speed_violations > 1 { user.kick("cheat"); } }"#,
        play: |game| {
            let cart = game.ask("cart");
            let mut try_once = |x: i32| {
                game.request("Ann", json!({"op": "set", "entities": {cart.as_str().unwrap(): {"x": x}}}));
                game.ask("run");
                game.heard("Ann").as_array().unwrap().contains(&json!("left kicked cheat"))
            };
            json!([try_once(50), try_once(-50)])
        },
        gives: [false, true],
    }
}
