//! Turns a room's sections into the parts that have changed, and parts back into sections.
//!
//! A section's part is its depth and its bytes. If those are too many, they are cut into chunks at
//! places that their content picks, so that an insertion moves no other cut, and the chunks' digests
//! stand in for them, one level deeper.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use fastcdc::v2020::FastCDC;
use sha2::{Digest as _, Sha256};

use super::codec::{Reader, Stored, decode};
use super::{FORMAT, HEADER_PREFIX, Parts, Save, Unreadable};
use crate::value::Text;

const HEAD: &str = "h";
const MIN_CHUNK_BYTES: usize = 2 << 10;
const USUAL_CHUNK_BYTES: usize = 8 << 10;
pub(super) const MAX_CHUNK_BYTES: usize = 64 << 10;
const MAX_UNCUT_BYTES: usize = 16 << 10;

/// The start of a SHA-256, since players choose much of what is hashed.
type Digest = [u8; 16];

fn digest(name: &str, bytes: &[u8]) -> Digest {
    let hash = Sha256::new().chain_update(name).chain_update([0]).chain_update(bytes).finalize();
    std::array::from_fn(|index| hash[index])
}

/// A chunk's digest, and how often it came before in its section.
type Chunk = (Digest, u32);

fn add_chunk(chunks: &mut BTreeSet<Chunk>, digest: Digest) -> Chunk {
    let repeats = chunks.range((digest, 0)..=(digest, u32::MAX)).next_back().map_or(0, |(_, last)| last + 1);
    chunks.insert((digest, repeats));
    (digest, repeats)
}

fn chunk_name(section: &str, (digest, repeats): Chunk) -> String {
    format!("{section}/{:032x}.{repeats}", u128::from_be_bytes(digest))
}

#[derive(Default)]
struct Entry {
    digest: Digest,
    chunks: BTreeSet<Chunk>,
}

/// What is stored of a room. It is blank if nothing is, or if nobody knows what is.
#[derive(Default)]
pub(crate) struct Ledger {
    entries: BTreeMap<Text, Entry>,
    /// The XOR of the digests of the header's sections, and of the others'.
    sums: [u128; 2],
}

impl Ledger {
    /// The ledger takes the draft as stored. If it is not, the ledger must be replaced by a blank one.
    pub fn draft(&mut self) -> Draft<'_> {
        let save = Save { replaces_all: self.entries.is_empty(), parts: BTreeMap::new() };
        Draft { save, ledger: self, names: BTreeSet::new() }
    }

    /// Gives what was there.
    fn replace(&mut self, name: &str, entry: Option<Entry>) -> Option<Entry> {
        let number =
            |entry: &Option<Entry>| entry.as_ref().map_or(0, |entry| u128::from_le_bytes(entry.digest));
        let new = number(&entry);
        let old = match entry {
            Some(entry) => self.entries.insert(name.into(), entry),
            None => self.entries.remove(name),
        };
        self.sums[usize::from(!name.starts_with(HEADER_PREFIX))] ^= new ^ number(&old);
        old
    }
}

pub(crate) struct Draft<'a> {
    ledger: &'a mut Ledger,
    save: Save,
    /// Of the sections that were put, changed or not.
    names: BTreeSet<Text>,
}

impl Draft<'_> {
    /// A section without bytes is none.
    pub fn put(&mut self, name: &str, mut bytes: Vec<u8>) {
        self.names.insert(name.into());
        let new = (!bytes.is_empty()).then(|| digest(name, &bytes));
        if self.ledger.entries.get(name).map(|old| old.digest) == new {
            return;
        }
        let old = self.ledger.replace(name, None).unwrap_or_default();
        let (mut chunks, mut depth) = (BTreeSet::new(), 0);
        while bytes.len() > MAX_UNCUT_BYTES {
            let whole = take(&mut bytes);
            for cut in FastCDC::new(&whole, MIN_CHUNK_BYTES, USUAL_CHUNK_BYTES, MAX_CHUNK_BYTES) {
                let content = &whole[cut.offset..][..cut.length];
                let chunk = add_chunk(&mut chunks, digest("", content));
                bytes.extend(chunk.0);
                if !old.chunks.contains(&chunk) {
                    self.save.parts.insert(chunk_name(name, chunk), Some(content.to_vec()));
                }
            }
            depth += 1;
        }
        bytes.insert(0, depth);
        self.save.parts.extend(old.chunks.difference(&chunks).map(|&chunk| (chunk_name(name, chunk), None)));
        self.save.parts.insert(name.to_owned(), new.map(|_| bytes));
        self.ledger.replace(name, new.map(|digest| Entry { digest, chunks }));
    }

    /// Removes every section that was not put.
    pub fn remove_others(&mut self) {
        let others = self.ledger.entries.keys().filter(|name| !self.names.contains(*name));
        others.cloned().collect::<Vec<_>>().iter().for_each(|name| self.put(name, Vec::new()));
    }

    pub fn has_changes(&self) -> bool {
        !self.save.parts.is_empty()
    }

    /// `head` is small, and holds what is worth no commit of its own, such as the time.
    pub fn finish(mut self, head: &[u8]) -> Save {
        let mut part = vec![FORMAT];
        self.ledger.sums.iter().for_each(|sum| sum.to_le_bytes().write(&mut part));
        part.extend(head);
        part.extend(crc32fast::hash(&part).to_le_bytes());
        self.save.parts.insert(HEAD.to_owned(), Some(part));
        self.save
    }
}

