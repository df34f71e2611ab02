//! Edits to TOML files: exact results for the usual layouts, and a model for seeded random ones.

use innkeep_core::config::toml_edits::{Edit, apply, encode_like, values_of};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

fn path(dotted: &str) -> Vec<String> {
    dotted.split('.').map(Into::into).collect()
}

fn set(dotted: &str, value: Value) -> Edit {
    Edit::Set { path: path(dotted), value }
}

fn remove(dotted: &str) -> Edit {
    Edit::Remove { path: path(dotted) }
}

fn edited(text: &str, edit: &Edit) -> Result<String, String> {
    let bytes = apply("z.toml", text.as_bytes(), std::slice::from_ref(edit));
    bytes.map(|bytes| String::from_utf8(bytes).unwrap()).map_err(|keyed| keyed.fault.cause)
}

#[test]
fn an_edit_changes_its_own_place_and_no_other() {
    let copy = Edit::Copy { path: path("rooms.a"), to: "b c".into() };
    let rename = Edit::Rename { path: path("rooms.a"), to: "z".into() };
    let cases = [
        ("a   =  1_0  # why\nb = 0x10", set("a", json!(2)), "a   =  2  # why\nb = 0x10"),
        ("a.x = 1\nb = 2\na.y = 3\n", set("a.z", json!(4)), "a.x = 1\nb = 2\na.y = 3\na.z = 4\n"),
        ("# top\n\n# of a\n[a]\n", set("k", json!(1)), "# top\n\nk = 1\n\n# of a\n[a]\n"),
        ("", set("rooms.a", json!({})), "[rooms.a]\n"),
        (
            "[rooms.a]\n# x = 1\n\n# types\n[room_types.t]\n",
            set("rooms.b.x", json!(1)),
            "[rooms.a]\n# x = 1\n\n[rooms.b]\nx = 1\n\n# types\n[room_types.t]\n",
        ),
        ("rooms = { a = {} }\n", set("rooms.b.x", json!(1)), "rooms = { a = {}, b = { x = 1 } }\n"),
        ("[rooms.a.settings]\n", set("rooms.a.x", json!(1)), "[rooms.a]\nx = 1\n\n[rooms.a.settings]\n"),
        (
            "[s]\nf = 5.0 # m/s\ng = 1e3\nd = 2030-01-02\nl = [\n  1.0, # one\n  2.0, # two\n]\n",
            set("s", json!({ "f": 6, "g": 1000, "d": "2031-01-02", "l": [1, 2, 3] })),
            "[s]\nf = 6.0 # m/s\ng = 1e3\nd = 2031-01-02\nl = [\n  1.0, # one\n  2.0, # two\n  3,\n]\n",
        ),
        ("s = { a = 1, b = 2 } # c\n", remove("s.b"), "s = { a = 1 } # c\n"),
        ("s = { a = 1, b = 2 }\n", remove("s.a"), "s = { b = 2 }\n"),
        ("# both\na = 1 # own\nb = 2\n", remove("a"), "# both\nb = 2\n"),
        ("rooms.a.x = 1\n", remove("rooms.a.x"), "[rooms.a]\n"),
        ("# all\n[r.a]\n# own\nx = 1\n\n# of b\n[r.b]\n", remove("r.a"), "# all\n\n# of b\n[r.b]\n"),
        ("[r.a]\n\n[r.b]\nx = 1\n", remove("r.b"), "[r.a]\n"),
        (
            "[rooms.a]\nx = 1.0 # c\n\n[limits]\n",
            copy,
            "[rooms.a]\nx = 1.0 # c\n\n[rooms.\"b c\"]\nx = 1.0 # c\n\n[limits]\n",
        ),
        ("[rooms.'a'] # c\n[rooms.b]\n[rooms.a.s]\n", rename, "[rooms.z] # c\n[rooms.b]\n[rooms.z.s]\n"),
    ];
    for (before, edit, after) in cases {
        assert_eq!(edited(before, &edit).as_deref(), Ok(after), "{edit:?}");
    }
}

#[test]
fn a_file_keeps_its_encoding_and_line_ends() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let (before, after) = ("\u{feff}a = 1 # é\r\n", "\u{feff}a = 1 # é\r\nb = 2\r\n");
    for (before, after) in [(before.into(), after.into()), (utf16(before), utf16(after))] {
        assert_eq!(apply("z.toml", &before, &[set("b", json!(2))]).unwrap(), after);
        assert_eq!(encode_like(&before, "a = 1 # é\nb = 2\n"), after);
    }
}

