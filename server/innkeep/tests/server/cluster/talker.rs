//! A match that would show any lost, doubled or reordered message, and a player who resumes exactly.

use serde_json::{Value, json};

use crate::harness::{Client, Dialect};

pub const FILES: [(&str, &str); 2] = [("zones/arena.toml", ZONE), ("extensions/duel.lua", DUEL)];

const ZONE: &str = r#"
resume_seconds = 600
limits.messages_per_second = 100000
limits.handler_ms = 5000
room_types.duel = { extension = "duel", max_users = 2, tick_rate = 50 }
queues.ranked = { room_type = "duel", min_users = 2 }
"#;

const DUEL: &str = r#"
function on_create(room)
  room.state.tick = 0
  room.state.ball = room:add_entity("ball", { x = 0, y = 0 })
end
function on_join(room, user) user.vars.turns = 0 end
function on_tick(room)
  room.state.tick += 1
  room.state.ball.x = room.state.tick
  room:broadcast("tick", room.state.tick)
end
function cmd_turn(room, user)
  user.vars.turns += 1
  return user.vars.turns
end
function cmd_bank(room, user) return store.increment("bank", user.name, 1) end
"#;

pub struct Talker {
    pub client: Client,
    pub room: String,
    /// Requests since the login.
    sent: u64,
    pub turns: u64,
    last_tick: Option<u64>,
}

impl Talker {
    pub async fn join(address: &str, name: &str, dialect: Dialect) -> Self {
        let mut client = Client::connect(address, dialect).await;
        client.login("arena", name).await;
        let room = client.join(json!({ "type": "duel" })).await;
        Self { client, room, sent: 1, turns: 0, last_tick: None }
    }

    fn turn(&self) -> Value {
        json!({ "op": "call", "id": 1000 + self.turns, "room": self.room, "cmd": "turn" })
    }

    pub async fn begin_turn(&mut self) {
        self.sent += 1;
        self.client.send(self.turn()).await;
    }

    /// False if the connection ends first.
    pub async fn end_turn(&mut self) -> bool {
        let id = 1000 + self.turns;
        let Some(reply) = self.client.find(|message| message["re"] == id).await else { return false };
        self.turns += 1;
        assert_eq!(reply["ok"], self.turns, "{reply}");
        for message in std::mem::take(&mut self.client.passed) {
            match message["ev"].as_str() {
                Some("patch" | "bye") => {}
                Some("message") => {
                    let tick = message["data"].as_u64().unwrap();
                    assert_eq!(self.last_tick.replace(tick).map_or(tick, |last| last + 1), tick);
                }
                _ => panic!("{message} came in the match"),
            }
        }
        let view = &self.client.views[&self.room];
        assert_eq!(view["users"][&self.client.user_id]["vars"]["turns"], self.turns);
        let ball = view["entities"].as_object().unwrap().values().next().unwrap();
        assert!(ball["x"].as_u64() >= self.last_tick, "{ball} is behind tick {:?}", self.last_tick);
        true
    }

    pub async fn take_turn(&mut self) {
        self.begin_turn().await;
        assert!(self.end_turn().await, "the connection has ended, after {:?}", self.client.passed);
    }

    /// Sends the turn again if the server has not taken it. The old connection is left open meanwhile.
    pub async fn resume(&mut self, address: &str) {
        let taken = loop {
            let _old = self.client.redial(address).await;
            let fields = json!({ "token": self.client.token, "received": self.client.received });
            match self.client.resume_with(fields).await {
                Ok(reply) => break reply["received"].as_u64().unwrap(),
                Err(error) => assert_eq!(error["code"], "shutting_down", "{error}"),
            }
        };
        match self.sent - taken {
            0 => {}
            1 => self.client.send(self.turn()).await,
            lost => panic!("the server lacks {lost} requests"),
        }
    }
}
