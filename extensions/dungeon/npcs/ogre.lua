-- The functions of behaviours/ogre.toml, and of the two machines that run inside it.

local combat = require("../combat")

local WALK, FLIGHT = 85, 260 -- units a second
local SIGHT, NEAR, REACH = 500, 200, 64
local JAB = { radius = 32, seconds = 0.6 }
local SWIPE = { radius = 70, seconds = 0.7 }
local SLAM = { radius = 115, seconds = 1.1 }
local LEAP = { radius = 72, seconds = 0.85 }

function ogre_senses(room, ogre)
  local hero = combat.prey(room, ogre, NEAR)
  if hero then
    return if room:distance(ogre, hero) <= REACH then "hero_in_reach" else "hero_near"
  end
  return nil
end

function ogre_is_half_dead(_, ogre)
  return ogre.health <= ogre.full_health / 2
end

function ogre_stalk(room, ogre)
  local hero = combat.prey(room, ogre, SIGHT)
  if hero then
    room:walk_to(ogre, hero, WALK * room.dt)
  end
end

function ogre_jab(room, ogre)
  combat.strike(room, combat.prey(room, ogre, NEAR) or ogre, JAB)
end

function ogre_swipe(room, ogre)
  combat.strike(room, ogre, SWIPE)
end

function ogre_slam(room, ogre)
  combat.strike(room, ogre, SLAM)
end

function ogre_take_off(room, ogre)
  local target = combat.prey(room, ogre, NEAR) or ogre
  ogre.landing = { x = target.x, y = target.y }
  combat.strike(room, target, LEAP)
end

function ogre_fly(room, ogre)
  room:move_towards(ogre, ogre.landing, FLIGHT * room.dt)
end
