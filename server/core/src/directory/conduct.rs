//! What a login may ask and say, and what comes of flooding and of guessing.

use std::collections::HashMap;
use std::time::Duration;

use super::{Directory, ZONE_ROOM};
use crate::bucket::Bucket;
use crate::community::Persona;
use crate::community::address::Network;
use crate::community::speech::Heard;
use crate::config::{WordAction, ZoneConfig};
use crate::id::UserId;
use crate::protocol::{Op, OpSet};
use crate::refusal::{Code, Refusal};
use crate::room::{Act, Chore, Input, Question};
use crate::value::Value;

/// Wrong codes and passwords: so many a second, and so many at once.
const GUESS_RATE: (f64, f64) = (1.0 / 6.0, 10.0);
const MIN_RECORDS_TO_SWEEP: usize = 1024;

#[derive(Default)]
pub(super) struct Conduct {
    records: HashMap<Suspect, Record>,
    /// So many were left by the last sweep.
    kept: usize,
}

/// A guest gets a new id with every login, and so goes by their address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Suspect {
    User(UserId),
    Guests(Network),
}

#[derive(Default)]
struct Record {
    warnings: u32,
    kicks: u32,
    offended_at: Option<Duration>,
    guesses: Bucket,
    used_at: Duration,
}

/// All that it takes to screen a login's request, so that a node can do it for the logins that it has.
pub struct Speaker<'a> {
    pub persona: &'a Persona,
    pub chatter: &'a mut Bucket,
}

pub struct Verdict {
    pub outcome: Result<(), Refusal>,
    /// What counts against the login.
    pub offence: Option<Refusal>,
}

impl Speaker<'_> {
    pub fn screen(
        self,
        zone: &ZoneConfig,
        (clock, utc): (Duration, Duration),
        op: Op,
        heard: Heard,
    ) -> Verdict {
        let (config, role) = (&zone.moderation, self.persona.role);
        let refuse = |refusal| Verdict { outcome: Err(refusal), offence: None };
        if !zone.roles.allowed(role).contains(op) {
            return refuse(Code::DENIED.because(format!("the role {} may not `{}`", role.name(), op.name())));
        }
        if heard != Heard::Nothing && self.persona.is_muted(utc) {
            return refuse(Refusal::muted());
        }
        if let Some(rate) = config.chat_per_minute.filter(|_| op.counts_as_chat() && !role.moderates())
            && !self.chatter.take(clock, f64::from(rate.0) / 60.0, config.chat_burst.0.into())
        {
            let refusal = Code::RATE_LIMITED.because(format!("you may send {} lines a minute", rate.0));
            return Verdict { outcome: Err(refusal.clone()), offence: Some(refusal) };
        }
        let bad_words = || Code::BAD_WORDS.because("that has a word which is not allowed here");
        let offence = (heard == Heard::Masked && config.word_action == WordAction::Warn).then(bad_words);
        Verdict { outcome: if heard == Heard::Refused { Err(bad_words()) } else { Ok(()) }, offence }
    }
}

impl Directory {
    pub fn rights(&self, user: UserId) -> OpSet {
        self.logins
            .get(&user)
            .map(|login| self.plan.config.roles.allowed(login.persona.role))
            .unwrap_or_default()
    }

    pub(super) fn moderates(&self, user: UserId) -> bool {
        self.logins.get(&user).is_some_and(|login| login.persona.role.moderates())
    }

    /// Whether a request may go on. A driver may skip this for one that is within the user's [`Self::rights`],
    /// unless it [`Op::may_speak`].
    pub fn screen(&mut self, user: UserId, op: Op, heard: Heard) -> Result<(), Refusal> {
        let login = self.logins.get_mut(&user).ok_or_else(|| Code::NOT_LOGGED_IN.because("log in first"))?;
        let speaker = Speaker { persona: &login.persona, chatter: &mut login.chatter };
        let Verdict { outcome, offence } =
            speaker.screen(&self.plan.config, (self.clock, self.utc), op, heard);
        offence.iter().for_each(|why| self.offend(user, why));
        outcome
    }

