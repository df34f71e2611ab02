//! The word filter's list: one regular expression to a line, of which the plain ones are carried over.

use anyhow::anyhow;
use innkeep_core::community::words::Words;
use innkeep_core::fault::Fault;
use innkeep_core::refusal::quoted;

use super::element::trim;

/// The ways to say "and any letters here".
const WILDCARDS: [&str; 3] = [".*", r"\w*", "[a-z]*"];

pub struct WordList {
    pub words: Words,
    pub remarks: Vec<Fault>,
}

impl WordList {
    pub fn new(file: &str, text: &str) -> anyhow::Result<Self> {
        let (mut words, mut remarks) = (Vec::new(), Vec::new());
        let lines = (1..).zip(text.lines().map(trim));
        for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            match plain(line) {
                Some(word) => words.push(word),
                None => {
                    let cause = format!(
                        "{} is not a plain word, and is left out; list its forms in `words`",
                        quoted(line)
                    );
                    remarks.push(Fault::new(file, number, cause));
                }
            }
        }
        if words.is_empty() {
            remarks.push(Fault::new(file, 1, "there are no words in this file, so nothing is filtered"));
        }
        let words = serde_json::from_value(words.into()).map_err(|cause| anyhow!("{file}: {cause}"))?;
        Ok(Self { words, remarks })
    }
}

fn plain(pattern: &str) -> Option<String> {
    let pattern = pattern.trim_start_matches(r"\b").trim_end_matches(r"\b");
    let star = |rest: Option<&str>| if rest.is_some() { "*" } else { "" };
    let tail = WILDCARDS.iter().find_map(|wildcard| pattern.strip_prefix(wildcard));
    let head = WILDCARDS.iter().find_map(|wildcard| tail.unwrap_or(pattern).strip_suffix(wildcard));
    let word = head.or(tail).unwrap_or(pattern);
    let is_plain = word.contains(char::is_alphabetic) && !word.contains(|c| r"\.*+?()[]{}|^$".contains(c));
    is_plain.then(|| format!("{}{word}{}", star(tail), star(head)))
}
