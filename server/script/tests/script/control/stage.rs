//! One room with Ann and Bob in it, who speak the JSON dialect and keep every event.

use std::time::Duration;

use innkeep_core::id::UserId;
use innkeep_core::protocol::{Incoming, Request};
use innkeep_core::room::Input;
use serde_json::{Value as Json, json};

use crate::harness::rig::{ANN, BOB, PERSISTENT, Rig};

pub struct Stage {
    pub rig: Rig,
    events: Vec<(UserId, Json)>,
}

/// The request in a frame for the room, or the refusal.
pub fn parse(user: UserId, mut frame: Json) -> Result<Input, String> {
    frame["room"] = json!(innkeep_core::id::RoomId(7));
    match Incoming::from_json(&frame.to_string()) {
        Incoming { id, request: Ok(Request::ToRoom { request, .. }), .. } => {
            Ok(Input::Request { user, id, request })
        }
        Incoming { request, .. } => {
            Err(request.map(drop).map_err(|refusal| spell(&json!(refusal))).unwrap_err())
        }
    }
}

fn spell(error: &Json) -> String {
    format!("{}: {}", error["code"].as_str().unwrap(), error["message"].as_str().unwrap())
}

impl Stage {
    /// `keys` are those of the room, which is persistent.
    pub fn open(keys: &str, path: &str, script: &str) -> Self {
        let mut rig = Rig::open(&format!("{PERSISTENT}{keys}"), path, script);
        rig.join(ANN);
        rig.join(BOB);
        Self::around(rig)
    }

    pub fn around(rig: Rig) -> Self {
        Self { rig, events: Vec::new() }
    }

    pub fn tell(&mut self, input: Input) {
        self.rig.room.handle(self.rig.now(), input);
        while let Some(flush) = self.rig.room.poll_flush() {
            self.events
                .extend(flush.deliveries.iter().map(|(user, outgoing)| (*user, json!(outgoing.event))));
        }
    }

    /// Without an id, and without a flush.
    pub fn send(&mut self, user: UserId, frame: Json) {
        self.tell(parse(user, frame).unwrap());
    }

    /// Gives `ok`, or `CODE: MESSAGE`. It takes no time.
    pub fn request(&mut self, user: UserId, mut frame: Json) -> String {
        frame["id"] = json!(1);
        match parse(user, frame) {
            Ok(input) => self.tell(input),
            Err(refusal) => return refusal,
        }
        self.tell(Input::Flush);
        let reply = self.take(user, |event| event["re"] == 1).pop().expect("a reply");
        reply.get("error").map_or("ok".into(), spell)
    }

    #[track_caller]
    pub fn call(&mut self, user: UserId, cmd: &str, args: Json) {
        assert_eq!(
            self.request(user, json!({"op": "call", "cmd": cmd, "args": args})),
            "ok",
            "{:?}",
            self.rig.log()
        );
    }

    pub fn pass_ms(&mut self, ms: u64) {
        let end = self.rig.time + Duration::from_millis(ms);
        while let Some(due) = self.rig.room.next_wake().filter(|&due| due <= end) {
            self.rig.time = self.rig.time.max(due);
            self.rig.room.advance(self.rig.now());
        }
        self.rig.time = end;
        self.tell(Input::Flush);
    }

    pub fn take(&mut self, user: UserId, is_wanted: impl Fn(&Json) -> bool) -> Vec<Json> {
        self.events
            .extract_if(.., |(to, event)| *to == user && is_wanted(event))
            .map(|(_, event)| event)
            .collect()
    }

    /// Takes the user's patches, and gives the acks among them.
    pub fn acks(&mut self, user: UserId) -> Vec<u64> {
        self.take(user, |event| event["ev"] == "patch")
            .iter()
            .filter_map(|patch| patch["ack"].as_u64())
            .collect()
    }

    /// What the room holds, under a JSON pointer.
    pub fn at(&self, pointer: &str) -> Json {
        self.rig.room.state().pointer(pointer).cloned().unwrap_or_default()
    }
}
