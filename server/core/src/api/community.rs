//! `accounts`, `friends`, `leaderboard` and `moderation`, and what they add to a user.
//!
//! Any script reads these within its transaction. But for scores, a change is passed to the zone's room.

use std::mem::take;

use super::calls::options;
use super::lobby::{COUNT, FLAG, SOMEONE, TEXT, someone};
use super::room::text;
use super::signature::{Access, Function, Owner, Param, Property, Type, param};
use super::store::at_office;
use super::user::{id, member};
use super::{Handler, Staged, Stop};
use crate::community::names::tidy;
use crate::community::{Persona, Score};
use crate::protocol::Op;
use crate::room::{Act, Chore, Report};
use crate::value::Value;

const ON_USER: &[Owner] = &[Owner::User];
const ACCOUNTS: &[Owner] = &[Owner::Module("accounts")];
const FRIENDS: &[Owner] = &[Owner::Module("friends")];
const LEADERBOARD: &[Owner] = &[Owner::Module("leaderboard")];
const MODERATION: &[Owner] = &[Owner::Module("moderation")];

const USER: Param = param("user", SOMEONE);
const OTHER: Param = param("other", SOMEONE);
const BOARD: Param = param("board", Type::Text);
const PERIODS_AGO: Param = param("periods_ago", COUNT);
const ANYONE: Param = param("user", Type::Optional(&SOMEONE));
const ADDRESS: Param = param("address", TEXT);
const TERMS: &[Param] = &[
    ANYONE,
    param(
        "options",
        Type::Optional(&Type::Record(&[
            param("reason", TEXT),
            param("seconds", COUNT),
            param("with_address", FLAG),
            ADDRESS,
        ])),
    ),
];
const PARDON: &[Param] = &[ANYONE, param("options", Type::Optional(&Type::Record(&[ADDRESS])))];
const NAMED: Type = Type::Record(&[param("id", Type::Text), param("name", Type::Text)]);
const MAYBE_MAP: Type = Type::Optional(&Type::Map);

