//! The game folder as its owner meets it: saving files, `check`, `new`, settings, and starting and stopping.

use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};
use ureq::http::Request;

use crate::harness::{Client, Dialect, Game, Process, Server, http};

const TABLES: &str = "[room_types.table]\nextension = 'rules'\n";

/// Counts its calls in the room's state, and says which edition of the code has answered.
fn rules(edition: u32) -> String {
    format!(
        "function on_reload(room) room.vars.edition = {edition} end\n\
         function cmd_ask(room)\n\
           room.state.calls = (room.state.calls or 0) + 1\n\
           return {{ {edition}, room.state.calls }}\n\
         end\n"
    )
}

async fn sit(server: &Server, zone: &str, name: &str) -> (Client, String) {
    let mut client = server.login(zone, name).await;
    let room = client.join(json!({ "type": "table", "create": true })).await;
    (client, room)
}

async fn ask((client, room): &mut (Client, String)) -> Value {
    client.call(room, "ask", json!({})).await.unwrap()
}

async fn wait_for_edition((client, room): &mut (Client, String), edition: u32) {
    client.wait_for_view(room, |view| view["vars"]["edition"] == edition).await;
}

async fn login_refusal(server: &Server, zone: &str, name: &str) -> String {
    server.connect(Dialect::Json).await.refused(json!({ "op": "login", "zone": zone, "name": name })).await
}

/// The exit code and every line.
fn run_to_end(command: &mut Command) -> (Option<i32>, Vec<String>) {
    let mut process = Process::spawn(command);
    (process.wait_for_exit().code(), process.lines())
}

fn assert_fails_in_one_line(command: &mut Command, expected: &str) {
    let (code, lines) = run_to_end(command);
    assert!(code == Some(1) && lines.len() == 1 && lines[0].contains(expected), "{code:?} {lines:#?}");
}

#[tokio::test]
async fn a_zone_is_added_edited_and_deleted_while_another_plays_on() {
    let server = Server::start(&[("zones/steady.toml", "[rooms.lobby]")]);
    let mut bystander = server.login("steady", "Bob").await;
    let steady_lobby = bystander.join(json!({ "room": "lobby" })).await;
    assert_eq!(login_refusal(&server, "arcade", "Ann").await, "not_found");

    server.game.write("zones/arcade.toml", "[rooms.lobby]");
    server.wait_for_log("loaded zone arcade");
    let mut ann = server.login("arcade", "Ann").await;
    let lobby = ann.join(json!({ "room": "lobby" })).await;
    ann.ok(json!({ "op": "set", "room": lobby, "room_vars": { "topic": "tea" } })).await;

    server.game.write("zones/arcade.toml", "max_users = 1\n[rooms.lobby]\n[rooms.cellar]");
    server.wait_for_nth_log(2, "loaded zone arcade");
    assert_eq!(login_refusal(&server, "arcade", "Cy").await, "zone_full");
    ann.join(json!({ "room": "cellar" })).await;
    ann.ok(json!({ "op": "set", "room": lobby, "room_vars": { "mood": "calm" } })).await;
    assert_eq!(ann.views[&lobby]["vars"], json!({ "topic": "tea", "mood": "calm" }));

    server.game.remove("zones/arcade.toml");
    ann.bye().await;
    server.wait_for_log("removed zone arcade");
    assert_eq!(login_refusal(&server, "arcade", "Ann").await, "not_found");
    bystander.ok(json!({ "op": "chat", "room": steady_lobby, "text": "Still here" })).await;
}

#[tokio::test]
async fn zones_share_no_names_rooms_users_or_store() {
    let script = "function cmd_ask() return store.increment('counts', 'asked', 1) end";
    let files = [("zones/east.toml", TABLES), ("zones/west.toml", TABLES), ("extensions/rules.lua", script)];
    let server = Server::start(&files);
    let (mut east, mut west) = (sit(&server, "east", "Ann").await, sit(&server, "west", "Ann").await);
    assert_eq!([ask(&mut east).await, ask(&mut east).await, ask(&mut west).await], [1, 2, 1]);

    let whisper = json!({ "op": "chat", "to": east.0.user_id, "text": "Hello" });
    assert_eq!(west.0.refused(whisper).await, "not_found");
    assert_eq!(west.0.refused(json!({ "op": "join", "room": east.1 })).await, "not_found");
    let listed = west.0.ok(json!({ "op": "rooms" })).await;
    assert_eq!(listed.as_array().unwrap().iter().map(|room| &room["id"]).collect::<Vec<_>>(), [&west.1]);
}

