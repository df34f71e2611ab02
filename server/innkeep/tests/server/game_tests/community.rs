//! Accounts, lobbies and HTTP in a game's own tests, and with them all that takes minutes or weeks to happen.

use super::check;
use crate::harness::Game;

fn passes(file: &str, tests: &str) {
    let game = Game::new(&[
        ("zones/club.toml", include_str!("club.toml")),
        ("extensions/steward.lua", include_str!("steward.lua")),
        (&format!("zones/club/tests/{file}"), tests),
    ]);
    let count = tests.matches(" test_").count();
    check(&game, &["test"], true, &[&format!("{count} passed")]);
}

#[test]
fn the_calls_in_lua() {
    passes("calls.lua", include_str!("calls.lua"));
}

#[test]
fn the_calls_in_rhai() {
    passes("calls.rhai", include_str!("calls.rhai"));
}

#[test]
fn what_takes_time() {
    passes("time.lua", include_str!("time.lua"));
}
