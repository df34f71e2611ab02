//! Runs the real binary on a game folder of its own, on ports that the system picks.

#[path = "../../../store/tests/store/valkey_server.rs"]
mod valkey_server;

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde_json::Value;
use tempfile::TempDir;
use ureq::http::{Request, Response};

pub use self::valkey_server::ValkeyServer;
pub use crate::client::{Client, Dialect};

pub const ADMIN_TOKEN: &str = "a-token-for-the-tests-0123456789";
/// How long any wait lasts before its test fails. It is no claim about speed.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A temporary game folder.
#[derive(Clone)]
pub struct Game(Arc<TempDir>);

impl Game {
    /// Each file is a path and its text.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let game = Self(Arc::new(TempDir::new().unwrap()));
        files.iter().for_each(|(path, text)| game.write(path, text));
        game
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// Saves by rename, so the server never sees half a file however the test is scheduled.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let (path, draft) = (self.path(path), self.path(".draft"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&draft, content).unwrap();
        fs::rename(draft, path).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    /// `innkeep ARGS` in this folder, deaf to the `INNKEEP_*` variables of whoever runs the tests.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_innkeep"));
        command.args(args).current_dir(self.0.path());
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("INNKEEP_"))
        {
            command.env_remove(name);
        }
        command
    }

    /// `innkeep serve ARGS`, on free ports and with [`ADMIN_TOKEN`].
    pub fn serve_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(&[&["serve"], args].concat());
        command.env("INNKEEP_LISTEN", "127.0.0.1:0").env("INNKEEP_ADMIN_TOKEN", ADMIN_TOKEN);
        // A test that keeps a small machine busy must still get its logins.
        command.env("INNKEEP_MAX_CPU_PERCENT", "100");
        command
    }
}

/// All that a process has printed, on both streams.
#[derive(Default)]
struct Output {
    printed: Mutex<Printed>,
    grew: Condvar,
}

#[derive(Default)]
struct Printed {
    lines: Vec<String>,
    ended_streams: usize,
}

impl Output {
    /// Only the end of a stream that `counts` ends a wait.
    fn collect(self: Arc<Self>, stream: impl Read + Send + 'static, counts: bool) {
        thread::spawn(move || {
            for line in BufReader::new(stream).lines().map_while(Result::ok) {
                self.printed.lock().lines.push(line);
                self.grew.notify_all();
            }
            self.printed.lock().ended_streams += usize::from(counts);
            self.grew.notify_all();
        });
    }

    /// `None` if the process ends, or patience does, before `find` finds anything.
    fn wait_for<T>(&self, find: impl Fn(&Printed) -> Option<T>) -> Option<T> {
        let mut printed = self.printed.lock();
        let goes_on = |printed: &mut Printed| find(printed).is_none() && printed.ended_streams < 2;
        self.grew.wait_while_until(&mut printed, goes_on, Instant::now() + PATIENCE);
        find(&printed)
    }
}

/// A running `innkeep`. Dropping it kills it, and shows its output if the test has failed.
pub struct Process {
    child: Child,
    output: Arc<Output>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        Self::spawn_beside(command, None)
    }

    /// What it prints is added to the output of `other`.
    fn spawn_beside(command: &mut Command, other: Option<&Self>) -> Self {
        let mut child =
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let output = other.map(|other| other.output.clone()).unwrap_or_default();
        output.clone().collect(child.stdout.take().unwrap(), other.is_none());
        output.clone().collect(child.stderr.take().unwrap(), other.is_none());
        Self { child, output }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Every line so far.
    pub fn lines(&self) -> Vec<String> {
        self.output.printed.lock().lines.clone()
    }

    /// The first line that holds `text`.
    pub fn wait_for_log(&self, text: &str) -> String {
        self.wait_for_nth_log(1, text)
    }

    /// The `n`th line, from 1, that holds `text`.
    pub fn wait_for_nth_log(&self, n: usize, text: &str) -> String {
        let find =
            |printed: &Printed| printed.lines.iter().filter(|line| line.contains(text)).nth(n - 1).cloned();
        self.output.wait_for(find).unwrap_or_else(|| panic!("line {n} with {text:?} was never printed"))
    }

    /// After this, [`Self::lines`] is complete.
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        self.output.wait_for(|printed| (printed.ended_streams == 2).then_some(())).expect("it never ended");
        self.child.wait().unwrap()
    }

    /// As `kill -9`.
    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.wait_for_exit();
    }

    /// Sends a signal such as `TERM`, and waits for the end.
    #[cfg(unix)]
    pub fn stop(&mut self, signal: &str) -> ExitStatus {
        self.signal(signal);
        self.wait_for_exit()
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: &str) {
        let script = format!("kill -s {signal} {}", self.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if thread::panicking() && !self.lines().is_empty() {
            eprintln!(
                "innkeep printed:\n{}",
                std::mem::take(&mut self.output.printed.lock().lines).join("\n")
            );
        }
    }
}

/// A server that is ready. It has the methods of its [`Process`].
///
/// With `INNKEEP_TEST_CLUSTER` set, it is the lead of a cluster with a second node, whose addresses it has. Clients
/// take turns between the two, and rooms are on both.
pub struct Server {
    second: Option<SecondNode>,
    process: Process,
    command: Command,
    pub game: Game,
    /// As `HOST:PORT`.
    pub address: String,
    pub admin_address: String,
}

