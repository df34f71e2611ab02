-- A raid from the gate to its end, which the room's own machine runs.

local raid = require("./raid")

local function run_at_the_gate(player)
  raid.change(player, raid.hero_of(player), { x = 220, y = 200 })
  for _ = 1, 15 do
    player:input({ dx = 1, dy = 0 })
    test.advance(1 / 30)
  end
  return raid.hero_of(player).x
end

function test_the_gate_holds_until_the_countdown_is_over()
  local ann = test.login("Ann")
  local room = ann:join("dungeon")
  test.advance(10)
  expect.equal(room.vars.phase, "waiting")

  ann:cmd("start")
  expect.that(run_at_the_gate(ann) < 240, "the gate is shut")
  expect.equal(room.vars.phase, "countdown")

  test.advance(3)
  expect.equal(room.vars.phase, "playing")
  expect.that(run_at_the_gate(ann) > 280, "the gate is open")
end

function test_slaying_the_ogre_wins_and_the_dungeon_is_set_again()
  local ann = raid.start()
  local room, ogre = ann.room, raid.npc(ann, "ogre")
  raid.change(ann, ogre, { health = 1 })
  raid.stand_by(ann, ogre)
  raid.swing(ann)
  expect.equal({ room.vars.phase, room.vars.outcome }, { "results", "victory" })

  test.advance(6.1)
  expect.equal(room.vars.phase, "waiting")
  expect.equal(raid.npc(ann, "ogre").state, "sleep")
  expect.equal(#ann:entities("bat"), 2)
  expect.equal(raid.hero_of(ann).health, 6)
end

function test_a_friend_helps_a_hero_up_and_the_raid_is_lost_once_all_are_down()
  local ann, bob = raid.start(), test.login("Bob")
  local room = bob:join(ann.room)
  raid.change(ann, raid.hero_of(ann), { health = 0 })
  test.advance(1)
  raid.swing(bob)
  expect.equal(raid.hero_of(ann).health, 1)

  for _, player in { ann, bob } do
    raid.change(player, raid.hero_of(player), { health = 1 })
    raid.stand_by(player, raid.npc(player, "ogre"))
  end
  test.advance(2)
  expect.equal({ room.vars.phase, room.vars.outcome }, { "results", "defeat" })
end

function test_a_combo_goes_on_through_a_restart()
  local ann = raid.start()
  raid.stand_by(ann, raid.npc(ann, "ogre"))
  raid.next_states(ann, "ogre", 3)
  test.restart()
  ann:resume()
  expect.equal(ann.room.vars.phase, "playing")
  expect.equal(raid.next_states(ann, "ogre", 2), { "fight/slam", "fight/rest" })
end

function test_a_saved_behaviour_applies_in_mid_fight()
  local ann = raid.start()
  raid.stand_by(ann, raid.npc(ann, "mage"))
  expect.equal(raid.next_state(ann, "mage"), "evade")
  test.reload("chance = 40", "chance = 100")
  expect.equal(raid.next_states(ann, "mage", 5), { "cast", "evade", "cast", "evade", "cast" })
end
