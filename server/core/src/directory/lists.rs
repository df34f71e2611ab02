//! Lists of rooms and of users: asked for once, or watched.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::ops::Bound;
use std::time::Duration;

use super::{Directory, Listing, Login, Order};
use crate::community::expression::{Expression, Subject};
use crate::community::mention;
use crate::config::Name;
use crate::id::{RoomId, UserId};
use crate::protocol::{Event, Outgoing, RoomFilter};
use crate::refusal::{Code, Refusal};
use crate::value::{Text, Value};

const MAX_WATCHED: usize = 16;
const MAX_LISTED: usize = 1000;
/// So many a second, and so many at once.
const SEARCH_RATE: (f64, f64) = (5.0, 20.0);

#[derive(Default)]
pub(super) struct Lists {
    /// By group. `None` is for all rooms.
    watchers: BTreeMap<Option<Text>, BTreeSet<UserId>>,
    watched: BTreeMap<UserId, Vec<Option<Text>>>,
    /// The rooms that have changed since the last news, each with the groups that have shown it meanwhile.
    pub changed: BTreeMap<RoomId, Vec<Option<Name>>>,
    pub due: Option<Duration>,
}

impl Lists {
    pub fn watch(&mut self, user: UserId, group: Option<Text>) -> Result<(), Refusal> {
        let watched = self.watched.entry(user).or_default();
        if !watched.contains(&group) {
            if watched.len() == MAX_WATCHED {
                return Err(Code::LIST_FULL.because(format!("a login may watch {MAX_WATCHED} lists")));
            }
            watched.push(group.clone());
            self.watchers.entry(group).or_default().insert(user);
        }
        Ok(())
    }

    pub fn unwatch(&mut self, user: UserId, group: &Option<Text>) {
        self.watched.entry(user).and_modify(|watched| watched.retain(|other| other != group));
        if self.watchers.get_mut(group).is_some_and(|users| users.remove(&user) && users.is_empty()) {
            self.watchers.remove(group);
        }
    }

    pub fn forget(&mut self, user: UserId) {
        self.watched.remove(&user).iter().flatten().for_each(|group| self.unwatch(user, group));
    }

    pub fn watches(&self) -> Vec<(UserId, Option<Text>)> {
        self.watched
            .iter()
            .flat_map(|(&user, groups)| groups.iter().map(move |group| (user, group.clone())))
            .collect()
    }
}

impl RoomFilter {
    /// From a script's options, or a request's fields, that have been checked.
    pub(super) fn of(fields: &Value) -> Result<Self, Refusal> {
        Ok(Self {
            group: fields.get("group").as_text(),
            room_type: fields.get("type").as_text(),
            after: fields.get("after").parse(),
            limit: fields.get("limit").as_i64().map_or(MAX_LISTED, |limit| limit as usize),
            search: Expression::optional(fields.get("where"), Subject::Room)?,
        })
    }

    pub(super) fn passes(&self, room: RoomId, listing: &Listing) -> bool {
        listing.fits(room, self.room_type.as_deref(), self.group.as_deref(), self.search.as_ref())
    }
}

impl Directory {
    /// The reply to `rooms`, for one who is no moderator.
    pub fn list(&self, filter: &RoomFilter) -> Value {
        self.find_rooms(filter, false).map(|(room, listing)| listing.entry(room)).collect()
    }

    pub fn list_for(&mut self, user: UserId, filter: &RoomFilter) -> Result<Value, Refusal> {
        if filter.search.is_some() {
            self.count_search(user)?;
        }
        Ok(self.find_rooms(filter, self.moderates(user)).map(|(room, listing)| listing.entry(room)).collect())
    }

    pub(super) fn count_search(&mut self, user: UserId) -> Result<(), Refusal> {
        let (per_second, burst) = SEARCH_RATE;
        match self
            .logins
            .get_mut(&user)
            .is_none_or(|login| login.searches.take(self.clock, per_second, burst))
        {
            true => Ok(()),
            false => {
                Err(Code::RATE_LIMITED.because(format!("a login may search {per_second} times a second")))
            }
        }
    }

