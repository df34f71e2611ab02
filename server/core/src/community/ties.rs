//! An account's friends, requests and blocks, and the private messages that wait for it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Office, Outcome};
use crate::id::UserId;
use crate::refusal::{Code, Refusal};
use crate::store::Page;
use crate::value::Value;

const TIES: &str = "\u{1}ties";
const MESSAGES: &str = "\u{1}messages";
const MAX_REQUESTS: usize = 100;

#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Ties {
    pub friends: BTreeSet<UserId>,
    pub incoming: BTreeSet<UserId>,
    pub outgoing: BTreeSet<UserId>,
    pub blocked: BTreeSet<UserId>,
    /// How many messages wait.
    pub kept: usize,
}

/// Another user, as one sees them.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tie {
    None,
    Incoming,
    Outgoing,
    Friend,
}

impl Tie {
    pub fn reversed(self) -> Self {
        match self {
            Self::Incoming => Self::Outgoing,
            Self::Outgoing => Self::Incoming,
            same => same,
        }
    }
}

impl Ties {
    pub fn with(&self, other: UserId) -> Tie {
        let lists =
            [(&self.friends, Tie::Friend), (&self.incoming, Tie::Incoming), (&self.outgoing, Tie::Outgoing)];
        lists.into_iter().find(|(list, _)| list.contains(&other)).map_or(Tie::None, |(_, tie)| tie)
    }

    pub fn all(&self) -> impl Iterator<Item = UserId> {
        self.friends.iter().chain(&self.incoming).chain(&self.outgoing).copied()
    }

    fn set(&mut self, other: UserId, tie: Tie, max_friends: usize, whose: &str) -> Result<(), Refusal> {
        let lists = [
            (&mut self.friends, Tie::Friend, max_friends, "friends"),
            (&mut self.incoming, Tie::Incoming, MAX_REQUESTS, "waiting requests"),
            (&mut self.outgoing, Tie::Outgoing, MAX_REQUESTS, "open requests"),
        ];
        for (list, kind, limit, noun) in lists {
            if kind != tie {
                list.remove(&other);
            } else if list.insert(other) && list.len() > limit {
                return Err(Code::LIST_FULL.because(format!("{whose} list of {noun} is full, at {limit}")));
            }
        }
        Ok(())
    }
}

impl Office<'_> {
    pub fn ties(&mut self, user: UserId) -> Outcome<Ties> {
        self.load(TIES, user).map(Option::unwrap_or_default)
    }

    /// For both sides. Gives whether that is a change.
    pub fn set_tie(&mut self, user: UserId, other: UserId, tie: Tie) -> Outcome<bool> {
        if self.ties(user)?.with(other) == tie {
            return Ok(false);
        }
        for (user, other, tie, whose) in [(user, other, tie, "your"), (other, user, tie.reversed(), "their")]
        {
            let mut ties = self.ties(user)?;
            ties.set(other, tie, self.zone.friends.max_friends.as_usize(), whose)?;
            self.save(TIES, user, &ties)?;
        }
        Ok(true)
    }

    pub fn set_blocks(&mut self, user: UserId, blocks: &[UserId]) -> Outcome<()> {
        let ties = Ties { blocked: blocks.iter().copied().collect(), ..self.ties(user)? };
        self.save(TIES, user, &ties)
    }

    /// `message` has the fields of its `chat` event.
    pub fn keep_message(&mut self, user: UserId, message: Value) -> Outcome<()> {
        let (mut ties, limit) = (self.ties(user)?, self.zone.friends.kept_messages.as_usize());
        if ties.kept >= limit {
            return Err(Code::LIST_FULL
                .because(format!("they are offline, and {limit} messages may wait for them"))
                .into());
        }
        self.save(MESSAGES, message_key(user, ties.kept), &message.with([("at", self.now.into())]))?;
        ties.kept += 1;
        self.save(TIES, user, &ties)
    }

    /// The oldest first.
    pub fn messages(&mut self, user: UserId) -> Outcome<Vec<Value>> {
        let page = Page { prefix: &format!("{user}/"), after: None, limit: self.ties(user)?.kept };
        let kept = if page.limit == 0 { Vec::new() } else { self.store.list(MESSAGES, page)? };
        Ok(kept.into_iter().map(|(_, message)| message).collect())
    }

    pub fn take_messages(&mut self, user: UserId) -> Outcome<Vec<Value>> {
        let (messages, ties) = (self.messages(user)?, self.ties(user)?);
        if ties.kept > 0 {
            (0..ties.kept).try_for_each(|number| self.erase(MESSAGES, message_key(user, number)))?;
            self.save(TIES, user, &Ties { kept: 0, ..ties })?;
        }
        Ok(messages)
    }

    /// Gives those who had a tie with the user.
    pub fn delete_ties(&mut self, user: UserId) -> Outcome<Vec<UserId>> {
        self.take_messages(user)?;
        let others: Vec<_> = self.ties(user)?.all().collect();
        for &other in &others {
            let mut theirs = self.ties(other)?;
            theirs.set(user, Tie::None, usize::MAX, "their")?;
            self.save(TIES, other, &theirs)?;
        }
        self.erase(TIES, user).map(|()| others)
    }
}

fn message_key(user: UserId, number: usize) -> String {
    format!("{user}/{number:04}")
}
