//! A zone's directory: the one place that knows its logins and rooms, and that hands out seats.
//!
//! It takes requests from sessions and reports from rooms, and answers with [`Order`]s. Its driver
//! must carry those out in order, and before it lets anyone else in.

mod impact;
mod logins;
mod rooms;
mod seats;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use hashlink::LinkedHashMap;
pub use impact::{Effect, Severity};
pub use logins::Login;
pub use rooms::Listing;

use crate::config::{Name, ZoneConfig};
use crate::extension::Extension;
use crate::id::{RoomId, UserId};
use crate::protocol::{Event, LeaveReason};
use crate::refusal::{Code, Refusal, quoted};
use crate::room::{Input, Opening, Report, Setup};
use crate::store::StoreError;
use crate::value::{Text, Value};

/// Where the zone's own script runs. No client can spell this id.
pub const ZONE_ROOM: RoomId = RoomId(0);

/// What a zone should be running.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub config: Arc<ZoneConfig>,
    pub extensions: BTreeMap<Name, Arc<Extension>>,
}

/// Gives numbers above 0 that it has never given before.
pub type Ids = Box<dyn FnMut() -> Result<u64, StoreError> + Send>;

#[derive(Debug)]
pub enum Order {
    /// `again` is set when a room closed itself and must be there: a reason to pause first.
    Open {
        opening: Box<Opening>,
        again: bool,
    },
    Tell(RoomId, Input),
    Update(RoomId, Setup),
    /// The room has closed.
    Forget(RoomId),
    /// The user, who was sent to the room by an [`Input::Join`], is not in it any more.
    Unseat(UserId, RoomId),
    Send(UserId, Event),
    LoggedIn(UserId),
    /// The login is over, or was refused. The event is the last that belongs to it.
    LoggedOut(UserId, Option<Event>),
    Warn(String),
}

pub struct Directory {
    name: Name,
    plan: Plan,
    ids: Ids,
    /// Why, once the zone is shutting.
    shut: Option<Refusal>,
    zone_room_is_open: bool,
    rooms: BTreeMap<RoomId, Listing>,
    /// Rooms that can be found, and so joined.
    by_name: HashMap<Text, RoomId>,
    /// Those of them that have a free seat, by type.
    vacancies: HashMap<Name, BTreeSet<RoomId>>,
    logins: LinkedHashMap<UserId, Login>,
    /// The newest login with each folded name.
    names: HashMap<String, UserId>,
    orders: VecDeque<Order>,
}

impl Directory {
    pub fn new(name: Name, plan: Plan, ids: Ids) -> Self {
        let mut directory = Self {
            name,
            plan,
            ids,
            shut: None,
            zone_room_is_open: false,
            rooms: BTreeMap::new(),
            by_name: HashMap::new(),
            vacancies: HashMap::new(),
            logins: LinkedHashMap::new(),
            names: HashMap::new(),
            orders: VecDeque::new(),
        };
        directory.open_missing_rooms(false);
        directory
    }

    pub fn poll_order(&mut self) -> Option<Order> {
        self.orders.pop_front()
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn rooms(&self) -> &BTreeMap<RoomId, Listing> {
        &self.rooms
    }

    pub fn logins(&self) -> impl ExactSizeIterator<Item = (&UserId, &Login)> {
        self.logins.iter()
    }

    pub fn login_of(&self, user: UserId) -> Option<&Login> {
        self.logins.get(&user)
    }

    pub fn report(&mut self, room: RoomId, report: Report) {
        match report {
            Report::Seated(user) if room == ZONE_ROOM => self.entered(user),
            Report::Refused(user, refusal) if room == ZONE_ROOM => self.turned_away(user, refusal),
            Report::Left(user) if room == ZONE_ROOM => self.exited(user),
            Report::Closed if room == ZONE_ROOM => self.zone_room_closed(),
            Report::Seated(user) => self.seated(user, room),
            Report::Refused(user, refusal) => self.refused(user, room, refusal),
            Report::Left(user) => self.left(user, room),
            Report::Closed => self.room_closed(room),
            Report::Idle => self.room_is_idle(room),
            Report::Locked(is_locked) => self.set_locked(room, is_locked),
            Report::Move { user, to, data } => self.move_user(user, room, to, data),
            Report::Post { to, name, data } => self.post(room, to, name, data),
            Report::Profile(user, profile) => self.share_profile(user, profile),
            Report::Kick(user, reason) => self.kick(user, reason.as_deref()),
        }
    }

    pub fn kick(&mut self, user: UserId, reason: Option<&str>) {
        let bye = Code::KICKED.because(reason.unwrap_or("the game has ended your login"));
        self.logout(user, LeaveReason::Kicked, Some(Event::Bye(bye)));
    }

    /// Closes every room and ends every login, running the scripts' handlers for both.
    pub fn shut(&mut self, why: Refusal) {
        self.shut = Some(why.clone());
        for room in self.rooms.keys().copied().collect::<Vec<_>>() {
            self.close_room(room);
        }
        for user in self.logins.keys().copied().collect::<Vec<_>>() {
            self.logout(user, LeaveReason::Closed, Some(Event::Bye(why.clone())));
        }
        self.close_zone_room_if_last();
    }

    /// The zone's script goes last, so that it gets what the rooms post as they close.
    fn close_zone_room_if_last(&mut self) {
        if self.shut.is_some() && self.logins.is_empty() && self.rooms.is_empty() {
            self.tell(ZONE_ROOM, Input::Close);
        }
    }

    fn post(&mut self, from: RoomId, to: Option<Text>, name: Text, data: Value) {
        let from = if from == ZONE_ROOM { "zone".into() } else { from.into() };
        match to.as_deref().map_or(Some(ZONE_ROOM), |to| self.find(to)) {
            Some(room) => self.tell(room, Input::Post { name, data, from }),
            None => {
                let (name, to) = (quoted(&name), quoted(&to.unwrap_or_default()));
                self.orders.push_back(Order::Warn(format!(
                    "the post {name} was not delivered: there is no room {to}"
                )));
            }
        }
    }

    fn tell(&mut self, room: RoomId, input: Input) {
        self.orders.push_back(Order::Tell(room, input));
    }

    fn next_id(&mut self) -> Result<u64, Refusal> {
        (self.ids)().map_err(|error| {
            self.orders.push_back(Order::Warn(error.to_string()));
            Refusal::store_failed()
        })
    }
}
