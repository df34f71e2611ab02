//! Match expressions. The input is `[expression, value]` in JSON, and every field has that value.

use std::borrow::Cow;

use innkeep_core::community::expression::{Expression, Subject};
use innkeep_core::value::codec::Envelope;

pub fn parse(bytes: &[u8]) {
    let Ok(Ok(Envelope { value, flaw: None, .. })) = str::from_utf8(bytes).map(Envelope::from_json) else {
        return;
    };
    let [written, field] = value.items() else { return };
    for subject in [Subject::Room, Subject::User] {
        if let Ok(expression) = Expression::parse(written, subject) {
            expression.holds(&|_| Cow::Borrowed(field));
        }
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seeds = [
        r#"[["and", ["users", "<", 4], ["not", ["free_seats", ">=", 2.5]], ["locked", "!=", true]], 3]"#,
        r#"[["or", ["name", "starts_with", "Ä"], ["name", "ends_with", "ß"], ["id", "contains", "İ"]], "Straße İ"]"#,
        r#"[["vars.mode.level", "in", [1, "two", {"a": []}]], {"mode": {"level": 1.0}}]"#,
        r#"[["and", ["profile.tags", "exists"], ["profile.tags", "contains", "x"]], {"tags": ["x", 2]}]"#,
        r#"[["or", ["title", "<=", "b"], ["title", ">", 9007199254740992], ["titel", "==", "a"]], "é"]"#,
    ];
    seeds.map(Vec::from).into()
}
