//! What a player does and expects, knowing nothing of connections: to it, the stream is unbroken.
//!
//! Every check rests on numbers in the traffic itself, and none on the counts of a resume.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use serde_json::{Value, json};

use super::Tally;

/// What the answer to a request must be.
enum Expected {
    Exactly(Value),
    Code(&'static str),
    Seat,
    Unseated(String),
    Truth(String),
    Time,
}

struct Seat {
    view: Value,
    /// The last step sent.
    step: u64,
    /// The number of the last broadcast. Unknown after a fresh resume, until the next comes.
    heard: Option<u64>,
    is_leaving: bool,
}

#[derive(Default)]
pub struct Player {
    pub id: String,
    /// One that reloads its page loses messages by design, and so the others rely on nothing that it sends.
    pub reloads: bool,
    last_request: i64,
    expected: BTreeMap<i64, Expected>,
    /// Errors that requests with no id have yet to cause.
    errors_due: u64,
    /// The relay room, which it never leaves.
    hall: String,
    seats: BTreeMap<String, Seat>,
    /// Rooms that a fresh resume has listed, and that have not sent their view yet.
    unseen: Vec<String>,
    relayed: u64,
    shown: u64,
    heard_relays: BTreeMap<String, u64>,
}

impl Player {
    pub fn new(id: String, reloads: bool) -> Self {
        Self { id, reloads, ..Self::default() }
    }

    pub fn is_at_rest(&self) -> bool {
        self.expected.is_empty() && self.errors_due == 0 && self.unseen.is_empty()
    }

    fn ask(&mut self, mut request: Value, expected: Expected) -> Value {
        self.last_request += 1;
        request["id"] = self.last_request.into();
        self.expected.insert(self.last_request, expected);
        request
    }

    pub fn join(&mut self, mut target: Value) -> Value {
        target["op"] = "join".into();
        self.ask(target, Expected::Seat)
    }

    pub fn ping(&mut self, received: u64) -> Value {
        self.ask(json!({ "op": "ping", "received": received }), Expected::Time)
    }

    pub fn act(&mut self, random: &mut ChaCha8Rng, tally: &mut Tally) -> Option<Value> {
        let is_settled = self.unseen.is_empty();
        let is_joining = self.expected.values().any(|expected| matches!(expected, Expected::Seat));
        let table = self.seats.iter_mut().find(|(room, _)| **room != self.hall);
        let (kind, request, expected) = match (random.random_range(0..20), table) {
            (0..2, None) | (5.., None) if is_settled && !is_joining => {
                ("join", json!({ "op": "join", "type": "table" }), Expected::Seat)
            }
            (0, Some((room, seat))) if !seat.is_leaving => {
                seat.is_leaving = true;
                ("leave", json!({ "op": "leave", "room": room }), Expected::Unseated(room.clone()))
            }
            (1, _) => ("refusal", json!({ "op": "dance" }), Expected::Code("bad_request")),
            (2, _) => {
                self.errors_due += 1;
                tally.note("malformed request");
                return Some(json!("no map"));
            }
            (3..7, _) if !self.reloads => {
                self.relayed += 1;
                let relay = json!({ "op": "relay", "room": self.hall, "name": "n", "data": self.relayed });
                ("relay", relay, Expected::Exactly(Value::Null))
            }
            (7..9, _) if !self.reloads => {
                self.shown += 1;
                let set = json!({ "op": "set", "room": self.hall, "vars": { "n": self.shown } });
                ("set", set, Expected::Exactly(Value::Null))
            }
            (_, Some((room, seat))) if !seat.is_leaving => {
                seat.step += 1;
                let call =
                    json!({ "op": "call", "room": room, "cmd": "step", "args": { "step": seat.step } });
                ("call", call, Expected::Exactly(seat.step.into()))
            }
            _ => return None,
        };
        tally.note(kind);
        let needs_no_id = matches!(expected, Expected::Exactly(_));
        Some(if needs_no_id && random.random_bool(0.3) { request } else { self.ask(request, expected) })
    }

    /// The page is loaded anew, and knows only what a fresh resume has told it.
    pub fn start_afresh(&mut self, rooms: Vec<String>) {
        assert!(rooms.contains(&self.hall), "the hall is missing from {rooms:?}");
        let hall = std::mem::take(&mut self.hall);
        *self = Self { hall, unseen: rooms, ..Self::new(self.id.clone(), true) };
    }

