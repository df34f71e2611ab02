//! Reading a zone file, and the faults that lie between its keys.

use std::sync::Arc;

use super::toml_file::{KeyFault, MAX_FAULTS, TomlFile, without_keys};
use super::{Name, RoomConfig, StreamReach, ZoneConfig};
use crate::fault::{Fault, did_you_mean};

/// A zone file that parsed.
#[derive(Debug)]
pub struct ZoneFile {
    pub config: Arc<ZoneConfig>,
    source: TomlFile,
}

impl ZoneFile {
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self, Vec<Fault>> {
        Self::parse_keyed(file, bytes).map_err(without_keys)
    }

    pub fn parse_keyed(file: &str, bytes: &[u8]) -> Result<Self, Vec<KeyFault>> {
        let source = TomlFile::new(file, bytes).map_err(|fault| vec![fault.into()])?;
        let file = Self { config: source.read_keyed()?, source };
        let faults: Vec<_> = file
            .queue_faults()
            .chain(file.host_faults())
            .chain(file.stream_faults())
            .take(MAX_FAULTS)
            .collect();
        if faults.is_empty() { Ok(file) } else { Err(faults) }
    }

    /// On the line of the last key of `path`, or of its table if the key is left out.
    fn fault<const N: usize>(&self, path: [&str; N], cause: String) -> KeyFault {
        let written = if self.source.has(&path) { &path[..] } else { &path[..N - 1] };
        let fault = self.source.fault_at(written, format!("`{}`: {cause}", path[N - 1]));
        KeyFault { fault, path: path.map(Into::into).into() }
    }

    fn queue_faults(&self) -> impl Iterator<Item = KeyFault> {
        let ZoneConfig { queues, room_types, auto_types, .. } = &*self.config;
        queues.iter().filter_map(|(name, queue)| {
            let wanted = queue.room_type.as_ref().unwrap_or(name);
            let (key, cause) = match room_types.get(wanted) {
                Some(room) => queue.misfit(room.max_users.as_usize())?,
                None if *auto_types => queue.misfit(RoomConfig::default().max_users.as_usize())?,
                None => {
                    let hint = did_you_mean(wanted, room_types.keys().map(Name::as_str));
                    ("room_type", format!("there is no room type `{wanted}`{hint}"))
                }
            };
            Some(self.fault(["queues", name, key], cause))
        })
    }

    fn host_faults(&self) -> impl Iterator<Item = KeyFault> {
        let nowhere = self.config.hosts.iter().filter(|(_, host)| host.url.is_none());
        nowhere.map(|(name, _)| self.fault(["hosts", name, "url"], "a host needs one".into()))
    }

    fn stream_faults(&self) -> impl Iterator<Item = KeyFault> {
        let tables = [("rooms", &self.config.rooms), ("room_types", &self.config.room_types)];
        let rooms = tables.into_iter().flat_map(|(table, rooms)| rooms.iter().map(move |room| (table, room)));
        rooms.flat_map(move |(table, (name, room))| {
            room.streams.iter().filter_map(move |(stream, config)| {
                let cause = match config.reach {
                    StreamReach::Nearby if room.radius_of(config).is_none() => {
                        "`nearby` needs one, unless the room has a `chat_radius` or a `view_radius`"
                    }
                    StreamReach::Room | StreamReach::Team if config.radius.is_some() => {
                        "it goes with `reach = \"nearby\"`"
                    }
                    _ => return None,
                };
                Some(self.fault([table, name, "streams", stream, "radius"], cause.into()))
            })
        })
    }

    pub fn unknown_extensions(&self, known: &[&str]) -> Vec<Fault> {
        without_keys(self.unknown_extensions_keyed(known))
    }

    /// A fault for each `extension` key that names none of `known`, unless its room or zone is disabled.
    pub fn unknown_extensions_keyed(&self, known: &[&str]) -> Vec<KeyFault> {
        let tables = [("rooms", &self.config.rooms), ("room_types", &self.config.room_types)];
        let of_rooms = tables.into_iter().flat_map(|(table, rooms)| {
            let enabled = rooms.iter().filter(|(_, room)| room.enabled);
            enabled.map(move |(name, room)| (vec![table, name.as_str(), "extension"], &room.extension))
        });
        let uses = [(vec!["extension"], &self.config.extension)].into_iter().chain(of_rooms);
        let unknown = uses.filter(|_| self.config.enabled).filter_map(|(path, name)| {
            let name = name.as_ref().filter(|name| !known.contains(&name.as_str()))?;
            let hint = did_you_mean(name, known.iter().copied());
            let fault =
                self.source.fault_at(&path, format!("there is no extension `{name}` in extensions/{hint}"));
            Some(KeyFault { fault, path: path.into_iter().map(Into::into).collect() })
        });
        unknown.take(MAX_FAULTS).collect()
    }
}
