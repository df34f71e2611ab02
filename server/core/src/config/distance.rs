//! A distance in a game's own units.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Distance(pub f64);

impl Distance {
    pub const MIN: f64 = 0.001;
    pub const MAX: f64 = 1e9;
}

impl<'de> Deserialize<'de> for Distance {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(InRange).map(Self)
    }
}

struct InRange;

impl Visitor<'_> for InRange {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a distance from {} to {}", Distance::MIN, Distance::MAX)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<f64, E> {
        self.visit_f64::<E>(number as f64).map_err(|_| E::invalid_value(Unexpected::Signed(number), &Self))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<f64, E> {
        self.visit_i64(number.try_into().unwrap_or(i64::MAX))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<f64, E> {
        let in_range = (Distance::MIN..=Distance::MAX).contains(&number).then_some(number);
        in_range.ok_or_else(|| E::invalid_value(Unexpected::Float(number), &self))
    }
}

impl JsonSchema for Distance {
    fn schema_name() -> Cow<'static, str> {
        "Distance".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "number", "minimum": Self::MIN, "maximum": Self::MAX })
    }
}
