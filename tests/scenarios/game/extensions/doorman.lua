-- The zone's own script: greets, refuses, echoes and kicks.

function on_login(zone, user, data)
  if data.unwelcome then
    fail("unwelcome", "Not today")
  end
  user:send("welcome", { name = user.name, data = data })
end

function cmd_echo(zone, user, args)
  return args
end

function cmd_kick(zone, user)
  user:kick("Out you go")
end
