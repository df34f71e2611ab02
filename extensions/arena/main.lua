-- Arena: a world much larger than the screen. This file says what clients may send and see, and hands
-- each event to the module that deals with it.
--
--   room.vars     map, tuning, chests, best, reckoning    seen by every player
--   user.vars     score, away                             seen by those who see that player
--   user.secret   switches                                seen by that player
--   entities      player, drone, pickup, chest            seen from nearby, by the rules below
--   room.state    players, loot and some counters         never leaves the server

local combat = require("./combat")
local drones = require("./drones")
local loot = require("./loot")
local map = require("./map")
local players = require("./players")
local step = require("./step")
local tuning = require("./tuning")

local MAX_CHAT_CHARACTERS = 120

function describe()
  local axis = { type = "number", min = -1, max = 1 }
  local angle = { precision = 0.01 }
  return {
    input = { dx = axis, dy = axis, aim = { type = "number", min = -3.15, max = 3.15 }, fire = "boolean?" },
    entities = {
      player = {
        precision = 0.01,
        fields = {
          aim = angle,
          shot_aim = angle,
          color = "once",
          ammo = "owner",
          reload = "owner",
          hits = "owner",
        },
      },
      drone = {
        precision = 0.1,
        velocity = { x = "vx", y = "vy" },
        tolerance = 2, -- nothing is sent while the pages' guess is this near to the truth
        fields = { vx = { precision = 0.01 }, vy = { precision = 0.01 }, home = "nobody" },
      },
      plain_drone = { precision = 0.1, fields = { vx = "nobody", vy = "nobody", home = "nobody" } },
    },
    commands = {
      switch = {
        rate = 5,
        args = {
          rewind = "boolean?",
          interest = "boolean?",
          radius = { type = "number", min = 100, max = 1500, optional = true },
          reckoning = "boolean?",
        },
      },
    },
  }
end

-- Follows an edit to tuning.lua or map.txt.
function on_reload(room)
  room.vars.tuning = tuning
  room.vars.map = map.for_pages()
  loot.furnish(room)
  drones.launch(room)
end

function on_create(room)
  room.state.players, room.state.loot = {}, {}
  room.state.arrivals, room.state.last_start = 0, 0
  room.vars.best = list()
  room.vars.reckoning = true
  on_reload(room)
end

function on_join(room, user)
  user.vars.score = 0
  user.secret.switches = { rewind = true, interest = true }
  players.add(room, user)
end

on_leave = players.forget

function on_drop(room, user)
  user.vars.away = true
end

function on_resume(room, user)
  user.vars.away = nil
end

-- The server runs one input for each tick, however many a client sends.
function on_input(room, user, input, dt)
  local player = players.of(room, user)
  if step(player, input, dt) then
    combat.shoot(room, user, player)
  end
  loot.collect(room, user, player)
end

function on_tick(room, dt)
  for _, drone in drones.all(room) do
    drones.fly(drone, dt)
    combat.collide(room, drone)
  end
end

function on_chat(room, user, text, nearby)
  if not nearby then
    fail("too_loud", "Only those nearby can hear you")
  elseif utf8.len(text) > MAX_CHAT_CHARACTERS then
    fail("too_long", `Say it in {MAX_CHAT_CHARACTERS} characters`)
  end
end

-- The server's half of the page's switches. They are here to be learnt from: a real game would not let
-- players choose how far they see.
function cmd_switch(room, user, args)
  local switches = user.secret.switches
  for name, value in args do
    if name == "reckoning" then
      drones.set_reckoning(room, value)
    else
      switches[name] = value
    end
  end
  user:set_viewpoint(players.of(room, user), if switches.interest then switches.radius else map.diagonal)
end

-- Timers name a global function.
respawn, restock, relaunch = players.respawn, loot.restock, drones.relaunch
