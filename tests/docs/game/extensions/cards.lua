-- The game that the samples of sdk.md play. A player has one turn.

function cmd_play(room, user, args)
  if room.vars.top then
    fail("not_your_turn")
  end
  room:broadcast("shuffled")
  room.vars.top = args.card
end
