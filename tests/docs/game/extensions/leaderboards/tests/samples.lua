function test_less_is_better()
  for _, lap in { { "Ann", 60, 1 }, { "Bob", 70, 2 }, { "Cy", 50, 1 } } do
    local name, seconds, rank = table.unpack(lap)
    local player = test.login(name)
    player:join()
    player:cmd("finish", { seconds = seconds })
    expect.equal(player:messages("result"), { { rank = rank } })
  end
end
