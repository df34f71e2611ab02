//! The three series together, and their life in the data folder. The time is always an argument.

use innkeep_core::store::StoreError;
use innkeep_core::value::Value;
use innkeep_store::Database;

use super::figures::{Figure, Tallies};
use super::series::{Excerpt, Range, Series};

pub struct History([Series; Range::ALL.len()]);

impl Default for History {
    fn default() -> Self {
        Self(Range::ALL.map(Series::new))
    }
}

impl History {
    pub fn load(database: &Database) -> Result<Self, StoreError> {
        let mut history = Self::default();
        for series in &mut history.0 {
            database.records(&series.prefix())?.iter().for_each(|(_, record)| series.restore(record));
        }
        Ok(history)
    }

    pub fn add(&mut self, now: u64, tallies: &Tallies) {
        self.0.iter_mut().for_each(|series| series.add(now, tallies));
    }

    pub fn excerpt(&self, range: Range, now: u64, since: Option<u64>) -> Excerpt {
        self.0[range as usize].excerpt(now, since)
    }

    /// Whether anyone has been logged in during the time that is kept.
    pub fn has_players(&self) -> bool {
        self.0[Range::Week as usize].peak(Figure::Players) > 0.0
    }

    pub fn take_unsaved(&mut self) -> Unsaved {
        Unsaved(self.0.iter_mut().flat_map(Series::take_unsaved).collect())
    }
}

/// Records on their way to the disk, so that the history need not be held while they go.
pub struct Unsaved(Vec<(String, Value)>);

