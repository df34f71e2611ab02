//! A zone's directory: the one place that knows its logins and rooms, and that hands out seats.
//!
//! It takes requests from sessions and reports from rooms, and answers with [`Order`]s. Its driver
//! must carry those out in order, and before it lets anyone else in.

mod conduct;
mod doors;
mod entry;
mod impact;
mod invitations;
mod links;
mod listing;
mod lists;
mod lobby;
mod logins;
mod matching;
mod nodes;
mod parties;
mod plan;
mod queues;
mod rooms;
mod saved;
mod saved_lobby;
mod seats;
mod sleep;
mod start;
mod stop;
mod zone_room;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

pub use conduct::{Speaker, Verdict};
use hashlink::LinkedHashMap;
pub use impact::{Effect, Severity};
pub use listing::Listing;
pub use logins::{Applicant, Login};
pub use nodes::{Badge, LiveLogin, LiveRoom, Survivors};
pub use queues::QueueSummary;
use rand::SeedableRng;
use rand::rngs::ChaCha12Rng;
pub use saved::Stranding;
pub use sleep::Presence;
pub use stop::Handover;
use stop::{Held, Stopping};
use zone_room::ZoneRoom;

use crate::config::{Name, ZoneConfig};
use crate::extension::Extension;
use crate::id::{ResumeKey, RoomId, UserId};
use crate::protocol::{Event, LeaveReason, OpSet, Outgoing};
use crate::refusal::{Code, Refusal, quoted};
use crate::room::{Comeback, Input, Opening, Question, Report, Setup, Ticket};
use crate::snapshot::Header;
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
    /// The driver sets the epoch. `again` is set when a room closed itself and must be there: a reason
    /// to pause first.
    Open {
        opening: Box<Opening>,
        again: bool,
    },
    /// Brings a room back from its snapshot. If that fails, call [`Directory::strand`] or [`Directory::lose`].
    Restore {
        room: RoomId,
        comeback: Comeback,
        header: Box<Header>,
    },
    /// Deletes the snapshot of a room that is not running.
    Discard(RoomId),
    Tell(RoomId, Input),
    Update(RoomId, Setup),
    /// The room has closed, or is on disk alone.
    Forget(RoomId),
    /// The user is in a restored room, to which no [`Input::Join`] has sent them.
    Seat(UserId, RoomId),
    /// The user is not in the room any more.
    Unseat(UserId, RoomId),
    Send(UserId, Event),
    /// One event for many.
    Share(Vec<UserId>, Arc<Outgoing>),
    LoggedIn(UserId),
    /// The user's name or persona has changed, and perhaps with it [`Directory::rights`].
    Rights(UserId, OpSet),
    /// Makes a script's HTTP request, and then calls [`Directory::answer_call`].
    Fetch {
        room: RoomId,
        call: u64,
        request: Value,
    },
    /// To [`Directory::ask`].
    Answer(Ticket, Result<Value, Refusal>),
    /// A login has come back from disk, with no connection.
    Recall(UserId),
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
    stopping: Option<Stopping>,
    zone_room: ZoneRoom,
    rooms: BTreeMap<RoomId, Listing>,
    /// Saved rooms whose entry is not in the plan. They count for nothing until it returns.
    shelved: BTreeMap<RoomId, Header>,
    /// The next timer of each sleeping room.
    alarms: BTreeSet<(Duration, RoomId)>,
    /// Rooms that can be found, and so joined.
    by_name: HashMap<Text, RoomId>,
    /// Those of them that have a free seat, by type.
    vacancies: HashMap<Name, BTreeSet<RoomId>>,
    logins: LinkedHashMap<UserId, Login>,
    /// The newest login with each folded name.
    names: HashMap<String, UserId>,
    keys: HashMap<ResumeKey, UserId>,
    /// The logins that came by each link, so that one which is making its account is not overtaken.
    claims: HashMap<Text, UserId>,
    doors: doors::Doors,
    lists: lists::Lists,
    invitations: invitations::Invitations,
    parties: parties::Parties,
    queues: queues::Queues,
    conduct: conduct::Conduct,
    /// As of [`Self::set_time`].
    clock: Duration,
    utc: Duration,
    /// For join codes.
    rng: ChaCha12Rng,
    orders: VecDeque<Order>,
}

impl Directory {
    /// For a zone that has nothing on disk.
    pub fn new(name: Name, plan: Plan, ids: Ids) -> Self {
        Self::restore(name, plan, ids, Vec::new(), None)
    }

    /// One that opens no room and lets nobody in: a node that does not lead keeps the plan in it.
    pub fn empty(name: Name, plan: Plan, ids: Ids) -> Self {
        Self {
            name,
            plan,
            ids,
            shut: None,
            stopping: None,
            zone_room: ZoneRoom::Closed,
            rooms: BTreeMap::new(),
            shelved: BTreeMap::new(),
            alarms: BTreeSet::new(),
            by_name: HashMap::new(),
            vacancies: HashMap::new(),
            logins: LinkedHashMap::new(),
            names: HashMap::new(),
            keys: HashMap::new(),
            claims: HashMap::new(),
            doors: Default::default(),
            lists: Default::default(),
            invitations: Default::default(),
            parties: Default::default(),
            queues: Default::default(),
            conduct: Default::default(),
            clock: Duration::ZERO,
            utc: Duration::ZERO,
            rng: ChaCha12Rng::from_seed(rand::random()),
            orders: VecDeque::new(),
        }
    }

