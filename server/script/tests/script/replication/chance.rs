//! Random rules, and random orders that make sense in a model's world.

use rand::rngs::ChaCha12Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value as Json, json};

use super::model::Model;

const KINDS: [&str; 4] = ["pawn", "trap", "shot", "rock"];
const FIELDS: [&str; 4] = ["hp", "ammo", "bag", "skin"];
const WIDTH: i32 = 36;

pub struct Chance {
    rng: ChaCha12Rng,
    is_flat: bool,
    /// Whether the test knows when each member is sent what, as it must to judge "once" and dead reckoning.
    is_timed: bool,
}

impl Chance {
    pub fn new(seed: u64, is_timed: bool) -> Self {
        Self { rng: ChaCha12Rng::seed_from_u64(seed), is_flat: !seed.is_multiple_of(3), is_timed }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.rng.random_range(0..limit)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T>(&mut self, from: impl IntoIterator<Item = T>) -> Option<T> {
        let mut all: Vec<_> = from.into_iter().collect();
        (!all.is_empty()).then(|| all.swap_remove(self.below(all.len())))
    }

    /// Gives the model new rules.
    pub fn declare(&mut self, model: &mut Model) {
        model.rules = json!({});
        for kind in &KINDS[..if self.one_in(5) { 0 } else { 3 }] {
            let mut rules =
                json!({"gives_sight": !self.one_in(4), "always_relevant": self.one_in(8), "fields": {}});
            if *kind == "trap" || self.one_in(6) {
                rules["audience"] = self.audience();
            }
            if let Some(step) = self.pick([None, Some(0.1), Some(0.5)]).unwrap() {
                rules["precision"] = json!(step);
            }
            for field in FIELDS {
                rules["fields"][field] = json!({"audience": self.audience(), "priority": 1 + self.below(3)});
            }
            rules["fields"]["hp"]["precision"] = json!(1 + self.below(3));
            if !self.one_in(4) {
                rules["fields"][if self.is_timed { self.pick(FIELDS).unwrap() } else { "skin" }]["audience"] =
                    json!("once");
            }
            if *kind == "shot" && self.is_timed && !self.one_in(4) {
                (rules["velocity"], rules["tolerance"]) =
                    (json!({"x": "vx", "y": "vy"}), json!(1 + self.below(2)));
            }
            model.rules[kind] = rules;
        }
    }

    /// Gives the model new room keys, and those as TOML.
    pub fn configure(&mut self, model: &mut Model) -> String {
        model.radius = self.pick([None, Some(6.0), Some(10.0), Some(10.0)]).unwrap();
        model.lists_visible = self.one_in(2);
        let radius = model.radius.map(|radius| format!("view_radius = {radius}\n")).unwrap_or_default();
        format!("{radius}user_list = '{}'\n", if model.lists_visible { "visible" } else { "all" })
    }

    /// The model obeys them as they are made.
    pub fn orders(&mut self, model: &mut Model, count: usize) -> Vec<Json> {
        let mut orders = Vec::new();
        while orders.len() < count {
            for order in self.deed(model) {
                model.obey(&order);
                orders.push(order);
            }
        }
        orders
    }

    fn deed(&mut self, model: &Model) -> Vec<Json> {
        let user = self.pick(model.players.keys()).unwrap();
        let is_wanted = model.things.len() < 30 && self.one_in(2) || self.one_in(20);
        let Some((id, thing)) = self.pick(&model.things).filter(|_| !is_wanted) else {
            return vec![self.addition(user)];
        };
        let set = |key: &str, value: Json| json!({"op": "set", "id": id, "key": key, "value": value});
        let mut party = json!({"op": self.pick(["hide", "show"]), "id": id, "team": self.team()});
        if party["team"].is_null() || self.one_in(2) {
            party["user"] = json!(user);
        }
        vec![match self.below(24) {
            0..=8 => {
                let [x, y, _] = thing.position().unwrap_or_default();
                return vec![set("x", json!(x + self.stride())), set("y", json!(y + self.stride()))];
            }
            9 => json!({"op": "teleport", "id": id, "to": self.place()}),
            10 => set(self.pick(["x", "z", "vx"]).unwrap(), json!(self.one_in(2).then(|| self.stride()))),
            11 | 12 => set(self.pick(&FIELDS[..if self.is_timed { 4 } else { 3 }]).unwrap(), self.value()),
            13 if thing.fields.get("bag").is_some_and(Json::is_object) => {
                json!({"op": "poke", "id": id, "value": self.below(9)})
            }
            13 | 14 => json!({"op": "remove", "id": id}),
            15 => json!({"op": "own", "id": id, "user": (!self.one_in(4)).then_some(user)}),
            16 => set("team", self.team()),
            17 => json!({"op": "team", "user": user, "team": self.team()}),
            18 | 19 => party,
            20 | 21 => {
                let mut order =
                    json!({"op": "look", "user": user, "radius": self.pick([None, None, Some(3), Some(25)])});
                match self.below(4) {
                    0 => order["id"] = json!(id),
                    1 => order["from"] = self.place(),
                    _ => {}
                }
                order
            }
            _ => {
                json!({"op": self.pick(["vars", "vars", "secret", "room_vars"]), "user": user, "value": self.value()})
            }
        }]
    }

    fn addition(&mut self, user: &str) -> Json {
        let mut fields = if self.one_in(12) { json!({}) } else { self.place() };
        for name in FIELDS {
            if let value @ (Json::Number(_) | Json::Object(_) | Json::Array(_)) = self.value() {
                fields[name] = value;
            }
        }
        let kind = self.pick(KINDS).unwrap();
        if kind == "shot" {
            (fields["vx"], fields["vy"]) = (json!(self.stride()), json!(self.stride()));
        }
        json!({"op": "add", "kind": kind, "fields": fields, "user": (!self.one_in(3)).then_some(user)})
    }

    /// On whole numbers, which often puts two things at exactly the radius.
    fn place(&mut self) -> Json {
        let mut place =
            json!({"x": self.rng.random_range(-WIDTH / 2..WIDTH / 2), "y": self.rng.random_range(0..WIDTH)});
        if !self.is_flat {
            place["z"] = json!(self.below(8));
        }
        place
    }

    /// In sixty-fourths, which add up exactly and which JSON carries exactly.
    fn stride(&mut self) -> f64 {
        f64::from(self.rng.random_range(-110..=110)) / 64.0
    }

    fn value(&mut self) -> Json {
        match self.below(6) {
            0 => Json::Null,
            1 => json!({"n": self.below(9), "inner": {"a": self.below(3)}}),
            2 => json!({"m": self.below(9)}),
            3 => json!([self.below(9), "item"]),
            _ => json!(self.below(9)),
        }
    }

    fn team(&mut self) -> Json {
        self.pick([json!("red"), json!("red"), json!("blue"), json!(1), Json::Null]).unwrap()
    }

    fn audience(&mut self) -> Json {
        let named = ["everyone", "everyone", "owner", "others", "nobody", "team", "team"].map(Json::from);
        self.pick(named.into_iter().chain([json!({"team": "red"}), json!({"team": "blue"})])).unwrap()
    }
}
