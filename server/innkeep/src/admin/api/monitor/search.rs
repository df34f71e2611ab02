//! What the lists of rooms and of users share: the search, the zones to cover, and cutting out a page.

use std::sync::Arc;
use std::time::SystemTime;

use serde::Deserialize;
use utoipa::ToSchema;

use crate::admin::Context;
use crate::admin::api::paging::Page;
use crate::cluster::NodeId;
use crate::zone::Zone;

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum SortOrder {
    #[default]
    Asc,
    Desc,
}

/// Part of a name or an id, in any case.
pub(super) struct Search(String);

impl Search {
    pub fn new(q: Option<&str>) -> Self {
        Self(folded(q.unwrap_or_default().trim()))
    }

    pub fn finds(&self, name: &str, id: impl ToString) -> bool {
        self.0.is_empty() || folded(name).contains(&self.0) || id.to_string().contains(&self.0)
    }
}

/// Letter by letter, since the lower case of a whole word depends on where it is cut.
pub(super) fn folded(text: &str) -> String {
    text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// An empty filter is none, as when a form is sent with a field left blank.
pub(super) fn given(filter: &Option<String>) -> Option<&str> {
    filter.as_deref().filter(|text| !text.is_empty())
}

/// A zone that is not running has no rooms or users, which is no error.
pub(super) fn zones(context: &Context, name: &Option<String>) -> Vec<Arc<Zone>> {
    given(name).map_or_else(|| context.zones.all(), |name| context.zones.get(name).into_iter().collect())
}

pub(super) fn node_name(zone: &Zone, node: Option<NodeId>) -> Option<String> {
    zone.cluster()?.name_of(node?)
}

pub(super) fn is_on(zone: &Zone, node: Option<NodeId>, filter: &Option<String>) -> bool {
    given(filter).is_none_or(|wanted| node_name(zone, node).as_deref() == Some(wanted))
}

/// `rows` are in ascending order. Only those on the page are shown.
pub(super) fn page<Row, Item>(
    mut rows: Vec<Row>,
    order: Option<SortOrder>,
    offset: Option<usize>,
    limit: usize,
    show: impl Fn(&Row) -> Item,
) -> Page<Item> {
    if let Some(SortOrder::Desc) = order {
        rows.reverse();
    }
    Page { items: rows.iter().skip(offset.unwrap_or(0)).take(limit).map(show).collect(), total: rows.len() }
}

/// As the log writes it.
pub(super) fn spell_time(time: SystemTime) -> String {
    format!("{:.3}", jiff::Timestamp::try_from(time).unwrap_or_default())
}
