//! Reading an instance, between steps or in the middle of one.

use std::sync::Arc;

use super::run::Level;
use super::{Instance, Seat};
use crate::Machine;

#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    pub(super) machine: &'a Arc<Machine>,
    pub(super) seats: &'a [Seat],
    pub(super) changes: u32,
}

impl<'a> View<'a> {
    /// A number that moves on whenever a state or a credit does, to tell when a copy is stale.
    pub fn changes(self) -> u32 {
        self.changes
    }

    /// The names of the active states: concurrent ones in file order, each followed by those nested in it.
    pub fn states(self) -> Vec<&'a str> {
        let mut names = Vec::new();
        self.list(Level::top(self.machine), &mut names);
        names
    }

    /// The active states as one text, such as `fight/swing` if nested and `walk+blink` if concurrent.
    pub fn field(self) -> String {
        let mut text = String::new();
        self.write(Level::top(self.machine), &mut text);
        text
    }

    /// A copy. One made in the middle of a transition is good only for reading and stopping.
    pub fn to_instance(self) -> Instance {
        Instance {
            machine: self.machine.clone(),
            seats: self.seats.into(),
            changes: self.changes,
            halted: false,
        }
    }

    fn active(self, level: Level<'a>) -> impl Iterator<Item = usize> {
        level.seats(self.seats).filter(|seat| seat.is_active()).map(|seat| seat.state.into())
    }

    fn list(self, level: Level<'a>, names: &mut Vec<&'a str>) {
        for state in self.active(level) {
            names.push(level.machine.state_name(state));
            if let Some(inner) = level.inside(state) {
                self.list(inner, names);
            }
        }
    }

    fn write(self, level: Level<'a>, text: &mut String) {
        for (place, state) in self.active(level).enumerate() {
            if place > 0 {
                text.push('+');
            } else if level.base > 0 {
                text.push('/');
            }
            text.push_str(level.machine.state_name(state));
            if let Some(inner) = level.inside(state) {
                self.write(inner, text);
            }
        }
    }
}
