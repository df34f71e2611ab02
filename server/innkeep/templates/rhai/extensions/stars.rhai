// The rules: a star hops around a grid, and whoever catches it first scores.
// Change a number and save while you play. The match goes on, scores and all.

const SIZE = 4; // cells along each side
const POINTS = 1; // for each star
const HOP_SECONDS = 2; // how long the star waits to be caught

// What clients may send. Anything else is refused before it reaches a handler.
fn describe() {
    #{
        commands: #{
            "catch": #{ args: #{ cell: "integer" }, rate: 5 },
        },
    }
}

fn on_create(room) {
    hop(room);
}

// Runs each time this file is saved, with the room as the old code left it.
fn on_reload(room) {
    hop(room);
}

fn on_join(room, user) {
    user.vars.score = 0; // every player sees `vars`, and each change to them
}

// A player whose connection is lost keeps their seat, and their score, for 30 seconds.
fn on_drop(room, user) {
    user.vars.away = true;
}

fn on_resume(room, user) {
    user.vars.away = ();
}

// The page calls this with room.call("catch", { cell }).
fn cmd_catch(room, user, args) {
    if args.cell != room.vars.star {
        fail("missed", "Missed!");
    }
    user.vars.score += global::POINTS;
    hop(room);
}

// Moves the star to another cell, and sets a timer to do so again.
fn hop(room) {
    let cells = global::SIZE * global::SIZE;
    room.vars.size = global::SIZE;
    room.vars.star = ((room.vars.star ?? 0) + room.random(1, cells - 1)) % cells;
    room.cancel(room.state.timer);
    room.state.timer = room.after(global::HOP_SECONDS, "hop"); // `state` never leaves the server
}
