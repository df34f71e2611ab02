//! An entity as of a flush, with the rules for it worked in. Members who are behind keep old ones, and
//! a snapshot stores them, so each says all that it takes to know who had what of it.

use std::sync::Arc;

use super::reckoning::Course;
use super::rounding::rounded;
use super::shown::Shown;
use crate::extension::{Audience, KindRules};
use crate::id::{EntityId, UserId};
use crate::protocol::Precise;
use crate::room::World;
use crate::room::entities::{Entity, Parties, Party, Team};
use crate::room::space::{Point, TELEPORTS};
use crate::value::{Text, Value};

pub(super) struct Published {
    pub kind: Text,
    pub access: Access,
    /// Unrounded.
    pub position: Option<Point>,
    /// In the order of their names. None is for nobody, and only one that is sent once can be null.
    pub fields: Vec<Field>,
    /// Whether any field is for a team.
    pub has_team_fields: bool,
    pub course: Option<Course>,
    /// Not stored, since all is published again before anything is sent of it.
    pub precise: Precise,
}

/// Who may see an entity at all.
pub(super) struct Access {
    pub owner: Option<UserId>,
    pub team: Option<Team>,
    pub audience: Audience,
    pub hidden_from: Option<Arc<Parties>>,
    /// Whether distance can hide it.
    pub is_local: bool,
}

pub(super) struct Field {
    pub name: Text,
    pub audience: Audience,
    pub value: Shown,
    /// What it was when the course was set, which all but the owner get in its place.
    pub reckoned: Option<Shown>,
}

#[derive(Clone, Copy)]
pub(super) struct Viewer<'a> {
    pub user: UserId,
    pub team: Option<&'a Team>,
}

/// Viewers of one class get the same fields of an entity.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Class {
    pub is_owner: bool,
    pub is_teammate: bool,
    /// The index of the first field that names the viewer's team.
    pub named_by: Option<usize>,
}

impl Access {
    pub fn of(world: &World, id: EntityId, entity: &Entity) -> Self {
        let kind = world.rules.of(&entity.kind);
        let of_owner = || Team::of(&world.members.get(&entity.owner?)?.team);
        let is_far_seen = world.config.view_radius.is_none() || kind.always_relevant;
        Self {
            owner: entity.owner,
            team: Team::of(entity.field("team")).or_else(of_owner),
            audience: kind.audience.clone(),
            hidden_from: world.entities.hidden_from(id).cloned(),
            is_local: !is_far_seen && entity.position().is_some(),
        }
    }

    pub fn admits(&self, viewer: Viewer, is_near: bool) -> bool {
        let is_owner = self.owner == Some(viewer.user);
        let is_for_them = match &self.audience {
            Audience::Everyone | Audience::Once => true,
            Audience::Owner => is_owner,
            Audience::Others => !is_owner,
            Audience::Nobody => false,
            Audience::OwnTeam => is_owner || self.is_teammate(viewer),
            Audience::Team(name) => viewer.is_of(name),
        };
        let is_hidden = self.hidden_from.as_ref().is_some_and(|parties| {
            parties.contains(&Party::User(viewer.user))
                || viewer.team.is_some_and(|team| parties.contains(&Party::Team(team.clone())))
        });
        is_for_them && !is_hidden && (is_near || is_owner || !self.is_local)
    }

    /// Whether anyone but its owner might see it.
    pub fn is_shown_to_others(&self) -> bool {
        !matches!(self.audience, Audience::Owner | Audience::Nobody)
    }

    /// Whether any member might see it, wherever they are.
    pub fn is_global(&self) -> bool {
        !self.is_local && self.is_shown_to_others()
    }

    fn is_teammate(&self, viewer: Viewer) -> bool {
        viewer.team.is_some() && viewer.team == self.team.as_ref()
    }
}

impl Viewer<'_> {
    fn is_of(&self, name: &Text) -> bool {
        matches!(self.team, Some(Team::Named(theirs)) if theirs == name)
    }
}

impl Field {
    pub fn find<'a>(fields: &'a [Self], name: &str) -> Option<&'a Self> {
        fields.binary_search_by(|field| field.name.as_str().cmp(name)).ok().map(|index| &fields[index])
    }

    pub fn is_for_a_team(&self) -> bool {
        matches!(self.audience, Audience::OwnTeam | Audience::Team(_))
    }
}

