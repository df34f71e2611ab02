// The camera, and all that never moves: floor, walls, the gate and the furniture.

import { clamp } from "../kit/geometry.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */
/** @import { Plan } from "./types.js" */

/** On a screen too small for the whole plan at this scale, the camera follows the hero. */
const LEAST_SCALE = 0.8;

/**
 * Begins a frame.
 * @param {Pen} pen
 * @param {Plan} map
 * @param {Point} me
 */
export function lookAt(pen, { tile, rows }, me) {
  const { clientWidth, clientHeight } = pen.canvas;
  const [width, height] = [(rows[0]?.length ?? 0) * tile, rows.length * tile];
  const scale = Math.max(LEAST_SCALE, clientWidth / width, clientHeight / height);
  pen.begin(scale, {
    x: clamp(me.x - clientWidth / scale / 2, 0, width - clientWidth / scale),
    y: clamp(me.y - clientHeight / scale / 2, 0, height - clientHeight / scale),
  });
}

/**
 * @param {Pen} pen
 * @param {Plan} map
 * @param {number} time
 */
export function drawGround(pen, { tile, rows, is_gate_open }, time) {
  for (const [row, line] of rows.entries()) {
    for (const [column, mark] of [...line].entries()) {
      const place = { x: (column + 0.5) * tile, y: (row + 0.5) * tile };
      if (mark === "#") {
        pen.box(place, tile + 1, tile + 1, "#4b4463");
        if ((rows[row + 1]?.[column] ?? "#") !== "#") drawWallFace(pen, place, tile, column % 4 === 1, time);
        continue;
      }
      pen.box(place, tile - 2, tile - 2, (row + column) % 2 ? "#211e2c" : "#252132");
      if (mark === "=" && !is_gate_open) drawGate(pen, place, tile);
      if (mark === "f") drawPot(pen, place, time);
    }
  }
}

/**
 * The side of a wall that faces the viewer.
 * @param {Pen} pen
 * @param {Point} place
 * @param {number} tile
 * @param {boolean} hasTorch
 * @param {number} time
 */
function drawWallFace(pen, { x, y }, tile, hasTorch, time) {
  pen.box({ x, y: y + tile / 4 }, tile + 1, tile / 2, "#353049");
  if (!hasTorch) return;
  const flicker = Math.sin(time * 7 + x);
  pen.disc({ x, y: y + 6 }, 12 + flicker, "#f5b84b", 0.14);
  pen.line({ x, y: y + 8 }, { x, y: y + 15 }, "#8a5a33", { width: 3 });
  pen.disc({ x, y: y + 6 }, 3.5 + flicker / 2, "#ffd777");
}

/**
 * @param {Pen} pen
 * @param {Point} place
 * @param {number} tile
 */
function drawGate(pen, { x, y }, tile) {
  pen.box({ x, y }, 10, tile, "#8a5a33");
  for (const dy of [-tile / 4, tile / 4]) pen.box({ x, y: y + dy }, 18, 5, "#c9c3da", { round: 2 });
}

/**
 * @param {Pen} pen
 * @param {Point} place
 * @param {number} time
 */
function drawPot(pen, { x, y }, time) {
  const rise = time % 1;
  pen.box({ x, y: y + 4 }, 28, 20, "#6d6688", { round: [2, 2, 12, 12] });
  pen.box({ x, y: y - 6 }, 32, 6, "#e08a3c", { round: 3 });
  pen.disc({ x: x + 3, y: y - 12 - 14 * rise }, 3 + 2 * rise, "white", 0.4 * (1 - rise));
}
