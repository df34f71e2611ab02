//! `store`: the zone's stored data, within the running handler's transaction.

use compact_str::ToCompactString;

use super::signature::{Function, Owner, Param, Type, param};
use super::{Handler, Reach, Stop};
use crate::community::{Office, Outcome, Snag};
use crate::refusal::Code;
use crate::room::World;
use crate::store::{Page, Store, StoreError};
use crate::value::{Export, Text, Value};

pub const MAX_COLLECTION_BYTES: usize = 128;
pub const MAX_KEY_BYTES: usize = 512;
const DEFAULT_PAGE: i64 = 100;
const MAX_PAGE: i64 = 1000;

const STORE: &[Owner] = &[Owner::Module("store")];
const COLLECTION: Param = param("collection", Type::Text);
const KEY: Param = param("key", Type::Key);

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: STORE,
        name: "get",
        params: &[COLLECTION, KEY],
        returns: Type::Data,
        doc: "A copy of the stored value, or nothing. No other handler can touch the key until this one returns. \
              A collection's name has up to 128 bytes and a key up to 512; an integer key is the same as its text.",
        run: |handler, _, args| {
            let (collection, key) = address(args)?;
            ask(handler, |store| store.get(collection, &key))
        },
    },
    Function {
        owners: STORE,
        name: "set",
        params: &[COLLECTION, KEY, param("value", Type::Data)],
        returns: Type::Nothing,
        doc: "Stores a copy of the value. Storing nothing deletes the key.",
        run: |handler, _, args| put(handler, args, &args[2]).map(|()| Value::Null),
    },
    Function {
        owners: STORE,
        name: "delete",
        params: &[COLLECTION, KEY],
        returns: Type::Nothing,
        doc: "Deletes the key, if it is there.",
        run: |handler, _, args| put(handler, args, &Value::Null).map(|()| Value::Null),
    },
    Function {
        owners: STORE,
        name: "increment",
        params: &[COLLECTION, KEY, param("by", Type::Optional(&Type::Number))],
        returns: Type::Number,
        doc: "Adds `by`, or 1, to a stored number and returns the sum. An absent key counts as 0.",
        run: |handler, _, args| {
            let (collection, key) = address(args)?;
            let by = if args[2].is_null() { &Value::Int(1) } else { &args[2] };
            let sum = match (ask(handler, |store| store.get(collection, &key))?, by) {
                (Value::Null, by) => by.clone(),
                (Value::Int(old), Value::Int(by)) => Value::Int(old + by),
                (old, by) => match old.as_f64().zip(by.as_f64()) {
                    Some((old, by)) => Value::Float(old + by),
                    None => return Err(format!("the stored value is {}, not a number", old.noun()).into()),
                },
            };
            let sum = Export::strict().scalar(sum).map_err(|unsendable| unsendable.describe("the sum"))?;
            put(handler, args, &sum).map(|()| sum)
        },
    },
    Function {
        owners: STORE,
        name: "list",
        params: &[
            COLLECTION,
            param(
                "options",
                Type::Optional(&Type::Record(&[
                    param("prefix", Type::Optional(&Type::Text)),
                    param("after", Type::Optional(&Type::Text)),
                    param("limit", Type::Optional(&Type::Integer)),
                ])),
            ),
        ],
        returns: Type::List(&Type::Record(&[param("key", Type::Text), param("value", Type::Data)])),
        doc: "A page of entries in key order: 100 unless `limit` says otherwise, and 1,000 at most. For the next \
              page, give the last key as `after`. It holds no keys, so `get` an entry before changing it.",
        run: |handler, _, args| {
            let (collection, options) = (collection(&args[0])?, &args[1]);
            let limit = options.get("limit").as_i64().unwrap_or(DEFAULT_PAGE);
            if !(1..=MAX_PAGE).contains(&limit) {
                return Err(format!("`limit` must be from 1 to {MAX_PAGE}, not {limit}").into());
            }
            let prefix = options.get("prefix").as_str().unwrap_or_default();
            let page = Page { prefix, after: options.get("after").as_str(), limit: limit as usize };
            let entries = ask(handler, |store| store.list(collection, page))?;
            Ok(entries
                .into_iter()
                .map(|(key, value)| Value::map([("key", key.into()), ("value", value)]))
                .collect())
        },
    },
];

fn collection(name: &Value) -> Result<&str, String> {
    name.as_str()
        .filter(|name| (1..=MAX_COLLECTION_BYTES).contains(&name.len()) && !name.contains(char::is_control))
        .ok_or_else(|| {
            format!("a collection's name has 1 to {MAX_COLLECTION_BYTES} bytes, and no control characters")
        })
}

/// `args` start with a collection and a key.
fn address(args: &[Value]) -> Result<(&str, Text), String> {
    let key = match &args[1] {
        Value::Text(key) if key.len() > MAX_KEY_BYTES => {
            return Err(format!("a key has {MAX_KEY_BYTES} bytes at most"));
        }
        Value::Text(key) => key.clone(),
        number => number.as_i64().unwrap_or_default().to_compact_string(),
    };
    Ok((collection(&args[0])?, key))
}

fn put(handler: &mut Handler, args: &[Value], value: &Value) -> Result<(), Stop> {
    let (collection, key) = address(args)?;
    ask(handler, |store| store.set(collection, &key, value))?;
    handler.effects.wrote_store = true;
    Ok(())
}

fn ask<T>(
    handler: &mut Handler,
    request: impl FnOnce(&mut dyn Store) -> Result<T, StoreError>,
) -> Result<T, Stop> {
    begin(handler)?;
    request(*handler.reach.store.as_mut().ok_or(Stop::Ended)?).map_err(|error| match error {
        StoreError::TooLarge(cause) => Stop::Error(cause),
        error => end_with(handler, &error),
    })
}

/// For the server's own records. A fault of the store ends the handler, since it may leave them half written.
pub(super) fn at_office<T>(
    handler: &mut Handler,
    work: impl FnOnce(&mut Office, &World) -> Outcome<T>,
) -> Result<T, Stop> {
    begin(handler)?;
    let Reach { store, world, .. } = &mut handler.reach;
    let mut office = Office::new(*store.as_mut().ok_or(Stop::Ended)?, &world.zone, world.now.utc);
    work(&mut office, world).map_err(|snag| match snag {
        Snag::Refused(refusal) if refusal.code == Code::NAME_TAKEN => handler.refuse(refusal),
        Snag::Refused(refusal) => Stop::Error(refusal.message),
        Snag::Store(error) => end_with(handler, &error),
    })
}

fn begin(handler: &mut Handler) -> Result<(), Stop> {
    let Some(store) = &mut handler.reach.store else {
        return Err("the store can be used only inside a handler".to_owned().into());
    };
    handler.effects.used_store = true;
    if handler.insists {
        store.insist();
    }
    Ok(())
}

fn end_with(handler: &mut Handler, error: &StoreError) -> Stop {
    let refusal = handler.reach.log.store_trouble(error);
    handler.refuse(refusal)
}
