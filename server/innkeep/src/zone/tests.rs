//! What no client can see or cause: what closed rooms leave behind, the meters, test players, and a
//! panic inside a room.

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use innkeep_core::api::Host;
use innkeep_core::config::{Limits, Name, ZoneConfig};
use innkeep_core::extension::{Assets, Code, Extension, Heap, LeftBehind, Slot, Version, Vm};
use innkeep_core::fault::Fault;
use innkeep_core::id::RoomId;
use innkeep_core::protocol::Dialect;
use innkeep_core::room::{Symptom, Trouble, TroubleKind};
use innkeep_core::value::{Change, Export, Glimpse, Key, Peek, Text, Unsendable, Value};
use innkeep_store::Database;
use serde_json::{Value as Json, json};
use tempfile::TempDir;
use tokio::runtime::Handle;

use super::Zones;
use super::troubles::{Patient, Troubles};
use crate::budget::{CpuBudget, Throttle};
use crate::folder::{GameFolder, Scan};
use crate::replay::Recorder;
use crate::session::{Origin, Session, Transport};

const ORIGIN: Origin = Origin {
    address: SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 1),
    dialect: Dialect::Json,
    transport: Transport::Ws,
};

/// The zone `inn` with the room type `den`, all on the test's own thread.
fn start(adjust: impl FnOnce(&mut Scan)) -> (Zones, TempDir) {
    let dir = tempfile::tempdir().unwrap();
    let files = [
        (
            "zones",
            "inn.toml",
            "auto_types = true\nresume_seconds = 0\n[limits]\nmessages_per_second = 100000",
        ),
        ("extensions", "den.rhai", "fn on_create(room) { room.every(60, \"on_create\"); }"),
        ("extensions", "mill.lua", "function on_tick() end function cmd_trip() error('tripped') end"),
    ];
    for (folder, file, text) in files {
        std::fs::create_dir_all(dir.path().join(folder)).unwrap();
        std::fs::write(dir.path().join(folder).join(file), text).unwrap();
    }
    let database = Database::open(&dir.path().join("data"), 1 << 20).unwrap();
    let recorder = Recorder::in_folder(&dir.path().join("data")).unwrap();
    let zones = Zones::new(database, recorder, Handle::current(), Handle::current());
    let mut scan = GameFolder::new(dir.path()).scan();
    adjust(&mut scan);
    zones.apply(&scan);
    (zones, dir)
}

async fn log_in(zones: &Zones) -> Session {
    let mut session = Session::new(zones.clone(), ORIGIN);
    ask(&mut session, json!({ "op": "login", "zone": "inn" })).await;
    session
}

/// Sends a request, and gives its reply.
async fn ask(session: &mut Session, mut request: Json) -> Json {
    request["id"] = 1.into();
    session.receive_text(&request.to_string());
    poll_fn(|cx| {
        ready!(session.poll_ready(cx));
        let events = session.take_unsent();
        let mut events = events.iter().map(|event| serde_json::from_slice::<Json>(event).unwrap());
        events.find(|event| event["re"] == 1).map_or(Poll::Pending, Poll::Ready)
    })
    .await
}

async fn open_room(session: &mut Session, room_type: &str) -> String {
    let reply = ask(session, json!({ "op": "join", "type": room_type, "create": true })).await;
    reply["ok"]["room"].as_str().unwrap().to_owned()
}

