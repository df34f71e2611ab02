//! What state each extension is in, and who uses it. Nothing here shows a line of a script.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::extract::State;
use innkeep_core::api::HOOKS;
use innkeep_core::config::{Name, Reload};
use innkeep_core::extension::Extension;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::versions::KeptVersion;
use super::{name_of, on_disk, unknown};
use crate::admin::Context;
use crate::admin::api::blocking;
use crate::admin::api::declarations::RealTimeRules;
use crate::admin::api::extract::{Json, Path};
use crate::admin::api::routes::Routes;
use crate::admin::auth::{Caller, Role};
use crate::admin::error::{ApiError, FileFault};
use crate::folder::bundle::{is_main, owner_of};
use crate::folder::edit::Revision;
use crate::folder::{EXTENSIONS, Outline, Scan};
use crate::history::Entry;
use crate::zone::VersionUse;

pub(super) fn routes() -> Routes {
    Routes::default().read(Role::Viewer, routes!(list_extensions)).read(Role::Viewer, routes!(show_extension))
}

#[derive(Clone, Copy, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum ExtensionLanguage {
    Lua,
    Rhai,
}

#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum ExtensionStatus {
    Loaded,
    /// Its files do not load, and the last good version runs on.
    Broken,
    /// Its files do not load, nor has any version since the server started.
    NeverLoaded,
    /// Only its history is left.
    Deleted,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ExtensionSummary {
    name: String,
    #[schema(required)]
    language: Option<ExtensionLanguage>,
    pub status: ExtensionStatus,
    /// The newest version that has loaded, which new rooms get.
    #[schema(required)]
    version: Option<String>,
    faults: Vec<FileFault>,
    /// The newest entry of its history.
    #[schema(required)]
    saved: Option<KeptVersion>,
    uses: Vec<ExtensionUse>,
    running: Vec<RunningVersion>,
}

/// A place where a zone's file names the extension.
#[derive(Serialize, ToSchema)]
struct ExtensionUse {
    zone: String,
    kind: ExtensionUseKind,
    /// Of the room or the room type.
    #[schema(required)]
    name: Option<String>,
    /// Whether the zone takes up a saved script only when it is told to.
    manual_reload: bool,
}

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum ExtensionUseKind {
    ZoneScript,
    Room,
    RoomType,
    /// A room type that `auto_types` makes.
    AutoType,
}

/// One version in one zone.
#[derive(Serialize, ToSchema)]
struct RunningVersion {
    version: String,
    zone: String,
    rooms: usize,
    users: usize,
    /// Whether the zone's own script runs it.
    zone_script: bool,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ExtensionFile {
    /// From the game folder.
    path: String,
    bytes: usize,
    revision: Revision,
    is_main: bool,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ExtensionDetail {
    #[serde(flatten)]
    pub summary: ExtensionSummary,
    /// The version of the files in the game folder, whether or not it loads. Null if there are none to be read.
    #[schema(required)]
    files_version: Option<String>,
    files: Vec<ExtensionFile>,
    /// Of the version that has loaded, as are the commands.
    handlers: Vec<&'static str>,
    commands: Vec<String>,
    /// Null for a viewer, and if no version has loaded.
    #[schema(required)]
    real_time: Option<RealTimeRules>,
}

#[derive(Serialize, ToSchema)]
struct ExtensionList {
    /// By name. Deleted ones that can be brought back are among them.
    extensions: Vec<ExtensionSummary>,
    /// Faults in `extensions/` that belong to none of them, such as a misnamed file.
    other_faults: Vec<FileFault>,
}

/// List the extensions
#[utoipa::path(get, path = "/api/extensions", tag = "extensions", responses((status = OK, body = ExtensionList)))]
async fn list_extensions(
    State(context): State<Arc<Context>>,
    caller: Caller,
) -> Result<Json<ExtensionList>, ApiError> {
    let list = move || {
        let (standing, mut newest) =
            (Standing::now(&context, caller.role), context.history.newest_of_each()?);
        let names: BTreeSet<Name> =
            standing.scan.known_extensions.iter().chain(newest.keys()).cloned().collect();
        let strays =
            standing.faults.iter().filter(|(owner, _)| owner.as_ref().is_none_or(|name| !standing.has(name)));
        Ok(Json(ExtensionList {
            extensions: names.iter().map(|name| standing.summary(name, newest.remove(name))).collect(),
            other_faults: strays.flat_map(|(_, faults)| faults.clone()).collect(),
        }))
    };
    blocking(list).await?
}

/// Show an extension
///
/// A deleted one is shown for as long as its history is kept.
#[utoipa::path(get, path = "/api/extensions/{name}", tag = "extensions", params(("name" = String, Path)),
    responses((status = OK, body = ExtensionDetail)))]
async fn show_extension(
    State(context): State<Arc<Context>>,
    caller: Caller,
    Path(name): Path<String>,
) -> Result<Json<ExtensionDetail>, ApiError> {
    let name = name_of(&name)?;
    blocking(move || detail(&context, &name, caller.role).map(Json)).await?
}

