//! `innkeep.v2` through the real server: what it saves, that it stays right, and its short inputs.

mod codec;

use serde_json::{Value, json};

use crate::harness::{Client, Dialect, Server};

const ZONE: &str = "[rooms.field]\nextension = 'walk'\n[rooms.annex]\nextension = 'walk'\n\
    [rooms.track]\nextension = 'steer'\ntick_rate = 200\n";

/// Sixteen entities that take a step at each call, with positions that are exact in 32 bits.
const WALK: &str = r#"
function describe() return { entities = { walker = { precision = PRECISION } } } end
function on_create(room)
    for n = 1, 16 do room:add_entity("walker", { x = 60 * n + 1 / 1024, y = 900 - 40 * n + 3 / 1024 }) end
end
function cmd_step(room, user, args)
    for n, walker in room:entities() do
        walker.x += args.by * n / 16
        walker.y -= args.by
    end
end
"#;

const STEER: &str = r#"
function describe() return { input = { dx = "number" } } end
function on_join(room, user) user.secret.cart = room:add_entity("cart", { x = 0, y = 0 }, { owner = user }).id end
function on_input(room, user, input) room:entity(user.secret.cart).x += input.dx end
"#;

fn walk(precision: &str) -> String {
    WALK.replace("PRECISION", precision)
}

fn start(precision: &str) -> Server {
    let walk = walk(precision);
    Server::start(&[
        ("zones/inn.toml", ZONE),
        ("extensions/walk.lua", &walk),
        ("extensions/steer.lua", STEER),
    ])
}

async fn seat(server: &Server, dialect: Dialect, room: &str) -> (Client, String) {
    let mut client = server.connect(dialect).await;
    client.login("inn", &format!("{dialect:?}")).await;
    let room = client.join(json!({ "room": room })).await;
    (client, room)
}

fn step(room: &str, by: f64) -> Value {
    json!({ "op": "call", "room": room, "cmd": "step", "args": { "by": by } })
}

#[tokio::test]
async fn sixteen_moving_entities_cost_few_bytes() {
    // An ack would add up to two.
    for (precision, by, most_bytes) in
        [("0.01", 0.5, 62), ("0.01", 11.25, 94), ("nil", 11.25, 160), ("nil", 0.1, 160)]
    {
        let server = start(precision);
        let (mut client, room) = seat(&server, Dialect::Compact, "field").await;
        let mut bytes = 0;
        for _ in 0..3 {
            let before = client.received_bytes;
            client.send(step(&room, by)).await;
            assert_eq!(client.event("patch").await["patch"]["entities"].as_object().unwrap().len(), 16);
            bytes = client.received_bytes - before;
        }
        assert!(bytes <= most_bytes, "{bytes} bytes for steps of {by} at a precision of {precision}");
    }
}

/// One client in JSON, to hold another against.
struct Witness(Client, String);

impl Witness {
    async fn step(&mut self) {
        self.0.ok(step(&self.1, 1.375)).await;
    }

    async fn agrees_with(&mut self, client: &mut Client) {
        for _ in 0..2 {
            self.step().await;
            client.ok(step(&self.1, 0.0)).await;
            assert_eq!(client.views[&self.1]["entities"], self.0.views[&self.1]["entities"]);
        }
    }
}

#[tokio::test]
async fn a_declared_precision_arrives_exactly_though_32_bits_cannot_hold_it() {
    let server = start("1 / 3");
    let (client, room) = seat(&server, Dialect::Json, "field").await;
    let (mut client, mut witness) = (seat(&server, Dialect::Compact, "field").await.0, Witness(client, room));
    witness.agrees_with(&mut client).await;
}

