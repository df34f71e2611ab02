//! Accounts, and what proves that one is yours. Hashing a password is slow, and so is left to the caller.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use compact_str::format_compact;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::names::folded;
use super::office::{asked_page, from_value, next_after};
use super::{Office, Outcome, Role, to_value};
use crate::config::AccountsConfig;
use crate::id::UserId;
use crate::refusal::{Code, Refusal};
use crate::store::StoreError;
use crate::value::{Text, Value};

const ACCOUNTS: &str = "\u{1}accounts";
const SECRETS: &str = "\u{1}secrets";
/// From a folded name, or a link, to an id.
const NAMES: &str = "\u{1}names";
const LINKS: &str = "\u{1}links";
const LOGINS: &str = "\u{1}logins";

const MAX_TOKENS: usize = 32;
const MAX_LINKS: usize = 32;
const MAX_LOGINS: usize = 50;
const TOKEN_PREFIX: &str = "ik_";

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Account {
    pub name: Text,
    pub role: Role,
    pub created: i64,
    pub last_seen: i64,
    pub has_password: bool,
    pub profile: Value,
}

#[derive(Default, Deserialize, Serialize)]
struct Secrets {
    password: Option<Text>,
    /// Each one's digest and last use, the latest last.
    tokens: Vec<(Text, i64)>,
    links: Vec<Text>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Visit {
    at: i64,
    pub address: Option<Text>,
    method: Text,
}

/// What the driver has made of a login's proof. The zone's room checks that it still holds.
#[derive(Clone, Debug, Default)]
pub struct Claim {
    pub method: Method,
    /// `None` for a guest, and for an account that is yet to be made.
    pub account: Option<UserId>,
    /// The password's hash, the token or the link.
    pub secret: Text,
    pub new_token: Option<Text>,
    /// The name for an account that is made on first use, if it can have it.
    pub wish: Option<Text>,
    pub role: Option<Role>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    Guest,
    Register,
    Password,
    Token,
    Device,
    Jwt,
    Platform,
    /// A login from before a crash.
    Recall,
}

impl Method {
    pub fn is_link(self) -> bool {
        matches!(self, Self::Device | Self::Jwt | Self::Platform)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Guest => "guest",
            Self::Register => "register",
            Self::Password => "password",
            Self::Token => "token",
            Self::Device => "device",
            Self::Jwt => "jwt",
            Self::Platform => "platform",
            Self::Recall => "resume",
        }
    }

    /// What stands for an identity from outside. It does not give a device's key away.
    pub fn link(self, platform: &str, id: &str) -> Text {
        digest(&format!("{} {} {platform}{id}", self.name(), platform.len()))
    }
}

fn digest(secret: &str) -> Text {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(secret)).into()
}

/// The secret part of a token. The zone's room puts the account's id before it.
pub fn token_secret(random: [u8; 24]) -> Text {
    BASE64_URL_SAFE_NO_PAD.encode(random).into()
}

/// `None` for what is not one of the server's own tokens, and so may be a JWT.
pub fn token_owner(token: &str) -> Option<UserId> {
    token.strip_prefix(TOKEN_PREFIX)?.split_once('_')?.0.parse().ok().map(UserId)
}

impl AccountsConfig {
    pub fn check_open(&self) -> Result<(), Refusal> {
        self.register.then_some(()).ok_or_else(|| Code::DENIED.because("this zone takes no new accounts"))
    }

    pub fn check_devices(&self) -> Result<(), Refusal> {
        self.devices.then_some(()).ok_or_else(|| Code::DENIED.because("this zone takes no device keys"))
    }

    pub fn check_new_password(&self, password: &str) -> Result<(), Refusal> {
        let least = self.min_password_length.as_usize();
        let weak = || Code::WEAK_PASSWORD.because(format!("a password has {least} characters or more"));
        (password.chars().count() >= least).then_some(()).ok_or_else(weak)
    }
}

/// Reads what a proof is checked against, outside any transaction. It is given a collection and a key.
pub struct Lookup<F>(pub F);

impl<F: Fn(&str, &str) -> Result<Value, StoreError>> Lookup<F> {
    pub fn by_name(&self, name: &str) -> Result<Option<UserId>, StoreError> {
        Ok(self.0(NAMES, &name_key(name))?.parse())
    }

    pub fn by_link(&self, link: &str) -> Result<Option<UserId>, StoreError> {
        Ok(self.0(LINKS, link)?.parse())
    }

    pub fn password_hash(&self, user: UserId) -> Result<Option<Text>, StoreError> {
        Ok(self.secrets(user)?.password)
    }

