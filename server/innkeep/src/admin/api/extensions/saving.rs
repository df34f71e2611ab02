//! The one way in which an extension's files are replaced: tried, kept in the history, written, applied.

use std::fs;

use innkeep_core::config::{Name, Reload};
use innkeep_core::fault::Fault;
use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::{Semaphore, SemaphorePermit};
use tracing::error;
use utoipa::ToSchema;

use super::on_disk;
use super::status::{ExtensionDetail, ExtensionStatus, detail};
use crate::admin::Context;
use crate::admin::api::extract::Json;
use crate::admin::api::routes::Did;
use crate::admin::auth::Caller;
use crate::admin::error::ApiError;
use crate::folder::bundle::Bundle;
use crate::folder::edit::{EditError, Editor, Revision};
use crate::folder::{self, EXTENSIONS, MAX_ENTRIES};
use crate::history::Origin;

pub(in crate::admin::api) type Answer = Result<(Did, Json<ExtensionSaved>), ApiError>;

/// What came of a change. It has been applied, and each room takes the new code between two handlers.
#[derive(Serialize, ToSchema)]
pub(in crate::admin::api) struct ExtensionSaved {
    /// False if the files were like this already.
    pub changed: bool,
    /// The zones that use it and have `reload = "manual"`: they keep the version that they have.
    pub manual_zones: Vec<String>,
    /// Uploaded paths that the server would not read, and so did not write.
    pub skipped: Vec<String>,
    extension: ExtensionDetail,
}

/// Who is replacing an extension's files, and how.
pub(in crate::admin::api) struct Save<'a> {
    pub context: &'a Context,
    pub caller: &'a Caller,
    pub name: &'a Name,
    pub origin: Origin,
    /// Whether to go on if the result does not load.
    pub force: bool,
}

impl Save<'_> {
    /// `plan` makes the new files out of those that are there, and words that for the audit log. It blocks.
    pub fn run(self, plan: impl FnOnce(&Bundle) -> Result<(Bundle, String), ApiError>) -> Answer {
        let Self { context, caller, name, origin, force } = self;
        let before = on_disk(context, name)?;
        let (after, mut did) = plan(&before)?;
        let changed = after != before;
        if changed {
            check_room_for(context, &before, &after)?;
            let faults = faults_of(context, &after);
            if !faults.is_empty() && !force {
                return Err(ApiError::faults(faults));
            }
            // Only now, since a script may take seconds to try, and the lock keeps readers waiting too.
            let editor = context.files.lock();
            if on_disk(context, name)? != before {
                return Err(EditError::Changed(format!("The extension \"{name}\"")).into());
            }
            let _held = context.watcher.hold();
            keep_old(context, &before)?;
            replace(&editor, &before, &after)?;
            if let Err(error) = context.history.keep(&after, origin, Some(caller.name()), false) {
                error!("cannot keep the history of extension {name}: {error:#}");
            }
        }
        context.watcher.rescan();

        let (scan, extension) = (context.watcher.scan(), detail(context, name, caller.role)?);
        if extension.summary.status != ExtensionStatus::Loaded {
            did += ", which does not load";
        }
        let manual = scan.zones.iter().filter(|(_, zone)| zone.reload == Reload::Manual && zone.uses(name));
        let manual_zones = manual.map(|(zone, _)| zone.to_string()).collect();
        let did = Did(format!("{did} (version {})", after.version()));
        Ok((did, Json(ExtensionSaved { changed, manual_zones, skipped: Vec::new(), extension })))
    }
}

/// Refuses unless the files are the version that the caller saw. `None` stands for no files.
pub(super) fn expect_version(bundle: &Bundle, seen: Option<&str>) -> Result<(), ApiError> {
    let (found, name) = ((!bundle.files.is_empty()).then(|| bundle.version().to_string()), &bundle.name);
    match seen {
        _ if found.as_deref() == seen => Ok(()),
        None => Err(ApiError::conflict(format!("There is an extension \"{name}\" already.")).at("name")),
        Some(_) => {
            Err(ApiError::conflict(format!("The extension \"{name}\" has been changed by someone else.")))
        }
    }
}

/// Leave to try a draft. Each trial may keep a core busy for as long as a top level may run.
pub(in crate::admin::api) fn check_turn() -> Result<SemaphorePermit<'static>, ApiError> {
    static CHECKS: Semaphore = Semaphore::const_new(2);
    CHECKS.try_acquire().map_err(|_| ApiError::rate_limited(1))
}

