//! The server's settings: what `innkeep.toml` says, what is in force, and changing the file.

use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::State;
use axum::http::HeaderMap;
use innkeep_core::config::toml_edits::{self, Edit};
use innkeep_core::config::toml_file::{KeyFault, TomlFile};
use schemars::schema_for;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::blocking;
use super::config::TomlEdit;
use super::extract::Json;
use super::routes::{Did, Routes};
use crate::admin::Context;
use crate::admin::auth::{Caller, Role, is_known_host};
use crate::admin::error::{ApiError, FileFault};
use crate::folder::edit::{EditError, Editor, Revision};
use crate::settings::{FILE, Flags, Settings};
use crate::transport::Certificate;

const MAX_BODY_BYTES: usize = 256 << 10;

pub(super) fn routes() -> Routes {
    Routes::default()
        .read(Role::Viewer, routes!(settings_schema))
        .read(Role::Viewer, routes!(read_settings))
        .read(Role::Owner, routes!(preview_settings))
        .write(Role::Owner, routes!(save_settings))
        .body_limit(MAX_BODY_BYTES)
}

#[derive(Serialize, ToSchema)]
struct ServerSettings {
    /// Null while there is no file.
    #[schema(required)]
    revision: Option<Revision>,
    /// The file's text; for owners alone, since its comments may hold anything.
    #[schema(required)]
    toml: Option<String>,
    /// The settings that the file gives, as it gives them.
    #[schema(value_type = HashMap<String, Value>)]
    values: Value,
    /// Every setting, as the server has it now.
    #[schema(value_type = HashMap<String, Value>)]
    in_force: Value,
    /// The keys that a flag or a variable gives, whatever the file says.
    overridden: Vec<String>,
    /// The keys whose saved values wait for a restart.
    pending: Vec<String>,
    faults: Vec<FileFault>,
}

/// Either `edits` or `toml`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SettingsChange {
    /// As it was read.
    revision: Option<Revision>,
    edits: Option<Vec<TomlEdit>>,
    toml: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct SettingsPreview {
    /// What the file would be.
    toml: String,
    /// A save is refused unless this is empty.
    faults: Vec<FileFault>,
}

/// The JSON Schema of the settings
///
/// `x-restart` marks those that are read only when the server starts.
#[utoipa::path(get, path = "/api/settings/schema", tag = "settings", responses((status = OK, body = Value)))]
async fn settings_schema() -> Json<Value> {
    Json(schema_for!(Settings).into())
}

/// Read the server's settings
#[utoipa::path(get, path = "/api/settings", tag = "settings", responses((status = OK, body = ServerSettings)))]
async fn read_settings(
    State(context): State<Arc<Context>>,
    caller: Caller,
) -> Result<Json<ServerSettings>, ApiError> {
    blocking(move || describe(&context, &context.files.lock(), &caller)).await?.map(Json)
}

/// Check a change to the settings, without saving it
#[utoipa::path(post, path = "/api/settings/preview", tag = "settings", request_body = SettingsChange,
    responses((status = OK, body = SettingsPreview)))]
async fn preview_settings(
    State(context): State<Arc<Context>>,
    headers: HeaderMap,
    Json(change): Json<SettingsChange>,
) -> Result<Json<SettingsPreview>, ApiError> {
    blocking(move || {
        let (old, bytes) = change.apply(&context.files.lock())?;
        let toml = TomlFile::new(FILE, &bytes).map(|file| file.text().to_owned()).unwrap_or_default();
        let faults = check(&context, &old, &bytes, &headers).err().unwrap_or_default();
        Ok(Json(SettingsPreview { toml, faults: faults.into_iter().map(FileFault::from).collect() }))
    })
    .await?
}

/// Change the settings
///
/// Those that need no restart are in force when this answers. Edits keep the file's comments and order.
#[utoipa::path(put, path = "/api/settings", tag = "settings", request_body = SettingsChange,
    responses((status = OK, body = ServerSettings)))]
async fn save_settings(
    State(context): State<Arc<Context>>,
    caller: Caller,
    headers: HeaderMap,
    Json(change): Json<SettingsChange>,
) -> Result<(Did, Json<ServerSettings>), ApiError> {
    blocking(move || {
        let (editor, revision) = (context.files.lock(), change.revision.clone());
        let before = describe(&context, &editor, &caller)?.values;
        let (old, bytes) = change.apply(&editor)?;
        check(&context, &old, &bytes, &headers).map_err(ApiError::faults)?;
        editor.write(FILE, &bytes, revision.as_ref())?;
        context.settings.refresh();

        let after = describe(&context, &editor, &caller)?;
        let keys = after.in_force.as_object().into_iter().flat_map(|settings| settings.keys());
        let changed: Vec<&str> =
            keys.filter(|key| before[key] != after.values[key]).map(String::as_str).collect();
        let did = match changed.join(", ") {
            keys if keys.is_empty() => format!("saved {FILE}"),
            keys => format!("changed the server's {keys}"),
        };
        Ok((Did(did), Json(after)))
    })
    .await?
}

