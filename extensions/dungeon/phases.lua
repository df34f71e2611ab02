-- The functions of behaviours/phases.toml, the room's own machine. They get no entity.

local heroes = require("./heroes")
local map = require("./map")

local COUNTDOWN_SECONDS = 3
local STARTING_GOLD = 4

-- Each NPC has the behaviour of the same name. `mark` is its character in map.txt.
local CAST = {
  { kind = "shopkeeper", mark = "s", options = { field = "state", rate = 2 } }, -- XML has no such keys
  { kind = "guard", mark = "g", health = 12 },
  { kind = "bat", mark = "b", health = 3 },
  { kind = "mage", mark = "m", health = 9 },
  { kind = "ogre", mark = "o", health = 24 },
}

function set_the_scene(room)
  map.lay(room, false)
  room.vars.gold, room.vars.outcome = STARTING_GOLD, nil
  for _, hero in room:entities("hero") do
    heroes.send_to_camp(room, hero)
  end

  for _, role in CAST do
    for _, npc in room:entities(role.kind) do
      room:remove_entity(npc)
    end
    for _, place in map.places(role.mark) do
      local fields = { x = place.x, y = place.y, health = role.health, full_health = role.health }
      room:set_behaviour(room:add_entity(role.kind, fields), role.kind, role.options)
    end
  end
end

function start_countdown(room)
  room.vars.opens_at = room:now() + COUNTDOWN_SECONDS
end

function countdown_is_over(room)
  return room:now() >= room.vars.opens_at
end

function open_the_gate(room)
  map.lay(room, true)
  for _, monster in room:entities() do
    if monster.full_health then
      monster.full_health *= math.max(1, #room:users()) -- a match for a party of any size
      monster.health = monster.full_health
    end
  end
end

function ogre_is_slain(room)
  return #room:entities("ogre") == 0
end

function party_has_fallen(room)
  for _, hero in room:entities("hero") do
    if hero.health > 0 then
      return false
    end
  end
  return true
end

function declare_outcome(room)
  room.vars.outcome = if ogre_is_slain(room) then "victory" else "defeat"
end
