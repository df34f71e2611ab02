//! Plays a zone in memory: the real directory, rooms and store, on a clock that only tests move.
//!
//! Players are known by name. In all that they receive, the id of a user or a room is written as
//! its name in angle brackets: `<Ann>`, `<hall>`.

mod outside;
pub mod rig;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use innkeep_core::budget::Budget;
use innkeep_core::community::speech;
use innkeep_core::config::{Name, ZoneFile};
use innkeep_core::directory::{Directory, Ids, Order, Plan, ZONE_ROOM};
use innkeep_core::extension::Version;
use innkeep_core::id::{ResumeKey, RoomId, UserId};
use innkeep_core::protocol::{Event, Incoming, LeaveReason, Request};
use innkeep_core::refusal::Refusal;
use innkeep_core::room::{Answer, Input, Intervention, Now, Room, Ticket};
use innkeep_core::snapshot::Header;
use innkeep_core::value::{Glimpse, Key, Value, merge};
use innkeep_script::{STACK_BYTES, Source};
use innkeep_store::Database;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

/// Real time when a game begins.
pub const EPOCH: Duration = Duration::from_secs(1_800_000_000);
/// A zone with the one room `hall`, which runs the extension `game`.
pub const HALL: &str = "[rooms.hall]\nextension = 'game'\nclient_vars = true\n";

/// Runs a test on the stack that the server gives to scripts.
pub fn on_script_stack(test: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, test);
        thread.unwrap().join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    });
}

/// Runs a test once for each language, with the path of the main script and that language's texts.
pub fn in_both<const N: usize>(lua: [&str; N], rhai: [&str; N], test: impl Fn(&str, [&str; N]) + Sync) {
    on_script_stack(|| {
        test("game/main.lua", lua);
        test("game/main.rhai", rhai);
    });
}

/// Counts how often a VM asks instead of reading a clock, so a busy machine fails no test.
#[derive(Default)]
pub struct StepBudget {
    steps_left: u128,
}

impl Budget for StepBudget {
    fn start(&mut self, _: Version, _: &str, _: Option<UserId>, limit: Duration) -> bool {
        const STEPS_PER_MS: u128 = 2000;
        self.steps_left = limit.as_millis() * STEPS_PER_MS;
        true
    }

    fn is_spent(&mut self) -> bool {
        self.steps_left = self.steps_left.saturating_sub(1);
        self.steps_left == 0
    }

    fn finish(&mut self, _: bool) -> Duration {
        Duration::from_millis(1)
    }
}

/// By path under `extensions/`.
type Files = BTreeMap<String, String>;

/// Loads a zone file and extensions, or gives their faults as `file:line: cause`.
pub fn plan(zone: &str, files: &Files) -> Result<Plan, Vec<String>> {
    let config = ZoneFile::parse("zones/test.toml", zone.as_bytes()).expect("a good zone file").config;
    let mut sources = BTreeMap::<&str, Source>::new();
    for (path, text) in files {
        let (name, folder, inner) = match path.split_once('/') {
            Some((name, inner)) => (name, format!("extensions/{name}/"), inner),
            None => (path.split('.').next().unwrap(), "extensions/".to_owned(), path.as_str()),
        };
        let source = sources.entry(name).or_insert_with(|| Source {
            name: Name::new(name).unwrap(),
            folder,
            main: String::new(),
            files: BTreeMap::new(),
        });
        if inner == path || inner.starts_with("main.") {
            source.main = inner.to_owned();
        }
        source.files.insert(inner.to_owned(), text.clone().into_bytes());
    }
    let loaded = sources.into_values().map(|source| {
        match innkeep_script::load(&source, config.limits, &mut StepBudget::default(), EPOCH) {
            Ok(extension) => Ok((source.name, Arc::new(extension))),
            Err(faults) => Err(faults.iter().map(ToString::to_string).collect::<Vec<_>>()),
        }
    });
    Ok(Plan { extensions: loaded.collect::<Result<_, _>>()?, config })
}

