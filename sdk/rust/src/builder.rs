//! The way in: checks the options, and takes a login back or makes a new one.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;

use crate::channel::Options;
use crate::driver::{Driver, now};
use crate::fields::Fields;
use crate::session::Session;
use crate::transport::{Address, Dialler, Trust};
use crate::{Client, Error, Events, Result, Transport, Value, wire};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(8);
/// Any less, and a quiet link would be given up before its probe could be answered.
const MIN_TIMEOUT: Duration = Duration::from_secs(3);
const DEFAULT_RECONNECT_TIME: Duration = Duration::from_secs(120);

/// How to log in, from [`Client::builder`].
///
/// Without `password`, `register`, `token`, `device` or `platform`, you are a guest. Of those, the last one counts.
#[derive(Clone)]
#[must_use = "it does nothing until `connect`"]
pub struct Builder {
    url: String,
    zone: String,
    name: Option<String>,
    data: Result<Value>,
    proof: Proof,
    token: Option<String>,
    timeout: Duration,
    reconnect_for: Duration,
    transports: Option<Vec<Transport>>,
    trust: Result<Trust>,
}

/// What shows who you are.
#[derive(Clone)]
enum Proof {
    None,
    Password(String),
    NewPassword(String),
    Token(String),
    Device(String),
    Platform(String),
}

impl Builder {
    pub(crate) fn new(url: String, zone: String) -> Self {
        let (timeout, reconnect_for) = (DEFAULT_TIMEOUT, DEFAULT_RECONNECT_TIME);
        Self {
            url,
            zone,
            name: None,
            data: Ok(Value::Null),
            proof: Proof::None,
            token: None,
            timeout,
            reconnect_for,
            transports: None,
            trust: Ok(Trust::default()),
        }
    }

    /// Without one, the server picks a guest's name.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Logs in to the account that has this password and the [`name`](Self::name).
    pub fn password(self, password: impl Into<String>) -> Self {
        Self { proof: Proof::Password(password.into()), ..self }
    }

    /// Makes an account with this password and the [`name`](Self::name), and logs in to it.
    pub fn register(self, password: impl Into<String>) -> Self {
        Self { proof: Proof::NewPassword(password.into()), ..self }
    }

    /// Logs in by an earlier client's [`token`](Client::token), or by a JWT from the game's own back end.
    /// The `name` is not used.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { proof: Proof::Token(token.into()), ..self }
    }

    /// Logs in to the account of this key, which is made on first use. Make the key up once, of 16 to 256 random
    /// characters, and keep it.
    pub fn device(self, key: impl Into<String>) -> Self {
        Self { proof: Proof::Device(key.into()), ..self }
    }

    /// Logs in as whoever the zone script's `on_identify` says. Put the platform's ticket in [`data`](Self::data).
    pub fn platform(self, platform: impl Into<String>) -> Self {
        Self { proof: Proof::Platform(platform.into()), ..self }
    }

    /// For the zone script's `on_login` and `on_identify`.
    pub fn data(self, data: impl Serialize) -> Self {
        Self { data: Value::from_serde(data), ..self }
    }

    /// An earlier client's [`resume_token`](Client::resume_token). If that login lives, this client takes it
    /// over, with its seats. If not, it logs in anew.
    pub fn resume_token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// How long the server may be silent before the link counts as lost: 8 seconds by default, and at least 3.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long to keep trying after a link is lost: 120 seconds by default. With zero the client closes at once.
    pub fn reconnect_for(self, reconnect_for: Duration) -> Self {
        Self { reconnect_for, ..self }
    }

    /// The only transports to try, the best first. By default they are WebTransport, TCP, a WebSocket and HTTP, as
    /// far as the server offers them. With only the last two, it is not asked what it offers.
    pub fn transports(self, transports: impl IntoIterator<Item = Transport>) -> Self {
        Self { transports: Some(transports.into_iter().collect()), ..self }
    }

    /// Trusts the authorities in this PEM text, besides the system's and any that were added before.
    #[cfg(feature = "tls")]
    pub fn root_certificate(self, pem: impl AsRef<[u8]>) -> Self {
        Self { trust: self.trust.and_then(|trust| trust.with(pem.as_ref())), ..self }
    }

    /// Connects and logs in, in one attempt. The client runs as a task of the present Tokio runtime.
    pub async fn connect(self) -> Result<(Client, Events)> {
        let Self { url, zone, name, data, proof, token, timeout, reconnect_for, transports, trust } = self;
        if timeout < MIN_TIMEOUT {
            return Err(Error::new("bad_request", format!("the timeout must be at least {MIN_TIMEOUT:?}")));
        }
        let dialler = Dialler::new(Address::parse(&url)?, trust?, transports)?;
        let fields = Fields::of("zone", zone).with("name", name).with_value("data", data);
        let options = Options { login: proof.request(fields)?, token, timeout, reconnect_for };
        let (mut session, events, arrived) = Session::new(options, now());
        if let Proof::Token(token) = proof {
            session.identity.token = Some(token);
        }
        let session = Arc::new(Mutex::new(session));
        // Made first, so that the task ends if this future is dropped.
        let client = Client::new(session.clone());
        tokio::spawn(Driver::new(session).run(dialler));
        arrived.await.expect("a session tells of its arrival or its end")?;
        Ok((client, events))
    }
}

impl Proof {
    fn request(&self, fields: Fields) -> Result<Value> {
        let (op, fields) = match self {
            Self::None => ("login", fields),
            Self::Password(password) => ("login", fields.with("password", password)),
            Self::NewPassword(password) => ("register", fields.with("password", password)),
            Self::Token(token) => ("login", fields.with("token", token).with("name", ())),
            Self::Device(key) => ("login", fields.with("device", key)),
            Self::Platform(platform) => ("login", fields.with("platform", platform)),
        };
        wire::try_request(op, fields)
    }
}
