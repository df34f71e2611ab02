-- The test zone's own script: greets, refuses and echoes.

function on_login(zone, user, data)
  if data.unwelcome then
    fail("unwelcome", "Not today")
  end
  user.profile.colour = data.colour
  user:send("welcome", { name = user.name })
end

function cmd_echo(zone, user, args)
  return args
end

function cmd_kick(zone, user)
  user:kick("Out you go")
end