pub fn owned(files: &[(&str, &str)]) -> Files {
    files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())).collect()
}

/// What `innkeep check` would say of these files under `extensions/`.
pub fn faults(files: &[(&str, &str)]) -> Vec<String> {
    plan("", &owned(files)).err().unwrap_or_default()
}

#[derive(Default)]
struct Client {
    /// Built from welcomes and patches alone, with the latest seat last.
    views: Vec<(RoomId, Value)>,
    replies: Vec<Json>,
    events: Vec<Json>,
}

impl Client {
    fn receive(&mut self, event: &Event) {
        match event {
            event if let Some((room, patch, _)) = event.as_patch() => {
                let seat = self.views.iter_mut().find(|(seat, _)| *seat == room);
                return merge(&mut seat.expect("a patch comes after the welcome").1, &patch);
            }
            Event::Joined(welcome) | Event::Reply { ok: welcome, .. } if !welcome.get("view").is_null() => {
                let room = welcome.get("room").as_str().and_then(|id| id.parse().ok());
                self.views.extend(room.map(|room| (room, welcome.get("view").clone())));
            }
            _ => {}
        }
        let is_reply = matches!(event, Event::Reply { .. } | Event::Refused { .. });
        if is_reply { &mut self.replies } else { &mut self.events }.push(json!(event));
    }
}

pub struct Game {
    zone: String,
    files: Files,
    directory: Directory,
    /// Each with the time at which it opened.
    rooms: BTreeMap<RoomId, (Duration, Room)>,
    clients: BTreeMap<UserId, Client>,
    users: BTreeMap<String, UserId>,
    /// The name for each id there has been.
    names: BTreeMap<String, String>,
    now: Duration,
    log: Vec<String>,
    answers: Vec<Answer>,
    verdict: Option<Result<Value, Refusal>>,
    database: Database,
    _data: TempDir,
}

impl Game {
    /// `files` are paths under `extensions/`, and their texts.
    pub fn new(zone: &str, files: &[(&str, &str)]) -> Self {
        let files = owned(files);
        let plan = plan(zone, &files).unwrap_or_else(|faults| panic!("{faults:#?}"));
        let data = TempDir::new().unwrap();
        let mut game = Self {
            zone: zone.to_owned(),
            files,
            directory: Directory::new(Name::new("test").unwrap(), plan, ids_after(0)),
            rooms: BTreeMap::new(),
            clients: BTreeMap::new(),
            users: BTreeMap::new(),
            names: BTreeMap::new(),
            now: Duration::ZERO,
            log: Vec::new(),
            answers: Vec::new(),
            verdict: None,
            database: Database::open(data.path(), 1 << 20).unwrap(),
            _data: data,
        };
        game.settle();
        game
    }

    /// As `new`, with Ann seated in the room `hall`.
    pub fn with_ann(zone: &str, files: &[(&str, &str)]) -> Self {
        let mut game = Self::new(zone, files);
        assert_eq!(game.join("Ann", "hall"), "hall", "{:#?}", game.log);
        game
    }

    /// Sends a request of the JSON dialect. Gives its `ok`, or `{"error": "CODE: MESSAGE"}`.
    /// Without a `room`, any but a `login` or `join` is for the user's latest room; with `null`, for the zone.
    pub fn request(&mut self, name: &str, mut request: Json) -> Json {
        request["id"] = json!(1);
        if request.get("room").is_none()
            && !["login", "logout", "join"].contains(&request["op"].as_str().unwrap())
        {
            request["room"] = json!(self.seat(name).0);
        }
        let Incoming { id, request, .. } = Incoming::from_json(&request.to_string());
        let mut request = request.expect("a well-formed request");
        speech::filter(&self.directory.plan().config.moderation, &mut request);
        match request {
            Request::Login { data, .. } => {
                let user =
                    self.directory.login(id, Some(name), data, ResumeKey::of(name)).expect("a free name");
                self.meet(name, user);
            }
            Request::Logout => {
                self.directory.logout(
                    self.users[name],
                    LeaveReason::Left,
                    Event::answer(id, Ok(Value::Null)),
                );
            }
            Request::Join { target, options, pass } => {
                self.directory.join_with(self.users[name], id, target, options, pass)
            }
            Request::Leave { room } => self.directory.leave(self.users[name], id, room),
            Request::ToRoom { room, request } => {
                self.tell(room.unwrap_or(ZONE_ROOM), Input::Request { user: self.users[name], id, request });
            }
            other => panic!("no script sees {other:?}"),
        }
        self.reply(name)
    }

