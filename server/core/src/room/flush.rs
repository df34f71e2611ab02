//! Gathering what members are to be told, and sending it: first the patch, then messages and replies.

use std::collections::BTreeSet;
use std::mem::{replace, take};
use std::sync::{Arc, Weak};

use super::member::{Feed, SeenView};
use super::view::Changes;
use super::{Answer, Flush, Level, Report, Room, Ticket};
use crate::api::Recipients;
use crate::extension::Slot;
use crate::id::UserId;
use crate::protocol::{Event, Outgoing};
use crate::store::Commit;
use crate::value::{Export, Unsendable, Value};

/// A member with this many events waiting makes the room flush early, whatever `flush_ms` says.
const MAX_QUEUED_EVENTS: usize = 256;

/// What has gathered since the last flush.
#[derive(Default)]
pub(super) struct Unsent {
    pub script_ran: bool,
    /// The newest commit that any handler wrote or read.
    pub waits_for: Commit,
    /// Members who need a flush even if nothing has changed.
    pub addressed: BTreeSet<UserId>,
    /// For users who are no longer members.
    pub farewells: Vec<(UserId, Arc<Outgoing>)>,
    /// Whose `on_leave` is being concluded, with their queue: what it sent still reaches them.
    pub leaver: Option<(UserId, Vec<Arc<Outgoing>>)>,
    /// The answers to joins. They go first, since `on_join` may already ask to move its user on.
    pub seatings: Vec<Report>,
    pub reports: Vec<Report>,
    pub answers: Vec<(Ticket, Answer)>,
    /// What the directory was last told of `room.locked`.
    pub reported_locked: bool,
    /// What every member may see as of the last flush, if one who is behind holds that.
    shared_view: Weak<Value>,
}

impl Room {
    pub(super) fn send(&mut self, recipients: &Recipients, outgoing: &Arc<Outgoing>) {
        match recipients {
            Recipients::Only(users) => users.iter().for_each(|&user| self.send_to(user, outgoing)),
            Recipients::AllBut(except) => {
                let users: Vec<_> =
                    self.world.present().filter(|user| except.binary_search(user).is_err()).collect();
                users.into_iter().for_each(|user| self.send_to(user, outgoing));
            }
        }
    }

    pub(super) fn send_to(&mut self, user: UserId, outgoing: &Arc<Outgoing>) {
        let Some(member) = self.world.members.get_mut(&user) else {
            if let Some((_, queue)) = self.unsent.leaver.as_mut().filter(|(leaver, _)| *leaver == user) {
                queue.push(outgoing.clone());
            }
            return;
        };
        if matches!(member.feed, Feed::Lost) {
            return;
        }
        member.queue.push(outgoing.clone());
        match member.queue.len() {
            1 => drop(self.unsent.addressed.insert(user)),
            MAX_QUEUED_EVENTS => self.clock.flush_at = Some(self.world.now.room),
            _ => {}
        }
    }

    /// The messages and replies that wait for the next flush.
    pub(crate) fn queued(&self) -> impl Iterator<Item = (UserId, &Arc<Outgoing>)> {
        let members = self.world.members.iter();
        members.flat_map(|(&user, member)| member.queue.iter().map(move |outgoing| (user, outgoing)))
    }

    pub(super) fn fall_behind(&mut self, user: UserId) {
        let Some(member) = self.world.members.get_mut(&user).filter(|_| !self.world.is_zone) else { return };
        member.feed = match replace(&mut member.feed, Feed::Live) {
            Feed::Live => Feed::FallingBehind,
            Feed::CatchingUp(view) => Feed::Behind(view),
            feed => feed,
        };
    }

    pub(super) fn catch_up(&mut self, user: UserId) {
        let Some(member) = self.world.members.get_mut(&user).filter(|member| member.connected) else {
            return;
        };
        member.feed = match replace(&mut member.feed, Feed::Live) {
            Feed::FallingBehind => Feed::Live,
            Feed::Behind(view) => {
                self.unsent.addressed.insert(user);
                Feed::CatchingUp(view)
            }
            feed => feed,
        };
    }

    pub(super) fn has_unsent(&self) -> bool {
        let Unsent { script_ran, addressed, farewells, seatings, reports, .. } = &self.unsent;
        *script_ran
            || !(addressed.is_empty() && farewells.is_empty() && seatings.is_empty() && reports.is_empty())
            || self.world.has_changes()
    }

