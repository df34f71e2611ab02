//! The modules whose names a script may keep for globals of its own, as scripts did before there were such modules.

use mlua::chunk::Compiler;

const YIELDING: [&str; 5] = ["accounts", "friends", "leaderboard", "moderation", "http"];

/// Those that this file assigns as globals. They must begin as nil, or `friends = friends or {}` would find the module.
pub fn claimed_by(text: &str) -> impl Iterator<Item = &'static str> {
    YIELDING.into_iter().filter(|name| text.contains(&format!("_G.{name}")) || assigns(text, name))
}

/// The compiler knows: only for a global that the file never assigns does it matter whether others might.
fn assigns(text: &str, name: &str) -> bool {
    let is_no_use = |(at, _)| !text[at + name.len()..].starts_with('.');
    text.match_indices(name).any(is_no_use) && {
        let probe = format!("{name}.probe();{text}");
        Compiler::new().compile(&probe).ok()
            == Compiler::new().set_mutable_globals([name]).compile(&probe).ok()
    }
}
