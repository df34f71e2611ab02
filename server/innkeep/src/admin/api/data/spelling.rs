//! A stored value as JSON text for a person to edit. The server writes and parses that text itself,
//! since a browser's JSON would lose the difference between `1` and `1.0`.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use innkeep_core::value::codec::Flaw;
use innkeep_core::value::{BYTES_KEY, MAX_DEPTH, MAX_VALUE_BYTES, Map, Text, Value};
use serde::de::{self, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Indenting a large, deep value could make its text a hundred times longer.
const MAX_INDENTED_BYTES: usize = 8 << 20;

#[derive(Debug, PartialEq)]
pub(super) struct Misspelling {
    pub line: usize,
    pub cause: String,
}

pub(super) fn spell(value: &Value) -> String {
    let indented = serde_json::to_string_pretty(value).ok().filter(|text| text.len() <= MAX_INDENTED_BYTES);
    indented.unwrap_or_else(|| serde_json::to_string(value).expect("a stored value has no handle"))
}

pub(super) fn parse(text: &str) -> Result<Value, Misspelling> {
    let text = text.trim_start_matches('\u{feff}');
    let mut json = serde_json::Deserializer::from_str(text);
    let value = Strict { depth: 0 }.deserialize(&mut json).and_then(|value| json.end().map(|()| value));
    let value = value.map_err(|error| {
        let place = format!(" at line {} column {}", error.line(), error.column());
        Misspelling {
            line: error.line().max(1),
            cause: error.to_string().trim_end_matches(&place).to_owned(),
        }
    })?;
    let fault = |line, cause| Err(Misspelling { line, cause });
    if let Some(index) = text.lines().position(has_rounded_integer) {
        return fault(index + 1, Flaw::HugeInteger.to_string());
    }
    if value.is_null() {
        return fault(1, "null cannot be stored; delete the entry instead".into());
    }
    if value.size() > MAX_VALUE_BYTES {
        return fault(1, format!("a value may be {} MiB at most", MAX_VALUE_BYTES >> 20));
    }
    Ok(value)
}

/// The JSON library reads an integer that overflows 64 bits as a float, and does not say so.
fn has_rounded_integer(line: &str) -> bool {
    let unescaped = line.replace("\\\\", "").replace("\\\"", "");
    let outside_texts = unescaped.split('"').step_by(2);
    let mut tokens = outside_texts.flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && c != '.'));
    tokens.any(|token| token.len() >= 19 && token.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Unlike the wire's reader, this stops at the first flaw, which gives the error its line. It also
/// refuses a key that is there twice, rather than lose one.
#[derive(Clone, Copy)]
struct Strict {
    depth: usize,
}

impl Strict {
    fn inner<E: de::Error>(self) -> Result<Self, E> {
        if self.depth < MAX_DEPTH {
            Ok(Self { depth: self.depth + 1 })
        } else {
            Err(E::custom(Flaw::TooDeep))
        }
    }
}

impl<'de> DeserializeSeed<'de> for Strict {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Strict {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Value, E> {
        Value::deserialize(number.into_deserializer())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Value, E> {
        Value::deserialize(number.into_deserializer())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Float(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let inner = self.inner()?;
        std::iter::from_fn(|| access.next_element_seed(inner).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = access.next_key::<Text>()? {
            if key == BYTES_KEY {
                let bytes = BASE64_STANDARD.decode(access.next_value::<String>()?).ok();
                let stands_alone = map.is_empty() && access.next_key::<Text>()?.is_none();
                let bytes = bytes.filter(|_| stands_alone).map(Value::Bytes);
                return bytes.ok_or_else(|| de::Error::custom(Flaw::ReservedKey));
            }
            if map.contains_key(&key) {
                return Err(de::Error::custom(format_args!("the key {key:?} is there twice")));
            }
            map.insert(key, access.next_value_seed(self.inner()?)?);
        }
        self.inner()?;
        map.retain(|_, value| !value.is_null());
        Ok(Value::Map(map))
    }
}

#[cfg(test)]
mod tests {
    use innkeep_core::value::MAX_INTEGER;
    use innkeep_core::value::codec::to_msgpack;
    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            any::<bool>().prop_map(Value::Bool),
            (-MAX_INTEGER..=MAX_INTEGER).prop_map(Value::Int),
            any::<f64>().prop_map(Value::Float),
            any::<i64>().prop_map(|whole| Value::Float(whole as f64)),
            vec(any::<char>(), 0..9).prop_map(|text| Value::Text(text.into_iter().collect())),
            vec(any::<u8>(), 0..9).prop_map(Value::Bytes),
        ];
        leaf.prop_recursive(3, 30, 4, |inner| {
            let key = prop::sample::select(&["", "a", "__proto__", "\"12345678901234567890"][..])
                .prop_map(Text::from);
            prop_oneof![
                vec(prop::option::of(inner.clone()), 0..4).prop_map(Value::from_iter),
                btree_map(key, inner, 0..4).prop_map(Value::Map),
            ]
        })
    }

    proptest! {
        #[test]
        fn a_value_comes_back_as_the_same_bytes(value in values()) {
            prop_assert_eq!(parse(&spell(&value)).map(|value| to_msgpack(&value)), Ok(to_msgpack(&value)));
        }
    }

    #[test]
    fn each_fault_is_at_its_line() {
        for (text, line, cause) in [
            ("", 1, "EOF"),
            ("\u{feff}{\r\n\"a\": 1,\r\n}", 3, "trailing comma"),
            ("[\n1,\n9007199254740993\n]", 3, "beyond"),
            ("[\n-123456789012345678901\n]", 2, "beyond"),
            ("[\n1e999\n]", 2, "out of range"),
            ("{\"a\": 1,\n\"a\": 2\n}", 2, "twice"),
            ("[\n{\"$bytes\": \"not base64\"}\n]", 2, "reserved"),
            ("[\n{\"$bytes\": \"\", \"a\": 1}\n]", 2, "reserved"),
            (&"[\n".repeat(65), 66, "deep"),
            ("null", 1, "delete"),
            ("1\n2", 2, "trailing"),
            (&format!("\"{}\"", "x".repeat(MAX_VALUE_BYTES)), 1, "4 MiB"),
        ] {
            let fault = parse(text).unwrap_err();
            assert!(fault.line == line && fault.cause.contains(cause), "{fault:?} is not {line}: {cause}");
        }
    }
}
