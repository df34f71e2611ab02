-- Numbers all that it says, and refuses a step that does not follow its sender's last.
local VERSION = 0

function say(room)
  room.vars.said += 1
  room.vars.board[`cell {room.vars.said % 3}`] = if room.vars.said % 2 == 0 then { room.vars.said } else nil
  room:broadcast("said", room.vars.said)
end

function on_create(room)
  room.vars.said = 0
  room.vars.board = {}
end

function on_join(room, user)
  user.secret.since = room.vars.said
  user.secret.step = 0
  say(room)
end

function cmd_step(room, user, args)
  if args.step ~= user.secret.step + 1 then fail("order", `step {args.step} after {user.secret.step}`) end
  user.secret.step = args.step
  if args.step % 8 == 0 then store.increment("steps", user.id, 1) end
  if args.step % 3 == 0 then room:after(0.03, "say") end
  say(room)
  return args.step
end

function on_drop(room, user)
  user.vars.away = true
  say(room)
end

function on_resume(room, user)
  user.vars.away = nil
  say(room)
end

function on_reload(room)
  room.vars.version = VERSION
  say(room)
end

on_leave = say
on_restore = say

function on_tick() end

function cmd_truth(room, user)
  local view = { vars = room.vars, users = {}, entities = {} }
  for _, member in room:users() do
    view.users[member.id] = { name = member.name, vars = member.vars, profile = member.profile }
  end
  view.users[user.id].secret = user.secret
  return view
end
