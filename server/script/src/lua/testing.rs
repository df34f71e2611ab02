//! Runs a test file that is written in Lua.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use innkeep_core::api::Stop;
use innkeep_core::fault::Fault;
use innkeep_core::value::{Export, Map, Unsendable, Value};
use mlua::{Error, Function, Lua, MetaMethod, MultiValue, Result, Table, UserDataMethods, Value as LuaValue};

use super::errors::{self, raise, raise_stop};
use super::modules::Modules;
use super::stack::Access;
use super::values::{Bridge, import, noun};
use super::{Program, sandbox};
use crate::host;
use crate::testing::{self, Call, Failure, Given, Kind, MEMORY_BYTES, Owner, PREFIX, Roomless, Test, Thing};

pub(crate) struct Files {
    folder: String,
    /// By path under `folder`.
    chunks: BTreeMap<String, Vec<u8>>,
    claimed: BTreeSet<&'static str>,
}

impl Files {
    pub fn new(folder: &str) -> Self {
        Self { folder: folder.to_owned(), chunks: BTreeMap::new(), claimed: BTreeSet::new() }
    }

    pub fn add(&mut self, path: &str, text: &str) -> std::result::Result<(), Fault> {
        let file = format!("{}{path}", self.folder);
        self.chunks.insert(path.to_owned(), super::compile_file(&file, text)?);
        self.claimed.extend(super::claims::claimed_by(text));
        check_reachable(&file, text)
    }

    pub fn run(&self, path: &str, test: Option<&str>) -> std::result::Result<Vec<Test>, Failure> {
        let (chunks, claimed) = (self.chunks.clone(), self.claimed.clone());
        let program = Program { folder: self.folder.clone(), main: path.to_owned(), chunks, claimed };
        let (file, program, lua) = (program.file(path), Arc::new(program), sandbox::new_vm());
        host::lend(&mut Roomless, || run(&lua, &program, test)).map_err(|error| {
            if errors::is_out_of_memory(&error) {
                testing::with(|bench| bench.out_of_memory());
            }
            let fault = errors::fault(&program, &error, || Fault::new(&file, 1, ""));
            Failure { fault, test_line: outermost_line(&error, &file) }
        })
    }
}

/// Lua has no objection to a test that can never be found, because it is local or a later one takes its name.
fn check_reachable(file: &str, text: &str) -> std::result::Result<(), Fault> {
    let mut seen = BTreeSet::new();
    for (index, line) in text.lines().enumerate() {
        let Some((head, name)) = line.split_once("()").and_then(|(start, _)| start.rsplit_once(' ')) else {
            continue;
        };
        let cause = match head {
            _ if !name.starts_with(PREFIX) => continue,
            "local function" if text.matches(name).count() == 1 => {
                "is local, so it would never run; remove `local`"
            }
            "function" if !seen.insert(name) => "is the name of an earlier test, which would never run",
            _ => continue,
        };
        return Err(Fault::new(file, index + 1, format!("`{name}` {cause}")));
    }
    Ok(())
}

fn run(lua: &Lua, program: &Arc<Program>, test: Option<&str>) -> Result<Vec<Test>> {
    let (bridge, modules) = (Arc::new(Bridge::new(lua)?), Arc::new(Modules::new(program)));
    install(lua, &bridge)?;
    let globals = sandbox::close(lua, &bridge, &modules)?;
    lua.set_memory_limit(MEMORY_BYTES)?;
    modules.run_main(lua)?;

    let source = format!("={}", program.file(&program.main));
    let tests = globals.pairs::<LuaValue, LuaValue>().flatten().filter_map(|(name, function)| {
        let (name, info) = (name.as_string()?.to_string_lossy(), function.as_function()?.info());
        let is_own = name.starts_with(PREFIX) && info.source.as_ref() == Some(&source);
        is_own.then(|| (name, info.line_defined.unwrap_or(1)))
    });
    let tests = tests.collect();
    if let Some(test) = test {
        globals.raw_get::<Function>(test)?.call::<()>(())?;
    }
    Ok(tests)
}

fn outermost_line(error: &Error, file: &str) -> Option<usize> {
    let (Error::CallbackError { traceback, .. } | Error::RuntimeError(traceback)) = error else {
        return None;
    };
    traceback.lines().rev().find_map(|frame| {
        frame.trim_start().strip_prefix(file)?.strip_prefix(':')?.split(':').next()?.parse().ok()
    })
}

