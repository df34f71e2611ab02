//! Behaviours through the API, and in the game folder of a running server.

use super::*;

const TAG: &str = "/api/extensions/tag";
const ALL: &str = "/api/extensions/tag/behaviours";
const DOOR: &str = "/api/extensions/tag/behaviours/door";
const DOOR_FILE: &str = "extensions/tag/behaviours/door.toml";
const GATE_FILE: &str = "extensions/tag/behaviours/gate.xml";
const SCRIPT: &str = "function creak() end\nfunction on_join() end\n\
    function describe() return { behaviours = { lamp = { states = { on = { initial = true } } } } } end\n";
const DOOR_TEXT: &str = "# A door.\n\n[states.shut]\ninitial = true  # at first\n\n[states.open]\n\n\
    [[transitions]]\nfrom = 'shut'\nto = 'open'\nevents = 'push'\n";
const GATE_TEXT: &str = "<FSM_Machine><FSMtype>INERTIAL</FSMtype><Fsm><States>\n<State Initial='YES'>\
    <S_Name>up</S_Name><S_Latency>50</S_Latency><S_Fsm>Assets\\Door.xml</S_Fsm></State></States></Fsm></FSM_Machine>";
const FILES: [(&str, &str); 4] = [
    ("zones/arcade.toml", "[rooms.hall]\nextension = 'tag'\n"),
    ("extensions/tag.lua", SCRIPT),
    (DOOR_FILE, DOOR_TEXT),
    (GATE_FILE, GATE_TEXT),
];

fn start() -> Server {
    Server::start_with(&FILES, &["--watch", "off"])
}

fn done(server: &Server, route: &str, request: Value) -> Value {
    let response = ask(server, route, request);
    assert_eq!(outcome(&response), "200", "{route}: {}", response.body());
    body(&response)
}

fn on_disk(server: &Server, path: &str) -> Option<String> {
    fs::read_to_string(server.game.path(path)).ok()
}

