//! The workloads: how many clients sit in which rooms, and what they do there.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::contender::Contender::{self, Colyseus, Floor, Lua, Plain, Rhai};

/// The members of a room, in all but the worlds.
pub const ROOM_SIZE: usize = 16;
/// The units that a player walks in a second. The scripts and the Colyseus rooms have the same number.
pub const SPEED: f64 = 50.0;
/// The size of a relayed message.
pub const SAID_BYTES: usize = 32;
/// The search for the most arena players, which is many runs and so is not in [`all`].
pub const CAPACITY: &str = "capacity";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Play {
    /// Sends a slowly turning direction for each tick, and sees about `in_view` players move.
    Walk { tick: Duration, in_view: usize },
    /// Says something to the rest of the room ten times a second. The room gathers for `flush_ms`.
    Relay { flush_ms: u64 },
    /// Has a stored number raised 12.5 times a second.
    Store,
    /// Has it raised again as soon as the last write is acknowledged.
    StoreFlatOut,
    /// Only answers pings.
    Idle,
    /// Opens a room and leaves it empty.
    Visit,
}

impl Play {
    /// The time between one client's messages, if it sends by the clock.
    pub fn period(self) -> Option<Duration> {
        match self {
            Self::Walk { tick, .. } => Some(tick),
            Self::Relay { .. } => Some(Duration::from_millis(100)),
            Self::Store => Some(Duration::from_millis(80)),
            Self::StoreFlatOut | Self::Idle | Self::Visit => None,
        }
    }
}

/// Clients that do the same, in rooms of one type.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    pub room_type: &'static str,
    pub clients: usize,
    pub room_size: usize,
    pub play: Play,
    /// Whether Innkeep's clients speak JSON, in place of `innkeep.v2`.
    pub json: bool,
}

impl Group {
    fn new(room_type: &'static str, clients: usize, play: Play) -> Self {
        Self { room_type, clients, room_size: ROOM_SIZE, play, json: false }
    }

    pub fn arena(clients: usize) -> Self {
        Self::new("arena", clients, Play::Walk { tick: Duration::from_millis(50), in_view: ROOM_SIZE })
    }

    fn world(room_type: &'static str, clients: usize, in_view: usize) -> Self {
        let play = Play::Walk { tick: Duration::from_millis(100), in_view };
        Self { room_size: clients, ..Self::new(room_type, clients, play) }
    }

    fn tenth(self) -> Self {
        Self { clients: self.clients / 10, ..self }
    }

    pub fn rooms(&self) -> usize {
        self.clients.div_ceil(self.room_size)
    }
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: &'static str,
    pub about: &'static str,
    pub contenders: Vec<Contender>,
    /// The clients whose experience is measured.
    pub group: Group,
    /// Others, who are there to be in their way.
    pub beside: Option<Group>,
}

impl Workload {
    pub fn new(name: &'static str, about: &'static str, contenders: &[Contender], group: Group) -> Self {
        Self { name, about, contenders: contenders.to_vec(), group, beside: None }
    }

    pub fn groups(&self) -> impl Iterator<Item = Group> {
        [self.group].into_iter().chain(self.beside)
    }
}

