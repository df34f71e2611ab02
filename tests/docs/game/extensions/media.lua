-- @sample lua media.md#who-gets-a-frame

-- A voice reaches those nearby, so each listener needs a place.
function on_subscribe(room, user)
  room:add_entity("avatar", { x = 0, y = 0 }, { owner = user })
end
