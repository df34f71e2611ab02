//! A fake player's login, from its frame to its welcome.

use std::net::IpAddr;

use innkeep_core::directory::Applicant;
use innkeep_core::id::{ResumeKey, UserId};
use innkeep_core::protocol::{Proof, Request};
use innkeep_core::value::Value;
use rand::RngExt;

use super::game::Game;
use super::player::Link;
use super::proof;
use super::request::{ID, parse, reply};
use super::trial::Raised;

/// What a server would know of a login from elsewhere than its frame.
#[derive(Default)]
pub struct Origin {
    pub address: Option<IpAddr>,
    /// Those of a valid JWT, or null.
    pub claims: Value,
}

/// `op` is `login` or `register`. An account's player is the same one at every login, with what it has not read.
pub fn log_in<'a>(
    game: &mut Game,
    op: &str,
    fields: impl IntoIterator<Item = (&'a str, Value)>,
    Origin { address, claims }: Origin,
) -> Result<UserId, Raised> {
    let fields = fields.into_iter().chain([("zone", game.name.as_str().into())]);
    let Request::Login { name, mut data, proof, .. } = parse(game, op, fields)? else {
        unreachable!("both ops log in when they have a zone");
    };
    if game.directory.plan().config.accounts.jwt_key_env.is_some() {
        data = data.with([("claims", Value::Null)]);
    }
    let key = ResumeKey::of(&game.secrets.random::<u64>().to_string());
    let mut applicant = Applicant { id: ID, name, data, key, address, ..Applicant::default() };
    let claim = match (proof, claims) {
        (proof, Value::Null) => proof::claim(game, &applicant, proof)?,
        (Proof::Guest, claims) => proof::claim_by_jwt(&mut applicant, claims)?,
        _ => return Err("`claims` goes with no other proof".into()),
    };
    applicant.claim = proof::linked(game, claim)?;
    let user = match game.directory.admit(applicant.clone())? {
        Some(user) => user,
        None => {
            game.settle();
            game.directory.admit(applicant)?.ok_or("the account's last login has not ended")?
        }
    };
    let player = game.player(user);
    (player.link, player.views) = (Link::Up, Vec::new());
    let welcome = reply(game, user)?;
    let player = game.player(user);
    player.name = welcome.get("user").get("name").as_text().unwrap_or_default();
    player.keep_token(&welcome);
    Ok(user)
}
