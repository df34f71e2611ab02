//! Searches over real files and a ring, against a plain list of the same records.

use std::fs;
use std::ops::RangeInclusive;
use std::time::Duration;

use proptest::prelude::*;
use tempfile::{TempDir, tempdir};

use super::record::{Record, spell_time};
use super::*;

fn time(seq: u64) -> Timestamp {
    Timestamp::from_second(1_700_000_000 + seq.cast_signed() / 3).unwrap()
}

fn record(seq: u64) -> Record {
    let said = ["Tick", "say \"Hi\" \\ there", "ZOË", "{\"seq\":1,\"time\":\""][seq as usize % 4];
    Record {
        seq,
        time: spell_time(time(seq)),
        level: if seq.is_multiple_of(10) { Level::Error } else { Level::Info },
        message: format!("{said} {}", "x".repeat(if seq.is_multiple_of(97) { 4500 } else { 0 })),
        zone: Some(if seq.is_multiple_of(3) { "arcade" } else { "arcade2" }.into()),
        ..Record::default()
    }
}

fn lines(seqs: RangeInclusive<u64>) -> String {
    seqs.map(|seq| record(seq).json_line()).collect()
}

/// Records 1 to 900, of which 301 is torn.
fn logs() -> (TempDir, Logs) {
    let dir = tempdir().unwrap();
    let junk = format!("not a record\n\n{{\"seq\":5}}\n{}\n", "\0".repeat(100_000));
    let torn = lines(301..=301)[..70].to_owned();
    for (suffix, text) in [
        (".20260101T020000", format!("{junk}{}{junk}{}", lines(1..=100), lines(101..=200))),
        // Named as if the clocks had gone back.
        (".20260101T013000", format!("{}{torn}\n{}{junk}", lines(201..=300), lines(302..=500))),
        (".20260101T013000.1", String::new()),
        (".20260101T014000.gz", lines(1..=5)),
        // As seen by a reader that opened the current file just before it was rotated.
        (".20260101T015000", lines(501..=850)),
        ("", lines(501..=840) + &lines(841..=841)[..30]),
    ] {
        fs::write(dir.path().join(format!("innkeep.jsonl{suffix}")), text).unwrap();
    }
    let mut ring = Ring::after(800);
    (801..=900).for_each(|seq| ring.push(record(seq).into()));
    let kept = reload::Layer::new(Targets::new()).1;
    let logs = Logs(Arc::new(Shared { ring: ring.into(), folder: dir.path().into(), kept }));
    (dir, logs)
}

/// Follows `stopped_at` to the end, with no time to spare.
fn read_all(logs: &Logs, mut search: Search) -> Vec<u64> {
    let mut seqs = Vec::new();
    loop {
        let Stretch { records, stopped_at, .. } = logs.read_within(&search, Duration::ZERO).unwrap();
        assert!(records.len() <= search.limit);
        let at = if search.oldest_first { seqs.len() } else { 0 };
        seqs.splice(at..at, records.iter().map(|record| record.seq));
        let Some(stop) = stopped_at else { return seqs };
        *(if search.oldest_first { &mut search.after } else { &mut search.before }) = Some(stop.seq);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(60))]

    #[test]
    fn pages_add_up_to_all_that_matches(
        (after, since) in (prop::option::of(0..850_u64), prop::option::weighted(0.3, 0..850_u64)),
        (before, until) in (prop::option::of(0..950_u64), prop::option::weighted(0.3, 0..950_u64)),
        (oldest_first, errors, in_zone) in any::<(bool, bool, bool)>(),
        text in prop::sample::select(&["", "tick", "\"hi\" \\", "zoë", "level"][..]),
        limit in 30..400_usize,
    ) {
        let level = if errors { Level::Warn } else { Level::Debug };
        let filter = Filter { level, zone: in_zone.then(|| "arcade".into()), text: text.into(), ..Filter::default() };
        let (since, until) = (since.map(time), until.map(time));
        let expected: Vec<u64> = (after.unwrap_or(0) + 1..before.unwrap_or(901).min(901))
            .filter(|&seq| seq != 301 && (!errors || seq % 10 == 0) && (!in_zone || seq % 3 == 0))
            .filter(|&seq| since.is_none_or(|since| time(seq) >= since) && until.is_none_or(|until| time(seq) < until))
            .filter(|&seq| record(seq).message.to_lowercase().contains(text))
            .collect();
        let (_dir, logs) = logs();
        prop_assert_eq!(read_all(&logs, Search { filter, after, before, since, until, oldest_first, limit }), expected);
    }
}

#[test]
fn a_tail_that_is_behind_gets_the_newest_and_is_told() {
    let (_dir, logs) = logs();
    let tail = |after| {
        let stretch = logs.read(&Search { after: Some(after), limit: 2, ..Search::default() }).unwrap();
        let seqs: Vec<u64> = stretch.records.iter().map(|record| record.seq).collect();
        (seqs, stretch.cursor, stretch.stopped_at.map(|stop| stop.seq))
    };
    assert_eq!(tail(897), (vec![899, 900], 900, Some(899)));
    assert_eq!(tail(898), (vec![899, 900], 900, None));
    assert_eq!(tail(900), (vec![], 900, None));
    assert_eq!(tail(u64::MAX), (vec![], 900, None));
}

#[test]
fn a_search_that_is_out_of_time_says_how_far_it_got() {
    let (_dir, logs) = logs();
    let search = Search {
        filter: Filter { text: "absent".into(), ..Filter::default() },
        limit: 9,
        ..Search::default()
    };
    let stop = logs.read_within(&search, Duration::ZERO).unwrap().stopped_at.unwrap();
    assert_eq!((stop.seq, stop.time), (646, record(646).time));
}

#[test]
fn files_may_be_rotated_and_deleted_in_mid_read() {
    let dir = tempdir().unwrap();
    let path = |suffix: &str| dir.path().join(format!("innkeep.jsonl{suffix}"));
    for (suffix, seqs) in [(".1", 1..=2), (".2", 3..=4), ("", 5..=6)] {
        fs::write(path(suffix), lines(seqs)).unwrap();
    }
    let archive = Archive::open(dir.path()).unwrap();
    fs::rename(path(""), path(".3")).unwrap();
    fs::write(path(""), lines(7..=8)).unwrap();
    fs::remove_file(path(".1")).unwrap();
    let mut seqs = Vec::new();
    let visit = |line: lines::Line| {
        seqs.push(line.stamp.seq);
        std::ops::ControlFlow::<()>::Continue(())
    };
    archive.backwards(|_| true, visit).unwrap();
    assert_eq!(seqs, [6, 5, 4, 3]);
}

#[test]
fn numbering_goes_on_from_the_files_if_the_clock_is_behind_them() {
    let (dir, future) = (tempdir().unwrap(), 1 << 52);
    let line = serde_json::to_string(&Record { seq: future, ..record(1) }).unwrap();
    fs::write(dir.path().join("innkeep.jsonl"), line + "\n").unwrap();
    assert_eq!(last_seq(dir.path()), future);
}