#[tokio::test]
async fn bad_files_are_logged_once_and_the_last_good_versions_run_on() {
    let first = rules(1);
    let files =
        [("zones/arcade.toml", TABLES), ("zones/broken.toml", "\n["), ("extensions/rules.lua", &first)];
    let server = Server::start(&files);
    server.wait_for_log("zones/broken.toml:2: ");
    let mut ann = sit(&server, "arcade", "Ann").await;
    assert_eq!(ask(&mut ann).await, json!([1, 1]));

    server.game.write("zones/arcade.toml", format!("{TABLES}max_user = 4"));
    server.wait_for_log("zones/arcade.toml:3: unknown key `max_user`; did you mean `max_users`?");
    server.game.write("extensions/rules.lua", rules(2) + "function )");
    server.wait_for_log("extensions/rules.lua:6: ");
    assert_eq!(ask(&mut ann).await, json!([1, 2]));
    assert_eq!(ask(&mut sit(&server, "arcade", "Bob").await).await, json!([1, 1]));

    server.game.write("extensions/rules.lua", rules(3));
    wait_for_edition(&mut ann, 3).await;
    assert_eq!(ask(&mut ann).await, json!([3, 3]));
    assert_eq!(server.lines().iter().filter(|line| line.contains("zones/broken.toml")).count(), 1);
}

#[tokio::test]
async fn files_saved_on_windows_load_and_editors_litter_is_ignored() {
    let scripts = [
        ("main.lua", "function cmd_ask()\n  return asset('menu.json').drink\nend\n"),
        ("main.rhai", "fn cmd_ask() {\n  asset(\"menu.json\").drink\n}\n"),
    ];
    for (main, script) in scripts {
        let main = format!("extensions/rules/{main}");
        let game = Game::new(&[("zones/.arcade.toml.swp", "["), (&format!("{main}~"), "(")]);
        let menu = ("extensions/rules/menu.json", "{\n\"drink\": \"café\"\n}\n");
        for (path, text) in
            [("innkeep.toml", "log_files = 2\n"), ("zones/arcade.toml", TABLES), menu, (&main, script)]
        {
            game.write(path, format!("\u{feff}{}", text.replace('\n', "\r\n")));
        }
        let verdict = vec!["No faults in 1 zone and 1 extension.".to_owned()];
        assert_eq!(run_to_end(&mut game.command(&["check"])), (Some(0), verdict));
        let server = Server::run(&game, game.serve_command(&[]));
        assert_eq!(ask(&mut sit(&server, "arcade", "Ann").await).await, "café");
    }
}

#[tokio::test]
async fn an_edit_to_a_module_or_a_data_file_reaches_every_room_of_every_zone() {
    let lua = "local part = require('./part')\n\
               function on_reload(room) room.vars.edition = part.edition() + asset('extra.json') end";
    let rhai = "import \"part\" as part;\n\
                fn on_reload(room) { room.vars.edition = part::edition() + asset(\"extra.json\"); }";
    let languages =
        [("lua", lua, "return { edition = function() return N end }"), ("rhai", rhai, "fn edition() { N }")];
    for (ending, main, part) in languages {
        let part_path = format!("extensions/rules/part.{ending}");
        let server = Server::start(&[
            ("zones/east.toml", TABLES),
            ("zones/west.toml", TABLES),
            (&format!("extensions/rules/main.{ending}"), main),
            (&part_path, &part.replace('N', "1")),
            ("extensions/rules/extra.json", "0"),
        ]);
        let mut seats = Vec::new();
        for (zone, name) in [("east", "Ann"), ("east", "Bob"), ("west", "Cy")] {
            seats.push(sit(&server, zone, name).await);
        }
        let edits =
            [(&*part_path, part.replace('N', "2"), 2), ("extensions/rules/extra.json", "10".into(), 12)];
        for (path, text, edition) in edits {
            server.game.write(path, text);
            for seat in &mut seats {
                wait_for_edition(seat, edition).await;
            }
        }
    }
}

#[tokio::test]
async fn a_manual_zone_keeps_its_code_until_it_is_told_to_reload() {
    let (manual, first) = (format!("reload = 'manual'\n{TABLES}"), rules(1));
    let server = Server::start(&[
        ("zones/auto.toml", TABLES),
        ("zones/held.toml", &manual),
        ("extensions/rules.lua", &first),
    ]);
    let (mut auto, mut held) = (sit(&server, "auto", "Ann").await, sit(&server, "held", "Bob").await);

    server.game.write("extensions/rules.lua", rules(2));
    wait_for_edition(&mut auto, 2).await;
    server.wait_for_nth_log(2, "loaded extension rules");
    assert_eq!(ask(&mut held).await, json!([1, 1]));
    assert_eq!(ask(&mut sit(&server, "held", "Cy").await).await, json!([1, 1]));

    assert!(server.admin("POST", "/api/zones/held/reload", Value::Null).status().is_success());
    wait_for_edition(&mut held, 2).await;
    assert_eq!(ask(&mut held).await, json!([2, 2]));
}

