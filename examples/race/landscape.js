// How the race looks: an evening sky, the course's tiles, the storm, and how far everyone has come.

import { clamp } from "../kit/geometry.js";
import { at, fillShape, HEIGHT, INK } from "./stage.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */
/** @import { Course } from "./types.js" */

/** @typedef {{ left: number, right: number }} Sight */

const SKY = ["#2b2558", "#372b66", "#4b3473", "#66407b", "#8a4f7f", "#b4627d", "#dc8078", "#f2a474"];
/** The farther a range of hills is, the less it moves with the camera. */
const HILLS = [
  { color: "#7a4a7d", top: 270, height: 34, length: 110, pace: 0.12 },
  { color: "#54396d", top: 310, height: 28, length: 80, pace: 0.3 },
  { color: "#3a2c59", top: 352, height: 18, length: 60, pace: 0.55 },
];
const CHALK = "#f3f0fa";
const STORM = ["#6d5bb0", "#3a2d6b", "#1b1430"];

/**
 * @param {Pen} pen
 * @param {Sight} sight
 */
export function drawSky(pen, { left, right }) {
  const width = right - left;
  for (const [band, color] of SKY.entries())
    pen.box(at(left + width / 2, band * 40 + 21), width + 2, 42, color);
  for (let star = 1; star < 24; star++) {
    pen.box(at(left + ((star * 0.618) % 1) * width, (star * star * 7) % 130), 2, 2, CHALK, { opacity: 0.6 });
  }
  pen.disc(at(left + width * 0.72, 232), 70, "#ffd9a0", 0.15);
  pen.disc(at(left + width * 0.72, 232), 46, "#ffd9a0");

  for (const { color, top, height, length, pace } of HILLS) {
    const corners = [at(right + 20, HEIGHT), at(left, HEIGHT)];
    for (let x = 0; x < width + 20; x += 10) {
      const phase = (x + left * pace) / length;
      corners.push(at(left + x, top - height * (Math.sin(phase) + 0.5 * Math.sin(phase * 0.43 + top))));
    }
    fillShape(pen, color, corners);
  }
}

/**
 * @param {Pen} pen
 * @param {Course} course
 * @param {Sight} sight
 * @param {number} time
 */
export function drawCourse(pen, { tile, rows }, { left, right }, time) {
  for (const [row, line] of rows.entries()) {
    // A flag or a signpost reaches into the next tiles.
    for (let column = Math.floor(left / tile) - 3; column * tile < right; column++) {
      const centre = at((column + 0.5) * tile, (row + 0.5) * tile);
      const mark = line[column];
      if (mark === "#") drawGround(pen, centre, tile, !"#*".includes(rows[row - 1]?.[column] ?? "."));
      if (mark === "=") drawPlank(pen, centre, tile);
      if (mark === "^") drawSpikes(pen, centre, tile);
      if (mark === "*") drawSpring(pen, centre, tile, time);
      if (mark === "S") drawStart(pen, at(centre.x + tile / 2, centre.y + tile / 2));
      if (mark === "F") drawFlag(pen, at(centre.x, centre.y + tile / 2), time);
    }
  }
}

/**
 * @param {Pen} pen
 * @param {Point} centre
 * @param {number} tile
 * @param {boolean} hasGrass
 */
function drawGround(pen, { x, y }, tile, hasGrass) {
  pen.box(at(x, y), tile + 1, tile + 1, "#241b30"); // a little too large, so that no seams show
  pen.box(at(x + ((x * 7 + y * 3) % 23) - 11, y + ((x * 3) % 13)), 7, 4, "#352943");
  if (!hasGrass) return;
  pen.box(at(x, y - tile / 2 + 5), tile + 3, 11, "#3f9c74");
  pen.box(at(x, y - tile / 2 + 2), tile + 3, 5, "#7ee0a3");
}

/**
 * @param {Pen} pen
 * @param {Point} centre
 * @param {number} tile
 */
function drawPlank(pen, centre, tile) {
  pen.box(centre, tile, tile, "#7a4e34", { round: 4 });
  pen.box(centre, tile - 10, tile - 10, "#a8733f", { round: 2 });
  pen.line(at(centre.x - 13, centre.y + 13), at(centre.x + 13, centre.y - 13), "#7a4e34", { width: 4 });
}