/// It blocks.
pub(super) fn detail(context: &Context, name: &Name, role: Role) -> Result<ExtensionDetail, ApiError> {
    let (standing, newest) = (Standing::now(context, role), context.history.newest(name)?);
    if !standing.has(name) && newest.is_none() {
        return Err(unknown(name));
    }
    let outline = match standing.scan.found.get(name) {
        Some(Some(found)) => Some(found.outline.clone()),
        // Laid out wrongly, which can be mended from here if the files can be read at all.
        Some(None) => on_disk(context, name).ok().map(|bundle| Outline::of(&bundle).into()),
        None => None,
    };
    let files = outline.iter().flat_map(|outline| &outline.files).map(|file| ExtensionFile {
        path: file.path.clone(),
        bytes: file.bytes,
        revision: file.revision.clone(),
        is_main: is_main(&file.path),
    });
    let loaded = standing.scan.extensions.get(name);
    Ok(ExtensionDetail {
        summary: standing.summary(name, newest),
        files: files.collect(),
        files_version: outline.map(|outline| outline.version.to_string()),
        handlers: loaded.map(|extension| handlers_of(extension)).unwrap_or_default(),
        commands: loaded
            .iter()
            .flat_map(|extension| extension.commands())
            .map(|(name, _)| name.to_owned())
            .collect(),
        real_time: loaded.filter(|_| role >= Role::Operator).map(|extension| extension.as_ref().into()),
    })
}

/// In the reference's order.
fn handlers_of(extension: &Extension) -> Vec<&'static str> {
    let mut seen = BTreeSet::new();
    HOOKS.iter().map(|hook| hook.name).filter(|name| extension.defines(name) && seen.insert(*name)).collect()
}

/// The game folder and the rooms, at one moment.
struct Standing {
    scan: Arc<Scan>,
    usage: Vec<VersionUse>,
    /// Those in `extensions/`, by the extension that they would belong to.
    faults: BTreeMap<Option<Name>, Vec<FileFault>>,
}

impl Standing {
    fn now(context: &Context, role: Role) -> Self {
        let (scan, mut faults) = (context.watcher.scan(), BTreeMap::<_, Vec<_>>::new());
        for fault in scan.faults.iter().filter(|fault| fault.file.starts_with(EXTENSIONS)) {
            let mut fault = FileFault::from(fault.clone());
            role.censor(&mut fault.cause);
            faults.entry(owner_of(&fault.file)).or_default().push(fault);
        }
        Self { scan, usage: context.zones.version_usage(), faults }
    }

    fn has(&self, name: &Name) -> bool {
        self.scan.found.contains_key(name) || self.scan.extensions.contains_key(name)
    }

    fn summary(&self, name: &Name, newest: Option<Entry>) -> ExtensionSummary {
        let faults =
            self.faults.get(&Some(name.clone())).filter(|_| self.has(name)).cloned().unwrap_or_default();
        let loaded = self.scan.extensions.get(name);
        let main = self.scan.found.get(name).and_then(Option::as_ref).map(|found| &found.source.main);
        let running = self.usage.iter().filter(|used| used.extension == *name).map(|used| RunningVersion {
            version: used.version.to_string(),
            zone: used.zone.to_string(),
            rooms: used.rooms,
            users: used.users,
            zone_script: used.is_zone_script,
        });
        ExtensionSummary {
            name: name.to_string(),
            language: main.map(|main| {
                if main.ends_with(".rhai") { ExtensionLanguage::Rhai } else { ExtensionLanguage::Lua }
            }),
            status: match loaded {
                Some(_) if faults.is_empty() => ExtensionStatus::Loaded,
                Some(_) => ExtensionStatus::Broken,
                None if self.has(name) => ExtensionStatus::NeverLoaded,
                None => ExtensionStatus::Deleted,
            },
            version: loaded.map(|extension| extension.version.to_string()),
            faults,
            saved: newest.map(KeptVersion::from),
            uses: self.uses_of(name),
            running: running.collect(),
        }
    }

    fn uses_of(&self, extension: &Name) -> Vec<ExtensionUse> {
        let mut uses = Vec::new();
        for (zone, config) in &self.scan.zones {
            let manual_reload = config.reload == Reload::Manual;
            let mut add = |kind, name: Option<&Name>| {
                uses.push(ExtensionUse {
                    zone: zone.to_string(),
                    kind,
                    name: name.map(Name::to_string),
                    manual_reload,
                });
            };
            if config.extension.as_ref() == Some(extension) {
                add(ExtensionUseKind::ZoneScript, None);
            } else if config.auto_types && self.has(extension) && !config.room_types.contains_key(extension) {
                add(ExtensionUseKind::AutoType, Some(extension));
            }
            for (kind, rooms) in
                [(ExtensionUseKind::Room, &config.rooms), (ExtensionUseKind::RoomType, &config.room_types)]
            {
                let ours = rooms.iter().filter(|(_, room)| room.extension.as_ref() == Some(extension));
                ours.for_each(|(name, _)| add(kind, Some(name)));
            }
        }
        uses
    }
}
