//! What one class of viewer gets of an entity, and the patch from one such face to another.

use std::sync::Arc;

use super::published::{Class, Field, Published};
use super::reckoning::Course;
use super::shown::Shown;
use crate::extension::{AXES, Audience, KindRules};
use crate::id::{EntityId, UserId};
use crate::protocol::{Fields, Piece};
use crate::value::{Map, Value, diff};

#[derive(Clone, Copy)]
pub(super) struct Face<'a> {
    pub of: &'a Arc<Published>,
    pub class: Class,
}

/// The fields in which a member rightly differs from their face, with null for one that they lack: those that
/// were sent once and have changed since, and a position on a course that they joined midway.
pub(super) type Quirks = Map;

/// What takes a member from one face to another.
#[derive(Default)]
pub(super) struct Step {
    pub piece: Option<Arc<Piece>>,
    pub quirks: Quirks,
}

impl<'a> Face<'a> {
    pub fn owner(self) -> Option<UserId> {
        self.of.access.owner
    }

    /// Counts an owner among the others if they get just the same.
    pub fn widest_class(self) -> Class {
        Class { is_owner: self.class.is_owner && self.of.minds_owner(), ..self.class }
    }

    /// The entity's entry in a view.
    pub fn entry(self, quirks: Option<&Quirks>) -> Value {
        let fields = self.fields().map(|(field, value)| {
            (field.name.as_str(), quirks.and_then(|quirks| quirks.get(&field.name)).unwrap_or(value).clone())
        });
        Value::map(fields.chain([("kind", self.of.kind.clone().into()), ("owner", self.owner().into())]))
    }

    /// Whether there is nothing to send to one who has `other`, whatever their quirks.
    pub fn is_same_as(self, other: Self) -> bool {
        let mut theirs = other.fields();
        let is_in_both = |(field, value): (&Field, &Shown)| {
            theirs.next().is_some_and(|(other, theirs)| {
                field.name == other.name && field.audience == other.audience && value == theirs
            })
        };
        self.owner() == other.owner()
            && self.course() == other.course()
            && self.fields().all(is_in_both)
            && theirs.next().is_none()
    }

    /// Whether one who has `had` must lose a field, or learn of another owner.
    pub fn takes_from(self, had: Self) -> bool {
        self.owner() != had.owner() || had.fields().any(|(field, _)| self.get(&field.name).is_none())
    }

    /// That of the most important field that one who has `had` is waiting for.
    pub fn priority(self, had: Option<Self>, kind: &KindRules) -> f64 {
        if kind.fields.values().all(|field| field.priority == 1.0) {
            return kind.priority;
        }
        let is_awaited = |(field, value): &(&Field, &Shown)| match had.and_then(|had| had.get(&field.name)) {
            Some(old) => field.audience != Audience::Once && old != *value,
            None => true,
        };
        let priorities = self.fields().filter(is_awaited).map(|(field, _)| kind.field(&field.name).priority);
        kind.priority * priorities.reduce(f64::max).unwrap_or(1.0)
    }

    /// For one who has `had` with these quirks, in a patch of this `time`.
    pub fn step_from(self, had: Option<Self>, quirks: Option<&Quirks>, id: EntityId, time: f64) -> Step {
        let has = |name: &str| {
            let shown = had?.get(name)?;
            Some(quirks.and_then(|quirks| quirks.get(name)).unwrap_or(shown))
        };
        let new_course = self.course().filter(|_| had.is_none_or(|had| !self.moves_as(had)));
        let (mut patch, mut new_quirks) = (Fields::new(), Quirks::new());
        for (field, value) in self.fields() {
            let is_reckoned = field.reckoned.is_some() && self.course().is_some();
            let axis = AXES.iter().position(|axis| is_reckoned && *axis == field.name);
            let ends_with = match (has(&field.name), axis.zip(new_course)) {
                // Clients reckon from the time of any patch with a part of the motion, so it has every axis.
                (_, Some((axis, course))) => {
                    let reached = course.reached(axis, time);
                    patch.push((field.name.clone(), reached.clone().unwrap_or_else(|| Value::clone(value))));
                    reached
                }
                (Some(old), None) if std::ptr::eq(old, &**value) => None,
                (Some(old), None) if axis.is_some() || field.audience == Audience::Once => Some(old.clone()),
                (old, None) => {
                    if let Some(change) = diff(old.unwrap_or(&Value::Null), value) {
                        patch.push((field.name.clone(), change));
                    }
                    None
                }
            };
            new_quirks.extend(ends_with.filter(|end| *end != **value).map(|end| (field.name.clone(), end)));
        }
        for (field, _) in had.into_iter().flat_map(Self::fields) {
            if self.get(&field.name).is_none() && has(&field.name).is_some_and(|old| !old.is_null()) {
                patch.push((field.name.clone(), Value::Null));
            }
        }
        if had.is_none() {
            patch.push(("kind".into(), self.of.kind.clone().into()));
        }
        if had.and_then(Self::owner) != self.owner() {
            patch.push(("owner".into(), self.owner().into()));
        }
        let piece = (!patch.is_empty()).then(|| match self.of.course {
            Some(_) => Piece::of_fields(id, patch, self.of.precise),
            None => Piece::of_change(id, patch, self.of.precise, self.owner()),
        });
        Step { piece, quirks: new_quirks }
    }

    fn course(self) -> Option<&'a Course> {
        self.of.course.as_ref().filter(|_| !self.class.is_owner)
    }

    /// Whether it has the same course, and shows the same of it.
    fn moves_as(self, other: Self) -> bool {
        let motion = |face: Self| {
            let fields = face.fields().filter(|(field, _)| field.reckoned.is_some());
            fields.map(|(field, value)| (&field.name, value))
        };
        self.course() == other.course() && motion(self).eq(motion(other))
    }

    fn fields(self) -> impl Iterator<Item = (&'a Field, &'a Shown)> {
        self.of.fields.iter().filter_map(move |field| Some((field, self.value_of(field)?)))
    }

    fn get(self, name: &str) -> Option<&'a Shown> {
        self.value_of(self.of.field(name)?)
    }

    fn value_of(self, field: &'a Field) -> Option<&'a Shown> {
        let Class { is_owner, is_teammate, named_by } = self.class;
        let is_shown = match &field.audience {
            Audience::Everyone | Audience::Once => true,
            Audience::Owner => is_owner,
            Audience::Others => !is_owner,
            Audience::Nobody => false,
            Audience::OwnTeam => is_owner || is_teammate,
            team => {
                named_by.and_then(|index| self.of.fields.get(index)).is_some_and(|it| it.audience == *team)
            }
        };
        is_shown.then(|| field.reckoned.as_ref().filter(|_| !is_owner).unwrap_or(&field.value))
    }
}