pub(super) const PROPERTIES: &[Property] = &[
    Property {
        owners: ON_USER,
        name: "role",
        of: Type::Text,
        doc: "`guest`, `player`, `moderator` or `admin`. The zone's script can set it for this login.",
        access: Access::ReadWrite(
            |handler, this| Ok(member(handler, this)?.persona.role.into()),
            |handler, this, mut role| {
                if !handler.reach.world.is_zone {
                    return Err("only the zone's script can set a `role`".to_owned().into());
                }
                let persona =
                    Persona { role: text(&mut role).parse()?, ..(*member(handler, this)?.persona).clone() };
                handler.reach.world.set_persona(id(Some(this))?, None, persona.into());
                Ok(())
            },
        ),
    },
    Property {
        owners: ON_USER,
        name: "account",
        of: Type::Boolean,
        doc: "False for a guest, and for one whose account has just been deleted.",
        access: Access::Read(|handler, this| Ok(member(handler, this)?.persona.is_account().into())),
    },
    Property {
        owners: ON_USER,
        name: "muted",
        of: Type::Boolean,
        doc: "Whether a mute falls on the user.",
        access: Access::Read(|handler, this| {
            Ok(member(handler, this)?.persona.is_muted(handler.reach.world.now.utc).into())
        }),
    },
    Property {
        owners: ON_USER,
        name: "spectator",
        of: Type::Boolean,
        doc: "Whether the user only watches this room.",
        access: Access::Read(|handler, this| Ok(member(handler, this)?.is_spectator.into())),
    },
];

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: ON_USER,
        name: "blocks",
        params: &[OTHER],
        returns: Type::Boolean,
        doc: "Whether this user has blocked that one.",
        run: |handler, this, args| {
            Ok(handler.reach.world.member(id(this)?)?.persona.has_blocked(someone(&args[0])?).into())
        },
    },
    Function {
        owners: ACCOUNTS,
        name: "get",
        params: &[USER],
        returns: MAYBE_MAP,
        doc: "`{id, name, role, created, last_seen, has_password, profile}`, or nothing for a guest.",
        run: |handler, _, args| {
            let user = someone(&args[0])?;
            at_office(handler, |office, _| {
                Ok(office.account(user)?.map(|account| account.entry(user)).into())
            })
        },
    },
    Function {
        owners: ACCOUNTS,
        name: "find",
        params: &[param("name", Type::Text)],
        returns: MAYBE_MAP,
        doc: "As `get`, by name in any case.",
        run: |handler, _, args| {
            at_office(handler, |office, _| match office.account_named(&text(&mut args[0]))? {
                Some(user) => Ok(office.existing_account(user)?.entry(user)),
                None => Ok(Value::Null),
            })
        },
    },
    Function {
        owners: ACCOUNTS,
        name: "set_role",
        params: &[USER, param("role", Type::Text)],
        returns: Type::Nothing,
        doc: "Gives the account a role for good. Like every change by `accounts`, `friends` and `moderation`, it is made \
              just after the handler has returned well, and is logged if it cannot be.",
        run: |handler, _, args| {
            request(handler, Op::SetRole, &args[0], Value::map([("role", args[1].clone())]))
        },
    },
    Function {
        owners: ACCOUNTS,
        name: "set_profile",
        params: &[USER, param("profile", Type::Map)],
        returns: Type::Nothing,
        doc: "Merges these keys into the user's profile, and into the one that their account's logins start with.",
        run: |handler, _, args| {
            about(handler, Op::SetProfile, &args[0], Value::map([("profile", args[1].clone())]))
        },
    },
    Function {
        owners: ACCOUNTS,
        name: "revoke_tokens",
        params: &[USER],
        returns: Type::Nothing,
        doc: "Revokes all of the account's tokens.",
        run: |handler, _, args| about(handler, Op::RevokeToken, &args[0], Value::empty_map()),
    },
    Function {
        owners: ACCOUNTS,
        name: "delete",
        params: &[USER],
        returns: Type::Nothing,
        doc: "Deletes the account, as `delete_account` does.",
        run: |handler, _, args| about(handler, Op::DeleteAccount, &args[0], Value::empty_map()),
    },
    Function {
        owners: FRIENDS,
        name: "list",
        params: &[USER],
        returns: Type::List(&Type::Text),
        doc: "The ids of the user's friends.",
        run: |handler, _, args| {
            let user = someone(&args[0])?;
            at_office(handler, |office, _| Ok(office.ties(user)?.friends.into_iter().collect()))
        },
    },
    Function {
        owners: FRIENDS,
        name: "are",
        params: &[USER, OTHER],
        returns: Type::Boolean,
        doc: "Whether the two are friends.",
        run: |handler, _, args| {
            let (user, other) = (someone(&args[0])?, someone(&args[1])?);
            at_office(handler, |office, _| Ok(office.ties(user)?.friends.contains(&other).into()))
        },
    },
    Function {
        owners: FRIENDS,
        name: "add",
        params: &[USER, OTHER],
        returns: Type::Nothing,
        doc: "Makes two accounts friends without a request, unless either blocks the other.",
        run: |handler, _, args| act(handler, Chore::Befriend, pair(args)?),
    },
    Function {
        owners: FRIENDS,
        name: "remove",
        params: &[USER, OTHER],
        returns: Type::Nothing,
        doc: "Ends their friendship, or a request between them.",
        run: |handler, _, args| act(handler, Chore::Unfriend, pair(args)?),
    },
    Function {
        owners: LEADERBOARD,
        name: "submit",
        params: &[
            BOARD,
            param("user", Type::Either(&SOMEONE, &NAMED)),
            param("score", Type::Number),
            param("data", Type::Data),
        ],
        returns: Type::Map,
        doc: "Gives a score to a user who is here, to an account, or to the `{id, name}` of a guest who has gone. \
              Returns their entry.",
        run: |handler, _, args| {
            let given =
                args[1].get("name").as_str().map(tidy).transpose().map_err(|refusal| refusal.message)?;
            let user = someone(if given.is_some() { args[1].get("id") } else { &args[1] })?;
            let (board, score, data) =
                (text(&mut args[0]), args[2].as_f64().unwrap_or_default(), take(&mut args[3]));
            let entry = at_office(handler, |office, world| {
                let name = match given.or_else(|| Some(world.member(user).ok()?.name.clone())) {
                    Some(name) => name,
                    None => office.existing_account(user)?.name,
                };
                office.submit_score(&board, Score { user, name, score, data })
            })?;
            handler.effects.wrote_store = true;
            Ok(entry)
        },
    },
    Function {
        owners: LEADERBOARD,
        name: "get",
        params: &[BOARD, USER, PERIODS_AGO],
        returns: MAYBE_MAP,
        doc: "The user's entry, or nothing.",
        run: |handler, _, args| {
            let (board, user) = (text(&mut args[0]), someone(&args[1])?);
            at_office(handler, |office, _| office.score(&board, user, args[2].as_i64().unwrap_or(0)))
        },
    },
    Function {
        owners: LEADERBOARD,
        name: "read",
        params: &[
            BOARD,
            param(
                "options",
                Type::Optional(&Type::Record(&[
                    param("view", TEXT),
                    ANYONE,
                    param("limit", COUNT),
                    param("offset", COUNT),
                    PERIODS_AGO,
                ])),
            ),
        ],
        returns: Type::Map,
        doc: "What a client's `leaderboard` gives, as `user` would get it.",
        run: |handler, _, args| {
            let options = options(&mut args[1])?;
            let viewer = Some(options.get("user")).filter(|user| !user.is_null()).map(someone).transpose()?;
            let fields = options.with([("board", args[0].clone()), ("user", Value::Null)]);
            check(Op::Leaderboard, &fields)?;
            at_office(handler, |office, _| office.read_board(viewer, &fields))
        },
    },
    Function {
        owners: LEADERBOARD,
        name: "remove",
        params: &[BOARD, USER, PERIODS_AGO],
        returns: Type::Boolean,
        doc: "Takes the user's score off the board. Returns whether they had one.",
        run: |handler, _, args| {
            let (board, user) = (text(&mut args[0]), someone(&args[1])?);
            let was_there = at_office(handler, |office, _| {
                office.remove_score(&board, user, args[2].as_i64().unwrap_or(0))
            })?;
            handler.effects.wrote_store |= was_there;
            Ok(was_there.into())
        },
    },
    Function {
        owners: MODERATION,
        name: "kick",
        params: &[USER, param("reason", TEXT)],
        returns: Type::Nothing,
        doc: "Ends the user's login.",
        run: |handler, _, args| {
            request(handler, Op::Kick, &args[0], Value::map([("reason", args[1].clone())]))
        },
    },
    Function {
        owners: MODERATION,
        name: "mute",
        params: TERMS,
        returns: Type::Nothing,
        doc: "As a moderator's `mute`.",
        run: |handler, _, args| sanction(handler, Op::Mute, args),
    },
    Function {
        owners: MODERATION,
        name: "ban",
        params: TERMS,
        returns: Type::Nothing,
        doc: "As a moderator's `ban`.",
        run: |handler, _, args| sanction(handler, Op::Ban, args),
    },
    Function {
        owners: MODERATION,
        name: "unmute",
        params: PARDON,
        returns: Type::Nothing,
        doc: "Lifts a mute.",
        run: |handler, _, args| sanction(handler, Op::Unmute, args),
    },
    Function {
        owners: MODERATION,
        name: "unban",
        params: PARDON,
        returns: Type::Nothing,
        doc: "Lifts a ban.",
        run: |handler, _, args| sanction(handler, Op::Unban, args),
    },
    Function {
        owners: MODERATION,
        name: "sanctions",
        params: &[USER],
        returns: Type::List(&Type::Map),
        doc: "The ban and the mute that name the user, as far as they are in force.",
        run: |handler, _, args| {
            let user = someone(&args[0])?;
            at_office(handler, |office, _| office.sanctions_of(user))
        },
    },
    Function {
        owners: MODERATION,
        name: "report",
        params: &[USER, param("reason", Type::Text)],
        returns: Type::Nothing,
        doc: "Puts the user on the moderators' list. Each extension counts as one reporter.",
        run: |handler, _, args| {
            request(handler, Op::Report, &args[0], Value::map([("reason", args[1].clone())]))
        },
    },
    Function {
        owners: MODERATION,
        name: "filter",
        params: &[param("text", Type::Text)],
        returns: Type::Text,
        doc: "The text with the zone's filtered words masked.",
        run: |handler, _, args| {
            let text = text(&mut args[0]);
            Ok(handler.reach.world.zone.moderation.mask(&text).unwrap_or(text).into())
        },
    },
];

