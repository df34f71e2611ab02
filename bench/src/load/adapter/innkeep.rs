//! A client of Innkeep, which sends what the SDK would. In JSON it can only take a seat.

use anyhow::{Context, Result, bail};
use rmp_serde::encode::write_named;
use rmpv::ValueRef;
use serde::Serialize;
use serde_json::json;

use super::compact::Positions;
use super::{Action, Adapter, Event, Said, Seat};
use crate::load::socket::{BINARY, Socket, TEXT};

// The ids of requests. Writes are numbered from `FIRST_WRITE`.
const JOIN: u64 = 1;
const LOGOUT: u64 = 2;
const LOGIN: u64 = 3;
const FIRST_WRITE: u64 = 4;

// The first items of the binary dialects' arrays.
const INPUT: u64 = 0;
const REPLY: u64 = 0;
const PATCH: u64 = 1;
const MESSAGE: u64 = 2;
const COMPACT_PATCH: u64 = 3;

pub fn enter(zone: &str, seat: &Seat) -> Result<(Socket, Box<dyn Adapter>)> {
    let is_json = seat.group.json;
    let mut socket = Socket::connect(seat.server, "/ws", (!is_json).then_some("innkeep.v2"))?;
    let join = match seat.room {
        Some(room) => json!({ "op": "join", "id": JOIN, "room": room }),
        None => json!({ "op": "join", "id": JOIN, "type": seat.group.room_type, "create": true }),
    };
    for request in [json!({ "op": "login", "id": LOGIN, "zone": zone }), join] {
        if is_json {
            socket.send(TEXT, request.to_string().as_bytes())?;
        } else {
            socket.send(BINARY, &rmp_serde::to_vec(&request)?)?;
        }
    }
    if is_json {
        return Ok((socket, Box::new(Json)));
    }
    let positions = seat.is_witness.then(Positions::default);
    let has_script = zone != "plain";
    Ok((socket, Box::new(Binary { has_script, room: String::new(), room_number: 0, inputs: 0, positions })))
}

struct Json;

impl Adapter for Json {
    fn encode(&mut self, action: Action, _: &mut Vec<u8>) -> Result<()> {
        bail!("a JSON client only idles, and cannot {action:?}")
    }

    fn decode(&mut self, payload: &[u8], events: &mut Vec<Event>) -> Result<()> {
        let message: serde_json::Value = serde_json::from_slice(payload)?;
        if let Some(code) = message["error"]["code"].as_str().or(message["code"].as_str()) {
            bail!("the server said {code}");
        }
        events.extend(message["ok"]["room"].as_str().map(|room| Event::Seated { room: room.to_owned() }));
        Ok(())
    }
}

struct Binary {
    has_script: bool,
    room: String,
    room_number: u64,
    inputs: u64,
    positions: Option<Positions>,
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Request<'a> {
    #[serde(rename = "call")]
    Tell {
        room: &'a str,
        cmd: &'a str,
        args: Said,
    },
    #[serde(rename = "call")]
    Ask {
        id: u64,
        room: &'a str,
        cmd: &'a str,
    },
    Relay {
        room: &'a str,
        name: &'a str,
        data: Said,
    },
    Logout {
        id: u64,
    },
}

impl Adapter for Binary {
    fn encode(&mut self, action: Action, out: &mut Vec<u8>) -> Result<()> {
        let room = &self.room;
        let request = match action {
            Action::Steer(direction) => {
                self.inputs += 1;
                return Ok(write_named(out, &(INPUT, self.room_number, self.inputs, direction))?);
            }
            Action::Say(args) if self.has_script => Request::Tell { room, cmd: "say", args },
            Action::Say(data) => Request::Relay { room, name: "say", data },
            Action::Earn { count } => Request::Ask { id: FIRST_WRITE + count, room, cmd: "earn" },
            Action::Leave => Request::Logout { id: LOGOUT },
        };
        Ok(write_named(out, &request)?)
    }

    fn decode(&mut self, mut payload: &[u8], events: &mut Vec<Event>) -> Result<()> {
        while !payload.is_empty() {
            match rmpv::decode::read_value_ref(&mut payload)? {
                ValueRef::Array(items) => self.read_array(&items, events)?,
                other => {
                    if let Some(code) = text(field(&other, "error").unwrap_or(&other), "code") {
                        bail!("the server said {code}");
                    }
                }
            }
        }
        Ok(())
    }
}

impl Binary {
    fn read_array(&mut self, items: &[ValueRef], events: &mut Vec<Event>) -> Result<()> {
        match (items.first().and_then(ValueRef::as_u64), items) {
            (Some(REPLY), [_, id, result]) => events.extend(self.read_reply(id.as_u64(), result)?),
            (Some(MESSAGE), [_, _, _, ValueRef::Binary(said), ..]) => events.push(Event::delivery(said)?),
            (Some(PATCH), _) => events.push(Event::Patch),
            (Some(COMPACT_PATCH), _) => {
                events.push(Event::Patch);
                if self.positions.as_mut().is_some_and(|positions| positions.read(items, events).is_none()) {
                    events.push(Event::Unreadable);
                }
            }
            _ => bail!("the server sent an array that the generator does not know"),
        }
        Ok(())
    }

    fn read_reply(&mut self, id: Option<u64>, result: &ValueRef) -> Result<Option<Event>> {
        Ok(Some(match id {
            Some(LOGIN) => return Ok(None),
            Some(LOGOUT) => Event::Left,
            Some(JOIN) => {
                self.room = text(result, "room").context("the join's reply names no room")?.to_owned();
                self.room_number = self.room.trim_start_matches("r.").parse()?;
                Event::Seated { room: self.room.clone() }
            }
            _ => Event::Stored { count: result.as_u64().context("a write's reply is not a number")? },
        }))
    }
}

fn field<'a>(map: &'a ValueRef<'a>, name: &str) -> Option<&'a ValueRef<'a>> {
    let ValueRef::Map(entries) = map else { return None };
    let is_named = |key: &ValueRef| matches!(key, ValueRef::String(key) if key.as_str() == Some(name));
    entries.iter().find(|(key, _)| is_named(key)).map(|(_, value)| value)
}

fn text<'a>(map: &'a ValueRef<'a>, name: &str) -> Option<&'a str> {
    match field(map, name)? {
        ValueRef::String(text) => text.as_str(),
        _ => None,
    }
}
