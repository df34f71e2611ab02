//! The list of problems, the figures and their history, and `/metrics`.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::*;
use crate::harness::PATIENCE;

/// Figures are sampled, so nothing announces them: this asks until they are as wanted.
fn until<T: std::fmt::Debug>(get: impl Fn() -> T, is_wanted: impl Fn(&T) -> bool) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let got = get();
        if is_wanted(&got) {
            return got;
        }
        assert!(Instant::now() < deadline, "never as wanted: {got:#?}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn problems_once(server: &Server, kinds: &[&str]) -> Vec<Value> {
    let problems = || read(server, "/api/problems").as_array().unwrap().clone();
    until(problems, |problems| problems.iter().map(|problem| &problem["kind"]).eq(kinds))
}

fn points(server: &Server, query: &str) -> Vec<Value> {
    read(server, &format!("/api/figures/history?{query}"))["points"].as_array().unwrap().clone()
}

/// The highest that `pointer` is in any point of the range.
fn highest(server: &Server, range: &str, pointer: &str) -> f64 {
    let points = points(server, &format!("range={range}"));
    points.iter().filter_map(|point| point["figures"].pointer(pointer)?.as_f64()).fold(0.0, f64::max)
}

/// Each sample under its name and labels. Every line must be of the text format, and of its conventions.
fn scrape(server: &Server) -> BTreeMap<String, f64> {
    let response = server.admin("GET", "/metrics", Value::Null);
    assert_eq!(response.headers()["content-type"], "text/plain; version=0.0.4; charset=utf-8");
    let mut samples = BTreeMap::new();
    for family in response.body().split("# HELP ").skip(1) {
        let mut lines = family.lines();
        let (name, _help) = lines.next().unwrap().split_once(' ').unwrap();
        assert!(name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_'), "{name}");
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        assert_eq!(lines.next().unwrap(), format!("# TYPE {name} {kind}"));
        for line in lines {
            let (series, value) = line.split_once(' ').unwrap();
            let labels = series.strip_prefix(name).unwrap();
            let is_known = |label| labels.starts_with(&format!("{{{label}=\"")) && labels.ends_with("\"}");
            assert!(labels.is_empty() || ["zone", "severity", "version"].into_iter().any(is_known), "{line}");
            assert_eq!(samples.insert(series.to_owned(), value.parse().unwrap()), None, "{line}");
        }
    }
    samples
}

fn scrape_once(server: &Server, series: &str, value: f64) -> BTreeMap<String, f64> {
    until(|| scrape(server), |samples| samples.get(series) == Some(&value))
}

#[tokio::test]
async fn problems_come_worst_first_and_go_when_they_are_mended() {
    let server = Server::start(&GAME);
    assert_eq!(read(&server, "/api/problems"), json!([]));

    let _player = server.login("arcade", "Ada").await;
    server.game.write("zones/arcade.toml", "max_users = 1\nmaintenance = 'Back at noon'");
    server.game.write("extensions/echo.lua", "\nfunction (");
    server.game.write("innkeep.toml", "\n\nno_such_key = 1");
    ask(&server, "POST /api/reload", Value::Null);
    let problems = problems_once(&server, &["broken_file", "broken_file", "zone_full", "maintenance"]);
    let outline =
        |problem: &Value| json!([problem["severity"], problem["file"], problem["line"], problem["zone"]]);
    let expected = json!([
        ["error", "innkeep.toml", 3, null],
        ["error", "extensions/echo.lua", 2, null],
        ["warning", null, null, "arcade"],
        ["notice", null, null, "arcade"],
    ]);
    assert_eq!(problems.iter().map(outline).collect::<Value>(), expected);
    assert!(problems[3]["cause"].as_str().unwrap().ends_with("Back at noon"));
    assert_eq!(scrape(&server)["innkeep_problems{severity=\"error\"}"], 2.0);

    GAME.iter().for_each(|(path, text)| server.game.write(path, text));
    server.game.remove("innkeep.toml");
    ask(&server, "POST /api/reload", Value::Null);
    problems_once(&server, &[]);
}

#[tokio::test]
async fn rooms_that_share_a_fault_are_one_problem() {
    let script = "function cmd_trip(room) error('tripped in ' .. room.id) end\n\
                  function cmd_spin() while true do end end\n";
    let server = Server::start(&[GAME[0], ("extensions/echo.lua", script)]);
    let mut player = server.login("arcade", "Ada").await;
    let mut rooms = Vec::new();
    for _ in 0..5 {
        let room = player.join(json!({ "type": "hall", "create": true })).await;
        for _ in 0..2 {
            player.call(&room, "trip", json!({})).await.unwrap_err();
        }
        rooms.push(room);
    }
    player.call(&rooms[4], "spin", json!({})).await.unwrap_err();

    let problems = problems_once(&server, &["overrun", "script_error"]);
    assert_eq!(problems[0]["rooms"]["examples"][0]["id"], rooms[4]);
    let (error, shared) = (&problems[1], &problems[1]["rooms"]);
    assert_eq!(error["title"], "cmd_trip in echo raises an error");
    assert_eq!(
        json!([error["file"], error["line"], error["zone"]]),
        json!(["extensions/echo.lua", 1, "arcade"])
    );
    assert_eq!(json!([shared["count"], shared["times"]]), json!([5, 10]));
    assert!(shared["examples"].as_array().unwrap().iter().map(|room| &room["id"]).eq(&rooms[..3]));

    server.game.write("extensions/echo.lua", ECHO);
    problems_once(&server, &[]);
}

#[tokio::test]
async fn a_reload_that_waits_is_a_notice_and_one_that_fails_is_an_error() {
    let zone = format!("reload = 'manual'\n{}", GAME[0].1);
    let server = Server::start(&[("zones/arcade.toml", &zone), GAME[1]]);
    let mut player = server.login("arcade", "Ada").await;
    let room = player.join(json!({ "type": "hall" })).await;

    server.game.write("extensions/echo.lua", "function on_reload() error('cannot migrate') end");
    assert_eq!(problems_once(&server, &["reload_waiting"])[0]["severity"], "notice");
    assert_eq!(outcome(&ask(&server, "POST /api/zones/arcade/reload", Value::Null)), "200");
    assert_eq!(problems_once(&server, &["reload_failed"])[0]["rooms"]["examples"][0]["id"], room);
}

#[test]
fn a_viewer_is_not_shown_a_value_that_a_fault_quotes() {
    let server = Server::start(&[("zones/arcade.toml", "reload = 'open sesame'")]);
    assert!(read(&server, "/api/problems").to_string().contains("open sesame"));
    let seen = from_page(&server, "GET /api/problems", &as_role(&server, "viewer"), Value::Null);
    assert_eq!(body(&seen)[0]["file"], "zones/arcade.toml");
    assert!(!seen.body().contains("sesame"));
}

#[test]
fn a_long_list_of_problems_ends_with_a_count_of_the_rest() {
    let paths: Vec<_> = (0..120).map(|number| format!("zones/zone{number}.toml")).collect();
    let server = Server::start(&paths.iter().map(|path| (path.as_str(), "=")).collect::<Vec<_>>());
    let problems = problems_once(&server, &[["broken_file"; 99].as_slice(), &["more"]].concat());
    assert_eq!(json!([problems[99]["title"], problems[99]["severity"]]), json!(["21 more", "error"]));
}

#[cfg(unix)]
#[tokio::test]
async fn a_store_that_cannot_write_is_the_first_problem() {
    let hoard = "function cmd_hoard() store.set('hoard', 'all', string.rep('x', 3e6)) end";
    let game = Game::new(&[GAME[0], ("extensions/echo.lua", hoard), ("zones/broken.toml", "=")]);
    let serve = game.serve_command(&[]);
    let mut limited = std::process::Command::new("sh");
    // No file may pass 2 MiB, and a write that would is an error instead of a signal.
    limited.args(["-c", "trap '' XFSZ; ulimit -f 4096; exec \"$0\" serve"]).arg(serve.get_program());
    limited
        .current_dir(game.path(""))
        .envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let server = Server::run(&game, limited);

    let mut player = server.login("arcade", "Ada").await;
    let room = player.join(json!({ "type": "hall" })).await;
    assert_eq!(player.call(&room, "hoard", json!({})).await.unwrap_err()["code"], "store_failed");
    problems_once(&server, &["store_failed", "broken_file"]);
}

#[tokio::test]
async fn the_figures_and_the_metrics_follow_what_players_do() {
    let ticking = format!("{ECHO}function on_tick() end");
    let server = Server::start(&[GAME[0], ("extensions/echo.lua", &ticking)]);
    assert_eq!(read(&server, "/api/figures")["figures"]["tick_seconds"], Value::Null);
    let before = scrape_once(&server, "innkeep_players{zone=\"arcade\"}", 0.0);

    let mut player = server.login("arcade", "Ada").await;
    let room = player.join(json!({ "type": "hall" })).await;
    player.call(&room, "say", json!({ "text": "x".repeat(3000) })).await.unwrap();
    for _ in 0..3 {
        player.call(&room, "trip", json!({})).await.unwrap_err();
    }
    let of_zone = |name: &str| format!("innkeep_{name}{{zone=\"arcade\"}}");
    scrape_once(&server, &of_zone("script_errors_total"), 3.0);
    let after = until(|| scrape(&server), |samples| samples[&of_zone("ticks_total")] > 0.0);
    assert_eq!([after[&of_zone("players")], after[&of_zone("rooms")]], [1.0, 1.0]);
    assert!((5.0..=6.0).contains(&after[&of_zone("received_messages_total")]), "{after:?}");
    assert!((3000.0..4000.0).contains(&after[&of_zone("received_bytes_total")]), "{after:?}");
    assert!(after[&of_zone("sent_messages_total")] >= 5.0 && after[&of_zone("sent_bytes_total")] < 3000.0);
    for series in
        ["process_cpu_seconds_total", "innkeep_longest_tick_seconds", &of_zone("tick_seconds_total")]
    {
        assert!(after[series] > before[series], "{series}");
    }
    assert!(after["process_resident_memory_bytes"] > 1e6 && after["innkeep_store_size_bytes"] > 0.0);

    assert_eq!(read(&server, "/api/figures")["figures"]["players"]["mean"], 1.0);
    for range in ["hour", "day", "week"] {
        let errors = |point: &Value| {
            let figures = &point["figures"];
            figures["script_errors_per_second"]["mean"].as_f64().unwrap()
                * figures["seconds"].as_f64().unwrap()
        };
        assert_eq!(points(&server, &format!("range={range}")).iter().map(errors).sum::<f64>().round(), 3.0);
        assert!(highest(&server, range, "/tick_seconds/peak") > 0.0);
    }
    let viewer = as_role(&server, "viewer");
    assert_eq!(outcome(&from_page(&server, "GET /metrics", &viewer, Value::Null)), "200");
}

#[tokio::test]
async fn a_zone_that_goes_takes_its_label_along_and_counts_from_zero_when_it_is_back() {
    let server = Server::start(&GAME);
    let errors = "innkeep_script_errors_total{zone=\"arcade\"}";
    for trips in [4, 1] {
        server.game.write(GAME[0].0, GAME[0].1);
        scrape_once(&server, errors, 0.0);
        let mut player = server.login("arcade", "Ada").await;
        let room = player.join(json!({ "type": "hall" })).await;
        for _ in 0..trips {
            player.call(&room, "trip", json!({})).await.unwrap_err();
        }
        scrape_once(&server, errors, f64::from(trips));
        server.game.remove(GAME[0].0);
        until(|| scrape(&server), |samples| !samples.contains_key(errors));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn the_history_outlives_a_restart() {
    let mut server = Server::start(&GAME);
    let players = [server.login("arcade", "Ada").await, server.login("arcade", "Bo").await];
    until(|| highest(&server, "hour", "/players/peak"), |&peak| peak == 2.0);
    for mut player in players {
        player.ok(json!({ "op": "logout" })).await;
    }
    assert!(server.stop("TERM").success());
    server.restart();
    assert_eq!(read(&server, "/api/figures")["figures"]["players"]["peak"], 0.0);
    for range in ["hour", "day", "week"] {
        assert_eq!(highest(&server, range, "/players/peak"), 2.0, "{range}");
    }
}

#[test]
fn a_history_that_is_asked_for_wrongly_names_the_field() {
    let server = Server::start(&[]);
    for (query, field) in [("range=year", "range"), ("since=-1", "since"), ("since=noon", "since")] {
        let refusal = server.admin("GET", &format!("/api/figures/history?{query}"), Value::Null);
        assert_eq!(
            (outcome(&refusal).as_str(), &body(&refusal)["field"]),
            ("400 bad_request", &json!(field))
        );
    }
    assert!(!points(&server, &format!("since={}", u64::MAX)).is_empty());
}

#[test]
fn the_transports_are_listed_with_the_addresses_that_players_use() {
    let settings = "tcp = '127.0.0.1:0'\ntcp_public = 'play.example:4000'\nwebtransport = '127.0.0.1:0'\n";
    let server = Server::start(&[("innkeep.toml", settings)]);
    let offers = read(&server, "/api/transports");
    let brief = |offer: &Value| json!([offer["transport"], offer["host"], offer["tls"]]);
    assert_eq!(
        offers.as_array().unwrap().iter().map(brief).collect::<Value>(),
        json!([
            ["ws", null, "none"],
            ["http", null, "none"],
            ["tcp", "play.example", "none"],
            ["webtransport", null, "own"]
        ])
    );
    assert_eq!(offers[0]["listens_on"], server.address.to_string());
    assert_eq!(offers[2]["port"], 4000);
}
