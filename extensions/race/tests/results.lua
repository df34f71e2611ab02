-- Finishing and falling, the leaderboard, and the way back to the inn.

local track = require("./track")

local PIT = { x = 920, y = 400 }
local SPIKES = { x = 1220, y = 360 }

local function fall(player, place)
  track.put(player, place)
  while track.body(player) do
    track.hold(player, { dx = 0 }, 1)
  end
end

local function column(rows, key)
  local values = list()
  for _, row in rows do
    table.insert(values, row[key])
  end
  return values
end

local function board(player)
  return player:request("leaderboard", { board = "fastest" }).entries
end

function test_finishers_rank_by_time_and_the_fallen_by_distance()
  local ann, bob = test.register("Ann", "a long password"), test.register("Bob", "a long password")
  local cy, di, host = test.login("Cy"), test.login("Di"), test.login("Host")
  host:join("lobby")
  local room = track.start(ann, bob, cy, di)
  fall(di, PIT)
  track.finish(bob)
  fall(cy, SPIKES)
  expect.equal(room.vars.phase, "running")
  track.finish(ann)

  expect.equal(room.vars.phase, "results")
  expect.equal(column(room.vars.results, "name"), { "Bob", "Ann", "Cy", "Di" })
  expect.equal(column(board(cy), "name"), { "Bob", "Ann" })
  expect.equal(column(board(cy), "score"), column(room.vars.results, "seconds"))
  expect.equal(host:messages("results"), { room.vars.results })
end

function test_the_fallen_watch_and_cannot_come_back_in()
  local ann, bob = test.login("Ann"), test.login("Bob")
  local room = track.start(ann, bob)
  fall(ann, PIT)
  expect.equal(bob:view().users[ann.id].spectator, true)
  expect.equal(column(ann:entities("runner"), "owner"), { bob.id })
  expect.refused("fallen", function()
    ann:request("switch_seat", { room = room, spectate = false })
  end)
end

function test_the_storm_ends_a_race_in_which_nobody_runs()
  local ann, bob = test.login("Ann"), test.login("Bob")
  local room = track.start(ann, bob)
  bob:drop()
  test.advance(5)
  expect.equal({ room.vars.phase, column(room.vars.results, "percent") }, { "results", { 0, 0 } })
end

function test_one_who_leaves_or_gives_up_holds_nobody_up()
  local ann, bob, cy = test.login("Ann"), test.login("Bob"), test.login("Cy")
  local room = track.start(ann, bob, cy)
  bob:logout()
  cy:request("switch_seat", { room = room, spectate = true })
  track.finish(ann)
  expect.equal({ room.vars.phase, column(room.vars.results, "name") }, { "results", { "Ann", "Bob", "Cy" } })
end

function test_all_return_to_the_inn_when_they_ask_or_after_a_while()
  local ann, bob, cy = test.login("Ann"), test.login("Bob"), test.login("Cy")
  local room, lobby = track.start(ann, bob, cy), test.room("lobby")
  fall(bob, PIT)
  fall(cy, PIT)
  track.finish(ann)
  bob:cmd("back")
  expect.equal({ ann.room, bob.room, cy.room }, { room, lobby, room })

  test.advance(15.1)
  expect.equal({ ann.room, cy.room, room.open }, { lobby, lobby, false })
  expect.equal({ cy.vars.place, cy:view().users[cy.id].spectator }, { "hall" })
end

function test_the_board_keeps_the_best_time_and_takes_none_from_a_client()
  local ann = test.register("Ann", "a long password")
  local bests = {}
  for race, delay in { 2, 3, 1 } do
    local room = track.start(ann)
    test.advance(delay)
    track.finish(ann)
    bests[race] = room.vars.results[1].is_best
    ann:cmd("back")
  end
  expect.equal(bests, { true, false, true })
  expect.near(board(ann)[1].score, 1, 0.15)
  expect.refused("denied", function()
    ann:request("submit_score", { board = "fastest", score = 0 })
  end)
end
