-- What one input does to the player who sent it. examples/arena/step.js does the same, line for line,
-- which lets the page show the result before the server has answered. Change the two together.

local map = require("./map")
local tuning = require("./tuning")

-- Moves a circle out of the walls that it overlaps, so that it slides along them and round their corners.
local function clear_of_walls(x, y, radius)
  local tile = map.tile
  local top, bottom = (y - radius) // tile, (y + radius) // tile
  local left, right = (x - radius) // tile, (x + radius) // tile
  for row = top, bottom do
    for column = left, right do
      if map.is_wall(column, row) then
        local dx = x - math.clamp(x, column * tile, (column + 1) * tile)
        local dy = y - math.clamp(y, row * tile, (row + 1) * tile)
        local distance = math.sqrt(dx * dx + dy * dy)
        if distance > 0 and distance < radius then
          x += dx * (radius / distance - 1)
          y += dy * (radius / distance - 1)
        end
      end
    end
  end
  return x, y
end

-- Returns whether the player fired.
return function(player, input, dt)
  if player.health == 0 then
    return false
  end
  local length = math.max(1, math.sqrt(input.dx * input.dx + input.dy * input.dy)) -- a diagonal is no faster
  local stride = tuning.speed * dt / length
  player.x, player.y =
    clear_of_walls(player.x + input.dx * stride, player.y + input.dy * stride, tuning.radius)
  player.aim = input.aim

  player.reload = math.max(0, player.reload - 1)
  if not input.fire or player.reload > 0 or player.ammo == 0 then
    return false
  end
  player.reload = tuning.reload_ticks
  player.ammo -= 1
  player.shots += 1
  player.shot_aim = input.aim
  return true
end
