function test_four_are_matched_at_their_stored_skill()
  local players = { test.login("Ann"), test.login("Bob"), test.login("Cy"), test.login("Di") }
  store.set("rating", players[1].id, 1050)
  for _, player in players do
    player:request("queue", { queue = "ranked", properties = { region = "eu" } })
  end
  test.advance(1)
  local skills, team_sizes = {}, { 0, 0 }
  for _, seat in players[1]:events("queue")[2].roster do
    skills[seat.name] = seat.skill
    team_sizes[seat.team] += 1
  end
  expect.equal(skills, { Ann = 1050, Bob = 1000, Cy = 1000, Di = 1000 })
  expect.equal(team_sizes, { 2, 2 })
end
