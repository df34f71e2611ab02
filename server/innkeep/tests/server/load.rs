//! `innkeep load`, run against the real server.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Process, Server};

const ZONE: &str = r#"
extension = "inn"
[rooms.snug]
max_users = 2
[rooms.till]
extension = "game"
[room_types.relay]
max_users = 3
[room_types.game]
extension = "game"
tick_rate = 50
"#;

const INN: &str = r#"
function on_login(zone, user, data)
    if data and data.ticket == "forged" then fail("bad_ticket", "That is no ticket") end
end
"#;

const GAME: &str = r#"
function describe() return { options = { bouncer = "boolean?" }, input = { dx = "number" } } end
function on_join(room, user, options) user.secret.bouncer = options.bouncer end
function on_input(room, user, input) user.vars.x = (user.vars.x or 0) + input.dx end
function cmd_pay(room, user, args)
    if user.secret.bouncer then user:kick("Out you go") end
    room.vars[args.coin] = (room.vars[args.coin] or 0) + 1
end
"#;

fn start(args: &[&str]) -> Server {
    let slow = "[limits]\nmessages_per_second = 2\n[rooms.snug]";
    let zones = [("zones/inn.toml", ZONE), ("zones/slow.toml", slow)];
    Server::start_with(&[zones, [("extensions/inn.lua", INN), ("extensions/game.lua", GAME)]].concat(), args)
}

fn load(server: &Server, flags: &str) -> Command {
    let mut command = server.game.command(&["load"]);
    if !flags.contains("--url") {
        command.args(["--url", &format!("http://{}", server.address)]);
    }
    command.args(flags.split(' '));
    command
}

