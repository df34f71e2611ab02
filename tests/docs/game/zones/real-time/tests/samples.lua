function test_a_shot_hits_one_who_has_walked_on()
  local ann, bob = test.login("Ann"), test.login("Bob")
  local room = ann:join("field")
  bob:join(room)
  test.advance(1)
  local seen = room.time
  for _ = 1, 6 do
    bob:input({ dx = 1, dy = -0.5 })
    test.advance(0.05)
  end
  ann:cmd("shoot", { x = 0, y = 0 }, room, { seen = seen })
  test.advance(0.05)
  local shooter, target = table.unpack(ann:entities("player"))
  expect.near(target.x, 2.4)
  expect.near(target.y, -1.2)
  expect.equal(target.hits, 1)
  expect.equal(shooter.hits, nil)

  bob:leave()
  expect.equal(room.state[bob.id], nil)
end

function test_an_owner_writes_within_the_rules()
  local ann = test.login("Ann")
  ann:join("track")
  local cart = ann:entities("cart")[1].id
  test.advance(1)
  ann:write(cart, { x = 3, y = 4, horn = true })
  for code, fields in { too_fast = { x = 30 }, bad_arguments = { horn = 1 }, denied = { fuel = 1 } } do
    expect.refused(code, function()
      ann:write(cart, fields)
    end)
  end
end

function test_a_rocket_on_course_is_not_sent_again()
  local ann = test.login("Ann")
  ann:join("track")
  test.advance(0.1)
  local sent = ann:entities("rocket")
  test.advance(2)
  expect.equal(ann:entities("rocket"), sent)
end
