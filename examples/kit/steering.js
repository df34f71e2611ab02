// Turns the keys that are down, or a held finger or mouse button, into a direction to run in.

import { keyDirection } from "./keys.js";

/** @import { Point } from "./geometry.js" */
/** @import { Pen } from "./pen.js" */

/** @typedef {{ dx: number, dy: number }} Direction each part from -1 to 1 */

/** A player slows down this near to the pointer, in the game's units, so as not to overshoot it. */
const BRAKING_DISTANCE = 30;

/**
 * @param {Pen} pen
 * @returns {(from: Point | undefined) => Direction} the direction right now, for a player at that place
 */
export function watchSteering(pen) {
  /** @type {PointerEvent | undefined} */
  let pointer;
  pen.canvas.addEventListener("pointerdown", (event) => {
    pen.canvas.setPointerCapture(event.pointerId);
    pointer = event;
  });
  pen.canvas.addEventListener("pointermove", (event) => (pointer &&= event));
  pen.canvas.addEventListener("lostpointercapture", () => (pointer = undefined));

  return (from) => (pointer && from ? toward(from, pen.placeOf(pointer)) : keyDirection());
}

/**
 * @param {Point} from
 * @param {Point} to
 * @returns {Direction}
 */
function toward(from, to) {
  const [x, y] = [to.x - from.x, to.y - from.y];
  const length = Math.max(Math.hypot(x, y), BRAKING_DISTANCE);
  return { dx: x / length, dy: y / length };
}
