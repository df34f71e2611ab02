-- A room that does whatever a test asks of it.

function on_join(room, user, options)
  user.secret.word = "for " .. user.name
  user:send("seated", options)
end

function describe()
  return { options = { team = "text?" } }
end

function on_leave(room, user, reason)
  room:broadcast("gone", { name = user.name, reason = reason })
end

function cmd_echo(room, user, args)
  return args
end

function cmd_count(room, user, args)
  room.vars.count = (room.vars.count or 0) + args.by
  room:broadcast("counted", room.vars.count)
  return room.vars.count
end

function cmd_refuse()
  fail("not_your_turn", "Wait for your turn")
end

function cmd_crash()
  error("a detail for the log alone")
end

function cmd_place(room, user, args)
  return room:add_entity("crate", args, { owner = user }).id
end

function cmd_move(room, user, args)
  user:move_to(args.to)
end

function cmd_kick(room, user)
  user:kick("Out you go")
end

function cmd_close(room)
  room:close()
end

function cmd_step(room, user, args)
  user.vars.steps = (user.vars.steps or 0) + 1
  room:broadcast("stepped", { by = user.name, step = args.step })
  return user.vars.steps
end

function cmd_shout(room, user, args)
  room:broadcast("shout", string.rep("a", args.bytes))
end

function cmd_save(room)
  room:save()
end

function on_drop(room, user)
  user.vars.away = true
end

function on_resume(room, user)
  user.vars.away = nil
end
