-- The club's own script: does for the tests what only a script can.

function on_identify(zone, platform, data)
  return { id = data.ticket, name = `{platform} {data.ticket}` }
end

function on_login(zone, user, data)
  if data.role then
    user.role = data.role
  end
end

function on_export(zone, id)
  return { id = id }
end

function cmd_lap(zone, user, args)
  leaderboard.submit("laps", user, args.seconds, { car = "red" })
end

function cmd_enlist(zone, user, args)
  user:queue(args.queue)
end

function cmd_swamp(zone, user, args)
  zone:user(args.user):send("swamp", string.rep("x", 20000))
end