    pub fn has_token(
        &self,
        user: UserId,
        token: &str,
        config: &AccountsConfig,
        now: i64,
    ) -> Result<bool, StoreError> {
        Ok(self.secrets(user)?.find_token(token, config, now).is_some())
    }

    fn secrets(&self, user: UserId) -> Result<Secrets, StoreError> {
        from_value(&self.0(SECRETS, &user.to_string())?).map(Option::unwrap_or_default)
    }
}

/// Folding can make a name many times longer than a key may be.
fn name_key(name: &str) -> String {
    const MAX_BYTES: usize = 512;
    let name = folded(name.trim());
    if name.len() <= MAX_BYTES {
        name
    } else {
        format!("{}{}", &name[..name.floor_char_boundary(MAX_BYTES)], digest(&name))
    }
}

impl Secrets {
    fn find_token(&self, token: &str, config: &AccountsConfig, now: i64) -> Option<usize> {
        let (digest, lifetime) = (digest(token), i64::from(config.token_days.0) * 24 * 3600);
        self.tokens.iter().position(|(kept, used)| *kept == digest && now < used + lifetime)
    }
}

impl Account {
    pub fn entry(&self, user: UserId) -> Value {
        to_value(self).with([("id", user.into())])
    }
}

pub(crate) fn no_account() -> Refusal {
    Code::NOT_FOUND.because("there is no such account")
}

