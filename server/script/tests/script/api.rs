//! Runs the table in `cases.rs`, and checks that it leaves out no part of the API.

use innkeep_core::api::{self, HOOKS, Owner};
use serde_json::Value as Json;

use crate::harness::{Game, on_script_stack};

const TABLES: [&[Case]; 9] = [
    crate::behaviours::ALL,
    crate::navigation::ALL,
    crate::cases::ALL,
    crate::community::ALL,
    crate::control::ALL,
    crate::lobbies::ALL,
    crate::media::ALL,
    crate::replication::ALL,
    crate::space::ALL,
];

/// One script serves the zone and every room. Ann is in the hall when a case begins.
const ZONE: &str = r#"
extension = "game"
settings = { motd = "hello" }

[rooms.hall]
extension = "game"
client_vars = true
tick_rate = 0
settings = { speed = 5, map = { walls = [1, 2] } }
streams = { voice = { max_publishers = 2 }, squad = { reach = "team" } }

[rooms.booth]
extension = "game"
max_users = 1
tick_rate = 0

[room_types.table]
extension = "game"
exclusive = "match"
tick_rate = 10

[room_types.arena]
extension = "game"
exclusive = "match"
tick_rate = 0

[room_types.den]
extension = "game"
ownable = true
max_users = 2
max_spectators = 1
tick_rate = 0

[queues.den]

[leaderboards.laps]
order = "low"

[moderation]
words = ["darn"]

[hosts.shop]
url = "https://shop.example"
"#;

const DATA_FILES: [(&str, &str); 3] = [
    ("game/items.json", r#"{"sword": {"price": 3, "tags": []}}"#),
    ("game/data/rules.toml", "rounds = 2"),
    ("game/words.txt", "ale\r\nbread"),
];

pub struct Case {
    /// A script, or just the body of `cmd_run`.
    pub lua: &'static str,
    pub rhai: &'static str,
    pub play: fn(&mut Game) -> Json,
    pub gives: fn() -> Json,
}

impl Case {
    pub fn check_lua(&self) {
        let as_command = format!("function cmd_run(room, user, args) {}\nend", self.lua);
        self.check(
            "game/main.lua",
            if self.lua.trim().starts_with("function ") { self.lua } else { &as_command },
        );
    }

    pub fn check_rhai(&self) {
        let as_command = format!("fn cmd_run(room, user, args) {{ {}\n}}", self.rhai);
        self.check(
            "game/main.rhai",
            if self.rhai.trim().starts_with("fn ") { self.rhai } else { &as_command },
        );
    }

    fn check(&self, path: &str, script: &str) {
        on_script_stack(|| {
            let mut game = Game::with_ann(ZONE, &[&DATA_FILES[..], &[(path, script)]].concat());
            let (given, expected) = ((self.play)(&mut game), (self.gives)());
            assert!(given == expected, "\n   given: {given}\nexpected: {expected}\nlog: {:#?}", game.log());
            assert_eq!(game.log(), [""; 0], "a case takes the log that it expects");
        });
    }
}

/// How Lua and Rhai each write a use of it.
fn spellings(owner: Owner, name: &str, is_call: bool) -> [String; 2] {
    let variable = match owner {
        Owner::Global => return [format!("{name}("), format!("{name}(")],
        Owner::Module(module) => return [format!("{module}.{name}("), format!("{module}::{name}(")],
        Owner::Room => "room",
        Owner::Zone => "zone",
        Owner::User => "user",
        Owner::Entity => "entity",
    };
    match is_call {
        true => [format!("{variable}:{name}("), format!("{variable}.{name}(")],
        false => [format!("{variable}.{name}"), format!("{variable}.{name}")],
    }
}

#[test]
fn the_table_uses_every_function_property_and_handler() {
    let functions =
        api::functions().flat_map(|f| f.owners.iter().map(|&owner| spellings(owner, f.name, true)));
    let properties =
        api::properties().flat_map(|p| p.owners.iter().map(|&owner| spellings(owner, p.name, false)));
    let handlers = HOOKS.iter().map(|hook| {
        let start =
            format!("{}({}", hook.name.replace("NAME", "run"), hook.params.first().map_or("", |p| p.name));
        [format!("function {start}"), format!("fn {start}")]
    });
    let is_used = |[lua, rhai]: &[String; 2]| {
        TABLES.into_iter().flatten().any(|case| case.lua.contains(lua) && case.rhai.contains(rhai))
    };
    let unused: Vec<_> = functions.chain(properties).chain(handlers).filter(|name| !is_used(name)).collect();
    assert!(unused.is_empty(), "{unused:?}");
}
