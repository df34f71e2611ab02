local function start()
  local ann, bob = test.login("Ann"), test.login("Bob")
  local room = ann:join()
  bob:join(room)
  return room, ann, bob
end

function test_a_right_guess_ends_the_round_for_three_seconds()
  local room, ann, bob = start()
  expect.equal(ann:cmd("guess", { number = 0 }), { right = false })
  expect.equal(ann:cmd("guess", { number = room.state.answer }), { right = true })
  expect.equal(bob:view().users[ann.id].vars, { score = 1 })
  expect.equal(bob:view().vars, { winner = "Ann" })
  expect.equal(store.get("wins", "Ann"), 1)
  expect.refused("over", function()
    bob:cmd("guess", { number = 1 })
  end)
  test.reload()
  test.advance(3)
  expect.equal(bob:view().vars, {})
end

function test_a_handle_is_used_until_its_user_is_gone()
  local _, ann, bob = start()
  ann:cmd("hurry")
  bob:cmd("be_it")
  ann:cmd("hurry")
  expect.equal(#bob:events("message"), 1)
  bob:leave()
  ann:cmd("hurry")
end

function test_a_sword_costs_ten()
  local _, ann, bob = start()
  store.set("gold", ann.id, 12)
  ann:cmd("buy")
  expect.equal({ store.get("gold", ann.id), ann.secret }, { 2, { sword = true } })
  expect.refused("poor", function()
    bob:cmd("buy")
  end)
end

function test_a_shape_refuses_all_else()
  local room, ann = start()
  for _, args in
    { { chips = 501, on = "red" }, { chips = 1, on = "green" }, { chips = 1, on = "red", x = 1 } }
  do
    expect.refused("bad_arguments", function()
      ann:cmd("bet", args)
    end)
    test.advance(1)
  end
  ann:cmd("bet", { chips = 500, on = "red" })
  ann:cmd("bet", { chips = 1, on = "black", note = "Go" })

  local cy = test.login("Cy")
  expect.refused("bad_arguments", function()
    cy:join(room, { seats = 9 })
  end)
  cy:join(room, { seats = 8 })
end

function test_a_reload_migrates()
  local room = start()
  test.reload()
  expect.equal(room.state.bonus, list())
end

function test_a_dropped_player_is_away()
  local _, ann, bob = start()
  ann:drop()
  expect.equal(bob:view().users[ann.id].vars.away, true)
  ann:resume()
  expect.equal(bob:view().users[ann.id].vars.away, nil)
end
