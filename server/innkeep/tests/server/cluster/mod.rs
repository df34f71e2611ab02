//! Several nodes on one Valkey. `scripts/test` also runs the tests of seats and of the community on a cluster.

mod backups;
mod dashboard;
mod draining;
mod failures;
mod files;
mod links;
mod outage;
mod relay;
mod talker;

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::harness::{Game, PATIENCE, Server, ValkeyServer};

/// Short, since tests wait for it to run out, and long enough for a busy machine.
const SHORT_LEASE: [&str; 2] = ["--lease-seconds", "5"];

/// The first to start leads.
struct Cluster {
    nodes: Vec<Server>,
    valkey: ValkeyServer,
    files: Vec<(&'static str, &'static str)>,
    args: Vec<&'static str>,
}

impl Cluster {
    /// Each node has a game folder of its own, and its place in `nodes` as its name.
    fn start(count: usize, files: &[(&'static str, &'static str)], args: &[&'static str]) -> Self {
        let mut cluster =
            Self { nodes: Vec::new(), valkey: ValkeyServer::start(), files: files.into(), args: args.into() };
        (0..count).for_each(|_| _ = cluster.add());
        cluster
    }

    fn add(&mut self) -> &Server {
        self.add_with(&Game::new(&self.files), &[])
    }

    fn add_with(&mut self, game: &Game, args: &[&str]) -> &Server {
        let name = self.nodes.len().to_string();
        let args = [&["--cluster", &self.valkey.url, "--node-name", &name], &self.args[..], args].concat();
        self.nodes.push(Server::run_one(game, game.serve_command(&args)));
        let node = &self.nodes[self.nodes.len() - 1];
        let is_it = |it: &Value| it["name"] == name && it["state"] == "serving";
        wait_for(node, "/api/cluster", |cluster| cluster["nodes"].as_array().unwrap().iter().any(is_it));
        node
    }
}

fn get(node: &Server, path: &str) -> Value {
    let response = node.admin("GET", path, Value::Null);
    assert_eq!(response.status(), 200, "{path}: {}", response.body());
    serde_json::from_str(response.body()).unwrap()
}

/// Asks the admin API until its answer is as wanted.
fn wait_for(node: &Server, path: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
    until(path, || Some(get(node, path)).filter(&is_wanted))
}

fn until<T>(what: &str, mut find: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = find() {
            return found;
        }
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The name of the node that runs the room.
fn host_of(node: &Server, room: &str) -> Value {
    let rooms = get(node, "/api/rooms");
    rooms["items"].as_array().unwrap().iter().find(|it| it["id"] == room).unwrap()["node"].clone()
}
