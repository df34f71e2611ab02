//! What a new plan would do to a running zone, in sentences for the operator who is about to save it.

mod community;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::plan::Fate;
use super::{Directory, Listing, Plan};
use crate::config::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    /// Someone may be refused what they could do before.
    Warning,
    /// Players are put out, or a script's state is lost.
    Danger,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    pub severity: Severity,
    /// Names keys, and repeats no text from the file but names.
    pub text: String,
}

#[derive(Default)]
struct Effects(Vec<Effect>);

impl Effects {
    fn add(&mut self, severity: Severity, text: impl Into<String>) {
        self.0.push(Effect { severity, text: text.into() });
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// With nobody there to feel it, anything is only a note.
fn if_felt(players: usize, severity: Severity) -> Severity {
    if players > 0 { severity } else { Severity::Note }
}

/// Each key that differs, with its old and its new value.
fn changes<T: Serialize>(old: &T, new: &T) -> Vec<(String, Json, Json)> {
    let (Json::Object(old), mut new) = (json!(old), json!(new)) else { return Vec::new() };
    let both = old.into_iter().map(|(key, old)| (key.clone(), old, new[&key].take()));
    both.filter(|(_, old, new)| old != new).collect()
}

impl Directory {
    /// The gravest comes first. `None` is for a zone whose file is deleted.
    pub fn impact(&self, plan: Option<&Plan>) -> Vec<Effect> {
        let mut effects = Effects::default();
        match plan.filter(|plan| plan.config.enabled) {
            None => self.on_stopping(&mut effects),
            Some(plan) => {
                self.on_logins(plan, &mut effects);
                self.on_scripts(plan, &mut effects);
                self.on_limits(plan, &mut effects);
                self.on_open_rooms(plan, &mut effects);
                self.on_new_rooms(plan, &mut effects);
                self.on_roles(plan, &mut effects);
                self.on_queues(plan, &mut effects);
                self.on_leaderboards(plan, &mut effects);
                self.on_rules(plan, &mut effects);
            }
        }
        effects.0.sort_by_key(|effect| Reverse(effect.severity));
        effects.0
    }

    fn on_stopping(&self, effects: &mut Effects) {
        let persistent = self.rooms.values().filter(|listing| listing.config.persistent).count();
        let (players, rooms) =
            (count(self.logins.len(), "player"), count(self.rooms.len() - persistent, "room"));
        let text = format!("The zone stops, which disconnects {players} and closes {rooms}.");
        effects.add(if_felt(self.logins.len(), Severity::Danger), text);
        if persistent > 0 {
            let rooms = count(persistent, "persistent room");
            effects.add(Severity::Note, format!("{rooms} will stay on disk, and come back with the zone."));
        }
        if let Some(script) = &self.plan.config.extension {
            effects.add(Severity::Note, format!("The zone's script `{script}` keeps its state and timers."));
        }
        effects.add(Severity::Note, "What scripts have stored is kept, under the zone's name.");
    }

    fn on_logins(&self, plan: &Plan, effects: &mut Effects) {
        let (old, new) = (&self.plan.config, &plan.config);
        let stay = format!("Nobody is put out ({} online).", count(self.logins.len(), "player"));
        match (&old.maintenance, &new.maintenance) {
            (None, Some(_)) => {
                effects.add(Severity::Warning, format!("New logins are refused for maintenance. {stay}"))
            }
            (Some(_), None) => effects.add(Severity::Note, "Maintenance ends."),
            _ => {}
        }
        if old.guests && !new.guests {
            effects.add(Severity::Warning, format!("Guests can no longer log in. {stay}"));
        }
        if old.max_users != new.max_users && self.logins.len() >= new.max_users.as_usize() {
            let limit = count(new.max_users.as_usize(), "player");
            effects.add(Severity::Warning, format!("With a limit of {limit}, the zone is full. {stay}"));
        }
    }

    fn on_scripts(&self, plan: &Plan, effects: &mut Effects) {
        let (old, new) = (&self.plan.config, &plan.config);
        if old.extension != new.extension {
            if let Some(script) = &old.extension {
                let text = format!(
                    "The zone's script `{script}` stops, and loses its state and timers. Logins stay."
                );
                effects.add(Severity::Danger, text);
            }
            match &new.extension {
                Some(script) if plan.has_loaded(Some(script)) => {
                    effects.add(Severity::Note, format!("`{script}` starts as the zone's script."))
                }
                Some(script) => {
                    effects.add(Severity::Warning, format!("New logins are refused until `{script}` loads."))
                }
                None => {}
            }
        } else if new.extension.is_some() && old.settings != new.settings {
            effects.add(Severity::Note, "The zone's script sees the new `settings` at once.");
        }
        for (name, running) in &self.plan.extensions {
            if plan.extensions.get(name).is_some_and(|newer| newer.version != running.version) {
                effects.add(
                    Severity::Warning,
                    format!("The saved version of `{name}` takes over wherever it runs."),
                );
            }
        }
    }

    fn on_limits(&self, plan: &Plan, effects: &mut Effects) {
        let (limits, players) = (plan.config.limits, self.logins.len());
        for (key, old, new) in changes(&self.plan.config.limits, &limits) {
            let is_lower = new.as_u64() < old.as_u64();
            let (severity, outcome) = match key.as_str() {
                "max_rooms" if self.rooms.len() >= limits.max_rooms.as_usize() => {
                    let open = count(self.rooms.len(), "room");
                    (Severity::Warning, format!("With {open} open, none closes and no more are made."))
                }
                "max_rooms" => continue,
                "rooms_per_user" => {
                    match self
                        .logins
                        .values()
                        .filter(|login| login.seats.len() > limits.rooms_per_user.as_usize())
                        .count()
                    {
                        0 => continue,
                        over => (
                            Severity::Warning,
                            format!("That leaves {} over it, who may stay.", count(over, "player")),
                        ),
                    }
                }
                "message_bytes" if !is_lower => {
                    (Severity::Note, "An open connection may have to reconnect to use all of it.".into())
                }
                _ => (
                    if is_lower { if_felt(players, Severity::Warning) } else { Severity::Note },
                    format!(
                        "It applies at once, to {} in {}.",
                        count(players, "player"),
                        count(self.rooms.len(), "room")
                    ),
                ),
            };
            effects.add(severity, format!("`{key}` goes from {old} to {new}. {outcome}"));
        }
    }

    fn on_open_rooms(&self, plan: &Plan, effects: &mut Effects) {
        // The listed rooms of one type have the same keys, and so the same fate.
        let mut groups = BTreeMap::<(Option<&Name>, &str), Vec<&Listing>>::new();
        for (_, listing) in self.rooms.iter().filter(|&(&room, _)| self.is_listed(room)) {
            let name = listing.room_type.as_deref().unwrap_or(&listing.name);
            groups.entry((listing.room_type.as_ref(), name)).or_default().push(listing);
        }
        for ((room_type, name), rooms) in groups {
            let players = rooms.iter().map(|room| room.seats.len()).sum();
            let (old, seated) = (&rooms[0].config, count(players, "player"));
            let subject = |number| match room_type {
                Some(_) => format!("{} of the type `{name}`", count(number, "room")),
                None => format!("The room `{name}`"),
            };
            let all = subject(rooms.len());
            match plan.fate(rooms[0]) {
                Fate::Closed if old.persistent => {
                    let text = format!(
                        "{all} puts out {seated}. It stays on disk, and comes back with its entry and script."
                    );
                    effects.add(if_felt(players, Severity::Danger), text);
                }
                Fate::Closed => {
                    let then = if plan.config.room(name).is_some() {
                        " It opens afresh, as its script changes."
                    } else {
                        ""
                    };
                    let text =
                        format!("{all} closes, which puts out {seated} and drops its vars and state.{then}");
                    effects.add(if_felt(players, Severity::Danger), text);
                }
                Fate::Retired => {
                    let then = match old.persistent {
                        true => " They stay on disk, and come back with their type and script.",
                        false => "",
                    };
                    let text =
                        format!("{all}, with {seated}, will play on until empty, but take nobody new.{then}");
                    effects.add(if_felt(players, Severity::Warning), text);
                }
                Fate::Kept(new) if new == *old => {}
                Fate::Kept(new) => {
                    if old.persistent && !new.persistent {
                        let end = if room_type.is_some() {
                            "close for good once empty"
                        } else {
                            "be lost in a crash"
                        };
                        effects.add(
                            Severity::Danger,
                            format!("{all} will no longer be on disk, and will {end}."),
                        );
                    }
                    let seats = new.max_users.as_usize();
                    let over = rooms.iter().filter(|room| room.players() > seats).count();
                    if over > 0 && new.max_users != old.max_users {
                        let (rooms, seats) = (subject(over), count(seats, "seat"));
                        let text =
                            format!("{rooms} will be over the new size of {seats}. Nobody is put out.");
                        effects.add(Severity::Warning, text);
                    }
                    let keys: Vec<_> =
                        changes(old, &new).into_iter().map(|(key, ..)| format!("`{key}`")).collect();
                    let forbids = old.allows_client_vars() && !new.allows_client_vars()
                        || old.client_join && !new.client_join;
                    if !keys.is_empty() {
                        let text =
                            format!("{all}, with {seated}, will take the new {} at once.", keys.join(", "));
                        effects.add(
                            if forbids { if_felt(players, Severity::Warning) } else { Severity::Note },
                            text,
                        );
                    }
                }
            }
        }
    }

    fn on_new_rooms(&self, plan: &Plan, effects: &mut Effects) {
        let rooms = plan
            .config
            .rooms
            .iter()
            .filter(|(name, room)| room.enabled && self.plan.config.room(name).is_none());
        for (name, room) in rooms {
            let when = if plan.has_loaded(room.extension.as_ref()) { "" } else { " once its script loads" };
            let is_saved = self.shelved.values().any(|header| {
                header.name == name.as_str()
                    && header.script.as_ref().map(|(name, _)| name) == room.extension.as_ref()
            });
            let opens = if is_saved { "comes back from disk" } else { "opens" };
            effects.add(Severity::Note, format!("The room `{name}` {opens}{when}."));
        }
        let names = [&self.plan, plan]
            .into_iter()
            .flat_map(|plan| plan.config.room_types.keys().chain(plan.extensions.keys()));
        for name in names.collect::<BTreeSet<_>>() {
            match (self.plan.room_type(name), plan.room_type(name)) {
                (None, Some(_)) => {
                    effects.add(Severity::Note, format!("Rooms of the type `{name}` can be made."))
                }
                (Some(_), None) => {
                    effects.add(Severity::Note, format!("No more rooms of the type `{name}` are made."))
                }
                _ => {}
            }
        }
    }
}
