function on_identify(zone, platform, data)
  http.request({ url = "https://shop.example/who", query = { ticket = data.ticket }, defer = true }, "identified")
end

function identified(zone, response)
  if not response.ok then fail("bad_ticket", response.error or tostring(response.status)) end
  return response.json
end

function cmd_score(zone, user, args)
  leaderboard.submit("daily", user, args.points)
  leaderboard.submit("weekly", user, args.points)
end

function web_echo(zone, request)
  return { method = request.method, page = request.query.page, json = request.json, from = request.address }
end
