//! The backup file, which `docs/backups.md` specifies:
//!
//! ```text
//! "innkeep backup\n"  format: u32  head: field (JSON)  gzip( item*  END )  SHA-256 of all before it
//! item:  kind: u8  the kind's names, each a field or a u64  bytes: field
//! field: length: u32  that many bytes
//! ```
//!
//! Numbers are big-endian. The head is not compressed, so that a list of backups is quick to make.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use innkeep_core::id::RoomId;
use innkeep_core::value::Text;
use innkeep_store::{Item, Place, RoomAside};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::progress::Meter;

const MAGIC: &[u8; 15] = b"innkeep backup\n";
/// Raised whenever an older build would misread a file, or miss something in it.
const FORMAT: u32 = 1;
const CHECKSUM_BYTES: u64 = 32;
const MAX_HEAD_BYTES: usize = 4096;
/// Four times what a transaction may write.
const MAX_FIELD_BYTES: usize = 64 << 20;
const BUFFER_BYTES: usize = 64 << 10;

const END: u8 = 0;
const NEXT_ID: u8 = 1;
const RECORD: u8 = 2;
const ENTRY: u8 = 3;
const ROOM_PART: u8 = 4;
const PART_ASIDE: u8 = 5;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Head {
    /// When the cut was made, in milliseconds since 1970.
    pub created_ms: i64,
    /// The version of the server that wrote it.
    pub innkeep: String,
}

impl Head {
    pub fn created(&self) -> Timestamp {
        Timestamp::from_millisecond(self.created_ms).unwrap_or_default()
    }
}

/// Each reads on from a file's name.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("is not an Innkeep backup")]
    Foreign,
    #[error("was written by a newer Innkeep (format {0}; this one reads {FORMAT}); upgrade to restore it")]
    Newer(u32),
    #[error("is damaged or cut short: {0}")]
    Damaged(String),
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
}

impl From<io::Error> for Unusable {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            _ if error.raw_os_error().is_some() => Self::Unreadable(error),
            ErrorKind::UnexpectedEof => Self::Damaged("it ends too soon".into()),
            _ => Self::Damaged(error.to_string()),
        }
    }
}

/// Sums and counts the bytes that pass, in either direction.
struct Summed<T> {
    inner: T,
    sum: Sha256,
    meter: Meter,
}

impl<T> Summed<T> {
    fn new(inner: T, meter: &Meter) -> Self {
        Self { inner, sum: Sha256::new(), meter: meter.clone() }
    }

    fn pass(&mut self, bytes: &[u8]) -> usize {
        self.sum.update(bytes);
        self.meter.add_bytes(bytes.len());
        bytes.len()
    }
}

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).map(|count| self.pass(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

impl<R: Read> Read for Summed<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.inner.read(bytes).map(|count| self.pass(&bytes[..count]))
    }
}

pub struct Writer<W: Write>(BufWriter<GzEncoder<Summed<W>>>);

impl<W: Write> Writer<W> {
    pub fn new(out: W, head: &Head, meter: &Meter) -> io::Result<Self> {
        let mut out = Summed::new(out, meter);
        out.write_all(MAGIC)?;
        out.write_all(&FORMAT.to_be_bytes())?;
        write_field(&mut out, &serde_json::to_vec(head)?)?;
        Ok(Self(BufWriter::with_capacity(BUFFER_BYTES, GzEncoder::new(out, Compression::fast()))))
    }

    pub fn put(&mut self, item: &Item) -> io::Result<()> {
        match &item.place {
            Place::NextId => self.begin(NEXT_ID, &[], &[]),
            Place::Record { key } => self.begin(RECORD, &[key], &[]),
            Place::Entry { zone, collection, key } => self.begin(ENTRY, &[zone, collection, key], &[]),
            Place::RoomPart { zone, room, part } => self.begin(ROOM_PART, &[zone, part], &[room.0]),
            Place::PartAside { aside: RoomAside { zone, room, copy }, part } => {
                self.begin(PART_ASIDE, &[zone, part], &[room.0, *copy])
            }
        }?;
        write_field(&mut self.0, &item.bytes)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.write_all(&[END])?;
        let Summed { mut inner, sum, .. } = self.0.into_inner()?.finish()?;
        inner.write_all(&sum.finalize())
    }

    fn begin(&mut self, kind: u8, names: &[&Text], numbers: &[u64]) -> io::Result<()> {
        self.0.write_all(&[kind])?;
        names.iter().try_for_each(|name| write_field(&mut self.0, name.as_bytes()))?;
        numbers.iter().try_for_each(|number| self.0.write_all(&number.to_be_bytes()))
    }
}

