//! The server's settings. One type is `innkeep.toml`, the flags, the `INNKEEP_*` variables and their manual.

mod flags;
mod live;
mod network;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf, absolute};

use axum::http::HeaderName;
use innkeep_core::config::Ranged;
use innkeep_core::config::toml_file::{KeyFault, TomlFile};
use innkeep_core::fault::Fault;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::folder::edit::real_path;
pub use flags::{Flags, Folders};
pub use live::LiveSettings;
pub use network::{PageOrigin, Subnet};

pub const FILE: &str = "innkeep.toml";

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The folder for the store and the log files. One server uses it at a time.
    #[schemars(title = "Data folder", extend("x-restart" = true))]
    pub data: PathBuf,
    /// The folder of static files that the game address serves at `/`.
    #[schemars(title = "Public folder", extend("x-restart" = true))]
    pub public: PathBuf,
    /// The game address, as `HOST:PORT`. Port 0 picks a free one.
    #[serde(deserialize_with = "address")]
    #[schemars(title = "Game address", extend("x-restart" = true))]
    pub listen: String,
    /// The dashboard's address. Unless set, `127.0.0.1:8081`, or a free port if `listen` has port 0.
    #[serde(deserialize_with = "optional_address")]
    #[schemars(title = "Dashboard address", extend("x-restart" = true))]
    pub admin_listen: Option<String>,
    /// Host names by which the dashboard may be reached, besides `localhost` and IP addresses.
    #[schemars(title = "Dashboard host names")]
    pub admin_hosts: Vec<String>,
    /// Where to take players by TCP, as `HOST:PORT`. Unless set, nowhere.
    #[serde(deserialize_with = "optional_address")]
    #[schemars(title = "TCP address", extend("x-restart" = true))]
    pub tcp: Option<String>,
    /// Where players reach that, as `HOST:PORT`. Unless set, at the game's host and that port.
    #[serde(deserialize_with = "optional_address")]
    #[schemars(title = "TCP address for players")]
    pub tcp_public: Option<String>,
    /// Where to take players by WebTransport, as `HOST:PORT` for UDP. Unless set, nowhere.
    #[serde(deserialize_with = "optional_address")]
    #[schemars(title = "WebTransport address", extend("x-restart" = true))]
    pub webtransport: Option<String>,
    /// Where players reach that, as `HOST:PORT`. Unless set, at the game's host and that port.
    #[serde(deserialize_with = "optional_address")]
    #[schemars(title = "WebTransport address for players")]
    pub webtransport_public: Option<String>,
    /// A PEM file with the server's certificate and its chain. With it, every address speaks TLS.
    #[schemars(title = "TLS certificate", extend("x-restart" = true))]
    pub tls_certificate: Option<PathBuf>,
    /// A PEM file with that certificate's private key.
    #[schemars(title = "TLS key", extend("x-restart" = true))]
    pub tls_key: Option<PathBuf>,
    /// The addresses or ranges of the reverse proxies whose `address_header` is believed.
    pub trusted_proxies: Vec<Subnet>,
    /// The header in which those give a client's address.
    #[serde(deserialize_with = "header_name")]
    #[schemars(title = "Proxies' address header")]
    pub address_header: String,
    /// The pages that may connect, such as `https://play.example` or `https://*.example`. With none, all may.
    pub allowed_origins: Vec<PageOrigin>,
    /// Game connections that one address may have open.
    pub connections_per_address: Ranged<1, 10_000_000>,
    /// The addresses or ranges that `connections_per_address` leaves alone.
    pub exempt_addresses: Vec<Subnet>,
    /// Whether owners may change scripts and run snippets through the dashboard and its API. Once it is off,
    /// it cannot be turned on from there.
    pub script_editing: bool,
    /// The least important kind of log line that is kept.
    pub log_level: LogLevel,
    /// How the log is written to the terminal.
    #[schemars(title = "Terminal format", extend("x-restart" = true))]
    pub log_format: LogFormat,
    /// The size at which a log file is rotated.
    #[schemars(title = "Log file size", extend("x-restart" = true))]
    pub log_file_mb: Ranged<1, 4096>,
    /// How many rotated log files are kept, besides the current one.
    #[schemars(title = "Log files kept", extend("x-restart" = true))]
    pub log_files: Ranged<1, 1000>,
    /// How saved zone files and scripts are noticed. Use `poll` on a mount that sends no events.
    #[schemars(title = "Watching files", extend("x-restart" = true))]
    pub watch: Watch,
    /// How long a connection may stay open without logging in.
    #[schemars(title = "Time to log in")]
    pub login_seconds: Ranged<1, 3600>,
    /// The time between the server's heartbeats.
    #[schemars(title = "Heartbeat")]
    pub heartbeat_seconds: Ranged<1, 3600>,
    /// How long a connection may be silent before it is closed. It must be more than `heartbeat_seconds`.
    #[schemars(title = "Silence allowed")]
    pub timeout_seconds: Ranged<2, 86_400>,
    /// Game connections open at once.
    pub max_connections: Ranged<1, 10_000_000>,
    /// New logins are refused while the server has used more than this share of all its processors over the
    /// last 3 seconds. With 100 they never are.
    #[schemars(title = "Processor use that stops logins")]
    pub max_cpu_percent: Ranged<1, 100>,
    /// The time between scheduled backups, which go to `backups/` in the data folder. With 0 there are none.
    #[schemars(title = "Hours between backups")]
    pub backup_hours: Ranged<0, 8760>,
    /// How many scheduled backups are kept. Those that someone has asked for stay until they are deleted.
    pub backups_kept: Ranged<1, 10_000>,
    /// The size of all rooms' recordings together. Past it, the oldest are deleted.
    #[schemars(title = "Space for recordings")]
    pub recordings_mb: Ranged<1, 1_048_576>,
    /// Memory for the store's cache.
    #[schemars(title = "Store cache", extend("x-restart" = true))]
    pub store_cache_mb: Ranged<1, 1_048_576>,
    /// The Valkey or Redis that makes this server one node of a cluster, such as `redis://10.0.0.5:6379`.
    #[serde(deserialize_with = "valkey_url")]
    #[schemars(title = "Cluster's Valkey", extend("x-restart" = true))]
    pub cluster: Option<String>,
    /// Where a node takes the other nodes' connections, as `HOST:PORT`. Port 0 picks a free one.
    #[serde(deserialize_with = "address")]
    #[schemars(title = "Cluster address", extend("x-restart" = true))]
    pub cluster_listen: String,
    /// Where the other nodes reach that, as `HOST:PORT`, if it is another address. Port 0 is the same port.
    #[serde(deserialize_with = "optional_address")]
    #[schemars(title = "Cluster address for other nodes", extend("x-restart" = true))]
    pub cluster_public: Option<String>,
    /// What the dashboard and the log call this node. Unless set, its cluster address.
    #[schemars(extend("x-restart" = true))]
    pub node_name: Option<String>,
    /// How long a node may be out of touch with Valkey before it stands still, and others take its rooms.
    #[schemars(title = "Lease", extend("x-restart" = true))]
    pub lease_seconds: Ranged<2, 300>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            data: "data".into(),
            public: "public".into(),
            listen: "127.0.0.1:8080".into(),
            admin_listen: None,
            admin_hosts: Vec::new(),
            tcp: None,
            tcp_public: None,
            webtransport: None,
            webtransport_public: None,
            tls_certificate: None,
            tls_key: None,
            trusted_proxies: Vec::new(),
            address_header: "X-Forwarded-For".into(),
            allowed_origins: Vec::new(),
            connections_per_address: Ranged(1000),
            exempt_addresses: Subnet::near(),
            script_editing: true,
            log_level: LogLevel::Info,
            log_format: LogFormat::Text,
            log_file_mb: Ranged(16),
            log_files: Ranged(8),
            watch: Watch::Events,
            login_seconds: Ranged(10),
            heartbeat_seconds: Ranged(5),
            timeout_seconds: Ranged(15),
            max_connections: Ranged(100_000),
            max_cpu_percent: Ranged(90),
            backup_hours: Ranged(0),
            backups_kept: Ranged(7),
            recordings_mb: Ranged(1024),
            store_cache_mb: Ranged(64),
            cluster: None,
            cluster_listen: "127.0.0.1:0".into(),
            cluster_public: None,
            node_name: None,
            lease_seconds: Ranged(10),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum LogLevel {
    Debug,
    Info,
    Warn,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Watch {
    Events,
    Poll,
    Off,
}

impl Settings {
    /// Flags come first, then variables, then the file. Folders come back absolute: one that a flag or
    /// a variable names is from the working folder, and any other from the game folder.
    pub fn load(flags: &Flags) -> Result<Settings, Vec<Fault>> {
        let bytes = read_file(&flags.dir).map_err(|fault| vec![fault])?;
        Self::parse(&bytes, flags).map_err(|faults| faults.into_iter().map(|keyed| keyed.fault).collect())
    }

    /// As [`Self::load`], with a line of the error for each fault.
    pub fn load_for_command(flags: &Flags) -> anyhow::Result<Settings> {
        let lines = |faults: Vec<Fault>| faults.iter().map(Fault::to_string).collect::<Vec<_>>();
        Self::load(flags).map_err(|faults| anyhow::Error::msg(lines(faults).join("\nerror: ")))
    }

    /// As [`Self::load`], were these the bytes of the file.
    pub fn parse(bytes: &[u8], flags: &Flags) -> Result<Settings, Vec<KeyFault>> {
        let file = TomlFile::new(FILE, bytes).map_err(|fault| vec![fault.into()])?;
        let mut merged = json!(file.read_keyed::<Settings>()?);
        for (key, value) in &flags.given {
            merged[key] = value.clone();
        }
        let mut settings = Settings::deserialize(merged).expect("each part was read as settings before");

        let paths = [
            ("data", Some(&mut settings.data)),
            ("public", Some(&mut settings.public)),
            ("tls_certificate", settings.tls_certificate.as_mut()),
            ("tls_key", settings.tls_key.as_mut()),
        ];
        for (key, folder) in paths.into_iter().filter_map(|(key, path)| Some((key, path?))) {
            let path = if flags.given.contains_key(key) { folder.clone() } else { flags.dir.join(&folder) };
            *folder = absolute(&path).unwrap_or(path);
        }
        match settings.clash() {
            Some((key, cause)) => {
                Err(vec![KeyFault { fault: file.fault_at(&[key], cause), path: vec![key.into()] }])
            }
            None => Ok(settings),
        }
    }

    /// Two settings that cannot both hold: the key to blame, and why.
    fn clash(&self) -> Option<(&'static str, String)> {
        let (timeout, heartbeat) = (self.timeout_seconds.0, self.heartbeat_seconds.0);
        if timeout <= heartbeat {
            let is_default = self.timeout_seconds == Self::default().timeout_seconds;
            let cause = format!(
                "`timeout_seconds` ({timeout}) must be more than `heartbeat_seconds` ({heartbeat}), \
                 whether they are set here, by flags or by variables"
            );
            return Some((if is_default { "heartbeat_seconds" } else { "timeout_seconds" }, cause));
        }
        match (&self.tls_certificate, &self.tls_key) {
            (Some(_), None) => {
                return Some(("tls_certificate", "`tls_certificate` goes with `tls_key`".into()));
            }
            (None, Some(_)) => return Some(("tls_key", "`tls_key` goes with `tls_certificate`".into())),
            (_, Some(key)) if real_path(key).starts_with(real_path(&self.public)) => {
                return Some((
                    "tls_key",
                    "the key is in the public folder, where anyone could download it".into(),
                ));
            }
            _ => {}
        }
        let (data, public) = (real_path(&self.data), real_path(&self.public));
        let (data_shown, public_shown) = (data.display(), public.display());
        let cause = format!(
            "the public folder {public_shown} holds the data folder {data_shown}, which anyone could then download"
        );
        if data.starts_with(&public) {
            return Some(("public", cause));
        }
        let cause =
            format!("the public folder {public_shown} is in the data folder, which is not for everyone");
        public.starts_with(&data).then_some(("public", cause))
    }

    pub fn admin_address(&self) -> String {
        let port = if port_of(&self.listen) == Some(0) { 0 } else { 8081 };
        self.admin_listen.clone().unwrap_or_else(|| format!("127.0.0.1:{port}"))
    }
}

/// A file that is absent is an empty one.
fn read_file(dir: &Path) -> Result<Vec<u8>, Fault> {
    match fs::read(dir.join(FILE)) {
        Ok(bytes) => Ok(bytes),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        Err(error) => Err(Fault::new(FILE, 1, format!("cannot read this file: {error}"))),
    }
}

pub fn port_of(address: &str) -> Option<u16> {
    let (host, port) = address.rsplit_once(':')?;
    port.parse().ok().filter(|_| !host.is_empty() && !host.contains(['/', ' ']))
}

fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    optional_address(deserializer).map(Option::unwrap_or_default)
}

