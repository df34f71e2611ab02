-- Shots and collisions: who is hit, and what follows.

local drones = require("./drones")
local map = require("./map")
local players = require("./players")
local scores = require("./scores")
local tuning = require("./tuning")

local WALL_PROBE = 4 -- what flies looks for a wall every so many units

local combat = {}

local function is_target(room, entity)
  if entity.kind == "player" then
    return players.can_be_hurt(room, entity)
  end
  return entity.health ~= nil
end

local function distance_to_wall(from, dx, dy)
  local x, y = from.x, from.y
  for distance = 0, tuning.range, WALL_PROBE do
    if map.is_wall_at(x + dx * distance, y + dy * distance) then
      return distance
    end
  end
  return tuning.range
end

-- The nearest target in the shooter's line of fire, if there is one.
local function trace(room, shooter)
  local dx, dy = math.cos(shooter.aim), math.sin(shooter.aim)
  for _, entity in room:near(shooter, distance_to_wall(shooter, dx, dy)) do
    local x, y = entity.x - shooter.x, entity.y - shooter.y
    local ahead, aside = x * dx + y * dy, x * dy - y * dx
    if entity ~= shooter and ahead > 0 and math.abs(aside) <= tuning.radius and is_target(room, entity) then
      return entity
    end
  end
  return nil
end

-- Returns whether that was the end of the target.
local function hurt(room, target, damage)
  target.health = math.max(0, target.health - damage)
  local fatal = target.health == 0
  room:broadcast("hit", { x = target.x, y = target.y, fatal = fatal }, { near = target })
  if fatal and target.kind == "player" then
    players.knock_out(room, target)
  elseif fatal then
    drones.destroy(room, target)
  end
  return fatal
end

function combat.shoot(room, user, shooter)
  local function find_target()
    return trace(room, shooter)
  end
  -- The player aimed at where things were a moment ago. Within `rewind`, they are there again.
  local target = if user.secret.switches.rewind then room:rewind(user, find_target) else find_target()
  if not target then
    return
  end
  shooter.hits += 1
  local points = if target.kind == "player" then tuning.points.player else tuning.points.drone
  if hurt(room, target, tuning.damage) then
    scores.award(room, user, points)
  end
end

-- In short steps, so as not to pass through a wall. Pages cannot foresee this, so it costs them a correction.
local function throw(player, angle, distance)
  local dx, dy = math.cos(angle) * WALL_PROBE, math.sin(angle) * WALL_PROBE
  for _ = 1, distance // WALL_PROBE do
    player.x, player.y = map.clear_of_walls(player.x + dx, player.y + dy, tuning.radius)
  end
end

-- A drone that touches a player blows up.
function combat.collide(room, drone)
  for _, player in room:near(drone, 2 * tuning.radius, "player") do
    if players.can_be_hurt(room, player) then
      hurt(room, player, tuning.damage)
      throw(player, math.atan2(player.y - drone.y, player.x - drone.x), tuning.drone_blast)
      hurt(room, drone, drone.health)
      return
    end
  end
end

return combat
