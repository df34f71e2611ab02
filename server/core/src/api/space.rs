//! Positions: finding entities by them, changing one at a stroke, and looking at what they were.

use super::entities::id;
use super::signature::{Function, Owner, Param, Type, param};
use super::{Handler, Stop};
use crate::extension::AXES;
use crate::id::{EntityId, Handle, UserId};
use crate::room::space::{MAX_COORDINATE, Moment, Point, TELEPORTS};
use crate::room::{World, position};
use crate::value::{MAX_INTEGER, Value};

const ROOM: &[Owner] = &[Owner::Room];
const POSITION: Param = param("position", Type::Position);

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: ROOM,
        name: "near",
        params: &[POSITION, param("radius", Type::Number), param("kind", Type::Optional(&Type::Text))],
        returns: Type::List(&Type::Entity),
        doc: "The entities within `radius` of a position: nearest first, and oldest first of those as near. Given \
              an entity, it is among them. A missing `z` counts as 0. It finds them whoever may see them, and \
              its cost does not grow with those that are far away or of another kind.",
        run: |handler, _, args| {
            let centre = point(handler, "position", &args[0])?;
            let (radius, kind) = (args[1].as_f64().unwrap_or_default(), args[2].as_str());
            let (world, space) = (&*handler.reach.world, &handler.reach.world.entities.space);
            let found = match handler.rewind {
                Some(rewind) => {
                    space.near_at(centre, radius, kind, rewind.moment, |id| rewind.spares(world, id))
                }
                None => space.near(centre, radius, kind),
            };
            Ok(found.into_iter().map(Handle::Entity).collect())
        },
    },
    Function {
        owners: ROOM,
        name: "teleport",
        params: &[param("entity", Type::Entity), POSITION],
        returns: Type::Nothing,
        doc: "Moves an entity, and adds 1 to its field `teleports`, so that neither clients nor `rewind` show it \
              anywhere on the way. A missing `z` counts as 0.",
        run: |handler, _, args| teleport(handler, args).map(|()| Value::Null),
    },
    Function {
        owners: ROOM,
        name: "rewind",
        params: &[param("user", Type::User), param("look", Type::Callback)],
        returns: Type::Local,
        doc: "Calls `look()` and returns what it returns. Meanwhile `near`, and the `x`, `y` and `z` of entities, \
              are as that user saw them when they acted, `rewind_ms` ago at most. The user's own entities and all \
              other fields stay in the present. `near` finds no entity that was made or removed since. Inside, \
              moving an entity is an error, and so are another `rewind` and a yield.",
        run: |handler, _, args| begin_rewind(handler, &args[0]).map(|()| Value::Null),
    },
];

/// What a script is looking at during `room:rewind`. Nothing in the room is changed for it, so
/// forgetting this is all that it takes to be back in the present.
#[derive(Clone, Copy)]
pub(super) struct Rewind {
    user: UserId,
    moment: Moment,
}

impl Rewind {
    /// Players predict their own entities, and so see them in the present.
    fn spares(&self, world: &World, id: EntityId) -> bool {
        world.entities.get(id).is_ok_and(|entity| entity.owner == Some(self.user))
    }

    /// What a field read then, if that is not what it reads now.
    pub fn field(&self, world: &World, id: EntityId, name: &str) -> Option<Value> {
        let axis = AXES.iter().position(|axis| *axis == name).filter(|_| !self.spares(world, id))?;
        let then = world.entities.space.position_at(id, self.moment)?[axis];
        let now = world.entities.get(id).ok()?.field(name);
        match now {
            _ if now.as_f64().unwrap_or(0.0) == then => None,
            // A Rhai script that keeps whole numbers gets them back, where they were whole.
            Value::Int(_) if then.fract() == 0.0 => Some(Value::Int(then as i64)),
            _ => Some(Value::Float(then)),
        }
    }
}

