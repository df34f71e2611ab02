-- Tag. Clients only send inputs, which say where they want to run; the server moves everyone and decides
-- who is it.
--
-- Change one of these numbers and save during a match. The match goes on under the new rule, with
-- everyone where they stood and the scores as they were.

local SPEED = 220 -- units a second
local IT_SPEED = 260 -- a little faster, or nobody would ever be caught
local RADIUS = 18 -- of a player
local SAFE_SECONDS = 2 -- no tag-backs for this long
local POINTS = 1 -- for each second of not being it
local WIDTH, HEIGHT = 720, 540
local AWAY_SECONDS = 2 -- how long the others wait for an "it" whose connection is lost

-- What a room holds. A reload keeps all of this, and none of the script's own variables.
--
--   room.vars     arena, it, safe       seen by every player; `it` and `safe` are user ids
--   user.vars     seat, score, away     seen by every player
--   entities      x, y                  seen by every player; each owns one "runner"
--   room.state    tagged_at             never leaves the server

-- Pages predict their own runner with these numbers.
local function publish_arena(room)
  room.vars.arena = { width = WIDTH, height = HEIGHT, radius = RADIUS, speed = SPEED, it_speed = IT_SPEED }
end

-- A seat gives a player a colour and a place to start.
local function free_seat(room)
  local taken = {}
  for _, user in room:users() do
    if user.vars.seat then
      taken[user.vars.seat] = true
    end
  end
  local seat = 1
  while taken[seat] do
    seat += 1
  end
  return seat
end

local function is_here(room, id)
  local user = room:user(id)
  return user ~= nil and not user.vars.away
end

-- Somebody is it whenever there is somebody else to chase. One who is away stays it only for as long
-- as the others could not play without them.
function choose_it(room)
  local here = {}
  for _, user in room:users() do
    if not user.vars.away then
      table.insert(here, user.id)
    end
  end
  if #here >= 2 and not is_here(room, room.vars.it) then
    room.vars.it, room.vars.safe = here[room:random(1, #here)], nil
  elseif #room:users() < 2 or not room:user(room.vars.it) then
    room.vars.it, room.vars.safe = nil, nil
  end
end

local function runner_of(room, id)
  for _, runner in room:entities("runner") do
    if runner.owner == id then
      return runner
    end
  end
  return nil
end

local function try_to_tag(room)
  local it = room.vars.it
  for _, runner in room:near(runner_of(room, it), 2 * RADIUS, "runner") do
    if runner.owner ~= it and runner.owner ~= room.vars.safe and is_here(room, runner.owner) then
      room.vars.it, room.vars.safe = runner.owner, it
      room.state.tagged_at = room:now()
      room:broadcast("tagged", { x = runner.x, y = runner.y })
      return
    end
  end
end

-- What clients may send. Anything else is refused before it reaches a handler.
function describe()
  local axis = { type = "number", min = -1, max = 1 }
  return { input = { dx = axis, dy = axis } }
end

function on_create(room)
  publish_arena(room)
  room:every(1, "award_points") -- by name, so that the timer finds the new code after a reload
end

function on_reload(room)
  publish_arena(room)
end

function on_join(room, user)
  local seat = free_seat(room)
  local angle = seat * 2.4 -- the golden angle, which keeps any number of seats well apart
  local start = { x = WIDTH * (0.5 + 0.35 * math.cos(angle)), y = HEIGHT * (0.5 + 0.35 * math.sin(angle)) }
  room:add_entity("runner", start, { owner = user }) -- it goes when its owner does

  user.vars.seat = seat
  user.vars.score = 0
  choose_it(room)
end

function on_leave(room)
  choose_it(room)
end

-- A player whose connection is lost keeps their seat for a while, and so does everyone when the server
-- restarts. Meanwhile they stand still, and can neither be tagged nor score.
function on_drop(room, user)
  user.vars.away = true
  room:after(AWAY_SECONDS, "choose_it")
end

function on_resume(room, user)
  user.vars.away = nil
  room:after(AWAY_SECONDS, "choose_it")
end

-- One step of one runner. The server runs one input for each tick, however many a client sends.
-- `run` in examples/tag/main.js takes the same step, to show it before the server has answered.
function on_input(room, user, input, dt)
  local runner = runner_of(room, user.id)
  local speed = if user.id == room.vars.it then IT_SPEED else SPEED
  local stride = speed * dt / math.max(1, math.sqrt(input.dx ^ 2 + input.dy ^ 2)) -- a diagonal is no faster
  runner.x = math.clamp(runner.x + input.dx * stride, RADIUS, WIDTH - RADIUS)
  runner.y = math.clamp(runner.y + input.dy * stride, RADIUS, HEIGHT - RADIUS)
end

function on_tick(room)
  if room.vars.safe and room:now() - room.state.tagged_at >= SAFE_SECONDS then
    room.vars.safe = nil
  end
  if is_here(room, room.vars.it) then
    try_to_tag(room)
  end
end

function award_points(room)
  for _, user in room:users() do
    if is_here(room, room.vars.it) and room.vars.it ~= user.id and not user.vars.away then
      user.vars.score += POINTS
    end
  end
end
