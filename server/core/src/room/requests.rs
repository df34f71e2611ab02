//! What members ask of a room: `call`, `input`, `set`, `relay` and `chat`. And posts from other rooms.

use std::mem::take;

use compact_str::format_compact;

use super::control::Write;
use super::script::Returned;
use super::{Level, Room};
use crate::api::{Failure, Recipients};
use crate::extension::Slot;
use crate::id::{Handle, UserId};
use crate::protocol::{Event, Outgoing, RequestId, RoomRequest};
use crate::refusal::{Code, Refusal, quoted};
use crate::value::{Export, Map, Text, Value, merge};

impl Room {
    /// The driver answers for anyone who is not a member, since the room cannot reach them.
    pub(super) fn answer(&mut self, user: UserId, id: RequestId, request: RoomRequest) {
        if !self.has_member(user) {
            return;
        }
        let outcome = match request {
            RoomRequest::Call { cmd, args } => self.call(user, cmd, args),
            RoomRequest::TimedCall { cmd, args, seen } => {
                self.as_seen(user, Some(seen), |room| room.call(user, cmd, args))
            }
            RoomRequest::Input { input, seq, seen } => {
                self.queue_input(user, input, seq, seen).map(|()| Returned::default())
            }
            RoomRequest::Set { vars, room_vars } => self.set(user, vars, room_vars, None),
            RoomRequest::SetEntities { vars, room_vars, entities } => {
                self.set(user, vars, room_vars, Some(entities))
            }
            RoomRequest::Relay { name, data } => self.relay(user, name, data, false),
            RoomRequest::RelayNearby { name, data } => self.relay(user, name, data, true),
            RoomRequest::Chat { to, text } => self.chat(user, to, text, false),
            RoomRequest::ChatNearby { text } => self.chat(user, None, text, true),
        };
        let used_store = outcome.as_ref().is_ok_and(|returned| returned.used_store);
        if let Some(event) = Event::answer(id, outcome.map(|returned| returned.value)) {
            self.send_to(user, &Outgoing::from_handler(event, used_store));
        }
    }

    fn call(&mut self, user: UserId, cmd: Text, mut args: Value) -> Result<Returned, Refusal> {
        let function = format_compact!("cmd_{cmd}");
        let Some(script) = self.script.as_ref().filter(|script| script.extension.defines(&function)) else {
            return Err(Code::UNKNOWN_COMMAND.because(format!("there is no command {} here", quoted(&cmd))));
        };
        if let Some(command) = script.extension.declarations.commands.get(&cmd) {
            if let (Some(rate), Some(member)) = (command.rate, self.world.members.get_mut(&user))
                && !member.rates.entry(cmd.clone()).or_default().take(
                    self.world.now.room,
                    rate,
                    rate.max(1.0),
                )
            {
                return Err(
                    Code::RATE_LIMITED.because(format!("`{cmd}` may be called {rate} times a second"))
                );
            }
            command.args.iter().try_for_each(|shape| shape.check(&mut args, "args"))?;
        }
        self.run(&function, &[self.this(), Handle::User(user).into(), args], Some(Export::strict()))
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

    fn relay(&mut self, user: UserId, name: Text, data: Value, nearby: bool) -> Result<Returned, Refusal> {
        self.check_client_vars()?;
        let recipients = match nearby {
            true => Recipients::Only(self.in_earshot(user, self.chat_radius()?)),
            false => Recipients::AllBut(vec![user]),
        };
        let message = Event::Message { room: self.world.id_for_clients(), name, data, from: Some(user) };
        self.send(&recipients, &Outgoing::new(message));
        Ok(Returned::default())
    }

    fn chat(
        &mut self,
        user: UserId,
        to: Option<UserId>,
        text: Text,
        nearby: bool,
    ) -> Result<Returned, Refusal> {
        let (recipients, mut returned) = match to {
            Some(to) if !self.has_member(to) => {
                return Err(Code::NOT_FOUND.because("that user is not logged in"));
            }
            Some(to) if to == user => (Recipients::Only(vec![user]), Returned::default()),
            Some(to) => (Recipients::Only(vec![user, to]), Returned::default()),
            None => {
                let recipients = match nearby {
                    true => {
                        Recipients::Only([vec![user], self.in_earshot(user, self.chat_radius()?)].concat())
                    }
                    false => Recipients::AllBut(Vec::new()),
                };
                let args = [self.this(), Handle::User(user).into(), text.clone().into(), nearby.into()];
                (recipients, self.run("on_chat", &args, Some(Export::local()))?)
            }
        };
        let text = if let Value::Text(replacement) = take(&mut returned.value) { replacement } else { text };
        let name = self.world.member(user).ok().map(|member| member.name.clone());
        let from = Value::map([("id", user.into()), ("name", name.into())]);
        let chat = Event::Chat { room: self.world.id_for_clients(), to, from, text };
        self.send(&recipients, &Outgoing::from_handler(chat, returned.used_store));
        Ok(returned)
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
