-- Keeps each player's purse in the store.

function cmd_earn(room, user)
  local purse = store.get("purses", user.name) or { gold = 0, since = os.time() }
  purse.gold += 1
  store.set("purses", user.name, purse)
  return purse.gold
end
