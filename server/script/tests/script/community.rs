//! Accounts, friends, leaderboards, moderation and HTTP, as scripts steer them.

use innkeep_core::protocol::Op;
use innkeep_core::room::{Act, Chore, Question};
use innkeep_core::value::Value;
use serde_json::{Value as Json, json};

use crate::api::Case;
use crate::cases::cases;
use crate::harness::{Game, HALL, in_both, on_script_stack};

/// Registers these, and seats them in the hall. Gives their ids, by name.
fn with_accounts(game: &mut Game, names: &[&str]) -> Json {
    let enter = |name: &&str| {
        game.register(name);
        game.join(name, "hall");
        (name.to_string(), json!(game.user(name)))
    };
    names.iter().map(enter).collect()
}

/// A request that is for no room.
pub fn service(game: &mut Game, name: &str, op: &str, mut fields: Json) -> Json {
    (fields["op"], fields["room"]) = (json!(op), Json::Null);
    game.request(name, fields)
}

fn web(game: &mut Game, name: &str, has_key: bool) -> Json {
    let request = Value::map([("method", "PUT".into())]);
    game.put(Question::Web { name: name.into(), request, has_key })
}

cases! {
    on_login_sets_the_name_role_and_profile {
        lua: "
            function on_login(zone, user, data)
              if user.account then user.name, user.role, user.profile.level = 'Sir ' .. user.name, 'moderator', 3 end
            end
            function cmd_run(room, user) return { user.name, user.role, user.account, user.profile.level or 0 } end",
        rhai: r#"
            fn on_login(zone, user, data) {
                if user.account { user.name = "Sir " + user.name; user.role = "moderator"; user.profile.level = 3; }
            }
            fn cmd_run(room, user) { [user.name, user.role, user.account, user.profile.level ?? 0] }"#,
        play: |game| {
            with_accounts(game, &["Bob"]);
            json!([game.ask("run"), game.call("Bob", "run", json!({}))])
        },
        gives: [["Ann", "guest", false, 0], ["Sir Bob", "moderator", true, 3]],
    }
    an_account_is_read_changed_and_deleted {
        lua: "
            function cmd_read(room, user, args)
              local account = accounts.find('bOB')
              if account == nil then return 'gone' end
              return { account.id, accounts.get(args.Bob).role, account.profile, accounts.get(user) == nil }
            end
            function cmd_change(room, user, args)
              accounts.set_role(args.Bob, 'admin')
              accounts.set_profile(args.Bob, { level = 2 })
              accounts.revoke_tokens(args.Bob)
            end
            function cmd_delete(room, user, args) accounts.delete(args.Bob) end",
        rhai: r#"
            fn cmd_read(room, user, args) {
                let account = accounts::find("bOB");
                if account == () { return "gone"; }
                [account.id, accounts::get(args.Bob).role, account.profile, accounts::get(user) == ()]
            }
            fn cmd_change(room, user, args) {
                accounts::set_role(args.Bob, "admin");
                accounts::set_profile(args.Bob, #{ level: 2 });
                accounts::revoke_tokens(args.Bob);
            }
            fn cmd_delete(room, user, args) { accounts::delete(args.Bob); }"#,
        play: |game| {
            let ids = with_accounts(game, &["Bob"]);
            json!(["change", "read", "delete", "read"].map(|cmd| game.call("Ann", cmd, ids.clone())))
        },
        gives: [null, ["<Bob>", "admin", {"level": 2}, true], null, "gone"],
    }
    the_game_keeps_exports_and_deletes_its_own_data {
        lua: "
            function on_register(zone, user)
              if user.name == 'Eve' then fail('no_eve', 'Not you') end
              store.set('gold', user.id, 50)
            end
            function on_export(zone, id) return { gold = store.get('gold', id) } end
            function on_delete(zone, id) store.delete('gold', id) end
            function cmd_run() return { #store.list('gold'), accounts.find('Eve') == nil } end",
        rhai: r#"
            fn on_register(zone, user) {
                if user.name == "Eve" { fail("no_eve", "Not you"); }
                store::set("gold", user.id, 50);
            }
            fn on_export(zone, id) { #{ gold: store::get("gold", id) } }
            fn on_delete(zone, id) { store::delete("gold", id); }
            fn cmd_run() { [store::list("gold").len(), accounts::find("Eve") == ()] }"#,
        play: |game| {
            with_accounts(game, &["Bob"]);
            let (refused, before) = (game.register("Eve"), game.ask("run"));
            let exported = service(game, "Bob", "export_account", json!({}));
            let fields = Value::map([("user", game.user("Bob").into())]);
            let chore = Chore::Request(Op::DeleteAccount);
            game.put(Question::Act(Act { chore, fields, by: "the test".into() }));
            json!([refused, before, exported["game"], game.ask("run")])
        },
        gives: [{"error": "no_eve: Not you"}, [1, true], {"gold": 50}, [0, true]],
    }
    on_request_refuses_and_rewrites {
        lua: "
            function on_request(zone, user, op, fields)
              if op == 'friends' then fail('later', 'Not yet') end
              if op == 'add_friend' then return { name = string.sub(fields.name, 2) } end
            end",
        rhai: r#"
            fn on_request(zone, user, op, fields) {
                if op == "friends" { fail("later", "Not yet"); }
                if op == "add_friend" { #{ name: fields.name.sub_string(1) } }
            }"#,
        play: |game| {
            with_accounts(game, &["Bob", "Cy"]);
            json!([service(game, "Bob", "friends", json!({})), service(game, "Bob", "add_friend", json!({"name": "@Cy"}))])
        },
        gives: [{"error": "later: Not yet"}, {"id": "<Cy>", "name": "Cy", "state": "outgoing"}],
    }
    friends_are_made_and_parted {
        lua: "
            function cmd_add(room, user, args) friends.add(user, args.Cy) end
            function cmd_remove(room, user, args) friends.remove(args.Cy, user) end
            function cmd_run(room, user, args) return { friends.are(args.Cy, user), #friends.list(user), friends.list(user)[1] or '' } end",
        rhai: r#"
            fn cmd_add(room, user, args) { friends::add(user, args.Cy); }
            fn cmd_remove(room, user, args) { friends::remove(args.Cy, user); }
            fn cmd_run(room, user, args) { [friends::are(args.Cy, user), friends::list(user).len(), friends::list(user).get(0) ?? ""] }"#,
        play: |game| {
            let ids = with_accounts(game, &["Bob", "Cy"]);
            json!(["add", "run", "remove", "run"].map(|cmd| game.call("Bob", cmd, ids.clone())))
        },
        gives: [null, [true, 1, "<Cy>"], null, [false, 0, ""]],
    }
    words_passed_on_mind_blocks_and_mutes {
        lua: "
            function cmd_say(room, user, args)
              room:broadcast('said', moderation.filter(args.text), { from = user })
              room:users()[1]:send('whispered', 1, { from = user })
              return room:users()[1]:blocks(user) or user:blocks(room:users()[1])
            end
            function cmd_mute(room, user) moderation.mute(user, { reason = 'Hush', seconds = 60 }) end
            function cmd_unmute(room, user) moderation.unmute(user) end
            function cmd_muted(room, user) return { user.muted, #moderation.sanctions(user) } end",
        rhai: r#"
            fn cmd_say(room, user, args) {
                room.broadcast("said", moderation::filter(args.text), #{ from: user });
                room.users()[0].send("whispered", 1, #{ from: user });
                room.users()[0].blocks(user) || user.blocks(room.users()[0])
            }
            fn cmd_mute(room, user) { moderation::mute(user, #{ reason: "Hush", seconds: 60 }); }
            fn cmd_unmute(room, user) { moderation::unmute(user); }
            fn cmd_muted(room, user) { [user.muted, moderation::sanctions(user).len()] }"#,
        play: |game| {
            let ids = with_accounts(game, &["Bob"]);
            let bob = |game: &mut Game, cmd| game.call("Bob", cmd, json!({"text": "Darn it"}));
            let muted = ["mute", "muted", "say", "unmute", "muted", "say"].map(|cmd| bob(game, cmd));
            let heard = game.heard("Ann");
            service(game, "Ann", "block", json!({"user": ids["Bob"]}));
            json!([muted[1], muted[2]["error"].as_str().unwrap().split(':').next(), muted[4], muted[5], heard, bob(game, "say"), game.heard("Ann")])
        },
        gives: [[true, 1], "muted", [false, 0], false, [["said", "**** it"], ["whispered", 1]], true, []],
    }
    a_script_kicks_bans_and_pardons {
        lua: "
            function cmd_punish(room, user, args)
              moderation.kick(args.Bob, 'Bye')
              moderation.ban(args.Cy, { reason = 'Cheat' })
            end
            function cmd_pardon(room, user, args) moderation.unban(args.Cy) end
            function cmd_run(room, user, args)
              local ban = moderation.sanctions(args.Cy)[1] or { by = 'nobody' }
              return { #room:users(), ban.by }
            end",
        rhai: r#"
            fn cmd_punish(room, user, args) {
                moderation::kick(args.Bob, "Bye");
                moderation::ban(args.Cy, #{ reason: "Cheat" });
            }
            fn cmd_pardon(room, user, args) { moderation::unban(args.Cy); }
            fn cmd_run(room, user, args) { [room.users().len(), moderation::sanctions(args.Cy).get(0)?.by ?? "nobody"] }"#,
        play: |game| {
            let ids = with_accounts(game, &["Bob", "Cy"]);
            let answers = ["punish", "run", "pardon", "run"].map(|cmd| game.call("Ann", cmd, ids.clone()));
            let byes = ["Bob", "Cy"].map(|name| game.events(name).as_array().unwrap().last().unwrap()["code"].clone());
            json!([answers, byes])
        },
        gives: [[null, [1, "the script game"], null, [1, "nobody"]], ["kicked", "banned"]],
    }
    a_script_is_one_reporter_and_hears_of_the_others {
        lua: "
            function cmd_run(room, user, args) moderation.report(args.Bob, 'Too fast') end
            function on_report(zone, id, reporters) zone:broadcast('reported', { id, reporters }) end",
        rhai: r#"
            fn cmd_run(room, user, args) { moderation::report(args.Bob, "Too fast"); }
            fn on_report(zone, id, reporters) { zone.broadcast("reported", [id, reporters]); }"#,
        play: |game| {
            let ids = with_accounts(game, &["Bob"]);
            game.call("Ann", "run", ids.clone());
            game.call("Ann", "run", ids.clone());
            service(game, "Ann", "report", json!({"user": ids["Bob"], "reason": "Rude"}));
            game.heard("Ann")
        },
        gives: [["reported", ["<Bob>", 2]]],
    }
    data_too_deep_for_a_record_is_refused_and_costs_nothing {
        lua: "
            function nested(depth) return if depth == 0 then 1 else { nested(depth - 1) } end
            function cmd_profile(room, user, args) accounts.set_profile(user, { a = nested(63) }) end
            function cmd_lap(room, user, args) pcall(leaderboard.submit, 'laps', user, 60, nested(64)) end
            function cmd_run(room, user, args) return { accounts.get(args.Bob).name, leaderboard.read('laps').total } end",
        rhai: r#"
            fn nested(depth) { if depth == 0 { 1 } else { [nested(depth - 1)] } }
            fn cmd_profile(room, user, args) { accounts::set_profile(user, #{ a: nested(63) }); }
            fn cmd_lap(room, user, args) { try { leaderboard::submit("laps", user, 60, nested(64)); } catch {} }
            fn cmd_run(room, user, args) { [accounts::get(args.Bob).name, leaderboard::read("laps").total] }"#,
        play: |game| {
            let ids = with_accounts(game, &["Bob"]);
            game.call("Bob", "profile", json!({}));
            let lap = game.call("Bob", "lap", json!({}));
            json!([lap["error"], game.call("Ann", "run", ids), game.log()[0]])
        },
        gives: [
            "too_large: with the record around it, a value is nested more than 64 deep",
            ["Bob", 0],
            "Warn: with the record around it, a value is nested more than 64 deep",
        ],
    }
    scores_are_ranked_and_go_with_a_failed_handler {
        lua: "
            function cmd_lap(room, user, args)
              local entry = leaderboard.submit('laps', user, args.seconds, { car = 'red' })
              if args.seconds < 10 then fail('too_good') end
              return { entry.rank, entry.score }
            end
            function cmd_run(room, user, args)
              local top = leaderboard.read('laps', { limit = 1, user = user })
              return { top.entries[1].name, top.total, top.own.rank, leaderboard.get('laps', user).data,
                leaderboard.remove('laps', args.Bob), leaderboard.remove('laps', args.Bob), leaderboard.get('laps', user).rank }
            end",
        rhai: r#"
            fn cmd_lap(room, user, args) {
                let entry = leaderboard::submit("laps", user, args.seconds, #{ car: "red" });
                if args.seconds < 10 { fail("too_good"); }
                [entry.rank, entry.score]
            }
            fn cmd_run(room, user, args) {
                let top = leaderboard::read("laps", #{ limit: 1, user: user });
                [top.entries[0].name, top.total, top.own.rank, leaderboard::get("laps", user).data,
                    leaderboard::remove("laps", args.Bob), leaderboard::remove("laps", args.Bob), leaderboard::get("laps", user).rank]
            }"#,
        play: |game| {
            let ids = with_accounts(game, &["Bob"]);
            let laps = [("Ann", 30.5), ("Bob", 20.5), ("Ann", 40.5), ("Ann", 1.5)];
            let ranks = laps.map(|(name, seconds)| game.call(name, "lap", json!({"seconds": seconds})));
            json!([ranks[..3], game.call("Ann", "run", ids)])
        },
        gives: [[[1, 30.5], [1, 20.5], [2, 30.5]], ["Bob", 2, 2, {"car": "red"}, true, false, 1]],
    }
    a_reply_waits_for_another_server {
        lua: "
            function cmd_run(room, user)
              http.request({ url = 'https://shop.example/buy', query = { item = 'a&b' }, json = { n = 1 }, defer = true }, 'bought', user.name)
              return 'not this'
            end
            function bought(room, response, name) return { response.json.method, response.json.url, response.json.json, name } end",
        rhai: r#"
            fn cmd_run(room, user) {
                http::request(#{ url: "https://shop.example/buy", query: #{ item: "a&b" }, json: #{ n: 1 }, defer: true }, "bought", user.name);
                "not this"
            }
            fn bought(room, response, name) { [response.json.method, response.json.url, response.json.json, name] }"#,
        play: |game| game.ask("run"),
        gives: ["POST", "https://shop.example/buy?item=a%26b", {"n": 1}, "Ann"],
    }
    a_platform_says_who_logs_in {
        lua: "
            function on_identify(zone, platform, data)
              http.request({ url = 'https://shop.example/' .. platform, form = { ticket = data }, defer = true }, 'known')
            end
            function known(zone, response) return { id = response.json.form.ticket, name = response.json.url } end",
        rhai: r#"
            fn on_identify(zone, platform, data) {
                http::request(#{ url: "https://shop.example/" + platform, form: #{ ticket: data }, defer: true }, "known");
            }
            fn known(zone, response) { #{ id: response.json.form.ticket, name: response.json.url } }"#,
        play: |game| game.put(Question::Identify { platform: "steam".into(), data: Value::Int(77) }),
        gives: {"id": "77", "name": "https://shop.example/steam"},
    }
    web_handlers_need_the_key_unless_they_are_public {
        lua: "
            function describe() return { web = { page = { access = 'public' } } } end
            function web_run(zone, request) return { request.method, #zone:users() } end
            function web_page(zone) return http.response({ status = 201, body = 'Hi' }) end",
        rhai: r#"
            fn describe() { #{ web: #{ page: #{ access: "public" } } } }
            fn web_run(zone, request) { [request.method, zone.users().len()] }
            fn web_page(zone) { http::response(#{ status: 201, body: "Hi" }) }"#,
        play: |game| json!([web(game, "run", true), web(game, "run", false), web(game, "page", false)]),
        gives: [["PUT", 1], {"error": "not_logged_in"}, {"$response": {"status": 201, "body": "Hi"}}],
    }
}

/// Scripts had these names to themselves before there were such modules.
#[test]
fn a_script_may_keep_a_module_s_name_for_itself() {
    let lua = "
        friends = friends or {}
        local accounts = { get = function() return 'mine' end }
        function leaderboard() return 'also mine' end
        function cmd_run() table.insert(friends, 1) return { #friends, accounts.get(), leaderboard(), moderation.filter('a') } end";
    let rhai = r#"
        fn leaderboard() { "also mine" }
        fn cmd_run() {
            let friends = [1];
            let accounts = #{ get: "mine" };
            [friends.len(), accounts["get"], leaderboard(), moderation::filter("a")]
        }"#;
    in_both([lua], [rhai], |main, [script]| {
        assert_eq!(Game::with_ann(HALL, &[(main, script)]).ask("run"), json!([1, "mine", "also mine", "a"]));
    });
}

#[test]
fn a_rhai_script_s_own_import_comes_before_a_module_of_that_name() {
    let main = r#"import "friends" as friends; fn cmd_run() { friends::list(1) }"#;
    on_script_stack(|| {
        let files = [("game/main.rhai", main), ("game/friends.rhai", "fn list(n) { n + 1 }")];
        assert_eq!(Game::with_ann(HALL, &files).ask("run"), 2);
    });
}
