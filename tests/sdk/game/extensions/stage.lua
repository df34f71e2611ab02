-- A room with media streams, which a test can end or forbid.

function on_publish(room)
  if room.vars.closed then
    fail("stage_closed", "Not now")
  end
end

on_subscribe = on_publish

function cmd_close_stage(room)
  room.vars.closed = true
end

function cmd_silence(room, user, args)
  user:unpublish(args.stream)
end

function cmd_shout(room)
  room:broadcast("shout", string.rep("a", 8192))
end