impl Office<'_> {
    pub fn account(&mut self, user: UserId) -> Outcome<Option<Account>> {
        self.load(ACCOUNTS, user)
    }

    pub fn existing_account(&mut self, user: UserId) -> Outcome<Account> {
        Ok(self.account(user)?.ok_or_else(no_account)?)
    }

    pub fn change_account(&mut self, user: UserId, change: impl FnOnce(&mut Account)) -> Outcome<()> {
        let mut account = self.existing_account(user)?;
        change(&mut account);
        self.save(ACCOUNTS, user, &account)
    }

    pub fn account_named(&mut self, name: &str) -> Outcome<Option<UserId>> {
        self.load(NAMES, name_key(name))
    }

    /// By name, those whose name begins with `search`, or the one with that id.
    pub fn find_accounts(&mut self, fields: &Value) -> Outcome<Value> {
        let search = fields.get("search").as_str().unwrap_or_default().trim();
        let prefix = name_key(search);
        let page = asked_page(fields, &prefix);
        let named: Vec<(Text, UserId)> = self.page(NAMES, page)?;
        let by_id =
            search.parse().ok().filter(|id| page.after.is_none() && named.iter().all(|(_, user)| user != id));
        let mut items = Vec::new();
        for user in by_id.into_iter().chain(named.iter().map(|&(_, user)| user)) {
            items.extend(self.account(user)?.map(|account| account.entry(user)));
        }
        Ok(Value::map([("items", Value::List(items)), ("next", next_after(&named, page))]))
    }

    pub fn open_account(&mut self, user: UserId, name: &str) -> Outcome<()> {
        let (role, now, profile) = (Role::Player, self.now, Value::empty_map());
        self.take_name(user, name)?;
        let account =
            Account { name: name.into(), role, created: now, last_seen: now, has_password: false, profile };
        self.save(ACCOUNTS, user, &account)
    }

    pub fn rename_account(&mut self, user: UserId, name: &str) -> Outcome<()> {
        let old = self.existing_account(user)?.name;
        self.erase(NAMES, name_key(&old))?;
        self.take_name(user, name)?;
        self.change_account(user, |account| account.name = name.into())
    }

    fn take_name(&mut self, user: UserId, name: &str) -> Outcome<()> {
        if self.account_named(name)?.is_some() {
            return Err(Refusal::name_taken(name).into());
        }
        self.save(NAMES, name_key(name), &user)
    }

    pub fn delete_account(&mut self, user: UserId) -> Outcome<()> {
        let name = self.existing_account(user)?.name;
        self.erase(NAMES, name_key(&name))?;
        self.secrets(user)?.links.iter().try_for_each(|link| self.erase(LINKS, link))?;
        [ACCOUNTS, SECRETS, LOGINS].into_iter().try_for_each(|collection| self.erase(collection, user))
    }

    fn secrets(&mut self, user: UserId) -> Outcome<Secrets> {
        self.load(SECRETS, user).map(Option::unwrap_or_default)
    }

    fn change_secrets(&mut self, user: UserId, change: impl FnOnce(&mut Secrets)) -> Outcome<()> {
        let mut secrets = self.secrets(user)?;
        change(&mut secrets);
        self.save(SECRETS, user, &secrets)
    }

    /// `hash` is the one that a password was checked against, which may have been changed since.
    pub fn check_password(&mut self, user: UserId, hash: Option<&str>) -> Outcome<()> {
        Ok((self.secrets(user)?.password.as_deref() == hash)
            .then_some(())
            .ok_or_else(Refusal::wrong_password)?)
    }

    /// Revokes every token.
    pub fn set_password(&mut self, user: UserId, hash: &str) -> Outcome<()> {
        self.change_account(user, |account| account.has_password = true)?;
        self.change_secrets(user, |secrets| {
            (secrets.password, secrets.tokens) = (Some(hash.into()), Vec::new())
        })
    }

    pub fn issue_token(&mut self, user: UserId, secret: &str) -> Outcome<Text> {
        let token = format_compact!("{TOKEN_PREFIX}{}_{secret}", user.0);
        self.note_token(user, &token).map(|()| token)
    }

    fn note_token(&mut self, user: UserId, token: &str) -> Outcome<()> {
        let (digest, now) = (digest(token), self.now);
        self.change_secrets(user, |Secrets { tokens, .. }| {
            tokens.retain(|(kept, _)| *kept != digest);
            tokens.push((digest, now));
            tokens.drain(..tokens.len().saturating_sub(MAX_TOKENS));
        })
    }

    /// All of them, unless one is given.
    pub fn revoke_tokens(&mut self, user: UserId, token: Option<&str>) -> Outcome<()> {
        let revoked = token.map(digest);
        self.existing_account(user)?;
        self.change_secrets(user, |secrets| {
            secrets.tokens.retain(|(kept, _)| revoked.as_ref().is_some_and(|it| it != kept))
        })
    }

    pub fn add_link(&mut self, user: UserId, link: &str) -> Outcome<()> {
        match self.load::<UserId>(LINKS, link)? {
            Some(owner) if owner == user => return Ok(()),
            Some(_) => return Err(Code::DENIED.because("that key belongs to another account").into()),
            None if self.secrets(user)?.links.len() >= MAX_LINKS => {
                return Err(Code::LIST_FULL
                    .because(format!("an account has {MAX_LINKS} device keys at most"))
                    .into());
            }
            None => self.save(LINKS, link, &user)?,
        }
        self.change_secrets(user, |secrets| secrets.links.push(link.into()))
    }

    /// Gives the account, unless it is a guest's claim or one to a new account.
    pub fn check_claim(&mut self, user: UserId, claim: &Claim) -> Outcome<Option<Account>> {
        match claim.method {
            Method::Guest | Method::Register => return Ok(None),
            Method::Password => self.check_password(user, Some(&claim.secret))?,
            Method::Token => {
                let secrets = self.secrets(user)?;
                secrets
                    .find_token(&claim.secret, &self.zone.accounts, self.now)
                    .ok_or_else(Refusal::bad_token)?;
            }
            Method::Device | Method::Jwt | Method::Platform => {
                match self.load::<UserId>(LINKS, &claim.secret)? {
                    Some(owner) if owner == user => {}
                    None if claim.account.is_none() => {}
                    // The account was made or deleted since the driver looked.
                    _ => return Err(Refusal::store_busy().into()),
                }
            }
            Method::Recall => {}
        }
        self.account(user)
    }

    /// Stores what the claim brings to an account that exists by now. Gives the new token, if any.
    pub fn note_login(
        &mut self,
        user: UserId,
        claim: &Claim,
        address: Option<Text>,
    ) -> Outcome<Option<Text>> {
        match claim.method {
            Method::Guest | Method::Recall => return Ok(None),
            Method::Register => self.set_password(user, &claim.secret)?,
            // It may have been changed or revoked while the login was deferred.
            Method::Password => drop(self.check_claim(user, claim)?),
            Method::Token => {
                self.check_claim(user, claim).and_then(|_| self.note_token(user, &claim.secret))?
            }
            Method::Device | Method::Jwt | Method::Platform => self.add_link(user, &claim.secret)?,
        }
        self.note_visit(user, claim.method, address)?;
        claim.new_token.as_ref().map(|secret| self.issue_token(user, secret)).transpose()
    }

    pub fn note_visit(&mut self, user: UserId, method: Method, address: Option<Text>) -> Outcome<()> {
        let (mut visits, at) = (self.visits(user)?, self.now);
        visits.insert(0, Visit { at, address, method: method.name().into() });
        visits.truncate(MAX_LOGINS);
        self.save(LOGINS, user, &visits)?;
        self.change_account(user, |account| account.last_seen = at)
    }

    /// The newest first.
    pub fn visits(&mut self, user: UserId) -> Outcome<Vec<Visit>> {
        self.load(LOGINS, user).map(Option::unwrap_or_default)
    }
}
