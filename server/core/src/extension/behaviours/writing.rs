//! Writes a definition as TOML: anew, or into a file whose comments and layout stay where nothing changed.

use innkeep_behaviour::limits::{MAX_STATES, MAX_TRANSITIONS};
use innkeep_behaviour::{Definition, Placed, State, Transition};
use serde_json::{Value as Json, json};

use super::{Format, read};
use crate::config::toml_edits::{Edit, apply, arrange, encode_like, spell_table};
use crate::config::toml_file::{KeyFault, TomlFile};
use crate::fault::Fault;
use crate::value::Value;

/// Pairs of an old and a new item that are compared, to tell which is which.
const MAX_COMPARISONS: usize = 1 << 18;

/// The definition's states must have different names.
pub fn to_toml(definition: &Definition) -> String {
    let states = definition.states.iter().map(|state| {
        let key = toml_edit::Key::new(&state.name.value);
        format!("[states.{}]\n{}", key.display_repr(), spell_table(&state_keys(state)))
    });
    let top = Some(spell_table(&top_keys(definition))).filter(|top| !top.is_empty());
    let sections = top.into_iter().chain(states).chain(definition.transitions.iter().map(section));
    sections.collect::<Vec<_>>().join("\n")
}

fn section(transition: &Transition) -> String {
    format!("[[transitions]]\n{}", spell_table(&transition_keys(transition)))
}

/// The TOML file `bytes`, changed to say what `new` says. A file that is no definition is replaced.
pub fn rewrite(bytes: &[u8], new: &Definition) -> Result<Vec<u8>, Fault> {
    let file = &new.file;
    let fits = |old: &Definition| old.states.len() <= MAX_STATES && old.transitions.len() <= MAX_TRANSITIONS;
    let Some((old, _)) = read(&new.name, file, Format::Toml, bytes).ok().filter(|(old, _)| fits(old)) else {
        return Ok(encode_like(bytes, &to_toml(new)));
    };
    let edited = edit(bytes, &old, new).map_err(|keyed| keyed.fault)?;
    match read(&new.name, file, Format::Toml, &edited) {
        Ok((written, _)) if to_toml(&written) == to_toml(new) => Ok(edited),
        _ => Err(Fault::new(file, 1, "this change does not fit the file's layout; save the file as text")),
    }
}

fn edit(bytes: &[u8], old: &Definition, new: &Definition) -> Result<Vec<u8>, KeyFault> {
    let file = &new.file;
    let (before, after) = (top_keys(old), top_keys(new));
    let edits: Vec<Edit> =
        changes(&before, &after).map(|(key, value)| Edit::set(&[key], value.clone())).collect();
    let bytes = apply(file, bytes, &edits)?;

    let named = |state: &State| with(json!({ "name": state.name.value }), &state_keys(state));
    let states = |definition: &Definition| definition.states.iter().map(named).collect::<Vec<_>>();
    let bytes = edit_members(file, &bytes, "states", &states(old), &states(new))?;

    if TomlFile::new(file, &bytes)?.values()?.get("transitions").is_none() {
        let text = TomlFile::new(file, &bytes)?.text().to_owned();
        let gap = if text.ends_with('\n') || new.transitions.is_empty() { "" } else { "\n" };
        let added: String = new.transitions.iter().map(|it| format!("\n{}", section(it))).collect();
        return Ok(encode_like(&bytes, &format!("{text}{gap}{added}")));
    }
    let transitions = |of: &Definition| of.transitions.iter().map(transition_keys).collect::<Vec<_>>();
    edit_members(file, &bytes, "transitions", &transitions(old), &transitions(new))
}

/// Changes the members that stay and adds the new ones at the end, and then sorts them and drops the rest.
fn edit_members(
    file: &str,
    bytes: &[u8],
    key: &str,
    old: &[Json],
    new: &[Json],
) -> Result<Vec<u8>, KeyFault> {
    let source = TomlFile::new(file, bytes)?;
    let (written, is_inline) = (source.values()?[key].take(), has_inline_members(source.text(), key));
    let (mut list, mut edits, mut order) = (written.as_array().cloned(), Vec::new(), Vec::new());
    let mut next_place = old.len();
    for (member, origin) in new.iter().zip(origins(old, new, key == "states")) {
        let before = origin.map_or(&Json::Null, |place| &old[place]);
        let place = origin.unwrap_or(next_place);
        next_place += usize::from(origin.is_none());
        order.push(place);
        if let Some(list) = &mut list {
            list.extend(origin.is_none().then(|| json!({})));
            for (key, value) in changes(before, member) {
                set(&mut list[place], key, value);
            }
            continue;
        }
        let name = member["name"].as_str().unwrap_or_default();
        let changed = changes(before, member).filter(|(key, _)| *key != "name");
        match before["name"].as_str() {
            Some(old_name) => {
                edits.push(Edit::Rename { path: vec![key.into(), old_name.into()], to: name.into() });
                edits.extend(changed.map(|(inner, value)| Edit::set(&[key, name, inner], value.clone())));
            }
            None => {
                let table: Json = changed.map(|(key, value)| (key, value.clone())).collect();
                // A table that takes the place of a plain value is written inline.
                edits.extend(is_inline.then(|| Edit::set(&[key, name], 0)));
                edits.push(Edit::set(&[key, name], table));
            }
        }
    }
    edits.extend(list.map(|list| Edit::set(&[key], list)));
    arrange(file, &apply(file, bytes, &edits)?, key, &order)
}

