//! Scores, ranks and views.

use super::*;

const ZONE: &str = "
extension = 'judge'
leaderboards.best = {}
leaderboards.fastest = { order = 'low' }
leaderboards.latest = { keep = 'latest' }
leaderboards.total = { keep = 'total' }
leaderboards.daily = { reset = 'daily', reset_hour = 5, keep_periods = 1 }
leaderboards.open = { client_submit = true }
";
const JUDGE: (&str, &str) = (
    "judge",
    "function cmd_score(zone, user, args)
       local entry = leaderboard.submit(args.board, user, args.score, args.data)
       if args.foul then fail('foul') end
       return entry
     end",
);

async fn score(client: &mut Client, board: &str, score: f64) -> Value {
    ok!(client, "call", { "cmd": "score", "args": { "board": board, "score": score, "data": score.to_string() } })
}

#[tokio::test]
async fn a_board_keeps_the_score_that_its_rule_says_and_only_scripts_submit() {
    let server = open(ZONE, &[JUDGE]);
    let mut ann = guest(&server, "Ann").await;
    for (board, kept, data) in
        [("best", 9.0, "9"), ("fastest", -2.5, "-2.5"), ("latest", 4.0, "4"), ("total", 15.5, "4")]
    {
        for points in [5.0, 9.0, -2.5, 4.0] {
            score(&mut ann, board, points).await;
        }
        refused!(ann, "submit_score", { "board": board, "score": 99 }, "denied");
        refused!(ann, "call", { "cmd": "score", "args": { "board": board, "score": 99, "foul": true } }, "foul");
        let read = ok!(ann, "leaderboard", { "board": board });
        has(&read, json!({ "total": 1, "resets_at": null }));
        has(&read["entries"], json!([{ "rank": 1, "id": ann.user_id, "name": "Ann", "data": data }]));
        assert_eq!(
            (read["own"]["score"].as_f64(), &read["own"]),
            (Some(kept), &read["entries"][0]),
            "{board}"
        );
    }
    has(&ok!(ann, "submit_score", { "board": "open", "score": 3 }), json!({ "rank": 1, "score": 3 }));
    refused!(ann, "leaderboard", { "board": "missing" }, "not_found");
    let laden = json!({ "board": "best", "score": 99, "data": "x".repeat(1025) });
    refused!(ann, "call", { "cmd": "score", "args": laden }, "script_error");

    let resets_at = ok!(ann, "leaderboard", { "board": "daily" })["resets_at"].as_i64().unwrap();
    assert!(resets_at % 86400 == 5 * 3600 && resets_at - now() <= 86400, "{resets_at}");
    has(&ok!(ann, "leaderboard", { "board": "daily", "periods_ago": 1 }), json!({ "total": 0 }));
    refused!(ann, "leaderboard", { "board": "daily", "periods_ago": 2 }, "not_found");
}

#[tokio::test]
async fn a_board_is_read_from_the_top_around_oneself_or_among_friends() {
    let server = open(ZONE, &[JUDGE]);
    let mut players = Vec::new();
    for (name, points) in [("D", 30.0), ("A", 50.0), ("B", 40.0), ("F", 10.0), ("C", 40.0), ("E", 20.0)] {
        let mut player = player(&server, name).await;
        score(&mut player, "best", points).await;
        score(&mut player, "fastest", points).await;
        players.push(player);
    }
    let [d, a, _, f, ..] = &mut players[..] else { unreachable!() };
    befriend(d, a).await;
    befriend(d, f).await;
    let read = async |client: &mut Client, mut fields: Value| {
        fields.as_object_mut().unwrap().entry("board").or_insert("best".into());
        let entries = ok!(client, "leaderboard", fields)["entries"].take();
        let spelt =
            entries.as_array().unwrap().iter().map(|it| format!("{}{}", it["rank"], text(&it["name"])));
        spelt.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(read(d, json!({})).await, "1A 2B 3C 4D 5E 6F");
    assert_eq!(read(d, json!({ "board": "fastest" })).await, "1F 2E 3D 4B 5C 6A");
    assert_eq!(read(d, json!({ "offset": 4, "limit": 5 })).await, "5E 6F");
    assert_eq!(read(d, json!({ "offset": 99 })).await, "");
    let around = json!({ "view": "around", "limit": 3 });
    assert_eq!(read(d, around.clone()).await, "3C 4D 5E");
    assert_eq!(read(a, around.clone()).await, "1A 2B 3C");
    assert_eq!(read(f, around.clone()).await, "4D 5E 6F");
    assert_eq!(read(&mut guest(&server, "G").await, around).await, "");
    assert_eq!(read(d, json!({ "view": "friends" })).await, "1A 4D 6F");
    assert_eq!(read(f, json!({ "view": "friends", "offset": 1 })).await, "6F");
    has(&score(f, "best", 50.0).await, json!({ "rank": 2 }));
}
