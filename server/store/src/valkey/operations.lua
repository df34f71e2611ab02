-- All that Innkeep does in Valkey. ARGV[1] names the operation, and each runs without interruption.

local FORMAT = "innkeep:format"
-- The entries: their keys in order, and their values.
local KEYS_IN_ORDER, VALUES = "innkeep:keys", "innkeep:values"
-- By lease number: when it ends, what its node says of itself, since when that node has renewed without a gap,
-- its last batch, and how many times its connections have failed.
local ENDS, CARDS, STEADY = "innkeep:lease-ends", "innkeep:cards", "innkeep:steady"
local BATCHES, EPOCHS = "innkeep:batches", "innkeep:epochs"
local LAST_LEASE, LEAD, CONDEMNED = "innkeep:last-lease", "innkeep:lead", "innkeep:condemned"
-- By key, its holder and then those who wait. By waiter, whether it insists and then its key.
local LINES, WAITS, WAKE = "innkeep:lines", "innkeep:waits", "innkeep:wake:"
-- While a backup reads: its number, and the entries as they were before they changed.
local CUT, PAST_KEYS, PAST_VALUES, PAST_BYTES =
  "innkeep:cut", "innkeep:past-keys", "innkeep:past-values", "innkeep:past-bytes"

-- After an outage every lease has run out, so a node must have renewed for this long before it ends another's.
local STEADY_MS, GAP_MS = 3000, 1500
local MAX_PAGE_BYTES, MAX_PAST_BYTES, CUT_MS = 4 * 2 ^ 20, 256 * 2 ^ 20, 60000

local call, operations = redis.call, {}

local function now_ms()
  local time = call("TIME")
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function is_living(lease)
  return call("HEXISTS", ENDS, lease) == 1
end

-- Locks. A holder is written LEASE.NUMBER.

local function line_of(key)
  local line = {}
  for holder, lease in string.gmatch(call("HGET", LINES, key) or "", "((%d+)%.%d+)") do
    if is_living(lease) then
      table.insert(line, holder)
    end
  end
  return line
end

local function save_line(key, line)
  if #line == 0 then
    call("HDEL", LINES, key)
  else
    call("HSET", LINES, key, table.concat(line, " "))
  end
end

local function place_in(line, holder)
  for place, other in ipairs(line) do
    if other == holder then
      return place
    end
  end
end

local function end_wait(holder)
  if call("HDEL", WAITS, holder) == 1 then
    call("LPUSH", WAKE .. holder, 1)
    call("PEXPIRE", WAKE .. holder, 5000)
  end
end

local function leave_line(key, holder)
  local line = line_of(key)
  local place = place_in(line, holder)
  if not place then
    return
  end
  table.remove(line, place)
  save_line(key, line)
  if place > 1 then
    end_wait(holder)
  elseif line[1] then
    end_wait(line[1])
  end
end

-- Whether `asker` may wait for `owner`. A circle of waits is broken at another's cost only if it insists.
local function may_wait(asker, insists, owner)
  local loser, losers_key
  -- A waiter whose node lost touch may be left in a circle of its own, which this must not go round for ever.
  for _ = 1, 1000 do
    if owner == asker then
      break
    end
    local wait = call("HGET", WAITS, owner)
    local key = wait and string.sub(wait, 2)
    local next_owner = key and line_of(key)[1]
    if not next_owner or next_owner == owner then
      return true
    end
    if not loser and string.sub(wait, 1, 1) == "0" then
      loser, losers_key = owner, key
    end
    owner = next_owner
  end
  if insists and loser then
    leave_line(losers_key, loser)
  end
  return insists and loser
end

function operations.acquire(lease, epoch, holder, key, insists, is_first_try)
  if not is_living(lease) then
    return { "fenced", false }
  end
  -- A try that its node gave up on must not take a key that the node has released since.
  if tonumber(epoch) < tonumber(call("HGET", EPOCHS, lease) or 0) then
    return { "late", false }
  end
  local line = line_of(key)
  if not place_in(line, holder) then
    if is_first_try == "0" or line[1] and not may_wait(holder, insists == "1", line[1]) then
      return { "busy", false }
    end
    line = line_of(key)
    table.insert(line, holder)
    save_line(key, line)
  end
  if line[1] ~= holder then
    call("HSET", WAITS, holder, insists .. key)
    return { "wait", false }
  end
  call("HDEL", WAITS, holder)
  return { "granted", call("HGET", VALUES, key) }
end

function operations.give_up(holder, key)
  leave_line(key, holder)
end

-- Leases.

local function bury(lease)
  for _, hash in ipairs({ ENDS, CARDS, STEADY, BATCHES, EPOCHS, CONDEMNED }) do
    call("HDEL", hash, lease)
  end
  if call("GET", LEAD) == lease then
    call("DEL", LEAD)
  end
  for _, key in ipairs(call("HKEYS", LINES)) do
    save_line(key, line_of(key))
  end
  for _, holder in ipairs(call("HKEYS", WAITS)) do
    if not is_living(string.match(holder, "%d+")) then
      call("HDEL", WAITS, holder)
    end
  end
end

-- Gives the format that is stored and, if that is `format`, a lease. Lease numbers come from the clock, so they
-- grow even if Valkey has lost everything.
function operations.join(format, lease_ms)
  call("SET", FORMAT, format, "NX")
  local stored, now = call("GET", FORMAT), now_ms()
  if stored ~= format then
    return { stored, false }
  end
  local lease = math.max(now, (call("GET", LAST_LEASE) or 0) + 1)
  call("SET", LAST_LEASE, lease)
  call("HSET", ENDS, lease, now + lease_ms)
  call("HSET", STEADY, lease, now)
  return { stored, lease }
end

