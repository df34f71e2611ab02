//! Steering who is heard and seen in a room's media streams.

use super::room::text;
use super::signature::{Function, Owner, Param, Type, param};
use super::user::still_here;
use super::{Handler, Stop};
use crate::id::Handle;
use crate::value::{Text, Value};

const STREAM: Param = param("stream", Type::Text);

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: &[Owner::Room],
        name: "publishers",
        params: &[STREAM],
        returns: Type::List(&Type::User),
        doc: "Those who publish this media stream.",
        run: |handler, _, args| {
            let stream = stream(handler, args)?;
            Ok(handler.reach.world.media.publishers(&stream).map(Handle::User).collect())
        },
    },
    Function {
        owners: &[Owner::User],
        name: "unpublish",
        params: &[STREAM],
        returns: Type::Nothing,
        doc: "Ends the user's media stream. They may ask again, which `on_publish` can refuse.",
        run: |handler, this, args| {
            let (user, stream) = (still_here(handler, this)?, stream(handler, args)?);
            handler.reach.world.media.unpublish(user, &stream);
            Ok(Value::Null)
        },
    },
    Function {
        owners: &[Owner::User],
        name: "set_audience",
        params: &[STREAM, param("users", Type::Optional(&Type::List(&Type::User)))],
        returns: Type::Nothing,
        doc: "Keeps the user's frames of this media stream from all but these users, now and whenever they publish it. \
              Without `users`, it lifts that.",
        run: |handler, this, args| {
            let (user, stream) = (still_here(handler, this)?, stream(handler, args)?);
            let audience =
                (!args[1].is_null()).then(|| args[1].items().iter().filter_map(Value::as_user).collect());
            handler.reach.world.media.set_audience(user, &stream, audience);
            Ok(Value::Null)
        },
    },
];

fn stream(handler: &Handler, args: &mut [Value]) -> Result<Text, Stop> {
    let name = text(&mut args[0]);
    handler.reach.world.stream_config(&name)?;
    Ok(name)
}
