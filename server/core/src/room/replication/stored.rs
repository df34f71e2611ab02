//! Sights as a clean stop stores them, so that each member's next patch fits the view that they have,
//! even if the rules are others by then.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::allowance::Allowance;
use super::face::Quirks;
use super::published::{Access, Class, Field, Published};
use super::range::Range;
use super::reckoning::{Axis, Course};
use super::shown::Shown;
use super::sight::{Held, Sight};
use super::{Replication, Sights};
use crate::extension::{AXES, Audience};
use crate::id::{EntityId, UserId};
use crate::protocol::Precise;
use crate::room::World;
use crate::room::entities::Team;
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{Reader, Stored, decode, encode, stored_enum, stored_struct};
use crate::value::Value;

/// Entities are given by their number in `states`.
struct SavedSights {
    states: Vec<Arc<Published>>,
    published: BTreeMap<EntityId, usize>,
    members: BTreeMap<UserId, SavedSight>,
    lists_visible: bool,
}

struct SavedSight {
    team: Option<Team>,
    in_range: Vec<EntityId>,
    held: BTreeMap<EntityId, (Option<(usize, Class)>, f64)>,
    quirks: BTreeMap<EntityId, Quirks>,
    allowance: Allowance,
}

stored_struct!(SavedSights { states, published, members, lists_visible });
stored_struct!(SavedSight { team, in_range, held, quirks, allowance });
stored_struct!(Allowance { spent, owed, counted_at });
stored_struct!(Access { owner, team, audience, hidden_from, is_local });
stored_struct!(Field { name, audience, value, reckoned });
stored_struct!(Class { is_owner, is_teammate, named_by });
stored_struct!(Course { since, axes });
stored_struct!(Axis { start, speed, precision });
stored_enum!(Audience { 0 => Everyone, 1 => Owner, 2 => Others, 3 => Once, 4 => Nobody, 5 => OwnTeam, 6 => Team(name) });

impl Stored for Shown {
    fn write(&self, out: &mut Vec<u8>) {
        (**self).write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        from.take::<Value>().map(Self::from)
    }
}

impl Stored for Published {
    fn write(&self, out: &mut Vec<u8>) {
        self.kind.write(out);
        self.access.write(out);
        self.position.map(|[x, y, z]| (x, y, z)).write(out);
        self.fields.write(out);
        self.course.write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let (kind, access, position): (_, _, Option<(f64, f64, f64)>) = from.take()?;
        let (fields, course): (Vec<Field>, Option<Course>) = from.take()?;
        if course.as_ref().is_some_and(|course| course.axes.len() != AXES.len()) {
            return Err(senseless());
        }
        let has_team_fields = fields.iter().any(Field::is_for_a_team);
        let (position, precise) = (position.map(Into::into), Precise::default());
        Ok(Self { kind, access, position, fields, has_team_fields, course, precise })
    }
}

fn senseless() -> Unreadable {
    Unreadable::because("what a member was sent of an entity makes no sense")
}

impl Sights {
    fn saved(&self) -> SavedSights {
        let (mut states, mut numbers) = (Vec::new(), HashMap::new());
        let mut number = |state: &Arc<Published>| {
            *numbers.entry(Arc::as_ptr(state)).or_insert_with(|| {
                states.push(state.clone());
                states.len() - 1
            })
        };
        let in_order: BTreeMap<_, _> = self.published.iter().collect();
        let published = in_order.into_iter().map(|(&id, state)| (id, number(state))).collect();
        let mut saved = |sight: &Sight| SavedSight {
            team: sight.team.clone(),
            in_range: sight.range.ids.clone(),
            held: (sight.held.iter())
                .map(|(&id, held)| (id, (held.face().map(|face| (number(face.of), face.class)), held.claim)))
                .collect(),
            quirks: sight.quirks.clone(),
            allowance: sight.allowance,
        };
        let members = self.members.iter().map(|(&user, sight)| (user, saved(sight))).collect();
        SavedSights { states, published, members, lists_visible: self.lists_visible }
    }

    fn restored(saved: SavedSights) -> Result<Self, Unreadable> {
        let SavedSights { states, published, members, lists_visible } = saved;
        let state = |number: usize| states.get(number).cloned().ok_or_else(senseless);
        let mut sights = Self { has_new_rules: true, lists_visible, ..Self::default() };
        for (id, number) in published {
            sights.file(id, Some(state(number)?));
        }
        for (user, SavedSight { team, in_range, held, quirks, allowance }) in members {
            if !in_range.is_sorted_by(|a, b| a < b) {
                return Err(senseless());
            }
            let range = Range { ids: in_range, ..Range::default() };
            let mut sight = Sight { team, range, quirks, allowance, ..Sight::default() };
            for (id, (has, claim)) in held {
                let has = has.map(|(number, class)| state(number).map(|state| (state, class))).transpose()?;
                sight.held.insert(id, Held { has, claim });
            }
            sights.members.insert(user, sight);
        }
        Ok(sights)
    }
}

impl World {
    /// Only straight after a flush. Empty for a room that has no use for any of this.
    pub(in crate::room) fn pack_replication(&self) -> Vec<u8> {
        let Replication { sights, announced, .. } = &self.replication;
        let sights = sights.as_ref().filter(|sights| !sights.members.is_empty());
        match sights.is_some() || !announced.is_null() {
            true => encode(&(announced.clone(), sights.map(|sights| sights.saved()))),
            false => Vec::new(),
        }
    }

    /// After the entities and members.
    pub(in crate::room) fn unpack_replication(&mut self, bytes: &[u8]) -> Result<(), Unreadable> {
        let (announced, saved): (Value, Option<SavedSights>) = decode(bytes)?;
        self.replication.announced = announced;
        self.replication.sights = saved.map(Sights::restored).transpose()?.map(Box::new);
        self.set_lists_visible(self.lists_visible());
        Ok(())
    }
}
