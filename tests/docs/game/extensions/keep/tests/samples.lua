local TICK = 0.05

-- A room that has this behaviour itself.
local function running(behaviour)
  local room = test.login("Ann"):join()
  room:run(`room:set_behaviour(room, "{behaviour}")`)
  return room
end

local function after(seconds, room, event)
  if event then
    room:fire(event)
  end
  test.advance(seconds)
  return room:states()
end

function test_the_sentry_chases_a_thief_who_is_near()
  local ann = test.login("Ann")
  local room = ann:join()
  test.advance(0.2)
  expect.equal(ann:entities("guard")[1].state, "watch")
  room:run('room:add_entity("thief", { x = 150, y = 0 })')
  test.advance(1)
  expect.equal(ann:entities("guard")[1].state, "chase")
  expect.near(ann:entities("guard")[1].x, 90, 10)
  room:run('room:remove_entity(room:entities("thief")[1])')
  test.advance(0.2)
  expect.equal(ann:entities("guard")[1].state, "watch")
end

function test_phases_follow_a_guard_a_time_out_and_an_event()
  local room = running("deterministic")
  expect.equal(after(1, room), { "waiting" })
  test.login("Bob"):join(room)
  expect.equal(after(2.9, room), { "countdown" })
  expect.equal(after(0.2, room), { "playing" })
  expect.equal({ room.vars.phase, room.state.deal }, { "playing", true })
  expect.equal(after(TICK, room, "won"), { "waiting" })
end

function test_the_mage_casts_about_a_third_of_the_time()
  local room = running("probabilistic")
  local counts = { cast = 0, retreat = 0 }
  for _ = 1, 200 do
    counts[after(TICK, room, "saw_hero")[1]] += 1
    expect.equal(after(0.85, room), { "idle" })
  end
  expect.near(counts.cast, 70, 20)
end

function test_the_ogre_takes_his_time()
  local room = running("inertial")
  expect.equal(after(0.55, room, "in_reach"), { "wind_up" })
  expect.equal(after(0.2, room), { "smash" })
  expect.equal(after(0.3, room), { "ready" })
end

function test_the_guard_goes_back_to_what_he_was_doing()
  local room = running("stack")
  expect.equal(after(TICK, room, "hungry"), { "eat" })
  expect.equal(after(TICK, room), { "patrol" })
  expect.equal(after(20, room), { "rest" })
  expect.equal(after(TICK, room, "hungry"), { "eat" })
  expect.equal(after(TICK, room), { "rest" })
end

function test_one_event_moves_both_parts_of_the_bat()
  local room = running("concurrent")
  expect.equal(after(TICK, room, "saw_prey"), { "dive", "glide" })
  expect.equal(after(0.5, room), { "dive", "flap" })
  expect.equal(after(0.6, room), { "hover", "flap" })
end

function test_the_boss_changes_his_inner_machine()
  local room = running("nested")
  expect.equal(after(1, room), { "calm", "jab" })
  room:arrange({ state = { hurt = true } })
  expect.equal(after(TICK, room), { "enraged", "flail" })
end

function test_the_xml_machine_hunts()
  local room = test.login("Ann"):join()
  room:run('room.state.npc = room:add_entity("hunter", { x = 0, y = 0 }, { behaviour = "hunter" })')
  test.advance(1)
  expect.equal(room:states(room.state.npc), { "IDLE" })
  room:run('room:add_entity("thief", { x = 150, y = 0 })')
  test.advance(TICK)
  expect.equal(room:states(room.state.npc), { "HUNT" })
end

function test_the_torch_goes_out()
  local room = running("torch")
  expect.equal(after(59, room), { "lit" })
  test.advance(2)
  expect.equal(room.vars.light, "out")
end
