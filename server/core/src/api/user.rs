//! `user`: one member, as a room or the zone sees them.

use std::mem::take;

use super::room::{DATA, FROM, NAME, UNRELIABLE, send, size, text};
use super::signature::{Access, Function, Owner, Property, Type, param};
use super::store::at_office;
use super::{Handler, Recipients, Staged, Stop};
use crate::community::names::tidy;
use crate::extension::Slot;
use crate::id::{Handle, UserId};
use crate::room::{Member, Report, check_name};
use crate::value::Value;

const USER: &[Owner] = &[Owner::User];
const MAX_TEAM_BYTES: usize = 256;

pub(super) const PROPERTIES: &[Property] = &[
    Property {
        owners: USER,
        name: "id",
        of: Type::Text,
        doc: "Never used for anyone else. An account keeps it from login to login. It can still be read once the user is gone.",
        access: Access::Read(|_, this| Ok(id(Some(this))?.into())),
    },
    Property {
        owners: USER,
        name: "name",
        of: Type::Text,
        doc: "No two users who are logged in to a zone share a name. `on_login` can set it for that login, and fails \
              with `name_taken` if it is another's.",
        access: Access::ReadWrite(|handler, this| Ok(member(handler, this)?.name.clone().into()), rename),
    },
    Property {
        owners: USER,
        name: "vars",
        of: Type::Map,
        doc: "This user's data in this room, which every member sees. Not in the zone's script.",
        access: Access::Table(|handler, this| seat_slot(handler, this, Slot::UserVars)),
    },
    Property {
        owners: USER,
        name: "secret",
        of: Type::Map,
        doc: "This user's data in this room, which only they see. Not in the zone's script.",
        access: Access::Table(|handler, this| seat_slot(handler, this, Slot::Secret)),
    },
    Property {
        owners: USER,
        name: "profile",
        of: Type::Map,
        doc: "Data of this login, seen in every room that the user is in. Only the zone's script can change it.",
        access: Access::Table(|handler, this| {
            let slot = if handler.reach.world.is_zone { Slot::Profile } else { Slot::SeenProfile };
            member(handler, this).and(id(Some(this))).map(slot)
        }),
    },
    Property {
        owners: USER,
        name: "team",
        of: Type::Optional(&Type::Key),
        doc: "For `broadcast`, `hide` and the audiences of entities. The script sets it, and clients do not see it.",
        access: Access::ReadWrite(
            |handler, this| Ok(member(handler, this)?.team.clone()),
            |handler, this, team| {
                check_team(&team)?;
                handler.reach.world.member_mut(id(Some(this))?)?.team =
                    team.as_i64().map_or(team, Value::Int);
                Ok(())
            },
        ),
    },
    Property {
        owners: USER,
        name: "connected",
        of: Type::Boolean,
        doc: "False from `on_drop` until `on_resume`. Messages sent meanwhile wait for the user.",
        access: Access::Read(|handler, this| {
            Ok(member(handler, this).is_ok_and(|member| member.connected).into())
        }),
    },
    Property {
        owners: USER,
        name: "ping",
        of: Type::Integer,
        doc: "The round trip to the user in milliseconds, measured at each heartbeat.",
        access: Access::Read(|handler, this| Ok(member(handler, this)?.ping_ms.into())),
    },
    Property {
        owners: USER,
        name: "speed_violations",
        of: Type::Integer,
        doc: "How many of this user's writes in this room were refused for passing a `max_speed`. \
              Those that were on their way as the script moved the entity do not count, nor those that go on \
              from one that was just refused.",
        access: Access::Read(|handler, this| {
            Ok(handler.reach.world.controls.speed_violations(still_here(handler, Some(this))?).into())
        }),
    },
    Property {
        owners: USER,
        name: "gone",
        of: Type::Boolean,
        doc: "Whether the user has left. Using one who has is an error, apart from `id`, `connected` and this.",
        access: Access::Read(|handler, this| Ok(member(handler, this).is_err().into())),
    },
];

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: USER,
        name: "send",
        params: &[NAME, DATA, param("options", Type::Optional(&Type::Record(&[FROM, UNRELIABLE])))],
        returns: Type::Nothing,
        doc: "Sends a message to this user alone. The options are as for `broadcast`.",
        run: |handler, this, args| send(handler, Recipients::Only(vec![still_here(handler, this)?]), args),
    },
    Function {
        owners: USER,
        name: "kick",
        params: &[param("reason", Type::Optional(&Type::Text))],
        returns: Type::Nothing,
        doc: "Once the handler has returned, takes the user's seat or, from the zone's script, ends their login. \
              They are told the reason.",
        run: |handler, this, args| {
            handler
                .stage(size(args), Staged::Kick(still_here(handler, this)?, args[0].as_str().map(Into::into)))
        },
    },
    Function {
        owners: USER,
        name: "move_to",
        params: &[param("room", Type::Text), DATA],
        returns: Type::Nothing,
        doc: "Moves the user to the room with this name or id, or to a room of this type, whose `on_join` gets \
              `data`. If there is no seat, they stay and `on_move_failed` runs.",
        run: |handler, this, args| {
            let (bytes, user) = (size(args), still_here(handler, this)?);
            handler.stage(
                bytes,
                Staged::Report(Report::Move { user, to: text(&mut args[0]), data: take(&mut args[1]) }),
            )
        },
    },
];

fn rename(handler: &mut Handler, this: Handle, name: Value) -> Result<(), Stop> {
    let (user, member) = (id(Some(this))?, member(handler, this)?);
    if !handler.reach.world.is_zone || !member.is_new() {
        return Err("the `name` of a user cannot be changed, except in `on_login`".to_owned().into());
    }
    let (persona, name) =
        (member.persona.clone(), tidy(name.as_str().unwrap_or_default()).map_err(|it| it.message)?);
    at_office(handler, |office, world| check_name(office, world, user, &name))?;
    handler.reach.world.set_persona(user, Some(name), persona);
    Ok(())
}

pub(super) fn id(this: Option<Handle>) -> Result<UserId, Stop> {
    match this {
        Some(Handle::User(user)) => Ok(user),
        _ => Err("this needs a user".to_owned().into()),
    }
}

pub(super) fn member<'a>(handler: &'a Handler, this: Handle) -> Result<&'a Member, Stop> {
    Ok(handler.reach.world.member(id(Some(this))?)?)
}

pub(super) fn still_here(handler: &Handler, this: Option<Handle>) -> Result<UserId, Stop> {
    let user = id(this)?;
    handler.reach.world.member(user)?;
    Ok(user)
}

fn seat_slot(handler: &Handler, this: Handle, slot: fn(UserId) -> Slot) -> Result<Slot, Stop> {
    if handler.reach.world.is_zone {
        return Err("`vars` and `secret` belong to a seat in a room; the zone's script has `profile`"
            .to_owned()
            .into());
    }
    still_here(handler, Some(this)).map(slot)
}

pub(super) fn check_team(team: &Value) -> Result<(), String> {
    match team.as_str() {
        Some(name) if name.len() > MAX_TEAM_BYTES => {
            Err(format!("a team's name has {MAX_TEAM_BYTES} bytes at most"))
        }
        _ => Ok(()),
    }
}
