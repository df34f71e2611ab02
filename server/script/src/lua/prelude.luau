-- Runs in each VM before the sandbox closes, and replaces every way of catching an error or outlasting the budget.
-- `caught` raises again if the handler is over, and otherwise gives what the script may see.
local caught, mark_list, luau_time, room_random, room_now = ...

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

-- A search for plain text is one step to the budget, and at worst compares each byte of the one string
-- with each of the other. Patterns are interrupted like any other code.
local MAX_COMPARISONS = 2 ^ 32
local find, split = string.find, string.split

local function check_search(text: any, wanted: any)
	if type(text) == "string" and type(wanted) == "string" and (#text - #wanted) * #wanted > MAX_COMPARISONS then
		error(`a search for {#wanted} bytes in {#text} could outlast the time budget; search for something shorter`, 3)
	end
end

function string.find(text, wanted, ...)
	check_search(text, wanted)
	return find(text, wanted, ...)
end

function string.split(text, separator)
	check_search(text, separator)
	return split(text, separator)
end

function os.time(date)
	return if date == nil then host_time() else luau_time(date)
end

-- Chance and the clocks are the room's, so that a recording replays.
local luau_date, luau_random, luau_seed, modf = os.date, math.random, math.randomseed, math.modf
local is_seeded = false

function os.date(format, time)
	return luau_date(format, time or host_time())
end

os.clock = room_now

-- A script that seeds the generator wants the same numbers again, and gets Luau's own.
function math.randomseed(seed)
	luau_seed(seed)
	is_seeded = true
end

function math.random(...)
	local count, low, high = select("#", ...), ...
	if is_seeded or count > 2 then
		return luau_random(...)
	elseif count == 0 then
		return room_random()
	elseif count == 1 then
		low, high = 1, low
	end
	low, high = tonumber(low), tonumber(high)
	if not (low and high) then
		error("math.random takes numbers", 2)
	end
	return room_random((modf(low)), (modf(high)))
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

-- `run` is a method that calls a script's function with the `pcall` it is given, and returns as that does.
return function(run)
	return function(...)
		return unwrapped(run(raw_pcall, ...))
	end
end
