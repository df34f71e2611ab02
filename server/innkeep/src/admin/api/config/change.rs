//! Saving and deleting a zone's file, and telling beforehand what either would do.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use innkeep_core::config::ZoneConfig;
use innkeep_core::config::toml_edits::{Edit, encode_like};
use innkeep_core::config::toml_file::KeyFault;
use innkeep_core::directory::{Effect, Severity};
use innkeep_core::fault::text_of;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::TomlEdit;
use super::file::{OpenZone, judge};
use super::read::ZoneDocument;
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::routes::Did;
use crate::admin::auth::Caller;
use crate::admin::error::{ApiError, FileFault};
use crate::folder::edit::Revision;

/// How many changed keys an entry of the audit log names.
const MAX_AUDITED_KEYS: usize = 8;

/// Takes either `toml` or `edits`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ZoneFileSave {
    revision: Revision,
    /// The whole file. It keeps its encoding and line ends.
    toml: Option<String>,
    edits: Option<Vec<TomlEdit>>,
}

/// Takes one of `toml`, `edits` and `delete`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ZoneFileProposal {
    /// Without it, the preview is of the file as it is now.
    revision: Option<Revision>,
    toml: Option<String>,
    edits: Option<Vec<TomlEdit>>,
    delete: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Deletion {
    /// The one that was read.
    #[param(value_type = String)]
    revision: Revision,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ZoneFilePreview {
    /// With any, the save would be refused.
    faults: Vec<FileFault>,
    /// The file as it would be.
    toml: Option<String>,
    /// What would happen to the zone as it runs now, the gravest first.
    impact: Vec<ZoneEffect>,
}

#[derive(Serialize, ToSchema)]
struct ZoneEffect {
    severity: ZoneEffectSeverity,
    text: String,
}

/// `warning`: someone may be refused what they could do before. `danger`: players are put out, or state is lost.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum ZoneEffectSeverity {
    Note,
    Warning,
    Danger,
}

impl From<Effect> for ZoneEffect {
    fn from(Effect { severity, text }: Effect) -> Self {
        let severity = match severity {
            Severity::Note => ZoneEffectSeverity::Note,
            Severity::Warning => ZoneEffectSeverity::Warning,
            Severity::Danger => ZoneEffectSeverity::Danger,
        };
        Self { severity, text }
    }
}

enum Content {
    Text(String),
    Edits(Vec<Edit>),
}

impl Content {
    fn new(toml: Option<String>, edits: Option<Vec<TomlEdit>>) -> Result<Self, ApiError> {
        match (toml, edits) {
            (Some(text), None) => Ok(Self::Text(text)),
            (None, Some(edits)) => Ok(Self::Edits(edits.into_iter().map(Into::into).collect())),
            _ => Err(ApiError::invalid("edits", "Give either `toml` or `edits`.")),
        }
    }

    fn bytes_for(&self, zone: &OpenZone) -> Result<Vec<u8>, Vec<KeyFault>> {
        match self {
            Self::Text(text) => Ok(encode_like(&zone.bytes, text)),
            Self::Edits(edits) => zone.edited(edits),
        }
    }

    /// Keys, and never their values.
    fn describe(&self) -> String {
        let Self::Edits(edits) = self else { return "as TOML".into() };
        let key = |edit: &Edit| {
            let path =
                edit.path().split_inclusive(|key| key == "settings").next().unwrap_or_default().join(".");
            match edit {
                _ if path.ends_with("settings") => format!("changed {path}"),
                Edit::Set { .. } => format!("set {path}"),
                Edit::Remove { .. } => format!("removed {path}"),
                Edit::Copy { to, .. } => format!("copied {path} to {to}"),
                Edit::Rename { to, .. } => format!("renamed {path} to {to}"),
            }
        };
        let keys: BTreeSet<String> = edits.iter().map(key).collect();
        let more = (keys.len() > MAX_AUDITED_KEYS).then(|| format!("{} more", keys.len() - MAX_AUDITED_KEYS));
        format!("({})", keys.into_iter().take(MAX_AUDITED_KEYS).chain(more).collect::<Vec<_>>().join(", "))
    }
}

