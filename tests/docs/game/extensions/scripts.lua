-- @sample lua scripts.md#scripts
-- @sample lua scripts.md#transactions
-- @sample lua scripts.md#shapes
-- @sample lua scripts.md#reloading
-- @sample lua scripts.md#drops

function cmd_hurry(room)
  -- @sample lua scripts.md#handles
end

function cmd_be_it(room, user)
  room.state.it = user
end

function cmd_bet() end
