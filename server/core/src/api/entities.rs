//! Entities: making, finding and removing them, and what each has besides its fields.

use std::mem::take;

use super::behaviours::attachment;
use super::room::text;
use super::signature::{Access, Function, Owner, Param, Property, Type, param};
use super::{Handler, Stop};
use crate::extension::AXES;
use crate::id::{EntityId, Handle, UserId};
use crate::refusal::quoted;
use crate::room::Level;
use crate::value::{Map, Value};

const ROOM: &[Owner] = &[Owner::Room];
const ENTITY: &[Owner] = &[Owner::Entity];
const OWNER: Type = Type::Optional(&Type::Either(&Type::User, &Type::Text));
const BEHAVIOUR: Param = param("behaviour", Type::Optional(&Type::Text));
const KIND: Param = param("kind", Type::Optional(&Type::Text));

pub(super) const PROPERTIES: &[Property] = &[
    Property {
        owners: ENTITY,
        name: "id",
        of: Type::Text,
        doc: "Never used for another entity of this room. It can still be read once the entity is gone.",
        access: Access::Read(|_, this| Ok(id(&this.into()).into())),
    },
    Property {
        owners: ENTITY,
        name: "kind",
        of: Type::Text,
        doc: "As given to `add_entity`.",
        access: Access::Read(|handler, this| {
            Ok(handler.reach.world.entities.get(this_id(this)?)?.kind.clone().into())
        }),
    },
    Property {
        owners: ENTITY,
        name: "owner",
        of: OWNER,
        doc: "The id of the user who owns it; assign a user, an id or nothing to hand it over. The owner \
              always has it in range, and may write its `writable` fields. What a user still owns after \
              `on_leave` is removed, unless its kind's `owner_leaves` is `keep` or `pass`.",
        access: Access::ReadWrite(
            |handler, this| Ok(handler.reach.world.entities.get(this_id(this)?)?.owner.into()),
            |handler, this, value| {
                let owner = owner(handler, &value)?;
                Ok(handler.reach.world.entities.set_owner(this_id(this)?, owner)?)
            },
        ),
    },
    Property {
        owners: ENTITY,
        name: "gone",
        of: Type::Boolean,
        doc: "Whether it has been removed. Using one that has is an error, apart from `id` and this.",
        access: Access::Read(|handler, this| {
            Ok(handler.reach.world.entities.get(this_id(this)?).is_err().into())
        }),
    },
];

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: ROOM,
        name: "add_entity",
        params: &[
            param("kind", Type::Text),
            param("fields", Type::Data),
            param("options", Type::Optional(&Type::Record(&[param("owner", OWNER), BEHAVIOUR]))),
        ],
        returns: Type::Entity,
        doc: "Makes an entity with a copy of these fields. Its position, if it has one, is the fields `x`, `y` \
              and perhaps `z`. Every member sees all of it, unless `view_radius`, `hide` or the kind's rules in \
              `describe().entities` say otherwise. A `behaviour` is attached as by `set_behaviour`, which alone \
              can give it another `field` or `rate`.",
        run: |handler, _, args| {
            Type::Optional(&Type::Map).check("fields", &args[1])?;
            let fields = if let Value::Map(fields) = take(&mut args[1]) { fields } else { Map::new() };
            if let Some(reserved) = PROPERTIES.iter().find(|property| fields.contains_key(property.name)) {
                return Err(format!("`{}` cannot be a field: every entity has its own", reserved.name).into());
            }
            warn_of_partial_position(handler, args[0].as_str().unwrap_or_default(), &fields);
            let owner = owner(handler, args[2].get("owner"))?;
            let behaviour = attachment(handler, args[2].get("behaviour"), &Value::Null, false)?;
            let id = handler.reach.world.add_entity(text(&mut args[0]), owner, fields)?;
            if behaviour.is_some() {
                handler.errands.replace(id, behaviour);
            }
            Ok(Handle::Entity(id).into())
        },
    },
    Function {
        owners: ROOM,
        name: "entity",
        params: &[param("id", Type::Optional(&Type::Text))],
        returns: Type::Optional(&Type::Entity),
        doc: "The entity with this id, if there is one.",
        run: |handler, _, args| {
            Ok(id(&args[0])
                .filter(|&id| handler.reach.world.entities.get(id).is_ok())
                .map(Handle::Entity)
                .into())
        },
    },
    Function {
        owners: ROOM,
        name: "entities",
        params: &[KIND],
        returns: Type::List(&Type::Entity),
        doc: "All entities, or those of one kind, oldest first.",
        run: |handler, _, args| {
            Ok(handler.reach.world.entities.ids(args[0].as_str()).map(Handle::Entity).collect())
        },
    },
    Function {
        owners: ROOM,
        name: "remove_entity",
        params: &[param("entity", Type::Either(&Type::Entity, &Type::Text))],
        returns: Type::Boolean,
        doc: "Removes an entity, given itself or its id. Returns whether it was still there. Its behaviour \
              ends without exit actions.",
        run: |handler, _, args| {
            Ok(id(&args[0]).is_some_and(|id| handler.reach.world.remove_entity(id)).into())
        },
    },
];

pub(super) fn id(value: &Value) -> Option<EntityId> {
    match value {
        Value::Handle(Handle::Entity(id)) => Some(*id),
        other => other.as_str()?.parse().ok(),
    }
}

/// Engines whose ground is `x` and `z` lead to this, and it would silently show the entity to everyone.
fn warn_of_partial_position(handler: &mut Handler, kind: &str, fields: &Map) {
    let [x, y, z] = AXES.map(|axis| fields.contains_key(axis));
    if handler.reach.world.config.view_radius.is_some() && x && z && !y {
        let cause = "has no position, which takes both `x` and `y`, so view_radius does not apply to it";
        handler.reach.log.once(Level::Warn, format!("an entity of the kind {} {cause}", quoted(kind)));
    }
}

fn this_id(this: Handle) -> Result<EntityId, Stop> {
    id(&this.into()).ok_or_else(|| "this needs an entity".to_owned().into())
}

fn owner(handler: &Handler, value: &Value) -> Result<Option<UserId>, Stop> {
    let user = match value {
        Value::Null => return Ok(None),
        Value::Handle(Handle::User(user)) => Some(*user),
        other => other.as_str().and_then(|id| id.parse().ok()),
    };
    let member = user.filter(|&user| handler.reach.world.member(user).is_ok());
    member.map(Some).ok_or_else(|| "the owner must be a user in this room".to_owned().into())
}
