//! The order of a step, and of the actions that entering and leaving states run.
//!
//! A seat is filled just before its entry action and emptied just before its exit action. So wherever a
//! driver cuts a step short, the filled seats are exactly the states that are owed an exit.

use std::sync::Arc;

use super::choose::Choice;
use super::{Debt, Seat, View};
use crate::{Call, Cause, Driver, Event, Function, Machine, Stop, Taken};

pub(super) struct Run<'a, D> {
    pub root: &'a Arc<Machine>,
    pub seats: &'a mut [Seat],
    pub changes: &'a mut u32,
    pub now_ms: u64,
    pub driver: &'a mut D,
}

/// A machine, and where its seats begin in an instance.
#[derive(Clone, Copy)]
pub(super) struct Level<'m> {
    pub machine: &'m Machine,
    pub base: usize,
}

impl<'m> Level<'m> {
    pub fn top(machine: &'m Machine) -> Self {
        Self { machine, base: 0 }
    }

    #[inline]
    pub fn seat_of(self, state: usize) -> usize {
        self.base + self.machine.states[state].seat
    }

    #[inline]
    pub fn inside(self, state: usize) -> Option<Self> {
        let machine = self.machine.states[state].nested.as_deref()?;
        Some(Self { machine, base: self.seat_of(state) + 1 })
    }

    pub fn seats(self, all: &[Seat]) -> impl Iterator<Item = &Seat> {
        self.machine.seats.iter().map(move |seat| &all[self.base + seat])
    }
}

/// The callbacks that outer machines have run in this step.
pub(super) struct Sensed<'s> {
    function: Option<usize>,
    outer: Option<&'s Sensed<'s>>,
}

