//! Finds where two runs of one step first part.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::effects::Effect;

const MAX_SHOWN_BYTES: usize = 300;

#[derive(Debug, PartialEq)]
pub struct Difference {
    /// A path in the state, or a message or call and a path in that.
    pub place: String,
    /// `None` if there is nothing there.
    pub recorded: Option<String>,
    pub today: Option<String>,
}

impl Difference {
    fn new(place: String, [recorded, today]: [Option<impl ToString>; 2]) -> Self {
        let [recorded, today] = [recorded, today].map(|value| value.map(|value| cut(value.to_string())));
        Self { place: cut(place), recorded, today }
    }
}

pub(super) fn cut(text: String) -> String {
    match text.floor_char_boundary(MAX_SHOWN_BYTES) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text,
    }
}

/// Each dump has a line `path = value` for every value.
pub(super) fn in_state(recorded: &str, today: &str) -> Option<Difference> {
    if recorded == today {
        return None;
    }
    let by_path = |dump| str::lines(dump).map(split).collect::<BTreeMap<_, _>>();
    let values = [by_path(recorded), by_path(today)];
    let mut paths = recorded.lines().chain(today.lines()).map(|line| split(line).0);
    let path = paths.find(|path| values[0].get(path) != values[1].get(path))?;
    Some(Difference::new(path.into(), [values[0].get(path), values[1].get(path)]))
}

/// At the first ` = ` that is not within a quoted key.
fn split(line: &str) -> (&str, &str) {
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (index, letter) in line.char_indices() {
        match letter {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            ' ' if !is_quoted && line[index..].starts_with(" = ") => {
                return (&line[..index], &line[index + 3..]);
            }
            _ => {}
        }
    }
    (line, "")
}

pub(super) fn in_effects(recorded: &[Effect], today: &[Effect]) -> Option<Difference> {
    let index = recorded.iter().zip(today).take_while(|(recorded, today)| recorded.is_same_as(today)).count();
    Some(match [recorded.get(index), today.get(index)] {
        [None, None] => return None,
        [Some(recorded), Some(today)] if recorded.title() == today.title() => {
            let (mut path, contents) = (String::new(), [recorded.content(), today.content()]);
            let values = narrow([Some(&contents[0]), Some(&contents[1])], &mut path);
            let at = path.strip_prefix('.').map(|path| format!(", at {path}")).unwrap_or_default();
            Difference::new(recorded.title() + &at, values)
        }
        [Some(only), None] => Difference::new(only.title(), [Some(only.content()), None]),
        [None, Some(only)] => Difference::new(only.title(), [None, Some(only.content())]),
        both => {
            let described = both.map(|effect| effect.map(|it| format!("{}: {}", it.title(), it.content())));
            Difference::new("what the room does next".into(), described)
        }
    })
}

/// Goes down to the first values that differ. Lists count from 0.
fn narrow<'a>(values: [Option<&'a Json>; 2], path: &mut String) -> [Option<&'a Json>; 2] {
    let step = match values {
        [Some(Json::Object(a)), Some(Json::Object(b))] => {
            let keys: BTreeSet<&String> = a.keys().chain(b.keys()).collect();
            let mut steps = keys.into_iter().map(|key| (format!(".{key}"), [a.get(key), b.get(key)]));
            steps.find(|(_, [a, b])| a != b)
        }
        [Some(Json::Array(a)), Some(Json::Array(b))] => {
            let index = (0..a.len().max(b.len())).find(|&index| a.get(index) != b.get(index));
            index.map(|index| (format!("[{index}]"), [a.get(index), b.get(index)]))
        }
        _ => None,
    };
    let Some((step, inner)) = step else { return values };
    path.push_str(&step);
    narrow(inner, path)
}
