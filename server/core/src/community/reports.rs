//! What players have reported of each other.

use serde::{Deserialize, Serialize};

use super::office::{asked_page, next_after};
use super::{Office, Outcome};
use crate::id::UserId;
use crate::store::Page;
use crate::value::{Text, Value};

const REPORTS: &str = "\u{1}reports";
const MAX_KEPT: usize = 50;
const MAX_REPORTERS: usize = 1000;
/// A file can be over 100 KiB, and a page of the store has a limit.
const MAX_FILES: usize = 100;

#[derive(Default, Deserialize, Serialize)]
struct File {
    name: Text,
    reporters: Vec<Text>,
    /// The newest first.
    latest: Vec<Complaint>,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Complaint {
    /// Equal for those who count as one.
    pub reporter: Text,
    /// `None` for a script.
    pub from: Option<UserId>,
    pub from_name: Text,
    pub reason: Text,
    pub at: i64,
}

impl Office<'_> {
    /// Gives how many have reported the user, and whether this one is new among them.
    pub fn file_report(&mut self, user: UserId, name: &str, complaint: Complaint) -> Outcome<(usize, bool)> {
        let mut file: File = self.load(REPORTS, user)?.unwrap_or_default();
        let is_new = !file.reporters.contains(&complaint.reporter) && file.reporters.len() < MAX_REPORTERS;
        file.name = name.into();
        file.reporters.extend(is_new.then(|| complaint.reporter.clone()));
        file.latest.retain(|earlier| earlier.reporter != complaint.reporter);
        file.latest.insert(0, complaint);
        file.latest.truncate(MAX_KEPT);
        self.save(REPORTS, user, &file).map(|()| (file.reporters.len(), is_new))
    }

    pub fn dismiss_reports(&mut self, user: UserId) -> Outcome<()> {
        self.erase(REPORTS, user)
    }

    pub fn list_reports(&mut self, fields: &Value) -> Outcome<Value> {
        let asked = asked_page(fields, "");
        let page = Page { limit: asked.limit.min(MAX_FILES), ..asked };
        let files: Vec<(Text, File)> = self.page(REPORTS, page)?;
        let next = next_after(&files, page);
        let report = |Complaint { from, from_name, reason, at, .. }| {
            Value::map([
                ("from", Value::map([("id", from.into()), ("name", from_name.into())])),
                ("reason", reason.into()),
                ("at", at.into()),
            ])
        };
        let item = |(user, file): (Text, File)| {
            Value::map([
                ("user", user.into()),
                ("name", file.name.into()),
                ("reporters", Value::count(file.reporters.len())),
                ("reports", file.latest.into_iter().map(report).collect()),
            ])
        };
        Ok(Value::map([("items", files.into_iter().map(item).collect()), ("next", next)]))
    }
}
