-- Running, shooting and being hit.

local scene = require("./scene")

function test_a_wall_stops_a_player()
  local ann = scene.enter("Ann", 200)
  scene.hold(ann, { dx = -1 }, 30)
  expect.equal(scene.body(ann).x, 64 + 18)
end

function test_more_inputs_make_nobody_faster()
  local ann = scene.enter("Ann", 200)
  for _ = 1, 60 do
    ann:input({ dx = 1, dy = 0, aim = 0 })
  end
  test.advance(1)
  expect.near(scene.body(ann).x, 200 + 260, 10)
end

function test_a_shot_hits_the_first_in_its_way_and_costs_ammo()
  local ann, bob, cat = scene.enter("Ann", 200), scene.enter("Bob", 400), scene.enter("Cat", 500)
  scene.hold(ann, { fire = true }, 7) -- too short a time to reload
  expect.equal({ scene.body(ann).ammo, scene.body(bob).health, scene.body(cat).health }, { 39, 75, 100 })
  expect.equal(cat:messages("hit"), { { x = 400, y = scene.ROAD, fatal = false } })

  scene.set(ann, { ammo = 0 })
  scene.hold(ann, { fire = true }, 10)
  expect.equal(scene.body(bob).health, 75)
end

function test_a_wall_gives_cover()
  local ann, bob = scene.enter("Ann", 700, 160), scene.enter("Bob", 900, 160)
  scene.hold(ann, { fire = true }, 1)
  expect.equal({ scene.body(ann).shots, scene.body(bob).health }, { 1, 100 })
end

-- Bob runs across Ann's line of fire, and her shot arrives 0.2 s after she saw him there.
local function health_after_a_late_shot(rewind)
  local ann, bob = scene.enter("Ann", 400, 740), scene.enter("Bob", 400 - 260 / 3)
  ann:cmd("switch", { rewind = rewind })
  scene.hold(bob, { dx = 1 }, 10)
  local seen = ann.room.time
  scene.hold(bob, { dx = 1 }, 6)
  scene.hold(ann, { fire = true, aim = -math.pi / 2 }, 1, { seen = seen })
  return scene.body(bob).health
end

function test_a_late_shot_hits_with_lag_compensation()
  expect.equal(health_after_a_late_shot(true), 75)
end

function test_a_late_shot_misses_without_lag_compensation()
  expect.equal(health_after_a_late_shot(false), 100)
end

function test_one_who_is_knocked_out_lies_still_and_then_stands_up_elsewhere()
  local ann, bob = scene.enter("Ann", 200), scene.enter("Bob", 400)
  scene.hold(ann, { fire = true }, 22)
  scene.hold(bob, { dx = 1 }, 5)
  expect.equal({ scene.body(bob).health, scene.body(bob).x }, { 0, 400 })
  expect.equal(ann.room.vars.best, { { name = "Ann", score = 3 } })

  test.advance(2)
  expect.equal({ scene.body(bob).health, scene.body(bob).teleports }, { 100, 1 })
  expect.equal(scene.body(bob, ann), nil)
end

function test_a_shield_or_a_lost_connection_keeps_a_player_from_harm()
  local ann, bob, cat = scene.enter("Ann", 200), scene.enter("Bob", 300), scene.enter("Cat", 400)
  scene.set(bob, { shield_until = ann.room.time + 1 })
  cat:drop()
  scene.hold(ann, { fire = true }, 1)
  expect.equal({ scene.body(bob, ann).health, scene.body(cat, ann).health }, { 100, 100 })
end

function test_a_drone_that_is_shot_down_scores_and_is_replaced()
  local ann = scene.enter("Ann", 200)
  scene.add_drone(ann.room, 400, scene.ROAD, 50, 0)
  scene.hold(ann, { fire = true }, 8)
  expect.equal({ ann.vars.score, #ann:entities("drone") }, { 1, 0 })

  test.advance(6.1)
  expect.that(#ann:entities("drone") > 0, "the drones are back")
end

function test_a_drone_blows_up_on_a_player_and_throws_them_as_far_as_a_wall_allows()
  local ann = scene.enter("Ann", 120)
  scene.add_drone(ann.room, 220, scene.ROAD, -100, 0)
  test.advance(1)
  expect.equal({ scene.body(ann).health, ann.vars.score, #ann:entities("drone") }, { 75, 0, 0 })
  expect.near(scene.body(ann).x, 64 + 18)
end
