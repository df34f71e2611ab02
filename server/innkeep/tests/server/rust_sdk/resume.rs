//! The Rust client through cut links, restarts and takeovers.

use super::tunnel::{Tunnel, Way};
use super::*;

async fn wait_for_steps(room: &Room, steps: i64) {
    soon(room.wait_for(|view| view.vars["steps"] == steps)).await.unwrap();
}

#[tokio::test]
async fn nothing_is_lost_or_doubled_wherever_the_link_is_cut() {
    let server = start();
    let tunnel = Tunnel::to(&server.address).await;
    let (ann, mut events, room) = seat(&tunnel.url, "Ann", "hall").await;
    let (_, _, bobs_room) = seat(&url(&server), "Bob", "hall").await;
    for round in 0..4 {
        let before = 4 * round;
        tunnel.lose(Way::Down);
        let unanswered = room.call("step", ());
        wait_for_steps(&bobs_room, before + 1).await;
        tunnel.lose(Way::Up);
        let lost = room.call("step", ());
        bobs_room.call("step", ()).await.unwrap();
        tunnel.cut();
        next!(events, Event::Reconnecting(_));
        let waiting = room.call("step", ());
        assert_eq!((ann.state(), room.input(())), (State::Reconnecting, Ok(None)));

        tunnel.mend(&server.address);
        assert_eq!(soon(events.next()).await, Some(Event::Resumed { missed: false }));
        for (reply, step) in [(unanswered, 1), (lost, 3), (waiting, 4)] {
            assert_eq!(soon(reply).await.unwrap(), before + step);
        }
        for step in 1..=4 {
            assert_eq!(next!(events, Event::Message(message) => message.data), before + step);
        }
    }
    assert_eq!(room.call("step", ()).await.unwrap(), 17);
    assert_eq!(next!(events, Event::Message(message) => message.data), 17);
    assert_is_current(&server, &room).await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_clean_restart_loses_nothing() {
    let mut server = start();
    let tunnel = Tunnel::to(&server.address).await;
    let (_, mut events, room) = seat(&tunnel.url, "Ann", "hall").await;
    let (_, _, bobs_room) = seat(&url(&server), "Bob", "hall").await;
    room.call("step", ()).await.unwrap();
    tunnel.lose(Way::Down);
    let unanswered = room.call("step", ());
    wait_for_steps(&bobs_room, 2).await;
    drop(bobs_room);
    tunnel.cut();
    next!(events, Event::Reconnecting(_));

    let server = tokio::task::spawn_blocking(|| {
        server.stop("TERM");
        server.restart();
        server
    });
    let server = server.await.unwrap();
    tunnel.mend(&server.address);
    assert!(!next!(events, Event::Resumed { missed } => missed));
    assert_eq!(soon(unanswered).await.unwrap(), 2);
    assert_eq!(room.call("step", ()).await.unwrap(), 3);
    assert_is_current(&server, &room).await;
}

#[tokio::test]
async fn after_a_crash_views_are_renewed_and_a_call_of_unknown_fate_is_not_repeated() {
    let mut server = start();
    let tunnel = Tunnel::to(&server.address).await;
    let (ann, mut events, room) = seat(&tunnel.url, "Ann", "hall").await;
    let lobby = ann.join("lobby").await.unwrap();
    let (_, _, bobs_room) = seat(&url(&server), "Bob", "hall").await;
    room.call("step", ()).await.unwrap();
    tunnel.lose(Way::Down);
    let unanswered = room.call("step", ());
    wait_for_steps(&bobs_room, 2).await;
    drop(bobs_room);
    assert_eq!((room.input(json!({})), room.view().ack), (Ok(Some(1)), 0));
    tunnel.cut();
    next!(events, Event::Reconnecting(_));
    server.restart();
    let waiting = room.call("step", ());

    tunnel.mend(&server.address);
    assert!(next!(events, Event::Resumed { missed } => missed));
    let left = next!(events, Event::Left(left) => left);
    assert_eq!((&*left.room, left.reason, lobby.is_seated()), (lobby.id(), Reason::Lost, false));
    assert_eq!(unanswered.await.unwrap_err().code(), "outcome_unknown");
    assert_eq!(soon(waiting).await.unwrap(), 3);
    let renewal = next!(events, Event::Changed(change) => change);
    assert!(renewal.patch["vars"]["steps"].as_i64() >= Some(2) && !renewal.entities_removed.is_empty());
    assert_eq!(room.view().ack, 1);

    // The counts have begun again, and serve for the next resume.
    tunnel.cut();
    tunnel.mend(&server.address);
    assert!(!next!(events, Event::Resumed { missed } => missed));
    assert_eq!(room.call("step", ()).await.unwrap(), 4);
    assert_is_current(&server, &room).await;
}

#[tokio::test]
async fn when_the_login_is_over_each_request_says_whether_it_may_have_run() {
    let mut server = start();
    let tunnel = Tunnel::to(&server.address).await;
    let (ann, mut events, room) = seat(&tunnel.url, "Ann", "lobby").await;
    tunnel.lose(Way::Up);
    let sent = room.chat("One");
    tunnel.cut();
    next!(events, Event::Reconnecting(_));
    let unsent = room.chat("Two");
    server.restart();
    tunnel.mend(&server.address);

    assert_eq!(next!(events, Event::Left(left) => left.reason), Reason::Disconnected);
    assert_eq!(next!(events, Event::Closed(cause) => cause).unwrap().code(), "resume_expired");
    assert_eq!(sent.await.unwrap_err().code(), "outcome_unknown");
    assert_eq!((unsent.await.unwrap_err().code(), ann.state()), ("disconnected", State::Closed));
}

#[tokio::test]
async fn closing_does_not_wait_for_a_link() {
    let server = start();
    let tunnel = Tunnel::to(&server.address).await;
    let (ann, mut events, _) = seat(&tunnel.url, "Ann", "lobby").await;
    tunnel.cut();
    next!(events, Event::Reconnecting(_));
    soon(ann.close()).await;
    assert_eq!(next!(events, Event::Closed(cause) => cause), None);
}

#[tokio::test]
async fn a_token_takes_a_login_over_with_its_seats() {
    let server = start();
    let url = url(&server);
    let (first, mut first_events, room) = seat(&url, "Ann", "hall").await;
    room.call("step", ()).await.unwrap();

    let (second, mut events) = guest(&url, "Ann").resume_token(first.resume_token()).connect().await.unwrap();
    assert_eq!((second.user(), &second.rooms()[0].view().vars), (first.user(), &room.view().vars));
    assert_eq!(events.try_next(), Some(Event::Joined { room: room.id().into() }));
    assert_eq!(next!(first_events, Event::Closed(cause) => cause).unwrap().code(), "replaced");

    // A client that is dropped still sends what it was given, and leaves its login behind.
    second.rooms()[0].send("step", ()).unwrap();
    drop(second);
    assert_eq!(next!(events, Event::Closed(cause) => cause), None);
    let (_, _, bobs_room) = seat(&url, "Bob", "hall").await;
    wait_for_steps(&bobs_room, 2).await;
    let (third, _) = guest(&url, "Ann").resume_token(first.resume_token()).connect().await.unwrap();
    assert_eq!(third.user(), first.user());

    third.close().await;
    let (fourth, _) = guest(&url, "Ann").resume_token(first.resume_token()).connect().await.unwrap();
    assert!(fourth.user().id != first.user().id && fourth.rooms().is_empty());
}
