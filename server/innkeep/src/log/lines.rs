//! One log file, read by lines in either direction and searched by halving. It relies on the order of
//! its records, and passes over whatever else the file holds.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};

use super::record::{Level, Stamp};

/// Reading starts small, for a seek that needs one line, and doubles up to the larger.
const BLOCK_BYTES: Range<u64> = 4 << 10..256 << 10;
/// No record is this long.
const MAX_LINE_BYTES: usize = 64 << 10;
/// A file with no record this near its start is no log.
const MAX_FOREIGN_START_BYTES: u64 = 1 << 20;

/// A line that begins as a record does. The rest may be torn off.
pub(super) struct Line<'a> {
    pub stamp: Stamp<'a>,
    pub level: Level,
    pub json: &'a [u8],
    offset: u64,
}

impl<'a> Line<'a> {
    fn parse(json: &'a [u8], offset: u64) -> Option<Self> {
        let rest = json.strip_prefix(b"{\"seq\":")?;
        let (seq, rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
        let (time, rest) =
            rest.strip_prefix(b",\"time\":\"")?.split_at_checked("2000-01-01T00:00:00.000Z".len())?;
        let level = match rest.strip_prefix(b"\",\"level\":\"")?.first()? {
            b'd' => Level::Debug,
            b'i' => Level::Info,
            b'w' => Level::Warn,
            _ => Level::Error,
        };
        let stamp = Stamp { seq: str::from_utf8(seq).ok()?.parse().ok()?, time: str::from_utf8(time).ok()? };
        Some(Self { stamp, level, json, offset })
    }
}

/// Stays the same file if it is renamed or deleted. What is appended after it was opened is not seen.
pub(super) struct LogFile {
    file: File,
    pub length: u64,
}

impl LogFile {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { length: file.metadata()?.len(), file })
    }

    pub fn first<T>(&self, read: impl Fn(Stamp) -> T) -> io::Result<Option<T>> {
        let start = 0..self.length.min(MAX_FOREIGN_START_BYTES);
        Ok(self.forwards(start, |line| ControlFlow::Break(read(line.stamp)))?.break_value())
    }

    /// The offset between the lines that are `earlier` and the rest.
    pub fn partition(&self, earlier: impl Fn(Stamp) -> bool) -> io::Result<u64> {
        // Lines that start before `low` are earlier, and those that start from `high` on are not.
        let (mut low, mut high) = (0, self.length);
        while low < high {
            let middle = low + (high - low) / 2;
            let next = self.forwards(middle..self.length, |line| {
                let end = line.offset + line.json.len() as u64 + 1;
                ControlFlow::Break(earlier(line.stamp).then_some(end))
            })?;
            match next.break_value().flatten() {
                Some(end) => low = end,
                None => high = middle,
            }
        }
        Ok(low)
    }

    /// The range may start in mid-line: quotes in a message are escaped, so no part of one reads as a record.
    pub fn forwards<T>(
        &self,
        mut range: Range<u64>,
        mut visit: impl FnMut(Line) -> ControlFlow<T>,
    ) -> io::Result<ControlFlow<T>> {
        let (mut unfinished, mut block_bytes) = (Vec::new(), BLOCK_BYTES.start);
        while !range.is_empty() {
            let end = range.end.min(range.start + block_bytes);
            let offset = range.start - unfinished.len() as u64;
            unfinished.extend(self.read(range.start..end)?);
            let mut start = 0;
            for newline in memchr::memchr_iter(b'\n', &unfinished) {
                if let Some(line) = Line::parse(&unfinished[start..newline], offset + start as u64)
                    && let ControlFlow::Break(found) = visit(line)
                {
                    return Ok(ControlFlow::Break(found));
                }
                start = newline + 1;
            }
            unfinished.drain(..start.max(unfinished.len().saturating_sub(MAX_LINE_BYTES)));
            (range.start, block_bytes) = (end, BLOCK_BYTES.end.min(2 * block_bytes));
        }
        Ok(ControlFlow::Continue(()))
    }

    /// The lines before the offset `end`, last first.
    pub fn backwards<T>(
        &self,
        mut end: u64,
        mut visit: impl FnMut(Line) -> ControlFlow<T>,
    ) -> io::Result<ControlFlow<T>> {
        let (mut unfinished, mut block_bytes) = (Vec::new(), BLOCK_BYTES.start);
        while end > 0 {
            let offset = end.saturating_sub(block_bytes);
            let mut block = self.read(offset..end)?;
            block.append(&mut unfinished);
            let mut line_end = block.len();
            let starts = memchr::memrchr_iter(b'\n', &block).map(|newline| newline + 1);
            for start in starts.chain((offset == 0).then_some(0)) {
                if let Some(line) = Line::parse(&block[start..line_end], offset + start as u64)
                    && let ControlFlow::Break(found) = visit(line)
                {
                    return Ok(ControlFlow::Break(found));
                }
                line_end = start.saturating_sub(1);
            }
            unfinished.extend(&block[..line_end.min(MAX_LINE_BYTES)]);
            (end, block_bytes) = (offset, BLOCK_BYTES.end.min(2 * block_bytes));
        }
        Ok(ControlFlow::Continue(()))
    }

    pub fn ends_in_mid_line(&self) -> io::Result<bool> {
        Ok(self.length > 0 && self.read(self.length - 1..self.length)? != b"\n")
    }

    /// Comes up short if someone has truncated the file.
    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let (mut file, length) = (&self.file, range.end - range.start);
        let mut bytes = Vec::with_capacity(length as usize);
        file.seek(SeekFrom::Start(range.start))?;
        file.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
