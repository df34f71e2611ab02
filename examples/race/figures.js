// How players look, in the inn and in the race.

import { colorOf } from "./names.js";
import { at, fillShape, INK } from "./stage.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */

/** @typedef {Point & { owner: string, vy?: number }} Body with its feet at `x` and `y` */

/** In pixels, since a label is as large on a phone as anywhere else. */
const LABEL = { width: 52, height: 15 };
const ABOVE_FEET = 46;
const MARGIN = 15;

/** @type {WeakMap<Body, { x: number, facing: number }>} where each figure was last drawn */
const trails = new WeakMap();

/**
 * @param {Pen} pen
 * @param {Body[]} bodies
 * @param {Body | undefined} me has an arrow in place of a name
 * @param {Record<string, { name: string }>} users
 */
export function drawFigures(pen, bodies, me, users) {
  const nameOf = (/** @type {Body} */ body) => users[body.owner]?.name ?? "";
  const [left, width] = [pen.corner.x, pen.canvas.clientWidth / pen.scale];
  const inSight = bodies.filter(({ x }) => x > left - MARGIN && x < left + width + MARGIN);
  const others = inSight.filter((body) => body !== me);
  for (const body of me ? [...others, me] : others) drawFigure(pen, body, colorOf(nameOf(body)));

  const taken = inSight.map(({ x, y }) => at(x, y - 26)); // no name goes over a face
  if (me) {
    const { x, y } = claimPlace(pen, me, taken);
    fillShape(pen, "#f5b84b", [at(x - 7, y - 3), at(x + 7, y - 3), at(x, y + 6)]);
  }
  for (const body of others) pen.label(claimPlace(pen, body, taken), nameOf(body));
}

/**
 * The lowest free place over a head, so that the names of a crowd stack up.
 * @param {Pen} pen
 * @param {Body} body
 * @param {Point[]} taken
 */
function claimPlace({ scale }, body, taken) {
  const place = at(body.x, body.y - ABOVE_FEET);
  const isInTheWay = (/** @type {Point} */ { x, y }) =>
    Math.abs(x - place.x) * scale < LABEL.width && Math.abs(y - place.y) * scale < LABEL.height - 1;
  for (const other of taken.toSorted((a, b) => b.y - a.y)) {
    if (isInTheWay(other)) place.y = other.y - LABEL.height / scale;
  }
  taken.push(place);
  return place;
}

/**
 * @param {Pen} pen
 * @param {Body} body
 * @param {string} color
 */
function drawFigure(pen, body, color) {
  const { x, y, vy = 0 } = body;
  const last = trails.get(body) ?? { x, facing: 1 };
  const isMoving = Math.abs(x - last.x) > 0.1;
  const facing = isMoving ? Math.sign(x - last.x) : last.facing;
  trails.set(body, { x, facing });

  const swing = vy !== 0 ? 6 : isMoving ? 7 * Math.sin(x / 9) : 0;
  const stretch = Math.min(Math.abs(vy) / 6, 3);
  for (const side of [-1, 1]) {
    pen.line(at(x + 5 * side, y - 9), at(x + (5 + swing) * side, y - 2), color, { width: 5 });
  }
  pen.box(at(x, y - 20), 29 - stretch, 30 + stretch, INK, { round: 12, opacity: 0.6 });
  pen.box(at(x, y - 20), 26 - stretch, 27 + stretch, color, { round: 11 });
  for (const side of [-4.5, 4.5]) {
    pen.disc(at(x + side + 4 * facing, y - 23), 4, "white");
    pen.disc(at(x + side + 5.5 * facing, y - 23), 2, INK);
  }
}
