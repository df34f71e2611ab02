//! Precision: numbers as clients are sent them.

use crate::value::{MAX_INTEGER, Value};

/// A step with more decimals than this, such as a third, has no clean multiples.
const MAX_DECIMALS: usize = 12;

/// Rounds every number in it to a multiple of `step`.
pub(super) fn rounded(value: &Value, step: Option<f64>) -> Value {
    match (value, step) {
        (Value::List(items), Some(_)) => items.iter().map(|item| rounded(item, step)).collect(),
        (Value::Map(map), Some(_)) => {
            Value::Map(map.iter().map(|(key, item)| (key.clone(), rounded(item, step))).collect())
        }
        _ => match value.as_f64().zip(step).and_then(|(number, step)| nearest_multiple(number, step)) {
            Some(multiple) => Value::number(multiple),
            None => value.clone(),
        },
    }
}

/// Divides one whole number by another, which gives 12.34 where multiplying by 0.01 gives
/// 12.340000000000002. `None` for a number so large that it is coarser than the step already.
fn nearest_multiple(number: f64, step: f64) -> Option<f64> {
    let mut scales = std::iter::successors(Some(1.0), |scale| Some(scale * 10.0)).take(MAX_DECIMALS + 1);
    let is_whole = |units: f64| (units - units.round()).abs() < units * 1e-14;
    let (units, scale) = match scales.find(|scale| is_whole(step * scale)) {
        Some(scale) => ((step * scale).round(), scale),
        None => (step, 1.0),
    };
    let scaled = (number / step).round() * units;
    (scaled.abs() < MAX_INTEGER as f64).then_some(scaled / scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiples_are_the_decimals_that_people_write() {
        for (number, step, expected) in [
            (12.3412, 0.01, Value::Float(12.34)),
            (0.29, 0.1, Value::Float(0.3)),
            (0.2101, 0.07, Value::Float(0.21)),
            (1.1, 0.25, Value::Int(1)),
            (-0.004, 0.01, Value::Int(0)),
            (1234.0, 50.0, Value::Int(1250)),
            (999_999_999.123_456_2, 1e-6, Value::Float(999_999_999.123_456)),
            (0.7, 1.0 / 3.0, Value::Float(2.0 / 3.0)),
            (1e300, 1e-6, Value::Float(1e300)),
        ] {
            assert_eq!(rounded(&Value::Float(number), Some(step)), expected, "{number} to {step}");
        }
    }
}
