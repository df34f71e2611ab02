// Draws the match on a canvas.

import { Trail } from "./trail.js";

/** @import { TagView } from "./main.js" */
/** @import { Point } from "./trail.js" */

const SEAT_COLORS = ["#6cc7ff", "#f5b84b", "#7ee0a3", "#c9a2ff", "#ff9ed2", "#5fe3dc", "#d9e86c", "#e6e1f2"];
const IT_COLOR = "#ff8577";
const GRID_UNITS = 45;
const BURST_SECONDS = 0.5;

/** @param {number} seat counted from 1 */
export function seatColor(seat) {
  return SEAT_COLORS[(seat - 1) % SEAT_COLORS.length] ?? "white";
}

export class Arena {
  #context;
  #myId;
  /** @type {Map<string, Trail>} by user id */
  #trails = new Map();
  #recordedAt = 0;
  /** @type {(Point & { time: number }) | undefined} */
  #burst;
  /** @type {Point} */
  #myPlace = { x: 0, y: 0 };
  /** CSS pixels to one of the arena's units. */
  #scale = 1;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {string} myId
   */
  constructor(canvas, myId) {
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#myId = myId;
  }

  /**
   * Notes where everyone is. Call it at each change to the view.
   * @param {TagView} view
   * @param {number} time
   */
  record(view, time) {
    // After a restart of the server, room time may go on from an earlier point.
    if (time < this.#recordedAt) this.#trails.clear();
    this.#recordedAt = time;
    const runners = Object.values(view.entities);
    this.#trails = new Map(
      runners.map((runner) => {
        const trail = this.#trails.get(runner.owner) ?? new Trail(runner, time);
        trail.add(runner, time);
        return [runner.owner, trail];
      }),
    );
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
   * From my runner to the pointer, in the arena's units.
   * @param {PointerEvent} pointer
   * @returns {Point}
   */
  offsetFromMe({ clientX, clientY }) {
    const { left, top } = this.#context.canvas.getBoundingClientRect();
    return {
      x: (clientX - left) / this.#scale - this.#myPlace.x,
      y: (clientY - top) / this.#scale - this.#myPlace.y,
    };
  }

  /**
   * @param {TagView} view
   * @param {number} now
   */
  draw({ vars, users }, now) {
    const { radius } = vars.arena;
    this.#drawFloor(vars.arena);
    this.#drawBurst(radius, now);
    for (const [id, trail] of this.#trails) {
      const user = users[id];
      if (!user) continue;
      const place = trail.placeAt(now);
      if (id === this.#myId) this.#myPlace = place;
      if (id === vars.it) this.#drawDisc(place, radius * (1.75 + 0.15 * Math.sin(now * 6)), IT_COLOR, 0.2);
      if (id === vars.it) this.#drawDisc(place, radius * 1.25, IT_COLOR, 1);
      this.#drawDisc(place, radius, seatColor(user.vars.seat), id === vars.safe || user.vars.away ? 0.4 : 1);
      this.#drawName(place, id === this.#myId ? "You" : user.name, vars.arena);
    }
  }

  /**
   * Also fits the canvas to the screen's pixels, which keeps it sharp at any size.
   * @param {TagView["vars"]["arena"]} arena
   */
  #drawFloor({ width, height }) {
    const context = this.#context;
    const { canvas } = context;
    this.#scale = canvas.clientWidth / width;
    const pixels = this.#scale * devicePixelRatio;
    const size = { width: Math.round(width * pixels), height: Math.round(height * pixels) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);

    context.setTransform(pixels, 0, 0, pixels, 0, 0);
    context.clearRect(0, 0, width, height);
    context.globalAlpha = 1;
    context.fillStyle = "#2e2a3d";
    for (let x = GRID_UNITS; x < width; x += GRID_UNITS) context.fillRect(x, 0, 1, height);
    for (let y = GRID_UNITS; y < height; y += GRID_UNITS) context.fillRect(0, y, width, 1);
  }

  /**
   * @param {number} radius
   * @param {number} now
   */
  #drawBurst(radius, now) {
    if (!this.#burst) return;
    const part = Math.max(0, now - this.#burst.time) / BURST_SECONDS;
    if (part < 1) this.#drawDisc(this.#burst, radius * (1 + 5 * part), IT_COLOR, 0.5 * (1 - part));
  }

  /**
   * @param {Point} centre
   * @param {number} radius
   * @param {string} color
   * @param {number} opacity
   */
  #drawDisc({ x, y }, radius, color, opacity) {
    const context = this.#context;
    context.globalAlpha = opacity;
    context.fillStyle = color;
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
  }

  /**
   * Above the runner where there is room, and as large on a phone as anywhere else.
   * @param {Point} place
   * @param {string} name
   * @param {TagView["vars"]["arena"]} arena
   */
  #drawName({ x, y }, name, { width, radius }) {
    const context = this.#context;
    const size = 13 / this.#scale;
    const gap = radius * 1.8 + size * 0.7;
    context.globalAlpha = 1;
    context.fillStyle = "#f3f0fa";
    context.font = `600 ${size}px Inter, system-ui, sans-serif`;
    context.textBaseline = "middle";
    const length = Math.min(context.measureText(name).width, size * 12);
    const left = Math.max(4, Math.min(x - length / 2, width - length - 4));
    context.fillText(name, left, y > gap + size ? y - gap : y + gap, length);
  }
}
