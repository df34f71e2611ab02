//! A glimpse of a room's data as plain JSON, with a list of where it was cut, and the paths that lead there.

use innkeep_core::value::{Glimpse, Key, Value};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use utoipa::ToSchema;

use crate::admin::error::ApiError;

const MAX_PATH_STEPS: usize = 200;

/// The start of a value of any size.
#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct Excerpt {
    /// What JSON cannot hold is described in text between `‹` and `›`: `‹a function›`, `‹user u.7›`,
    /// `‹cycle›`, `‹NaN›`. A key that is not text is in brackets: `[7]`, `[user u.7]`. Bytes are
    /// `{"$bytes": BASE64}`.
    value: Json,
    /// Where `value` holds less than there is. With none, it is whole.
    cuts: Vec<ExcerptCut>,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct ExcerptCut {
    /// The keys and list indexes that lead to this place in `value`.
    at: Vec<VarStep>,
    /// Pass it as `path` to `/api/rooms/{room}/look` to see more of this place.
    path: String,
    /// Entries of a list or map, or bytes of text or of bytes, that are here.
    shown: usize,
    /// How many there are in all. Null for a Lua map, which would have to be counted.
    length: Option<usize>,
}

/// A key of a map, or an index of a list from 0.
#[derive(Clone, Deserialize, Serialize, ToSchema)]
#[serde(untagged, expecting = "a key as text, or a list's index as a whole number from 0")]
pub(super) enum VarStep {
    Key(String),
    Index(u32),
}

/// A step of the `path` parameter.
#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum Step {
    Int(i64),
    Text(String),
    Other { shown: String },
}

impl From<VarStep> for Key {
    fn from(step: VarStep) -> Self {
        match step {
            VarStep::Key(key) => Self::Text(key.into()),
            VarStep::Index(index) => Self::Int(index.into()),
        }
    }
}

pub(super) fn parse_path(path: Option<&str>) -> Result<Vec<Key>, ApiError> {
    let steps =
        path.filter(|path| !path.is_empty()).map_or(Ok(Vec::new()), serde_json::from_str::<Vec<Step>>);
    let steps = steps.ok().filter(|steps| steps.len() <= MAX_PATH_STEPS).ok_or_else(|| {
        let message = format!(
            "A path is a JSON list of up to {MAX_PATH_STEPS} keys and indexes, such as [\"board\",2]."
        );
        ApiError::invalid("path", message)
    })?;
    let keys = steps.into_iter().map(|step| match step {
        Step::Int(index) => Key::Int(index),
        Step::Text(key) => Key::Text(key.into()),
        Step::Other { shown } => Key::Shown(shown.into()),
    });
    Ok(keys.collect())
}

fn spell_path(path: &[Key]) -> String {
    let steps = path.iter().map(|key| match key {
        Key::Int(index) => Step::Int(*index),
        Key::Text(key) => Step::Text(key.to_string()),
        Key::Shown(shown) => Step::Other { shown: shown.to_string() },
    });
    serde_json::to_string(&steps.collect::<Vec<_>>()).expect("steps are JSON")
}

impl From<Glimpse> for Excerpt {
    fn from(glimpse: Glimpse) -> Self {
        Self::at(Vec::new(), glimpse)
    }
}

impl Excerpt {
    /// `path` is where the glimpse was taken.
    pub fn at(path: Vec<Key>, glimpse: Glimpse) -> Self {
        let mut writer = Writer { path, at: Vec::new(), cuts: Vec::new() };
        Self { value: writer.json(glimpse), cuts: writer.cuts }
    }
}

struct Writer {
    path: Vec<Key>,
    at: Vec<VarStep>,
    cuts: Vec<ExcerptCut>,
}

fn described(words: impl std::fmt::Display) -> Json {
    format!("‹{words}›").into()
}

impl Writer {
    fn json(&mut self, glimpse: Glimpse) -> Json {
        match glimpse {
            Glimpse::Null => Json::Null,
            Glimpse::Bool(flag) => flag.into(),
            // JavaScript would round it.
            Glimpse::Int(number) if number.unsigned_abs() > innkeep_core::value::MAX_INTEGER as u64 => {
                described(number)
            }
            Glimpse::Int(number) => number.into(),
            Glimpse::Float(number) if number.is_finite() => number.into(),
            Glimpse::Float(number) => described(number),
            Glimpse::Handle(handle) => described(handle),
            Glimpse::Other(words) => described(words),
            Glimpse::Cycle => described("cycle"),
            Glimpse::Text { start, length, is_cut } => {
                self.cut_if(is_cut, start.len(), Some(length));
                start.into()
            }
            Glimpse::Bytes { start, length } => {
                self.cut_if(start.len() < length, start.len(), Some(length));
                serde_json::json!(Value::Bytes(start))
            }
            Glimpse::Container { is_list, length, entries, is_cut } => {
                self.cut_if(is_cut, entries.len(), length);
                if is_list { self.list(entries) } else { self.map(entries) }
            }
        }
    }

    fn list(&mut self, entries: Vec<(Key, Glimpse)>) -> Json {
        (0..).zip(entries).map(|(index, (key, item))| self.part(VarStep::Index(index), key, item)).collect()
    }

    fn map(&mut self, mut entries: Vec<(Key, Glimpse)>) -> Json {
        // Text keys go first, so that it is the others that give way when two are spelt alike.
        entries.sort_by_key(|(key, _)| !matches!(key, Key::Text(_)));
        let mut map = Map::new();
        for (key, value) in entries {
            let mut name = match &key {
                Key::Text(text) => text.to_string(),
                Key::Int(number) => format!("[{number}]"),
                Key::Shown(shown) => format!("[{shown}]"),
            };
            while map.contains_key(&name) {
                name.push(' ');
            }
            map.insert(name.clone(), self.part(VarStep::Key(name), key, value));
        }
        map.into()
    }

    fn part(&mut self, step: VarStep, key: Key, glimpse: Glimpse) -> Json {
        self.at.push(step);
        self.path.push(key);
        let json = self.json(glimpse);
        self.at.pop();
        self.path.pop();
        json
    }

    fn cut_if(&mut self, is_cut: bool, shown: usize, length: Option<usize>) {
        if is_cut {
            self.cuts.push(ExcerptCut { at: self.at.clone(), path: spell_path(&self.path), shown, length });
        }
    }
}
