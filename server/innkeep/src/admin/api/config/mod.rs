//! Zone files: listing and reading them, and changing them by text or by key.

mod change;
mod create;
mod file;
mod read;
mod shortcuts;
mod viewers;

use innkeep_core::config::toml_edits::Edit;
use innkeep_core::config::toml_file::KeyFault;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::routes::Routes;
use crate::admin::auth::Role;
use crate::admin::error::FileFault;
use crate::folder::MAX_ZONE_BYTES;

pub(super) fn routes() -> Routes {
    Routes::default()
        .write(Role::Operator, routes!(create::create_zone_file))
        .write(Role::Operator, routes!(change::save_zone_file))
        .read(Role::Operator, routes!(change::preview_zone_file))
        // JSON's escapes make a text longer.
        .body_limit(3 * MAX_ZONE_BYTES)
        .read(Role::Viewer, routes!(read::list_zone_files))
        .read(Role::Viewer, routes!(read::read_zone_schema))
        .read(Role::Viewer, routes!(read::read_zone_file))
        .write(Role::Operator, routes!(change::delete_zone_file))
        .write(Role::Operator, routes!(shortcuts::begin_maintenance))
        .write(Role::Operator, routes!(shortcuts::end_maintenance))
        .write(Role::Operator, routes!(shortcuts::attach_extension))
}

/// One change to a TOML file, which keeps its comments and layout. `path` is the keys from the top of the file.
#[derive(Deserialize, ToSchema)]
#[serde(tag = "op", rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum TomlEdit {
    /// Makes the tables on the way. In a table or list, only what differs is rewritten.
    Set {
        path: Vec<String>,
        value: serde_json::Value,
    },
    Remove {
        path: Vec<String>,
    },
    /// `to` is a new key in the same table.
    Copy {
        path: Vec<String>,
        to: String,
    },
    /// `to` is a new key in the same table.
    Rename {
        path: Vec<String>,
        to: String,
    },
}

impl From<TomlEdit> for Edit {
    fn from(edit: TomlEdit) -> Self {
        match edit {
            TomlEdit::Set { path, value } => Self::Set { path, value },
            TomlEdit::Remove { path } => Self::Remove { path },
            TomlEdit::Copy { path, to } => Self::Copy { path, to },
            TomlEdit::Rename { path, to } => Self::Rename { path, to },
        }
    }
}

impl From<KeyFault> for FileFault {
    fn from(keyed: KeyFault) -> Self {
        Self { field: keyed.field(), ..keyed.fault.into() }
    }
}
