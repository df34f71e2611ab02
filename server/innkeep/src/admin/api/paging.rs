//! Lists that come a page at a time.

use serde::Serialize;
use utoipa::ToSchema;

use crate::admin::error::ApiError;

const DEFAULT_PAGE_ITEMS: usize = 100;
const MAX_PAGE_ITEMS: usize = 1000;

#[derive(Serialize, ToSchema)]
pub(super) struct Page<T> {
    pub items: Vec<T>,
    /// How many there are on all pages together.
    pub total: usize,
}

pub(super) fn page_size(limit: Option<usize>) -> Result<usize, ApiError> {
    let limit =
        Some(limit.unwrap_or(DEFAULT_PAGE_ITEMS)).filter(|limit| (1..=MAX_PAGE_ITEMS).contains(limit));
    limit.ok_or_else(|| ApiError::invalid("limit", format!("The limit must be from 1 to {MAX_PAGE_ITEMS}.")))
}
