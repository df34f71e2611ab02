//! The contents of one extension's kept files: each once, under its hash, in pieces.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use innkeep_core::value::Value;
use innkeep_store::Database;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// So that a large file is many ordinary values.
const PIECE_BYTES: usize = 96 << 10;

/// Records to write together. `Null` deletes.
pub(super) type Batch = BTreeMap<String, Value>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(super) struct Blob {
    hash: String,
    pub bytes: usize,
}

/// A version's files, by path. It is kept as a blob too, since a long one is too much for one record.
pub(super) type Manifest = BTreeMap<String, Blob>;

impl Blob {
    pub fn of(content: &[u8]) -> Self {
        Self { hash: URL_SAFE_NO_PAD.encode(Sha256::digest(content)), bytes: content.len() }
    }
}

pub(super) struct Contents<'a> {
    pub database: &'a Database,
    pub prefix: String,
}

impl Contents<'_> {
    pub fn read(&self, blob: &Blob) -> anyhow::Result<Vec<u8>> {
        let mut content = Vec::with_capacity(blob.bytes);
        for key in self.keys(blob) {
            let Value::Bytes(piece) = self.database.record(&key)? else {
                bail!("the record {key} is missing")
            };
            content.extend(piece);
        }
        ensure!(Blob::of(&content) == *blob, "the records under {}{} are damaged", self.prefix, blob.hash);
        Ok(content)
    }

    pub fn manifest(&self, blob: &Blob) -> anyhow::Result<Manifest> {
        serde_json::from_slice(&self.read(blob)?).context("a kept version's list of files is damaged")
    }

    /// All that a version needs, its manifest included.
    pub fn needed_by(&self, manifest: &Blob) -> anyhow::Result<BTreeSet<Blob>> {
        Ok(self.manifest(manifest)?.into_values().chain([manifest.clone()]).collect())
    }

    pub fn add(&self, batch: &mut Batch, blob: &Blob, content: &[u8]) {
        batch.extend(
            self.keys(blob).zip(content.chunks(PIECE_BYTES).map(|piece| Value::Bytes(piece.to_vec()))),
        );
    }

    pub fn remove(&self, batch: &mut Batch, blob: &Blob) {
        batch.extend(self.keys(blob).map(|key| (key, Value::Null)));
    }

    fn keys(&self, blob: &Blob) -> impl Iterator<Item = String> {
        (0..blob.bytes.div_ceil(PIECE_BYTES))
            .map(move |piece| format!("{}{}/{piece}", self.prefix, blob.hash))
    }
}
