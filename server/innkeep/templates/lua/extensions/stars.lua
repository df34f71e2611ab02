-- The rules: a star hops around a grid, and whoever catches it first scores.
-- Change a number and save while you play. The match goes on, scores and all.

local SIZE = 4 -- cells along each side
local POINTS = 1 -- for each star
local HOP_SECONDS = 2 -- how long the star waits to be caught

-- What clients may send. Anything else is refused before it reaches a handler.
function describe()
  return {
    commands = {
      catch = { args = { cell = "integer" }, rate = 5 },
    },
  }
end

function on_create(room)
  hop(room)
end

-- Runs each time this file is saved, with the room as the old code left it.
function on_reload(room)
  hop(room)
end

function on_join(room, user)
  user.vars.score = 0 -- every player sees `vars`, and each change to them
end

-- A player whose connection is lost keeps their seat, and their score, for 30 seconds.
function on_drop(room, user)
  user.vars.away = true
end

function on_resume(room, user)
  user.vars.away = nil
end

-- The page calls this with room.call("catch", { cell }).
function cmd_catch(room, user, args)
  if args.cell ~= room.vars.star then
    fail("missed", "Missed!")
  end
  user.vars.score += POINTS
  hop(room)
end

-- Moves the star to another cell, and sets a timer to do so again.
function hop(room)
  local cells = SIZE * SIZE
  room.vars.size = SIZE
  room.vars.star = ((room.vars.star or 0) + room:random(1, cells - 1)) % cells
  room:cancel(room.state.timer)
  room.state.timer = room:after(HOP_SECONDS, "hop") -- `state` never leaves the server
end
