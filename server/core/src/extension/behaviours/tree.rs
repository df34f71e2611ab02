//! Plain data with lines: what a TOML file and a script's table have in common.

use innkeep_behaviour::Placed;
use toml::de::{DeTable, DeValue};

use crate::config::toml_file::TomlFile;
use crate::fault::{Fault, Lines};
use crate::value::Value;

pub(super) type Node = Placed<Tree>;

pub(super) enum Tree {
    Flag(bool),
    Number(f64),
    Text(String),
    List(Vec<Node>),
    /// In the order written. A value has the line of its key.
    Table(Vec<(String, Node)>),
    /// What no key takes, as a noun.
    Other(&'static str),
}

impl Tree {
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Flag(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::Text(_) => "text",
            Self::List(_) => "a list",
            Self::Table(_) => "a table",
            Self::Other(noun) => noun,
        }
    }
}

pub(super) fn of_toml(file: &TomlFile) -> Result<Node, Fault> {
    Ok(Node { value: of_table(&file.spanned()?, &Lines::of(file.text())), line: 1 })
}

fn of_table(table: &DeTable, lines: &Lines) -> Tree {
    let mut entries = Vec::from_iter(table);
    entries.sort_by_key(|(key, _)| key.span().start);
    let placed = entries.into_iter().map(|(key, value)| {
        let node = Node { value: of_toml_value(value.get_ref(), lines), line: lines.at(key.span().start) };
        (key.get_ref().to_string(), node)
    });
    Tree::Table(placed.collect())
}

fn of_toml_value(value: &DeValue, lines: &Lines) -> Tree {
    match value {
        DeValue::Boolean(flag) => Tree::Flag(*flag),
        DeValue::Integer(whole) => i64::from_str_radix(whole.as_str(), whole.radix())
            .map_or(Tree::Other("a number this large"), |whole| Tree::Number(whole as f64)),
        DeValue::Float(float) => number(float.as_str().parse().unwrap_or(f64::NAN)),
        DeValue::String(text) => Tree::Text(text.to_string()),
        DeValue::Datetime(_) => Tree::Other("a date"),
        DeValue::Array(items) => {
            let placed = items.iter().map(|item| Node {
                value: of_toml_value(item.get_ref(), lines),
                line: lines.at(item.span().start),
            });
            Tree::List(placed.collect())
        }
        DeValue::Table(table) => of_table(table, lines),
    }
}

/// A script's values have no lines, so all are on `line`.
pub(super) fn of_script(value: &Value, line: usize) -> Node {
    let value = match value {
        Value::Bool(flag) => Tree::Flag(*flag),
        Value::Text(text) => Tree::Text(text.to_string()),
        Value::List(items) => Tree::List(items.iter().map(|item| of_script(item, line)).collect()),
        Value::Map(map) => {
            let present = map.iter().filter(|(_, value)| !value.is_null());
            Tree::Table(present.map(|(key, value)| (key.to_string(), of_script(value, line))).collect())
        }
        other => other.as_f64().map_or(Tree::Other(other.noun()), number),
    };
    Node { value, line }
}

fn number(number: f64) -> Tree {
    if number.is_finite() { Tree::Number(number) } else { Tree::Other("inf or nan") }
}
