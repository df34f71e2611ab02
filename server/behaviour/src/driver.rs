//! What an instance asks of whoever runs it.

use crate::{Event, Function, Machine, View};

/// A driver's answer when it wants no more calls, as when the entity is gone. The instance is left in the
/// middle of its step and takes no other; [`Instance::stop`](crate::Instance::stop) runs the exit actions
/// that it still owes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop;

/// A function that fails is the driver's to report. It answers as if the function had returned nothing, and
/// the step goes on, so an error never leaves an instance between two states.
pub trait Driver {
    fn act(&mut self, call: Call<'_>) -> Result<(), Stop>;

    fn guard(&mut self, call: Call<'_>) -> Result<bool, Stop>;

    /// Runs a machine's callback, and appends the events that it returns.
    fn sense(&mut self, call: Call<'_>, events: &mut Vec<Event>) -> Result<(), Stop>;

    /// A uniform number from 0 to just under 1.
    fn roll(&mut self) -> f64;

    /// Told before any of the transition's actions run.
    fn taken(&mut self, _taken: Taken<'_>) {}
}

#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub function: &'a Function,
    /// The machine that names the function, which may be a nested one.
    pub machine: &'a Machine,
    /// The whole instance. A state is active in its entry action, and no longer in its exit action.
    pub instance: View<'a>,
}

/// A transition. Its numbers are places in the lists of the machine's definition.
#[derive(Clone, Copy, Debug)]
pub struct Taken<'a> {
    pub machine: &'a Machine,
    pub from: usize,
    pub to: usize,
    /// Nothing at the end of an interruption.
    pub transition: Option<usize>,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Event(Event),
    /// A stackable event.
    Interrupt(Event),
    /// The transition has no event, and a time-out, with or without a guard.
    Timeout,
    /// It has only a guard.
    Guard,
    /// It has no event, time-out or guard.
    Always,
    /// An interruption is over.
    Resumed,
}
