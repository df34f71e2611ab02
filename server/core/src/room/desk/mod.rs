//! What only the zone's room does. It has every login as a member, so it is where accounts, friends and
//! sanctions change, one at a time, and from where those concerned are told.

mod accounts;
mod friends;
mod login;
mod moderation;
mod operator;
mod questions;

use std::collections::BTreeMap;

pub(crate) use login::check_name;
pub use questions::{Act, Chore, Question};

use super::script::Returned;
use super::{Report, Room, Waiter, World};
use crate::api::{Effects, Failure};
use crate::community::{Office, Outcome, Penalty, Role, Score, Snag};
use crate::id::{Handle, UserId};
use crate::protocol::{Event, Op, Outgoing, RequestId};
use crate::refusal::{Code, Refusal};
use crate::value::{Export, Text, Value};

/// For the requests that read many records: so many a second, and so many at once.
const READING_RATE: (f64, f64) = (10.0, 30.0);

#[derive(Default)]
pub(super) struct Desk {
    /// Logins that `on_login` has yet to decide. None of this is saved.
    entering: BTreeMap<UserId, login::Entering>,
}

/// Who makes a request.
struct Actor {
    /// `None` for an operator or a script.
    player: Option<(UserId, Role)>,
    name: Text,
}

impl Desk {
    pub fn is_entering(&self, user: UserId) -> bool {
        self.entering.contains_key(&user)
    }
}

fn text<'a>(fields: &'a Value, key: &str) -> &'a str {
    fields.get(key).as_str().unwrap_or_default()
}

fn named_user(fields: &Value, key: &str) -> Result<UserId, Refusal> {
    fields.get(key).parse().ok_or_else(|| Code::NOT_FOUND.because(format!("`{key}` is no user's id")))
}

/// For what is made by the directory, once the zone's script has had its say.
fn is_for_lobby(op: Op) -> bool {
    use Op::*;
    matches!(op, WatchRooms | UnwatchRooms | SwitchSeat | CreateRoom | FindUsers | QuickJoin | Invite)
        || matches!(op, AnswerInvitation | CancelInvitation | LeaveParty | Queue | Unqueue | Status)
}

impl Room {
    /// Does some of a transaction that [`Self::conclude`] will end.
    fn within<T>(
        &mut self,
        effects: &mut Effects,
        work: impl FnOnce(&mut Office, &World) -> Outcome<T>,
    ) -> Result<T, Failure> {
        effects.used_store = true;
        let outcome =
            work(&mut Office::new(&mut *self.store, &self.world.zone, self.world.now.utc), &self.world);
        outcome.map_err(|snag| match snag {
            Snag::Refused(refusal) => Failure::Refused(refusal),
            Snag::Store(error) => Failure::Refused(self.log.store_trouble(&error)),
        })
    }

    /// Runs a handler in a transaction that is under way.
    fn also_run(&mut self, effects: &mut Effects, function: &str, args: &[Value]) -> Result<(), Failure> {
        let (outcome, more) = self.begin(function, args, None);
        effects.absorb(more);
        outcome.map(drop)
    }

    fn finish<T>(
        &mut self,
        function: &str,
        outcome: Result<T, Failure>,
        effects: Effects,
    ) -> Result<T, Refusal> {
        self.conclude(outcome, effects).map_err(|failure| self.refusal_for(function, failure))
    }

    /// A whole transaction. The room is not saved with it: after a crash, its members are reviewed instead.
    fn transact<T>(&mut self, work: impl FnOnce(&mut Office, &World) -> Outcome<T>) -> Result<T, Refusal> {
        let mut effects = Effects::default();
        let outcome = self.within(&mut effects, work);
        self.finish("the zone", outcome, effects)
    }

    fn tell(&mut self, user: UserId, name: &str, fields: Value) {
        if self.world.members.contains_key(&user) {
            self.send_to(user, &Outgoing::from_handler(Event::news(name, fields), true));
        }
    }

    /// Answers a player's request, or passes it on.
    pub(super) fn attend(&mut self, user: UserId, request: RequestId, op: Op, fields: Value) {
        let outcome = match self.vet(user, op, fields) {
            Ok(fields) if is_for_lobby(op) => {
                return self.unsent.reports.push(Report::Lobby { user, request: Some(request), op, fields });
            }
            Ok(fields) => {
                let member = &self.world.members[&user];
                self.serve(
                    &Actor { player: Some((user, member.persona.role)), name: member.name.clone() },
                    op,
                    &fields,
                )
            }
            Err(refusal) => Err(refusal),
        };
        self.tell_waiter(
            Waiter::Command(user, request),
            outcome.map(|value| Returned { value, used_store: true }),
        );
    }

    /// Gives the fields as `on_request` leaves them.
    fn vet(&mut self, user: UserId, op: Op, fields: Value) -> Result<Value, Refusal> {
        self.check_open_to_clients(op, &fields)?;
        if matches!(op, Op::Friends | Op::Leaderboard | Op::ExportAccount | Op::Sanctions | Op::Reports) {
            self.check_rate(user, "lists", READING_RATE)?;
        }
        let has_secrets =
            matches!(op, Op::Register | Op::ChangePassword | Op::RevokeToken | Op::DeleteAccount);
        let fields = match has_secrets {
            true => self
                .ask_script(user, op, Value::map([("name", fields.get("name").clone())]))
                .and(Ok(fields))?,
            false => self.ask_script(user, op, fields)?,
        };
        if !has_secrets && self.defines("on_request") {
            op.check(&fields)?;
        }
        if op == Op::Invite {
            self.check_invitation(user, named_user(&fields, "to")?)?;
        }
        Ok(fields)
    }

