//! A server at its limit turns new players away, and goes on serving those it has.

use serde_json::{Value, json};
use tokio::time::timeout;

use crate::harness::{Client, Dialect, Game, PATIENCE, Server};

const ZONE: (&str, &str) = (
    "zones/inn.toml",
    r#"
limits.handler_ms = 10000
rooms.hall = { extension = "hall", tick_rate = 1 }
room_types.mill = { extension = "hall", tick_rate = 20 }
"#,
);
const SCRIPT: &str = r#"
function cmd_visit(room, user) return store.increment("visits", user.id, 1) end
function on_tick(room)
  if room.type == "mill" then
    for _ = 1, 500000 do end
  end
end
"#;

async fn try_login(server: &Server) -> Option<Client> {
    let mut client = server.connect(Dialect::Json).await;
    match client.request(json!({ "op": "login", "zone": "inn" })).await {
        Ok(_) => Some(client),
        Err(error) => {
            assert_eq!(error["code"], "server_full");
            assert_eq!(client.bye().await, "server_full");
            None
        }
    }
}

async fn wait_until_logins_are_taken(server: &Server) {
    server.wait_for_log("new logins are taken again");
    timeout(PATIENCE, async { while try_login(server).await.is_none() {} }).await.unwrap();
}

fn shown_cause(server: &Server) -> Option<String> {
    let problems: Value = server.admin("GET", "/api/problems", Value::Null).body().parse().unwrap();
    let problem = problems.as_array().unwrap().iter().find(|it| it["kind"] == "server_full");
    problem.map(|problem| problem["cause"].as_str().unwrap().to_owned())
}

#[cfg(unix)]
#[tokio::test]
async fn short_of_files_it_refuses_logins_and_still_resumes_stores_and_reloads() {
    let game = Game::new(&[ZONE, ("extensions/hall.lua", SCRIPT)]);
    let serve = game.serve_command(&["--timeout-seconds", "600", "--login-seconds", "600"]);
    let mut command = std::process::Command::new("sh");
    command.args(["-c", r#"ulimit -Sn 64 && ulimit -Hn 200 && exec "$@""#, "sh"]).current_dir(game.path(""));
    command.arg(serve.get_program()).args(serve.get_args()).env_clear();
    command.envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let server = Server::run(&game, command);
    let mut player = server.login("inn", "Ann").await;
    let room = player.join(json!({ "room": "hall" })).await;

    let mut crowd = Vec::new();
    while let Some(client) = try_login(&server).await {
        crowd.push(client);
    }
    assert!((100..150).contains(&crowd.len()), "{} logins", crowd.len());
    player.resume(&server.address).await.unwrap();

    // These take every socket that is left, and more.
    let silent: Vec<_> = (0..150).map(|_| std::net::TcpStream::connect(&server.address).unwrap()).collect();
    server.wait_for_log("new logins are refused");
    assert!(shown_cause(&server).unwrap().contains("limit of 200 open files"));
    assert_eq!(player.call(&room, "visit", json!({})).await, Ok(json!(1)));
    game.write("extensions/hall.lua", "function on_reload(room) room.vars.new = true end");
    player.wait_for_view(&room, |view| view["vars"]["new"] == true).await;

    drop((silent, crowd));
    wait_until_logins_are_taken(&server).await;
    assert!(!server.lines().iter().any(|line| line.contains("cannot accept")));
}

#[tokio::test]
async fn short_of_processor_time_it_refuses_logins_and_still_resumes() {
    let game = Game::new(&[ZONE, ("extensions/hall.lua", SCRIPT)]);
    let mut command = game.serve_command(&["--timeout-seconds", "600"]);
    command.env_remove("INNKEEP_MAX_CPU_PERCENT");
    let server = Server::run(&game, command);
    let mut player = server.login("inn", "Ann").await;
    // A room for every two cores, so that the work is over 1% of a large machine too.
    let mut rooms = Vec::new();
    for _ in 0..std::thread::available_parallelism().unwrap().get().div_ceil(2).min(32) {
        rooms.push(player.join(json!({ "type": "mill", "create": true })).await);
    }
    let set_limit = |percent| server.game.write("innkeep.toml", format!("max_cpu_percent = {percent}"));
    set_limit(1);

    server.wait_for_log("new logins are refused");
    assert!(try_login(&server).await.is_none());
    assert!(shown_cause(&server).unwrap().contains("`max_cpu_percent`"));
    player.resume(&server.address).await.unwrap();
    assert_eq!(player.call(&rooms[0], "visit", json!({})).await, Ok(json!(1)));

    set_limit(100);
    wait_until_logins_are_taken(&server).await;
    assert_eq!(shown_cause(&server), None);
}

/// By the time of `settled`, the room has been light for long enough to run on the network thread.
#[tokio::test]
async fn a_light_room_that_turns_slow_does_not_hold_up_the_only_network_thread() {
    let script = r#"
        function on_join(room) room:after(1.5, "settle") end
        function settle(room) room:broadcast("settled") end
        function cmd_spin() while true do end end"#;
    let zone = "limits = { handler_ms = 10000, messages_per_second = 1000 }\nrooms.hall.extension = 'hall'";
    let game = Game::new(&[("zones/inn.toml", zone), ("extensions/hall.lua", script)]);
    let mut command = game.serve_command(&[]);
    command.env("TOKIO_WORKER_THREADS", "1");
    let server = Server::run(&game, command);
    let mut player = server.login("inn", "Ann").await;
    let room = player.join(json!({ "room": "hall" })).await;
    player.event("message").await;

    player.send(json!({ "op": "call", "id": 1000, "room": room, "cmd": "spin" })).await;
    for id in 2000..2020 {
        player.send(json!({ "op": "ping", "id": id })).await;
        let answer = player.find(|message| message["re"].as_u64() >= Some(1000)).await.unwrap();
        assert_eq!(answer["re"], id, "{answer}");
    }
}
