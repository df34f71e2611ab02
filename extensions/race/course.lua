-- The course, from course.txt. Each character there is one tile:
--
--   #  ground    =  plank    ^  spikes    *  spring    S  the start    F  the finish

local TILE = 40

local rows = {}
for line in string.gmatch(asset("course.txt"), "%S+") do
  table.insert(rows, line)
end

-- The middle of the bottom edge of the tile that has this character.
local function place_of(character)
  for row, line in rows do
    local column = string.find(line, character, 1, true)
    if column then
      return { x = (column - 0.5) * TILE, y = row * TILE }
    end
  end
  error(`course.txt needs an {character}`)
end

local course = { tile = TILE, rows = rows, start = place_of("S"), finish = place_of("F") }

-- There is a wall at either end, and air above and below.
function course.at(x, y)
  local column, line = x // TILE + 1, rows[y // TILE + 1]
  if column < 1 or column > #rows[1] then
    return "#"
  end
  return if line then string.sub(line, column, column) else "."
end

-- Only the lower half of a tile of spikes hurts.
function course.is_deadly(x, y)
  return y > (#rows + 1) * TILE or (course.at(x, y - 1) == "^" and (y - 1) % TILE >= TILE / 2)
end

function course.for_pages()
  return { tile = TILE, rows = rows, finish = course.finish }
end

return course
