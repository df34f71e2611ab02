function test_the_first_right_guess_wins()
  local ann, bob = test.login("Ann"), test.login("Bob")
  local room = ann:join("fair")
  bob:join(room)
  local answer = room.state.answer
  expect.that(answer >= 1 and answer <= 10)
  expect.equal(ann:cmd("guess", { number = 0 }), false)
  expect.equal(ann:cmd("guess", { number = answer }), true)
  expect.equal(bob:view().vars, { winner = "Ann" })
  expect.equal(store.get("wins", ann.id), 1)
  expect.refused("over", function()
    bob:cmd("guess", { number = answer })
  end)
end
