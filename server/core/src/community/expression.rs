//! Match expressions: tests of rooms and users, written as lists.

mod stored;

use std::borrow::Cow;
use std::cmp::Ordering;

use super::names::folded;
use crate::fault::did_you_mean;
use crate::refusal::{Code, Refusal, quoted};
use crate::value::{Text, Value};

const MAX_DEPTH: usize = 16;
const MAX_PARTS: usize = 64;
const MAX_BYTES: usize = 4096;
/// A text test reads no further, since a search makes one for every room or user.
const MAX_TESTED_CHARS: usize = 256;

const OPERATORS: [&str; 11] =
    ["==", "!=", "<", "<=", ">", ">=", "in", "contains", "starts_with", "ends_with", "exists"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Room,
    User,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Not(Box<Expression>),
    Test { field: &'static str, path: Vec<Text>, test: Test },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Exists,
    /// Equal to one of these.
    In(Vec<Value>),
    Ordered(&'static [Ordering], Value),
    /// The texts are folded.
    Contains(Value, Option<String>),
    StartsWith(String),
    EndsWith(String),
}

impl Subject {
    /// The last is a map, and takes a path.
    fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Room => &[
                "id",
                "name",
                "title",
                "type",
                "group",
                "owner",
                "users",
                "max_users",
                "free_seats",
                "spectators",
                "locked",
                "has_password",
                "vars",
            ],
            Self::User => &["id", "name", "role", "profile"],
        }
    }
}

fn bad(cause: impl std::fmt::Display) -> Refusal {
    Code::BAD_REQUEST.because(format!("`where`: {cause}"))
}

fn too_large() -> Refusal {
    let limits = format!("{MAX_DEPTH} deep, with {MAX_PARTS} parts and {MAX_BYTES} bytes");
    Code::TOO_LARGE.because(format!("`where` may be {limits} at most"))
}

impl Expression {
    pub fn parse(value: &Value, subject: Subject) -> Result<Self, Refusal> {
        if value.size() > MAX_BYTES {
            return Err(too_large());
        }
        Self::part(value, subject, 1, &mut 0)
    }

    pub fn optional(value: &Value, subject: Subject) -> Result<Option<Self>, Refusal> {
        (!value.is_null()).then(|| Self::parse(value, subject)).transpose()
    }

    fn part(value: &Value, subject: Subject, depth: usize, parts: &mut usize) -> Result<Self, Refusal> {
        *parts += 1;
        if depth > MAX_DEPTH || *parts > MAX_PARTS {
            return Err(too_large());
        }
        let [Value::Text(head), rest @ ..] = value.items() else {
            return Err(bad("an expression is a list that begins with a field, `and`, `or` or `not`"));
        };
        let mut inner = |value| Self::part(value, subject, depth + 1, parts);
        match (head.as_str(), rest) {
            ("and", _) => rest.iter().map(inner).collect::<Result<_, _>>().map(Self::All),
            ("or", _) => rest.iter().map(inner).collect::<Result<_, _>>().map(Self::Any),
            ("not", [only]) => Ok(Self::Not(inner(only)?.into())),
            ("not", _) => Err(bad("`not` takes one expression")),
            _ => Self::test(head, rest, subject),
        }
    }

    fn test(written: &str, rest: &[Value], subject: Subject) -> Result<Self, Refusal> {
        let (known, mut steps) = (subject.fields(), written.split('.'));
        let (first, path) = (steps.next().unwrap_or_default(), steps.map(Text::from).collect::<Vec<_>>());
        let field =
            known.iter().find(|&field| *field == first && (path.is_empty() || known.last() == Some(field)));
        let unknown = || {
            bad(format!(
                "there is no field {}{}",
                quoted(written),
                did_you_mean(written, known.iter().copied())
            ))
        };
        let field = *field.ok_or_else(unknown)?;
        let [Value::Text(operator), operands @ ..] = rest else {
            return Err(bad(format!("{} needs an operator, such as `==`", quoted(written))));
        };
        let ordered = |orders, value: &Value| Test::Ordered(orders, value.clone());
        let test = match (operator.as_str(), operands) {
            ("exists", []) => Test::Exists,
            ("==" | "!=", [value]) if !value.is_null() => Test::In(vec![value.clone()]),
            ("in", [list]) if matches!(list, Value::List(_)) || *list == Value::empty_map() => {
                Test::In(list.items().to_vec())
            }
            ("contains", [value]) => Test::Contains(value.clone(), value.as_str().map(folded)),
            ("starts_with", [Value::Text(text)]) => Test::StartsWith(folded(text)),
            ("ends_with", [Value::Text(text)]) => Test::EndsWith(folded(text)),
            (
                order @ ("<" | "<=" | ">" | ">="),
                [value @ (Value::Int(_) | Value::Float(_) | Value::Text(_))],
            ) => match order {
                "<" => ordered(&[Ordering::Less], value),
                "<=" => ordered(&[Ordering::Less, Ordering::Equal], value),
                ">" => ordered(&[Ordering::Greater], value),
                _ => ordered(&[Ordering::Greater, Ordering::Equal], value),
            },
            (known, _) if OPERATORS.contains(&known) => {
                return Err(bad(format!(
                    "`{known}` on {} has the wrong kind or number of values",
                    quoted(written)
                )));
            }
            _ => {
                return Err(bad(format!(
                    "there is no operator {}; use {}",
                    quoted(operator),
                    OPERATORS.join(" ")
                )));
            }
        };
        let test = Self::Test { field, path, test };
        Ok(if operator == "!=" { Self::Not(test.into()) } else { test })
    }

