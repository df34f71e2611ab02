//! Values as JSON and as MessagePack.
//!
//! Reading goes on past a part that breaks the value model, and reports it afterwards, so that a bad
//! request can still be answered by its id.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, SerializeMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{BYTES_KEY, MAX_DEPTH, MAX_INTEGER, Map, Step, Text, Value, sound};

/// Skipping a too deep part recurses in the MessagePack library; this bounds its stack.
const MAX_SKIPPED_DEPTH: usize = 4 * MAX_DEPTH;
/// A message names this much of the path to a flaw.
const MAX_NAMED_STEPS: usize = 8;

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_json = serializer.is_human_readable();
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Int(number) => serializer.serialize_i64(*number),
            Self::Float(number) if !is_json && f64::from(*number as f32) == *number => {
                serializer.serialize_f32(*number as f32)
            }
            Self::Float(number) => serializer.serialize_f64(*number),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Bytes(bytes) if is_json => {
                serializer.collect_map([(BYTES_KEY, BASE64_STANDARD.encode(bytes))])
            }
            Self::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(map) => match map.get(BYTES_KEY) {
                None => serializer.collect_map(map),
                Some(bytes) => serialize_respelling(map, bytes, serializer),
            },
            Self::Handle(_) => Err(ser::Error::custom("a handle cannot leave its room")),
        }
    }
}

/// A patch between bytes and a map: see [`super::diff`]. Only JSON needs the keys that it clears.
fn serialize_respelling<S: Serializer>(patch: &Map, bytes: &Value, serializer: S) -> Result<S::Ok, S::Error> {
    let is_json = serializer.is_human_readable();
    if !is_json && !bytes.is_null() {
        return bytes.serialize(serializer);
    }
    let mut map = serializer.serialize_map(Some(patch.len() - usize::from(!is_json)))?;
    for (key, value) in patch {
        match (key == BYTES_KEY, value) {
            (true, Value::Bytes(bytes)) => map.serialize_entry(key, &BASE64_STANDARD.encode(bytes))?,
            (true, _) if !is_json => {}
            _ => map.serialize_entry(key, value)?,
        }
    }
    map.end()
}

/// Keeps the kind of each number, as the store and data files need.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut reader = Reader::new(MAX_DEPTH, false);
        let mut value = reader.deserialize(deserializer)?;
        value.drop_nulls();
        reader.flaw.map_or(Ok(value), |(flaw, _)| Err(de::Error::custom(flaw)))
    }
}

pub fn to_msgpack(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("only values without handles are sent or stored")
}

pub fn from_msgpack(bytes: &[u8]) -> Result<Value, rmp_serde::decode::Error> {
    rmp_serde::from_slice(bytes)
}

/// What makes well-formed JSON or MessagePack no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("a value is nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("an integer is beyond ±2^53, where it would not be exact; write it as text")]
    HugeInteger,
    #[error("a number is NaN or infinite")]
    NotFinite,
    #[error("the key `{BYTES_KEY}` is reserved for bytes: it stands alone, and holds base64")]
    ReservedKey,
}

/// A client's message: a map of values, in which whole numbers are integers and nulls are kept.
#[derive(Debug)]
pub struct Envelope {
    pub value: Value,
    pub flaw: Option<Flaw>,
    /// The path to the flaw, such as `args.at.x`, or else empty.
    pub place: String,
}

impl Envelope {
    /// An error names the field that it is in, if any.
    pub fn from_json(text: &str) -> Result<Self, serde_json::Error> {
        let mut json = serde_json::Deserializer::from_str(text);
        let mut reader = Reader::new(MAX_DEPTH + 1, true);
        let value = reader.deserialize(&mut json).map_err(|error| match reader.place() {
            place if place.is_empty() => error,
            place => de::Error::custom(format!("{error}, in {place}")),
        })?;
        json.end()?;
        let rounded = reader.huge_float.filter(|_| has_long_integer(text));
        Ok(Self::new(value, reader.flaw.or(rounded.map(|place| (Flaw::HugeInteger, place)))))
    }

    /// Reads one message from the front of `bytes`.
    pub fn from_msgpack(bytes: &mut &[u8]) -> Result<Self, rmp_serde::decode::Error> {
        let mut rest = *bytes;
        if let Some(value) = sound::read(&mut rest, MAX_DEPTH + 1) {
            *bytes = rest;
            return Ok(Self::new(value, None));
        }
        Self::from_any_msgpack(bytes)
    }

