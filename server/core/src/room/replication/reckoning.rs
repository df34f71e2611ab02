//! Dead reckoning: the line along which clients take an entity to move, and when that is too far out.

use super::published::{Field, Published};
use super::rounding::rounded;
use crate::extension::{AXES, Audience, KindRules, Reckoning};
use crate::room::space::{Point, distance};
use crate::value::Value;

/// One for all viewers, so that they can share patches.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Course {
    /// When it was set, as clients are told the time.
    pub since: f64,
    /// In the order of [`AXES`].
    pub axes: Vec<Axis>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Axis {
    /// `None` if clients are not kept up to date with it.
    pub start: Option<f64>,
    pub speed: f64,
    pub precision: Option<f64>,
}

impl Course {
    /// From the values that the fields had when it was set.
    fn new(since: f64, fields: &[Field], kind: &KindRules, reckoning: &Reckoning) -> Self {
        let number = |name: &str| Field::find(fields, name)?.reckoned.as_ref()?.as_f64();
        let axis = |(axis, velocity): (&str, &Option<_>)| Axis {
            start: number(axis),
            speed: velocity.as_deref().and_then(number).unwrap_or(0.0),
            precision: kind.field(axis).precision,
        };
        Self { since, axes: AXES.into_iter().zip(&reckoning.velocity).map(axis).collect() }
    }

    pub fn is_moving(&self) -> bool {
        self.axes.iter().any(|axis| axis.speed != 0.0)
    }

    /// Where along an axis it has got to, if that is not where it began.
    pub fn reached(&self, axis: usize, time: f64) -> Option<Value> {
        let Axis { start, speed, precision } = self.axes[axis];
        let reached = start? + speed * (time - self.since);
        (Some(reached) != start).then(|| rounded(&Value::Float(reached), precision))
    }

    pub fn holds(&self, truth: Point, time: f64, tolerance: f64) -> bool {
        let (mut guess, mut slack) = (truth, [0.0; 3]);
        for (index, axis) in self.axes.iter().enumerate() {
            guess[index] = axis.start.map_or(truth[index], |start| start + axis.speed * (time - self.since));
            // Whoever joins the course midway is given a rounded position, and is that much farther out.
            slack[index] = axis.precision.filter(|_| axis.speed != 0.0).map_or(0.0, |step| step / 2.0);
        }
        distance(guess, truth) + distance(slack, [0.0; 3]) <= tolerance
    }
}

impl Published {
    /// Keeps the course that it had before if that still holds, and otherwise sets one from the truth.
    pub(super) fn reckon(&mut self, before: Option<&Self>, kind: &KindRules, time: f64) {
        let (Some(reckoning), Some(truth)) = (&kind.reckoning, self.position) else { return };
        let is_motion = |field: &Field| {
            let is_velocity = || reckoning.velocity.iter().flatten().any(|name| *name == field.name);
            field.audience != Audience::Once && (AXES.contains(&field.name.as_str()) || is_velocity())
        };
        if let Some((before, course)) = before.and_then(|before| Some((before, before.course.as_ref()?))) {
            for field in self.fields.iter_mut().filter(|field| is_motion(field)) {
                field.reckoned = before.field(&field.name).and_then(|field| field.reckoned.clone());
            }
            let motion = || self.fields.iter().filter(|field| is_motion(field));
            let is_current = |field: &Field| field.reckoned.as_ref() == Some(&field.value);
            let is_number = |field: &Field| {
                field.value.as_f64().and(field.reckoned.as_ref().and_then(|value| value.as_f64())).is_some()
            };
            let is_alike = motion().count()
                == before.fields.iter().filter(|old| old.reckoned.is_some()).count()
                && motion().all(|field| is_number(field) || is_current(field))
                && Course::new(course.since, &self.fields, kind, reckoning) == *course;
            // At rest, with a precision coarser than the tolerance, there is nothing better to say.
            let is_best = || !course.is_moving() && motion().all(is_current);
            if is_alike && (course.holds(truth, time, reckoning.tolerance) || is_best()) {
                self.course = Some(course.clone());
                return;
            }
        }
        for field in self.fields.iter_mut().filter(|field| is_motion(field)) {
            field.reckoned = Some(field.value.clone());
        }
        self.course = Some(Course::new(time, &self.fields, kind, reckoning));
    }
}
