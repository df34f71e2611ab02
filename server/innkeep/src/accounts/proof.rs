//! Turns what a client offers into a claim, and the passwords of a request into hashes.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::SystemTime;

use innkeep_core::community::accounts::{Claim, Lookup, Method, token_owner, token_secret};
use innkeep_core::community::address::Network;
use innkeep_core::community::names::{folded, tidy};
use innkeep_core::config::ZoneConfig;
use innkeep_core::directory::Applicant;
use innkeep_core::id::UserId;
use innkeep_core::protocol::{Op, Proof};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::room::Question;
use innkeep_core::store::StoreError;
use innkeep_core::value::{Text, Value};
use tokio::task::spawn_blocking;

use super::Limit;
use super::hashing::{hash, verify};
use super::jwt::{self, Rejection};
use crate::session::Peer;
use crate::zone::Zone;

type Records<'a> = Lookup<&'a dyn Fn(&str, &str) -> Result<Value, StoreError>>;

/// For one client of one zone.
pub struct Prover {
    zone: Arc<Zone>,
    config: Arc<ZoneConfig>,
    network: Network,
}

/// Whether a request needs [`Prover::seal`].
pub fn has_secrets(op: Op) -> bool {
    matches!(op, Op::Register | Op::ChangePassword | Op::DeleteAccount)
}

fn new_token() -> Text {
    token_secret(rand::random())
}

impl Prover {
    pub fn new(zone: Arc<Zone>, address: IpAddr) -> Self {
        Self { config: zone.config(), zone, network: Network::of(address) }
    }

    /// Begins the login, once any other of that account has ended.
    pub async fn log_in(
        self,
        peer: Arc<Peer>,
        mut applicant: Applicant,
        proof: Proof,
    ) -> Result<UserId, Refusal> {
        applicant.claim = self.claim(&mut applicant, proof).await?;
        loop {
            if applicant.claim.method.is_link() {
                applicant.claim.account = self.linked(&applicant.claim).await?;
            }
            if let Some(user) = self.zone.admit(&peer, applicant.clone()).await? {
                return Ok(user);
            }
        }
    }

    async fn claim(
        &self,
        Applicant { name, data, .. }: &mut Applicant,
        proof: Proof,
    ) -> Result<Claim, Refusal> {
        let (accounts, typed) = (&self.config.accounts, name.clone().unwrap_or_default());
        let by_link = |method: Method, platform: &str, id: &str, wish: Option<Text>| Claim {
            method,
            secret: method.link(platform, id),
            wish: wish.or(name.clone()),
            ..Claim::default()
        };
        Ok(match proof {
            Proof::Guest => Claim::default(),
            Proof::Register(password) => {
                accounts.check_open().and(accounts.check_new_password(&password))?;
                let name = tidy(&typed)?;
                self.count(Limit::Attempts)?;
                if self.look(move |records| records.by_name(&name)).await?.is_some() {
                    return Err(Refusal::name_taken(&typed));
                }
                self.count(Limit::Registrations)?;
                Claim {
                    method: Method::Register,
                    secret: hash(&password).await?,
                    new_token: Some(new_token()),
                    ..Claim::default()
                }
            }
            Proof::Password(password) => {
                let name = tidy(&typed).map_err(|_| Refusal::wrong_password())?;
                let guessed = folded(&name);
                let account = self.look(move |records| records.by_name(&name)).await?;
                let secret = self.check_password(account, guessed, &password).await?;
                Claim {
                    method: Method::Password,
                    account,
                    secret,
                    new_token: Some(new_token()),
                    ..Claim::default()
                }
            }
            Proof::Token(token) if let Some(user) = token_owner(&token) => {
                let (config, secret) = (self.config.clone(), token.clone());
                let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
                if !self.look(move |records| records.has_token(user, &token, &config.accounts, now)).await? {
                    return Err(Refusal::bad_token());
                }
                Claim { method: Method::Token, account: Some(user), secret, ..Claim::default() }
            }
            Proof::Token(token) => {
                let claims = jwt::verify(&token, accounts).map_err(|rejection| {
                    if let Rejection::NoKey(cause) = rejection {
                        self.zone.warn(format_args!("a JWT cannot be checked: {cause}"));
                    }
                    Refusal::bad_token()
                })?;
                let claim = by_link(
                    Method::Jwt,
                    "",
                    claims.get("sub").as_str().unwrap_or_default(),
                    claims.get("name").as_text(),
                );
                let role = claims.get("role").parse();
                let own =
                    if matches!(data, Value::Map(_)) { std::mem::take(data) } else { Value::empty_map() };
                *data = own.with([("claims", claims)]);
                Claim { role, ..claim }
            }
            Proof::Device(key) => {
                accounts.check_devices().map(|()| by_link(Method::Device, "", &key, None))?
            }
            Proof::Platform(platform) => {
                self.count(Limit::Attempts)?;
                let who = self
                    .zone
                    .ask(Question::Identify { platform: platform.clone(), data: data.clone() })
                    .await?;
                let id = who.get("id").as_text().or(who.get("id").as_i64().map(|id| id.to_string().into()));
                let Some(id) = id.filter(|id| !id.is_empty()) else {
                    self.zone.warn(format_args!("`on_identify` must return a map with an `id`, or fail"));
                    return Err(Refusal::script_error());
                };
                by_link(Method::Platform, &platform, &id, who.get("name").as_text())
            }
        })
    }

