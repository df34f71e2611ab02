//! One member's inputs: their numbers, those that wait, and how many of them a tick may run.

use std::collections::VecDeque;
use std::mem::replace;

use crate::refusal::{Code, Refusal};
use crate::snapshot::codec::stored_struct;
use crate::value::{MAX_INTEGER, Value};

/// For all of a member's waiting inputs, as [`Value::size`] counts.
const MAX_QUEUED_BYTES: usize = 128 << 10;

#[derive(Clone)]
pub(super) struct Queued {
    pub seq: u64,
    pub seen: Option<f64>,
    /// `None` if new code would not have taken it. It is acknowledged in its turn, and not run.
    pub input: Option<Value>,
}

#[derive(Clone, Default)]
pub(super) struct Queue {
    inputs: VecDeque<Queued>,
    bytes: usize,
    /// The numbers of the last input that was queued, that was run, and that the member knows was run.
    pub taken: u64,
    pub ran: u64,
    acked: u64,
    /// Every input uses up a tick. This is the last that is used up, by the room's count of them.
    used_tick: u64,
}

stored_struct!(Queued { seq, seen, input });
stored_struct!(Queue { inputs, bytes, taken, ran, acked, used_tick });

impl Queued {
    fn bytes(&self) -> usize {
        self.input.as_ref().map_or(0, Value::size)
    }
}

impl Queue {
    pub fn new(tick: u64) -> Self {
        Self { used_tick: tick, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.inputs.len()
    }

    /// Ignores an input whose number is not above the last. One that is refused uses up no number.
    pub fn push(
        &mut self,
        input: Value,
        seq: Option<u64>,
        seen: Option<f64>,
        capacity: usize,
    ) -> Result<(), Refusal> {
        let seq = seq.unwrap_or(self.taken.saturating_add(1)).min(MAX_INTEGER as u64);
        if seq <= self.taken {
            return Ok(());
        }
        let bytes = input.size();
        if bytes > MAX_QUEUED_BYTES {
            return Err(Code::TOO_LARGE.because(format!("`input` is larger than {MAX_QUEUED_BYTES} bytes")));
        }
        if self.len() >= capacity || self.bytes > MAX_QUEUED_BYTES - bytes {
            return Err(Code::RATE_LIMITED.because(format!(
                "the room runs one input a tick, and lets {capacity} inputs or {MAX_QUEUED_BYTES} bytes of them wait"
            )));
        }
        self.inputs.push_back(Queued { seq, seen, input: Some(input) });
        (self.taken, self.bytes) = (seq, self.bytes + bytes);
        Ok(())
    }

    /// The next input, if `tick` or one of the `banked` ticks before it is still unused.
    pub fn pop(&mut self, tick: u64, banked: u64) -> Option<Queued> {
        if self.used_tick >= tick {
            return None;
        }
        let queued = self.inputs.pop_front()?;
        self.used_tick = (self.used_tick + 1).max(tick.saturating_sub(banked));
        (self.ran, self.bytes) = (queued.seq, self.bytes.saturating_sub(queued.bytes()));
        Some(queued)
    }

    pub fn take_ack(&mut self) -> Option<u64> {
        (replace(&mut self.acked, self.ran) != self.ran).then_some(self.ran)
    }

    /// Used ticks stay used, or resuming over and over would be a way to go faster.
    pub fn restart(&mut self) {
        *self = Self::new(self.used_tick);
    }

    /// Keeps an input from running unless it `fits`.
    pub fn recheck(&mut self, fits: impl Fn(&mut Value) -> bool) {
        for queued in &mut self.inputs {
            queued.input.take_if(|input| !fits(input));
        }
        self.bytes = self.inputs.iter().map(Queued::bytes).sum();
    }

    /// Counts all that waits as run. Returns whether there was any.
    pub fn skip_all(&mut self) -> bool {
        self.inputs.clear();
        self.bytes = 0;
        replace(&mut self.ran, self.taken) != self.taken
    }
}
