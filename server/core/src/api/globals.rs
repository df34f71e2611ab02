//! The functions that belong to no handle: `fail`, `asset`, JSON, `print`, `log` and `os`.

use super::room::text;
use super::signature::{Function, Owner, Param, Type, param};
use super::{Handler, Stop};
use crate::refusal::Code;
use crate::room::Level;
use crate::value::Value;

const MAX_CODE_BYTES: usize = 64;
const MAX_MESSAGE_BYTES: usize = 4096;

const GLOBAL: &[Owner] = &[Owner::Global];
const LOG: &[Owner] = &[Owner::Module("log")];
/// The bindings turn whatever these are given into text first.
const LINE: &[Param] = &[param("text", Type::Text)];

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        owners: GLOBAL,
        name: "fail",
        params: &[param("code", Type::Text), param("message", Type::Optional(&Type::Text))],
        returns: Type::Nothing,
        doc: "Ends the handler, and is the client's error. It cannot be caught. The handler's store writes and \
              messages are discarded, but its changes to the room stay: check first, change after.",
        run: |handler, _, args| {
            let code = text(&mut args[0]);
            let message = args[1].as_str().unwrap_or(&code);
            if !(1..=MAX_CODE_BYTES).contains(&code.len()) {
                return Err(format!(
                    "`code` is a word of 1 to {MAX_CODE_BYTES} bytes; the message comes second"
                )
                .into());
            }
            let message = &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)];
            Err(handler.refuse(Code(code.to_string().into()).because(message)))
        },
    },
    Function {
        owners: GLOBAL,
        name: "asset",
        params: &[param("path", Type::Text)],
        returns: Type::Data,
        doc: "A copy of a data file in the extension's folder: JSON and TOML as data, any other as text. \
              Editing the file is a reload.",
        run: |handler, _, args| Ok(handler.reach.extension.assets.get(&text(&mut args[0]))?.clone()),
    },
    Function {
        owners: GLOBAL,
        name: "parse_json",
        params: &[param("text", Type::Text)],
        returns: Type::Data,
        doc: "Reads JSON, such as a receipt within a message. Anything else is an error, which can be caught.",
        run: |_, _, args| Ok(serde_json::from_str(&text(&mut args[0])).map_err(|error| error.to_string())?),
    },
    Function {
        owners: GLOBAL,
        name: "to_json",
        params: &[param("value", Type::Data)],
        returns: Type::Text,
        doc: "Writes a value as JSON.",
        run: |_, _, args| {
            Ok(serde_json::to_string(&args[0]).map_err(|error| error.to_string())?.as_str().into())
        },
    },
    Function {
        owners: GLOBAL,
        name: "print",
        params: LINE,
        returns: Type::Nothing,
        doc: "The same as `log.info`.",
        run: |handler, _, args| log(handler, Level::Info, args),
    },
    Function {
        owners: LOG,
        name: "info",
        params: LINE,
        returns: Type::Nothing,
        doc: "Writes any value to the server's log. A room may log 100 lines a second, in bursts of 1,000, \
              and a line is cut at 8 KiB.",
        run: |handler, _, args| log(handler, Level::Info, args),
    },
    Function {
        owners: LOG,
        name: "warn",
        params: LINE,
        returns: Type::Nothing,
        doc: "As `info`, at the level of a warning.",
        run: |handler, _, args| log(handler, Level::Warn, args),
    },
    Function {
        owners: LOG,
        name: "error",
        params: LINE,
        returns: Type::Nothing,
        doc: "As `info`, at the level of an error. The handler goes on.",
        run: |handler, _, args| log(handler, Level::Error, args),
    },
    Function {
        owners: &[Owner::Module("os")],
        name: "time",
        params: &[],
        returns: Type::Integer,
        doc: "Real time: whole seconds since 1970 began in UTC.",
        run: |handler, _, _| Ok(Value::Int(handler.reach.world.now.utc.as_secs() as i64)),
    },
];

fn log(handler: &mut Handler, level: Level, args: &[Value]) -> Result<Value, Stop> {
    handler.reach.log.write(level, args[0].as_str().unwrap_or_default());
    Ok(Value::Null)
}