    /// The user's connection has been closed for its rate of requests.
    pub fn note_flood(&mut self, user: UserId, why: &Refusal) {
        if self.plan.config.moderation.punish_request_floods {
            self.offend(user, why);
        }
    }

    fn record_of(&mut self, user: UserId) -> &mut Record {
        let (config, now) = (&self.plan.config.moderation, self.clock);
        let guest =
            self.logins.get(&user).map(|login| &login.persona).filter(|persona| !persona.is_account());
        let suspect =
            guest.and_then(|guest| guest.network(config)).map_or(Suspect::User(user), Suspect::Guests);
        let Conduct { records, kept } = &mut self.conduct;
        if records.len() >= MIN_RECORDS_TO_SWEEP.max(2 * *kept) {
            records.retain(|_, record| now < record.used_at + config.forget_minutes.as_seconds() * 60);
            *kept = records.len();
        }
        let record = records.entry(suspect).or_default();
        record.used_at = now;
        record
    }

    /// For the offence of a [`Verdict`].
    pub fn offend(&mut self, user: UserId, why: &Refusal) {
        if self.moderates(user) || !self.logins.get(&user).is_some_and(|login| login.is_online()) {
            return;
        }
        let (zone, now) = (self.plan.config.clone(), self.clock);
        let (config, record) = (&zone.moderation, self.record_of(user));
        match record.offended_at.map(|time| now.saturating_sub(time)) {
            Some(gap) if gap < config.grace_seconds.as_seconds() => return,
            Some(gap) if gap >= config.forget_minutes.as_seconds() * 60 => {
                (record.warnings, record.kicks) = (0, 0)
            }
            _ => {}
        }
        record.offended_at = Some(now);
        if record.warnings < config.warnings.0 {
            record.warnings += 1;
            let left = ("warnings_left", (config.warnings.0 - record.warnings).into());
            let fields = [("code", (*why.code.0).into()), ("message", why.message.as_str().into()), left];
            return self.send_news(user, "warning", Value::map(fields));
        }
        if record.kicks < config.kicks.0 || config.ban_minutes.0 == 0 {
            record.kicks += 1;
            return self.kick(user, Some(&why.message));
        }
        (record.warnings, record.kicks) = (0, 0);
        let seconds = i64::from(config.ban_minutes.0) * 60;
        let fields = Value::map([
            ("user", user.into()),
            ("reason", why.message.as_str().into()),
            ("seconds", seconds.into()),
        ]);
        let ban = Act { chore: Chore::Request(Op::Ban), fields, by: "flood limits".into() };
        self.tell(ZONE_ROOM, Input::Ask(None, Question::Act(ban).into()));
    }

    /// For a try with a code or password. One that fails counts, whether or not there was a room behind it, and so
    /// does one whose outcome `is_miss`.
    pub(super) fn guess<T>(
        &mut self,
        user: UserId,
        attempt: impl FnOnce(&mut Self) -> Result<T, Refusal>,
        is_miss: impl FnOnce(&Self, &Result<T, Refusal>) -> bool,
    ) -> Result<T, Refusal> {
        let (now, (per_second, burst)) = (self.clock, GUESS_RATE);
        if !self.record_of(user).guesses.take(now, per_second, burst) {
            return Err(Code::RATE_LIMITED.because("too many wrong codes or passwords; wait a moment"));
        }
        let outcome = attempt(self);
        let is_wrong = |refusal: &Refusal| [Code::NOT_FOUND, Code::WRONG_PASSWORD].contains(&refusal.code);
        if !outcome.as_ref().is_err_and(is_wrong) && !is_miss(self, &outcome) {
            self.record_of(user).guesses.give_back();
        }
        outcome
    }
}
