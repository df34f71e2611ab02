//! Writes a room into the sections of a snapshot. `unpack` reads them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use compact_str::format_compact;
use rand::rngs::ChaCha12Rng;

use super::member::{Feed, SeenView};
use super::script::Deferred;
use super::unsaved::page_of;
use super::{Level, Member, Room, Stage};
use crate::community::Persona;
use crate::id::{ResumeKey, UserId};
use crate::snapshot::codec::{Stored, encode, stored_enum, stored_struct};
use crate::snapshot::{
    DOOR, Draft, Header, IDENTITY, Identity, Ledger, MEMBER_PREFIX, Occasion, PERSONA_PREFIX, Parts, Save,
    Seat,
};
use crate::value::Value;

pub(super) const VARS: &str = "vars";
pub(super) const HEAP: &str = "heap";
pub(super) const ENTITIES_PREFIX: &str = "e.";
pub(super) const TIMERS_PREFIX: &str = "t.";
pub(super) const MACHINES_PREFIX: &str = "m.";
pub(super) const MACHINES_CUT: &str = "cut";
pub(super) const CONTROLS: &str = "controls";
pub(super) const NAVIGATION: &str = "navigation";
pub(super) const HIDING_PREFIX: &str = "fog.";
pub(super) const REPLICATION: &str = "replication";
pub(super) const CALLS: &str = "calls";
pub(super) const CHAT: &str = "chat";
pub(super) const MEDIA: &str = "media";
pub(super) const PAST: &str = "past";
pub(super) const VIEWPOINTS: &str = "viewpoints";
pub(super) const VIEW_PREFIX: &str = "view.";

/// Follows the [`Identity`].
pub(super) struct Progress {
    pub last_entity: u64,
    pub last_timer: i64,
    pub is_half_made: bool,
    /// What the last handler asked for, and a crash must not make the room forget.
    pub deferred: Vec<Deferred>,
}

/// Follows the occasion and the time in the head. A change to these is worth no commit.
pub(super) struct Pulse {
    pub tick_at: Option<Duration>,
    pub idle_at: Option<Duration>,
    pub save_at: Option<Duration>,
    /// The generator's seed and place, after a clean stop only: a crash must not deal the same cards again.
    pub chance: Option<([u8; 32], u64)>,
}

/// Follows a member's rank and [`Seat`].
pub(super) struct Belongings {
    pub dropped_at: Option<Duration>,
    pub vars: Value,
    pub secret: Value,
    pub team: Value,
}

/// A [`Feed`] as a flush leaves it. Views are by their number, each with the member's secret.
pub(super) enum SavedFeed {
    Live,
    FallingBehind,
    Behind(usize, Value),
    Lost,
}

stored_struct!(Progress { last_entity, last_timer, is_half_made, deferred });
stored_struct!(Pulse { tick_at, idle_at, save_at, chance });
stored_struct!(Belongings { dropped_at, vars, secret, team });
stored_enum!(Deferred { 0 => Kick(user, reason), 1 => Close });
stored_enum!(SavedFeed { 0 => Live, 1 => FallingBehind, 2 => Behind(view, secret), 3 => Lost });

impl Room {
    pub fn header(&self) -> Header {
        self.header_for(Occasion::Running)
    }

    pub(super) fn header_for(&self, occasion: Occasion) -> Header {
        let members = self.world.members.iter().map(|(&user, member)| seat(user, member)).collect();
        Header::new(self.identity(), occasion, self.world.now, members, self.world.front.door().clone())
    }

    /// Flushes, and gives all of the room as one blob, without resume keys.
    pub fn snapshot(&mut self) -> Vec<u8> {
        self.flush();
        let (mut ledger, mut parts) = (Ledger::default(), Parts::new());
        let mut draft = ledger.draft();
        self.pack_all(&mut draft, Occasion::Stopped, false);
        draft.finish(&self.head(Occasion::Stopped)).apply_to(&mut parts);
        crate::snapshot::to_blob(&parts)
    }

