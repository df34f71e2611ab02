//! Shapes: what a script declares about the values that clients send it.

use std::collections::BTreeMap;

use crate::fault::did_you_mean;
use crate::refusal::{Code, Refusal, quoted};
use crate::value::{Step, Text, Value};

const TYPES: [(&str, Kind); 8] = [
    ("integer", Kind::Integer),
    ("number", Kind::Number),
    ("text", Kind::Text),
    ("boolean", Kind::Boolean),
    ("bytes", Kind::Bytes),
    ("list", Kind::List),
    ("map", Kind::Map),
    ("any", Kind::Any),
];

/// The keys that a map may have, and the rule for each.
#[derive(Debug)]
pub struct Shape(pub BTreeMap<Text, Rule>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Integer,
    Number,
    Text,
    Boolean,
    Bytes,
    List,
    Map,
    Any,
}

#[derive(Debug)]
pub struct Rule {
    pub kind: Kind,
    pub optional: bool,
    /// Bounds on a number, or on the length of anything else.
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub one_of: Vec<Value>,
    /// For each item of a list, or each value of a map.
    pub items: Option<Box<Rule>>,
    pub keys: Option<Shape>,
}

/// A value that breaks its rule. The path is built on the way out, so a good value costs none.
struct Mismatch {
    path: String,
    cause: String,
}

impl Kind {
    /// As a script declares it.
    pub fn name(self) -> &'static str {
        TYPES.iter().find(|(_, kind)| *kind == self).map_or("", |(name, _)| name)
    }
}

impl Mismatch {
    fn new(cause: impl Into<String>) -> Self {
        Self { path: String::new(), cause: cause.into() }
    }

    fn refusal(self, name: &str) -> Refusal {
        Code::BAD_ARGUMENTS.because(format!("{name}{} {}", self.path, self.cause))
    }

    fn under(self, step: Step) -> Self {
        Self { path: format!("{step}{}", self.path), ..self }
    }
}

/// The entries of a declared map, of which null has none.
pub(super) fn entries<'a>(value: &'a Value, path: &str) -> Result<Vec<(&'a Text, &'a Value)>, String> {
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Map(map) => Ok(map.iter().collect()),
        other => Err(format!("{path} must be a map, not {}", other.noun())),
    }
}

pub(super) fn flag(holder: &Value, path: &str, key: &str) -> Result<Option<bool>, String> {
    match holder.get(key) {
        Value::Null => Ok(None),
        Value::Bool(flag) => Ok(Some(*flag)),
        _ => Err(format!("{path}.{key} must be true or false")),
    }
}

pub(super) fn known_keys(value: &Value, path: &str, known: &[&str]) -> Result<(), String> {
    match entries(value, path)?.into_iter().find(|(key, _)| !known.contains(&key.as_str())) {
        Some((key, _)) => {
            Err(format!("{path} has the unknown key `{key}`; its keys are {}", known.join(", ")))
        }
        None => Ok(()),
    }
}

impl Shape {
    /// `None` if nothing is declared.
    pub(super) fn parse(declared: &Value, path: &str) -> Result<Option<Self>, String> {
        let rules = entries(declared, path)?
            .into_iter()
            .map(|(key, rule)| Ok((key.clone(), Rule::parse(rule, &format!("{path}.{key}"))?)))
            .collect::<Result<_, String>>()?;
        Ok((!declared.is_null()).then_some(Self(rules)))
    }

    /// Also makes a float of each integer that is declared `number`.
    pub fn check(&self, value: &mut Value, name: &str) -> Result<(), Refusal> {
        self.check_keys(value).map_err(|mismatch| mismatch.refusal(name))
    }

    fn check_keys(&self, value: &mut Value) -> Result<(), Mismatch> {
        let Value::Map(map) = value else {
            return Err(Mismatch::new(format!("must be a map, not {}", value.noun())));
        };
        if let Some(key) = map.keys().find(|key| !self.0.contains_key(*key)) {
            let hint = did_you_mean(key, self.0.keys().map(Text::as_str));
            return Err(Mismatch::new(format!("has the unknown key {}{hint}", quoted(key))));
        }
        self.0.iter().try_for_each(|(key, rule)| {
            rule.check(map.get_mut(key).unwrap_or(&mut Value::Null))
                .map_err(|bad| bad.under(Step::Key(key.clone())))
        })
    }
}