#[tokio::test]
async fn with_watching_off_the_reload_route_reads_the_folder() {
    let files = [("zones/arcade.toml", TABLES), ("extensions/rules.lua", &rules(1))];
    let server = Server::start_with(&files, &["--watch", "off"]);
    let mut ann = sit(&server, "arcade", "Ann").await;
    server.game.write("extensions/rules.lua", rules(2));
    assert!(server.admin("POST", "/api/zones/arcade/reload", Value::Null).status().is_success());
    wait_for_edition(&mut ann, 2).await;
}

#[test]
fn check_prints_every_fault_with_its_file_and_line() {
    let game = Game::new(&[
        ("innkeep.toml", "watch = 'sometimes'"),
        ("zones/a.toml", "guests = 'yes'\n[rooms.hall]\nmax_users = 0"),
        ("zones/b.toml", "\nextension = 'missing'"),
        ("extensions/endless.lua", "\nwhile true do end"),
        ("extensions/one.rhai", "\n\nfn ("),
        ("extensions/two/main.lua", "\nlocal = 1"),
        ("extensions/two/items.json", "[\n1,\n]"),
    ]);
    let output = game.command(&["check"]).output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    let places: Vec<_> = stdout.lines().map(|line| line.split_once(": ").unwrap().0).collect();
    let expected = [
        "innkeep.toml:1",
        "extensions/endless.lua:2",
        "extensions/one.rhai:3",
        "extensions/two/items.json:3",
        "extensions/two/main.lua:2",
        "zones/a.toml:1",
        "zones/a.toml:3",
        "zones/b.toml:2",
    ];
    assert_eq!((output.status.code(), &*places), (Some(1), &expected[..]), "{stdout}");
    assert!(!game.path("data").exists());
}

#[test]
fn check_says_when_a_folder_is_no_game_folder() {
    let game = Game::new(&[("notes/todo.txt", "")]);
    for dir in ["notes", "nowhere", "notes/todo.txt"] {
        assert_fails_in_one_line(&mut game.command(&["check", "--dir", dir]), "is not a game folder");
    }
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let game = Game::new(&[
        ("game/zones/arcade.toml", ""),
        ("game/innkeep.toml", "public = 'file'"),
        ("game/file/index.html", "file"),
        ("variable/index.html", "variable"),
        ("flag/index.html", "flag"),
    ]);
    let cases: [(&str, &[&str], &str); 3] =
        [("", &[], "file"), ("variable", &[], "variable"), ("variable", &["--public", "flag"], "flag")];
    for (variable, flags, expected) in cases {
        let mut command = game.serve_command(&["--dir", "game"]);
        command.args(flags).env("INNKEEP_PUBLIC", variable);
        assert_eq!(Server::run(&game, command).get("/").body(), expected);
    }
    assert!(game.path("game/data").is_dir());
}

#[test]
fn a_bad_setting_is_named_as_it_was_given() {
    let game = Game::new(&[("zones/arcade.toml", "")]);
    let (code, lines) = run_to_end(&mut game.serve_command(&["--listen", "8080"]));
    assert!(
        code == Some(2) && lines[0].contains("--listen") && lines[0].contains("expected HOST:PORT"),
        "{lines:#?}"
    );
    let (code, lines) = run_to_end(game.serve_command(&[]).env("INNKEEP_LOGIN_SECONDS", "10s"));
    assert!(code == Some(2) && lines[0].contains("INNKEEP_LOGIN_SECONDS"), "{lines:#?}");
    game.write("innkeep.toml", "\nlisten_on = 1");
    assert_fails_in_one_line(&mut game.serve_command(&[]), "innkeep.toml:2: unknown key `listen_on`");
}

#[test]
fn a_port_in_use_is_one_clear_line() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let game = Game::new(&[("zones/arcade.toml", "")]);
    for [listen, admin_listen] in [[&address, "127.0.0.1:0"], ["127.0.0.1:0", &address]] {
        let mut command = game.serve_command(&["--listen", listen, "--admin-listen", admin_listen]);
        assert_fails_in_one_line(&mut command, &address);
    }
}

#[tokio::test]
async fn a_data_folder_in_use_is_one_clear_line_and_its_server_plays_on() {
    let server = Server::start(&[("zones/arcade.toml", "")]);
    assert_fails_in_one_line(&mut server.game.serve_command(&[]), "is in use by another process");
    server.login("arcade", "Ann").await;
}

