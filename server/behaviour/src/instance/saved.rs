//! An instance as plain data, by names, which outlives the compiled machine.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::run::Level;
use super::{Debt, Instance, Seat, View};
use crate::Machine;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Saved {
    pub machine: String,
    /// Active and suspended: a stack from the bottom, a concurrent machine's in file order. None if the
    /// instance has not started.
    pub states: Vec<SavedState>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedState {
    pub name: String,
    /// 0 while it is suspended.
    pub credits: u16,
    pub entered_ms: u64,
    pub interrupts: Option<Interruption>,
    pub nested: Option<Saved>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interruption {
    /// The one that is suspended.
    pub state: String,
    pub event: String,
}

#[derive(Debug)]
pub struct Restored {
    pub instance: Instance,
    /// Nested machines that start over, in states that were kept.
    pub restarted: Vec<Misfit>,
}

/// Why saved states do not suit a machine as it is now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    pub machine: String,
    pub reason: String,
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` {}", self.machine, self.reason)
    }
}

impl std::error::Error for Misfit {}

impl View<'_> {
    pub fn save(self) -> Saved {
        save(Level::top(self.machine), self.seats)
    }
}

fn save(level: Level, seats: &[Seat]) -> Saved {
    let machine = level.machine;
    let states = level.seats(seats).filter(|seat| seat.is_entered()).map(|seat| SavedState {
        name: machine.state_name(seat.state.into()).to_owned(),
        credits: seat.credits,
        entered_ms: seat.entered_ms,
        interrupts: seat.debt.map(|debt| Interruption {
            state: machine.state_name(debt.lender.into()).to_owned(),
            event: machine.event_name(debt.event).to_owned(),
        }),
        nested: level
            .inside(seat.state.into())
            .map(|inner| save(inner, seats))
            .filter(|it| !it.states.is_empty()),
    });
    Saved { machine: machine.name().to_owned(), states: states.collect() }
}

impl Instance {
    /// Puts an instance back in its states, calling nothing. The machine may have been edited since.
    pub fn restore(machine: &Arc<Machine>, saved: &Saved) -> Result<Restored, Misfit> {
        let mut restored = Restored { instance: Self::new(machine), restarted: Vec::new() };
        restore(Level::top(machine), saved, &mut restored.instance.seats, &mut restored.restarted)?;
        Ok(restored)
    }
}

fn restore(
    level: Level,
    saved: &Saved,
    seats: &mut [Seat],
    restarted: &mut Vec<Misfit>,
) -> Result<(), Misfit> {
    let misfit = |reason| Misfit { machine: level.machine.name().to_owned(), reason };
    let states = seat_states(level, saved, seats).map_err(misfit)?;
    for (state, saved) in states.into_iter().zip(&saved.states) {
        if let (Some(inner), Some(nested)) = (level.inside(state), &saved.nested)
            && let Err(misfit) = restore(inner, nested, seats, restarted)
        {
            seats[inner.base..][..inner.machine.size].fill(Seat::default());
            restarted.push(misfit);
        }
    }
    Ok(())
}

/// Fills one machine's own seats, and gives the number of each saved state.
fn seat_states(level: Level, saved: &Saved, seats: &mut [Seat]) -> Result<Vec<usize>, String> {
    let machine = level.machine;
    if saved.machine != machine.name() {
        return Err(format!("has taken the place of `{}`", saved.machine));
    }
    let number = |name: &str| {
        let found = machine.definition.states.iter().position(|state| state.name.value == name);
        found.ok_or_else(|| format!("no longer has the state `{name}`"))
    };
    let states = saved.states.iter().map(|state| number(&state.name)).collect::<Result<Vec<_>, _>>()?;

    let held: u64 = saved.states.iter().map(|state| u64::from(state.credits)).sum();
    let due: u64 = machine.states.iter().map(|node| u64::from(node.credits)).sum();
    if held != due && !states.is_empty() {
        return Err(format!("has gone from {held} to {due} in credits"));
    }
    let active = saved.states.iter().filter(|state| state.credits > 0).count();
    if active > machine.max_active.unwrap_or(1) as usize {
        return Err(format!("no longer lets {active} states be active at once"));
    }

    for (place, (&state, saved)) in states.iter().zip(&saved.states).enumerate() {
        let at = level.seat_of(state);
        if let Some(&other) = states[..place].iter().find(|&&other| level.seat_of(other) == at) {
            return Err(format!(
                "can no longer be in both `{}` and `{}`",
                machine.state_name(other),
                saved.name
            ));
        }
        let (credits, entered_ms) = (saved.credits, saved.entered_ms);
        seats[at] = Seat { entered_ms, state: state as u16, credits, lent: 0, debt: None };
    }
    for (&state, saved) in states.iter().zip(&saved.states) {
        let Some(Interruption { state: suspended, event }) = &saved.interrupts else { continue };
        let lender = number(suspended)?;
        if !states.contains(&lender) || machine.states[lender].priority >= machine.states[state].priority {
            return Err(format!("no longer lets `{}` interrupt `{suspended}`", saved.name));
        }
        let interrupts = machine.definition.transitions.iter().any(|it| it.stackable.contains(event));
        let Some(event) = machine.event(event).filter(|_| interrupts) else {
            return Err(format!("no longer has the stackable event `{event}`"));
        };
        seats[level.seat_of(state)].debt = Some(Debt { lender: lender as u16, event });
        seats[level.seat_of(lender)].lent += 1;
    }

    for (&state, saved) in states.iter().zip(&saved.states) {
        if !seats[level.seat_of(state)].is_entered() {
            return Err(format!("has nothing that would resume `{}`", saved.name));
        }
    }
    Ok(states)
}
