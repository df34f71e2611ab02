//! The list of zone files, one file with its values, and the schema that they all follow.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use innkeep_core::config::Name;
use innkeep_core::config::toml_file::TomlFile;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::file::{OpenZone, judge, path_for, zone_of};
use super::viewers;
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path};
use crate::admin::auth::{Caller, Role};
use crate::admin::error::{ApiError, FileFault};
use crate::folder::edit::Revision;
use crate::folder::{MAX_ZONE_BYTES, Scan, ZONES};

/// By the last good version of the file. `broken` is for a zone that has had none.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum ZoneFileState {
    Running,
    Maintenance,
    Disabled,
    Broken,
}

#[derive(Serialize, ToSchema)]
struct ZoneFileSummary {
    name: String,
    /// From the game folder.
    file: String,
    state: ZoneFileState,
    /// The message that new logins are refused with.
    maintenance: Option<String>,
    /// The zone's own script.
    extension: Option<String>,
    /// Logged in now.
    users: usize,
    /// Open now.
    rooms: usize,
    faults: Vec<FileFault>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ZoneFileList {
    items: Vec<ZoneFileSummary>,
    /// What is wrong with `zones/` itself, and with files in it whose names make no zone.
    strays: Vec<FileFault>,
}

#[derive(Default, Serialize, ToSchema)]
struct RoomEntryUse {
    rooms: usize,
    users: usize,
}

/// Open rooms, by the name of the room or of its type.
#[derive(Default, Serialize, ToSchema)]
struct ZoneFileUse {
    rooms: BTreeMap<String, RoomEntryUse>,
    room_types: BTreeMap<String, RoomEntryUse>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ZoneDocument {
    #[serde(flatten)]
    summary: ZoneFileSummary,
    /// A viewer's covers only what they are shown.
    revision: Revision,
    /// The keys that are written, without defaults; null if the file is not TOML. Viewers get no `settings`,
    /// `vars` or `password`.
    #[schema(value_type = Option<BTreeMap<String, Value>>, required)]
    values: Option<Value>,
    /// Null for viewers, and for a file that is too large.
    #[schema(required)]
    toml: Option<String>,
    /// Why the file cannot be saved from here, if so.
    obstacle: Option<String>,
    /// What an `extension` key may name.
    extensions: Vec<String>,
    usage: ZoneFileUse,
}

fn shown_to(role: Role, faults: impl IntoIterator<Item = impl Into<FileFault>>) -> Vec<FileFault> {
    let faults = faults.into_iter().map(Into::into);
    faults.map(|fault| if role < Role::Operator { viewers::fault(fault) } else { fault }).collect()
}

fn summarise(
    context: &Context,
    scan: &Scan,
    name: &Name,
    file: String,
    faults: Vec<FileFault>,
) -> ZoneFileSummary {
    let config = scan.zones.get(name);
    let state = match config {
        None => ZoneFileState::Broken,
        Some(config) if !config.enabled => ZoneFileState::Disabled,
        Some(config) if config.maintenance.is_some() => ZoneFileState::Maintenance,
        Some(_) => ZoneFileState::Running,
    };
    let running = context.zones.get(name);
    let (users, rooms) = running
        .map_or((0, 0), |zone| zone.direct(|directory| (directory.logins().len(), directory.rooms().len())));
    ZoneFileSummary {
        name: name.to_string(),
        file,
        state,
        maintenance: config.and_then(|config| config.maintenance.as_deref()).map(Into::into),
        extension: config.and_then(|config| config.extension.as_deref()).map(Into::into),
        users,
        rooms,
        faults,
    }
}

fn usage(context: &Context, name: &Name) -> ZoneFileUse {
    let mut usage = ZoneFileUse::default();
    let Some(zone) = context.zones.get(name) else { return usage };
    zone.direct(|directory| {
        for listing in directory.rooms().values() {
            let entry = match &listing.room_type {
                Some(room_type) => usage.room_types.entry(room_type.to_string()).or_default(),
                None => usage.rooms.entry(listing.name.to_string()).or_default(),
            };
            entry.rooms += 1;
            entry.users += listing.seats.len();
        }
    });
    usage
}

impl OpenZone {
    pub(super) fn document(self, context: &Context, role: Role) -> ZoneDocument {
        let scan = context.watcher.scan();
        let faults = shown_to(role, judge(&scan, &self.file, &self.bytes).err().unwrap_or_default());
        let bytes = Some(&self.bytes).filter(|bytes| bytes.len() <= MAX_ZONE_BYTES);
        let source = bytes.and_then(|bytes| TomlFile::new(&self.file, bytes).ok());
        let values = source.as_ref().and_then(|source| source.values().ok());
        // A file in another encoding is shown as far as it can be, so that it can be mended.
        let text = source.map(|source| source.text().to_owned());
        let toml = text.or_else(|| bytes.map(|bytes| String::from_utf8_lossy(bytes).replace("\r\n", "\n")));
        let (revision, values, toml) = match role < Role::Operator {
            true => {
                let values = values.as_ref().and_then(viewers::values);
                // The file's own digest would let them test guesses at a password.
                (Revision::of(serde_json::json!(values).to_string().as_bytes()), values, None)
            }
            false => (self.revision(), values, toml),
        };
        ZoneDocument {
            revision,
            usage: usage(context, &self.name),
            summary: summarise(context, &scan, &self.name, self.file, faults),
            extensions: scan.known_extensions.iter().map(ToString::to_string).collect(),
            obstacle: self.obstacle,
            values,
            toml,
        }
    }
}

/// Every zone file as it was last read, disabled and broken ones too.
#[utoipa::path(get, path = "/api/zone-files", tag = "zone files", responses((status = OK, body = ZoneFileList)))]
pub(super) async fn list_zone_files(
    State(context): State<Arc<Context>>,
    caller: Caller,
) -> Json<ZoneFileList> {
    let scan = context.watcher.scan();
    let mut faults = BTreeMap::<_, Vec<_>>::new();
    for fault in scan.faults.iter().filter(|fault| fault.file.split('/').next() == Some(ZONES)) {
        faults.entry(zone_of(&fault.file)).or_default().push(fault.clone());
    }
    let items = scan.zone_files.iter().map(|(name, read)| {
        let file = read.as_ref().map_or_else(|| path_for(name), |read| read.file.clone());
        let faults = shown_to(caller.role, faults.remove(&Some(name.clone())).unwrap_or_default());
        summarise(&context, &scan, name, file, faults)
    });
    let items = items.collect();
    Json(ZoneFileList { items, strays: faults.remove(&None).into_iter().flatten().map(Into::into).collect() })
}

/// The JSON Schema of a zone file, with each key's meaning, range and default.
#[utoipa::path(
    get, path = "/api/zone-files/schema.json", tag = "zone files",
    responses((status = OK, body = BTreeMap<String, Value>)),
)]
pub(super) async fn read_zone_schema() -> Json<&'static Value> {
    Json(&viewers::SCHEMA)
}

/// A zone's file as it is on disk now.
#[utoipa::path(
    get, path = "/api/zone-files/{zone}", tag = "zone files", params(("zone" = String, Path)),
    responses((status = OK, body = ZoneDocument)),
)]
pub(super) async fn read_zone_file(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path(zone): Path<String>,
) -> Result<Json<ZoneDocument>, ApiError> {
    blocking(move || Ok(Json(OpenZone::open(&context, &zone)?.document(&context, caller.role)))).await?
}
