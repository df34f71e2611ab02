//! Recordings: whole files, and the entries inside a block that is sound.

use innkeep_core::replay::{Blocks, Chain, Wishes, replay};

use crate::bare::Bare;

/// The signature and the format's number.
const FILE_START: usize = 16;
const BLOCK_HEAD: usize = 12;

/// Only the first, of a room without a script, is replayed past its opening.
const RECORDINGS: [&[u8]; 3] = [
    include_bytes!("../seeds/relay.rec"),
    include_bytes!("../../server/script/tests/recordings/format-1-lua-opened.rec"),
    include_bytes!("../../server/script/tests/recordings/format-1-rhai-restored.rec"),
];

pub fn file(bytes: &[u8]) {
    replay(bytes, &Bare, Wishes::default()).ok();
}

pub fn entries(bytes: &[u8]) {
    let (label, _) = Blocks::open(RECORDINGS[0]).expect("a seed is a recording");
    let (mut chain, start) = Chain::begin(&label);
    file(&[start, chain.block(bytes)].concat());
}

pub fn file_seeds() -> Vec<Vec<u8>> {
    RECORDINGS.map(Vec::from).into()
}

pub fn entry_seeds() -> Vec<Vec<u8>> {
    RECORDINGS.map(|file| blocks(file)[1..].concat()).into()
}

fn blocks(file: &[u8]) -> Vec<Vec<u8>> {
    let (mut rest, mut blocks) = (&file[FILE_START..], Vec::new());
    while let Some(&length) = rest.first_chunk() {
        let data;
        (data, rest) = rest[BLOCK_HEAD..].split_at(u32::from_le_bytes(length) as usize);
        blocks.push(miniz_oxide::inflate::decompress_to_vec(data).expect("a seed is sound"));
    }
    blocks
}
