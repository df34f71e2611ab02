//! Running totals by zone, under a bounded set of labels. A total never falls while its label lasts.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::zone::Totals;

const MAX_ZONE_LABELS: usize = 100;
/// For the zones past that number. No zone can have this name.
const OTHER_ZONES: &str = "(other)";

#[derive(Clone, Default)]
pub struct Ledger(pub BTreeMap<String, Totals>);

impl Ledger {
    /// Takes what each zone holds now, and has done since the last call. A zone that is left out has
    /// gone, and gives up its label.
    pub fn enter(&mut self, zones: &[(String, Totals)]) {
        let present: BTreeSet<&str> = zones.iter().map(|(name, _)| name.as_str()).collect();
        self.0.retain(|label, _| label == OTHER_ZONES || present.contains(label.as_str()));
        for totals in self.0.values_mut() {
            (totals.users, totals.rooms) = (0, 0);
        }
        for (name, news) in zones {
            let named = self.0.len() - usize::from(self.0.contains_key(OTHER_ZONES));
            let label = if named < MAX_ZONE_LABELS || self.0.contains_key(name) { name } else { OTHER_ZONES };
            let totals = self.0.entry(label.to_owned()).or_default();
            *totals = sum(totals, news);
        }
    }
}

pub fn sum(left: &Totals, right: &Totals) -> Totals {
    Totals {
        users: left.users + right.users,
        rooms: left.rooms + right.rooms,
        longest_tick: left.longest_tick.max(right.longest_tick),
        ..combine(left, right, u64::saturating_add, Duration::saturating_add)
    }
}

/// What a zone holds `now`, and has done since `before`.
pub fn news(now: &Totals, before: &Totals) -> Totals {
    combine(now, before, u64::saturating_sub, Duration::saturating_sub)
}

/// Whatever is no counter is taken from `left`.
fn combine(
    left: &Totals,
    right: &Totals,
    count: fn(u64, u64) -> u64,
    time: fn(Duration, Duration) -> Duration,
) -> Totals {
    Totals {
        messages_in: count(left.messages_in, right.messages_in),
        bytes_in: count(left.bytes_in, right.bytes_in),
        messages_out: count(left.messages_out, right.messages_out),
        bytes_out: count(left.bytes_out, right.bytes_out),
        ticks: count(left.ticks, right.ticks),
        tick_time: time(left.tick_time, right.tick_time),
        handler_calls: count(left.handler_calls, right.handler_calls),
        handler_time: time(left.handler_time, right.handler_time),
        script_errors: count(left.script_errors, right.script_errors),
        overruns: count(left.overruns, right.overruns),
        ..*left
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn zones(numbers: std::ops::Range<usize>) -> Vec<(String, Totals)> {
        let news = Totals { users: 2, messages_in: 1, ..Totals::default() };
        numbers.map(|number| (format!("zone{number}"), news)).collect()
    }

    fn users_and_messages(ledger: &Ledger, label: &str) -> Option<(usize, u64)> {
        ledger.0.get(label).map(|totals| (totals.users, totals.messages_in))
    }

    #[test]
    fn zones_past_the_cap_share_a_label_whose_counters_never_fall() {
        let mut ledger = Ledger::default();
        ledger.enter(&zones(0..103));
        ledger.enter(&zones(0..103));
        assert_eq!(ledger.0.len(), MAX_ZONE_LABELS + 1);
        assert_eq!(users_and_messages(&ledger, "zone0"), Some((2, 2)));
        assert_eq!(users_and_messages(&ledger, OTHER_ZONES), Some((6, 6)));

        ledger.enter(&zones(3..103));
        assert_eq!(users_and_messages(&ledger, "zone0"), None);
        assert_eq!(users_and_messages(&ledger, "zone102"), Some((2, 1)));
        assert_eq!(users_and_messages(&ledger, OTHER_ZONES), Some((0, 6)));
    }
}