#[cfg(unix)]
#[tokio::test]
async fn differences_stay_right_through_rooms_resumes_reloads_and_restarts() {
    let mut server = start("0.01");
    let (client, room) = seat(&server, Dialect::Json, "field").await;
    let (mut witness, (mut client, _)) =
        (Witness(client, room.clone()), seat(&server, Dialect::Compact, "field").await);
    witness.agrees_with(&mut client).await;

    // The other room's entities have the same ids.
    let annex = client.join(json!({ "room": "annex" })).await;
    client.ok(step(&annex, 7.0)).await;
    witness.agrees_with(&mut client).await;

    witness.step().await;
    witness.step().await;
    client.resume(&server.address).await.unwrap();
    witness.agrees_with(&mut client).await;

    witness.step().await;
    client.resume_fresh(&server.address).await.unwrap();
    witness.agrees_with(&mut client).await;

    let reloaded = "function on_reload(room) room.vars.reloaded = true end";
    server.game.write("extensions/walk.lua", walk("0.25") + reloaded);
    witness.0.wait_for_view(&room, |view| view["vars"]["reloaded"] == true).await;
    witness.agrees_with(&mut client).await;

    witness.step().await;
    server.stop("TERM");
    server.restart();
    witness.0.resume(&server.address).await.unwrap();
    witness.step().await;
    client.resume(&server.address).await.unwrap();
    witness.agrees_with(&mut client).await;
}

#[tokio::test]
async fn a_login_may_resume_from_v1_into_v2_but_not_back() {
    let server = start("0.01");
    let (client, room) = seat(&server, Dialect::Json, "field").await;
    let (mut witness, (mut client, _)) =
        (Witness(client, room), seat(&server, Dialect::Binary, "field").await);
    witness.step().await;
    client.dialect = Dialect::Compact;
    client.resume(&server.address).await.unwrap();
    witness.agrees_with(&mut client).await;

    client.dialect = Dialect::Binary;
    assert_eq!(client.resume(&server.address).await.unwrap_err()["code"], "bad_request");
    client.resume_fresh(&server.address).await.unwrap();
    witness.agrees_with(&mut client).await;
}

fn number_of(room: &str) -> u64 {
    room.trim_start_matches("r.").parse().unwrap()
}

#[tokio::test]
async fn an_ack_comes_with_its_patch_in_every_dialect() {
    let server = start("nil");
    for dialect in Dialect::ALL {
        let (mut client, room) = seat(&server, dialect, "track").await;
        let cart =
            client.views[&room]["users"][&client.user_id]["secret"]["cart"].as_str().unwrap().to_owned();
        for (seq, dx, x) in [(1, 1.5, 1.5), (2, 0.0, 1.5), (300, 0.25, 1.75)] {
            let input = match dialect {
                Dialect::Compact => json!([0, number_of(&room), seq, { "dx": dx }, 20]),
                _ => json!({ "op": "input", "room": room, "seq": seq, "input": { "dx": dx } }),
            };
            client.send(input).await;
            let answer = client.find(|message| message["ack"].is_u64() || message["ev"] == "error").await;
            assert_eq!(answer.unwrap()["ack"], seq);
            assert_eq!(client.views[&room]["entities"][&cart]["x"], x);
        }
    }
}

#[tokio::test]
async fn a_short_input_is_checked_like_any_other() {
    let server = start("nil");
    let (mut client, room) = seat(&server, Dialect::Compact, "track").await;
    let (room, good) = (number_of(&room), json!({ "dx": 1 }));
    let cases = [
        (json!([0, room, 1, { "dx": "far" }]), "bad_arguments", "dx"),
        (json!([0, room, -1, good]), "bad_request", "seq"),
        (json!([0, room, 1, good, "now"]), "bad_request", "seen"),
        (json!([0, true, 1, good]), "bad_request", "room"),
        (json!([0, room + 100, 1, good]), "denied", "room"),
        (json!([0, room, 1]), "bad_request", "a map"),
        (json!([1, room, 1, good]), "bad_request", "a map"),
    ];
    for (message, code, words) in cases {
        client.send(message.clone()).await;
        let error = client.event("error").await;
        assert!(
            error["code"] == code && error["message"].as_str().unwrap().contains(words),
            "{message}: {error}"
        );
    }

    let (mut client, _) = seat(&server, Dialect::Binary, "track").await;
    client.send(json!([0, room, 1, good])).await;
    assert_eq!(client.event("error").await["code"], "bad_request");
}
