//! The line that `print` and `log` make of their arguments.

use innkeep_core::value::Step;
use mlua::{MultiValue, Result, Table, Value as LuaValue};

/// Past these, the rest is shown as `…`. They also end a table that contains itself.
const MAX_BYTES: usize = 8192;
const MAX_DEPTH: usize = 6;
const MAX_ENTRIES: usize = 200;

/// May run script code, by way of `__tostring`.
pub fn line(args: &MultiValue) -> Result<String> {
    let mut line = Line { text: String::new() };
    for (index, arg) in args.iter().enumerate() {
        line.push(if index == 0 { "" } else { " " });
        line.value(arg, 0)?;
    }
    Ok(line.text)
}

struct Line {
    text: String,
}

impl Line {
    fn is_full(&self) -> bool {
        self.text.len() > MAX_BYTES
    }

    fn push(&mut self, text: &str) {
        if self.is_full() {
            return;
        }
        let fitting = text.floor_char_boundary(MAX_BYTES - self.text.len());
        self.text.push_str(&text[..fitting]);
        if fitting < text.len() {
            // Padded, so that the line is full even if a wide character was left out.
            self.text.push_str(" …");
        }
    }

    fn value(&mut self, value: &LuaValue, depth: usize) -> Result<()> {
        match value {
            _ if self.is_full() => {}
            LuaValue::String(text) => {
                let bytes = text.as_bytes();
                let text = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_BYTES + 1)]);
                self.push(&if depth == 0 { text.into_owned() } else { format!("{text:?}") });
            }
            LuaValue::Table(table) if !prints_itself(table)? => self.table(table, depth)?,
            LuaValue::Buffer(buffer) => self.push(&format!("buffer of {} bytes", buffer.len())),
            _ => self.push(&value.to_string()?),
        }
        Ok(())
    }

    fn table(&mut self, table: &Table, depth: usize) -> Result<()> {
        let shown = if depth == MAX_DEPTH { 0 } else { MAX_ENTRIES };
        let mut entries: Vec<(LuaValue, LuaValue)> = table.pairs().take(shown + 1).collect::<Result<_>>()?;
        let is_cut = entries.len() > shown;
        entries.truncate(shown);
        entries.sort_by_cached_key(|(key, _)| {
            let start =
                key.as_string().map(|text| text.as_bytes().iter().take(64).copied().collect::<Vec<_>>());
            (start, key.as_integer())
        });

        self.push("{");
        for (index, (key, value)) in entries.iter().enumerate() {
            self.push(if index == 0 { "" } else { ", " });
            if key.as_usize() != Some(index + 1) {
                self.key(key, depth)?;
                self.push(" = ");
            }
            self.value(value, depth + 1)?;
        }
        self.push(if is_cut { "…}" } else { "}" });
        Ok(())
    }

    fn key(&mut self, key: &LuaValue, depth: usize) -> Result<()> {
        if let Some(name) = key.as_string().and_then(|name| name.to_str().ok()) {
            self.push(Step::Key((*name).into()).to_string().trim_start_matches('.'));
        } else {
            self.push("[");
            self.value(key, depth + 1)?;
            self.push("]");
        }
        Ok(())
    }
}

fn prints_itself(table: &Table) -> Result<bool> {
    table.metatable().map_or(Ok(false), |metatable| metatable.contains_key("__tostring"))
}
