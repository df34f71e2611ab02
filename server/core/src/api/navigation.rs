//! What NPCs act with: moves, the grid of obstacles, lines of sight and paths.

use super::entities::id;
use super::signature::{Function, Owner, Param, Type, param};
use super::space::{check_write, point_in_world};
use super::{Handler, Host, Stop};
use crate::id::Handle;
use crate::room::Level;
use crate::room::navigation::{Cells, Grid, MAX_SEARCHED, NoPath, Progress, Range, Spot, Step};
use crate::room::space::{MAX_COORDINATE, Point};
use crate::value::Value;

/// Farther than any two places are apart. A longer move is cut to it, so that no square overflows.
const MAX_DISTANCE: f64 = 4.0 * MAX_COORDINATE;

const ROOM: &[Owner] = &[Owner::Room];
const ENTITY: Param = param("entity", Type::Entity);
const TARGET: Param = param("target", Type::Position);
const DISTANCE: Param = param("distance", Type::Number);
const POSITION: Param = param("position", Type::Position);
const PAIR: &[Param] = &[param("a", Type::Position), param("b", Type::Position)];
const WAYPOINT: Type = Type::Record(&[param("x", Type::Number), param("y", Type::Number)]);
const ROWS: Type = Type::Either(&Type::Text, &Type::List(&Type::Text));
const GRID_OPTIONS: Type = Type::Record(&[
    param("cell_size", Type::Optional(&Type::Number)),
    param("origin", Type::Optional(&Type::Position)),
    param("obstacles", Type::Optional(&Type::Text)),
]);
const WANDER_OPTIONS: Type = Type::Record(&[
    param("around", Type::Optional(&Type::Position)),
    param("radius", Type::Optional(&Type::Number)),
]);

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: ROOM,
        name: "distance",
        params: PAIR,
        returns: Type::Number,
        doc: "In a straight line, whatever is in the way. A missing `z` counts as 0.",
        run: |handler, _, args| {
            let (a, b) = (point_in_world(handler, "a", &args[0])?, point_in_world(handler, "b", &args[1])?);
            Ok(Value::Float(slant(flat(a).distance(flat(b)), b[2] - a[2])))
        },
    },
    Function {
        owners: ROOM,
        name: "move_towards",
        params: &[ENTITY, TARGET, DISTANCE],
        returns: Type::Boolean,
        doc: "Moves an entity straight towards a target by up to `distance`, sliding along obstacles, and tells \
              whether it is there. Its `z` changes only if both have one.",
        run: move_towards,
    },
    Function {
        owners: ROOM,
        name: "move_away",
        params: &[ENTITY, param("from", Type::Position), DISTANCE],
        returns: Type::Boolean,
        doc: "Moves an entity straight away by up to `distance`, sliding along obstacles, and tells whether it \
              moved at all. Its `z` changes only if both have one. From the very same place it goes any way.",
        run: move_away,
    },
    Function {
        owners: ROOM,
        name: "wander",
        params: &[ENTITY, DISTANCE, param("options", Type::Optional(&WANDER_OPTIONS))],
        returns: Type::Nothing,
        doc: "Moves an entity by up to `distance` along a heading that turns a little at each call, and that \
              bounces off obstacles. It stays within `radius` of `around`, or else of where it first wandered \
              with a `radius` alone, and walks back if it is outside.",
        run: wander,
    },
    Function {
        owners: ROOM,
        name: "walk_to",
        params: &[ENTITY, TARGET, DISTANCE],
        returns: Type::Text,
        doc: "Moves an entity by up to `distance` along a path to a target, which may move. Call it at every \
              step: the room keeps the path, and searches seldom. Gives `arrived`, `walking`, or `unreachable`, \
              in which case the entity stands still.",
        run: walk_to,
    },
    Function {
        owners: ROOM,
        name: "set_grid",
        params: &[param("rows", Type::Optional(&ROWS)), param("options", Type::Optional(&GRID_OPTIONS))],
        returns: Type::Nothing,
        doc: "Gives the room its obstacles, as rows of text or one text of lines; nothing removes them. Each \
              letter is a square of `cell_size` (1), and the first has its corner at `origin` (0, 0). The letters \
              of `obstacles` (`#`) are blocked, and so is all outside the grid. It has 4,096 cells a side and \
              1,048,576 in all at most.",
        run: set_grid,
    },
    Function {
        owners: ROOM,
        name: "set_blocked",
        params: &[POSITION, param("blocked", Type::Boolean)],
        returns: Type::Nothing,
        doc: "Makes the grid's cell at a position an obstacle, or opens it, as for a door.",
        run: |handler, _, args| {
            let spot = spot(handler, "position", &args[0])?;
            handler.reach.world.navigation.set_blocked(spot, args[1] == Value::Bool(true))?;
            Ok(Value::Null)
        },
    },
    Function {
        owners: ROOM,
        name: "is_blocked",
        params: &[POSITION],
        returns: Type::Boolean,
        doc: "Whether a position is in an obstacle or outside the grid. Without a grid, none is.",
        run: |handler, _, args| {
            Ok(handler.reach.world.navigation.is_blocked(spot(handler, "position", &args[0])?).into())
        },
    },
    Function {
        owners: ROOM,
        name: "line_of_sight",
        params: PAIR,
        returns: Type::Boolean,
        doc: "Whether the straight line between two positions touches no obstacle, not even at a corner.",
        run: |handler, _, args| {
            let (a, b) = (spot(handler, "a", &args[0])?, spot(handler, "b", &args[1])?);
            Ok(handler.reach.world.navigation.is_clear(a, b).into())
        },
    },
    Function {
        owners: ROOM,
        name: "find_path",
        params: &[param("from", Type::Position), param("to", Type::Position)],
        returns: Type::Optional(&Type::List(&WAYPOINT)),
        doc: "The places to go to in straight lines, of which the last is `to`; or nothing if there is no way. \
              A search that would visit more than 65,536 cells gives nothing too, and logs a warning.",
        run: find_path,
    },
];

