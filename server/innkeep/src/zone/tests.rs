//! What no client can see: that closed rooms leave no task or entry behind.

use std::sync::Arc;

use innkeep_core::protocol::Dialect;
use innkeep_store::Database;
use serde_json::{Value, json};
use tokio::runtime::Handle;

use super::Zones;
use crate::folder::GameFolder;
use crate::session::Session;

/// Sends a request, and gives the `ok` of its reply.
async fn ask(session: &mut Session, mut request: Value) -> Value {
    request["id"] = 1.into();
    session.receive_text(&request.to_string());
    std::future::poll_fn(|cx| {
        std::task::ready!(session.poll_ready(cx));
        let events = session.peer().take_unsent();
        let reply = events
            .iter()
            .map(|event| serde_json::from_slice::<Value>(event).unwrap())
            .find(|event| event["re"] == 1);
        reply.map_or(std::task::Poll::Pending, |reply| {
            std::task::Poll::Ready(reply.get("ok").expect("it succeeds").clone())
        })
    })
    .await
}

#[tokio::test]
async fn ten_thousand_rooms_with_timers_leave_no_task_mailbox_or_listing_behind() {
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
    zones.apply(&GameFolder::new(dir.path()).scan());
    let zone = zones.get("inn").unwrap();
    let census = || {
        let state = zone.state.lock();
        let tasks = Handle::current().metrics().num_alive_tasks();
        (
            tasks,
            state.mailboxes.len(),
            state.directory.rooms().len(),
            state.peers.len(),
            Arc::strong_count(&zone),
        )
    };
    let at_first = census();

    let mut session = Session::new(zones.clone(), Dialect::Json, ([127, 0, 0, 1], 1).into());
    ask(&mut session, json!({ "op": "login", "zone": "inn" })).await;
    for _ in 0..10_000 {
        let joined = ask(&mut session, json!({ "op": "join", "type": "den", "create": true })).await;
        ask(&mut session, json!({ "op": "leave", "room": joined["room"] })).await;
    }
    drop(session);
    // All of it runs on this thread, so a few turns are all that the last room and the logout need.
    for _ in 0..100 {
        tokio::task::yield_now().await;
    }
    assert_eq!(census(), at_first);
}
