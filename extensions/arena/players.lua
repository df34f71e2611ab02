-- The body of each user: its arrival, its wounds and its return.

local map = require("./map")
local tuning = require("./tuning")

local STARTS = map.places("S")
assert(#STARTS > 0, "map.txt needs an S, where players start")

local players = {}

local function next_start(room)
  room.state.last_start = room.state.last_start % #STARTS + 1
  return STARTS[room.state.last_start]
end

local function refresh(room, player)
  player.health, player.ammo = tuning.health, tuning.ammo
  player.shield_until = room:now() + tuning.shield_seconds
end

function players.of(room, user)
  return room.state.players[user.id]
end

function players.add(room, user)
  room.state.arrivals += 1
  local start = next_start(room)
  local player = room:add_entity("player", {
    x = start.x,
    y = start.y,
    color = room.state.arrivals,
    aim = 0,
    reload = 0,
    shots = 0,
    shot_aim = 0,
    hits = 0,
  }, { owner = user })
  refresh(room, player)
  room.state.players[user.id] = player
end

-- The entity goes by itself, with its owner.
function players.forget(room, user)
  room.state.players[user.id] = nil
end

function players.can_be_hurt(room, player)
  return player.health > 0 and room:now() >= player.shield_until and room:user(player.owner).connected
end

function players.knock_out(room, player)
  room:after(tuning.down_seconds, "respawn", player)
end

function players.respawn(room, player)
  if not player.gone then
    room:teleport(player, next_start(room)) -- unlike a write to x and y, pages do not glide across this
    refresh(room, player)
  end
end

return players
