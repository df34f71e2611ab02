//! Meters handlers by processor time, and holds back those that overrun again and again.
//!
//! Each handler of each version of an extension has one account, which all rooms share. An overrun is
//! charged to it, and it is paid off at a tenth of a core. A room whose last run of the handler overran
//! may use only the first half of the credit, so one looping room never costs the others their full
//! time. When a thousand rooms loop, the credit runs out and each is stopped on a short leash.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use innkeep_core::budget::{Budget, LAST_RITES};
use innkeep_core::extension::{SNIPPET, TOP_LEVEL, Version};
use innkeep_core::id::UserId;
use innkeep_core::value::Text;
use parking_lot::Mutex;

use crate::zone::{note_handler_time, note_overrun};

/// An account's credit, in whole overruns.
const CREDIT_OVERRUNS: u32 = 8;
/// It takes this many seconds to pay off one second of overruns.
const PAYBACK_FACTOR: u32 = 10;
/// What a handler gets when its account is empty.
const LEASH: Duration = Duration::from_millis(2);
/// Per room. Past it the oldest is forgotten, and its next call is on the leash instead of skipped.
const MAX_REMEMBERED_OVERRUNS: usize = 256;
/// Bounds a handler that mostly waits: for store keys, or for a core on a swamped machine.
const WALL_CLOCK_GRACE: Duration = Duration::from_secs(10);
const WALL_CLOCK_FACTOR: u32 = 20;
/// A handler makes do with a reading of processor time that is younger than its allowance divided by this.
const READING_LIFE_DIVISOR: u32 = 50;

type Account = (Version, Text);

/// The accounts. Clones share them.
#[derive(Clone, Default)]
pub struct Throttle(Arc<Ledger>);

#[derive(Default)]
struct Ledger {
    /// When each account that owes anything will be paid off.
    paid_off: Mutex<HashMap<Account, Duration>>,
    /// The latest of those times, in milliseconds, for each group of versions. Most calls look no further.
    group_paid_off: [AtomicU64; 32],
}

impl Throttle {
    fn group(&self, version: Version) -> &AtomicU64 {
        &self.0.group_paid_off[usize::from(version.0[0]) % self.0.group_paid_off.len()]
    }

    fn credit(&self, account: &Account, limit: Duration, now: Duration) -> Duration {
        let may_owe = now < Duration::from_millis(self.group(account.0).load(Ordering::Relaxed));
        let paid_off = may_owe.then(|| self.0.paid_off.lock().get(account).copied()).flatten();
        let owed = paid_off.unwrap_or_default().saturating_sub(now) / PAYBACK_FACTOR;
        (limit * CREDIT_OVERRUNS).saturating_sub(owed)
    }

    fn charge(&self, account: &Account, used: Duration, limit: Duration, now: Duration) {
        let mut accounts = self.0.paid_off.lock();
        accounts.retain(|_, paid_off| *paid_off > now);
        let paid_off = accounts.entry(account.clone()).or_insert(now);
        let when_empty = now + limit * CREDIT_OVERRUNS * PAYBACK_FACTOR;
        *paid_off = (*paid_off + used * PAYBACK_FACTOR).min(when_empty).max(*paid_off);
        self.group(account.0).fetch_max(paid_off.as_millis() as u64, Ordering::Relaxed);
    }
}

/// One room's standing with the throttle. It is told the time.
struct Standing {
    throttle: Throttle,
    /// Whose input the handler at hand is for.
    user: Option<UserId>,
    /// The handlers whose last run in this room, for that user, overran. All are of one version.
    overran: Vec<(Account, Option<UserId>)>,
}

impl Standing {
    /// How long the handler may run, if at all.
    fn allowance(&self, account: &Account, limit: Duration, now: Duration) -> Option<Duration> {
        let credit = self.throttle.credit(account, limit, now);
        let is_held_back = credit <= limit * CREDIT_OVERRUNS / 2
            && self.overran.iter().any(|(other, user)| other == account && *user == self.user)
            && !LAST_RITES.contains(&account.1.as_str())
            && ![TOP_LEVEL, SNIPPET].contains(&account.1.as_str());
        (!is_held_back).then(|| credit.max(LEASH).min(limit))
    }

    fn ended_well(&mut self, account: &Account) {
        self.overran.retain(|(other, user)| other != account || *user != self.user);
    }

    fn overran(&mut self, account: Account, used: Duration, limit: Duration, now: Duration) {
        self.throttle.charge(&account, used, limit, now);
        self.ended_well(&account);
        self.overran.retain(|(other, _)| other.0 == account.0);
        if self.overran.len() == MAX_REMEMBERED_OVERRUNS {
            self.overran.remove(0);
        }
        self.overran.push((account, self.user));
    }
}

