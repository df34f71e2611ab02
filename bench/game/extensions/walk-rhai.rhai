// Players walk about a square map, in the direction that they send.

const SPEED = 50.0;

fn describe() {
    let axis = #{ type: "number", min: -1, max: 1 };
    #{ input: #{ dx: axis, dy: axis } }
}

fn on_create(room) {
    room.state.size = room.settings.size.to_float();
    room.state.players = #{};
}

fn on_join(room, user) {
    let size = room.state.size;
    let place = #{ x: room.random() * size, y: room.random() * size };
    room.state.players[user.id] = room.add_entity("player", place, #{ owner: user });
}

fn on_leave(room, user) {
    room.state.players.remove(user.id);
}

fn on_input(room, user, input, dt) {
    let player = room.state.players[user.id];
    let size = room.state.size;
    player.x = min(max(player.x + input.dx * global::SPEED * dt, 0.0), size);
    player.y = min(max(player.y + input.dy * global::SPEED * dt, 0.0), size);
}
