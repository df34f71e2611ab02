-- A herd that wanders for as long as it is told to, and players who walk by their inputs.

local HERD = 12

local function add_sheep(room)
  room:add_entity("sheep", { x = room:random(0, 100), y = room:random(0, 100), bleats = 0 })
end

function on_create(room)
  room.state.ticks_left = 0
  for _ = 1, HERD do
    add_sheep(room)
  end
end

function on_join(room, user)
  user.vars.walker = room:add_entity("walker", { x = 0, y = 0 }, { owner = user }).id
end

function on_input(room, user, input)
  room:entity(user.vars.walker).x += input.dx
end

function on_tick(room)
  if room.state.ticks_left == 0 then
    return
  end
  room.state.ticks_left -= 1
  room.vars.resting = room.state.ticks_left == 0
  for _, sheep in room:entities("sheep") do
    local whim = room:random(1, 40)
    if whim <= 30 then
      sheep[if whim % 2 == 0 then "x" else "y"] += whim - 15
    end
    if whim <= 3 then
      sheep.bleats += 1
    elseif whim == 40 then
      room:remove_entity(sheep)
      add_sheep(room)
    end
  end
end

function cmd_wander(room, user, args)
  room.state.ticks_left, room.vars.resting = args.ticks, false
end

function cmd_step(room, user, args)
  room:broadcast("stepped", args.step)
  return args.step
end

function cmd_ring(room, user, args)
  room:broadcast("rung", args, { unreliable = true })
end
