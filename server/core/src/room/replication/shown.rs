//! A field's value as it was published.

use std::ops::Deref;
use std::sync::Arc;

use crate::value::Value;

/// Cheap to clone and to compare with its clone, however large it is.
#[derive(Clone)]
pub(super) enum Shown {
    /// Most changes are to numbers, which are not worth an allocation.
    Scalar(Value),
    Shared(Arc<Value>),
}

impl From<Value> for Shown {
    fn from(value: Value) -> Self {
        match value {
            Value::Null | Value::Bool(_) | Value::Int(_) | Value::Float(_) => Self::Scalar(value),
            _ => Self::Shared(value.into()),
        }
    }
}

impl Deref for Shown {
    type Target = Value;

    fn deref(&self) -> &Value {
        match self {
            Self::Scalar(value) => value,
            Self::Shared(value) => value,
        }
    }
}

impl PartialEq for Shown {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq::<Value>(&**self, &**other) || **self == **other
    }
}
