// A guessing game, which has nothing to do until a player acts.

fn describe() {
    #{ commands: #{ guess: #{ args: #{ number: #{ type: "integer", min: 1, max: 10 } } } } }
}

fn new_round(room) {
    room.state.answer = room.random(1, 10);
    room.vars.winner = ();
}

fn on_create(room) {
    new_round(room);
}

fn on_join(room, user) {
    user.vars.score = 0;
}

fn cmd_guess(room, user, args) {
    if room.vars.winner != () || args.number != room.state.answer {
        return false;
    }
    user.vars.score += 1;
    room.vars.winner = user.name;
    room.after(3, "new_round");
    true
}
