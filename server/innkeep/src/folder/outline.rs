//! What is known of an extension's files without their contents, worked out once for each change.

use innkeep_core::extension::Version;

use super::bundle::Bundle;
use super::edit::Revision;

#[derive(Debug)]
pub struct Outline {
    pub version: Version,
    /// In path order.
    pub files: Vec<FileOutline>,
}

#[derive(Debug)]
pub struct FileOutline {
    /// From the game folder.
    pub path: String,
    pub bytes: usize,
    pub revision: Revision,
}

impl Outline {
    pub fn of(bundle: &Bundle) -> Self {
        let outline = |(path, bytes): (&String, &Vec<u8>)| FileOutline {
            path: path.clone(),
            bytes: bytes.len(),
            revision: Revision::of(bytes),
        };
        Self { version: bundle.version(), files: bundle.files.iter().map(outline).collect() }
    }
}