/// The text is not repeated, since it may hold a password.
fn valkey_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let is_known = |url: &str| {
        ["redis", "rediss", "valkey", "valkeys", "redis+unix"]
            .contains(&url.split("://").next().unwrap_or_default())
    };
    match Option::<String>::deserialize(deserializer)?.as_deref().map(str::trim) {
        None | Some("") => Ok(None),
        Some(url) if is_known(url) => Ok(Some(url.into())),
        Some(_) => Err(D::Error::custom(
            "expected a URL such as \"redis://HOST:PORT\", or \"rediss://HOST:PORT\" for TLS",
        )),
    }
}

fn header_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let name = Some(String::deserialize(deserializer)?).filter(|name| name.parse::<HeaderName>().is_ok());
    name.ok_or_else(|| D::Error::custom("expected a header's name, such as \"X-Forwarded-For\""))
}

fn optional_address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(None),
        Value::String(address) if port_of(&address).is_some() => Ok(Some(address)),
        _ => Err(D::Error::custom("expected HOST:PORT, such as \"127.0.0.1:8080\" or \"0.0.0.0:8080\"")),
    }
}

#[cfg(test)]
mod tests {
    use std::env;

    use clap::{Args, Command, FromArgMatches};

    use super::*;

    fn load(file: &str, args: &[&str]) -> (PathBuf, Result<Settings, Vec<Fault>>) {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join(FILE), file).unwrap();
        let line = ["innkeep", "--dir", dir.path().to_str().unwrap()].into_iter().chain(args.iter().copied());
        let matches = Flags::augment_args(Command::new("innkeep")).get_matches_from(line);
        (dir.path().to_owned(), Settings::load(&Flags::from_arg_matches(&matches).unwrap()))
    }

    #[test]
    fn a_flag_of_each_kind_overrides_the_file() {
        let file = "log_files = 3\nlogin_seconds = 4\nwatch = 'off'\nadmin_hosts = ['old']";
        let args = ["--login-seconds", "7", "--watch", "Poll", "--admin-hosts", "a.test, b.test"];
        let settings = load(file, &args).1.unwrap();
        assert_eq!((settings.log_files.0, settings.login_seconds.0, settings.watch), (3, 7, Watch::Poll));
        assert_eq!(settings.admin_hosts, ["a.test", "b.test"]);
    }

    #[test]
    fn folders_are_from_the_game_folder_unless_a_flag_names_them() {
        let (dir, settings) = load("public = 'web'", &["--data", "saves"]);
        let settings = settings.unwrap();
        assert_eq!(settings.public, dir.join("web"));
        assert_eq!(settings.data, env::current_dir().unwrap().join("saves"));
    }

    #[test]
    fn the_admin_port_is_picked_when_the_game_port_is() {
        let cases: [(&[&str], &str); 3] = [
            (&["--listen", "0.0.0.0:80"], "127.0.0.1:8081"),
            (&["--listen", "[::1]:0"], "127.0.0.1:0"),
            (&["--listen", "localhost:0", "--admin-listen", "localhost:9"], "localhost:9"),
        ];
        for (args, expected) in cases {
            assert_eq!(load("", args).1.unwrap().admin_address(), expected);
        }
    }

    #[test]
    fn each_fault_in_the_file_has_its_line() {
        let faults = load("listen = 8080\n\nlog_levl = 'info'\nlog_files = 0", &[]).1.unwrap_err();
        let expected = [(1, "HOST:PORT"), (3, "did you mean `log_level`?"), (4, "from 1 to 1000")];
        assert_eq!(faults.len(), expected.len());
        for (fault, (line, cause)) in faults.iter().zip(expected) {
            assert!(fault.line == line && fault.cause.contains(cause), "{fault}");
        }
    }

    #[test]
    fn the_public_folder_may_not_hold_the_data_folder() {
        for file in ["public = '.'", "public = '..'", "data = 'public/saves'"] {
            assert!(load(file, &[]).1.unwrap_err()[0].cause.contains("holds the data folder"), "{file}");
        }
        assert!(load("public = 'data/sled'", &[]).1.unwrap_err()[0].cause.contains("is in the data folder"));
    }

    #[test]
    fn a_timeout_must_outlast_the_heartbeat() {
        assert_eq!(load("\nheartbeat_seconds = 20", &[]).1.unwrap_err()[0].line, 2);
        assert!(load("heartbeat_seconds = 20", &["--timeout-seconds", "60"]).1.is_ok());
    }
}
