//! Extensions through the API.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;

const TAG: &str = "/api/extensions/tag";
const MAIN: &str = "extensions/tag/main.lua";
const RULES: &str = "extensions/tag/rules.lua";
const MAIN_TEXT: &str = "local rules = require('./rules')\nfunction cmd_points() return rules.points end\n";
const FOLDER_GAME: [(&str, &str); 3] = [
    ("zones/arcade.toml", "[rooms.hall]\nextension = 'tag'\n"),
    (MAIN, MAIN_TEXT),
    (RULES, "return { points = 1 }\n"),
];

fn done(server: &Server, route: &str, request: Value) -> Value {
    let response = ask(server, route, request);
    assert_eq!(outcome(&response), "200", "{route}: {}", response.body());
    body(&response)
}

fn on_disk(server: &Server, path: &str) -> String {
    fs::read_to_string(server.game.path(path)).unwrap()
}

fn revision(server: &Server, path: &str) -> Value {
    read(server, &format!("{TAG}/file?path={path}"))["revision"].clone()
}

fn write(server: &Server, path: &str, text: &str) -> Value {
    json!({ "op": "write", "path": path, "text": text, "revision": revision(server, path) })
}

fn change(server: &Server, changes: Value) -> Response<String> {
    ask(server, &format!("PATCH {TAG}"), json!({ "changes": changes }))
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

fn paths(server: &Server) -> Value {
    column(&read(server, TAG)["files"], "path")
}

fn roll_back(server: &Server, version: &Value) -> Response<String> {
    let request = json!({ "version": version, "files_version": read(server, TAG)["files_version"] });
    ask(server, &format!("POST {TAG}/roll-back"), request)
}

fn upload(files: &[(&str, &[u8])]) -> Value {
    let files = files.iter().map(|(path, bytes)| json!({ "path": path, "base64": STANDARD.encode(bytes) }));
    json!({ "files": files.collect::<Value>() })
}

fn wait_until(mut is_so: impl FnMut() -> bool) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(30);
    while !is_so() {
        assert!(std::time::Instant::now() < deadline, "it never came about");
    }
}

#[test]
fn a_reload_answers_with_the_folders_problems() {
    let server = Server::start(&GAME);
    let reload = || body(&server.admin("POST", "/api/reload", Value::Null));
    server.game.write("zones/broken.toml", "\nmax_user = 3\n");
    let problems = reload();
    assert_eq!(json!([problems[0]["file"], problems[0]["line"]]), json!(["zones/broken.toml", 2]));
    assert_eq!(read(&server, "/api/problems")[0]["cause"], problems[0]["cause"]);

    server.game.write("zones/broken.toml", "");
    assert_eq!(reload(), json!([]));
    assert_eq!(read(&server, "/api/zones")[1]["name"], "broken");
}

#[tokio::test]
async fn each_starter_can_be_played() {
    let server = Server::start(&[("zones/arcade.toml", "auto_types = true")]);
    let mut ada = server.login("arcade", "Ada").await;
    for (language, folder, path) in
        [("lua", false, "extensions/lua.lua"), ("rhai", true, "extensions/rhai/main.rhai")]
    {
        let request = json!({ "name": language, "language": language, "folder": folder });
        let made = done(&server, "POST /api/extensions", request.clone())["extension"].clone();
        assert_eq!(
            json!([made["status"], made["language"], made["files"][0]["path"]]),
            json!(["loaded", language, path])
        );
        assert_eq!(json!([made["commands"], made["uses"][0]["kind"]]), json!([["guess"], "auto_type"]));
        assert_eq!(made["handlers"], json!(["on_create", "on_join", "describe"]));
        assert_eq!(outcome(&ask(&server, "POST /api/extensions", request)), "409 conflict");

        let room = ada.join(json!({ "type": language })).await;
        let mut number = 1;
        while ada.call(&room, "guess", json!({ "number": number })).await.unwrap() != "Right!" {
            number += 1;
        }
        ada.wait_for_view(&room, |view| view["vars"]["round"] == 2).await;
    }
}

