-- A shooting range: players walk by their inputs, and a target flies past.

local SPEED = 10
local TARGET_SPEED = 100
-- What the target covers in a fifth of a tick.
local HIT_RADIUS = 1

function describe()
  return {
    options = { kind = "text?", x = "number?" },
    input = { dx = { type = "number", min = -1, max = 1 }, aim = "number?" },
    entities = {
      rounded = { precision = 0.25 },
      target = { always_relevant = true },
      shot = { velocity = { x = "vx" }, tolerance = 50, always_relevant = true },
      cart = { max_speed = 100, fields = { x = { writable = true } } },
    },
  }
end

local function body_of(room, user)
  return room:entity(user.vars.body)
end

function on_join(room, user, options)
  local place = { x = options.x or 0.1, y = 0 }
  user.vars.body = room:add_entity(options.kind or "player", place, { owner = user }).id
end

local function is_hit(room, aim)
  return #room:near({ x = aim, y = 50 }, HIT_RADIUS, "target") > 0
end

function cmd_shoot(room, user, args)
  local rewound = room:rewind(user, function()
    return is_hit(room, args.aim)
  end)
  return { rewound = rewound, present = is_hit(room, args.aim) }
end

function on_input(room, user, input, dt)
  local body = body_of(room, user)
  body.x = body.x + input.dx * SPEED * dt
  if input.aim then
    user:send("verdict", cmd_shoot(room, user, input))
  end
end

function on_tick(room, dt)
  for _, target in ipairs(room:entities("target")) do
    target.x = target.x + TARGET_SPEED * dt
  end
  for _, shot in ipairs(room:entities("shot")) do
    shot.x = shot.vx * (room:now() - shot.fired)
  end
end

function cmd_launch(room)
  return room:add_entity("target", { x = 0, y = 50 }).id
end

function cmd_fire(room)
  return room:add_entity("shot", { x = 0, y = 0, vx = SPEED, fired = room:now() }).id
end

function cmd_push(room, user, args)
  local body = body_of(room, user)
  body.x = body.x + args.by
end

function cmd_teleport(room, user, args)
  room:teleport(body_of(room, user), { x = args.x, y = 0 })
end
