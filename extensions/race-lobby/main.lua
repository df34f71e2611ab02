-- The inn: a hall to stroll and chat in, and a door. Whoever stands in the door when its countdown ends
-- leaves for a race in a room of their own, and the others stay.
--
--   room.vars     hall, starts_at     seen by everyone; `starts_at` is in room time
--   user.vars     place               seen by everyone; `place` is "hall", "door" or "leaving"
--   entities      x, y                each owns one "walker"; `y` is how far it stands from the wall
--   room.state    walkers, line, counting_since

local COUNTDOWN_SECONDS = 6
local RACERS = 8 -- the seats of a race. Any more wait for the next.
local HALL = { left = 30, door = 660, right = 740, stride = 8 }

local function walker_of(room, user)
  return room.state.walkers[user.id]
end

local function leave_line(room, user)
  local index = table.find(room.state.line, user.id)
  if index then
    table.remove(room.state.line, index)
  end
end

local function send_to_hall(room, user)
  leave_line(room, user)
  user.vars.place = "hall"
  room:teleport(walker_of(room, user), { x = room:random(200, 560), y = room:random(0, 3) * 12 })
end

local function start_race(room)
  local racers = {}
  while #racers < RACERS and #room.state.line > 0 do
    local id = table.remove(room.state.line, 1)
    room:user(id).vars.place = "leaving"
    table.insert(racers, id)
  end
  room:create_room("race", { users = racers }, "race_made", racers)
end

function describe()
  return { input = { dx = { type = "integer", min = -1, max = 1 } } }
end

function on_create(room)
  room.state.walkers, room.state.line = {}, {}
  on_reload(room)
end

function on_reload(room)
  room.vars.hall = HALL
end

function on_join(room, user)
  room.state.walkers[user.id] = room:add_entity("walker", { x = 0, y = 0 }, { owner = user })
  send_to_hall(room, user)
end

function on_leave(room, user)
  leave_line(room, user)
  room.state.walkers[user.id] = nil
end

-- One who has lost their connection is not sent off to race.
function on_drop(room, user)
  if user.vars.place == "door" then
    send_to_hall(room, user)
  end
end

-- `stroll` in examples/race/step.js takes the same step.
function on_input(room, user, input)
  local walker = walker_of(room, user)
  walker.x = math.clamp(walker.x + input.dx * HALL.stride, HALL.left, HALL.right)

  if user.vars.place == "hall" and walker.x >= HALL.door and user.connected then
    user.vars.place = "door"
    table.insert(room.state.line, user.id)
  elseif user.vars.place == "door" and walker.x < HALL.door then
    user.vars.place = "hall"
    leave_line(room, user)
  end
end

-- The first to step in starts the countdown, and the last to step out stops it.
function on_tick(room)
  local since = if #room.state.line > 0 then room.state.counting_since or room:now() else nil
  if since and room:now() >= since + COUNTDOWN_SECONDS then
    start_race(room)
    since = nil
  end
  room.state.counting_since = since
  room.vars.starts_at = since and since + COUNTDOWN_SECONDS
end

function on_move_failed(room, user)
  send_to_hall(room, user)
  user:send("no_race")
end

function race_made(room, answer, racers)
  if answer.ok then
    return
  end
  log.warn(`No race: {answer.message}`)
  for _, id in racers do
    local user = room:user(id)
    if user and user.vars.place == "leaving" then
      on_move_failed(room, user)
    end
  end
end

-- A race has ended, and those who stayed hear of it too.
function on_post(room, name, results)
  room:broadcast("results", results)
end
