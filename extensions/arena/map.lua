-- The ground plan, from map.txt. Each character there is one tile:
--
--   #  wall     S  where players start    d  where a drone starts
--   C  chest    a  ammo                   h  health

local TILE = 64

local rows = {}
for line in string.gmatch(asset("map.txt"), "%S+") do
  table.insert(rows, line)
end

local map = { tile = TILE, diagonal = TILE * math.sqrt((#rows) ^ 2 + (#rows[1]) ^ 2) }

-- Columns and rows count from 0. All that lies outside the plan is wall.
function map.is_wall(column, row)
  local line = rows[row + 1]
  return not line or column < 0 or column >= #line or string.sub(line, column + 1, column + 1) == "#"
end

function map.is_wall_at(x, y)
  return map.is_wall(x // TILE, y // TILE)
end

-- Moves a circle out of the walls that it overlaps, so that it slides along them and round their corners.
-- examples/arena/step.js has its twin.
function map.clear_of_walls(x, y, radius)
  local top, bottom = (y - radius) // TILE, (y + radius) // TILE
  local left, right = (x - radius) // TILE, (x + radius) // TILE
  for row = top, bottom do
    for column = left, right do
      if map.is_wall(column, row) then
        local dx = x - math.clamp(x, column * TILE, (column + 1) * TILE)
        local dy = y - math.clamp(y, row * TILE, (row + 1) * TILE)
        local distance = math.sqrt(dx * dx + dy * dy)
        if distance > 0 and distance < radius then
          x += dx * (radius / distance - 1)
          y += dy * (radius / distance - 1)
        end
      end
    end
  end
  return x, y
end

-- The centre of each tile that has this character, in reading order.
function map.places(character)
  local places = {}
  for row, line in rows do
    for column in string.gmatch(line, "()" .. character) do
      table.insert(places, { x = (column - 0.5) * TILE, y = (row - 0.5) * TILE })
    end
  end
  return places
end

-- What pages get: the walls alone, so that a chest has to be found.
function map.for_pages()
  local walls = {}
  for row, line in rows do
    walls[row] = string.gsub(line, "[^#]", ".")
  end
  return { tile = TILE, rows = walls }
end

return map
