//! Gathering what members are to be told, and sending it: first the patch, then messages and replies.

use std::mem::{replace, take};
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::clock::MAX_FLUSH_GAP;
use super::feed::Feeding;
use super::member::Feed;
use super::view::Changes;
use super::{Answer, Flush, Level, Member, Report, Room, Ticket};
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
    /// Members who need a flush even if nothing has changed, some of them more than once.
    pub addressed: Vec<UserId>,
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
    pub shared_view: Weak<Value>,
}

/// Gives whether that has filled the member's queue.
fn enqueue(user: UserId, member: &mut Member, outgoing: &Arc<Outgoing>, addressed: &mut Vec<UserId>) -> bool {
    if matches!(member.feed, Feed::Lost) {
        return false;
    }
    if member.queue.is_empty() {
        addressed.push(user);
    }
    member.queue.push(outgoing.clone());
    member.queue.len() == MAX_QUEUED_EVENTS
}

impl Room {
    pub(super) fn send(&mut self, recipients: &Recipients, outgoing: &Arc<Outgoing>) {
        match recipients {
            Recipients::Only(users) => users.iter().for_each(|&user| self.send_to(user, outgoing)),
            Recipients::AllBut(except) => {
                let (addressed, mut is_full) = (&mut self.unsent.addressed, false);
                for (&user, member) in &mut self.world.members {
                    if member.is_present() && except.binary_search(&user).is_err() {
                        is_full |= enqueue(user, member, outgoing, addressed);
                    }
                }
                self.flush_early_if(is_full);
            }
        }
    }

    pub(super) fn send_to(&mut self, user: UserId, outgoing: &Arc<Outgoing>) {
        if let Some(member) = self.world.members.get_mut(&user) {
            let is_full = enqueue(user, member, outgoing, &mut self.unsent.addressed);
            self.flush_early_if(is_full);
        } else if let Some((_, queue)) = self.unsent.leaver.as_mut().filter(|(leaver, _)| *leaver == user) {
            queue.push(outgoing.clone());
        }
    }

    fn flush_early_if(&mut self, is_full: bool) {
        if is_full {
            self.clock.flush_at = Some(self.world.now.room);
        }
    }

    /// The messages and replies that wait for the next flush.
    pub(crate) fn queued(&self) -> impl Iterator<Item = (UserId, &Arc<Outgoing>)> {
        let members = self.world.members.iter();
        members.flat_map(|(&user, member)| member.queue.iter().map(move |outgoing| (user, outgoing)))
    }

    pub(super) fn has_unsent(&self) -> bool {
        let Unsent { script_ran, addressed, farewells, seatings, reports, .. } = &self.unsent;
        *script_ran
            || !(addressed.is_empty() && farewells.is_empty() && seatings.is_empty() && reports.is_empty())
            || self.world.has_changes()
            || self.world.has_new_terms()
            || self.new_rules().is_some()
    }

    fn tick_for_clients(&self) -> Option<Duration> {
        self.tick_period().filter(|_| self.ticks())
    }

    /// What clients are to be told as `rules`, if that is not what they were last told.
    fn new_rules(&self) -> Option<Value> {
        let replication = &self.world.replication;
        let rules = || self.world.rules_for_clients(self.tick_for_clients(), self.defines("on_input"));
        (!replication.is_reviewed).then(rules).filter(|rules| *rules != replication.announced)
    }

    /// They go ahead of the patch that follows them. One who has no view gets them with their welcome.
    fn announce_rules(&mut self, flush: &mut Flush) {
        if let Some(rules) = self.new_rules() {
            self.world.replication.announced = rules.clone();
            let rules = if rules.is_null() { Value::map([("kinds", Value::empty_map())]) } else { rules };
            let event = Outgoing::new(Event::Rules { room: self.world.id, rules });
            let members = self.world.members.iter().filter(|(_, member)| member.has_view());
            flush.deliveries.extend(members.map(|(&user, _)| (user, event.clone())));
        }
        self.world.replication.is_reviewed = true;
    }

    /// When a flush is due even if nothing changes: an entity may be off its course by then, or a budget
    /// have room again. Frequent ticks see to that by themselves.
    pub(super) fn owed_flush_at(&self) -> Option<Duration> {
        let ticks_often = || self.tick_for_clients().is_some_and(|period| period <= MAX_FLUSH_GAP);
        (self.world.replication.is_restless() && !ticks_often())
            .then(|| self.clock.flushed_at + MAX_FLUSH_GAP)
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
        let (time, rewind) = (self.world.time_for_clients(), self.config.rewind_ms.as_millis());
        let tick = self.tick_for_clients();
        self.world.entities.space.flushed(time, tick, rewind);
        let had_sights = self.world.replication.has_sights();
        self.world.review_sights();
        self.announce_rules(&mut flush);
        let changes = self.world.take_changes(&mut flush.reports);
        if replace(&mut self.unsent.reported_locked, self.world.is_locked) != self.world.is_locked {
            flush.reports.push(Report::Locked(self.world.is_locked));
        }
        flush
            .reports
            .extend(take(&mut self.unsent.seatings).into_iter().chain(take(&mut self.unsent.reports)));

        if changes.common.is_some() || !changes.pieces.is_empty() || had_sights != changes.round.is_some() {
            self.unsent.shared_view = Weak::new();
        }
        self.deliver(changes, &mut flush.deliveries);
        self.world.new_tokens.clear();
        self.world.told_time = self.world.tick_time.take().unwrap_or(self.world.now.room);
        if !flush.deliveries.is_empty() || !flush.reports.is_empty() || !flush.answers.is_empty() {
            self.flushes.push_back(flush);
        }
    }

    fn deliver(&mut self, changes: Changes, deliveries: &mut Vec<(UserId, Arc<Outgoing>)>) {
        let mut users = take(&mut self.unsent.addressed);
        if changes.are_for_all() {
            users.clear();
            users.extend(self.world.members.keys());
        } else {
            users.sort_unstable();
            users.dedup();
            let mut others = changes.concerned();
            others.retain(|user| users.binary_search(user).is_err());
            users.splice(..0, others);
        }
        deliveries.reserve(users.len());
        let mut feeding = Feeding::new(changes);
        for user in users.drain(..) {
            if self.desk.is_entering(user) {
                continue;
            }
            deliveries.extend(self.bring_up_to_date(user, &mut feeding).map(|first| (user, first)));
            if let Some(member) = self.world.members.get_mut(&user).filter(|member| !member.queue.is_empty())
            {
                deliveries.extend(take(&mut member.queue).into_iter().map(|outgoing| (user, outgoing)));
            }
        }
        // Emptied, it has its memory for the next flush.
        self.unsent.addressed = users;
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

    /// All that this member may see, as of the last flush and as far as their budget has let it through.
    pub fn view(&self, user: UserId) -> Value {
        self.world.view(user)
    }
}
