//! Which threads run a room.
//!
//! A room whose turns are short runs on the network threads, where a request reaches it, and its answer the
//! socket, with no other thread woken. Any other room runs on the script threads, where it cannot hold up
//! sockets. A turn that proves slow on a network thread hands that thread's other work to a new one.
//! A room that has run out of time has a third set of threads, since a few loops would fill all the script threads.

mod store;

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::channel;
use std::thread::available_parallelism;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use innkeep_core::replay::Recorded;
use innkeep_script::STACK_BYTES;
pub(super) use store::Wary;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::block_in_place;

/// The longest turn that counts as short.
const SHORT_TURN: Duration = Duration::from_millis(2);
/// A room keeps off the network threads for this many times the length of a longer turn.
const ABSENCE_FACTOR: u32 = 250;
const MAX_ABSENCE: Duration = Duration::from_secs(30);
/// It keeps off them for this long after a new script or setup, and after it has used the store.
const PROBATION: Duration = Duration::from_secs(1);
/// All rooms with a script keep off for this long after a slow handler, since others may be about to be slow.
const ALERT: Duration = Duration::from_millis(250);
/// They also do once this many turns have each taken a thread, as those that wait for one key of the store will.
const MAX_HANDOVERS: usize = 4;
/// To collect or free a larger VM takes long, and no meter sees that.
const MAX_SCRIPT_BYTES: usize = 4 << 20;
/// For the new thread to start, which takes longer only when the runtime has none to spare.
const HANDOVER_PATIENCE: Duration = Duration::from_millis(100);

/// For so long after an overrun. It outlasts the throttle's pauses, which end in another.
const EXILE: Duration = Duration::from_secs(30);
/// More than a small machine has cores, so that the system can take turns between a slow script and the others.
const MIN_SCRIPT_THREADS: usize = 4;

/// In ticks of the coarse clock.
static ALERT_UNTIL: AtomicU64 = AtomicU64::new(0);
static HANDOVERS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Whether a room's turn is under way on this thread, while sockets wait for the thread.
    static HOLDS_UP_SOCKETS: Cell<bool> = const { Cell::new(false) };
    static HAS_USED_STORE: Cell<bool> = const { Cell::new(false) };
    static HAS_OVERRUN: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Threads {
    Network,
    Script,
    Exile,
}

pub(super) struct Placement {
    pub threads: Threads,
    absent_until: Instant,
    exiled_until: Option<Instant>,
}

impl Placement {
    pub fn new(threads: Threads) -> Self {
        let probation = if threads == Threads::Script { PROBATION } else { Duration::ZERO };
        Self { threads, absent_until: Instant::now() + probation, exiled_until: None }
    }

    pub fn begin_probation(&mut self) {
        self.keep_off(PROBATION);
    }

    /// Where the next turn belongs. A room that is saved or recorded copies all its data now and then, with no
    /// handler running that could give notice.
    pub fn wanted(&self, room: &Recorded) -> Threads {
        if self.is_exiled() {
            return Threads::Exile;
        }
        let is_alert = || coarse_now().as_ticks() < ALERT_UNTIL.load(Ordering::Relaxed);
        let keeps_off = room.is_persistent()
            || room.has_recorded()
            || room.script_bytes().is_some_and(|bytes| bytes > MAX_SCRIPT_BYTES || is_alert())
            || Instant::now() < self.absent_until;
        if keeps_off { Threads::Script } else { Threads::Network }
    }

    fn is_exiled(&self) -> bool {
        self.exiled_until.is_some_and(|time| Instant::now() < time)
    }

    /// Runs one turn, and learns from it.
    pub fn watch<T>(&mut self, turn: impl FnOnce() -> T) -> T {
        HAS_USED_STORE.set(false);
        HAS_OVERRUN.set(false);
        let (outcome, took) = match self.threads {
            Threads::Network => {
                let (began, _guard) = (Instant::now(), HoldingUp::begin());
                (turn(), began.elapsed())
            }
            // These threads take turns on the cores, so the wall clock would overstate it.
            Threads::Script | Threads::Exile => {
                let began = ThreadTime::now();
                (turn(), began.elapsed())
            }
        };
        self.keep_off(absence(took, HAS_USED_STORE.get()));
        if HAS_OVERRUN.get() {
            self.exiled_until = Some(Instant::now() + EXILE);
        }
        outcome
    }