struct SecondNode {
    process: Process,
    command: Command,
    leads_address: String,
    connections: AtomicUsize,
    valkey: ValkeyServer,
}

impl Server {
    pub fn start(files: &[(&str, &str)]) -> Self {
        Self::start_with(files, &[])
    }

    pub fn start_with(files: &[(&str, &str)], args: &[&str]) -> Self {
        let game = Game::new(files);
        Self::run(&game, game.serve_command(args))
    }

    pub fn run(game: &Game, mut command: Command) -> Self {
        if std::env::var_os("INNKEEP_TEST_CLUSTER").is_none() {
            return Self::run_one(game, command);
        }
        let valkey = ValkeyServer::start();
        command.env("INNKEEP_CLUSTER", &valkey.url);
        let mut second = game.command(&[]);
        second
            .args(command.get_args())
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        second.env("INNKEEP_DATA", game.path("data-of-second"));
        let mut server = Self::run_one(game, command);
        server.add_second(second, valkey);
        server
    }

    /// One process, whatever `INNKEEP_TEST_CLUSTER` says.
    pub fn run_one(game: &Game, mut command: Command) -> Self {
        let process = Process::spawn(&mut command);
        let [address, admin_address] = addresses(&process);
        Self { second: None, process, command, game: game.clone(), address, admin_address }
    }

    fn add_second(&mut self, mut command: Command, valkey: ValkeyServer) {
        // Tests read the addresses of other transports from these lines.
        let is_address = |line: &String| {
            ["Game: ", "Dashboard: ", "TCP: ", "WebTransport: "].iter().any(|it| line.starts_with(it))
        };
        self.wait_for_log("leads the cluster");
        self.output.printed.lock().lines.retain(|line| !is_address(line));
        let (process, leads_address) =
            (Process::spawn_beside(&mut command, Some(self)), self.address.clone());
        [self.address, self.admin_address] = addresses(self);
        self.wait_for_log("has joined");
        self.second = Some(SecondNode { process, command, leads_address, connections: 0.into(), valkey });
    }

    /// Kills the server if it still runs, and starts it again: on new ports, and with no output so far.
    pub fn restart(&mut self) {
        self.kill();
        let second = self.second.take();
        // This spares the wait for their leases to run out.
        second.as_ref().map(|second| {
            second.valkey.command(&["DEL", "innkeep:lease-ends", "innkeep:lead", "innkeep:cards"])
        });
        self.process = Process::spawn(&mut self.command);
        [self.address, self.admin_address] = addresses(&self.process);
        if let Some(second) = second {
            self.add_second(second.command, second.valkey);
        }
    }

    pub fn kill(&mut self) {
        self.second
            .as_mut()
            .map(|second| second.process.child.kill().and_then(|()| second.process.child.wait()));
        self.process.kill();
    }

    #[cfg(unix)]
    pub fn stop(&mut self, signal: &str) -> ExitStatus {
        if let Some(SecondNode { process, .. }) = &mut self.second {
            process.signal(signal);
            process.child.wait().unwrap();
        }
        self.process.stop(signal)
    }

    pub async fn connect(&self, dialect: Dialect) -> Client {
        let is_leads_turn =
            |second: &&SecondNode| second.connections.fetch_add(1, Ordering::Relaxed) % 2 == 1;
        let lead = self.second.as_ref().filter(is_leads_turn).map(|second| &second.leads_address);
        Client::connect(lead.unwrap_or(&self.address), dialect).await
    }

    /// A client that speaks JSON and is logged in.
    pub async fn login(&self, zone: &str, name: &str) -> Client {
        let mut client = self.connect(Dialect::Json).await;
        client.login(zone, name).await;
        client
    }

    /// A GET to the game address.
    pub fn get(&self, path: &str) -> Response<String> {
        http(Request::get(format!("http://{}{path}", self.address)).body(String::new()).unwrap())
    }

    /// A request to the admin address, with the token. A null `body` is none.
    pub fn admin(&self, method: &str, path: &str, body: Value) -> Response<String> {
        let request = Request::builder().method(method).uri(format!("http://{}{path}", self.admin_address));
        let request = request.header("authorization", format!("Bearer {ADMIN_TOKEN}"));
        let request = match body {
            Value::Null => request.body(String::new()),
            body => request.header("content-type", "application/json").body(body.to_string()),
        };
        http(request.unwrap())
    }
}

impl std::ops::Deref for Server {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl std::ops::DerefMut for Server {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}

fn addresses(process: &Process) -> [String; 2] {
    ["Game: http", "Dashboard: http"]
        .map(|label| process.wait_for_log(label).split_once("://").unwrap().1.into())
}

/// Follows no redirect, uses no proxy, and takes any status as an answer.
pub fn agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    config.timeout_global(Some(PATIENCE)).build().new_agent()
}

pub fn http(request: Request<String>) -> Response<String> {
    let agent = agent();
    let response = match request.body().is_empty() {
        true => agent.run(request.map(|_| ())),
        false => agent.run(request),
    };
    response.unwrap().map(|mut body| body.read_to_string().unwrap())
}
