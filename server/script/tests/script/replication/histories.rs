//! Through any history, every member's view is what a filter that tries everything says.

use std::collections::BTreeSet;
use std::time::Duration;

use innkeep_core::id::UserId;
use innkeep_core::protocol::Event;
use innkeep_core::room::{Input, Setup};
use serde_json::{Value as Json, json};

use super::chance::Chance;
use super::model::{Model, distance, normal};
use super::puppet::Language;
use super::stage::Stage;
use crate::harness::on_script_stack;
use crate::harness::rig::ANN;

const MEMBERS: usize = 8;
const STEPS: usize = 80;
const BUDGET: &str = "entity_bytes_per_second = 300\n";

struct History {
    stage: Stage,
    model: Model,
    chance: Chance,
    keys: String,
    has_budget: bool,
    lagging: BTreeSet<UserId>,
    dropped: BTreeSet<UserId>,
    /// For the message of a failure.
    place: String,
}

impl History {
    /// Half of them begin as a room in which all see all.
    fn new(seed: u64, has_budget: bool) -> Self {
        let (mut chance, mut model) = (Chance::new(seed, !has_budget), Model::default());
        let mut keys = String::new();
        model.rules = json!({});
        if seed % 4 < 2 {
            chance.declare(&mut model);
            keys = chance.configure(&mut model);
        }
        let budget = if has_budget && !keys.is_empty() { BUDGET } else { "" };
        let stage = Stage::new(Language::BOTH[seed as usize % 2], &format!("{keys}{budget}"), &model.rules);
        let (lagging, dropped, place) = Default::default();
        let mut history = Self { stage, model, chance, keys, has_budget, lagging, dropped, place };
        (1..=MEMBERS as u64).for_each(|user| history.join(UserId(user)));
        history
    }

    fn join(&mut self, user: UserId) {
        self.model.join(&user.to_string(), &format!("player {}", user.0));
        self.stage.join(user);
    }

    fn step(&mut self) {
        let user = UserId(2 + self.chance.below(MEMBERS - 1) as u64);
        let is_here = self.stage.clients.contains_key(&user);
        match self.chance.below(40) {
            _ if !is_here => self.join(user),
            0 => {
                self.model.leave(&user.to_string());
                self.stage.leave(user);
                self.lagging.remove(&user);
                self.dropped.remove(&user);
            }
            1..=7 if self.dropped.contains(&user) => self.resume(user),
            1..=5 if self.lagging.remove(&user) => self.stage.tell(Input::CaughtUp(user)),
            1..=5 => {
                self.lagging.insert(user);
                self.stage.tell(Input::Lagging(user));
            }
            6 | 7 => {
                self.lagging.remove(&user);
                self.dropped.insert(user);
                self.stage.tell(Input::Drop(user));
            }
            8 | 9 => {
                let setup = self.new_setup();
                self.stage.update(setup);
            }
            10 => self.restart(),
            11 => {
                self.stage.rig.room.restart(self.stage.rig.now()).unwrap();
                self.stage.flush();
            }
            _ => {
                let count = self.chance.pick([1, 1, 1, 2, 5, 12]).unwrap();
                let orders = self.chance.orders(&mut self.model, count);
                self.stage.rig.time += Duration::from_millis(self.chance.below(400) as u64);
                let caller = if self.dropped.contains(&user) { ANN } else { user };
                self.stage.call(caller, "do", json!({"orders": orders}));
            }
        }
    }

    fn resume(&mut self, user: UserId) {
        let fresh = self.chance.one_in(3);
        if fresh {
            self.model.start_afresh(&user.to_string(), false);
        }
        self.dropped.remove(&user);
        self.stage.tell(Input::Resume { user, fresh });
    }

    fn new_setup(&mut self) -> Setup {
        match self.chance.one_in(2) {
            true => self.chance.declare(&mut self.model),
            false => self.keys = self.chance.configure(&mut self.model),
        }
        let budget = if self.has_budget && !self.chance.one_in(6) { BUDGET } else { "" };
        self.stage.setup(&format!("{}{budget}", self.keys), &self.model.rules)
    }

    fn restart(&mut self) {
        let is_clean = !self.chance.one_in(3);
        self.stage.order([json!({"op": "save"})]);
        self.check();
        let setup = self.new_setup();
        self.stage.restart(setup, is_clean);
        self.lagging.clear();
        self.dropped = self.stage.clients.keys().copied().collect();
        if is_clean {
            self.check();
        }
        for user in self.dropped.clone() {
            if !is_clean {
                self.model.start_afresh(&user.to_string(), true);
            }
            if !is_clean || user == ANN || self.chance.one_in(2) {
                self.resume(user);
            }
        }
    }

