//! The server's backups: listing, taking, deleting and restoring them.

mod transfer;

use std::fs;
use std::sync::Arc;

use anyhow::Context as _;
use axum::extract::State;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::blocking;
use super::extract::{Json, Path, Query};
use super::paging::page_size;
use super::routes::{Did, Routes};
use crate::admin::Context;
use crate::admin::auth::Role;
use crate::admin::error::ApiError;
use crate::backup::{Backup, Busy, Job, Kind, Origin, Shelf};
pub(super) use transfer::UPLOAD_PATH;

/// Nothing deletes these by itself.
const MAX_UNSCHEDULED_BACKUPS: usize = 1000;

pub(super) fn routes() -> Routes {
    Routes::default()
        .read(Role::Operator, routes!(list_backups))
        .read(Role::Operator, routes!(read_backup_job))
        .write(Role::Operator, routes!(start_backup))
        .write(Role::Owner, routes!(delete_backup))
        .write(Role::Owner, routes!(restore_backup))
        .merge(transfer::routes())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct BackupQuery {
    offset: Option<usize>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct BackupList {
    /// Those that came to the server last are first.
    items: Vec<Backup>,
    /// How many there are on all pages together.
    total: usize,
    /// Null while `backup_hours` is 0.
    #[schema(required)]
    schedule: Option<BackupSchedule>,
    /// The one that is running, or else the last since the server started.
    #[schema(required)]
    job: Option<Job>,
    max_upload_bytes: u64,
}

#[derive(Serialize, ToSchema)]
struct BackupSchedule {
    hours: u32,
    kept: u32,
    #[schema(format = DateTime)]
    next: String,
}

#[derive(Serialize, ToSchema)]
struct NewestBackupJob {
    /// The one that is running, or else the last since the server started.
    #[schema(required)]
    job: Option<Job>,
}

/// List the backups
#[utoipa::path(get, path = "/api/backups", tag = "backups", params(BackupQuery),
    responses((status = OK, body = BackupList)))]
async fn list_backups(
    State(context): State<Arc<Context>>,
    Query(BackupQuery { offset, limit }): Query<BackupQuery>,
) -> Result<Json<BackupList>, ApiError> {
    let limit = page_size(limit)?;
    let list = move || {
        let (backups, settings) = (&context.backups, context.settings.current());
        // Before the files, so that one that has ended is among them.
        let job = backups.job();
        let names = names(backups.shelf())?;
        let page = names.iter().skip(offset.unwrap_or(0)).take(limit);
        let schedule = backups.next_scheduled(Timestamp::now()).map(|next| BackupSchedule {
            hours: settings.backup_hours.0,
            kept: settings.backups_kept.0,
            next: format!("{next:.3}"),
        });
        let items = page.filter_map(|name| backups.shelf().describe(name)).collect();
        let max_upload_bytes = transfer::MAX_UPLOAD_BYTES;
        Ok(Json(BackupList { items, total: names.len(), schedule, job, max_upload_bytes }))
    };
    blocking(list).await?
}

/// See how far a backup or a restore has come
#[utoipa::path(get, path = "/api/backups/job", tag = "backups", responses((status = OK, body = NewestBackupJob)))]
async fn read_backup_job(State(context): State<Arc<Context>>) -> Json<NewestBackupJob> {
    Json(NewestBackupJob { job: context.backups.job() })
}

/// Start a backup
///
/// Games go on meanwhile. `GET /api/backups/job` tells how it goes.
#[utoipa::path(post, path = "/api/backups", tag = "backups", responses((status = ACCEPTED, body = Job)))]
async fn start_backup(State(context): State<Arc<Context>>) -> Result<(StatusCode, Did, Json<Job>), ApiError> {
    let start = move || {
        check_space(context.backups.shelf())?;
        context.backups.begin_backup().map_err(refusal)
    };
    let job = blocking(start).await??;
    Ok((StatusCode::ACCEPTED, Did(format!("started the backup {}", job.name)), Json(job)))
}

/// Delete a backup
#[utoipa::path(delete, path = "/api/backups/{name}", tag = "backups", params(("name" = String, Path)),
    responses((status = NO_CONTENT)))]
async fn delete_backup(
    State(context): State<Arc<Context>>,
    Path(name): Path<String>,
) -> Result<(Did, StatusCode), ApiError> {
    let delete = move || {
        let path = context.backups.shelf().find(&name).ok_or_else(no_such_backup)?;
        let removed = context.backups.unless_restoring(|| fs::remove_file(path)).map_err(refusal)?;
        removed.with_context(|| format!("cannot delete {name}"))?;
        Ok((Did(format!("deleted the backup {name}")), StatusCode::NO_CONTENT))
    };
    blocking(delete).await?
}

/// Start to restore a backup into the running server
///
/// The whole file is checked first. Then every room and login ends, what is there is backed up, and all
/// stores and saved rooms are replaced. Admin accounts, sessions, the audit log, figures and extensions'
/// histories stay as they are. `GET /api/backups/job` tells how it goes.
#[utoipa::path(post, path = "/api/backups/{name}/restore", tag = "backups", params(("name" = String, Path)),
    responses((status = ACCEPTED, body = Job)))]
async fn restore_backup(
    State(context): State<Arc<Context>>,
    Path(name): Path<String>,
) -> Result<(StatusCode, Did, Json<Job>), ApiError> {
    let start = move || match context.backups.shelf().describe(&name).ok_or_else(no_such_backup)?.fault {
        Some(fault) => Err(bad_backup(fault)),
        None => context.backups.begin_restore(&name, context.zones.clone()).map_err(refusal),
    };
    let job = blocking(start).await??;
    Ok((StatusCode::ACCEPTED, Did(format!("started to restore the backup {}", job.name)), Json(job)))
}

fn names(shelf: &Shelf) -> Result<Vec<String>, ApiError> {
    shelf.names().map_err(|error| file_failed(format!("The backups cannot be listed: {error}.")))
}

/// A folder that cannot be listed is left for the writing to report.
fn check_space(shelf: &Shelf) -> Result<(), ApiError> {
    let names = shelf.names().unwrap_or_default();
    if names.iter().filter(|name| Origin::of(name) != Origin::Scheduled).count() < MAX_UNSCHEDULED_BACKUPS {
        return Ok(());
    }
    let message =
        format!("The server keeps {MAX_UNSCHEDULED_BACKUPS} unscheduled backups at most. Delete some.");
    Err(ApiError::conflict(message))
}

fn refusal(Busy(running): Busy) -> ApiError {
    ApiError::conflict(match running {
        Kind::Backup => "A backup is being written. Try again once it is done.",
        Kind::Restore => "A backup is being restored. Try again once that is done.",
    })
}

fn no_such_backup() -> ApiError {
    ApiError::not_found("There is no such backup.")
}

fn bad_backup(message: String) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, "bad_backup", message)
}

fn file_failed(message: String) -> ApiError {
    ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, "file_failed", message)
}
