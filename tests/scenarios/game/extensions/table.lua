-- A room without ticks, which does whatever a scenario asks of it.

function describe()
  return { options = { team = "text?" } }
end

function on_join(room, user, options)
  user.secret.word = "for " .. user.name
  user:send("seated", options)
end

function cmd_echo(room, user, args)
  return args
end

-- A request that ran twice, or not at all, shows in every later count.
function cmd_count(room)
  room.vars.count = (room.vars.count or 0) + 1
  room:broadcast("counted", room.vars.count)
  room:save()
  return room.vars.count
end

function cmd_recite(room, user, args)
  for number = 1, args.up_to do
    room:broadcast("number", number)
  end
end

function cmd_extremes()
  return { 2 ^ 53, -2 ^ 53 }
end

function cmd_shout(room, user, args)
  room:broadcast("shout", string.rep(args.word, args.times))
end

function cmd_refuse()
  fail("not_your_turn", "Wait for your turn")
end

function cmd_kick(room, user)
  user:kick("Out you go")
end
