//! Reads a definition from our own keys, as a TOML file or a script writes them.

use innkeep_behaviour::{Definition, Placed, State, Transition};

use super::tree::{Node, Tree};
use crate::config::toml_file::{MAX_FAULTS, unknown_key};
use crate::fault::Fault;
use crate::value::Value;

const MACHINE_KEYS: [&str; 6] = ["callback", "rate", "field", "max_active", "states", "transitions"];
/// The first is only for a state in a list.
const STATE_KEYS: [&str; 9] =
    ["name", "initial", "action", "on_enter", "on_exit", "latency_ms", "priority", "credits", "machine"];
const TRANSITION_KEYS: [&str; 9] =
    ["name", "from", "to", "events", "stackable", "guard", "after_ms", "chance", "action"];

pub(super) fn read(name: &str, file: &str, top: &Node) -> Result<Definition, Vec<Fault>> {
    let mut reader = Reader { file, faults: Vec::new() };
    let table = reader.table(top, "a behaviour", &MACHINE_KEYS);
    let definition = Definition {
        name: name.to_owned(),
        file: file.to_owned(),
        line: top.line,
        callback: reader.text(table, "callback"),
        rate: reader.number(table, "rate"),
        field: reader.text(table, "field"),
        max_active: reader.whole(table, "max_active"),
        states: reader.states(table),
        transitions: reader.transitions(table),
    };
    reader.faults.sort_by_key(|fault| fault.line);
    if reader.faults.is_empty() { Ok(definition) } else { Err(reader.faults) }
}

type Table<'a> = &'a [(String, Node)];

/// Reads on past a fault, so that all are found at once.
struct Reader<'a> {
    file: &'a str,
    faults: Vec<Fault>,
}

fn get<'a>(table: Table<'a>, key: &str) -> Option<&'a Node> {
    table.iter().find(|(known, _)| known == key).map(|(_, node)| node)
}

impl Reader<'_> {
    fn fault(&mut self, line: usize, cause: impl FnOnce() -> String) {
        if self.faults.len() < MAX_FAULTS {
            self.faults.push(Fault::new(self.file, line, cause()));
        }
    }

    fn table<'a>(&mut self, node: &'a Node, what: &str, known: &[&str]) -> Table<'a> {
        match &node.value {
            Tree::Table(entries) => {
                for (key, value) in entries.iter().filter(|(key, _)| !known.contains(&key.as_str())) {
                    self.fault(value.line, || unknown_key(key, known));
                }
                return entries;
            }
            // Lua cannot tell an empty table from an empty list.
            Tree::List(items) if items.is_empty() => {}
            other => self.fault(node.line, || format!("{what} must be a table, not {}", other.noun())),
        }
        &[]
    }

    fn value<'a, T>(
        &mut self,
        table: Table<'a>,
        key: &str,
        wanted: &str,
        take: impl FnOnce(&'a Tree) -> Option<T>,
    ) -> Option<Placed<T>> {
        let Node { value: tree, line } = get(table, key)?;
        let value = take(tree);
        if value.is_none() {
            self.fault(*line, || match tree {
                Tree::Number(number) => format!("`{key}` must be {wanted}, not {number}"),
                Tree::List(_) | Tree::Table(_) => format!("`{key}` must be {wanted}"),
                other => format!("`{key}` must be {wanted}, not {}", other.noun()),
            });
        }
        Some(Placed { value: value?, line: *line })
    }

    fn text(&mut self, table: Table, key: &str) -> Option<Placed<String>> {
        self.value(table, key, "a name, in quotes", as_text)
    }

    fn number(&mut self, table: Table, key: &str) -> Option<Placed<f64>> {
        self.value(table, key, "a number", as_number)
    }

    fn whole(&mut self, table: Table, key: &str) -> Option<Placed<i64>> {
        self.value(table, key, "a whole number", |tree| Value::Float(as_number(tree)?).as_i64())
    }

    fn names(&mut self, table: Table, key: &str) -> Vec<String> {
        let names =
            self.value(table, key, "an event's name in quotes, or a list of them", |tree| match tree {
                Tree::Text(name) => Some(vec![name.clone()]),
                list => as_list(list)?.iter().map(|item| as_text(&item.value)).collect(),
            });
        names.unwrap_or_default().value
    }

    fn required(&mut self, holder: &Node, table: Table, key: &str, what: &str) -> Placed<String> {
        let is_table =
            matches!(holder.value, Tree::Table(_)) || as_list(&holder.value).is_some_and(<[_]>::is_empty);
        if get(table, key).is_none() && is_table {
            self.fault(holder.line, || format!("{what} needs a `{key}`"));
        }
        self.text(table, key).unwrap_or(Placed { value: String::new(), line: holder.line })
    }

    fn states(&mut self, machine: Table) -> Vec<State> {
        if let Some(Node { value: Tree::Table(states), .. }) = get(machine, "states") {
            let read = states.iter().map(|(name, node)| {
                let table = self.table(node, &format!("the state `{name}`"), &STATE_KEYS[1..]);
                self.state(Placed { value: name.clone(), line: node.line }, table)
            });
            return read.collect();
        }
        let listed = self.value(machine, "states", "a table of states", as_list).unwrap_or_default().value;
        let read = listed.iter().map(|node| {
            let table = self.table(node, "a state", &STATE_KEYS);
            let name = self.required(node, table, "name", "a state in a list");
            self.state(Placed { line: node.line, ..name }, table)
        });
        read.collect()
    }

    fn state(&mut self, name: Placed<String>, table: Table) -> State {
        let as_flag = |tree: &Tree| if let Tree::Flag(flag) = tree { Some(*flag) } else { None };
        State {
            name,
            initial: self.value(table, "initial", "true or false", as_flag).unwrap_or_default().value,
            action: self.text(table, "action"),
            on_enter: self.text(table, "on_enter"),
            on_exit: self.text(table, "on_exit"),
            latency_ms: self.number(table, "latency_ms"),
            priority: self.whole(table, "priority"),
            credits: self.whole(table, "credits"),
            machine: self.text(table, "machine"),
        }
    }

    fn transitions(&mut self, machine: Table) -> Vec<Transition> {
        let wanted = "a list of tables; in TOML, begin each with [[transitions]]";
        let listed = self.value(machine, "transitions", wanted, as_list).unwrap_or_default().value;
        let read = listed.iter().map(|node| {
            let table = self.table(node, "a transition", &TRANSITION_KEYS);
            Transition {
                line: node.line,
                name: self.text(table, "name").map(|name| name.value),
                from: self.required(node, table, "from", "a transition"),
                to: self.required(node, table, "to", "a transition"),
                events: self.names(table, "events"),
                stackable: self.names(table, "stackable"),
                guard: self.text(table, "guard"),
                after_ms: self.number(table, "after_ms"),
                chance: self.number(table, "chance"),
                action: self.text(table, "action"),
            }
        });
        read.collect()
    }
}

fn as_text(tree: &Tree) -> Option<String> {
    if let Tree::Text(text) = tree { Some(text.clone()) } else { None }
}

fn as_number(tree: &Tree) -> Option<f64> {
    if let Tree::Number(number) = tree { Some(*number) } else { None }
}

fn as_list(tree: &Tree) -> Option<&[Node]> {
    match tree {
        Tree::List(items) => Some(items),
        Tree::Table(entries) if entries.is_empty() => Some(&[]),
        _ => None,
    }
}
