//! Snippets through the API. The script crate's tests cover what each language makes of them.

use super::*;

fn run(server: &Server, room: &str, code: &str) -> Response<String> {
    ask(server, &format!("POST /api/rooms/{room}/snippets"), json!({ "code": code }))
}

#[tokio::test]
async fn a_snippet_gives_its_value_its_lines_or_its_error_to_its_author_alone() {
    let server = Server::start(&CASINO);
    let (mut ada, room) = seat(&server, "Ada").await;
    let result =
        body(&run(&server, &room, "print(room.state.deck[1])\nroom.vars.pot = 5\nreturn cmd_pot(room)"));
    let printed = json!([{ "level": "info", "text": "hush-state" }]);
    assert_eq!(
        fields(&result, ["value", "error", "printed"]),
        json!([{ "value": 5, "cuts": [] }, null, printed])
    );
    ada.wait_for_view(&room, |view| view["vars"]["pot"] == 5).await;
    assert_eq!(body(&run(&server, "z.casino", "zone.state.password"))["value"]["value"], "hush-zone");

    for (code, expected) in [
        ("\u{feff}local a\r\nerror('hush')", json!([2, "hush", null, null, null])),
        ("local a\n\ncmd_trip()", json!([3, "tripped", null, "extensions/cards.lua", 18])),
        ("fail('poor', 'No gold')", json!([1, "No gold", "poor", null, null])),
    ] {
        let error = &body(&run(&server, &room, code))["error"];
        assert_eq!(fields(error, ["line", "cause", "code", "script_file", "script_line"]), expected);
    }
    let lobby = ada.join(json!({ "room": "Lobby" })).await;
    assert_eq!(refusal(&run(&server, &lobby, "1")), "409 no_script -");
    assert_eq!(refusal(&run(&server, &room, " \n")), "400 bad_request code");
    assert_eq!(refusal(&run(&server, &room, &"1".repeat(65_537))), "413 too_large code");

    assert_eq!(read(&server, &format!("/api/rooms/{room}"))["troubles"], json!([]));
    ada.ok(json!({ "op": "leave", "room": room })).await;
    server.wait_for_log("Ada left");
    assert!(
        !server.lines().concat().contains("hush")
            && !read(&server, "/api/audit").to_string().contains("hush")
    );
}

#[test]
fn what_a_snippet_stored_survives_a_kill_right_after_its_answer() {
    let mut server = Server::start(&CASINO);
    assert_eq!(body(&run(&server, "z.casino", r#"store::set("bank", "gold", 7)"#))["error"], Value::Null);
    server.restart();
    assert_eq!(body(&run(&server, "z.casino", r#"store::get("bank", "gold")"#))["value"]["value"], 7);
}

#[test]
fn snippets_that_loop_are_stopped_and_do_not_bar_the_next() {
    let server =
        Server::start(&[("zones/inn.toml", "extension = 'echo'\n[limits]\nhandler_ms = 20"), GAME[1]]);
    for _ in 0..10 {
        let result = body(&run(&server, "z.inn", "while true do end"));
        assert_eq!(result["error"]["cause"], "`snippet` ran out of time (handler_ms is 20)");
    }
    assert_eq!(body(&run(&server, "z.inn", "zone.name"))["value"]["value"], "inn");
}
