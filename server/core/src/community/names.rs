//! Which user names are allowed, and which count as the same.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

use crate::refusal::{Code, Refusal};
use crate::value::Text;

const MAX_NAME_CHARS: usize = 64;

/// Characters that show as nothing, or reorder the text around them. Joiners are left alone, as
/// emoji and several scripts need them.
pub(super) fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{200b}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
}

/// The rest of what Unicode has as ignorable: joiners, direction marks, variation selectors, fillers and tags. A name
/// may have them, but they do not make it another.
pub(super) fn is_silent(c: char) -> bool {
    matches!(
        c,
        '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{3164}' | '\u{ffa0}'
    ) || matches!(c, '\u{180b}'..='\u{180f}' | '\u{200c}'..='\u{200f}' | '\u{fe00}'..='\u{fe0f}')
        || matches!(c, '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

pub fn tidy(name: &str) -> Result<Text, Refusal> {
    let name: Text = name.trim().nfc().take(MAX_NAME_CHARS + 1).collect();
    let shown = name.trim_matches(is_silent);
    let is_padded = shown.is_empty() || shown != shown.trim();
    if is_padded || name.chars().count() > MAX_NAME_CHARS || name.contains(is_invisible) {
        return Err(Code::BAD_REQUEST
            .because(format!("a name has 1 to {MAX_NAME_CHARS} characters, all of them visible")));
    }
    Ok(name)
}

/// Equal for names that differ only in case, normal form or characters that do not show.
pub fn folded(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    let letters = name.chars().filter(|&c| !is_silent(c));
    letters.nfkd().default_case_fold().nfkc().collect()
}
