//! What is wrong in a file that a user wrote, and where.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    /// Relative to the game folder, with forward slashes.
    pub file: String,
    /// From 1. A fault of the whole file is on line 1.
    pub line: usize,
    pub cause: String,
}

impl Fault {
    pub fn new(file: &str, line: usize, cause: impl Into<String>) -> Self {
        Self { file: file.to_owned(), line: line.max(1), cause: cause.into() }
    }

    pub fn at_byte(file: &str, text: &str, offset: usize, cause: impl Into<String>) -> Self {
        let line_ends = text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Self::new(file, line_ends + 1, cause)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.cause)
    }
}

impl std::error::Error for Fault {}

/// Finds the line of an offset, for a reader that asks often.
pub(crate) struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    pub fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset) + 1
    }
}

/// The text of a user's file: UTF-8 unless a byte order mark says UTF-16, with `\n` line ends.
pub fn text_of(file: &str, bytes: &[u8]) -> Result<String, Fault> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        return Err(Fault::at_byte(file, &text, offset, "this is not UTF-8 text; save the file as UTF-8"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// `; did you mean …?` if one of `known` is close to `given`, and otherwise nothing.
pub fn did_you_mean<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_COMPARED_BYTES: usize = 128;
    let given = given[..given.floor_char_boundary(MAX_COMPARED_BYTES)].to_lowercase();
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&given, &name.to_lowercase()), name));
    let nearest = scored.filter(|&(score, _)| score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map_or_else(String::new, |(_, name)| format!("; did you mean `{name}`?"))
}
