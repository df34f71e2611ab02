//! A behaviour as its author wrote it, in whichever spelling, before it is checked.

/// A value, and the line of its file that it is on, counted from 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placed<T> {
    pub value: T,
    pub line: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definition {
    pub name: String,
    /// From the game folder, for faults.
    pub file: String,
    /// Where a fault of the whole is reported.
    pub line: usize,
    /// The function that gives each step's events.
    pub callback: Option<Placed<String>>,
    /// Steps a second. Unless set, one each tick.
    pub rate: Option<Placed<f64>>,
    /// The field that shows the active states.
    pub field: Option<Placed<String>>,
    /// Makes the machine concurrent: the most states that may be active at once.
    pub max_active: Option<Placed<i64>>,
    pub states: Vec<State>,
    pub transitions: Vec<Transition>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub name: Placed<String>,
    pub initial: bool,
    pub action: Option<Placed<String>>,
    pub on_enter: Option<Placed<String>>,
    pub on_exit: Option<Placed<String>>,
    pub latency_ms: Option<Placed<f64>>,
    pub priority: Option<Placed<i64>>,
    pub credits: Option<Placed<i64>>,
    /// The name of the behaviour that runs inside it.
    pub machine: Option<Placed<String>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transition {
    pub line: usize,
    pub name: Option<String>,
    pub from: Placed<String>,
    pub to: Placed<String>,
    /// Any one of these opens it.
    pub events: Vec<String>,
    /// As does any of these, which suspends the state that it leaves.
    pub stackable: Vec<String>,
    pub guard: Option<Placed<String>>,
    pub after_ms: Option<Placed<f64>>,
    /// From 0 to 100.
    pub chance: Option<Placed<f64>>,
    pub action: Option<Placed<String>>,
}

impl Definition {
    pub(crate) fn has_stack(&self) -> bool {
        self.transitions.iter().any(|transition| !transition.stackable.is_empty())
    }
}

impl State {
    /// Its priority, which is 0 unless set.
    pub(crate) fn rank(&self) -> i64 {
        self.priority.as_ref().map_or(0, |priority| priority.value)
    }
}
