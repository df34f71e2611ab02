function test_each_proof_finds_its_account()
  local ann = test.register("Ann", "correct horse")
  local token = ann.token
  expect.refused("wrong_password", function() test.login("Ann", nil, { password = "wrong horse" }) end)
  expect.equal(test.login("ann", nil, { password = "correct horse" }), ann)
  test.restart()
  expect.equal(test.login(nil, nil, { token = token }), ann)

  local device = { device = "0123456789abcdef" }
  expect.equal(test.login("Bob", nil, device), test.login(nil, nil, device))
  local cy = test.login(nil, nil, { claims = { sub = "7", name = "Cy" } })
  expect.equal(cy:request("account").name, "Cy")
end

function test_a_moderator_bans_an_address()
  local ann = test.register("Ann")
  expect.refused("denied", function() ann:request("ban", { address = "192.0.2.1" }) end)
  ann:set_role("moderator")
  ann:request("ban", { address = "192.0.2.1" })
  expect.refused("banned", function() test.login("Eve", nil, { address = "192.0.2.1" }) end)
  test.login("Eve", nil, { address = "192.0.2.2" })
end

function test_a_code_and_a_password_open_a_room_to_watch()
  local ann, bob = test.login("Ann"), test.login("Bob")
  local code = ann:request("create_room", { type = "table", hidden = true, password = "sesame" }).view.room.code
  expect.equal(bob:join(nil, nil, { code = code, password = "sesame", spectate = true }), ann.room)
  expect.equal(ann:view().users[bob.id].spectator, true)
end

function test_a_platform_is_asked()
  local function enter() return test.login(nil, { ticket = "a b" }, { platform = "steam" }) end
  expect.equal(expect.refused("bad_ticket", enter), "unreachable")
  expect.equal(test.http_requests()[1].url, "https://shop.example/who?ticket=a+b")
  test.answer_http("https://shop.example/", { status = 403 })
  expect.equal(expect.refused("bad_ticket", enter), "403")
  test.answer_http("https://shop.example/who", { seconds = 6 })
  local began = os.time()
  expect.equal(expect.refused("bad_ticket", enter), "timeout")
  expect.equal(os.time() - began, 5)
  test.answer_http("https://shop.example/who", { json = { id = 7, name = "Di" } })
  expect.equal(enter().name, "Di")
end

function test_a_web_handler_answers()
  local response = test.web("echo", { query = { page = 2 }, json = { 1 }, address = "192.0.2.9" })
  expect.equal(response.json, { method = "POST", page = "2", json = { 1 }, from = "192.0.2.9" })
  expect.equal({ test.web("echo", { key = false }).status, test.web("nothing").status }, { 401, 404 })
end
