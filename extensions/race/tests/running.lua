-- How runners move, and that the course can be run.

local course = require("../course")
local step = require("../step")
local track = require("./track")

-- Tries jumping and not jumping at each tick, always running right. Gives the inputs that finish, last first.
local function find_way(runner, tried)
  if runner.x >= course.finish.x then
    return {}
  end
  local key = `{runner.x} {runner.y} {runner.vy} {runner.grip}`
  if tried[key] or course.is_deadly(runner.x, runner.y) then
    return nil
  end
  tried[key] = true
  for _, jump in { false, true } do
    local input, after = { dx = 1, jump = jump }, table.clone(runner)
    step(after, input)
    local way = find_way(after, tried)
    if way then
      table.insert(way, input)
      return way
    end
  end
  return nil
end

function test_the_course_can_be_finished_ahead_of_the_storm()
  local ann = test.login("Ann")
  local room = track.start(ann)
  local way = find_way(track.body(ann), {})
  expect.that(way, "no way leads to the finish")
  for index = #way, 1, -1 do
    track.hold(ann, way[index], 1)
  end
  expect.near(room.vars.results[1].seconds, #way * track.TICK, 0.1)
end

function test_nobody_runs_before_the_start()
  local ann = test.login("Ann")
  track.line_up(ann)
  track.hold(ann, { dx = 1 }, 30)
  expect.equal(track.body(ann).x, course.start.x)
end

function test_a_step_stops_a_runner_who_does_not_jump()
  local ann = test.login("Ann")
  track.start(ann)
  track.hold(ann, { dx = 1 }, 50)
  expect.equal(track.body(ann).x, 14 * course.tile - 12)
  track.hold(ann, { dx = 1, jump = true }, 10)
  expect.that(track.body(ann).x > 15 * course.tile)
end

function test_a_held_jump_goes_higher_than_a_tap()
  local ann, bob = test.login("Ann"), test.login("Bob")
  track.start(ann, bob)
  for tick = 1, 10 do
    ann:input({ dx = 0, jump = true })
    bob:input({ dx = 0, jump = tick <= 2 })
    test.advance(track.TICK)
  end
  expect.that(track.body(ann).y < track.body(bob).y - course.tile)
end