    pub(super) fn flush(&mut self) {
        (self.clock.flush_at, self.clock.flushed_at) = (None, self.world.now.room);
        let had_changes = self.world.has_changes();
        self.read_touched_slots();
        // A Lua script can write to a profile unseen, which shows only when its turn comes.
        if !had_changes && self.world.has_changes() {
            self.plan_save();
        }
        let mut flush = Flush {
            waits_for: self.unsent.waits_for,
            deliveries: take(&mut self.unsent.farewells),
            reports: Vec::new(),
            answers: take(&mut self.unsent.answers),
        };
        let changes = self.world.take_changes(&mut flush.reports);
        if replace(&mut self.unsent.reported_locked, self.world.is_locked) != self.world.is_locked {
            flush.reports.push(Report::Locked(self.world.is_locked));
        }
        flush
            .reports
            .extend(take(&mut self.unsent.seatings).into_iter().chain(take(&mut self.unsent.reports)));

        let shared = changes.shared.clone().map(|patch| self.patch_event(patch));
        if shared.is_some() {
            self.unsent.shared_view = Weak::new();
        }
        let addressed = take(&mut self.unsent.addressed);
        let users: Vec<UserId> = match shared {
            Some(_) => self.world.members.keys().copied().collect(),
            None => changes
                .secrets
                .keys()
                .copied()
                .filter(|user| !addressed.contains(user))
                .chain(addressed.iter().copied())
                .collect(),
        };
        for user in users {
            let first = self.bring_up_to_date(user, &changes, shared.as_ref());
            let queue =
                self.world.members.get_mut(&user).into_iter().flat_map(|member| take(&mut member.queue));
            flush.deliveries.extend(first.into_iter().chain(queue).map(|outgoing| (user, outgoing)));
        }
        if !flush.deliveries.is_empty() || !flush.reports.is_empty() || !flush.answers.is_empty() {
            self.flushes.push_back(flush);
        }
    }

    pub(super) fn read_touched_slots(&mut self) {
        if take(&mut self.unsent.script_ran) {
            let touched = self.script.as_mut().map(|script| script.vm.touched());
            touched.iter().flatten().for_each(|slot| self.read_slot(slot));
        }
    }

    /// Copies a slot from the VM into the room, keeping the last good value of what cannot be sent.
    pub(super) fn read_slot(&mut self, slot: &Slot) {
        let (Some(script), Some(old)) = (&self.script, self.world.slot(slot)) else { return };
        let mut export = Export::lenient(self.world.limits.vars_bytes.as_usize());
        let Some(outcome) = script.vm.read(slot, &mut export, old) else { return };
        let describe = |unsendable: &Unsendable| unsendable.describe(&slot.to_string());
        let stored = match (outcome, slot) {
            (Err(unsendable), _) => Err(describe(&unsendable)),
            (Ok(value), Slot::Field(id, name)) => self.world.set_field(*id, name, value),
            (Ok(value @ Value::Map(_)), _) => {
                self.world.set_slot(slot, value);
                Ok(())
            }
            (Ok(value), _) => Err(format!("{slot} is {}, and must be a map", value.noun())),
        };
        for cause in export.into_skipped().iter().map(describe).chain(stored.err()) {
            self.log.once(Level::Error, format!("{cause}; clients keep the last value that could be sent"));
        }
    }

    /// The first event of a member's flush: their welcome or their patch.
    fn bring_up_to_date(
        &mut self,
        user: UserId,
        changes: &Changes,
        shared: Option<&Arc<Outgoing>>,
    ) -> Option<Arc<Outgoing>> {
        let member = self.world.members.get_mut(&user)?;
        // A reply promises that the view shows what the call did, so it cannot wait.
        let is_answered =
            || member.queue.iter().any(|outgoing| matches!(outgoing.event, Event::Reply { .. }));
        if matches!(member.feed, Feed::Behind(_)) && !is_answered() {
            return None;
        }
        let feed = replace(&mut member.feed, Feed::Live);
        let live_patch =
            || changes.with_secret_of(user).map(|patch| self.patch_event(patch)).or_else(|| shared.cloned());
        let (event, next) = match feed {
            Feed::Live => return live_patch(),
            Feed::New(_) | Feed::Afresh => return self.welcome(user, &feed),
            Feed::Lost => (None, Feed::Lost),
            Feed::FallingBehind => (live_patch(), Feed::Behind(self.seen_view(user)?)),
            Feed::Behind(ref seen) | Feed::CatchingUp(ref seen) => {
                let view = self.seen_view(user)?;
                let patch = seen.patch_to(&view, user).map(|patch| self.patch_event(patch));
                (patch, if matches!(feed, Feed::Behind(_)) { Feed::Behind(view) } else { Feed::Live })
            }
        };
        self.world.members.get_mut(&user)?.feed = next;
        event
    }

    fn welcome(&mut self, user: UserId, feed: &Feed) -> Option<Arc<Outgoing>> {
        if !self.is_connected(user) {
            self.fall_behind(user);
        }
        let event = match *feed {
            Feed::New(Some(id)) => Event::answer(id, Ok(self.world.welcome(user)))?,
            _ if self.world.is_zone => return None,
            _ => Event::Joined(self.world.welcome(user)),
        };
        Some(Outgoing::new(event))
    }

    /// Only during a flush, when no change is pending.
    fn seen_view(&mut self, user: UserId) -> Option<Box<SeenView>> {
        let shared = self.unsent.shared_view.upgrade().unwrap_or_else(|| self.world.shared_view().into());
        self.unsent.shared_view = Arc::downgrade(&shared);
        Some(SeenView { shared, secret: self.world.members.get(&user)?.secret.get().clone() }.into())
    }

    fn patch_event(&self, patch: Value) -> Arc<Outgoing> {
        Outgoing::new(Event::Patch { room: self.world.id, time: self.world.time_for_clients(), patch })
    }

    /// All that this member may see, as of the last flush.
    pub fn view(&self, user: UserId) -> Value {
        self.world.view(user)
    }
}
