//! The other servers, as a test has made them up: what scripts have asked of them, and what they answer when.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use innkeep_core::config::ZoneConfig;
use innkeep_core::id::RoomId;
use innkeep_core::room::Call;
use innkeep_core::value::{Text, Value};
use url::Url;

/// Past this many requests that the test has not read, the oldest go.
const MAX_UNREAD: usize = 1000;

/// How the addresses that begin so are answered.
pub struct Rule {
    pub start: Text,
    pub answer: Value,
    pub delay: Duration,
}

#[derive(Default)]
pub struct Outside {
    /// The latest counts.
    pub rules: Vec<Rule>,
    pub unread: VecDeque<Value>,
    /// By when each is due, with its room and call.
    pub under_way: BTreeMap<(Duration, RoomId, u64), Value>,
}

impl Outside {
    pub fn fetch(&mut self, config: &ZoneConfig, clock: Duration, room: RoomId, call: u64, request: Value) {
        let url = request.get("url").as_str().unwrap_or_default();
        let host = Url::parse(url).ok().and_then(|url| config.host(&url));
        let timeout = host.map_or(Duration::ZERO, |host| host.timeout_ms.as_millis());
        let (delay, answer) = match self.rules.iter().rfind(|rule| url.starts_with(rule.start.as_str())) {
            None => (Duration::ZERO, Call::failure("unreachable", "the test has no `answer_http` for this")),
            Some(rule) if rule.delay > timeout => {
                (timeout, Call::failure("timeout", "no whole answer came within timeout_ms"))
            }
            Some(rule) => (rule.delay, rule.answer.clone()),
        };
        self.under_way.insert((clock + delay, room, call), answer);
        if self.unread.len() == MAX_UNREAD {
            self.unread.pop_front();
        }
        self.unread.push_back(request.with([("defer", Value::Null)]));
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.under_way.keys().next().map(|&(due, ..)| due)
    }

    pub fn take_due(&mut self, clock: Duration) -> Option<(RoomId, u64, Value)> {
        let ((_, room, call), answer) =
            self.under_way.first_entry().filter(|it| it.key().0 <= clock)?.remove_entry();
        Some((room, call, answer))
    }
}
