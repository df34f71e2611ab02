//! A zone's counters. Each thread adds to a stripe of its own, so counting makes no core wait for another.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use innkeep_core::room::Tally;
use innkeep_core::stored_struct;

use super::Zone;

const STRIPES: usize = 32;

/// What a zone has done since it started, and what it holds now. Times are by the wall clock.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub users: usize,
    pub rooms: usize,
    pub messages_in: u64,
    pub bytes_in: u64,
    pub messages_out: u64,
    pub bytes_out: u64,
    pub ticks: u64,
    /// `on_tick`, and working out the patches that follow it.
    pub tick_time: Duration,
    /// Since [`Zone::totals`] was last called.
    pub longest_tick: Duration,
    pub handler_calls: u64,
    pub handler_time: Duration,
    pub script_errors: u64,
    pub overruns: u64,
}

stored_struct!(Totals {
    users,
    rooms,
    messages_in,
    bytes_in,
    messages_out,
    bytes_out,
    ticks,
    tick_time,
    longest_tick,
    handler_calls,
    handler_time,
    script_errors,
    overruns,
});

#[derive(Default)]
#[repr(align(128))]
struct Stripe {
    messages_in: AtomicU64,
    bytes_in: AtomicU64,
    messages_out: AtomicU64,
    bytes_out: AtomicU64,
    ticks: AtomicU64,
    tick_ns: AtomicU64,
    longest_tick_ns: AtomicU64,
    handler_calls: AtomicU64,
    handler_ns: AtomicU64,
    script_errors: AtomicU64,
    overruns: AtomicU64,
}

#[derive(Default)]
pub struct Meters([Stripe; STRIPES]);

impl Meters {
    fn stripe(&self) -> &Stripe {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static INDEX: usize = THREADS.fetch_add(1, Relaxed));
        &self.0[INDEX.with(|index| index % STRIPES)]
    }

    pub fn received(&self, messages: u64, bytes: u64) {
        let stripe = self.stripe();
        stripe.messages_in.fetch_add(messages, Relaxed);
        stripe.bytes_in.fetch_add(bytes, Relaxed);
    }

    pub fn sent(&self, messages: u64, bytes: u64) {
        let stripe = self.stripe();
        stripe.messages_out.fetch_add(messages, Relaxed);
        stripe.bytes_out.fetch_add(bytes, Relaxed);
    }

    pub(super) fn ticked(&self, time: Duration) {
        let (stripe, ns) = (self.stripe(), time.as_nanos() as u64);
        stripe.ticks.fetch_add(1, Relaxed);
        stripe.tick_ns.fetch_add(ns, Relaxed);
        if ns > stripe.longest_tick_ns.load(Relaxed) {
            stripe.longest_tick_ns.fetch_max(ns, Relaxed);
        }
    }

    pub(super) fn ran(&self, tally: Tally) {
        if tally.calls + tally.errors == 0 {
            return;
        }
        let stripe = self.stripe();
        stripe.handler_calls.fetch_add(tally.calls, Relaxed);
        stripe.handler_ns.fetch_add(tally.time.as_nanos() as u64, Relaxed);
        if tally.errors + tally.overruns > 0 {
            stripe.script_errors.fetch_add(tally.errors, Relaxed);
            stripe.overruns.fetch_add(tally.overruns, Relaxed);
        }
    }

    /// What another node has counted.
    pub(super) fn add(&self, totals: &Totals) {
        let Totals { handler_calls: calls, handler_time: time, script_errors: errors, overruns, .. } =
            *totals;
        self.received(totals.messages_in, totals.bytes_in);
        self.sent(totals.messages_out, totals.bytes_out);
        self.ran(Tally { calls, time, errors, overruns, ..Tally::default() });
        let stripe = self.stripe();
        stripe.ticks.fetch_add(totals.ticks, Relaxed);
        stripe.tick_ns.fetch_add(totals.tick_time.as_nanos() as u64, Relaxed);
        stripe.longest_tick_ns.fetch_max(totals.longest_tick.as_nanos() as u64, Relaxed);
    }

    /// Starts all counts afresh.
    pub(super) fn take(&self) -> Totals {
        self.totals(|counter| counter.swap(0, Relaxed))
    }

    fn totals(&self, read: fn(&AtomicU64) -> u64) -> Totals {
        let sum =
            |counter: fn(&Stripe) -> &AtomicU64| self.0.iter().map(|stripe| read(counter(stripe))).sum();
        let longest = self.0.iter().map(|stripe| stripe.longest_tick_ns.swap(0, Relaxed)).max();
        Totals {
            messages_in: sum(|stripe| &stripe.messages_in),
            bytes_in: sum(|stripe| &stripe.bytes_in),
            messages_out: sum(|stripe| &stripe.messages_out),
            bytes_out: sum(|stripe| &stripe.bytes_out),
            ticks: sum(|stripe| &stripe.ticks),
            tick_time: Duration::from_nanos(sum(|stripe| &stripe.tick_ns)),
            longest_tick: Duration::from_nanos(longest.unwrap_or(0)),
            handler_calls: sum(|stripe| &stripe.handler_calls),
            handler_time: Duration::from_nanos(sum(|stripe| &stripe.handler_ns)),
            script_errors: sum(|stripe| &stripe.script_errors),
            overruns: sum(|stripe| &stripe.overruns),
            ..Totals::default()
        }
    }
}

impl Zone {
    /// Starts `longest_tick` afresh, so it is for one regular caller.
    pub fn totals(&self) -> Totals {
        let (users, rooms) = {
            let directory = &self.state.lock().directory;
            (directory.logins().len(), directory.rooms().len())
        };
        Totals { users, rooms, ..self.meters.totals(|counter| counter.load(Relaxed)) }
    }
}
