// A small real-time world, for the tests of the map and of the other pages that show one.

export const WORLD = {
  "zones/world.toml": `[rooms.field]
extension = "field"
view_radius = 100
chat_radius = 20

[rooms.void]
extension = "void"

[limits]
handler_ms = 10000
`,
  "extensions/void.lua": `
function on_create(room) room:add_entity("weather", { rain = true }) end
function cmd_place(room) room:add_entity("crate", { x = 4, y = 2 }) end
`,
  "extensions/field.lua": `
function describe()
  return {
    input = { dx = { type = "number", min = -1, max = 1 }, fire = "boolean?" },
    entities = {
      hero = { max_speed = 5, fields = { x = { writable = "number" }, hat = { writable = "text" }, ammo = "owner" } },
      shot = { velocity = { x = "vx", y = "vy" }, tolerance = 0.5, gives_sight = false },
      trap = { audience = { team = "red" } },
    },
  }
end

function on_create(room)
  room.state.heroes, room.state.next_x = {}, 0
  room:add_entity("well", { x = 0, y = 60, depth = 12 })
  room:add_entity("rock", { x = -400, y = -240 })
  room:add_entity("rock", { x = 400, y = 360 })
  room:add_entity("trap", { x = 30, y = 0 })
end

function on_join(room, user)
  room.state.heroes[user.id] = room:add_entity("hero", { x = room.state.next_x, y = 0 }, { owner = user })
  room.state.next_x += 90
end

function on_input(room, user, input) room.state.heroes[user.id].x += input.dx end
function cmd_warp(room, user, args) room:teleport(room.state.heroes[user.id], args) end

function cmd_plant(room)
  for at = 0, 4999 do room:add_entity("tree", { x = at % 100 * 8 - 400, y = at // 100 * 12 - 240 }) end
end
`,
};
