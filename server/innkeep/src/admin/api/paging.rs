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
    limit_within(limit.unwrap_or(DEFAULT_PAGE_ITEMS), MAX_PAGE_ITEMS)
}

pub(super) fn limit_within(limit: usize, most: usize) -> Result<usize, ApiError> {
    let refusal = || ApiError::invalid("limit", format!("The limit must be from 1 to {most}."));
    (1..=most).contains(&limit).then_some(limit).ok_or_else(refusal)
}
