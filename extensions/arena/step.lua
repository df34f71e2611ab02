-- What one input does to the player who sent it. examples/arena/step.js does the same, which
-- lets the page show the result before the server has answered. Change the two together.

local map = require("./map")
local tuning = require("./tuning")

-- Returns whether the player fired.
return function(player, input, dt)
  if player.health == 0 then
    return false
  end
  local length = math.max(1, math.sqrt(input.dx * input.dx + input.dy * input.dy)) -- a diagonal is no faster
  local stride = tuning.speed * dt / length
  player.x, player.y =
    map.clear_of_walls(player.x + input.dx * stride, player.y + input.dy * stride, tuning.radius)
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
