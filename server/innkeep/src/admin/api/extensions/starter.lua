-- A guessing game, to start from. Attach it to a zone, and try `guess` in the playground.
-- Save while you play: the rooms take the new code and keep their data.

local HIGHEST = 10

-- What clients may send. Anything else is refused before it reaches a handler.
function describe()
  return {
    commands = {
      guess = { args = { number = { type = "integer", min = 1, max = HIGHEST } } },
    },
  }
end

function on_create(room)
  new_round(room)
end

function on_join(room, user)
  user.vars.score = 0 -- every player sees `vars`, and each change to them
end

-- A client calls "guess", and gets what this returns.
function cmd_guess(room, user, args)
  if args.number ~= room.state.answer then
    return if args.number < room.state.answer then "Higher" else "Lower"
  end
  user.vars.score += 1
  room:broadcast("won", { name = user.name, number = args.number })
  new_round(room)
  return "Right!"
end

function new_round(room)
  room.vars.round = (room.vars.round or 0) + 1
  room.state.answer = room:random(1, HIGHEST) -- `state` never leaves the server
end
