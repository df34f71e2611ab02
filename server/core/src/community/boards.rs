//! Leaderboards: for each period a [`Ranking`] of scores, and beside it a record for each player.

use serde::{Deserialize, Serialize};

use super::ranking::{Key, Ranking};
use super::{Office, Outcome, mention};
use crate::config::{BoardConfig, Keep, Name, Reset, ScoreOrder};
use crate::fault::did_you_mean;
use crate::id::UserId;
use crate::refusal::{Code, quoted};
use crate::store::Page;
use crate::value::{MAX_INTEGER, Text, Value};

const BOARDS: &str = "\u{1}boards";
const MAX_DATA_BYTES: usize = 1024;
/// A submit adds little more than one key, so old periods go faster than new ones come.
const PRUNED_KEYS: usize = 8;
const DAY: i64 = 24 * 3600;

pub(crate) struct Score {
    pub user: UserId,
    pub name: Text,
    pub score: f64,
    pub data: Value,
}

#[derive(Deserialize, Serialize)]
struct Record {
    name: Text,
    score: f64,
    /// Orders equal scores.
    turn: i64,
    at: i64,
    #[serde(default)]
    data: Value,
}

/// One period of one board.
struct Board<'a, 'b> {
    ranking: Ranking<'a, 'b>,
    config: &'b BoardConfig,
}

impl Record {
    /// Bytes that sort as the scores do.
    fn key(&self, user: UserId) -> Key {
        let bits = (self.score + 0.0).to_bits();
        let score = if bits >> 63 == 0 { bits | 1 << 63 } else { !bits };
        let parts = [score, self.turn.cast_unsigned() ^ 1 << 63, user.0].map(u64::to_be_bytes);
        std::array::from_fn(|index| parts[index / 8][index % 8])
    }

    fn entry(self, user: UserId, rank: u64) -> Value {
        let (rank, score) = (Value::Int(rank as i64), Value::number(self.score));
        mention(user, self.name).with([
            ("rank", rank),
            ("score", score),
            ("at", self.at.into()),
            ("data", self.data),
        ])
    }
}

impl BoardConfig {
    /// The letter for its periods in a key, their length, and when the first began. 1970 began on a Thursday.
    fn calendar(&self) -> Option<(char, i64, i64)> {
        let hour = i64::from(self.reset_hour.0) * 3600;
        match self.reset {
            Reset::Never => None,
            Reset::Daily => Some(('d', DAY, hour - DAY)),
            Reset::Weekly => Some(('w', 7 * DAY, hour - 3 * DAY)),
        }
    }

    fn past_periods(&self) -> i64 {
        self.calendar().map_or(0, |_| self.keep_periods.0.into())
    }

    fn prefix(&self, name: &str, now: i64, periods_ago: i64) -> String {
        match self.calendar() {
            Some((letter, length, start)) => {
                format!("{name}/{letter}{:07}/", (now - start) / length - periods_ago)
            }
            None => format!("{name}/all/"),
        }
    }

    fn resets_at(&self, now: i64) -> Option<i64> {
        self.calendar().map(|(_, length, start)| start + ((now - start) / length + 1) * length)
    }
}

impl Board<'_, '_> {
    fn record_key(&self, user: UserId) -> String {
        format!("{}{user}", self.ranking.prefix())
    }

    fn record(&mut self, user: UserId) -> Outcome<Option<Record>> {
        let key = self.record_key(user);
        self.ranking.office.load(BOARDS, key)
    }

    fn is_descending(&self) -> bool {
        self.config.order == ScoreOrder::High
    }

    fn ranked(&mut self, user: UserId, record: Record) -> Outcome<Value> {
        let below = self.ranking.place(&record.key(user))?;
        Ok(record.entry(user, if self.is_descending() { self.ranking.total() - below } else { below + 1 }))
    }

    fn entry(&mut self, user: UserId) -> Outcome<Value> {
        self.record(user)?.map_or(Ok(Value::Null), |record| self.ranked(user, record))
    }

