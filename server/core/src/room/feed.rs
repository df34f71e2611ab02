//! The first of a member's events in a flush: their welcome, or the patch to the view that they have.

use std::mem::replace;
use std::sync::{Arc, Weak};

use super::Room;
use super::member::{Feed, SeenView};
use super::replication::Update;
use super::view::Changes;
use crate::config::UserList;
use crate::id::UserId;
use crate::protocol::{Event, Outgoing, Patch, Piece, SharedPart};
use crate::value::Value;

/// One flush's changes on their way to the members.
pub(super) struct Feeding {
    changes: Changes,
    common: Option<Arc<SharedPart>>,
    /// The patch that has nothing personal at all.
    for_all: Option<Made>,
    /// The last one that had nothing personal but its entities.
    last: Option<Made>,
}

/// A patch that more members may come to share.
struct Made {
    patch: Arc<Patch>,
    /// Its event for those who have no ack coming, once there has been such a member.
    plain: Option<Arc<Outgoing>>,
}

impl Feeding {
    pub fn new(changes: Changes) -> Self {
        Self { common: changes.common.clone().and_then(SharedPart::new), changes, for_all: None, last: None }
    }

    fn pieces_for(&self, update: Update) -> Vec<Arc<Piece>> {
        if update.is_common { self.changes.common_pieces().to_vec() } else { update.pieces }
    }
}

impl Made {
    fn new(patch: Arc<Patch>) -> Self {
        Self { patch, plain: None }
    }

    fn event(&mut self, ack: Option<u64>) -> Option<Arc<Outgoing>> {
        let event = || Outgoing::new(Event::patch(self.patch.clone(), ack));
        match ack {
            Some(_) => Some(event()),
            None if self.patch.shared().is_none() && self.patch.pieces().is_empty() => None,
            None => Some(self.plain.get_or_insert_with(event).clone()),
        }
    }
}

impl Room {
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
                self.unsent.addressed.push(user);
                Feed::CatchingUp(view)
            }
            feed => feed,
        };
    }

    /// Only when no change is pending. Members catch up from the list that they have to the one they are to have.
    pub(super) fn follow_user_list(&mut self) {
        let lists_visible = self.config.user_list == UserList::Visible && !self.world.is_zone;
        if lists_visible == self.world.lists_visible() {
            return;
        }
        self.world.begin_sights();
        self.unsent.shared_view = Weak::new();
        for user in self.world.members.keys().copied().collect::<Vec<_>>() {
            let next = match self.world.members[&user].feed {
                Feed::Live => Feed::CatchingUp,
                Feed::FallingBehind => Feed::Behind,
                _ => continue,
            };
            if let Some(seen) = self.seen_view(user) {
                self.world.members[&user].feed = next(seen);
                self.unsent.addressed.push(user);
            }
        }
        self.unsent.shared_view = Weak::new();
        self.world.set_lists_visible(lists_visible);
    }

    pub(super) fn bring_up_to_date(&mut self, user: UserId, feeding: &mut Feeding) -> Option<Arc<Outgoing>> {
        let member = self.world.members.get_mut(&user)?;
        // A reply promises that the view shows what the call did, so it cannot wait.
        let is_answered =
            || member.queue.iter().any(|outgoing| matches!(outgoing.event, Event::Reply { .. }));
        if matches!(member.feed, Feed::Behind(_)) && !is_answered() {
            self.update_sight(user, feeding, false);
            return None;
        }
        let feed = replace(&mut member.feed, Feed::Live);
        let (event, next) = match feed {
            Feed::Live => return self.live_patch(user, feeding),
            Feed::New(_) | Feed::Afresh => return self.welcome(user, &feed),
            Feed::Lost => (None, Feed::Lost),
            Feed::FallingBehind => (self.live_patch(user, feeding), Feed::Behind(self.seen_view(user)?)),
            Feed::Behind(ref seen) | Feed::CatchingUp(ref seen) => {
                let update = self.update_sight(user, feeding, true);
                let view = self.seen_view(user)?;
                let rest = seen.patch_to(&view, user).unwrap_or_default();
                let patch = match feeding.changes.round {
                    Some(_) => self.patch(SharedPart::new(rest), feeding.pieces_for(update)),
                    None => Patch::from_value(self.world.id, self.world.time_for_clients(), rest),
                };
                let next = if matches!(feed, Feed::Behind(_)) { Feed::Behind(view) } else { Feed::Live };
                (Made::new(patch).event(self.world.controls.take_ack(user)), next)
            }
        };
        self.world.members.get_mut(&user)?.feed = next;
        event
    }

    fn update_sight(&mut self, user: UserId, feeding: &Feeding, is_sent: bool) -> Update {
        let round = feeding.changes.round.as_ref();
        let all_see_all = || Update { is_common: true, ..Update::default() };
        round.map_or_else(all_see_all, |round| self.world.update_sight(user, round, is_sent))
    }

    fn live_patch(&mut self, user: UserId, feeding: &mut Feeding) -> Option<Arc<Outgoing>> {
        let (update, ack) = (self.update_sight(user, feeding, true), self.world.controls.take_ack(user));
        let changes = &feeding.changes;
        if let Some(personal) =
            changes.personal(user, self.world.patch_to_users(user, &update, &changes.listed))
        {
            return Made::new(self.patch(SharedPart::new(personal), feeding.pieces_for(update))).event(ack);
        }
        let Feeding { changes, common, for_all, last } = feeding;
        let made = |pieces| Made::new(self.patch(common.clone(), pieces));
        if update.is_common {
            return for_all.get_or_insert_with(|| made(changes.common_pieces().to_vec())).event(ack);
        }
        match last {
            Some(last) if are_same(last.patch.pieces(), &update.pieces) => last.event(ack),
            _ => last.insert(made(update.pieces)).event(ack),
        }
    }

    fn patch(&self, shared: Option<Arc<SharedPart>>, pieces: Vec<Arc<Piece>>) -> Arc<Patch> {
        Patch::new(self.world.id, self.world.time_for_clients(), shared, pieces)
    }

    fn welcome(&mut self, user: UserId, feed: &Feed) -> Option<Arc<Outgoing>> {
        if !self.is_connected(user) {
            self.fall_behind(user);
        }
        self.world.controls.restart(user);
        self.world.start_sight(user);
        let event = match *feed {
            Feed::New(Some(id)) => Event::answer(id, Ok(self.world.welcome(user)))?,
            _ if self.world.is_zone => return None,
            _ => Event::Joined(self.world.welcome(user)),
        };
        Some(Outgoing::new(event))
    }

    /// Only when no change is pending.
    fn seen_view(&mut self, user: UserId) -> Option<Box<SeenView>> {
        let secret = self.world.members.get(&user)?.secret.get().clone();
        if self.world.lists_visible() {
            return Some(SeenView { shared: self.world.view_outside_sight(user).into(), secret }.into());
        }
        let fresh = || -> Arc<Value> { self.world.view_outside_sight(user).into() };
        let shared = self.unsent.shared_view.upgrade().unwrap_or_else(fresh);
        self.unsent.shared_view = Arc::downgrade(&shared);
        Some(SeenView { shared, secret }.into())
    }
}

fn are_same(a: &[Arc<Piece>], b: &[Arc<Piece>]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| Arc::ptr_eq(a, b))
}
