-- What lies about: pick-ups, which come back, and chests, which stay open for good.

local map = require("./map")
local scores = require("./scores")
local tuning = require("./tuning")

-- By their characters in map.txt. A pick-up `gives` the field of a player that it fills.
local THINGS = {
  { character = "C", kind = "chest" },
  { character = "a", kind = "pickup", gives = "ammo" },
  { character = "h", kind = "pickup", gives = "health" },
}

local loot = {}

local function count_chests(room)
  local chests, open = room:entities("chest"), 0
  for _, chest in chests do
    open += if chest.opened_by then 1 else 0
  end
  room.vars.chests = { open = open, total = #chests }
end

-- Makes the world agree with map.txt. What is already in its place is left as it is, open or shut.
function loot.furnish(room)
  local old, new = room.state.loot, {}
  for _, thing in THINGS do
    for _, place in map.places(thing.character) do
      local key = `{thing.character} {place.x} {place.y}`
      new[key] = old[key] or room:add_entity(thing.kind, { x = place.x, y = place.y, gives = thing.gives })
    end
  end
  for key, entity in old do
    if not new[key] then
      room:remove_entity(entity)
    end
  end
  room.state.loot = new
  count_chests(room)
end

local function open(room, user, player, chest)
  chest.opened_by = user.name
  player.health, player.ammo = tuning.health, tuning.ammo
  scores.award(room, user, tuning.points.chest)
  count_chests(room)
  room:broadcast("opened", { x = chest.x, y = chest.y }, { near = chest })
  room:save() -- nobody hears of this until it is on disk, so no crash can shut a chest that was seen open
end

local function take(room, player, pickup)
  player[pickup.gives] = tuning[pickup.gives]
  pickup.taken = true
  room:after(tuning.restock_seconds, "restock", pickup)
end

function loot.collect(room, user, player)
  if player.health == 0 then
    return
  end
  for _, thing in room:near(player, tuning.reach) do
    if thing.kind == "chest" and not thing.opened_by then
      open(room, user, player, thing)
    elseif thing.kind == "pickup" and not thing.taken and player[thing.gives] < tuning[thing.gives] then
      take(room, player, thing)
    end
  end
end

function loot.restock(room, pickup)
  if not pickup.gone then
    pickup.taken = nil
  end
end

return loot