impl Unsaved {
    /// In one commit.
    pub fn store(&self, database: &Database) -> Result<(), StoreError> {
        let records: Vec<_> = self.0.iter().map(|(key, record)| (key.as_str(), record)).collect();
        if records.is_empty() { Ok(()) } else { database.put_records(&records) }
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::super::figures::{Reading, Tally};
    use super::*;

    /// The start of a step in every range.
    const NOON: u64 = 1_800_014_400;
    const HOUR: u64 = 3600;
    const WEEK: u64 = 7 * 24 * HOUR;

    fn players(count: u64, seconds: u64) -> Tallies {
        Tallies::default().with(Figure::Players, Tally::level(count as f64, seconds as f64))
    }

    /// A server with `count` players, sampled each second.
    fn run(history: &mut History, times: std::ops::Range<u64>, count: u64) {
        times.for_each(|now| history.add(now, &players(count, 1)));
    }

    /// Each point's time and mean number of players.
    fn means(history: &History, range: Range, now: u64) -> Vec<(u64, f32)> {
        let points = history.excerpt(range, now, None).points;
        points.iter().map(|point| (point.time, point.figures.players.mean)).collect()
    }

    fn database() -> (Database, TempDir) {
        let folder = TempDir::new().unwrap();
        (Database::open(folder.path(), 1 << 20).unwrap(), folder)
    }

    fn save(history: &mut History, database: &Database) {
        history.take_unsaved().store(database).unwrap();
    }

    #[test]
    fn a_peak_of_one_second_shows_in_every_range() {
        let mut history = History::default();
        run(&mut history, NOON..NOON + 1799, 0);
        history.add(NOON + 1799, &players(1800, 1));
        for (range, mean) in [(Range::Hour, 180.0), (Range::Day, 6.0), (Range::Week, 1.0)] {
            let last = history.excerpt(range, NOON + 1799, None).points.pop().unwrap();
            assert_eq!(last.figures.players, Reading { mean, peak: 1800.0 }, "{range:?}");
        }
    }

    #[test]
    fn a_mean_weighs_seconds_and_ticks_and_not_samples() {
        let sample = |messages, seconds, ticks: Tally| {
            players(1, seconds)
                .with(Figure::MessagesIn, Tally::rate(messages, seconds as f64))
                .with(Figure::TickSeconds, ticks)
        };
        let mut history = History::default();
        history.add(NOON, &sample(40.0, 1, Tally { sum: 0.5, weight: 1.0, peak: 0.5 }));
        history.add(NOON + 4, &sample(60.0, 4, Tally { sum: 0.5, weight: 3.0, peak: 0.25 }));
        history.add(NOON + 10, &sample(0.0, 6, Tally::default()));

        let points = history.excerpt(Range::Hour, NOON + 10, None).points;
        assert_eq!(points[0].figures.seconds, 5.0);
        assert_eq!(points[0].figures.messages_in_per_second, Reading { mean: 20.0, peak: 40.0 });
        assert_eq!(points[0].figures.tick_seconds, Some(Reading { mean: 0.25, peak: 0.5 }));
        assert_eq!(points[1].figures.tick_seconds, None);
    }

    #[test]
    fn a_restart_keeps_what_was_saved_and_leaves_a_gap() {
        let (database, _folder) = database();
        let mut history = History::default();
        run(&mut history, NOON..NOON + 20, 4);
        save(&mut history, &database);
        run(&mut history, NOON + 20..NOON + 30, 99);

        let mut history = History::load(&database).unwrap();
        run(&mut history, NOON + 50..NOON + 70, 8);
        let hour = [(NOON, 4.0), (NOON + 10, 4.0), (NOON + 50, 8.0), (NOON + 60, 8.0)];
        assert_eq!(means(&history, Range::Hour, NOON + 69), hour);
        assert_eq!(means(&history, Range::Week, NOON + 69), [(NOON, 6.0)]);

        save(&mut history, &database);
        assert_eq!(means(&History::load(&database).unwrap(), Range::Hour, NOON + 69), hour);
    }

    #[test]
    fn old_points_are_dropped_and_the_records_stop_growing() {
        let (database, _folder) = database();
        let mut history = History::default();
        for week in 1..=2 {
            let end = NOON + week * WEEK;
            (end - WEEK..end).step_by(10).for_each(|now| history.add(now, &players(week, 10)));
            save(&mut history, &database);
            assert_eq!(database.records("metrics/").unwrap().len(), 60 + 288 + 336);

            let history = History::load(&database).unwrap();
            for (range, points) in [(Range::Hour, 360), (Range::Day, 288), (Range::Week, 336)] {
                let means = means(&history, range, end - 1);
                assert_eq!(means.len(), points);
                assert!(means.iter().all(|&(_, mean)| mean == week as f32));
            }
        }
        assert_eq!(means(&history, Range::Week, NOON + 4 * WEEK), []);
    }

    #[test]
    fn a_minute_changes_one_record_in_each_range() {
        let mut history = History::default();
        run(&mut history, NOON..NOON + HOUR, 0);
        history.take_unsaved();
        assert_eq!(history.take_unsaved().0, []);
        run(&mut history, NOON + HOUR..NOON + HOUR + 60, 0);
        assert_eq!(history.take_unsaved().0.len(), 3);
    }

    #[test]
    fn a_clock_that_was_wrong_for_a_moment_costs_one_point_at_most() {
        for wrong in [0, NOON - 100 * WEEK + 15, NOON + 100 * WEEK + 15] {
            let (database, _folder) = database();
            let mut history = History::default();
            run(&mut history, NOON..NOON + 600, 3);
            history.add(wrong, &players(7, 1));
            assert_eq!(means(&history, Range::Hour, wrong).last().unwrap().1, 7.0);
            save(&mut history, &database);

            let kept = means(&History::load(&database).unwrap(), Range::Hour, NOON + 600);
            assert!(kept.len() >= 59 && kept.iter().all(|&(_, mean)| mean == 3.0), "{wrong}: {kept:?}");
        }
    }

    #[test]
    fn a_clock_that_is_set_back_shows_no_future_and_doubles_nothing() {
        let mut history = History::default();
        run(&mut history, NOON..NOON + 60, 2);
        run(&mut history, NOON + 10..NOON + 20, 4);
        assert_eq!(means(&history, Range::Hour, NOON + 19), [(NOON, 2.0), (NOON + 10, 3.0)]);

        let excerpt = history.excerpt(Range::Hour, NOON + 19, Some(NOON + 50));
        assert_eq!((excerpt.since, excerpt.points.len()), (excerpt.start, 2));
    }

    #[test]
    fn a_poll_gets_only_the_steps_that_can_have_changed() {
        let mut history = History::default();
        run(&mut history, NOON..NOON + 595, 1);
        let first = history.excerpt(Range::Hour, NOON + 594, None);
        run(&mut history, NOON + 595..NOON + 602, 1);
        let next = history.excerpt(Range::Hour, NOON + 601, Some(first.end));
        let steps: Vec<_> = next.points.iter().map(|point| (point.time, point.figures.seconds)).collect();
        assert_eq!(steps, [(NOON + 590, 10.0), (NOON + 600, 2.0)]);
        assert_eq!(history.excerpt(Range::Hour, NOON + 601, Some(0)).points.len(), 61);
    }

    #[test]
    fn a_record_that_makes_no_sense_is_a_gap() {
        let (database, _folder) = database();
        let mut history = History::default();
        run(&mut history, NOON..NOON + 10, 5);
        save(&mut history, &database);
        let nonsense = Value::List(vec![Value::Bool(true), Value::List(vec![Value::Text("x".into())])]);
        database.put_record("metrics/v1/hour/059", &nonsense).unwrap();
        assert_eq!(means(&History::load(&database).unwrap(), Range::Hour, NOON + 10), [(NOON, 5.0)]);
    }
}