fn check(op: Op, fields: &Value) -> Result<(), String> {
    op.check(fields).map_err(|refusal| refusal.message)
}

fn pair(args: &[Value]) -> Result<Value, String> {
    Ok(Value::map([("user", someone(&args[0])?.into()), ("other", someone(&args[1])?.into())]))
}

fn act(handler: &mut Handler, chore: Chore, fields: Value) -> Result<Value, Stop> {
    if handler.reach.store.is_none() {
        return Err("this can be called only inside a handler".to_owned().into());
    }
    let by = format!("the script {}", handler.reach.extension.name).into();
    handler.stage(fields.size(), Staged::Report(Report::Act(Act { chore, fields, by })))
}

/// For a request that names a user.
fn request(handler: &mut Handler, op: Op, user: &Value, fields: Value) -> Result<Value, Stop> {
    let fields = fields.with([("user", (!user.is_null()).then(|| someone(user)).transpose()?.into())]);
    check(op, &fields)?;
    act(handler, Chore::Request(op), fields)
}

/// For one that a player makes about themselves.
fn about(handler: &mut Handler, op: Op, user: &Value, fields: Value) -> Result<Value, Stop> {
    check(op, &fields)?;
    act(handler, Chore::Request(op), fields.with([("user", someone(user)?.into())]))
}

fn sanction(handler: &mut Handler, op: Op, args: &mut [Value]) -> Result<Value, Stop> {
    let options = options(&mut args[1])?;
    if args[0].is_null() && options.get("address").is_null() {
        return Err("give a user, or an `address`".to_owned().into());
    }
    request(handler, op, &args[0], options)
}
