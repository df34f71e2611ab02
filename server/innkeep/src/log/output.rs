//! Writes records to stderr and to the log files, each on a thread of its own behind a bounded queue.

use std::fs::{self, OpenOptions};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use file_rotate::compression::Compression;
use file_rotate::suffix::{AppendTimestamp, FileLimit};
use file_rotate::{ContentLimit, FileRotate};
use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};

use super::archive::CURRENT_FILE;
use super::lines::LogFile;
use super::record::{Level, Record};
use crate::settings::{LogFormat, Settings};

/// A line that finds its queue full is dropped, and counted in a later warning.
const QUEUE_LINES: usize = 16_384;
const LOSS_NOTICE_INTERVAL: Duration = Duration::from_secs(10);

/// Dropping it writes out what is still queued.
#[must_use]
pub struct Guard {
    _workers: [WorkerGuard; 2],
}

pub(super) struct Outputs {
    terminal: Queue,
    files: Queue,
    format: LogFormat,
    colour: bool,
}

pub(super) fn open(folder: &Path, settings: &Settings) -> anyhow::Result<(Outputs, Guard)> {
    let path = folder.join(CURRENT_FILE);
    // `FileRotate` keeps quiet about a file that it cannot open, so try first.
    fs::create_dir_all(folder)
        .and_then(|()| end_last_line(&path))
        .with_context(|| format!("cannot write the log file {}", path.display()))?;
    // Timestamps rather than counts: renumbering panics if someone has deleted an old file.
    let older_files = FileLimit::MaxFiles(settings.log_files.as_usize());
    let size = ContentLimit::BytesSurpassed(settings.log_file_mb.as_usize() << 20);
    let rotated = FileRotate::new(path, AppendTimestamp::default(older_files), size, Compression::None, None);

    let (terminal, terminal_worker) = Queue::spawn("terminal", io::stderr());
    let (files, files_worker) = Queue::spawn("file", rotated);
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let outputs = Outputs { terminal, files, format: settings.log_format, colour };
    Ok((outputs, Guard { _workers: [terminal_worker, files_worker] }))
}

/// A line that a crash has torn must not take the next one with it.
fn end_last_line(path: &Path) -> io::Result<()> {
    let mut file = OpenOptions::new().create(true).read(true).append(true).open(path)?;
    if LogFile::new(file.try_clone()?)?.ends_in_mid_line()? { file.write_all(b"\n") } else { Ok(()) }
}

impl Outputs {
    pub fn write(&mut self, record: &Record) {
        let json = record.json_line();
        self.files.push(&json);
        match self.format {
            // It has been on that node's terminal.
            _ if record.node.is_some() => {}
            LogFormat::Json => self.terminal.push(&json),
            LogFormat::Text => self.terminal.push(&text_line(record, self.colour)),
        }
    }

    pub fn take_loss_notice(&mut self) -> Option<String> {
        self.files.take_loss_notice().or_else(|| self.terminal.take_loss_notice())
    }
}

struct Queue {
    name: &'static str,
    writer: NonBlocking,
    reported_lines: usize,
    reported_at: Option<Instant>,
}

impl Queue {
    fn spawn(name: &'static str, output: impl Write + Send + 'static) -> (Self, WorkerGuard) {
        let builder = NonBlockingBuilder::default().lossy(true).buffered_lines_limit(QUEUE_LINES);
        let (writer, worker) = builder.thread_name(&format!("log-{name}")).finish(output);
        (Self { name, writer, reported_lines: 0, reported_at: None }, worker)
    }

    fn push(&mut self, line: &str) {
        // A lossy writer counts what it drops and reports no error.
        let _ = self.writer.write_all(line.as_bytes());
    }

    fn take_loss_notice(&mut self) -> Option<String> {
        let lost = self.writer.error_counter().dropped_lines() - self.reported_lines;
        if lost == 0 || self.reported_at.is_some_and(|at| at.elapsed() < LOSS_NOTICE_INTERVAL) {
            return None;
        }
        self.reported_lines += lost;
        self.reported_at = Some(Instant::now());
        Some(format!("the {} could not keep up with the log and missed {lost} lines", self.name))
    }
}

/// The labels come first and are quoted where needed, so neither a name nor a message can pose as one.
pub fn text_line(record: &Record, colour: bool) -> String {
    let (level, level_style) = match record.level {
        Level::Debug => ("DEBUG", "2"),
        Level::Info => ("INFO ", "32"),
        Level::Warn => ("WARN ", "33"),
        Level::Error => ("ERROR", "1;31"),
    };
    let paint = |style: &str, text: &str| match colour {
        true => format!("\x1b[{style}m{text}\x1b[0m"),
        false => text.to_owned(),
    };
    let label = |(name, value): (&str, &str)| match value.contains([' ', '"', '=', ']']) {
        true => format!("{name}={value:?}"),
        false => format!("{name}={value}"),
    };
    let labels: Vec<String> = record.labels().map(label).collect();
    let labels = if labels.is_empty() { String::new() } else { format!("[{}] ", labels.join(" ")) };
    let place = match (&record.file, record.line) {
        (Some(file), Some(line)) => format!("{file}:{line}: "),
        (Some(file), None) => format!("{file}: "),
        (None, _) => String::new(),
    };
    let (time, level, labels) = (paint("2", &record.time), paint(level_style, level), paint("2", &labels));
    format!("{time} {level} {labels}{place}{}\n", record.message)
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_name_cannot_pose_as_another_label() {
        let record = Record {
            time: "T".into(),
            level: Level::Warn,
            message: "oops".into(),
            zone: Some("arcade".into()),
            user: Some("x] room=y".into()),
            file: Some("extensions/tag.lua".into()),
            line: Some(3),
            ..Record::default()
        };
        let expected = "T WARN  [zone=arcade user=\"x] room=y\"] extensions/tag.lua:3: oops\n";
        assert_eq!(text_line(&record, false), expected);
    }

    /// Blocks until its sender is dropped.
    struct Stalled(mpsc::Receiver<()>);

    impl Write for Stalled {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            let _ = self.0.recv();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_stalled_output_loses_lines_and_says_so_once() {
        let (release, stall) = mpsc::channel();
        let (mut queue, _worker) = Queue::spawn("terminal", Stalled(stall));
        assert_eq!(queue.take_loss_notice(), None);
        (0..QUEUE_LINES + 10).for_each(|_| queue.push("line\n"));
        assert!(queue.take_loss_notice().is_some_and(|notice| notice.contains("could not keep up")));
        queue.push("line\n");
        assert_eq!(queue.take_loss_notice(), None);
        drop(release);
    }
}
