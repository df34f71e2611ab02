-- The chat lobby has no script, so its tests stand beside its zone file. Run them with `innkeep test chat`.

local function enter(name, room)
  local player = test.login(name)
  player:join(room)
  return player
end

-- What the player has heard since this was last asked.
local function heard(player)
  local lines = {}
  for _, chat in player:events("chat") do
    table.insert(lines, `{chat.from.name}: {chat.text}`)
  end
  return lines
end

function test_what_is_said_stays_in_its_room_and_a_whisper_reaches_one()
  local ann, bob, cat = enter("Ann", "garden"), enter("Bob", "garden"), enter("Cat", "snug")
  ann:chat("Hello")
  ann:chat("Psst", cat)
  expect.equal(heard(bob), { "Ann: Hello" })
  expect.equal(heard(cat), { "Ann: Psst" })
end

function test_clients_set_vars_and_relay_messages_themselves()
  local ann, bob = enter("Ann", "garden"), enter("Bob", "garden")
  ann:set({ typing = true }, { topic = "Roses" })
  ann:relay("wave", { hand = "left" })
  expect.equal(bob:view().vars, { topic = "Roses" })
  expect.equal(bob:view().users[ann.id].vars, { typing = true })
  expect.equal(bob:messages("wave"), { { hand = "left" } })

  ann:set({ typing = null }) -- in a patch, null removes a key
  expect.equal(bob:view().users[ann.id].vars, {})
end

function test_the_snug_seats_four()
  for _, name in { "Ann", "Bob", "Cat", "Dan" } do
    enter(name, "snug")
  end
  expect.refused("room_full", function()
    enter("Eve", "snug")
  end)
end

function test_no_line_is_lost_to_a_dropped_connection_or_a_restart()
  local ann, bob = enter("Ann", "garden"), enter("Bob", "garden")
  bob:drop()
  ann:chat("One")
  test.restart()
  ann:resume()
  ann:chat("Two")
  expect.equal(heard(bob), {})

  bob:resume()
  expect.equal(heard(bob), { "Ann: One", "Ann: Two" })
end
