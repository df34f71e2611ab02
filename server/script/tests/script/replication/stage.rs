//! A room that runs the puppet, with clients that know nothing but the bytes they are sent.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use innkeep_core::id::{ResumeKey, UserId};
use innkeep_core::protocol::{Dialect, LeaveReason, Outgoing, RoomRequest};
use innkeep_core::room::{Arrival, Input, Setup};
use innkeep_core::value::Value;
use serde_json::{Value as Json, json};

use super::model::point;
use super::puppet::Language;
use crate::harness::on_script_stack;
use crate::harness::rig::{ANN, BOB, Rig, setup};

pub const CY: UserId = UserId(3);

#[derive(Default)]
pub struct Client {
    pub view: Json,
    pub rules: Json,
    /// By entity, the time of the last patch with any of its motion.
    since: BTreeMap<String, f64>,
    /// All that has come, until a test takes it.
    pub inbox: Vec<Arc<Outgoing>>,
}

/// Nothing is flushed at once, so that the rig has no flush to swallow when it brings a room back.
const ROOM: &str =
    "resume_seconds = 3000\n[rooms.hall]\nextension = 'game'\npersistent = true\nflush_ms = 1\n";

pub struct Stage {
    pub rig: Rig,
    pub clients: BTreeMap<UserId, Client>,
    language: Language,
}

/// Runs a test in each language, on a stage with Ann, Bob and Cy. `keys` are the room's, as TOML.
pub fn on_stage(keys: &str, rules: Json, test: impl Fn(&mut Stage) + Sync) {
    on_script_stack(|| {
        for language in Language::BOTH {
            let mut stage = Stage::new(language, keys, &rules);
            [ANN, BOB, CY].into_iter().for_each(|user| stage.join(user));
            stage.clients.values_mut().for_each(|client| client.inbox.clear());
            test(&mut stage);
            assert_eq!(stage.rig.log(), [""; 0]);
        }
    });
}

pub fn add(kind: &str, owner: Option<UserId>, fields: Json) -> Json {
    json!({"op": "add", "kind": kind, "user": owner, "fields": fields})
}

pub fn set(id: u64, key: &str, value: impl Into<Json>) -> Json {
    json!({"op": "set", "id": format!("e.{id}"), "key": key, "value": value.into()})
}

fn read(outgoing: &Outgoing) -> Json {
    serde_json::from_slice(outgoing.encoded(Dialect::Json)).unwrap()
}

fn merge(target: &mut Json, patch: &Json) {
    let Json::Object(changes) = patch else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, change) in changes {
        match change {
            Json::Null => drop(target.as_object_mut().unwrap().remove(key)),
            _ => merge(&mut target[key], change),
        }
    }
}

impl Client {
    fn receive(&mut self, outgoing: Arc<Outgoing>) {
        let event = read(&outgoing);
        let is_welcome = event["ev"] == "joined";
        if is_welcome || event["ev"] == "rules" {
            self.rules = event["rules"].clone();
        }
        let news = &event[if is_welcome { "view" } else { "patch" }];
        for (id, fields) in news["entities"].as_object().into_iter().flatten() {
            assert!(
                !fields.is_null() || self.view["entities"].get(id).is_some(),
                "{id} was never in the view"
            );
            if ["x", "y", "z", "vx", "vy"].iter().any(|name| fields.get(name).is_some()) {
                self.since.insert(id.clone(), event["time"].as_f64().unwrap());
            }
        }
        match is_welcome {
            true => self.view = news.clone(),
            false if news.is_object() => merge(&mut self.view, news),
            false => {}
        }
        self.inbox.push(outgoing);
    }

    /// Where dead reckoning puts an entity.
    pub fn reckons(&self, id: &str, time: f64) -> [f64; 3] {
        let entity = &self.view["entities"][id];
        let travelled = |speed: &str| entity[speed].as_f64().unwrap_or(0.0) * (time - self.since[id]);
        let [x, y, z] = point(entity).unwrap();
        [x + travelled("vx"), y + travelled("vy"), z]
    }
}

impl Stage {
    pub fn new(language: Language, keys: &str, rules: &Json) -> Self {
        let rig = Rig::open(&format!("{ROOM}{keys}"), language.path(), &language.puppet(rules, 0));
        Self { rig, clients: BTreeMap::new(), language }
    }

