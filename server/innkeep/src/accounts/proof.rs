//! Turns what a client offers into a claim, and the passwords of a request into hashes.

use std::net::IpAddr;
use std::sync::Arc;

use innkeep_core::community::accounts::{Claim, Lookup, Method, token_owner, token_secret};
use innkeep_core::community::address::Network;
use innkeep_core::community::names::{folded, tidy};
use innkeep_core::community::{NO_IDENTITY, Offered};
use innkeep_core::config::ZoneConfig;
use innkeep_core::directory::Applicant;
use innkeep_core::id::UserId;
use innkeep_core::protocol::{Op, Proof};
use innkeep_core::refusal::Refusal;
use innkeep_core::room::Question;
use innkeep_core::store::StoreError;
use innkeep_core::value::{Text, Value};
use tokio::task::spawn_blocking;

use super::Limit;
use super::hashing::{hash, verify};
use super::jwt::{self, Rejection};
use crate::session::Peer;
use crate::wall_clock;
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
                let now = wall_clock::utc().as_secs() as i64;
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
                Claim::of_jwt(claims, name.clone(), data)?
            }
            Proof::Device(key) => accounts.check_devices().map(|()| Claim::of_device(&key, name.clone()))?,
            Proof::Platform(platform) => {
                self.count(Limit::Attempts)?;
                let who = self
                    .zone
                    .ask(Question::Identify { platform: platform.clone(), data: data.clone() })
                    .await?;
                Claim::of_identity(&platform, &who, name.clone()).ok_or_else(|| {
                    self.zone.warn(format_args!("{NO_IDENTITY}"));
                    Refusal::script_error()
                })?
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
        let Offered { password, new_password, mut sealed } =
            Offered::read(&self.config.accounts, is_account, op, &fields)?;
        if op == Op::Register {
            self.count(Limit::Attempts)?;
            if !is_account {
                self.count(Limit::Registrations)?;
            }
        }
        if let Some(password) = password {
            let hash = self.check_password(Some(user), format!("\0{user}"), password).await?;
            sealed = sealed.with([("hash", hash.into())]);
        }
        if let Some(password) = new_password {
            sealed = sealed.with([("new_hash", hash(password).await?.into()), ("token", new_token().into())]);
        }
        Ok(sealed)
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
