-- Who sees and hears what. Run all the arena's tests with `innkeep test arena`.

local scene = require("./scene")

function test_players_know_of_each_other_only_from_nearby()
  local ann, bob = scene.enter("Ann", 200), scene.enter("Bob", 2000)
  expect.equal(scene.body(bob, ann), nil)
  expect.equal(ann:view().users[bob.id], nil)

  scene.set(bob, { x = 800 })
  expect.equal(scene.body(bob, ann).x, 800)
  expect.equal(ann:view().users[bob.id].name, "Bob")
end

function test_only_the_owner_knows_their_ammo()
  local ann, bob = scene.enter("Ann", 200), scene.enter("Bob", 300)
  expect.equal(scene.body(ann).ammo, 40)
  expect.equal(scene.body(ann, bob).ammo, nil)
  expect.equal(scene.body(ann, bob).health, 100)
end

function test_chat_reaches_only_those_nearby()
  local ann, bob, cat = scene.enter("Ann", 200), scene.enter("Bob", 800), scene.enter("Cat", 2000)
  ann:chat_nearby("Over here")
  expect.equal({ #bob:events("chat"), #cat:events("chat") }, { 1, 0 })
  expect.refused("too_loud", function()
    ann:chat("Everybody!")
  end)
  expect.refused("too_long", function()
    ann:chat_nearby(string.rep("é", 121))
  end)
end

function test_the_switches_widen_and_narrow_one_players_view()
  local ann, bob = scene.enter("Ann", 200), scene.enter("Bob", 500)
  ann:cmd("switch", { radius = 150 })
  expect.equal(scene.body(bob, ann), nil)
  expect.equal(scene.body(ann, bob).x, 200)

  ann:cmd("switch", { interest = false })
  expect.equal(#ann:entities("chest"), ann.room.vars.chests.total)
end

function test_a_drone_on_a_straight_course_is_sent_only_without_dead_reckoning()
  local ann = scene.enter("Ann", 200)
  scene.add_drone(ann.room, 300, scene.ROAD, 100, 0)
  test.advance(1)
  expect.near(ann:entities("drone")[1].x, 300, 5)

  ann:cmd("switch", { reckoning = false })
  test.advance(1)
  expect.equal(#ann:entities("drone"), 0)
  expect.near(ann:entities("plain_drone")[1].x, 500, 5)
end
