// Draws the match on a canvas.

import { playerColor } from "../kit/pen.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */
/** @import { Runner, TagView } from "./main.js" */

const IT_COLOR = "#ff8577";
const GRID_COLOR = "#2e2a3d";
const GRID_UNITS = 45;
const BURST_SECONDS = 0.5;

export class Arena {
  #pen;
  #myId;
  /** @type {(Point & { time: number }) | undefined} */
  #burst;

  /**
   * @param {Pen} pen
   * @param {string} myId
   */
  constructor(pen, myId) {
    this.#pen = pen;
    this.#myId = myId;
  }

  /**
   * Marks the place of a tag.
   * @param {Point} place
   * @param {number} time
   */
  burst(place, time) {
    this.#burst = { ...place, time };
  }

  /**
   * @param {TagView} view
   * @param {Runner[]} runners
   * @param {number} now
   */
  draw({ vars, users }, runners, now) {
    const pen = this.#pen;
    const { radius } = vars.arena;
    this.#drawFloor(vars.arena);
    this.#drawBurst(radius, now);
    for (const runner of runners) {
      const id = runner.owner;
      const user = users[id];
      if (!user) continue;
      if (id === vars.it) pen.disc(runner, radius * (1.75 + 0.15 * Math.sin(now * 6)), IT_COLOR, 0.2);
      if (id === vars.it) pen.disc(runner, radius * 1.25, IT_COLOR);
      pen.disc(runner, radius, playerColor(user.vars.seat), id === vars.safe || user.vars.away ? 0.4 : 1);
      this.#drawName(runner, id === this.#myId ? "You" : user.name, radius);
    }
  }

  /** @param {TagView["vars"]["arena"]} arena */
  #drawFloor({ width, height }) {
    const pen = this.#pen;
    pen.begin(pen.canvas.clientWidth / width);
    for (let x = GRID_UNITS; x < width; x += GRID_UNITS) pen.box({ x, y: height / 2 }, 1, height, GRID_COLOR);
    for (let y = GRID_UNITS; y < height; y += GRID_UNITS) pen.box({ x: width / 2, y }, width, 1, GRID_COLOR);
  }

  /**
   * @param {number} radius
   * @param {number} now
   */
  #drawBurst(radius, now) {
    if (!this.#burst) return;
    const part = Math.max(0, now - this.#burst.time) / BURST_SECONDS;
    if (part < 1) this.#pen.disc(this.#burst, radius * (1 + 5 * part), IT_COLOR, 0.5 * (1 - part));
  }

  /**
   * Above the runner where there is room, and otherwise below.
   * @param {Point} place
   * @param {string} name
   * @param {number} radius
   */
  #drawName({ x, y }, name, radius) {
    const gap = radius * 1.8 + 9 / this.#pen.scale;
    this.#pen.label({ x, y: y > 1.4 * gap ? y - gap : y + gap }, name);
  }
}