    pub fn setup(&self, keys: &str, rules: &Json) -> Setup {
        setup(&format!("{ROOM}{keys}"), self.language.path(), &self.language.puppet(rules, 0))
    }

    /// As clients are told it.
    pub fn time(&self) -> f64 {
        self.rig.time.as_millis() as f64 / 1000.0
    }

    pub fn tell(&mut self, input: Input) {
        self.rig.room.handle(self.rig.now(), input);
        self.flush();
    }

    pub fn flush(&mut self) {
        self.rig.room.handle(self.rig.now(), Input::Flush);
        self.deliver();
    }

    pub fn join(&mut self, user: UserId) {
        self.clients.insert(user, Client::default());
        let arrival = Arrival {
            user,
            name: format!("player {}", user.0).into(),
            key: ResumeKey::of(&user.to_string()),
            profile: Value::empty_map(),
            ping_ms: 0,
            request: None,
            has_key: false,
            options: Value::empty_map(),
            data: Value::Null,
            ..Arrival::default()
        };
        self.tell(Input::Join(arrival.into()));
    }

    pub fn leave(&mut self, user: UserId) {
        self.tell(Input::Leave { user, reason: LeaveReason::Left });
        self.clients.remove(&user);
    }

    pub fn call(&mut self, user: UserId, cmd: &str, args: Json) -> Json {
        let request = RoomRequest::Call { cmd: cmd.into(), args: serde_json::from_value(args).unwrap() };
        self.tell(Input::Request { user, id: Some(1), request });
        let reply = read(&self.clients.get_mut(&user).unwrap().inbox.pop().unwrap());
        reply.get("ok").unwrap_or_else(|| panic!("{reply}: {:?}", self.rig.log())).clone()
    }

    /// Ann gives the orders.
    pub fn order(&mut self, orders: impl IntoIterator<Item = Json>) {
        self.call(ANN, "do", json!({"orders": Vec::from_iter(orders)}));
    }

    pub fn update(&mut self, setup: Setup) {
        self.rig.setup = setup.clone();
        self.rig.room.update(self.rig.now(), setup);
        self.flush();
    }

    /// Comes back with this setup, after a clean stop or a crash. Everyone has dropped.
    pub fn restart(&mut self, setup: Setup, is_clean: bool) {
        self.rig.room.handle(self.rig.now(), if is_clean { Input::Stop } else { Input::Flush });
        self.deliver();
        self.rig = Rig::restore(self.rig.image(), setup, Duration::ZERO).unwrap();
        self.flush();
    }

    /// Moves the clock on, with only the flushes that the room asks for.
    pub fn pass(&mut self, seconds: f64) {
        let end = self.rig.time + Duration::from_secs_f64(seconds);
        while let Some(wake) = self.rig.room.next_wake().filter(|&wake| wake <= end) {
            self.rig.time = self.rig.time.max(wake);
            self.rig.room.advance(self.rig.now());
            self.deliver();
        }
        self.rig.time = end;
    }

    /// Takes all that has come for the user.
    pub fn events(&mut self, user: UserId) -> Vec<Json> {
        self.clients.get_mut(&user).unwrap().inbox.drain(..).map(|outgoing| read(&outgoing)).collect()
    }

    /// As `events`, but only what the patches hold.
    pub fn patches(&mut self, user: UserId) -> Json {
        self.events(user).iter().filter_map(|event| event.get("patch").cloned()).collect()
    }

    /// What the client holds, which must be what the room says that it does.
    #[track_caller]
    pub fn view(&self, user: UserId) -> &Json {
        let view = &self.clients[&user].view;
        assert_eq!(*view, json!(self.rig.room.view(user)), "{user} and the room differ");
        view
    }

    /// The numbers of the entities in the user's view.
    #[track_caller]
    pub fn seen(&self, user: UserId) -> Vec<u64> {
        let view = self.view(user);
        let mut ids: Vec<_> =
            view["entities"].as_object().unwrap().keys().map(|id| id[2..].parse().unwrap()).collect();
        ids.sort_unstable();
        ids
    }

    fn deliver(&mut self) {
        while let Some(flush) = self.rig.room.poll_flush() {
            for (user, outgoing) in flush.deliveries {
                self.clients.get_mut(&user).unwrap().receive(outgoing);
            }
        }
    }
}
