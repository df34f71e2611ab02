//! The most that a behaviour may hold. The checker refuses one that goes further.

/// Of one machine.
pub const MAX_STATES: usize = 256;
/// Of one concurrent machine: a step keeps the active ones in the bits of a number.
pub const MAX_CONCURRENT_STATES: usize = u128::BITS as usize;
/// Of one machine.
pub const MAX_TRANSITIONS: usize = 2048;
/// Of one transition.
pub const MAX_EVENTS: usize = 64;
/// Machines inside one another, counting the outermost.
pub const MAX_NESTING: usize = 8;
/// Different priorities in a machine with stackable events. Each interruption rises, so no stack is deeper.
pub const MAX_STACK: usize = 16;
/// Of all a machine's initial states together.
pub const MAX_CREDITS: u16 = 1000;
/// States that an instance keeps room for, with those of its nested machines.
pub const MAX_INSTANCE_STATES: usize = 1024;
/// Of a state, a transition, an event or a field.
pub const MAX_NAME_BYTES: usize = 64;
/// Steps a second.
pub const MIN_RATE: f64 = 0.001;
/// Steps a second.
pub const MAX_RATE: f64 = 1000.0;
/// A latency or a time-out: a year.
pub const MAX_WAIT_MS: f64 = 365.0 * 24.0 * 3_600_000.0;
/// Errors reported of one behaviour, and as many warnings.
pub const MAX_DIAGNOSTICS: usize = 50;
