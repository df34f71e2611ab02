-- The functions of behaviours/guard.toml.

local combat = require("../combat")
local map = require("../map")

local WALK, RUN = 55, 115 -- units a second
local SIGHT, REACH = 220, 44
local STAB = { radius = 30, seconds = 0.55 }
local FULL_SECONDS, MEAL_SECONDS = 9, 2.5

local POSTS = map.places("gp")
local POT = map.places("f")[1]
local SEAT = { x = POT.x - 34, y = POT.y }

-- The first event that has a transition wins, so hunger comes before duty.
function guard_senses(room, guard)
  guard.fed_at = guard.fed_at or room:now()
  local events = if room:now() - guard.fed_at >= FULL_SECONDS then { "hungry" } else {}
  local hero = combat.prey(room, guard, SIGHT)
  if not hero then
    table.insert(events, "nobody")
  else
    table.insert(events, if room:distance(guard, hero) <= REACH then "hero_in_reach" else "hero_in_sight")
  end
  return events
end

function guard_patrol(room, guard)
  local post = (guard.post or 0) % #POSTS + 1
  if room:walk_to(guard, POSTS[post], WALK * room.dt) == "arrived" then
    guard.post = post
  end
end

function guard_chase(room, guard)
  local hero = combat.prey(room, guard, SIGHT)
  if hero then
    room:walk_to(guard, hero, RUN * room.dt)
  end
end

function guard_stab(room, guard)
  combat.strike(room, combat.prey(room, guard, SIGHT) or guard, STAB)
end

function guard_eat(room, guard)
  if room:walk_to(guard, SEAT, RUN * room.dt) == "arrived" then
    guard.eaten = (guard.eaten or 0) + room.dt
    if guard.eaten >= MEAL_SECONDS then
      guard.fed_at, guard.eaten = room:now(), nil
    end
  end
end
