//! An owner's writes to their entities: all checked before `on_set`, and then all made or none.

use super::speed::TooFast;
use crate::extension::{AXES, FieldRules, Slot};
use crate::id::{EntityId, UserId};
use crate::refusal::{Code, Refusal};
use crate::room::Room;
use crate::room::space::{MAX_COORDINATE, Point, TELEPORTS};
use crate::value::{Map, Step, Text, Value, merge};

/// What one `set` does to one entity.
pub(in crate::room) struct Write {
    id: EntityId,
    /// A merge patch, whose numbers are of the declared kinds.
    fields: Map,
    /// Where it takes an entity with a speed limit, and how many seconds at full speed that is.
    travel: Option<(Point, f64)>,
    teleports: Value,
}

fn path(id: &str, field: Option<&Text>) -> String {
    let field = field.map(|name| Step::Key(name.clone()).to_string());
    format!("entities{}{}", Step::Key(id.into()), field.unwrap_or_default())
}

fn is_axis(name: &str) -> bool {
    AXES.contains(&name)
}

/// `patch`, with each value as it is in `checked`, which is what the patch led to.
fn as_checked(patch: &Value, checked: &Value) -> Value {
    match patch {
        Value::Map(map) => Value::Map(
            map.iter().map(|(key, inner)| (key.clone(), as_checked(inner, checked.get(key)))).collect(),
        ),
        _ => checked.clone(),
    }
}

impl Write {
    /// For `change.entities`.
    pub fn patch_of(writes: &[Self]) -> Value {
        let entry = |write: &Self| (write.id.to_string().into(), Value::Map(write.fields.clone()));
        Value::Map(writes.iter().map(entry).collect())
    }
}

impl Room {
    /// Changes nothing, but for counting a write that is too fast.
    pub(in crate::room) fn check_writes(
        &mut self,
        user: UserId,
        entities: &Map,
    ) -> Result<Vec<Write>, Refusal> {
        let writes = entities.iter().map(|(id, patch)| self.check_write(user, id, patch));
        let mut writes = writes.collect::<Result<Vec<_>, _>>()?;
        writes.iter_mut().try_for_each(|write| self.check_speed(user, write))?;
        Ok(writes)
    }

    fn check_write(&mut self, user: UserId, key: &str, patch: &Value) -> Result<Write, Refusal> {
        let Value::Map(patch) = patch else {
            let cause = format!("{} must be a map of fields, not {}", path(key, None), patch.noun());
            return Err(Code::BAD_ARGUMENTS.because(cause));
        };
        // One spelling for each entity, or a `set` could move it twice for the price of once.
        let id = key.parse().ok().filter(|id: &EntityId| id.to_string() == key);
        let found = id.and_then(|id| Some((id, self.world.entities.get(id).ok()?)));
        // The same words whether or not it exists, which may be a secret.
        let (id, entity) = found.filter(|(_, entity)| entity.owner == Some(user)).ok_or_else(|| {
            let path = path(key, patch.keys().next());
            Code::DENIED.because(format!("{path} cannot be written: you own no such entity"))
        })?;
        let rules = self.world.rules.clone();
        let (kind, teleports) = (rules.of(&entity.kind), entity.field(TELEPORTS).clone());
        let fields = patch.iter().map(|(name, patch)| {
            let checked = self.check_field(id, name, patch, kind.field(name), &path(key, Some(name)))?;
            Ok((name.clone(), as_checked(patch, &checked)))
        });
        Ok(Write { id, fields: fields.collect::<Result<_, Refusal>>()?, travel: None, teleports })
    }

    /// Gives what the field would hold.
    fn check_field(
        &mut self,
        id: EntityId,
        name: &Text,
        patch: &Value,
        rules: &FieldRules,
        path: &str,
    ) -> Result<Value, Refusal> {
        let Some(rule) = &rules.writable else {
            return Err(
                Code::DENIED.because(format!("{path} cannot be written: it is not declared writable"))
            );
        };
        if is_axis(name) && !patch.as_f64().is_some_and(|number| number.abs() <= MAX_COORDINATE) {
            let cause =
                format!("{path} is part of the position, so it must be a number within ±{MAX_COORDINATE}");
            return Err(Code::BAD_ARGUMENTS.because(cause));
        }
        let mut value = self.current_field(id, name);
        merge(&mut value, patch);
        rule.check_named(&mut value, path)?;
        let limit = self.world.limits.vars_bytes.as_usize();
        if value.size() > limit {
            return Err(Code::TOO_LARGE.because(format!("that would make {path} larger than {limit} bytes")));
        }
        Ok(value)
    }

