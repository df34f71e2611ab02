//! Which transition an active state takes in a step, if any.

use super::Debt;
use super::run::{Level, Run};
use crate::{Cause, Driver, Event, Stop};

#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub to: usize,
    /// Nothing at the end of an interruption.
    pub transition: Option<usize>,
    pub cause: Cause,
}

impl Level<'_> {
    /// The lender, if an ordinary transition to `to` ends its suspension.
    pub fn written_off(self, debt: Option<Debt>, to: usize) -> Option<usize> {
        let (lender, states) = (usize::from(debt?.lender), &self.machine.states);
        (states[to].priority <= states[lender].priority).then_some(lender)
    }
}

impl<D: Driver> Run<'_, D> {
    #[inline(always)]
    pub fn choose(&mut self, level: Level, from: usize, events: &[Event]) -> Result<Option<Choice>, Stop> {
        let (machine, seat) = (level.machine, self.seats[level.seat_of(from)]);
        let node = &machine.states[from];
        let age_ms = self.now_ms.saturating_sub(seat.entered_ms);
        if age_ms < node.latency_ms {
            return Ok(None);
        }

        if let Some(debt) = seat.debt
            && !events.iter().any(|&event| event == debt.event || node.triggers_of(event).next().is_some())
        {
            let choice = Choice { to: debt.lender.into(), transition: None, cause: Cause::Resumed };
            if self.has_room(level, from, choice) {
                return Ok(Some(choice));
            }
        }

        for &event in events {
            for trigger in node.triggers_of(event) {
                let cause = if trigger.stackable { Cause::Interrupt(event) } else { Cause::Event(event) };
                if let Some(choice) = self.attempt(level, from, age_ms, trigger.transition, cause)? {
                    return Ok(Some(choice));
                }
            }
        }
        for &transition in &node.eventless {
            let edge = &machine.transitions[transition];
            let cause = match (edge.after_ms, &edge.guard) {
                (Some(_), _) => Cause::Timeout,
                (None, Some(_)) => Cause::Guard,
                (None, None) => Cause::Always,
            };
            if let Some(choice) = self.attempt(level, from, age_ms, transition, cause)? {
                return Ok(Some(choice));
            }
        }
        Ok(None)
    }

    /// The guard is asked, and then the chance is rolled, only if nothing else stands in the way.
    #[inline(always)]
    fn attempt(
        &mut self,
        level: Level,
        from: usize,
        age_ms: u64,
        transition: usize,
        cause: Cause,
    ) -> Result<Option<Choice>, Stop> {
        let edge = &level.machine.transitions[transition];
        let choice = Choice { to: edge.to, transition: Some(transition), cause };
        if edge.after_ms.is_some_and(|after_ms| age_ms < after_ms) || !self.has_room(level, from, choice) {
            return Ok(None);
        }
        if let Some(guard) = &edge.guard {
            let (driver, call) = self.call(level, guard);
            if !driver.guard(call)? {
                return Ok(None);
            }
        }
        let lucky = edge.chance >= 1.0 || (edge.chance > 0.0 && self.driver.roll() < edge.chance);
        Ok(lucky.then_some(choice))
    }

    /// Whether a concurrent machine would keep to its maximum, and no state would be two interruptions at once.
    #[inline]
    fn has_room(&self, level: Level, from: usize, Choice { to, cause, .. }: Choice) -> bool {
        let Some(max_active) = level.machine.max_active.filter(|_| to != from) else { return true };
        let (source, target) = (&self.seats[level.seat_of(from)], &self.seats[level.seat_of(to)]);
        if source.credits > 1 && !target.is_active() && self.active(level).count_ones() >= max_active {
            return false;
        }
        if target.debt.is_none() {
            return true;
        }
        match cause {
            Cause::Resumed => true,
            Cause::Interrupt(_) => false,
            _ => {
                let mut debt = source.debt;
                while let Some(lender) = level.written_off(debt, to) {
                    let seat = &self.seats[level.seat_of(lender)];
                    if lender == to || !seat.is_on_last_credit() {
                        return true;
                    }
                    debt = seat.debt;
                }
                debt.is_none()
            }
        }
    }
}
