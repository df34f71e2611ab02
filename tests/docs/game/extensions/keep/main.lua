-- @sample lua behaviours.md#behaviours
-- @sample lua behaviours.md#in-a-script

function has_players(room)
  return #room:users() > 1
end

function is_hurt(room)
  return room.state.hurt == true
end

-- The actions only say that they have run.
local function noting(name)
  return function(room)
    room.state[name] = true
  end
end
deal, fireball, back_away = noting("deal"), noting("fireball"), noting("back_away")
hit, walk_round, chew = noting("hit"), noting("walk_round"), noting("chew")
swoop, roar = noting("swoop"), noting("roar")
