//! A stop by signal, and the start after it.

use super::*;

#[tokio::test]
async fn play_goes_on_with_no_message_lost_or_repeated() {
    const CALLS: i64 = 600;
    for script in BOTH {
        let mut server = start(script);
        let (mut ann, room) = seat(&server, "Ann", "match").await;
        let (mut bob, _) = seat(&server, "Bob", "match").await;
        // Her join is the first request of her count.
        let mut taken = 0;
        for stop_after in [CALLS / 3, 2 * CALLS / 3, CALLS] {
            for n in taken..stop_after {
                ann.send(json!({ "op": "call", "id": 1000 + n, "room": room, "cmd": "count" })).await;
            }
            assert!(server.stop("TERM").success());
            assert!(!has_logged(&server, "is out") && !has_logged(&server, "closed after"));
            server.restart();
            taken = ann.resume(&server.address).await.unwrap()["received"].as_i64().unwrap() - 1;
        }
        for n in taken..CALLS {
            ann.send(json!({ "op": "call", "id": 1000 + n, "room": room, "cmd": "count" })).await;
        }
        bob.resume(&server.address).await.unwrap();

        let mut lives = Vec::new();
        assert_eq!(call(&mut ann, &room, "count").await, CALLS + 1);
        for client in [&mut ann, &mut bob] {
            lives.push(life(client, &room).await);
            let counts = client.passed.iter().filter_map(|message| message["data"].as_i64());
            assert_eq!(Vec::from_iter(counts), Vec::from_iter(1..=CALLS + 1));
        }
        let replies = ann.passed.iter().filter_map(|message| message["ok"].as_i64());
        assert_eq!(Vec::from_iter(replies), Vec::from_iter(1..=CALLS));
        let life = "create restore drop drop resume restore drop resume restore drop resume resume";
        assert_eq!(lives, [life, life]);
    }
}

#[tokio::test]
async fn a_changed_script_takes_over_and_room_time_has_stood_still() {
    for (file, text) in BOTH {
        let (mut server, began) = (start((file, text)), Instant::now());
        let (mut ann, room) = seat(&server, "Ann", "match").await;
        let before = call(&mut ann, &room, "now").await.as_f64().unwrap();
        assert!(server.stop("INT").success());
        assert_eq!(ann.bye().await, "shutting_down");
        let ran = began.elapsed();

        // Another server's life is the time for which this one is down.
        assert!(start((file, text)).stop("TERM").success());
        server.game.write(file, text.replace("+= 1", "+= 10"));
        let began = Instant::now();
        server.restart();
        ann.resume(&server.address).await.unwrap();
        let after = call(&mut ann, &room, "now").await.as_f64().unwrap();
        assert!(before <= after && after <= (ran + began.elapsed()).as_secs_f64(), "{before}, {after}");
        assert_eq!(call(&mut ann, &room, "count").await, 10);
        assert_eq!(life(&mut ann, &room).await, "create reload restore drop resume");
    }
}

#[tokio::test]
async fn a_room_waits_on_disk_for_its_broken_script_to_be_mended() {
    for (file, text) in BOTH {
        let mut server = start((file, text));
        let (mut ann, room) = seat(&server, "Ann", "match").await;
        call(&mut ann, &room, "count").await;
        assert!(server.stop("TERM").success());
        server.game.write(file, "((");
        server.restart();
        ann.resume(&server.address).await.unwrap();
        assert_eq!(ann.event("left").await["reason"], "closed");
        assert_eq!(problems(&server), ["broken_file", "room_stranded"]);
        assert_eq!(ann.refused(json!({ "op": "join", "room": room })).await, "script_error");
        assert_eq!(read(&server, &format!("/api/rooms/{room}"))["code"], "room_stranded");

        // This one loads, but will not take the room.
        server.game.write(file, text.replace("note(room, \"reload\")", "fail(\"old\", \"Too old\")"));
        server.wait_for_log("its script will not take it");
        server.game.write(file, text);
        assert_eq!(ann.event("joined").await["room"], room);
        assert_eq!(call(&mut ann, &room, "count").await, 2);
        assert_eq!(problems(&server), [""; 0]);
    }
}

