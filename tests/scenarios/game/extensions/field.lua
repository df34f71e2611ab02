-- A room with ticks: players walk by their inputs, and a ball rolls and comes to rest.

local ROLL = 10

function describe()
  return {
    input = { dx = "number" },
    entities = { player = { precision = 0.25 } },
  }
end

local function body_of(room, user)
  return room:entity(user.vars.body)
end

function on_join(room, user)
  user.vars.body = room:add_entity("player", { x = 0, y = 0 }, { owner = user }).id
end

function on_leave(room, user)
  room:remove_entity(user.vars.body)
end

function on_input(room, user, input)
  local body = body_of(room, user)
  body.x = body.x + input.dx
  user:send("stepped", input.dx)
end

function cmd_roll(room)
  return room:add_entity("ball", { x = 0, y = 0 }).id
end

function on_tick(room)
  for _, ball in ipairs(room:entities("ball")) do
    if ball.x < ROLL then
      ball.x = ball.x + 0.5
      ball.y = ball.y - 1
    end
  end
end
