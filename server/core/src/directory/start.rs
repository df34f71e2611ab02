//! Starting from what is on disk: the rooms come from their headers, and the logins from their members.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::links::Link;
use super::logins::Stage;
use super::saved::not_restored;
use super::stop::Note;
use super::{Directory, Handover, Ids, Listing, Login, Order, Plan, Survivors, ZONE_ROOM};
use crate::community::names::folded;
use crate::config::{Name, RoomConfig};
use crate::id::UserId;
use crate::protocol::LeaveReason;
use crate::snapshot::{Header, Occasion, Seat};

impl Directory {
    /// `headers` are of all the zone's saved rooms. Without a `handover` the zone has crashed, whatever
    /// they say. One handover must never serve two starts.
    pub fn restore(
        name: Name,
        plan: Plan,
        ids: Ids,
        headers: Vec<Header>,
        handover: Option<Handover>,
    ) -> Self {
        Self::take_over(name, plan, ids, (headers, handover), Survivors::default())
    }

    /// As [`Self::restore`], in a cluster where some of the zone is still running.
    pub fn take_over(
        name: Name,
        plan: Plan,
        ids: Ids,
        (mut headers, handover): (Vec<Header>, Option<Handover>),
        Survivors { rooms: live_rooms, logins }: Survivors,
    ) -> Self {
        let mut directory = Self::empty(name, plan, ids);
        let crashed = handover.is_none();
        let (mut notes, held, lobby) = handover.map(Handover::into_parts).unwrap_or_default();
        let live_logins: BTreeMap<_, _> = logins.into_iter().map(|login| (login.badge.user, login)).collect();
        for (&user, login) in &live_logins {
            let earlier = notes.remove(&user);
            notes.insert(user, login.note(earlier));
        }
        live_rooms.iter().for_each(|room| directory.list_live(room));
        headers.retain(|header| !directory.rooms.contains_key(&header.id));
        for header in headers {
            match crashed && !header.is_persistent {
                true => directory.orders.push_back(Order::Discard(header.id)),
                false => drop(directory.shelved.insert(header.id, header)),
            }
        }
        let own = directory.shelved.remove(&ZONE_ROOM);
        let mut awake = directory.unshelve();
        let orphans = directory.list_orphans();
        awake.extend(orphans.iter().cloned());
        if let Some(Header { name, .. }) = directory.shelved.values().next() {
            let count = directory.shelved.len();
            directory.orders.push_back(Order::Warn(format!(
                "saved rooms stay on disk until their entry and script are back: {count}, such as `{name}`"
            )));
        }
        // A crash can leave someone in two rooms that exclude each other. The later word counts.
        awake.sort_by_key(|header| Reverse(header.epoch.saturating_add(header.saved_at.room)));

        // The zone's script owns the profiles, so its copies go last and win.
        let running = live_rooms.iter().map(|room| &room.header);
        let seats = awake.iter().rev().chain(running).chain(&own).flat_map(|header| &header.members);
        let seats: BTreeMap<_, _> = seats.map(|seat| (seat.user, seat)).collect();
        // The living and then the newest first, since the first keeps a name.
        for (user, live) in live_logins.iter().rev() {
            directory.recall(&live.seat(seats.get(user).copied()), notes.get(user), crashed);
            if live.is_connected {
                directory.logins[user].link = Link::Up;
            }
        }
        for seat in seats.values().rev().filter(|seat| !live_logins.contains_key(&seat.user)) {
            directory.recall(seat, notes.get(&seat.user), crashed);
        }
        if let Some(header) = &own {
            directory.restore_zone_room(header, crashed && !matches!(header.occasion, Occasion::Asleep));
        }
        directory.open_missing_rooms(false);
        live_rooms.iter().for_each(|room| directory.seat_live(room, &live_logins));
        for header in &awake {
            let was_seated = |user| notes.get(&user).map_or(crashed, |note| note.seats.contains(&header.id));
            directory.bring_back(header, crashed, |user, _| was_seated(user));
        }
        orphans.iter().for_each(|header| directory.close_room(header.id));
        for user in Vec::from_iter(directory.logins.keys().copied()) {
            directory.catch_up(user, notes.get(&user));
        }
        directory.take_over_lobby(lobby);
        held.into_iter().for_each(|(from, asked)| directory.relay(from, asked));
        if !live_rooms.is_empty() {
            directory.configure(directory.plan.clone());
        }
        directory
    }

    /// Rooms that are not persistent, and whose entry has gone or names another script. Their settings went
    /// with it, so they come back only for their handlers to close them.
    fn list_orphans(&mut self) -> Vec<Header> {
        let orphans =
            self.shelved.extract_if(.., |_, header| !header.is_persistent).map(|(_, header)| header);
        let orphans: Vec<Header> = orphans.collect();
        for Header { id, name, room_type, script, .. } in &orphans {
            let config =
                RoomConfig { extension: script.clone().map(|(name, _)| name), ..RoomConfig::default() };
            self.rooms.insert(*id, Listing::new(name.clone(), room_type.clone(), config.into()));
        }
        orphans
    }

    /// A login that must not go on comes back too, so that the scripts see it leave.
    fn recall(&mut self, seat: &Seat, note: Option<&Note>, crashed: bool) {
        let (user, name) = (seat.user, folded(&seat.name));
        let mut login = Login::new(seat.name.clone(), seat.key, Stage::Online);
        (login.profile, login.persona) = (seat.profile.clone(), seat.persona.clone());
        login.is_expired = note.is_some_and(|note| note.is_expired);
        login.link = match note.map(|note| note.link) {
            Some(Link::Up | Link::Lost) => Link::Lost,
            Some(Link::GivenUp) | None => Link::GivenUp,
        };
        if note.is_none() && !crashed {
            login.begin_departure(LeaveReason::Timeout, None);
        } else if *self.names.entry(name).or_insert(user) != user {
            login.begin_departure(LeaveReason::Replaced, None);
        } else {
            self.keys.insert(seat.key, user);
        }
        self.logins.insert(user, login);
        self.orders.push_back(Order::Recall(user));
    }

    /// Tells the user of seats that have not come back, and sees off a login that is over.
    fn catch_up(&mut self, user: UserId, note: Option<&Note>) {
        for &room in note.iter().flat_map(|note| &note.seats) {
            if !self.has_seat(user, room) {
                self.orders.extend([Order::Send(user, not_restored(room)), Order::Unseat(user, room)]);
            }
        }
        self.step(user);
    }
}
