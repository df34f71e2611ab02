-- Who can be fought, and how. Every monster attacks in one way: it marks a circle on the floor, and a
-- moment later the blow lands on whoever is still there.

local BOUNTY = 2 -- gold for each monster

local combat = {}

local function is_fair_game(room, hero)
  return room.vars.phase == "playing" and hero.health > 0 and room:user(hero.owner).connected
end

-- The nearest hero within `range` whom no wall hides, if there is one.
function combat.prey(room, monster, range)
  for _, hero in room:near(monster, range, "hero") do
    if is_fair_game(room, hero) and room:line_of_sight(monster, hero) then
      return hero
    end
  end
  return nil
end

-- `blow` has a `radius`, and the `seconds` that there are to get out of it.
function combat.strike(room, place, blow)
  local strike = room:add_entity("strike", {
    x = place.x,
    y = place.y,
    radius = blow.radius,
    seconds = blow.seconds,
    lands_at = room:now() + blow.seconds,
  })
  room:after(blow.seconds, "land_strike", strike)
end

function land_strike(room, strike)
  for _, hero in room:near(strike, strike.radius, "hero") do
    if is_fair_game(room, hero) and room:line_of_sight(strike, hero) then
      hero.health -= 1
      room:broadcast("hit", { x = hero.x, y = hero.y })
    end
  end
  room:remove_entity(strike)
end

function combat.wound_monster(room, monster)
  monster.health -= 1
  room:broadcast("hit", { x = monster.x, y = monster.y })
  if monster.health == 0 then
    room.vars.gold += BOUNTY
    room:remove_entity(monster) -- its behaviour ends with it
  end
end

return combat
