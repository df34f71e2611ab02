//! A file's bytes as text for an editor, and back in the form that its author's own editor chose.

use innkeep_core::fault::text_of;

/// A longer file is not shown.
const MAX_SHOWN_BYTES: usize = 2 << 20;

/// With `\n` line ends. `None` if the file is too long, or no text.
pub(super) fn shown(bytes: &[u8]) -> Option<String> {
    (bytes.len() <= MAX_SHOWN_BYTES).then(|| text_of("", bytes).ok())?.filter(|text| !text.contains('\0'))
}

/// Keeps the encoding, the byte order mark and the line ends that `old` has.
pub(super) fn written_like(old: &[u8], text: &str) -> Vec<u8> {
    let has = |part: &[u8]| old.windows(part.len()).any(|window| window == part);
    let text = match has(b"\r\n") || has(b"\r\0\n") {
        true => text.replace("\r\n", "\n").replace('\n', "\r\n"),
        false => text.to_owned(),
    };
    let marked = || format!("\u{feff}{}", text.trim_start_matches('\u{feff}'));
    match old {
        [0xef, 0xbb, 0xbf, ..] => marked().into_bytes(),
        [0xff, 0xfe, ..] => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_is_saved_unchanged_gives_the_same_bytes() {
        let files: [&[u8]; 5] = [
            b"a\nb\n",
            b"a\r\nb\r\n",
            b"\xef\xbb\xbfa\r\nb\r\n",
            b"\xff\xfea\0\r\0\n\0b\0\r\0\n\0",
            b"\xfe\xff\0a\0\n\0b\0\n",
        ];
        for bytes in files {
            assert_eq!(shown(bytes).as_deref(), Some("a\nb\n"));
            assert_eq!(written_like(bytes, "a\nb\n"), bytes);
        }
        assert_eq!(shown(b"\x89PNG\r\n"), None);
    }
}
