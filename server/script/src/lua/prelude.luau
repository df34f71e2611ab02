-- Runs in each VM before the sandbox closes, and replaces every way of catching an error.
-- `caught` raises again if the handler is over, and otherwise gives what the script may see.
local caught, mark_list, luau_time = ...

local raw_pcall, raw_xpcall, error, select = pcall, xpcall, error, select
local create, resume, close = coroutine.create, coroutine.resume, coroutine.close
local host_time = os.time

local function checked(ok: boolean, ...: any): (boolean, ...any)
	if ok then
		return true, ...
	end
	return false, caught((...))
end

local function unwrapped(ok: boolean, ...: any): ...any
	if ok then
		return ...
	end
	error(caught((...)), 0)
end

function pcall(...)
	return checked(raw_pcall(...))
end

function xpcall(body, handler, ...)
	local function handle(problem)
		return (select(2, checked(raw_pcall(handler, caught(problem)))))
	end
	return checked(raw_xpcall(body, handle, ...))
end

function coroutine.resume(...)
	return checked(resume(...))
end

function coroutine.close(thread)
	return checked(close(thread))
end

function coroutine.wrap(body)
	local thread = create(body)
	return function(...)
		return unwrapped(resume(thread, ...))
	end
end

function os.time(date)
	return if date == nil then host_time() else luau_time(date)
end

local null = null
function list(...)
	local items = { ... }
	for index = 1, select("#", ...) do
		if items[index] == nil then
			items[index] = null
		end
	end
	return setmetatable(items, mark_list)
end

-- `debug.info` would hand out the raw `pcall`.
debug = { traceback = debug.traceback }
loadstring, getfenv, setfenv = nil, nil, nil