    /// `read` gives a field of the room or user.
    pub fn holds<'a>(&self, read: &impl Fn(&str) -> Cow<'a, Value>) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.holds(read)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(read)),
            Self::Not(part) => !part.holds(read),
            Self::Test { field, path, test } => {
                test.passes(path.iter().fold(&*read(field), |value, key| value.get(key)))
            }
        }
    }
}

impl Test {
    fn passes(&self, value: &Value) -> bool {
        let start = |text: &str| text.char_indices().nth(MAX_TESTED_CHARS).map_or(text.len(), |(at, _)| at);
        let end = |text: &str| text.char_indices().nth_back(MAX_TESTED_CHARS).map_or(0, |(at, _)| at);
        match (self, value) {
            (Self::Exists, _) => !value.is_null(),
            (Self::In(options), _) => options.iter().any(|option| option.is_alike(value)),
            (Self::Ordered(orders, Value::Text(bound)), Value::Text(text)) => {
                orders.contains(&text.cmp(bound))
            }
            (Self::Ordered(orders, bound), _) => {
                let order =
                    value.as_f64().zip(bound.as_f64()).and_then(|(number, bound)| number.partial_cmp(&bound));
                order.is_some_and(|order| orders.contains(&order))
            }
            (Self::Contains(wanted, _), Value::List(items)) => items.iter().any(|item| item.is_alike(wanted)),
            (Self::Contains(_, Some(part)), Value::Text(text)) => folded(&text[..start(text)]).contains(part),
            (Self::StartsWith(part), Value::Text(text)) => folded(&text[..start(text)]).starts_with(part),
            (Self::EndsWith(part), Value::Text(text)) => folded(&text[end(text)..]).ends_with(part),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn test(expression: Json) -> Result<bool, Refusal> {
        let user = json!({ "name": "Åsa Lind", "profile": { "level": 7, "tags": ["a", 2], "clan": { "name": "Owls" } } });
        let user: Value = serde_json::from_value(user).unwrap();
        let expression = Expression::parse(&serde_json::from_value(expression).unwrap(), Subject::User)?;
        Ok(expression.holds(&|field| Cow::Borrowed(user.get(field))))
    }

    #[test]
    fn each_form_tests_what_the_manual_says() {
        for (holds, fails) in [
            (json!(["profile.level", "==", 7.0]), json!(["profile.level", "==", "7"])),
            (json!(["profile.none", "!=", 1]), json!(["profile.level", "!=", 7])),
            (json!(["profile.level", "<", 7.5]), json!(["profile.level", "<", 7])),
            (json!(["profile.level", "<=", 7]), json!(["profile.none", "<=", 7])),
            (json!(["profile.clan.name", ">", "Ants"]), json!(["name", ">", 1])),
            (json!(["profile.level", ">=", 7]), json!(["profile.level", ">=", "1"])),
            (json!(["profile.level", "in", [1, 7]]), json!(["profile.level", "in", []])),
            (json!(["name", "contains", "A\u{30a}SA"]), json!(["name", "contains", "asa"])),
            (json!(["profile.tags", "contains", 2]), json!(["profile.tags", "contains", "A"])),
            (json!(["name", "starts_with", "ås"]), json!(["name", "starts_with", "lind"])),
            (json!(["name", "ends_with", "LIND"]), json!(["profile.level", "ends_with", "7"])),
            (json!(["profile.clan", "exists"]), json!(["profile.clan.name.x", "exists"])),
            (json!(["and"]), json!(["or"])),
            (
                json!(["or", ["id", "exists"], ["not", ["id", "exists"]]]),
                json!(["and", ["name", "exists"], ["id", "exists"]]),
            ),
        ] {
            assert_eq!((test(holds.clone()), test(fails.clone())), (Ok(true), Ok(false)), "{holds} {fails}");
        }
    }

    #[test]
    fn a_fault_is_named_and_a_limit_is_kept() {
        for (expression, words) in [
            (json!("name"), "is a list"),
            (json!(["nmae", "exists"]), "did you mean `name`"),
            (json!(["name.first", "exists"]), "no field"),
            (json!(["name"]), "needs an operator"),
            (json!(["name", "=", 1]), "no operator"),
            (json!(["name", "<", [1]]), "wrong kind"),
            (json!(["not"]), "one expression"),
        ] {
            let refusal = test(expression).unwrap_err();
            assert!(refusal.code == Code::BAD_REQUEST && refusal.message.contains(words), "{refusal:?}");
        }
        let deep = |depth| (1..depth).fold(json!(["and"]), |inner, _| json!(["and", inner]));
        let wide =
            |parts: usize| Json::from_iter([json!("and")].into_iter().chain(vec![json!(["and"]); parts - 1]));
        assert_eq!((test(deep(MAX_DEPTH)), test(wide(MAX_PARTS))), (Ok(true), Ok(true)));
        for expression in
            [deep(MAX_DEPTH + 1), wide(MAX_PARTS + 1), json!(["name", "==", "a".repeat(MAX_BYTES)])]
        {
            assert_eq!(test(expression).unwrap_err().code, Code::TOO_LARGE);
        }
    }
}
