//! What no client can see or cause: what closed rooms leave behind, and a panic inside one.

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use innkeep_core::api::Host;
use innkeep_core::config::{Limits, Name};
use innkeep_core::extension::{Assets, Code, Extension, Heap, LeftBehind, Slot, Version, Vm};
use innkeep_core::fault::Fault;
use innkeep_core::protocol::Dialect;
use innkeep_core::value::{Export, Text, Unsendable, Value};
use innkeep_store::Database;
use serde_json::{Value as Json, json};
use tempfile::TempDir;
use tokio::runtime::Handle;

use super::Zones;
use crate::budget::{CpuBudget, Throttle};
use crate::folder::{GameFolder, Scan};
use crate::session::Session;

/// The zone `inn` with the room type `den`, all on the test's own thread.
fn start(adjust: impl FnOnce(&mut Scan)) -> (Zones, TempDir) {
    let dir = tempfile::tempdir().unwrap();
    let files = [
        ("zones", "inn.toml", "auto_types = true\n[limits]\nmessages_per_second = 100000"),
        ("extensions", "den.rhai", "fn on_create(room) { room.every(60, \"on_create\"); }"),
    ];
    for (folder, file, text) in files {
        std::fs::create_dir(dir.path().join(folder)).unwrap();
        std::fs::write(dir.path().join(folder).join(file), text).unwrap();
    }
    let database = Database::open(&dir.path().join("data"), 1 << 20).unwrap();
    let zones = Zones::new(database, Handle::current(), Handle::current());
    let mut scan = GameFolder::new(dir.path()).scan();
    adjust(&mut scan);
    zones.apply(&scan);
    (zones, dir)
}

async fn log_in(zones: &Zones) -> Session {
    let mut session = Session::new(zones.clone(), Dialect::Json, ([127, 0, 0, 1], 1).into());
    ask(&mut session, json!({ "op": "login", "zone": "inn" })).await;
    session
}

/// Sends a request, and gives its reply.
async fn ask(session: &mut Session, mut request: Json) -> Json {
    request["id"] = 1.into();
    session.receive_text(&request.to_string());
    poll_fn(|cx| {
        ready!(session.poll_ready(cx));
        let events = session.peer().take_unsent();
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

/// A script language with a bug in it.
struct Buggy;

impl Code for Buggy {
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
    fn touched(&mut self) -> Vec<Slot> {
        Vec::new()
    }
    fn read(&self, _: &Slot, _: &mut Export, _: &Value) -> Option<Result<Value, Unsendable>> {
        None
    }
    fn merge(&mut self, _: &Slot, _: &Value) {}
    fn forget(&mut self, _: &Slot) {}
    fn save(&self) -> (Heap, LeftBehind) {
        unreachable!()
    }
    fn restore(&mut self, _: &Heap) -> Result<LeftBehind, String> {
        unreachable!()
    }
    fn set_memory_limit(&mut self, _: usize) {}
}

#[tokio::test]
async fn a_panic_answers_its_request_and_closes_that_room_alone() {
    let (zones, _dir) = start(|scan| {
        let (name, mut budget) = (Name::new("buggy").unwrap(), CpuBudget::new(Throttle::default()));
        let (code, assets, limits) = (Box::new(Buggy), Assets::default(), Limits::default());
        let buggy = Extension::try_out(
            name.clone(),
            Version([0; 6]),
            code,
            assets,
            limits,
            &mut budget,
            Duration::ZERO,
        );
        scan.extensions.insert(name, buggy.unwrap().into());
    });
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
