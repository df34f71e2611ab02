//! A request's map, checked field by field.

use super::{JoinTarget, Pass, Proof, Request, Resume, RoomFilter, RoomRequest, bad};
use crate::community::expression::{Expression, Subject};
use crate::fault::did_you_mean;
use crate::id::RoomId;
use crate::protocol::Op;
use crate::protocol::form::{Kind, MAX_NAME_BYTES};
use crate::refusal::{Code, Refusal, quoted};
use crate::value::{Map, Text, Value};

const FOR_ALL_ROLES: [&str; 5] = ["login", "resume", "leave", "ping", "logout"];
const MAX_CHAT_CHARS: usize = 4000;
const MAX_LISTED_ROOMS: usize = 1000;

/// The fields of a request that have not been read yet.
pub(super) struct Fields(pub Map);

impl Fields {
    pub fn into_request(mut self) -> Result<Request, Refusal> {
        let op = self.required("op", Self::name)?;
        let request = match op.as_str() {
            "login" => self.login(Self::proof)?,
            "register" if self.0.get("zone").is_some_and(|zone| !zone.is_null()) => self.login(|fields| {
                fields
                    .required("password", |fields, key| fields.of_kind(key, Kind::Password))
                    .map(Proof::Register)
            })?,
            "resume" => Request::Resume(Resume {
                token: self.required("token", Self::text)?,
                received: self.count("received")?,
                stream: self.typed("stream", "0, or as a fresh resume gave it", |value| {
                    value.as_i64()?.try_into().ok()
                })?,
            }),
            "join" => Request::Join {
                target: self.join_target()?,
                options: self.value_or_empty_map("options"),
                pass: Pass {
                    password: self.of_kind("password", Kind::Password)?,
                    spectates: self.flag("spectate")?,
                },
            },
            "leave" => Request::Leave { room: self.required("room", Self::room)? },
            "call" => self.call()?,
            "input" => self.for_a_room(Self::input)?,
            "set" => self.for_a_room(Self::set)?,
            "relay" => self.for_a_room(Self::relay)?,
            "chat" => self.chat()?,
            "rooms" => Request::Rooms(self.room_filter()?),
            "ping" => Request::Ping { received: self.count("received")? },
            "logout" => Request::Logout,
            other => return self.service(other),
        };
        match self.0.iter().find(|(_, value)| !value.is_null()) {
            Some((key, _)) => Err(bad(format!("`{op}` has no field {}", quoted(key)))),
            None => Ok(request),
        }
    }

    fn service(mut self, name: &str) -> Result<Request, Refusal> {
        let known = Op::ALL.iter().map(|op| op.name()).chain(FOR_ALL_ROLES);
        let unknown = || bad(format!("there is no op {}{}", quoted(name), did_you_mean(name, known)));
        let op = Op::named(name).ok_or_else(unknown)?;
        self.0.retain(|_, value| !value.is_null());
        let mut fields = Value::Map(self.0);
        // A profile is a merge patch, where null deletes.
        if op != Op::SetProfile {
            fields.drop_nulls();
        }
        op.check(&fields)?;
        let room = fields.get("room").parse().filter(|_| op.is_for_room());
        Ok(Request::ToRoom { room, request: RoomRequest::Service { op, fields } })
    }

    fn login(&mut self, proof: fn(&mut Self) -> Result<Proof, Refusal>) -> Result<Request, Refusal> {
        let (zone, name, proof) = (self.required("zone", Self::name)?, self.text("name")?, proof(self)?);
        if name.is_none() && matches!(proof, Proof::Password(_) | Proof::Register(_)) {
            return Err(bad("`password` goes with `name`"));
        }
        Ok(Request::Login { zone, name, data: self.value_or_empty_map("data"), proof })
    }

    fn proof(&mut self) -> Result<Proof, Refusal> {
        let proofs = [
            self.of_kind("password", Kind::Password)?.map(Proof::Password),
            self.text("token")?.map(Proof::Token),
            self.of_kind("device", Kind::Device)?.map(Proof::Device),
            self.name("platform")?.map(Proof::Platform),
        ];
        let mut given = proofs.into_iter().flatten();
        match (given.next(), given.next()) {
            (proof, None) => Ok(proof.unwrap_or_default()),
            _ => Err(bad("`login` takes only one of `password`, `token`, `device` and `platform`")),
        }
    }

    fn of_kind(&mut self, key: &str, kind: Kind) -> Result<Option<Text>, Refusal> {
        let text = self.text(key)?;
        text.iter().try_for_each(|text| kind.check(key, &text.clone().into())).map(|()| text)
    }

    fn join_target(&mut self) -> Result<JoinTarget, Refusal> {
        if let Some(code) = self.name("code")? {
            let is_alone = ["room", "type"].iter().all(|&key| self.0.get(key).is_none_or(Value::is_null));
            return is_alone
                .then_some(JoinTarget::Code(code))
                .ok_or_else(|| bad("`code` stands in for `room` or `type`"));
        }
        let create = self.flag("create")?;
        match (self.name("room")?, self.name("type")?, create) {
            (Some(room), None, false) => Ok(JoinTarget::Room(room)),
            (Some(_), None, true) => Err(bad("`create` goes with `type`, not with `room`")),
            (None, Some(name), create) => Ok(JoinTarget::Type { name, create }),
            _ => Err(bad("`join` takes either `room` or `type`")),
        }
    }

    fn call(&mut self) -> Result<Request, Refusal> {
        let (cmd, args) = (self.required("cmd", Self::name)?, self.value_or_empty_map("args"));
        let room = self.room("room")?;
        let request = match self.seen()? {
            None => RoomRequest::Call { cmd, args },
            Some(_) if room.is_none() => return Err(bad("`seen` is a room's time, and so goes with `room`")),
            Some(seen) => RoomRequest::TimedCall { cmd, args, seen },
        };
        Ok(Request::ToRoom { room, request })
    }

