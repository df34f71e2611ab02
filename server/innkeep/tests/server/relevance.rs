//! Over real sockets and in every dialect, each member's view is what a filter of the whole world gives.
//!
//! The script tests go deeper with the same model, where they can tell the time.

#![cfg(unix)]

#[path = "../../../script/tests/script/replication/chance.rs"]
mod chance;
#[path = "../../../script/tests/script/replication/model.rs"]
mod model;
#[path = "../../../script/tests/script/replication/puppet.rs"]
mod puppet;

use std::time::Instant;

use serde_json::{Value, json};

use self::chance::Chance;
use self::model::{Model, normal};
use self::puppet::Language;
use crate::harness::{Client, Dialect, PATIENCE, Server};

const PLAYERS: usize = 6;
const STEPS: usize = 120;
const ZONE: &str = "resume_seconds = 600\nlimits.messages_per_second = 100000\nlimits.handler_ms = 5000\n\
                    [rooms.field]\nextension = 'game'\npersistent = true\n";

struct Match {
    server: Server,
    language: Language,
    chance: Chance,
    model: Model,
    room: String,
    /// The first gives the orders, and is always there.
    clients: Vec<Client>,
    is_away: [bool; PLAYERS],
    /// Of the script and of the zone file.
    versions: [u32; 2],
}

impl Match {
    async fn start(language: Language, seed: u64) -> Self {
        let (mut chance, mut model) = (Chance::new(seed, false), Model::default());
        chance.declare(&mut model);
        let zone = format!("{ZONE}settings.version = 0\n{}", chance.configure(&mut model));
        let script = (format!("extensions/{}", language.path()), language.puppet(&model.rules, 0));
        let server = Server::start(&[("zones/world.toml", &zone), (&script.0, &script.1)]);
        let (room, clients, is_away, versions) = Default::default();
        let mut game = Self { server, language, chance, model, room, clients, is_away, versions };
        for (index, dialect) in Dialect::ALL.into_iter().cycle().take(PLAYERS).enumerate() {
            let mut client = game.server.connect(dialect).await;
            client.login("world", &name(index)).await;
            game.clients.push(client);
            game.join(index).await;
        }
        game
    }

    async fn join(&mut self, index: usize) {
        self.room = self.clients[index].join(json!({ "room": "field" })).await;
        self.model.join(&self.clients[index].user_id, &name(index));
    }

    async fn call(&mut self, index: usize, cmd: &str, args: Value) -> Value {
        self.clients[index].call(&self.room, cmd, args).await.unwrap()
    }

    async fn step(&mut self, number: usize) {
        let index = 1 + self.chance.below(PLAYERS - 1);
        match self.chance.below(12) {
            _ if number % 20 == 10 => self.edit().await,
            _ if number == STEPS / 3 => self.restart(true).await,
            _ if number == 2 * STEPS / 3 => self.restart(false).await,
            0..=2 if self.is_away[index] => self.resume(index, true).await,
            0 | 1 => {
                self.clients[index].redial(&self.server.address).await;
                self.is_away[index] = true;
            }
            2 => {
                self.clients[index].ok(json!({ "op": "leave", "room": self.room })).await;
                self.model.leave(&self.clients[index].user_id);
                self.model.flush();
                self.join(index).await;
            }
            _ => {
                let count = self.chance.pick([1, 1, 3, 12]).unwrap();
                let orders = self.chance.orders(&mut self.model, count);
                self.call(0, "do", json!({ "orders": orders })).await;
            }
        }
    }

    /// Saves new rules or new room keys, and waits for the room to have them.
    async fn edit(&mut self) {
        if self.versions[0] == self.versions[1] {
            self.versions[0] += 1;
            self.chance.declare(&mut self.model);
            let script = self.language.puppet(&self.model.rules, self.versions[0]);
            self.server.game.write(&format!("extensions/{}", self.language.path()), script);
        } else {
            self.versions[1] += 1;
            let keys = self.chance.configure(&mut self.model);
            self.server
                .game
                .write("zones/world.toml", format!("{ZONE}settings.version = {}\n{keys}", self.versions[1]));
        }
        let deadline = Instant::now() + PATIENCE;
        while self.call(0, "version", json!({})).await != json!(self.versions) {
            assert!(Instant::now() < deadline, "the room never took the edit");
        }
    }

    async fn restart(&mut self, is_clean: bool) {
        self.call(0, "do", json!({ "orders": [{ "op": "save" }] })).await;
        if is_clean {
            assert!(self.server.stop("TERM").success());
        }
        self.server.restart();
        for index in 0..PLAYERS {
            if !is_clean {
                self.model.start_afresh(&self.clients[index].user_id, true);
            }
            self.resume(index, is_clean).await;
        }
    }

    async fn resume(&mut self, index: usize, is_counted: bool) {
        let (client, address) = (&mut self.clients[index], &self.server.address);
        match !is_counted || self.chance.one_in(4) {
            true => client.resume_fresh(address).await.unwrap(),
            false => client.resume(address).await.unwrap(),
        };
        self.is_away[index] = false;
    }

    /// A reply comes after every patch that is due.
    async fn check(&mut self, place: &str) {
        self.model.flush();
        for index in 0..PLAYERS {
            if !self.is_away[index] {
                self.call(index, "version", json!({})).await;
                let client = &mut self.clients[index];
                let (view, expected) = (normal(&client.views[&self.room]), self.model.view(&client.user_id));
                assert!(
                    view == expected,
                    "{place}, {:?}:\n   given {view}\nexpected {expected}",
                    client.dialect
                );
                client.passed.clear();
            }
        }
    }
}

fn name(index: usize) -> String {
    format!("player{index}")
}

async fn play(language: Language, seed: u64) {
    let mut game = Match::start(language, seed).await;
    for number in 0..STEPS {
        game.step(number).await;
        game.check(&format!("step {number}")).await;
    }
}

#[tokio::test]
async fn every_view_of_a_flat_world_in_lua_is_what_the_filter_gives() {
    play(Language::BOTH[0], 1).await;
}

#[tokio::test]
async fn every_view_of_a_deep_world_in_rhai_is_what_the_filter_gives() {
    play(Language::BOTH[1], 3).await;
}