    /// Brings the ledger up to date, and gives the parts that this takes.
    pub(super) fn changed_parts(&mut self, occasion: Occasion, is_wanted: bool) -> Option<Save> {
        self.forget_stale_slots();
        self.read_touched_slots();
        self.world.review_public_vars();
        let world = &mut self.world;
        let (members, entities, timers) =
            (world.unsaved_members.take(), world.entities.unsaved.take(), world.timers.unsaved.take());
        let machines = world.behaviours.unsaved.take();
        let mut ledger = std::mem::take(&mut self.saving.ledger);
        let mut draft = ledger.draft();
        if std::mem::replace(&mut self.saving.is_tracking, true) && occasion != Occasion::Stopped {
            for user in members.into_iter().map(UserId) {
                let member = self.world.members.get(&user).filter(|member| !member.is_waiting);
                draft.put(
                    &member_section(user),
                    member.map(|it| pack_member(user, it, true, None)).unwrap_or_default(),
                );
                draft.put(&persona_section(user), member.map(pack_persona).unwrap_or_default());
            }
            self.pack_rest(&mut draft, occasion, [entities, timers, machines]);
        } else {
            self.pack_all(&mut draft, occasion, true);
        }
        let save = (is_wanted || draft.has_changes()).then(|| draft.finish(&self.head(occasion)));
        self.saving.ledger = ledger;
        save
    }

    fn pack_all(&mut self, draft: &mut Draft, occasion: Occasion, with_keys: bool) {
        let mut views = Vec::new();
        for (&user, member) in self.world.members.iter().filter(|(_, member)| !member.is_waiting) {
            let feed = (occasion == Occasion::Stopped).then(|| saved_feed(&member.feed, &mut views));
            draft.put(&member_section(user), pack_member(user, member, with_keys, feed));
            draft.put(&persona_section(user), pack_persona(member));
        }
        for (number, view) in views.into_iter().enumerate() {
            draft.put(&format_compact!("{VIEW_PREFIX}{number}"), encode(&**view));
        }
        if occasion == Occasion::Stopped {
            draft.put(REPLICATION, self.world.pack_replication());
        }
        let entities = self.world.entities.ids(None).map(|id| page_of(id.0)).collect();
        let timers = self.world.timers.soonest().map(|(id, ..)| page_of(id as u64)).collect();
        self.pack_rest(draft, occasion, [entities, timers, self.world.behaviours.pages()]);
        draft.remove_others();
    }

    fn pack_rest(
        &mut self,
        draft: &mut Draft,
        occasion: Occasion,
        [entities, timers, machines]: [BTreeSet<u64>; 3],
    ) {
        let world = &self.world;
        for page in entities {
            draft.put(&format_compact!("{ENTITIES_PREFIX}{page}"), world.entities.pack_page(page));
            draft.put(&format_compact!("{HIDING_PREFIX}{page}"), world.entities.pack_hiding(page));
        }
        for page in timers {
            draft.put(&format_compact!("{TIMERS_PREFIX}{page}"), world.timers.pack_page(page));
        }
        for page in machines {
            draft.put(&format_compact!("{MACHINES_PREFIX}{page}"), world.behaviours.pack_page(page));
        }
        draft.put(MACHINES_CUT, world.behaviours.pack_cut());
        let closing = matches!(self.stage, Stage::Closing).then_some(Deferred::Close);
        let progress = Progress {
            last_entity: world.entities.last_id,
            last_timer: world.timers.last_id,
            is_half_made: self.is_half_made,
            // The zone's room is closed for now, not for good.
            deferred: self.deferred.iter().cloned().chain(closing.filter(|_| !world.is_zone)).collect(),
        };
        draft.put(IDENTITY, encode(&(self.identity(), progress)));
        draft.put(VARS, encode(world.vars.get()));
        draft.put(DOOR, world.front.pack());
        draft.put(CALLS, world.calls.pack());
        draft.put(CHAT, world.history.pack());
        draft.put(MEDIA, world.media.pack());
        draft.put(VIEWPOINTS, world.viewpoints.pack());
        let is_stopped = occasion == Occasion::Stopped;
        draft.put(CONTROLS, world.controls.pack(is_stopped));
        draft.put(NAVIGATION, world.navigation.pack(is_stopped));
        draft.put(PAST, if is_stopped { world.entities.space.pack_history() } else { Vec::new() });

        // A zone has thousands of profiles, and each is in its member's section as it is.
        let saved = self.script.as_ref().map(|script| match world.is_zone && occasion == Occasion::Running {
            true => script.vm.save_state(),
            false => script.vm.save(),
        });
        let (heap, left_behind) = saved.unwrap_or_default();
        draft.put(HEAP, encode(&heap));
        for sentence in left_behind.named {
            self.log.once(Level::Warn, format!("left out of the saved room: {sentence}"));
        }
    }

