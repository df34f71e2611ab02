//! A file's bytes as text for an editor.

use innkeep_core::fault::text_of;

/// A longer file is not shown.
const MAX_SHOWN_BYTES: usize = 2 << 20;

/// With `\n` line ends. `None` if the file is too long, or no text.
pub(super) fn shown(bytes: &[u8]) -> Option<String> {
    (bytes.len() <= MAX_SHOWN_BYTES).then(|| text_of("", bytes).ok())?.filter(|text| !text.contains('\0'))
}

#[cfg(test)]
mod tests {
    use innkeep_core::config::toml_edits::encode_like;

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
            assert_eq!(encode_like(bytes, "a\nb\n"), bytes);
        }
        assert_eq!(shown(b"\x89PNG\r\n"), None);
    }
}