/// One room's meter. A handler must start and finish on one thread.
pub struct CpuBudget {
    standing: Standing,
    run: Option<Run>,
}

struct Run {
    account: Account,
    limit: Duration,
    allowance: Duration,
    started: Instant,
    cpu_at_start: Duration,
    last_checked: coarsetime::Instant,
    is_spent: bool,
}

impl CpuBudget {
    pub fn new(throttle: Throttle) -> Self {
        Self { standing: Standing { throttle, user: None, overran: Vec::new() }, run: None }
    }
}

impl Budget for CpuBudget {
    fn start(&mut self, version: Version, handler: &str, user: Option<UserId>, limit: Duration) -> bool {
        self.standing.user = user;
        let (account, now) = ((version, handler.into()), coarse_now());
        let started = Instant::now();
        self.run = self.standing.allowance(&account, limit, since_boot(now)).map(|allowance| Run {
            account,
            limit,
            allowance,
            started,
            cpu_at_start: thread_cpu_at_most(started, allowance / READING_LIFE_DIVISOR),
            last_checked: now,
            is_spent: false,
        });
        self.run.is_some()
    }

    fn is_spent(&mut self) -> bool {
        let Some(run) = &mut self.run else { return false };
        if !run.is_spent && run.is_check_due() {
            let took = run.started.elapsed();
            note_handler_time(took);
            run.is_spent =
                run.used() >= run.allowance || took >= WALL_CLOCK_GRACE + run.limit * WALL_CLOCK_FACTOR;
        }
        run.is_spent
    }

    fn finish(&mut self, overran: bool) -> Duration {
        let Some(run) = self.run.take() else { return Duration::ZERO };
        // By the wall clock, since reading processor time would cost every call a system call.
        let took = run.started.elapsed();
        if !overran {
            self.standing.ended_well(&run.account);
            return took;
        }
        note_overrun();
        // A handler that the wall clock stopped has held its thread, if not a core.
        let used = if run.is_spent { run.used().max(run.allowance) } else { run.used() };
        self.standing.overran(run.account, used, run.limit, since_boot(coarse_now()));
        took
    }
}

impl Run {
    /// Reading processor time is a system call, so it waits until the coarse clock has moved. That
    /// takes a few milliseconds, which is longer than the leash.
    fn is_check_due(&mut self) -> bool {
        if self.allowance <= LEASH {
            return self.started.elapsed() >= self.allowance;
        }
        let now = coarse_now();
        std::mem::replace(&mut self.last_checked, now) != now
    }

    fn used(&self) -> Duration {
        thread_cpu().saturating_sub(self.cpu_at_start)
    }
}

thread_local!(static EXCUSED: Cell<Duration> = const { Cell::new(Duration::ZERO) });

/// The processor time that `work` takes counts against no handler.
pub fn excuse<T>(work: impl FnOnce() -> T) -> T {
    let (began, outcome) = (ThreadTime::now(), work());
    EXCUSED.set(EXCUSED.get() + began.elapsed());
    outcome
}

fn thread_cpu() -> Duration {
    ThreadTime::now().as_duration().saturating_sub(EXCUSED.get())
}

/// Spares a run of short handlers a system call each. It takes the thread to have worked ever since the
/// last reading, so a handler may get up to `reading_life` too much, and never too little.
fn thread_cpu_at_most(now: Instant, reading_life: Duration) -> Duration {
    thread_local!(static READING: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) });
    match READING.get().map(|(read_at, cpu)| (now - read_at, cpu)) {
        Some((age, cpu)) if age < reading_life => cpu + age,
        _ => {
            let cpu = thread_cpu();
            READING.set(Some((now, cpu)));
            cpu
        }
    }
}

/// The cached instant is one word that every thread would fight over.
fn coarse_now() -> coarsetime::Instant {
    coarsetime::Instant::now_without_cache_update()
}

