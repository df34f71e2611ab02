//! Reads a room's data out of the sections that `pack` wrote. No script runs here.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::ChaCha12Rng;

use super::calls::Calls;
use super::chat::History;
use super::control::Controls;
use super::door::Front;
use super::media::Media;
use super::member::{Feed, SeenView};
use super::navigation::Navigation;
use super::pack::{
    Belongings, CALLS, CHAT, CONTROLS, ENTITIES_PREFIX, HEAP, HIDING_PREFIX, MACHINES_CUT, MACHINES_PREFIX,
    MEDIA, NAVIGATION, PAST, Progress, Pulse, REPLICATION, SavedFeed, TIMERS_PREFIX, VARS, VIEW_PREFIX,
    VIEWPOINTS,
};
use super::{Member, Now, Opening, Setup, World};
use crate::bucket::Bucket;
use crate::config::Name;
use crate::extension::{Heap, Version};
use crate::snapshot::codec::decode;
use crate::snapshot::{
    DOOR, IDENTITY, Identity, Ledger, MEMBER_PREFIX, Occasion, Parts, Seat, Sections, Unreadable,
};
use crate::value::{MAX_INTEGER, Text, Tracked, Value};

pub(super) struct Unpacked {
    /// At the time it was saved. Its generator is not seeded unless the occasion was a stop.
    pub world: World,
    pub heap: Heap,
    pub script: Option<(Name, Version)>,
    pub occasion: Occasion,
    pub epoch: Duration,
    pub progress: Progress,
    pub pulse: Pulse,
    pub ledger: Ledger,
}

type Link = (SavedFeed, u32, BTreeMap<Text, Bucket>);

/// The limits of `setup` are not applied: a room that is past a lowered one can still get smaller.
pub(super) fn unpack(parts: &Parts, setup: &Setup) -> Result<Unpacked, Unreadable> {
    let sections = Sections::of_room(parts)?;
    let (occasion, now, pulse): (Occasion, Now, Pulse) = sections.head().take()?;
    let (identity, progress): (Identity, Progress) = sections.decode(IDENTITY)?;
    let Identity { id, name, room_type, is_zone, script, is_locked, epoch, .. } = identity;
    let opening = Opening { id, name, room_type, is_zone, setup: setup.clone(), epoch, ..Opening::default() };
    let mut world = World::new(&opening, [0; 32], now);
    world.is_locked = is_locked;
    world.vars = Tracked::new(sections.decode(VARS)?);
    if let Some((seed, position)) = pulse.chance {
        world.rng = ChaCha12Rng::from_seed(seed);
        world.rng.set_word_pos(position.into());
    }

    (world.entities.last_id, world.timers.last_id) =
        (counter(progress.last_entity)?, counter(progress.last_timer as u64)? as i64);
    sections.starting_with(ENTITIES_PREFIX).try_for_each(|(_, page)| world.entities.unpack_page(page))?;
    sections.starting_with(HIDING_PREFIX).try_for_each(|(_, page)| world.entities.unpack_hiding(page))?;
    sections.starting_with(TIMERS_PREFIX).try_for_each(|(_, page)| world.timers.unpack_page(page))?;
    sections.starting_with(MACHINES_PREFIX).try_for_each(|(_, page)| world.unpack_machines(page))?;
    unpack_members(&sections, &mut world)?;
    if let Ok(bytes) = sections.get(MACHINES_CUT) {
        world.behaviours.unpack_cut(bytes)?;
    }
    if let Ok(bytes) = sections.get(DOOR) {
        world.front = Front::unpack(bytes)?;
    }
    if let Ok(bytes) = sections.get(CALLS) {
        world.calls = Calls::unpack(bytes)?;
    }
    if let Ok(bytes) = sections.get(CHAT) {
        world.history = History::unpack(bytes)?;
    }
    if let Ok(bytes) = sections.get(MEDIA) {
        world.media = Media::unpack(bytes)?;
    }
    if let Ok(bytes) = sections.get(PAST) {
        world.entities.space.unpack_history(bytes)?;
    }
    if let Ok(bytes) = sections.get(VIEWPOINTS) {
        world.viewpoints.unpack(bytes)?;
    }
    if let Ok(bytes) = sections.get(CONTROLS) {
        world.controls = Controls::unpack(bytes)?;
    }
    if let Ok(bytes) = sections.get(NAVIGATION) {
        world.navigation = Navigation::unpack(bytes)?;
    }
    if let Ok(bytes) = sections.get(REPLICATION) {
        world.unpack_replication(bytes)?;
    }
    let heap = sections.decode(HEAP)?;
    Ok(Unpacked { world, heap, script, occasion, epoch, progress, pulse, ledger: sections.ledger })
}

/// A number that can be counted on from.
pub(super) fn counter(number: u64) -> Result<u64, Unreadable> {
    (number <= MAX_INTEGER as u64)
        .then_some(number)
        .ok_or_else(|| Unreadable::because("a counter is too large"))
}

fn unpack_members(sections: &Sections, world: &mut World) -> Result<(), Unreadable> {
    let views = sections.starting_with(VIEW_PREFIX).map(|(name, view)| Ok((name, Arc::new(decode(view)?))));
    let views: BTreeMap<&str, Arc<Value>> = views.collect::<Result<_, Unreadable>>()?;
    let members = sections.starting_with(MEMBER_PREFIX).map(|(_, bytes)| decode(bytes));
    let mut members: Vec<((u64, Seat, Belongings), Option<Link>)> = members.collect::<Result<_, _>>()?;
    members.sort_by_key(|((rank, ..), _)| *rank);
    for ((rank, seat, belongings), link) in members {
        let seat = seat.completed(sections)?;
        let (feed, ping_ms, rates) = link.unwrap_or((SavedFeed::Lost, 0, BTreeMap::new()));
        let feed = match feed {
            SavedFeed::Live => Feed::Live,
            SavedFeed::FallingBehind => Feed::FallingBehind,
            SavedFeed::Lost => Feed::Lost,
            SavedFeed::Behind(number, secret) => {
                let view = views.get(format!("{VIEW_PREFIX}{number}").as_str());
                let shared = view.ok_or_else(|| Unreadable::because("a member's view is missing"))?.clone();
                Feed::Behind(SeenView { shared, secret }.into())
            }
        };
        let member = Member {
            name: seat.name,
            key: seat.key,
            rank: counter(rank)?,
            vars: Tracked::new(belongings.vars),
            secret: Tracked::new(belongings.secret),
            profile: Tracked::new(seat.profile),
            team: belongings.team,
            ping_ms,
            connected: seat.connected,
            dropped_at: belongings.dropped_at,
            is_leaving: false,
            is_waiting: false,
            persona: seat.persona,
            is_spectator: seat.is_spectator,
            is_relabelled: false,
            active_at: world.now.room,
            feed,
            queue: Default::default(),
            rates,
        };
        world.drops.extend(member.dropped_at.map(|time| (time, seat.user)));
        world.members.insert(seat.user, member);
        world.enrol(seat.user);
    }
    Ok(())
}