/// The exit code, stdout and stderr.
fn finish(mut command: Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

/// The exit code must agree with the report.
fn report(server: &Server, flags: &str) -> Value {
    let (code, stdout, stderr) = finish(load(server, &format!("{flags} --json")));
    let report: Value = serde_json::from_str(&stdout).unwrap_or_else(|_| panic!("{stdout}{stderr}"));
    assert_eq!(code, i32::from(report["errors"] != 0), "{report}");
    report
}

fn count(report: &Value, pointer: &str) -> u64 {
    report.pointer(pointer).and_then(Value::as_u64).unwrap_or_else(|| panic!("no {pointer} in {report}"))
}

/// On a busy machine, some may have been skipped.
fn sends_due(report: &Value) -> u64 {
    count(report, "/sent") + count(report, "/generator/skipped")
}

fn causes(report: &Value) -> Value {
    let causes = report["error_causes"].as_array().unwrap().iter();
    causes.map(|cause| json!([cause["during"], cause["code"], cause["count"]])).collect()
}

#[tokio::test]
async fn bots_fill_rooms_and_every_relay_is_counted_at_each_of_the_others() {
    let server = start(&[]);
    let report = report(&server, "--zone inn --type relay --clients 6 --seconds 2");
    assert_eq!(json!([report["connected"], report["rooms"], report["errors"]]), json!([6, 2, 0]), "{report}");
    assert_eq!(sends_due(&report), 6 * 10 * 2);
    let (sent, messages) = (count(&report, "/sent"), count(&report, "/received_by_kind/messages"));
    assert_eq!(messages, 2 * sent);
    assert_eq!(report["received"], messages + count(&report, "/received_by_kind/patches"));
    assert!(count(&report, "/sent_bytes") > 32 * sent && count(&report, "/received_bytes") > 32 * sent);
    let latency = ["p50", "p90", "p99", "max"].map(|key| report["latency_ms"][key].as_f64().unwrap());
    assert!(latency[0] > 0.0 && latency.is_sorted() && report["latency_of"] == "delivery", "{report}");

    let rooms = server.login("inn", "Ann").await.ok(json!({ "op": "rooms" })).await;
    let seated = rooms.as_array().unwrap().iter().filter(|room| room["users"] != 0);
    assert_eq!(seated.count(), 0, "the bots have logged out: {rooms}");
}

#[tokio::test]
async fn commands_reach_the_script_with_each_of_their_arguments() {
    let server = start(&[]);
    let args = r#"--args {"coin":"gold"} --args {"coin":"tin"}"#;
    let report = report(
        &server,
        &format!("--zone inn --room till --clients 2 --seconds 2 --rate 5 --command pay {args}"),
    );
    assert_eq!(
        (sends_due(&report), &report["errors"], &report["latency_of"]),
        (20, &json!(0), &json!("reply"))
    );
    assert_eq!(report["received_by_kind"]["replies"], report["sent"]);

    let mut ann = server.login("inn", "Ann").await;
    let till = ann.join(json!({ "room": "till" })).await;
    assert_eq!(
        report["sent"],
        count(&ann.views[&till], "/vars/gold") + count(&ann.views[&till], "/vars/tin")
    );
}

#[test]
fn inputs_are_timed_to_their_acks_and_the_report_is_also_for_people() {
    let server = start(&[]);
    let (code, stdout, stderr) =
        finish(load(&server, r#"--zone inn --type game --clients 3 --seconds 2 --input {"dx":1}"#));
    assert_eq!(code, 0, "{stdout}{stderr}");
    for words in ["connected  3 of 3, in 1 room, for 2 s", "ms, from send to ack", "errors     0"] {
        assert!(stdout.contains(words), "{stdout}");
    }
    assert!(stderr.contains("joined 3 of 3"), "{stderr}");
}

#[test]
fn bots_that_get_no_place_are_errors_and_the_rest_play() {
    let server = start(&[]);
    let full_room = report(&server, "--zone inn --room snug --clients 5 --seconds 1 --rate 0");
    assert_eq!((causes(&full_room), count(&full_room, "/connected")), (json!([["join", "room_full", 3]]), 2));
    assert_eq!((&full_room["sent"], &full_room["latency_ms"]), (&json!(0), &Value::Null));

    let server = start(&["--max-connections", "1"]);
    let full_server = report(&server, "--zone inn --type relay --clients 2 --seconds 2");
    assert_eq!(causes(&full_server), json!([["login", "server_full", 1]]));
    assert_eq!(full_server["latency_of"], "reply");
}

#[test]
fn refused_sends_and_lost_seats_are_errors_with_their_cause() {
    let server = start(&[]);
    let inputs = report(&server, r#"--zone inn --type game --clients 2 --seconds 2 --input {"dx":"far"}"#);
    assert_eq!(causes(&inputs), json!([["send", "bad_arguments", inputs["sent"]]]));

    // With no bot left, it does not wait for the time to pass.
    let flags = r#"--options {"bouncer":true} --command pay --args {"coin":"tin"}"#;
    let kicked = report(&server, &format!("--zone inn --room till --clients 2 --seconds 60 {flags}"));
    assert!(causes(&kicked).as_array().unwrap().contains(&json!(["play", "kicked", 2])), "{kicked}");
    assert!(kicked["seconds"].as_f64() < Some(60.0));
}

#[test]
fn the_bots_play_on_each_transport() {
    let server = start(&["--tcp", "127.0.0.1:0", "--webtransport", "127.0.0.1:0"]);
    std::thread::scope(|scope| {
        for transport in ["tcp", "webtransport", "http"] {
            let flags = format!("--zone inn --room till --clients 2 --seconds 2 --transport {transport}");
            let command = load(&server, &format!(r#"{flags} --json --command pay --args {{"coin":"tin"}}"#));
            scope.spawn(move || {
                let (code, stdout, stderr) = finish(command);
                assert_eq!(code, 0, "{transport}: {stdout}{stderr}");
                let report: Value = serde_json::from_str(&stdout).unwrap();
                assert_eq!((count(&report, "/connected"), &report["transport"]), (2, &json!(transport)));
                assert_eq!(count(&report, "/received_by_kind/replies"), count(&report, "/sent"));
            });
        }
    });
}

#[test]
fn refusals_come_with_advice() {
    let server = start(&[]);
    for (flags, warning, advice) in [
        ("--zone inn --type game", "error: denied while sending", "use --command or --input"),
        ("--zone slow --room snug --rate 20", "warning: the zone takes 2 messages", "Keep --rate under"),
    ] {
        let (code, stdout, stderr) = finish(load(&server, &format!("{flags} --clients 1 --seconds 2")));
        assert!(code == 1 && stderr.contains(warning) && stdout.contains(advice), "{stdout}{stderr}");
    }
}

#[test]
fn a_run_that_cannot_start_says_why_and_exits_with_2() {
    let server = start(&[]);
    // Bound, so that it is nobody else's, but not listening.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let absent = format!("--zone inn --type relay --url http://{}", closed.local_addr().unwrap());
    for (flags, words) in [
        (&*absent, "cannot connect to ws://127.0.0.1:"),
        ("--zone inn --type relay --url 127.0.0.1", "is not an http, https, ws or wss URL"),
        ("--zone inn --type relay --transport tcp", "the server does not offer tcp"),
        ("--zone inn --type relay --transport udp", "ws, tcp, webtransport, http"),
        ("--zone nowhere --type relay", "--zone takes the name of a file"),
        ("--zone inn --type nothing", "--type takes a name under `room_types`"),
        (r#"--zone inn --type relay --login-data {"ticket":"forged"}"#, "That is no ticket (bad_ticket)"),
        (r#"--zone inn --type game --options {"colour":1}"#, "--options must fit"),
        ("--zone inn", "<--type <TYPE>|--room <ROOM>>"),
        ("--zone inn --type relay --clients 0", "1..=50000"),
        ("--zone inn --type relay --seconds 86401", "1..=86400"),
        ("--zone inn --type relay --rate NaN", "from 0.001 to 1000"),
        ("--zone inn --type relay --bytes 15", "16..=1048576"),
        ("--zone inn --type game --input {dx}", "give JSON"),
        ("--zone inn --type game --args {}", "--command <NAME>"),
        ("--zone inn --type game --command pay --input {}", "cannot be used with"),
    ] {
        let (code, stdout, stderr) = finish(load(&server, flags));
        assert!(code == 2 && stdout.is_empty() && stderr.contains(words), "{flags}: {code} {stdout}{stderr}");
    }
}

#[cfg(unix)]
#[test]
fn it_raises_its_own_limit_of_open_files_or_says_that_it_cannot() {
    let server = start(&[]);
    for (limit, code, words) in [("-Sn 24", 0, "joined 30 of 30"), ("-n 24", 2, "30 bots need 94 open files")]
    {
        let load = load(&server, "--zone inn --type relay --clients 30 --seconds 1 --rate 0");
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!(r#"ulimit {limit} && exec "$0" "$@""#)])
            .arg(load.get_program())
            .args(load.get_args());
        let (actual, stdout, stderr) = finish(shell);
        assert!(actual == code && stderr.contains(words), "{stdout}{stderr}");
    }
}

#[test]
fn a_server_that_goes_away_ends_the_run() {
    let mut server = start(&[]);
    let mut run = Process::spawn(&mut load(&server, "--zone inn --type relay --clients 3 --seconds 120"));
    run.wait_for_log(" s  sent ");
    server.kill();
    assert_eq!(run.wait_for_exit().code(), Some(1));
    run.wait_for_log(" 3  disconnected while playing");
}

#[cfg(unix)]
#[test]
fn a_generator_that_stalls_says_so_and_ctrl_c_still_gives_a_report() {
    let server = start(&[]);
    let mut run = Process::spawn(&mut load(&server, "--zone inn --type relay --clients 3 --seconds 120"));
    run.wait_for_log(" s  sent ");
    let stall = format!("kill -s STOP {0} && sleep 1.5 && kill -s CONT {0}", run.id());
    assert!(Command::new("sh").args(["-c", &stall]).status().unwrap().success());
    run.wait_for_log(", skipped ");
    assert_eq!(run.stop("INT").code(), Some(0));
    run.wait_for_log("The load generator could not keep up");
}
