//! The log: its files, and reading it through the API.

use super::*;

#[tokio::test]
async fn a_script_error_is_one_record_that_a_cursor_reads_once() {
    let server = Server::start_with(&GAME, &["--log-format", "json"]);
    let mut ada = server.login("arcade", "Ada").await;
    let room = ada.join(json!({ "type": "hall" })).await;
    let errors_after =
        |tail: &Value| read(&server, &format!("/api/logs?level=error&after={}", tail["cursor"]));
    let start = read(&server, "/api/logs");
    ada.call(&room, "trip", json!({})).await.unwrap_err();

    let record: Value = serde_json::from_str(&server.wait_for_log("tripped")).unwrap();
    let fields = ["level", "zone", "extension", "file", "line", "message"].map(|field| &record[field]);
    assert_eq!(json!(fields), json!(["error", "arcade", "echo", "extensions/echo.lua", 2, "tripped"]));
    assert_eq!([&record["room"], &record["user"]], [&json!(room), &json!(ada.user_id)]);
    let tail = errors_after(&start);
    assert_eq!(tail["records"], json!([record]));
    assert_eq!(errors_after(&tail)["records"], json!([]));
}

#[cfg(unix)]
#[tokio::test]
async fn a_players_text_cannot_forge_a_log_line() {
    let mut server = Server::start(&GAME);
    let mut ada = server.login("arcade", "Ada").await;
    let room = ada.join(json!({ "type": "hall" })).await;
    ada.call(&room, "say", json!({ "text": "hello\r\n\u{1b}[2K\u{2028}ERROR forged" })).await.unwrap();
    let escaped = r"hello\r\n\u{1b}[2K\u{2028}ERROR forged";
    assert!(server.wait_for_log("forged").ends_with(escaped));
    assert_eq!(read(&server, "/api/logs?text=forged")["records"][0]["message"], escaped);

    drop(ada);
    server.stop("TERM");
    assert_eq!(log_files(&server).concat().iter().filter(|record| record["message"] == escaped).count(), 1);
}

#[cfg(unix)]
#[tokio::test]
async fn log_files_rotate_between_lines_and_the_oldest_go() {
    let mut server = Server::start(&[
        GAME[0],
        ("extensions/echo.lua", "function cmd_shout() for _ = 1, 50 do print(string.rep('x', 2000)) end end"),
        ("innkeep.toml", "log_file_mb = 1\nlog_files = 2\n"),
    ]);
    // A room each, since one room may log only so much. In all, over four files' worth.
    let mut rooms = Vec::new();
    for n in 0..45 {
        let mut client = server.login("arcade", &format!("Crier {n}")).await;
        let room = client.join(json!({ "type": "hall", "create": true })).await;
        client.call(&room, "shout", json!({})).await.unwrap();
        rooms.push(room);
    }
    server.stop("TERM");

    let files = log_files(&server);
    assert_eq!(files.len(), 3);
    for entry in fs::read_dir(server.game.path("data/logs")).unwrap() {
        assert!(entry.unwrap().metadata().unwrap().len() < (1 << 20) + 4096);
    }
    let numbers: Vec<u64> = files.concat().iter().map(|record| record["seq"].as_u64().unwrap()).collect();
    assert!(numbers.windows(2).all(|pair| pair[1] == pair[0] + 1));
    let mentions = |room: &String| files.iter().flatten().any(|record| record["room"] == *room);
    assert!(!mentions(&rooms[0]) && mentions(&rooms[44]));
}

fn messages(stretch: &Value) -> Vec<&str> {
    stretch["records"].as_array().unwrap().iter().map(|record| record["message"].as_str().unwrap()).collect()
}

