// Guards who walk to and fro until they are tired, and rest until they are not.

const SPEED = 5.0;
const FULL = 100;

fn on_create(room) {
    room.state.steps = 0;
    for number in 1..=room.settings.guards {
        let fields = #{ x: number % 100 * 30.0, y: number / 100 * 30, energy: number % global::FULL };
        room.add_entity("guard", fields, #{ behaviour: "guard" });
    }
}

fn on_join(room, user) {
    room.add_entity("player", #{ x: 1500, y: 150 }, #{ owner: user });
}

fn senses(room, guard) {
    room.state.steps += 1;
    let energy = guard.energy;
    if energy <= 0 {
        "tired"
    } else if energy >= global::FULL {
        "rested"
    }
}

fn patrol(room, guard) {
    let energy = guard.energy;
    guard.x += (if energy > global::FULL / 2 { global::SPEED } else { -global::SPEED }) * room.dt;
    guard.energy = energy - 1;
}

fn rest(room, guard) {
    guard.energy += 5;
}

fn cmd_steps(room) {
    room.state.steps
}
