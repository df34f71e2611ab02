//! Navigation in a snapshot, and in a room's state for people and checksums.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value as Json, json};

use super::walk::Route;
use super::{Cells, Grid, Navigation, Spot};
use crate::id::EntityId;
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{Reader, Stored, decode, stored_struct, write_bytes};

/// The routes, the headings, and what walkers last searched.
type Underway = (BTreeMap<EntityId, Route>, BTreeMap<EntityId, Spot>, (Duration, u32));

stored_struct!(Route { waypoints, goal, length, gave_up_at, revision, steps });

impl Stored for Spot {
    fn write(&self, out: &mut Vec<u8>) {
        (self.0[0], self.0[1]).write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let spot = Self([from.take()?, from.take()?]);
        (spot == spot.in_world())
            .then_some(spot)
            .ok_or_else(|| Unreadable::because("a place is out of range"))
    }
}

impl Stored for Grid {
    fn write(&self, out: &mut Vec<u8>) {
        (self.cells.width, self.cells.height).write(out);
        write_bytes(&self.cells.bits, out);
        (self.cell_size, self.origin, self.revision).write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let mut cells = Cells::open(from.take()?, from.take()?).map_err(Unreadable::because)?;
        let bits = from.bytes()?;
        if bits.len() != cells.bits.len() {
            return Err(Unreadable::because("the grid's cells do not fit its size"));
        }
        cells.bits.copy_from_slice(bits);
        let mut grid = Self::new(cells, from.take()?, from.take()?).map_err(Unreadable::because)?;
        grid.revision = from.take()?;
        Ok(grid)
    }
}

impl Navigation {
    /// Empty if there is nothing to keep. What changes at every step is kept only for a clean stop:
    /// after a crash, entities find new routes and headings.
    pub fn pack(&self, is_stopped: bool) -> Vec<u8> {
        let Self { grid, homes, routes, headings, searched } = self;
        let mut out = Vec::new();
        if grid.is_some() || !homes.is_empty() || (is_stopped && !headings.is_empty()) {
            grid.write(&mut out);
            homes.write(&mut out);
            is_stopped.then(|| (routes.clone(), headings.clone(), *searched)).write(&mut out);
        }
        out
    }

    pub fn unpack(bytes: &[u8]) -> Result<Self, Unreadable> {
        let (grid, homes, underway): (_, _, Option<Underway>) = decode(bytes)?;
        let (routes, headings, searched) = underway.unwrap_or_default();
        Ok(Self { grid, homes, routes, headings, searched })
    }

    /// What outlasts a crash, if there is any. Routes and headings show in where entities go.
    pub fn state(&self) -> Option<Json> {
        let place = |Spot([x, y])| json!({"x": x, "y": y});
        let mut state = Map::new();
        if let Some(Grid { cells, cell_size, origin, .. }) = &self.grid {
            let rows: Vec<_> = cells.rows().collect();
            state.insert(
                "grid".into(),
                json!({"cell_size": cell_size, "origin": place(*origin), "rows": rows}),
            );
        }
        if !self.homes.is_empty() {
            let homes = self.homes.iter().map(|(entity, &home)| (entity.to_string(), place(home)));
            state.insert("homes".into(), Json::Object(homes.collect()));
        }
        (!state.is_empty()).then_some(Json::Object(state))
    }
}
