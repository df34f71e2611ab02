//! A room's data for people and for checksums, in an order that owes nothing to addresses or hashing.

use std::collections::{HashMap, VecDeque};
use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value as Json, json};
use sha2::{Digest, Sha256};

use super::Room;
use crate::extension::{Heap, Item, Node, Slot};
use crate::id::Handle;
use crate::snapshot::codec::encode;
use crate::value::{BYTES_KEY, Step, Value};

/// What lies deeper is shown apart, under `deep`.
const MAX_SHOWN_DEPTH: usize = 48;
/// Tables that are keys are told apart by this many levels of what they hold.
const FINGERPRINT_DEPTH: usize = 3;

impl Room {
    /// What JSON cannot hold is spelt `{"$same_as": PATH}`, `{"$handle": …}`, `{"$number": "inf"}` and the
    /// like, and a key that is not text `[KEY]`. Times are room time in seconds.
    pub fn state(&self) -> Json {
        let heap = self.script.as_ref().map(|script| script.vm.save().0).unwrap_or_default();
        let (world, mut painter) = (&self.world, Painter::new(&heap));
        let roots: HashMap<&Slot, &Item> = heap.roots.iter().map(|(slot, item)| (slot, item)).collect();
        let mut show = |slot: Slot, path: String| match roots.get(&slot) {
            Some(item) => painter.item(item, &path, 0),
            None => world.slot(&slot).map_or(Json::Null, plain),
        };
        let (state, vars) = (show(Slot::State, "state".into()), show(Slot::Vars, "vars".into()));
        let members = world.members.iter().map(|(&user, member)| {
            let mut show = |slot: fn(_) -> Slot, key| show(slot(user), format!("members[\"{user}\"].{key}"));
            let entry = json!({
                "name": member.name,
                "connected": member.connected,
                "team": plain(&member.team),
                "vars": show(Slot::UserVars, "vars"),
                "secret": show(Slot::Secret, "secret"),
                "profile": show(Slot::Profile, "profile"),
            });
            (user.to_string(), entry)
        });
        let members: Map<_, _> = members.collect();
        let entities = world.entities.ids(None).filter_map(|id| {
            let Value::Map(entry) = world.entities.get(id).ok()?.entry() else { return None };
            let fields = entry.into_iter().map(|(name, value)| match value.is_container() {
                true => (
                    name.to_string(),
                    show(Slot::Field(id, name.clone()), format!("entities[\"{id}\"].{name}")),
                ),
                false => (name.to_string(), plain(&value)),
            });
            Some((id.to_string(), Json::Object(fields.collect())))
        });
        let entities: Map<_, _> = entities.collect();
        let timers = world.timers.soonest().map(|(id, due, timer)| {
            let every = timer.period.map(|period| period.as_secs_f64());
            let (due, data) = (due.as_secs_f64(), plain(&timer.data));
            (id.to_string(), json!({"handler": timer.function, "due": due, "every": every, "data": data}))
        });
        let mut all = json!({
            "state": state,
            "vars": vars,
            "members": members,
            "entities": entities,
            "timers": timers.collect::<Map<_, _>>(),
            "locked": world.is_locked,
        });
        let in_use = [
            ("behaviours", world.behaviours.state()),
            ("controls", world.controls.state()),
            ("hidden", world.entities.hiding_state()),
            ("navigation", world.navigation.state()),
            ("viewpoints", world.viewpoints.state()),
        ];
        for (key, state) in in_use.into_iter().filter_map(|(key, state)| Some((key, state?))) {
            all[key] = state;
        }
        if let deep @ [_, ..] = painter.deep_nodes().as_slice() {
            all["deep"] = deep.into();
        }
        all
    }

    /// [`Self::state`] as one `PATH = JSON` line for each value.
    pub fn dump(&self) -> String {
        let mut lines = String::new();
        list_values(&self.state(), &mut String::new(), &mut lines);
        lines
    }

    pub fn checksum(&self) -> u64 {
        let hash = Sha256::digest(self.dump());
        u64::from_le_bytes(std::array::from_fn(|index| hash[index]))
    }
}

fn list_values(json: &Json, path: &mut String, lines: &mut String) {
    let length = path.len();
    let mut under = |step: Step, inner| {
        write!(path, "{step}").ok();
        list_values(inner, path, lines);
        path.truncate(length);
    };
    match json {
        Json::Array(items) if !items.is_empty() => {
            (0..).zip(items).for_each(|(n, item)| under(Step::Index(n), item))
        }
        Json::Object(map) if !map.is_empty() => {
            map.iter().for_each(|(key, item)| under(Step::Key(key.into()), item))
        }
        _ => writeln!(lines, "{} = {json}", path.trim_start_matches('.')).unwrap_or_default(),
    }
}

fn plain(value: &Value) -> Json {
    match value {
        Value::Handle(handle) => of_handle(*handle),
        Value::List(items) => items.iter().map(plain).collect(),
        Value::Map(map) => map.iter().map(|(key, value)| (key.to_string(), plain(value))).collect(),
        Value::Bytes(bytes) => json!({BYTES_KEY: BASE64_STANDARD.encode(bytes)}),
        scalar => json!(scalar),
    }
}

fn of_handle(handle: Handle) -> Json {
    json!({"$handle": handle.to_string()})
}

