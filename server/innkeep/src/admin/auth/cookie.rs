//! The cookie that carries a session's token.

use axum::http::HeaderMap;
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};

use super::sessions::LIFETIME;

/// The port follows, since a browser keeps one set of cookies for all the servers on a host.
const NAME_PREFIX: &str = "innkeep_session_";

/// Every session token in the request, whichever port it was set for: ours may have changed since.
pub(super) fn tokens(headers: &HeaderMap) -> Vec<String> {
    let jar = CookieJar::from_headers(headers);
    let sessions = jar.iter().filter(|cookie| cookie.name().starts_with(NAME_PREFIX));
    sessions.map(|cookie| cookie.value().to_owned()).collect()
}

/// Without a token, a cookie that clears the browser's.
pub(super) fn build(token: Option<&str>, port: u16, secure: bool) -> Cookie<'static> {
    let mut cookie = Cookie::build((format!("{NAME_PREFIX}{port}"), token.unwrap_or_default().to_owned()))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Strict)
        .secure(secure)
        .build();
    match token {
        Some(_) => cookie.set_max_age(LIFETIME.unsigned_abs().try_into().ok()),
        None => cookie.make_removal(),
    }
    cookie
}
