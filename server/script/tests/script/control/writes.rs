//! An owner's writes: what is refused, the speed limit, and the script's say in them.

use serde_json::{Value as Json, json};

use super::stage::Stage;
use crate::harness::in_both;
use crate::harness::rig::{ANN, BOB, PERSISTENT, setup};
use innkeep_core::id::EntityId;
use innkeep_core::room::Input;

const LUA: &str = r#"
    function describe()
        local free = { writable = true }
        local gear = { type = "map", keys = { hat = "text", size = "number?", won = "boolean?" } }
        local fields = { x = free, y = free, z = free, note = free, aim = { writable = "number" }, gear = { writable = gear } }
        return { entities = { cart = { max_speed = 10, fields = fields } } }
    end
    function on_join(room, user)
        local cart = room:add_entity("cart", { x = 0, y = 0, hp = 3, gear = { hat = "cap" } }, { owner = user })
        room.state.cart = room.state.cart or cart
    end
    function on_set(room, user, change)
        local cart = room.state.cart
        local note = change.entities[cart.id].note
        if note == "veto" then fail("vetoed", "No") end
        if note == "portal" then room:teleport(cart, { x = 500, y = 500 }) end
        if note == "wreck" then room:remove_entity(cart) end
        if note == "win" then cart.gear.won = true end
        room.state.asked = { cart.gone or cart.x, change.entities[cart.id].x }
    end
    function cmd_warp(room, user, args) room:teleport(room.state.cart, args) end
    function cmd_push(room, user, args) room.state.cart.x += args.by end
    function cmd_give(room, user, args) room.state.cart.owner = args.to end
    function cmd_keep(room) room.state.kept = room.state.cart.gear end
    function cmd_read(room) room.state.read = room.state.cart.gear.hat end"#;
