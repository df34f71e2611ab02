//! Stands in front of the standard functions that could take any time or memory in a single step.

use std::any::TypeId;
use std::sync::Arc;

use rhai::{Array, Blob, Dynamic, Engine, FLOAT, INT, ImmutableString, Map, Module};

use super::memory::{ITEM_BYTES, Tally};
use super::native::{ANY, register};
use super::{json, running};

const ARRAY: TypeId = TypeId::of::<Array>();
const BLOB: TypeId = TypeId::of::<Blob>();
const CHAR: TypeId = TypeId::of::<char>();
const INTEGER: TypeId = TypeId::of::<INT>();
const MAP: TypeId = TypeId::of::<Map>();
const TEXT: TypeId = TypeId::of::<ImmutableString>();

/// A piece of split text: an item of a list, and the header of its text.
const PIECE_BYTES: usize = 56;
/// Printing recurses, and no more than this could be read.
const MAX_PRINTED_DEPTH: usize = 200;

/// About how many bytes a call will allocate. It may stop counting past the spare bytes that it is told.
type Cost = fn(&[&mut Dynamic], usize) -> usize;

/// `plain` has the standard functions, and does the work of whatever may go ahead.
pub(super) fn module(plain: Engine) -> Module {
    let (plain, mut module) = (Arc::new(plain), Module::new());
    let mut guard = |name: &str, standard_name: &'static str, params: &[TypeId], cost: Cost| {
        let plain = Arc::clone(&plain);
        register(&mut module, name, params, move |at, args| {
            running::with(|running| running.afford(at, |spare| cost(args, spare)))?;
            let (first, rest) = args.split_at_mut(1);
            let rest: Vec<Dynamic> = rest.iter_mut().map(|arg| arg.take()).collect();
            plain.eval_fn_call(standard_name, Some(first[0]), rest)
        });
    };

    guard("blob", "blob", &[INTEGER], |args, _| count(args[0]));
    guard("blob", "blob", &[INTEGER, INTEGER], |args, _| count(args[0]));
    guard("pad", "pad", &[BLOB, INTEGER, INTEGER], |args, _| count(args[1]));
    guard("pad", "pad", &[TEXT, INTEGER, CHAR], |args, _| count(args[1]));
    // Padding with empty text never ends.
    guard("pad", "pad", &[TEXT, INTEGER, TEXT], |args, _| {
        let is_endless = text(args[2]).is_empty() && count(args[1]) > text(args[0]).chars().count();
        if is_endless { usize::MAX } else { count(args[1]) }
    });
    guard("pad", "pad", &[ARRAY, INTEGER, ANY], |args, _| {
        let missing = count(args[1]).saturating_sub(args[0].as_array_ref().map_or(0, |items| items.len()));
        let copied = if args[2].is_string() { 0 } else { Tally::bytes_of(args[2]) };
        missing.saturating_mul(ITEM_BYTES + copied)
    });
    guard("to_chars", "to_chars", &[TEXT], |args, _| text(args[0]).len() * ITEM_BYTES);
    guard("split", "split", &[TEXT], |args, _| text(args[0]).split_whitespace().count() * PIECE_BYTES);
    for pattern in [TEXT, CHAR] {
        guard("replace", "replace", &[TEXT, pattern, TEXT], |args, _| {
            matches(args).saturating_mul(text(args[2]).len())
        });
        for name in ["split", "split_rev"] {
            guard(name, name, &[TEXT, pattern], |args, _| matches(args) * PIECE_BYTES);
            guard(name, name, &[TEXT, pattern, INTEGER], |args, _| {
                matches(args).min(count(args[2])) * PIECE_BYTES
            });
        }
    }
    let printed: Cost = |args, spare| printed_bytes(args[0], 0, spare).unwrap_or(usize::MAX);
    for name in ["to_string", "to_debug", "print", "debug"] {
        guard(name, "to_string", &[ARRAY], printed);
        guard(name, "to_string", &[MAP], printed);
    }
    // The first takes the place of Rhai's own, which an exact type would otherwise select.
    for value in [MAP, ANY] {
        register(&mut module, "to_json", &[value], move |at, args| {
            running::with(|running| running.afford(at, |spare| printed(args, spare)))?;
            json::write(args[0])
        });
    }
    register(&mut module, "parse_json", &[TEXT], |at, args| {
        running::with(|running| running.afford(at, |_| json::bytes_to_parse(&text(args[0]))))?;
        json::parse(&text(args[0]))
    });

    for seconds in [INTEGER, TypeId::of::<FLOAT>()] {
        register(&mut module, "sleep", &[seconds], |_, _| {
            Err("a handler cannot sleep; to do something later, use `room.after`".into())
        });
    }
    module
}

fn count(value: &Dynamic) -> usize {
    value.as_int().ok().and_then(|count| count.try_into().ok()).unwrap_or(0)
}

fn text(value: &Dynamic) -> ImmutableString {
    value.as_immutable_string_ref().map_or_else(|_| value.to_string().into(), |text| text.clone())
}

/// How often the second argument is found in the first.
fn matches(args: &[&mut Dynamic]) -> usize {
    text(args[0]).matches(text(args[1]).as_str()).count()
}

/// `None` past `spare` bytes or too deep. Shared text is printed as often as it is held.
fn printed_bytes(value: &Dynamic, depth: usize, spare: usize) -> Option<usize> {
    const PUNCTUATION_BYTES: usize = 4;
    let add = |sum: usize, (key_bytes, item): (usize, &Dynamic)| {
        let sum = sum + key_bytes + PUNCTUATION_BYTES;
        Some(sum + printed_bytes(item, depth + 1, spare.checked_sub(sum)?)?)
    };
    if depth > MAX_PRINTED_DEPTH {
        None
    } else if let Ok(items) = value.as_array_ref() {
        items.iter().map(|item| (0, item)).try_fold(0, add)
    } else if let Ok(map) = value.as_map_ref() {
        map.iter().map(|(key, item)| (key.len(), item)).try_fold(0, add)
    } else if let Ok(bytes) = value.as_blob_ref() {
        Some(2 * bytes.len())
    } else {
        Some(value.as_immutable_string_ref().map_or(1, |text| text.len()))
    }
}
