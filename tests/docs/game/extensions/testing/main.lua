-- A game for the page's tests to play. A shot hits whoever the shooter saw at the origin.

function describe()
  return {
    input = { dx = "number?", fire = "boolean?" },
    behaviours = {
      guard = {
        states = { sleep = { initial = true }, search = {} },
        transitions = { { from = "sleep", to = "search", events = "noise" } },
      },
    },
  }
end

function on_create(room)
  room:add_entity("guard", {}, { behaviour = "guard" })
end

function on_join(room, user)
  room.state[user.id] = room:add_entity("player", { x = 0, y = 0 }, { owner = user })
end

function on_input(room, user, input)
  room.state[user.id].x += input.dx or 0
  if input.fire then
    user.vars.hits = room:rewind(user, function()
      return #room:near({ x = 0, y = 0 }, 0.5, "player") - 1
    end)
  end
end