/**
 * @param {Pen} pen
 * @param {Point} centre
 * @param {number} tile
 */
function drawSpikes(pen, { x, y }, tile) {
  for (const tip of [x - tile / 3, x, x + tile / 3]) {
    fillShape(pen, "#ff8577", [
      at(tip - tile / 6, y + tile / 2),
      at(tip, y - 2),
      at(tip + tile / 6, y + tile / 2),
    ]);
  }
}

/**
 * @param {Pen} pen
 * @param {Point} centre
 * @param {number} tile
 * @param {number} time
 */
function drawSpring(pen, { x, y }, tile, time) {
  pen.box(at(x, y), tile + 1, tile + 1, "#241b30");
  for (const coil of [-6, 2, 10])
    pen.line(at(x - 9, y + coil), at(x + 9, y + coil + 4), "#c9c3da", { width: 3 });
  pen.box(at(x, y - tile / 2 + 4), tile - 2, 10, "#f5b84b", { round: 4 });
  const rise = (time * 1.5) % 1;
  const tip = y - tile / 2 - 14 - 22 * rise;
  for (const side of [-8, 8])
    pen.line(at(x, tip), at(x + side, tip + 7), "#f5b84b", { width: 3, opacity: 1 - rise });
}

/**
 * @param {Pen} pen
 * @param {Point} foot
 */
function drawStart(pen, { x, y }) {
  pen.line(at(x + 40, y - 2), at(x + 40, y - 56), "#7a4e34", { width: 6 });
  const outline = [at(18, -70), at(56, -70), at(70, -58), at(56, -46), at(18, -46)];
  fillShape(
    pen,
    "#a8733f",
    outline.map((corner) => at(x + corner.x, y + corner.y)),
  );
  pen.line(at(x + 27, y - 58), at(x + 56, y - 58), CHALK, { width: 3 });
  for (const side of [-6, 6]) pen.line(at(x + 56, y - 58), at(x + 49, y - 58 + side), CHALK, { width: 3 });
}

/**
 * @param {Pen} pen
 * @param {Point} foot
 * @param {number} time
 */
function drawFlag(pen, { x, y }, time) {
  for (let column = 0; column < 5; column++) {
    const wave = column * Math.sin(time * 5 - column);
    for (let row = 0; row < 4; row++) {
      pen.box(at(x + 7 + 12 * column, y - 142 + 12 * row + wave), 12, 12, (row + column) % 2 ? INK : CHALK);
    }
  }
  pen.line(at(x, y - 2), at(x, y - 152), CHALK, { width: 4 });
}

/**
 * @param {Pen} pen
 * @param {number} x its front
 * @param {Sight} sight
 * @param {number} time
 */
export function drawStorm(pen, x, { left }, time) {
  if (x < left - 60) return;
  for (const [layer, color] of STORM.entries()) {
    const edge = x - 36 - 26 * layer;
    for (let y = 0; y <= HEIGHT; y += 55) {
      pen.disc(at(edge + 9 * Math.sin(time * 4 + y + layer), y + 20 * layer), 42, color);
    }
    if (edge > left) pen.box(at((left + edge) / 2, HEIGHT / 2), edge - left, HEIGHT, color);
  }
}

/**
 * A line along the top that stands for the whole course.
 * @param {Pen} pen
 * @param {Sight} sight
 * @param {number} finishX
 * @param {number} stormX
 * @param {{ x: number, color: string }[]} runners
 */
export function drawProgress(pen, { left, right }, finishX, stormX, runners) {
  const place = (/** @type {number} */ x) =>
    at(left + 40 + (right - left - 80) * clamp(x / finishX, 0, 1), 22);
  pen.line(place(0), place(finishX), CHALK, { width: 5, opacity: 0.25 });
  if (stormX > 0) pen.line(place(0), place(stormX), INK, { width: 7 });
  pen.box(place(finishX), 4, 18, CHALK);
  for (const { x, color } of runners) pen.disc(place(x), 6, color);
}
