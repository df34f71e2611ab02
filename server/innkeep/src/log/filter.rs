//! Which records a reader wants.

use memchr::memmem::Finder;

use super::record::{Level, Record};

#[derive(Clone, Default)]
pub struct Filter {
    /// The least severe level that passes.
    pub level: Level,
    pub zone: Option<String>,
    pub room: Option<String>,
    pub user: Option<String>,
    pub extension: Option<String>,
    /// Sought in the message and in every field, whatever its case.
    pub text: String,
    /// Whether the reader may not know what [`Record::may_quote_data`] messages say, not even by searching.
    pub withholds_causes: bool,
}

/// A filter, made ready to be tried on many records.
pub(super) struct Sieve<'a> {
    filter: &'a Filter,
    lowercase: String,
    /// As a line of the file spells them.
    spelled_labels: Vec<Finder<'static>>,
    spelled_text: Finder<'static>,
    scratch: Vec<u8>,
}

impl Filter {
    fn labels(&self) -> impl Iterator<Item = (&'static str, &str)> {
        [("zone", &self.zone), ("room", &self.room), ("user", &self.user), ("extension", &self.extension)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_deref()?)))
    }

    pub(super) fn sieve(&self) -> Sieve<'_> {
        let json = |text: &str| serde_json::Value::from(text).to_string();
        let finder = |spelling: &str| Finder::new(spelling).into_owned();
        let lowercase = self.text.to_lowercase();
        let quoted = json(&lowercase);
        Sieve {
            filter: self,
            spelled_labels: self
                .labels()
                .map(|(name, value)| finder(&format!("\"{name}\":{}", json(value))))
                .collect(),
            spelled_text: finder(&quoted[1..quoted.len() - 1]),
            lowercase,
            scratch: Vec::new(),
        }
    }
}

impl Sieve<'_> {
    pub fn passes(&self, record: &Record) -> bool {
        let message = (!self.filter.withholds_causes || !record.may_quote_data()).then_some(&*record.message);
        let mut texts = record.labels().map(|(_, value)| value).chain(record.file.as_deref()).chain(message);
        record.level >= self.filter.level
            && self.filter.labels().all(|wanted| record.labels().any(|label| label == wanted))
            && (self.lowercase.is_empty() || texts.any(|text| text.to_lowercase().contains(&self.lowercase)))
    }

    /// Rules out most lines of a file for far less than parsing them costs, and never one that would pass.
    pub fn may_pass(&mut self, level: Level, line: &[u8]) -> bool {
        if level < self.filter.level || self.spelled_labels.iter().any(|label| label.find(line).is_none()) {
            return false;
        }
        if self.lowercase.is_empty() || !line.is_ascii() {
            return true;
        }
        line.clone_into(&mut self.scratch);
        self.scratch.make_ascii_lowercase();
        self.spelled_text.find(&self.scratch).is_some()
    }
}
