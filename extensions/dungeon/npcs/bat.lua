-- Concurrent: two states are active at once. One of roam, swoop and flee moves the bat, while one of flap
-- and glide tells the pages how to draw its wings. This behaviour has no file: `describe` in main.lua
-- hands the server the table below, which has the same keys as TOML.

local combat = require("../combat")
local map = require("../map")

local DRIFT, DASH = 50, 140 -- units a second
local SIGHT, REACH = 130, 24
local BITE = { radius = 24, seconds = 0.5 }
local ROOST = { around = map.places("b")[1], radius = 120 }

function bat_senses(room, bat)
  local hero = combat.prey(room, bat, SIGHT)
  if not hero then
    return "nobody"
  end
  return if room:distance(bat, hero) <= REACH then "hero_in_reach" else "hero_in_sight"
end

function bat_roam(room, bat)
  room:wander(bat, DRIFT * room.dt, ROOST)
end

function bat_swoop(room, bat)
  room:move_towards(bat, combat.prey(room, bat, SIGHT) or bat, DASH * room.dt)
end

function bat_bite(room, bat)
  combat.strike(room, bat, BITE)
end

function bat_flee(room, bat)
  local hero = combat.prey(room, bat, SIGHT)
  if hero then
    room:move_away(bat, hero, DRIFT * room.dt)
  end
end

return {
  callback = "bat_senses",
  field = "state", -- both at once, as in "roam+flap"
  max_active = 2,
  states = {
    { name = "roam", initial = true, action = "bat_roam" },
    { name = "swoop", action = "bat_swoop" },
    { name = "flee", action = "bat_flee" },

    { name = "flap", initial = true },
    { name = "glide" },
  },
  transitions = {
    { from = "roam", to = "swoop", events = { "hero_in_sight", "hero_in_reach" } },
    { from = "swoop", to = "roam", events = "nobody" },
    { from = "swoop", to = "flee", events = "hero_in_reach", action = "bat_bite" },
    { from = "flee", to = "roam", after_ms = 1600 },

    { from = "flap", to = "glide", after_ms = 1200 },
    { from = "glide", to = "flap", after_ms = 800 },
  },
}
