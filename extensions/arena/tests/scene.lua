-- What the tests of the arena share. A file with no test_ function is a module for the others.

local scene = {}

scene.TICK = 1 / 30
scene.ROAD = 608 -- the y of a row of the map that is clear from end to end

-- The player's entity as `viewer` sees it, or nil if they do not.
function scene.body(player, viewer)
  for _, entity in (viewer or player):entities("player") do
    if entity.owner == player.id then
      return entity
    end
  end
  return nil
end

function scene.set(player, fields)
  player.room:arrange({ entities = { [scene.body(player).id] = fields } })
end

-- Seats a player at a place, with no shield, in a world whose drones are gone.
function scene.enter(name, x, y)
  local player = test.login(name)
  local room = player:join("arena")
  room:run('for _, drone in room:entities("drone") do room:remove_entity(drone) end')
  scene.set(player, { x = x, y = y or scene.ROAD, shield_until = 0 })
  return player
end

-- Gives the id of a new drone.
function scene.add_drone(room, x, y, vx, vy)
  return room:run(
    `return room:add_entity("drone", \{ x = {x}, y = {y}, vx = {vx}, vy = {vy}, health = 50, home = 1 }).id`
  )
end

-- Sends the same input at each of so many ticks.
function scene.hold(player, input, ticks, options)
  for _ = 1, ticks do
    player:input({ dx = input.dx or 0, dy = input.dy or 0, aim = input.aim or 0, fire = input.fire }, options)
    test.advance(scene.TICK)
  end
end

return scene
