//! Snapshots: as they are stored, and with their checksums put right so that damage gets past those.

use innkeep_core::room::{Now, Room, Setup};
use innkeep_core::snapshot::{FORMAT, HEADER_PREFIX, Header, Parts, forget_keys, from_blob, to_blob};
use sha2::{Digest, Sha256};

use crate::bare::Bare;

const HEAD: &str = "h";
/// The format and the two sums.
const HEAD_START: usize = 1 + 2 * size_of::<u128>();
const CRC_BYTES: usize = 4;

/// The first has a section in chunks. The others are of rooms of the example games, with players in them.
const SNAPSHOTS: [&[u8]; 3] = [
    include_bytes!("../../server/script/tests/script/snapshots/format-1.bin"),
    include_bytes!("../seeds/arena.snapshot"),
    include_bytes!("../seeds/dungeon.snapshot"),
];

pub fn blob(bytes: &[u8]) {
    let Ok(mut parts) = from_blob(bytes) else { return };
    Header::read(&parts).ok();
    forget_keys(&mut parts).ok();
    if let Ok(mut room) =
        Room::from_blob(bytes, Setup::default(), Box::new(Bare), Box::new(Bare), Now::default())
    {
        room.dump();
        room.snapshot();
    }
}

/// The input is a blob of uncut sections without their depth, and of a head without its format and sums.
pub fn sections(bytes: &[u8]) {
    let Ok(mut parts) = from_blob(bytes) else { return };
    let rest_of_head = parts.remove(HEAD).unwrap_or_default();
    let mut sums = [0u128; 2];
    for (name, section) in &mut parts {
        let hash = Sha256::new().chain_update(name).chain_update([0]).chain_update(&*section).finalize();
        sums[usize::from(!name.starts_with(HEADER_PREFIX))] ^=
            u128::from_le_bytes(hash[..16].try_into().unwrap());
        section.insert(0, 0);
    }
    let mut head = [&[FORMAT][..], &sums[0].to_le_bytes(), &sums[1].to_le_bytes(), &rest_of_head].concat();
    head.extend(crc32fast::hash(&head).to_le_bytes());
    parts.insert(HEAD.into(), head);
    blob(&to_blob(&parts));
}

pub fn blob_seeds() -> Vec<Vec<u8>> {
    SNAPSHOTS.map(Vec::from).into()
}

pub fn section_seeds() -> Vec<Vec<u8>> {
    SNAPSHOTS.map(|blob| to_blob(&unsealed(&from_blob(blob).expect("a seed is a snapshot")))).into()
}

fn unsealed(parts: &Parts) -> Parts {
    let section = |name: &str, part: &[u8]| match part {
        _ if name == HEAD => part[HEAD_START..part.len() - CRC_BYTES].to_vec(),
        [0, section @ ..] => section.to_vec(),
        _ => (part[1..].as_chunks().0.iter())
            .flat_map(|&digest| parts[&format!("{name}/{:032x}.0", u128::from_be_bytes(digest))].clone())
            .collect(),
    };
    let sections = parts.iter().filter(|(name, _)| !name.contains('/'));
    sections.map(|(name, part)| (name.clone(), section(name, part))).collect()
}