    async fn linked(&self, claim: &Claim) -> Result<Option<UserId>, Refusal> {
        let link = claim.secret.clone();
        let account = self.look(move |records| records.by_link(&link)).await?;
        if account.is_none() && claim.method == Method::Device {
            self.config.accounts.check_open().and_then(|()| self.count(Limit::Registrations))?;
        }
        Ok(account)
    }

    /// The fields for the zone's room, with no password or device key among them.
    pub async fn seal(self, user: UserId, is_account: bool, op: Op, fields: Value) -> Result<Value, Refusal> {
        let (accounts, password) = (&self.config.accounts, fields.get("password").as_str());
        let (new_password, device) = match op {
            Op::Register => (password, fields.get("device").as_str()),
            _ => (fields.get("new_password").as_str(), None),
        };
        new_password.iter().try_for_each(|password| accounts.check_new_password(password))?;
        let mut sealed = Value::map([("name", fields.get("name").clone())]);
        if op == Op::Register {
            if password.or(device).is_none() {
                return Err(Code::BAD_REQUEST.because("`register` takes a `password` or a `device`"));
            }
            device.map_or(Ok(()), |_| accounts.check_devices())?;
            self.count(Limit::Attempts)?;
            if !is_account {
                accounts.check_open().and_then(|()| self.count(Limit::Registrations))?;
            }
        } else if !is_account {
            return Ok(sealed);
        } else if let Some(password) = password {
            let hash = self.check_password(Some(user), format!("\0{user}"), password).await?;
            sealed = sealed.with([("hash", hash.into())]);
        }
        if let Some(password) = new_password {
            sealed = sealed.with([("new_hash", hash(password).await?.into()), ("token", new_token().into())]);
        }
        Ok(sealed.with([("link", device.map(|key| Method::Device.link("", key)).into())]))
    }

    /// Gives the hash that the password fits. Without an account, it takes as long to say that there is none.
    async fn check_password(
        &self,
        account: Option<UserId>,
        guessed: String,
        password: &str,
    ) -> Result<Text, Refusal> {
        let limit = Limit::WrongPasswords(guessed);
        self.count(Limit::Attempts).and_then(|()| self.zone.throttle.take(limit.clone(), &self.config))?;
        let hash =
            self.look(move |records| account.map_or(Ok(None), |user| records.password_hash(user))).await?;
        let fits = verify(password, hash.clone()).await;
        if fits != Ok(false) {
            self.zone.throttle.give_back(&limit);
        }
        hash.filter(|_| fits == Ok(true)).ok_or_else(|| fits.err().unwrap_or_else(Refusal::wrong_password))
    }

    fn count(&self, limit: fn(Network) -> Limit) -> Result<(), Refusal> {
        self.zone.throttle.take(limit(self.network), &self.config)
    }

    async fn look<T: Send + 'static>(
        &self,
        read: impl FnOnce(Records) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Refusal> {
        let zone = self.zone.clone();
        let found = spawn_blocking(move || read(Lookup(&|collection, key| zone.peek(collection, key)))).await;
        found.unwrap_or_else(|panic| Err(StoreError::Failed(panic.to_string()))).map_err(|error| {
            self.zone.warn(format_args!("{error}"));
            Refusal::store_failed()
        })
    }
}
