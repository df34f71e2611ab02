-- What the tests of the race share. A file with no test_ function is a module for the others.

local track = {}

track.TICK = 1 / 30

function track.body(player, kind)
  for _, entity in player:entities(kind or "runner") do
    if entity.owner == player.id then
      return entity
    end
  end
  return nil
end

function track.put(player, fields, kind)
  player.room:arrange({ entities = { [track.body(player, kind).id] = fields } })
end

function track.hold(player, input, ticks)
  for _ = 1, ticks do
    player:input(input)
    test.advance(track.TICK)
  end
end

-- Takes these players through the inn's door, and gives their room, which has yet to start.
function track.line_up(...)
  for _, player in { ... } do
    if not player.room then
      player:join("lobby")
    end
    track.put(player, { x = 700 }, "walker")
    player:input({ dx = 0 })
  end
  test.advance(6.2)
  return (...).room
end

function track.start(...)
  local room = track.line_up(...)
  test.advance(room.vars.starts_at - room.time + track.TICK)
  return room
end

-- Sets a runner down just short of the line, and runs over it.
function track.finish(player)
  local finish = player.room.vars.course.finish
  track.put(player, { x = finish.x - 1, y = finish.y })
  track.hold(player, { dx = 1 }, 1)
end

return track
