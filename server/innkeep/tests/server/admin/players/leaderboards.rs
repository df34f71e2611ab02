//! Reading a leaderboard, removing a score, and resetting one period.

use super::*;

const SCORER: &str = "function cmd_fill(zone, user, args)
    for n = 1, args.count do leaderboard.submit(args.board, { id = `u.{1000 + n}`, name = `P{n}` }, n, { lap = n }) end
end";

#[tokio::test]
async fn scores_are_paged_removed_and_reset_in_one_period_of_one_board() {
    // Far from now, so that no week ends during the test.
    let hour = (jiff::Timestamp::now().as_second() / 3600 + 12) % 24;
    let zone = format!(
        "extension = 'scorer'\nlimits.handler_ms = 10000\n[leaderboards.laps]\norder = 'low'\n\
         [leaderboards.points]\nreset = 'weekly'\nreset_hour = {hour}\nkeep_periods = 2"
    );
    let server = Server::start(&[("zones/club.toml", &zone), ("extensions/scorer.lua", SCORER)]);
    let mut ann = server.login("club", "Ann").await;
    let fill = |board: &str, count: u32| json!({ "op": "call", "cmd": "fill", "args": { "board": board, "count": count } });
    ann.ok(fill("laps", 3)).await;
    ann.ok(fill("points", 230)).await;

    let boards = shown(&server, "/leaderboards");
    assert_eq!(column(&boards, "total"), json!([3, 230]));
    assert_eq!(column(&boards, "past_periods"), json!([0, 2]));
    assert_eq!(column(&column(&boards, "leader"), "name"), json!(["P1", "P230"]));
    assert!(boards[0]["resets_at"].is_null());
    assert!(boards[1]["resets_at"].as_str().unwrap().ends_with(&format!("T{hour:02}:00:00Z")));

    let scores = "/leaderboards/points/scores";
    let page = || shown(&server, &format!("{scores}?offset=1&limit=2"))["items"].take();
    assert_eq!((column(&page(), "rank"), column(&page(), "score")), (json!([2, 3]), json!([229, 228])));
    assert_eq!(page()[0]["data"], json!({ "lap": 229 }));
    assert_eq!(verdict(&server, &format!("DELETE {scores}/u.1229"), Value::Null), "204 -");
    assert_eq!(column(&page(), "score"), json!([228, 227]));

    assert_eq!(shown(&server, &format!("{scores}?periods_ago=2")), json!({ "items": [], "total": 0 }));
    for (route, expected) in [
        (format!("GET {scores}?periods_ago=3"), "404 not_found -"),
        (format!("GET {scores}?periods_ago=-1"), "400 bad_request periods_ago"),
        (format!("GET {scores}?limit=101"), "400 bad_request limit"),
        (format!("DELETE {scores}/u.1229"), "404 not_found -"),
        (format!("DELETE {scores}/u.1228?periods_ago=1"), "404 not_found -"),
        (format!("DELETE {scores}?periods_ago=3"), "404 not_found -"),
        ("DELETE /leaderboards/pints/scores".into(), "404 not_found -"),
    ] {
        assert_eq!(verdict(&server, &route, Value::Null), expected, "{route}");
    }

    let reset = |query: &str| body(&in_club(&server, &format!("DELETE {scores}{query}"), Value::Null));
    assert_eq!([reset("?periods_ago=1"), reset("")], [json!({ "removed": 0 }), json!({ "removed": 229 })]);
    assert_eq!(column(&shown(&server, "/leaderboards"), "total"), json!([3, 0]));
    ann.ok(fill("points", 2)).await;
    assert_eq!(column(&shown(&server, scores)["items"], "name"), json!(["P2", "P1"]));
    assert_eq!(
        audited(&server),
        [
            "removed the score of u.1229 from the leaderboard points of club",
            "reset the leaderboard points of club (periods ago: 1) (scores: 0)",
            "reset the leaderboard points of club (scores: 229)",
        ]
    );
}