/// Runs the top level, away from any room. It blocks.
pub(super) fn faults_of(context: &Context, bundle: &Bundle) -> Vec<Fault> {
    match bundle.source() {
        Ok(source) => folder::load(&source, context.watcher.scan().limits).err().unwrap_or_default(),
        Err(fault) => vec![fault],
    }
}

fn check_room_for(context: &Context, before: &Bundle, after: &Bundle) -> Result<(), ApiError> {
    if after.files.is_empty() {
        return Err(ApiError::bad_request("That would leave no file. Delete the extension instead."));
    }
    if before.files.is_empty() {
        check_new_name(context, &after.name)?;
    }
    after.check_size().map_err(ApiError::too_large)
}

fn check_new_name(context: &Context, name: &Name) -> Result<(), ApiError> {
    let scan = context.watcher.scan();
    if scan.found.len() >= MAX_ENTRIES {
        return Err(ApiError::too_large(format!("A game may have {MAX_ENTRIES} extensions at most.")));
    }
    if folder::is_ignored(name) {
        return Err(ApiError::invalid("name", "The server takes a file of that name for an editor's own."));
    }
    // Many file systems would take the two for one.
    match scan.found.keys().find(|other| *other != name && other.folded() == name.folded()) {
        Some(other) => {
            Err(ApiError::conflict(format!("There is an extension \"{other}\" already.")).at("name"))
        }
        None => Ok(()),
    }
}

/// Whether or not it ever loaded.
fn keep_old(context: &Context, old: &Bundle) -> anyhow::Result<()> {
    if old.files.is_empty() { Ok(()) } else { context.history.keep(old, Origin::Folder, None, false) }
}

/// If a step fails, those before it are taken back. Removals come first, since the name of a file may
/// pass to a folder, or to the same file in another case.
fn replace(editor: &Editor, before: &Bundle, after: &Bundle) -> Result<(), EditError> {
    let removed = before.files.keys().filter(|path| !after.files.contains_key(*path));
    let written = after.files.keys().filter(|path| before.files.get(*path) != after.files.get(*path));
    let paths: Vec<&String> = removed.chain(written).collect();
    let step = |path: &str, from: &Bundle, to: &Bundle| match (
        from.files.get(path).map(|old| Revision::of(old)),
        to.files.get(path),
    ) {
        (old, Some(new)) => editor.write(path, new, old.as_ref()),
        (Some(old), None) => editor.remove(path, &old),
        (None, None) => Ok(()),
    };
    for (done, path) in paths.iter().enumerate() {
        step(path, before, after).inspect_err(|_| {
            for failure in paths[..done].iter().rev().filter_map(|path| step(path, after, before).err()) {
                error!("cannot take back a part of a failed save; the history has the old files: {failure}");
            }
        })?;
    }
    Ok(())
}

/// Deletes an extension, after keeping it. Its folder is renamed to a hidden one instead if it holds more than
/// the history does, such as tests or links; the answer is then where that is. It blocks.
pub(super) fn remove(
    context: &Context,
    editor: &Editor,
    bundle: &Bundle,
) -> Result<Option<String>, ApiError> {
    let _held = context.watcher.hold();
    keep_old(context, bundle)?;
    let (folder, mut rest) = (bundle.folder(), bundle.clone());
    let item = folder.trim_end_matches('/');
    let parent = editor.locate(EXTENSIONS)?;
    let place = parent.join(&item[EXTENSIONS.len() + 1..]);
    let failed = |error| EditError::Io(item.to_owned(), error);

    let (mut plain_files, mut has_others) = (0, false);
    for entry in
        walkdir::WalkDir::new(&place).follow_root_links(false).into_iter().take_while(|_| place.is_dir())
    {
        match entry.map(|entry| entry.file_type()) {
            Ok(kind) if kind.is_dir() => {}
            Ok(kind) if kind.is_file() => plain_files += 1,
            _ => has_others = true,
        }
    }
    let kept_files = bundle.files.keys().filter(|path| path.starts_with(&folder)).count();
    if has_others || plain_files > kept_files {
        let hidden = format!(".{}.deleted-{}", bundle.name, Timestamp::now().as_millisecond());
        fs::rename(&place, parent.join(&hidden)).map_err(failed)?;
        rest.files.retain(|path, _| !path.starts_with(&folder));
        replace(editor, &rest, &Bundle::empty(&bundle.name))?;
        return Ok(Some(format!("{EXTENSIONS}/{hidden}")));
    }
    replace(editor, &rest, &Bundle::empty(&bundle.name))?;
    // Folders that were empty to begin with would still count as an extension.
    for entry in walkdir::WalkDir::new(&place).contents_first(true).into_iter().flatten() {
        fs::remove_dir(entry.path()).ok();
    }
    Ok(None)
}
