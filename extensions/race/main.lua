-- One race, for those whom the inn's door sent here. Clients say only which keys are down. The server moves
-- the runners, times them, and alone writes to the leaderboard.
--
--   room.vars     course, tuning, storm                    seen by everyone
--                 phase, starts_at, ends_at, results       `phase` is "ready", "running" or "results"
--   entities      x, y, vx, vy, grip, sprung, is_racing    each player owns one "runner"
--   room.state    runners

local course = require("./course")
local results = require("./results")
local step = require("./step")
local tuning = require("./tuning")

local READY_SECONDS = 3
local RESULTS_SECONDS = 15
local STORM_SPEED = 160 -- units a second. It takes whoever dawdles or is away, so every race ends.
local STORM_START = -500

local function racing(room)
  local runners = {}
  for _, runner in room:entities("runner") do
    if runner.is_racing then
      table.insert(runners, runner)
    end
  end
  return runners
end

local function drop_out(room, user)
  local runner = room.state.runners[user.id]
  if not runner then
    return
  end
  if runner.is_racing then
    results.add_fall(room, user, runner.x)
    room:broadcast("fell", { id = user.id, x = runner.x, y = runner.y })
  end
  room:remove_entity(runner)
  room.state.runners[user.id] = nil
end

local function fall(room, user)
  drop_out(room, user)
  user:switch_seat(true) -- the fallen watch
end

local function show_results(room)
  room.vars.phase = "results"
  room.vars.ends_at = room:now() + RESULTS_SECONDS
  room:post("lobby", "results", room.vars.results)
  room:after(RESULTS_SECONDS, "send_all_home")
end

function describe()
  return {
    input = { dx = { type = "integer", min = -1, max = 1 }, jump = "boolean?" },
    entities = { runner = { fields = { grip = "owner", sprung = "owner" } } },
    commands = { back = { rate = 1, spectators = true } },
  }
end

function on_create(room)
  room.state.runners = {}
  room.vars.phase, room.vars.results = "ready", list()
  room.vars.starts_at = room:now() + READY_SECONDS
  room:after(READY_SECONDS, "start")
  on_reload(room)
end

function on_reload(room)
  room.vars.course, room.vars.tuning = course.for_pages(), tuning
  room.vars.storm = { start = STORM_START, speed = STORM_SPEED }
end

function on_join(room, user)
  room.state.runners[user.id] = room:add_entity("runner", {
    x = course.start.x,
    y = course.start.y,
    vx = 0,
    vy = 0,
    grip = 0,
    sprung = false,
    is_racing = room.vars.phase == "running",
  }, { owner = user })
end

on_leave = drop_out

-- A player may give up and watch, but there is no way back in.
function on_switch(room, user)
  if not user.spectator then
    fail("fallen", "Wait for the next race")
  end
  drop_out(room, user)
end

function on_input(room, user, input)
  local runner = room.state.runners[user.id]
  if not runner then
    return
  end
  step(runner, input)
  if not runner.is_racing then
    return
  elseif course.is_deadly(runner.x, runner.y) then
    fall(room, user)
  elseif runner.x >= course.finish.x then
    results.add_finish(room, user)
    runner.is_racing = false
  end
end

function on_tick(room)
  if room.vars.phase ~= "running" then
    return
  end
  local storm_x = STORM_START + STORM_SPEED * (room:now() - room.vars.starts_at)
  for _, runner in racing(room) do
    if runner.x < storm_x then
      fall(room, room:user(runner.owner))
    end
  end
  if #racing(room) == 0 then
    show_results(room)
  end
end

function cmd_back(room, user)
  user:move_to("lobby")
end

function start(room)
  room.vars.phase = "running"
  for _, runner in room:entities("runner") do
    runner.is_racing = true
  end
end

function send_all_home(room)
  for _, members in { room:users(), room:spectators() } do
    for _, user in members do
      user:move_to("lobby")
    end
  end
end
