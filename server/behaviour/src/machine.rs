//! A checked behaviour, in the form that its instances run. It never changes, and all of them share it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::Definition;

/// The name of an event, as a number that holds for all the machines of one check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Event(u32);

/// A place where a definition names a script's function.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: Arc<str>,
    /// The same for the same name, and counted from 0 over all the machines of one check.
    pub index: usize,
    /// In the definition's file.
    pub line: usize,
}

/// Numbers names in the order in which they are first met.
#[derive(Debug, Default)]
pub(crate) struct Names {
    names: Vec<Arc<str>>,
    numbers: HashMap<Arc<str>, u32>,
}

impl Names {
    pub fn add(&mut self, name: &str) -> (Arc<str>, usize) {
        let number = self.numbers.get(name).copied().unwrap_or_else(|| {
            let (name, number) = (Arc::<str>::from(name), self.names.len() as u32);
            self.names.push(name.clone());
            self.numbers.insert(name, number);
            number
        }) as usize;
        (self.names[number].clone(), number)
    }

    pub fn event(&self, name: &str) -> Option<Event> {
        self.numbers.get(name).map(|&number| Event(number))
    }
}

/// The machines of one extension.
#[derive(Clone, Debug, Default)]
pub struct Machines {
    pub(crate) by_name: Arc<BTreeMap<String, Arc<Machine>>>,
    pub(crate) events: Arc<Names>,
}

impl Machines {
    pub fn get(&self, name: &str) -> Option<&Arc<Machine>> {
        self.by_name.get(name)
    }

    /// In the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Machine>> {
        self.by_name.values()
    }

    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    /// Nothing if no transition takes it.
    pub fn event(&self, name: &str) -> Option<Event> {
        self.events.event(name)
    }
}

/// An instance is a row of *seats*, each of which holds one state at a time and is followed by the seats of
/// that state's nested machine. States that cannot be entered together share a seat: a concurrent machine
/// has one for each state, a stack one for each priority, and any other just one.
pub struct Machine {
    pub(crate) definition: Definition,
    pub(crate) events: Arc<Names>,
    pub(crate) callback: Option<Function>,
    /// Set if it is concurrent.
    pub(crate) max_active: Option<u32>,
    pub(crate) states: Vec<Node>,
    pub(crate) transitions: Vec<Edge>,
    /// Where its own seats are: a stack's from the bottom, a concurrent machine's in file order.
    pub(crate) seats: Vec<usize>,
    /// The same seats with interruptions before what they suspend.
    pub(crate) exit_order: Vec<usize>,
    /// Its seats with those of nested machines.
    pub(crate) size: usize,
    /// 1 if it nests nothing.
    pub(crate) depth: usize,
}

/// A compiled state.
pub(crate) struct Node {
    pub seat: usize,
    /// 0 unless it is initial.
    pub credits: u16,
    pub priority: i64,
    pub latency_ms: u64,
    pub action: Option<Function>,
    pub on_enter: Option<Function>,
    pub on_exit: Option<Function>,
    pub nested: Option<Arc<Machine>>,
    /// By event, and for each in file order.
    pub triggers: Vec<Trigger>,
    /// Its transitions that have no event.
    pub eventless: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Trigger {
    pub event: Event,
    pub transition: usize,
    pub stackable: bool,
}

/// A compiled transition.
pub(crate) struct Edge {
    pub to: usize,
    pub after_ms: Option<u64>,
    pub guard: Option<Function>,
    /// From 0 to 1.
    pub chance: f64,
    pub action: Option<Function>,
}

impl Node {
    #[inline]
    pub fn triggers_of(&self, event: Event) -> impl Iterator<Item = &Trigger> {
        let first = self.triggers.partition_point(|trigger| trigger.event < event);
        self.triggers[first..].iter().take_while(move |trigger| trigger.event == event)
    }
}

impl Machine {
    pub fn name(&self) -> &str {
        &self.definition.name
    }

    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    /// Steps a second. Keeping to it is the driver's job.
    pub fn rate(&self) -> Option<f64> {
        self.definition.rate.as_ref().map(|rate| rate.value)
    }

    pub fn field(&self) -> Option<&str> {
        self.definition.field.as_ref().map(|field| field.value.as_str())
    }

    /// Nothing if no transition takes it, here or in a machine that was checked with this one.
    pub fn event(&self, name: &str) -> Option<Event> {
        self.events.event(name)
    }

    /// Panics if the event is of another check.
    pub fn event_name(&self, event: Event) -> &str {
        &self.events.names[event.0 as usize]
    }

    /// `state` is a place in the definition's list.
    pub fn state_name(&self, state: usize) -> &str {
        &self.definition.states[state].name.value
    }
}

// Derived, it would print a nested machine once for each way to reach it.
impl std::fmt::Debug for Machine {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Machine").field(&self.name()).finish()
    }
}
