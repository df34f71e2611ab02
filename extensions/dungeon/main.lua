-- Dungeon: a party against NPCs, one for each kind of state machine. A file in behaviours/ says when an NPC
-- changes its mind, and the module of the same name in npcs/ has the functions that the file names.
-- Change either and save while you play: everyone goes on from the state that they were in.
--
--   room.vars     phase, opens_at, outcome, gold, map, hero       seen by every player
--   entities      hero, strike, and the NPCs with their `state`   seen by every player
--   room.state    heroes, by user id                              never leaves the server

local bat = require("./npcs/bat")
local heroes = require("./heroes")
local map = require("./map")

-- A behaviour calls global functions, by name. These modules define them.
require("./npcs/guard")
require("./npcs/mage")
require("./npcs/ogre")
require("./npcs/shopkeeper")
require("./phases")

function describe()
  local axis = { type = "number", min = -1, max = 1 }
  local monster = { precision = 0.1 }
  return {
    input = { dx = axis, dy = axis, swing = "boolean?" },
    commands = { start = { rate = 2 } },
    behaviours = { bat = bat },
    entities = {
      hero = { precision = 0.01 },
      guard = { precision = 0.1, fields = { post = "nobody", fed_at = "nobody", eaten = "nobody" } },
      bat = monster,
      mage = monster,
      ogre = { precision = 0.1, fields = { landing = "nobody" } },
    },
  }
end

function on_create(room)
  room.state.heroes = {}
  room.vars.hero = heroes.tuning
  room:set_behaviour(room, "phases")
end

function on_reload(room)
  room.vars.hero = heroes.tuning
  map.lay(room, room.vars.map.is_gate_open)
end

function on_join(room, user)
  heroes.add(room, user)
end

function on_leave(room, user)
  room.state.heroes[user.id] = nil -- the entity goes by itself, with its owner
end

function on_input(room, user, input, dt)
  heroes.step(room, room.state.heroes[user.id], input, dt)
end

-- No need to ask which phase it is: an event that no transition takes is dropped.
function cmd_start(room)
  room:fire(room, "start")
end