fn scalar(item: &Item) -> Json {
    match item {
        Item::Null | Item::Absent | Item::Node(_) => Json::Null,
        Item::Bool(flag) => json!(flag),
        Item::Int(number) => json!(number),
        Item::Float(number) if number.is_finite() => json!(number),
        Item::Float(number) => json!({"$number": number.to_string()}),
        Item::Text(text) => json!(text),
        Item::Char(letter) => json!({"$char": letter}),
        Item::Vector(axes) => json!({"$vector": axes}),
        Item::Handle(handle) => of_handle(*handle),
    }
}

struct Painter<'a> {
    heap: &'a Heap,
    is_shared: Vec<bool>,
    /// Where each shared node was first shown.
    paths: HashMap<usize, String>,
    fingerprints: HashMap<(usize, usize), u32>,
    deep: VecDeque<usize>,
    deep_count: usize,
}

impl<'a> Painter<'a> {
    fn new(heap: &'a Heap) -> Self {
        let (paths, fingerprints, deep) = Default::default();
        Self { heap, is_shared: heap.shared_nodes(), paths, fingerprints, deep, deep_count: 0 }
    }

    fn item(&mut self, item: &Item, path: &str, depth: usize) -> Json {
        let Item::Node(node) = *item else { return scalar(item) };
        // Whether equal strings are one string is the VM's own affair.
        if self.is_shared[node] && !matches!(self.heap.nodes[node], Node::String(_)) {
            if let Some(first) = self.paths.get(&node) {
                return json!({"$same_as": first});
            }
            self.paths.insert(node, path.to_owned());
        }
        if depth < MAX_SHOWN_DEPTH {
            return self.node(node, path, depth + 1);
        }
        self.deep.push_back(node);
        self.deep_count += 1;
        json!({"$same_as": format!("deep[{}]", self.deep_count - 1)})
    }

    fn deep_nodes(&mut self) -> Vec<Json> {
        let mut shown = Vec::new();
        while let Some(node) = self.deep.pop_front() {
            shown.push(self.node(node, &format!("deep[{}]", shown.len()), 0));
        }
        shown
    }

    fn node(&mut self, node: usize, path: &str, depth: usize) -> Json {
        let items = match &self.heap.nodes[node] {
            Node::Bytes(bytes) => return json!({BYTES_KEY: BASE64_STANDARD.encode(bytes)}),
            Node::String(bytes) => {
                let raw = |_| json!({"$string": BASE64_STANDARD.encode(bytes)});
                return str::from_utf8(bytes).map_or_else(raw, Json::from);
            }
            Node::List(items) => items.iter().collect(),
            Node::Table { entries, is_list } => match Node::as_sequence(entries) {
                Some(items) if *is_list || !items.is_empty() => items,
                _ => return self.table(entries, path, depth),
            },
        };
        (0..).zip(items).map(|(index, item)| self.under(item, path, Step::Index(index), depth)).collect()
    }

    fn under(&mut self, item: &Item, path: &str, step: Step, depth: usize) -> Json {
        if matches!(item, Item::Node(_)) {
            self.item(item, &format!("{path}{step}"), depth)
        } else {
            scalar(item)
        }
    }

    fn table(&mut self, entries: &[(Item, Item)], path: &str, depth: usize) -> Json {
        let (mut named, mut others) = (Vec::new(), Vec::new());
        for (key, value) in entries {
            match key {
                Item::Text(text) => named.push((text.to_string(), value)),
                Item::Node(node) => match &self.heap.nodes[*node] {
                    Node::String(bytes) => named.push((String::from_utf8_lossy(bytes).into_owned(), value)),
                    _ => others.push((key, value)),
                },
                Item::Handle(handle) => named.push((format!("[{handle}]"), value)),
                _ => named.push((format!("[{}]", scalar(key)), value)),
            }
        }
        named.sort_by(|a, b| a.0.cmp(&b.0));
        others.sort_by_cached_key(|&(key, value)| {
            [key, value].map(|item| self.fingerprint(item, FINGERPRINT_DEPTH))
        });
        let mut map = Map::new();
        for (key, value) in named {
            let value = self.under(value, path, Step::Key(key.as_str().into()), depth);
            map.insert(key, value);
        }
        for (number, (key, value)) in others.into_iter().enumerate() {
            let name = format!("[table {number}]");
            let path = format!("{path}{}", Step::Key(name.as_str().into()));
            let key = self.under(key, &path, Step::Key("key".into()), depth);
            map.insert(
                name,
                json!({"key": key, "value": self.under(value, &path, Step::Key("value".into()), depth)}),
            );
        }
        map.into()
    }

    fn fingerprint(&mut self, item: &Item, depth: usize) -> u32 {
        let Item::Node(node) = *item else { return crc32fast::hash(scalar(item).to_string().as_bytes()) };
        if let Some(&known) = self.fingerprints.get(&(node, depth)).or((depth == 0).then_some(&0)) {
            return known;
        }
        let heap = self.heap;
        let mut pair = |key: &Item, value| {
            crc32fast::hash(&encode(&(self.fingerprint(key, depth - 1), self.fingerprint(value, depth - 1))))
        };
        let fingerprint = match &heap.nodes[node] {
            Node::Bytes(bytes) | Node::String(bytes) => crc32fast::hash(bytes),
            Node::List(items) => {
                (1..).zip(items).map(|(n, item)| pair(&Item::Int(n), item)).fold(0, u32::wrapping_add)
            }
            Node::Table { entries, .. } => {
                entries.iter().map(|(key, value)| pair(key, value)).fold(0, u32::wrapping_add)
            }
        };
        self.fingerprints.insert((node, depth), fingerprint);
        fingerprint
    }
}
