//! Common edits that take one request. Each changes one key of the file as it is, so needs no revision.

use std::sync::Arc;

use axum::extract::State;
use innkeep_core::config::toml_edits::Edit;
use innkeep_core::config::toml_file::TomlFile;
use innkeep_core::config::{Name, Notice};
use innkeep_core::directory::Severity;
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::change::impact;
use super::file::{OpenZone, judge};
use super::read::ZoneDocument;
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path};
use crate::admin::api::routes::Did;
use crate::admin::auth::{Caller, Role};
use crate::admin::error::ApiError;

type Answer = Result<(Did, Json<ZoneDocument>), ApiError>;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ZoneMaintenance {
    /// What new logins are told. If it is empty, they get a standard sentence.
    #[schema(value_type = String, max_length = 500)]
    message: Notice,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ExtensionAttachment {
    #[schema(value_type = String)]
    extension: Name,
    #[serde(rename = "as")]
    place: AttachmentPlace,
    /// Of the room or type. Unless given, the extension's.
    #[schema(value_type = Option<String>)]
    name: Option<Name>,
    /// Whether it may take the place of another script, or of none in a relay room.
    replace: Option<bool>,
}

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum AttachmentPlace {
    RoomType,
    Room,
    ZoneScript,
}

fn set_maintenance(context: &Context, role: Role, zone: &str, message: Option<&str>) -> Answer {
    let mut zone = OpenZone::open(context, zone)?;
    zone.save(context, zone.edited(&[Edit::set(&["maintenance"], message)]).map_err(ApiError::faults)?)?;
    let verb = if message.is_some() { "began" } else { "ended" };
    Ok((Did(format!("{verb} maintenance of the zone {}", zone.name)), Json(zone.document(context, role))))
}

/// Closes a zone to new logins, or changes the message. Those online play on.
#[utoipa::path(
    put, path = "/api/zone-files/{zone}/maintenance", tag = "zone files", params(("zone" = String, Path)),
    request_body = ZoneMaintenance, responses((status = OK, body = ZoneDocument)),
)]
pub(super) async fn begin_maintenance(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path(zone): Path<String>,
    Json(maintenance): Json<ZoneMaintenance>,
) -> Answer {
    blocking(move || set_maintenance(&context, caller.role, &zone, Some(&maintenance.message))).await?
}

/// Opens a zone to logins again.
#[utoipa::path(
    delete, path = "/api/zone-files/{zone}/maintenance", tag = "zone files", params(("zone" = String, Path)),
    responses((status = OK, body = ZoneDocument)),
)]
pub(super) async fn end_maintenance(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path(zone): Path<String>,
) -> Answer {
    blocking(move || set_maintenance(&context, caller.role, &zone, None)).await?
}

/// Makes an extension the script of a room type, of a room or of the zone itself.
///
/// The room or type is made, or enabled, if need be. Without `replace`, a place that is taken is a `conflict`,
/// whose message says what replacing would do to the players.
#[utoipa::path(
    post, path = "/api/zone-files/{zone}/attach", tag = "zone files", params(("zone" = String, Path)),
    request_body = ExtensionAttachment, responses((status = OK, body = ZoneDocument)),
)]
pub(super) async fn attach_extension(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path(zone): Path<String>,
    Json(attachment): Json<ExtensionAttachment>,
) -> Answer {
    blocking(move || attach(&context, caller.role, &zone, attachment)).await?
}

fn attach(context: &Context, role: Role, zone: &str, attachment: ExtensionAttachment) -> Answer {
    let (mut zone, scan) = (OpenZone::open(context, zone)?, context.watcher.scan());
    let extension = attachment.extension.as_str();
    if !scan.known_extensions.contains(&attachment.extension) {
        return Err(ApiError::invalid("extension", format!("There is no extension `{extension}`.")));
    }
    let values = TomlFile::new(&zone.file, &zone.bytes).and_then(|source| source.values());
    let values = values.map_err(|fault| ApiError::faults([fault]))?;
    let name = attachment.name.as_ref().unwrap_or(&attachment.extension);
    // The file may spell the name in another Unicode form.
    let entry_in = |kind| {
        let mut keys = values[kind].as_object().into_iter().flat_map(|table| table.keys());
        vec![kind, keys.find(|key| Name::new(key).as_ref() == Ok(name)).map_or(name.as_str(), String::as_str)]
    };
    let (table, place, field) = match attachment.place {
        AttachmentPlace::RoomType => (entry_in("room_types"), format!("the room type `{name}`"), "name"),
        AttachmentPlace::Room => (entry_in("rooms"), format!("the room `{name}`"), "name"),
        AttachmentPlace::ZoneScript => (Vec::new(), "the zone itself".into(), "as"),
    };
    let old = table.iter().fold(&values, |value, key| &value[key]);

    let path_to = |key| [table.as_slice(), &[key]].concat();
    let mut edits = vec![Edit::set(&path_to("extension"), extension)];
    edits.extend(
        (!table.is_empty() && old["enabled"] == false).then(|| Edit::set(&path_to("enabled"), Value::Null)),
    );
    let bytes = zone.edited(&edits).map_err(ApiError::faults)?;

    let is_free = if table.is_empty() { old["extension"].is_null() } else { old.is_null() };
    if !is_free && old["extension"] != extension && attachment.replace != Some(true) {
        let config = judge(&scan, &zone.file, &bytes).map_err(ApiError::faults)?;
        let script =
            old["extension"].as_str().map_or("has no script".into(), |script| format!("runs `{script}`"));
        let felt = impact(context, &zone, Some(&config))
            .into_iter()
            .filter(|effect| effect.severity > Severity::Note);
        let felt: String = felt.map(|effect| format!(" {}", effect.text)).collect();
        let outcome = if felt.is_empty() {
            " Replacing it disturbs no player.".into()
        } else {
            format!(" If it is replaced:{felt}")
        };
        return Err(ApiError::conflict(format!("That place is taken: {place} {script}.{outcome}")).at(field));
    }
    zone.save(context, bytes)?;
    let did = Did(format!("attached {extension} in {} to {}", zone.name, place.replace('`', "")));
    Ok((did, Json(zone.document(context, role))))
}