    fn entries(&mut self, skipped: u64, limit: u64) -> Outcome<Vec<Value>> {
        let total = self.ranking.total();
        let (start, end) = (skipped.min(total), (skipped + limit).min(total));
        let mut keys =
            self.ranking.keys(if self.is_descending() { total - end..total - start } else { start..end })?;
        if self.is_descending() {
            keys.reverse();
        }
        let mut entries = Vec::new();
        for (rank, key) in (start + 1..).zip(keys) {
            let user = UserId(u64::from_be_bytes(key.as_chunks().0[2]));
            entries.extend(self.record(user)?.map(|record| record.entry(user, rank)));
        }
        Ok(entries)
    }

    fn among(&mut self, users: Vec<UserId>, skipped: u64, limit: u64) -> Outcome<Vec<Value>> {
        let mut records = Vec::new();
        for user in users {
            records.extend(self.record(user)?.map(|record| (user, record)));
        }
        records.sort_by_key(|(user, record)| record.key(*user));
        if self.is_descending() {
            records.reverse();
        }
        let page = records.into_iter().skip(skipped as usize).take(limit as usize);
        page.map(|(user, record)| self.ranked(user, record)).collect()
    }

    fn remove(&mut self, user: UserId) -> Outcome<bool> {
        let (Some(record), key) = (self.record(user)?, self.record_key(user)) else { return Ok(false) };
        self.ranking.set(&record.key(user), false)?;
        self.ranking.office.erase(BOARDS, key).map(|()| true)
    }

    fn submit(&mut self, Score { user, name, mut score, data }: Score) -> Outcome<Value> {
        let old = self.record(user)?;
        if let Some(old) = old.as_ref().filter(|_| self.config.keep == Keep::Total) {
            score += old.score;
        }
        if score.abs() > MAX_INTEGER as f64 {
            return Err(Code::TOO_LARGE.because("a score, and a total, must be within ±2^53").into());
        }
        let is_better =
            |old: &Record| if self.is_descending() { score > old.score } else { score < old.score };
        let record = match old {
            Some(old) if self.config.keep == Keep::Best && !is_better(&old) => Record { name, ..old },
            Some(old) if old.score == score => Record { name, data, ..old },
            _ => {
                self.remove(user)?;
                let turn = self.ranking.next_number() as i64 * if self.is_descending() { -1 } else { 1 };
                let record = Record { name, score, turn, at: self.ranking.office.now, data };
                self.ranking.set(&record.key(user), true)?;
                record
            }
        };
        let key = self.record_key(user);
        self.ranking.office.save(BOARDS, key, &record)?;
        self.ranked(user, record)
    }
}