fn columns(list: &Value, keys: &[&str]) -> Value {
    let row = |item: &Value| keys.iter().map(|key| item[key].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(row).collect()
}

/// The request that saves a behaviour as it is.
fn opened(server: &Server, path: &str) -> Value {
    let shown = read(server, path);
    json!({ "definition": shown["definition"], "revision": shown["revision"] })
}

#[test]
fn behaviours_are_listed_and_shown_in_every_spelling_even_when_broken() {
    let server = start();
    let list = read(&server, ALL);
    assert_eq!(
        columns(&list["behaviours"], &["name", "format", "states", "faults"]),
        json!([["door", "toml", 2, 0], ["gate", "xml", 1, 0], ["lamp", "script", 1, 0]])
    );
    assert_eq!(json!([list["functions"], list["events"]]), json!([["creak"], ["push"]]));
    assert_eq!(
        read(&server, DOOR)["definition"],
        json!({
            "states": [{ "name": "shut", "initial": true }, { "name": "open", "initial": false }],
            "transitions": [{ "from": "shut", "to": "open", "events": ["push"], "stackable": [] }],
        })
    );
    let lamp = read(&server, &format!("{ALL}/lamp"));
    assert_eq!(json!([lamp["file"], lamp["revision"]]), json!(["extensions/tag.lua", null]));
    for missing in [format!("GET {ALL}/well"), "GET /api/extensions/tog/behaviours".into()] {
        assert_eq!(outcome(&ask(&server, &missing, Value::Null)), "404 not_found");
    }

    server
        .game
        .write(DOOR_FILE, DOOR_TEXT.replace("open]\n", "open]\naction = 'croak'\n") + "chance = 101\n");
    assert_eq!(
        columns(&read(&server, DOOR)["faults"], &["line", "state", "transition"]),
        json!([[7, "open", null], [13, null, 0]])
    );
    server.game.write(DOOR_FILE, "\n[states");
    server.game.write("extensions/tag.lua", "(");
    let door = read(&server, DOOR);
    assert_eq!(json!([door["definition"], door["faults"][0]["line"]]), json!([null, 2]));
    assert_eq!(read(&server, &format!("{ALL}/gate"))["faults"], json!([]));
}

#[test]
fn a_save_keeps_comments_is_in_the_history_and_never_overwrites_someone_else() {
    let server = start();
    let (first, mut request) = (read(&server, TAG)["version"].clone(), opened(&server, DOOR));
    let put = format!("PUT {DOOR}");
    assert_eq!(done(&server, &put, request.clone())["changed"], false);

    request["definition"]["transitions"][0]["action"] = "croak".into();
    let draft = json!({ "definition": request["definition"] });
    let check = done(&server, &format!("POST {DOOR}/check"), draft);
    assert_eq!(columns(&check["faults"], &["file", "line", "transition"]), json!([[DOOR_FILE, 12, 0]]));
    assert_eq!(outcome(&ask(&server, &put, request.clone())), "400 invalid_file");
    assert_eq!(on_disk(&server, DOOR_FILE).unwrap(), DOOR_TEXT);

    request["definition"]["transitions"][0]["action"] = "creak".into();
    let saved = done(&server, &put, request.clone());
    assert_eq!(on_disk(&server, DOOR_FILE).unwrap(), format!("{DOOR_TEXT}action = \"creak\"\n"));
    assert_eq!(saved["behaviour"], read(&server, DOOR));
    assert_eq!(outcome(&ask(&server, &put, request)), "409 conflict");
    let audited = read(&server, "/api/audit?limit=1")["entries"].to_string();
    assert!(audited.contains(&format!("saved {DOOR_FILE}")), "{audited}");

    let now = read(&server, TAG)["version"].clone();
    assert_eq!(columns(&read(&server, &format!("{TAG}/versions")), &["version"]), json!([[now], [first]]));
    done(&server, &format!("POST {TAG}/roll-back"), json!({ "version": first, "files_version": now }));
    assert_eq!(on_disk(&server, DOOR_FILE).unwrap(), DOOR_TEXT);

    let mut request = opened(&server, DOOR);
    (request["definition"]["states"][0]["initial"], request["force"]) = (false.into(), true.into());
    assert_eq!(done(&server, &put, request)["behaviour"]["faults"][0]["cause"], "no state is initial");
    let extension = read(&server, TAG);
    assert_eq!(json!([extension["status"], extension["version"]]), json!(["broken", first]));
}

#[test]
fn a_behaviour_is_created_converted_and_deleted() {
    let server = start();
    let new = json!({ "definition": { "states": [{ "name": "dry", "initial": true }, { "name": "wet" }] } });
    let check = done(&server, &format!("POST {ALL}/well/check"), new.clone());
    assert_eq!(json!([check["faults"], columns(&check["warnings"], &["state"])]), json!([[], [["wet"]]]));
    done(&server, &format!("PUT {ALL}/well"), new.clone());
    let well = on_disk(&server, "extensions/tag/behaviours/well.toml");
    assert_eq!(well.unwrap(), "[states.dry]\ninitial = true\n\n[states.wet]\n");
    for (name, refusal) in [
        ("Well", "409 conflict"),
        ("gate", "409 conflict"),
        ("lamp", "409 conflict"),
        ("a.b", "400 bad_request"),
    ] {
        assert_eq!(outcome(&ask(&server, &format!("PUT {ALL}/{name}"), new.clone())), refusal, "{name}");
    }
    let twins = json!({ "definition": { "states": [{ "name": "a" }, { "name": "a" }] }, "force": true });
    assert_eq!(outcome(&ask(&server, &format!("PUT {ALL}/twins"), twins)), "400 invalid_file");

    let (gate, xml) = (format!("{ALL}/gate"), opened(&server, &format!("{ALL}/gate")));
    assert_eq!(outcome(&ask(&server, &format!("PUT {gate}"), xml.clone())), "400 bad_request");
    let convert =
        |revision: &Value| ask(&server, &format!("POST {gate}/convert"), json!({ "revision": revision }));
    assert_eq!(outcome(&convert(&json!("stale"))), "409 conflict");
    let converted = body(&convert(&xml["revision"]))["behaviour"].clone();
    assert_eq!(json!([converted["format"], converted["definition"]]), json!(["toml", xml["definition"]]));
    assert_eq!(on_disk(&server, GATE_FILE), None);
    assert_eq!(outcome(&convert(&converted["revision"])), "400 bad_request");

    let delete = |name: &str| {
        let revision = read(&server, &format!("{ALL}/{name}"))["revision"].clone();
        let route = format!("DELETE {ALL}/{name}?revision={}", revision.as_str().unwrap_or("none"));
        outcome(&ask(&server, &route, Value::Null))
    };
    assert_eq!(["lamp", "door"].map(delete), ["400 bad_request", "400 invalid_file"]);
    assert_eq!(["gate", "door", "well"].map(delete), ["200"; 3]);
    assert_eq!(columns(&read(&server, TAG)["files"], &["path"]), json!([["extensions/tag.lua"]]));
}

#[test]
fn the_text_routes_take_behaviours_and_a_lone_script_stays_where_it_is() {
    let server = start();
    let file = read(&server, &format!("{TAG}/file?path={GATE_FILE}"));
    assert_eq!(file["text"], GATE_TEXT);
    let write = |path: &str, text: &str, revision: &Value| {
        let change = json!({ "op": "write", "path": path, "text": text, "revision": revision });
        outcome(&ask(&server, &format!("PATCH {TAG}"), json!({ "changes": [change] })))
    };
    assert_eq!(write(GATE_FILE, "<FSM_Machine>", &file["revision"]), "400 invalid_file");
    assert_eq!(write(GATE_FILE, &GATE_TEXT.replace("50", "60"), &file["revision"]), "200");
    assert_eq!(read(&server, &format!("{ALL}/gate"))["definition"]["states"][0]["latency_ms"], 60.0);
    assert_eq!(write("extensions/tag/behaviours/notes.md", "", &Value::Null), "400 bad_request");
    assert_eq!(on_disk(&server, "extensions/tag.lua").unwrap(), SCRIPT);

    assert_eq!(write("extensions/tag/rules.lua", "", &Value::Null), "200");
    assert_eq!(on_disk(&server, "extensions/tag/main.lua").unwrap(), SCRIPT);
    assert_eq!(read(&server, ALL)["behaviours"].as_array().unwrap().len(), 3);
}

#[test]
fn a_deleted_extension_comes_back_with_its_behaviours() {
    let server = start();
    let version = read(&server, TAG)["version"].clone();
    assert_eq!(done(&server, &format!("DELETE {TAG}"), Value::Null)["set_aside"], Value::Null);
    assert!(!server.game.path("extensions/tag").exists());
    let back = done(&server, &format!("POST {TAG}/roll-back"), json!({ "version": version }));
    assert_eq!(
        json!([back["extension"]["version"], on_disk(&server, DOOR_FILE)]),
        json!([version, DOOR_TEXT])
    );
}

#[test]
fn an_edit_on_disk_is_a_reload_and_a_broken_one_leaves_the_last_good_version() {
    let server = Server::start(&FILES);
    server.game.write(DOOR_FILE, format!("{DOOR_TEXT}[states.ajar]\n"));
    let warning = server.wait_for_log("the state `ajar` cannot be reached");
    assert!(warning.contains("WARN") && warning.contains(DOOR_FILE), "{warning}");
    let good = read(&server, TAG)["version"].clone();

    server.game.write(DOOR_FILE, DOOR_TEXT.replace("to = 'open'", "to = 'opne'"));
    server.wait_for_log("there is no state `opne`; did you mean `open`?");
    let extension = read(&server, TAG);
    assert_eq!(json!([extension["status"], extension["version"]]), json!(["broken", good]));
    assert_eq!(columns(&extension["faults"], &["file", "line"]), json!([[DOOR_FILE, 10]]));
}

#[test]
fn check_prints_warnings_and_fails_only_for_faults() {
    let game = Game::new(&FILES);
    let check = |text: String| {
        game.write(DOOR_FILE, text);
        let output = game.command(&["check"]).output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    };
    let warned = format!(
        "{DOOR_FILE}:12: warning: the state `ajar` cannot be reached\nNo faults in 1 zone and 1 extension.\n"
    );
    assert_eq!(check(format!("{DOOR_TEXT}[states.ajar]\n")), (Some(0), warned));
    let refused = format!("{DOOR_FILE}:12: a chance must be from 0 to 100, not 101\n");
    assert_eq!(check(format!("{DOOR_TEXT}chance = 101\n")), (Some(1), refused));

    game.write(GATE_FILE, "");
    let (code, printed) = check(format!("{DOOR_TEXT}[states.ajar]\n"));
    assert!(code == Some(1) && printed.contains(GATE_FILE) && printed.contains("warning: "), "{printed}");
}
