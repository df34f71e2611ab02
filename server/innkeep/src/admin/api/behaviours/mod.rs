//! An extension's behaviours, as definitions in JSON. They are saved as its other files are.

mod changes;
mod definition;
mod findings;
mod reading;

use innkeep_core::extension::behaviours::Written;
use innkeep_script::Survey;

pub(super) use definition::BehaviourDefinition;

use super::extensions::{on_disk, unknown};
use super::routes::Routes;
use crate::admin::Context;
use crate::admin::error::ApiError;
use crate::folder::{self, bundle::Bundle};

/// JSON is wordier than the longest file of a behaviour.
const MAX_BODY_BYTES: usize = 2 * innkeep_core::extension::behaviours::MAX_FILE_BYTES;

pub(super) fn routes() -> Routes {
    changes::routes().body_limit(MAX_BODY_BYTES).merge(reading::routes())
}

/// The files as they are now, of an extension that has some. It blocks.
fn bundle_of(context: &Context, name: &innkeep_core::config::Name) -> Result<Bundle, ApiError> {
    Some(on_disk(context, name)?).filter(|bundle| !bundle.files.is_empty()).ok_or_else(|| unknown(name))
}

/// Runs the top level, unless these very files have loaded. It blocks.
fn survey(context: &Context, bundle: &Bundle) -> Result<Survey, ApiError> {
    let (source, scan) =
        (bundle.source().map_err(|fault| ApiError::faults([fault]))?, context.watcher.scan());
    match scan.extensions.get(&bundle.name).filter(|loaded| loaded.version == source.version()) {
        Some(loaded) => Ok(Survey::of(loaded)),
        None => folder::survey(&source, scan.limits).map_err(ApiError::faults),
    }
}

fn find<'a>(survey: &'a Survey, behaviour: &str) -> Option<&'a Written> {
    survey.behaviours.written.iter().find(|written| written.name == behaviour)
}

fn expect<'a>(survey: &'a Survey, behaviour: &str) -> Result<&'a Written, ApiError> {
    find(survey, behaviour)
        .ok_or_else(|| ApiError::not_found(format!("There is no behaviour {behaviour:?}.")))
}