#[tokio::test]
async fn the_zones_script_keeps_its_state_and_players_outlast_its_being_broken() {
    let gate = "function on_start(zone) zone.state.logins = 0 end\n\
                function on_login(zone, user) zone.state.logins += 1; user.profile.rank = zone.state.logins end\n\
                function cmd_logins(zone) return zone.state.logins end";
    let zone = format!("extension = 'gate'\n{ZONE}");
    let mut server = Server::start(&[("zones/inn.toml", &zone), ("extensions/gate.lua", gate), IN_LUA]);
    let (mut ann, room) = seat(&server, "Ann", "match").await;
    assert!(server.stop("TERM").success());
    server.game.write("extensions/gate.lua", "((");
    server.restart();
    ann.resume(&server.address).await.unwrap();
    assert_eq!(call(&mut ann, &room, "count").await, 1);

    server.game.write("extensions/gate.lua", gate);
    read_until(&server, "/api/problems", |problems| *problems == json!([]));
    restart_cleanly(&mut server);
    ann.resume(&server.address).await.unwrap();
    seat(&server, "Bob", "match").await;
    assert_eq!(ann.ok(json!({ "op": "call", "cmd": "logins" })).await, 2);
    let second = ann.join(json!({ "type": "match", "create": true })).await;
    assert_eq!(ann.views[&second]["users"][&ann.user_id]["profile"], json!({ "rank": 1 }));
}

#[tokio::test]
async fn rooms_that_post_and_move_for_ever_stop_all_the_same_and_carry_on() {
    let rally = r#"
        function cmd_serve(room, user)
          room:post("there", "ball", 1)
          user:move_to("nowhere")
        end
        function on_move_failed(room, user) user:move_to("nowhere") end
        function on_post(room, name, n, from)
          if room.state.last and n ~= room.state.last + 2 then room.vars.broken = true end
          room.state.last = n
          if room.state.is_back then room.vars.carried_on = true end
          room:post(from, "ball", n + 1)
        end
        function on_restore(room) room.state.is_back = true end"#;
    let zone = "rooms.here.extension = 'rally'\nrooms.there.extension = 'rally'\nlimits.handler_ms = 5000";
    let mut server = Server::start(&[("zones/inn.toml", zone), ("extensions/rally.lua", rally)]);
    let mut ann = server.login("inn", "Ann").await;
    let room = ann.join(json!({ "room": "here" })).await;
    call(&mut ann, &room, "serve").await;
    assert!(server.stop("TERM").success());
    assert!(has_logged(&server, "zone saved") && !has_logged(&server, "still busy"));
    server.restart();
    ann.resume(&server.address).await.unwrap();
    let view = ann.wait_for_view(&room, |view| view["vars"]["carried_on"] == true).await;
    assert_eq!(view["vars"], json!({ "carried_on": true }));
}

#[tokio::test]
async fn a_match_whose_type_has_gone_by_the_next_start_is_closed_by_its_script() {
    for script in BOTH {
        let mut server = start(script);
        let (mut ann, room) = seat(&server, "Ann", "match").await;
        assert!(server.stop("TERM").success());
        server.game.write("zones/inn.toml", "");
        server.restart();
        ann.resume(&server.address).await.unwrap();
        let left = ann.event("left").await;
        assert_eq!([&left["room"], &left["reason"]], [&room, "closed"]);
        server.wait_for_log("Ann is out: closed");
        server.wait_for_log("closed after");

        server.game.write("zones/inn.toml", ZONE);
        restart_cleanly(&mut server);
        assert_eq!(read(&server, &format!("/api/rooms/{room}"))["code"], "not_found");
    }
}
