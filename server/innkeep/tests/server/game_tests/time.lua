local HOUR, DAY = 3600, 86400

local function states(player)
  local all = {}
  for _, event in player:events("queue") do table.insert(all, event.state) end
  return all
end

local function queued(name, queue, skill)
  local player = test.login(name)
  player:request("queue", { queue = queue, skill = skill })
  player:events()
  return player
end

function test_a_skill_window_widens_up_to_its_limit()
  local ann, bob, cy = queued("Ann", "duel", 1000), queued("Bob", "duel", 1300), queued("Cy", "duel", 5000)
  test.advance(19.5)
  expect.equal(states(ann), {})
  test.advance(1)
  expect.equal({ states(ann), states(bob), ann.room }, { { "matched" }, { "matched" }, bob.room })

  local di = queued("Di", "duel", 5501)
  test.advance(99)
  expect.equal(states(cy), {})
  test.advance(1)
  expect.equal({ states(cy), states(di) }, { { "timeout" }, {} })
end

function test_a_smaller_match_starts_after_a_wait()
  local ann, bob = queued("Ann", "brawl"), queued("Bob", "brawl")
  test.advance(9.5)
  expect.equal(states(ann), {})
  test.advance(1)
  local roster = bob:events("queue")[1].roster
  expect.equal({ #roster, roster[1].team + roster[2].team }, { 2, 3 })
end

function test_a_ticket_keeps_its_wait_through_a_restart()
  local ann, bob = queued("Ann", "duel", 1000), queued("Bob", "duel", 1300)
  test.advance(15)
  test.restart()
  ann:resume()
  bob:resume()
  test.advance(5.5)
  expect.equal(states(ann), { "matched" })
end

function test_an_invitation_expires()
  local ann, bob = test.login("Ann"), test.login("Bob")
  local id = ann:request("invite", { to = bob, room = ann:join("hall"), seconds = 30 }).invitation
  test.advance(29)
  expect.equal(bob:request("status").invitations[1].seconds, 1)
  test.advance(1.5)
  expect.equal(ann:events("invitation_ended")[1].outcome, "expired")
  expect.equal(bob:events("invitation_ended")[1].outcome, "expired")
  expect.refused("not_found", function() bob:request("answer_invitation", { invitation = id, accept = true }) end)
end

-- The clock starts at midnight before Tuesday, 1 January 2030.
function test_boards_begin_anew_each_day_and_week()
  local ann = test.register("Ann")
  local function score(board, ago)
    local own = ann:request("leaderboard", { board = board, periods_ago = ago }).own
    return own and own.score or "none"
  end
  ann:cmd("score", { points = 5 })
  expect.equal(ann:request("leaderboard", { board = "daily" }).resets_at, os.time() + 6 * HOUR)
  expect.equal(ann:request("leaderboard", { board = "weekly" }).resets_at, os.time() + 6 * DAY)
  test.advance(6 * HOUR - 1)
  expect.equal(score("daily"), 5)
  test.advance(1)
  expect.equal({ score("daily"), score("daily", 1) }, { "none", 5 })
  ann:cmd("score", { points = 2 })
  expect.equal({ score("daily"), score("weekly") }, { 2, 7 })
  test.advance(6 * DAY - 6 * HOUR)
  expect.equal({ score("weekly"), score("weekly", 1), score("daily", 1) }, { "none", 7, "none" })
end

function test_a_token_lasts_from_its_last_use()
  local ann = test.register("Ann")
  local proof = { token = ann.token }
  for _ = 1, 3 do
    ann:logout()
    test.advance(2 * DAY - 60)
    expect.equal(test.login(nil, nil, proof), ann)
  end
  ann:logout()
  test.advance(2 * DAY + 60)
  expect.refused("bad_token", function() test.login(nil, nil, proof) end)
end

function test_mutes_and_bans_run_out()
  local ann, bob = test.register("Ann"), test.register("Bob")
  local proof = { token = bob.token }
  ann:set_role("moderator")
  bob:join("hall")
  ann:request("mute", { user = bob, seconds = HOUR })
  test.advance(HOUR - 1)
  expect.refused("muted", function() bob:chat("Hello") end)
  test.advance(61)
  bob:chat("Hello")

  ann:request("ban", { user = bob, seconds = DAY })
  test.advance(DAY - 1)
  test.crash()
  expect.refused("banned", function() test.login(nil, nil, proof) end)
  test.advance(1)
  test.login(nil, nil, proof)
end

function test_a_flood_goes_from_warning_to_kick_to_ban_and_is_forgotten()
  local ann = test.register("Ann")
  local proof = { token = ann.token }
  local function offend()
    test.advance(61)
    if not ann.room then ann:join("hall") end
    ann:chat("One")
    pcall(function() ann:chat("Two") end)
    local event = ann:events("bye")[1] or ann:events("warning")[1]
    return event.ev == "bye" and event.code or event.ev
  end
  expect.equal(offend(), "warning")
  test.advance(31 * 60)
  expect.equal({ offend(), offend() }, { "warning", "kicked" })
  test.login(nil, nil, proof)
  expect.equal(offend(), "banned")
  expect.refused("banned", function() test.login(nil, nil, proof) end)
  test.advance(600)
  test.login(nil, nil, proof)
end

function test_only_the_idle_are_shown_out()
  local ann, bob = test.login("Ann"), test.login("Bob")
  ann:join("bar")
  bob:join("bar")
  test.advance(50)
  bob:chat("Still here")
  test.advance(15)
  expect.equal({ ann:events("left")[1].reason, #bob:events("left") }, { "idle", 0 })
  test.advance(50)
  expect.equal(bob:events("left")[1].reason, "idle")
end

function test_an_empty_room_may_wait_for_its_owner()
  local ann = test.login("Ann")
  local rooms = {}
  for _, kind in { "table", "booth" } do
    ann:request("create_room", { type = kind })
    rooms[kind] = ann.room
    ann:leave()
  end
  test.advance(60)
  expect.equal({ rooms.table.open, rooms.booth.open }, { false, true })
  ann:logout()
  test.advance(6)
  expect.equal(rooms.booth.open, false)
end
