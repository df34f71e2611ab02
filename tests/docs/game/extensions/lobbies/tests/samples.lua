function test_a_player_owns_a_table_whose_stakes_are_public()
  local ann = test.login("Ann")
  ann:request("create_room", { type = "table", vars = { stakes = 5, deck = 1 } })
  local entry = test.login("Bob"):request("rooms", { group = "cards" })[1]
  expect.equal({ entry.owner, entry.vars }, { ann, { stakes = 5 } })
end

function test_those_who_are_ready_move_to_a_race()
  local ann = test.login("Ann")
  ann:join("paddock")
  ann:cmd("start")
  expect.equal(ann:view().vars.given, { laps = 3 })
end

function test_a_race_that_cannot_open_is_logged()
  local ann = test.login("Ann")
  for _, player in { ann, test.login("Bob"), test.login("Cy") } do
    player:join("paddock")
  end
  ann:cmd("start")
  expect.equal(test.logs(), { "that room has no seats for 3 users" })
end
