-- A guessing game, which has nothing to do until a player acts.

function describe()
  return { commands = { guess = { args = { number = { type = "integer", min = 1, max = 10 } } } } }
end

function new_round(room)
  room.state.answer = room:random(1, 10)
  room.vars.winner = nil
end

function on_create(room)
  new_round(room)
end

function on_join(room, user)
  user.vars.score = 0
end

function cmd_guess(room, user, args)
  if room.vars.winner or args.number ~= room.state.answer then
    return false
  end
  user.vars.score += 1
  room.vars.winner = user.name
  room:after(3, "new_round")
  return true
end