pub fn all() -> Vec<Workload> {
    let arena = Group::arena(800);
    let precise = Group { room_type: "arena-precise", ..arena };
    let world = Group::world("world", 500, 30);
    let relay = Group::new("relay", 240, Play::Relay { flush_ms: 0 });
    let batched = Group::new("relay-batched", 800, Play::Relay { flush_ms: 10 });
    let idle = Group::new("relay", 5000, Play::Idle);
    let rooms = Group { room_size: 1, ..Group::new("guess", 2000, Play::Visit) };
    let store = Group::new("bank", 1600, Play::Store);
    let peak = Group { play: Play::StoreFlatOut, ..store };
    let small = Group::arena(160);
    let scripted = &[Lua, Rhai, Colyseus, Floor];
    let everyone = &[Lua, Rhai, Plain, Colyseus, Floor];
    let new = Workload::new;
    vec![
        new("arena", "50 rooms of 16 players who move at 20 Hz", scripted, arena),
        new("arena-precise", "the arena, with a declared precision of 0.01", &[Lua], precise),
        new("world", "one room of 500 players at 10 Hz, who each see about 30", scripted, world),
        new("relay", "36,000 deliveries a second, sent at once", everyone, relay),
        new("relay-batched", "120,000 deliveries a second, with `flush_ms = 10`", everyone, batched),
        new("idle", "5,000 silent clients in relay rooms of 16", &[Plain, Colyseus, Floor], idle),
        new("idle-json", "5,000 silent clients that speak JSON", &[Plain], Group { json: true, ..idle }),
        new("rooms", "2,000 empty rooms of a turn-based game", &[Lua, Rhai, Colyseus], rooms),
        new("store", "20,000 writes a second from 100 rooms", &[Lua, Rhai], store),
        new("store-peak", "as many writes as 1,600 clients can get acknowledged", &[Lua], peak),
        new("arena-tenth", "5 rooms", &[Lua], arena.tenth()),
        // On so small a map, four walkers in ten are at an edge, and most views reach past one.
        new("world-tenth", "50 players on a tenth of the area", &[Lua], Group::world("world-tenth", 50, 17)),
        new("relay-batched-tenth", "12,000 deliveries a second", &[Lua], batched.tenth()),
        new("idle-tenth", "500 silent clients", &[Plain], idle.tenth()),
        new("rooms-tenth", "200 empty rooms", &[Lua], rooms.tenth()),
        new("store-tenth", "2,000 writes a second from 10 rooms", &[Lua], store.tenth()),
        new("neighbours-alone", "10 arena rooms", &[Lua], small),
        Workload {
            beside: Some(Group::world("world-huge", 2000, 30)),
            ..new("neighbours", "10 arena rooms, beside a world of 2,000 players", &[Lua], small)
        },
    ]
}

/// The workloads with these names, or all for none, each with those of its contenders that are wanted.
/// `scaling` stands for every tenth and its whole.
pub fn select(names: &[String], contenders: &[Contender]) -> Result<Vec<Workload>> {
    let mut workloads = all();
    let known: Vec<&str> = workloads.iter().map(|each| each.name).chain(["scaling", CAPACITY]).collect();
    for name in names {
        ensure!(known.contains(&name.as_str()), "`{name}` is no workload. There are: {}", known.join(", "));
    }
    let is_named = |name: &str| names.is_empty() || names.iter().any(|given| given == name);
    let scales = |name: &str| name.ends_with("-tenth") || known.contains(&format!("{name}-tenth").as_str());
    workloads.retain_mut(|workload| {
        workload.contenders.retain(|contender| contenders.contains(contender));
        let is_wanted = is_named(workload.name) || (is_named("scaling") && scales(workload.name));
        is_wanted && !workload.contenders.is_empty()
    });
    Ok(workloads)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str) -> Group {
        select(&[name.to_owned()], &[Lua]).unwrap()[0].group
    }

    #[test]
    fn the_workloads_offer_the_rates_that_their_targets_name() {
        let sent = |group: Group| group.clients as f64 / group.play.period().unwrap().as_secs_f64();
        assert_eq!(sent(named("relay")) * 15.0, 36_000.0);
        assert_eq!(sent(named("relay-batched")) * 15.0, 120_000.0);
        assert_eq!((sent(named("store")), named("store").rooms()), (20_000.0, 100));
    }

    #[test]
    fn scaling_selects_each_tenth_with_its_whole() {
        let selected = select(&["scaling".to_owned()], &[Plain]).unwrap();
        let names: Vec<_> = selected.iter().map(|workload| workload.name).collect();
        assert_eq!(names, ["relay-batched", "idle", "idle-tenth"]);
    }

    #[test]
    fn an_unknown_name_is_refused_with_the_known_ones() {
        let error = select(&["arna".to_owned()], &[Lua]).unwrap_err().to_string();
        assert!(error.starts_with("`arna` is no workload. There are: arena, "), "{error}");
    }
}
