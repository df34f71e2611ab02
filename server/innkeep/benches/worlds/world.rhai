// A square world in which each player steers one entity, among scenery that never changes.

const SPEED = 100.0;

fn describe() {
    let axis = #{ type: "number", min: -1, max: 1 };
    #{
        input: #{ dx: axis, dy: axis },
        entities: #{
            rounded: #{ precision: 0.01 },
            reckoned: #{
                precision: 0.01,
                velocity: #{ x: "vx", y: "vy" },
                tolerance: 0.5,
                fields: #{ vx: #{ precision: 0.01 }, vy: #{ precision: 0.01 } },
            },
        },
    }
}

fn anywhere(room) {
    #{ x: room.random() * room.state.side, y: room.random() * room.state.side }
}

fn on_create(room) {
    room.state.side = room.settings.side.to_float();
    room.state.avatars = #{};
    for n in 0..room.settings.idle {
        room.add_entity("tree", anywhere(room));
    }
}

fn on_join(room, user) {
    let avatar = room.add_entity(room.settings.kind, anywhere(room), #{ owner: user });
    room.state.avatars[user.id] = avatar.id;
}

fn on_input(room, user, input, dt) {
    let avatar = room.entity(room.state.avatars[user.id]);
    let side = room.state.side;
    let vx = input.dx * global::SPEED;
    let vy = input.dy * global::SPEED;
    avatar.x = min(max(avatar.x + vx * dt, 0.0), side);
    avatar.y = min(max(avatar.y + vy * dt, 0.0), side);
    if avatar.kind == "reckoned" {
        avatar.vx = if avatar.x > 0.0 && avatar.x < side { vx } else { 0.0 };
        avatar.vy = if avatar.y > 0.0 && avatar.y < side { vy } else { 0.0 };
    }
}