    pub(super) fn find_rooms(
        &self,
        filter: &RoomFilter,
        with_hidden: bool,
    ) -> impl Iterator<Item = (RoomId, &Listing)> {
        let rooms =
            self.rooms.range((filter.after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
        let is_wanted = move |&(room, listing): &(RoomId, &Listing)| {
            (listing.shown.is_some() || with_hidden && self.is_open(room)) && filter.passes(room, listing)
        };
        rooms.map(|(&room, listing)| (room, listing)).filter(is_wanted).take(filter.limit)
    }

    fn is_open(&self, room: RoomId) -> bool {
        self.is_listed(room) && self.rooms[&room].stranding().is_none()
    }

    /// `fields` are those of `find_users`. Without an `asker`, nothing is kept back.
    pub(super) fn find_users(&self, asker: Option<UserId>, fields: &Value) -> Result<Value, Refusal> {
        let (search, after) =
            (Expression::optional(fields.get("where"), Subject::User)?, fields.get("after").parse());
        let is_wanted = |&(&user, login): &(&UserId, &Login)| {
            let read = |field: &str| match field {
                "id" => Cow::Owned(user.into()),
                "name" => Cow::Owned(login.name.clone().into()),
                "role" => Cow::Owned(login.persona.role.into()),
                _ => Cow::Borrowed(&login.profile),
            };
            let is_shown =
                asker.is_none_or(|asker| !login.persona.is_invisible && !login.persona.has_blocked(asker));
            login.is_online()
                && is_shown
                && Some(user) > after
                && search.as_ref().is_none_or(|it| it.holds(&read))
        };
        let mut found: Vec<_> = self.logins.iter().filter(is_wanted).collect();
        found.sort_unstable_by_key(|&(&user, _)| user);
        let is_known =
            |room: &RoomId| asker.is_none() || self.rooms.get(room).is_some_and(|it| !it.is_hidden());
        let entry = |(&user, login): (&UserId, &Login)| {
            let rooms = login.seats.iter().copied().filter(is_known).collect();
            let rest =
                [("role", login.persona.role.into()), ("profile", login.profile.clone()), ("rooms", rooms)];
            mention(user, login.name.clone()).with(rest)
        };
        Ok(found.into_iter().take(fields.get("limit").as_i64().unwrap_or(100) as usize).map(entry).collect())
    }

    pub(super) fn note_for_lists(&mut self, room: RoomId) {
        let is_open = self.is_open(room);
        let Some(listing) = self.rooms.get_mut(&room) else { return };
        let shown = (is_open && !listing.is_hidden()).then(|| listing.config.group.clone());
        let before = std::mem::replace(&mut listing.shown, shown.clone());
        before.into_iter().chain(shown).for_each(|group| self.note_change(room, group));
    }

    pub(super) fn note_change(&mut self, room: RoomId, group: Option<Name>) {
        if !self.lists.watchers.is_empty() {
            let groups = self.lists.changed.entry(room).or_default();
            groups.extend((!groups.contains(&group)).then_some(group));
            self.lists.due.get_or_insert(self.clock + self.plan.config.room_list_ms.as_millis());
        }
    }

    pub(super) fn send_lists(&mut self) {
        let mut news = BTreeMap::<Option<Text>, (Vec<Value>, Vec<Value>)>::new();
        for (room, groups) in take(&mut self.lists.changed) {
            let listing = self.rooms.get(&room).filter(|listing| listing.shown.is_some());
            let lists = groups.iter().flatten().map(|group| Some(Text::from(group.as_str()))).chain([None]);
            for list in lists.filter(|list| self.lists.watchers.contains_key(list)) {
                let listing = listing.filter(|listing| listing.fits(room, None, list.as_deref(), None));
                let (changed, removed) = news.entry(list).or_default();
                match listing {
                    Some(listing) => changed.push(listing.entry(room)),
                    None => removed.push(room.into()),
                }
            }
        }
        for (list, (changed, removed)) in news {
            let users = self.lists.watchers[&list].iter().copied().collect();
            let fields = [
                ("group", list.into()),
                ("changed", Value::List(changed)),
                ("removed", Value::List(removed)),
            ];
            self.orders
                .push_back(Order::Share(users, Outgoing::new(Event::news("rooms", Value::map(fields)))));
        }
    }
}
