//! Where members look from: the entities they own, or a viewpoint that the script gave them.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use serde_json::{Value as Json, json};
use smallvec::{SmallVec, smallvec};

use crate::config::Distance;
use crate::id::{EntityId, UserId};
use crate::room::World;
use crate::room::space::Point;
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{decode, encode, stored_enum, stored_struct};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Lookout {
    #[default]
    OwnEntities,
    At(f64, f64, f64),
    Following(EntityId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Viewpoint {
    pub from: Lookout,
    /// In place of `view_radius`.
    pub radius: Option<f64>,
}

stored_enum!(Lookout { 0 => OwnEntities, 1 => At(x, y, z), 2 => Following(entity) });
stored_struct!(Viewpoint { from, radius });

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Eyes {
    pub points: SmallVec<[Point; 1]>,
    /// `None` in a room without `view_radius`, where distance hides nothing.
    pub radius: Option<f64>,
}

/// Holds only those that are not the default.
#[derive(Clone, Default)]
pub(crate) struct Viewpoints {
    by_user: BTreeMap<UserId, Viewpoint>,
    followers: BTreeSet<(EntityId, UserId)>,
    changed: BTreeSet<UserId>,
}

impl Viewpoints {
    pub fn of(&self, user: UserId) -> Viewpoint {
        self.by_user.get(&user).copied().unwrap_or_default()
    }

    pub fn set(&mut self, user: UserId, viewpoint: Viewpoint) {
        let old = self.of(user);
        if old == viewpoint {
            return;
        }
        if let Lookout::Following(entity) = old.from {
            self.followers.remove(&(entity, user));
        }
        if let Lookout::Following(entity) = viewpoint.from {
            self.followers.insert((entity, user));
        }
        match viewpoint == Viewpoint::default() {
            true => self.by_user.remove(&user),
            false => self.by_user.insert(user, viewpoint),
        };
        self.changed.insert(user);
    }

    /// Those who followed an entity that is gone have no viewpoint any more.
    pub fn lose_target(&mut self, entity: EntityId) {
        for user in self.followers_of(entity).collect::<Vec<_>>() {
            self.set(user, Viewpoint::default());
        }
    }

    pub(super) fn followers_of(&self, entity: EntityId) -> impl Iterator<Item = UserId> {
        self.followers.range((entity, UserId(0))..=(entity, UserId(u64::MAX))).map(|&(_, user)| user)
    }

    pub(super) fn take_changed(&mut self) -> BTreeSet<UserId> {
        take(&mut self.changed)
    }

    pub(in crate::room) fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    /// For a room's state as people read it.
    pub(in crate::room) fn state(&self) -> Option<Json> {
        let spelt = |viewpoint: &Viewpoint| {
            let from = match viewpoint.from {
                Lookout::OwnEntities => Json::Null,
                Lookout::At(x, y, z) => json!({"x": x, "y": y, "z": z}),
                Lookout::Following(entity) => json!(entity),
            };
            json!({"from": from, "radius": viewpoint.radius})
        };
        let all = self.by_user.iter().map(|(user, viewpoint)| (user.to_string(), spelt(viewpoint)));
        (!self.by_user.is_empty()).then(|| all.collect())
    }

    pub(in crate::room) fn pack(&self) -> Vec<u8> {
        if self.by_user.is_empty() { Vec::new() } else { encode(&self.by_user) }
    }

    pub(in crate::room) fn unpack(&mut self, bytes: &[u8]) -> Result<(), Unreadable> {
        for (user, viewpoint) in decode::<BTreeMap<UserId, Viewpoint>>(bytes)? {
            if viewpoint.radius.is_some_and(|radius| !(Distance::MIN..=Distance::MAX).contains(&radius)) {
                return Err(Unreadable::because("a viewpoint's radius makes no sense"));
            }
            self.set(user, viewpoint);
        }
        Ok(())
    }
}

impl World {
    /// Whether it matters to what members are sent where they look from.
    pub(super) fn has_use_for_eyes(&self) -> bool {
        self.config.view_radius.is_some() || self.config.entity_bytes_per_second.is_some()
    }

    /// As things stand now, which may be ahead of the last flush.
    pub fn eyes(&self, user: UserId) -> Eyes {
        let viewpoint = self.viewpoints.of(user);
        let points = match viewpoint.from {
            Lookout::At(x, y, z) => smallvec![[x, y, z]],
            Lookout::Following(id) => self.entities.space.position(id).into_iter().collect(),
            Lookout::OwnEntities => {
                let owned = self.entities.each_owned_by(user).filter_map(|id| self.entities.get(id).ok());
                let sighted = owned.filter(|entity| self.rules.of(&entity.kind).gives_sight);
                sighted.filter_map(|entity| entity.position()).collect()
            }
        };
        Eyes { points, radius: self.config.view_radius.map(|usual| viewpoint.radius.unwrap_or(usual.0)) }
    }

    /// The members whose eyes are not the entities they own.
    pub fn viewers(&self) -> impl Iterator<Item = UserId> {
        let viewpoints = self.viewpoints.by_user.iter();
        viewpoints.filter(|(_, viewpoint)| viewpoint.from != Lookout::OwnEntities).map(|(&user, _)| user)
    }
}