impl Published {
    /// `before` is what it was at the last flush, and `is_same_rules` whether it was so under today's rules.
    pub fn new(
        world: &World,
        id: EntityId,
        entity: &Entity,
        before: Option<&Self>,
        is_same_rules: bool,
    ) -> Self {
        let kind = world.rules.of(&entity.kind);
        let (fields, precise) = fields_of(entity, kind, before.filter(|_| is_same_rules));
        let mut published = Self {
            kind: entity.kind.clone(),
            access: Access::of(world, id, entity),
            position: entity.position(),
            has_team_fields: fields.iter().any(Field::is_for_a_team),
            fields,
            course: None,
            precise,
        };
        published.reckon(before.filter(|_| !entity.has_changed(TELEPORTS)), kind, world.time_for_clients());
        published
    }

    /// From its entry in the view of a room where all saw all.
    pub fn plain(entry: &Value) -> Self {
        let entries = if let Value::Map(entries) = entry { Some(entries) } else { None };
        let fields =
            entries.into_iter().flatten().filter(|(name, _)| !["kind", "owner"].contains(&name.as_str()));
        let field = |(name, value): (&Text, &Value)| Field {
            name: name.clone(),
            audience: Audience::Everyone,
            value: value.clone().into(),
            reckoned: None,
        };
        let owner = entry.get("owner").as_str().and_then(|id| id.parse().ok());
        Self {
            kind: entry.get("kind").as_str().unwrap_or_default().into(),
            access: Access {
                owner,
                team: None,
                audience: Audience::Everyone,
                hidden_from: None,
                is_local: false,
            },
            position: None,
            fields: fields.map(field).collect(),
            has_team_fields: false,
            course: None,
            precise: Precise::default(),
        }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        Field::find(&self.fields, name)
    }

    /// Whether its owner gets other fields or values than the rest.
    pub fn minds_owner(&self) -> bool {
        self.fields.iter().any(|field| {
            field.reckoned.is_some()
                || matches!(field.audience, Audience::Owner | Audience::Others | Audience::OwnTeam)
        })
    }

    /// `None` for one who does not see it.
    pub fn class_of(&self, viewer: Viewer, is_near: bool) -> Option<Class> {
        if !self.access.admits(viewer, is_near) {
            return None;
        }
        let mut class = Class { is_owner: self.access.owner == Some(viewer.user), ..Class::default() };
        if self.has_team_fields {
            let names_them =
                |field: &Field| matches!(&field.audience, Audience::Team(name) if viewer.is_of(name));
            class.is_teammate = self.access.is_teammate(viewer);
            class.named_by = self.fields.iter().position(names_them);
        }
        Some(class)
    }
}

/// Takes over the values of `before` that have not changed, which may be large.
fn fields_of(entity: &Entity, kind: &KindRules, before: Option<&Published>) -> (Vec<Field>, Precise) {
    let (mut fields, mut precise) = (Vec::with_capacity(entity.fields().len()), Precise::default());
    for (name, tracked) in entity.fields().filter(|(_, tracked)| !tracked.get().is_null()) {
        let rules = kind.field(name);
        if rules.precision.is_some() {
            precise.add(name);
        }
        if rules.audience != Audience::Nobody {
            let kept = before.filter(|_| !tracked.is_changed()).and_then(|before| before.field(name));
            let fresh = || rounded(tracked.get(), rules.precision).into();
            let value = kept.map_or_else(fresh, |field| field.value.clone());
            fields.push(Field {
                name: name.clone(),
                audience: rules.audience.clone(),
                value,
                reckoned: None,
            });
        }
    }
    // To be set or cleared is a change too, which those who have seen the entity are not sent.
    for (name, rules) in &kind.fields {
        if rules.audience == Audience::Once && entity.field(name).is_null() {
            fields.push(Field {
                name: name.clone(),
                audience: Audience::Once,
                value: Value::Null.into(),
                reckoned: None,
            });
        }
    }
    fields.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    (fields, precise)
}
