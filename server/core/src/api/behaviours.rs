//! Behaviours: giving one to an entity or to the room, firing events at it, and reading its states.

use innkeep_behaviour::limits::{MAX_RATE, MIN_RATE};

use super::Handler;
use super::entities::id;
use super::errands::Attachment;
use super::signature::{Function, Owner, Param, Type, param};
use crate::fault::did_you_mean;
use crate::id::EntityId;
use crate::refusal::quoted;
use crate::room::behaviours::{OF_ROOM, Overrides, check_field};
use crate::room::{Level, tick_period};
use crate::value::{Text, Value};

const ROOM: &[Owner] = &[Owner::Room];
const TARGET: Param = param("target", Type::Either(&Type::Entity, &Type::Room));
const OPTIONS: &[Param] =
    &[param("field", Type::Optional(&Type::Text)), param("rate", Type::Optional(&Type::Number))];

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: ROOM,
        name: "set_behaviour",
        params: &[
            TARGET,
            param("name", Type::Optional(&Type::Text)),
            param("options", Type::Optional(&Type::Record(OPTIONS))),
        ],
        returns: Type::Nothing,
        doc: "Gives an entity or the room this behaviour, from its start, or with no name none. The old one's exit \
              actions and the new one's entry actions have run when it returns; an error in one is logged, and \
              not raised here. The options take the place of the definition's `field` and `rate`.",
        run: |handler, _, args| {
            let of = target(&args[0]);
            handler.reach.world.machine_of(of)?;
            let new = attachment(handler, &args[1], &args[2], of == OF_ROOM)?;
            handler.errands.check_depth()?;
            handler.errands.replace(of, new);
            Ok(Value::Null)
        },
    },
    Function {
        owners: ROOM,
        name: "fire",
        params: &[TARGET, param("event", Type::Text)],
        returns: Type::Boolean,
        doc: "Raises an event for the next step of an entity's or the room's behaviour, and returns whether it \
              has one. Up to 64 different events can wait; one that is waiting already is not added again.",
        run: |handler, _, args| {
            Ok(handler.reach.world.fire(target(&args[0]), args[1].as_str().unwrap_or_default())?.into())
        },
    },
    Function {
        owners: ROOM,
        name: "states",
        params: &[TARGET],
        returns: Type::List(&Type::Text),
        doc: "The active states of an entity's or the room's behaviour, outer before nested. Without one, none.",
        run: |handler, _, args| Ok(handler.reach.world.active_states(target(&args[0]))?),
    },
];

fn target(value: &Value) -> EntityId {
    id(value).unwrap_or(OF_ROOM)
}

/// Checks all that could be wrong with attaching the behaviour `name`, if there is a name.
pub(super) fn attachment(
    handler: &mut Handler,
    name: &Value,
    options: &Value,
    is_of_room: bool,
) -> Result<Option<Attachment>, String> {
    let Some(name) = name.as_str() else { return Ok(None) };
    handler.errands.check_depth()?;
    let extension = handler.reach.extension;
    let machine = extension.behaviours.get(name).ok_or_else(|| {
        let hint = match extension.behaviours.is_empty() {
            true => "; their files go in the extension's folder `behaviours`, spelt with a u".into(),
            false => did_you_mean(name, extension.behaviours.names()),
        };
        format!("there is no behaviour {}{hint}", quoted(name))
    })?;
    let (field, rate) = (options.get("field").as_str(), options.get("rate").as_f64());
    if let Some(rate) = rate.filter(|rate| !(MIN_RATE..=MAX_RATE).contains(rate)) {
        return Err(format!("`rate` must be from {MIN_RATE} to {MAX_RATE} steps a second, not {rate}"));
    }
    field.or(machine.field()).map_or(Ok(()), |field| check_field(field, is_of_room))?;
    if tick_period(handler.reach.world, Some(extension)).is_none() {
        handler
            .reach
            .log
            .once(Level::Warn, "this room's tick_rate is 0, so its behaviours take no steps".into());
    }
    Ok(Some((machine.clone(), Overrides { field: field.map(Text::from), rate })))
}
