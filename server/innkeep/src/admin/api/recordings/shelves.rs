//! What the API asks of one node's recordings, wherever that node is.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use innkeep_core::id::RoomId;
use innkeep_core::replay::Label;
use innkeep_core::snapshot::codec::{Stored, decode, encode};
use innkeep_core::stored_enum;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::admin::api::blocking;
use crate::admin::error::ApiError;
use crate::cluster::{Ask, NodeId};
use crate::replay::{Recorder, RecordingError, Shelved};
use crate::zone::Zones;

/// One file, which replays by itself.
#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct Recording {
    /// Its name in `recordings/` in the data folder.
    pub file: String,
    /// In a cluster, the name of the node that has it.
    node: Option<String>,
    zone: String,
    /// Such as `r.12`.
    room: String,
    room_name: String,
    /// Null for a relay room.
    extension: Option<String>,
    #[schema(format = DateTime)]
    started_at: String,
    /// When it last grew.
    #[schema(format = DateTime)]
    written_at: String,
    bytes: u64,
    /// Whether the room is still adding to it.
    running: bool,
}

impl Recording {
    pub fn on(self, node: Option<String>) -> Self {
        Self { node, ..self }
    }

    fn of((file, Shelved { label, bytes, written_at, chain }): (String, Shelved)) -> Option<Self> {
        let label = label?;
        let spell = |time: SystemTime| format!("{:.3}", Timestamp::try_from(time).unwrap_or_default());
        Some(Self {
            file,
            node: None,
            zone: label.zone.into(),
            room: RoomId(label.room).to_string(),
            room_name: label.name.into(),
            extension: label.extension.map(Into::into),
            started_at: spell(SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(label.started_ms))?),
            written_at: spell(written_at),
            bytes,
            running: chain.is_some(),
        })
    }
}

#[derive(Clone)]
pub(super) enum Request {
    /// For a page as JSON, and how many there are in all. `room` is in lower case.
    List {
        zone: Option<String>,
        room: Option<String>,
        offset: usize,
        limit: usize,
    },
    Extent(String),
    Read {
        file: String,
        start: u64,
        end: u64,
    },
    Delete(String),
}

stored_enum!(Request {
    0 => List { zone, room, offset, limit },
    1 => Extent(file),
    2 => Read { file, start, end },
    3 => Delete(file),
});

impl Request {
    fn answer(self, recorder: &Recorder) -> Result<Vec<u8>, RecordingError> {
        Ok(match self {
            Self::List { zone, room, offset, limit } => {
                let is_wanted = |label: &Label| {
                    zone.as_ref().is_none_or(|zone| *zone == label.zone)
                        && room.as_ref().is_none_or(|room| match room.parse() {
                            Ok(RoomId(id)) => id == label.room,
                            Err(()) => label.name.to_lowercase().contains(room.as_str()),
                        })
                };
                let (files, total) = recorder.list(is_wanted, offset, limit);
                let recordings = Vec::from_iter(files.into_iter().filter_map(Recording::of));
                encode(&(serde_json::json!(recordings).to_string(), total))
            }
            Self::Extent(file) => encode(&recorder.extent(&file)?),
            Self::Read { file, start, end } => encode(&Bytes::from(recorder.read(&file, start..end)?)),
            Self::Delete(file) => encode(&recorder.delete(&file)?),
        })
    }
}

#[derive(Clone)]
pub(super) struct Shelf {
    zones: Zones,
    /// `None` on a lone server.
    node: Option<NodeId>,
}

impl Shelf {
    /// Those of the nodes that answer.
    pub fn all(zones: &Zones) -> Vec<Self> {
        let Some(cluster) = zones.cluster() else { return vec![Self { zones: zones.clone(), node: None }] };
        let nodes = cluster.members.nodes().into_iter().filter(|&node| cluster.is_in_touch(node));
        nodes.map(|node| Self { zones: zones.clone(), node: Some(node) }).collect()
    }

    /// The one that has the file, with its [`Recorder::extent`].
    pub async fn with(zones: &Zones, file: &str) -> Result<(Self, (u64, Vec<u8>)), ApiError> {
        for shelf in Self::all(zones) {
            if let Ok(extent) = shelf.ask(Request::Extent(file.into())).await {
                return Ok((shelf, extent));
            }
        }
        Err(RecordingError::NotFound.into())
    }

    pub fn node_name(&self) -> Option<String> {
        self.zones.cluster()?.name_of(self.node?)
    }

    pub async fn ask<T: Stored>(&self, request: Request) -> Result<T, ApiError> {
        let answer = match self.zones.cluster().zip(self.node) {
            Some((cluster, node)) => cluster.ask(node, Ask::Recordings(encode(&request).into())).await,
            None => Some(answer(self.zones.clone(), request).await),
        };
        let bytes: Bytes = answer.ok_or(RecordingError::NotFound)??;
        Ok(decode(&bytes).map_err(anyhow::Error::from)?)
    }
}

async fn answer(zones: Zones, request: Request) -> Result<Bytes, ApiError> {
    Ok(blocking(move || request.answer(zones.recorder())).await??.into())
}

/// On any node, for the lead, which has checked who asks.
pub async fn answer_for_recordings(zones: Zones, request: Bytes) -> impl Stored + Send {
    answer(zones, decode(&request).map_err(anyhow::Error::from)?).await
}

impl From<RecordingError> for ApiError {
    fn from(error: RecordingError) -> Self {
        match error {
            RecordingError::NotFound => Self::not_found(error.to_string()),
            RecordingError::Running => Self::conflict(error.to_string()),
            RecordingError::Io(error) => {
                anyhow::Error::from(error).context("cannot reach a recording").into()
            }
        }
    }
}
