function on_create(room)
  room.state.beats = 0
  room.state.earned = {}
  if room.settings.beat_bytes then
    room:every(0.05, "beat")
  end
end

function beat(room)
  room.state.beats += 1
  room:broadcast("beat", { n = room.state.beats, load = string.rep("x", room.settings.beat_bytes) })
end

function on_join(room, user)
  user.vars.moves = 0
  user.secret.piece = room:add_entity("piece", { x = 0, y = 0 }, { owner = user }).id
end

function cmd_move(room, user)
  user.vars.moves += 1
  room:entity(user.secret.piece).x = user.vars.moves
  return user.vars.moves
end

function cmd_earn(room, user)
  local coins = store.increment("coins", user.name, 1)
  store.set("receipts", `{user.name} {coins % 100}`, string.rep("x", 1000))
  room.state.earned[user.name] = (room.state.earned[user.name] or 0) + 1
  return coins
end

function cmd_audit(room, user, args)
  return { store.get("coins", args.name), room.state.earned[args.name] }
end