const RHAI: &str = r#"
    fn describe() {
        let free = #{ writable: true };
        let gear = #{ type: "map", keys: #{ hat: "text", size: "number?", won: "boolean?" } };
        let fields = #{ x: free, y: free, z: free, note: free, aim: #{ writable: "number" }, gear: #{ writable: gear } };
        #{ entities: #{ cart: #{ max_speed: 10, fields: fields } } }
    }
    fn on_join(room, user) {
        let cart = room.add_entity("cart", #{ x: 0, y: 0, hp: 3, gear: #{ hat: "cap" } }, #{ owner: user });
        room.state.cart = room.state.cart ?? cart;
    }
    fn on_set(room, user, change) {
        let cart = room.state.cart;
        let note = change.entities[cart.id].note;
        if note == "veto" { fail("vetoed", "No"); }
        if note == "portal" { room.teleport(cart, #{ x: 500, y: 500 }); }
        if note == "wreck" { room.remove_entity(cart); }
        if note == "win" { cart.gear.won = true; }
        room.state.asked = [if cart.gone { true } else { cart.x }, change.entities[cart.id].x];
    }
    fn cmd_warp(room, user, args) { let cart = room.state.cart; room.teleport(cart, args); }
    fn cmd_push(room, user, args) { let cart = room.state.cart; cart.x += args.by; }
    fn cmd_give(room, user, args) { let cart = room.state.cart; cart.owner = args.to; }
    fn cmd_keep(room) { let cart = room.state.cart; room.state.kept = cart.gear; }
    fn cmd_read(room) { let cart = room.state.cart; room.state.read = cart.gear.hat; }"#;
/// Ann's.
const CART: EntityId = EntityId(1);

fn play(test: impl Fn(Stage, &str) + Sync) {
    in_both([LUA], [RHAI], |path, [script]| test(Stage::open("", path, script), path));
}

fn set(fields: Json) -> Json {
    json!({"op": "set", "entities": {CART.to_string(): fields}})
}

/// Gives `ok`, or the code of the refusal.
fn write(stage: &mut Stage, fields: Json) -> String {
    stage.request(ANN, set(fields)).split(':').next().unwrap().to_owned()
}

fn field(stage: &Stage, name: &str) -> Json {
    stage.at(&format!("/entities/{CART}/{name}"))
}

fn violations(stage: &Stage) -> u64 {
    stage.at(&format!("/controls/{ANN}/speed_violations")).as_u64().unwrap_or(0)
}

#[test]
fn a_write_passes_on_set_and_reaches_the_others_without_client_vars() {
    in_both([LUA], [RHAI], |path, [script]| {
        let mut stage = Stage::open("", path, script);
        stage.rig.update(setup(
            &PERSISTENT.replace("client_vars = true", "client_vars = false"),
            path,
            script,
        ));
        assert_eq!(write(&mut stage, json!({"x": 3, "aim": 1})), "ok");
        assert_eq!((stage.at("/state/asked"), field(&stage, "aim")), (json!([0, 3]), json!(1.0)));
        assert_eq!(stage.take(BOB, |_| true)[0]["patch"]["entities"][CART.to_string()]["x"], 3);

        let mut with_vars = set(json!({"x": 4}));
        with_vars["vars"] = json!({"a": 1});
        assert!(stage.request(ANN, with_vars).starts_with("denied: this room does not let"));
    });
}

#[test]
fn a_refusal_names_the_field_and_changes_nothing() {
    play(|mut stage, _| {
        let before = stage.rig.room.dump();
        for (name, value, refusal) in [
            ("y", json!("far"), "bad_arguments: @.y is part of the position"),
            ("y", json!(null), "bad_arguments: @.y is part of the position"),
            ("z", json!({"a": 1}), "bad_arguments: @.z is part of the position"),
            ("y", json!(-1e300), "bad_arguments: @.y is part of the position"),
            ("y", json!(u64::MAX), "bad_request: @.y: an integer is beyond"),
            ("hp", json!(9), "denied: @.hp cannot be written: it is not declared writable"),
            ("owner", json!(BOB), "denied: @.owner cannot be written"),
            ("teleports", json!(1), "denied: @.teleports cannot be written"),
            ("aim", json!(null), "bad_arguments: @.aim is missing"),
            ("gear", json!({"size": "big"}), "bad_arguments: @.gear.size must be of the type number"),
            ("gear", json!({"hat": null}), "bad_arguments: @.gear.hat is missing"),
            ("note", json!("x".repeat(2_000_000)), "too_large: that would make @.note larger"),
            ("note", json!("veto"), "vetoed: No"),
        ] {
            let mut frame = set(json!({"x": 1, name: value}));
            frame["vars"] = json!({"a": 1});
            let given = stage.request(ANN, frame);
            assert!(given.starts_with(&refusal.replace('@', &format!("entities[\"{CART}\"]"))), "{given}");
            assert_eq!(stage.rig.room.dump(), before);
        }
        assert!(stage.request(ANN, set(json!(null))).contains("must be a map of fields"));
        assert_eq!(write(&mut stage, json!({"x": 10})), "ok", "none of those has cost any distance");
    });
}

#[test]
fn anothers_entity_is_refused_as_one_that_does_not_exist() {
    play(|mut stage, _| {
        let other_spelling = CART.to_string().replace('1', "01");
        for id in [EntityId(2).to_string(), EntityId(77).to_string(), other_spelling, "no id".into()] {
            let frame = json!({"op": "set", "entities": {CART.to_string(): {"x": 1}, &id: {"x": 1}}});
            let refusal = format!("denied: entities[{id:?}].x cannot be written: you own no such entity");
            assert_eq!((stage.request(ANN, frame), field(&stage, "x")), (refusal, json!(0)));
        }
        stage.call(ANN, "give", json!({"to": BOB}));
        assert_eq!(write(&mut stage, json!({"x": 1})), "denied");
        assert_eq!(stage.request(BOB, set(json!({"x": 1}))), "ok");
    });
}

#[test]
fn a_table_is_merged_with_what_the_script_has_in_it() {
    play(|mut stage, path| {
        stage.call(ANN, "keep", json!({}));
        assert_eq!(write(&mut stage, json!({"gear": {"hat": "helm", "size": 2}, "note": "win"})), "ok");
        stage.call(ANN, "read", json!({}));
        let view = json!(stage.rig.room.view(BOB));
        let gear = &view["entities"][CART.to_string()]["gear"];
        assert_eq!(
            (&gear["hat"], gear["size"].as_f64(), &gear["won"]),
            (&json!("helm"), Some(2.0), &json!(true))
        );
        // Only Lua holds a table by reference.
        let kept = if path.ends_with("lua") { "helm" } else { "cap" };
        assert_eq!((stage.at("/state/read"), stage.at("/state/kept/hat")), (json!("helm"), json!(kept)));

        for note in [json!([1, 2]), json!([3]), json!({"a": 1}), json!(5), json!({"b": 2}), json!(null)] {
            // `on_set` of the next write runs with this one in the VM.
            assert_eq!(write(&mut stage, json!({"note": note})), "ok");
            stage.call(ANN, "read", json!({}));
            assert_eq!(field(&stage, "note"), note);
        }
    });
}

#[test]
fn a_write_that_the_room_has_no_memory_for_is_taken_back() {
    let lua = r#"
        function describe() return { entities = { box = { fields = { a = { writable = true }, b = { writable = true } } } } } end
        local heavy = { a = string.rep("x", 60000) }
        function on_create(room) for _ = 1, 20 do pcall(room.add_entity, room, "rock", heavy) end end
        function cmd_box(room, user) room.state.id = room:add_entity("box", { a = 1 }, { owner = user }).id end"#;
    crate::harness::on_script_stack(|| {
        let mut stage = Stage::open("[limits]\nscript_memory_mb = 1", "game/main.lua", lua);
        stage.call(ANN, "box", json!({}));
        let (id, before) = (stage.at("/state/id"), stage.rig.room.dump());
        let entities = json!({id.as_str().unwrap(): {"a": 2, "b": "x".repeat(60_000)}});
        let given = stage.request(ANN, json!({"op": "set", "vars": {"a": 1}, "entities": entities}));
        assert!(given.starts_with("too_large") && given.contains(".b cannot be written"), "{given}");
        assert_eq!(stage.rig.room.dump(), before);
    });
}

#[test]
fn distance_accrues_with_time_and_is_banked_for_a_second() {
    play(|mut stage, _| {
        stage.pass_ms(60_000);
        let refusal = "too_fast: entities[\"@\"].z would move the entity by 10.44, and its max_speed of 10 allows 10.00 just now";
        assert_eq!(
            stage.request(ANN, set(json!({"x": 3, "z": 10}))),
            refusal.replace('@', &CART.to_string())
        );
        assert_eq!(write(&mut stage, json!({"x": 6, "y": 8})), "ok");
        assert_eq!(write(&mut stage, json!({"x": 6.1})), "too_fast");
        assert_eq!(write(&mut stage, json!({"x": 6, "aim": 1})), "ok");
        for step in 1..=300 {
            stage.pass_ms(33);
            assert_eq!(write(&mut stage, json!({"x": 6.0 + f64::from(step) * 0.33})), "ok");
        }
        assert_eq!(violations(&stage), 2);
    });
}

#[test]
fn a_stalled_link_costs_one_violation_however_many_writes_it_held() {
    play(|mut stage, _| {
        stage.pass_ms(3000);
        let outcomes: Vec<_> =
            (1..=60).map(|step| write(&mut stage, json!({"x": f64::from(step) * 0.45}))).collect();
        assert_eq!(outcomes.iter().filter(|outcome| *outcome == "too_fast").count(), 38);
        assert_eq!(violations(&stage), 1);
        stage.pass_ms(100);
        assert_eq!(write(&mut stage, json!({"x": 10.3})), "ok");
        assert_eq!((write(&mut stage, json!({"x": 27})), violations(&stage)), ("too_fast".into(), 2));
    });
}

#[test]
fn half_a_position_escapes_no_limit_in_silence() {
    let lua = r#"
        function describe() return { entities = { cart = { max_speed = 1, fields = { x = { writable = true } } } } } end
        function on_join(room, user) room:add_entity("cart", { x = 0, z = 0 }, { owner = user }) end"#;
    let rhai = r#"
        fn describe() { #{ entities: #{ cart: #{ max_speed: 1, fields: #{ x: #{ writable: true } } } } } }
        fn on_join(room, user) { room.add_entity("cart", #{ x: 0, z: 0 }, #{ owner: user }); }"#;
    in_both([lua], [rhai], |path, [script]| {
        let mut stage = Stage::open("view_radius = 10", path, script);
        assert!(stage.request(ANN, set(json!({"x": 900}))).ends_with("the entity lacks `x` or `y`"));
        let log = stage.rig.log();
        assert!(log.len() == 1 && log[0].contains("view_radius does not apply"), "{log:?}");
    });
}

#[test]
fn many_small_steps_go_no_farther_than_one() {
    play(|mut stage, _| {
        for _ in 0..20 {
            for _ in 0..10 {
                let x = field(&stage, "x").as_f64().unwrap();
                write(&mut stage, json!({"x": x + 0.5}));
            }
            stage.pass_ms(100);
        }
        assert_eq!(field(&stage, "x"), 29);
    });
}

#[test]
fn writes_that_a_scripts_move_overtakes_are_refused_and_not_counted() {
    for (cmd, args) in [("warp", json!({"x": 100, "y": 0})), ("push", json!({"by": 100}))] {
        play(|mut stage, _| {
            stage.pass_ms(5000);
            stage.call(ANN, cmd, args.clone());
            for x in [8, 16, 24] {
                assert!(stage.request(ANN, set(json!({"x": x}))).ends_with("the game has moved the entity"));
                stage.pass_ms(300);
            }
            assert_eq!((field(&stage, "x"), violations(&stage)), (json!(100), 0));
            assert_eq!((write(&mut stage, json!({"x": 900})), violations(&stage)), ("too_fast".into(), 1));
            assert_eq!(write(&mut stage, json!({"x": 110})), "ok", "the move has cost nothing");
            stage.pass_ms(1000);
            assert_eq!((write(&mut stage, json!({"x": 1})), violations(&stage)), ("too_fast".into(), 2));
        });
    }
}

#[test]
fn a_write_on_its_way_does_not_undo_a_short_teleport_and_can_go_against_a_current() {
    play(|mut stage, _| {
        stage.call(ANN, "warp", json!({"x": 6, "y": 0}));
        assert_eq!(write(&mut stage, json!({"x": 0.5})), "too_fast");
        assert_eq!(write(&mut stage, json!({"x": 5.5})), "ok");
        for step in 1..=40 {
            stage.pass_ms(50);
            stage.call(ANN, "push", json!({"by": 0.2}));
            assert_eq!(write(&mut stage, json!({"x": 5.5 - f64::from(step) * 0.25})), "ok");
        }
        assert_eq!(violations(&stage), 0);
    });
}

#[test]
fn on_set_has_the_last_word_if_it_teleports_or_removes_the_entity() {
    play(|mut stage, _| {
        assert_eq!(write(&mut stage, json!({"x": 1, "note": "portal"})), "ok");
        assert_eq!((field(&stage, "x"), field(&stage, "note")), (json!(500), json!("portal")));
        assert_eq!((write(&mut stage, json!({"x": 2})), violations(&stage)), ("too_fast".into(), 0));
        assert_eq!(write(&mut stage, json!({"x": 501, "note": "wreck"})), "ok");
        assert_eq!(field(&stage, "x"), json!(null));
    });
}

#[test]
fn a_restart_gives_no_distance_and_a_crash_forgives_no_violation() {
    play(|mut stage, _| {
        assert_eq!(write(&mut stage, json!({"x": 10})), "ok");
        let mut stage = Stage::around(stage.rig.restarted());
        stage.tell(Input::Resume { user: ANN, fresh: false });
        assert_eq!(write(&mut stage, json!({"x": 11})), "too_fast");
        stage.pass_ms(5000);
        assert_eq!(violations(&Stage::around(stage.rig.after_crash())), 1);
        stage.rig.leave(ANN);
        stage.rig.join(ANN);
        assert_eq!(violations(&stage), 0);
    });
}
