//! A recording's outer form: a signature, a format number, and a chain of compressed, checksummed blocks.
//!
//! A block is its data's length, its data's CRC-32, the CRC-32 of those eight bytes, and then the data,
//! deflated. The length has a checksum of its own, so that a damaged one is not taken for a file that was
//! cut off. Each data checksum goes on from the one before, so that a missing block is noticed too.

use std::io::{self, Read};

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use serde::{Deserialize, Serialize};

use crate::value::Text;

const SIGNATURE: &[u8; 12] = b"INNKEEP-REC\n";
const FORMAT: u32 = 1;
/// Before it is compressed.
pub const MAX_BLOCK_BYTES: usize = 256 << 20;
const MAX_LABEL_BYTES: usize = 64 << 10;
const FASTEST: u8 = 1;

/// The first block: what a list of recordings shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub zone: Text,
    pub room: u64,
    pub name: Text,
    pub extension: Option<Text>,
    /// Since 1970.
    pub started_ms: u64,
    /// The version of Innkeep that wrote it.
    pub server: Text,
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("this is not an Innkeep recording")]
    Foreign,
    #[error(
        "this recording has format {0}, and this Innkeep reads format {FORMAT}; replay it with a newer one"
    )]
    Newer(u32),
    #[error("this recording was cut off before the room's start was written")]
    Empty,
    #[error("this recording is damaged: {0}")]
    Damaged(String),
    #[error("{0}")]
    Io(#[from] io::Error),
}

/// How far a file has been written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chain(u32);

impl Chain {
    /// Gives the first bytes of a file.
    pub fn begin(label: &Label) -> (Self, Vec<u8>) {
        let mut chain = Self::default();
        let block = chain.block(&crate::value::codec::to_msgpack(label));
        (chain, [SIGNATURE.as_slice(), &FORMAT.to_le_bytes(), &block].concat())
    }

    /// Gives the next bytes of the file. `entries` are whole, and [`MAX_BLOCK_BYTES`] at most.
    pub fn block(&mut self, entries: &[u8]) -> Vec<u8> {
        let data = compress_to_vec(entries, FASTEST);
        let head = [(data.len() as u32).to_le_bytes(), self.extend(&data).to_le_bytes()].concat();
        [head.as_slice(), &crc32fast::hash(&head).to_le_bytes(), &data].concat()
    }

    fn extend(&mut self, data: &[u8]) -> u32 {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.0);
        hasher.update(data);
        self.0 = hasher.finalize();
        self.0
    }
}

/// Reads a file a block at a time.
pub struct Blocks<R> {
    source: R,
    chain: Chain,
    offset: u64,
}

impl<R: Read> Blocks<R> {
    pub fn open(source: R) -> Result<(Label, Self), Unreadable> {
        let mut blocks = Self { source, chain: Chain::default(), offset: 0 };
        let start = blocks.take(SIGNATURE.len() + 4)?;
        let Some(format) = start.strip_prefix(SIGNATURE).and_then(|rest| rest.try_into().ok()) else {
            return Err(Unreadable::Foreign);
        };
        match u32::from_le_bytes(format) {
            FORMAT => {}
            0 => return Err(Unreadable::Foreign),
            newer => return Err(Unreadable::Newer(newer)),
        }
        let label = blocks.next_within(MAX_LABEL_BYTES)?.ok_or(Unreadable::Empty)?;
        let label = rmp_serde::from_slice(&label).map_err(|error| Unreadable::Damaged(error.to_string()))?;
        Ok((label, blocks))
    }

    /// `None` at the end of the file, even if that is in the middle of a block.
    pub(super) fn next(&mut self) -> Result<Option<Vec<u8>>, Unreadable> {
        self.next_within(MAX_BLOCK_BYTES)
    }

    fn next_within(&mut self, max_bytes: usize) -> Result<Option<Vec<u8>>, Unreadable> {
        let offset = self.offset;
        let damaged = |what: &str| Unreadable::Damaged(format!("the block at byte {offset} {what}"));
        let head = self.take(12)?;
        let &[length, data_sum, head_sum] = head.as_chunks::<4>().0 else { return Ok(None) };
        if crc32fast::hash(&head[..8]).to_le_bytes() != head_sum {
            // After a power cut, a file may have grown without the bytes that it grew for.
            let is_blank = head == [0; 12] && self.is_rest_blank()?;
            return if is_blank { Ok(None) } else { Err(damaged("fails its checksum")) };
        }
        let length = u32::from_le_bytes(length) as usize;
        // What cannot be compressed grows a little.
        if length > max_bytes + max_bytes / 2 {
            return Err(damaged("is too large"));
        }
        let data = self.take(length)?;
        if data.len() < length {
            return Ok(None);
        }
        if self.chain.extend(&data).to_le_bytes() != data_sum {
            return Err(damaged("fails its checksum"));
        }
        decompress_to_vec_with_limit(&data, max_bytes).map(Some).map_err(|_| damaged("cannot be unpacked"))
    }

    fn is_rest_blank(&mut self) -> io::Result<bool> {
        loop {
            let bytes = self.take(1 << 16)?;
            if bytes.is_empty() || bytes.iter().any(|&byte| byte != 0) {
                return Ok(bytes.is_empty());
            }
        }
    }

    /// Fewer at the end of the file.
    fn take(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.offset += self.source.by_ref().take(count as u64).read_to_end(&mut bytes)? as u64;
        Ok(bytes)
    }
}
