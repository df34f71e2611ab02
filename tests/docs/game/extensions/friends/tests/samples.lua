function test_an_emote_is_filtered_and_can_be_blocked()
  local ann, bob, cy = test.login("Ann"), test.login("Bob"), test.login("Cy")
  for _, player in { ann, bob, cy } do
    player:join()
  end
  cy:request("block", { user = ann })
  ann:cmd("emote", { text = "DÁRN darning hecking heckle" })
  expect.equal(bob:messages("emote"), { { who = ann, text = "**** darning ******* heckle" } })
  expect.equal(#cy:messages("emote"), 0)
end
