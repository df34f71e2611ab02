//! What `accounts::Prover` does for a server, without its waits and limits: a password's hash costs nothing here.

use innkeep_core::community::accounts::{Claim, Lookup, Method, token_owner, token_secret};
use innkeep_core::community::names::tidy;
use innkeep_core::community::{NO_IDENTITY, Offered};
use innkeep_core::directory::Applicant;
use innkeep_core::id::UserId;
use innkeep_core::protocol::{Op, Proof};
use innkeep_core::refusal::Refusal;
use innkeep_core::room::Question;
use innkeep_core::store::{Store, StoreError};
use innkeep_core::value::{Text, Value};
use rand::RngExt;
use unicode_normalization::UnicodeNormalization;

use super::game::{Game, START};
use super::scratch::Scratch;
use super::trial::Raised;

type Records<'a> = Lookup<&'a dyn Fn(&str, &str) -> Result<Value, StoreError>>;

pub fn claim(game: &mut Game, applicant: &Applicant, proof: Proof) -> Result<Claim, Raised> {
    let config = game.directory.plan().config.clone();
    let (accounts, typed) = (&config.accounts, applicant.name.as_deref().unwrap_or_default());
    Ok(match proof {
        Proof::Guest => Claim::default(),
        Proof::Register(password) => {
            accounts.check_open().and(accounts.check_new_password(&password))?;
            let name = tidy(typed)?;
            if look(game, |records| records.by_name(&name))?.is_some() {
                return Err(Refusal::name_taken(typed).into());
            }
            let (secret, new_token) = (hash(&password), Some(new_token(game)));
            Claim { method: Method::Register, secret, new_token, ..Claim::default() }
        }
        Proof::Password(password) => {
            let account = look(game, |records| records.by_name(typed))?;
            let user = account.ok_or_else(Refusal::wrong_password)?;
            let (secret, new_token) = (check_password(game, user, &password)?, Some(new_token(game)));
            Claim { method: Method::Password, account, secret, new_token, ..Claim::default() }
        }
        Proof::Token(token) => {
            let user = token_owner(&token).ok_or_else(Refusal::bad_token)?;
            let now = (START + game.clock).as_secs() as i64;
            if !look(game, |records| records.has_token(user, &token, accounts, now))? {
                return Err(Refusal::bad_token().into());
            }
            Claim { method: Method::Token, account: Some(user), secret: token, ..Claim::default() }
        }
        Proof::Device(key) => {
            accounts.check_devices().map(|()| Claim::of_device(&key, applicant.name.clone()))?
        }
        Proof::Platform(platform) => {
            let who =
                game.ask(Question::Identify { platform: platform.clone(), data: applicant.data.clone() })?;
            Claim::of_identity(&platform, &who, applicant.name.clone()).ok_or_else(|| {
                game.journal.fail(game.clock, NO_IDENTITY.into());
                Refusal::script_error()
            })?
        }
    })
}

pub fn claim_by_jwt(Applicant { name, data, .. }: &mut Applicant, claims: Value) -> Result<Claim, Raised> {
    Ok(Claim::of_jwt(claims, name.clone(), data)?)
}

/// With the account that its link leads to, if it has both.
pub fn linked(game: &Game, mut claim: Claim) -> Result<Claim, Raised> {
    if claim.method.is_link() {
        claim.account = look(game, |records| records.by_link(&claim.secret))?;
    }
    if claim.method == Method::Device && claim.account.is_none() {
        game.directory.plan().config.accounts.check_open()?;
    }
    Ok(claim)
}

/// The fields for the zone's room, with no password or device key among them.
pub fn seal(game: &mut Game, user: UserId, op: Op, fields: &Value) -> Result<Value, Raised> {
    let is_account = game.directory.login_of(user).is_some_and(|login| login.persona.is_account());
    let Offered { password, new_password, mut sealed } =
        Offered::read(&game.directory.plan().config.accounts, is_account, op, fields)?;
    if let Some(password) = password {
        sealed = sealed.with([("hash", check_password(game, user, password)?.into())]);
    }
    if let Some(password) = new_password {
        sealed = sealed.with([("new_hash", hash(password).into()), ("token", new_token(game).into())]);
    }
    Ok(sealed)
}

fn hash(password: &str) -> Text {
    Method::Password.link("", &password.nfkc().collect::<String>())
}

/// Gives the hash that the password fits.
fn check_password(game: &Game, user: UserId, password: &str) -> Result<Text, Raised> {
    let kept = look(game, |records| records.password_hash(user))?;
    Ok(kept.filter(|kept| *kept == hash(password)).ok_or_else(Refusal::wrong_password)?)
}

fn new_token(game: &mut Game) -> Text {
    token_secret(game.secrets.random())
}

fn look<T>(game: &Game, read: impl FnOnce(Records) -> Result<T, StoreError>) -> Result<T, String> {
    read(Lookup(&|collection, key| Scratch::new(&game.disk).get(collection, key)))
        .map_err(|error| error.to_string())
}
