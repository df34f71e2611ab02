//! Checks a JWT from the game's own back end.

use innkeep_core::config::{AccountsConfig, JwtAlgorithm};
use innkeep_core::value::Value;
use jsonwebtoken::{Algorithm, DecodingKey, Validation, decode};

use crate::web::secret;

/// For two machines' clocks to differ by.
const LEEWAY_SECONDS: u64 = 10;

pub(super) enum Rejection {
    /// The cause is for the operator.
    NoKey(String),
    Token,
}

/// Gives its claims, among which `sub` is text.
pub(super) fn verify(token: &str, config: &AccountsConfig) -> Result<Value, Rejection> {
    let variable = config.jwt_key_env.as_ref().ok_or(Rejection::Token)?;
    let key = secret(variable).ok_or_else(|| Rejection::NoKey(format!("{} is not set", &**variable)))?;
    let (algorithm, key) = match config.jwt_algorithm {
        JwtAlgorithm::HS256 => (Algorithm::HS256, DecodingKey::from_secret(key.as_bytes())),
        JwtAlgorithm::RS256 => (Algorithm::RS256, DecodingKey::from_rsa_pem(key.as_bytes())),
        JwtAlgorithm::ES256 => (Algorithm::ES256, DecodingKey::from_ec_pem(key.as_bytes())),
        JwtAlgorithm::EdDSA => (Algorithm::EdDSA, DecodingKey::from_ed_pem(key.as_bytes())),
    };
    let key = key.map_err(|_| {
        Rejection::NoKey(format!("{} is no public key for {algorithm:?}, as PEM", &**variable))
    })?;
    let mut rules = Validation::new(algorithm);
    (rules.leeway, rules.validate_nbf) = (LEEWAY_SECONDS, true);
    config.jwt_issuer.iter().for_each(|issuer| rules.set_issuer(&[issuer]));
    config.jwt_audience.iter().for_each(|audience| rules.set_audience(&[audience]));
    let wanted = [
        Some("exp"),
        Some("sub"),
        config.jwt_issuer.as_ref().and(Some("iss")),
        config.jwt_audience.as_ref().and(Some("aud")),
    ];
    rules.set_required_spec_claims(&Vec::from_iter(wanted.into_iter().flatten()));
    let mut claims = decode::<Value>(token, &key, &rules).map_err(|_| Rejection::Token)?.claims;
    claims.drop_nulls();
    claims
        .get("sub")
        .as_str()
        .is_some_and(|subject| !subject.is_empty())
        .then_some(claims)
        .ok_or(Rejection::Token)
}
