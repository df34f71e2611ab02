-- What one input does to the runner who sent it. `run` in examples/race/step.js does the same, which lets the
-- page show the result before the server has answered. Change the two together.
--
-- A runner's `x` and `y` are between the feet, and `y` grows downwards.

local course = require("./course")
local tuning = require("./tuning")

local SOLID = { ["#"] = true, ["="] = true, ["*"] = true }

local function fits(x, y)
  for _, corner_x in { x - tuning.half_width, x + tuning.half_width - 1 } do
    if SOLID[course.at(corner_x, y - 1)] or SOLID[course.at(corner_x, y - tuning.height)] then
      return false
    end
  end
  return true
end

local function move_across(runner, dx)
  runner.vx += math.clamp(dx * tuning.speed - runner.vx, -tuning.acceleration, tuning.acceleration)
  while runner.vx ~= 0 and not fits(runner.x + runner.vx, runner.y) do
    runner.vx -= math.sign(runner.vx)
  end
  runner.x += runner.vx
end

local function move_up_and_down(runner, jump)
  if jump and runner.grip > 0 then
    runner.vy, runner.grip = -tuning.jump_speed, 0
  end
  -- Letting go cuts a jump short, but not a spring's throw.
  local is_cut_short = runner.vy < 0 and not jump and not runner.sprung
  runner.vy = math.min(runner.vy + tuning.gravity * (if is_cut_short then 2 else 1), tuning.fall_speed)
  while runner.vy ~= 0 and not fits(runner.x, runner.y + runner.vy) do
    runner.vy -= math.sign(runner.vy)
  end
  runner.y += runner.vy

  if fits(runner.x, runner.y + 1) then
    runner.grip = math.max(0, runner.grip - 1)
  elseif course.at(runner.x, runner.y) == "*" then
    runner.vy, runner.grip, runner.sprung = -tuning.spring_speed, 0, true
  else
    runner.vy, runner.grip, runner.sprung = 0, tuning.grip_ticks, false
  end
end

-- Before the start and past the finish, a runner can only hop.
return function(runner, input)
  move_across(runner, if runner.is_racing then input.dx else 0)
  move_up_and_down(runner, input.jump)
end
