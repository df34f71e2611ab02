//! How a test comes by its players: guests, and accounts by each kind of proof.

use innkeep_core::api::Type;
use innkeep_core::value::Value;
use innkeep_script::testing::{Given, Kind, Param, Thing};

use super::player::{PLAYER, id_of};
use super::test::TEST;
use super::{Entry, MAYBE_ANY, MAYBE_TEXT, TEXT, fields, function, param, property};
use crate::testing::request::log_in;

const DATA: Param = param("data", MAYBE_ANY);

pub(super) const CALLS: &[Entry] = &[
    function(
        (TEST, "login"),
        &[param("name", MAYBE_TEXT), DATA, param("proof", Kind::Plain(Type::Optional(&Type::Map)))],
        Kind::Player,
        "Logs a guest in, even to a zone that is closed to guests. `data` goes to `on_login`. It is an account if \
         `proof` has a `password`, `token`, `device` or `platform`.",
        |trial, _, args| {
            let own = [("name", args[0].clone()), ("data", args[1].clone())];
            Ok(Given::Thing(Thing::Player(log_in(trial.game()?, "login", fields(&args[2]).chain(own))?)))
        },
    ),
    function(
        (TEST, "register"),
        &[param("name", TEXT), param("password", MAYBE_TEXT), DATA],
        Kind::Player,
        "Makes an account, and logs it in. Unless given, its password is one that the zone takes.",
        |trial, _, args| {
            let game = trial.game()?;
            let least = game.directory.plan().config.accounts.min_password_length.as_usize();
            let password = args[1].as_text().unwrap_or_else(|| "x".repeat(least).into());
            let fields =
                [("name", args[0].clone()), ("password", password.into()), ("data", args[2].clone())];
            Ok(Given::Thing(Thing::Player(log_in(game, "register", fields)?)))
        },
    ),
    property(
        (PLAYER, "token"),
        MAYBE_TEXT,
        "The last login token that they were given.",
        |trial, this, _| Ok(Value::from(trial.game()?.player(id_of(this)).token.clone()).into()),
    ),
];