fn flat([x, y, _]: Point) -> Spot {
    Spot([x, y])
}

fn slant(across: f64, up: f64) -> f64 {
    (across * across + up * up).sqrt()
}

fn spot(handler: &Handler, name: &str, of: &Value) -> Result<Spot, String> {
    point_in_world(handler, name, of).map(flat)
}

fn optional_spot(handler: &Handler, options: &Value, name: &str) -> Result<Option<Spot>, String> {
    Some(options.get(name)).filter(|of| !of.is_null()).map(|of| spot(handler, name, of)).transpose()
}

fn length(name: &str, of: &Value) -> Result<f64, String> {
    let length = of.as_f64().filter(|&length| length >= 0.0);
    length.map(|length| length.min(MAX_DISTANCE)).ok_or_else(|| format!("`{name}` must be 0 or more"))
}

/// Checks what every move needs.
fn begin_step(handler: &Handler, entity: &Value, distance: &Value) -> Result<Step, String> {
    check_write(handler, "x")?;
    Ok(Step {
        entity: id(entity).ok_or("this needs an entity")?,
        from: spot(handler, "entity", entity)?,
        distance: length("distance", distance)?,
        now: handler.reach.world.now.room,
    })
}

/// Leaves alone an axis that is unchanged, which may hold an integer.
fn end_step(handler: &mut Handler, step: Step, end: Spot) -> Result<(), String> {
    for (axis, name) in ["x", "y"].into_iter().enumerate() {
        if end.0[axis] != step.from.0[axis] {
            handler.reach.world.set_field(step.entity, name, Value::Float(end.in_world().0[axis]))?;
        }
    }
    Ok(())
}

/// The `z` of an entity and of another position, or zeros unless both have one.
fn heights(handler: &Handler, entity: &Value, other: &Value) -> (f64, f64) {
    let height = |of: &Value| match id(of) {
        Some(id) => handler.reach.world.entities.get(id).ok()?.field("z").as_f64(),
        None => of.get("z").as_f64(),
    };
    height(entity).zip(height(other)).unwrap_or_default()
}

fn climb(handler: &mut Handler, step: Step, from: f64, to: f64) -> Result<(), String> {
    if from == to {
        return Ok(());
    }
    handler.reach.world.set_field(step.entity, "z", Value::Float(to.clamp(-MAX_COORDINATE, MAX_COORDINATE)))
}

fn move_towards(handler: &mut Handler, _: Option<Handle>, args: &mut [Value]) -> Result<Value, Stop> {
    let step = begin_step(handler, &args[0], &args[2])?;
    let (target, (z, target_z)) = (spot(handler, "target", &args[1])?, heights(handler, &args[0], &args[1]));
    let across = step.from.distance(target);
    let whole = slant(across, target_z - z);
    let (distance, end_z) = match whole <= step.distance || z == target_z {
        true => (step.distance, target_z),
        false => (across / whole * step.distance, z + (target_z - z) / whole * step.distance),
    };
    let end = handler.reach.world.navigation.advance(step.from, target, distance);
    end_step(handler, step, end)?;
    climb(handler, step, z, end_z)?;
    Ok((end == target && end_z == target_z).into())
}

