//! Requests and scripts' calls that only the directory can meet.

use std::collections::BTreeSet;

use super::seats::{Aim, Asker, Errand, Join};
use super::{Directory, Order, ZONE_ROOM};
use crate::id::{RoomId, UserId};
use crate::protocol::{Event, Op, RequestId, RoomFilter};
use crate::refusal::{Code, Refusal};
use crate::room::{Call, Door, Founding, Input};
use crate::value::Value;

/// From the fields of a `create_room`, whether a client's or a script's.
fn founding(fields: &Value, owner: Option<UserId>) -> Founding {
    let mut door = Door {
        title: fields.get("title").as_str().map(str::trim).filter(|title| !title.is_empty()).map(Into::into),
        owner,
        hidden: fields.get("hidden").is_true().then_some(true),
        max_users: fields.get("max_users").as_i64().map(|seats| seats as u32),
        ..Door::default()
    };
    fields
        .get("password")
        .as_str()
        .into_iter()
        .filter(|it| !it.is_empty())
        .for_each(|it| door.set_password(it));
    let vars = Some(fields.get("vars").clone()).filter(|vars| *vars != Value::empty_map()).into();
    Founding { door, is_locked: fields.get("locked").is_true(), vars, awaits_players: false }
}

impl Directory {
    /// Without `request`, the script of the room `from` asks it for the user.
    pub(super) fn serve(
        &mut self,
        user: UserId,
        from: RoomId,
        request: Option<RequestId>,
        op: Op,
        fields: &Value,
    ) {
        let outcome = match self.logins.get(&user).map(|login| login.is_online()) {
            Some(true) => self.meet(user, request, op, fields),
            Some(false) => Err(Code::NOT_LOGGED_IN.because("the login is ending")),
            None => return,
        };
        match (request, outcome) {
            (_, Ok(None)) | (None, Ok(_)) => {}
            (Some(request), outcome) => {
                let answer = Event::answer(request, outcome.map(Option::unwrap_or_default));
                self.orders.extend(answer.map(|answer| Order::Send(user, answer)));
            }
            (None, Err(refusal)) if refusal.code == Code::NOT_LOGGED_IN => {}
            (None, Err(refusal)) if op == Op::SwitchSeat => {
                self.tell(from, Input::MoveFailed { user, code: refusal.code })
            }
            (None, Err(refusal)) => {
                self.orders.push_back(Order::Warn(format!(
                    "a script's `{}` for {user} failed: {}",
                    op.name(),
                    refusal.message
                )));
                if op == Op::Queue {
                    let state = [("state", "failed".into()), ("message", refusal.message.as_str().into())];
                    self.send_news(
                        user,
                        "queue",
                        Value::map(state).with([("queue", fields.get("queue").clone())]),
                    );
                }
            }
        }
    }

    /// Gives the reply, unless that is now up to a room.
    fn meet(
        &mut self,
        user: UserId,
        request: Option<RequestId>,
        op: Op,
        fields: &Value,
    ) -> Result<Option<Value>, Refusal> {
        let done = |()| Some(Value::Null);
        let aim = match op {
            Op::WatchRooms => {
                self.count_search(user)?;
                self.lists.watch(user, fields.get("group").as_text())?;
                return Ok(Some(self.list(&RoomFilter::of(fields)?)));
            }
            Op::UnwatchRooms => {
                self.lists.unwatch(user, &fields.get("group").as_text());
                return Ok(done(()));
            }
            Op::FindUsers => {
                return self.count_search(user).and_then(|()| self.find_users(Some(user), fields)).map(Some);
            }
            Op::SwitchSeat => {
                let room = fields.get("room").parse().ok_or_else(Refusal::not_a_member)?;
                return self
                    .switch_seat(user, room, request, fields.get("spectate").is_true())
                    .map(|()| None);
            }
            Op::Invite => return self.invite(request.map(|_| user), fields).map(Some),
            Op::AnswerInvitation => return self.answer_invitation(user, request.flatten(), fields),
            Op::CancelInvitation => return self.cancel_invitation(user, fields).map(done),
            Op::LeaveParty => return self.leave_party(user, fields.get("user").parse()).map(done),
            Op::Queue => return self.queue(user, fields).map(done),
            Op::Unqueue => {
                self.unqueue(user);
                return Ok(done(()));
            }
            Op::Status => {
                let parts = [("queue", self.place_of(user)), ("party", self.party_entry(user))];
                return Ok(Some(Value::map(parts).with([("invitations", self.invitations_to(user))])));
            }
            Op::CreateRoom => {
                let room_type = fields.get("type").as_text().unwrap_or_default();
                Aim::Own { room_type, founding: founding(fields, Some(user)).into() }
            }
            Op::QuickJoin => {
                let (filter, or_create) = (RoomFilter::of(fields)?, fields.get("or_create").is_true());
                if or_create && filter.room_type.is_none() {
                    return Err(Code::BAD_REQUEST.because("`or_create` goes with `type`"));
                }
                self.count_search(user)?;
                Aim::Search { filter, or_create }
            }
            _ => return Err(Code::BAD_REQUEST.because(format!("`{}` is not for the lobby", op.name()))),
        };
        let mut join = Join::new(aim, Asker::Client(request.flatten()));
        join.pass.spectates = fields.get("spectate").is_true();
        if !fields.get("options").is_null() {
            join.options = fields.get("options").clone();
        }
        self.enqueue(user, Errand::Join(join));
        Ok(None)
    }