impl<'b> Office<'b> {
    pub fn board_config(&self, name: &str) -> Outcome<&'b BoardConfig> {
        let boards = &self.zone.leaderboards;
        let hint = || did_you_mean(name, boards.keys().map(Name::as_str));
        let unknown =
            || Code::NOT_FOUND.because(format!("there is no leaderboard {}{}", quoted(name), hint()));
        Ok(boards.get(name).ok_or_else(unknown)?)
    }

    fn board(&mut self, name: &str, periods_ago: i64) -> Outcome<Board<'_, 'b>> {
        let config = self.board_config(name)?;
        if !(0..=config.past_periods()).contains(&periods_ago) {
            let kept = config.past_periods();
            return Err(Code::NOT_FOUND
                .because(format!("`periods_ago` goes up to {kept} on that board"))
                .into());
        }
        let prefix = config.prefix(name, self.now, periods_ago);
        Ok(Board { ranking: Ranking::open(self, BOARDS, prefix)?, config })
    }

    /// Gives the player's entry.
    pub fn submit_score(&mut self, name: &str, score: Score) -> Outcome<Value> {
        if score.data.size() > MAX_DATA_BYTES {
            return Err(Code::TOO_LARGE
                .because(format!("a score's data has {MAX_DATA_BYTES} bytes at most"))
                .into());
        }
        let entry = self.board(name, 0)?.submit(score)?;
        self.prune(name).map(|()| entry)
    }

    fn prune(&mut self, name: &str) -> Outcome<()> {
        let config = self.board_config(name)?;
        let Some((letter, ..)) = config.calendar() else { return Ok(()) };
        let oldest_kept = config.prefix(name, self.now, config.past_periods());
        let page = Page { prefix: &format!("{name}/{letter}"), after: None, limit: PRUNED_KEYS };
        let keys = self.store.list(BOARDS, page)?.into_iter().map(|(key, _)| key);
        keys.filter(|key| **key < *oldest_kept).try_for_each(|key| self.erase(BOARDS, key))
    }

    /// Their entry, or null.
    pub fn score(&mut self, name: &str, user: UserId, periods_ago: i64) -> Outcome<Value> {
        self.board(name, periods_ago)?.entry(user)
    }

    pub fn remove_score(&mut self, name: &str, user: UserId, periods_ago: i64) -> Outcome<bool> {
        self.board(name, periods_ago)?.remove(user)
    }

    /// `fields` are those of a `leaderboard` request.
    pub fn read_board(&mut self, viewer: Option<UserId>, fields: &Value) -> Outcome<Value> {
        let count = |key, default| fields.get(key).as_i64().map_or(default, i64::unsigned_abs);
        let (limit, offset, periods_ago) = (count("limit", 10), count("offset", 0), count("periods_ago", 0));
        let (view, now) = (fields.get("view").as_str(), self.now);
        let circle = match viewer.filter(|_| view == Some("friends")) {
            Some(viewer) => self.ties(viewer)?.friends.into_iter().chain([viewer]).collect(),
            None => Vec::new(),
        };
        let mut board = self.board(fields.get("board").as_str().unwrap_or_default(), periods_ago as i64)?;
        let (own, total) =
            (viewer.map_or(Ok(Value::Null), |viewer| board.entry(viewer))?, board.ranking.total());
        let entries = match (view, own.get("rank").as_i64()) {
            (Some("friends"), _) => board.among(circle, offset, limit)?,
            (Some("around"), None) => Vec::new(),
            (Some("around"), Some(rank)) => board.entries(
                (rank as u64 - 1).saturating_sub(limit / 2).min(total.saturating_sub(limit)),
                limit,
            )?,
            _ => board.entries(offset, limit)?,
        };
        let resets_at = board.config.resets_at(now).filter(|_| periods_ago == 0).into();
        Ok(Value::map([
            ("entries", Value::List(entries)),
            ("total", Value::Int(total as i64)),
            ("own", own),
            ("resets_at", resets_at),
        ]))
    }

    /// The boards and periods in which the user has a score.
    fn boards_with(&mut self, user: UserId) -> Outcome<Vec<(&'b Name, i64)>> {
        let mut found = Vec::new();
        for (name, config) in &self.zone.leaderboards {
            for periods_ago in 0..=config.past_periods() {
                // A list holds no key, of which a transaction has only so many.
                let key = format!("{}{user}", config.prefix(name, self.now, periods_ago));
                let first = self.store.list(BOARDS, Page { prefix: &key, after: None, limit: 1 })?;
                found.extend(first.iter().any(|(listed, _)| *listed == key).then_some((name, periods_ago)));
            }
        }
        Ok(found)
    }

    pub fn scores_of(&mut self, user: UserId) -> Outcome<Value> {
        let boards = self.boards_with(user)?.into_iter();
        let entry = |(name, ago): (&Name, i64)| {
            Ok(self
                .score(name, user, ago)?
                .with([("board", name.as_str().into()), ("periods_ago", ago.into())]))
        };
        boards.map(entry).collect::<Outcome<Vec<_>>>().map(Value::List)
    }

    pub fn delete_scores(&mut self, user: UserId) -> Outcome<()> {
        let boards = self.boards_with(user)?;
        boards
            .into_iter()
            .try_for_each(|(name, periods_ago)| self.remove_score(name, user, periods_ago).map(drop))
    }
}

#[cfg(test)]
mod tests;
