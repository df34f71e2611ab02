//! Parties: users who queue together.

use std::collections::{BTreeMap, HashMap};

use compact_str::format_compact;

use super::Directory;
use crate::community::mention;
use crate::id::UserId;
use crate::refusal::{Code, Refusal};
use crate::value::{Text, Value};

#[derive(Default)]
pub(super) struct Parties {
    /// The leader comes first.
    members: BTreeMap<u64, Vec<UserId>>,
    by_user: HashMap<UserId, u64>,
}

fn spell(id: u64) -> Text {
    format_compact!("p.{id}")
}

impl Parties {
    pub fn insert(&mut self, id: u64, members: Vec<UserId>) {
        self.by_user.extend(members.iter().map(|&user| (user, id)));
        self.members.insert(id, members);
    }

    pub fn saved(&self) -> Vec<(u64, Vec<UserId>)> {
        self.members.clone().into_iter().collect()
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    pub fn id_of(&self, user: UserId) -> Value {
        self.by_user.get(&user).map(|&id| spell(id)).into()
    }

    /// The user's party, or else the user alone.
    pub fn company(&self, user: UserId) -> Vec<UserId> {
        self.by_user.get(&user).map_or_else(|| vec![user], |id| self.members[id].clone())
    }

    /// As [`Self::company`], for one who must be its leader.
    pub fn led_by(&self, user: UserId) -> Result<Vec<UserId>, Refusal> {
        let company = Some(self.company(user)).filter(|company| company[0] == user);
        company.ok_or_else(|| Code::DENIED.because("only a party's leader may do that"))
    }
}

impl Directory {
    /// Each one's id, and its members with the leader first.
    pub fn parties(&self) -> impl Iterator<Item = (Text, &[UserId])> {
        self.parties.members.iter().map(|(&id, members)| (spell(id), &members[..]))
    }

    pub(super) fn check_recruit(&self, leader: UserId, user: UserId) -> Result<(), Refusal> {
        let (company, limit) = (self.parties.led_by(leader)?, self.plan.config.friends.max_party);
        if company.contains(&user) {
            return Err(Code::ALREADY_JOINED.because("they are in the party already"));
        }
        match company.len() >= limit.as_usize() {
            true => Err(Code::LIST_FULL.because(format!("a party has {} members at most", limit.0))),
            false => Ok(()),
        }
    }

    /// Gives the party. A new one gets `unused_id`.
    pub(super) fn recruit(&mut self, leader: UserId, user: UserId, unused_id: u64) -> Value {
        self.part(user);
        [user, leader].into_iter().for_each(|user| self.unqueue(user));
        let id = self.parties.by_user.get(&leader).copied().unwrap_or(unused_id);
        let members = [self.parties.company(leader), vec![user]].concat();
        self.parties.insert(id, members.clone());
        self.tell_of_party(members);
        self.party_entry(user)
    }

    pub(super) fn leave_party(&mut self, user: UserId, other: Option<UserId>) -> Result<(), Refusal> {
        let other = other.filter(|&other| other != user);
        if let Some(other) = other
            && !self.parties.led_by(user)?.contains(&other)
        {
            return Err(Code::NOT_FOUND.because("that user is not in your party"));
        }
        self.part(other.unwrap_or(user));
        Ok(())
    }

    /// Takes the user out of their party, if they have one.
    pub(super) fn part(&mut self, user: UserId) {
        let Some(before) =
            self.parties.by_user.get(&user).and_then(|id| self.parties.members.remove_entry(id))
        else {
            return;
        };
        let (id, before) = before;
        self.unqueue(user);
        before.iter().for_each(|member| _ = self.parties.by_user.remove(member));
        if before.len() > 2 {
            self.parties.insert(id, before.iter().copied().filter(|&member| member != user).collect());
        }
        self.tell_of_party(before);
    }

    fn tell_of_party(&mut self, users: Vec<UserId>) {
        users
            .into_iter()
            .for_each(|user| self.send_news(user, "party", Value::map([("party", self.party_entry(user))])));
    }

    /// Null for one who is in none.
    pub(super) fn party_entry(&self, user: UserId) -> Value {
        let company = self.parties.company(user);
        let member = |&user: &UserId| mention(user, self.logins.get(&user).map(|login| login.name.clone()));
        let fields = [("id", self.parties.id_of(user)), ("leader", company[0].into())];
        (company.len() > 1)
            .then(|| Value::map(fields).with([("members", company.iter().map(member).collect())]))
            .into()
    }
}
