//! The chores that only an operator has.

use super::login::check_chosen_name;
use super::{friends, named_user, text};
use crate::community::{Office, Outcome, Role, to_value};
use crate::room::World;
use crate::value::Value;

pub(super) fn create_account(office: &mut Office, world: &World, fields: &Value) -> Outcome<Value> {
    let (user, name) = (named_user(fields, "user")?, text(fields, "name"));
    check_chosen_name(office, world, user, name, true)?;
    office.open_account(user, name)?;
    office.set_password(user, text(fields, "new_hash"))?;
    office
        .change_account(user, |account| account.role = fields.get("role").parse().unwrap_or(Role::Player))?;
    Ok(office.existing_account(user)?.entry(user))
}

/// Unlike an export, it has no private messages and runs no handler.
pub(super) fn read_account(office: &mut Office, world: &World, fields: &Value) -> Outcome<Value> {
    let user = named_user(fields, "user")?;
    let account = office.existing_account(user)?;
    Ok(Value::map([
        ("account", account.entry(user)),
        ("profile", account.profile),
        ("online", world.members.contains_key(&user).into()),
        ("logins", to_value(&office.visits(user)?)),
        ("friends", friends::lists(office, world, user)?),
        ("sanctions", office.sanctions_of(user)?),
    ]))
}

/// Gives how many it has removed.
pub(super) fn remove_top_scores(office: &mut Office, fields: &Value) -> Outcome<Value> {
    let (top, periods_ago) =
        (office.read_board(None, fields)?, fields.get("periods_ago").as_i64().unwrap_or(0));
    let entries = top.get("entries").items();
    for entry in entries {
        office.remove_score(text(fields, "board"), named_user(entry, "id")?, periods_ago)?;
    }
    Ok(Value::count(entries.len()))
}
