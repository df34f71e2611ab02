//! Machines as they are stored, by names and in pages by id, and as people and checksums see them.

use std::collections::BTreeSet;
use std::time::Duration;

use innkeep_behaviour::{Interruption, Saved, SavedState, limits};
use serde_json::{Map, Value as Json, json};

use super::{Behaviours, MAX_FIRED, OF_ROOM, Overrides, Running};
use crate::id::EntityId;
use crate::room::World;
use crate::room::unsaved::{ids_on, page_of};
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{Reader, Stored, decode, encode, stored_struct};
use crate::value::Text;

/// A machine apart from any definition.
#[derive(Clone)]
pub(super) struct Dormant {
    pub saved: Saved,
    pub overrides: Overrides,
    /// The one that it has been writing, which another definition may not have.
    pub field: Option<Text>,
    pub fired: Vec<Text>,
    pub benched_at: Option<Duration>,
}

stored_struct!(Dormant { saved, overrides, field, fired, benched_at });
stored_struct!(Overrides { field, rate });
stored_struct!(Interruption { state, event });

impl Dormant {
    pub fn of(running: &Running) -> Self {
        Self {
            saved: running.instance.view().save(),
            overrides: running.overrides.clone(),
            field: running.field().map(Text::from),
            fired: running.fired.clone(),
            benched_at: running.benched_at,
        }
    }
}

impl Stored for Saved {
    fn write(&self, out: &mut Vec<u8>) {
        self.machine.write(out);
        self.states.len().write(out);
        for SavedState { name, credits, entered_ms, interrupts, nested } in &self.states {
            name.write(out);
            (u32::from(*credits), *entered_ms).write(out);
            interrupts.write(out);
            nested.write(out);
        }
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        read_saved(from, 0)
    }
}

fn senseless() -> Unreadable {
    Unreadable::because("a machine makes no sense")
}

fn read_saved(from: &mut Reader, depth: usize) -> Result<Saved, Unreadable> {
    if depth > limits::MAX_NESTING {
        return Err(senseless());
    }
    let (machine, count): (_, usize) = from.take()?;
    let states = (0..count).map(|_| {
        Ok(SavedState {
            name: from.take()?,
            credits: from.take::<u32>()?.try_into().map_err(|_| senseless())?,
            entered_ms: from.take()?,
            interrupts: from.take()?,
            nested: from.take::<bool>()?.then(|| read_saved(from, depth + 1)).transpose()?,
        })
    });
    Ok(Saved { machine, states: states.collect::<Result<_, _>>()? })
}

impl Behaviours {
    pub(in crate::room) fn pages(&self) -> BTreeSet<u64> {
        self.running.keys().map(|of| page_of(of.0)).collect()
    }

    pub(in crate::room) fn pack_page(&self, page: u64) -> Vec<u8> {
        let (ids, mut out) = (ids_on(page), Vec::new());
        for (&of, running) in self.running.range(EntityId(*ids.start())..=EntityId(*ids.end())) {
            (of.0, Dormant::of(running)).write(&mut out);
        }
        out
    }

    /// Empty unless the last tick ran out of time.
    pub(in crate::room) fn pack_cut(&self) -> Vec<u8> {
        self.cut_at.map(|of| encode(&of.0)).unwrap_or_default()
    }

    pub(in crate::room) fn unpack_cut(&mut self, bytes: &[u8]) -> Result<(), Unreadable> {
        self.cut_at = Some(EntityId(decode(bytes)?));
        Ok(())
    }

    /// By entity, and as `room` for the room's own.
    pub(in crate::room) fn state(&self) -> Option<Json> {
        let entries = self.running.iter().map(|(&of, running)| {
            let Saved { machine, states } = running.instance.view().save();
            let fired: Vec<_> = running.fired.iter().map(Text::as_str).collect();
            let (field, rate) = (running.field(), running.rate());
            let entry =
                json!({"name": machine, "states": states, "fired": fired, "field": field, "rate": rate});
            (if of == OF_ROOM { "room".into() } else { of.to_string() }, entry)
        });
        (!self.running.is_empty()).then(|| entries.collect::<Map<_, _>>().into())
    }
}

impl World {
    /// After the entities. The machines stay dormant until the room has its script.
    pub(in crate::room) fn unpack_machines(&mut self, page: &[u8]) -> Result<(), Unreadable> {
        let mut from = Reader::new(page);
        while !from.is_empty() {
            let (of, dormant): (u64, Dormant) = from.take()?;
            let rates = limits::MIN_RATE..=limits::MAX_RATE;
            let is_sound = self.machine_of(EntityId(of)).is_ok()
                && dormant.fired.len() <= MAX_FIRED
                && dormant.overrides.rate.is_none_or(|rate| rates.contains(&rate));
            if !is_sound || self.behaviours.dormant.insert(EntityId(of), dormant).is_some() {
                return Err(senseless());
            }
        }
        Ok(())
    }
}