    fn keep_off(&mut self, time: Duration) {
        if !time.is_zero() {
            self.absent_until = self.absent_until.max(Instant::now() + time);
        }
    }
}

fn absence(took: Duration, has_used_store: bool) -> Duration {
    let for_time = if took > SHORT_TURN { (took * ABSENCE_FACTOR).min(MAX_ABSENCE) } else { Duration::ZERO };
    for_time.max(if has_used_store { PROBATION } else { Duration::ZERO })
}

struct HoldingUp;

impl HoldingUp {
    fn begin() -> Self {
        HOLDS_UP_SOCKETS.set(true);
        Self
    }
}

impl Drop for HoldingUp {
    fn drop(&mut self) {
        if !HOLDS_UP_SOCKETS.replace(false) {
            HANDOVERS.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

/// For the meter of a handler that has been running on this thread for so long.
pub fn note_handler_time(took: Duration) {
    if took > SHORT_TURN && HOLDS_UP_SOCKETS.get() {
        raise_alert();
        make_way();
    }
}

/// For the meter of a handler that has run out of time on this thread.
pub fn note_overrun() {
    HAS_OVERRUN.set(true);
}

pub fn script_thread_count() -> usize {
    available_parallelism().map_or(1, usize::from).max(MIN_SCRIPT_THREADS)
}

/// They are started when first needed. `None` if they cannot be.
pub(super) fn exile_threads() -> Option<&'static Handle> {
    static THREADS: LazyLock<Option<Runtime>> = LazyLock::new(|| {
        let mut builder = Builder::new_multi_thread();
        builder
            .thread_name("exile")
            .worker_threads(script_thread_count())
            .thread_stack_size(STACK_BYTES)
            .build()
            .ok()
    });
    THREADS.as_ref().map(Runtime::handle)
}

fn raise_alert() {
    ALERT_UNTIL.store((coarse_now() + ALERT.into()).as_ticks(), Ordering::Relaxed);
}

/// Leaves this thread to the turn at hand, and has another take over its sockets and tasks.
///
/// `block_in_place` offers them to a new thread, and takes them back at its end unless that has come. A task
/// at the back of this thread's queue shows that it has, or that another thread is seeing to them.
fn make_way() {
    if HOLDS_UP_SOCKETS.replace(false) {
        if HANDOVERS.fetch_add(1, Ordering::Relaxed) + 1 >= MAX_HANDOVERS {
            raise_alert();
        }
        let (sender, has_run) = channel::<()>();
        tokio::spawn(async move { drop(sender) });
        block_in_place(|| has_run.recv_timeout(HANDOVER_PATIENCE).ok());
    }
}

fn coarse_now() -> coarsetime::Instant {
    coarsetime::Instant::now_without_cache_update()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_turn_or_the_store_keeps_a_room_off_the_network_threads() {
        let cases = [(2, false, 0), (2, true, 1000), (3, false, 750), (8, true, 2000), (900, false, 30_000)];
        for (took_ms, has_used_store, expected_ms) in cases {
            assert_eq!(absence(Duration::from_millis(took_ms), has_used_store).as_millis(), expected_ms);
        }
    }

    #[test]
    fn an_overrun_exiles_its_own_room_and_not_the_next_on_its_thread() {
        let [mut looping, mut healthy] = [Threads::Script; 2].map(Placement::new);
        looping.watch(note_overrun);
        healthy.watch(|| ());
        looping.watch(|| ());
        assert_eq!((looping.is_exiled(), healthy.is_exiled()), (true, false));
    }

    #[test]
    fn the_only_network_thread_goes_on_while_a_slow_handler_runs() {
        let runtime = Builder::new_multi_thread().worker_threads(1).build().unwrap();
        let (network, mut placement) = (runtime.handle().clone(), Placement::new(Threads::Network));
        let room = runtime.spawn(async move {
            let was_served = placement.watch(|| {
                note_handler_time(SHORT_TURN * 2);
                let (sender, receiver) = channel();
                network.spawn(async move { sender.send(()) });
                receiver.recv_timeout(Duration::from_secs(60)).is_ok()
            });
            (was_served, HOLDS_UP_SOCKETS.get())
        });
        assert_eq!(runtime.block_on(room).unwrap(), (true, false));
    }
}
