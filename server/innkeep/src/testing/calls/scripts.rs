//! The parts of the script API that a test has too: `store`, `log`, `asset`, chance and the time.

use innkeep_core::api::{Function, Owner};
use innkeep_core::room::Level;
use innkeep_core::store::{Page, Store, StoreError};
use innkeep_core::value::Value;
use rand::RngExt;

use super::text;
use crate::testing::game::START;
use crate::testing::scratch::Scratch;
use crate::testing::trial::{Raised, Trial};

const DEFAULT_PAGE: usize = 100;

pub fn of_scripts(trial: &mut Trial, function: &Function, mut args: Vec<Value>) -> Result<Value, Raised> {
    if args.len() > function.params.len() {
        return Err(format!("takes at most {} arguments, not {}", function.params.len(), args.len()).into());
    }
    args.resize(function.params.len(), Value::Null);
    function.params.iter().zip(&args).try_for_each(|(param, arg)| param.of.check(param.name, arg))?;

    match (function.owners.first(), function.name) {
        (Some(Owner::Module("store")), name) => {
            use_store(&mut Scratch::new(&trial.disk), name, &args).map_err(|error| error.to_string().into())
        }
        (Some(Owner::Module("log")), _) | (_, "print") => {
            let at = trial.clock();
            trial.journal().write(at, "test".into(), Level::Info, text(&args[0]).to_owned());
            Ok(Value::Null)
        }
        (_, "asset") => Ok(trial.setting.assets.get(text(&args[0]))?.clone()),
        (_, "random") => match (args[0].as_i64(), args[1].as_i64()) {
            (Some(low), Some(high)) if low > high => Err(format!("{low} is above {high}").into()),
            (Some(low), Some(high)) => Ok(Value::Int(trial.rng.random_range(low..=high))),
            _ => Ok(Value::Float(trial.rng.random())),
        },
        (_, "now") => Ok(Value::Float(trial.clock().as_secs_f64())),
        (_, "time") => Ok(Value::Int((START + trial.clock()).as_secs() as i64)),
        _ => Err("this is for the game's scripts, and not for a test".into()),
    }
}

/// Each call is a transaction of its own.
fn use_store(store: &mut Scratch, name: &str, args: &[Value]) -> Result<Value, StoreError> {
    let collection = text(&args[0]);
    let key = args[1].as_i64().map_or_else(|| text(&args[1]).to_owned(), |number| number.to_string());
    let value = match name {
        "get" => return store.get(collection, &key),
        "list" => {
            let options = &args[1];
            let limit = options.get("limit").as_i64().map_or(DEFAULT_PAGE, |limit| limit.max(0) as usize);
            let page =
                Page { prefix: text(options.get("prefix")), after: options.get("after").as_str(), limit };
            let entry = |(key, value)| Value::map([("key", Value::Text(key)), ("value", value)]);
            return Ok(store.list(collection, page)?.into_iter().map(entry).collect());
        }
        "increment" => {
            let old = store.get(collection, &key)?;
            let not_a_number =
                || StoreError::Failed(format!("the stored value is {}, not a number", old.noun()));
            let sum = old.as_f64().or(old.is_null().then_some(0.0)).ok_or_else(not_a_number)?;
            Value::number(sum + args[2].as_f64().unwrap_or(1.0))
        }
        _ => args.get(2).cloned().unwrap_or_default(),
    };
    store.set(collection, &key, &value)?;
    store.commit()?;
    Ok(if name == "increment" { value } else { Value::Null })
}
