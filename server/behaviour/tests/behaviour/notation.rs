//! A terse spelling of definitions for tests, with one state or transition to a line:
//!
//! ```text
//! behaviour guard callback=senses
//! watch initial latency_ms=500
//! watch -> chase events=saw,heard chance=35
//! ```
//!
//! The text up to the first `behaviour` line is the behaviour `main`.

use std::str::FromStr;

use innkeep_behaviour::{Definition, Placed, State, Transition};

pub fn parse(text: &str) -> Vec<Definition> {
    let named = |name: &str, line| Definition {
        name: name.into(),
        file: format!("{name}.toml"),
        line,
        ..<_>::default()
    };
    let mut definitions = Vec::new();
    for (text, line) in text.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty()) {
        let keys = Keys { words: text.split_whitespace().collect(), line };
        let placed = |name: &str| Placed { value: name.to_owned(), line };
        if let ["behaviour", name, ..] = keys.words[..] {
            definitions.push(Definition {
                callback: keys.get("callback"),
                rate: keys.get("rate"),
                field: keys.get("field"),
                max_active: keys.get("max_active"),
                ..named(name, line)
            });
            continue;
        }
        if definitions.is_empty() {
            definitions.push(named("main", 1));
        }
        let definition = definitions.last_mut().unwrap();
        match keys.words[..] {
            [from, "->", to, ..] => definition.transitions.push(Transition {
                line,
                name: keys.get("name").map(|name| name.value),
                from: placed(from),
                to: placed(to),
                events: keys.list("events"),
                stackable: keys.list("stackable"),
                guard: keys.get("guard"),
                after_ms: keys.get("after_ms"),
                chance: keys.get("chance"),
                action: keys.get("action"),
            }),
            _ => definition.states.push(State {
                name: placed(keys.words[0]),
                initial: keys.words[1..].contains(&"initial"),
                action: keys.get("action"),
                on_enter: keys.get("on_enter"),
                on_exit: keys.get("on_exit"),
                latency_ms: keys.get("latency_ms"),
                priority: keys.get("priority"),
                credits: keys.get("credits"),
                machine: keys.get("machine"),
            }),
        }
    }
    definitions
}

/// Gives everything an action that names it: `+a`, `a` and `-a` for a state, and `a>b` for a transition.
pub fn with_actions(mut definitions: Vec<Definition>) -> Vec<Definition> {
    let fill =
        |action: &mut Option<Placed<String>>, value| _ = action.get_or_insert(Placed { value, line: 1 });
    for definition in &mut definitions {
        for state in &mut definition.states {
            let name = &state.name.value;
            fill(&mut state.on_enter, format!("+{name}"));
            fill(&mut state.action, name.clone());
            fill(&mut state.on_exit, format!("-{name}"));
        }
        for transition in &mut definition.transitions {
            fill(&mut transition.action, format!("{}>{}", transition.from.value, transition.to.value));
        }
    }
    definitions
}

struct Keys<'a> {
    words: Vec<&'a str>,
    line: usize,
}

impl Keys<'_> {
    fn get<T: FromStr>(&self, key: &str) -> Option<Placed<T>> {
        let text = self.words.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix('='))?;
        Some(Placed { value: text.parse().unwrap_or_else(|_| panic!("bad {key}: {text}")), line: self.line })
    }

    fn list(&self, key: &str) -> Vec<String> {
        self.get::<String>(key).map_or(Vec::new(), |list| list.value.split(',').map(Into::into).collect())
    }
}
