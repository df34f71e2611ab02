//! Writes text as the file that it replaces was written: encoding, byte order mark and line ends.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// A file with mixed line ends gets the kind that it has most of.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let (old, ..) = UTF_8.decode(original);
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if old.replace("\r\n", "\n").replace('\r', "\n") == text && !old.contains(char::REPLACEMENT_CHARACTER) {
        return original.to_vec();
    }
    let both = old.matches("\r\n").count();
    let ends =
        [("\r", old.matches('\r').count() - both), ("\r\n", both), ("\n", old.matches('\n').count() - both)];
    let line_end = ends.into_iter().max_by_key(|&(_, count)| count).map_or("\n", |(end, _)| end);
    let text = text.replace('\n', line_end);

    let Some((encoding, _)) = Encoding::for_bom(original) else { return text.into_bytes() };
    let text = format!("\u{feff}{text}");
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.into_bytes()
    }
}
