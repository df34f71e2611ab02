// Passes what a player says to the others in the room.

fn cmd_say(room, user, data) {
    room.broadcast("say", data, #{ except: user });
}
