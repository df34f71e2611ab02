//! What `describe().entities` may say.

use crate::harness::faults;

/// The faults of a script that declares these rules for the kind `cart`. Both languages must give the same.
fn cart_faults(lua: &str) -> Vec<String> {
    let rhai = lua.replace('{', "#{").replace(" =", ":");
    let scripts = [
        ("game.lua", format!("function describe() return {{ entities = {{ cart = {lua} }} }} end")),
        ("game.rhai", format!("fn describe() {{ #{{ entities: #{{ cart: {rhai} }} }} }}")),
    ];
    let [lua, rhai] = scripts.map(|(file, script)| {
        let place = format!("extensions/{file}:1: describe(): entities.cart");
        faults(&[(file, &script)]).iter().map(|fault| fault.replace(&place, "")).collect::<Vec<_>>()
    });
    assert_eq!(lua, rhai);
    lua
}

#[test]
fn every_rule_loads() {
    let all = r#"{
        audience = "team", always_relevant = true, gives_sight = false, priority = 2, precision = 0.01,
        velocity = { x = "vx", y = "vy" }, tolerance = 1, max_speed = 12.5, owner_leaves = "pass",
        fields = {
            x = { writable = true }, load = "owner", paint = "once", plan = { audience = { team = "red" } },
            aim = { precision = 5, priority = 0.5, writable = { type = "number", min = 0 } },
        },
    }"#;
    assert_eq!(cart_faults(all), [""; 0]);
    assert_eq!(cart_faults("{}"), [""; 0]);
}

#[test]
fn a_bad_rule_is_named_by_its_path() {
    let cases = [
        ("5", " must be a map"),
        ("{ speed = 5 }", " has the unknown key `speed`"),
        (r#"{ fields = { load = "onwer" } }"#, "did you mean `owner`?"),
        (r#"{ audience = "once" }"#, r#".audience cannot be "once""#),
        ("{ audience = { team = true } }", ".audience.team must be the name of a team"),
        (r#"{ fields = { owner = "nobody" } }"#, ".fields.owner cannot have rules"),
        ("{ precision = 0 }", ".precision must be a number from 0.000001 to 1000000"),
        (r#"{ fields = { aim = { priority = "high" } } }"#, ".fields.aim.priority must be a number"),
        (r#"{ fields = { aim = { writable = "float" } } }"#, ".fields.aim.writable needs one of the types"),
        ("{ always_relevant = 1 }", ".always_relevant must be true or false"),
        (r#"{ owner_leaves = "stay" }"#, ".owner_leaves must be one of remove, keep, pass"),
        ("{ max_speed = 5 }", "`x` and `y` are not writable"),
        ("{ tolerance = 1 }", "needs both a `tolerance` and a `velocity`"),
        (r#"{ velocity = { x = "vx" } }"#, "needs both a `tolerance` and a `velocity`"),
        (r#"{ velocity = { x = "y" }, tolerance = 1 }"#, ".velocity.x must name a field"),
        (r#"{ velocity = { x = "vx" }, tolerance = 1, fields = { vx = "nobody" } }"#, "the same audience"),
    ];
    for (rules, cause) in cases {
        let found = cart_faults(rules);
        assert!(found.len() == 1 && found[0].contains(cause), "{rules}: {found:?}");
    }
}

#[test]
fn an_input_shape_needs_its_handler() {
    let found = faults(&[("game.lua", r#"function describe() return { input = { dx = "number" } } end"#)]);
    assert_eq!(
        found,
        ["extensions/game.lua:1: describe(): input is declared, but there is no function `on_input`"]
    );
}
