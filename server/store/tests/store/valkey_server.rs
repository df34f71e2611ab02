//! A Valkey or Redis of a test's own, on a socket in a temporary folder. The server's tests use it too.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

pub struct ValkeyServer {
    child: Child,
    folder: TempDir,
    pub url: String,
}

/// It appends each write to a file before it answers, which outlives a kill. Only a power cut needs the sync.
fn spawn(folder: &TempDir) -> Child {
    let named = env::var("INNKEEP_VALKEY_SERVER");
    let mut programs = named.iter().map(String::as_str).chain(["valkey-server", "redis-server"]);
    let child = programs.find_map(|program| {
        let mut command = Command::new(program);
        command.args(["--port", "0", "--unixsocket", "socket", "--appendonly", "yes", "--appendfsync", "no"]);
        command.args(["--save", ""]).current_dir(folder).stdout(Stdio::null()).spawn().ok()
    });
    child.expect("the tests need valkey-server or redis-server, on PATH or in INNKEEP_VALKEY_SERVER")
}

impl ValkeyServer {
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let server = Self {
            child: spawn(&folder),
            url: format!("redis+unix://{}/socket", folder.path().display()),
            folder,
        };
        server.wait_until_ready();
        server
    }

    fn wait_until_ready(&self) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while let Err(error) = self.try_command(&["PING"]) {
            assert!(Instant::now() < deadline, "Valkey never answered: {error}");
            thread::sleep(Duration::from_millis(5));
        }
    }

    fn try_command(&self, words: &[&str]) -> redis::RedisResult<redis::Value> {
        redis::cmd(words[0]).arg(&words[1..]).query(&mut redis::Client::open(&*self.url)?)
    }

    pub fn command(&self, words: &[&str]) -> redis::Value {
        self.try_command(words).unwrap()
    }

    pub fn kill(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }

    /// With the data that it had.
    pub fn restart(&mut self) {
        self.kill();
        self.child = spawn(&self.folder);
        self.wait_until_ready();
    }
}

impl Drop for ValkeyServer {
    fn drop(&mut self) {
        self.kill();
    }
}
