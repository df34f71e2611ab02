//! Voice and video through the Rust client.

use futures_util::future::join_all;
use innkeep_client::{MediaFrame, Publication, Subscription};

use super::stage::{Stage, TRANSPORTS};
use super::*;

const ZONE: &str = r#"
resume_seconds = 600
[limits]
messages_per_second = 10000
[room_types.booth]
extension = "booth"
persistent = true
[room_types.booth.streams.voice]
bytes_per_second = 4000000
"#;

const BOOTH: &str = r#"
function cmd_save(room) room:save() end
function cmd_hush(room, user) user:unpublish("voice") end
"#;

const FILES: [(&str, &str); 2] = [("zones/inn.toml", ZONE), ("extensions/booth.lua", BOOTH)];
const SOUND: [u8; 8000] = [7; 8000];

/// A speaker's and a listener's seat in a new room.
async fn booth(stage: &Stage, transport: Transport) -> [(Client, Events, Room); 2] {
    let connect = || stage.guest().transports([transport]).connect();
    let ((ann, anns), (bob, bobs)) = (connect().await.unwrap(), connect().await.unwrap());
    let room = ann.create("booth").await.unwrap();
    let seat = bob.join(room.id()).await.unwrap();
    [(ann, anns, room), (bob, bobs, seat)]
}

/// Any frame may be dropped, so it speaks until one of this time is heard.
async fn hear(voice: &Publication, ears: &mut Subscription, time: u64) -> MediaFrame {
    insist(|| _ = voice.send(time, true, &SOUND).unwrap(), async {
        loop {
            let frame = ears.next().await.expect("the subscription ended");
            if frame.time == time {
                break frame;
            }
        }
    })
    .await
}

#[tokio::test]
async fn frames_keep_coming_on_every_transport() {
    let stage = Stage::new(&FILES, 0.0).await;
    join_all(TRANSPORTS.map(async |transport| {
        let [(ann, _, room), (_, _, seat)] = booth(&stage, transport).await;
        let mut ears = seat.subscribe("voice").await.unwrap();
        let voice = room.publish("voice", json!({ "codec": "opus" })).await.unwrap();
        let id = ann.user().id;
        let view = soon(seat.wait_for(|view| view.streams.info("voice", &id).is_some())).await.unwrap();
        assert!(
            view.streams
                .publishers("voice")
                .map(|(id, info)| (id, &info["codec"]))
                .eq([(&id, &"opus".into())])
        );

        // More, and for longer, than either side goes on for without answers to its marks.
        let (start, mut time) = (std::time::Instant::now(), 0);
        while time < 40 || start.elapsed().as_secs() < 1 {
            time += 1;
            let frame = hear(&voice, &mut ears, time).await;
            assert_eq!((&*frame.room, &*frame.stream, &frame.from), (room.id(), "voice", &id));
            assert!(frame.key && frame.data == SOUND);
        }

        room.unpublish("voice").await.unwrap();
        assert_eq!(voice.send(0, true, &[]).unwrap_err().code(), "denied");
        soon(seat.wait_for(|view| view.streams.publishers("voice").count() == 0)).await.unwrap();
        seat.unsubscribe("voice").await.unwrap();
        while soon(ears.next()).await.is_some() {}
    }))
    .await;
}

#[tokio::test]
async fn a_stream_can_be_refused_replaced_and_ended() {
    let stage = Stage::new(&FILES, 0.0).await;
    let [(ann, _, room), (_, _, seat)] = booth(&stage, Transport::Ws).await;
    assert_eq!(room.publish("camera", ()).await.unwrap_err().code(), "not_found");
    assert_eq!(room.subscribe("camera").await.unwrap_err().code(), "not_found");

    let voice = room.publish("voice", ()).await.unwrap();
    let mut earlier = seat.subscribe("voice").await.unwrap();
    let mut ears = seat.subscribe_to("voice", [ann.user().id]).await.unwrap();
    assert_eq!(soon(earlier.next()).await, None);
    assert_eq!(
        voice.send(1, true, &[0; 65_537]).unwrap_err().message(),
        "this message is 65537 bytes, and the zone takes 65536 at most"
    );
    assert_eq!(voice.send(2, false, &SOUND), Ok(false), "it builds on one that was dropped");
    hear(&voice, &mut ears, 3).await;

    assert!(voice.is_active());
    room.call("hush", ()).await.unwrap();
    assert!(!voice.is_active());
    seat.leave().await.unwrap();
    while soon(ears.next()).await.is_some() {}
}

#[tokio::test]
async fn streams_last_through_a_drop_and_are_asked_for_again_after_a_crash() {
    let mut stage = Stage::new(&FILES, 0.0).await;
    let [(_, mut anns, room), (_, mut bobs, seat)] = booth(&stage, Transport::Tcp).await;
    let voice = room.publish("voice", ()).await.unwrap();
    let mut ears = seat.subscribe("voice").await.unwrap();
    room.call("save", ()).await.unwrap();
    for missed in [false, true] {
        if missed {
            stage.allow(&[]);
            stage.game.cut();
            stage.server.restart();
        }
        stage.allow(&[Transport::Tcp]);
        for events in [&mut anns, &mut bobs] {
            assert_eq!(next!(events, Event::Resumed { missed } => missed), missed);
        }
        hear(&voice, &mut ears, missed.into()).await;
    }
}

#[tokio::test]
async fn a_stream_is_renewed_though_a_change_made_during_the_outage_is_refused() {
    let mut stage = Stage::new(&FILES, 0.0).await;
    let [(_, mut anns, room), (_, _, seat)] = booth(&stage, Transport::Tcp).await;
    let voice = room.publish("voice", ()).await.unwrap();
    let mut ears = seat.subscribe("voice").await.unwrap();
    room.call("save", ()).await.unwrap();
    stage.allow(&[]);
    stage.game.cut();
    stage.server.restart();
    next!(anns, Event::Reconnecting(cause) => cause);
    let change = room.publish("voice", json!({ "codec": "x".repeat(2000) }));
    stage.allow(&[Transport::Tcp]);
    assert_eq!(soon(change).await.unwrap_err().code(), "too_large");
    hear(&voice, &mut ears, 1).await;
}