/// `None` is for deleting the file.
pub(super) fn impact(context: &Context, zone: &OpenZone, config: Option<&Arc<ZoneConfig>>) -> Vec<Effect> {
    match context.zones.get(&zone.name) {
        Some(running) => running.impact(config),
        None if config.is_some_and(|config| config.enabled) => {
            vec![Effect { severity: Severity::Note, text: "The zone starts.".into() }]
        }
        None => Vec::new(),
    }
}

/// Saves a zone's file, and answers once the zone runs it.
///
/// A file that would have a fault is refused with `invalid_file`, and one that has changed since `revision` with `conflict`.
#[utoipa::path(
    put, path = "/api/zone-files/{zone}", tag = "zone files", params(("zone" = String, Path)),
    request_body = ZoneFileSave, responses((status = OK, body = ZoneDocument)),
)]
pub(super) async fn save_zone_file(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path(zone): Path<String>,
    Json(save): Json<ZoneFileSave>,
) -> Result<(Did, Json<ZoneDocument>), ApiError> {
    let content = Content::new(save.toml, save.edits)?;
    blocking(move || {
        let mut zone = OpenZone::open(&context, &zone)?;
        zone.expect(&save.revision)?;
        zone.save(&context, content.bytes_for(&zone).map_err(ApiError::faults)?)?;
        let did = Did(format!("edited the zone {} {}", zone.name, content.describe()));
        Ok((did, Json(zone.document(&context, caller.role))))
    })
    .await?
}

/// Tells what a save or a delete would do, and changes nothing.
#[utoipa::path(
    post, path = "/api/zone-files/{zone}/preview", tag = "zone files", params(("zone" = String, Path)),
    request_body = ZoneFileProposal, responses((status = OK, body = ZoneFilePreview)),
)]
pub(super) async fn preview_zone_file(
    State(context): State<Arc<Context>>,
    Path(zone): Path<String>,
    Json(proposal): Json<ZoneFileProposal>,
) -> Result<Json<ZoneFilePreview>, ApiError> {
    let content = match (proposal.delete, proposal.toml, proposal.edits) {
        (Some(true), None, None) => None,
        (Some(true), ..) => {
            return Err(ApiError::invalid("delete", "A delete takes neither `toml` nor `edits`."));
        }
        (_, toml, edits) => Some(Content::new(toml, edits)?),
    };
    blocking(move || {
        let zone = OpenZone::open(&context, &zone)?;
        proposal.revision.iter().try_for_each(|revision| zone.expect(revision))?;
        let bytes = content.map(|content| content.bytes_for(&zone));
        let toml = bytes.iter().flatten().find_map(|bytes| text_of(&zone.file, bytes).ok());
        let config = bytes.map(|bytes| judge(&context.watcher.scan(), &zone.file, &bytes?)).transpose();
        let (faults, impact) = match config {
            Ok(config) => (Vec::new(), impact(&context, &zone, config.as_ref())),
            Err(faults) => (faults, Vec::new()),
        };
        let (faults, impact) =
            (faults.into_iter().map(Into::into).collect(), impact.into_iter().map(Into::into).collect());
        Ok(Json(ZoneFilePreview { faults, toml, impact }))
    })
    .await?
}

/// Deletes a zone's file, which closes its rooms and ends its logins. Its store stays.
#[utoipa::path(
    delete, path = "/api/zone-files/{zone}", tag = "zone files", params(("zone" = String, Path), Deletion),
    responses((status = NO_CONTENT)),
)]
pub(super) async fn delete_zone_file(
    State(context): State<Arc<Context>>,
    Path(zone): Path<String>,
    Query(deletion): Query<Deletion>,
) -> Result<(Did, StatusCode), ApiError> {
    blocking(move || {
        let zone = OpenZone::open(&context, &zone)?;
        context.files.lock().remove(&zone.file, &deletion.revision)?;
        context.watcher.rescan();
        Ok((Did(format!("deleted the zone {}", zone.name)), StatusCode::NO_CONTENT))
    })
    .await?
}