    /// A table is as the script has it now, which the room's copy is not until the flush.
    fn current_field(&mut self, id: EntityId, name: &Text) -> Value {
        self.read_slot(&Slot::Field(id, name.clone()));
        self.world.entities.get(id).map(|entity| entity.field(name).clone()).unwrap_or_default()
    }

    fn check_speed(&mut self, user: UserId, write: &mut Write) -> Result<(), Refusal> {
        let Ok(entity) = self.world.entities.get(write.id) else { return Ok(()) };
        let written = AXES.map(|axis| write.fields.get(axis).and_then(Value::as_f64));
        let limit = self.world.rules.of(&entity.kind).max_speed.filter(|_| written != [None; 3]);
        let Some(max_speed) = limit else { return Ok(()) };
        let Some(from) = entity.position() else {
            let axis = AXES.into_iter().find(|axis| write.fields.contains_key(*axis)).map(Text::from);
            let path = path(&write.id.to_string(), axis.as_ref());
            return Err(Code::DENIED.because(format!(
                "{path} cannot be written: max_speed needs a position, and the entity lacks `x` or `y`"
            )));
        };
        let cause = match self.world.price_move(user, write.id, (from, written), max_speed) {
            Ok(travel) => {
                write.travel = Some(travel);
                return Ok(());
            }
            Err(TooFast::Overtaken) => "is out of date: the game has moved the entity".into(),
            Err(TooFast::Speeding { distance, allowed, follows_another }) => {
                if !follows_another {
                    self.world.controls.count_violation(user);
                }
                format!(
                    "would move the entity by {distance:.2}, and its max_speed of {max_speed} allows {allowed:.2} just now"
                )
            }
        };
        let change = |axis: usize| written[axis].map_or(0.0, |to| (to - from[axis]).abs());
        let farthest = (0..AXES.len()).rev().max_by(|&a, &b| change(a).total_cmp(&change(b)));
        let path = path(&write.id.to_string(), farthest.map(|axis| AXES[axis].into()).as_ref());
        Err(Code::TOO_FAST.because(format!("{path} {cause}")))
    }

    /// After `on_set`, which has the last word if it removed or teleported an entity.
    pub(in crate::room) fn make_writes(&mut self, mut writes: Vec<Write>) -> Result<(), Refusal> {
        writes.retain_mut(|write| {
            let Ok(entity) = self.world.entities.get(write.id) else { return false };
            if *entity.field(TELEPORTS) != write.teleports {
                write.fields.retain(|name, _| !is_axis(name));
                write.travel = None;
            }
            true
        });
        // The room takes every change of position for the script's, so these are put back afterwards.
        let strides: Vec<_> =
            writes.iter().map(|write| self.world.controls.strides.get(&write.id).copied()).collect();
        let outcome = self.set_fields(&writes);
        let (controls, now) = (&mut self.world.controls, self.world.now.room);
        for (Write { id, travel, .. }, stride) in writes.into_iter().zip(strides) {
            controls.forget_entity(id);
            controls.strides.extend(stride.map(|stride| (id, stride)));
            if let (Ok(()), Some((to, seconds))) = (&outcome, travel) {
                controls.strides.insert(id, controls.stride(id, to, now).advanced(to, seconds, now));
            }
        }
        outcome
    }

    /// Only the limits on a room's memory and an entity's fields can still refuse this.
    fn set_fields(&mut self, writes: &[Write]) -> Result<(), Refusal> {
        let patches =
            writes.iter().flat_map(|write| write.fields.iter().map(|(name, patch)| (write.id, name, patch)));
        let mut done: Vec<(EntityId, &Text, &Value, Value)> = Vec::new();
        for (id, name, patch) in patches {
            let old = self.current_field(id, name);
            let mut new = old.clone();
            merge(&mut new, patch);
            if let Err(cause) = self.world.set_field(id, name, new) {
                for (id, name, _, old) in done.into_iter().rev() {
                    self.world.set_field(id, name, old).ok();
                }
                let path = path(&id.to_string(), Some(name));
                return Err(Code::TOO_LARGE.because(format!("{path} cannot be written: {cause}")));
            }
            done.push((id, name, patch, old));
        }
        let Some(script) = &mut self.script else { return Ok(()) };
        for (id, name, patch, old) in done.into_iter().filter(|(.., old)| old.is_container()) {
            match (old, patch) {
                // In place, so that the script's references into it stay live.
                (Value::Map(_), Value::Map(_)) => script.vm.merge(&Slot::Field(id, name.clone()), patch),
                _ => script.vm.forget(&Slot::Field(id, name.clone())),
            }
        }
        Ok(())
    }
}
