//! A zone's leaderboards, and the scores of each period.

use axum::http::StatusCode;
use innkeep_core::config::Reset;
use innkeep_core::protocol::Op;
use innkeep_core::room::Chore;
use innkeep_core::value::Value;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::desk::{Desk, Moment, page_size, user_id};
use crate::admin::api::extract::{Json, Path, Query};
use crate::admin::api::paging::Page;
use crate::admin::api::routes::Did;
use crate::admin::error::ApiError;
use crate::admin::table::convert;

/// Logins and the zone's script wait for one batch at most.
const RESET_BATCH: u32 = 100;

#[derive(Serialize, ToSchema)]
pub(super) struct Leaderboard {
    name: String,
    /// `best`, `latest` or `total`.
    keep: String,
    /// `high` or `low`: which scores are better.
    order: String,
    /// `never`, `daily` or `weekly`.
    reset: String,
    /// How far `periods_ago` goes.
    past_periods: u32,
    /// When the current period ends.
    resets_at: Option<Moment>,
    /// In the current period.
    total: usize,
    /// The first in the current period.
    leader: Option<ScoreEntry>,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct ScoreEntry {
    /// From 1.
    rank: u64,
    /// The player's.
    id: String,
    /// As it was at their last submit.
    name: String,
    #[schema(value_type = f64)]
    score: serde_json::Number,
    at: Moment,
    /// What the script gave with the score, or null.
    #[serde(default)]
    data: serde_json::Value,
}

#[derive(Deserialize)]
struct Reading {
    entries: Vec<ScoreEntry>,
    total: usize,
    resets_at: Option<Moment>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct RemovedScores {
    removed: usize,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ScoreQuery {
    /// 1 is the last day or week.
    periods_ago: Option<u32>,
    /// How many scores to skip.
    offset: Option<u32>,
    #[param(minimum = 1, maximum = 100, default = 100)]
    limit: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct PeriodQuery {
    /// 1 is the last day or week.
    periods_ago: Option<u32>,
}

fn period(board: &str, periods_ago: Option<u32>) -> Value {
    Value::map([("board", board.into()), ("periods_ago", periods_ago.into())])
}

impl Desk {
    async fn top(&self, board: &str, periods_ago: Option<u32>) -> Result<Reading, ApiError> {
        self.request(Op::Leaderboard, period(board, periods_ago).with([("limit", Value::Int(1))])).await
    }

    /// For the audit log.
    fn period_label(&self, board: &str, periods_ago: Option<u32>) -> String {
        let past = periods_ago.filter(|&ago| ago > 0).map(|ago| format!(" (periods ago: {ago})"));
        format!("the leaderboard {board} of {}{}", self.zone.name(), past.unwrap_or_default())
    }
}

/// List a zone's leaderboards, by name
#[utoipa::path(get, path = "/api/zones/{zone}/leaderboards", tag = "leaderboards", params(("zone" = String, Path)),
    responses((status = OK, body = Vec<Leaderboard>)))]
pub(super) async fn list_leaderboards(desk: Desk) -> Result<Json<Vec<Leaderboard>>, ApiError> {
    let (config, mut boards) = (desk.zone.config(), Vec::new());
    for (name, board) in &config.leaderboards {
        let Reading { mut entries, total, resets_at } = desk.top(name, None).await?;
        boards.push(Leaderboard {
            name: name.to_string(),
            keep: convert(&board.keep)?,
            order: convert(&board.order)?,
            reset: convert(&board.reset)?,
            past_periods: if board.reset == Reset::Never { 0 } else { board.keep_periods.0 },
            resets_at,
            total,
            leader: entries.pop(),
        });
    }
    Ok(Json(boards))
}

/// List the scores of one period, best first
#[utoipa::path(get, path = "/api/zones/{zone}/leaderboards/{board}/scores", tag = "leaderboards",
    params(("zone" = String, Path), ("board" = String, Path), ScoreQuery),
    responses((status = OK, body = Page<ScoreEntry>)))]
pub(super) async fn list_scores(
    desk: Desk,
    Path((_, board)): Path<(String, String)>,
    Query(ScoreQuery { periods_ago, offset, limit }): Query<ScoreQuery>,
) -> Result<Json<Page<ScoreEntry>>, ApiError> {
    let page = [("offset", offset.into()), ("limit", page_size(limit)?.into())];
    let Reading { entries, total, .. } =
        desk.request(Op::Leaderboard, period(&board, periods_ago).with(page)).await?;
    Ok(Json(Page { items: entries, total }))
}

/// Remove one player's score from one period
#[utoipa::path(delete, path = "/api/zones/{zone}/leaderboards/{board}/scores/{user}", tag = "leaderboards",
    params(("zone" = String, Path), ("board" = String, Path), ("user" = String, Path), PeriodQuery),
    responses((status = NO_CONTENT)))]
pub(super) async fn remove_score(
    desk: Desk,
    Path((_, board, user)): Path<(String, String, String)>,
    Query(PeriodQuery { periods_ago }): Query<PeriodQuery>,
) -> Result<(Did, StatusCode), ApiError> {
    let user = user_id(&user)?;
    let fields = period(&board, periods_ago).with([("user", user.into())]);
    if !desk.ask::<bool>(Chore::RemoveScore, fields).await? {
        return Err(ApiError::not_found("That player has no score there."));
    }
    let did = Did(format!("removed the score of {user} from {}", desk.period_label(&board, periods_ago)));
    Ok((did, StatusCode::NO_CONTENT))
}

/// Remove every score of one period
///
/// Goes down from the top in batches, so it is not one transaction, and what is submitted meanwhile may go
/// or stay. Answered once all is on disk.
#[utoipa::path(delete, path = "/api/zones/{zone}/leaderboards/{board}/scores", tag = "leaderboards",
    params(("zone" = String, Path), ("board" = String, Path), PeriodQuery),
    responses((status = OK, body = RemovedScores)))]
pub(super) async fn reset_leaderboard(
    desk: Desk,
    Path((_, board)): Path<(String, String)>,
    Query(PeriodQuery { periods_ago }): Query<PeriodQuery>,
) -> Result<(Did, Json<RemovedScores>), ApiError> {
    let total = desk.top(&board, periods_ago).await?.total;
    let (batch, mut removed) = (period(&board, periods_ago).with([("limit", RESET_BATCH.into())]), 0);
    // The bound is for a game that submits scores as fast as they go.
    while removed < 2 * total {
        let count: usize = desk.ask(Chore::RemoveTopScores, batch.clone()).await?;
        removed += count;
        if count < RESET_BATCH as usize {
            break;
        }
    }
    let did = Did(format!("reset {} (scores: {removed})", desk.period_label(&board, periods_ago)));
    Ok((did, Json(RemovedScores { removed })))
}