    pub(super) fn from_any_msgpack(bytes: &mut &[u8]) -> Result<Self, rmp_serde::decode::Error> {
        let mut msgpack = rmp_serde::Deserializer::new(bytes);
        msgpack.set_max_depth(MAX_SKIPPED_DEPTH);
        let mut reader = Reader::new(MAX_DEPTH + 1, true);
        Ok(Self::new(reader.deserialize(&mut msgpack)?, reader.flaw))
    }

    fn new(value: Value, flaw: Option<(Flaw, String)>) -> Self {
        let (flaw, place) = flaw.unzip();
        Self { value, flaw, place: place.unwrap_or_default() }
    }
}

/// The JSON library rounds an integer that overflows 64 bits, and does not say so. Such an integer
/// has at least 19 digits and, unlike `1e30`, no fraction or exponent.
fn has_long_integer(json: &str) -> bool {
    let unescaped = json.replace("\\\\", "").replace("\\\"", "");
    let outside_strings = unescaped.split('"').step_by(2);
    let mut tokens = outside_strings.flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && c != '.'));
    tokens.any(|token| token.len() >= 19 && token.bytes().all(|byte| byte.is_ascii_digit()))
}

struct Reader {
    depth_left: usize,
    from_client: bool,
    is_json: bool,
    /// To the value that is being read. An error leaves it as it was there.
    path: Vec<Step>,
    /// The places of the first of each.
    huge_float: Option<String>,
    flaw: Option<(Flaw, String)>,
}

impl Reader {
    fn new(depth_left: usize, from_client: bool) -> Self {
        Self { depth_left, from_client, is_json: false, path: Vec::new(), huge_float: None, flaw: None }
    }

    fn place(&self) -> String {
        let steps: String = self.path.iter().take(MAX_NAMED_STEPS).map(Step::to_string).collect();
        let more = if self.path.len() > MAX_NAMED_STEPS { "…" } else { "" };
        format!("{}{more}", steps.trim_start_matches('.'))
    }

    fn flawed(&mut self, flaw: Flaw) -> Value {
        if self.flaw.is_none() {
            self.flaw = Some((flaw, self.place()));
        }
        Value::Null
    }

    fn bytes_or_map(&mut self, map: Map) -> Value {
        let Some(spelling) = map.get(BYTES_KEY) else { return Value::Map(map) };
        let base64 = spelling.as_str().filter(|_| self.is_json && map.len() == 1);
        match base64.and_then(|base64| BASE64_STANDARD.decode(base64).ok()) {
            Some(bytes) => Value::Bytes(bytes),
            None => self.flawed(Flaw::ReservedKey),
        }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.is_json = deserializer.is_human_readable();
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("null, a boolean, a number, text, bytes, a list or a map with text keys")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        let exact = number.unsigned_abs() <= MAX_INTEGER as u64;
        Ok(if exact { Value::Int(number) } else { self.flawed(Flaw::HugeInteger) })
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Value, E> {
        self.visit_i64(number.try_into().unwrap_or(i64::MAX))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        if self.huge_float.is_none() && number.abs() >= i64::MAX as f64 {
            self.huge_float = Some(self.place());
        }
        Ok(match (number.is_finite(), self.from_client) {
            (false, _) => self.flawed(Flaw::NotFinite),
            (true, true) => Value::number(number),
            (true, false) => Value::Float(number),
        })
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(Value::Bytes(bytes.to_vec()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        if self.depth_left == 0 {
            IgnoredAny.visit_seq(access)?;
            return Ok(self.flawed(Flaw::TooDeep));
        }
        self.depth_left -= 1;
        let mut items = Vec::new();
        loop {
            self.path.push(Step::Index(items.len() as i64));
            let item = access.next_element_seed(&mut *self)?;
            self.path.pop();
            let Some(item) = item else { break };
            items.push(item);
        }
        self.depth_left += 1;
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        if self.depth_left == 0 {
            IgnoredAny.visit_map(access)?;
            return Ok(self.flawed(Flaw::TooDeep));
        }
        self.depth_left -= 1;
        let mut map = Map::new();
        while let Some(key) = access.next_key::<Text>()? {
            self.path.push(Step::Key(key.clone()));
            map.insert(key, access.next_value_seed(&mut *self)?);
            self.path.pop();
        }
        self.depth_left += 1;
        Ok(self.bytes_or_map(map))
    }
}