impl Rule {
    pub(super) fn parse(declared: &Value, path: &str) -> Result<Self, String> {
        if let Value::Text(name) = declared {
            let required = name.strip_suffix('?').unwrap_or(name);
            let long_form = Value::map([("type", required.into()), ("optional", (required != name).into())]);
            return Self::parse(&long_form, path);
        }
        known_keys(declared, path, &["type", "optional", "min", "max", "one_of", "items", "keys"])?;
        let one_of = match declared.get("one_of") {
            Value::Null => Vec::new(),
            Value::List(choices) if !choices.is_empty() => choices.clone(),
            _ => return Err(format!("{path}.one_of must be a list of the allowed values")),
        };
        let kind = match declared.get("type") {
            Value::Null if !one_of.is_empty() => Kind::Any,
            name => TYPES
                .iter()
                .find(|(known, _)| name.as_str() == Some(known))
                .map(|&(_, kind)| kind)
                .ok_or_else(|| {
                    format!("{path} needs one of the types {}", TYPES.map(|(name, _)| name).join(", "))
                })?,
        };
        let bound = |key| match declared.get(key) {
            Value::Null => Ok(None),
            _ if matches!(kind, Kind::Boolean | Kind::Any) => {
                Err(format!("{path}.{key} does not apply to this type"))
            }
            bound => bound.as_f64().map(Some).ok_or_else(|| format!("{path}.{key} must be a number")),
        };
        let (min, max) = (bound("min")?, bound("max")?);
        if min.zip(max).is_some_and(|(min, max)| min > max) {
            return Err(format!("{path}.min is above its max"));
        }
        let items = match declared.get("items") {
            Value::Null => None,
            items if matches!(kind, Kind::List | Kind::Map) => {
                Some(Self::parse(items, &format!("{path}.items"))?.into())
            }
            _ => return Err(format!("{path}.items applies only to a list or a map")),
        };
        let keys = Shape::parse(declared.get("keys"), &format!("{path}.keys"))?;
        if keys.is_some() && kind != Kind::Map {
            return Err(format!("{path}.keys applies only to a map"));
        }
        let optional = flag(declared, path, "optional")?.unwrap_or(false);
        Ok(Self { kind, optional, min, max, one_of, items, keys })
    }

    /// As [`Shape::check`], for one value.
    pub fn check_named(&self, value: &mut Value, name: &str) -> Result<(), Refusal> {
        self.check(value).map_err(|mismatch| mismatch.refusal(name))
    }

    fn check(&self, value: &mut Value) -> Result<(), Mismatch> {
        if value.is_null() {
            return if self.optional { Ok(()) } else { Err(Mismatch::new("is missing")) };
        }
        self.check_measure(value)?;
        let is_choice =
            |choice: &Value| choice == value || choice.as_f64().is_some_and(|n| Some(n) == value.as_f64());
        if !self.one_of.is_empty() && !self.one_of.iter().any(is_choice) {
            let choices = serde_json::to_string(&self.one_of).unwrap_or_default();
            return Err(Mismatch::new(format!("must be one of {choices}")));
        }
        if let Some(keys) = &self.keys {
            keys.check_keys(value)?;
        }
        match (&mut *value, &self.items) {
            (&mut Value::Int(whole), _) if self.kind == Kind::Number => *value = Value::Float(whole as f64),
            (Value::List(items), Some(rule)) => {
                for (index, item) in (0..).zip(items) {
                    rule.check(item).map_err(|bad| bad.under(Step::Index(index)))?;
                }
            }
            (Value::Map(map), Some(rule)) => {
                for (key, item) in map {
                    rule.check(item).map_err(|bad| bad.under(Step::Key(key.clone())))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks the type, and the range or length.
    fn check_measure(&self, value: &Value) -> Result<(), Mismatch> {
        let (measure, verb, unit) = match (self.kind, value) {
            (Kind::Any, _) | (Kind::Boolean, Value::Bool(_)) => return Ok(()),
            (Kind::Integer | Kind::Number, Value::Int(number)) => (*number as f64, "be", ""),
            (Kind::Number, Value::Float(number)) => (*number, "be", ""),
            (Kind::Text, Value::Text(text)) => (text.chars().count() as f64, "have", " characters"),
            (Kind::Bytes, Value::Bytes(bytes)) => (bytes.len() as f64, "have", " bytes"),
            (Kind::List, Value::List(items)) => (items.len() as f64, "have", " items"),
            (Kind::Map, Value::Map(map)) => (map.len() as f64, "have", " keys"),
            _ => {
                let expected = self.kind.name();
                return Err(Mismatch::new(format!("must be of the type {expected}, not {}", value.noun())));
            }
        };
        match (self.min, self.max) {
            (Some(min), _) if measure < min => {
                Err(Mismatch::new(format!("must {verb} at least {min}{unit}")))
            }
            (_, Some(max)) if measure > max => Err(Mismatch::new(format!("must {verb} at most {max}{unit}"))),
            _ => Ok(()),
        }
    }
}
