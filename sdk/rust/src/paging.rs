//! Long lists, a page at a time.

use serde::Deserialize;

use crate::Text;
use crate::fields::Fields;

/// Which page to give. The default is the first 100.
#[derive(Clone, Copy, Debug, Default)]
pub struct Paging<'a> {
    /// Where the page before ended.
    pub after: Option<&'a str>,
    /// From 1 to 1,000, or to 100 for reports.
    pub limit: Option<u32>,
}

/// Part of a list.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Page<T> {
    /// What is on it.
    pub items: Vec<T>,
    /// The `after` of the next page, if there is one.
    pub next: Option<Text>,
}

impl Paging<'_> {
    pub(crate) fn fields(self) -> Fields {
        Fields::of("after", self.after).with("limit", self.limit)
    }
}
