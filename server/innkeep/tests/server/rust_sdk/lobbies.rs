//! The Rust client's lists of rooms, ways in, and rooms of its own.

use innkeep_client::{Join, NewRoom, RoomEdit, RoomListing};

use super::tunnel::Tunnel;
use super::*;

const ZONE: &str = r#"
resume_seconds = 600
room_list_ms = 10
[rooms.hall]
extension = "hall"
persistent = true
[rooms.library]
idle_seconds = 1
[room_types.table]
group = "cards"
ownable = true
max_users = 4
max_spectators = 2
public_vars = ["stakes"]
chat_history = 2
"#;

fn start() -> Server {
    let files =
        [("zones/inn.toml", ZONE), ("extensions/hall.lua", "function cmd_save(room) room:save() end")];
    Server::start_with(&files, &["--timeout-seconds", "600"])
}

fn table(title: &str) -> NewRoom {
    NewRoom::of_type("table").title(title)
}

fn titles(rooms: &[RoomListing]) -> Vec<&str> {
    rooms.iter().filter_map(|room| room.title.as_deref()).collect()
}

#[tokio::test]
async fn a_watched_list_follows_rooms_as_they_open_change_and_go() {
    let server = start();
    let [(ann, _), (bob, mut events)] = guests(&server, ["Ann", "Bob"]).await;
    let first = ann.create_room(table("First").vars(json!({ "stakes": 5, "deck": "red" }))).await.unwrap();
    let list = bob.watch_rooms(Some("cards")).await.unwrap();
    let entry = &soon(list.wait_for(|rooms| rooms.len() == 1 && !rooms[0].vars.is_null())).await.unwrap()[0];
    assert_eq!(
        (&entry.owner, entry.max_spectators, entry.vars.parse()),
        (&Some(ann.user().id), 2, Ok(json!({ "stakes": 5 })))
    );

    let second = ann.create_room(table("Second")).await.unwrap();
    first.edit(RoomEdit::new().title("Renamed")).await.unwrap();
    soon(list.wait_for(|rooms| titles(rooms) == ["Renamed", "Second"])).await.unwrap();
    second.edit(RoomEdit::new().hidden(true)).await.unwrap();
    let change = next!(events, Event::Rooms(change) if !change.removed.is_empty() => change);
    assert_eq!((change.group.as_deref(), &*change.removed[0]), (list.group(), second.id()));
    assert_eq!(titles(&list.rooms()), ["Renamed"]);

    bob.unwatch_rooms(Some("cards")).await.unwrap();
    assert_eq!(soon(list.wait_for(|_| false)).await.unwrap_err().code(), "denied");
}

#[tokio::test]
async fn a_watched_list_is_renewed_after_a_crash() {
    let mut server = start();
    let tunnel = Tunnel::to(&server.address).await;
    let (ann, mut events, hall) = seat(&tunnel.url, "Ann", "hall").await;
    hall.call("save", ()).await.unwrap();
    let lost = ann.create_room(table("Lost")).await.unwrap();
    let list = ann.watch_rooms(Some("cards")).await.unwrap();
    tunnel.cut();
    server.restart();
    tunnel.mend(&server.address);

    assert!(next!(events, Event::Resumed { missed } => missed));
    assert_eq!(next!(events, Event::Rooms(change) => change).removed, [lost.id()]);
    ann.create_room(table("New")).await.unwrap();
    soon(list.wait_for(|rooms| titles(rooms) == ["New"])).await.unwrap();
}

#[tokio::test]
async fn a_code_and_a_password_let_a_spectator_in_who_reads_the_history_and_sits_down() {
    let server = start();
    let [(ann, _), (bob, _)] = guests(&server, ["Ann", "Bob"]).await;
    let room = ann.create_room(table("Ours").hidden(true).password("sesame").max_users(2)).await.unwrap();
    for line in ["one", "two", "three"] {
        room.chat(line).await.unwrap();
    }
    let info = room.view().room.clone();
    assert_eq!(
        (info.title(), info.is_hidden(), info.has_password(), info.max_users()),
        (Some("Ours"), true, true, Some(2))
    );

    let by_code = Join::code(&info.code().unwrap().to_lowercase());
    assert_eq!(bob.join(room.id()).await.unwrap_err().code(), "not_found");
    assert_eq!(bob.enter(by_code.clone()).await.unwrap_err().code(), "wrong_password");
    let seat = bob.enter(by_code.password("sesame").spectate()).await.unwrap();
    let history = seat.history();
    assert_eq!(Vec::from_iter(history.iter().map(|line| &*line.text)), ["two", "three"]);
    assert_eq!(
        (&history[0].from, history[0].room.as_deref(), history[0].at.is_some()),
        (&ann.user(), Some(room.id()), true)
    );

    assert!(seat.is_spectating() && !room.is_spectating());
    seat.switch_seat(false).await.unwrap();
    assert!(!seat.is_spectating());
}

#[tokio::test]
async fn an_owner_edits_removes_hands_over_and_closes() {
    let server = start();
    let [(ann, _), (bob, mut bob_events), (cy, mut cy_events)] = guests(&server, ["Ann", "Bob", "Cy"]).await;
    let room = ann.create_room(table("Ours")).await.unwrap();
    let bobs_room = bob.join(room.id()).await.unwrap();
    cy.join(room.id()).await.unwrap();
    assert!(room.is_yours() && !bobs_room.is_yours());
    assert_eq!(bobs_room.close().await.unwrap_err().code(), "denied");

    room.remove_user(&cy.user().id, Some("Too loud")).await.unwrap();
    let left = next!(cy_events, Event::Left(left) => left);
    assert_eq!((left.reason, left.message.as_deref()), (Reason::Kicked, Some("Too loud")));

    room.edit(RoomEdit::new().title("").password("new").locked(true).max_users(3).owner(&bob.user().id))
        .await
        .unwrap();
    let info = room.view().room.clone();
    assert_eq!(
        (info.title(), info.has_password(), info.is_locked(), info.max_users()),
        (None, true, true, Some(3))
    );
    assert_eq!(info.owner(), Some(&*bob.user().id));
    bobs_room.close().await.unwrap();
    assert_eq!(next!(bob_events, Event::Left(left) => left.reason), Reason::Closed);
}

#[tokio::test]
async fn an_idle_player_is_told_why_the_seat_has_ended() {
    let server = start();
    let (_ann, mut events, _) = seat(&url(&server), "Ann", "library").await;
    assert_eq!(next!(events, Event::Left(left) => left.reason), Reason::Idle);
}
