-- What makes each NPC its kind of machine. Run these with `innkeep test dungeon`.

local raid = require("./raid")

function test_the_shopkeeper_greets_sells_and_goes_back_to_sweeping()
  local ann = raid.start("shopkeeper")
  local hero = raid.hero_of(ann)
  raid.change(ann, hero, { health = 4 })
  raid.stand_by(ann, raid.npc(ann, "shopkeeper"))
  expect.equal(raid.next_states(ann, "shopkeeper", 3), { "greet", "sell", "greet" })
  expect.equal(raid.hero_of(ann).health, 6)
  expect.equal(ann.room.vars.gold, 4 - 2)

  raid.stand_by(ann, hero) -- back at the start
  expect.equal(raid.next_state(ann, "shopkeeper"), "sweep")
end

function test_the_mage_casts_on_about_two_rolls_in_five()
  local ann = raid.start("mage")
  local mage = raid.npc(ann, "mage")
  raid.stand_by(ann, mage)
  local counts = { evade = 0, cast = 0, taunt = 0 }
  while counts.cast + counts.taunt < 30 do
    raid.change(ann, mage, { x = mage.x, y = mage.y }) -- or she would back out of sight
    counts[raid.next_state(ann, "mage")] += 1
  end
  expect.near(counts.cast, 12, 8) -- three standard deviations
end

function test_the_guard_breaks_off_his_patrol_to_eat_and_goes_back_to_it()
  local ann = raid.start("guard")
  expect.equal(raid.next_states(ann, "guard", 2), { "eat", "patrol" })
end

function test_the_guard_breaks_off_a_chase_to_eat_and_goes_back_to_that()
  local ann = raid.start("guard")
  raid.change(ann, raid.npc(ann, "guard"), { x = 340, y = 100 })
  raid.stand_by(ann, { x = 400, y = 100 })
  expect.equal(raid.next_state(ann, "guard"), "chase")

  raid.change(ann, raid.npc(ann, "guard"), { fed_at = -60 })
  expect.equal(raid.next_states(ann, "guard", 2), { "eat", "chase" })
end

function test_the_ogre_keeps_the_pace_of_his_combo()
  local ann = raid.start("ogre")
  raid.stand_by(ann, raid.npc(ann, "ogre"))
  expect.equal(raid.next_states(ann, "ogre", 2), { "fight/stalk", "fight/jab" })

  for _, beat in { { 0.7, "swipe" }, { 0.8, "slam" }, { 1.2, "rest" }, { 2, "stalk" } } do
    local state, seconds = raid.next_state(ann, "ogre")
    expect.equal(state, `fight/{beat[2]}`)
    expect.near(seconds, beat[1], 0.05)
  end
  expect.equal(raid.hero_of(ann).health, 1000 - 3)
end

function test_a_deep_wound_breaks_off_the_combo_and_starts_the_frenzy()
  local ann = raid.start("ogre")
  local ogre = raid.npc(ann, "ogre")
  raid.stand_by(ann, ogre)
  raid.next_states(ann, "ogre", 2)

  raid.change(ann, ogre, { health = ogre.full_health / 2 })
  expect.equal(raid.next_states(ann, "ogre", 4), { "roar", "rage/stalk", "rage/leap", "rage/pant" })
end

function test_the_wings_of_a_bat_keep_their_own_time()
  local ann = raid.start("bat")
  repeat
    local state = raid.next_state(ann, "bat")
  until state == "roam+flap"

  raid.stand_by(ann, raid.npc(ann, "bat"))
  expect.equal(raid.next_states(ann, "bat", 4), { "swoop+flap", "flee+flap", "flee+glide", "roam+glide" })
end
