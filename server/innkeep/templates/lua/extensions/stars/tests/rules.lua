-- Run these with `innkeep test`. Each test_ function gets a server of its own, with fake players and a
-- clock that moves only when it is told to.

local function start_match()
  local ann, bob = test.login("Ann"), test.login("Bob")
  local room = ann:join("match")
  bob:join("match")
  return room, ann, bob
end

function test_whoever_catches_the_star_first_scores()
  local room, ann, bob = start_match()
  ann:cmd("catch", { cell = room.vars.star })
  expect.equal(bob:view().users[ann.id].vars.score, 1)

  expect.refused("missed", function()
    bob:cmd("catch", { cell = -1 })
  end)
  expect.equal(bob.vars.score, 0)
end

function test_a_star_that_nobody_catches_hops_on()
  local room = start_match()
  local star = room.vars.star
  test.advance(2)
  expect.that(room.vars.star ~= star, "the star has moved")
end

function test_a_score_outlasts_a_lost_connection_and_a_new_rule()
  local room, ann, bob = start_match()
  ann:cmd("catch", { cell = room.vars.star })
  ann:drop()
  expect.that(bob:view().users[ann.id].vars.away)

  test.reload("local POINTS = 1", "local POINTS = 2")
  ann:resume()
  ann:cmd("catch", { cell = room.vars.star })
  expect.equal(ann.vars, { score = 3 })
end
