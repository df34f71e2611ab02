//! What members ask of a room: `call`, `input`, `set` and `relay`. And posts from other rooms.

use std::mem::take;

use compact_str::format_compact;

use super::control::Write;
use super::script::Returned;
use super::{Level, Room, Waiter};
use crate::api::{Failure, Recipients};
use crate::extension::Slot;
use crate::id::{Handle, UserId};
use crate::protocol::{Event, Outgoing, RequestId, RoomRequest};
use crate::refusal::{Code, Refusal, quoted};
use crate::value::{Map, Text, Value, merge};

impl Room {
    /// The driver answers for anyone who is not a member, since the room cannot reach them.
    pub(super) fn answer(&mut self, user: UserId, id: RequestId, request: RoomRequest) {
        let Some(member) = self.world.members.get_mut(&user).filter(|member| member.is_present()) else {
            return;
        };
        member.active_at = self.world.now.room;
        let is_restricted = member.is_spectator || member.persona.muted_until.is_some();
        let waiter = Waiter::Command(user, id);
        if is_restricted && let Err(refusal) = self.check_restrictions(user, &request) {
            return self.tell_waiter(waiter, Err(refusal));
        }
        let outcome = match request {
            RoomRequest::Call { cmd, args } => return self.call(user, waiter, cmd, args),
            RoomRequest::TimedCall { cmd, args, seen } => {
                return self.as_seen(user, Some(seen), |room| room.call(user, waiter, cmd, args));
            }
            RoomRequest::Input { input, seq, seen } => {
                self.queue_input(user, input, seq, seen).map(|()| Returned::default())
            }
            RoomRequest::Set { vars, room_vars } => self.set(user, vars, room_vars, None),
            RoomRequest::SetEntities { vars, room_vars, entities } => {
                self.set(user, vars, room_vars, Some(entities))
            }
            RoomRequest::Relay { name, data } => self.relay(user, name, data, false, false),
            RoomRequest::RelayNearby { name, data } => self.relay(user, name, data, true, false),
            RoomRequest::RelayUnreliably { name, data, nearby } => self.relay(user, name, data, nearby, true),
            RoomRequest::Chat { to: Some(to), text } => self.whisper(user, to, text),
            RoomRequest::Chat { to: None, text } => self.chat(user, text, false),
            RoomRequest::ChatNearby { text } => self.chat(user, text, true),
            RoomRequest::Service { op, fields } if self.world.is_zone => {
                return self.attend(user, id, op, fields);
            }
            RoomRequest::Service { op, fields } if op.is_for_media() => self.tune(user, op, &fields),
            RoomRequest::Service { op, fields } => self.edit(user, op, fields),
        };
        self.tell_waiter(waiter, outcome);
    }

    /// What a spectator, or one who is muted, may not ask.
    fn check_restrictions(&self, user: UserId, request: &RoomRequest) -> Result<(), Refusal> {
        let (is_for_spectators, has_words) = match request {
            RoomRequest::Call { cmd, .. } | RoomRequest::TimedCall { cmd, .. } => {
                let declared =
                    self.extension().and_then(|extension| extension.declarations.commands.get(cmd));
                (declared.is_some_and(|command| command.spectators), false)
            }
            RoomRequest::Chat { .. } | RoomRequest::ChatNearby { .. } => (self.config.spectator_chat, true),
            RoomRequest::SetEntities { vars: Value::Null, room_vars: Value::Null, entities } => {
                let holds_words =
                    |patch: &Value| matches!(patch, Value::Map(fields) if fields.values().any(may_be_words));
                (false, self.config.moderate_relay && entities.values().any(holds_words))
            }
            RoomRequest::Set { .. }
            | RoomRequest::SetEntities { .. }
            | RoomRequest::Relay { .. }
            | RoomRequest::RelayUnreliably { .. }
            | RoomRequest::RelayNearby { .. } => (false, self.config.moderate_relay),
            RoomRequest::Input { .. } => (false, false),
            RoomRequest::Service { .. } => (true, false),
        };
        if !is_for_spectators && self.world.member(user).is_ok_and(|member| member.is_spectator) {
            return Err(Code::DENIED.because("a spectator may not do that"));
        }
        if has_words { self.world.check_not_muted(user) } else { Ok(()) }
    }

    fn call(&mut self, user: UserId, waiter: Waiter, cmd: Text, mut args: Value) {
        let function = format_compact!("cmd_{cmd}");
        match self.check_call(user, &cmd, &function, &mut args) {
            Ok(()) => self.run_for(waiter, 0, &function, &[self.this(), Handle::User(user).into(), args]),
            Err(refusal) => self.tell_waiter(waiter, Err(refusal)),
        }
    }