    fn meet(&mut self, name: &str, user: UserId) {
        self.users.insert(name.to_owned(), user);
        self.names.insert(user.to_string(), name.to_owned());
        self.clients.insert(user, Client::default());
    }

    fn reply(&mut self, name: &str) -> Json {
        self.settle();
        for _ in 0..100 {
            if let Some(reply) = self.client(name).replies.pop() {
                return match &reply["error"] {
                    Json::Null => self.with_names(&reply["ok"]),
                    error => {
                        json!({"error": format!("{}: {}", text(&error["code"]), text(&error["message"]))})
                    }
                };
            }
            // A room that ticks answers at its next flush.
            self.pass(0.01);
        }
        panic!("no reply came; the log has {:#?}", self.log)
    }

    pub fn login(&mut self, name: &str, data: Json) -> Json {
        self.request(name, json!({"op": "login", "zone": "test", "data": data}))
    }

    /// Joins a room or a room type, after logging in if need be. Gives the room's name, or the error.
    pub fn join(&mut self, name: &str, target: &str) -> Json {
        self.join_with(name, target, Json::Null)
    }

    pub fn join_with(&mut self, name: &str, target: &str, options: Json) -> Json {
        if !self.users.contains_key(name) {
            self.login(name, Json::Null);
        }
        let field =
            if self.directory.plan().config.room_types.contains_key(target) { "type" } else { "room" };
        let reply = self.request(name, json!({"op": "join", field: target, "options": options}));
        reply.get("name").cloned().unwrap_or(reply)
    }

    pub fn leave(&mut self, name: &str) -> Json {
        self.request(name, json!({"op": "leave"}))
    }

    pub fn drop_link(&mut self, name: &str) {
        self.directory.drop_link(self.users[name], false);
        self.settle();
    }

    /// A fresh resume is that of a client which has forgotten everything.
    pub fn resume(&mut self, name: &str, fresh: bool) {
        if fresh {
            *self.client(name) = Client::default();
        }
        self.directory.resume(self.users[name], fresh).expect("a login that has not ended");
        self.settle();
    }

    /// Forgets all but the store, and starts again from that.
    pub fn crash(&mut self) {
        self.rooms.clear();
        let saved = self.database.saved_rooms("test").unwrap().into_iter();
        let headers =
            saved.map(|room| Header::read(&self.database.header_parts("test", room).unwrap()).unwrap());
        let (plan, ids) = (plan(&self.zone, &self.files).unwrap(), ids_after(self.names.len() as u64));
        self.directory = Directory::restore(Name::new("test").unwrap(), plan, ids, headers.collect(), None);
        self.settle();
    }

    /// As when a dropped user's time is up everywhere at once.
    pub fn vanish(&mut self, name: &str) {
        self.directory.logout(self.users[name], LeaveReason::Timeout, None);
        self.settle();
    }

    pub fn call(&mut self, name: &str, cmd: &str, args: Json) -> Json {
        self.request(name, json!({"op": "call", "cmd": cmd, "args": args}))
    }

    pub fn call_zone(&mut self, name: &str, cmd: &str, args: Json) -> Json {
        self.request(name, json!({"op": "call", "room": null, "cmd": cmd, "args": args}))
    }

