//! Media streams and unreliable messages, as scripts steer them.

use serde_json::{Value as Json, json};

use crate::api::Case;
use crate::cases::cases;
use crate::harness::Game;

const PEOPLE: [&str; 3] = ["Ann", "Bob", "Cy"];

fn tune(game: &mut Game, name: &str, op: &str, stream: &str) -> Json {
    game.join(name, "hall");
    game.request(name, json!({"op": op, "stream": stream}))
}

/// Who gets Ann's frames of this stream.
fn hearers(game: &mut Game, stream: &str) -> Vec<&'static str> {
    let (ann, routes) = (game.user("Ann"), game.room_of("Ann").routes());
    let route = routes.iter().find(|route| route.from == ann && route.stream == stream);
    PEOPLE.into_iter().filter(|name| route.is_some_and(|route| route.to.contains(&game.user(name)))).collect()
}

cases! {
    a_script_refuses_and_ends_streams {
        lua: "
            function on_publish(room, user, stream, info) if info.loud then fail('too_loud', stream) end end
            function on_subscribe(room, user, stream) if user.name == 'Cy' then fail('not_you', stream) end end
            function cmd_run(room, user)
              local before = #room:publishers('voice')
              user:unpublish('voice')
              return { before, room:publishers('voice')[1].name }
            end",
        rhai: r#"
            fn on_publish(room, user, stream, info) { if info.loud == true { fail("too_loud", stream); } }
            fn on_subscribe(room, user, stream) { if user.name == "Cy" { fail("not_you", stream); } }
            fn cmd_run(room, user) {
                let before = room.publishers("voice").len();
                user.unpublish("voice");
                [before, room.publishers("voice")[0].name]
            }"#,
        play: |game| {
            let loud = game.request("Ann", json!({"op": "publish", "stream": "voice", "info": {"loud": true}}));
            let published = PEOPLE.map(|name| tune(game, name, "publish", "voice"));
            let refusals = [tune(game, "Cy", "subscribe", "voice"), tune(game, "Cy", "subscribe", "vioce")];
            json!([loud, published, refusals, game.ask("run"), game.view("Cy")["streams"]])
        },
        gives: [
            {"error": "too_loud: voice"},
            [null, null, {"error": "list_full: that stream has 2 publishers already"}],
            [
                {"error": "not_you: voice"},
                {"error": "not_found: the zone file gives this room no stream \"vioce\"; did you mean `voice`?"},
            ],
            [2, "Bob"],
            {"voice": {"<Bob>": {}}},
        ],
    }
    audiences_teams_and_wishes_narrow_who_hears {
        lua: "
            function cmd_narrow(room, user) user:set_audience('voice', { room:users()[2] }) end
            function cmd_widen(room, user) user:set_audience('voice') end
            function cmd_side(room, user) user.team = 'red' end",
        rhai: r#"
            fn cmd_narrow(room, user) { user.set_audience("voice", [room.users()[1]]); }
            fn cmd_widen(room, user) { user.set_audience("voice"); }
            fn cmd_side(room, user) { user.team = "red"; }"#,
        play: |game| {
            for stream in ["voice", "squad"] {
                PEOPLE.iter().for_each(|name| drop(tune(game, name, "subscribe", stream)));
                tune(game, "Ann", "publish", stream);
            }
            let mut heard = vec![hearers(game, "squad")];
            for (name, cmd, stream) in [("Ann", "narrow", "voice"), ("Ann", "widen", "voice"), ("Ann", "side", "squad"), ("Cy", "side", "squad")] {
                let edition = game.room_of("Ann").routes_edition();
                game.call(name, cmd, json!({}));
                assert_ne!(game.room_of("Ann").routes_edition(), edition);
                heard.push(hearers(game, stream));
            }
            game.request("Bob", json!({"op": "subscribe", "stream": "voice", "users": [game.user("Cy")]}));
            heard.push(hearers(game, "voice"));
            game.leave("Ann");
            json!([heard, game.view("Bob").get("streams")])
        },
        gives: [[[], ["Bob"], ["Bob", "Cy"], [], ["Cy"], ["Cy"]], null],
    }
    an_unreliable_message_is_an_ordinary_one_where_there_are_no_datagrams {
        lua: "room:broadcast('spark', 1, { unreliable = true }) user:send('spark', 2, { unreliable = true })",
        rhai: r#"room.broadcast("spark", 1, #{ unreliable: true }); user.send("spark", 2, #{ unreliable: true });"#,
        play: |game| json!([game.ask("run"), game.heard("Ann")]),
        gives: [null, [["spark", 1], ["spark", 2]]],
    }
}

#[test]
fn a_stream_ends_when_the_zone_file_loses_it() {
    let mut game = Game::with_ann("[rooms.hall.streams.voice]", &[]);
    tune(&mut game, "Ann", "publish", "voice");
    assert_eq!(game.view("Ann")["streams"], json!({"voice": {"<Ann>": {}}}));
    game.configure("[rooms.hall]").unwrap();
    assert_eq!((game.view("Ann").get("streams"), game.room_of("Ann").routes().len()), (None, 0));
}

#[test]
fn a_radius_and_nearby_need_each_other() {
    for (keys, cause) in [("reach = 'nearby'", "`nearby` needs one"), ("radius = 5", "it goes with")] {
        let file = format!("[rooms.hall.streams.voice]\n{keys}");
        let faults = innkeep_core::config::ZoneFile::parse("inn.toml", file.as_bytes()).unwrap_err();
        assert!(faults[0].cause.contains(cause), "{faults:?}");
    }
}
