-- How each racer's run ended, in `room.vars.results`: those who finished by their time, and then the fallen
-- by how far they came. An entry stays when its racer leaves.

local course = require("./course")

local results = {}

local function is_ahead(a, b)
  if a.seconds and b.seconds then
    return a.seconds < b.seconds
  elseif a.seconds or b.seconds then
    return a.seconds ~= nil
  end
  return a.percent > b.percent
end

local function add(room, user, result)
  result.id, result.name = user.id, user.name
  local all = room.vars.results
  local place = #all + 1
  while place > 1 and is_ahead(result, all[place - 1]) do
    place -= 1
  end
  table.insert(all, place, result)
end

function results.add_finish(room, user)
  local seconds = math.round((room:now() - room.vars.starts_at) * 100) / 100
  local best = leaderboard.submit("fastest", user, seconds)
  add(room, user, { seconds = seconds, is_best = best.score == seconds })
end

function results.add_fall(room, user, x)
  local share = (x - course.start.x) / (course.finish.x - course.start.x)
  add(room, user, { percent = math.clamp(math.floor(share * 100), 0, 99) })
end

return results
