//! Inputs and the writes of owners, over sockets.

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::client::to_msgpack;
use crate::harness::{Client, Dialect, Server};

const ZONE: &str = "[rooms.field]\nextension = 'field'\ntick_rate = 100\nchat_radius = 5\n";
const FIELD: &str = r#"
function describe()
    local axis = { writable = true }
    return { input = { dx = "integer" }, entities = { pawn = { max_speed = 1, fields = { x = axis, y = axis } } } }
end
function on_create(room) room.state.ticks, room.state.pawns = 0, {} end
function on_join(room, user)
    room.state.pawns[user.id] = room:add_entity("pawn", { x = 0, y = 0, born = room.state.ticks }, { owner = user })
end
function on_input(room, user, input)
    local pawn = room.state.pawns[user.id]
    pawn.x += input.dx
    pawn.age = room.state.ticks + 1 - pawn.born
end
function on_tick(room) room.state.ticks += 1 end
function cmd_pawn(room, user) return room.state.pawns[user.id].id end
function cmd_violations(room, user) return user.speed_violations end
"#;

fn start() -> Server {
    Server::start(&[("zones/inn.toml", ZONE), ("extensions/field.lua", FIELD)])
}

struct Player {
    client: Client,
    room: String,
    pawn: String,
}

impl Player {
    async fn enter(server: &Server, dialect: Dialect) -> Self {
        let mut client = server.connect(dialect).await;
        client.login("inn", &format!("{dialect:?}")).await;
        let room = client.join(json!({ "room": "field" })).await;
        let pawn = client.call(&room, "pawn", json!({})).await.unwrap().as_str().unwrap().to_owned();
        Self { client, room, pawn }
    }

    async fn step(&mut self, seq: u64) {
        self.client.send(json!({ "op": "input", "room": self.room, "seq": seq, "input": { "dx": 1 } })).await;
    }

    /// Gives the pawn as of that ack.
    async fn wait_for_ack(&mut self, seq: u64) -> &Value {
        self.client.find(|message| message["ack"] == seq).await.unwrap();
        &self.client.views[&self.room]["entities"][&self.pawn]
    }

    /// A write whose `y` is to be swapped for something that JSON cannot hold.
    fn write_of(&self, y: f64) -> Value {
        json!({ "op": "set", "id": 900, "room": self.room, "entities": { &self.pawn: { "x": 0.5, "y": y } } })
    }

    async fn expect_refusal(&mut self, frame: Message) {
        self.client.send_frame(frame).await;
        let reply = self.client.find(|message| message["re"] == 900).await.unwrap();
        let names_it =
            reply["error"]["message"].as_str().unwrap().contains(&format!("entities[{:?}].y", self.pawn));
        assert!(reply["error"]["code"] == "bad_request" && names_it, "{reply}");
    }
}

#[tokio::test]
async fn a_flood_of_inputs_is_acknowledged_and_is_no_faster_than_the_ticks() {
    let server = start();
    for dialect in Dialect::ALL {
        let mut player = Player::enter(&server, dialect).await;
        for seq in 1..=60 {
            player.step(seq).await;
        }
        let pawn = player.wait_for_ack(60).await;
        assert!(pawn["x"] == 60 && pawn["age"].as_u64().unwrap() >= 60, "{pawn}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn every_input_runs_once_across_a_resume_and_a_restart() {
    let mut server = start();
    let mut player = Player::enter(&server, Dialect::Binary).await;
    for seq in 1..=60 {
        player.step(seq).await;
    }
    player.client.ok(json!({ "op": "ping" })).await;
    assert!(server.stop("TERM").success());
    server.restart();
    player.client.resume(&server.address).await.unwrap();
    for seq in 55..=65 {
        player.step(seq).await;
    }
    assert_eq!(player.wait_for_ack(65).await["x"], 65);

    player.client.resume_fresh(&server.address).await.unwrap();
    player.client.event("joined").await;
    player.step(1).await;
    assert_eq!(player.wait_for_ack(1).await["x"], 66);
}

#[tokio::test]
async fn a_position_that_is_no_number_is_named_and_changes_nothing() {
    const MARK: f64 = 0.123;
    let server = start();
    for dialect in Dialect::ALL {
        let mut player = Player::enter(&server, dialect).await;
        let write = player.write_of(MARK);
        if dialect == Dialect::Json {
            for number in ["1e999", "-1e999", "100000000000000000000"] {
                player.expect_refusal(Message::text(write.to_string().replace("0.123", number))).await;
            }
        } else {
            for number in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
                let mut bytes = to_msgpack(&write);
                let at = bytes.windows(8).position(|window| window == MARK.to_be_bytes()).unwrap();
                bytes[at..at + 8].copy_from_slice(&number.to_be_bytes());
                player.expect_refusal(Message::binary(bytes)).await;
            }
        }
        assert_eq!(player.client.refused(player.write_of(1e6)).await, "too_fast");
        assert_eq!(player.client.call(&player.room, "violations", json!({})).await, Ok(json!(1)));
        assert_eq!(player.client.views[&player.room]["entities"][&player.pawn]["x"], 0);
        player.client.ok(write).await;
        assert_eq!(player.client.views[&player.room]["entities"][&player.pawn]["y"], MARK);
    }
}

#[tokio::test]
async fn seen_and_nearby_go_with_a_room() {
    let server = start();
    let Player { mut client, room, .. } = Player::enter(&server, Dialect::Json).await;
    for request in [
        json!({ "op": "call", "cmd": "pawn", "seen": 1 }),
        json!({ "op": "chat", "to": client.user_id, "text": "hi", "nearby": true }),
        json!({ "op": "chat", "room": room, "text": "hi", "nearby": 5 }),
        json!({ "op": "input", "input": { "dx": 1 } }),
    ] {
        assert_eq!(client.refused(request).await, "bad_request");
    }
    client.ok(json!({ "op": "chat", "room": room, "text": "hi", "nearby": true })).await;
    assert_eq!(client.event("chat").await["text"], "hi");
}
