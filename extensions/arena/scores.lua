-- Points, and the table of the best visits. A player sees only the users near them, so a ranking of
-- everyone has to be in the room's vars.

local TABLE_SIZE = 5

local scores = {}

local function best_of(best, name)
  for _, entry in best do
    if entry.name == name then
      return entry
    end
  end
  table.insert(best, { name = name, score = 0 })
  return best[#best]
end

function scores.award(room, user, points)
  user.vars.score += points

  local best = room.vars.best
  local entry = best_of(best, user.name)
  entry.score = math.max(entry.score, user.vars.score)
  table.sort(best, function(a, b)
    return if a.score == b.score then a.name < b.name else a.score > b.score
  end)
  best[TABLE_SIZE + 1] = nil
end

return scores