fn move_away(handler: &mut Handler, _: Option<Handle>, args: &mut [Value]) -> Result<Value, Stop> {
    let step = begin_step(handler, &args[0], &args[2])?;
    let (threat, (z, threat_z)) = (spot(handler, "from", &args[1])?, heights(handler, &args[0], &args[1]));
    let world = &mut *handler.reach.world;
    let whole = slant(threat.distance(step.from), z - threat_z);
    let (across, up) = match whole > 0.0 {
        true => (Spot((step.from - threat).0.map(|axis| axis / whole)), (z - threat_z) / whole),
        false => (Spot::any_direction(&mut world.rng), 0.0),
    };
    let aim = (step.from + across * step.distance).in_world();
    let (end, end_z) = (world.navigation.advance(step.from, aim, step.distance), z + up * step.distance);
    end_step(handler, step, end)?;
    climb(handler, step, z, end_z)?;
    Ok((end != step.from || end_z != z).into())
}

fn wander(handler: &mut Handler, _: Option<Handle>, args: &mut [Value]) -> Result<Value, Stop> {
    let step = begin_step(handler, &args[0], &args[1])?;
    let range = match (optional_spot(handler, &args[2], "around")?, args[2].get("radius")) {
        (None, Value::Null) => None,
        (Some(_), Value::Null) => return Err("`around` needs a `radius`".to_owned().into()),
        (around, radius) => Some(Range { around, radius: length("radius", radius)? }),
    };
    let world = &mut *handler.reach.world;
    let end = world.navigation.wander(step, range, &mut world.rng, handler.reach.budget);
    end_step(handler, step, end)?;
    if handler.must_stop() { Err(Stop::Ended) } else { Ok(Value::Null) }
}

fn walk_to(handler: &mut Handler, _: Option<Handle>, args: &mut [Value]) -> Result<Value, Stop> {
    let (step, target) = (begin_step(handler, &args[0], &args[2])?, spot(handler, "target", &args[1])?);
    let (end, progress) = handler.reach.world.navigation.walk(step, target, handler.reach.budget);
    end_step(handler, step, end)?;
    Ok(Value::from(match progress {
        Progress::Arrived => "arrived",
        Progress::Walking => "walking",
        Progress::Stuck(cause) => report(handler, cause).map(|()| "unreachable")?,
    }))
}

fn find_path(handler: &mut Handler, _: Option<Handle>, args: &mut [Value]) -> Result<Value, Stop> {
    let (from, to) = (spot(handler, "from", &args[0])?, spot(handler, "to", &args[1])?);
    let waypoint = |Spot([x, y])| Value::map([("x", Value::Float(x)), ("y", Value::Float(y))]);
    match handler.reach.world.navigation.find_path(from, to, handler.reach.budget) {
        Ok(path) => Ok(path.into_iter().map(waypoint).collect()),
        Err(cause) => report(handler, cause).map(|()| Value::Null),
    }
}

fn report(handler: &mut Handler, cause: NoPath) -> Result<(), Stop> {
    match cause {
        NoPath::OutOfTime if handler.must_stop() => return Err(Stop::Ended),
        NoPath::OutOfTime | NoPath::Unreachable => {}
        NoPath::TooFar => handler.reach.log.once(
            Level::Warn,
            format!("a search for a path gave up after {MAX_SEARCHED} cells; go by nearer places, or use larger cells"),
        ),
    }
    Ok(())
}

fn set_grid(handler: &mut Handler, _: Option<Handle>, args: &mut [Value]) -> Result<Value, Stop> {
    let (rows, options) = (&args[0], &args[1]);
    let obstacles = options.get("obstacles").as_str().unwrap_or("#");
    let cells = match rows {
        Value::Null => None,
        Value::List(rows) => {
            Some(Cells::from_rows(&rows.iter().filter_map(Value::as_str).collect::<Vec<_>>(), obstacles)?)
        }
        text => Some(Cells::from_text(text.as_str().unwrap_or_default(), obstacles)?),
    };
    let cell_size = options.get("cell_size").as_f64().unwrap_or(1.0);
    let origin = optional_spot(handler, options, "origin")?.unwrap_or_default();
    let grid = cells.map(|cells| Grid::new(cells, cell_size, origin)).transpose()?;
    handler.reach.world.navigation.set_grid(grid);
    Ok(Value::Null)
}
