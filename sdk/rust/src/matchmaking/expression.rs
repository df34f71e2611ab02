//! Match expressions, which say what rooms or users are wanted.

use std::ops::Not;

use serde::Serialize;

use crate::{Result, Value};

/// A test of a room or a user. A [`Field`] makes one, and `!` turns it round.
///
/// ```
/// use innkeep_client::Field;
///
/// let wanted = Field("vars.mode").equals("ctf").and(Field("free_seats").at_least(2)).and(!Field("owner").exists());
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Expression(Result<Value>);

/// What to test, such as `free_seats` or `vars.mode` of a room, or `profile.level` of a user.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a>(pub &'a str);

impl Field<'_> {
    /// 1 equals 1.0.
    pub fn equals(self, value: impl Serialize) -> Expression {
        self.test("==", value)
    }

    /// The opposite.
    pub fn differs_from(self, value: impl Serialize) -> Expression {
        self.test("!=", value)
    }

    /// `<`, of numbers or of texts.
    pub fn below(self, value: impl Serialize) -> Expression {
        self.test("<", value)
    }

    /// `<=`
    pub fn at_most(self, value: impl Serialize) -> Expression {
        self.test("<=", value)
    }

    /// `>`
    pub fn above(self, value: impl Serialize) -> Expression {
        self.test(">", value)
    }

    /// `>=`
    pub fn at_least(self, value: impl Serialize) -> Expression {
        self.test(">=", value)
    }

    /// It equals one of these.
    pub fn one_of(self, values: impl IntoIterator<Item: Serialize>) -> Expression {
        self.test("in", Vec::from_iter(values))
    }

    /// It is text that has this text in any case, or a list that has this item.
    pub fn contains(self, value: impl Serialize) -> Expression {
        self.test("contains", value)
    }

    /// In any case.
    pub fn starts_with(self, text: &str) -> Expression {
        self.test("starts_with", text)
    }

    /// In any case.
    pub fn ends_with(self, text: &str) -> Expression {
        self.test("ends_with", text)
    }

    /// It has a value.
    pub fn exists(self) -> Expression {
        Expression::from_serde((self.0, "exists"))
    }

    fn test(self, test: &str, value: impl Serialize) -> Expression {
        Expression::from_serde((self.0, test, value))
    }
}

impl Expression {
    /// One that is kept as data, such as the JSON `["users", ">", 0]`. The server checks its form.
    pub fn from_serde(lists: impl Serialize) -> Self {
        Self(Value::from_serde(lists))
    }

    /// Each of them is true.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::join("and", parts)
    }

    /// One or more of them is true.
    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::join("or", parts)
    }

    /// Both are true.
    pub fn and(self, other: Self) -> Self {
        Self::all([self, other])
    }

    /// Either is true.
    pub fn or(self, other: Self) -> Self {
        Self::any([self, other])
    }

    pub(crate) fn into_value(self) -> Result<Value> {
        self.0
    }

    /// A chain of one word stays flat, so that its length does not count against the server's limit on depth.
    fn join(word: &str, parts: impl IntoIterator<Item = Self>) -> Self {
        let list = parts.into_iter().try_fold(vec![word.into()], |mut list: Vec<Value>, part| {
            match part.0? {
                Value::List(inner) if inner.first() == list.first() => list.extend(inner.into_iter().skip(1)),
                other => list.push(other),
            }
            Ok(list)
        });
        Self(list.map(Value::List))
    }
}

impl Not for Expression {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|inner| Value::List(vec!["not".into(), inner])))
    }
}