    /// Ann calls a command without arguments.
    pub fn ask(&mut self, cmd: &str) -> Json {
        self.call("Ann", cmd, json!({}))
    }

    pub fn user(&self, name: &str) -> UserId {
        self.users[name]
    }

    /// The user's latest room.
    pub fn room_of(&mut self, name: &str) -> &mut Room {
        let room = self.seat(name).0;
        self.room(room).unwrap().1
    }

    /// Steps into Ann's latest room as an operator.
    pub fn intervene(&mut self, intervention: Intervention) -> Answer {
        self.intervene_in(self.seat("Ann").0, intervention)
    }

    pub fn intervene_in(&mut self, room: RoomId, intervention: Intervention) -> Answer {
        self.tell(room, Input::Intervene(Ticket(1), intervention.into()));
        self.settle();
        self.answers.pop().expect("it is answered without waiting for a tick")
    }

    pub fn report_ping(&mut self, name: &str, ms: u32) {
        self.tell(self.seat(name).0, Input::Ping { user: self.users[name], ms });
    }

    /// What the user's client holds of their latest room, which must be what the server holds.
    pub fn view(&self, name: &str) -> Json {
        let (room, view) = self.seat(name);
        assert_eq!(json!(view), json!(self.rooms[room].1.view(self.users[name])));
        self.with_names(&json!(view))
    }

    /// Takes the user's events, other than patches and replies.
    pub fn events(&mut self, name: &str) -> Json {
        let events = std::mem::take(&mut self.client(name).events);
        self.with_names(&Json::Array(events))
    }

    /// As `events`, in short: a message is `[NAME, DATA]`, and any other event a phrase.
    pub fn heard(&mut self, name: &str) -> Json {
        let short = |event: &Json| match text(&event["ev"]) {
            "message" => json!([event["name"], event["data"]]),
            "chat" => json!(format!("{}: {}", text(&event["from"]["name"]), text(&event["text"]))),
            ev => {
                let details = ["name", "reason", "code", "message"].map(|key| event[key].as_str());
                json!([ev].into_iter().chain(details.into_iter().flatten()).collect::<Vec<_>>().join(" "))
            }
        };
        self.events(name).as_array().unwrap().iter().map(short).collect()
    }

    /// Takes the log, as lines like `Warn: MESSAGE`.
    pub fn log(&mut self) -> Vec<String> {
        std::mem::take(&mut self.log)
    }

    /// Takes the log, which must be one line that has each of these parts.
    #[track_caller]
    pub fn expect_log(&mut self, parts: &[&str]) {
        let log = self.log();
        assert!(log.len() == 1 && parts.iter().all(|part| log[0].contains(part)), "{parts:?} in {log:#?}");
    }

    /// Saves a file under `extensions/`, in place of its namesake in any language, and reloads.
    /// If that fails, gives the faults and leaves the zone as it was.
    pub fn edit(&mut self, path: &str, text: &str) -> Result<(), Vec<String>> {
        let stem = |path: &str| path.rsplit_once('.').map(|(stem, _)| stem.to_owned());
        self.files.retain(|other, _| stem(other) != stem(path));
        self.files.insert(path.to_owned(), text.to_owned());
        self.configure(&self.zone.clone())
    }

    /// Adds a blank line to the main script, which makes a new version of it.
    pub fn touch(&mut self) {
        let (path, text) =
            self.files.iter().find(|(path, _)| path.contains("main.") || !path.contains('/')).unwrap();
        self.edit(&path.clone(), &format!("{text}\n")).unwrap();
    }

    /// Saves the zone file.
    pub fn configure(&mut self, zone: &str) -> Result<(), Vec<String>> {
        self.directory.configure(plan(zone, &self.files)?);
        self.zone = zone.to_owned();
        self.settle();
        Ok(())
    }

    /// Whether the user's latest room runs the newest version of its extension.
    pub fn is_up_to_date(&self, name: &str) -> bool {
        let running = self.rooms[&self.seat(name).0].1.extension().unwrap();
        running.version == self.directory.plan().extensions[&running.name].version
    }

