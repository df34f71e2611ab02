fn filler(bytes) {
    let text = "";
    text.pad(bytes, 'x');
    text
}

fn on_create(room) {
    room.state.beats = 0;
    room.state.earned = #{};
    if room.settings.beat_bytes != () { room.every(0.05, "beat"); }
}

fn beat(room) {
    room.state.beats += 1;
    room.broadcast("beat", #{ n: room.state.beats, load: filler(room.settings.beat_bytes) });
}

fn on_join(room, user) {
    user.vars.moves = 0;
    user.secret.piece = room.add_entity("piece", #{ x: 0, y: 0 }, #{ owner: user }).id;
}

fn cmd_move(room, user) {
    user.vars.moves += 1;
    let piece = room.entity(user.secret.piece);
    piece.x = user.vars.moves;
    user.vars.moves
}

fn cmd_earn(room, user) {
    let coins = store::increment("coins", user.name, 1);
    store::set("receipts", `${user.name} ${coins % 100}`, filler(1000));
    room.state.earned[user.name] = (room.state.earned[user.name] ?? 0) + 1;
    coins
}

fn cmd_audit(room, user, args) {
    [store::get("coins", args.name), room.state.earned[args.name]]
}