fn begin_rewind(handler: &mut Handler, user: &Value) -> Result<(), Stop> {
    let Value::Handle(Handle::User(user)) = *user else { return Err("this needs a user".to_owned().into()) };
    if handler.rewind.is_some() {
        return Err("one `rewind` cannot be inside another".to_owned().into());
    }
    let world = &mut *handler.reach.world;
    world.member(user)?;
    let now = world.time_for_clients();
    let then = world.seen_by(user).max(now - world.config.rewind_ms.as_millis().as_secs_f64()).min(now);
    world.entities.space.note_rewind();
    handler.rewind = Some(Rewind { user, moment: Moment { then, now } });
    Ok(())
}

/// Refuses a write to a position during a rewind, which could only be worked out from the past.
pub(super) fn check_write(handler: &Handler, name: &str) -> Result<(), String> {
    if handler.rewind.is_some() && AXES.contains(&name) {
        return Err(format!(
            "`{name}` cannot be changed inside `rewind`; return the entity, and move it after"
        ));
    }
    Ok(())
}

/// The `x`, `y` and `z` of a [`Type::Position`], as the script would read them.
fn coordinates(handler: &Handler, of: &Value) -> Result<[Value; 3], String> {
    let world = &*handler.reach.world;
    let Some(id) = id(of) else { return Ok(AXES.map(|axis| of.get(axis).clone())) };
    let entity = world.entities.get(id)?;
    let past = |axis| handler.rewind?.field(world, id, axis);
    Ok(AXES.map(|axis| past(axis).unwrap_or_else(|| entity.field(axis).clone())))
}

/// Where a [`Type::Position`] is. `name` is the argument's.
fn point(handler: &Handler, name: &str, of: &Value) -> Result<Point, String> {
    let [x, y, z] = coordinates(handler, of)?;
    let found = position(|axis| match axis {
        "x" => &x,
        "y" => &y,
        _ => &z,
    });
    found.ok_or_else(|| format!("`{name}` needs the numbers `x` and `y`"))
}

/// As [`point`], for a place where an entity could be.
pub(super) fn point_in_world(handler: &Handler, name: &str, of: &Value) -> Result<Point, String> {
    for (axis, value) in AXES.into_iter().zip(coordinates(handler, of)?) {
        if !value.is_null() && !value.as_f64().is_some_and(|number| number.abs() <= MAX_COORDINATE) {
            return Err(format!("`{name}.{axis}` must be a number within ±{MAX_COORDINATE}"));
        }
    }
    point(handler, name, of)
}

fn teleport(handler: &mut Handler, args: &[Value]) -> Result<(), Stop> {
    let id = id(&args[0]).ok_or_else(|| "this needs an entity".to_owned())?;
    check_write(handler, "x")?;
    point_in_world(handler, "position", &args[1])?;
    let [x, y, z] = coordinates(handler, &args[1])?;
    let world = &mut *handler.reach.world;
    let entity = world.entities.get(id)?;
    let z = match (z, entity.field("z")) {
        (Value::Null, Value::Int(_)) => Value::Int(0),
        (Value::Null, Value::Float(_)) => Value::Float(0.0),
        (z, _) => z,
    };
    let count = match entity.field(TELEPORTS) {
        Value::Null => Some(0),
        count => count.as_i64().filter(|&count| count < MAX_INTEGER),
    };
    let count = count.ok_or_else(|| format!("the entity's `{TELEPORTS}` must be an integer or nothing"))?;

    let writes = [(TELEPORTS, Value::Int(count + 1)), ("x", x), ("y", y), ("z", z)];
    let before = writes.each_ref().map(|&(name, _)| (name, entity.field(name).clone()));
    let written = writes.into_iter().try_for_each(|(name, value)| world.set_field(id, name, value));
    // A field that it lacked may have been one too many, or past the room's memory.
    if written.is_err() {
        before.into_iter().try_for_each(|(name, value)| world.set_field(id, name, value))?;
    }
    Ok(written?)
}
