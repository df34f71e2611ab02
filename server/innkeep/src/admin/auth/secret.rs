//! Random tokens, and the hashes that are kept in their place.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

pub(in crate::admin) fn new_token() -> String {
    URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

/// The SHA-256 of a token. How long it takes to compare two says nothing of use about either token.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::admin) struct Fingerprint(String);

impl Fingerprint {
    pub fn of(token: &str) -> Self {
        Self(URL_SAFE_NO_PAD.encode(Sha256::digest(token)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
