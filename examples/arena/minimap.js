// The whole world in small: the walls, the view radius, and every entity that the server tells this page of.

import { byId } from "../kit/dom.js";
import { Pen, playerColor } from "../kit/pen.js";
import { COLORS } from "./colors.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Plan, Thing } from "./types.js" */

const pen = new Pen(byId("minimap", HTMLCanvasElement));

/** @type {WeakMap<Plan["rows"], Path2D>} An edit to map.txt brings a new list of rows. */
const outlines = new WeakMap();

/**
 * @param {Plan} map
 * @param {Thing[]} things
 * @param {Point} eye
 * @param {number} radius
 */
export function drawMinimap(map, things, eye, radius) {
  const { canvas, context } = pen;
  const [columns, rows] = [map.rows[0]?.length ?? 1, map.rows.length];
  pen.begin(Math.min(canvas.clientWidth / columns, canvas.clientHeight / rows) / map.tile);
  const pixel = 1 / pen.scale;

  context.globalAlpha = 1;
  context.fillStyle = COLORS.wall;
  context.fill(wallsOf(map));
  if (radius < Infinity) {
    pen.disc(eye, radius, COLORS.light, 0.12);
    pen.ring(eye, radius, COLORS.light, { width: pixel, opacity: 0.6 });
  }
  for (const thing of things) pen.disc(thing, (thing.kind === "player" ? 3 : 1.75) * pixel, colorOf(thing));
}

/** @param {Plan} map */
function wallsOf({ rows, tile }) {
  const known = outlines.get(rows);
  if (known) return known;
  const walls = new Path2D();
  for (const [row, line] of rows.entries()) {
    for (const run of line.matchAll(/#+/g))
      walls.rect(run.index * tile, row * tile, run[0].length * tile, tile);
  }
  outlines.set(rows, walls);
  return walls;
}

/** @param {Thing} thing */
function colorOf(thing) {
  if (thing.kind === "player") return playerColor(thing.color);
  if (thing.kind === "chest") return thing.opened_by === undefined ? COLORS.gold : COLORS.darkWood;
  if (thing.kind === "pickup") return thing.taken ? COLORS.wall : COLORS[thing.gives];
  return COLORS.drone;
}