    /// For a test, whose join codes must be the same every time.
    pub fn seed(&mut self, seed: [u8; 32]) {
        self.rng = ChaCha12Rng::from_seed(seed);
    }

    /// For before anything else is put to it. `clock` is the one that gives rooms their epochs.
    pub fn set_time(&mut self, clock: Duration, utc: Duration) {
        (self.clock, self.utc) = (clock, utc);
    }

    /// When [`Self::wake_due`] has something to do.
    pub fn next_alarm(&self) -> Option<Duration> {
        let sleeper = self.alarms.first().map(|&(time, _)| time);
        let times = [sleeper, self.lists.due, self.invitations.next_end(), self.queues.due];
        times.into_iter().flatten().min().filter(|_| !self.is_stopping())
    }

    /// Does all that is due by then.
    pub fn wake_due(&mut self, clock: Duration) {
        self.clock = clock;
        if self.is_stopping() {
            return;
        }
        while let Some(&(time, room)) = self.alarms.first().filter(|&&(time, _)| time <= clock) {
            self.alarms.remove(&(time, room));
            self.wake(room);
        }
        self.expire_invitations();
        if self.queues.due.take_if(|time| *time <= clock).is_some() {
            self.search_queues();
        }
        if self.lists.due.take_if(|time| *time <= clock).is_some() {
            self.send_lists();
        }
    }

    /// Puts a question to the zone's room. An [`Order::Answer`] follows, unless that room is forgotten first.
    pub fn ask(&mut self, ticket: Ticket, question: Question) -> Result<(), Refusal> {
        self.check_running()?;
        self.tell(ZONE_ROOM, Input::Ask(Some(ticket), question.into()));
        Ok(())
    }

    fn check_running(&self) -> Result<(), Refusal> {
        self.shut.clone().map_or(Ok(()), Err)?;
        self.check_not_stopping()?;
        // The script may be all that decides who gets in.
        self.check_loaded(self.plan.config.extension.as_ref())?;
        self.zone_room.is_open().then_some(()).ok_or_else(Refusal::script_error)
    }

    /// For an event that is no answer, and so is only for those who have had the reply to their login.
    fn send_news(&mut self, user: UserId, name: &str, fields: Value) {
        if self.logins.get(&user).is_some_and(Login::is_online) {
            self.orders.push_back(Order::Send(user, Event::news(name, fields)));
        }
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

    /// Whether anything of the zone would outlive a crash.
    pub fn has_persistent_rooms(&self) -> bool {
        self.plan.config.extension.is_some() || self.rooms.values().any(|listing| listing.config.persistent)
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
            Report::Asleep(header) => self.fell_asleep(room, header),
            Report::StaysAwake => self.stayed_awake(room),
            Report::Stopped { saved } => self.room_stopped(room, saved),
            Report::Expired(user) => self.expired(user),
            Report::Locked(is_locked) => self.set_locked(room, is_locked),
            Report::Move { user, to, data } => self.relay(room, Held::Move { user, to, data }),
            Report::Post { to, name, data } => self.relay(room, Held::Post { to, name, data }),
            Report::Profile(user, profile) => self.share_profile(user, profile),
            Report::Door(door) => self.set_door(room, *door),
            Report::Switched(user, is_spectator) => self.switched(user, room, is_spectator),
            Report::Persona(user, name, persona) => self.set_persona(user, name, persona),
            Report::End(user, why) => self.logout(user, LeaveReason::Kicked, Some(Event::Bye(why))),
            Report::Lobby { user, request, op, fields } => self.serve(user, room, request, op, &fields),
            Report::Call(id, call) => self.take_call(room, id, call),
            Report::Act(act) => self.tell(ZONE_ROOM, Input::Ask(None, Question::Act(act).into())),
            Report::Answer(ticket, outcome) => self.orders.push_back(Order::Answer(ticket, outcome)),
            Report::Kick(user, reason) => self.kick(user, reason.as_deref()),
        }
    }

    pub fn kick(&mut self, user: UserId, reason: Option<&str>) {
        let bye = Code::KICKED.because(reason.unwrap_or("the game has ended your login"));
        self.logout(user, LeaveReason::Kicked, Some(Event::Bye(bye)));
    }

    /// Ends every login and closes every room, running the scripts' handlers for both. Persistent
    /// rooms are only emptied and saved.
    pub fn shut(&mut self, why: Refusal) {
        self.shut = Some(why.clone());
        for room in self.rooms.keys().copied().collect::<Vec<_>>() {
            self.end_room(room);
        }
        for user in self.logins.keys().copied().collect::<Vec<_>>() {
            self.logout(user, LeaveReason::Closed, Some(Event::Bye(why.clone())));
        }
        self.close_zone_room_if_last();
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

    fn next_id(&mut self) -> Result<u64, Refusal> {
        (self.ids)().map_err(|error| {
            self.orders.push_back(Order::Warn(error.to_string()));
            Refusal::store_failed()
        })
    }
}
