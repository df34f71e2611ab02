//! A room's chat and its history, and who hears whom.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::{Arc, Weak};

use super::script::Returned;
use super::{Room, World};
use crate::api::Recipients;
use crate::community::mention;
use crate::id::{Handle, UserId};
use crate::protocol::{Event, Outgoing};
use crate::refusal::Refusal;
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{decode, encode};
use crate::value::{Export, Text, Value};

/// The oldest first.
#[derive(Default)]
pub(super) struct History(VecDeque<Line>);

struct Line {
    entry: Value,
    /// One who still has this waiting does not get the line a second time with their welcome.
    sent_as: Weak<Outgoing>,
}

impl History {
    pub fn pack(&self) -> Vec<u8> {
        if self.0.is_empty() {
            Vec::new()
        } else {
            encode(&Vec::from_iter(self.0.iter().map(|line| line.entry.clone())))
        }
    }

    pub fn unpack(bytes: &[u8]) -> Result<Self, Unreadable> {
        let lines =
            decode::<Vec<Value>>(bytes)?.into_iter().map(|entry| Line { entry, sent_as: Weak::new() });
        Ok(Self(lines.collect()))
    }

    pub fn trim(&mut self, length: usize) {
        self.0.drain(..self.0.len().saturating_sub(length));
    }
}

impl World {
    pub(super) fn history_for(&self, user: UserId) -> Value {
        let length = self.config.chat_history.as_usize();
        let Some(member) = self.members.get(&user).filter(|_| length > 0) else { return Value::Null };
        let is_shown = |line: &&Line| {
            let is_blocked =
                line.entry.get("from").get("id").parse().is_some_and(|from| member.persona.has_blocked(from));
            !is_blocked && !member.queue.iter().any(|queued| Arc::as_ptr(queued) == line.sent_as.as_ptr())
        };
        let lines = self.history.0.iter().skip(self.history.0.len().saturating_sub(length));
        lines.filter(is_shown).map(|line| line.entry.clone()).collect()
    }

    pub fn check_not_muted(&self, user: UserId) -> Result<(), Refusal> {
        match self.persona(user).is_some_and(|persona| persona.is_muted(self.now.utc)) {
            true => Err(Refusal::muted()),
            false => Ok(()),
        }
    }

    /// Without those who have blocked the speaker.
    pub fn hearers(&self, speaker: UserId, mut recipients: Recipients) -> Recipients {
        let is_deaf = |user: &UserId| self.persona(*user).is_some_and(|persona| persona.has_blocked(speaker));
        match &mut recipients {
            _ if !self.has_blocks => {}
            Recipients::Only(users) => users.retain(|user| !is_deaf(user)),
            Recipients::AllBut(except) => {
                except.extend(
                    self.members
                        .iter()
                        .filter(|(_, it)| it.persona.has_blocked(speaker))
                        .map(|(&user, _)| user),
                );
                except.sort_unstable();
            }
        }
        recipients
    }

    pub(super) fn mention(&self, user: UserId) -> Value {
        mention(user, self.members.get(&user).map(|member| member.name.clone()))
    }
}

impl Room {
    pub(super) fn chat(&mut self, user: UserId, text: Text, nearby: bool) -> Result<Returned, Refusal> {
        let recipients = match nearby {
            true => Recipients::Only([vec![user], self.in_earshot(user, self.chat_radius()?)].concat()),
            false => Recipients::AllBut(Vec::new()),
        };
        let args = [self.this(), Handle::User(user).into(), text.clone().into(), nearby.into()];
        let mut returned = self.run("on_chat", &args, Some(Export::local()))?;
        let text = if let Value::Text(replacement) = take(&mut returned.value) { replacement } else { text };
        let (from, length) = (self.world.mention(user), self.config.chat_history.as_usize());
        let entry = (length > 0 && !nearby).then(|| {
            let at = Value::Int(self.world.now.utc.as_secs() as i64);
            Value::map([("from", from.clone()), ("text", text.clone().into()), ("at", at)])
        });
        let chat = Event::Chat { room: self.world.id_for_clients(), to: None, from, text };
        let chat = Outgoing::from_handler(chat, returned.used_store);
        self.world.history.0.extend(entry.map(|entry| Line { entry, sent_as: Arc::downgrade(&chat) }));
        self.world.history.trim(length);
        self.send(&self.world.hearers(user, recipients), &chat);
        Ok(returned)
    }
}
