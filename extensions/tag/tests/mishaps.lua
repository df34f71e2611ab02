-- What becomes of a match when a connection is lost, the script is saved, or the server goes down.

local match = require("./match")

function test_a_dropped_runner_is_out_of_play_until_they_resume()
  local room, it, bob = match.start()
  bob:drop()
  match.place(it, 290, 100) -- next to Bob
  test.advance(5)
  expect.equal(it:view().users[bob.id].vars, { seat = 2, score = 0, away = true })
  expect.equal(room.vars.it, it)

  bob:resume()
  test.advance(0.1)
  expect.equal(bob.vars.away, nil)
  expect.equal(room.vars.it, bob)
end

function test_the_others_do_not_wait_long_for_an_it_who_is_away()
  local room, it, bob, cat = match.start()
  it:drop()
  test.advance(1)
  expect.equal(room.vars.it, it)
  test.advance(1)
  expect.that(room.vars.it == bob.id or room.vars.it == cat.id, "one of the others is it")
end

function test_a_player_who_stays_away_loses_their_seat()
  local _, it, bob = match.start()
  bob:drop()
  test.advance(31)
  expect.equal(it:view().users[bob.id], nil)
  expect.refused("resume_expired", function()
    bob:resume()
  end)
end

function test_a_saved_rule_applies_in_mid_match()
  local _, _, bob = match.start()
  test.advance(3)
  test.reload("local POINTS = 1", "local POINTS = 10")
  test.advance(1)
  expect.equal(bob.vars.score, 3 + 10)
end

function test_the_match_goes_on_after_a_restart()
  local room, it, bob, cat = match.start()
  test.advance(3)
  test.restart()
  for _, player in { it, bob, cat } do
    player:resume()
  end
  test.advance(3)
  expect.equal(room.vars.it, it)
  expect.equal(bob.vars, { seat = 2, score = 6 })
  expect.equal(match.runner_of(bob).x, 300)
end
