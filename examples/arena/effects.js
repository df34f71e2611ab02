// Tracers and sparks. A tracer shows a shot as this screen saw it; sparks come when the server says that
// it hit. With lag and no lag compensation, the two disagree.

import { along } from "../kit/geometry.js";
import { playerColor } from "../kit/pen.js";
import { COLORS } from "./colors.js";
import { isWall } from "./step.js";
import { isDrone } from "./things.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */
/** @import { ArenaRoom, Player, Thing, Vars } from "./types.js" */

/** @typedef {(pen: Pen, age: number) => void} Draw `age` runs from 0 to 1 */

const TRACER_MS = 180;
const SPARKS_MS = 450;
const TRACER_PROBE = 4;

export class Effects {
  #room;
  /** @type {Set<{ start: number, ms: number, draw: Draw }>} */
  #playing = new Set();
  /** @type {WeakMap<Player, number>} how many of each player's shots have been drawn */
  #shots = new WeakMap();

  /** @param {ArenaRoom} room */
  constructor(room) {
    this.#room = room;
    room.onMessage("hit", (hit) =>
      this.#sparks(hit, hit.fatal ? COLORS.drone : COLORS.light, hit.fatal ? 80 : 40),
    );
    room.onMessage("opened", (chest) => this.#sparks(chest, COLORS.gold, 110));
  }

  /**
   * @param {Pen} pen
   * @param {Thing[]} things as they are drawn in this frame
   */
  draw(pen, things) {
    for (const thing of things) {
      if (thing.kind !== "player") continue;
      if (thing.shots > (this.#shots.get(thing) ?? Infinity)) this.#tracer(thing, things);
      this.#shots.set(thing, thing.shots);
    }
    for (const effect of this.#playing) {
      const age = (performance.now() - effect.start) / effect.ms;
      if (age < 1) effect.draw(pen, age);
      else this.#playing.delete(effect);
    }
  }

  /**
   * @param {Player} shooter
   * @param {Thing[]} things
   */
  #tracer(shooter, things) {
    const { vars } = this.#room.view;
    const from = along(shooter, shooter.shot_aim, vars.tuning.radius * 1.6);
    const to = endOfShot(shooter, things, vars);
    const color = playerColor(shooter.color);
    this.#play(TRACER_MS, (pen, age) => {
      pen.line(from, to, color, { width: 9, opacity: 0.3 * (1 - age) });
      pen.line(from, to, COLORS.light, { width: 2.5, opacity: 1 - age });
      pen.disc(to, 7 * (1 - age), color);
    });
  }

  /**
   * @param {Point} place
   * @param {string} color
   * @param {number} radius
   */
  #sparks(place, color, radius) {
    const angles = Array.from({ length: radius / 6 }, () => Math.random() * 2 * Math.PI);
    this.#play(SPARKS_MS, (pen, age) => {
      const reach = radius * Math.sqrt(age);
      const style = { width: 3, opacity: 1 - age };
      pen.disc(place, reach * 0.7, color, 0.3 * (1 - age));
      for (const angle of angles)
        pen.line(along(place, angle, reach * 0.75), along(place, angle, reach), color, style);
    });
  }

  /**
   * @param {number} ms
   * @param {Draw} draw
   */
  #play(ms, draw) {
    if (!document.hidden) this.#playing.add({ start: performance.now(), ms, draw });
  }
}

/**
 * Where a shot meets a wall or a body on this screen, or runs out.
 * @param {Player} shooter
 * @param {Thing[]} things
 * @param {Vars} vars
 */
function endOfShot(shooter, things, { map, tuning }) {
  const bodies = things.filter((thing) => thing !== shooter && (isDrone(thing) || thing.kind === "player"));
  for (let distance = tuning.radius; ; distance += TRACER_PROBE) {
    const { x, y } = along(shooter, shooter.shot_aim, distance);
    const isStopped =
      isWall(map, Math.floor(x / map.tile), Math.floor(y / map.tile)) ||
      bodies.some((body) => Math.hypot(body.x - x, body.y - y) <= tuning.radius);
    if (isStopped || distance >= tuning.range) return { x, y };
  }
}
