local VERSION, PASSWORD = { version = 7 }, "a long password"

function test_a_guest_is_checked_named_and_denied()
  expect.refused("outdated", function()
    test.login("Ann", { version = 6 })
  end)
  expect.refused("outdated", function()
    test.login("Ann")
  end)
  local guest = test.login("Ann", VERSION)
  expect.that(guest.name:match("^Visitor %d%d%d%d$"), guest.name)
  guest:join()
  expect.equal(guest:view().users[guest.id].profile, { level = 1 })
  expect.refused("denied", function()
    guest:chat("Hello")
  end)
end

function test_a_level_is_exported_and_deleted_with_its_account()
  local ann = test.register("Ann", PASSWORD, VERSION)
  store.set("levels", ann.id, 3)
  expect.equal(ann:request("export_account").game, { level = 3 })
  ann:request("delete_account", { password = PASSWORD })
  expect.equal(store.get("levels", ann.id), nil)
end
