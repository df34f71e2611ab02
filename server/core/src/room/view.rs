//! What a member may see of a room, whole or as the changes since the last flush.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

use compact_str::ToCompactString;

use super::member::SeenView;
use super::{Report, World};
use crate::id::UserId;
use crate::value::{Map, Value, diff};

#[derive(Default)]
pub(super) struct Changes {
    /// The patch for every member.
    pub shared: Option<Value>,
    /// The patch to each member's own `secret`.
    pub secrets: BTreeMap<UserId, Value>,
}

impl Changes {
    /// This member's whole patch, if it is not just the shared one.
    pub fn with_secret_of(&self, user: UserId) -> Option<Value> {
        let secret = self.secrets.get(&user)?.clone();
        Some(with_secret(self.shared.clone().unwrap_or_default(), user, secret))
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
fn patch_of<const N: usize>(parts: [(&str, Option<Value>); N]) -> Option<Value> {
    unless_empty(parts.into_iter().filter_map(|(key, patch)| Some((key.into(), patch?))).collect())
}

impl World {
    /// To the millisecond, so that both dialects give the same number.
    pub(super) fn time_for_clients(&self) -> f64 {
        self.now.room.as_millis() as f64 / 1000.0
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
            ]);
        }
        let name = self.members.get(&user).map(|member| member.name.clone());
        let limits = Value::map([
            ("messages_per_second", self.limits.messages_per_second.0.into()),
            ("message_bytes", self.limits.message_bytes.0.into()),
        ]);
        Value::map([("user", Value::map([("id", user.into()), ("name", name.into())])), ("limits", limits)])
    }

    pub(super) fn view(&self, viewer: UserId) -> Value {
        match self.members.get(&viewer) {
            Some(member) => with_secret(self.shared_view(), viewer, member.secret.get().clone()),
            None => self.shared_view(),
        }
    }

    pub(super) fn shared_view(&self) -> Value {
        let entries = self.members.iter().map(|(user, member)| (user.to_compact_string(), member.entry()));
        let users = Value::Map(entries.collect());
        Value::map([("vars", self.vars.get().clone()), ("users", users), ("entities", self.entities.view())])
    }

    pub(super) fn has_changes(&self) -> bool {
        self.vars.is_changed() || !self.changed_members.is_empty() || self.entities.has_changes()
    }

    /// The zone has no view: it reports changed profiles instead, for the rooms to show.
    pub(super) fn take_changes(&mut self, reports: &mut Vec<Report>) -> Changes {
        let (mut users, mut secrets) = (Map::new(), BTreeMap::new());
        for user in take(&mut self.changed_members) {
            let Some(member) = self.members.get_mut(&user) else {
                users.insert(user.to_compact_string(), Value::Null);
                continue;
            };
            let (vars, profile) = (member.vars.take_patch(), member.profile.take_patch());
            if self.is_zone && profile.is_some() {
                reports.push(Report::Profile(user, member.profile.get().clone()));
            }
            secrets.extend(member.secret.take_patch().map(|patch| (user, patch)));
            let patch = if member.is_new() {
                Some(member.entry())
            } else {
                patch_of([("vars", vars), ("profile", profile)])
            };
            users.extend(patch.map(|patch| (user.to_compact_string(), patch)));
        }
        if self.is_zone {
            return Changes::default();
        }
        let entities = unless_empty(self.entities.take_patch());
        let shared = patch_of([
            ("vars", self.vars.take_patch()),
            ("users", unless_empty(users)),
            ("entities", entities),
        ]);
        Changes { shared, secrets }
    }
}