    /// Looks at all who are live, and at those who are not but have just been sent a patch.
    fn check(&mut self) {
        self.model.flush();
        for user in self.stage.clients.keys().copied().collect::<Vec<_>>() {
            let inbox = std::mem::take(&mut self.stage.clients.get_mut(&user).unwrap().inbox);
            let is_live = !self.lagging.contains(&user) && !self.dropped.contains(&user);
            let is_patch = |event: &Event| event.as_patch().is_some();
            if is_live || inbox.iter().any(|outgoing| is_patch(&outgoing.event)) {
                let view = if is_live { self.stage.view(user) } else { &self.stage.clients[&user].view };
                let (mut view, mut expected) = (normal(view), self.model.view(&user.to_string()));
                match self.has_budget {
                    true => self.check_what_cannot_wait(user, &view, &expected),
                    false => {
                        self.take_out_motion(user, [&mut view, &mut expected]);
                        self.expect(user, &view, &expected);
                    }
                }
            }
        }
        if let Some(id) = self.chance.pick(self.model.things.keys()).filter(|_| !self.dropped.contains(&ANN))
        {
            let user = self.chance.pick(self.model.players.keys()).unwrap();
            let sees = self.stage.call(ANN, "sees", json!({"user": user, "id": id}));
            assert_eq!(sees, self.model.sees(user, id), "{}: whether {user} sees {id}", self.place);
        }
    }

    /// A reckoned position only has to be within its tolerance.
    fn take_out_motion(&self, user: UserId, mut views: [&mut Json; 2]) {
        for (id, thing) in &self.model.things {
            let tolerance = self.model.rules[&thing.kind]["tolerance"].as_f64();
            let Some((tolerance, truth)) = tolerance.zip(thing.position()) else { continue };
            if thing.owner == Some(user.to_string())
                || views.iter().any(|view| view["entities"][id].is_null())
            {
                continue;
            }
            let error = distance(self.stage.clients[&user].reckons(id, self.stage.time()), truth);
            assert!(error <= tolerance + 1e-9, "{}: {user} has {id} out by {error}", self.place);
            for entity in views.iter_mut().map(|view| view["entities"][id].as_object_mut().unwrap()) {
                entity.retain(|name, _| !["x", "y", "z", "vx", "vy"].contains(&name.as_str()));
            }
        }
    }

    fn check_what_cannot_wait(&self, user: UserId, view: &Json, expected: &Json) {
        for (id, entity) in view["entities"].as_object().unwrap() {
            let allowed = &expected["entities"][id];
            let is_allowed = entity.as_object().unwrap().keys().all(|name| allowed.get(name).is_some());
            assert!(is_allowed && entity["owner"] == allowed["owner"], "{}: {user} has {entity}", self.place);
            assert!(entity["owner"].as_str().is_none_or(|owner| view["users"].get(owner).is_some()));
        }
        let entities = expected["entities"].as_object().unwrap().iter();
        for (id, own) in entities.filter(|(_, entity)| entity["owner"] == user.to_string()) {
            assert_eq!(view["entities"][id], *own, "{}: {user}'s own {id}", self.place);
        }
    }

    fn expect(&self, user: UserId, view: &Json, expected: &Json) {
        for part in ["vars", "users", "entities"].into_iter().filter(|&part| view[part] != expected[part]) {
            let keys = [view, expected].into_iter().flat_map(|view| view[part].as_object().unwrap().keys());
            for key in keys {
                assert_eq!(view[part][key], expected[part][key], "{}: {user}'s {part}.{key}", self.place);
            }
        }
    }

    /// Given time, everyone has it all.
    fn finish(&mut self) {
        self.lagging.clone().into_iter().for_each(|user| self.stage.tell(Input::CaughtUp(user)));
        self.dropped.clone().into_iter().for_each(|user| self.resume(user));
        self.lagging.clear();
        self.check();
        if self.has_budget {
            self.stage.pass(30.0);
            for &user in self.stage.clients.keys() {
                let expected = self.model.view(&user.to_string());
                self.expect(user, &normal(self.stage.view(user)), &expected);
            }
        }
        assert_eq!(self.stage.rig.log(), [""; 0], "{}", self.place);
    }
}

/// `INNKEEP_SEED=N` plays that one instead, and `INNKEEP_SEEDS=N` the first N.
fn play(count: u64, has_budget: bool) {
    let number = |name| std::env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    let seeds =
        number("INNKEEP_SEED").map_or(0..number("INNKEEP_SEEDS").unwrap_or(count), |seed| seed..seed + 1);
    on_script_stack(|| {
        for seed in seeds {
            let mut history = History::new(seed, has_budget);
            for step in 0..STEPS {
                history.place = format!("seed {seed}, step {step}");
                history.step();
                history.check();
            }
            history.finish();
        }
    });
}

#[test]
fn every_view_is_what_a_filter_of_the_whole_world_gives() {
    play(6, false);
}

#[test]
fn a_budget_only_delays_what_may_wait() {
    play(3, true);
}
