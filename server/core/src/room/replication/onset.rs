//! A room in which all saw all begins to keep sights. Its members go on from the views that they have.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Sights;
use super::published::{Class, Published};
use super::sight::{Held, Sight};
use crate::config::UserList;
use crate::extension::{Audience, KindRules};
use crate::id::EntityId;
use crate::room::World;
use crate::room::entities::Team;
use crate::room::member::Feed;
use crate::value::{Value, diff};

/// The entities in which an old view differs from the present one, as it has them.
type Arrears = Vec<(EntityId, Option<Arc<Published>>)>;

/// Whether the rules make any difference to what is sent.
fn is_selective(kind: &KindRules) -> bool {
    kind.audience != Audience::Everyone
        || kind.reckoning.is_some()
        || kind.fields.values().any(|field| field.audience != Audience::Everyone || field.precision.is_some())
}

impl World {
    pub(super) fn needs_sights(&self) -> bool {
        let config = &self.config;
        let is_configured = config.view_radius.is_some()
            || config.entity_bytes_per_second.is_some()
            || config.user_list == UserList::Visible;
        !self.is_zone
            && (is_configured || self.entities.hides_any() || self.rules.kinds.values().any(is_selective))
    }

    /// Changes since the last flush stay for the next.
    pub(in crate::room) fn begin_sights(&mut self) {
        if self.replication.sights.is_some() {
            return;
        }
        let mut sights = Sights { has_new_rules: true, ..Sights::default() };
        let entries: BTreeMap<_, _> = self.entities.last_sent().collect();
        entries.iter().for_each(|(&id, entry)| _ = sights.file(id, Some(Published::plain(entry).into())));
        // By the address of the view that members share, which is held on to so that it is not used again.
        let mut split = BTreeMap::new();
        for (&user, member) in &mut self.members {
            let mut sight = Sight { team: Team::of(&member.team), ..Sight::default() };
            match &mut member.feed {
                Feed::New(_) | Feed::Afresh | Feed::Lost => continue,
                Feed::Live | Feed::FallingBehind => {}
                Feed::Behind(seen) | Feed::CatchingUp(seen) => {
                    let (_, (rest, arrears)) = split
                        .entry(Arc::as_ptr(&seen.shared))
                        .or_insert_with(|| (seen.shared.clone(), split_view(&seen.shared, &entries)));
                    seen.shared = rest.clone();
                    let with_class = |state: Arc<Published>| {
                        let is_owner = state.access.owner == Some(user);
                        (state, Class { is_owner, ..Class::default() })
                    };
                    let held = arrears
                        .iter()
                        .map(|(id, has)| (*id, Held { has: has.clone().map(with_class), claim: 0.0 }));
                    sight.held = held.collect();
                }
            }
            sights.members.insert(user, sight);
        }
        self.replication.sights = Some(sights.into());
    }
}

/// Gives the view without its entities, and what it has to make up.
fn split_view(view: &Value, entries: &BTreeMap<EntityId, Value>) -> (Arc<Value>, Arrears) {
    let had = if let Value::Map(had) = view.get("entities") { Some(had) } else { None };
    let had: BTreeMap<EntityId, _> =
        had.into_iter().flatten().filter_map(|(id, entry)| Some((id.parse().ok()?, entry))).collect();
    let stale = had.iter().filter(|&(id, old)| entries.get(id).is_none_or(|new| diff(old, new).is_some()));
    let stale = stale.map(|(&id, old)| (id, Some(Published::plain(old).into())));
    let unseen = entries.keys().filter(|id| !had.contains_key(id)).map(|&id| (id, None));
    let rest = Value::map(["vars", "users"].map(|key| (key, view.get(key).clone())));
    (rest.into(), stale.chain(unseen).collect())
}
