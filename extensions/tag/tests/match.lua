-- What the tests of tag share. A file with no test_ function is a module for the others.

local TICK_RATE = 30

local match = {}

-- The player's runner and its id, as `viewer` sees it.
function match.runner_of(player, viewer)
  for id, entity in (viewer or player):view().entities do
    if entity.owner == player.id then
      return entity, id
    end
  end
  error(`{player.name} has no runner`)
end

function match.place(player, x, y)
  local _, id = match.runner_of(player)
  player.room:arrange({ entities = { [id] = { x = x, y = y } } })
end

-- Sends an input at each tick, as a page does.
function match.run(player, direction, seconds)
  for _ = 1, seconds * TICK_RATE do
    player:input(direction)
    test.advance(1 / TICK_RATE)
  end
end

-- Gives a room and its three players, who stand in a row at x = 100, 300 and 500. The first is it.
function match.start()
  local players = {}
  for index, name in { "Ann", "Bob", "Cat" } do
    players[index] = test.login(name)
    players[index]:join("tag")
    match.place(players[index], 200 * index - 100, 100)
  end
  local room = players[1].room
  room:arrange({ vars = { it = players[1].id } })
  return room, table.unpack(players)
end

return match
