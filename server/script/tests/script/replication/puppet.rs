//! A script, in each language, that does to its room whatever a list of orders says.

use serde_json::Value as Json;

const LUA: &str = r#"
function describe() return { entities = RULES } end
function cmd_version(room) return { VERSION, room.settings.version } end
function cmd_sees(room, user, args) return room:sees(room:user(args.user), room:entity(args.id)) end
function cmd_do(room, _, args)
    for _, order in args.orders do
        local op, entity, user = order.op, room:entity(order.id), room:user(order.user)
        local party = user or { team = order.team }
        if op == "add" then room:add_entity(order.kind, order.fields, { owner = user })
        elseif op == "remove" then room:remove_entity(entity)
        elseif op == "set" then entity[order.key] = order.value
        elseif op == "poke" then entity.bag.n = order.value
        elseif op == "teleport" then room:teleport(entity, order.to)
        elseif op == "own" then entity.owner = user
        elseif op == "hide" then room:hide(entity, party)
        elseif op == "show" then room:show(entity, party)
        elseif op == "look" then user:set_viewpoint(entity or order.from, order.radius)
        elseif op == "team" then user.team = order.team
        elseif op == "vars" then user.vars.v = order.value
        elseif op == "secret" then user.secret.v = order.value
        elseif op == "room_vars" then room.vars.v = order.value
        elseif op == "save" then room:save()
        else error(op) end
    end
end
"#;

const RHAI: &str = r#"
fn describe() { #{ entities: RULES } }
fn cmd_version(room) { [VERSION, room.settings.version] }
fn cmd_sees(room, user, args) { room.sees(room.user(args.user), room.entity(args.id)) }
fn cmd_do(room, caller, args) {
    for order in args.orders {
        let entity = room.entity(order.id);
        let user = room.user(order.user);
        let party = user ?? #{ team: order.team };
        switch order.op {
            "add" => { room.add_entity(order.kind, order.fields, #{ owner: user }); }
            "remove" => { room.remove_entity(entity); }
            "set" => { entity[order.key] = order.value; }
            "poke" => { entity.bag.n = order.value; }
            "teleport" => { room.teleport(entity, order.to); }
            "own" => { entity.owner = user; }
            "hide" => { room.hide(entity, party); }
            "show" => { room.show(entity, party); }
            "look" => { user.set_viewpoint(entity ?? order.from, order.radius); }
            "team" => { user.team = order.team; }
            "vars" => { user.vars.v = order.value; }
            "secret" => { user.secret.v = order.value; }
            "room_vars" => { room.vars.v = order.value; }
            "save" => { room.save(); }
            _ => throw order.op
        }
    }
}
"#;

#[derive(Clone, Copy, Debug)]
pub enum Language {
    Lua,
    Rhai,
}

impl Language {
    pub const BOTH: [Self; 2] = [Self::Lua, Self::Rhai];

    /// Under `extensions/`.
    pub fn path(self) -> &'static str {
        match self {
            Self::Lua => "game.lua",
            Self::Rhai => "game.rhai",
        }
    }

    /// `rules` are what it declares as `entities`.
    pub fn puppet(self, rules: &Json, version: u32) -> String {
        let script = match self {
            Self::Lua => LUA,
            Self::Rhai => RHAI,
        };
        script.replace("RULES", &self.literal(rules)).replace("VERSION", &version.to_string())
    }

    fn literal(self, json: &Json) -> String {
        let Json::Object(map) = json else { return json.to_string() };
        let (start, link) = match self {
            Self::Lua => ("{", " ="),
            Self::Rhai => ("#{", ":"),
        };
        let entries = map.iter().map(|(key, value)| format!("{key}{link} {}", self.literal(value)));
        format!("{start} {} }}", entries.collect::<Vec<_>>().join(", "))
    }
}