fn since_boot(now: coarsetime::Instant) -> Duration {
    coarsetime::Duration::from_ticks(now.as_ticks()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: Duration = Duration::from_millis(100);
    const TICK: Duration = Duration::from_millis(50);
    const START: Duration = Duration::from_secs(1000);

    fn account(version: u16, handler: &str) -> Account {
        let [low, high] = version.to_le_bytes();
        (Version([low, high, 0, 0, 0, 0]), handler.into())
    }

    fn room(throttle: &Throttle) -> Standing {
        Standing { throttle: throttle.clone(), user: None, overran: Vec::new() }
    }

    /// Runs an endless loop if it may, and moves the clock on. Gives the time that it took.
    fn spin(room: &mut Standing, account: &Account, now: &mut Duration) -> Duration {
        let Some(allowance) = room.allowance(account, LIMIT, *now) else { return Duration::ZERO };
        *now += allowance;
        room.overran(account.clone(), allowance, LIMIT, *now);
        allowance
    }

    /// The share of one core that rooms take in a minute of looping at every tick.
    fn share_of_core(rooms: &mut [Standing], now: &mut Duration, mut each_tick: impl FnMut(Duration)) -> f64 {
        let (start, mut used) = (*now, Duration::ZERO);
        while *now < start + Duration::from_secs(60) {
            used += rooms.iter_mut().map(|room| spin(room, &account(1, "on_tick"), now)).sum::<Duration>();
            each_tick(*now);
            *now += TICK;
        }
        used.div_duration_f64(*now - start)
    }

    #[test]
    fn one_looping_room_takes_a_tenth_of_a_core_and_costs_others_nothing() {
        let throttle = Throttle::default();
        let share = share_of_core(&mut [room(&throttle)], &mut { START }, |now| {
            assert_eq!(room(&throttle).allowance(&account(1, "on_tick"), LIMIT, now), Some(LIMIT));
        });
        assert!((0.09..0.12).contains(&share), "{share}");
    }

    #[test]
    fn one_players_overruns_do_not_shut_out_the_next_player() {
        let (mut room, guess, mut now) = (room(&Throttle::default()), account(1, "cmd_guess"), START);
        room.user = Some(UserId(1));
        while !spin(&mut room, &guess, &mut now).is_zero() {}
        room.user = Some(UserId(2));
        assert_eq!(room.allowance(&guess, LIMIT, now), Some(LIMIT));
    }

    #[test]
    fn a_thousand_looping_rooms_take_hardly_more() {
        let throttle = Throttle::default();
        let mut rooms: Vec<_> = (0..1000).map(|_| room(&throttle)).collect();
        let share = share_of_core(&mut rooms, &mut { START }, |now| {
            for other in [account(1, "cmd_move"), account(2, "on_tick"), account(33, "on_tick")] {
                assert_eq!(room(&throttle).allowance(&other, LIMIT, now), Some(LIMIT));
            }
        });
        assert!(share < 0.15, "{share}");
    }

    #[test]
    fn an_empty_account_leashes_new_rooms_and_refuses_repeaters_until_it_refills() {
        let (throttle, looping, mut now) = (Throttle::default(), account(1, "cmd_spin"), START);
        let mut rooms: Vec<_> = (0..20).map(|_| room(&throttle)).collect();
        let allowances: Vec<_> = rooms.iter_mut().map(|room| spin(room, &looping, &mut now)).collect();
        assert_eq!((allowances[7], allowances[19]), (LIMIT, LEASH));
        assert_eq!(rooms[0].allowance(&looping, LIMIT, now + Duration::from_secs(3)), None);
        assert_eq!(rooms[0].allowance(&looping, LIMIT, now + Duration::from_secs(5)), Some(LIMIT));

        rooms[0].ended_well(&looping);
        assert_eq!(rooms[0].allowance(&looping, LIMIT, now), Some(LEASH));
    }

    #[test]
    fn handlers_that_run_once_are_never_refused() {
        for handler in LAST_RITES.into_iter().chain([TOP_LEVEL, SNIPPET]) {
            let (mut room, mut now) = (room(&Throttle::default()), START);
            assert!((0..50).all(|_| spin(&mut room, &account(1, handler), &mut now) >= LEASH), "{handler}");
        }
    }

    #[test]
    fn a_thousand_reloads_leave_no_pile_of_accounts() {
        let (mut room, mut now) = (room(&Throttle::default()), START);
        for version in 0..1000 {
            spin(&mut room, &account(version, "on_tick"), &mut now);
        }
        assert_eq!(room.overran.len(), 1);
        assert!(room.throttle.0.paid_off.lock().len() <= PAYBACK_FACTOR as usize);
    }

    #[test]
    fn the_meter_counts_work_and_not_waiting() {
        let (mut budget, limit) = (CpuBudget::new(Throttle::default()), Duration::from_millis(20));
        let before = thread_cpu();
        assert!(budget.start(Version([0; 6]), "on_tick", None, limit));
        std::thread::sleep(limit * 2);
        assert!(!budget.is_spent());
        while !budget.is_spent() {}
        assert!(thread_cpu() - before >= limit);
        budget.finish(true);
        assert!(!budget.is_spent());
    }
}