#[test]
fn the_public_folder_may_come_late_and_its_files_are_revalidated() {
    let server = Server::start(&[("zones/arcade.toml", "")]);
    assert!(server.get("/").body().contains("public/index.html"));
    server.game.write("public/tea room/index.html", "first");
    assert_eq!(server.get("/tea%20room").headers()["location"], "/tea%20room/");

    let first = server.get("/tea%20room/");
    assert_eq!(
        (first.body().as_str(), first.headers()["cache-control"].as_bytes()),
        ("first", &b"no-cache"[..])
    );
    let revalidate = || {
        let request = Request::get(format!("http://{}/tea%20room/", server.address));
        http(request.header("if-none-match", &first.headers()["etag"]).body(String::new()).unwrap())
    };
    assert_eq!(revalidate().status(), 304);
    server.game.write("public/tea room/index.html", "second");
    assert_eq!(revalidate().body(), "second");
}

#[test]
fn a_public_folder_that_is_named_and_absent_is_remarked_on() {
    let server = Server::start(&[("zones/arcade.toml", ""), ("innkeep.toml", "public = 'dist'")]);
    server.wait_for_log("there is no such folder");
    let (code, lines) = run_to_end(&mut server.game.command(&["check"]));
    assert!(
        code == Some(0) && lines.iter().any(|line| line.contains("there is no such folder")),
        "{lines:#?}"
    );
}

#[cfg(unix)]
#[test]
fn the_public_folder_serves_no_dotfile_and_nothing_outside_it() {
    let server = Server::start(&[
        ("zones/arcade.toml", ""),
        ("public/page.txt", "open"),
        ("public/.env", "private"),
        ("public/.git/config", "private"),
        ("public/folder/readme.txt", "open"),
        ("public-notes/plan.txt", "private"),
    ]);
    let links = [
        ("inside.txt", "page.txt"),
        ("outside.txt", "../public-notes/plan.txt"),
        ("notes", "../public-notes"),
        ("env.txt", ".env"),
        ("folder/index.html", "../../public-notes/plan.txt"),
    ];
    for (link, target) in links {
        std::os::unix::fs::symlink(target, server.game.path("public").join(link)).unwrap();
    }
    assert_eq!(server.get("/inside.txt").body(), "open");
    let refused = [
        "/.env",
        "/%2eenv",
        "/.git/config",
        "/env.txt",
        "/outside.txt",
        "/notes/plan.txt",
        "/folder/",
        "/../public-notes/plan.txt",
        "/%2e%2e%2fpublic-notes/plan.txt",
        "/page.txt%00",
        "/%ff",
    ];
    for path in refused {
        assert_eq!(server.get(path).status(), 404, "{path}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_signal_stops_the_server_cleanly() {
    let script = "function on_leave() store.increment('counts', 'leaves', 1) end\n\
                  function cmd_ask() return store.get('counts', 'leaves') or 0 end";
    let mut server = Server::start(&[("zones/arcade.toml", TABLES), ("extensions/rules.lua", script)]);
    let mut ann = sit(&server, "arcade", "Ann").await;
    for signal in ["TERM", "INT"] {
        assert!(server.stop(signal).success());
        assert_eq!(ann.0.bye().await, "shutting_down");

        server.restart();
        ann.0.resume(&server.address).await.unwrap();
        assert_eq!(ask(&mut ann).await, 0);
    }
}

#[tokio::test]
async fn a_new_game_passes_check_and_serves_in_both_languages() {
    for language in ["lua", "rhai"] {
        let game = Game::new(&[]);
        for args in [&["new", "my game", "--lang", language][..], &["check", "--dir", "my game"]] {
            let (code, lines) = run_to_end(&mut game.command(args));
            assert_eq!(code, Some(0), "{lines:#?}");
        }
        let server = Server::run(&game, game.serve_command(&["--dir", "my game"]));
        assert!(server.get("/").body().contains("game.js"));
        assert!(
            ["/game.js", "/sdk/innkeep.js", "/healthz"].iter().all(|path| server.get(path).status() == 200)
        );
        for dialect in Dialect::BOTH {
            let mut client = server.connect(dialect).await;
            client.login("stars", &format!("{dialect:?}")).await;
            let room = client.join(json!({ "type": "match" })).await;
            assert!(client.views[&room]["vars"]["star"].is_number());
        }
    }
}

#[test]
fn check_warns_of_a_handler_in_another_spelling() {
    let game = Game::new(&[
        ("zones/main.toml", ""),
        (
            "extensions/a.lua",
            "function on_kick() end\nfunction onJoin() end\nfunction onTick() end\nfunction on_tick() onTick() end",
        ),
        ("extensions/b.rhai", "fn on_create(room) {}\nfn OnLeave(room) {}"),
    ]);
    let output = game.command(&["check"]).output().unwrap();
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        "extensions/a.lua:2: warning: `onJoin` is not a handler; did you mean `on_join`?\n\
         extensions/b.rhai:2: warning: `OnLeave` is not a handler; did you mean `on_leave`?\n\
         No faults in 1 zone and 2 extensions.\n"
    );
    assert!(output.status.success());
}
