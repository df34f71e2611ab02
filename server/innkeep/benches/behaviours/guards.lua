-- Guards who walk to and fro until they are tired, and rest until they are not.

local SPEED = 5
local FULL = 100
local steps = 0

function on_create(room)
  for number = 1, room.settings.guards do
    local fields = { x = number % 100 * 30, y = number // 100 * 30, energy = number % FULL }
    room:add_entity("guard", fields, { behaviour = "guard" })
  end
end

function on_join(room, user)
  room:add_entity("player", { x = 1500, y = 150 }, { owner = user })
end

function senses(room, guard)
  steps += 1
  local energy = guard.energy
  if energy <= 0 then
    return "tired"
  elseif energy >= FULL then
    return "rested"
  end
  return nil
end

function patrol(room, guard)
  local energy = guard.energy
  guard.x += (if energy > FULL / 2 then SPEED else -SPEED) * room.dt
  guard.energy = energy - 1
end

function rest(room, guard)
  guard.energy += 5
end

function cmd_steps()
  return steps
end