/// With one thread, a few turns are all that it takes for every task to finish what it has.
async fn settle() {
    for _ in 0..100 {
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn ten_thousand_rooms_with_timers_leave_no_task_mailbox_or_listing_behind() {
    let (zones, _dir) = start(|_| {});
    let zone = zones.get("inn").unwrap();
    let census = || {
        let (state, tasks) = (zone.state.lock(), Handle::current().metrics().num_alive_tasks());
        (
            tasks,
            state.mailboxes.len(),
            state.directory.rooms().len(),
            state.peers.len(),
            Arc::strong_count(&zone),
        )
    };
    settle().await;
    let at_first = census();

    let mut session = log_in(&zones).await;
    for _ in 0..10_000 {
        let room = open_room(&mut session, "den").await;
        ask(&mut session, json!({ "op": "leave", "room": room })).await;
    }
    drop(session);
    settle().await;
    assert_eq!(census(), at_first);
}

#[tokio::test]
async fn the_meters_keep_what_rooms_and_users_did_after_they_are_gone() {
    let (zones, _dir) = start(|_| {});
    let (zone, mut session) = (zones.get("inn").unwrap(), log_in(&zones).await);
    let room = open_room(&mut session, "mill").await;
    // A room that ticks answers at its next tick.
    ask(&mut session, json!({ "op": "call", "room": room, "cmd": "trip" })).await;
    let used = &zones.version_usage()[0];
    assert_eq!((used.extension.as_str(), used.rooms, used.users), ("mill", 1, 1));
    let traffic = session.peer().traffic();
    drop(session);
    while zone.summary().rooms + zone.summary().users > 0 {
        settle().await;
    }

    let totals = zone.totals();
    assert_eq!((totals.messages_in, totals.messages_out, totals.script_errors), (3, 3, 1));
    assert_eq!((totals.bytes_in, totals.bytes_out), (traffic.bytes_in, traffic.bytes_out));
    assert!(totals.ticks > 0 && totals.handler_calls == totals.ticks + 1);
    assert!(Duration::ZERO < totals.longest_tick && totals.longest_tick <= totals.tick_time);
    assert_eq!(zone.totals(), super::Totals { longest_tick: Duration::ZERO, ..totals });
    let troubles = zones.troubles();
    assert_eq!((troubles.len(), troubles[0].room.to_string(), troubles[0].room_is_open), (1, room, false));
    assert_eq!(zones.version_usage(), []);
}

#[test]
fn a_trouble_passes_with_time_but_a_failed_reload_stays() {
    let (troubles, start, zone) = (Troubles::default(), std::time::Instant::now(), Name::new("inn").unwrap());
    let at = |seconds| start + Duration::from_secs(seconds);
    let note = |room, kind, seconds| {
        let patient = Patient { zone: &zone, room: RoomId(room), name: &"den".into(), extension: None };
        let trouble = Trouble { kind, handler: None, place: None, cause: String::new() };
        troubles.note(patient, Symptom::Trouble(trouble), at(seconds));
    };
    let counts = |seconds| troubles.current(at(seconds)).iter().map(|entry| entry.count).collect::<Vec<_>>();
    note(1, TroubleKind::ReloadFailed, 0);
    note(1, TroubleKind::Overrun, 0);
    note(1, TroubleKind::Overrun, 20);
    assert_eq!((counts(49), counts(50)), (vec![1, 2], vec![1]));
    troubles.room_closed(RoomId(1));
    assert!(counts(50).is_empty());

    (1..20_000).for_each(|room| note(room, TroubleKind::ScriptError, 60));
    assert_eq!(counts(60).len(), 5000);
}

#[tokio::test]
async fn only_test_players_pass_a_closed_door_and_they_are_marked() {
    for (door, code) in [("maintenance = ''", "maintenance"), ("guests = false", "denied")] {
        let config: Arc<ZoneConfig> = toml::from_str(door).unwrap();
        let (zones, _dir) = start(|scan| scan.zones.values_mut().for_each(|zone| zone.clone_from(&config)));
        let login = json!({ "op": "login", "zone": "inn" });
        let mut guest = Session::new(zones.clone(), ORIGIN);
        assert_eq!(ask(&mut guest, login.clone()).await["error"]["code"], code);
        let mut tester = Session::for_testing(zones.clone(), ORIGIN);
        let user = ask(&mut tester, login).await["ok"]["user"]["id"].as_str().unwrap().parse().unwrap();
        assert!(zones.user_row(user).unwrap().is_test);
    }
}

/// A script language with a bug in it.
struct Buggy;

impl Code for Buggy {
    fn language(&self) -> &'static str {
        "buggy"
    }
    fn start(&self, _: &mut dyn Host, _: usize) -> Result<Box<dyn Vm>, Fault> {
        Ok(Box::new(Self))
    }
}

impl Vm for Buggy {
    fn functions(&self) -> BTreeSet<Text> {
        ["cmd_trip".into()].into()
    }
    fn locate(&self, _: &str) -> Fault {
        unreachable!()
    }
    fn call(&mut self, _: &mut dyn Host, _: &str, _: &[Value], _: Option<Export>) -> Result<Value, Fault> {
        panic!("the bug")
    }
    fn evaluate(
        &mut self,
        _: &mut dyn Host,
        _: &str,
        _: innkeep_core::id::Handle,
    ) -> Result<Glimpse, (Fault, Option<usize>)> {
        unreachable!()
    }
    fn peek(&self, _: &Slot, _: &mut dyn FnMut(&dyn Peek)) {}
    fn change(&mut self, _: &Slot, _: &[Key], _: &Change) {}
    fn memory_bytes(&self) -> usize {
        0
    }
    fn touched(&mut self) -> Vec<Slot> {
        Vec::new()
    }
    fn read(&self, _: &Slot, _: &mut Export, _: &Value) -> Option<Result<Value, Unsendable>> {
        None
    }
    fn merge(&mut self, _: &Slot, _: &Value) {}
    fn forget(&mut self, _: &Slot) {}
    fn save(&self) -> (Heap, LeftBehind) {
        Default::default()
    }
    fn save_state(&self) -> (Heap, LeftBehind) {
        Default::default()
    }
    fn restore(&mut self, _: &Heap) -> Result<LeftBehind, String> {
        Ok(LeftBehind::default())
    }
    fn set_memory_limit(&mut self, _: usize) {}
}

fn add_buggy(scan: &mut Scan) {
    let (name, mut budget) = (Name::new("buggy").unwrap(), CpuBudget::new(Throttle::default()));
    let (code, assets, limits) = (Box::new(Buggy), Assets::default(), Limits::default());
    let buggy =
        Extension::try_out(name.clone(), Version([0; 6]), code, assets, limits, &mut budget, Duration::ZERO);
    scan.extensions.insert(name, buggy.unwrap().into());
}

#[tokio::test]
async fn a_panic_answers_its_request_and_closes_that_room_alone() {
    let (zones, _dir) = start(add_buggy);
    let mut session = log_in(&zones).await;
    let (healthy, doomed) = (open_room(&mut session, "den").await, open_room(&mut session, "buggy").await);

    let reply = ask(&mut session, json!({ "op": "call", "room": doomed, "cmd": "trip" })).await;
    assert_eq!(reply["error"]["code"], "script_error");
    settle().await;
    let rooms = ask(&mut session, json!({ "op": "rooms" })).await;
    assert_eq!(
        rooms["ok"].as_array().unwrap().iter().map(|room| &room["id"]).collect::<Vec<_>>(),
        [&json!(healthy)]
    );
    let chat = ask(&mut session, json!({ "op": "chat", "room": healthy, "text": "still here" })).await;
    assert_eq!(chat, json!({ "re": 1, "ok": null }));
}

#[tokio::test]
async fn a_persistent_room_comes_back_from_its_snapshot_after_a_panic() {
    let config =
        "limits.messages_per_second = 100000\nrooms.vault = { extension = 'buggy', persistent = true }";
    let (zones, _dir) = start(|scan| {
        add_buggy(scan);
        scan.zones.values_mut().for_each(|zone| *zone = toml::from_str(config).unwrap());
    });
    let (mut session, join) = (log_in(&zones).await, json!({ "op": "join", "room": "vault" }));
    let room = ask(&mut session, join.clone()).await["ok"]["room"].clone();
    ask(&mut session, json!({ "op": "call", "room": room, "cmd": "trip" })).await;

    let mut other = log_in(&zones).await;
    let seat = loop {
        match ask(&mut other, join.clone()).await {
            reply if reply["error"]["code"] == "script_error" => settle().await,
            reply => break reply,
        }
    };
    assert_eq!(seat["ok"]["room"], room);
}
