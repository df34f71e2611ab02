//! Looks at values where they lie on the stack. Nothing here allocates in the VM or runs script code.

use std::ffi::c_int;
use std::ops::Range;
use std::{ptr, slice};

use innkeep_core::id::Handle;
use mlua::state::RawLua;
use mlua::{
    Error, FromLua, FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Result, Value as LuaValue, ffi,
};

use super::{HANDLE_TAG, reserve};

/// A value in a slot of the stack.
#[derive(Clone, Copy)]
pub struct Local<'a> {
    lua: &'a RawLua,
    /// From the bottom of the present call's part of the stack.
    index: c_int,
}

#[derive(Clone, Copy)]
pub struct LocalTable<'a>(Local<'a>);

pub enum Seen<'a> {
    Nil,
    Null,
    Bool(bool),
    Number(f64),
    String(&'a [u8]),
    Table(LocalTable<'a>),
    Handle(Handle),
    /// See [`Local::value`].
    Other,
}

impl<'a> Local<'a> {
    #[inline]
    pub fn see(self) -> Seen<'a> {
        let (state, index) = (self.lua.state(), self.index);
        // SAFETY: the slot is there for `'a`, and is read as the type that it has. It keeps a string
        // alive, and strings neither change nor move. Only `push` makes userdata with this tag.
        unsafe {
            match ffi::lua_type(state, index) {
                ffi::LUA_TNIL => Seen::Nil,
                ffi::LUA_TLIGHTUSERDATA => Seen::Null,
                ffi::LUA_TBOOLEAN => Seen::Bool(ffi::lua_toboolean(state, index) != 0),
                ffi::LUA_TNUMBER => Seen::Number(ffi::lua_tonumber(state, index)),
                ffi::LUA_TINTEGER => Seen::Number(ffi::lua_tointeger64(state, index, ptr::null_mut()) as f64),
                ffi::LUA_TSTRING => {
                    let mut length = 0;
                    let start = ffi::lua_tolstring(state, index, &mut length);
                    Seen::String(slice::from_raw_parts(start.cast(), length))
                }
                ffi::LUA_TTABLE => Seen::Table(LocalTable(self)),
                _ => {
                    let handle = ffi::lua_touserdatatagged(state, index, HANDLE_TAG).cast::<Handle>();
                    handle.as_ref().map_or(Seen::Other, |&handle| Seen::Handle(handle))
                }
            }
        }
    }

    #[inline]
    pub fn handle(self) -> Option<Handle> {
        if let Seen::Handle(handle) = self.see() { Some(handle) } else { None }
    }

    /// `None` unless it is a string in UTF-8.
    #[inline]
    pub fn text(self) -> Option<&'a str> {
        if let Seen::String(bytes) = self.see() { str::from_utf8(bytes).ok() } else { None }
    }

    /// As mlua has it, to keep or to look at more closely.
    pub fn value(self) -> Result<LuaValue> {
        // SAFETY: the slot is there, and mlua needs one more to tell its own errors from other userdata.
        unsafe { reserve(self.lua.state(), 2).and_then(|()| LuaValue::from_stack(self.index, self.lua)) }
    }
}

impl LocalTable<'_> {
    pub fn address(self) -> usize {
        // SAFETY: the slot holds a table.
        unsafe { ffi::lua_topointer(self.0.lua.state(), self.0.index).addr() }
    }

    /// 0 if it has no metatable.
    pub fn metatable_address(self) -> usize {
        // SAFETY: the slot holds a table.
        unsafe { ffi::lua_getmetatablepointer(self.0.lua.state(), self.0.index).addr() }
    }

    pub fn length(self) -> usize {
        // SAFETY: the slot holds a table.
        unsafe { ffi::lua_objlen(self.0.lua.state(), self.0.index) }
    }

    /// Visits the item at `position`, which counts from 1.
    pub fn item<R>(self, position: c_int, visit: impl FnOnce(Local) -> R) -> Result<R> {
        let above = Above::new(self.0.lua, 1)?;
        // SAFETY: the slot holds a table, and there is room for the item.
        unsafe { ffi::lua_rawgeti_(self.0.lua.state(), self.0.index, position) };
        Ok(visit(above.local(1)))
    }

    /// Visits keys and values in the order of `next`, up to the first that `visit` refuses.
    pub fn each<E>(
        self,
        mut visit: impl FnMut(Local, Local) -> std::result::Result<(), E>,
    ) -> Result<std::result::Result<(), E>> {
        let (above, mut cursor) = (Above::new(self.0.lua, 2)?, 0);
        loop {
            // SAFETY: the slot holds a table, there is room for a pair, and the cursor is checked against
            // the table's present size.
            cursor = unsafe { ffi::lua_rawiter(self.0.lua.state(), self.0.index, cursor) };
            if cursor < 0 {
                return Ok(Ok(()));
            }
            if let Err(refusal) = visit(above.local(1), above.local(2)) {
                return Ok(Err(refusal));
            }
            above.clear();
        }
    }
}