    pub fn hear(&mut self, message: &Value, tally: &mut Tally) {
        let room = message["room"].as_str().unwrap_or_default();
        match (message["ev"].as_str(), self.seats.get_mut(room)) {
            (None, _) => self.hear_answer(message),
            (Some("error"), _) if message["code"] == "bad_request" && self.errors_due > 0 => {
                self.errors_due -= 1
            }
            (Some("joined"), _) if self.reloads => self.sit(message, None),
            (Some("left"), None) if self.unseen.iter().any(|unseen| unseen == room) => {
                self.unseen.retain(|unseen| unseen != room)
            }
            (Some("patch"), Some(seat)) => {
                tally.note("patch");
                merge(&mut seat.view, &message["patch"]);
            }
            (Some("message"), Some(seat)) => {
                let number = message["data"].as_u64().unwrap();
                let last = match message["from"].as_str() {
                    Some(from) => {
                        self.heard_relays.insert(from.into(), number).or((!self.reloads).then_some(0))
                    }
                    None => seat.heard.replace(number),
                };
                tally.note(if message["from"].is_null() { "broadcast heard" } else { "relay heard" });
                assert!(last.is_none_or(|last| number == last + 1), "{message} came after number {last:?}");
            }
            _ => panic!("{message} is out of place"),
        }
    }

    fn hear_answer(&mut self, answer: &Value) {
        let expected = answer["re"].as_i64().and_then(|id| self.expected.remove(&id));
        match (expected.unwrap_or_else(|| panic!("{answer} answers nothing")), answer.get("ok")) {
            (Expected::Exactly(value), Some(ok)) => assert_eq!(*ok, value),
            (Expected::Code(code), None) => assert_eq!(answer["error"]["code"], code),
            (Expected::Seat, Some(ok)) => {
                self.sit(ok, ok["view"]["users"][&self.id]["secret"]["since"].as_u64())
            }
            (Expected::Unseated(room), Some(_)) => drop(self.seats.remove(&room)),
            (Expected::Truth(room), Some(truth)) => {
                let seat = &self.seats[&room];
                assert_eq!(seat.view, *truth, "the view of {room} is not the server's");
                assert_eq!(truth["users"][&self.id]["secret"]["step"], seat.step, "a step was lost");
                assert!(
                    seat.heard.is_none_or(|heard| truth["vars"]["said"] == heard),
                    "a broadcast was lost"
                );
                assert!(truth["users"].as_object().unwrap().values().all(|user| user["vars"] == json!({})));
            }
            (Expected::Time, Some(ok)) => assert!(ok["time"].is_i64()),
            _ => panic!("{answer} is not the answer that was expected"),
        }
    }

    fn sit(&mut self, welcome: &Value, heard: Option<u64>) {
        let (room, view) = (welcome["room"].as_str().unwrap().to_owned(), welcome["view"].clone());
        self.unseen.retain(|unseen| *unseen != room);
        if welcome["name"] == "hall" {
            self.hall.clone_from(&room);
            self.heard_relays.clear();
        }
        // Two fresh resumes in a row may each bring a view, and by the second it may have stepped on.
        let step = view["users"][&self.id]["secret"]["step"].as_u64().unwrap_or(0);
        let (step, is_leaving) =
            self.seats.get(&room).map_or((step, false), |old| (old.step, old.is_leaving));
        self.seats.insert(room, Seat { view, step, heard, is_leaving });
    }

    /// Asks each script for the view as it has it, to hold against its own.
    pub fn ask_for_truth(&mut self) -> Vec<Value> {
        let tables: Vec<_> = self.seats.keys().filter(|room| **room != self.hall).cloned().collect();
        let ask =
            |room| self.ask(json!({ "op": "call", "room": room, "cmd": "truth" }), Expected::Truth(room));
        tables.into_iter().map(ask).collect()
    }

    /// Once all is quiet: it has all that `other` relayed and set.
    pub fn check_heard_all_of(&self, other: &Self) {
        let shown = &self.seats[&self.hall].view["users"][&other.id]["vars"];
        assert_eq!(*shown, if other.shown == 0 { json!({}) } else { json!({ "n": other.shown }) });
        let heard = self.heard_relays.get(&other.id).copied().or((!self.reloads).then_some(0));
        assert!(self.id == other.id || heard.is_none_or(|heard| heard == other.relayed), "a relay was lost");
    }
}

/// RFC 7386.
fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, change) in changes {
        match change {
            Value::Null => drop(target.as_object_mut().unwrap().remove(key)),
            _ => merge(&mut target[key], change),
        }
    }
}
