//! Writes a zone's settings as a person would: a table for each part, and no key that has its default.

use innkeep_core::config::toml_edits::spell_table;
use innkeep_core::config::{RoomConfig, ZoneConfig};
use serde_json::{Value as Json, to_value};
use toml_edit::Key;

const HEADING: &str = "# Imported from a SmartFoxServer 2X zone file.\n";

pub fn zone_file(config: &ZoneConfig) -> serde_json::Result<String> {
    let (zone, usual) = (to_value(config)?, to_value(ZoneConfig::default())?);
    let usual_room = to_value(RoomConfig::default())?;
    let (tables, keys): (Vec<_>, Vec<_>) = changed(&zone, &usual).partition(|(_, value)| value.is_object());
    let mut text = format!("{HEADING}{}", lines(keys));
    let mut add =
        |name: &str, table, usual: &Json| text += &format!("\n[{name}]\n{}", lines(changed(table, usual)));
    for (name, table) in tables {
        match name {
            "rooms" | "room_types" => changed(table, &Json::Null).for_each(|(room, keys)| {
                add(&format!("{name}.{}", Key::new(room).display_repr()), keys, &usual_room)
            }),
            "roles" => changed(table, &usual[name])
                .for_each(|(role, keys)| add(&format!("{name}.{role}"), keys, &usual[name][role])),
            _ => add(name, table, &usual[name]),
        }
    }
    Ok(text)
}

fn changed<'a>(table: &'a Json, usual: &Json) -> impl Iterator<Item = (&'a str, &'a Json)> {
    let entries = table.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value));
    entries.filter(move |(key, value)| **value != usual[key])
}

fn lines<'a>(entries: impl IntoIterator<Item = (&'a str, &'a Json)>) -> String {
    spell_table(&entries.into_iter().map(|(key, value)| (key, value.clone())).collect())
}
