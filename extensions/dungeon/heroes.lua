-- The players' heroes: how they run, swing and help each other up.

local combat = require("./combat")
local map = require("./map")

-- Pages get these as room.vars.hero, so their prediction follows an edit at once.
local TUNING = { speed = 170, radius = 12, health = 6, reach = 58, swing_ticks = 14 }
local STARTS = map.places("h")

local heroes = { tuning = TUNING }

function heroes.send_to_camp(room, hero)
  room:teleport(hero, STARTS[(hero.seat - 1) % #STARTS + 1])
  hero.health = TUNING.health
end

-- A seat gives a hero a colour and a place to start.
local function free_seat(room)
  local taken = {}
  for _, hero in room:entities("hero") do
    taken[hero.seat] = true
  end
  local seat = 1
  while taken[seat] do
    seat += 1
  end
  return seat
end

function heroes.add(room, user)
  local hero = room:add_entity(
    "hero",
    { x = 0, y = 0, seat = free_seat(room), cooldown = 0 },
    { owner = user }
  )
  heroes.send_to_camp(room, hero)
  room.state.heroes[user.id] = hero
end

local function fits(room, x, y)
  for _, dx in { -TUNING.radius, TUNING.radius } do
    for _, dy in { -TUNING.radius, TUNING.radius } do
      if room:is_blocked({ x = x + dx, y = y + dy }) then
        return false
      end
    end
  end
  return true
end

local function swing(room, hero)
  for _, other in room:near(hero, TUNING.reach) do
    if other.health and room:line_of_sight(hero, other) then
      if other.kind == "hero" then
        other.health = math.max(other.health, 1) -- helps a fallen friend up
      else
        combat.wound_monster(room, other)
      end
    end
  end
end

-- One input. examples/dungeon/step.js takes the same step, so change the two together.
function heroes.step(room, hero, input, dt)
  hero.cooldown = math.max(0, hero.cooldown - 1)
  if hero.health == 0 then
    return
  end

  -- One axis at a time, so that a hero slides along a wall. A diagonal is no faster.
  local stride = TUNING.speed * dt / math.max(1, math.sqrt(input.dx ^ 2 + input.dy ^ 2))
  if fits(room, hero.x + input.dx * stride, hero.y) then
    hero.x += input.dx * stride
  end
  if fits(room, hero.x, hero.y + input.dy * stride) then
    hero.y += input.dy * stride
  end

  if input.swing and hero.cooldown == 0 then
    hero.cooldown = TUNING.swing_ticks
    swing(room, hero)
  end
end

return heroes
