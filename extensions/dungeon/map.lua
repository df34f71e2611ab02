-- The ground plan, from map.txt. Each character there is one tile:
--
--   #  wall    h  a hero's start    s  shopkeeper    g  guard    p  a post on his round
--   =  gate    f  the guard's food  m  mage          b  bat      o  ogre

local TILE = 40

local rows = {}
for line in string.gmatch(asset("map.txt"), "%S+") do
  table.insert(rows, line)
end

local map = {}

-- The centre of each tile that has one of these characters, in reading order.
function map.places(characters)
  local places = {}
  for row, line in rows do
    for column in string.gmatch(line, `()[{characters}]`) do
      table.insert(places, { x = (column - 0.5) * TILE, y = (row - 0.5) * TILE })
    end
  end
  assert(#places > 0, `map.txt has no {characters}`)
  return places
end

-- Gives the plan to the server, for paths and lines of sight, and to the pages.
function map.lay(room, is_gate_open)
  room:set_grid(rows, { cell_size = TILE })
  for _, place in map.places("=") do
    room:set_blocked(place, not is_gate_open)
  end
  room.vars.map = { tile = TILE, rows = table.clone(rows), is_gate_open = is_gate_open }
end

return map
