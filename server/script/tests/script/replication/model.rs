//! A world kept as JSON, and a filter that tries every entity against every member, as the manual words it.
//! It shares no code with the server.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value as Json, json};

#[derive(Default)]
pub struct Thing {
    pub kind: String,
    pub owner: Option<String>,
    pub fields: Map<String, Json>,
    /// Users' ids, and maps with a team.
    hidden_from: Vec<Json>,
}

#[derive(Default)]
pub struct Player {
    name: String,
    team: Json,
    vars: Json,
    secret: Json,
    /// The last order to look.
    viewpoint: Json,
    in_range: BTreeSet<String>,
    /// By entity, the fields that were for them when they were last up to date, null ones included.
    has: BTreeMap<String, Map<String, Json>>,
}

#[derive(Default)]
pub struct Model {
    pub rules: Json,
    pub radius: Option<f64>,
    pub lists_visible: bool,
    pub things: BTreeMap<String, Thing>,
    pub players: BTreeMap<String, Player>,
    vars: Json,
    last_id: u64,
}

pub fn point(holder: &Json) -> Option<[f64; 3]> {
    Some([holder["x"].as_f64()?, holder["y"].as_f64()?, holder["z"].as_f64().unwrap_or(0.0)])
}

pub fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
}

/// Makes every number a float, since dialects and languages differ on which are integers, and drops nulls.
pub fn normal(json: &Json) -> Json {
    rounded(json, None)
}

fn rounded(json: &Json, step: Option<f64>) -> Json {
    match (json, json.as_f64(), step) {
        (Json::Object(map), ..) => {
            let present = map.iter().filter(|(_, value)| !value.is_null());
            present.map(|(key, value)| (key.clone(), rounded(value, step))).collect()
        }
        (Json::Array(items), ..) => items.iter().map(|item| rounded(item, step)).collect(),
        (_, Some(number), Some(step)) => {
            json!(format!("{:.6}", (number / step).round() * step).parse::<f64>().unwrap() + 0.0)
        }
        (_, Some(number), None) => json!(number),
        _ => json.clone(),
    }
}

impl Thing {
    pub fn position(&self) -> Option<[f64; 3]> {
        let axis = |name| self.fields.get(name).and_then(Json::as_f64);
        Some([axis("x")?, axis("y")?, axis("z").unwrap_or(0.0)])
    }

    fn set(&mut self, key: &str, value: &Json) {
        match value {
            Json::Null => self.fields.remove(key),
            _ => self.fields.insert(key.to_owned(), value.clone()),
        };
    }
}

impl Model {
    pub fn join(&mut self, user: &str, name: &str) {
        self.players.insert(user.to_owned(), Player { name: name.to_owned(), ..Player::default() });
    }