    /// Moves the clock on, stopping for every tick and timer.
    pub fn pass(&mut self, seconds: f64) {
        let end = self.now + Duration::from_secs_f64(seconds);
        while self.now < end {
            let wakes = self.rooms.values().filter_map(|(opened, room)| Some(*opened + room.next_wake()?));
            self.now = wakes.chain(self.directory.next_alarm()).fold(end, Duration::min).max(self.now);
            self.directory.wake_due(self.now);
            self.settle();
        }
    }

    fn client(&mut self, name: &str) -> &mut Client {
        self.clients.get_mut(&self.users[name]).unwrap()
    }

    pub fn seat(&self, name: &str) -> &(RoomId, Value) {
        self.clients[&self.users[name]].views.last().unwrap_or_else(|| panic!("{name} is in no room"))
    }

    fn with_names(&self, json: &Json) -> Json {
        let name = |id: &String| self.names.get(id).map_or(id.clone(), |name| format!("<{name}>"));
        match json {
            Json::String(text) => Json::String(name(text)),
            Json::Array(items) => items.iter().map(|item| self.with_names(item)).collect(),
            Json::Object(map) => map.iter().map(|(key, value)| (name(key), self.with_names(value))).collect(),
            other => other.clone(),
        }
    }

    fn time_in(&self, room: RoomId) -> Now {
        let opened = self.rooms.get(&room).map_or(self.now, |(opened, _)| *opened);
        Now { room: self.now - opened, utc: EPOCH + self.now }
    }

    fn room(&mut self, id: RoomId) -> Option<(Now, &mut Room)> {
        Some((self.time_in(id), &mut self.rooms.get_mut(&id)?.1))
    }

    fn tell(&mut self, room: RoomId, input: Input) {
        if let Some((now, room)) = self.room(room) {
            room.handle(now, input);
        }
        self.take_log(room);
    }

    fn take_log(&mut self, room: RoomId) {
        while let Some(line) = self.room(room).and_then(|(_, room)| room.poll_log()) {
            self.log.push(format!("{:?}: {}", line.level, line.message));
        }
    }

    /// Goes on until neither the directory nor any room has anything to do at this time.
    fn settle(&mut self) {
        let mut is_busy = true;
        while is_busy {
            while let Some(order) = self.directory.poll_order() {
                self.carry_out(order);
            }
            is_busy = false;
            for room in self.rooms.keys().copied().collect::<Vec<_>>() {
                is_busy |= self.drive(room);
            }
        }
    }

    /// Gives whether the room did anything.
    fn drive(&mut self, id: RoomId) -> bool {
        let Some((now, room)) = self.room(id) else { return false };
        let is_due = room.next_wake().is_some_and(|wake| wake <= now.room);
        if is_due {
            room.advance(now);
        }
        let flushes: Vec<_> = std::iter::from_fn(|| room.poll_flush()).collect();
        self.take_log(id);
        let has_flushed = !flushes.is_empty();
        for flush in flushes {
            flush.deliveries.iter().for_each(|(user, outgoing)| self.deliver(*user, &outgoing.event));
            flush.reports.into_iter().for_each(|report| self.directory.report(id, report));
            self.answers.extend(flush.answers.into_iter().map(|(_, answer)| answer));
        }
        is_due || has_flushed
    }

    fn deliver(&mut self, user: UserId, event: &Event) {
        self.clients.entry(user).or_default().receive(event);
    }

