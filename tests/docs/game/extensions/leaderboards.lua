function cmd_finish(room, user, args)
  local seconds = args.seconds
  -- @sample lua leaderboards.md#leaderboards
end
