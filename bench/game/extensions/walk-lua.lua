-- Players walk about a square map, in the direction that they send.

local SPEED = 50

function describe()
  local axis = { type = "number", min = -1, max = 1 }
  return { input = { dx = axis, dy = axis } }
end

function on_create(room)
  room.state.size = room.settings.size
  room.state.players = {}
end

function on_join(room, user)
  local size = room.state.size
  local place = { x = room:random() * size, y = room:random() * size }
  room.state.players[user.id] = room:add_entity("player", place, { owner = user })
end

function on_leave(room, user)
  room.state.players[user.id] = nil
end

function on_input(room, user, input, dt)
  local player, size = room.state.players[user.id], room.state.size
  player.x = math.clamp(player.x + input.dx * SPEED * dt, 0, size)
  player.y = math.clamp(player.y + input.dy * SPEED * dt, 0, size)
end
