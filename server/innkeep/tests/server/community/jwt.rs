//! Logging in with a JWT from the game's own back end.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jsonwebtoken::Algorithm;

use super::*;

/// Of the Ed25519 key whose seed is 32 sevens.
pub const PUBLIC_KEY: &str = "-----BEGIN PUBLIC KEY-----
MCowBQYDK2VwAyEA6kpsY+KcUgq+9VB7Ey7F+ZVHdq6+vnuSQh7qaRRG0iw=
-----END PUBLIC KEY-----";
/// What PKCS #8 has before such a seed.
const SEED_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

fn claims(changes: Value) -> Value {
    let mut claims = json!({ "sub": "42", "exp": now() + 3600, "iss": "us", "aud": ["other", "inn"] });
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    claims
}

fn sign_with(algorithm: Algorithm, key: &EncodingKey) -> String {
    jsonwebtoken::encode(&Header::new(algorithm), &claims(json!({})), key).unwrap()
}

#[tokio::test]
async fn a_good_one_gives_its_subjects_account_and_its_claims_reach_on_login() {
    let script =
        "function on_login(zone, user, data) user.profile.tier = data.claims and data.claims.tier end";
    let server = open("extension = 'door'\naccounts.jwt_audience = 'inn'", &[("door", script)]);
    let token = sign(&claims(json!({ "name": "Ann", "role": "admin", "tier": "gold" })), JWT_KEY);
    let first = try_login(&server, json!({ "token": token })).await.unwrap();
    has(&first, json!({ "user": { "name": "Ann" }, "role": "admin", "account": true }));

    let token = sign(&claims(json!({ "name": "Renamed", "tier": "silver" })), JWT_KEY);
    let forged = json!({ "claims": { "tier": "forged" } });
    let second = try_login(&server, json!({ "token": token, "data": forged })).await.unwrap();
    has(&second, json!({ "user": first["user"], "role": "player" }));
    let mut bob = log_in(connect(&server).await, json!({ "data": forged })).await;
    assert_eq!(each(&ok!(bob, "find_users"), "profile"), json!([{ "tier": "silver" }, {}]));
}

#[tokio::test]
async fn one_that_is_stale_foreign_or_wrongly_signed_is_a_bad_token() {
    let server = open("accounts.jwt_issuer = 'us'\naccounts.jwt_audience = 'inn'", &[]);
    let good = sign(&claims(json!({})), JWT_KEY);
    let spelt = |value: Value| BASE64_URL_SAFE_NO_PAD.encode(value.to_string());
    let parts: Vec<_> = good.split('.').collect();
    let flawed = [
        json!({ "exp": now() - 60 }),
        json!({ "exp": null }),
        json!({ "exp": "never" }),
        json!({ "nbf": now() + 3600 }),
        json!({ "sub": null }),
        json!({ "sub": "" }),
        json!({ "iss": "them" }),
        json!({ "iss": null }),
        json!({ "aud": "other" }),
        json!({ "aud": null }),
    ];
    let forged = [
        sign(&claims(json!({})), "another key, 0123456789abcdef0123"),
        sign_with(Algorithm::HS512, &EncodingKey::from_secret(JWT_KEY.as_bytes()).unwrap()),
        format!("{}.{}.", spelt(json!({ "alg": "none" })), parts[1]),
        format!("{}.{}.{}", parts[0], spelt(claims(json!({ "role": "admin" }))), parts[2]),
        "not.a.jwt".into(),
    ];
    for token in flawed.map(|flaw| sign(&claims(flaw), JWT_KEY)).into_iter().chain(forged) {
        assert_eq!(code(&try_login(&server, json!({ "token": token })).await), "bad_token", "{token}");
    }
    assert_eq!(code(&try_login(&server, json!({ "token": good })).await), "ok");
}

#[tokio::test]
async fn a_public_key_is_no_shared_secret_and_a_missing_key_admits_nobody() {
    let server = open("", &[]);
    let signed = sign_with(Algorithm::EdDSA, &EncodingKey::from_ed_der(&[SEED_PREFIX, &[7; 32]].concat()));
    let outcomes = async |keys: &str, tokens: [&str; 2]| {
        edit(&server, "zones/inn.toml", &format!("[accounts]\njwt_audience = 'inn'\n{keys}"));
        let [one, other] = tokens.map(|token| try_login(&server, json!({ "token": token })));
        [one.await, other.await].map(|reply| code(&reply).to_owned())
    };
    let (confused, shared) = (sign(&claims(json!({})), PUBLIC_KEY), sign(&claims(json!({})), JWT_KEY));
    let public = "jwt_key_env = 'INNKEEP_SECRET_PUBLIC'\njwt_algorithm = 'EdDSA'";
    assert_eq!(outcomes(public, [&signed, &confused]).await, ["ok", "bad_token"]);
    assert_eq!(outcomes("", [&signed, &shared]).await, ["bad_token"; 2]);
    assert_eq!(outcomes("jwt_key_env = 'INNKEEP_SECRET_UNSET'", [&signed, &shared]).await, ["bad_token"; 2]);
    server.wait_for_log("INNKEEP_SECRET_UNSET is not set");
}
