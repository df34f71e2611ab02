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

pub fn tidy(name: &str) -> Result<Text, Refusal> {
    let name: Text = name.trim().nfc().take(MAX_NAME_CHARS + 1).collect();
    if folded(&name).is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(is_invisible) {
        return Err(Code::BAD_REQUEST
            .because(format!("a name has 1 to {MAX_NAME_CHARS} characters, all of them visible")));
    }
    Ok(name)
}

/// Equal for names that differ only in case, normal form, joiners or direction marks.
pub fn folded(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    let letters = name.chars().filter(|c| !matches!(c, '\u{200c}'..='\u{200f}'));
    letters.nfkd().default_case_fold().nfkc().collect()
}