#[cfg(unix)]
#[tokio::test]
async fn history_reaches_past_a_restart_and_a_torn_line_by_every_filter() {
    let mut server = Server::start(&GAME);
    let mut ids = Vec::new();
    for name in ["Ada", "Bob"] {
        let mut client = server.login("arcade", name).await;
        let room = client.join(json!({ "type": "hall", "create": true })).await;
        client.call(&room, "say", json!({ "text": format!("Quoth {name}") })).await.unwrap();
        ids.push((room, client.user_id.clone()));
    }
    let before_restart = read(&server, "/api/logs")["cursor"].clone();
    server.stop("TERM");
    let written = fs::read_to_string(server.game.path("data/logs/innkeep.jsonl")).unwrap();
    server.game.write("data/logs/innkeep.jsonl", written + "{\"seq\":17");
    server.restart();
    let mut cy = server.login("arcade", "Cy").await;
    let room = cy.join(json!({ "type": "hall", "create": true })).await;
    cy.call(&room, "say", json!({ "text": "Quoth Cy" })).await.unwrap();

    let all = ["Quoth Ada", "Quoth Bob", "Quoth Cy"];
    let newest = read(&server, "/api/logs?text=quoth&limit=1");
    let time = newest["records"][0]["time"].as_str().unwrap();
    for (filter, expected) in [
        ("zone=arcade&extension=echo".to_owned(), &all[..]),
        ("zone=arc".to_owned(), &[]),
        ("level=warn".to_owned(), &[]),
        (format!("room={}", ids[0].0), &all[..1]),
        (format!("user={}", ids[1].1), &all[1..2]),
        (format!("before={}", newest["stopped_at"]["seq"]), &all[..2]),
        (format!("after={before_restart}"), &all[2..]),
        (format!("since={time}"), &all[2..]),
        (format!("until={time}"), &all[..2]),
        ("oldest_first=true&limit=2".to_owned(), &all[..2]),
    ] {
        assert_eq!(messages(&read(&server, &format!("/api/logs?text=quoth&{filter}"))), expected, "{filter}");
    }

    let remembered = read(&server, "/api/logs?limit=2000");
    drop(cy);
    server.stop("TERM");
    server.restart();
    let from_files =
        read(&server, &format!("/api/logs?limit=2000&before={}", remembered["cursor"].as_u64().unwrap() + 1));
    assert_eq!(from_files, remembered);
}

#[test]
fn a_download_holds_every_match_in_order() {
    let line = |n: u32| {
        let zone = if n.is_multiple_of(2) { "even" } else { "odd" };
        format!(
            r#"{{"seq":{n},"time":"2020-01-01T00:00:00.000Z","level":"info","message":"n{n}","zone":"{zone}"}}"#
        ) + "\n"
    };
    let (older, newer): (String, String) =
        ((1..=6000).map(line).collect(), (6001..=9000).map(line).collect());
    let server = Server::start(&[
        ("data/logs/innkeep.jsonl.20200101T000000", &older),
        ("data/logs/innkeep.jsonl", &newer),
    ]);
    let viewer = as_role(&server, "viewer");
    let download = |format| {
        from_page(&server, &format!("GET /api/logs/download/{format}?zone=even"), &viewer, Value::Null)
    };

    let json = download("jsonl");
    assert!(json.headers()["content-disposition"].to_str().unwrap().ends_with(".jsonl\""));
    assert!(*json.body() == (2..=9000).step_by(2).map(line).collect::<String>());
    assert_eq!(
        download("text").body().lines().nth(4499),
        Some("2020-01-01T00:00:00.000Z INFO  [zone=even] n9000")
    );
    assert_eq!(outcome(&download("pdf")), "400 bad_request");
}

#[test]
fn a_bad_filter_is_refused_by_name() {
    let server = Server::start(&GAME);
    for (query, field) in [
        ("level=loud", "level"),
        ("since=yesterday", "since"),
        ("since=2026-01-02T00:00:00Z&until=2026-01-01T00:00:00Z", "until"),
        ("limit=2001", "limit"),
        ("before=-1", "before"),
        (&format!("text={}", "x".repeat(201)), "text"),
    ] {
        assert_eq!(body(&ask(&server, &format!("GET /api/logs?{query}"), Value::Null))["field"], field);
    }
}
