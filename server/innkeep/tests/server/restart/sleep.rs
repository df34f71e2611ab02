//! Empty persistent rooms on disk, and all that wakes them.

use super::*;

/// Leaves the room, which nobody else is in.
async fn put_to_sleep(server: &Server, client: &mut Client, room: &str) {
    client.ok(json!({ "op": "leave", "room": room })).await;
    wait_until_asleep(server, room);
}

fn wait_until_asleep(server: &Server, room: &str) {
    let is_there = |rooms: &Value| rooms["items"].as_array().unwrap().iter().any(|row| row["id"] == room);
    read_until(server, "/api/rooms?asleep=true", is_there);
}

#[tokio::test]
async fn a_sleeping_room_stays_listed_and_wakes_for_a_post_a_join_or_its_closing() {
    for script in BOTH {
        let mut server = start(script);
        let (mut ann, plot) = seat(&server, "Ann", "plot").await;
        let post_office = ann.join(json!({ "type": "match" })).await;
        call(&mut ann, &plot, "count").await;
        put_to_sleep(&server, &mut ann, &plot).await;
        assert_eq!(ann.ok(json!({ "op": "rooms", "type": "plot" })).await[0]["id"], plot);
        assert_eq!(read(&server, &format!("/api/rooms/{plot}"))["code"], "room_asleep");

        ann.call(&post_office, "post", json!({ "to": plot })).await.unwrap();
        server.wait_for_log("got letter");
        wait_until_asleep(&server, &plot);

        server.restart();
        let (mut ann, again) = seat(&server, "Ann", "plot").await;
        assert_eq!((&again, call(&mut ann, &plot, "count").await), (&plot, json!(2)));
        assert_eq!(life(&mut ann, &plot).await, "create left restore letter restore");

        put_to_sleep(&server, &mut ann, &plot).await;
        server.admin("POST", &format!("/api/rooms/{plot}/close"), Value::Null);
        server.wait_for_log("closed after create left restore letter restore left restore");
        read_until(&server, "/api/rooms?type=plot", |rooms| rooms["total"] == 0);
        server.restart();
        assert_eq!(read(&server, "/api/rooms?type=plot")["total"], 0);
    }
}

#[tokio::test]
async fn a_timer_wakes_its_room_also_after_a_restart() {
    let mut server = start(IN_LUA);
    let (mut ann, plot) = seat(&server, "Ann", "plot").await;
    let younger = ann.join(json!({ "type": "match" })).await;
    for seconds in [3, 7] {
        ann.call(&plot, "alarm", json!({ "seconds": seconds })).await.unwrap();
    }
    put_to_sleep(&server, &mut ann, &plot).await;
    server.wait_for_log("rang at");
    wait_until_asleep(&server, &plot);
    let rings = |server: &Server| server.lines().iter().filter(|line| line.contains("rang at")).count();
    assert!(server.stop("TERM").success());
    let rung = rings(&server);
    server.restart();
    // On a slow machine both have rung by now.
    (rung..2).for_each(|_| drop(server.wait_for_log("rang at")));

    ann.resume(&server.address).await.unwrap();
    let awake = call(&mut ann, &younger, "now").await.as_f64();
    ann.join(json!({ "room": plot })).await;
    assert!(call(&mut ann, &plot, "now").await.as_f64() > awake, "time has passed it by");
    assert_eq!(rung + rings(&server), 2);
}

#[tokio::test]
async fn an_operator_wakes_a_room_to_look_at_it_or_by_changing_it() {
    let server = start(IN_LUA);
    let (mut ann, vault) = seat(&server, "Ann", "vault").await;
    let plot = ann.join(json!({ "type": "plot" })).await;
    ann.ok(json!({ "op": "leave", "room": plot })).await;
    put_to_sleep(&server, &mut ann, &vault).await;
    wait_until_asleep(&server, &plot);

    assert_eq!(server.admin("POST", &format!("/api/rooms/{vault}/wake"), Value::Null).status(), 204);
    let seen = read(&server, &format!("/api/rooms/{vault}"));
    assert_eq!([&seen["persistent"], &seen["asleep"], &seen["recorded"]], [true, false, false]);

    let edit = json!({ "path": ["life"], "value": "edited" });
    let edited = server.admin("PUT", &format!("/api/rooms/{plot}/vars"), edit);
    assert!(edited.status().is_success(), "{}", edited.body());
    ann.join(json!({ "room": plot })).await;
    assert_eq!(life(&mut ann, &plot).await, "edited");
}

#[tokio::test]
async fn a_persistent_room_outlives_its_entry_and_its_zone() {
    let mut server = start(IN_LUA);
    let without_entries = ZONE.replace("persistent = true", "enabled = false");
    let mut rooms = Vec::new();
    for place in ["vault", "plot"] {
        let (mut client, room) = seat(&server, place, place).await;
        call(&mut client, &room, "count").await;
        rooms.push((client, room));
    }
    let change = |server: &Server, text: &str| {
        server.game.write("zones/inn.toml", text);
        assert!(server.admin("POST", "/api/reload", Value::Null).status().is_success());
    };

    change(&server, &without_entries);
    assert_eq!(rooms[0].0.event("left").await["reason"], "closed");
    let (gardener, plot) = &mut rooms[1];
    gardener.ok(json!({ "op": "leave", "room": plot })).await;
    read_until(&server, "/api/rooms", |rooms| rooms["total"] == 0);
    assert!(!has_logged(&server, "closed after"));
    restart_cleanly(&mut server);

    for (count, gone) in [(2, format!("enabled = false\n{ZONE}")), (3, without_entries)] {
        change(&server, ZONE);
        read_until(&server, "/api/rooms", |rooms| rooms["total"] == 2);
        for (_, room) in &rooms {
            let (mut client, _) = seat(&server, &format!("{count} {room}"), room).await;
            assert_eq!(call(&mut client, room, "count").await, count);
        }
        change(&server, &gone);
    }
    assert!(!has_logged(&server, "closed after"));
}

#[tokio::test]
async fn turning_persistence_on_puts_an_empty_room_to_sleep_and_turning_it_off_closes_one() {
    let fleeting = ZONE.replace("persistent = true", "");
    let server = Server::start(&[("zones/inn.toml", &fleeting), IN_LUA]);
    server.game.write("zones/inn.toml", ZONE);
    read_until(&server, "/api/rooms?asleep=true", |rooms| rooms["total"] == 1);
    let (mut ann, plot) = seat(&server, "Ann", "plot").await;
    put_to_sleep(&server, &mut ann, &plot).await;

    server.game.write("zones/inn.toml", fleeting);
    server.wait_for_log("closed after create left restore");
    let rooms = read_until(&server, "/api/rooms", |rooms| rooms["total"] == 1);
    assert_eq!([&rooms["items"][0]["persistent"], &rooms["items"][0]["asleep"]], [false, false]);
}
