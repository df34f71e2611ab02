//! Who sees what: viewpoints and hiding.

use super::Handler;
use super::signature::{Function, Owner, Param, Type, param};
use super::space::point_in_world;
use super::user::check_team;
use crate::config::Distance;
use crate::id::{EntityId, Handle, UserId};
use crate::room::replication::{Lookout, Viewpoint};
use crate::room::{Party, Team};
use crate::value::Value;

const ROOM: &[Owner] = &[Owner::Room];
const ENTITY: Param = param("entity", Type::Entity);
const PARTY: Type = Type::Either(&Type::User, &Type::Record(&[param("team", Type::Key)]));

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: &[Owner::User],
        name: "set_viewpoint",
        params: &[
            param("position", Type::Optional(&Type::Position)),
            param("radius", Type::Optional(&Type::Number)),
        ],
        returns: Type::Nothing,
        doc: "Makes the user see from this position, in place of from the entities they own. An entity is followed \
              until it is removed, and nothing means their own entities again. `radius` replaces the room's \
              `view_radius` for them. Not in the zone's script.",
        run: |handler, this, args| {
            if handler.reach.world.is_zone {
                return Err("a viewpoint belongs to a seat in a room".to_owned().into());
            }
            let user = member(handler, &this.into())?;
            let radius = args[1].as_f64();
            if radius.is_some_and(|radius| !(Distance::MIN..=Distance::MAX).contains(&radius)) {
                return Err(format!("`radius` must be from {} to {}", Distance::MIN, Distance::MAX).into());
            }
            let from = lookout(handler, &args[0])?;
            handler.reach.world.viewpoints.set(user, Viewpoint { from, radius });
            Ok(Value::Null)
        },
    },
    Function {
        owners: ROOM,
        name: "hide",
        params: &[ENTITY, param("from", PARTY)],
        returns: Type::Nothing,
        doc: "Keeps an entity out of the view of a user, even its owner, or with a map that has a `team`, of whoever \
              is in that team at the time.",
        run: |handler, _, args| {
            let (id, party) = (entity(handler, &args[0])?, party(handler, &args[1])?);
            let world = &mut *handler.reach.world;
            world.entities.hide(id, party, &world.limits)?;
            Ok(Value::Null)
        },
    },
    Function {
        owners: ROOM,
        name: "show",
        params: &[ENTITY, param("to", PARTY)],
        returns: Type::Nothing,
        doc: "Undoes a `hide` from the same user or team. Distance and the kind's audience still apply.",
        run: |handler, _, args| {
            let (id, party) = (entity(handler, &args[0])?, party(handler, &args[1])?);
            handler.reach.world.entities.show(id, &party)?;
            Ok(Value::Null)
        },
    },
    Function {
        owners: ROOM,
        name: "sees",
        params: &[param("user", Type::User), ENTITY],
        returns: Type::Boolean,
        doc: "Whether the entity is in the user's view as things stand now, by distance, audience and hiding.",
        run: |handler, _, args| {
            let (user, id) = (member(handler, &args[0])?, entity(handler, &args[1])?);
            Ok(handler.reach.world.sees(user, id).into())
        },
    },
];

fn member(handler: &Handler, value: &Value) -> Result<UserId, String> {
    let user = value.as_user().ok_or("this needs a user")?;
    handler.reach.world.member(user).map(|_| user)
}

fn entity(handler: &Handler, value: &Value) -> Result<EntityId, String> {
    let Value::Handle(Handle::Entity(id)) = *value else { return Err("this needs an entity".into()) };
    handler.reach.world.entities.get(id).map(|_| id)
}

fn party(handler: &Handler, value: &Value) -> Result<Party, String> {
    check_team(value.get("team"))?;
    match Team::of(value.get("team")) {
        Some(team) => Ok(Party::Team(team)),
        None => member(handler, value).map(Party::User),
    }
}

fn lookout(handler: &Handler, value: &Value) -> Result<Lookout, String> {
    match value {
        Value::Null => Ok(Lookout::OwnEntities),
        Value::Handle(_) => entity(handler, value).map(Lookout::Following),
        _ => point_in_world(handler, "position", value).map(|[x, y, z]| Lookout::At(x, y, z)),
    }
}
