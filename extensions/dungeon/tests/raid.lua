-- What the dungeon's tests share.

local TICK = 1 / 30

local raid = {}

function raid.hero_of(player)
  for _, hero in player:entities("hero") do
    if hero.owner == player.id then
      return hero
    end
  end
  error(`{player.name} has no hero`)
end

-- The first NPC of this kind, as the player sees it.
function raid.npc(player, kind)
  return player:entities(kind)[1]
end

function raid.change(player, entity, fields)
  player.room:arrange({ entities = { [entity.id] = fields } })
end

-- Puts the player's hero just to the right of something.
function raid.stand_by(player, place)
  raid.change(player, raid.hero_of(player), { x = place.x + 20, y = place.y })
end

-- Gives a player for whom the gate has opened, with the health to stand and watch. Given a kind of NPC,
-- it clears the others out of the way, but for the ogre, without whom the raid would be won.
function raid.start(kind)
  local ann = test.login("Ann")
  local room = ann:join("dungeon")
  for _, npc in ann:entities() do
    if kind and npc.state and npc.kind ~= kind and npc.kind ~= "ogre" then
      room:run(`room:remove_entity("{npc.id}")`)
    end
  end
  ann:cmd("start")
  test.advance(3.5)
  raid.change(ann, raid.hero_of(ann), { health = 1000 })
  return ann
end

-- Lets time pass until an NPC's state changes. Gives the new state, and the seconds that it took.
function raid.next_state(player, kind)
  local old = raid.npc(player, kind).state
  for ticks = 1, 30 / TICK do
    test.advance(TICK)
    local state = raid.npc(player, kind).state
    if state ~= old then
      return state, ticks * TICK
    end
  end
  error(`the {kind} stays in {old}`)
end

-- The next `count` states of an NPC.
function raid.next_states(player, kind, count)
  local states = {}
  for index = 1, count do
    states[index] = raid.next_state(player, kind)
  end
  return states
end

function raid.swing(player)
  player:input({ dx = 0, dy = 0, swing = true })
  test.advance(2 * TICK)
end

return raid
