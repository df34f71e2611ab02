//! Extensions: what state they are in, their files and versions, and changing them.

mod changes;
mod lifecycle;
mod reading;
mod reload;
pub(super) mod saving;
mod script_api;
mod status;
mod text;
mod upload;
mod versions;

use innkeep_core::config::Name;

use super::routes::Routes;
use crate::admin::Context;
use crate::admin::error::ApiError;
use crate::folder::MAX_EXTENSION_BYTES;
use crate::folder::bundle::Bundle;

/// A whole extension in base64, and its paths.
const MAX_BODY_BYTES: usize = MAX_EXTENSION_BYTES / 2 * 3;

pub(super) fn routes() -> Routes {
    let large = changes::routes().merge(upload::routes()).body_limit(MAX_BODY_BYTES);
    let rest = [
        status::routes,
        reading::routes,
        versions::routes,
        lifecycle::routes,
        reload::routes,
        script_api::routes,
    ];
    rest.into_iter().fold(large, |all, routes| all.merge(routes()))
}

pub(super) fn name_of(text: &str) -> Result<Name, ApiError> {
    Name::new(text).map_err(|cause| ApiError::invalid("name", cause))
}

pub(super) fn unknown(name: &Name) -> ApiError {
    ApiError::not_found(format!("There is no extension \"{name}\"."))
}

/// The files as they are now, which may be newer than the latest scan. It blocks.
pub(super) fn on_disk(context: &Context, name: &Name) -> Result<Bundle, ApiError> {
    Bundle::read(&context.settings.flags().dir, name).map_err(|fault| ApiError::faults([fault]))
}
