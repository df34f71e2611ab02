//! Whom the options of `broadcast` pick.

use super::space::point_in_world;
use super::{Handler, Recipients};
use crate::id::UserId;
use crate::value::Value;

pub(super) fn recipients(handler: &Handler, options: &Value) -> Result<Recipients, String> {
    let (to, team, except) = (options.get("to"), options.get("team"), users(options.get("except")));
    let world = &handler.reach.world;
    let mut chosen = match nearby(handler, options)? {
        Some(near) if to.is_null() => near,
        Some(near) => users(to).into_iter().filter(|user| near.binary_search(user).is_ok()).collect(),
        None if to.is_null() && team.is_null() => return Ok(Recipients::AllBut(except)),
        None if to.is_null() => world.present().collect(),
        None => users(to),
    };
    let team = team.as_i64().map_or(team.clone(), Value::Int);
    chosen.retain(|user| {
        let is_on_team = team.is_null() || world.member(*user).is_ok_and(|member| member.team == team);
        is_on_team && except.binary_search(user).is_err()
    });
    Ok(Recipients::Only(chosen))
}

/// Sorted. `None` if the options do not ask for those nearby.
fn nearby(handler: &Handler, options: &Value) -> Result<Option<Vec<UserId>>, String> {
    let (near, radius, world) = (options.get("near"), options.get("radius").as_f64(), &handler.reach.world);
    if near.is_null() {
        return radius.map_or(Ok(None), |_| Err("`radius` needs `near`".into()));
    }
    if world.is_zone {
        return Err("`near` is for rooms: nobody has a position in the zone".into());
    }
    let radius = match radius.or(world.config.view_radius.map(|radius| radius.0)) {
        Some(radius) if radius >= 0.0 => radius,
        Some(radius) => return Err(format!("`radius` must be 0 or more, not {radius}")),
        None => return Err("`near` needs a `radius`, since the room has no view_radius".into()),
    };
    Ok(Some(world.members_near(&[point_in_world(handler, "near", near)?], radius)))
}

/// Sorted, and each once.
fn users(value: &Value) -> Vec<UserId> {
    let values = match value {
        Value::List(items) => items,
        one => std::slice::from_ref(one),
    };
    let mut users: Vec<UserId> = values.iter().filter_map(Value::as_user).collect();
    users.sort_unstable();
    users.dedup();
    users
}
