-- Drones fly straight and bounce off walls. That suits dead reckoning: pages work out where a drone is
-- from its velocity, and the server speaks only when it turns.

local map = require("./map")
local tuning = require("./tuning")

local HOMES = map.places("d")

local drones = {}

-- Replication rules belong to a kind, so a drone without dead reckoning is of another kind.
local function kind(room)
  return if room.vars.reckoning then "drone" else "plain_drone"
end

function drones.all(room)
  return room:entities(kind(room))
end

-- Gives a drone to each home that lacks one.
function drones.launch(room)
  local flying = {}
  for _, drone in drones.all(room) do
    flying[drone.home] = true
  end
  for home, place in HOMES do
    if not flying[home] then
      local heading = room:random() * 2 * math.pi
      room:add_entity(kind(room), {
        x = place.x,
        y = place.y,
        vx = tuning.drone_speed * math.cos(heading),
        vy = tuning.drone_speed * math.sin(heading),
        health = tuning.drone_health,
        home = home,
      })
    end
  end
end

function drones.fly(drone, dt)
  if map.is_wall_at(drone.x + math.sign(drone.vx) * tuning.radius, drone.y) then
    drone.vx = -drone.vx
  end
  if map.is_wall_at(drone.x, drone.y + math.sign(drone.vy) * tuning.radius) then
    drone.vy = -drone.vy
  end
  drone.x += drone.vx * dt
  drone.y += drone.vy * dt
end

function drones.destroy(room, drone)
  room:remove_entity(drone)
  if not room.state.launch_timer then
    room.state.launch_timer = room:after(tuning.drone_return_seconds, "relaunch")
  end
end

function drones.relaunch(room)
  room.state.launch_timer = nil
  drones.launch(room)
end

-- Replaces every drone with its like of the other kind.
function drones.set_reckoning(room, on)
  if room.vars.reckoning == on then
    return
  end
  local flying = drones.all(room)
  room.vars.reckoning = on
  for _, old in flying do
    room:add_entity(
      kind(room),
      { x = old.x, y = old.y, vx = old.vx, vy = old.vy, health = old.health, home = old.home }
    )
    room:remove_entity(old)
  end
end

return drones
