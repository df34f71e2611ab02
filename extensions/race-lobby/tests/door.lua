-- Who leaves through the door, and when.

local TICK = 1 / 30

local function enter(name)
  local player = test.login(name)
  player:join("lobby")
  return player
end

local function walk(player, dx, place)
  while player.vars.place ~= place do
    player:input({ dx = dx })
    test.advance(TICK)
  end
  return player
end

local function step_in(player)
  return walk(player, 1, "door")
end

function test_those_in_the_door_leave_together_and_the_others_stay()
  local ann, bob, cy = enter("Ann"), enter("Bob"), enter("Cy")
  local lobby = cy.room
  step_in(ann)
  local starts_at = lobby.vars.starts_at
  step_in(bob)
  expect.equal(lobby.vars.starts_at, starts_at, "a second racer does not delay the first")

  test.advance(starts_at - lobby.time - 0.1)
  expect.equal(ann.room, lobby)
  test.advance(0.2)
  expect.equal(ann.room.vars.phase, "ready")
  expect.equal({ bob.room, cy.room }, { ann.room, lobby })
  expect.equal({ #cy:entities("walker"), lobby.vars.starts_at }, { 1 })
end

function test_the_last_to_step_out_stops_the_countdown()
  local ann = step_in(enter("Ann"))
  local lobby = ann.room
  walk(ann, -1, "hall")
  expect.equal(lobby.vars.starts_at, nil)
  test.advance(10)
  expect.equal(ann.room, lobby)
end

function test_one_who_drops_or_logs_out_in_the_door_is_left_behind()
  local ann, bob = step_in(enter("Ann")), step_in(enter("Bob"))
  local lobby = ann.room
  ann:drop()
  bob:logout()
  test.advance(10)
  ann:resume()
  expect.equal({ ann.room, ann.vars.place }, { lobby, "hall" })
end

function test_a_ninth_in_the_door_waits_for_the_next_race()
  local players = {}
  for index = 1, 9 do
    local player = enter(`Player {index}`)
    player.room:arrange({ entities = { [player:entities("walker")[index].id] = { x = 655 } } })
    players[index] = step_in(player)
  end
  test.advance(6)
  expect.equal({ #players[1]:entities("runner"), players[9].vars.place }, { 8, "door" })
  test.advance(6)
  expect.equal(#players[9]:entities("runner"), 1)
end

function test_the_door_is_the_only_way_to_a_race()
  local ann, bob = enter("Ann"), step_in(enter("Bob"))
  test.advance(6.1)
  for _, way in { { type = "race" }, { room = bob.room }, { room = bob.room, spectate = true } } do
    expect.refused("denied", function()
      ann:request("join", way)
    end)
  end
end

function test_a_newcomer_gets_the_last_lines_of_chat()
  enter("Ann"):chat("Anyone for a race?")
  local history = test.login("Bob"):request("join", { room = "lobby" }).history
  expect.equal({ history[1].from.name, history[1].text }, { "Ann", "Anyone for a race?" })
end
