//! Makes Lua's values of the room's, with one protected call for all of a value or of a handler's arguments.

use std::borrow::Borrow;
use std::ffi::{c_int, c_void};
use std::{ptr, slice};

use innkeep_core::id::Handle;
use innkeep_core::value::Value;
use mlua::state::RawLua;
use mlua::{Error, IntoLua, IntoLuaMulti, Lua, MultiValue, Result, Table, Value as LuaValue, ffi};

use super::{HANDLE_TAG, reserve};
use crate::lua::errors::NO_MEMORY;

/// Its address is where the registry has the closure of [`run_job`].
static RUN_JOB_KEY: u8 = 0;
/// That closure's upvalues.
const LIST_MARK: c_int = 1;
const HANDLES: c_int = 2;

const _: () = assert!(align_of::<Handle>() <= 8, "Luau aligns userdata to 8 bytes");

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Writable,
    Frozen,
}

/// A value on its way into a VM. Null is `nil` on its own, and `null` inside a list or a merge patch.
pub struct Imported<V>(pub V, pub Access);

/// As several [`Imported`] that are writable.
pub struct Arguments<'a>(pub &'a [Value]);

struct Job<'a> {
    values: &'a [Value],
    access: Access,
}

/// Readies a new VM. Lists get `list_mark` for their metatable, and handles `of_handles`.
pub fn install(lua: &Lua, list_mark: &Table, of_handles: &Table) -> Result<()> {
    // One userdata for each handle that a script holds, so that `==` and table keys work.
    let handles = lua.create_table()?;
    handles.set_metatable(Some(lua.create_table_from([("__mode", "v")])?))?;
    // SAFETY: the call is protected, and the three tables are its stack.
    unsafe {
        lua.exec_raw((list_mark, handles, of_handles), |state| {
            ffi::lua_setuserdatametatable(state, HANDLE_TAG);
            ffi::lua_pushcclosure(state, run_job, 2);
            ffi::lua_rawsetp(state, ffi::LUA_REGISTRYINDEX, run_job_key());
        })
    }
}

fn run_job_key() -> *const c_void {
    (&raw const RUN_JOB_KEY).cast()
}

impl<V: Borrow<Value>> IntoLua for Imported<V> {
    fn into_lua(self, lua: &Lua) -> Result<LuaValue> {
        // SAFETY: the VM is locked, and there is room for the value that is pushed and popped.
        lua.exec_raw_lua(|lua| unsafe {
            reserve(lua.state(), 3)?;
            self.push_into_stack(lua)?;
            let value = <LuaValue as mlua::FromLua>::from_stack(-1, lua);
            ffi::lua_pop(lua.state(), 1);
            value
        })
    }

    #[inline]
    unsafe fn push_into_stack(self, lua: &RawLua) -> Result<()> {
        let (state, value) = (lua.state(), self.0.borrow());
        // SAFETY: mlua has locked the VM, and made room for one value.
        unsafe {
            if push_scalar(state, value) {
                return Ok(());
            }
            push_protected(lua, Job { values: slice::from_ref(value), access: self.1 })
        }
    }
}

impl IntoLuaMulti for Arguments<'_> {
    fn into_lua_multi(self, lua: &Lua) -> Result<MultiValue> {
        self.0.iter().map(|value| Imported(value, Access::Writable).into_lua(lua)).collect()
    }

    unsafe fn push_into_stack_multi(self, lua: &RawLua) -> Result<c_int> {
        // SAFETY: mlua has locked the VM.
        unsafe { push_protected(lua, Job { values: self.0, access: Access::Writable })? };
        Ok(self.0.len() as c_int)
    }
}

/// Pushes all of the values, or none.
///
/// # Safety
///
/// The VM must be locked.
unsafe fn push_protected(lua: &RawLua, job: Job) -> Result<()> {
    let state = lua.state();
    // SAFETY: there is room for the function and its argument, and pushing those allocates nothing.
    // The job outlives the call. A failure leaves its message, which is popped.
    unsafe {
        reserve(state, 2)?;
        ffi::lua_rawgetp(state, ffi::LUA_REGISTRYINDEX, run_job_key());
        ffi::lua_pushlightuserdata(state, (&raw const job).cast_mut().cast());
        match ffi::lua_pcall(state, 1, ffi::LUA_MULTRET, 0) {
            ffi::LUA_OK => Ok(()),
            ffi::LUA_ERRMEM => {
                ffi::lua_pop(state, 1);
                Err(Error::MemoryError(NO_MEMORY.into()))
            }
            _ => Err(Error::RuntimeError(lua.pop()?)),
        }
    }
}

