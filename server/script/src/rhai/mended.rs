//! Standard functions that would surprise a game: `sort` with a closure, and mathematics on whole numbers.

use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rhai::{Array, Dynamic, FLOAT, FnPtr, FuncRegistration, INT, Module, NativeCallContext};

use super::running::Outcome;

type OnFloat = fn(FLOAT) -> FLOAT;

/// A client's 2.0 arrives as 2, so code that works for 1.5 must work for that too.
const ON_WHOLE_NUMBERS: [(&str, OnFloat); 9] = [
    ("floor", FLOAT::floor),
    ("ceiling", FLOAT::ceil),
    ("round", FLOAT::round),
    ("sqrt", FLOAT::sqrt),
    ("sin", FLOAT::sin),
    ("cos", FLOAT::cos),
    ("tan", FLOAT::tan),
    ("exp", FLOAT::exp),
    ("ln", FLOAT::ln),
];

pub(super) fn module() -> Module {
    let mut module = Module::new();
    for name in ["sort", "sort_by"] {
        FuncRegistration::new(name).with_purity(false).set_into_module(&mut module, sort);
    }
    for (name, function) in ON_WHOLE_NUMBERS {
        FuncRegistration::new(name).set_into_module(&mut module, move |whole: INT| function(whole as FLOAT));
    }
    module
}

/// Rhai's own leaves the list as it is, and says nothing, if `compare` gives a fractional number or fails.
fn sort(at: NativeCallContext, items: &mut Array, compare: FnPtr) -> Outcome<()> {
    let mut outcome = Ok(());
    let order = |a: &Dynamic, b: &Dynamic| {
        let answer = outcome.is_ok().then(|| compare.call_raw(&at, None, [a.clone(), b.clone()]));
        match answer {
            Some(Ok(answer)) if let Ok(number) = answer.as_int() => number.cmp(&0),
            Some(Ok(answer)) if let Ok(is_before) = answer.as_bool() => {
                false.cmp(&is_before).then(Ordering::Greater)
            }
            Some(Ok(answer)) => {
                answer.as_float().ok().and_then(|it| it.partial_cmp(&0.0)).unwrap_or(Ordering::Equal)
            }
            Some(Err(error)) => {
                outcome = Err(error);
                Ordering::Equal
            }
            None => Ordering::Equal,
        }
    };
    let sorted = catch_unwind(AssertUnwindSafe(|| items.sort_by(order)));
    outcome.and(sorted.map_err(|_| "the closure of this `sort` gives no consistent order".into()))
}
