-- The functions of behaviours/mage.toml.

local combat = require("../combat")

local SPEED = 90 -- units a second
local SIGHT, COMFORT = 260, 130
local FIREBALL = { radius = 56, seconds = 0.8 }

function mage_senses(room, mage)
  return if combat.prey(room, mage, SIGHT) then "hero_in_sight" else "nobody"
end

function mage_evade(room, mage)
  local hero = combat.prey(room, mage, COMFORT)
  if hero then
    room:move_away(mage, hero, SPEED * room.dt)
  end
end

function mage_cast(room, mage)
  local hero = combat.prey(room, mage, SIGHT)
  if hero then
    combat.strike(room, hero, FIREBALL)
  end
end