    fn for_a_room(
        &mut self,
        read: fn(&mut Self) -> Result<RoomRequest, Refusal>,
    ) -> Result<Request, Refusal> {
        Ok(Request::ToRoom { request: read(self)?, room: Some(self.required("room", Self::room)?) })
    }

    fn input(&mut self) -> Result<RoomRequest, Refusal> {
        let input = self.value_or_empty_map("input");
        Ok(RoomRequest::Input { input, seq: self.count("seq")?, seen: self.seen()? })
    }

    fn set(&mut self) -> Result<RoomRequest, Refusal> {
        let (vars, room_vars) = (self.patch("vars")?, self.patch("room_vars")?);
        Ok(match self.patch("entities")? {
            Value::Map(entities) => RoomRequest::SetEntities { vars, room_vars, entities },
            _ => RoomRequest::Set { vars, room_vars },
        })
    }

    fn relay(&mut self) -> Result<RoomRequest, Refusal> {
        let (name, data) = (self.required("name", Self::name)?, self.value("data"));
        Ok(match (self.flag("nearby")?, self.flag("unreliable")?) {
            (nearby, true) => RoomRequest::RelayUnreliably { name, data, nearby },
            (true, false) => RoomRequest::RelayNearby { name, data },
            (false, false) => RoomRequest::Relay { name, data },
        })
    }

    fn chat(&mut self) -> Result<Request, Refusal> {
        let text = self.required("text", Self::text)?;
        if text.trim().is_empty() {
            return Err(bad("`text` is empty"));
        }
        if text.chars().count() > MAX_CHAT_CHARS {
            return Err(Code::TOO_LARGE.because(format!("`text` is longer than {MAX_CHAT_CHARS} characters")));
        }
        let (room, to) = match (self.room("room")?, self.name("to")?) {
            (Some(room), None) => (Some(room), None),
            (None, Some(to)) => {
                (None, Some(to.parse().map_err(|()| Code::NOT_FOUND.because("`to` is no user's id"))?))
            }
            _ => return Err(bad("`chat` takes either `room` or `to`")),
        };
        let request = match (self.flag("nearby")?, to) {
            (true, Some(_)) => return Err(bad("`nearby` goes with `room`, not with `to`")),
            (true, None) => RoomRequest::ChatNearby { text },
            (false, to) => RoomRequest::Chat { to, text },
        };
        Ok(Request::ToRoom { room, request })
    }

    fn room_filter(&mut self) -> Result<RoomFilter, Refusal> {
        let limit = self.typed("limit", &format!("an integer from 1 to {MAX_LISTED_ROOMS}"), |value| {
            usize::try_from(value.as_i64()?).ok().filter(|limit| (1..=MAX_LISTED_ROOMS).contains(limit))
        })?;
        Ok(RoomFilter {
            group: self.name("group")?,
            room_type: self.name("type")?,
            after: self.typed("after", "a room's id", |value| value.as_str()?.parse().ok())?,
            limit: limit.unwrap_or(MAX_LISTED_ROOMS),
            search: Expression::optional(&self.value("where"), Subject::Room)?,
        })
    }

    fn required<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&mut Self, &str) -> Result<Option<T>, Refusal>,
    ) -> Result<T, Refusal> {
        read(self, key)?.ok_or_else(|| bad(format!("`{key}` is missing")))
    }

    fn typed<T>(
        &mut self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(Value) -> Option<T>,
    ) -> Result<Option<T>, Refusal> {
        let value = self.0.remove(key).filter(|value| !value.is_null());
        value
            .map(|value| convert(value).ok_or_else(|| bad(format!("`{key}` must be {expected}"))))
            .transpose()
    }

    fn flag(&mut self, key: &str) -> Result<bool, Refusal> {
        let flag = self.typed(key, "a boolean", |value| match value {
            Value::Bool(flag) => Some(flag),
            _ => None,
        })?;
        Ok(flag.unwrap_or(false))
    }

    fn seen(&mut self) -> Result<Option<f64>, Refusal> {
        self.typed("seen", "a room time in seconds", |value| value.as_f64())
    }

    fn count(&mut self, key: &str) -> Result<Option<u64>, Refusal> {
        self.typed(key, "a whole number from 0 up", |value| value.as_i64()?.try_into().ok())
    }

    fn text(&mut self, key: &str) -> Result<Option<Text>, Refusal> {
        self.typed(key, "text", |value| match value {
            Value::Text(text) => Some(text),
            _ => None,
        })
    }

    fn name(&mut self, key: &str) -> Result<Option<Text>, Refusal> {
        match self.text(key)? {
            Some(name) if name.len() > MAX_NAME_BYTES => {
                Err(Code::TOO_LARGE.because(format!("`{key}` is longer than {MAX_NAME_BYTES} bytes")))
            }
            name => Ok(name),
        }
    }

    fn room(&mut self, key: &str) -> Result<Option<RoomId>, Refusal> {
        self.name(key)?.map(|id| id.parse().map_err(|()| Refusal::not_a_member())).transpose()
    }

    fn patch(&mut self, key: &str) -> Result<Value, Refusal> {
        let patch = self.typed(key, "a map", |value| matches!(value, Value::Map(_)).then_some(value))?;
        Ok(patch.unwrap_or_default())
    }

    fn value(&mut self, key: &str) -> Value {
        let mut value = self.0.remove(key).unwrap_or_default();
        value.drop_nulls();
        value
    }

    fn value_or_empty_map(&mut self, key: &str) -> Value {
        Some(self.value(key)).filter(|value| !value.is_null()).unwrap_or(Value::empty_map())
    }
}