#[test]
fn a_save_is_applied_or_refused_whole_and_never_overwrites_someone_else() {
    let server = Server::start_with(&FOLDER_GAME, &["--watch", "off"]);
    let first = read(&server, TAG)["version"].clone();
    let broken =
        json!([write(&server, RULES, "return { points = 2 }"), write(&server, MAIN, "\nfunction (")]);

    let checked = done(&server, &format!("POST {TAG}/check"), json!({ "changes": broken }));
    assert_eq!(json!([checked["faults"][0]["file"], checked["faults"][0]["line"]]), json!([MAIN, 2]));
    let refused = change(&server, broken.clone());
    assert_eq!(
        (outcome(&refused), &body(&refused)["faults"]),
        ("400 invalid_file".into(), &checked["faults"])
    );
    assert_eq!([on_disk(&server, MAIN), on_disk(&server, RULES)], [MAIN_TEXT, FOLDER_GAME[2].1]);
    assert_eq!(read(&server, "/api/audit")["entries"], json!([]));

    let forced = done(&server, &format!("PATCH {TAG}"), json!({ "changes": broken, "force": true }));
    assert_eq!(
        json!([forced["extension"]["status"], forced["extension"]["version"]]),
        json!(["broken", first])
    );

    let stale = json!([write(&server, RULES, "return {}"), write(&server, MAIN, MAIN_TEXT)]);
    server.game.write(MAIN, "-- by hand\r\n");
    assert_eq!(outcome(&change(&server, stale)), "409 conflict");
    assert_eq!(
        [on_disk(&server, MAIN), on_disk(&server, RULES)],
        ["-- by hand\r\n", "return { points = 2 }"]
    );

    let saved = body(&change(&server, json!([write(&server, MAIN, MAIN_TEXT)])))["extension"].clone();
    assert_eq!(json!([saved["status"], saved["version"]]), json!(["loaded", saved["files_version"]]));
    assert_eq!(on_disk(&server, MAIN), MAIN_TEXT.replace('\n', "\r\n"));

    let versions = read(&server, &format!("{TAG}/versions"));
    assert_eq!(column(&versions, "by"), json!(["the admin token", null, "the admin token", null]));
    assert_eq!(column(&versions, "has_loaded"), json!([true, false, false, true]));
    let by_hand = format!("{TAG}/file?path={MAIN}&version={}", versions[1]["version"].as_str().unwrap());
    assert_eq!(read(&server, &by_hand)["text"], "-- by hand\n");
}

#[tokio::test]
async fn a_roll_back_restores_every_file_as_one_version_even_after_a_crash() {
    let mut server = Server::start(&FOLDER_GAME);
    let first = read(&server, TAG)["version"].clone();
    let moved = json!([
        { "op": "delete", "path": RULES, "revision": revision(&server, RULES) },
        { "op": "write", "path": "extensions/tag/data/points.json", "text": "2" },
        write(&server, MAIN, "function cmd_points() return asset('data/points.json') end"),
    ]);
    let second = body(&change(&server, moved))["extension"]["version"].clone();
    server.restart();

    let query = format!("from={}&to={}", first.as_str().unwrap(), second.as_str().unwrap());
    let files = read(&server, &format!("{TAG}/difference?{query}"));
    assert_eq!(column(&column(&files, "before"), "path"), json!([null, MAIN, RULES]));
    assert_eq!(files[0]["after"]["text"], "2");

    let mut ada = server.login("arcade", "Ada").await;
    let room = ada.join(json!({ "room": "hall" })).await;
    assert_eq!(ada.call(&room, "points", json!({})).await, Ok(json!(2)));
    let stale = json!({ "version": first, "files_version": first });
    assert_eq!(outcome(&ask(&server, &format!("POST {TAG}/roll-back"), stale)), "409 conflict");
    assert_eq!(outcome(&roll_back(&server, &json!("000000000000"))), "404 not_found");
    assert_eq!(outcome(&roll_back(&server, &first)), "200");
    wait_until(|| read(&server, TAG)["running"][0]["version"] == first);
    assert_eq!(ada.call(&room, "points", json!({})).await, Ok(json!(1)));
    assert!(!server.game.path("extensions/tag/data").exists());
    assert_eq!(column(&read(&server, &format!("{TAG}/versions")), "version"), json!([first, second, first]));
    assert!(!server.lines().iter().any(|line| line.contains("ERROR")), "a mix of the two was read");
}

#[test]
fn a_manual_zone_keeps_its_version_until_it_is_reloaded() {
    let zone = ("zones/arcade.toml", "reload = 'manual'\n[rooms.hall]\nextension = 'tag'\n");
    let server = Server::start(&[zone, FOLDER_GAME[1], FOLDER_GAME[2]]);
    let running = || read(&server, TAG)["running"][0]["version"].clone();
    let first = read(&server, TAG)["version"].clone();
    wait_until(|| running() == first);
    let saved = body(&change(&server, json!([write(&server, RULES, "return {}")])));
    assert_eq!((&saved["manual_zones"], running()), (&json!(["arcade"]), first));
    done(&server, "POST /api/zones/arcade/reload", Value::Null);
    wait_until(|| running() == saved["extension"]["version"]);
}