#[test]
fn an_edit_that_cannot_be_made_names_its_key() {
    let many: Value = (0..1001).map(|key| (key.to_string(), 1)).collect();
    let cases = [
        (set("a.b", json!(1)), "`a.b`: `a` is not a table"),
        (set("l", json!([null])), "`l`: a list in TOML cannot hold null"),
        (set("n", json!(u64::MAX)), "`n`: this number is too large"),
        (set("d", (0..40).fold(json!(1), |inner, _| json!([inner]))), "`d`: this is nested too deeply"),
        (Edit::Copy { path: path("a"), to: "t".into() }, "`a`: there is a `t` already"),
        (Edit::Rename { path: path("x"), to: "y".into() }, "`x`: there is no such key"),
        (set("t", many), "`t`: these are too many changes at once; make fewer, or save the file as text"),
    ];
    for (edit, cause) in cases {
        assert_eq!(edited("a = 1\n[t]\n", &edit), Err(cause.into()));
    }
    let wide = format!("{} = [{}]", "k".repeat(10_000), "1,".repeat(10_000));
    assert!(edited(&wide, &set("a", json!(1))).unwrap_err().contains("too intricate"));
}

/// One of every way to write a table. No edit names a `kept` key.
const LAYOUTS: [&str; 4] = [
    "",
    "# top\na.b = 1 # own\nkept = 1.50 # stays\na.c.a = 'x'\nb = { a.b = 1, c = [1, { a = 2 }], a.c = {} }\n\n# stays too\n[kept2]",
    "[a.b.c]\na = '''\n# text'''\n[kept] # stays\nx = 1979-05-27\n\n# above\n[ a . 'c' ]\n  b.a = 2\n[[b.a]]\nc = 1\n[b.a.b.c]\n[[b.a]]\n[c]\n",
    "a = {\n  # above\n  b = 1, # own\n  c = [\n    1 # own\n    , 2,\n  ],\n  a.a = 1\n}\nkept = 0 # stays\n[[c]]\n[[c.a]]\nb = 1\n",
];
const KEYS: [&str; 4] = ["a", "b", "c", "é \"."];

fn any_value(rng: &mut ChaCha8Rng, depth: usize) -> Value {
    match rng.random_range(0..if depth == 0 { 3 } else { 6 }) {
        0 => json!(rng.random_range(0..3)),
        1 => json!(["", "x", "two\n# lines\r\n", "'\"\\"].choose(rng)),
        2 => json!(rng.random_bool(0.5)),
        3 => (0..rng.random_range(0..4)).map(|_| any_value(rng, depth - 1)).collect(),
        _ => (0..rng.random_range(0..3))
            .map(|_| (*KEYS.choose(rng).unwrap(), any_value(rng, depth - 1)))
            .collect(),
    }
}

/// What `edit` means, on plain values. `None` if it is to be refused.
fn model(mut values: Value, edit: &Edit) -> Option<Value> {
    let (key, tables) = edit.path().split_last()?;
    let before = values.clone();
    let mut table = values.as_object_mut()?;
    for key in tables {
        if !table.contains_key(key) && matches!(edit, Edit::Remove { .. }) {
            return Some(before);
        }
        table = table.entry(key).or_insert(json!({})).as_object_mut()?;
    }
    match edit {
        Edit::Set { value, .. } => drop(table.insert(key.clone(), value.clone())),
        Edit::Remove { .. } => drop(table.remove(key)),
        Edit::Rename { to, .. } if to == key => return None,
        Edit::Copy { to, .. } | Edit::Rename { to, .. } => {
            let value =
                if let Edit::Copy { .. } = edit { table.get(key)?.clone() } else { table.remove(key)? };
            table.insert(to.clone(), value).is_none().then_some(())?;
        }
    }
    Some(values)
}

fn without_empty_tables(mut values: Value) -> Value {
    values.as_object_mut().unwrap().retain(|_, value| *value != json!({}));
    values
}

#[test]
fn random_edits_agree_with_a_model_and_spare_what_they_do_not_name() {
    for seed in 0..400 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let layout = *LAYOUTS.choose(rng).unwrap();
        let mut text = layout.to_owned();
        for _ in 0..8 {
            let path = (0..rng.random_range(1..4)).map(|_| KEYS.choose(rng).unwrap().to_string()).collect();
            let to = KEYS.choose(rng).unwrap().to_string();
            let edit = match rng.random_range(0..7) {
                0 => Edit::Copy { path, to },
                1 => Edit::Rename { path, to },
                2 | 3 => Edit::Remove { path },
                _ => Edit::Set { path, value: any_value(rng, 3) },
            };
            let context = format!("seed {seed}: {edit:?} in\n{text}");
            let Some(expected) = model(values_of(&text).unwrap(), &edit) else {
                assert!(edited(&text, &edit).ok().is_none_or(|after| after == text), "{context}");
                continue;
            };
            text = edited(&text, &edit).unwrap_or_else(|cause| panic!("{cause}; {context}"));
            let found = without_empty_tables(values_of(&text).unwrap());
            assert_eq!(found, without_empty_tables(expected), "{context}\nbecame\n{text}");
        }
        let kept = |text: &str| {
            let lines = text
                .lines()
                .filter(|line| ["kept", "stays", "top", "1979"].iter().any(|word| line.contains(word)));
            lines.map(str::to_owned).collect::<Vec<_>>()
        };
        assert_eq!(kept(&text), kept(layout), "seed {seed}:\n{text}");
    }
}