    fn ask_script(&mut self, user: UserId, op: Op, mut fields: Value) -> Result<Value, Refusal> {
        if self.defines("on_request") {
            let args = [self.this(), Handle::User(user).into(), op.name().into(), fields.clone()];
            let returned = self.run("on_request", &args, Some(Export::strict()))?;
            if let (Value::Map(fields), Value::Map(replacements)) = (&mut fields, returned.value) {
                fields.extend(replacements);
            }
        }
        Ok(fields)
    }

    /// Before `on_request`, which may set what a client may not.
    fn check_open_to_clients(&self, op: Op, fields: &Value) -> Result<(), Refusal> {
        let zone = &self.world.zone;
        let (queue, has) = (zone.queues.get(text(fields, "queue")), |key| !fields.get(key).is_null());
        let key = match op {
            Op::SetProfile if !zone.accounts.client_profile => "client_profile",
            Op::Queue if queue.is_some_and(|queue| !queue.client_queue) => "client_queue",
            Op::Queue if queue.is_some_and(|queue| !queue.client_skill) && has("skill") => "client_skill",
            Op::SubmitScore
                if zone.leaderboards.get(text(fields, "board")).is_some_and(|it| !it.client_submit) =>
            {
                "client_submit"
            }
            _ => return Ok(()),
        };
        Err(Code::DENIED.because(format!("clients may not do that here; see {key} in the zone file")))
    }

    /// Its bucket is among those of commands, under a name that no function can have.
    fn check_rate(
        &mut self,
        user: UserId,
        what: &str,
        (per_second, burst): (f64, f64),
    ) -> Result<(), Refusal> {
        let (now, key) = (self.world.now.room, format!("too many {what}"));
        let bucket = self.world.members[&user].rates.entry(key.as_str().into()).or_default();
        let refusal = || Code::RATE_LIMITED.because(format!("you have asked for {key}; try again soon"));
        bucket.take(now, per_second, burst).then_some(()).ok_or_else(refusal)
    }

    fn serve(&mut self, actor: &Actor, op: Op, fields: &Value) -> Result<Value, Refusal> {
        let own = || actor.player.map_or_else(|| named_user(fields, "user"), |(user, _)| Ok(user));
        let done = |outcome: Result<(), Refusal>| outcome.map(|()| Value::Null);
        let is_guest =
            actor.player.and_then(|(user, _)| self.world.persona(user)).is_some_and(|it| !it.is_account());
        let is_about_another = op == Op::LoginHistory && !fields.get("user").is_null();
        if is_guest && op.needs_account() && !is_about_another {
            return Err(Code::NEEDS_ACCOUNT.because("that needs an account; `register` makes one"));
        }
        match op {
            Op::Register => self.register(own()?, fields),
            Op::Account => own()
                .and_then(|user| self.transact(|office, _| Ok(office.existing_account(user)?.entry(user)))),
            Op::ChangePassword => self.change_password(own()?, fields),
            Op::RevokeToken => done(own().and_then(|user| {
                self.transact(|office, _| office.revoke_tokens(user, fields.get("token").as_str()))
            })),
            Op::LoginHistory => self.login_history(actor, fields.get("user").parse().map_or_else(own, Ok)?),
            Op::ExportAccount => self.export_account(own()?),
            Op::DeleteAccount => done(self.delete_account(actor, own()?, fields)),
            Op::SetProfile => done(self.change_profile(own()?, fields.get("profile"))),
            Op::SetRole => done(self.set_role(actor, fields)),

            Op::Friends => {
                own().and_then(|user| self.transact(|office, world| friends::lists(office, world, user)))
            }
            Op::AddFriend => self.add_friend(own()?, fields),
            Op::RemoveFriend => done(self.end_tie(own()?, named_user(fields, "user")?)),
            Op::Block | Op::Unblock => done(self.block(own()?, named_user(fields, "user")?, op == Op::Block)),
            Op::SetPresence => done(self.set_presence(own()?, fields)),

            Op::Leaderboard => self.transact(|office, _| office.read_board(own().ok(), fields)),
            Op::SubmitScore => {
                let score = fields.get("score").as_f64().unwrap_or_default();
                let score = Score { user: own()?, name: actor.name.clone(), score, data: Value::Null };
                self.transact(|office, _| office.submit_score(text(fields, "board"), score))
            }

            Op::Kick => done(self.kick(actor, fields)),
            Op::Mute => self.impose(actor, Penalty::Mute, fields),
            Op::Ban => self.impose(actor, Penalty::Ban, fields),
            Op::Unmute => done(self.lift(actor, Penalty::Mute, fields)),
            Op::Unban => done(self.lift(actor, Penalty::Ban, fields)),
            Op::Sanctions => self.transact(|office, _| office.list_sanctions(fields)),
            Op::Report => done(self.report(actor, fields)),
            Op::Reports => self.transact(|office, _| office.list_reports(fields)),
            Op::DismissReports => done(self.dismiss_reports(actor, named_user(fields, "user")?)),
            _ => Err(Code::BAD_REQUEST.because(format!("`{}` is not for the zone", op.name()))),
        }
    }
}