    /// While the zone stops, none is answered: the room hears that it was interrupted when it is back.
    pub(super) fn take_call(&mut self, room: RoomId, call: u64, asked: Call) {
        let (key, outcome) = match asked {
            _ if self.is_stopping() => return,
            Call::Http(request) => return self.orders.push_back(Order::Fetch { room, call, request }),
            Call::Disowned => return self.answer_call(room, call, Call::interrupted()),
            Call::CreateRoom(options) => ("room", self.create_for_script(room, &options)),
            Call::FindUsers(options) => ("users", self.find_users(None, &options)),
            Call::FindRooms(options) => {
                let entries =
                    |filter| self.find_rooms(&filter, true).map(|(room, _)| self.whole_entry(room)).collect();
                ("rooms", RoomFilter::of(&options).map(entries))
            }
        };
        let answer = match outcome {
            Ok(value) => Value::map([("ok", true.into()), (key, value)]),
            Err(refusal) => Call::failure(&refusal.code.0, &refusal.message),
        };
        self.answer_call(room, call, answer);
    }

    pub fn answer_call(&mut self, room: RoomId, call: u64, answer: Value) {
        // One that is on disk alone waits for nothing.
        if room == ZONE_ROOM || self.rooms.get(&room).is_some_and(|listing| !listing.is_asleep()) {
            self.tell(room, Input::Answer { call, answer });
        }
    }

    fn whole_entry(&self, room: RoomId) -> Value {
        self.rooms.get(&room).map(|it| it.entry(room).with([("code", it.door.code.clone().into())])).into()
    }

    fn create_for_script(&mut self, from: RoomId, options: &Value) -> Result<Value, Refusal> {
        self.shut.clone().map_or(Ok(()), Err)?;
        let room_type = self.known_type(options.get("type").as_str().unwrap_or_default())?;
        let mut seen = BTreeSet::new();
        let is_new = |user: &UserId| self.logins.contains_key(user) && seen.insert(*user);
        let users: Vec<_> =
            options.get("users").items().iter().filter_map(Value::parse).filter(is_new).collect();
        let founding =
            Founding { awaits_players: users.is_empty(), ..founding(options, options.get("owner").parse()) };
        self.check_founding(&room_type.1, &founding)?;
        if users.len() > founding.door.seats(&room_type.1) {
            return Err(Code::ROOM_FULL.because(format!("that room has no seats for {} users", users.len())));
        }
        let data = options.get("data");
        let room = self.open_of_type(room_type, Value::empty_map(), data.clone(), founding)?;
        self.usher(room, from, &Vec::from_iter(users), |join| join.data = data.clone());
        Ok(self.whole_entry(room))
    }

    /// Of invitations, a queue and a party.
    pub(super) fn drop_out(&mut self, user: UserId) {
        self.cancel_invitations(user, |_| true);
        self.unqueue(user);
        self.part(user);
    }
}
