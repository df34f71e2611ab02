//! What a server does around the directory: it checks proofs, puts questions, and calls other servers.

use innkeep_core::community::accounts::{Claim, Method};
use innkeep_core::directory::Applicant;
use innkeep_core::id::{ResumeKey, RoomId};
use innkeep_core::room::{Question, Ticket};
use innkeep_core::value::Value;
use serde_json::{Value as Json, json};

use super::Game;

impl Game {
    /// Logs a new account in, and gives the reply.
    pub fn register(&mut self, name: &str) -> Json {
        let (secret, new_token) = ("hash".into(), Some("token".into()));
        let applicant = Applicant {
            id: Some(1),
            name: Some(name.into()),
            key: ResumeKey::of(name),
            claim: Claim { method: Method::Register, secret, new_token, ..Claim::default() },
            ..Applicant::default()
        };
        let user = self.directory.admit(applicant).unwrap().expect("nobody has to leave first");
        self.meet(name, user);
        self.reply(name)
    }

    /// Gives the answer of the zone's room, or `{"error": CODE}`.
    pub fn put(&mut self, question: Question) -> Json {
        self.directory.ask(Ticket(0), question).unwrap();
        self.settle();
        match self.verdict.take().expect("an answer") {
            Ok(answer) => self.with_names(&json!(answer)),
            Err(refusal) => json!({"error": refusal.code}),
        }
    }

    /// Every other server answers with the request that it got.
    pub(super) fn echo(&mut self, room: RoomId, call: u64, request: Value) {
        let response = [("ok", true.into()), ("json", request.with([("defer", Value::Null)]))];
        self.directory.answer_call(room, call, Value::map(response));
    }
}
