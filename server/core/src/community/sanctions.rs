//! Mutes and bans. One that has run out is deleted when a list of them comes to it.

use serde::{Deserialize, Serialize};

use super::address::Network;
use super::office::{asked_page, next_after};
use super::{Office, Outcome, Persona, to_value};
use crate::id::UserId;
use crate::refusal::{Code, Refusal};
use crate::value::{Text, Value};

const SANCTIONS: &str = "\u{1}sanctions";

/// The end of one that has none.
pub(crate) const FOR_GOOD: i64 = i64::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Penalty {
    Ban,
    Mute,
}

/// On a user or on an address.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Sanction {
    pub kind: Penalty,
    pub user: Option<UserId>,
    /// Of that user, or of the one for whose sake the address has it.
    pub name: Option<Text>,
    pub address: Option<Text>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guests_only: bool,
    pub reason: Option<Text>,
    pub by: Text,
    pub at: i64,
    pub expires: Option<i64>,
    /// The keys of those that were made with it, and are lifted with it.
    #[serde(default)]
    pub companions: Vec<String>,
}

impl Penalty {
    fn key(self, subject: impl std::fmt::Display, guests_only: bool) -> String {
        let kind = if self == Self::Ban { "ban" } else { "mute" };
        format!("{kind}/{subject}{}", if guests_only { "/guests" } else { "" })
    }
}

impl Sanction {
    pub fn end(&self) -> i64 {
        self.expires.unwrap_or(FOR_GOOD)
    }

    pub fn key(&self) -> String {
        match self.user {
            Some(user) => self.kind.key(user, false),
            None => self.kind.key(self.address.as_deref().unwrap_or_default(), self.guests_only),
        }
    }

    pub fn entry(&self) -> Value {
        to_value(self).with([("companions", Value::Null)])
    }

    pub fn refusal(&self, now: i64) -> Refusal {
        let term =
            self.expires.map(|end| format!(" for another {}", span(end.abs_diff(now)))).unwrap_or_default();
        let reason = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        Code::BANNED.because(format!("you are banned{term}{reason}"))
    }
}

fn span(seconds: u64) -> String {
    let units = [(24 * 3600, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) =
        units.into_iter().find(|&(length, _)| seconds >= 2 * length).unwrap_or((1, "second"));
    let count = seconds.div_ceil(length);
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

impl Office<'_> {
    fn in_force(&mut self, key: &str) -> Outcome<Option<Sanction>> {
        Ok(self.load::<Sanction>(SANCTIONS, key)?.filter(|sanction| sanction.end() > self.now))
    }

    /// The longest that falls on this login.
    pub fn sanction_on(
        &mut self,
        kind: Penalty,
        user: UserId,
        persona: &Persona,
    ) -> Outcome<Option<Sanction>> {
        let network = persona.network(&self.zone.moderation).filter(|_| !persona.role.moderates());
        let of_guests = network.filter(|_| !persona.is_account()).map(|it| kind.key(it, true));
        let mut found = Vec::new();
        for key in
            [Some(kind.key(user, false)), network.map(|it| kind.key(it, false)), of_guests].iter().flatten()
        {
            found.extend(self.in_force(key)?);
        }
        Ok(found.into_iter().max_by_key(Sanction::end))
    }

    /// So that becoming an account is no way out of a mute on guests.
    pub fn carry_mute_over(&mut self, user: UserId, name: &str, guest: &Persona) -> Outcome<()> {
        let Some(mute) = self.sanction_on(Penalty::Mute, user, guest)?.filter(|mute| mute.guests_only) else {
            return Ok(());
        };
        self.impose(&Sanction {
            user: Some(user),
            name: Some(name.into()),
            address: None,
            guests_only: false,
            ..mute
        })
    }

    /// Those that name the user.
    pub fn sanctions_of(&mut self, user: UserId) -> Outcome<Value> {
        let found =
            [self.in_force(&Penalty::Ban.key(user, false))?, self.in_force(&Penalty::Mute.key(user, false))?];
        Ok(found.iter().flatten().map(Sanction::entry).collect())
    }

    /// Whether this one, on the user's address, would take the place of a longer that is not there for their sake.
    pub fn cuts_short(&mut self, new: &Sanction, user: UserId) -> Outcome<bool> {
        let (key, own) = (new.key(), self.in_force(&new.kind.key(user, false))?);
        let is_theirs = own.is_some_and(|own| own.companions.contains(&key));
        Ok(!is_theirs && self.in_force(&key)?.is_some_and(|old| old.end() > new.end()))
    }

    pub fn impose(&mut self, sanction: &Sanction) -> Outcome<()> {
        let mut sanction = sanction.clone();
        sanction
            .companions
            .extend(self.in_force(&sanction.key())?.into_iter().flat_map(|old| old.companions));
        sanction.companions.sort();
        sanction.companions.dedup();
        self.save(SANCTIONS, sanction.key(), &sanction)
    }

    /// Gives those that it has lifted.
    pub fn lift(
        &mut self,
        kind: Penalty,
        user: Option<UserId>,
        network: Option<Network>,
    ) -> Outcome<Vec<Sanction>> {
        let by_address = network.into_iter().flat_map(|it| [kind.key(it, false), kind.key(it, true)]);
        let (mut keys, mut lifted) =
            (Vec::from_iter(by_address.chain(user.map(|it| kind.key(it, false)))), Vec::new());
        while let Some(key) = keys.pop() {
            if let Some(sanction) = self.load::<Sanction>(SANCTIONS, &key)? {
                self.erase(SANCTIONS, key)?;
                keys.extend(sanction.companions.iter().cloned());
                lifted.push(sanction);
            }
        }
        Ok(lifted)
    }

    /// Those on its addresses stay.
    pub fn delete_sanctions(&mut self, user: UserId) -> Outcome<()> {
        [Penalty::Ban, Penalty::Mute]
            .into_iter()
            .try_for_each(|kind| self.erase(SANCTIONS, kind.key(user, false)))
    }

    pub fn list_sanctions(&mut self, fields: &Value) -> Outcome<Value> {
        let page = asked_page(fields, "");
        let (found, mut items) = (self.page::<Sanction>(SANCTIONS, page)?, Vec::new());
        for (key, sanction) in &found {
            match sanction.end() > self.now {
                true => items.push(sanction.entry()),
                false => self.erase(SANCTIONS, key)?,
            }
        }
        Ok(Value::map([("items", Value::List(items)), ("next", next_after(&found, page))]))
    }
}
