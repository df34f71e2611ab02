//! What lies behind the gate: this process's sled, or a cluster's Valkey.

use std::sync::Arc;

use innkeep_core::store::StoreError;
use itertools::Either;
use sled::IVec;

use crate::gate::Stored;
use crate::key::{Key, Span};
use crate::valkey::Valkey;

pub enum Disk {
    Sled(sled::Db),
    Valkey(Arc<Valkey>),
}

impl Disk {
    pub fn valkey(&self) -> Option<&Arc<Valkey>> {
        if let Self::Valkey(valkey) = self { Some(valkey) } else { None }
    }

    pub fn get(&self, key: &Key) -> Result<Stored, StoreError> {
        match self {
            Self::Sled(sled) => sled.get(key).map_err(failed),
            Self::Valkey(valkey) => valkey.get(key),
        }
    }

    /// `wanted` is about how many entries will be read.
    pub fn range(
        &self,
        span: Span,
        is_backward: bool,
        wanted: usize,
    ) -> impl Iterator<Item = Result<(Key, Stored), StoreError>> + use<> {
        match self {
            Self::Sled(sled) => {
                let range = sled.range(span);
                let entries = if is_backward { Either::Left(range.rev()) } else { Either::Right(range) };
                let read =
                    |entry: sled::Result<(IVec, IVec)>| entry.map(|(key, bytes)| (Key(key), Some(bytes)));
                Either::Left(entries.map(move |entry| read(entry).map_err(failed)))
            }
            Self::Valkey(valkey) => Either::Right(valkey.range(span, is_backward, wanted)),
        }
    }
}

pub fn failed(error: sled::Error) -> StoreError {
    StoreError::Failed(error.to_string())
}
