//! Doors, owners, spectators, searches, invitations and queues, as scripts steer them.

use serde_json::{Value as Json, json};

use crate::api::Case;
use crate::cases::cases;
use crate::community::service;
use crate::harness::Game;

/// Ann opens a den, which is then her latest room. Gives its id.
fn open_den(game: &mut Game) -> Json {
    service(game, "Ann", "create_room", json!({"type": "den", "title": "Snug"}));
    json!(game.seat("Ann").0)
}

/// Gives the error's code, or null.
fn knock(game: &mut Game, name: &str, mut join: Json) -> Json {
    game.join(name, "hall");
    join["op"] = json!("join");
    json!(game.request(name, join)["error"].as_str().and_then(|error| error.split(':').next()))
}

fn states(game: &mut Game, name: &str) -> Json {
    game.events(name).as_array().unwrap().iter().map(|event| event["state"].clone()).collect()
}

cases! {
    a_script_keeps_the_door {
        lua: "
            local before = { room.title, room.owner, room.hidden, room.max_users, #room.code }
            room.title, room.hidden, room.max_users, room.owner = 'Den of ' .. user.name, true, 1, nil
            room:set_password('sesame')
            return before",
        rhai: r#"
            let before = [room.title, room.owner, room.hidden, room.max_users, room.code.len()];
            room.title = "Den of " + user.name; room.hidden = true; room.max_users = 1; room.owner = ();
            room.set_password("sesame");
            before"#,
        play: |game| {
            let (den, before) = (open_den(game), game.ask("run"));
            let door = game.view("Ann")["room"].clone();
            let bob = knock(game, "Bob", json!({"room": den}));
            let cy = knock(game, "Cy", json!({"code": door["code"]}));
            let di = knock(game, "Di", json!({"code": door["code"], "password": "sesame"}));
            json!([before, door["title"], door["owner"], bob, cy, di])
        },
        gives: [["Snug", "<Ann>", false, 2, 6], "Den of Ann", null, "not_found", "wrong_password", "room_full"],
    }
    an_owner_s_edits_are_seen_and_an_heir_is_told {
        lua: "
            function on_edit(room, user, op, fields)
              if fields.password then fail('open_house', op) end
            end
            function on_owner(room, user) user:send('yours', room.title) end",
        rhai: r#"
            fn on_edit(room, user, op, fields) { if fields.password == true { fail("open_house", op); } }
            fn on_owner(room, user) { user.send("yours", room.title); }"#,
        play: |game| {
            let den = open_den(game);
            knock(game, "Bob", json!({"room": den}));
            let refused = game.request("Ann", json!({"op": "edit_room", "password": "x"}));
            game.request("Ann", json!({"op": "edit_room", "title": "Cosy"}));
            game.leave("Ann");
            json!([refused, game.heard("Bob")])
        },
        gives: [{"error": "open_house: edit_room"}, [["yours", "Cosy"]]],
    }
    a_script_sends_players_to_the_stands {
        lua: "
            function cmd_fall(room, user) user:switch_seat(true) end
            function on_switch(room, user) room:broadcast('switched', { user.name, user.spectator, #room:users(), #room:spectators() }) end
            function on_move_failed(room, user, code) room:broadcast('stuck', { user.name, code }) end",
        rhai: r#"
            fn cmd_fall(room, user) { user.switch_seat(true); }
            fn on_switch(room, user) { room.broadcast("switched", [user.name, user.spectator, room.users().len(), room.spectators().len()]); }
            fn on_move_failed(room, user, code) { room.broadcast("stuck", [user.name, code]); }"#,
        play: |game| {
            let den = open_den(game);
            knock(game, "Bob", json!({"room": den}));
            game.call("Bob", "fall", json!({}));
            game.ask("fall");
            game.heard("Ann")
        },
        gives: [["switched", ["Bob", true, 1, 1]], ["stuck", ["Ann", "room_full"]]],
    }
    rooms_are_made_and_found {
        lua: "
            function cmd_make(room, user) room:create_room('den', { users = { user }, data = 7, title = 'Near', defer = true }, 'made') end
            function cmd_hide(zone) zone:create_room('den', { title = 'Far', hidden = true, defer = true }, 'made') end
            function made(_, answer) return answer.room.title end
            function on_create(room, options, data) room.vars.given = data end
            function cmd_rooms(room) room:find_rooms({ type = 'den', where = { 'users', '==', 0 }, defer = true }, 'found', 'rooms') end
            function cmd_users(room) room:find_users({ where = { 'name', 'starts_with', 'b' }, defer = true }, 'found', 'users') end
            function cmd_all_rooms(zone) zone:find_rooms({ defer = true }, 'counted', 'rooms') end
            function cmd_all_users(zone) zone:find_users({ defer = true }, 'counted', 'users') end
            function found(_, answer, key) return { #answer[key], answer[key][1].title or answer[key][1].name } end
            function counted(_, answer, key) return #answer[key] end",
        rhai: r#"
            fn cmd_make(room, user) { room.create_room("den", #{ users: [user], data: 7, title: "Near", defer: true }, "made"); }
            fn cmd_hide(zone) { zone.create_room("den", #{ title: "Far", hidden: true, defer: true }, "made"); }
            fn made(room, answer) { answer.room.title }
            fn on_create(room, options, data) { room.vars.given = data; }
            fn cmd_rooms(room) { room.find_rooms(#{ type: "den", where: ["users", "==", 0], defer: true }, "found", "rooms"); }
            fn cmd_users(room) { room.find_users(#{ where: ["name", "starts_with", "b"], defer: true }, "found", "users"); }
            fn cmd_all_rooms(zone) { zone.find_rooms(#{ defer: true }, "counted", "rooms"); }
            fn cmd_all_users(zone) { zone.find_users(#{ defer: true }, "counted", "users"); }
            fn found(room, answer, key) { [answer[key].len(), answer[key][0].title ?? answer[key][0].name] }
            fn counted(room, answer, key) { answer[key].len() }"#,
        play: |game| {
            game.join("Bob", "hall");
            game.call("Bob", "make", json!({}));
            let hidden = game.call_zone("Ann", "hide", json!({}));
            let counts = ["all_rooms", "all_users"].map(|cmd| game.call_zone("Ann", cmd, json!({})));
            json!([game.view("Bob")["vars"], hidden, game.ask("rooms"), game.ask("users"), counts])
        },
        gives: [{"given": 7}, "Far", [1, "Far"], [1, "Bob"], [4, 2]],
    }
    a_script_s_invitation_opens_a_locked_room {
        lua: "
            function cmd_lock(room) room.locked = true end
            function cmd_run(room, user, args) user:invite({ room = args.den, seconds = 5, data = 'Come' }) end",
        rhai: r#"
            fn cmd_lock(room) { room.locked = true; }
            fn cmd_run(room, user, args) { user.invite(#{ room: args.den, seconds: 5, data: "Come" }); }"#,
        play: |game| {
            let den = open_den(game);
            game.ask("lock");
            let refused = knock(game, "Bob", json!({"room": den}));
            game.call("Bob", "run", json!({"den": den}));
            let invitation = game.events("Bob")[0].clone();
            let answer = json!({"invitation": invitation["invitation"], "accept": true});
            let welcome = service(game, "Bob", "answer_invitation", answer);
            json!([refused, invitation["seconds"], invitation["data"], welcome["view"]["room"]["title"]])
        },
        gives: ["room_locked", 5, "Come", "Snug"],
    }
    a_script_queues_and_the_match_gets_its_roster {
        lua: "
            function cmd_in(room, user, args) user:queue('den', { skill = args.skill }) end
            function cmd_out(room, user) user:unqueue() end
            function on_create(room, options, data)
              if data then room.vars.skills = { data.queue, data.roster[1].skill + data.roster[2].skill } end
            end",
        rhai: r#"
            fn cmd_in(room, user, args) { user.queue("den", #{ skill: args.skill }); }
            fn cmd_out(room, user) { user.unqueue(); }
            fn on_create(room, options, data) {
                if data != () { room.vars.skills = [data.queue, data.roster[0].skill + data.roster[1].skill]; }
            }"#,
        play: |game| {
            for (name, cmd, skill) in [("Cy", "in", 10.5), ("Cy", "out", 0.0), ("Ann", "in", 20.25), ("Bob", "in", 30.25)] {
                game.join(name, "hall");
                game.call(name, cmd, json!({"skill": skill}));
            }
            game.pass(1.0);
            json!([states(game, "Cy"), game.view("Bob")["vars"]])
        },
        gives: [["waiting", "left"], {"skills": ["den", 50.5]}],
    }
    a_match_whose_room_cannot_open_fails {
        lua: "function on_create(room, options, data) if data then fail('ruined', 'No table') end end",
        rhai: r#"fn on_create(room, options, data) { if data != () { fail("ruined", "No table"); } }"#,
        play: |game| {
            game.join("Bob", "hall");
            for name in ["Ann", "Bob"] {
                service(game, name, "queue", json!({"queue": "den"}));
            }
            game.pass(1.0);
            json!(["Ann", "Bob"].map(|name| states(game, name)))
        },
        gives: [["waiting", "matched", "failed"], ["waiting", "matched", "failed"]],
    }
}
