// Draws the entities: blows that are about to land, the characters, and what each has over its head.

import { along, clamp } from "../kit/geometry.js";
import { playerColor } from "../kit/pen.js";
import { drawHero, ROLES } from "./figures.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */
/** @import { DungeonRoom, DungeonView, Hero, Npc, Strike, Thing, Tuning } from "./types.js" */

const DANGER = "#ff5d52";
const HIT_SECONDS = 0.25;

/**
 * @param {Pen} pen
 * @param {Thing[]} things
 * @param {DungeonView} view
 * @param {number} time
 */
export function drawThings(pen, things, { vars, users }, time) {
  for (const thing of things) {
    if (thing.kind === "strike") drawStrike(pen, thing, time);
  }

  const characters = things
    .filter((thing) => thing.kind !== "strike")
    .filter((one) => isInSight(pen, one))
    .sort((a, b) => a.y - b.y);
  for (const one of characters) {
    pen.context.save();
    pen.context.translate(one.x, one.y);
    if (one.kind === "hero") poseHero(pen, one, vars.hero);
    else ROLES[one.kind].draw(pen, ROLES[one.kind].color, one.state.split(/[/+]/), time);
    pen.context.restore();
  }

  for (const one of characters) {
    if (one.kind === "hero") {
      drawHealth(pen, { x: one.x, y: one.y - 26 }, one.health / vars.hero.health, playerColor(one.seat));
      pen.label({ x: one.x, y: one.y + 26 }, users[one.owner]?.name ?? "");
    } else {
      drawState(pen, one);
    }
  }
}

/**
 * @param {Pen} pen
 * @param {DungeonRoom} room
 * @returns {() => void} draws a flash wherever someone has just been hit
 */
export function watchHits(pen, room) {
  /** @type {(Point & { time: number })[]} */
  let hits = [];
  const fresh = () => hits.filter((hit) => room.time - hit.time < HIT_SECONDS);
  room.onMessage("hit", (place) => (hits = [...fresh(), { ...place, time: room.time }]));

  return () => {
    for (const hit of fresh()) {
      const part = clamp((room.time - hit.time) / HIT_SECONDS, 0, 1);
      pen.disc(hit, 12 + 16 * part, "white", 0.7 * (1 - part));
    }
  };
}

/**
 * The pen moves a label sideways onto the canvas, so one who is well off to the side must be left out.
 * @param {Pen} pen
 * @param {Point} place
 */
function isInSight({ corner, canvas, scale }, { x }) {
  const margin = 30;
  return x > corner.x - margin && x < corner.x + canvas.clientWidth / scale + margin;
}

/**
 * The circle fills up, and the blow lands when it is full.
 * @param {Pen} pen
 * @param {Strike} strike
 * @param {number} time
 */
function drawStrike(pen, strike, time) {
  const part = clamp(1 - (strike.lands_at - time) / strike.seconds, 0, 1);
  pen.disc(strike, strike.radius, DANGER, 0.12);
  pen.disc(strike, strike.radius * part, DANGER, 0.3);
  pen.ring(strike, strike.radius, DANGER);
}

/**
 * @param {Pen} pen
 * @param {Hero} hero
 * @param {Tuning} tuning
 */
function poseHero(pen, { seat, health, cooldown }, { reach, swing_ticks }) {
  const centre = { x: 0, y: 0 };
  const part = 2 * (1 - cooldown / swing_ticks); // a swing shows for the first half of its cooldown
  if (part < 1) {
    const angle = (2 * part - 0.5) * Math.PI;
    pen.ring(centre, reach - 12, playerColor(seat), { width: 10, opacity: 0.35, part });
    pen.line(along(centre, angle, 16), along(centre, angle, reach - 6), "white", { width: 4 });
  }
  if (health === 0) pen.context.rotate(Math.PI / 2);
  drawHero(pen, playerColor(seat), part < 1);
}

/**
 * The server keeps `state` up to date, because each behaviour names it as its `field`.
 * @param {Pen} pen
 * @param {Npc} npc
 */
function drawState(pen, { kind, x, y, state, health, full_health }) {
  const { color, height } = ROLES[kind];
  if (health && full_health) drawHealth(pen, { x, y: y - height - 4 }, health / full_health, color);
  pen.label({ x, y: y - height - 8 - 9 / pen.scale }, state, color);
}

/**
 * @param {Pen} pen
 * @param {Point} centre
 * @param {number} part from 0 to 1
 * @param {string} color
 */
function drawHealth(pen, { x, y }, part, color) {
  const width = 32;
  pen.box({ x, y }, width + 2, 5, "#0c0a12");
  pen.box({ x: x - (width * (1 - part)) / 2, y }, width * part, 3, color);
}