    fn check_call(
        &mut self,
        user: UserId,
        cmd: &Text,
        function: &str,
        args: &mut Value,
    ) -> Result<(), Refusal> {
        let Some(script) = self.script.as_ref().filter(|script| script.extension.defines(function)) else {
            return Err(Code::UNKNOWN_COMMAND.because(format!("there is no command {} here", quoted(cmd))));
        };
        let declared = script.extension.declarations.commands.get(cmd);
        let Some((command, member)) = declared.zip(self.world.members.get_mut(&user)) else { return Ok(()) };
        if member.persona.role < command.role {
            return Err(Code::DENIED.because(format!("`{cmd}` needs the role {}", command.role.name())));
        }
        if let Some(rate) = command.rate
            && !member.rates.entry(cmd.clone()).or_default().take(self.world.now.room, rate, rate.max(1.0))
        {
            return Err(Code::RATE_LIMITED.because(format!("`{cmd}` may be called {rate} times a second")));
        }
        command.args.iter().try_for_each(|shape| shape.check(args, "args"))
    }

    fn check_client_vars(&self) -> Result<(), Refusal> {
        if self.config.allows_client_vars() {
            return Ok(());
        }
        Err(Code::DENIED
            .because("this room does not let clients `set` or `relay`; see client_vars in the zone file"))
    }

    fn set(
        &mut self,
        user: UserId,
        vars: Value,
        room_vars: Value,
        entities: Option<Map>,
    ) -> Result<Returned, Refusal> {
        if entities.is_none() || !vars.is_null() || !room_vars.is_null() {
            self.check_client_vars()?;
        }
        let patches = [(Slot::UserVars(user), &vars), (Slot::Vars, &room_vars)];
        let patches = || patches.iter().filter(|(_, patch)| !patch.is_null());
        let mut merged =
            patches().map(|(slot, patch)| self.merged(slot, patch)).collect::<Result<Vec<_>, _>>()?;
        let writes = entities.map(|entities| self.check_writes(user, &entities)).transpose()?;

        let change = || {
            let entities = writes.as_deref().map(Write::patch_of).into();
            Value::map([("vars", vars.clone()), ("room_vars", room_vars.clone()), ("entities", entities)])
        };
        let args = self.defines("on_set").then(|| [self.this(), Handle::User(user).into(), change()]);
        let (outcome, effects) = self.begin("on_set", args.as_ref().map_or(&[], |args| args), None);
        let outcome = outcome.and_then(|returned| {
            self.make_writes(writes.unwrap_or_default()).map(|()| returned).map_err(Failure::Refused)
        });
        // What `on_set` itself wrote is in the VM, and reaches the room's copy at the flush.
        for ((slot, patch), value) in patches().zip(&mut merged).filter(|_| outcome.is_ok()) {
            self.world.set_slot(slot, take(value));
            if let Some(script) = &mut self.script {
                script.vm.merge(slot, patch);
            }
        }
        self.conclude(outcome, effects).map_err(|failure| self.refusal_for("on_set", failure))
    }

    /// What a slot would hold after a client's patch.
    fn merged(&mut self, slot: &Slot, patch: &Value) -> Result<Value, Refusal> {
        self.read_slot(slot);
        let mut value = self.world.slot(slot).cloned().unwrap_or_default();
        let limit = self.world.limits.vars_bytes.as_usize();
        // Past a lowered limit, vars can still be made smaller.
        let allowed = limit.max(value.size());
        merge(&mut value, patch);
        if value.size() > allowed {
            return Err(Code::TOO_LARGE.because(format!("that would make {slot} larger than {limit} bytes")));
        }
        Ok(value)
    }

    fn relay(
        &mut self,
        user: UserId,
        name: Text,
        data: Value,
        nearby: bool,
        is_unreliable: bool,
    ) -> Result<Returned, Refusal> {
        self.check_client_vars()?;
        let recipients = match nearby {
            true => Recipients::Only(self.in_earshot(user, self.chat_radius()?)),
            false => Recipients::AllBut(vec![user]),
        };
        let recipients =
            if self.config.moderate_relay { self.world.hearers(user, recipients) } else { recipients };
        let message = Event::Message { room: self.world.id_for_clients(), name, data, from: Some(user) };
        self.send(&recipients, &Outgoing::message(message, false, is_unreliable));
        Ok(Returned::default())
    }

    pub(super) fn receive_post(&mut self, name: Text, data: Value, from: Value) {
        if self.defines("on_post") {
            self.notify("on_post", &[self.this(), name.into(), data, from]);
        } else {
            self.log.trouble(
                Level::Warn,
                format!("the post {} was not delivered: there is no `on_post` here", quoted(&name)),
            );
        }
    }
}

fn may_be_words(value: &Value) -> bool {
    matches!(value, Value::Text(_) | Value::Bytes(_) | Value::Map(_))
        || value.items().iter().any(may_be_words)
}