impl<D: Driver> Run<'_, D> {
    pub fn step(
        &mut self,
        level: Level,
        events: &mut Vec<Event>,
        outer: Option<&Sensed>,
    ) -> Result<(), Stop> {
        let given = events.len();
        if level.machine.max_active.is_some() {
            self.step_concurrent(level, events, outer)?;
        } else {
            let from = loop {
                if let Some(seat) = level.seats(self.seats).find(|seat| seat.is_active()) {
                    break seat.state.into();
                }
                self.start(level)?;
            };
            let sensed = self.sense(level, events, outer)?;
            let to = self.turn(level, from, events)?;
            self.dwell(level, to, to == from, events, &sensed)?;
        }
        events.truncate(given);
        Ok(())
    }

    /// Those that are active at the start each have a turn, and then those that are active at the end act.
    fn step_concurrent(
        &mut self,
        level: Level,
        events: &mut Vec<Event>,
        outer: Option<&Sensed>,
    ) -> Result<(), Stop> {
        let mut stayed = self.active(level);
        if stayed == 0 {
            self.start(level)?;
            stayed = self.active(level);
        }
        let sensed = self.sense(level, events, outer)?;
        let mut active = stayed;
        for from in bits(stayed) {
            let to = self.turn(level, from, events)?;
            if to != from {
                let kept = !(u128::from(!self.seats[level.seat_of(from)].is_active()) << from);
                (stayed, active) = (stayed & kept, active & kept | 1 << to);
            }
        }
        for state in bits(active) {
            self.dwell(level, state, stayed & (1 << state) != 0, events, &sensed)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn sense<'s>(
        &mut self,
        level: Level,
        events: &mut Vec<Event>,
        outer: Option<&'s Sensed>,
    ) -> Result<Sensed<'s>, Stop> {
        let Some(callback) = &level.machine.callback else { return Ok(Sensed { function: None, outer }) };
        let function = Some(callback.index);
        if !std::iter::successors(outer, |it| it.outer).any(|it| it.function == function) {
            let (driver, call) = self.call(level, callback);
            driver.sense(call, events)?;
        }
        Ok(Sensed { function, outer })
    }

    /// Lets a state take a transition. Gives where that led, or else the state.
    #[inline(always)]
    fn turn(&mut self, level: Level, from: usize, events: &[Event]) -> Result<usize, Stop> {
        let Some(choice) = self.choose(level, from, events)? else { return Ok(from) };
        self.take(level, from, choice)?;
        Ok(choice.to)
    }

    /// Runs an active state's action, and then steps its nested machine if it `stayed` active all through.
    #[inline(always)]
    fn dwell(
        &mut self,
        level: Level,
        state: usize,
        stayed: bool,
        events: &mut Vec<Event>,
        sensed: &Sensed,
    ) -> Result<(), Stop> {
        self.act(level, &level.machine.states[state].action)?;
        match level.inside(state) {
            Some(inner) if stayed => self.step(inner, events, Some(sensed)),
            _ => Ok(()),
        }
    }

    pub fn start(&mut self, level: Level) -> Result<(), Stop> {
        let active = self.active(level);
        if active == 0 {
            for (state, node) in level.machine.states.iter().enumerate().filter(|(_, node)| node.credits > 0)
            {
                self.enter(level, state, node.credits, None)?;
            }
        }
        for place in bits(active) {
            let state = self.seats[level.base + level.machine.seats[place]].state;
            if let Some(inner) = level.inside(state.into()) {
                self.start(inner)?;
            }
        }
        Ok(())
    }

    pub fn stop(&mut self, level: Level) -> Result<(), Stop> {
        for seat in &level.machine.exit_order {
            let seat = self.seats[level.base + seat];
            if seat.is_entered() {
                self.leave(level, seat.state.into())?;
            }
        }
        Ok(())
    }

    /// A bit for each of the machine's seats, which in a concurrent machine is one for each state.
    pub fn active(&self, level: Level) -> u128 {
        let seats = level.machine.seats.iter().rev();
        seats.fold(0, |bits, seat| bits << 1 | u128::from(self.seats[level.base + seat].is_active()))
    }

    #[inline]
    pub fn call<'c>(&'c mut self, level: Level<'c>, function: &'c Function) -> (&'c mut D, Call<'c>) {
        let instance = View { machine: self.root, seats: self.seats, changes: *self.changes };
        (self.driver, Call { function, machine: level.machine, instance })
    }

    #[inline]
    fn act(&mut self, level: Level, action: &Option<Function>) -> Result<(), Stop> {
        let Some(action) = action else { return Ok(()) };
        let (driver, call) = self.call(level, action);
        driver.act(call)
    }

    fn take(&mut self, level: Level, from: usize, choice: Choice) -> Result<(), Stop> {
        let Choice { to, transition, cause } = choice;
        let machine = level.machine;
        self.driver.taken(Taken { machine, from, to, transition, cause });
        let Some(transition) = transition else {
            self.give_up(level, from)?;
            let lender = self.change(level, to);
            lender.lent -= 1;
            lender.credits += 1;
            return Ok(());
        };
        let action = &machine.transitions[transition].action;
        if to == from {
            return self.act(level, action);
        }

        let debt = if let Cause::Interrupt(event) = cause {
            let lender = self.change(level, from);
            lender.credits -= 1;
            lender.lent += 1;
            Some(Debt { lender: from as u16, event })
        } else {
            let debt = self.give_up(level, from)?;
            self.end_suspensions(level, debt, to)?
        };
        self.act(level, action)?;
        if !self.seats[level.seat_of(to)].is_entered() {
            return self.enter(level, to, 1, debt);
        }
        let seat = self.change(level, to);
        seat.credits += 1;
        seat.debt = seat.debt.or(debt);
        Ok(())
    }

    /// Takes a credit from a state, the borrowed one if it has one, and gives the debt that goes with it.
    #[inline]
    fn give_up(&mut self, level: Level, state: usize) -> Result<Option<Debt>, Stop> {
        let seat = self.seats[level.seat_of(state)];
        if seat.is_on_last_credit() {
            self.leave(level, state)?;
        } else {
            *self.change(level, state) = Seat { credits: seat.credits - 1, debt: None, ..seat };
        }
        Ok(seat.debt)
    }

    /// Writes off a credit's debts to states that `to` does not outrank, and gives the one that remains.
    fn end_suspensions(
        &mut self,
        level: Level,
        mut debt: Option<Debt>,
        to: usize,
    ) -> Result<Option<Debt>, Stop> {
        while let Some(lender) = level.written_off(debt, to) {
            let seat = self.seats[level.seat_of(lender)];
            if !seat.is_on_last_credit() {
                self.change(level, lender).lent -= 1;
                return Ok(None);
            }
            self.leave(level, lender)?;
            debt = seat.debt;
        }
        Ok(debt)
    }

    fn enter(&mut self, level: Level, state: usize, credits: u16, debt: Option<Debt>) -> Result<(), Stop> {
        let seat = Seat { entered_ms: self.now_ms, state: state as u16, credits, lent: 0, debt };
        *self.change(level, state) = seat;
        self.act(level, &level.machine.states[state].on_enter)?;
        level.inside(state).map_or(Ok(()), |inner| self.start(inner))
    }

    fn leave(&mut self, level: Level, state: usize) -> Result<(), Stop> {
        if let Some(inner) = level.inside(state) {
            self.stop(inner)?;
        }
        *self.change(level, state) = Seat::default();
        self.act(level, &level.machine.states[state].on_exit)
    }

    #[inline]
    fn change(&mut self, level: Level, state: usize) -> &mut Seat {
        *self.changes = self.changes.wrapping_add(1);
        &mut self.seats[level.seat_of(state)]
    }
}

/// The places of the bits that are set, lowest first.
#[inline]
fn bits(mut set: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(place)
    })
}
