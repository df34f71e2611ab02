function test_the_shop_confirms_a_purchase()
  local ann = test.login("Ann")
  ann:join()
  test.answer_http("https://api.shop.example/receipts")
  expect.equal(ann:cmd("buy", { receipt = "r1" }), { gems = 100 })
  expect.equal(test.http_requests()[1].json, { receipt = "r1" })
  expect.equal(store.get("gems", ann.id), 100)

  test.answer_http("https://api.shop.example/receipts", { status = 404 })
  expect.refused("bad_receipt", function()
    ann:cmd("buy", { receipt = "r2" })
  end)
end

function test_a_platform_says_who_logs_in()
  test.answer_http("https://tickets.example/check", { status = 403 })
  test.answer_http(
    "https://tickets.example/check?ticket=good",
    { json = { player = "p1", nickname = "Ann" } }
  )
  expect.equal(test.login(nil, { ticket = "good" }, { platform = "shop" }).name, "Ann")
  expect.refused("bad_ticket", function()
    test.login(nil, { ticket = "bad" }, { platform = "shop" })
  end)
end

function test_the_status_is_public_and_a_gift_is_not()
  test.login("Ann")
  expect.equal(test.web("status", { key = false }).json, { online = 1 })
  local gift = { user = "u.1", gems = 5 }
  expect.equal(test.web("gift", { method = "POST", json = gift, key = false }).status, 401)
  expect.equal(test.web("gift", { method = "GET" }).status, 400)
  expect.equal(test.web("gift", { method = "POST", json = gift }).json, { gems = 5 })
end
