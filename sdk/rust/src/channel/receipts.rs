//! Counts the server's messages, and says when to acknowledge them, which lets the server forget them.

use std::time::Instant;

const PROMPT_BYTES: usize = 32 << 10;
/// Acknowledgements are requests, so the prompt ones keep to this part of the zone's rate.
const PROMPT_SHARE: f64 = 0.1;

#[derive(Default)]
pub struct Receipts {
    /// Messages read since the login, or since the last fresh resume.
    pub count: u64,
    /// Whether anything but the answers to acknowledgements has come since the last one.
    pub is_owed: bool,
    new_bytes: usize,
    acknowledged_at: Option<Instant>,
}

impl Receipts {
    pub fn note_frame(&mut self, bytes: usize) {
        self.new_bytes += bytes;
    }

    pub fn note_message(&mut self, is_news: bool) {
        self.count += 1;
        self.is_owed |= is_news;
    }

    /// Whether to acknowledge now, without waiting for a beat. `is_wanted` is for other reasons.
    pub fn is_urgent(&self, is_wanted: bool, messages_per_second: u32, now: Instant) -> bool {
        let rate = f64::from(messages_per_second) * PROMPT_SHARE;
        (is_wanted || self.new_bytes >= PROMPT_BYTES)
            && self.acknowledged_at.is_none_or(|at| (now - at).as_secs_f64() * rate >= 1.0)
    }

    pub fn acknowledge(&mut self, now: Instant) -> u64 {
        *self = Self { count: self.count, acknowledged_at: Some(now), ..Self::default() };
        self.count
    }
}