    pub fn leave(&mut self, user: &str) {
        self.players.remove(user);
        let owned = self.things.iter().filter(|(_, thing)| thing.owner.as_deref() == Some(user));
        for id in owned.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.remove(&id);
        }
        self.things.values_mut().for_each(|thing| thing.hidden_from.retain(|party| party != user));
    }

    /// For one who is about to be sent a whole view. After a crash, nobody knows what they had in range either.
    pub fn start_afresh(&mut self, user: &str, has_crashed: bool) {
        let player = self.players.get_mut(user).unwrap();
        player.has.clear();
        player.in_range.retain(|_| !has_crashed);
    }

    pub fn obey(&mut self, order: &Json) {
        let (id, user) = (order["id"].as_str().unwrap_or_default(), order["user"].as_str());
        let party = user.map_or_else(|| json!({"team": order["team"]}), Json::from);
        let (player, value) = (user.and_then(|user| self.players.get_mut(user)), &order["value"]);
        match (order["op"].as_str().unwrap(), self.things.get_mut(id), player) {
            ("add", ..) => {
                self.last_id += 1;
                let (kind, fields) =
                    (order["kind"].as_str().unwrap().into(), order["fields"].as_object().unwrap());
                let thing =
                    Thing { kind, owner: user.map(Into::into), fields: fields.clone(), ..Thing::default() };
                self.things.insert(format!("e.{}", self.last_id), thing);
            }
            ("remove", ..) => self.remove(id),
            ("set", Some(thing), _) => thing.set(order["key"].as_str().unwrap(), value),
            ("poke", Some(thing), _) => thing.fields["bag"]["n"] = value.clone(),
            ("teleport", Some(thing), _) => {
                thing.fields.entry("z").and_modify(|z| *z = json!(0));
                order["to"].as_object().unwrap().iter().for_each(|(axis, value)| thing.set(axis, value));
                let count = thing.fields.get("teleports").and_then(Json::as_u64).unwrap_or(0);
                thing.set("teleports", &json!(count + 1));
            }
            ("own", Some(thing), _) => thing.owner = user.map(Into::into),
            ("hide", Some(thing), _) => thing.hidden_from.push(party),
            ("show", Some(thing), _) => thing.hidden_from.retain(|other| *other != party),
            ("look", _, Some(player)) => player.viewpoint = order.clone(),
            ("team", _, Some(player)) => player.team = order["team"].clone(),
            ("vars", _, Some(player)) => player.vars = value.clone(),
            ("secret", _, Some(player)) => player.secret = value.clone(),
            ("room_vars", ..) => self.vars = value.clone(),
            _ => panic!("{order} makes no sense"),
        }
    }

    fn remove(&mut self, id: &str) {
        self.things.remove(id);
        let followers = self.players.values_mut().filter(|player| player.viewpoint["id"] == id);
        followers.for_each(|player| player.viewpoint = Json::Null);
    }

    /// What is in range depends on what was at the last flush.
    pub fn flush(&mut self) {
        for (user, player) in &mut self.players {
            let gives_sight = |thing: &&Thing| {
                thing.owner.as_ref() == Some(user) && self.rules[&thing.kind]["gives_sight"] != false
            };
            let eyes: Vec<_> = match (player.viewpoint["id"].as_str(), point(&player.viewpoint["from"])) {
                (Some(followed), _) => self.things[followed].position().into_iter().collect(),
                (_, Some(point)) => vec![point],
                _ => self.things.values().filter(gives_sight).filter_map(Thing::position).collect(),
            };
            let radius = self.radius.map(|usual| player.viewpoint["radius"].as_f64().unwrap_or(usual));
            let in_range = self.things.iter().filter(|(id, thing)| {
                let Some((position, radius)) = thing.position().zip(radius) else { return false };
                let limit = if player.in_range.contains(*id) { radius * 1.15 } else { radius };
                eyes.iter().any(|&eye| distance(eye, position) <= limit)
            });
            player.in_range = in_range.map(|(id, _)| id.clone()).collect();
        }
    }

    pub fn sees(&self, user: &str, id: &str) -> bool {
        let (player, thing) = (&self.players[user], &self.things[id]);
        let rules = &self.rules[&thing.kind];
        let is_near_enough = self.radius.is_none()
            || thing.position().is_none()
            || rules["always_relevant"] == true
            || thing.owner.as_deref() == Some(user)
            || player.in_range.contains(id);
        let is_hidden =
            thing.hidden_from.iter().any(|party| party == user || *party == json!({"team": player.team}));
        is_near_enough && !is_hidden && self.is_for(user, thing, &rules["audience"])
    }

    fn is_for(&self, user: &str, thing: &Thing, audience: &Json) -> bool {
        let (is_owner, team) = (thing.owner.as_deref() == Some(user), &self.players[user].team);
        let its_team =
            thing.fields.get("team").or(thing.owner.as_ref().map(|owner| &self.players[owner].team));
        match audience.as_str() {
            Some("owner") => is_owner,
            Some("others") => !is_owner,
            Some("nobody") => false,
            Some("team") => is_owner || (!team.is_null() && its_team == Some(team)),
            _ => audience["team"].is_null() || audience["team"] == *team,
        }
    }

    fn fields_for(&self, user: &str, id: &str) -> Map<String, Json> {
        let (thing, had) = (&self.things[id], self.players[user].has.get(id));
        let rules = &self.rules[&thing.kind];
        let declared = rules["fields"].as_object().into_iter().flat_map(Map::keys);
        let absent = declared.filter(|name| !thing.fields.contains_key(*name));
        let shown = thing.fields.keys().chain(absent).filter_map(|name| {
            let (field, truth) = (&rules["fields"][name], thing.fields.get(name));
            let of_kind = rules["precision"].as_f64().filter(|_| ["x", "y", "z"].contains(&name.as_str()));
            let truth = truth.map(|truth| rounded(truth, field["precision"].as_f64().or(of_kind)));
            let value = match field["audience"] == "once" {
                true => had.and_then(|had| had.get(name)).cloned().or(truth).unwrap_or_default(),
                false => truth?,
            };
            self.is_for(user, thing, &field["audience"]).then(|| (name.clone(), value))
        });
        shown.collect()
    }

    /// The view of a member who has been sent all that there is, which the model takes note of.
    pub fn view(&mut self, user: &str) -> Json {
        let seen = self.things.keys().filter(|id| self.sees(user, id));
        let has: BTreeMap<_, _> = seen.map(|id| (id.clone(), self.fields_for(user, id))).collect();
        let entry = |(id, fields): (&String, &Map<String, Json>)| {
            let (thing, mut fields) = (&self.things[id], fields.clone());
            fields.extend([("kind".into(), json!(thing.kind)), ("owner".into(), json!(thing.owner))]);
            fields.retain(|_, value| !value.is_null());
            (id.clone(), Json::Object(fields))
        };
        let entities = has.iter().map(entry).collect();
        let mut view = json!({"vars": {"v": self.vars}, "users": {}});
        for (id, other) in &self.players {
            let is_seen = has.keys().any(|seen| self.things[seen].owner.as_ref() == Some(id));
            if id == user || is_seen || !self.lists_visible {
                view["users"][id] = json!({"name": other.name, "vars": {"v": other.vars}, "profile": {}});
            }
        }
        view["users"][user]["secret"] = json!({"v": self.players[user].secret});
        self.players.get_mut(user).unwrap().has = has;
        view = normal(&view);
        view["entities"] = entities;
        view
    }
}
