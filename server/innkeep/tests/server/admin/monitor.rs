//! Watching and commanding rooms and users.

mod actions;
mod doors;
mod machines;
mod map;
mod snippets;
mod streams;
mod watching;

use super::*;
use crate::harness::{Client, Dialect, PATIENCE};

const ZONE: &str = "extension = 'gate'\n[limits]\nhandler_ms = 10000\nvars_bytes = 100000\n\
                    [rooms.Lobby]\n[room_types.table]\nextension = 'cards'\nmax_users = 4\n";
const GATE: &str = r#"fn on_login(zone, user) { user.profile.level = 3; zone.state.password = "hush-zone"; }
    fn cmd_motd() { "hello" }"#;
const CARDS: &str = "function describe()
    return { options = { stake = 'integer?' },
        commands = { bet = { args = { chips = { type = 'list', max = 3, items = { one_of = { 1, 5 } } } }, rate = 2 } } }
end
function on_create(room)
    room.vars.pot, room.state.deck = 0, table.create(500, 'hush-state')
    room.state.hands, room.state.shuffle = {}, print
    room:every(3600, 'on_create', 'hush-timer')
    room:add_entity('chip', { x = 1, y = 2 })
end
function on_join(room, user)
    user.vars.chips, user.secret.card, user.team = 10, 'hush-secret', 'red'
    room.state.hands[user] = { string.rep('A', 300) }
end
function on_leave(room, user, reason) print(`{user.name} left: {reason}`) end
function cmd_bet() end
function cmd_pot(room) return room.vars.pot end
function cmd_trip() error('tripped') end
function cmd_hold() while #store.list('go') == 0 do end end
function cmd_go() store.set('go', 'now', true) end
";
const CASINO: [(&str, &str); 4] = [
    ("zones/casino.toml", ZONE),
    ("zones/annex.toml", "auto_types = true\n[rooms.shut]\nenabled = false\n"),
    ("extensions/gate.rhai", GATE),
    ("extensions/cards.lua", CARDS),
];

/// A player at a table of their own in `casino`, and its id.
async fn seat(server: &Server, name: &str) -> (Client, String) {
    let mut client = server.login("casino", name).await;
    let room = client.join(json!({ "type": "table", "create": true })).await;
    (client, room)
}

/// One field of each item of a list.
fn column(items: &Value, field: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

fn fields<const N: usize>(object: &Value, names: [&str; N]) -> Value {
    names.iter().map(|name| object[name].clone()).collect()
}

/// Such as `400 bad_request limit`.
fn refusal(response: &Response<String>) -> String {
    format!("{} {}", outcome(response), body(response)["field"].as_str().unwrap_or("-"))
}

fn encoded(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string()
}

/// Asks until the answer is as wanted.
fn read_until(server: &Server, path: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
    let deadline = std::time::Instant::now() + PATIENCE;
    loop {
        match read(server, path) {
            answer if is_wanted(&answer) => return answer,
            answer => assert!(std::time::Instant::now() < deadline, "{path} stayed at {answer}"),
        }
    }
}
