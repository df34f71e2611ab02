//! What an operator can do to a room. Each is an input like any other, and is answered in a flush.

use super::log::{Printed, cut};
use super::{Room, Script, Stage};
use crate::api::{Failure, Handler, Reach};
use crate::extension::{SNIPPET, Slot};
use crate::fault::Fault;
use crate::id::UserId;
use crate::protocol::LeaveReason;
use crate::refusal::Refusal;
use crate::value::{BadPlace, Change, Glimpse, Key, Text, Value};

/// The driver's own number for an intervention, which its answer bears.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket(pub u64);

#[derive(Clone, Debug)]
pub enum Intervention {
    EditVar(VarEdit),
    Kick {
        user: UserId,
        reason: Option<Text>,
    },
    /// Code in the language of the room's script.
    Snippet(String),
}

#[derive(Clone, Debug)]
pub struct VarEdit {
    /// Whose vars, if not the room's.
    pub user: Option<UserId>,
    pub path: Vec<Key>,
    pub change: Change,
    /// What must be there now. Null stands for nothing.
    pub expected: Option<Value>,
}

/// A snippet's run, or `None` for an intervention that has nothing to tell.
pub type Answer = Result<Option<SnippetRun>, Declined>;

#[derive(Debug, PartialEq)]
pub enum Declined {
    NotAMember,
    NoScript,
    /// The var is not the expected one.
    Changed,
    BadPlace(BadPlace),
    TooLarge {
        limit_bytes: usize,
    },
    /// What it did will never be on disk.
    StoreFailed,
}

#[derive(Debug)]
pub struct SnippetRun {
    pub printed: Printed,
    pub outcome: Result<Glimpse, SnippetError>,
    pub used_store: bool,
}

#[derive(Debug)]
pub struct SnippetError {
    /// In the snippet, as far as the language can tell.
    pub line: Option<usize>,
    pub cause: SnippetCause,
}

#[derive(Debug)]
pub enum SnippetCause {
    /// Its file is [`SNIPPET`], or else that of a function which the snippet called.
    Broke(Fault),
    /// By `fail` or by the store.
    Refused(Refusal),
}

impl Room {
    pub(super) fn intervene(&mut self, ticket: Ticket, intervention: Intervention) {
        let answer = match intervention {
            Intervention::EditVar(edit) => self.edit_var(&edit).map(|()| None),
            Intervention::Kick { user, .. } if self.world.is_zone || !self.has_member(user) => {
                Err(Declined::NotAMember)
            }
            Intervention::Kick { user, reason } => {
                self.leave(user, LeaveReason::Kicked, reason);
                Ok(None)
            }
            Intervention::Snippet(code) => self.run_snippet(&code).map(Some),
        };
        self.settle();
        // A snippet may have closed the room, and nothing follows the flush that says so.
        if let Some(last) = self.flushes.back_mut().filter(|_| matches!(self.stage, Stage::Closed)) {
            return last.answers.push((ticket, answer));
        }
        self.unsent.answers.push((ticket, answer));
        self.flush();
    }

    fn edit_var(&mut self, VarEdit { user, path, change, expected }: &VarEdit) -> Result<(), Declined> {
        let slot = user.map_or(Slot::Vars, Slot::UserVars);
        self.read_slot(&slot);
        let mut vars = self.world.slot(&slot).ok_or(Declined::NotAMember)?.clone();
        if expected.as_ref().is_some_and(|expected| !expected.is_alike(vars.at(path).unwrap_or(&Value::Null)))
        {
            return Err(Declined::Changed);
        }
        let limit_bytes = self.world.limits.vars_bytes.as_usize();
        // Past a lowered limit, vars can still be made smaller.
        let allowed = limit_bytes.max(vars.size());
        vars.change(path, change).map_err(Declined::BadPlace)?;
        if vars.size() > allowed {
            return Err(Declined::TooLarge { limit_bytes });
        }
        self.world.set_slot(&slot, vars);
        if let Some(script) = &mut self.script {
            script.vm.change(&slot, path, change);
        }
        self.read_slot(&slot);
        Ok(())
    }

    /// Neither what it prints nor its error is logged, since either may hold the room's secrets.
    fn run_snippet(&mut self, code: &str) -> Result<SnippetRun, Declined> {
        let this = self.handle_of_self();
        let Script { extension, vm } = self.script.as_mut().ok_or(Declined::NoScript)?;
        self.log.capture();
        let store = Some(&mut *self.store as &mut dyn crate::store::Store);
        let reach =
            Reach { world: &mut self.world, extension, store, budget: &mut *self.budget, log: &mut self.log };
        let (mut handler, mut line) = (Handler::new(reach), None);
        let outcome = handler.metered(SNIPPET, &mut **vm, |handler, vm| {
            vm.evaluate(handler, code, this).map_err(|(fault, snippet_line)| {
                line = snippet_line;
                fault
            })
        });
        let Handler { effects, .. } = handler;
        self.note_run();
        let used_store = self.rests_on_store(&effects);
        let printed = self.log.end_capture();
        let outcome = self.conclude(outcome, effects).map_err(|failure| {
            let cause = match failure {
                Failure::Refused(refusal) => SnippetCause::Refused(refusal),
                Failure::Broke(fault) => SnippetCause::Broke(Fault { cause: cut(&fault.cause), ..fault }),
                Failure::Throttled => {
                    SnippetCause::Broke(Fault::new(SNIPPET, 1, "snippets keep overrunning"))
                }
            };
            SnippetError { line, cause }
        });
        Ok(SnippetRun { printed, outcome, used_store })
    }
}
