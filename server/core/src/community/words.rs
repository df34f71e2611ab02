//! The word filter. Text and words are folded alike, and a hit is traced back to what the user wrote.

use std::borrow::Cow;
use std::iter::once;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use caseless::Caseless;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::names::{is_invisible, is_silent};
use crate::config::ModerationConfig;
use crate::refusal::quoted;
use crate::value::Text;

const MAX_WORDS: usize = 20_000;
const MAX_WORD_CHARS: usize = 100;

pub type Words = WordList<false>;
pub type AllowedWords = WordList<true>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct WordList<const KEEPS_ACCENTS: bool> {
    written: Vec<String>,
    /// Has a pattern for each of `written`.
    finder: Option<AhoCorasick>,
}

/// A text as it is compared.
#[derive(Default)]
struct Folded {
    text: String,
    /// For each byte, where its character begins in the original.
    origins: Vec<usize>,
}

#[derive(PartialEq)]
enum Class {
    Letter,
    Digit,
    /// Also the letters of scripts that have no spaces, where a word may begin anywhere.
    Other,
}

/// Other marks, such as the vowels of Thai, make another word.
fn is_accent(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{1ab0}'..='\u{1aff}' | '\u{1dc0}'..='\u{1dff}' | '\u{20d0}'..='\u{20ff}')
}

fn is_ignored(c: char) -> bool {
    is_invisible(c) || is_silent(c)
}

fn class(c: char) -> Class {
    match c {
        '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}' => Class::Other,
        _ if c.is_alphabetic() || is_combining_mark(c) => Class::Letter,
        _ if c.is_numeric() => Class::Digit,
        _ => Class::Other,
    }
}

impl Folded {
    fn of(original: &str, keeps_accents: bool) -> Self {
        let mut folded = Self::default();
        for (at, c) in original.char_indices() {
            if c.is_whitespace() {
                folded.text.extend((!folded.text.ends_with(' ')).then_some(' '));
            } else if c.is_ascii_graphic() {
                folded.text.push(c.to_ascii_lowercase());
            } else if !is_ignored(c) {
                let parts = once(c).nfkd().default_case_fold().nfkd();
                folded.text.extend(parts.filter(|&part| keeps_accents || !is_accent(part)));
            }
            folded.origins.resize(folded.text.len(), at);
        }
        folded.origins.push(original.len());
        folded
    }

    fn is_boundary(&self, at: usize) -> bool {
        let (before, after) = self.text.split_at(at);
        let sides = before.chars().next_back().map(class).zip(after.chars().next().map(class));
        sides.is_none_or(|(left, right)| left != right || left == Class::Other)
    }

    /// Of the original, from the boundary before this to the one after it.
    fn whole_word(&self, found: Range<usize>) -> Range<usize> {
        let is_boundary = |&at: &usize| self.text.is_char_boundary(at) && self.is_boundary(at);
        let reach = 4 * MAX_WORD_CHARS;
        let start =
            (found.start.saturating_sub(reach)..=found.start).rev().find(is_boundary).unwrap_or(found.start);
        let end = (found.end..=found.end + reach).find(is_boundary).unwrap_or(found.end);
        // One character, such as ½, can fold to several words.
        let last = self.origins[end - 1];
        self.origins[start]..self.origins[end..].iter().copied().find(|&origin| origin > last).unwrap_or(last)
    }
}

impl<const KEEPS_ACCENTS: bool> WordList<KEEPS_ACCENTS> {
    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let Some(finder) = &self.finder else { return Vec::new() };
        let folded = Folded::of(text, KEEPS_ACCENTS);
        let (mut words, mut last) = (Vec::new(), 0..0);
        for found in finder.find_overlapping_iter(&folded.text) {
            let written = self.written[found.pattern().as_usize()].trim();
            let is_known =
                last.start <= folded.origins[found.start()] && folded.origins[found.end()] < last.end;
            if !is_known
                && (written.starts_with('*') || folded.is_boundary(found.start()))
                && (written.ends_with('*') || folded.is_boundary(found.end()))
            {
                last = folded.whole_word(found.range());
                words.push(last.clone());
            }
        }
        words
    }
}