#[test]
fn a_deleted_extension_comes_back_and_what_the_history_lacks_is_set_aside() {
    let server = Server::start(&FOLDER_GAME);
    let version = read(&server, TAG)["version"].clone();
    assert_eq!(outcome(&ask(&server, &format!("DELETE {TAG}?files_version=0"), Value::Null)), "409 conflict");
    fs::create_dir(server.game.path("extensions/tag/empty")).unwrap();
    assert_eq!(done(&server, &format!("DELETE {TAG}"), Value::Null), json!({ "set_aside": null }));
    assert_eq!(fs::read_dir(server.game.path("extensions")).unwrap().count(), 0);
    assert_eq!(column(&read(&server, "/api/extensions")["extensions"], "status"), json!(["deleted"]));

    assert_eq!(body(&roll_back(&server, &version))["extension"]["version"], version);
    server.game.write("extensions/tag/tests/rules.lua", "-- a test");
    let deleted = done(&server, &format!("DELETE {TAG}"), Value::Null);
    assert_eq!(
        on_disk(&server, &format!("{}/tests/rules.lua", deleted["set_aside"].as_str().unwrap())),
        "-- a test"
    );
    assert_eq!(read(&server, TAG)["status"], "deleted");
}

#[test]
fn the_tests_beside_a_single_file_stay_through_every_change_and_are_set_aside_with_it() {
    const TEST: &str = "extensions/tag/tests/rules.lua";
    let server = Server::start(&[("extensions/tag.lua", "-- first")]);
    let first = read(&server, TAG)["version"].clone();
    server.game.write(TEST, "-- a test");
    assert_eq!(done(&server, "POST /api/reload", Value::Null), json!([]));
    assert_eq!(read(&server, TAG)["version"], first);

    assert_eq!(outcome(&change(&server, json!([write(&server, "extensions/tag.lua", "-- second")]))), "200");
    assert_eq!(outcome(&change(&server, json!([{ "op": "write", "path": RULES, "text": "" }]))), "200");
    assert_eq!(paths(&server), json!([MAIN, RULES]));
    assert_eq!(body(&roll_back(&server, &first))["extension"]["status"], "loaded");
    assert_eq!((paths(&server), on_disk(&server, TEST)), (json!(["extensions/tag.lua"]), "-- a test".into()));

    let deleted = done(&server, &format!("DELETE {TAG}"), Value::Null);
    assert_eq!(
        on_disk(&server, &format!("{}/tests/rules.lua", deleted["set_aside"].as_str().unwrap())),
        "-- a test"
    );
    assert_eq!(read(&server, TAG)["status"], "deleted");
}

#[test]
fn uploads_make_an_extension_add_to_it_and_replace_it() {
    let server = Server::start(&[]);
    let send = |mut request: Value, replace_all: bool| {
        request["files_version"] = read(&server, TAG)["files_version"].clone();
        request["replace_all"] = replace_all.into();
        ask(&server, &format!("POST {TAG}/upload"), request)
    };
    let lone = upload(&[("My Game.lua", b"function cmd_one() end")]);
    done(&server, &format!("POST {TAG}/upload"), lone.clone());
    assert_eq!(paths(&server), json!(["extensions/tag.lua"]));
    assert_eq!(outcome(&ask(&server, &format!("POST {TAG}/upload"), lone)), "409 conflict");

    let picture = vec![0xfe; 100 << 10];
    let added =
        body(&send(upload(&[("art/map.png", &picture), (".DS_Store", b""), ("tests/a.lua", b"")]), false));
    assert_eq!(added["skipped"], json!([".DS_Store", "tests/a.lua"]));
    assert_eq!(paths(&server), json!(["extensions/tag/art/map.png", MAIN]));
    assert_eq!(read(&server, &format!("{TAG}/file?path=extensions/tag/art/map.png"))["text"], Value::Null);

    let many: Value = (0..500).map(|n| json!({ "path": format!("{n}/a.txt"), "base64": "" })).collect();
    assert_eq!(outcome(&send(json!({ "files": many }), false)), "413 too_large");
    assert_eq!(outcome(&send(upload(&[("main.rhai", b"fn (")]), true)), "400 invalid_file");
    assert_eq!(
        body(&send(upload(&[("main.rhai", b"fn cmd_two() {}")]), true))["extension"]["commands"],
        json!(["two"])
    );
    assert_eq!(paths(&server), json!(["extensions/tag/main.rhai"]));

    assert_eq!(outcome(&roll_back(&server, &added["extension"]["version"])), "200");
    assert!(fs::read(server.game.path("extensions/tag/art/map.png")).unwrap() == picture);
}