/// Whether the table under `key` has members, and none with a header of its own.
fn has_inline_members(text: &str, key: &str) -> bool {
    let Ok(document) = toml_edit::Document::parse(text) else { return false };
    let table = document.get(key).and_then(|item| item.as_table_like()).filter(|table| !table.is_empty());
    table.is_some_and(|table| table.iter().all(|(_, item)| item.as_table().is_none_or(|it| it.is_dotted())))
}

/// For each new member, the place of the old one that it is taken to be. The most alike are paired first.
fn origins(old: &[Json], new: &[Json], by_name: bool) -> Vec<Option<usize>> {
    let (mut origins, mut is_free) = (vec![None; new.len()], vec![true; old.len()]);
    let is_same = |a: &Json, b: &Json| if by_name { a["name"] == b["name"] } else { a == b };
    for (origin, member) in origins.iter_mut().zip(new) {
        *origin = (0..old.len()).find(|&place| is_free[place] && is_same(&old[place], member));
        origin.inspect(|&place| is_free[place] = false);
    }
    let unpaired = (0..new.len()).filter(|&index| origins[index].is_none());
    let free = || (0..old.len()).filter(|&place| is_free[place]);
    let pairs = unpaired.flat_map(|index| free().map(move |place| (index, place))).take(MAX_COMPARISONS);
    let mut pairs: Vec<_> =
        pairs.map(|(index, place)| (shared_keys(&old[place], &new[index]), index, place)).collect();
    pairs.sort_by_key(|&(shared, index, place)| (std::cmp::Reverse(shared), index.abs_diff(place)));
    for (shared, index, place) in pairs {
        // A renamed state may have nothing but its place in common with what it was.
        let is_alike = shared > 0 || by_name && index == place;
        if is_alike && origins[index].is_none() && is_free[place] {
            (origins[index], is_free[place]) = (Some(place), false);
        }
    }
    origins
}

fn entries(table: &Json) -> impl Iterator<Item = (&str, &Json)> {
    table.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

fn shared_keys(a: &Json, b: &Json) -> usize {
    entries(a).filter(|&(key, value)| !value.is_null() && b[key] == *value).count()
}

/// Null for a key that is no longer set.
fn changes<'a>(old: &'a Json, new: &'a Json) -> impl Iterator<Item = (&'a str, &'a Json)> {
    entries(new).filter(|&(key, value)| old[key] != *value)
}

fn set(table: &mut Json, key: &str, value: &Json) {
    match table.as_object_mut() {
        Some(table) if value.is_null() => drop(table.shift_remove(key)),
        _ => table[key] = value.clone(),
    }
}

fn with(mut table: Json, more: &Json) -> Json {
    entries(more).for_each(|(key, value)| table[key] = value.clone());
    table
}

fn top_keys(definition: &Definition) -> Json {
    json!({
        "callback": plain(&definition.callback),
        "rate": number(&definition.rate),
        "field": plain(&definition.field),
        "max_active": plain(&definition.max_active),
    })
}

fn state_keys(state: &State) -> Json {
    json!({
        "initial": state.initial.then_some(true),
        "action": plain(&state.action),
        "on_enter": plain(&state.on_enter),
        "on_exit": plain(&state.on_exit),
        "latency_ms": number(&state.latency_ms),
        "priority": plain(&state.priority),
        "credits": plain(&state.credits),
        "machine": plain(&state.machine),
    })
}

fn transition_keys(transition: &Transition) -> Json {
    json!({
        "name": transition.name,
        "from": transition.from.value,
        "to": transition.to.value,
        "events": Some(&transition.events).filter(|names| !names.is_empty()),
        "stackable": Some(&transition.stackable).filter(|names| !names.is_empty()),
        "guard": plain(&transition.guard),
        "after_ms": number(&transition.after_ms),
        "chance": number(&transition.chance),
        "action": plain(&transition.action),
    })
}

fn plain<T>(placed: &Option<Placed<T>>) -> Option<&T> {
    placed.as_ref().map(|placed| &placed.value)
}

/// Without a decimal point, if it is whole.
fn number(placed: &Option<Placed<f64>>) -> Option<Value> {
    plain(placed).copied().map(Value::number)
}
