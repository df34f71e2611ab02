//! Chips move between persistent rooms and the store, and no kill makes or loses one.

use std::sync::Arc;

use futures_util::future::join_all;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::harness::{Client, PATIENCE, Process, Server};

const KILLS: u64 = 50;
const PLAYERS: u64 = 4;
const WALLET: u64 = 1000;
const TABLES: [&str; 2] = ["lua", "rhai"];

const ZONE: &str = r#"
resume_seconds = 600
limits.messages_per_second = 100000
limits.handler_ms = 5000
rooms.lua = { extension = "in_lua", persistent = true, exclusive = "table" }
rooms.rhai = { extension = "in_rhai", persistent = true, exclusive = "table" }
"#;

/// Chips are in a wallet, a stack, the pot or a timer.
const LUA: &str = r#"
function on_create(room) room.vars.pot, room.state.in_timers = 0, 0 end
function on_join(room, user) user.vars.stack = 0 end
function on_leave(room, user) store.increment("wallets", user.name, user.vars.stack) end
function cmd_grant(room, user, args) store.set("wallets", args.to, args.chips) end
function cmd_buy_in(room, user, args)
  if store.increment("wallets", user.name, -args.chips) < 0 then fail("broke", "Too few chips") end
  user.vars.stack += args.chips
end
function cmd_bet(room, user, args)
  if user.vars.stack < args.chips then fail("broke", "Too few chips") end
  user.vars.stack -= args.chips
  room.vars.pot += args.chips
end
function cmd_win(room, user)
  room:after(0.005, "pay", { to = user.name, chips = room.vars.pot })
  room.state.in_timers += room.vars.pot
  room.vars.pot = 0
end
function pay(room, prize)
  store.increment("wallets", prize.to, prize.chips)
  room.state.in_timers -= prize.chips
end
function cmd_cash_out(room, user)
  store.increment("wallets", user.name, user.vars.stack)
  user.vars.stack = 0
end
function cmd_count(room)
  local chips = room.vars.pot
  for _, user in room:users() do chips += user.vars.stack end
  return if room.state.in_timers == 0 then chips else nil
end
function cmd_wallets()
  local chips = 0
  for _, wallet in store.list("wallets") do chips += wallet.value end
  return chips
end
"#;

const RHAI: &str = r#"
fn on_create(room) { room.vars.pot = 0; room.state.in_timers = 0; }
fn on_join(room, user) { user.vars.stack = 0; }
fn on_leave(room, user) { store::increment("wallets", user.name, user.vars.stack); }
fn cmd_buy_in(room, user, args) {
  if store::increment("wallets", user.name, -args.chips) < 0 { fail("broke", "Too few chips"); }
  user.vars.stack += args.chips;
}
fn cmd_bet(room, user, args) {
  if user.vars.stack < args.chips { fail("broke", "Too few chips"); }
  user.vars.stack -= args.chips;
  room.vars.pot += args.chips;
}
fn cmd_win(room, user) {
  room.after(0.005, "pay", #{ to: user.name, chips: room.vars.pot });
  room.state.in_timers += room.vars.pot;
  room.vars.pot = 0;
}
fn pay(room, prize) {
  store::increment("wallets", prize.to, prize.chips);
  room.state.in_timers -= prize.chips;
}
fn cmd_cash_out(room, user) {
  store::increment("wallets", user.name, user.vars.stack);
  user.vars.stack = 0;
}
fn cmd_count(room) {
  let chips = room.vars.pot;
  for user in room.users() { chips += user.vars.stack; }
  if room.state.in_timers == 0 { chips }
}
"#;

/// Plays until the server is gone.
async fn play(mut client: Client, mut rng: ChaCha8Rng, moves: Arc<Semaphore>) {
    let mut room = Value::Null;
    loop {
        let chips = rng.random_range(1..40);
        let request = match rng.random_range(0..12) {
            roll if roll == 0 || room.is_null() => json!({ "op": "join", "room": TABLES[chips % 2] }),
            1 => json!({ "op": "leave", "room": room.take() }),
            roll => {
                let cmd = ["buy_in", "bet", "buy_in", "bet", "win", "cash_out"][roll % 6];
                json!({ "op": "call", "room": room, "cmd": cmd, "args": { "chips": chips } })
            }
        };
        match client.try_request(request).await {
            None => return,
            Some(Ok(reply)) if reply["room"].is_string() => room = reply["room"].clone(),
            Some(Ok(_)) => {}
            Some(Err(error)) => {
                assert!(error["code"] == "broke" || error["code"] == "already_joined", "{error}")
            }
        }
        moves.add_permits(1);
    }
}

/// Nobody is playing, so once the timers have paid, nothing moves.
async fn audit(server: &Server) -> u64 {
    let (mut auditor, mut total, mut room) = (server.login("casino", "auditor").await, 0, String::new());
    for table in TABLES.into_iter().rev() {
        room = auditor.join(json!({ "room": table })).await;
        total += loop {
            if let Some(chips) = auditor.call(&room, "count", json!({})).await.unwrap().as_u64() {
                break chips;
            }
        };
    }
    total + auditor.call(&room, "wallets", json!({})).await.unwrap().as_u64().unwrap()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_total_holds_through_fifty_kills_at_random_moments() {
    let files =
        [("zones/casino.toml", ZONE), ("extensions/in_lua.lua", LUA), ("extensions/in_rhai.rhai", RHAI)];
    let (mut server, mut rng) = (Server::start(&files), ChaCha8Rng::seed_from_u64(4));
    let mut bank = server.login("casino", "bank").await;
    let room = bank.join(json!({ "room": "lua" })).await;
    for n in 0..PLAYERS {
        bank.call(&room, "grant", json!({ "to": format!("player {n}"), "chips": WALLET })).await.unwrap();
    }

    for kill in 0..KILLS {
        let (moves, mut players) = (Arc::new(Semaphore::new(0)), Vec::new());
        for n in 0..PLAYERS {
            // The login from before the kill gives way, and is cashed out.
            let client = server.login("casino", &format!("player {n}")).await;
            players.push(tokio::spawn(play(client, ChaCha8Rng::seed_from_u64(rng.random()), moves.clone())));
        }
        let enough = tokio::time::timeout(PATIENCE, moves.acquire_many(rng.random_range(1..150)));
        enough.await.expect("too few moves were answered").unwrap().forget();
        server.kill();
        join_all(players).await.into_iter().for_each(Result::unwrap);
        // Now and then the next start is killed too, as it brings the rooms back.
        if kill % 5 == 0 {
            Process::spawn(&mut server.game.serve_command(&[])).wait_for_log("comes back from disk");
        }
        server.restart();
        assert_eq!(audit(&server).await, PLAYERS * WALLET, "after kill {kill}");
    }
}
