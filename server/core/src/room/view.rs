//! What a member may see of a room, whole or as the changes since the last flush.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;

use compact_str::ToCompactString;

use super::member::SeenView;
use super::replication::Round;
use super::{Member, Report, World};
use crate::community::mention;
use crate::id::UserId;
use crate::protocol::Piece;
use crate::value::{Map, Value, diff};

#[derive(Default)]
pub(super) struct Changes {
    /// The patch for every member, but for its entities.
    pub common: Option<Value>,
    /// The entities' part of it, in a room where all see all.
    pub pieces: Vec<Arc<Piece>>,
    /// What became of the entities, in any other.
    pub round: Option<Round>,
    /// The patches to users' entries, if they are only for those who have that user in their list.
    pub listed: BTreeMap<UserId, Value>,
    /// The patch to each member's own `secret`.
    pub secrets: BTreeMap<UserId, Value>,
}

impl Changes {
    /// What this member gets in place of the common patch, given the patch to their own list of users.
    pub fn personal(&self, user: UserId, users: Map) -> Option<Value> {
        let secret = self.secrets.get(&user);
        let mut patch =
            (secret.is_some() || !users.is_empty()).then(|| self.common.clone().unwrap_or_default())?;
        if !users.is_empty() {
            *at(&mut patch, &["users"]) = Value::Map(users);
        }
        Some(match secret {
            Some(secret) => with_secret(patch, user, secret.clone()),
            None => patch,
        })
    }

    /// For the members whose [`Update`](super::replication::Update) is the common one.
    pub fn common_pieces(&self) -> &[Arc<Piece>] {
        self.round.as_ref().and_then(|round| round.common.as_ref()).unwrap_or(&self.pieces)
    }

    pub fn are_for_all(&self) -> bool {
        let concerns_all = self.round.as_ref().is_some_and(|round| round.concerned.is_none());
        concerns_all || self.common.is_some() || !self.pieces.is_empty()
    }

    /// Whom they concern, if they are not for all.
    pub fn concerned(&self) -> BTreeSet<UserId> {
        let seeing = self.round.iter().filter_map(|round| round.concerned.as_ref()).flatten();
        seeing.chain(self.secrets.keys()).copied().collect()
    }
}

impl SeenView {
    pub fn patch_to(&self, new: &Self, user: UserId) -> Option<Value> {
        let shared =
            if Arc::ptr_eq(&self.shared, &new.shared) { None } else { diff(&self.shared, &new.shared) };
        match diff(&self.secret, &new.secret) {
            Some(secret) => Some(with_secret(shared.unwrap_or_default(), user, secret)),
            None => shared,
        }
    }
}

/// For a view or a patch to one.
fn with_secret(mut shared: Value, user: UserId, secret: Value) -> Value {
    *at(&mut shared, &["users", &user.to_compact_string(), "secret"]) = secret;
    shared
}

/// The value at a path of keys, with maps made on the way.
fn at<'a>(value: &'a mut Value, path: &[&str]) -> &'a mut Value {
    let Some((key, rest)) = path.split_first() else { return value };
    if !matches!(value, Value::Map(_)) {
        *value = Value::empty_map();
    }
    match value {
        Value::Map(map) => at(map.entry((*key).into()).or_default(), rest),
        other => other,
    }
}

fn unless_empty(patch: Map) -> Option<Value> {
    (!patch.is_empty()).then_some(Value::Map(patch))
}

/// A patch of the parts that have one.
fn patch_of<'a>(parts: impl IntoIterator<Item = (&'a str, Option<Value>)>) -> Option<Value> {
    unless_empty(parts.into_iter().filter_map(|(key, patch)| Some((key.into(), patch?))).collect())
}

impl World {
    /// To the millisecond, so that both dialects give the same number.
    pub(crate) fn time_for_clients(&self) -> f64 {
        self.tick_time.unwrap_or(self.now.room).as_millis() as f64 / 1000.0
    }

