function describe()
  local owned = {
    -- @sample lua real-time.md#owner-writes
  }
  local reckoned = {
    -- @sample lua real-time.md#dead-reckoning
  }
  return { entities = { cart = owned.cart, rocket = reckoned.rocket } }
end

function on_create(room)
  room.state.rocket = room:add_entity("rocket", { x = 0, y = 0, vx = 10, vy = 0 })
end

function on_join(room, user)
  room:add_entity("cart", { x = 0, y = 0 }, { owner = user })
end

function on_tick(room, dt)
  room.state.rocket.x += 10 * dt
end
