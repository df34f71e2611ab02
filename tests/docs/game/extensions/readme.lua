-- @sample lua README.md#make-a-game

-- The client's sample guesses once, so its room is rigged.
function on_join(room)
  room.state.answer = room.settings.answer or room.state.answer
end
