function test_the_guard_wanders_and_then_walks_round_a_wall_to_a_thief()
  local ann = test.login("Ann")
  local room = ann:join()
  test.advance(1)
  local guard = ann:entities("guard")[1]
  expect.that(guard.x ~= 48 or guard.y ~= 48, "the guard has moved")

  room:run('room:add_entity("thief", { x = 176, y = 48 })')
  test.advance(5)
  guard = ann:entities("guard")[1]
  expect.equal({ guard.x, guard.y }, { 176, 48 })
end
