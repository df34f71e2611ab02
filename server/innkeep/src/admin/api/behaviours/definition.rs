//! A behaviour's definition as JSON, with the keys that its TOML has.

use innkeep_behaviour::{Definition, Placed, State, Transition};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A behaviour, with the keys of its TOML. What is not set is left out.
#[derive(Clone, Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::admin::api) struct BehaviourDefinition {
    /// The function that gives each step's events.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    callback: Option<String>,
    /// Steps a second. Without it, one each tick.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    rate: Option<f64>,
    /// The field that shows the active states.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    field: Option<String>,
    /// Makes the machine concurrent: the most states that may be active at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    max_active: Option<i64>,
    /// In file order.
    #[serde(default)]
    #[schema(required)]
    states: Vec<BehaviourState>,
    /// In the order in which they are tried.
    #[serde(default)]
    #[schema(required)]
    transitions: Vec<BehaviourTransition>,
}

#[derive(Clone, Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BehaviourState {
    name: String,
    #[serde(default)]
    #[schema(required)]
    initial: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    action: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    on_enter: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    on_exit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    latency_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    priority: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    credits: Option<i64>,
    /// The behaviour that runs inside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    machine: Option<String>,
}

#[derive(Clone, Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BehaviourTransition {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    name: Option<String>,
    from: String,
    to: String,
    /// Any one of these opens it.
    #[serde(default)]
    #[schema(required)]
    events: Vec<String>,
    /// As does any of these, which suspends the state that it leaves.
    #[serde(default)]
    #[schema(required)]
    stackable: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    guard: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    after_ms: Option<f64>,
    /// From 0 to 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    chance: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    action: Option<String>,
}

impl From<&Definition> for BehaviourDefinition {
    fn from(definition: &Definition) -> Self {
        let states = definition.states.iter().map(|state| BehaviourState {
            name: state.name.value.clone(),
            initial: state.initial,
            action: plain(&state.action),
            on_enter: plain(&state.on_enter),
            on_exit: plain(&state.on_exit),
            latency_ms: plain(&state.latency_ms),
            priority: plain(&state.priority),
            credits: plain(&state.credits),
            machine: plain(&state.machine),
        });
        let transitions = definition.transitions.iter().map(|transition| BehaviourTransition {
            name: transition.name.clone(),
            from: transition.from.value.clone(),
            to: transition.to.value.clone(),
            events: transition.events.clone(),
            stackable: transition.stackable.clone(),
            guard: plain(&transition.guard),
            after_ms: plain(&transition.after_ms),
            chance: plain(&transition.chance),
            action: plain(&transition.action),
        });
        Self {
            callback: plain(&definition.callback),
            rate: plain(&definition.rate),
            field: plain(&definition.field),
            max_active: plain(&definition.max_active),
            states: states.collect(),
            transitions: transitions.collect(),
        }
    }
}

impl BehaviourDefinition {
    /// It has no lines until it is written and read again.
    pub(super) fn named(self, name: &str, file: &str) -> Definition {
        let states = self.states.into_iter().map(|state| State {
            name: unplaced(state.name),
            initial: state.initial,
            action: state.action.map(unplaced),
            on_enter: state.on_enter.map(unplaced),
            on_exit: state.on_exit.map(unplaced),
            latency_ms: state.latency_ms.map(unplaced),
            priority: state.priority.map(unplaced),
            credits: state.credits.map(unplaced),
            machine: state.machine.map(unplaced),
        });
        let transitions = self.transitions.into_iter().map(|transition| Transition {
            line: 1,
            name: transition.name,
            from: unplaced(transition.from),
            to: unplaced(transition.to),
            events: transition.events,
            stackable: transition.stackable,
            guard: transition.guard.map(unplaced),
            after_ms: transition.after_ms.map(unplaced),
            chance: transition.chance.map(unplaced),
            action: transition.action.map(unplaced),
        });
        Definition {
            name: name.to_owned(),
            file: file.to_owned(),
            line: 1,
            callback: self.callback.map(unplaced),
            rate: self.rate.map(unplaced),
            field: self.field.map(unplaced),
            max_active: self.max_active.map(unplaced),
            states: states.collect(),
            transitions: transitions.collect(),
        }
    }
}

fn plain<T: Clone>(placed: &Option<Placed<T>>) -> Option<T> {
    placed.as_ref().map(|placed| placed.value.clone())
}

fn unplaced<T>(value: T) -> Placed<T> {
    Placed { value, line: 1 }
}
