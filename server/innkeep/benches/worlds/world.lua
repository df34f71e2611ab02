-- A square world in which each player steers one entity, among scenery that never changes.

local SPEED = 100

function describe()
  local axis = { type = "number", min = -1, max = 1 }
  return {
    input = { dx = axis, dy = axis },
    entities = {
      rounded = { precision = 0.01 },
      reckoned = {
        precision = 0.01,
        velocity = { x = "vx", y = "vy" },
        tolerance = 0.5,
        fields = { vx = { precision = 0.01 }, vy = { precision = 0.01 } },
      },
    },
  }
end

local function anywhere(room)
  return { x = room:random() * room.state.side, y = room:random() * room.state.side }
end

function on_create(room)
  room.state.side = room.settings.side
  room.state.avatars = {}
  for _ = 1, room.settings.idle do
    room:add_entity("tree", anywhere(room))
  end
end

function on_join(room, user)
  room.state.avatars[user.id] = room:add_entity(room.settings.kind, anywhere(room), { owner = user }).id
end

function on_input(room, user, input, dt)
  local state = room.state
  local avatar = room:entity(state.avatars[user.id])
  local vx, vy = input.dx * SPEED, input.dy * SPEED
  avatar.x = math.clamp(avatar.x + vx * dt, 0, state.side)
  avatar.y = math.clamp(avatar.y + vy * dt, 0, state.side)
  if avatar.kind == "reckoned" then
    avatar.vx = if avatar.x > 0 and avatar.x < state.side then vx else 0
    avatar.vy = if avatar.y > 0 and avatar.y < state.side then vy else 0
  end
end
