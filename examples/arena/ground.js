// The camera, the floor and the walls.

import { COLORS } from "./colors.js";
import { isWall } from "./step.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */
/** @import { Plan } from "./types.js" */

/** From the middle of the screen to a corner, in the world's units: just within `view_radius`. */
const CAMERA_REACH = 620;
const WALL_ROUNDING = 12;
const WALL_HEIGHT = 12;

/**
 * Begins a frame with a place in the middle of the screen. Every screen shows as far, whatever its size.
 * @param {Pen} pen
 * @param {Point} centre
 */
export function lookAt(pen, { x, y }) {
  const { clientWidth, clientHeight } = pen.canvas;
  const scale = Math.hypot(clientWidth, clientHeight) / 2 / CAMERA_REACH;
  pen.begin(scale, { x: x - clientWidth / 2 / scale, y: y - clientHeight / 2 / scale });
}

/**
 * @param {Pen} pen
 * @param {Plan} map
 */
export function drawGround(pen, map) {
  const { tile } = map;
  const tiles = [...tilesOnScreen(pen, tile)];
  for (const { column, row, centre } of tiles) {
    if ((column + row) % 2 === 0) pen.box(centre, tile, tile, COLORS.floorTile);
  }
  const walls = tiles.filter(({ column, row }) => isWall(map, column, row));
  // Walls are a little larger than their tiles, or a seam would show between two.
  const size = tile + 1.5 / pen.scale;
  for (const [color, lift] of /** @type {const} */ ([
    [COLORS.wallFace, 0],
    [COLORS.wall, WALL_HEIGHT],
  ])) {
    for (const { column, row, centre } of walls) {
      const face = isWall(map, column, row + 1) ? 0 : lift;
      const round = cornersOf(map, column, row);
      pen.box({ x: centre.x, y: centre.y - face / 2 }, size, size - face, color, { round });
    }
  }
}

/**
 * How round each corner of a wall's tile is, clockwise from the top left.
 * @param {Plan} map
 * @param {number} column
 * @param {number} row
 */
function cornersOf(map, column, row) {
  /** @type {(right: number, down: number) => number} */
  const corner = (right, down) =>
    isWall(map, column + right, row) || isWall(map, column, row + down) ? 0 : WALL_ROUNDING;
  return [corner(-1, -1), corner(1, -1), corner(1, 1), corner(-1, 1)];
}

/**
 * Darkens all that lies beyond a radius.
 * @param {Pen} pen
 * @param {Point} eye
 * @param {number} radius
 */
export function drawFog(pen, eye, radius) {
  if (radius >= CAMERA_REACH) return;
  const width = CAMERA_REACH - radius;
  pen.ring(eye, radius + width / 2, COLORS.shadow, { width, opacity: 0.55 });
}

/**
 * @param {Pen} pen
 * @param {number} tile
 */
function* tilesOnScreen({ canvas, corner, scale }, tile) {
  const right = corner.x + canvas.clientWidth / scale;
  const bottom = corner.y + canvas.clientHeight / scale;
  for (let row = Math.floor(corner.y / tile); row * tile < bottom; row++) {
    for (let column = Math.floor(corner.x / tile); column * tile < right; column++) {
      yield { column, row, centre: { x: (column + 0.5) * tile, y: (row + 0.5) * tile } };
    }
  }
}