impl ModerationConfig {
    /// The text with `*` for each character of a caught word, or `None` if it has none.
    pub fn mask(&self, text: &str) -> Option<Text> {
        let caught = Some(self.words.find(text)).filter(|caught| !caught.is_empty())?;
        let mut is_allowed = vec![false; text.len()];
        self.allowed_words.find(text).into_iter().for_each(|word| is_allowed[word].fill(true));
        let mut is_masked = vec![false; text.len()];
        for word in caught.into_iter().filter(|word| is_allowed[word.clone()].contains(&false)) {
            is_masked[word].fill(true);
        }
        let shown = |(at, c): (usize, char)| match is_masked[at] && !c.is_whitespace() {
            true => (!is_ignored(c) && !is_accent(c)).then_some('*'),
            false => Some(c),
        };
        is_masked.contains(&true).then(|| text.char_indices().filter_map(shown).collect())
    }
}

impl<const KEEPS_ACCENTS: bool> TryFrom<Vec<String>> for WordList<KEEPS_ACCENTS> {
    type Error = String;

    fn try_from(written: Vec<String>) -> Result<Self, String> {
        if written.len() > MAX_WORDS {
            return Err(format!("a list has {MAX_WORDS} words at most"));
        }
        let pattern = |word: &String| {
            let pattern = Folded::of(word.trim().trim_matches('*').trim(), KEEPS_ACCENTS).text;
            match (1..=MAX_WORD_CHARS).contains(&pattern.trim().chars().count()) {
                true => Ok(pattern),
                false => Err(format!(
                    "{} is not 1 to {MAX_WORD_CHARS} characters, besides a `*` at either end",
                    quoted(word)
                )),
            }
        };
        let patterns = written.iter().map(pattern).collect::<Result<Vec<_>, _>>()?;
        let finder = (!patterns.is_empty()).then(|| AhoCorasick::new(patterns));
        Ok(Self { written, finder: finder.transpose().map_err(|error| error.to_string())? })
    }
}

impl<const KEEPS_ACCENTS: bool> PartialEq for WordList<KEEPS_ACCENTS> {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl<const KEEPS_ACCENTS: bool> Serialize for WordList<KEEPS_ACCENTS> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.written.serialize(serializer)
    }
}

impl<const KEEPS_ACCENTS: bool> JsonSchema for WordList<KEEPS_ACCENTS> {
    fn schema_name() -> Cow<'static, str> {
        "Words".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "array", "items": { "type": "string" } })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(words: &[&str], allowed: &[&str], text: &str) -> Text {
        let config = serde_json::json!({ "words": words, "allowed_words": allowed });
        serde_json::from_value::<ModerationConfig>(config).unwrap().mask(text).unwrap_or(text.into())
    }

    #[test]
    fn a_word_is_caught_however_it_is_dressed() {
        for (text, wanted) in [
            ("darn", "****"),
            ("Oh, DÁRN!", "Oh, ****!"),
            ("da\u{301}rn it", "**** it"),
            ("ｄａｒｎ", "****"),
            ("d\u{200b}a\u{ad}r\u{200d}n", "****"),
            ("darn99 x_darn_x", "****99 x_****_x"),
            ("SON  of a\nGun.", "***  ** *\n***."),
            ("STRASSE, Straße", "*******, ******"),
            ("hecking heck", "******* ****"),
            ("a$$", "***"),
            ("你这个笨蛋啊", "你这个**啊"),
            ("ДУРАК!", "*****!"),
        ] {
            assert_eq!(
                masked(&["darn", "heck*", "son of a gun", "straße", "a$$", "笨蛋", "дурак"], &[], text),
                wanted
            );
        }
    }

    #[test]
    fn innocent_words_are_left_alone() {
        let (words, allowed) =
            (["ass", "heck*", "ano", "69", "a$$", "はか", "草"], ["heckle", "año", "草莓"]);
        for text in
            ["a classic assassin", "check", "Heckle", "AÑO", "an\u{303}o", "1969", "ばか", "草莓", "", "ǆ ﷺ"]
        {
            assert_eq!(masked(&words, &allowed, text), text);
        }
        assert_eq!(masked(&words, &allowed, "heckle hecks año ano 草莓草"), "heckle ***** año *** 草莓*");
    }

    #[test]
    fn a_list_has_limits() {
        for words in
            [vec!["*".to_owned()], vec![" ".into()], vec!["a".repeat(101)], vec!["a".into(); MAX_WORDS + 1]]
        {
            assert!(Words::try_from(words).is_err());
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn no_caught_word_is_left(text in "[aAbß sﬃf1½笨\u{301}\u{200b}]{0,24}") {
            let words = ["*ab*", "ss", "f*", "2", "笨"];
            let once = masked(&words, &[], &text);
            proptest::prop_assert!(!Folded::of(&once, false).text.contains("ab") && !once.contains('笨'), "{once}");
        }
    }
}