fn install(lua: &Lua, bridge: &Arc<Bridge>) -> Result<()> {
    let (libraries, calls) = (lua.globals(), testing::with(|bench| bench.calls()));
    for &call in &calls {
        let Owner::Module(module) = call.owner else { continue };
        if !libraries.contains_key(module)? {
            libraries.raw_set(module, lua.create_table()?)?;
        }
        let (table, bridge) = (libraries.raw_get::<Table>(module)?, bridge.clone());
        let itself = table.clone();
        let function = lua.create_function(move |lua, args: MultiValue| {
            if args.front().and_then(LuaValue::as_table) == Some(&itself) {
                return Err(raise(lua, format!("call it with a dot: {module}.{}(…)", call.name)));
            }
            invoke(lua, &bridge, call, None, args)
        })?;
        table.raw_set(call.name, function)?;
    }

    let bridge = bridge.clone();
    lua.register_userdata_type::<Thing>(|things| {
        things.add_meta_method(MetaMethod::ToString, |_, thing, ()| Ok(thing.to_string()));
        things.add_meta_method(MetaMethod::Eq, |_, &thing, other: LuaValue| {
            Ok(thing_of(&other) == Some(thing))
        });
        things.add_meta_method(MetaMethod::NewIndex, |lua, thing, _: MultiValue| -> Result<()> {
            Err(raise(lua, thing.refuse_assignment()))
        });
        things.add_meta_method(MetaMethod::Index, move |lua, &thing, key: String| {
            let call = thing.member(&calls, &key).map_err(|cause| raise(lua, cause))?;
            match call.params {
                Some(_) => method(lua, &bridge, call).map(LuaValue::Function),
                None => invoke(lua, &bridge, call, Some(thing), MultiValue::new()),
            }
        });
    })
}

fn thing_of(value: &LuaValue) -> Option<Thing> {
    value.as_userdata()?.borrow::<Thing>().ok().map(|thing| *thing)
}

fn method(lua: &Lua, bridge: &Arc<Bridge>, call: &'static Call) -> Result<Function> {
    let bridge = bridge.clone();
    lua.create_function(move |lua, mut args: MultiValue| {
        let this = args.pop_front().as_ref().and_then(thing_of).filter(|this| this.owner() == call.owner);
        if this.is_none() {
            return Err(raise(
                lua,
                format!("call it with a colon: {}:{}(…)", call.owner.variable(), call.name),
            ));
        }
        invoke(lua, &bridge, call, this, args)
    })
}

fn invoke(
    lua: &Lua,
    bridge: &Bridge,
    call: &Call,
    this: Option<Thing>,
    args: MultiValue,
) -> Result<LuaValue> {
    let (mut values, mut action_error) = (vec![Value::Null; args.len()], None);
    for ((param, arg), value) in call.params.unwrap_or_default().iter().zip(&args).zip(&mut values) {
        let exported = match (param.of, arg) {
            (Kind::Action, LuaValue::Function(action)) => {
                action_error = action.call::<()>(()).err();
                Ok(action_error.as_ref().map(errors::message).as_deref().into())
            }
            (Kind::Action, ..) => Err(Unsendable::new(format!("must be a function, not {}", noun(arg)))),
            (Kind::Condition, ..) => Ok(Value::Bool(!matches!(
                arg,
                LuaValue::Nil | LuaValue::Boolean(false) | LuaValue::LightUserData(_)
            ))),
            _ => plain(lua, bridge, arg, &mut Export::strict(), matches!(param.of, Kind::Patch)),
        };
        *value =
            exported.map_err(|fault| raise(lua, format!("{}: {}", call.name, fault.describe(param.name))))?;
    }
    // Frozen, so that a write to `room.vars.x` is not lost in silence.
    let access = if call.params.is_some() { Access::Writable } else { Access::Frozen };
    match (testing::with(|bench| bench.call(call, this, values)), action_error) {
        (Ok(Given::Value(value)), _) => import(lua, &value, access),
        (Ok(Given::Thing(thing)), _) => lua.create_any_userdata(thing).map(LuaValue::UserData),
        (Err(Stop::Ended), Some(error)) => Err(error),
        (Err(stop), _) => Err(raise_stop(lua, stop)),
    }
}

/// As a script's value, but a player or a room is its id, and `null` stays in the maps of a patch.
fn plain(
    lua: &Lua,
    bridge: &Bridge,
    value: &LuaValue,
    export: &mut Export,
    is_patch: bool,
) -> std::result::Result<Value, Unsendable> {
    let Some(table) = value.as_table().filter(|table| !table.is_empty()) else {
        return thing_of(value)
            .map_or_else(|| bridge.export(lua, value, export, &Value::Null), |thing| Ok(thing.id()));
    };
    let entries: Vec<(LuaValue, LuaValue)> = table.pairs().flatten().collect();
    let items: Vec<LuaValue> = table.sequence_values().flatten().collect();
    export.container(|export| {
        let (mut list, mut map) = (Vec::new(), Map::new());
        if items.len() == entries.len() {
            for item in &items {
                export
                    .item(&mut list, 1, &Value::Null, |export, _| plain(lua, bridge, item, export, false))?;
            }
            return Ok(Value::List(list));
        }
        for (key, value) in &entries {
            let key = key.as_string().and_then(|key| key.to_str().ok());
            let key = key
                .ok_or_else(|| Unsendable::new("is neither a list without gaps nor a map with text keys"))?;
            export.entry(&mut map, &key, &Value::Null, |export, _| {
                plain(lua, bridge, value, export, is_patch)
            })?;
            if is_patch {
                map.entry((*key).into()).or_default();
            }
        }
        Ok(Value::Map(map))
    })
}