/// Only [`push_protected`] can reach it: scripts see neither the registry nor the functions on the stack.
unsafe extern "C-unwind" fn run_job(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: the one argument points to a job, and the call is protected.
    unsafe {
        let job = &*ffi::lua_tolightuserdata(state, 1).cast::<Job>();
        job.values.iter().for_each(|value| push(state, value, job.access));
        job.values.len() as c_int
    }
}

/// Pushes `value` if that takes no allocation.
///
/// # Safety
///
/// The VM must be locked, with room for one value.
#[inline]
unsafe fn push_scalar(state: *mut ffi::lua_State, value: &Value) -> bool {
    // SAFETY: as the caller promises.
    unsafe {
        match *value {
            Value::Null => ffi::lua_pushnil(state),
            Value::Bool(flag) => ffi::lua_pushboolean(state, flag.into()),
            Value::Int(number) => ffi::lua_pushnumber(state, number as f64),
            Value::Float(number) => ffi::lua_pushnumber(state, number),
            _ => return false,
        }
    }
    true
}

/// # Safety
///
/// Only within [`run_job`], which is protected and has the upvalues.
unsafe fn push(state: *mut ffi::lua_State, value: &Value, access: Access) {
    // SAFETY: there is room for a table, a key and a value. Each arm leaves one value, and sets only
    // entries of the table that it has made. An error unwinds through frames that own nothing.
    unsafe {
        let push_text = |text: &str| ffi::lua_pushlstring_(state, text.as_ptr().cast(), text.len());
        let push_part = |part: &Value| match part {
            Value::Null => ffi::lua_pushlightuserdata(state, ptr::null_mut()),
            _ => push(state, part, access),
        };
        let capacity = |length: usize| c_int::try_from(length).unwrap_or(c_int::MAX);
        ffi::lua_rawcheckstack(state, 3);
        match value {
            Value::Text(text) => push_text(text),
            Value::Bytes(bytes) => {
                ffi::lua_newbuffer(state, bytes.len()).cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());
            }
            Value::Handle(handle) => push_handle(state, *handle),
            Value::List(items) => {
                ffi::lua_createtable(state, capacity(items.len()), 0);
                for (item, position) in items.iter().zip(1..) {
                    push_part(item);
                    ffi::lua_rawseti_(state, -2, position);
                }
                ffi::lua_pushvalue(state, ffi::lua_upvalueindex(LIST_MARK));
                ffi::lua_setmetatable(state, -2);
            }
            Value::Map(map) => {
                ffi::lua_createtable(state, 0, capacity(map.len()));
                for (key, part) in map {
                    push_text(key);
                    push_part(part);
                    ffi::lua_rawset(state, -3);
                }
            }
            Value::Null | Value::Bool(_) | Value::Int(_) | Value::Float(_) => drop(push_scalar(state, value)),
        }
        if access == Access::Frozen && value.is_container() {
            ffi::lua_setreadonly(state, -1, 1);
        }
    }
}

/// # Safety
///
/// As for [`push`], with room for two values.
unsafe fn push_handle(state: *mut ffi::lua_State, handle: Handle) {
    let (kind, id) = match handle {
        Handle::Room => (0, 0),
        Handle::Zone => (1, 0),
        Handle::User(id) => (2, id.0),
        Handle::Entity(id) => (3, id.0),
    };
    let (handles, key) = (ffi::lua_upvalueindex(HANDLES), ptr::without_provenance(id as usize));
    // SAFETY: the key is never followed, only handles have the tag, and a handle needs no drop.
    unsafe {
        ffi::lua_rawgetptagged(state, handles, key, kind);
        // Where pointers have 32 bits, two ids can share a key.
        if ffi::lua_touserdatatagged(state, -1, HANDLE_TAG).cast::<Handle>().as_ref() != Some(&handle) {
            ffi::lua_pop(state, 1);
            let userdata = ffi::lua_newuserdatataggedwithmetatable(state, size_of::<Handle>(), HANDLE_TAG);
            userdata.cast::<Handle>().write(handle);
            ffi::lua_pushvalue(state, -1);
            ffi::lua_rawsetptagged(state, handles, key, kind);
        }
    }
}
