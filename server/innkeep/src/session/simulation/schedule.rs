//! One schedule: players sit down, chance has its way with them, and then all is put to the test.

use std::time::Duration;

use innkeep_core::protocol::Dialect;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::Tally;
use super::client::Client;
use super::server::{Server, Site};
use crate::session::wire::Wire;

const PLAYERS: usize = 3;
const STEPS: usize = 160;
/// Longer than any tick, timer or `flush_ms` of the game.
const BEAT: Duration = Duration::from_millis(60);
const MAX_BEATS_TO_REST: usize = 200;

pub struct Schedule<'a> {
    random: ChaCha8Rng,
    server: Server<'a>,
    clients: Vec<Client>,
    /// Links that their clients have given up, and that the server still takes for alive.
    half_open: Vec<Wire>,
    tally: &'a mut Tally,
}

impl<'a> Schedule<'a> {
    pub async fn begin(site: &'a Site, seed: u64, tally: &'a mut Tally) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let server = Server::start(site, seed, &mut random);
        let mut clients = Vec::new();
        for index in 0..PLAYERS {
            let dialect = if random.random() { Dialect::Json } else { Dialect::Binary };
            let mut wire = Wire::new(&server.zones, dialect);
            wire.up.push_back(json!({ "op": "login", "id": 0, "zone": server.zone.as_str() }));
            wire.carry_up(1);
            while wire.down.is_empty() {
                server.run(BEAT).await;
                wire.carry_down();
            }
            let welcome = wire.read().unwrap();
            let mut client = Client::new(wire, &welcome["ok"], index == 0 && random.random());
            for target in [json!({ "room": "hall" }), json!({ "type": "table" })] {
                let join = client.player.join(target);
                client.send(join);
            }
            clients.push(client);
        }
        let mut schedule = Self { random, server, clients, half_open: Vec::new(), tally };
        schedule.come_to_rest().await;
        schedule
    }

    pub async fn run(mut self) {
        for _ in 0..STEPS {
            self.step().await;
        }
        self.half_open.clear();
        self.come_to_rest().await;
        for client in &mut self.clients {
            client.player.ask_for_truth().into_iter().for_each(|request| client.send(request));
        }
        self.come_to_rest().await;
        for hearer in &self.clients {
            self.clients.iter().for_each(|speaker| hearer.player.check_heard_all_of(&speaker.player));
        }
    }

    async fn step(&mut self) {
        match self.random.random_range(0..200) {
            0 => self.restart().await,
            1 => {
                self.tally.note("reload");
                self.server.change_script();
            }
            2..32 => self.server.run(Duration::from_millis(self.random.random_range(0..40))).await,
            32..42 => self.step_half_open_link(),
            _ => self.step_client(),
        }
    }

    fn step_client(&mut self) {
        let client = &mut self.clients[self.random.random_range(0..PLAYERS)];
        let some = self.random.random_range(1..8);
        match (self.random.random_range(0..40), &mut client.wire) {
            (0..11, _) => {
                let request = client.player.act(&mut self.random, self.tally);
                request.into_iter().for_each(|request| client.send(request));
            }
            (11, _) => client.acknowledge(),
            (_, None) => client.reconnect(&self.server.zones),
            (12..24, Some(wire)) => wire.carry_up(some),
            (24..36, Some(wire)) => {
                wire.carry_down();
                client.read(some * 2, self.tally);
            }
            (chance, Some(wire)) => {
                wire.down.extend(wire.session.take_unsent());
                if !wire.down.is_empty() {
                    self.tally.note("messages lost on the way");
                }
                if !client.is_online() {
                    self.tally.note("drop while resuming");
                }
                if client.player.reloads && self.random.random() {
                    client.forget_counts();
                }
                let mut wire = client.wire.take().unwrap();
                if chance < 38 {
                    self.tally.note("drop");
                    wire.session.end(self.random.random());
                } else {
                    self.tally.note("half-open link");
                    self.half_open.push(wire);
                }
            }
        }
    }

    fn step_half_open_link(&mut self) {
        if self.half_open.is_empty() {
            return;
        }
        let index = self.random.random_range(0..self.half_open.len());
        let wire = &mut self.half_open[index];
        if wire.session.is_closed() {
            self.tally.note("takeover");
        }
        if !wire.up.is_empty() {
            self.tally.note("late frames on an old link");
        }
        wire.carry_up(self.random.random_range(1..4));
        if self.random.random_bool(0.3) {
            self.half_open.swap_remove(index);
        }
    }

    /// Clients go on sending and resuming all through the stop, and read only some of its last words.
    async fn restart(&mut self) {
        self.tally.note("restart");
        let stop = self.server.begin_stop();
        for _ in 0..6 {
            (0..4).for_each(|_| self.step_client());
            tokio::task::yield_now().await;
        }
        self.server.finish(stop).await;
        for client in &mut self.clients {
            client.wire.iter_mut().for_each(Wire::carry_down);
            client.read(self.random.random_range(0..8), self.tally);
            client.wire = None;
        }
        self.half_open.clear();
        let changes_script = self.random.random();
        if changes_script {
            self.tally.note("restart with another script");
        }
        self.server.start_again(changes_script);
    }

    /// Carries everything faithfully, until a whole beat has brought nothing new.
    async fn come_to_rest(&mut self) {
        let mut quiet_beats = 0;
        for _ in 0..MAX_BEATS_TO_REST {
            quiet_beats += 1;
            for client in &mut self.clients {
                if client.wire.is_none() {
                    client.reconnect(&self.server.zones);
                }
                let wire = client.wire.as_mut().unwrap();
                let has_requests = !wire.up.is_empty();
                wire.carry_up(usize::MAX);
                wire.carry_down();
                if has_requests || !wire.down.is_empty() || !client.is_online() || !client.player.is_at_rest()
                {
                    quiet_beats = 0;
                }
                client.read(usize::MAX, self.tally);
            }
            if quiet_beats == 3 {
                return;
            }
            self.server.run(BEAT).await;
        }
        panic!("a request was never answered, or a view never came");
    }
}
