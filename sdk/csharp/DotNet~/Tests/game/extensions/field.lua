-- A hero for one player, and twenty birds that never rest.

function describe()
  return { entities = { bird = { precision = 0.01 } } }
end

function on_join(room, user)
  room.vars.ticks = 0
  room.state.hero = room:add_entity("hero", { x = 0, y = 0 }, { owner = user })
  for row = 1, 20 do
    room:add_entity("bird", { x = 0, y = row, angle = 0 })
  end
end

function on_input(room, user, input)
  room.state.hero.x += input.dx
end

function on_tick(room)
  room.vars.ticks = (room.vars.ticks or 0) + 1
  for _, bird in room:entities("bird") do
    bird.x += 0.25
    bird.angle = math.sin(bird.x)
  end
end
