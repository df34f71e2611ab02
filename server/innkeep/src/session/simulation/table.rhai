// As table.lua, but with no ticks.
fn version() { 0 }

fn say(room) {
    room.vars.said += 1;
    let said = room.vars.said;
    room.vars.board[`cell ${said % 3}`] = if said % 2 == 0 { [said] } else { () };
    room.broadcast("said", said);
}

fn on_create(room) { room.vars.said = 0; room.vars.board = #{}; }
fn on_join(room, user) { user.secret.since = room.vars.said; user.secret.step = 0; say(room); }

fn cmd_step(room, user, args) {
    if args.step != user.secret.step + 1 { fail("order", `step ${args.step} after ${user.secret.step}`); }
    user.secret.step = args.step;
    if args.step % 8 == 0 { store::increment("steps", user.id, 1); }
    if args.step % 3 == 0 { room.after(0.03, "say"); }
    say(room);
    args.step
}

fn on_drop(room, user) { user.vars.away = true; say(room); }
fn on_resume(room, user) { user.vars.away = (); say(room); }
fn on_reload(room) { room.vars.version = version(); say(room); }
fn on_leave(room) { say(room); }
fn on_restore(room) { say(room); }

fn cmd_truth(room, user) {
    let view = #{ vars: room.vars, users: #{}, entities: #{} };
    for member in room.users() {
        view.users[member.id] = #{ name: member.name, vars: member.vars, profile: member.profile };
    }
    view.users[user.id].secret = user.secret;
    view
}
