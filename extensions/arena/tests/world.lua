-- Pick-ups, chests, and what lasts.

local scene = require("./scene")

local CHEST = { x = 160, y = 160 }
local AMMO = { x = 1248, y = 160 }

local function thing_at(place, kind, viewer)
  for _, entity in viewer:entities(kind) do
    if entity.x == place.x and entity.y == place.y then
      return entity
    end
  end
  error(`{viewer.name} sees no {kind} there`)
end

local function open_the_chest()
  local ann = scene.enter("Ann", CHEST.x + 60, CHEST.y)
  scene.hold(ann, { dx = -1 }, 5)
  expect.equal(ann.vars.score, 5)
  return ann
end

-- Somebody new finds the chest open, and gets nothing from it.
local function expect_it_open()
  local bob = scene.enter("Bob", CHEST.x, CHEST.y)
  scene.hold(bob, {}, 1)
  expect.equal(thing_at(CHEST, "chest", bob).opened_by, "Ann")
  expect.equal({ bob.vars.score, bob.room.vars.chests.open }, { 0, 1 })
  expect.equal(bob.room.vars.best, { { name = "Ann", score = 5 } })
end

function test_a_pickup_waits_for_one_who_needs_it_and_comes_back()
  local ann = scene.enter("Ann", AMMO.x, AMMO.y)
  scene.hold(ann, {}, 1)
  expect.equal(thing_at(AMMO, "pickup", ann).taken, nil)

  scene.hold(ann, { fire = true }, 1)
  expect.equal({ scene.body(ann).ammo, thing_at(AMMO, "pickup", ann).taken }, { 40, true })

  test.advance(10.1)
  expect.equal(thing_at(AMMO, "pickup", ann).taken, nil)
end

function test_a_chest_stays_open_in_an_empty_room()
  open_the_chest():logout()
  test.advance(3600)
  expect_it_open()
end

function test_a_chest_stays_open_through_a_restart()
  open_the_chest()
  test.restart()
  expect_it_open()
end

function test_a_chest_stays_open_through_a_crash_straight_after()
  open_the_chest()
  test.crash()
  expect_it_open()
end

function test_an_edit_to_the_map_moves_only_what_it_changes()
  local ann = open_the_chest()
  local total = ann.room.vars.chests.total
  test.reload(
    "#.C.........#......a................a......#.........C.#\n#.....##",
    "#.C..C......#......a................a......#.......C...#\n#.....##"
  )
  expect.equal(ann.room.vars.chests, { open = 1, total = total + 1 })
  expect_it_open()
end

function test_the_table_keeps_the_best_visit_of_the_best_five()
  local room = scene.enter("Ann", 200).room
  local best = {}
  for index, name in { "A", "B", "C", "D", "E" } do
    best[index] = { name = name, score = 9 - index }
  end
  room:arrange({ vars = { best = best } })
  for _, name in { "A", "Fay" } do
    local player = scene.enter(name, if name == "A" then CHEST.x else 3584 - CHEST.x, CHEST.y)
    scene.hold(player, {}, 1)
  end
  best[5] = { name = "Fay", score = 5 }
  expect.equal(room.vars.best, best)
end
