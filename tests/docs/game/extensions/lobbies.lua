-- @sample lua lobbies.md#in-scripts

function on_create(room, options, data)
  room.vars.given = data
end

function cmd_start(room)
  room.state.ready = room:users()
  start_race(room)
end
