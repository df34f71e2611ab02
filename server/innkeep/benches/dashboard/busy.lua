-- The game that the dashboard's benchmark watches. Each `act` makes one line in the log.

function on_create(room)
  room.vars.moves = 0
  room.state.clock = 0
  room:every(60, "new_round")
end

function new_round(room)
  room.vars.moves = 0
end

function on_join(room, user)
  user.vars.score = 0
  user.secret.hand = { 1, 2, 3 }
end

function on_tick(room, dt)
  room.state.clock += dt
end

-- One move in twenty goes wrong, so that every room is always in the list of problems.
function cmd_act(room, user)
  room.vars.moves += 1
  user.vars.score += 1
  if room.vars.moves % 20 == 0 then
    error("the deck is empty")
  end
  print(`{user.name} made move {room.vars.moves}, and now has {user.vars.score} points`)
end

function cmd_reminisce(room, user, args)
  for line = 1, args.lines do
    print(`{user.name} recalls move {line} of a match that ended long ago`)
  end
end

function cmd_hoard(room, user, args)
  room.state.items = room.state.items or {}
  for number = args.first, args.last do
    local item = { name = `Item {number}`, weight = number % 50, tags = { "old", "rare" } }
    room.state.items[`item{number}`] = item
    store.set("items", `item{number}`, item)
  end
end
