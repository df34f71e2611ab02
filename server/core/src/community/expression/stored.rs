//! An expression on its way to another node.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::{Expression, Subject, Test};
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{Reader, Stored, stored_enum};

const ORDERS: [&[Ordering]; 4] = [&[Less], &[Less, Equal], &[Greater], &[Greater, Equal]];

stored_enum!(Expression { 0 => All(parts), 1 => Any(parts), 2 => Not(part), 3 => Test { field, path, test } });
stored_enum!(Test {
    0 => Exists,
    1 => In(options),
    2 => Ordered(orders, bound),
    3 => Contains(value, text),
    4 => StartsWith(text),
    5 => EndsWith(text),
});

impl Stored for &'static [Ordering] {
    fn write(&self, out: &mut Vec<u8>) {
        (self.contains(&Greater), self.contains(&Equal)).write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let (is_greater, or_equal): (bool, bool) = from.take()?;
        Ok(ORDERS[2 * usize::from(is_greater) + usize::from(or_equal)])
    }
}

/// The name of a field.
impl Stored for &'static str {
    fn write(&self, out: &mut Vec<u8>) {
        self.to_string().write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let (name, mut known) =
            (from.take::<String>()?, Subject::Room.fields().iter().chain(Subject::User.fields()));
        known
            .find(|field| **field == name)
            .copied()
            .ok_or_else(|| Unreadable::because("there is no such field"))
    }
}
