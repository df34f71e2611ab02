//! What the checker has to say about a definition.

use std::fmt;

use crate::Definition;
use crate::limits::{MAX_DIAGNOSTICS, MAX_NAME_BYTES};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The behaviour cannot run.
    Error,
    /// It runs, but a part of it does nothing, or not what it seems to.
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub behaviour: String,
    pub file: String,
    pub line: usize,
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

/// Messages are worded only if they will be shown, since looking for a near name is the costly part.
pub(super) struct Report<'a> {
    definition: &'a Definition,
    errors: Vec<(usize, String)>,
    warnings: Vec<(usize, String)>,
    error_count: usize,
    warning_count: usize,
}

impl<'a> Report<'a> {
    pub fn new(definition: &'a Definition) -> Self {
        Self { definition, errors: Vec::new(), warnings: Vec::new(), error_count: 0, warning_count: 0 }
    }

    pub fn error(&mut self, line: usize, message: impl FnOnce() -> String) {
        self.error_count += 1;
        if self.error_count <= MAX_DIAGNOSTICS {
            self.errors.push((line, message()));
        }
    }

    pub fn warn(&mut self, line: usize, message: impl FnOnce() -> String) {
        self.warning_count += 1;
        if self.warning_count <= MAX_DIAGNOSTICS {
            self.warnings.push((line, message()));
        }
    }

    pub fn has_errors(&self) -> bool {
        self.error_count > 0
    }

    pub fn finish(self) -> impl Iterator<Item = Diagnostic> {
        let Definition { name, file, line: whole, .. } = self.definition;
        let lists = [
            (Severity::Error, "errors", self.errors, self.error_count),
            (Severity::Warning, "warnings", self.warnings, self.warning_count),
        ];
        lists.into_iter().flat_map(move |(severity, noun, mut list, count)| {
            if count > list.len() {
                list.push((*whole, format!("only {} of its {count} {noun} are shown", list.len())));
            }
            list.into_iter().map(move |(line, message)| Diagnostic {
                severity,
                behaviour: name.clone(),
                file: file.clone(),
                line,
                message,
            })
        })
    }
}

/// `; did you mean …?` if one of `known` is close to `given`, and otherwise nothing.
pub(super) fn did_you_mean<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let folded = |name: &str| name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_lowercase();
    let given = folded(given);
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&given, &folded(name)), name));
    let nearest =
        scored.filter(|&(score, _)| score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)));
    nearest.map_or_else(String::new, |(_, name)| format!("; did you mean `{name}`?"))
}
