//! The `rules` that clients are told: what they need to interpolate, reckon and predict.

use std::time::Duration;

use crate::extension::{AXES, Audience, KindRules};
use crate::room::World;
use crate::value::{Map, Value};

impl World {
    /// Null for a room that gives its clients no reason to ask.
    pub(in crate::room) fn rules_for_clients(&self, tick: Option<Duration>, takes_inputs: bool) -> Value {
        let (radius, has_budget) = (self.config.view_radius, self.config.entity_bytes_per_second.is_some());
        let has_keys = radius.is_some() || has_budget || self.config.datagrams;
        if self.is_zone || (self.rules.kinds.is_empty() && !takes_inputs && !has_keys) {
            return Value::Null;
        }
        let kinds = self.rules.kinds.iter().filter(|(_, kind)| kind.audience != Audience::Nobody);
        let kinds = kinds.filter_map(|(name, kind)| Some((name.clone(), of_kind(kind)?)));
        Value::map([
            ("tick", tick.map(|tick| Value::number(tick.as_secs_f64())).into()),
            ("view_radius", radius.map(|radius| Value::number(radius.0)).into()),
            ("budget", has_budget.then_some(true).into()),
            ("datagrams", Value::flag(self.config.datagrams)),
            ("kinds", Value::Map(kinds.collect())),
        ])
    }
}

/// `None` if there is nothing to tell.
fn of_kind(kind: &KindRules) -> Option<Value> {
    let is_sent = |name: &str| kind.field(name).audience != Audience::Nobody;
    let fields = kind.fields.iter().filter(|(name, _)| is_sent(name));
    let precision = fields.filter_map(|(name, field)| Some((name.clone(), Value::number(field.precision?))));
    let axes = kind.reckoning.iter().flat_map(|reckoning| AXES.into_iter().zip(&reckoning.velocity));
    let velocity = axes
        .filter_map(|(axis, name)| Some((axis.into(), name.clone().filter(|name| is_sent(name))?.into())));
    let parts: [(_, Map); 2] = [("precision", precision.collect()), ("velocity", velocity.collect())];
    let parts = parts.into_iter().filter(|(_, part)| !part.is_empty());
    Some(Value::map(parts.map(|(key, part)| (key, Value::Map(part)))))
        .filter(|all| *all != Value::empty_map())
}
