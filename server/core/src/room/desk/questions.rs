//! What the zone's room is asked from outside: by operators, scripts, platforms' logins and HTTP.

use super::{Actor, named_user, operator, text};
use crate::protocol::Op;
use crate::refusal::{Code, Refusal, quoted};
use crate::room::{Level, Report, Room, Ticket, Waiter};
use crate::snapshot::codec::{stored_enum, stored_struct};
use crate::value::{Text, Value};

/// What the zone's room is asked by someone who is not in it.
#[derive(Clone, Debug)]
pub enum Question {
    Act(Act),
    Identify { platform: Text, data: Value },
    Web { name: Text, request: Value, has_key: bool },
}

/// What an operator or a script does. It is bound by no role.
#[derive(Clone, Debug)]
pub struct Act {
    pub chore: Chore,
    pub fields: Value,
    /// For the record of a sanction.
    pub by: Text,
}

#[derive(Clone, Copy, Debug)]
pub enum Chore {
    /// With that request's fields. One that a player makes about themselves names them as `user`.
    Request(Op),
    /// `search?`, `after?` and `limit?`.
    FindAccounts,
    /// `user` and `new_hash`.
    SetPassword,
    /// `user`, `board` and `periods_ago?`.
    RemoveScore,
    /// `user` and `other`.
    Befriend,
    Unfriend,
    /// `user`, which is an unused id; `name`, which is tidy; `role` and `new_hash`.
    CreateAccount,
    /// `user`.
    ReadAccount,
    /// `board`, `limit` and `periods_ago?`.
    RemoveTopScores,
    /// `user` and `address`.
    Locate,
}

impl Question {
    /// As [`Value::size`] counts.
    pub fn size(&self) -> usize {
        let (Self::Act(Act { fields: value, .. })
        | Self::Identify { data: value, .. }
        | Self::Web { request: value, .. }) = self;
        value.size()
    }
}

stored_enum!(Question { 0 => Act(act), 1 => Identify { platform, data }, 2 => Web { name, request, has_key } });
stored_struct!(Act { chore, fields, by });
stored_enum!(Chore {
    0 => Request(op), 1 => FindAccounts, 2 => SetPassword, 3 => RemoveScore, 4 => Befriend, 5 => Unfriend,
    6 => CreateAccount, 7 => ReadAccount, 8 => RemoveTopScores, 9 => Locate,
});

impl Room {
    pub(in crate::room) fn consider(&mut self, ticket: Option<Ticket>, question: Question) {
        let (function, args) = match question {
            Question::Act(act) => {
                let outcome = self.act(&act);
                return match (ticket, outcome) {
                    (Some(ticket), outcome) => self.unsent.reports.push(Report::Answer(ticket, outcome)),
                    (None, Err(refusal)) => {
                        let user = quoted(text(&act.fields, "user"));
                        self.log.trouble(
                            Level::Warn,
                            format!("what {} asked for {user} was not done: {}", act.by, refusal.message),
                        );
                    }
                    (None, Ok(_)) => {}
                };
            }
            Question::Identify { platform, data } => {
                let unknown = || Code::DENIED.because("this zone takes no platform's logins");
                (
                    self.defines("on_identify").then(|| "on_identify".into()).ok_or_else(unknown),
                    vec![platform.into(), data],
                )
            }
            Question::Web { name, request, has_key } => (self.web_handler(&name, has_key), vec![request]),
        };
        let Some(waiter) = ticket.map(Waiter::Question) else { return };
        match function {
            Ok(function) => self.run_for(waiter, 0, &function, &[vec![self.this()], args].concat()),
            Err(refusal) => self.tell_waiter(waiter, Err(refusal)),
        }
    }

    fn web_handler(&self, name: &str, has_key: bool) -> Result<String, Refusal> {
        if !has_key
            && !self.extension().is_some_and(|extension| extension.declarations.public_web.contains(name))
        {
            return Err(
                Code::NOT_LOGGED_IN.because("this needs the zone's key, as `Authorization: Bearer KEY`")
            );
        }
        let unknown = || Code::NOT_FOUND.because(format!("there is no handler {}", quoted(name)));
        Some(format!("web_{name}")).filter(|function| self.defines(function)).ok_or_else(unknown)
    }

    fn act(&mut self, Act { chore, fields, by }: &Act) -> Result<Value, Refusal> {
        let user = || named_user(fields, "user");
        match *chore {
            Chore::Request(op) => self.serve(&Actor { player: None, name: by.clone() }, op, fields),
            Chore::FindAccounts => self.transact(|office, _| office.find_accounts(fields)),
            Chore::SetPassword => self.transact(|office, _| {
                office.set_password(user()?, text(fields, "new_hash")).map(|()| Value::Null)
            }),
            Chore::RemoveScore => self.transact(|office, _| {
                let periods_ago = fields.get("periods_ago").as_i64().unwrap_or(0);
                office.remove_score(text(fields, "board"), user()?, periods_ago).map(Value::from)
            }),
            Chore::CreateAccount => {
                self.transact(|office, world| operator::create_account(office, world, fields))
            }
            Chore::ReadAccount => {
                self.transact(|office, world| operator::read_account(office, world, fields))
            }
            Chore::RemoveTopScores => self.transact(|office, _| operator::remove_top_scores(office, fields)),
            Chore::Befriend => self.befriend(user()?, named_user(fields, "other")?).map(|()| Value::Null),
            Chore::Locate => {
                self.locate(user()?, fields.get("address").as_text());
                Ok(Value::Null)
            }
            Chore::Unfriend => self.end_tie(user()?, named_user(fields, "other")?).map(|()| Value::Null),
        }
    }
}