/// Room on top of the stack, which is cleared when this is dropped.
struct Above<'a> {
    lua: &'a RawLua,
    top: c_int,
}

impl<'a> Above<'a> {
    fn new(lua: &'a RawLua, slots: c_int) -> Result<Self> {
        // SAFETY: a `RawLua` is only to be had under the VM's lock.
        unsafe { reserve(lua.state(), slots).map(|()| Self { lua, top: ffi::lua_gettop(lua.state()) }) }
    }

    /// Only for a closure that cannot keep it.
    fn local(&self, offset: c_int) -> Local<'_> {
        Local { lua: self.lua, index: self.top + offset }
    }

    fn clear(&self) {
        // SAFETY: this only pops, and the closures that were lent those slots have returned.
        unsafe { ffi::lua_settop(self.lua.state(), self.top) }
    }
}

impl Drop for Above<'_> {
    fn drop(&mut self) {
        self.clear();
    }
}

pub fn with_local<R>(lua: &Lua, value: &LuaValue, visit: impl FnOnce(Local) -> R) -> Result<R> {
    lua.exec_raw_lua(|lua| {
        let above = Above::new(lua, 4)?;
        // SAFETY: there is room for the value, and for what mlua needs to push one of its errors.
        unsafe { lua.push_value(value)? };
        Ok(visit(above.local(1)))
    })
}

/// The arguments of a [`function`] that have not been taken yet.
#[derive(Clone)]
pub struct Args<'a> {
    lua: &'a RawLua,
    indices: Range<c_int>,
}

impl<'a> Iterator for Args<'a> {
    type Item = Local<'a>;

    #[inline]
    fn next(&mut self) -> Option<Local<'a>> {
        self.indices.next().map(|index| Local { lua: self.lua, index })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl DoubleEndedIterator for Args<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.indices.next_back().map(|index| Local { lua: self.lua, index })
    }
}

impl ExactSizeIterator for Args<'_> {}

/// [`Args`] without the lifetime, which mlua's traits have no place for.
struct Frame(*const RawLua, Range<c_int>);

impl FromLuaMulti for Frame {
    fn from_lua_multi(_: MultiValue, _: &Lua) -> Result<Self> {
        Err(Error::runtime("a function's arguments are expected on the stack"))
    }

    #[inline]
    unsafe fn from_stack_multi(count: c_int, lua: &RawLua) -> Result<Self> {
        // SAFETY: mlua is in a callback, whose arguments are the top of the stack.
        let end = unsafe { ffi::lua_gettop(lua.state()) } + 1;
        Ok(Self(lua, end - count..end))
    }
}

/// A function for scripts that reads its arguments in place. They must not be read from within another
/// function that it leads to, where the same indices mean other slots; `'static` sees to that.
pub fn function<R: IntoLuaMulti>(
    lua: &Lua,
    body: impl Fn(&Lua, Args) -> Result<R> + Send + 'static,
) -> Result<Function> {
    // SAFETY: the VM outlives its callback, and is locked and keeps the arguments until that returns.
    lua.create_function(move |lua, Frame(raw, indices)| body(lua, Args { lua: unsafe { &*raw }, indices }))
}