    fn identity(&self) -> Identity {
        let world = &self.world;
        Identity {
            id: world.id,
            name: world.name.clone(),
            room_type: world.room_type.clone(),
            is_zone: world.is_zone,
            script: self.extension().map(|extension| (extension.name.clone(), extension.version)),
            is_persistent: self.is_persistent(),
            is_locked: world.is_locked,
            epoch: self.epoch,
            next_timer: world.timers.next_due(),
        }
    }

    fn head(&self, occasion: Occasion) -> Vec<u8> {
        let chance = |rng: &ChaCha12Rng| (rng.get_seed(), rng.get_word_pos() as u64);
        let pulse = Pulse {
            tick_at: self.clock.tick_at,
            idle_at: self.clock.idle_at,
            save_at: self.saving.due_at,
            chance: (occasion == Occasion::Stopped).then(|| chance(&self.world.rng)),
        };
        encode(&(occasion, self.world.now, pulse))
    }
}

fn member_section(user: UserId) -> String {
    format!("{MEMBER_PREFIX}{}", user.0)
}

fn persona_section(user: UserId) -> String {
    format!("{PERSONA_PREFIX}{}", user.0)
}

/// Nothing for a guest who plays, and of whom nothing is known.
fn pack_persona(member: &Member) -> Vec<u8> {
    let is_plain = !member.is_spectator && member.persona == Persona::plain();
    if is_plain { Vec::new() } else { encode(&(member.persona.clone(), member.is_spectator)) }
}

fn seat(user: UserId, member: &Member) -> Seat {
    let profile = member.profile.get().clone();
    let (name, persona, Member { key, connected, is_spectator, .. }) =
        (member.name.clone(), member.persona.clone(), member);
    Seat { user, name, profile, key: *key, connected: *connected, persona, is_spectator: *is_spectator }
}

/// With a feed, all that only matters to a connection that goes on is written too.
fn pack_member(user: UserId, member: &Member, with_key: bool, feed: Option<SavedFeed>) -> Vec<u8> {
    let key = if with_key { member.key } else { ResumeKey::default() };
    let belongings = Belongings {
        dropped_at: member.dropped_at,
        vars: member.vars.get().clone(),
        secret: member.secret.get().clone(),
        team: member.team.clone(),
    };
    let mut out = encode(&(member.rank, Seat { key, ..seat(user, member) }, belongings));
    feed.map(|feed| (feed, member.ping_ms, member.rates.clone())).write(&mut out);
    out
}

fn saved_feed<'a>(feed: &'a Feed, views: &mut Vec<&'a Arc<Value>>) -> SavedFeed {
    match feed {
        Feed::Live => SavedFeed::Live,
        Feed::FallingBehind => SavedFeed::FallingBehind,
        Feed::Behind(seen) | Feed::CatchingUp(seen) => {
            let SeenView { shared, secret } = &**seen;
            let number = views.iter().position(|view| Arc::ptr_eq(view, shared)).unwrap_or_else(|| {
                views.push(shared);
                views.len() - 1
            });
            SavedFeed::Behind(number, secret.clone())
        }
        Feed::New(_) | Feed::Afresh | Feed::Lost => SavedFeed::Lost,
    }
}
