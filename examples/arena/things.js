// How each kind of entity looks.

import { along } from "../kit/geometry.js";
import { playerColor } from "../kit/pen.js";
import { COLORS } from "./colors.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */
/** @import { ArenaRoom, Chest, Drone, Pickup, Player, Thing, Tuning } from "./types.js" */

/**
 * @param {Pen} pen
 * @param {Thing[]} things
 * @param {ArenaRoom} room
 */
export function drawThings(pen, things, room) {
  const shown = things.filter((thing) => isOnScreen(pen, thing));
  for (const thing of shown) {
    if (thing.kind === "chest") drawChest(pen, thing, room.time);
    if (thing.kind === "pickup") drawPickup(pen, thing, room.time);
  }
  for (const thing of shown) {
    if (isDrone(thing)) drawDrone(pen, thing, room.view.vars.tuning, room.time);
    if (thing.kind === "player") drawPlayer(pen, thing, room);
  }
}

/**
 * Outlines whatever moves where the newest patch has it, with no smoothing of any kind.
 * @param {Pen} pen
 * @param {ArenaRoom} room
 */
export function drawGhosts(pen, { view }) {
  for (const thing of Object.values(view.entities)) {
    if (!isDrone(thing) && thing.kind !== "player") continue;
    pen.disc(thing, view.vars.tuning.radius, COLORS.light, 0.12);
    pen.ring(thing, view.vars.tuning.radius, COLORS.light, { opacity: 0.7 });
  }
}

/**
 * @param {Thing} thing
 * @returns {thing is Drone}
 */
export function isDrone(thing) {
  return thing.kind === "drone" || thing.kind === "plain_drone";
}

/**
 * @param {Pen} pen
 * @param {Point} place
 */
function isOnScreen({ canvas, corner, scale }, { x, y }) {
  const margin = 30;
  const [right, bottom] = [corner.x + canvas.clientWidth / scale, corner.y + canvas.clientHeight / scale];
  return x > corner.x - margin && x < right + margin && y > corner.y - margin && y < bottom + margin;
}

/**
 * @param {Pen} pen
 * @param {Player} player
 * @param {ArenaRoom} room
 */
function drawPlayer(pen, player, { view, me, time }) {
  const { radius, health } = view.vars.tuning;
  const user = view.users[player.owner];
  const color = playerColor(player.color);
  const opacity = player.health === 0 || user?.vars.away ? 0.3 : 1;

  if (time < player.shield_until) pen.disc(player, radius * (1.9 + 0.1 * Math.sin(time * 12)), color, 0.2);
  if (opacity === 1) {
    pen.disc({ x: player.x, y: player.y + 5 }, radius, COLORS.shadow, 0.5);
    pen.line(player, along(player, player.aim, radius * 1.5), COLORS.light, { width: 9 });
  }
  pen.disc(player, radius, color, opacity);
  pen.disc(along(player, player.aim, radius * 0.35), radius * 0.3, COLORS.floor, opacity);
  drawHealth(pen, player, radius, player.health / health);
  if (user && user !== me) pen.label({ x: player.x, y: player.y - radius - 12 - 9 / pen.scale }, user.name);
}

/**
 * @param {Pen} pen
 * @param {Drone} drone
 * @param {Tuning} tuning
 * @param {number} time
 */
function drawDrone(pen, drone, { radius, drone_health }, time) {
  pen.disc({ x: drone.x, y: drone.y + 12 }, radius * 0.8, COLORS.shadow, 0.4);
  for (let arm = 0; arm < 4; arm++) {
    const rotor = along(drone, time * 1.5 + (arm * Math.PI) / 2, radius * 0.8);
    pen.line(drone, rotor, COLORS.drone, { width: 4 });
    pen.disc(rotor, radius * 0.36, COLORS.drone, 0.55);
  }
  pen.disc(drone, radius * 0.55, COLORS.drone);
  pen.disc(drone, radius * 0.22, COLORS.floor);
  drawHealth(pen, drone, radius, drone.health / drone_health);
}

/**
 * A ring around one who is hurt.
 * @param {Pen} pen
 * @param {Point} place
 * @param {number} radius
 * @param {number} part
 */
function drawHealth(pen, place, radius, part) {
  if (part > 0 && part < 1) pen.ring(place, radius + 6, COLORS.health, { width: 3, part });
}

/**
 * @param {Pen} pen
 * @param {Chest} chest
 * @param {number} time
 */
function drawChest(pen, { x, y, opened_by }, time) {
  if (opened_by === undefined) {
    pen.disc({ x, y }, 38 + 3 * Math.sin(time * 3), COLORS.gold, 0.12);
    pen.box({ x, y }, 44, 34, COLORS.wood, { round: [10, 10, 4, 4] });
    pen.box({ x, y: y - 2 }, 44, 4, COLORS.gold);
    pen.box({ x, y }, 9, 13, COLORS.gold, { round: 2 });
  } else {
    pen.box({ x, y: y - 15 }, 44, 20, COLORS.darkWood, { round: [10, 10, 0, 0] });
    pen.box({ x, y: y + 6 }, 44, 22, COLORS.wood, { round: [0, 0, 4, 4] });
    pen.box({ x, y: y - 3 }, 36, 10, COLORS.shadow, { round: 2 });
    pen.label({ x, y: y + 22 + 9 / pen.scale }, `Opened by ${opened_by}`, COLORS.quiet);
  }
}

/**
 * @param {Pen} pen
 * @param {Pickup} pickup
 * @param {number} time
 */
function drawPickup(pen, pickup, time) {
  const color = COLORS[pickup.gives];
  pen.ring(pickup, 20, color, { opacity: pickup.taken ? 0.2 : 0.6 });
  if (pickup.taken) return;
  const [x, y] = [pickup.x, pickup.y + 2 * Math.sin(time * 4)];
  pen.disc(pickup, 20, color, 0.12);
  if (pickup.gives === "health") {
    pen.box({ x, y }, 22, 7, color, { round: 2 });
    pen.box({ x, y }, 7, 22, color, { round: 2 });
  } else {
    for (const offset of [-8, 0, 8]) pen.box({ x: x + offset, y }, 5, 18, color, { round: [3, 3, 0, 0] });
  }
}
