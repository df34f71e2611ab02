// A guessing game, to start from. Attach it to a zone, and try `guess` in the playground.
// Save while you play: the rooms take the new code and keep their data.

const HIGHEST = 10;

// What clients may send. Anything else is refused before it reaches a handler.
fn describe() {
    #{
        commands: #{
            guess: #{ args: #{ number: #{ type: "integer", min: 1, max: global::HIGHEST } } },
        },
    }
}

fn on_create(room) {
    new_round(room);
}

fn on_join(room, user) {
    user.vars.score = 0; // every player sees `vars`, and each change to them
}

// A client calls "guess", and gets what this returns.
fn cmd_guess(room, user, args) {
    if args.number != room.state.answer {
        return if args.number < room.state.answer { "Higher" } else { "Lower" };
    }
    user.vars.score += 1;
    room.broadcast("won", #{ name: user.name, number: args.number });
    new_round(room);
    "Right!"
}

fn new_round(room) {
    room.vars.round = (room.vars.round ?? 0) + 1;
    room.state.answer = room.random(1, global::HIGHEST); // `state` never leaves the server
}