#[test]
fn no_path_leaves_the_extension_or_makes_a_file_that_would_not_be_read() {
    let server = Server::start(&FOLDER_GAME);
    let long = "a".repeat(201);
    for within in
        ["../other.lua", "a/../../../zones/b.toml", "/a", "a//b", "a\\b", "a\nb", "main.lua/a", "", &long]
    {
        let added = change(
            &server,
            json!([{ "op": "write", "path": format!("extensions/tag/{within}"), "text": "" }]),
        );
        assert_eq!(body(&added)["field"], "changes[0].path", "{within:?}");
        let mut request = upload(&[(within, b"")]);
        request["files_version"] = read(&server, TAG)["files_version"].clone();
        assert_eq!(
            body(&ask(&server, &format!("POST {TAG}/upload"), request))["field"],
            "files[0].path",
            "{within:?}"
        );
    }
    for to in
        ["zones/b.toml", "extensions/other.lua", "extensions/tag/.hidden", "extensions/tag/tests/a.lua", MAIN]
    {
        let rename =
            json!([{ "op": "rename", "path": RULES, "to": to, "revision": revision(&server, RULES) }]);
        assert_eq!(body(&change(&server, rename))["field"], "changes[0].to", "{to}");
    }
    assert_eq!(
        outcome(&ask(&server, &format!("GET {TAG}/file?path=zones/arcade.toml"), Value::Null)),
        "404 not_found"
    );
    assert_eq!(body(&ask(&server, "DELETE /api/extensions/..%2Fzones", Value::Null))["field"], "name");
    assert_eq!(paths(&server), json!([MAIN, RULES]));
}

#[cfg(unix)]
#[test]
fn a_save_that_fails_halfway_is_taken_back_and_a_delete_follows_no_link() {
    let (server, outside) = (Server::start(&FOLDER_GAME), tempfile::tempdir().unwrap());
    fs::write(outside.path().join("shared.txt"), "kept").unwrap();
    std::os::unix::fs::symlink(outside.path(), server.game.path("extensions/tag/z")).unwrap();
    let both = json!([write(&server, MAIN, ""), write(&server, "extensions/tag/z/shared.txt", "changed")]);
    assert_eq!(outcome(&change(&server, both)), "400 bad_request");
    assert_eq!(on_disk(&server, MAIN), MAIN_TEXT);

    assert!(done(&server, &format!("DELETE {TAG}"), Value::Null)["set_aside"].is_string());
    assert_eq!(fs::read_to_string(outside.path().join("shared.txt")).unwrap(), "kept");

    server.game.write(MAIN, MAIN_TEXT);
    std::os::unix::fs::symlink("nowhere", server.game.path("extensions/tag/unreadable")).unwrap();
    done(&server, "POST /api/reload", Value::Null);
    assert!(done(&server, &format!("DELETE {TAG}"), Value::Null)["set_aside"].is_string());
}

#[test]
fn an_extension_that_is_laid_out_wrongly_can_be_mended() {
    let server =
        Server::start(&[("extensions/tag.lua", ""), ("extensions/tag.rhai", ""), ("extensions/a.b.lua", "")]);
    let list = read(&server, "/api/extensions");
    assert_eq!(column(&list["extensions"], "status"), json!(["never_loaded"]));
    assert_eq!(column(&list["other_faults"], "file"), json!(["extensions/a.b.lua"]));
    let twin = read(&server, TAG)["files"][1].clone();
    let mended =
        change(&server, json!([{ "op": "delete", "path": twin["path"], "revision": twin["revision"] }]));
    assert_eq!(body(&mended)["extension"]["status"], "loaded");
}

#[test]
fn a_viewer_sees_the_status_and_no_line_of_a_script() {
    let server = Server::start(&FOLDER_GAME);
    let (cookie, version) = (as_role(&server, "viewer"), read(&server, TAG)["version"].clone());
    let get = |path: String| from_page(&server, &format!("GET {path}"), &cookie, Value::Null);
    for answer in ["/api/extensions".into(), TAG.into(), format!("{TAG}/versions")].map(get) {
        assert!(outcome(&answer) == "200" && !answer.body().contains("require"), "{}", answer.body());
    }
    for path in
        [format!("{TAG}/file?path={MAIN}"), format!("{TAG}/difference?to={}", version.as_str().unwrap())]
    {
        assert_eq!(outcome(&get(path)), "403 denied");
    }
}
