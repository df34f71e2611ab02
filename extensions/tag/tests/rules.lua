-- The rules of tag. Run these with `innkeep test tag`.
--
-- Each test_ function gets a server of its own, with zones/tag.toml and extensions/tag.lua as they are.
-- Time stands still there until the test calls test.advance.

local match = require("./match")

function test_nobody_is_it_until_there_is_someone_to_chase()
  local ann = test.login("Ann")
  local room = ann:join("tag")
  expect.equal(room.vars.it, nil)

  local bob = test.login("Bob")
  bob:join("tag")
  expect.that(room.vars.it == ann.id or room.vars.it == bob.id, "one of the two is it")

  bob:leave()
  expect.equal(room.vars.it, nil)
end

function test_everyone_sees_a_runner_move_until_the_wall_stops_it()
  local room, it, bob = match.start()
  match.run(bob, { dx = 1, dy = 0 }, 1)
  expect.near(match.runner_of(bob, it).x, 300 + 220, 0.01)

  match.run(bob, { dx = 1, dy = 0 }, 2)
  expect.equal(match.runner_of(bob, it).x, room.vars.arena.width - room.vars.arena.radius)
end

function test_nobody_can_run_faster_than_the_rules_allow()
  local _, _, bob = match.start()
  expect.refused("bad_arguments", function()
    bob:input({ dx = 50, dy = 0 })
  end)

  for _ = 1, 60 do -- twice as many as there are ticks in a second
    bob:input({ dx = 1, dy = 1 })
  end
  test.advance(1)
  local runner = match.runner_of(bob)
  expect.near(math.sqrt((runner.x - 300) ^ 2 + (runner.y - 100) ^ 2), 220, 0.01)
end

function test_a_touch_passes_it_on_and_there_are_no_tag_backs_at_first()
  local room, ann, bob, cat = match.start()
  match.place(ann, 290, 100) -- next to Bob
  test.advance(1)
  expect.equal(room.vars.it, bob)
  expect.equal(cat:messages("tagged"), { { x = 300, y = 100 } })

  test.advance(1.5)
  expect.equal(room.vars.it, ann)
end

function test_everyone_but_it_scores_each_second()
  local _, it, bob, cat = match.start()
  test.advance(10)
  expect.equal({ it.vars.score, bob.vars.score, cat.vars.score }, { 0, 10, 10 })
end
