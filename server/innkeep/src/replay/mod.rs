//! Recordings on disk, and the command that runs one again. What is in them is the core's business.

mod command;
mod recorder;
mod report;
mod shelf;
mod spool;
#[cfg(test)]
mod tests;
mod writer;

pub use command::{Arguments, run};
use innkeep_core::replay::Files;
use innkeep_script::Source;
pub use recorder::{Recorder, RecordingError};
pub use shelf::Shelved;

pub fn source_of(Files { name, folder, main, files }: Files) -> Source {
    Source { name, folder, main, files }
}

fn files_of(source: &Source) -> Files {
    let Source { name, folder, main, files } = source.clone();
    Files { name, folder, main, files }
}
