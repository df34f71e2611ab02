-- The functions of behaviours/shopkeeper.xml. He sells health from the party's purse, a heart at each step.

local heroes = require("../heroes")

local REACH = 90
local PRICE = 1

local function buyer(room, shopkeeper)
  for _, hero in room:near(shopkeeper, REACH, "hero") do
    if hero.health < heroes.tuning.health and room.vars.gold >= PRICE then
      return hero
    end
  end
  return nil
end

function shopkeeper_senses(room, shopkeeper)
  if buyer(room, shopkeeper) then
    return "buyer"
  end
  return if #room:near(shopkeeper, REACH, "hero") > 0 then "visitor" else "nobody"
end

function shopkeeper_sell(room, shopkeeper)
  local hero = buyer(room, shopkeeper)
  if hero then
    room.vars.gold -= PRICE
    hero.health += 1
  end
end