fn describe(context: &Context, editor: &Editor, caller: &Caller) -> Result<ServerSettings, ApiError> {
    let (bytes, flags) = (editor.read(FILE)?, context.settings.flags());
    let content = bytes.as_deref().unwrap_or_default();
    let (file, in_force) = (TomlFile::new(FILE, content).ok(), json!(*context.settings.current()));
    let written = file.as_ref().and_then(|file| file.values().ok()).unwrap_or_default();
    let mut faults: Vec<_> =
        Settings::parse(content, flags).err().into_iter().flatten().map(FileFault::from).collect();
    faults.iter_mut().for_each(|fault| caller.role.censor(&mut fault.cause));
    let is_shown = caller.role.sees_causes() || faults.is_empty();
    let known =
        written.as_object().into_iter().flatten().filter(|(key, _)| is_shown && in_force.get(key).is_some());
    let censor = |mut settings: Value| {
        if let Some(Value::String(url)) = settings.get_mut("cluster") {
            *url = innkeep_store::without_password(url);
        }
        settings
    };
    Ok(ServerSettings {
        revision: bytes.as_deref().map(Revision::of),
        values: censor(known.map(|(key, value)| (key.clone(), value.clone())).collect()),
        toml: (caller.role == Role::Owner)
            .then(|| file.map(|file| file.text().to_owned()).unwrap_or_default()),
        in_force: censor(in_force),
        overridden: flags.given.keys().cloned().collect(),
        pending: context.settings.pending(),
        faults,
    })
}

impl SettingsChange {
    /// Gives the file as it is, and as it would be.
    fn apply(self, editor: &Editor) -> Result<(Vec<u8>, Vec<u8>), ApiError> {
        let old = editor.read(FILE)?;
        if old.as_deref().map(Revision::of) != self.revision {
            return Err(EditError::Changed(FILE.into()).into());
        }
        let old = old.unwrap_or_default();
        let new = match (self.edits, self.toml) {
            (None, Some(text)) => Ok(toml_edits::encode_like(&old, &text)),
            (Some(edits), None) => {
                let edits: Vec<Edit> = edits.into_iter().map(Into::into).collect();
                toml_edits::apply(FILE, &old, &edits).map_err(|fault| ApiError::faults([fault]))
            }
            _ => Err(ApiError::bad_request("Give either `edits` or `toml`.")),
        }?;
        Ok((old, new))
    }
}

/// Besides the file's own rules: the API may not widen its reach, nor shut out whoever is using it.
fn check(context: &Context, replaced: &[u8], bytes: &[u8], request: &HeaderMap) -> Result<(), Vec<KeyFault>> {
    let flags = context.settings.flags();
    let (old, new) = (context.settings.current(), Settings::parse(bytes, flags)?);
    let saved = context.settings.saved();
    let strays = |folder: fn(&Settings) -> &PathBuf| {
        ![&*old, &saved].map(folder).contains(&folder(&new)) && !flags.has_place_for(folder(&new))
    };
    let file = TomlFile::new(FILE, bytes).map_err(|fault| vec![fault.into()])?;
    // The file's own word counts too, since a flag that overrules it may be gone at the next start.
    let allows_editing =
        |bytes| Settings::parse(bytes, &Flags::only_dir(&flags.dir)).map(|own| own.script_editing);
    let unlocks = allows_editing(bytes).unwrap_or(true) && !allows_editing(replaced).unwrap_or(false);
    const STRAYS: &str = "from here it can only be a folder of its own in the game folder";
    let refusals = [
        (
            "script_editing",
            !old.script_editing && (new.script_editing || unlocks),
            "it can only be turned on in the file itself",
        ),
        ("cluster", new.cluster != saved.cluster, "it can only be changed in the file itself"),
        ("data", strays(|settings| &settings.data), STRAYS),
        ("public", strays(|settings| &settings.public), STRAYS),
        (
            "admin_hosts",
            is_known_host(&old.admin_hosts, request) && !is_known_host(&new.admin_hosts, request),
            "it must keep the name by which you are reaching the dashboard",
        ),
    ];
    let has_new_tls = (&new.tls_certificate, &new.tls_key) != (&saved.tls_certificate, &saved.tls_key);
    let faults: Vec<KeyFault> = (refusals.into_iter().filter(|&(_, applies, _)| applies))
        .map(|(key, _, why)| (key, why.to_owned()))
        .chain(has_new_tls.then(|| tls_fault(&new)).flatten())
        .map(|(key, why)| KeyFault {
            fault: file.fault_at(&[key], format!("`{key}`: {why}")),
            path: vec![key.into()],
        })
        .collect();
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

/// What in the TLS files would keep the next start from working, and the setting that it concerns.
fn tls_fault(settings: &Settings) -> Option<(&'static str, String)> {
    let (chain, key) = settings.tls_certificate.as_deref().zip(settings.tls_key.as_deref())?;
    // To open a pipe or a device could take for ever.
    let missing =
        [("tls_certificate", chain), ("tls_key", key)].into_iter().find(|(_, path)| !path.is_file());
    if let Some((setting, path)) = missing {
        return Some((setting, format!("the server sees no file {}", path.display())));
    }
    let cause = format!("{:#}", Certificate::from_files(chain, key).err()?);
    Some((if cause.contains(&*key.to_string_lossy()) { "tls_key" } else { "tls_certificate" }, cause))
}