function operations.renew(lease, lease_ms, card, would_lead)
  if not is_living(lease) or call("HEXISTS", CONDEMNED, lease) == 1 then
    return false
  end
  local now = now_ms()
  if now - (call("HGET", ENDS, lease) - lease_ms) > GAP_MS then
    call("HSET", STEADY, lease, now)
  end
  call("HSET", ENDS, lease, now + lease_ms)
  if card ~= "" and call("HGET", CARDS, lease) ~= card then
    call("HSET", CARDS, lease, card)
  end
  if now - call("HGET", STEADY, lease) >= STEADY_MS then
    local ends = call("HGETALL", ENDS)
    for index = 1, #ends, 2 do
      if tonumber(ends[index + 1]) < now then
        bury(ends[index])
      end
    end
  end
  if would_lead == "1" then
    call("SET", LEAD, lease, "NX")
  end
  return { call("GET", LEAD), call("HKEYS", ENDS), call("GET", LAST_LEASE), call("HGETALL", CARDS) }
end

function operations.condemn(by, lease)
  if is_living(by) and is_living(lease) then
    call("HSET", CONDEMNED, lease, 1)
  end
end

function operations.resign(lease)
  bury(lease)
end

-- Entries.

local function end_cut()
  call("UNLINK", CUT, PAST_KEYS, PAST_VALUES, PAST_BYTES)
end

-- Gives whether the cut goes on. A past value is "-" for none, or follows a "+".
local function keep_past(key)
  if call("ZADD", PAST_KEYS, 0, key) == 0 then
    return true
  end
  local old = call("HGET", VALUES, key)
  call("HSET", PAST_VALUES, key, old and "+" .. old or "-")
  return call("INCRBY", PAST_BYTES, 2 * #key + #(old or "")) <= MAX_PAST_BYTES or end_cut()
end

-- Then come changes, each as three arguments: "set", a key and its value; "delete", a key and nothing; "clear",
-- what the keys to delete begin with, and nothing; or "free", a key and its holder.
-- A batch that is sent twice counts once.
function operations.write(lease, epoch, batch)
  if not is_living(lease) then
    return false
  end
  local last = tonumber(call("HGET", BATCHES, lease) or 0)
  if tonumber(batch) <= last then
    return true
  end
  -- Valkey has lost batches that this one builds on, as the parts of a room do.
  if tonumber(batch) > last + 1 then
    bury(lease)
    return false
  end
  call("HSET", BATCHES, lease, batch)
  call("HSET", EPOCHS, lease, epoch)
  local is_cutting = call("EXISTS", CUT) == 1
  if not is_cutting and call("EXISTS", PAST_BYTES) == 1 then
    end_cut()
  end
  local function put(key, value)
    is_cutting = is_cutting and keep_past(key)
    if not value then
      call("ZREM", KEYS_IN_ORDER, key)
      call("HDEL", VALUES, key)
    elseif call("HSET", VALUES, key, value) == 1 then
      call("ZADD", KEYS_IN_ORDER, 0, key)
    end
  end
  for index = 5, #ARGV, 3 do
    local change, key, rest = ARGV[index], ARGV[index + 1], ARGV[index + 2]
    if change == "free" then
      leave_line(key, rest)
    elseif change == "clear" then
      for _, found in ipairs(call("ZRANGEBYLEX", KEYS_IN_ORDER, "[" .. key, "(" .. key .. "\255")) do
        put(found)
      end
    else
      put(key, change == "set" and rest)
    end
  end
  return true
end

function operations.get(key)
  return call("HGET", VALUES, key)
end

-- Gives whether more may follow, and keys with their values.
local function page(command, keys, values, from, to, limit)
  local found, entries, bytes = call(command, keys, from, to, "LIMIT", 0, limit), {}, 0
  for _, key in ipairs(found) do
    if bytes > MAX_PAGE_BYTES then
      return { 1, entries }
    end
    local value = call("HGET", values, key)
    table.insert(entries, { key, value })
    bytes = bytes + #value
  end
  return { #found == tonumber(limit) and 1 or 0, entries }
end

function operations.range(command, from, to, limit)
  return page(command, KEYS_IN_ORDER, VALUES, from, to, limit)
end

function operations.begin_cut(number)
  if call("EXISTS", CUT) == 1 then
    return call("GET", CUT) == number
  end
  end_cut()
  return call("SET", CUT, number, "PX", CUT_MS) ~= false
end

-- A page of the entries as they are, and one of the past.
function operations.read_cut(number, from, limit)
  if call("GET", CUT) ~= number then
    return false
  end
  call("PEXPIRE", CUT, CUT_MS)
  return {
    page("ZRANGEBYLEX", KEYS_IN_ORDER, VALUES, from, "+", limit),
    page("ZRANGEBYLEX", PAST_KEYS, PAST_VALUES, from, "+", limit),
  }
end

function operations.end_cut(number)
  if call("GET", CUT) == number then
    end_cut()
  end
end

-- A restore starts on a database without entries or nodes, or where an earlier one was not finished.
function operations.begin_filling(unfinished)
  local now = now_ms()
  for _, lease in ipairs(call("HKEYS", ENDS)) do
    if tonumber(call("HGET", ENDS, lease)) >= now then
      return "in use"
    end
    bury(lease)
  end
  if call("GET", FORMAT) ~= unfinished and call("EXISTS", VALUES) == 1 then
    return "not empty"
  end
  call("UNLINK", KEYS_IN_ORDER, VALUES)
  call("SET", FORMAT, unfinished)
  return "begun"
end

function operations.finish_filling(lease, format)
  return is_living(lease) and call("SET", FORMAT, format) ~= false
end

return operations[ARGV[1]](unpack(ARGV, 2, math.min(#ARGV, 7)))
