//! What a server and `innkeep test` both make of a client's proofs, apart from hashing and rate limits.

use super::accounts::{Claim, Method};
use crate::config::AccountsConfig;
use crate::protocol::Op;
use crate::refusal::{Code, Refusal};
use crate::value::{Text, Value};

/// For the log, when [`Claim::of_identity`] gives nothing.
pub const NO_IDENTITY: &str = "`on_identify` must return a map with an `id`, or fail";

/// In each, `typed` is the name in the login.
impl Claim {
    pub fn of_device(key: &str, typed: Option<Text>) -> Self {
        Self::by_link(Method::Device, "", key, typed)
    }

    /// `who` is what `on_identify` has returned.
    pub fn of_identity(platform: &str, who: &Value, typed: Option<Text>) -> Option<Self> {
        let id = who.get("id").as_text().or(who.get("id").as_i64().map(|id| id.to_string().into()));
        let id = id.filter(|id| !id.is_empty())?;
        Some(Self::by_link(Method::Platform, platform, &id, who.get("name").as_text().or(typed)))
    }

    /// Also adds the claims to the login's `data`.
    pub fn of_jwt(claims: Value, typed: Option<Text>, data: &mut Value) -> Result<Self, Refusal> {
        let subject =
            claims.get("sub").as_str().filter(|it| !it.is_empty()).ok_or_else(Refusal::bad_token)?;
        let claim = Self::by_link(Method::Jwt, "", subject, claims.get("name").as_text().or(typed));
        let claim = Self { role: claims.get("role").parse(), ..claim };
        let own = if matches!(data, Value::Map(_)) { std::mem::take(data) } else { Value::empty_map() };
        *data = own.with([("claims", claims)]);
        Ok(claim)
    }

    fn by_link(method: Method, platform: &str, id: &str, wish: Option<Text>) -> Self {
        Self { method, secret: method.link(platform, id), wish, ..Self::default() }
    }
}

/// The secrets in a request of one who is logged in.
pub struct Offered<'a> {
    /// The account's present one.
    pub password: Option<&'a str>,
    pub new_password: Option<&'a str>,
    /// The fields for the zone's room, so far without hashes.
    pub sealed: Value,
}

impl<'a> Offered<'a> {
    pub fn read(
        accounts: &AccountsConfig,
        is_account: bool,
        op: Op,
        fields: &'a Value,
    ) -> Result<Self, Refusal> {
        let (password, sealed) =
            (fields.get("password").as_str(), Value::map([("name", fields.get("name").clone())]));
        let new_password = if op == Op::Register { password } else { fields.get("new_password").as_str() };
        new_password.iter().try_for_each(|password| accounts.check_new_password(password))?;
        if op != Op::Register {
            let [password, new_password] = [password, new_password].map(|it| it.filter(|_| is_account));
            return Ok(Self { password, new_password, sealed });
        }
        let device = fields.get("device").as_str();
        if password.or(device).is_none() {
            return Err(Code::BAD_REQUEST.because("`register` takes a `password` or a `device`"));
        }
        device.map_or(Ok(()), |_| accounts.check_devices())?;
        if !is_account {
            accounts.check_open()?;
        }
        let link = device.map(|key| Method::Device.link("", key));
        Ok(Self { password: None, new_password, sealed: sealed.with([("link", link.into())]) })
    }
}