    /// The reply to a `join` or, from the zone, to a `login`.
    pub(super) fn welcome(&self, user: UserId) -> Value {
        if !self.is_zone {
            let (name, time) = (self.name.clone().into(), Value::Float(self.time_for_clients()));
            return Value::map([
                ("room", self.id.into()),
                ("name", name),
                ("view", self.view(user)),
                ("time", time),
                ("rules", self.replication.announced.clone()),
                ("history", self.history_for(user)),
            ]);
        }
        let Some(member) = self.members.get(&user) else { return Value::Null };
        let limits = Value::map([
            ("messages_per_second", self.limits.messages_per_second.0.into()),
            ("message_bytes", self.limits.message_bytes.0.into()),
        ]);
        let token = self.new_tokens.get(&user).cloned().into();
        Value::map([("user", mention(user, member.name.clone())), ("limits", limits), ("token", token)])
            .with(member.persona.standing(self.now.utc))
    }

    pub(super) fn view(&self, viewer: UserId) -> Value {
        let mut view = self.view_outside_sight(viewer);
        if let Some(entities) = self.entities_seen_by(viewer) {
            *at(&mut view, &["entities"]) = entities;
        }
        match self.members.get(&viewer) {
            Some(member) => with_secret(view, viewer, member.secret.get().clone()),
            None => view,
        }
    }

    /// Without their secret, and without the entities if a sight keeps track of those. It is the same for
    /// every viewer unless the room lists only visible users.
    pub(super) fn view_outside_sight(&self, viewer: UserId) -> Value {
        let entry = |(user, member): (&UserId, &Member)| (user.to_compact_string(), member.entry());
        let users = match self.users_seen_by(viewer) {
            Some(users) => {
                users.iter().filter_map(|user| self.members.get_key_value(user)).map(entry).collect()
            }
            None => self.members.iter().map(entry).collect(),
        };
        let entities = (!self.replication.has_sights()).then(|| self.entities.view());
        Value::map([
            ("vars", self.vars.get().clone()),
            ("users", Value::Map(users)),
            ("entities", entities.into()),
            ("room", self.front.sign.get().clone()),
            ("streams", self.media.shown.get().clone()),
        ])
    }

    pub(super) fn has_changes(&self) -> bool {
        self.vars.is_changed()
            || self.front.is_changed()
            || self.media.is_unreviewed()
            || !self.changed_members.is_empty()
            || self.entities.has_changes()
            || self.viewpoints.has_changes()
    }

    /// The zone has no view: it reports changed profiles instead, for the rooms to show.
    pub(super) fn take_changes(&mut self, reports: &mut Vec<Report>) -> Changes {
        let (mut users, mut secrets) = (BTreeMap::new(), BTreeMap::new());
        reports.extend(self.review_front().map(Report::Door));
        for user in take(&mut self.changed_members) {
            let Some(member) = self.members.get_mut(&user) else {
                users.insert(user, Value::Null);
                continue;
            };
            let (vars, profile) = (member.vars.take_patch(), member.profile.take_patch());
            if self.is_zone && profile.is_some() {
                reports.push(Report::Profile(user, member.profile.get().clone()));
            }
            let is_relabelled = take(&mut member.is_relabelled);
            if self.is_zone && is_relabelled {
                reports.push(Report::Persona(user, member.name.clone(), member.persona.clone()));
            }
            secrets.extend(member.secret.take_patch().map(|patch| (user, patch)));
            let patch = if member.is_new() {
                Some(member.entry())
            } else {
                let label = is_relabelled.then(|| member.label()).into_iter().flatten();
                patch_of(
                    label
                        .map(|(key, value)| (key, Some(value)))
                        .chain([("vars", vars), ("profile", profile)]),
                )
            };
            users.extend(patch.map(|patch| (user, patch)));
        }
        if self.is_zone {
            return Changes::default();
        }
        let listed = if self.lists_visible() { take(&mut users) } else { BTreeMap::new() };
        let round = self.publish(listed.keys().copied());
        let pieces = if round.is_some() { Vec::new() } else { self.entities.take_patch() };
        let users = users.into_iter().map(|(user, patch)| (user.to_compact_string(), patch)).collect();
        let common = patch_of([
            ("vars", self.vars.take_patch()),
            ("users", unless_empty(users)),
            ("room", self.front.sign.take_patch()),
            ("streams", self.review_media()),
        ]);
        Changes { common, pieces, round, listed, secrets }
    }
}
