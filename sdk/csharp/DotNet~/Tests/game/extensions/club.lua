-- Does for the tests what only a zone's script can.

function on_identify(zone, platform, data)
  return { id = data.ticket, name = `{platform} {data.ticket}` }
end

function on_login(zone, user, data)
  if data.role then
    user.role = data.role
  end
end

function cmd_echo(zone, user, args)
  return args
end