/// Sections that are known to be as they were written, with none missing.
pub(crate) struct Sections<'a> {
    head: &'a [u8],
    bytes: BTreeMap<&'a str, Vec<u8>>,
    pub ledger: Ledger,
}

impl<'a> Sections<'a> {
    pub fn of_room(parts: &'a Parts) -> Result<Self, Unreadable> {
        Self::gather(parts, false)
    }

    pub(super) fn of_header(parts: &'a Parts) -> Result<Self, Unreadable> {
        Self::gather(parts, true)
    }

    fn gather(parts: &'a Parts, header_only: bool) -> Result<Self, Unreadable> {
        let (sums, head) = open_head(part(parts, HEAD)?)?;
        let mut sections = Self { head, bytes: BTreeMap::new(), ledger: Ledger::default() };
        let names = parts.keys().filter(|name| *name != HEAD && !name.contains('/'));
        for name in names.filter(|name| !header_only || name.starts_with(HEADER_PREFIX)) {
            let (bytes, chunks) = join(parts, name)?;
            sections.ledger.replace(name, Some(Entry { digest: digest(name, &bytes), chunks }));
            sections.bytes.insert(name, bytes);
        }
        let found = sections.ledger.sums;
        if found[0] != sums[0] || (!header_only && found[1] != sums[1]) {
            return Err(Unreadable::because("a part is missing, or is not as it was written"));
        }
        Ok(sections)
    }

    pub fn head(&self) -> Reader<'a> {
        Reader::new(self.head)
    }

    pub fn get(&self, name: &str) -> Result<&[u8], Unreadable> {
        self.bytes.get(name).map(Vec::as_slice).ok_or_else(|| missing(name))
    }

    pub fn decode<T: Stored>(&self, name: &str) -> Result<T, Unreadable> {
        decode(self.get(name)?)
    }

    pub fn starting_with(&self, prefix: &str) -> impl Iterator<Item = (&str, &[u8])> {
        let all = self.bytes.iter().map(|(name, bytes)| (*name, bytes.as_slice()));
        all.filter(move |(name, _)| name.starts_with(prefix))
    }
}

fn missing(name: &str) -> Unreadable {
    Unreadable::because(format!("the part {} is missing", crate::refusal::quoted(name)))
}

fn part<'a>(parts: &'a Parts, name: &str) -> Result<&'a [u8], Unreadable> {
    parts.get(name).map(Vec::as_slice).ok_or_else(|| missing(name))
}

/// Gives the sums, and what follows them.
fn open_head(part: &[u8]) -> Result<([u128; 2], &[u8]), Unreadable> {
    let damaged = || Unreadable::because("its head is not as it was written");
    let checked = part.split_last_chunk().filter(|(body, sum)| crc32fast::hash(body).to_le_bytes() == **sum);
    match checked.and_then(|(body, _)| body.split_first()).ok_or_else(damaged)? {
        (&FORMAT, rest) => {
            let (of_header, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
            let (of_others, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
            Ok(([*of_header, *of_others].map(u128::from_le_bytes), rest))
        }
        (&format, _) if format > FORMAT => Err(Unreadable::Newer { format }),
        _ => Err(damaged()),
    }
}

/// A chunk is used once, so a section is never larger than its parts.
fn join(parts: &Parts, name: &str) -> Result<(Vec<u8>, BTreeSet<Chunk>), Unreadable> {
    let (&depth, bytes) = part(parts, name)?.split_first().ok_or_else(|| missing(name))?;
    let (mut bytes, mut chunks) = (bytes.to_vec(), BTreeSet::new());
    for _ in 0..depth {
        let list = take(&mut bytes);
        let mut list = Reader::new(&list);
        while !list.is_empty() {
            bytes.extend_from_slice(part(parts, &chunk_name(name, add_chunk(&mut chunks, list.take()?)))?);
        }
    }
    Ok((bytes, chunks))
}