fn write_field(out: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    if bytes.len() > MAX_FIELD_BYTES {
        return Err(io::Error::other(format!("a stored value is over {} MiB", MAX_FIELD_BYTES >> 20)));
    }
    out.write_all(&(bytes.len() as u32).to_be_bytes())?;
    out.write_all(bytes)
}

/// What it gives can be trusted only once it has given `None`, since the checksum comes last.
pub struct Reader {
    pub head: Head,
    items: BufReader<GzDecoder<BufReader<Summed<io::Take<File>>>>>,
}

impl Reader {
    pub fn open(path: &Path, meter: &Meter) -> Result<Self, Unusable> {
        let file = File::open(path)?;
        let length = file.metadata()?.len().saturating_sub(CHECKSUM_BYTES);
        meter.expect_bytes(length);
        let mut summed = Summed::new(file.take(u64::MAX), meter);
        let head = read_head(&mut summed)?;
        let head_length = u64::MAX - summed.inner.limit();
        summed.inner.set_limit(length.saturating_sub(head_length));
        let items = GzDecoder::new(BufReader::with_capacity(BUFFER_BYTES, summed));
        Ok(Self { head, items: BufReader::with_capacity(BUFFER_BYTES, items) })
    }

    /// Hands over each item, and then checks the checksum.
    pub fn each<E: From<Unusable>>(mut self, mut take: impl FnMut(Item) -> Result<(), E>) -> Result<(), E> {
        while let Some(item) = self.item()? {
            take(item)?;
        }
        Ok(self.finish()?)
    }

    fn item(&mut self) -> Result<Option<Item>, Unusable> {
        let place = match read_array(&mut self.items)? {
            [END] => return Ok(None),
            [NEXT_ID] => Place::NextId,
            [RECORD] => Place::Record { key: self.name()? },
            [ENTRY] => Place::Entry { zone: self.name()?, collection: self.name()?, key: self.name()? },
            [ROOM_PART] => {
                Place::RoomPart { zone: self.name()?, part: self.name()?, room: RoomId(self.number()?) }
            }
            [PART_ASIDE] => {
                let (zone, part) = (self.name()?, self.name()?);
                let aside = RoomAside { zone, room: RoomId(self.number()?), copy: self.number()? };
                Place::PartAside { aside, part }
            }
            _ => return Err(damaged("an item is of no known kind")),
        };
        Ok(Some(Item { place, bytes: read_field(&mut self.items, MAX_FIELD_BYTES)? }))
    }

    fn name(&mut self) -> Result<Text, Unusable> {
        Text::from_utf8(read_field(&mut self.items, MAX_FIELD_BYTES)?)
            .map_err(|_| damaged("a name is not text"))
    }

    fn number(&mut self) -> io::Result<u64> {
        read_array(&mut self.items).map(u64::from_be_bytes)
    }

    fn finish(mut self) -> Result<(), Unusable> {
        let has_more_items = !self.items.fill_buf()?.is_empty();
        let mut rest = self.items.into_inner().into_inner();
        if has_more_items || !rest.fill_buf()?.is_empty() {
            return Err(damaged("something follows its end"));
        }
        let Summed { inner, sum, .. } = rest.into_inner();
        let written: [u8; CHECKSUM_BYTES as usize] = read_array(&mut inner.into_inner())?;
        if sum.finalize()[..] == written { Ok(()) } else { Err(damaged("its checksum is wrong")) }
    }
}

/// Says nothing of the rest of the file.
pub fn head_of(path: &Path) -> Result<Head, Unusable> {
    read_head(&mut File::open(path)?)
}

fn read_head(from: &mut impl Read) -> Result<Head, Unusable> {
    let mut magic = Vec::new();
    from.take(MAGIC.len() as u64).read_to_end(&mut magic)?;
    if magic != MAGIC {
        return Err(Unusable::Foreign);
    }
    match u32::from_be_bytes(read_array(from)?) {
        FORMAT => {}
        0 => return Err(damaged("it has no format number")),
        format => return Err(Unusable::Newer(format)),
    }
    serde_json::from_slice(&read_field(from, MAX_HEAD_BYTES)?).map_err(|_| damaged("its head is unreadable"))
}

fn read_array<const N: usize>(from: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes).map(|()| bytes)
}

fn read_field(from: &mut impl Read, limit: usize) -> Result<Vec<u8>, Unusable> {
    let length = u32::from_be_bytes(read_array(from)?) as usize;
    if length > limit {
        return Err(damaged("a length is impossible"));
    }
    let mut bytes = vec![0; length];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn damaged(cause: &str) -> Unusable {
    Unusable::Damaged(cause.into())
}