    fn carry_out(&mut self, order: Order) {
        match order {
            Order::Open { mut opening, .. } => {
                opening.epoch = self.now;
                let (id, budget) = (opening.id, Box::new(StepBudget::default()));
                self.names.insert(id.to_string(), opening.name.to_string());
                let room =
                    Room::open(*opening, self.database.store("test"), budget, [7; 32], self.time_in(id));
                self.rooms.insert(id, (self.now, room));
                self.take_log(id);
            }
            Order::Restore { room: id, comeback, .. } => {
                let (parts, epoch) = (self.database.room_parts("test", id).unwrap(), comeback.epoch);
                let (store, budget) = (self.database.store("test"), Box::new(StepBudget::default()));
                let now = Now { room: self.now - epoch, utc: EPOCH + self.now };
                self.rooms.insert(
                    id,
                    (epoch, Room::restore(&parts, comeback, store, budget, [8; 32], now).unwrap()),
                );
                self.take_log(id);
            }
            Order::Discard(room) => drop(self.database.delete_room("test", room).unwrap()),
            Order::Tell(room, input) => self.tell(room, input),
            Order::Update(id, setup) => {
                if let Some((now, room)) = self.room(id) {
                    room.update(now, setup);
                }
                self.take_log(id);
            }
            Order::Forget(room) => drop(self.rooms.remove(&room)),
            Order::Unseat(user, room) => {
                self.clients.entry(user).or_default().views.retain(|(seat, _)| *seat != room)
            }
            Order::Send(user, event) | Order::LoggedOut(user, Some(event)) => self.deliver(user, &event),
            Order::LoggedIn(_) | Order::Recall(_) | Order::Seat(..) | Order::LoggedOut(_, None) => {}
            Order::Share(users, outgoing) => {
                users.into_iter().for_each(|user| self.deliver(user, &outgoing.event))
            }
            Order::Fetch { room, call, request } => self.echo(room, call, request),
            Order::Answer(_, verdict) => self.verdict = Some(verdict),
            Order::Rights(..) => {}
            Order::Warn(message) => self.log.push(format!("Warn: {message}")),
        }
    }
}

fn ids_after(mut last: u64) -> Ids {
    Box::new(move || {
        last += 1;
        Ok(last)
    })
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// A glimpse in short, with `…` where it is cut and then the length, if that is known.
pub fn spelt(glimpse: &Glimpse) -> String {
    match glimpse {
        Glimpse::Null => "null".into(),
        Glimpse::Bool(flag) => flag.to_string(),
        Glimpse::Int(number) => number.to_string(),
        Glimpse::Float(number) => format!("{number:?}"),
        Glimpse::Text { start, is_cut: false, .. } => format!("'{start}'"),
        Glimpse::Text { start, length, .. } => format!("<{} of {length} bytes of text>", start.len()),
        Glimpse::Bytes { start, length } => format!("<{} of {length} bytes>", start.len()),
        Glimpse::Handle(handle) => format!("<{}>", handle.noun()),
        Glimpse::Other(words) => format!("<{words}>"),
        Glimpse::Cycle => "<cycle>".into(),
        Glimpse::Container { is_list, length, entries, is_cut } => {
            let entries = entries.iter().map(|(key, value)| match key {
                _ if *is_list => spelt(value),
                Key::Text(key) => format!("{key}: {}", spelt(value)),
                Key::Int(key) => format!("[{key}]: {}", spelt(value)),
                Key::Shown(key) => format!("[{key}]: {}", spelt(value)),
            });
            let cut =
                is_cut.then(|| format!("…{}", length.map_or(String::new(), |length| length.to_string())));
            let inside = entries.chain(cut).collect::<Vec<_>>().join(", ");
            if *is_list { format!("[{inside}]") } else { format!("{{{inside}}}") }
        }
    }
}

/// A path as JSON: text for a key, a number for an index, and a list of one text for any other key.
pub fn path(steps: Json) -> Vec<Key> {
    let key = |step: &Json| match step {
        Json::String(key) => Key::Text(key.as_str().into()),
        Json::Array(shown) => Key::Shown(text(&shown[0]).into()),
        index => Key::Int(index.as_i64().unwrap()),
    };
    steps.as_array().unwrap().iter().map(key).collect()
}

/// What a request gives when its handler raises an error or overruns.
pub fn script_error() -> Json {
    json!({"error": "script_error: the game's script failed; the server's log says why"})
}
