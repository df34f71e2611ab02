//! How a test comes by its players: guests, accounts by each kind of proof, and their roles.

use std::net::IpAddr;

use innkeep_core::api::{self, Type};
use innkeep_core::protocol::Op;
use innkeep_core::refusal::quoted;
use innkeep_core::room::{Act, Chore, Question};
use innkeep_core::value::Value;
use innkeep_script::testing::{Given, Kind, Param, Thing};

use super::player::{PLAYER, id_of};
use super::test::TEST;
use super::{Entry, MAYBE_ANY, MAYBE_TEXT, NOTHING, TEXT, function, option, param, property};
use crate::testing::login::{Origin, log_in};

pub(super) const ADDRESS: api::Param = option("address", &Type::Text);
const DATA: Param = param("data", MAYBE_ANY);
const OPTIONS: Type = Type::Record(&[
    option("password", &Type::Text),
    option("token", &Type::Text),
    option("device", &Type::Text),
    option("platform", &Type::Text),
    option("claims", &Type::Map),
    ADDRESS,
]);

pub(super) const CALLS: &[Entry] = &[
    function(
        (TEST, "login"),
        &[param("name", MAYBE_TEXT), DATA, param("options", Kind::Plain(Type::Optional(&OPTIONS)))],
        Kind::Player,
        "Logs a guest in, even to a zone that is closed to guests. `data` goes to `on_login`. It is an account with \
         one of the options `password`, `token`, `device`, `platform` and `claims`, which stands for a valid JWT. \
         With `address`, they come from there.",
        |trial, _, args| {
            let proofs =
                ["password", "token", "device", "platform"].map(|key| (key, args[2].get(key).clone()));
            let fields = [("name", args[0].clone()), ("data", args[1].clone())].into_iter().chain(proofs);
            let origin = Origin { address: address(&args[2])?, claims: args[2].get("claims").clone() };
            Ok(Given::Thing(Thing::Player(log_in(trial.game()?, "login", fields, origin)?)))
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
            Ok(Given::Thing(Thing::Player(log_in(game, "register", fields, Origin::default())?)))
        },
    ),
    property(
        (PLAYER, "token"),
        MAYBE_TEXT,
        "The last login token that they were given.",
        |trial, this, _| Ok(Value::from(trial.game()?.player(id_of(this)).token.clone()).into()),
    ),
    function(
        (PLAYER, "set_role"),
        &[param("role", TEXT)],
        NOTHING,
        "Gives their account a role, as an operator does.",
        |trial, this, args| {
            let fields = Value::map([("user", id_of(this).into()), ("role", args[0].clone())]);
            Op::SetRole.check(&fields).map_err(|refusal| refusal.message)?;
            let act = Act { chore: Chore::Request(Op::SetRole), fields, by: "the test".into() };
            trial.game()?.ask(Question::Act(act)).map(Into::into)
        },
    ),
];

/// The option [`ADDRESS`].
pub(super) fn address(options: &Value) -> Result<Option<IpAddr>, String> {
    let parse = |text: &str| text.parse().map_err(|_| format!("{} is no IP address", quoted(text)));
    options.get(ADDRESS.name).as_str().map(parse).transpose()
}
